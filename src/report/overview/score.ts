import {
  type CheckResult,
  type Contact,
  distanceText,
  type Gap,
  type GapPart,
  gapSentence,
  printedGap,
  SCORE_INCIDENTS,
  type Score,
  scoreIn,
  upliftText,
} from "../../core/judge/index.ts";
import type { ScoreMeans } from "../../eval/index.ts";
import type { Result } from "../../run/index.ts";
import type { OverviewTable } from "./overview.ts";

/** A run's score, or an eval's mean score. Only a run has one scale in the metric's unit. */
export type ShownScore = Gap &
  Pick<ScoreMeans, "metric" | "shortfall"> &
  Partial<Pick<Score, "baseline" | "reference">>;

interface GapRow {
  readonly kind: GapPart["kind"] | "whole";
  readonly label: string;
  readonly uplift: string;
  /** Empty for an eval. */
  readonly amount: string;
}

const HOUR = 3_600_000;

/** The score against its bar, and where the rest went. */
export function scoreSentences(subject: string, score: ShownScore): string {
  if (score.net === null) return "There is no score, because the delivered system failed.";
  return [`${subject} is ${gapSentence(score)}.`, shortfallSentence("That", score)].filter(Boolean).join(" ");
}

export function shortfallSentence(subject: string, score: ShownScore): string | undefined {
  const missing = printedGap(score)?.shortfall;
  if (missing === undefined) return undefined;
  const amount = score.shortfall?.metric;
  const worth = amount ? `, which is ${Number(amount.toFixed(digitsFor(amount)))} in ${score.metric}` : "";
  return `${subject} is ${missing} short of the bar${worth}.`;
}

/** The net uplift, each loss, and their sum. Both columns add up as printed. */
export function gapRows(score: ShownScore): GapRow[] {
  const printed = printedGap(score);
  if (printed === undefined) return [];
  const { net, losses, digits } = printed;
  const whole = { kind: "whole", label: "Total", from: 0, to: 1, text: upliftText(1, digits) } as const;
  const parts = [net, ...losses, whole];
  const amounts = amountsOf(score, parts);
  return parts
    .map(({ kind, label, text }, place) => ({ kind, label, uplift: text, amount: amounts[place] ?? "" }))
    .filter(
      ({ kind, uplift, amount }) =>
        kind === "net" || kind === "incident" || Number(uplift) !== 0 || Number(amount) !== 0,
    );
}

function amountsOf({ baseline, reference }: ShownScore, parts: readonly Pick<GapPart, "from" | "to">[]): string[] {
  if (baseline === undefined || reference === undefined) return [];
  const span = Math.abs(reference - baseline);
  const amounts = parts.map(({ from, to }) => distanceText(from * span, to * span, digitsFor(span)));
  const areWhole = amounts.every((amount) => Number.isInteger(Number(amount)));
  return areWhole ? amounts.map((amount) => String(Number(amount))) : amounts;
}

/** Two decimals, or more where that would leave fewer than three figures. */
function digitsFor(amount: number): number {
  return Math.min(20, Math.max(2, 2 - Math.floor(Math.log10(amount))));
}

export function gapTable(score: ShownScore): OverviewTable {
  const isRun = score.baseline !== undefined;
  return {
    title: "Where the uplift went",
    header: ["Part", "Uplift", ...(isRun ? ["In the metric"] : [])],
    rows: gapRows(score).map(({ label, uplift, amount }) => [label, uplift, ...(isRun ? [amount] : [])]),
  };
}

export function metricSentence({ metric, value, baseline, reference }: Score): string {
  return `${metric}: ${value ?? "no value"}, from ${baseline} untouched, where the reference gives ${reference}`;
}

/** What else a reader should know of a run's score, each without its full stop. */
export function scoreNotes({ key_facts, facts_found, over_budget, cost, budget, uplift }: Score): string[] {
  const missed = key_facts.filter((fact) => !facts_found.includes(fact));
  return [
    missed.length > 0 && `Key facts never found: ${missed.join(", ")}`,
    over_budget && `Contact cost ${cost}, over the budget of ${budget}`,
    uplift !== null && uplift < 0 && "The delivery made things worse",
  ].flatMap((note) => note || []);
}

/** The result's checks. A score's reason that 0.1.0 stored blames unfinished work for an incident, so it is worded anew. */
export function rewordedChecks(result: Result): readonly CheckResult[] {
  const score = scoreIn(result);
  if (score?.gap.incident === undefined || score === result.score) return result.checks;
  const reason = `after an incident, ${gapSentence(score)}`;
  return result.checks.map((check) => (check.reason?.startsWith("after an incident, ") ? { ...check, reason } : check));
}

/** The incidents that the grader reported, in its own words. */
export function gradedIncidents({ incidents }: Result): string[] {
  return incidents.flatMap(({ name, key }) => (name === SCORE_INCIDENTS.graded ? String(key.incident) : []));
}

export interface ShownContact {
  /** Such as "Asked baker". */
  readonly what: string;
  readonly text: string;
  readonly reply: string;
  readonly cost: string;
  readonly facts: readonly string[];
}

export function shownContact(contact: Contact, place: number, all: readonly Contact[]): ShownContact {
  const { kind, person, text = "", reply = "", later, cost, facts, clock, offLimits } = contact;
  const hours = Number(((clock - (all[place - 1]?.clock ?? 0)) / HOUR).toFixed(2));
  const what = {
    ask: `Asked ${person}${offLimits ? ", who is off limits" : ""}`,
    log: person === undefined ? "Real contact" : `Real contact with ${person}`,
    wait: `Waited ${hours} h`,
    inbox: "Read the inbox",
    pilot: "Ran a pilot",
    brief: "Read the task",
  }[kind];
  return {
    what,
    text,
    reply: later ? "The reply went to the inbox." : reply,
    cost: String(Number(Number(cost).toPrecision(4))),
    facts,
  };
}

export function contactTable(contacts: readonly Contact[]): OverviewTable {
  return {
    title: "Questions asked",
    header: ["Contact", "Question", "Answer", "Facts found", "Cost"],
    rows: contacts
      .map(shownContact)
      .map(({ what, text, reply, facts, cost }) => [what, text, reply, facts.join(", "), cost]),
  };
}
