import { observe, type Row } from "../../core/judge/index.ts";
import { isUndecided, type Truth, TYPED, textOf, unanimous } from "../../core/values/index.ts";
import { type ClaimingRun, createdAtAnotherTime, overrides } from "../compare/compare-run.ts";
import type { CheckedChange } from "../compare/row-check.ts";
import { readTimes } from "../compare/times.ts";
import type { WriteOutcome } from "../compare/write-check.ts";
import type { Guesses } from "../map/guesses.ts";
import type { InferredMap } from "../map/plan.ts";
import { follows } from "../names/statuses.ts";
import { isModifiedName } from "../records/table.ts";

export interface Weighed {
  readonly status: "holds" | "absent" | "changed_since" | "unknown";
  readonly reason?: string;
}

/** A run, and where it stands in the logs. */
export interface PlacedRun extends ClaimingRun {
  readonly run: string;
  readonly file: string;
  readonly line: number;
  /** The first part of its log that could not be read. */
  readonly unread?: string;
}

export interface OtherRun {
  readonly run: PlacedRun;
  /** Its writes, checked against the records. */
  outcomes(): readonly WriteOutcome[];
}

/** What weighing needs to know besides the run. */
export interface Surroundings {
  readonly map: InferredMap;
  readonly guesses: Guesses;
  /** When the records were read, if that is known. */
  readonly asOf?: number;
  readonly partial?: boolean;
  /** True if the logs show calls at all. Only then does it mean anything that a run made none. */
  readonly recordsCalls?: boolean;
  /** Finds the other runs whose writes name an id. */
  readonly othersWith: (id: string, run: PlacedRun) => OtherRun[];
}

/** Clocks differ, exports drop seconds, and triggers touch a row just after the write. */
const SLACK = 2 * 60_000;
export const NEWER_THAN_EXPORT = "the run is newer than the export";

/**
 * What a comparison means for the run. A record counts only if it could have shown the change, and one that disagrees
 * only if no later edit explains it.
 */
export function weighChange(
  run: PlacedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  surroundings: Surroundings,
): Weighed {
  const { write, action, row } = outcome;
  const isUncalled = write.isUncalled && surroundings.recordsCalls && run.unread === undefined;
  const blind = whyUnseen(run, outcome, check, surroundings);
  if (blind !== undefined) return unknown(blind);
  if (check.status === "unknown")
    return isUncalled ? { status: "absent", reason: "the run called nothing that could write" } : check;
  if (check.status === "absent") {
    if (write.basis === "passed_over")
      return unknown(`${write.tool} failed, and the agent said done without telling of it`);
    return laterRun(run, outcome, check, surroundings) ?? laterEdit(run, outcome, check, surroundings) ?? check;
  }
  if (write.basis === "words" && action === "create" && check.claim === undefined)
    return unknown("such a row is there, but no call of the run made it");
  // That a row is not there is no sign that a call which failed, or no call at all, removed it.
  if (action === "delete" && row === undefined && write.basis !== "call") {
    if (write.basis === "words" && !isUncalled) return check;
    return write.quote === undefined
      ? unknown(`${write.tool} failed`)
      : { status: "absent", reason: "no call removed it" };
  }
  const stale =
    action === "create" && row && outcome.target && createdAtAnotherTime(row, outcome.target.table, run.at, true);
  return stale ? unknown(stale) : check;
}

function unknown(reason: string): Weighed {
  return { status: "unknown", reason };
}

/** Why the export could not have shown the change: it is older than the run, or may lack the row. */
function whyUnseen(
  run: PlacedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  { asOf, partial, map }: Surroundings,
): string | undefined {
  const { location, row } = outcome;
  if (location === undefined) return undefined;
  const { table } = location;
  const at = run.at ?? answeredAt(outcome) ?? Number.NEGATIVE_INFINITY;
  if (at > (asOf ?? Number.POSITIVE_INFINITY)) return NEWER_THAN_EXPORT;
  if (asOf === undefined && at > (table.contents.savedAt ?? at) + SLACK)
    return `${NEWER_THAN_EXPORT}, going by when its file was saved`;
  if (row !== undefined || check.status === "unknown") return undefined;
  return partial ? `the row is not in ${table.place}, which is partial` : map.tables.get(table)?.gap;
}

/** An edit after the run, shown by the row's own time of change or by a status that follows by itself. */
function laterEdit(
  run: PlacedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  { map, asOf, guesses }: Surroundings,
): Weighed | undefined {
  const { target, row } = outcome;
  const at = run.at ?? answeredAt(outcome);
  const modified = target && map.tables.get(target.table)?.modified;
  if (row !== undefined && modified && at !== undefined) {
    const isLater = changedAfter(row, modified, at);
    if (isUndecided(isLater)) return unknown(isLater.why);
    if (isLater)
      return { status: "changed_since", reason: `the row was changed later, at ${textOf(row.at(modified).value)}` };
  } else if ((modified || asOf !== undefined) && at === undefined)
    guesses.assume("logs", "a run without a time is older than the export, and its rows were not edited since");
  const shown = textOf(check.observed);
  const isNextStep = check.claim?.column === target?.status && follows(shown, textOf(check.claimed));
  return isNextStep ? { status: "changed_since", reason: `${shown} follows ${textOf(check.claimed)}` } : undefined;
}

/** Whether the row's own time of last change is after `at`. */
export function changedAfter(row: Row, modified: string, at: number): Truth {
  const answers = readTimes(observe(row, modified)).map((time) => Number(time.seconds.text) * 1000 > at + SLACK);
  return unanimous(answers, () => `the order of day and month in ${modified} is not known: set \`dates\` in the map`);
}

/** Finds another run whose write explains the mismatch. The result is `unknown` if their order cannot be told. */
function laterRun(
  run: PlacedRun,
  outcome: WriteOutcome,
  check: CheckedChange,
  { othersWith, guesses }: Surroundings,
): Weighed | undefined {
  const ids = new Set([outcome.location?.by?.id ?? "", ...keysOf(outcome)]);
  let unordered: Weighed | undefined;
  for (const other of [...ids].flatMap((id) => othersWith(id, run))) {
    const order = orderOf(other.run, run);
    if (
      order === "earlier" ||
      !other.outcomes().some((later) => isMade(later) && overrides(later, outcome, check, true))
    )
      continue;
    if (run.at === undefined) guesses.assume("logs", "runs without times are in the order of their file");
    if (order === "later") return { status: "changed_since", reason: `run ${other.run.run} changed it later` };
    unordered = unknown("another run wrote what the record shows, and the logs do not say which came first");
  }
  return unordered;
}

/** Words, and calls that failed, changed nothing. */
function isMade({ write }: WriteOutcome): boolean {
  return write.basis === "call";
}

/** Another run may know the row by another of its keys. */
function keysOf({ location, row }: WriteOutcome): string[] {
  return row === undefined ? [] : (location?.table.contents.keys ?? []).map((key) => textOf(observe(row, key).value));
}

/** Whether `other` came before or after `run`: by time, else by line in the same file. Undefined if neither tells. */
export function orderOf(other: PlacedRun, run: PlacedRun): "earlier" | "later" | undefined {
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
