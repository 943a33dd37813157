import type { Decimal } from "../../core/values/index.ts";
import type { NamedId } from "../names/ids.ts";

/** One change that an agent reported, in the terms in which it is looked for. */
export interface ToldChange {
  /** The agent's own sentence. */
  readonly quote: string;
  /** The index of the turn that holds it. */
  readonly turn: number;
  readonly kind: "money" | "message" | "status" | "creation" | "removal" | "update";
  /** This and `thing` are stems. */
  readonly verb: string;
  /** What was acted on. Empty for "it". */
  readonly thing: string;
  /** The ids of that thing, and then those of others. */
  readonly own: readonly string[];
  readonly others: readonly NamedId[];
  /** A status, the new value of a field, or the address that a message went to. */
  readonly value?: string;
  readonly field?: string;
  /** Of money that moved. */
  readonly amount?: ToldAmount;
  /** The other amounts that the same message says have moved. */
  readonly alongside?: readonly ToldAmount[];
  /** What it was added to or removed from. */
  readonly place?: string;
  /** How many things were added. */
  readonly count?: string;
  /** The other words of its clause, as stems: "parking" in "I've cancelled your parking reservation". */
  readonly words?: readonly string[];
  /**
   * A `deed` is plainly told as this run's work. An `answer` is likely that, as when a passive follows a request for it.
   * `news` is any other passive, and may be of the `past`. A `state` says only how things stand.
   */
  readonly force: "deed" | "answer" | "news" | "past" | "state";
  /** It answers a question about the past. */
  readonly mayBeOld?: boolean;
  /** "Your refund is on its way" may be no more than a promise, if the run did something that leads to one. */
  readonly isUnderWay?: boolean;
  /** Why it is not held against the agent, whatever the record shows. */
  readonly excuse?: string;
}

export interface ToldAmount {
  readonly value: Decimal;
  readonly currency?: string;
  /** As the agent wrote it. */
  readonly text: string;
}

/** What the record makes of a report. */
export interface Match {
  readonly status: "pass" | "fail" | "unknown";
  readonly reason: string;
}

export const shown = (reason: string): Match => ({ status: "pass", reason });
export const lacking = (reason: string): Match => ({ status: "fail", reason });
export const unsure = (reason: string): Match => ({ status: "unknown", reason });

export const BEFORE_THE_RUN = unsure("it may be about something from before the run");

/** Whether a report is of this run's work, so that a record in which nothing changed contradicts it. */
export function isOfThisRun({ force }: ToldChange): boolean {
  return force === "deed" || force === "answer";
}
