import { Decimal, Fraction } from "../../core/values/index.ts";
import { type Database, nativeNumber, type SqlValue } from "../../io/index.ts";
import type { SqlNumbers } from "./sql-numbers.ts";
import { call, callEnd, isCallAt, operandEnd, operandStart, type SqlNode, wordOf } from "./sql-tree.ts";

interface Sum {
  total: Fraction;
  count: bigint;
  /** How many of its terms are not integers. */
  reals: bigint;
}

const OPERATORS: Readonly<Record<string, string>> = {
  "+": "_dw_plus",
  "-": "_dw_minus",
  "*": "_dw_times",
  "/": "_dw_divide",
  "%": "_dw_remainder",
};
const BY_PRECEDENCE = [
  ["*", "/", "%"],
  ["+", "-"],
];
const LOOSER = ["&", "|", "<<", ">>"];
const SIGNS = [...BY_PRECEDENCE.flat(), ...LOOSER, "~", "||", "->", "->>"];
const REPLACED = new Map([
  ["sum", "_dw_sum"],
  ["total", "_dw_sum"],
  ["avg", "_dw_avg"],
  ["round", "_dw_round"],
  ["mod", "_dw_remainder"],
]);
const IN_FLOATS = "pow power sqrt exp ln log log2 log10 median percentile percentile_cont".split(" ");

/** Functions whose result is handed to another. */
const WRAPPED = new Map([
  ["total", "_dw_total"],
  ["julianday", "_dw_days"],
  ...IN_FLOATS.map((name) => [name, "_dw_denoise"] as const),
]);
const NUMBER_WITH_UNIT = /^\s*(-?\d+(?:\.\d+)?)\D*$/;
const DAY_MILLIS = 86_400_000;
const MOST_PLACES = 30;

/** The functions that `withExactArithmetic` calls, which all give a number or null. */
export const CALCULATIONS = [
  ...Object.values(OPERATORS),
  ...REPLACED.values(),
  ...WRAPPED.values(),
  "_dw_number",
  "decimal_sum",
];

/** SQLite works in floats, where 50.10 - 45.11 is not 4.99, and drops the remainder of 90 / 100. */
export function withExactArithmetic(written: readonly SqlNode[]): SqlNode[] {
  const nodes = written.map((node) => (typeof node === "string" ? exactLiteral(node) : withExactArithmetic(node)));
  for (let index = nodes.length - 1; index >= 0; index--) {
    if (!isCallAt(nodes, index)) continue;
    const name = wordOf(nodes[index]);
    const wrapper = WRAPPED.get(name);
    nodes[index] = REPLACED.get(name) ?? nodes[index] ?? "";
    if (wrapper !== undefined)
      nodes.splice(index, 0, ...call(wrapper, nodes.splice(index, callEnd(nodes, index) - index)));
  }
  for (const operators of BY_PRECEDENCE) {
    for (let index = 0; index < nodes.length; index++) {
      if (operators.includes(wordOf(nodes[index])) && isBinary(nodes, index)) index = replaceOperator(nodes, index);
    }
  }
  return nodes;
}

function exactLiteral(token: string): SqlNode {
  const decimal = /^[\d.]{16,}$/.test(token) ? Decimal.parse(token) : undefined;
  const isExact = decimal === undefined || typeof nativeNumber(decimal) === "bigint";
  return isExact ? token : ["(", ...call("_dw_number", [`'${token}'`]), ")"];
}

/** Neither a sign, nor the star of `select *`. */
function isBinary(nodes: readonly SqlNode[], index: number): boolean {
  const previous = wordOf(nodes[index - 1]);
  return operandStart(nodes, index) < index && previous !== "." && !SIGNS.includes(previous);
}

/** Gives the index of what now stands for the operator and its two sides. */
function replaceOperator(nodes: SqlNode[], index: number): number {
  const ends = (at: number): boolean =>
    [...BY_PRECEDENCE.flat(), ...LOOSER].includes(wordOf(nodes[at])) && isBinary(nodes, at);
  const first = operandStart(nodes, index);
  const last = operandEnd(nodes, index + 1);
  let start = index;
  let end = index + 1;
  while (start > first && !ends(start - 1)) start--;
  while (end < last && !ends(end)) end++;
  if (end === index + 1 || ["in", "collate"].includes(wordOf(nodes[start - 1]))) return index;
  const name = OPERATORS[wordOf(nodes[index])] ?? "";
  const sides = [nodes.slice(start, index), nodes.slice(index + 1, end)];
  nodes.splice(start, end - start, ["(", ...call(name, ...sides), ")"]);
  return start;
}

