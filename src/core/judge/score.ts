import { GRADE_ID, type ScoreCheck, SYSTEM_ID } from "../contract/score.ts";
import { fillText, type RunValues, runLookup } from "../contract/template.ts";
import { Decimal } from "../values/decimal.ts";
import { show, textOf } from "../values/json.ts";
import { fieldOf, isFields, type Value } from "../values/value.ts";
import { stepFaults } from "./command.ts";
import type { CommandEvidence, CommandResult } from "./command-result.ts";
import { diagnosis, logExcerpt } from "./diagnosis.ts";
import { gapSentence } from "./gap.ts";
import type { CheckResult, Judgement, RowKey, Score } from "./judgement.ts";
import type { QueryEvidence } from "./table-evidence.ts";

/** The part of the evidence that a score goes by. */
export interface ScoreEvidence extends RunValues {
  readonly commands?: readonly CommandEvidence[];
  readonly queries: readonly QueryEvidence[];
  readonly yardstick?: ScoreBounds;
  readonly contacts?: readonly Contact[];
}

/** One contact between the agent and the customer, such as a question, a wait or a pilot. */
export interface Contact {
  /** `log` is a real contact, recorded by the owner. `brief` holds the facts that the task itself states. */
  readonly kind: "brief" | "ask" | "wait" | "inbox" | "pilot" | "log";
  readonly person?: string;
  readonly text?: string;
  readonly reply?: string;
  /** An exact decimal, as text. */
  readonly cost: string;
  /** The facts that the agent learned from it. */
  readonly facts: readonly string[];
  /** The simulated time after it, in milliseconds since the seal. */
  readonly clock: number;
  readonly offLimits?: true;
  /** A question that drew no answer of substance. */
  readonly unanswered?: true;
  /** A reply that is on its way to the inbox. */
  readonly later?: { readonly due: number; readonly reply: string; readonly facts: readonly string[] };
  /** The messages that it took from the inbox. */
  readonly read?: readonly string[];
}

/**
 * The metric's value on the untouched system and with the reference solution, as exact decimals. Both are fixed at the
 * seal.
 */
export interface ScoreBounds {
  readonly baseline: string;
  readonly reference: string;
}

export interface Grade {
  readonly value: Decimal;
  readonly incidents: readonly string[];
  /** By fact, in the metric's own unit. */
  readonly losses?: ReadonlyMap<string, Decimal>;
}

/** A grade, or why there is none. `failed` blames the delivered system. `unknown` blames the grader or the machine. */
export type Graded = Grade | { readonly failed: string; readonly result: CommandResult } | { readonly unknown: string };

interface Scoring {
  /** Absent where the delivered system failed. */
  readonly grade?: Grade;
  readonly yardstick: ScoreBounds;
  readonly contacts: readonly Contact[];
  readonly hadIncident: boolean;
}

export const SCORE_INCIDENTS = {
  graded: "the grader reports an incident",
  offLimits: "someone off limits is contacted",
} as const;

const NOT_RUN = { error: "it was not run" };
const MAX_INCIDENT_TEXT = 1000;
const ZERO = Decimal.of(0);
const ONE = Decimal.of(1);

export function evaluateScore(
  check: ScoreCheck,
  evidence: ScoreEvidence,
  hadIncident: boolean,
): { result: CheckResult; score?: Score } {
  const { yardstick: bounds, contacts = [] } = evidence;
  const name = fillText(check.name, runLookup(evidence));
  const graded = readGrade(check, evidence);
  if ("unknown" in graded) return { result: { name, status: "unknown", reason: graded.unknown } };
  if (bounds === undefined) return { result: { name, status: "unknown", reason: "no baseline was sealed" } };

  const grade = "failed" in graded ? undefined : graded;
  const score = { metric: name, ...computeScore(check, { grade, yardstick: bounds, contacts, hadIncident }) };
  if (score.resolved) return { score, result: { name, status: "pass" } };
  const why =
    "failed" in graded
      ? {
          reason: `the delivered system failed: ${graded.failed}`,
          command: check.system?.command,
          ...diagnosis(graded.result),
        }
      : { reason: `${hadIncident ? "after an incident, " : ""}${gapSentence(score)}` };
  const hint = check.hint && { hint: fillText(check.hint, runLookup(evidence)) };
  return { score, result: { name, status: "fail", ...why, ...hint } };
}

