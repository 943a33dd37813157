import type { FilledWhere, RowVersions } from "../../core/judge/index.ts";
import { asContainer, type Fields, rootField, spelledAs } from "../../core/values/index.ts";
import { Database, decodeCell, type SqlValue } from "../../io/index.ts";
import {
  attachSnapshot,
  cellSql,
  DUPLICATE,
  NOW,
  type RowReader,
  rowReader,
  SEALED,
  type StoredTable,
} from "./format.ts";
import { type Prefilter, prefilter } from "./prefilter.ts";
import { entryOf, showsPath } from "./slices.ts";

export type State = "now" | "seal";

export interface PairedRow extends RowVersions {
  /** The same for the same row, however it was found. */
  readonly id: string;
  readonly rowids: { readonly before: SqlValue; readonly after: SqlValue };
}

/** One source at the seal and now. The two are compared in SQL, so only rows that differ reach JavaScript. */
export class SnapshotPair {
  readonly tables: readonly TablePair[];
  private readonly database = Database.borrow();

  constructor(beforeFile: string, afterFile: string) {
    try {
      const before = attachSnapshot(this.database, beforeFile, SEALED);
      const after = afterFile === beforeFile ? before : attachSnapshot(this.database, afterFile, NOW);
      this.tables = pairTables(this.database, before, after === before ? after : after.map(since(beforeFile)));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.database.close();
  }
}

/** That rows are unchanged since one snapshot says nothing about another. */
function since(beforeFile: string): (table: StoredTable) => StoredTable {
  return (table) => (table.inherited?.file === beforeFile ? table : { ...table, inherited: undefined });
}

/** `before` is attached as `SEALED`. `after` is attached as `NOW`, unless the two are one snapshot. */
function pairTables(database: Database, before: readonly StoredTable[], after: readonly StoredTable[]): TablePair[] {
  const byName = (tables: readonly StoredTable[]) => new Map(tables.map((table) => [table.name, table]));
  const old = byName(before);
  const now = byName(after);
  return [...new Set([...old.keys(), ...now.keys()])].map(
    (name) => new TablePair(database, name, old.get(name), now.get(name)),
  );
}

/** Either side is absent for a table that was made or dropped during the run. */
export class TablePair {
  readonly name: string;
  readonly before: StoredTable | undefined;
  readonly after: StoredTable | undefined;
  private readonly database: Database;
  private readonly afterSchema: string;
  private readBefore: RowReader | undefined;
  private readAfter: RowReader | undefined;

  constructor(database: Database, name: string, before: StoredTable | undefined, after: StoredTable | undefined) {
    this.database = database;
    this.name = name;
    this.before = before;
    this.after = after;
    this.afterSchema = after === before ? SEALED : NOW;
  }

  /** Every row whose stored cells differ, if only in spelling. With `everyRow`, the others too. */
  *differing(ignored: readonly string[], everyRow: boolean): Generator<PairedRow> {
    const { before, after } = this;
    const hasSameText = after?.digest !== undefined && after.digest === before?.digest;
    if (after === before || (hasSameText && !everyRow)) return;
    let created = 0;
    if (after !== undefined) {
      const fields = [...new Set([...after.fields, ...(before?.fields ?? [])])].filter(
        (name) => !ignored.includes(name),
      );
      const cells = (alias: string, table: StoredTable | undefined): string =>
        fields
          .map((name) => (table?.fields.includes(name) ? `${alias}.c${table.fields.indexOf(name)}` : "NULL"))
          .join();
      const changed = fields.length > 0 ? ` OR (${cells("a", after)}) IS NOT (${cells("b", before)})` : "";
      const fresh = after.inherited ? `a.rowid > ${after.inherited.lastRowid} AND ` : "";
      const differs = before && !everyRow ? `${fresh}(b.k IS NULL${changed})` : "1";
      for (const row of after.rows === 0 ? [] : this.join(`${this.afterSchema}.${after.storage}`, differs, [])) {
        if (row.before === null) created++;
        yield row;
      }
    }
    // If the sealed rows plus the created ones are all the rows now, none was deleted, and no second query is needed.
    if (before === undefined || before.rows + created === after?.rows) return;
    const gone =
      after === undefined ? "1" : `NOT EXISTS (SELECT 1 FROM ${this.afterSchema}.${after.storage} a WHERE a.k = b.k)`;
    yield* this.read(`SELECT rowid, NULL FROM ${SEALED}.${before.storage} b WHERE ${gone}`, []);
  }

  /** A superset of the rows that exist now and meet `where`. */
  *candidates(where: FilledWhere): Generator<PairedRow> {
    if (this.after === undefined) return;
    const { sql, params } = prefilter(where, this.after);
    yield* this.join(`(SELECT rowid, k FROM ${this.afterSchema}.${this.after.storage} WHERE ${sql})`, "1", params);
  }