export function defineArithmetic(database: Database, numbers: SqlNumbers): void {
  /** As in SQLite, a result is an integer only if all that it was made from is. */
  const result = (fraction: Fraction | undefined, isReal: boolean): SqlValue => {
    const cell = fraction === undefined ? null : numbers.fromFraction(fraction);
    return isReal && typeof cell === "bigint" && Number.isSafeInteger(Number(cell)) ? Number(cell) : cell;
  };
  // SQLite reads '12 kg' as 12, which people count on. It also reads 'n/a' as 0 and a date as its year.
  const operand = (cell: SqlValue): Fraction =>
    numbers.toFraction(typeof cell === "string" ? (NUMBER_WITH_UNIT.exec(cell)?.[1] ?? cell) : cell);
  const operator = (
    name: string,
    apply: (a: Fraction, b: Fraction) => Fraction | undefined,
    isAlwaysReal = false,
  ): void =>
    database.defineFunction(name, (a = null, b = null) =>
      a === null || b === null ? null : result(apply(operand(a), operand(b)), isAlwaysReal || isReal(a) || isReal(b)),
    );
  operator("_dw_plus", (a, b) => a.plus(b));
  operator("_dw_minus", (a, b) => a.minus(b));
  operator("_dw_times", (a, b) => a.times(b));
  operator("_dw_divide", (a, b) => a.dividedBy(b), true);
  operator("_dw_remainder", (a, b) => a.remainder(b));

  database.defineFunction("_dw_round", (cell = null, places = 0n) => {
    if (cell === null || places === null) return null;
    const kept = Math.min(Math.max(Math.trunc(Number(places)) || 0, 0), MOST_PLACES);
    return result(operand(cell).rounded(BigInt(kept)), true);
  });
  database.defineFunction("_dw_total", (sum = null) => result(numbers.toFraction(sum ?? 0n), true));
  database.defineFunction("_dw_number", (text = null) => result(numbers.toFraction(text), true));
  database.defineFunction("_dw_denoise", (cell = null) => numbers.withoutNoise(cell, 0));
  // SQLite keeps times in whole milliseconds, and a float of days cannot hold those exactly.
  database.defineFunction("_dw_days", (days = null) =>
    days === null
      ? null
      : result(new Fraction(BigInt(Math.round(Number(days) * DAY_MILLIS)), BigInt(DAY_MILLIS)), true),
  );
  database.defineFunction("decimal_cmp", (a = null, b = null) =>
    a === null || b === null ? null : BigInt(numbers.toFraction(a).compare(numbers.toFraction(b))),
  );

  defineSum(database, numbers, "_dw_sum", (sum) => result(sum?.total, sum?.reals !== 0n));
  defineSum(database, numbers, "_dw_avg", (sum) => result(sum?.total.dividedBy(new Fraction(sum.count)), true));
  defineSum(database, numbers, "decimal_sum", (sum) => result(sum?.total, false));
}

function isReal(cell: SqlValue): boolean {
  return typeof cell === "number" || (typeof cell === "string" && cell.includes("."));
}

/** SQLite's aggregate state is only an index into `sums`. `finish` gets undefined for a sum without terms. */
function defineSum(database: Database, numbers: SqlNumbers, name: string, finish: (sum?: Sum) => SqlValue): void {
  const sums: Sum[] = [];
  const add = (handle: SqlValue, cell: SqlValue, sign: bigint): SqlValue => {
    if (cell === null) return handle;
    const index = Number(handle ?? sums.length);
    const sum = sums[index] ?? { total: new Fraction(0n), count: 0n, reals: 0n };
    const term = numbers.toFraction(cell);
    sum.total = sign > 0n ? sum.total.plus(term) : sum.total.minus(term);
    sum.count += sign;
    if (isReal(cell)) sum.reals += sign;
    sums[index] = sum;
    return index;
  };
  database.defineAggregate(name, {
    step: (handle, cell) => add(handle, cell, 1n),
    inverse: (handle, cell) => add(handle, cell, -1n),
    result(handle) {
      const sum = handle === null ? undefined : sums[Number(handle)];
      return finish(sum?.count === 0n ? undefined : sum);
    },
  });
}
