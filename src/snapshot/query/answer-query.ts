import { join } from "node:path";
import { messageOf } from "../../errors/donewhen-error.ts";
import { Database, type Statement } from "../../sqlite/database.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import type { Spelling } from "../../values/spelling.ts";
import type { Fields, Value } from "../../values/value.ts";
import { type AttachedTable, compileQuery } from "./compile-query.ts";
import { defineGuards } from "./guard-functions.ts";
import { type ColumnFact, guardQuery, type QueryFacts } from "./guard-query.ts";
import type { QueryReply, QueryRequest } from "./protocol.ts";
import { SqlNumbers } from "./sql-numbers.ts";
import { type Demand, writeWorkingCopy } from "./working-copy.ts";

const MAX_ROWS = 100_000;
const MAX_TEXT = 128 * 2 ** 20;

/** Runs a query on working copies of the snapshots. `startClock` is called once they are made. */
export function answerQuery(request: QueryRequest, startClock: () => void): QueryReply {
  const [database, numbers] = [new Database(":memory:"), new SqlNumbers()];
  const values = request.values === null ? null : (parseJson(request.values) as Value[]);
  const words = new Set(request.names.map((name) => name.toLowerCase()));
  const sql = request.text.map((piece, index) => (index === 0 ? piece : `?${index}${piece}`)).join("");
  const tables = attachCopies(database, request, {
    words,
    takesAll: /(?<!\(\s*)\*/.test(sql) || words.has("natural"),
    numbers,
  });
  numbers.defineFunctions(database);
  defineGuards(database, numbers, sharedSpelling(tables));

  const redacted = request.sources.flatMap((source) => source.redacted.map(([, path]) => path));
  const { statement: asWritten, absentField } = compileQuery(database, sql, tables, redacted);
  const fields = asWritten.columns;
  const statement = guarded(database, sql, { columns: columnFacts(tables), values: values ?? [] });
  if (values === null) return { fields, rows: "[]", count: 0 };

  startClock();
  const rows: Fields[] = [];
  let [count, length] = [0, 0];
  try {
    for (const cells of statement.iterate(values.map((value) => numbers.paramToSql(value)))) {
      if (++count > MAX_ROWS) continue;
      for (const cell of cells) if (typeof cell === "string" || cell instanceof Uint8Array) length += cell.length;
      if (length > MAX_TEXT) throw new RangeError("its rows hold more than 128 MB. Have it select less");
      rows.push(Object.fromEntries(fields.map((field, index) => [field, numbers.fromSql(cells[index] ?? null)])));
    }
  } catch (error) {
    return { error: `the query failed: ${messageOf(error)}`, inData: true };
  }
  return { fields, rows: stringifyJson(rows), count, absentField };
}

function attachCopies(database: Database, { sources, scratch }: QueryRequest, demand: Demand): AttachedTable[] {
  return sources.flatMap((source, index) => {
    const sides = [
      { schema: source.name, snapshot: source.afterFile, file: join(scratch, `${index}-now.sqlite`) },
      { schema: `${source.name}_before`, snapshot: source.beforeFile, file: join(scratch, `${index}-before.sqlite`) },
    ];
    return sides.flatMap(({ schema, snapshot, file }) => {
      if (!demand.words.has(schema.toLowerCase())) return [];
      const copied = writeWorkingCopy(snapshot, file, source, demand);
      database.attachWritable(file, schema);
      return copied.map((table) => ({ ...table, schema }));
    });
  });
}

/** A query that cannot be guarded is refused: run as it stands, it could be wrong in silence. */
function guarded(database: Database, sql: string, facts: QueryFacts): Statement {
  try {
    return database.prepare(guardQuery(sql, facts));
  } catch (error) {
    const advice = "Put brackets around each side, and quote names that are also keywords";
    throw new Error(`the sides of a comparison in the query are unclear (${messageOf(error)}). ${advice}`);
  }
}

function columnFacts(tables: readonly AttachedTable[]): QueryFacts["columns"] {
  const facts = new Map<string, ColumnFact[]>();
  for (const { field, kind, spelling } of tables.flatMap(({ columns }) => columns)) {
    const name = field.toLowerCase();
    facts.set(name, [...(facts.get(name) ?? []), { kind, isCells: spelling.kind === "cell" }]);
  }
  return facts;
}

/** Times without an offset are in the zone of the tables that the query reads, if they agree on one. */
function sharedSpelling(tables: readonly AttachedTable[]): Spelling {
  const spellings = tables.flatMap(({ stored }) => stored.spellings.map(([, spelling]) => spelling));
  const agreed = <T>(settings: T[]): T | undefined => (new Set(settings).size === 1 ? settings[0] : undefined);
  const [timezone, dates] = [
    agreed(spellings.map((one) => one.timezone)),
    agreed(spellings.flatMap((one) => one.dates ?? [])),
  ];
  return { kind: "typed", isExport: spellings.some(({ isExport }) => isExport), timezone, dates };
}
