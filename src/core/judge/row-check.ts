import { OUTPUTS } from "../contract/command.ts";
import type { RowCheck } from "../contract/contract.ts";
import type { RecordSelector, Selector } from "../contract/selector.ts";
import { usesName } from "../contract/sql-text.ts";
import { fillText } from "../contract/template.ts";
import { Decimal } from "../values/decimal.ts";
import { textOf } from "../values/json.ts";
import { describeMatcher, type Matcher, matches } from "../values/matcher.ts";
import { covers, stepsOf } from "../values/path.ts";
import { TYPED } from "../values/spelling.ts";
import { isUndecided, type Truth } from "../values/truth.ts";
import { byKey, describeKey, describeMismatch, keyOf, mismatchSentence } from "./describe.ts";
import type { CheckResult, Mismatch } from "./judgement.ts";
import { type Filled, fill, fillWhere, firstObstacle, holds } from "./row.ts";
import { mayBeBy, noRowHas, type WatchedTable } from "./watched-table.ts";
import { rowTest, type Selected, type Selection, type World } from "./world.ts";

const MAX_MISMATCHES = 20;
const MAX_NAMED = 3;
const COUNTS = ["count", "sum", "total", "exists"];

const MAX_CONDITIONS = 3;

/** A check fails on anything definite, else is unknown on anything undecided, else passes. */
export function evaluateCheck(check: RowCheck, world: World, limit = MAX_MISMATCHES): CheckResult {
  const selection = world.select(check, "done");
  const table = check.kind === "record" ? world.tables.get(check.record) : undefined;
  const expect = table?.fill(check.expect, world.lookup) ?? fillForQuery(check, selection, world);
  const count = fill({ field: "count", matcher: check.count }, world.lookup);
  const { mismatches, doubts } = testRows(expect, selection.rows, table && namingFields(check, table));
  const head = { name: fillText(check.name, world.lookup), ...(check.kind === "record" && { record: check.record }) };

  const failed = { ...head, status: "fail", ...(check.hint && { hint: fillText(check.hint, world.lookup) }) } as const;
  const failures = mismatches.slice(0, MAX_NAMED * 2).map((mismatch) => {
    const row = selection.rows.length > 1 && table !== undefined ? `${describeKey(mismatch.key)}: ` : "";
    return row + mismatchSentence(mismatch);
  });
  if ("matcher" in count && countMustFail(count.matcher, selection.atLeast, selection.atMost)) {
    const reason = [wrongCount(check, count.matcher, selection, world), ...failures].join("; ");
    return { ...failed, reason };
  }
  const certain = "matcher" in count ? certainMismatches(check, count.matcher, expect, selection, table) : [];
  if (certain.length > 0) return { ...failed, reason: certain.map(mismatchSentence).join("; "), mismatches: certain };
  if (failures.length > 0) {
    const more = mismatches.length > limit && { more: mismatches.length - limit };
    return { ...failed, reason: failures.join("; "), mismatches: mismatches.slice(0, limit), ...more };
  }

  const counted = "matcher" in count ? countMatches(count.matcher, selection.atLeast) : count;
  const unseen = expect.length > 0 && selection.rows.length < selection.atLeast;
  const doubt =
    selection.doubt ??
    firstObstacle(expect) ??
    doubts.sort()[0] ??
    (isUndecided(counted) ? counted.why : undefined) ??
    (unseen ? `the query gave ${selection.atLeast} rows, too many to test: test them in the query` : undefined) ??
    selection.foundBlindly ??
    (selection.rows.length > 0 ? expectsBlindly(check, selection, table) : undefined) ??
    ("matcher" in count && countMatches(count.matcher, 0) === true ? selection.blindSpot : undefined);
  return doubt === undefined ? { ...head, status: "pass" } : { ...head, status: "unknown", reason: doubt };
}

/**
 * Why rows that meet `expect` prove nothing. A field that no row has reads as null, and null passes tests such as
 * `not`, so a misspelt field would pass unnoticed.
 */
function expectsBlindly(
  check: RowCheck,
  { rows, find, blindSpot }: Selection,
  table: WatchedTable | undefined,
): string | undefined {
  if (table !== undefined) return table.blindSpot([check.expect]);
  // `select count(*) as n` with `n: 0` is `count: 0` in other words.
  const findsNone = rows.some(({ now }) =>
    Object.values(now.fields).every((value) => value === null || textOf(value) === "0"),
  );
  if (
    findsNone &&
    blindSpot !== undefined &&
    check.kind === "sql" &&
    COUNTS.some((word) => usesName(check.query, word))
  )
    return blindSpot;
  // A query sees only one state, so an absent field is suspect only under `not`. A check that expects null may be
  // testing that the field was removed.
  const absent = check.expect.find(
    ({ field, matcher }) =>
      matcher.some(({ operator }) => operator === "not") &&
      rows.every(({ now }) => stepsOf(now.fields, find(field) ?? field) === undefined),
  );
  return absent && noRowHas("the query's result", absent.field);
}

/**
 * The mismatches of undecided rows, if the count cannot be reached without them. The check then fails either way: on
 * its count if they are not selected, and on `expect` if they are.
 */
function certainMismatches(
  check: RowCheck,
  count: Matcher,
  expect: readonly Filled[],
  { perhaps, atLeast, atMost }: Selection,
  table: WatchedTable | undefined,
): Mismatch[] {
  const wrong = perhaps.map((row) => testRows(expect, [row], table && namingFields(check, table)).mismatches);
  const sound = atMost - wrong.filter((mismatches) => mismatches.length > 0).length;
  return countMustFail(count, atLeast, sound)
    ? wrong
        .flat()
        .sort(byKey)
        .slice(0, MAX_NAMED * 2)
    : [];
}

