import { chmodSync, copyFileSync } from "node:fs";
import { isStructure } from "../../core/contract/index.ts";
import type { Fields } from "../../core/values/index.ts";
import { Database, encodeCell } from "../../io/index.ts";
import { attachSnapshot, NOW, SEALED, type StoredTable, writeManifest } from "../snapshot/format.ts";
import type { OwnTable } from "./own-table.ts";

/** Rows to take out of a table if they are there, and then rows to put in. */
export interface TableEdit {
  readonly table: OwnTable;
  readonly remove: readonly Fields[];
  readonly add: readonly Fields[];
}

/** Copies a snapshot, with these edits in their order, and with the structure of `structureFile` if that is given. */
export function editedCopy(
  original: string,
  file: string,
  edits: readonly TableEdit[],
  structureFile?: string,
): string {
  copyFileSync(original, file);
  chmodSync(file, 0o600);
  const database = Database.borrow();
  try {
    const tables = new Map(attachSnapshot(database, original, "original").map((table) => [table.name, table]));
    const sealed = structureFile === undefined ? [] : attachSnapshot(database, structureFile, SEALED);
    database.attachWritable(file, NOW);
    database.exec(`PRAGMA ${NOW}.journal_mode = OFF; PRAGMA ${NOW}.synchronous = OFF; BEGIN`);
    for (const edit of edits) {
      const stored = tables.get(edit.table.name);
      if (stored !== undefined)
        tables.set(stored.name, {
          ...stored,
          digest: undefined,
          rows: stored.rows + applyEdit(database, stored, edit),
        });
    }
    for (const old of sealed.filter(({ name, fields }) => isStructure(name, fields))) {
      const { storage, digest } = tables.get(old.name) ?? old;
      if (digest === old.digest) continue;
      database.exec(
        `DELETE FROM ${NOW}.${storage}; INSERT INTO ${NOW}.${storage} SELECT * FROM ${SEALED}.${old.storage}`,
      );
      tables.set(old.name, { ...old, storage });
    }
    writeManifest(database, [...tables.values()], NOW);
    database.exec("COMMIT");
    return file;
  } finally {
    database.close();
  }
}

/** Gives the number of rows that the table has gained. */
function applyEdit(database: Database, { storage, fields }: StoredTable, { table, remove, add }: TableEdit): number {
  const name = `${NOW}.${storage}`;
  const isKeyed = table.key.length > 0;
  // Equal rows of a table without a key are numbered: HASH, HASH#2, HASH#3.
  const copies = database.prepare(`SELECT count(*) FROM ${name} WHERE k = ?1 OR k BETWEEN ?1 || '#' AND ?1 || '#:'`);
  const keyOf = (row: Fields, more: number) => {
    const key = table.storedKeyOf(row);
    const number = isKeyed ? 1 : Number(copies.get([key])?.[0]) + more;
    return number > 1 ? `${key}#${number}` : key;
  };
  const deletion = database.prepare(`DELETE FROM ${name} WHERE k = ?`);
  const insertion = database.prepare(`INSERT INTO ${name} VALUES (?${", ?".repeat(fields.length)})`);
  let gained = 0;
  for (const row of remove) gained -= deletion.run([keyOf(row, 0)]);
  for (const row of add) {
    const key = keyOf(row, 1);
    gained += insertion.run([key, ...table.valuesOf(row).map(encodeCell)]);
  }
  return gained;
}