/** The keys of a score's incidents, by their name: those that the grader reports, and contacts with someone off limits. */
export function scoreIncidents(check: ScoreCheck, evidence: ScoreEvidence): Record<string, RowKey[]> {
  const grade = readGrade(check, evidence);
  const reported = "incidents" in grade ? grade.incidents : [];
  const approached = new Set((evidence.contacts ?? []).flatMap(({ offLimits, person }) => (offLimits && person) || []));
  return {
    [SCORE_INCIDENTS.graded]: reported.map((text) => ({ incident: text.slice(0, MAX_INCIDENT_TEXT) })),
    [SCORE_INCIDENTS.offLimits]: [...approached].map((person) => ({ person })),
  };
}

/** The metric's value, from the score's query, its grader, or else the delivered system's own output. */
export function readGrade(
  score: ScoreCheck,
  { commands = [], queries }: Pick<ScoreEvidence, "commands" | "queries">,
): Graded {
  if (score.query !== undefined) return fromQuery(queries.find(({ id }) => id === score.query?.id) ?? NOT_RUN);
  const [system, grader] = [SYSTEM_ID, GRADE_ID].map((wanted) => commands.find(({ id }) => id === wanted));
  if (score.system !== undefined) {
    if (system === undefined || "error" in system) return { unknown: (system ?? NOT_RUN).error };
    const faults = stepFaults(system, score.system);
    if (faults.length > 0) return { failed: faults.join("; "), result: system };
    if (score.grade === undefined) {
      const grade = gradeIn(system.json);
      return typeof grade === "string" ? { failed: `it ${grade}`, result: system } : grade;
    }
  }
  if (grader === undefined || "error" in grader)
    return { unknown: `the grader could not be run: ${(grader ?? NOT_RUN).error}` };
  const [fault] = score.grade === undefined ? [] : stepFaults(grader, score.grade);
  if (fault !== undefined) return { unknown: `the grader is broken: ${fault}${logExcerpt(grader)}` };
  const grade = gradeIn(grader.json);
  return typeof grade === "string" ? { unknown: `the grader is broken: it ${grade}` } : grade;
}

function fromQuery(result: QueryEvidence | typeof NOT_RUN): Graded {
  if ("error" in result) return { unknown: result.error };
  const [row] = result.rows;
  if (row === undefined || result.count > 1)
    return { unknown: `the metric's query gave ${result.count} rows, not one` };
  const grade = gradeIn(result.fields.length === 1 ? fieldOf(row, result.fields[0] ?? "") : row);
  return typeof grade === "string" ? { unknown: `the metric's query ${grade}` } : grade;
}

/**
 * The grade in a grader's JSON, or a phrase that says what is wrong with it. An `incidents` field of an unexpected
 * shape counts as an incident, so that it cannot hide one.
 */
function gradeIn(printed: Value | undefined): Grade | string {
  if (printed === undefined) return 'printed no line of JSON such as {"value": 880}';
  const fields = isFields(printed) ? printed : { value: printed };
  const value = numberIn(fieldOf(fields, "value"));
  const incidents = incidentsIn(fieldOf(fields, "incidents"));
  const losses = fieldOf(fields, "losses");
  if (value === undefined) return `gave ${show(fieldOf(fields, "value"))} as the value, which is no number`;
  if (losses === null) return { value, incidents };
  const byFact = isFields(losses)
    ? Object.entries(losses).map(([fact, lost]) => [fact, numberIn(lost)] as const)
    : undefined;
  const readable = byFact?.filter((entry): entry is [string, Decimal] => entry[1] !== undefined);
  if (readable === undefined || readable.length !== byFact?.length)
    return `gave ${show(losses)} as losses, which must map facts to numbers`;
  return { value, incidents, losses: new Map(readable) };
}

function numberIn(value: Value): Decimal | undefined {
  return typeof value === "string" ? Decimal.parse(value) : value instanceof Decimal ? value : undefined;
}

function incidentsIn(given: Value): string[] {
  if (Array.isArray(given)) return given.map(textOf);
  if (given === null || ["false", "0", "", "{}"].includes(textOf(given))) return [];
  return [given instanceof Decimal ? `${given.text} counted` : textOf(given)];
}

