import type { Filled, FilledWhere } from "../../core/judge/index.ts";
import { Decimal, type Test, timesOf, type Value } from "../../core/values/index.ts";
import type { SqlValue } from "../../io/index.ts";
import type { StoredTable } from "./format.ts";

export interface Prefilter {
  readonly sql: string;
  readonly params: readonly SqlValue[];
}

const ANY_ROW: Prefilter = { sql: "1", params: [] };
export const MAX_TERMS = 200;
const PLAIN_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;

/**
 * SQL that throws out rows which plainly cannot meet `where`, so that few reach the matchers, which have the last word.
 * It must never throw out a row that they would take or leave undecided: every odd spelling is let through.
 */
export function prefilter(where: FilledWhere, table: StoredTable): Prefilter {
  const filter = join(
    where.map((conditions) =>
      join(
        conditions.map((condition) => conditionFilter(condition, table)),
        "AND",
      ),
    ),
    "OR",
  );
  return where.flat().length > MAX_TERMS ? ANY_ROW : filter;
}

function conditionFilter(condition: Filled, table: StoredTable): Prefilter {
  const index = table.fields.indexOf(condition.field);
  if (index < 0 || "why" in condition) return ANY_ROW;
  return join(
    condition.matcher.map((test) => testFilter(test, `c${index}`)),
    "AND",
  );
}

function testFilter(test: Test, column: string): Prefilter {
  if (test.operator === "is") return amongFilter([test.operand], column);
  if (test.operator === "in" && Array.isArray(test.operand)) return amongFilter(test.operand, column);
  const sign = { gt: ">=", gte: ">=", lt: "<=", lte: "<=" }[test.operator as string];
  if (sign === undefined || !("operand" in test) || !(test.operand instanceof Decimal)) return ANY_ROW;
  // Rounding keeps order, so a bound of 15 digits or fewer stands where its exact value does.
  if (test.operand.text.length > 15) return ANY_ROW;
  return {
    sql: `typeof(${column}) IN ('text', 'blob') OR ${column} ${sign} ? OR ${column} IN (9e999, -9e999)`,
    params: [Number(test.operand.text)],
  };
}

function amongFilter(values: readonly Value[], column: string): Prefilter {
  if (values.includes(null)) {
    const others = amongFilter(
      values.filter((value) => value !== null),
      column,
    );
    return { ...others, sql: `${column} IS NULL OR ${column} = '' OR ${others.sql}` };
  }
  const texts = values.map((value) => (value instanceof Decimal ? value.text : value));
  const isWord = (text: Value): text is string =>
    typeof text === "string" &&
    /^[ -~]+$/.test(text) &&
    Decimal.parse(text) === undefined &&
    timesOf(text, { kind: "cell" }).length === 0;
  const isInteger = (text: Value): text is string => typeof text === "string" && PLAIN_INTEGER.test(text);
  if (!texts.every((text) => isWord(text) || isInteger(text))) return ANY_ROW;
  const integers = texts.filter(isInteger).map(Number);
  // Text outside ASCII may be another Unicode form of the value, and any but bare digits another spelling of a number.
  const otherSpelling =
    integers.length > 0
      ? `(${column} GLOB '*[^0-9]*' OR ${column} GLOB '0*' OR length(${column}) <> octet_length(${column}))`
      : `length(${column}) <> octet_length(${column})`;
  // Text that differs only in case or outer spaces is let through, because a lookup that nearly finds a row must say so.
  const among = "IN (SELECT value FROM json_each(?))";
  const sql = `CASE WHEN ${column} > -9e999 AND ${column} < 9e999 THEN ${column} ${among}
    WHEN typeof(${column}) = 'text' THEN trim(${column}) COLLATE NOCASE ${among} OR ${otherSpelling}
    ELSE ${column} IS NOT NULL END`;
  return { sql, params: [JSON.stringify(integers), JSON.stringify(texts.map((text) => String(text).trim()))] };
}

function join(filters: readonly Prefilter[], operator: "AND" | "OR"): Prefilter {
  if (filters.length === 0) return ANY_ROW;
  const sql = filters.map((filter) => `(${filter.sql})`).join(` ${operator} `);
  return { sql, params: filters.flatMap((filter) => filter.params) };
}