  /** A superset of the rows of one state that meet `where`. */
  rowsAt(at: State, where: FilledWhere): Generator<Fields> {
    return this.rowsOf(at, (table) => prefilter(where, table));
  }

  /** The rows of one state whose key is spelt as one of these, found through the index. */
  rowsByKey(at: State, keys: readonly string[]): Generator<Fields> {
    const integers = keys.filter((key) => /^\d{1,15}$/.test(key)).map(Number);
    const params = [JSON.stringify([...keys, ...integers])];
    return this.rowsOf(at, ({ duplicates }) => ({
      sql: `k IN (SELECT value FROM json_each(?))${duplicates ? ` OR instr(k, '${DUPLICATE}') = 1` : ""}`,
      params,
    }));
  }

  private *rowsOf(at: State, filterFor: (table: StoredTable) => Prefilter): Generator<Fields> {
    const table = at === "seal" ? this.before : this.after;
    if (table === undefined) return;
    const { sql, params } = filterFor(table);
    const schema = at === "seal" ? SEALED : this.afterSchema;
    const read = rowReader(this.database, schema, table);
    const rowids = this.database.kept(`SELECT rowid FROM ${schema}.${table.storage} WHERE ${sql}`);
    for (const [rowid = null] of rowids.iterate(params)) yield read(rowid);
  }

  /** Whether there are or were rows, and none has or had this field or nested path. */
  lacksPath(path: string): boolean {
    const { before, after } = this;
    if (after?.sampledPaths?.includes(path)) return false;
    const sliced = [before, after].flatMap((side) => (side?.unseen ? [side.unseen] : []));
    if (sliced.length > 0) return sliced.every((unseen) => unseen.includes(path));
    const hasRows = Boolean(before?.rows || after?.rows);
    return hasRows && !this.sideHasPath(this.afterSchema, after, path) && !this.sideHasPath(SEALED, before, path);
  }

  /** For a row that the sealed slice lacks: whether it was in the table at the seal, outside the slice. */
  entryOf({ rowids, after }: PairedRow): ReturnType<typeof entryOf> {
    if (this.before === undefined || after === null) return undefined;
    return entryOf(this.database, this.before, this.keyAt(rowids.after), after);
  }

  /** For a row that the sealed slice lacks: whether it seems to have existed then, hidden by the API's filter. */
  seemsOlder({ rowids, after }: PairedRow): boolean {
    const older = this.after?.older;
    return older !== undefined && after !== null && older.includes(String(this.keyAt(rowids.after)));
  }

  isDuplicate({ rowids }: PairedRow): boolean {
    return this.after?.duplicates === true && String(this.keyAt(rowids.after)).startsWith(DUPLICATE);
  }

  private keyAt(rowid: SqlValue): SqlValue {
    return this.database.value(`SELECT k FROM ${this.afterSchema}.${this.after?.storage} WHERE rowid = ?`, [rowid]);
  }

  private sideHasPath(schema: string, table: StoredTable | undefined, written: string): boolean {
    const path = table?.naming === "header" ? spelledAs(written, table.fields) : written;
    const root = table && rootField(path, table.fields);
    if (table === undefined || root === undefined || root === path) return root === path;
    const cell = cellSql(table, table.fields.indexOf(root));
    const spelling = new Map(table.spellings).get(root);
    for (const [value = null] of this.database.kept(`SELECT ${cell} FROM ${schema}.${table.storage}`).iterate()) {
      if (showsPath(asContainer(decodeCell(value), spelling) ?? null, path.slice(root.length + 1))) return true;
    }
    return false;
  }

  private join(rowsNow: string, where: string, params: readonly SqlValue[]): Generator<PairedRow> {
    const sql =
      this.before === undefined
        ? `SELECT NULL, a.rowid FROM ${rowsNow} a WHERE ${where}`
        : `SELECT b.rowid, a.rowid FROM ${rowsNow} a LEFT JOIN ${SEALED}.${this.before.storage} b ON b.k = a.k WHERE ${where}`;
    return this.read(sql, params);
  }

  private *read(rowidPairs: string, params: readonly SqlValue[]): Generator<PairedRow> {
    for (const [old = null, now = null] of this.database.kept(rowidPairs).iterate(params)) {
      this.readBefore ??= this.before && rowReader(this.database, SEALED, this.before);
      this.readAfter ??= this.after && rowReader(this.database, this.afterSchema, this.after);
      yield {
        id: `${old}:${now}`,
        rowids: { before: old, after: now },
        before: old === null ? null : (this.readBefore?.(old) ?? null),
        after: now === null ? null : (this.readAfter?.(now) ?? null),
      };
    }
  }
}
