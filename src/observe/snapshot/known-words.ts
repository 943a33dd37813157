import { isStructure } from "../../core/contract/index.ts";
import { spelledAs } from "../../core/values/index.ts";
import { Database } from "../../io/index.ts";
import { attachSnapshot, cellSql, type StoredTable } from "./format.ts";

const MOST_ROWS = 100_000;
// A field with more values than this holds names or ids, and no states.
const MOST_VALUES = 50;

/** The text that a field is known to take: what its rows hold, and what the table's checks and enums list. */
export function knownWords(file: string, name: string, field: string): string[] {
  const database = Database.borrow();
  try {
    const tables = attachSnapshot(database, file, "now");
    const table = tables.find((one) => one.name === name);
    const structure = tables.find((one) => isStructure(one.name, one.fields));
    return [
      ...(table ? held(database, table, field) : []),
      ...(structure ? listed(database, structure, name, field) : []),
    ];
  } finally {
    database.close();
  }
}

function held(database: Database, table: StoredTable, field: string): string[] {
  const index = table.fields.indexOf(spelledAs(field, table.fields));
  if (index < 0) return [];
  const cells = `SELECT ${cellSql(table, index)} AS cell FROM now.${table.storage} LIMIT ${MOST_ROWS}`;
  const values = database.prepare(`SELECT DISTINCT cell FROM (${cells}) LIMIT ${MOST_VALUES + 1}`).all([]);
  return values.length > MOST_VALUES ? [] : values.flat().filter((value) => typeof value === "string");
}

function listed(database: Database, structure: StoredTable, table: string, field: string): string[] {
  const cells = ["table_name", "name", "type", "definition"].map((one) =>
    cellSql(structure, structure.fields.indexOf(one)),
  );
  const parts = database
    .prepare(`SELECT ${cells.join()} FROM now.${structure.storage}`)
    .all([])
    .map(([owner, name, type, definition]) => ({ owner, name, type, text: `${type} ${definition}` }));
  const own = parts.filter(
    ({ owner, name, text }) => owner === table && (name === field || text.split(/\W+/).includes(field)),
  );
  const types = parts.filter(({ name }) => own.some(({ type }) => type === name));
  return [...own, ...types].flatMap(({ text }) => [...text.matchAll(/'([^']+)'/g)].map(([, word = ""]) => word));
}
