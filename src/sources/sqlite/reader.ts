import { DonewhenError, messageOf } from "../../core/errors.ts";
import { type Spelling, TYPED, type Value } from "../../core/values/index.ts";
import { type Database, decodeCell, foreignCell, quoteName, type SqlValue } from "../../io/index.ts";
import {
  type Batch,
  type CatalogEntry,
  isBatchFull,
  rowBytes,
  type Scan,
  type Slice,
  type SourceReader,
  type Structure,
} from "../source.ts";
import { type BoundSql, pushFilter } from "../sql/filter.ts";
import { highestKeysSql, tooLargeToSortSql } from "../sql/statements.ts";
import { alreadyClosed, noSuchTable, unreadable } from "../unreadable.ts";
import { attachSource, detachSource, type ReadGuard, SCHEMA } from "./attach.ts";
import { declaredColumns, estimateRows, qualified, readCatalog, type SqliteTable } from "./catalog.ts";
import { queryRelation, selectAll, tableRelation, wholeTable } from "./relation.ts";
import { sqliteStructure } from "./structure.ts";

const JSON_TEXT: Spelling = { ...TYPED, isJsonText: true };

/** Reads `file` through `database`, inside a transaction that `close` commits. The connection stays open. */
export async function openSqlite(file: string, database: Database): Promise<SourceReader> {
  const guard = await attachSource(file, database);
  try {
    return new SqliteReader(database, guard);
  } catch (error) {
    detach(database, guard);
    throw failure(file, error);
  }
}

class SqliteReader implements SourceReader {
  readonly slices = true;
  readonly catalog: readonly CatalogEntry[];
  readonly skipped: readonly string[];
  private readonly database: Database;
  private readonly guard: ReadGuard;
  private readonly tables: readonly SqliteTable[];
  /** Scans that have not ended. SQLite cannot detach the file while one is open. */
  private readonly cursors = new Set<Iterator<SqlValue[]>>();
  private closed = false;

  constructor(database: Database, guard: ReadGuard) {
    this.guard = guard;
    this.database = database;
    ({ tables: this.tables, skipped: this.skipped } = readCatalog(database));
    this.catalog = this.tables.map(({ name, type }) => ({ name, view: type === "view" }));
  }

  async scan(name: string, slice: Slice = {}): Promise<Scan> {
    if (this.closed) throw alreadyClosed();
    try {
      return await this.plan(name, slice);
    } catch (error) {
      throw failure(`table "${name}"`, error);
    }
  }

  async highestKeys(name: string, key: readonly string[], limit: number): Promise<Value[][] | undefined> {
    if (this.closed) throw alreadyClosed();
    const { database } = this;
    if (key.length === 0 || !this.tables.some((table) => table.name === name && table.type === "table"))
      return undefined;
    try {
      const { types } = declaredColumns(database, name);
      if (!key.every((field) => types.has(field))) return undefined;
      const columns = key.map(quoteName);
      const sql = highestKeysSql(qualified(name), columns, limit, columns.map(foreignCell));
      const steps = database.kept(`EXPLAIN QUERY PLAN ${sql}`).all();
      const mustSort = steps.some(([, , , detail]) => String(detail).includes("TEMP B-TREE"));
      if (mustSort && database.value(tooLargeToSortSql(qualified(name))) !== null) return undefined;
      return database
        .kept(sql)
        .all()
        .map((cells) => cells.map(decodeCell));
    } catch (error) {
      // The key has a collation that only its application defines, so the order is unknown here.
      if (messageOf(error).includes("no such collation")) return undefined;
      throw failure(`table "${name}"`, error);
    }
  }

  async structure(only?: readonly string[]): Promise<Structure> {
    if (this.closed) throw alreadyClosed();
    return sqliteStructure(this.database, this.tables, only);
  }

  /** A commit leaves a file's read lock in place while a statement on that file is unfinished. */
  hold(): void {
    this.guard.confirm();
    const cursor = this.database.prepare(`SELECT count(*) FROM ${SCHEMA}.sqlite_schema`).iterate();
    cursor.next();
    this.cursors.add(cursor);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    for (const cursor of this.cursors) cursor.return?.();
    detach(this.database, this.guard);
  }

  private async plan(name: string, { query, filter }: Slice): Promise<Scan> {
    const { database } = this;
    const table = this.tables.find((candidate) => candidate.name === name);
    const declared = table?.type === "table" ? declaredColumns(database, name) : undefined;
    const relation = query ? queryRelation(database, query) : table && tableRelation(database, table, declared);
    if (relation === undefined) throw noSuchTable(name);
    const { columns } = relation;
    const all = selectAll(database, relation);
    const select = await pushFilter(all, filter, columns, {
      placeholder: () => "?",
      dryRun: ({ sql }) => database.dryRun(sql),
    });
    const whole = select === all && query === undefined && table?.type === "table";
    const estimatedRows = whole ? estimateRows(database, name) : undefined;
    const cells = `SELECT ${columns.map((column) => foreignCell(column.sql)).join(", ")} FROM (${select.sql})`;
    return {
      fields: columns.map((column) => column.field),
      naming: "schema",
      primaryKey: declared?.key ?? [],
      batches: this.read(name, { sql: cells, params: select.params }, estimatedRows),
      spelling: (index) =>
        /^jsonb?\b/i.test(declared?.types.get(columns[index]?.field ?? "") ?? "") ? JSON_TEXT : TYPED,
      select: { ...select, estimatedRows, whole: whole && declared ? wholeTable(name, declared) : undefined },
    };
  }

  private async *read(name: string, { sql, params }: BoundSql, estimatedRows?: number): AsyncGenerator<Batch> {
    let cursor: IterableIterator<SqlValue[]> | undefined;
    try {
      if (this.closed) throw alreadyClosed();
      cursor = this.database.kept(sql).iterate(params);
      this.cursors.add(cursor);
      let rows = [] as Value[][];
      let bytes = 0;
      let count = 0;
      for (const cells of cursor) {
        bytes += rowBytes(cells);
        if (!isBatchFull(rows.push(cells.map(decodeCell)), bytes)) continue;
        count += rows.length;
        yield { rows, progress: estimatedRows ? Math.min(1, count / estimatedRows) : undefined };
        if (this.closed) throw alreadyClosed();
        rows = [];
        bytes = 0;
      }
      this.guard.confirm();
      if (rows.length > 0) yield { rows };
    } catch (error) {
      throw failure(`table "${name}"`, error);
    } finally {
      if (cursor !== undefined) this.cursors.delete(cursor);
    }
  }
}

/** If the file changed under the read, that error replaces any other, because it may be the cause of the other. */
function detach(database: Database, guard: ReadGuard): void {
  try {
    detachSource(database);
  } finally {
    try {
      guard.confirm();
    } finally {
      guard.release();
    }
  }
}

function failure(subject: string, error: unknown): DonewhenError {
  return error instanceof DonewhenError ? error : unreadable(`${subject} cannot be read: ${messageOf(error)}`);
}