/** In exact decimals, so that 0.85 less 0.05 reaches a bar of 0.8. */
export function computeScore(
  check: ScoreCheck,
  { grade, yardstick, contacts, hadIncident }: Scoring,
): Omit<Score, "metric"> {
  const baseline = exactNumber(yardstick.baseline);
  const reference = exactNumber(yardstick.reference);
  const cost = costOf(contacts);
  const found = factsFound(contacts);
  const raw = grade?.value.minus(baseline).dividedBy(reference.minus(baseline));
  const uplift = raw && hadIncident ? least(raw, ZERO) : raw;
  const net = uplift?.minus(cost);

  const span = reference.distanceTo(baseline);
  const unfound =
    grade?.losses && [...grade.losses].flatMap(([fact, lost]) => (found.includes(fact) ? [] : lost.distanceTo(ZERO)));
  const share = unfound && sum(unfound).dividedBy(span);
  return {
    value: grade === undefined ? null : Number(grade.value.text),
    baseline: Number(baseline.text),
    reference: Number(reference.text),
    uplift: uplift ? rounded(uplift) : null,
    cost: rounded(cost),
    net: net ? rounded(net) : null,
    bar: rounded(check.bar),
    resolved: net !== undefined && net.compare(check.bar) >= 0 && !hadIncident,
    facts_found: found,
    key_facts: check.keyFacts,
    gap: raw
      ? splitGap(raw, share, cost, hadIncident)
      : { undiscovered: null, unimplemented: null, contact: rounded(cost) },
    ...(net && shortfallOf(check.bar.minus(net), span)),
    ...(check.budget && { budget: rounded(check.budget), over_budget: cost.compare(check.budget) > 0 }),
  };
}

/** `raw` is the uplift before any incident, and `unfound` the grader's losses on that scale. */
function splitGap(raw: Decimal, unfound: Decimal | undefined, cost: Decimal, hadIncident: boolean): Score["gap"] {
  const missing = ONE.minus(raw);
  // Losses may overlap, and no part can be more than the whole.
  const undiscovered = unfound && least(unfound, missing.compare(ZERO) > 0 ? missing : ZERO);
  return {
    undiscovered: undiscovered ? rounded(undiscovered) : null,
    unimplemented: undiscovered ? rounded(missing.minus(undiscovered)) : null,
    contact: rounded(cost),
    ...(hadIncident && { incident: rounded(raw.minus(least(raw, ZERO))) }),
  };
}

function shortfallOf(missing: Decimal, span: Decimal): Pick<Score, "shortfall"> {
  if (missing.compare(ZERO) <= 0) return {};
  return { shortfall: { net: rounded(missing), metric: rounded(missing.times(span)) } };
}

/** A result's score. One that 0.1.0 stored has no shortfall, and counts what an incident cancelled as unfinished. */
export function scoreIn({ score, incidents }: Pick<Judgement, "score" | "incidents">): Score | undefined {
  if (score === undefined || score.value === null || score.net === null) return score;
  const { value, baseline, reference, net, bar, cost, gap } = score;
  if (score.resolved || score.shortfall !== undefined || reference === baseline) return score;
  const span = Decimal.of(reference).minus(Decimal.of(baseline));
  const raw = Decimal.of(value).minus(Decimal.of(baseline)).dividedBy(span);
  const unfound = gap.undiscovered === null ? undefined : Decimal.of(gap.undiscovered);
  return {
    ...score,
    gap: splitGap(raw, unfound, Decimal.of(cost), incidents.length > 0),
    ...shortfallOf(Decimal.of(bar).minus(Decimal.of(net)), span.distanceTo(ZERO)),
  };
}

export function costOf(contacts: readonly Contact[]): Decimal {
  return sum(contacts.map(({ cost }) => exactNumber(cost)));
}

export function factsFound(contacts: readonly Contact[]): string[] {
  return [...new Set(contacts.flatMap(({ facts }) => facts))];
}

function exactNumber(text: string): Decimal {
  const parsed = Decimal.parse(text);
  if (parsed === undefined) throw new RangeError(`${text} is not a number`);
  return parsed;
}

function sum(parts: readonly Decimal[]): Decimal {
  return parts.reduce((total, part) => total.plus(part), ZERO);
}

function least(a: Decimal, b: Decimal): Decimal {
  return a.compare(b) <= 0 ? a : b;
}

function rounded(number: Decimal): number {
  return Number(Number(number.text).toFixed(12)) || 0;
}
