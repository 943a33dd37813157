import { statSync } from "node:fs";
import { Database } from "../../io/index.ts";
import {
  attachSnapshot,
  keyColumnOf,
  NOW,
  nextStorage,
  readManifest,
  type StoredTable,
  writeManifest,
} from "./format.ts";
import { mergeRows } from "./merge.ts";
import { attachForWriting, hasSameShape } from "./writer.ts";

const READ = "_dw_read";
// Edits leave gaps in pages. Past this, the file as it was read takes less room in the end.
const MOST_GROWTH = 1.25;

/**
 * Edits an earlier snapshot of the same source until it holds the rows of `file`. In a file that is written anew, one
 * longer row moves all that follow. Here the other rows stay on their pages, which the store then keeps only once.
 * False where `file` is better kept as it is.
 */
export function rewriteSnapshot(earlierFile: string, file: string): boolean {
  const database = Database.borrow();
  try {
    const wanted = attachSnapshot(database, file, READ);
    attachForWriting(database, earlierFile);
    // What is deleted must not live on in the free part of a page.
    database.exec(`PRAGMA ${NOW}.secure_delete = ON; BEGIN`);
    const earlier = readManifest(database, NOW);
    const storages = nextStorage(earlier);
    const tables = wanted.map((table) => {
      const old = earlier.find(({ name }) => name === table.name);
      if (old !== undefined && editTable(database, old, table)) return { ...table, storage: old.storage };
      if (old !== undefined) dropTable(database, old);
      return copyTable(database, table, storages());
    });
    for (const old of earlier) if (!wanted.some(({ name }) => name === old.name)) dropTable(database, old);
    if (JSON.stringify(tables) !== JSON.stringify(earlier)) writeManifest(database, tables, NOW);
    database.exec("COMMIT");
  } finally {
    database.close();
  }
  return statSync(earlierFile).size <= statSync(file).size * MOST_GROWTH;
}

function editTable(database: Database, old: StoredTable, table: StoredTable): boolean {
  if (!hasSameShape(old, table) || sideTables(old).join() !== sideTables(table).join()) return false;
  const from = `${READ}.${table.storage}`;
  const to = `${NOW}.${old.storage}`;
  const cells = table.fields.map((_, index) => `a.c${index}`);
  const wanted = { table: from, key: "a.k", cells, lookup: [["a.k", "k"] as const], affinities: table.affinities };
  if (cells.length === 0 || mergeRows(database, old, wanted, "stay") === undefined) return false;
  if (table.keys !== undefined) {
    database.exec(`DELETE FROM ${to}_keys WHERE k NOT IN (SELECT k FROM ${from}_keys);
      INSERT OR IGNORE INTO ${to}_keys SELECT k FROM ${from}_keys`);
  }
  if (table.blocks !== undefined) relistBlocks(database, from, to);
  return true;
}

/** A block that is unchanged has kept its rowids. The rows of a new one may lie apart, so it gets a line for each run. */
function relistBlocks(database: Database, from: string, to: string): void {
  const lacks = (list: string): string => `coalesce(digest NOT IN (SELECT digest FROM ${list}_blocks), 1)`;
  database.exec(`DELETE FROM ${to}_blocks WHERE ${lacks(from)};
    INSERT INTO ${to}_blocks SELECT digest, min(id), max(id) FROM (
      SELECT digest, first, b.rowid AS id, b.rowid - row_number() OVER (PARTITION BY first ORDER BY b.rowid) AS run
      FROM ${from}_blocks CROSS JOIN ${from} a ON a.rowid BETWEEN first AND last CROSS JOIN ${to} b ON b.k = a.k
      WHERE ${lacks(to)}) GROUP BY first, run`);
}

/** Rows keep their rowids, by which blocks list them. The index is made last, which packs it tightly. */
function copyTable(database: Database, table: StoredTable, storage: string): StoredTable {
  const list = database.kept(`SELECT sql FROM ${READ}.sqlite_schema WHERE tbl_name = ? ORDER BY rowid`);
  const written = [keyColumnOf(database, READ, table.storage), ...table.fields.map((_, index) => `c${index}`)].join();
  for (const ending of ["", ...sideTables(table)]) {
    const [create, ...indexes] = list
      .all([table.storage + ending])
      .map(([sql]) => String(sql).replaceAll(table.storage, storage).replace(storage, `${NOW}.${storage}`));
    const rows = ending === "" ? `(rowid, ${written}) SELECT rowid, ${written}` : "SELECT *";
    const fill = `INSERT INTO ${NOW}.${storage}${ending} ${rows} FROM ${READ}.${table.storage}${ending}`;
    database.exec([create, fill, ...indexes].join("; "));
  }
  return { ...table, storage };
}

function dropTable(database: Database, table: StoredTable): void {
  for (const ending of ["", ...sideTables(table)]) database.exec(`DROP TABLE ${NOW}.${table.storage}${ending}`);
}

function sideTables({ keys, blocks }: StoredTable): string[] {
  return [...(keys === undefined ? [] : ["_keys"]), ...(blocks === undefined ? [] : ["_blocks"])];
}
