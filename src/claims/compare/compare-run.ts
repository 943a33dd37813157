import { observe, plainRow } from "../../core/judge/index.ts";
import { type Fields, fieldOf, textOf } from "../../core/values/index.ts";
import { wordingOf } from "../extract/answers.ts";
import type { ClaimedChange } from "../extract/claimed-change.ts";
import type { InferredMap, ToolPlan } from "../map/plan.ts";
import { idToken } from "../names/ids.ts";
import type { FoundRow } from "../records/row.ts";
import { isCreatedName, type RecordTable } from "../records/table.ts";
import { preferring } from "./locate.ts";
import { type CheckedChange, ofWholeRow } from "./row-check.ts";
import { isDateOnly, readTimes } from "./times.ts";
import { isPlainly } from "./values.ts";
import { type Circumstances, checkWrite, faultsOf, type WriteOutcome } from "./write-check.ts";

/** A run's claimed changes, with what bears on finding their rows. */
export interface ClaimingRun {
  /** Its position among the runs, from 0. */
  readonly index: number;
  readonly writes: readonly ClaimedChange[];
  readonly words: string;
  /** When it last wrote, or else when it ended. */
  readonly at?: number;
}

// Wide enough for a date with no time, in any zone.
const TWO_DAYS = 48 * 3_600_000;
const ANY_ZONE = 15 * 3_600_000;

/** Holds runs against the records by a fixed map. All that it remembers is which run made each new row. */
export class RunComparer {
  private readonly map: InferredMap;
  /** By row, 1 more than the index of the run that made it. */
  private readonly makers = new Map<RecordTable, Uint32Array>();

  constructor(map: InferredMap) {
    this.map = map;
  }

  /** Checks one run's changes, in order. A mismatch is dropped if a later change of the same run replaced the value. */
  check(run: ClaimingRun): WriteOutcome[] {
    const outcomes: WriteOutcome[] = [];
    const circumstances: Circumstances = {
      said: run.words,
      // Set here because a spread that adds a property is several times slower.
      objectionTo: undefined,
      isOutdated: ({ contents }) => (run.at ?? 0) > (contents.savedAt ?? Number.POSITIVE_INFINITY),
    };
    for (const [index, write] of run.writes.entries()) {
      const plan = this.map.tools.get(write.tool);
      if (plan === undefined || plan.action === "ignore") continue;
      const isRefused = write.basis === "call" && isRefusal(write, plan);
      if ((isRefused || write.basis === "passed_over") && isRetried(write, run.writes.slice(index + 1), plan)) continue;
      const objectionTo = (row: FoundRow, table: RecordTable): string | undefined =>
        createdAtAnotherTime(row, table, run.at, false) ??
        seenBefore(row, table, write) ??
        (write.basis === "call" && this.isTaken(row, table, run, outcomes)
          ? `${write.tool} was called alike more often than there are such rows`
          : undefined);
      const outcome = bestOutcome(isRefused ? { ...write, basis: "failed" } : write, plan, {
        ...circumstances,
        objectionTo,
      });
      outcomes.push(
        (isRefused || (write.mayRead && write.basis === "failed")) && write.quote === undefined
          ? undecided(outcome)
          : outcome,
      );
      if (makesRow(outcome)) this.noteMaker(outcome, run);
    }
    return outcomes.length < 2 ? outcomes : outcomes.map((outcome, index) => withoutReplaced(outcome, index, outcomes));
  }

  /** Whether any run so far has made this row. */
  hasMaker(table: RecordTable, row: number): boolean {
    return Boolean(this.makers.get(table)?.[row]);
  }

  private isTaken(row: FoundRow, table: RecordTable, run: ClaimingRun, earlier: readonly WriteOutcome[]): boolean {
    const maker = this.makers.get(table)?.[row.number] || run.index + 1;
    const isOwn = (other: WriteOutcome): boolean =>
      makesRow(other) && other.target?.table === table && other.row?.number === row.number;
    return maker !== run.index + 1 || earlier.some(isOwn);
  }

  private noteMaker({ target, row }: WriteOutcome, run: ClaimingRun): void {
    if (target === undefined || row === undefined) return;
    const makers = this.makers.get(target.table) ?? new Uint32Array(target.table.rowCount);
    makers[row.number] ||= run.index + 1;
    this.makers.set(target.table, makers);
  }
}

export function makesRow(outcome: WriteOutcome): boolean {
  return (
    outcome.action === "create" &&
    outcome.write.basis === "call" &&
    outcome.row !== undefined &&
    faultsOf(outcome) < 100
  );
}

function isRefusal({ result, arguments: given }: ClaimedChange, { refusals }: ToolPlan): boolean {
  return refusals !== undefined && refusals.size > 0 && refusals.has(wordingOf(result, given) ?? "");
}

/** A second try at a new row may correct any value. One at an existing row is about the same one. */
function isRetried(write: ClaimedChange, later: readonly ClaimedChange[], { action }: ToolPlan): boolean {
  const sent = Object.values(write.arguments).map(textOf);
  return later.some(({ tool, basis, arguments: given }) => {
    const again = Object.values(given).map(textOf);
    const isSame = action === "create" ? again.some((value) => sent.includes(value)) : again[0] === sent[0];
    return tool === write.tool && basis === "call" && isSame;
  });
}

