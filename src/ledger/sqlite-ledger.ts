import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DonewhenError, messageOf, systemCodeOf } from "../errors/donewhen-error.ts";
import type { SigningKey } from "../receipts/keys.ts";
import { Database, type SqlValue, type Statement } from "../sqlite/database.ts";
import { type Entry, type Ledger, type LedgerWriter, type NewEntry, nextEntry, unaltered } from "./ledger.ts";
import { migrate } from "./migrate.ts";

const BUSY_MILLIS = 60_000;
const COLUMNS = "seq, at, run, kind, body, previous, hash, keyid, sig";

// SQLite waits for a lock by blocking the thread, so two writers in one process would wait for each other for ever.
let turn: Promise<unknown> = Promise.resolve();

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = turn.then(work);
  turn = result.catch(() => {});
  return result;
}

export function openSqliteLedger(file: string, signingKey: () => SigningKey): Promise<Ledger> {
  return inTurn(async () => {
    let database: Database | undefined;
    try {
      createPrivately(file);
      database = new Database(file, BUSY_MILLIS);
      await useWal(database);
      database.exec("PRAGMA synchronous = FULL");
      migrate(database);
      return new SqliteLedger(database, file, signingKey);
    } catch (error) {
      database?.close();
      throw failure(file, error);
    }
  });
}

class SqliteLedger implements Ledger {
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();
  private readonly file: string;
  private readonly signingKey: () => SigningKey;
  /** A check asks for its run's history many times. It holds until another connection commits, or a write is undone. */
  private recent: { readonly run: string; readonly version: unknown; readonly entries: Entry[] } | undefined;
  private readonly writer: LedgerWriter = {
    history: async (run) => this.historyOf(run),
    latest: async (kind, limit, beforeSeq = Number.MAX_SAFE_INTEGER) =>
      this.select("kind = ? AND seq < ? ORDER BY seq DESC LIMIT ?", [kind, beforeSeq, limit]),
    last: async () => this.select("true ORDER BY seq DESC LIMIT 1", [])[0],
    scan: async (afterSeq, limit) => this.stored("seq > ? ORDER BY seq LIMIT ?", [afterSeq, limit]),
    attachment: async (seq) => this.rows("SELECT content FROM attachments WHERE seq = ?", [seq])[0]?.[0]?.toString(),
    append: async (entry, attachment) => this.append(entry, attachment),
  };

  constructor(database: Database, file: string, signingKey: () => SigningKey) {
    this.signingKey = signingKey;
    this.database = database;
    this.file = file;
  }

  history(run: string): Promise<Entry[]> {
    return inTurn(() => this.writer.history(run));
  }

  latest(kind: string, limit: number, beforeSeq?: number): Promise<Entry[]> {
    return inTurn(() => this.writer.latest(kind, limit, beforeSeq));
  }

  last(): Promise<Entry | undefined> {
    return inTurn(() => this.writer.last());
  }

  scan(afterSeq: number, limit: number): Promise<Entry[]> {
    return inTurn(() => this.writer.scan(afterSeq, limit));
  }

  attachment(seq: number): Promise<string | undefined> {
    return inTurn(() => this.writer.attachment(seq));
  }

  transaction<T>(work: (writer: LedgerWriter) => Promise<T>): Promise<T> {
    return inTurn(async () => {
      this.attempt(() => this.database.exec("BEGIN IMMEDIATE"));
      try {
        const result = await work(this.writer);
        this.attempt(() => this.database.exec("COMMIT"));
        return result;
      } catch (error) {
        this.recent = undefined;
        throw error;
      } finally {
        if (this.database.inTransaction) this.database.exec("ROLLBACK");
      }
    });
  }

  close(): Promise<void> {
    return inTurn(async () => this.database.close());
  }

  private historyOf(run: string): Entry[] {
    const version = this.rows("PRAGMA data_version", [])[0]?.[0];
    if (this.recent?.run !== run || this.recent.version !== version)
      this.recent = { run, version, entries: this.select("run = ? ORDER BY seq", [run]) };
    return [...this.recent.entries];
  }

  private append(given: NewEntry, attachment: string | undefined): Entry {
    return this.attempt(() => {
      const [seq, hash] = this.rows("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1", [])[0] ?? [];
      const last = seq === undefined ? undefined : { seq: Number(seq), hash: String(hash) };
      const entry = nextEntry(last, given, this.signingKey());
      const { at, run, kind, body, previous, signature } = entry;
      this.statement(`INSERT INTO entries (${COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`).run([
        entry.seq,
        at,
        run,
        kind,
        body,
        previous,
        entry.hash,
        signature?.keyid ?? null,
        signature?.sig ?? null,
      ]);
      if (this.recent?.run === run) this.recent.entries.push(entry);
      // What a ledger that was cut short left behind must not stop it from going on.
      if (attachment !== undefined) {
        this.statement("INSERT OR REPLACE INTO attachments VALUES (?, ?)").run([entry.seq, attachment]);
      }
      return entry;
    });
  }

  private stored(where: string, params: readonly SqlValue[]): Entry[] {
    return this.rows(`SELECT ${COLUMNS} FROM entries WHERE ${where}`, params).map(
      ([seq, at, run, kind, body, previous, hash, keyid, sig]) =>
        ({ seq: Number(seq), at, run, kind, body, previous, hash, signature: sig ? { keyid, sig } : null }) as Entry,
    );
  }

  private select(where: string, params: readonly SqlValue[]): Entry[] {
    return unaltered(this.stored(where, params), this.file);
  }

  private rows(sql: string, params: readonly SqlValue[]): SqlValue[][] {
    return this.attempt(() => this.statement(sql).all(params));
  }

  private statement(sql: string): Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw failure(this.file, error);
    }
  }
}

/** SQLite gives the journal files the mode of the database. */
function createPrivately(file: string): void {
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (systemCodeOf(error) !== "EEXIST") throw error;
  }
}

/** Changing the journal mode does not wait for locks, so processes that start together take turns by trying again. */
async function useWal(database: Database): Promise<void> {
  for (const deadline = Date.now() + BUSY_MILLIS; ; await sleep(5 + Math.random() * 20)) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!/locked|busy/.test(messageOf(error)) || Date.now() > deadline) throw error;
    }
  }
}

function failure(file: string, error: unknown): DonewhenError {
  if (error instanceof DonewhenError) return error;
  const code = /malformed|not a database/.test(messageOf(error)) ? "ledger_damaged" : "home_unusable";
  return new DonewhenError(code, `The ledger ${file} cannot be used: ${messageOf(error)}.`, { cause: error });
}