/** The fields that name a row in a message. A produced table has no key, so the fields of `where` stand in. */
function namingFields(check: RowCheck, table: WatchedTable): readonly string[] {
  if (check.kind !== "record" || check.source !== OUTPUTS || table.evidence.key.length > 0) return table.evidence.key;
  return check.where.flat().flatMap(({ field }) => table.evidence.fields.filter((own) => own === table.spell(field)));
}

function fillForQuery({ expect }: RowCheck, { find }: Selection, world: World): Filled[] {
  return expect.map(({ field: written, matcher, at }) => {
    const field = find(written);
    return field === undefined
      ? { field: written, why: `the query has no column "${written}"` }
      : fill({ field, matcher, at }, world.lookup);
  });
}

function testRows(
  expect: readonly Filled[],
  rows: readonly Selected[],
  key: readonly string[] | undefined,
): { mismatches: Mismatch[]; doubts: string[] } {
  const mismatches: Mismatch[] = [];
  const doubts: string[] = [];
  for (const { now, sealed, history } of rows) {
    for (const condition of expect) {
      const truth = holds(condition, now, sealed);
      const rival = history?.sharedWith?.find(({ wants = [] }) => covers(wants, condition.field.split(".")));
      if (isUndecided(truth)) doubts.push(truth.why);
      else if (!truth && rival !== undefined) doubts.push(mayBeBy(rival.run).why);
      else if (!truth && "matcher" in condition) {
        mismatches.push(describeMismatch(keyOf(now, key), condition.field, condition.matcher, now, sealed));
      }
    }
  }
  return { mismatches: mismatches.sort(byKey), doubts };
}

function wrongCount(check: RowCheck, count: Matcher, { rows, atLeast }: Selection, world: World): string {
  const found = `${atLeast === 0 ? "no" : atLeast} ${describeSelector(check, atLeast, world)}`;
  const expected = `expected ${describeMatcher(count)}`;
  if (atLeast === 0) return `${found}, ${expected}${check.kind === "record" ? nearMiss(check, world) : ""}`;
  const key = check.kind === "record" ? world.tables.get(check.record)?.evidence.key : undefined;
  const keys = rows.map(({ now }) => ({ key: keyOf(now, key) })).sort(byKey);
  const named = keys.slice(0, MAX_NAMED).map((row) => describeKey(row.key));
  return `${found} (${named.join(", ")}${atLeast > MAX_NAMED ? ", …" : ""}), ${expected}`;
}

function countMatches(matcher: Matcher, count: number): Truth {
  return matches(matcher, { value: Decimal.of(count), spelling: TYPED, unordered: [] });
}

/** Whether the count is wrong whatever the undecided rows turn out to be. */
function countMustFail(matcher: Matcher, atLeast: number, atMost: number): boolean {
  if (atMost === Number.POSITIVE_INFINITY) {
    return matcher.some((test) => {
      const hasCeiling = test.operator === "is" || test.operator === "lt" || test.operator === "lte";
      const ceiling = hasCeiling && test.operand instanceof Decimal ? test.operand : undefined;
      return ceiling !== undefined && ceiling.compare(Decimal.of(atLeast)) < 0;
    });
  }
  for (let count = atLeast; count <= atMost; count++) if (countMatches(matcher, count) !== false) return false;
  return true;
}

/** The words that follow a count in a message, such as `created rows with order_id "A-1"`. */
function describeSelector(selector: Selector, count: number, world: World): string {
  const rows = count > 1 ? "rows" : "row";
  if (selector.kind === "sql") return `${rows} from the query`;
  const alternatives = fillWhere(selector.where, world.lookup).map(describeConditions).filter(Boolean);
  const change = selector.change === undefined ? "" : `${selector.change.join(" or ")} `;
  return `${change}${rows} in ${selector.record}${alternatives.length > 0 ? ` with ${alternatives.join(" or ")}` : ""}`;
}

function describeConditions(conditions: readonly Filled[]): string {
  const described = conditions.flatMap((one) =>
    "matcher" in one ? `${one.field} ${describeMatcher(one.matcher)}` : [],
  );
  const rest = described.length - MAX_CONDITIONS;
  return described.slice(0, MAX_CONDITIONS).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Where a check found no row: the one that came closest, and what it lacks. */
function nearMiss(selector: RecordSelector, world: World): string {
  const table = world.tables.get(selector.record);
  const test = table && rowTest(selector, "done", table, world.lookup);
  const [conditions = [], alternative] = test?.where ?? [];
  if (table === undefined || test === undefined || alternative !== undefined) return "";
  const candidates = table.rows.flatMap((row) => {
    const key = keyOf(row.now, table.evidence.key);
    const missed = conditions.flatMap((one) =>
      "matcher" in one && holds(one, row.now, row.sealed) === false ? one : [],
    );
    if (test.fitsChange(row) === false) {
      const state = row.mineNow === false && row.change !== "unchanged" ? "another writer's" : row.change;
      return missed.length === 0 && conditions.length > 0 ? [{ key, distance: 0, lack: `it is ${state}` }] : [];
    }
    const mismatches = missed.map(({ field, matcher }) => describeMismatch(key, field, matcher, row.now, row.sealed));
    const isClose =
      missed.length < conditions.length || row.change === "created" || mismatches.some(({ note }) => note);
    const lack = mismatches.slice(0, MAX_CONDITIONS).map(mismatchSentence).join("; ");
    return isClose && row.change !== "unchanged" ? [{ key, distance: missed.length, lack }] : [];
  });
  const [nearest] = candidates.sort((a, b) => a.distance - b.distance || byKey(a, b));
  return nearest === undefined ? "" : `; nearest is ${describeKey(nearest.key)}, but ${nearest.lack}`;
}
