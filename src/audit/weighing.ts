import {
  type CheckedChange,
  follows,
  type Guesses,
  isCreatedName,
  isModifiedName,
  overrides,
  type RecordTable,
  readTimes,
  type Spool,
  type Survey,
  type WriteMatcher,
  type WriteOutcome,
} from "../claims/index.ts";
import { observe } from "../core/judge/index.ts";
import { isUndecided, TYPED, textOf } from "../core/values/index.ts";
import { type LoggedRun, unpackRun } from "./logged-run.ts";
import type { AuditedChange } from "./result.ts";
import { changedAfter, SLACK } from "./table-settings.ts";

/** What weighing needs to know about the audit as a whole. */
export interface AuditContext {
  readonly guesses: Guesses;
  readonly asOf?: number;
  readonly partial?: boolean;
  /** For each table that may lack rows, why. */
  readonly incomplete: ReadonlyMap<RecordTable, string>;
  readonly othersWith: OthersWith;
}

type Weighed = Pick<AuditedChange, "status" | "reason">;

// Wide enough for a date with no time, in any zone.
const TWO_DAYS = 48 * 3_600_000;

export const NEWER_THAN_EXPORT = "the run is newer than the export";

interface OtherRun {
  readonly run: LoggedRun;
  /** Its writes, checked against the records. */
  outcomes(): readonly WriteOutcome[];
}

/** Finds the other runs whose writes name an id. */
type OthersWith = (id: string, run: LoggedRun) => OtherRun[];

// Only the latest writers of a row can explain what it shows now, so earlier ones are not examined.
const MOST_OTHER_RUNS = 50;
const MOST_KEPT = 200;

/** A record that disagrees is held against a run only when time, later runs and missing rows do not explain it. */
export function weighChange(
  run: LoggedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  auditContext: AuditContext,
): Weighed {
  const { location, row, plan } = outcome;
  const { asOf, guesses, incomplete } = auditContext;
  if (outcome.write.isUncalled && check.status === "unknown")
    return { status: "absent", reason: "the run called nothing that could write" };
  const stale = check.status === "holds" && plan.action === "create" ? createdAtAnotherTime(run, outcome) : undefined;
  if (stale !== undefined) return { status: "unknown", reason: stale };
  if (location === undefined || (check.status === "holds" && row !== undefined && asOf === undefined)) return check;
  const at = run.at ?? answeredAt(outcome);
  if (asOf !== undefined && at !== undefined && at > asOf) return { status: "unknown", reason: NEWER_THAN_EXPORT };
  const { table } = location;
  const gap = row === undefined && check.status !== "unknown" ? incomplete.get(table) : undefined;
  if (gap !== undefined) return { status: "unknown", reason: gap };
  if (check.status !== "absent") return check;
  if (outcome.write.basis === "passed_over")
    return { status: "unknown", reason: `${outcome.write.tool} failed, and the agent said done without telling of it` };
  if (asOf === undefined && at !== undefined && at > (table.contents.savedAt ?? at) + SLACK) {
    return { status: "unknown", reason: `${NEWER_THAN_EXPORT}, going by when its file was saved` };
  }

  const byRun = laterRun(run, outcome, check, auditContext);
  if (byRun !== undefined) return byRun;
  const modified = guesses.modifiedColumns.get(table);
  if (row !== undefined && modified && at !== undefined) {
    const isLater = changedAfter(row, modified, at);
    if (isUndecided(isLater)) return { status: "unknown", reason: isLater.why };
    if (isLater)
      return {
        status: "changed_since",
        reason: `the row was changed later, at ${textOf(observe(row, modified).value)}`,
      };
  } else if ((modified || asOf !== undefined) && at === undefined)
    guesses.assume("logs", "a run without a time is older than the export, and its rows were not edited since");
  const isNextStep =
    check.claim?.column === plan.statusOf(table) && follows(textOf(check.observed), textOf(check.claimed));
  return isNextStep
    ? { status: "changed_since", reason: `${textOf(check.observed)} follows ${textOf(check.claimed)}` }
    : check;
}

