import {
  ambiguousTime,
  Decimal,
  gapBetween,
  isCode,
  isWithinOffsets,
  LOCAL,
  namesOffset,
  numbersOf,
  type Spelling,
  TYPED,
  textOf,
  timesOf,
  unreadTime,
  type Value,
  type ZonedTime,
} from "../../core/values/index.ts";
import type { Database, SqlValue } from "../../io/index.ts";
import { TIME_ARGUMENTS } from "./clock.ts";
import { type QueryFacts, UNSTATED } from "./facts.ts";
import { misfit, type SqlNumbers } from "./sql-numbers.ts";
import {
  argumentsOf,
  call,
  callEnd,
  columnOf,
  isBoundary,
  isCallAt,
  isSubquery,
  isTest,
  operandEnd,
  operandStart,
  printSql,
  type SqlNode,
  selectedIn,
  wordOf,
} from "./sql-tree.ts";

const ORDERS = ["<", "<=", ">", ">="];
const EQUALS = ["=", "==", "is"];
const TESTS = [...ORDERS, ...EQUALS, "<>", "!=", "between", "in"];
// SQLite takes an expression 1,000 deep.
const MOST_OPTIONS = 500;

/** Where a sheet without a zone is taken to be, for one run of the query. */
export interface AssumedZone {
  /** Seconds east of UTC. */
  offset: number;
  /** Set once another offset could have made a difference. */
  matters: boolean;
}

// '2026-03' and the like bound a time well enough as text.
const SORTS_AS_TIME = /^(?:\d{4}(?:-\d\d){0,2}(?:[T ][\d:]*)?|-?infinity)$/;
const RANK_DIGITS = 16;

/**
 * SQLite orders text after every number and compares times as text, both in silence.
 * This sends such comparisons through functions that know better. Rewriting the stored values instead would break
 * `like`, JSON functions and `datetime()`.
 * `mixesZones` is true inside an expression that brings together times of different zones.
 */
export function guardQuery(written: readonly SqlNode[], facts: QueryFacts, mixesZones = false): SqlNode[] {
  const nodes = written.map((node, index) => {
    if (typeof node === "string") return node;
    const mixes = !isSubquery(node) && (mixesZones || facts.mixesZones(expressionAround(written, index)));
    const group = guardQuery(node, facts, mixes);
    return mixes ? countedInUtc(wordOf(written[index - 1]), group, facts) : group;
  });
  guardExtremes(nodes, facts);
  guardSorting(nodes, facts);
  guardTests(nodes, facts);
  return nodes;
}

function expressionAround(nodes: readonly SqlNode[], index: number): SqlNode[] {
  const range = nodes.findLastIndex((node, at) => at < index && wordOf(node) === "between");
  const joiner = range < 0 ? -1 : operandEnd(nodes, range + 1);
  const nextRange = operandEnd(nodes, index);
  const nextJoiner = wordOf(nodes[nextRange]) === "between" ? operandEnd(nodes, nextRange + 1) : -1;
  const ends = (node: SqlNode, at: number): boolean => isBoundary(node) && at !== joiner && at !== nextJoiner;
  const start = nodes.findLastIndex((node, at) => at < index && ends(node, at));
  const end = nodes.findIndex((node, at) => at > index && ends(node, at));
  return nodes.slice(start + 1, end < 0 ? undefined : end);
}

/** Converts the arguments of julianday and the like to UTC, because SQLite assumes UTC for a time without an offset. */
function countedInUtc(name: string, group: SqlNode[], facts: QueryFacts): SqlNode[] {
  const given = argumentsOf(group);
  const isCount = name === "strftime" && /^%[sJ]$/.test(facts.textIn(given[0] ?? []) ?? "");
  if (!isCount && !["julianday", "unixepoch", "timediff"].includes(name)) return group;
  const converted = given.map((argument, place) =>
    TIME_ARGUMENTS.get(name)?.includes(place) ? call("_dw_utc", argument, [`'${facts.zoneOf(argument)}'`]) : argument,
  );
  return ["(", converted.map(printSql).join(", "), ")"];
}

