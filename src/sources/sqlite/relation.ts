import { messageOf } from "../../core/errors.ts";
import { Decimal, textOf, type Value } from "../../core/values/index.ts";
import { type Database, nativeNumber, quoteName, type SqlValue } from "../../io/index.ts";
import type { BoundQuery, Scan } from "../source.ts";
import {
  type ColumnComparison,
  equalsAny,
  type FilterColumn,
  type Operand,
  type Scalar,
  textComparison,
  toBytes,
  toNumber,
} from "../sql/comparisons.ts";
import type { BoundSql } from "../sql/filter.ts";
import { asSubquery, ONE_SELECT, queryText, refuseRepeatedFields } from "../sql/statements.ts";
import { unreadable } from "../unreadable.ts";
import { type DeclaredColumns, qualified, type SqliteTable } from "./catalog.ts";

/** What follows FROM, and the columns that it gives. */
interface SqliteRelation {
  readonly from: string;
  readonly params: readonly SqlValue[];
  readonly columns: readonly FilterColumn[];
}

const asText = textComparison(textOperand);

/** Any column may hold any type, so a value is looked for as text, as a number and as bytes at once. */
const ANY_COLUMN: ColumnComparison = {
  equal(value) {
    const tests = asText.equal(value);
    return tests && [...tests, ...equalsAny(otherForms(value))];
  },
};

/** Only a numeric affinity promises that no number is kept as text, which would sort after every number. */
const NUMERIC_COLUMN: ColumnComparison = {
  ...ANY_COLUMN,
  limit(operator, value) {
    const limit = Number(toNumber(value)?.text);
    if (!Number.isFinite(limit)) return undefined;
    // Up here a double can round past integers that are within the limit.
    const slack = Math.abs(limit) < Number.MAX_SAFE_INTEGER ? 0 : Math.abs(limit) * 2 * Number.EPSILON;
    return { value: operator === ">=" ? limit - slack : limit + slack };
  },
};

/** `declared` is absent for views and virtual tables, whose values need not have the declared types. */
export function tableRelation(database: Database, table: SqliteTable, declared?: DeclaredColumns): SqliteRelation {
  const from = qualified(table.name);
  const fields = declared ? [...declared.types.keys()] : database.prepare(`SELECT * FROM ${from}`).columns;
  const columns = fields.map((field) => {
    const numeric = declared !== undefined && "nr".includes(affinityOf(declared.types.get(field) ?? ""));
    return { field, sql: quoteName(field), comparison: numeric ? NUMERIC_COLUMN : ANY_COLUMN };
  });
  return { from, params: [], columns };
}

/** SQLite refuses a subquery with a column whose collation only its application defines. The columns then get BINARY. */
export function selectAll(database: Database, { from, params, columns }: SqliteRelation): BoundSql {
  const select = (item: (name: string) => string) =>
    `SELECT ${columns.map(({ sql }) => item(sql)).join(", ")} FROM ${from}`;
  const plain = select((name) => name);
  try {
    database.dryRun(`SELECT * FROM (${plain})`);
    return { sql: plain, params };
  } catch {
    return { sql: select((name) => `${name} COLLATE BINARY AS ${name}`), params };
  }
}

export function queryRelation(database: Database, query: BoundQuery): SqliteRelation {
  const operands = query.values.map(operandOf);
  const sql = queryText(query, (position) => operands[position - 1]?.sql ?? "?");
  const { names, fields } = compile(database, sql);
  refuseRepeatedFields(fields);
  if (countPlaceholders(database, sql) > operands.length) {
    throw unreadable("the query has a placeholder that no parameter fills. Write parameters as :name.");
  }
  return {
    from: asSubquery(sql),
    params: operands.map((operand) => operand.value),
    columns: fields.map((field, index) => ({ field, sql: quoteName(names[index] ?? field), comparison: ANY_COLUMN })),
  };
}

/** The driver ignores whatever follows a first statement. Only one whole SELECT compiles both nested and alone. */
function compile(database: Database, sql: string): { names: string[]; fields: string[] } {
  try {
    const names = database.prepare(`SELECT * FROM ${asSubquery(sql)}`).columns;
    return { names, fields: database.prepare(sql).columns };
  } catch (error) {
    const message = messageOf(error);
    throw unreadable(`the query failed: ${message}.${message.includes("syntax error") ? ` ${ONE_SELECT}` : ""}`);
  }
}

/** SQLite reads a placeholder without a value as NULL, which would quietly select nothing. */
function countPlaceholders(database: Database, sql: string): number {
  const program = database.prepare(`EXPLAIN ${sql}`).all();
  return program.reduce(
    (most, [, opcode, position]) => (opcode === "Variable" ? Math.max(most, Number(position)) : most),
    0,
  );
}

function operandOf(value: Value): Operand {
  if (value === null) return { value };
  if (typeof value === "boolean") return { value: BigInt(value) };
  if (value instanceof Decimal) return { value: nativeNumber(value) ?? value.text };
  return textOperand(textOf(value));
}

export function wholeTable(name: string, { key, types }: DeclaredColumns): NonNullable<Scan["select"]>["whole"] {
  return { table: qualified(name), key, affinities: [...types.values()].map(affinityOf).join("") };
}

/** Numeric, text, real or none, by SQLite's own rules, except that ANY keeps text as text in a strict table. */
function affinityOf(declaredType: string): "n" | "t" | "r" | "-" {
  if (/INT/i.test(declaredType)) return "n";
  if (/CHAR|CLOB|TEXT/i.test(declaredType)) return "t";
  if (/BLOB|^ANY$|^$/i.test(declaredType)) return "-";
  return /REAL|FLOA|DOUB/i.test(declaredType) ? "r" : "n";
}

/** The driver would cut text at a NUL. */
function textOperand(text: string): Operand {
  return text.includes("\0") ? { value: Buffer.from(text), sql: "CAST(? AS TEXT)" } : { value: text };
}

function otherForms(value: Scalar): SqlValue[] {
  if (value === "Infinity" || value === "-Infinity") return [Number(value)];
  const bytes = toBytes(value);
  if (bytes !== undefined) return [bytes];
  const number = toNumber(value);
  if (number === undefined) return [];
  const float = Number(number.text);
  const forms: SqlValue[] = Number.isFinite(float) && Decimal.of(float).text === number.text ? [float] : [];
  const integer = number.isInteger && !Number.isSafeInteger(float) ? BigInt(number.text) : undefined;
  return integer !== undefined && BigInt.asIntN(64, integer) === integer ? [...forms, integer] : forms;
}
