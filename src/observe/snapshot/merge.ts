import { messageOf } from "../../core/errors.ts";
import type { Database } from "../../io/index.ts";
import { NOW, type StoredTable } from "./format.ts";

// Past this share of changed rows, editing a table costs more than writing it anew.
const MOST_CHANGED = 1 / 8;
const ALWAYS_EDITED = 1000;
const NEVER_EDITED = 500_000;
// SQLite refuses an expression that is 1,000 deep.
const MAX_TYPES_COMPARED = 500;

/** The rows that a table should hold. In all this SQL they are called `a`, and the table's own rows `b`. */
export interface WantedRows {
  /** A table on the same connection, in which no two rows have one key. */
  readonly table: string;
  /** What `k` is stored as. */
  readonly key: string;
  /** In the order of the stored columns. */
  readonly cells: readonly string[];
  /** The columns of an index that finds `b`'s counterpart, each with the stored column that has its value. */
  readonly lookup: readonly (readonly [wanted: string, stored: string])[];
  /** As in `StoredTable`. */
  readonly affinities: string | undefined;
}

/**
 * Edits a table of `NOW` to hold exactly the wanted rows, and writes only those that differ. A changed row either
 * keeps its place, or gets a rowid after all the old ones. Gives the number of rows, or nothing if it is better to
 * write the table anew: the old one is then of no use. `progress` is SQL that must be true for every `b`.
 */
export function mergeRows(
  database: Database,
  stored: StoredTable,
  wanted: WantedRows,
  changedRows: "stay" | "move",
  progress = "1",
): number | undefined {
  const table = `${NOW}.${stored.storage}`;
  const isCounterpart = wanted.lookup.map(([cell, column]) => `${cell} = b.${column}`).join(" AND ");
  const most = Math.min(NEVER_EDITED, Math.max(ALWAYS_EDITED, Math.floor(stored.rows * MOST_CHANGED)));
  const findStale = `SELECT json_group_array(id), count(*) FROM (
    SELECT b.rowid AS id FROM ${table} b LEFT JOIN ${wanted.table} a ON ${isCounterpart}
    WHERE ${progress} AND (${wanted.lookup[0]?.[0]} IS NULL OR ${differs(stored, wanted)}) LIMIT ${most + 1})`;
  if (!findsByIndex(database, findStale)) return undefined;
  const [stale = "[]", staleCount] = database.kept(findStale).get() ?? [];
  if (Number(staleCount) > most) return undefined;

  // Rows are added before any is deleted, so that no rowid is used again.
  const isStale = "b.rowid IN (SELECT value FROM json_each(?))";
  const hasKey = `b.k = +(${wanted.key})`;
  const add = `INSERT INTO ${table} SELECT ${[wanted.key, ...wanted.cells].join(", ")} FROM`;
  const ofChanged = `${isStale} AND ${isCounterpart} AND ${hasKey}`;
  const change =
    changedRows === "move"
      ? `${add} ${table} b CROSS JOIN ${wanted.table} a WHERE ${ofChanged} ORDER BY b.rowid`
      : `UPDATE ${table} AS b SET (${storedCells(stored, "").join(", ")}) = (${wanted.cells.join(", ")})
         FROM ${wanted.table} a WHERE ${ofChanged}`;
  const changed = staleCount ? database.kept(change).run([stale]) : 0;
  // Each old row stands for one wanted row at most, so the two counts agree only if every wanted row is there.
  const total = Number(database.value(`SELECT count(*) FROM ${wanted.table} NOT INDEXED`));
  let rows = stored.rows - Number(staleCount) + changed;
  if (total - rows > most) return undefined;
  const isNew = `NOT EXISTS (SELECT 1 FROM ${table} b WHERE ${hasKey})`;
  if (rows < total) rows += database.kept(`${add} ${wanted.table} a WHERE ${isNew}`).run();
  const isGone = changedRows === "move" ? "1" : `NOT EXISTS (SELECT 1 FROM ${wanted.table} a WHERE ${isCounterpart})`;
  if (staleCount) database.kept(`DELETE FROM ${table} AS b WHERE ${isStale} AND ${isGone}`).run([stale]);
  return rows === total ? rows : undefined;
}

/** Exact: `+` keeps SQLite from converting either side, and the stored column, on the left, compares as bytes. */
function differs(stored: StoredTable, { cells, affinities }: WantedRows): string {
  const old = storedCells(stored, "b.");
  const values = `(${old.join(", ")}) IS NOT (${cells.map((cell) => `+${cell}`).join(", ")})`;
  // 1 equals 1.0, and a query can tell them apart. Asking for types is slow, so it is done only where both can occur.
  const mayHoldBoth = (index: number): boolean =>
    stored.native && (affinities?.[index] ?? "-") !== (stored.affinities?.[index]?.replace("-", "") ?? "");
  const types = cells.flatMap((cell, index) => (mayHoldBoth(index) ? `typeof(${old[index]}) <> typeof(${cell})` : []));
  return types.length > MAX_TYPES_COMPARED ? "1" : [values, ...types].join(" OR ");
}

function storedCells({ fields }: StoredTable, prefix: string): string[] {
  return fields.map((_, index) => `${prefix}c${index}`);
}

/** Without an index the search would read the whole table for each row. It cannot be planned without its collation. */
function findsByIndex(database: Database, sql: string): boolean {
  try {
    const steps = database.kept(`EXPLAIN QUERY PLAN ${sql}`).all();
    return steps.some(([, , , detail]) => /^SEARCH a USING (?!AUTOMATIC)/.test(String(detail)));
  } catch (error) {
    if (/no such collation/.test(messageOf(error))) return false;
    throw error;
  }
}