/** SQLite's own `min` and `max` still choose the row, so the columns beside them come from the right one. */
function guardExtremes(nodes: SqlNode[], facts: QueryFacts): void {
  for (let index = nodes.length - 1; index >= 0; index--) {
    const [name, group] = nodes.slice(index, index + 2);
    if (!["min", "max"].includes(wordOf(name)) || !isCallAt(nodes, index) || !Array.isArray(group)) continue;
    const given = argumentsOf(group);
    if (!given.some((argument) => facts.sortsByMeaning(argument))) continue;
    const end = callEnd(nodes, index);
    const keyed = call(wordOf(name), ...given.map((argument) => sortKey(argument, facts)));
    nodes.splice(index, end - index, ...call("_dw_unkey", [...keyed, ...nodes.slice(index + 2, end)]));
  }
}

function guardSorting(nodes: SqlNode[], facts: QueryFacts): void {
  const words = nodes.map(wordOf);
  // In a compound SELECT or a RANGE window, ORDER BY takes only a result column or a number, so it cannot be rewritten.
  const isRestricted = words.some((word) => ["union", "except", "intersect", "range"].includes(word));
  const first = words.findIndex((word, index) => word === "by" && words[index - 1] === "order");
  if (isRestricted || first < 0) return;
  const selected = selectedIn(nodes);
  for (let index = nodes.length - 1; index >= first; index--) {
    if ((index > first && nodes[index] !== ",") || words.slice(first, index).includes("limit")) continue;
    const end = operandEnd(nodes, index + 1);
    const written = nodes.slice(index + 1, end);
    const name = written.length === 1 ? (columnOf(written) ?? wordOf(written[0])) : undefined;
    const isNumbered = !selected.some(({ value }) => value.at(-1) === "*");
    const column = selected.find(
      (one, at) => name !== undefined && (one.name === name || (isNumbered && name === `${at + 1}`)),
    );
    const term = column?.value ?? written;
    if (!isTest(nodes[end]) && facts.sortsByMeaning(term))
      nodes.splice(index + 1, written.length, ...sortKey(term, facts));
  }
}

function sortKey(operand: SqlNode[], facts: QueryFacts): SqlNode[] {
  return call("_dw_key", operand, [`'${facts.zoneOf(operand)}'`]);
}

function guardTests(nodes: SqlNode[], facts: QueryFacts): void {
  const isWindow = nodes.some((node) => ["preceding", "following"].includes(wordOf(node)));
  for (let index = 0; index < nodes.length; index++) {
    const operator = wordOf(nodes[index]);
    if (!TESTS.includes(operator) || (operator === "between" && isWindow)) continue;
    const leftEnd = wordOf(nodes[index - 1]) === "not" ? index - 1 : index;
    const rightStart = operator === "is" && wordOf(nodes[index + 1]) === "not" ? index + 2 : index + 1;
    const start = operandStart(nodes, leftEnd);
    const middle = operandEnd(nodes, rightStart);
    const end = operator === "between" ? operandEnd(nodes, middle + 1) : middle;
    const left = nodes.slice(start, leftEnd);
    if (isInLongerTest(nodes, start) || (operator === "between" && wordOf(nodes[middle]) !== "and")) continue;
    if (isTest(nodes[end]) || !isScalar(left)) continue;
    const guarded = guardTest(left, operator, nodes.slice(rightStart, middle), nodes.slice(middle + 1, end), facts);
    if (guarded === undefined) continue;
    const isNegated = leftEnd < index || rightStart > index + 1;
    nodes.splice(start, end - start, ["(", isNegated ? `NOT (${guarded})` : guarded, ")"]);
    index = start;
  }
}

/** Whether the operand at `start` belongs to a test before it, as `b` does in `x between a and b = 0`. */
function isInLongerTest(nodes: readonly SqlNode[], start: number): boolean {
  const before = nodes.slice(0, start).map(wordOf);
  const endsRange = before.at(-1) === "and" && before.lastIndexOf("between") > before.lastIndexOf("and", -2);
  return endsRange || isTest(before.at(-1)) || ["is not", "distinct from"].includes(before.slice(-2).join(" "));
}

/** The SQL for a guarded test, or undefined if SQLite's own comparison is kept. */
function guardTest(
  left: SqlNode[],
  operator: string,
  right: SqlNode[],
  upper: SqlNode[],
  facts: QueryFacts,
): string | undefined {
  if (operator === "in") return guardChoice(left, right, facts);
  if (!isScalar(right) || (operator === "is" && !facts.isTime(right) && !facts.isNumber(right))) return undefined;
  if (operator !== "between") return compare(left, operator, right, facts);
  return isScalar(upper) ? `${compare(left, ">=", right, facts)} AND ${compare(left, "<=", upper, facts)}` : undefined;
}

