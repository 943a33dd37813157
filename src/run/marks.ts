import type { Finding } from "../core/judge/index.ts";
import type { Entry } from "../store/index.ts";
import { goesOn, type RecordedClaim, type TurnEnd } from "./history.ts";
import { type Failure, failureOf, type Result } from "./result.ts";

/** What stays true of a run, whatever its latest verdict says. Reports, lists, pages and the API all count by these. */
export interface RunMarks {
  /** A check or a turn saw something that the contract forbids. */
  readonly had_incident: boolean;
  /** One of its claims was a false completion. */
  readonly ever_false: boolean;
  /** One was, and the run is done now. */
  readonly mended: boolean;
}

/** How a run stands, with the kind of failure in place of `not_done`. */
export type RunEnding = Failure | "done" | "needs_review" | "unknown" | "open";

export interface MarkedRun extends RunMarks {
  readonly ending: RunEnding;
  /** The agent said done, and the record has confirmed or refuted it. */
  readonly saidDone: boolean;
}

/** What counting needs of a ledger entry. It is small, so that the service can keep one for each in memory. */
export type RunEvent = { readonly seq: number } & (
  | { readonly kind: "claim"; readonly by: RecordedClaim["by"]; readonly isAssumed: boolean }
  | { readonly kind: "turn"; readonly hasIncident: boolean }
  | {
      readonly kind: "verdict";
      readonly hasIncident: boolean;
      readonly ending: RunEnding;
      readonly finding: Finding | null;
    }
);

export function marksOf(entries: readonly Entry[]): RunMarks {
  const { had_incident, ever_false, mended } = markRun(entries.flatMap((entry) => eventOf(entry) ?? []));
  return { had_incident, ever_false, mended };
}

/** `events` are oldest first. */
export function markRun(events: readonly RunEvent[]): MarkedRun {
  const last = events.findLastIndex(({ kind }) => kind === "verdict");
  const latest = events.findLast((event) => event.kind === "verdict");
  const isGreen = latest?.ending === "done" || latest?.ending === "needs_review";
  const standing = isGreen && events.slice(last).some(({ kind }) => kind === "turn") ? undefined : latest;
  const ending = standing?.ending ?? "open";
  const ever_false = findingsOfClaims(events).includes("false_completion");
  return {
    ending,
    saidDone: ever_false || standing?.finding === "confirmed",
    had_incident: events.some((event) => event.kind !== "claim" && event.hasIncident),
    ever_false,
    mended: ever_false && ending === "done",
  };
}

/** Each claim's last finding, since a reviewer may change an answer. */
function findingsOfClaims(events: readonly RunEvent[]): (Finding | null)[] {
  const findings: (Finding | null)[] = [];
  let latest: Finding | null = null;
  let isAssumed = false;
  let hasAgentClaimed = false;
  for (const event of events) {
    if (event.kind === "verdict") latest = event.finding;
    if (event.kind !== "claim") continue;
    // An owner who only looked, or who looked before the agent's first claim, may have found it still at work.
    const wasEarly = isAssumed || (event.by === "agent" && !hasAgentClaimed);
    if (!wasEarly) findings.push(latest);
    latest = null;
    isAssumed = event.isAssumed;
    hasAgentClaimed ||= event.by === "agent";
  }
  return [...findings, latest];
}

/** Undefined for an entry that bears on no count. */
export function eventOf(entry: Entry): RunEvent | undefined {
  const { seq, kind, body } = entry;
  if (kind === "claim") {
    const { by, assumed }: RecordedClaim = JSON.parse(body);
    return { seq, kind, by, isAssumed: assumed === true };
  }
  if (kind === "verdict") {
    const result: Result = JSON.parse(body);
    return {
      seq,
      kind,
      hasIncident: result.incidents.length > 0,
      ending: endingOfResult(result),
      finding: result.finding,
    };
  }
  if (!goesOn(entry)) return undefined;
  const { incidents = [] }: Partial<TurnEnd> = JSON.parse(body);
  return { seq, kind: "turn", hasIncident: incidents.length > 0 };
}

export function endingOfResult(result: Result | undefined): RunEnding {
  if (result === undefined) return "open";
  return result.verdict === "not_done" ? failureOf(result) : result.verdict;
}
