import { Database } from "../sqlite/database.ts";
import { stringifyJson } from "../values/json.ts";
import { attachSnapshot, rowReader } from "./manifest.ts";

export interface TableSample {
  readonly name: string;
  readonly key: readonly string[];
  readonly fields: readonly string[];
  readonly count: number;
  /** The first rows. Each value is JSON text, so that no program that reads one rounds a number. */
  readonly rows: readonly Readonly<Record<string, string>>[];
}

export function sampleTables(file: string, limit: number): TableSample[] {
  const database = Database.borrow();
  try {
    return attachSnapshot(database, file, "now").map((table) => {
      const { name, key, fields, storage } = table;
      const read = rowReader(database, "now", table);
      const rowids = database.prepare(`SELECT rowid FROM now.${storage} ORDER BY rowid LIMIT ?`).all([BigInt(limit)]);
      const rows = rowids.map(([rowid = null]) =>
        Object.fromEntries(Object.entries(read(rowid)).map(([field, value]) => [field, stringifyJson(value)])),
      );
      return { name, key, fields, count: table.rows, rows };
    });
  } finally {
    database.close();
  }
}