/**
 * Why a row that matches a claimed creation may not be the run's work. An older row may be one that the tool found and
 * returned instead of making one. A much newer row, matched without its key, may come from a second try.
 */
function createdAtAnotherTime({ at }: LoggedRun, { location, row }: WriteOutcome): string | undefined {
  const created = location?.table.columns.find(({ name }) => isCreatedName(name));
  if (at === undefined || row === undefined || created === undefined || location?.rows.length !== 1) return undefined;
  const gaps = readTimes(observe(row, created.path)).map(({ seconds }) => Number(seconds.text) * 1000 - at);
  if (gaps.length === 0) return undefined;
  const made = `the row in ${location.table.place} was created`;
  if (gaps.every((gap) => gap < -TWO_DAYS)) return `${made} before the run`;
  return !location.isKey && gaps.every((gap) => gap > TWO_DAYS) ? `${made} days after the run` : undefined;
}

/** Finds another run whose write explains the mismatch. The result is `unknown` if their order cannot be told. */
function laterRun(
  run: LoggedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  auditContext: AuditContext,
): Weighed | undefined {
  const ids = new Set([outcome.location?.by?.id ?? "", ...keysOf(outcome)]);
  let unordered: Weighed | undefined;
  for (const other of [...ids].flatMap((id) => auditContext.othersWith(id, run))) {
    const order = orderOf(other.run, run);
    if (order === "earlier" || !other.outcomes().some((later) => overrides(later, outcome, check, true))) continue;
    if (run.at === undefined) auditContext.guesses.assume("logs", "runs without times are in the order of their file");
    if (order === "later") return { status: "changed_since", reason: `run ${other.run.run} changed it later` };
    unordered = {
      status: "unknown",
      reason: "another run wrote what the record shows, and the logs do not say which came first",
    };
  }
  return unordered;
}

/** Another run may know the row by another of its keys. */
function keysOf({ location, row }: WriteOutcome): string[] {
  return row === undefined ? [] : (location?.table.contents.keys ?? []).map((key) => textOf(observe(row, key).value));
}

/** Whether `other` came before or after `run`: by time, else by line in the same file. Undefined if neither tells. */
export function orderOf(other: LoggedRun, run: LoggedRun): "earlier" | "later" | undefined {
  if (other.at !== undefined && run.at !== undefined && other.at !== run.at)
    return other.at > run.at ? "later" : "earlier";
  if (other.file !== run.file) return undefined;
  return other.line >= run.line ? "later" : "earlier";
}

/** Where the log has no times, a tool's answer may still say when it wrote. */
function answeredAt({ parts }: WriteOutcome): number | undefined {
  const [, value = null] = Object.entries(parts.echo ?? {}).find(([name]) => isModifiedName(name)) ?? [];
  const [time] = readTimes({ value, spelling: TYPED });
  return time && Number(time.seconds.text) * 1000;
}

/**
 * Every mismatch on a row asks about the same runs, so their outcomes are cached. The cache is cleared when a label is
 * learnt, because that can change an outcome.
 */
export function otherRuns(logged: Spool, survey: Survey, matcher: WriteMatcher, guesses: Guesses): OthersWith {
  const kept = new Map<number, OtherRun>();
  let labelsKnown = guesses.labelsLearnt;

  function otherAt(index: number, asking: LoggedRun): OtherRun {
    if (labelsKnown !== guesses.labelsLearnt || kept.size >= MOST_KEPT) kept.clear();
    labelsKnown = guesses.labelsLearnt;
    const known = kept.get(index);
    if (known !== undefined) return known;
    const run = unpackRun(logged.open(index), index);
    const check = (): WriteOutcome[] => matcher.check(run.writes, run.words);
    // A run that the audit has not reached yet is checked at once: that may teach a label which the asking run needs.
    let outcomes = index > asking.index ? check() : undefined;
    const other = { run, outcomes: () => (outcomes ??= check()) };
    kept.set(index, other);
    return other;
  }

  return (id, run) =>
    survey
      .runsWith(id)
      .slice(-MOST_OTHER_RUNS)
      .filter((index) => index !== run.index)
      .map((index) => otherAt(index, run));
}