/** Nothing shows that the call succeeded, and no sentence that can be read says that it did. */
function undecided(outcome: WriteOutcome): WriteOutcome {
  const reason = `${outcome.write.tool} did not answer as it does when it writes`;
  return faultsOf(outcome) < 100 ? outcome : { ...outcome, checks: [ofWholeRow(outcome.action, "unknown", reason)] };
}

/** Words that name no record are held against each that the run dealt with. */
function bestOutcome(write: ClaimedChange, plan: ToolPlan, circumstances: Circumstances): WriteOutcome {
  if (write.candidates === undefined) return checkWrite(write, plan, circumstances);
  const outcomes = write.candidates.map((id) =>
    checkWrite({ ...write, arguments: { ...write.arguments, id } }, plan, circumstances),
  );
  return preferring(outcomes, ({ row }) => row !== undefined).reduce((best, next) =>
    faultsOf(next) <= faultsOf(best) ? next : best,
  );
}

/**
 * Why a row that matches a claimed creation may not be the run's work. An older row may be one that the tool found and
 * returned instead of making one. A much newer row, matched without its key, may come from a second try.
 */
export function createdAtAnotherTime(
  row: FoundRow,
  table: RecordTable,
  at: number | undefined,
  isKey: boolean,
): string | undefined {
  const created = table.columns.find(({ name }) => isCreatedName(name));
  if (at === undefined || created === undefined) return undefined;
  const times = readTimes(row.at(created.path));
  const gaps = times.map(({ seconds }) => Number(seconds.text) * 1000 - at);
  if (gaps.length === 0) return undefined;
  if (gaps.every((gap) => gap < -(times.some(isDateOnly) ? TWO_DAYS : ANY_ZONE)))
    return `the row in ${table.place} was created before the run`;
  return !isKey && gaps.every((gap) => gap > TWO_DAYS)
    ? `the row in ${table.place} was created days after the run`
    : undefined;
}

function seenBefore(row: FoundRow, table: RecordTable, { reads }: ClaimedChange): string | undefined {
  const isRow = (read: Fields): boolean =>
    table.contents.keys.some(
      (key) => table.columnNamed(key)?.isId && textOf(fieldOf(read, key) ?? "") === textOf(row.at(key).value),
    );
  return reads?.before.some(isRow) ? `the run read that row of ${table.place} before it was to make it` : undefined;
}

function withoutReplaced(outcome: WriteOutcome, index: number, all: readonly WriteOutcome[]): WriteOutcome {
  const later = all.slice(index + 1).filter(({ write }) => write.basis !== "words");
  const spoken = all.filter(({ write }) => write.basis === "words" && write !== outcome.write);
  const checks = outcome.checks.filter((check) => {
    if (check.status === "holds") return true;
    // Where a call's code cannot be read, the agent's words for the same field decide.
    const others = check.status === "unknown" ? [...later, ...spoken] : later;
    return !others.some((other) => overrides(other, outcome, check, false));
  });
  return { ...outcome, checks };
}

/** Whether a later write accounts for a record that no longer bears out an earlier one. */
export function overrides(
  later: WriteOutcome,
  earlier: WriteOutcome,
  check: CheckedChange,
  mustHold: boolean,
): boolean {
  if (earlier.row === undefined && isRewritten(later, earlier)) return true;
  if (!isSameRow(later, earlier)) return false;
  const counts = ({ status }: CheckedChange): boolean => status === "holds" || (!mustHold && status === "absent");
  if (later.action === "delete") return later.checks.every(counts);
  if (check.claim === undefined) return earlier.action === "delete" && later.action === "create";
  const { column, kind, value } = check.claim;
  const replaces = (other: CheckedChange): boolean =>
    other.claim?.column === column && (other.claim.kind !== "added" || kind === "removed") && counts(other);
  if (later.checks.some(replaces)) return true;
  // A side effect shows in the tools' answers: the first had the claimed value, and the second has the record's.
  const [first, second] = [earlier, later].map(({ parts }) => observe(plainRow(parts.echo ?? {}), column.name));
  if (first === undefined || second === undefined || second.value === null) return false;
  return isPlainly(value, first) && textOf(second.value) === textOf(check.observed);
}

/** True if a later write changed a value, such as a subject, by which an earlier one's row had to be found. */
function isRewritten({ action, checks, row, target }: WriteOutcome, earlier: WriteOutcome): boolean {
  const { location, parts, target: own } = earlier;
  if (
    own === undefined ||
    location?.isKey !== false ||
    action !== "update" ||
    row === undefined ||
    target?.table !== own.table
  )
    return false;
  const rewritten = checks.flatMap(({ claim, status }) => (status === "holds" && claim?.column) || []);
  const placed = parts.given.flatMap(({ path, value }) => {
    const column = own.columnFor(path);
    return column === undefined || value === null ? [] : { column, value };
  });
  const rest = placed.filter(({ column }) => !rewritten.includes(column));
  return rest.length < placed.length && rest.every(({ column, value }) => isPlainly(value, row.at(column.path)));
}

function isSameRow(a: WriteOutcome, b: WriteOutcome): boolean {
  if (a.location === undefined || a.location.table.name !== b.location?.table.name) return false;
  if (a.row !== undefined && b.row !== undefined) return a.row.number === b.row.number;
  return a.location.by !== undefined && idToken(a.location.by.id) === idToken(b.location.by?.id ?? "");
}
