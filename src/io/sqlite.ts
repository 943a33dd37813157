import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type * as Driver from "@photostructure/sqlite";

/** Integers come back as bigint, so none is rounded. The driver cuts text at a NUL: pass such text as bytes. */
export type SqlValue = null | number | bigint | string | Uint8Array;

export interface Statement {
  readonly columns: string[];
  run(params?: readonly SqlValue[]): number;
  get(params?: readonly SqlValue[]): SqlValue[] | undefined;
  all(params?: readonly SqlValue[]): SqlValue[][];
  iterate(params?: readonly SqlValue[]): IterableIterator<SqlValue[]>;
}

export interface Aggregate {
  step(total: SqlValue, value: SqlValue): SqlValue;
  /** Takes a value out again, which makes the aggregate a window function too. */
  inverse?(total: SqlValue, value: SqlValue): SqlValue;
  result(total: SqlValue): SqlValue;
}

/** A connection of the driver's, with the statements that are kept for it. */
interface Connection {
  readonly handle: Driver.DatabaseSyncInstance;
  readonly kept: Map<string, Statement>;
}

const MOST_KEPT = 200;
const MOST_SPARE = 16;
const SQLITE_BUSY = 5;
const SQLITE_IOERR_LOCK = 3850;
// The driver frees a connection only once its statements are garbage, so opening one for each check would pile them up.
const spare: Connection[] = [];
const load = createRequire(import.meta.url);

/** The one place that knows the driver, whose API is that of `node:sqlite`. Rows are arrays. */
export class Database {
  private held: Connection | undefined;
  private readonly isBorrowed: boolean;
  private readonly attached = new Set<string>();

  /** `file` is a path, or ":memory:". `busyMillis` is how long to wait for another process's lock. */
  constructor(file: string | Connection, busyMillis = 5000) {
    this.isBorrowed = typeof file !== "string";
    this.held = typeof file === "string" ? connect(file, busyMillis) : file;
  }

  /**
   * A connection for work on attached databases alone, which waits for no lock. Closing detaches them, and leaves it for
   * the next borrower.
   */
  static borrow(): Database {
    return new Database(spare.pop() ?? connect(":memory:", 0));
  }

  exec(sql: string): void {
    this.connection.handle.exec(sql);
  }

  /** Compiles at once, and so throws if the SQL is faulty. */
  prepare(sql: string): Statement {
    return withArrayRows(this.connection.handle.prepare(sql));
  }

  /** A cached statement. All callers share it, so no two may iterate it at once. Its faults may show only when it runs. */
  kept(sql: string): Omit<Statement, "columns"> {
    const { kept } = this.connection;
    const statement = kept.get(sql) ?? this.prepare(sql);
    if (kept.size >= MOST_KEPT) kept.clear();
    kept.set(sql, statement);
    return statement;
  }

  /** Throws if a SELECT does not compile. Reads no rows. */
  dryRun(sql: string): void {
    this.kept(`EXPLAIN QUERY PLAN ${sql}`).get();
  }

  /** The first column of the first row. */
  value(sql: string, params: readonly SqlValue[] = []): SqlValue {
    return this.kept(sql).get(params)?.[0] ?? null;
  }

  /** `immutable` skips locks and journals: only for files that nothing writes to any more. */
  attachReadOnly(file: string, schema: string, { immutable = false } = {}): void {
    this.attachUri(`${pathToFileURL(file).href}?mode=ro${immutable ? "&immutable=1" : ""}`, schema);
  }

  attachWritable(file: string, schema: string): void {
    this.attachUri(pathToFileURL(file).href, schema);
  }

  detach(schema: string): void {
    this.exec(`DETACH ${quoteName(schema)}`);
    this.attached.delete(schema);
  }

  defineFunction(name: string, body: (...values: SqlValue[]) => SqlValue): void {
    this.connection.handle.function(name, { varargs: true, useBigIntArguments: true }, body);
  }

  defineAggregate(name: string, aggregate: Aggregate): void {
    this.connection.handle.aggregate(name, { start: null, ...aggregate, useBigIntArguments: true });
  }

  get inTransaction(): boolean {
    return this.connection.handle.isTransaction;
  }

  close(): void {
    const { held } = this;
    if (held === undefined) return;
    const isClean = this.detachAll();
    this.held = undefined;
    if (this.isBorrowed && isClean && spare.length < MOST_SPARE) spare.push(held);
    else held.handle.close();
  }

  private get connection(): Connection {
    if (this.held === undefined) throw new Error("database is not open");
    return this.held;
  }

  private attachUri(uri: string, schema: string): void {
    this.kept(`ATTACH ? AS ${quoteName(schema)}`).run([uri]);
    this.attached.add(schema);
  }

  /** Fails where a transaction or a statement was left unfinished. */
  private detachAll(): boolean {
    try {
      for (const schema of this.attached) this.detach(schema);
      return !this.inTransaction;
    } catch {
      return false;
    }
  }
}

/**
 * Takes a reader's lock on a database without opening its write-ahead log. In exclusive mode SQLite asks for a writer's
 * lock before it opens the log, which a read-only file cannot have, and keeps the reader's lock when that fails.
 * `other` is for a database that is not in WAL mode, or cannot be read at all.
 */
export function lockShared(file: string): { found: "wal" | "busy" | "other"; release(): void } {
  const handle = new (driver().DatabaseSync)(`${pathToFileURL(file).href}?mode=ro`, { timeout: 0 });
  const release = () => handle.close();
  try {
    handle.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version");
    return { found: "other", release };
  } catch (error) {
    const { errcode } = error as { errcode?: number };
    return { found: errcode === SQLITE_IOERR_LOCK ? "wal" : errcode === SQLITE_BUSY ? "busy" : "other", release };
  }
}

/**
 * Loaded at the first connection, so that a command which opens no database does not load the native addon.
 * It has the API of `node:sqlite`, which Node 20 lacks.
 */
function driver(): typeof Driver {
  return load("@photostructure/sqlite");
}

function connect(file: string, busyMillis: number): Connection {
  // Opening by URL is what lets this connection attach other files read-only.
  const location = file === ":memory:" ? "file::memory:" : pathToFileURL(file).href;
  const handle = new (driver().DatabaseSync)(location, { timeout: busyMillis, enableForeignKeyConstraints: false });
  return { handle, kept: new Map() };
}

function withArrayRows(statement: Driver.StatementSyncInstance): Statement {
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  return {
    get columns() {
      return statement.columns().map((column) => column.name);
    },
    run: (params = []) => Number(statement.run(...params).changes),
    get: (params = []) => statement.get(...params) as SqlValue[] | undefined,
    all: (params = []) => statement.all(...params) as SqlValue[][],
    iterate(params = []) {
      const start = () => statement.iterate(...params) as IterableIterator<SqlValue[]>;
      try {
        return start();
      } catch {
        // The driver first reports, once, the error that ended the statement's last iteration.
        return start();
      }
    },
  };
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