function guardChoice(left: SqlNode[], [group, more]: SqlNode[], facts: QueryFacts): string | undefined {
  if (!Array.isArray(group) || more !== undefined) return undefined;
  if (isSubquery(group)) {
    if (!facts.isTime(left) && !facts.isTime([group])) return undefined;
    const mixes = facts.mixesZones([...left, group]);
    const instant = (sql: string, side: SqlNode[], other: SqlNode[]): string =>
      `_dw_instant(${sql}, '${mixes ? facts.zoneOf(side, other) : ""}')`;
    const options = `WITH _dw_options(value) AS ${printSql(group)} SELECT ${instant("value", [group], left)} FROM _dw_options`;
    return `${instant(printSql(left), left, [group])} IN (${options})`;
  }
  const options = argumentsOf(group);
  if (options.length > MOST_OPTIONS) return undefined;
  const tests = options.map((option) => compare(left, "=", option, facts));
  const isPlain = options.every((option, index) => tests[index] === `${printSql(left)} = ${printSql(option)}`);
  return isPlain || !options.every(isSimple) ? undefined : tests.map((test) => `(${test})`).join(" OR ");
}

function compare(left: SqlNode[], operator: string, right: SqlNode[], facts: QueryFacts): string {
  const a = printSql(left);
  const b = printSql(right);
  const plain = `${a} ${operator} ${b}`;
  const sides = `${a}, ${b}, '${facts.zoneOf(left, right)}', '${facts.zoneOf(right, left)}'`;
  const exact = `_dw_order(${sides}) ${operator} 0`;
  if (facts.isNumber(left) && facts.isNumber(right)) {
    if (operator === "is" || !(facts.isCalculated(left) || facts.isCalculated(right))) return plain;
    // The plain test lets SQLite join by an index.
    return EQUALS.includes(operator) ? `${plain} AND ${exact}` : exact;
  }
  if (ORDERS.includes(operator)) return exact;
  if (facts.isTime(left) || facts.isTime(right))
    return `coalesce(_dw_gap(${sides}) ${operator === "is" ? "=" : operator} 0, ${plain})`;
  return `${asCompared(left, right, facts)} ${operator} ${asCompared(right, left, facts)}`;
}

/** An empty cell is also the empty text, the text '20.00' also the number, and the text 'true' also the boolean. */
function asCompared(side: SqlNode[], other: SqlNode[], facts: QueryFacts): string {
  const sql = printSql(side);
  const columns = facts.columnsIn(side);
  if (facts.textIn(other) === "" && columns.some(({ spelling }) => spelling.kind === "cell"))
    return `coalesce(${sql}, '')`;
  // Between two columns, SQLite itself reads the text as a number.
  const meetsNumber = facts.isNumber(other) && (facts.isCalculated(other) || facts.columnsIn(other).length === 0);
  if (meetsNumber && !columns.some(({ spelling }) => spelling.isText)) return `_dw_numeric(${sql})`;
  const isWord = /^(?:t|f|true|false)$/i.test(facts.textIn(side) ?? "");
  const isBoolean = isWord && facts.columnsIn(other).some(({ kind }) => kind === "boolean");
  return isBoolean ? `(lower(${sql}) IN ('t', 'true'))` : sql;
}

/** Neither missing nor a row value such as (a, b). */
function isScalar(operand: SqlNode[]): boolean {
  const [first] = operand;
  return first !== undefined && !(Array.isArray(first) && first.includes(",") && wordOf(first[1]) !== "select");
}

function isSimple(operand: SqlNode[]): boolean {
  return operandEnd(operand, 0) === operand.length;
}

/** The functions that `guardQuery` calls. `spelling` is how the query's tables write their times. */
export function defineGuards(database: Database, numbers: SqlNumbers, spelling: Spelling, assumed: AssumedZone): void {
  function timeOf(value: Value, named: SqlValue): ZonedTime | undefined {
    const zone = named === UNSTATED ? undefined : String(named);
    const [time, other] = timesOf(value, { ...spelling, timezone: zone === LOCAL ? undefined : zone });
    if (other !== undefined) throw new Error(ambiguousTime(value));
    return time && { ...time, zone };
  }

  function orderOfTimes(a: ZonedTime, b: ZonedTime): number {
    const { gap, offsetSign } = gapBetween(a, b);
    if (offsetSign !== 0 && isWithinOffsets(gap)) assumed.matters = true;
    return gap.compare(Decimal.of(-offsetSign * assumed.offset));
  }

  function secondsOf(time: ZonedTime): Decimal {
    if (time.zone !== LOCAL || namesOffset(time)) return time.seconds;
    assumed.matters = true;
    return time.seconds.minus(Decimal.of(assumed.offset));
  }

  function order(left: SqlValue, right: SqlValue, leftZone: SqlValue, rightZone: SqlValue): number {
    if (numbers.isPlain(left) && numbers.isPlain(right)) return left < right ? -1 : Number(left > right);
    const a = numbers.fromSql(left);
    const b = numbers.fromSql(right);
    const [x, y] = [a, b].map((value) => numbersOf(value, TYPED)[0]?.value);
    if (x !== undefined && y !== undefined) return numbers.toFraction(left).compare(numbers.toFraction(right));
    const since = timeOf(a, leftZone);
    const until = timeOf(b, rightZone);
    if (since !== undefined && until !== undefined) return orderOfTimes(since, until);
    const fitting = (since ?? until) === undefined ? x : since;
    const other = fitting === undefined ? a : b;
    if ((since ?? until) !== undefined && (other instanceof Decimal || !SORTS_AS_TIME.test(textOf(other)))) {
      throw new Error(unreadTime(other, { ...spelling, kind: "cell" })?.why ?? misfit(other, "time"));
    }
    if (a instanceof Decimal || b instanceof Decimal) throw new Error(misfit(other, "number"));
    return Buffer.compare(Buffer.from(textOf(a)), Buffer.from(textOf(b)));
  }

  database.defineFunction("_dw_order", (a = null, b = null, aZone = null, bZone = null) =>
    a === null || b === null ? null : BigInt(order(a, b, aZone, bZone)),
  );
  database.defineFunction("_dw_gap", (a = null, b = null, aZone = null, bZone = null) => {
    const since = timeOf(numbers.fromSql(a), aZone);
    const until = timeOf(numbers.fromSql(b), bZone);
    return since === undefined || until === undefined ? null : BigInt(orderOfTimes(since, until));
  });
  database.defineFunction("_dw_instant", (cell = null, zone = null) => {
    const time = timeOf(numbers.fromSql(cell), zone);
    return time === undefined ? cell : `@${secondsOf(time).text}`;
  });
  database.defineFunction("_dw_utc", (cell = null, zone = null) => {
    const time = typeof cell === "string" ? timeOf(cell, zone) : undefined;
    return time === undefined ? cell : new Date(Math.round(Number(secondsOf(time).text) * 1000)).toISOString();
  });
  database.defineFunction("_dw_numeric", (cell = null) => {
    const number = typeof cell === "string" && !isCode(cell) ? Decimal.parse(cell.trim()) : undefined;
    return number === undefined ? cell : numbers.toSql(number);
  });

  // A key is text that sorts as its cell means, numbers and times before other text, and ends in the cell itself.
  database.defineFunction("_dw_key", (cell = null, zone = null) => {
    if (cell === null || cell instanceof Uint8Array) return cell;
    const meaning = numbersOf(numbers.fromSql(cell), TYPED)[0]?.value ?? timeOf(String(cell), zone)?.seconds;
    const rank = meaning === undefined ? "z".repeat(RANK_DIGITS) : rankOf(Number(meaning.text));
    return `${rank}${(typeof cell)[0]}${cell}`;
  });
  database.defineFunction("_dw_unkey", (key = null) => {
    if (typeof key !== "string") return key;
    const cell = key.slice(RANK_DIGITS + 1);
    return key[RANK_DIGITS] === "s" ? cell : key[RANK_DIGITS] === "b" ? BigInt(cell) : Number(cell);
  });
}

/** A float's bits, turned so that their hex sorts as the floats do. */
function rankOf(float: number): string {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(float).buffer);
  return (float < 0 ? BigInt.asUintN(64, ~bits) : bits | (1n << 63n)).toString(16).padStart(RANK_DIGITS, "0");
}
