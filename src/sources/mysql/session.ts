import { connect, type Socket } from "node:net";
import mysql, { type Connection, type ConnectionOptions, type FieldPacket } from "mysql2";
import type { SqlValue } from "../../io/index.ts";
import { failOnSilence, KEEP_ALIVE_MILLIS, LOCK_SECONDS } from "../network.ts";
import type { BoundSql } from "../sql/filter.ts";
import { RowQueue } from "../sql/row-queue.ts";
import { alreadyClosed } from "../unreadable.ts";
import { mysqlConfigs, refusesTls } from "./connection.ts";

// By default the driver rounds numbers and shifts times.
const EXACT_VALUES: ConnectionOptions = {
  charset: "UTF8MB4_GENERAL_CI",
  rowsAsArray: true,
  supportBigNumbers: true,
  bigNumberStrings: true,
  dateStrings: true,
  jsonStrings: true,
  flags: ["-LOCAL_FILES"],
  maxPreparedStatements: 16,
};

// The rest of the mode stays, because it is part of the dialect that an owner's query is written in.
const MODES_THAT_CHANGE_VALUES = /^(?:PAD_CHAR_TO_FULL_LENGTH|EMPTY_STRING_IS_NULL|NO_(?:FIELD|KEY|TABLE)_OPTIONS)$/;

// A server's own sql_select_limit would cut every table short without a word.
const SETTINGS = `SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0,
  sql_quote_show_create = 1,
  lock_wait_timeout = ${LOCK_SECONDS}, innodb_lock_wait_timeout = ${LOCK_SECONDS}, net_write_timeout = 600, sql_mode = ?`;

// The server's greeting has its version, ended by a NUL, then a connection id and a salt, and then its capability flags.
const VERSION_AT = 5;
const VERSION_TO_FLAGS = 14;
const CLIENT_SSL = 0x800;

/** One read-only transaction, which is never committed. */
export class MysqlSession {
  private readonly socket: Socket;
  private readonly connection: Connection;
  /** The driver tells the connection, not the statement, when the server goes away in the middle of a stream. */
  private readonly running = new Set<(error: unknown) => void>();
  private broken: unknown;

  private constructor(config: ConnectionOptions) {
    const { socketPath: path, host, port = 0 } = config;
    // Our own socket, because the driver's `destroy` waits for the rest of a result.
    this.socket = path ? connect(path) : connect({ host, port, noDelay: true }).setKeepAlive(true, KEEP_ALIVE_MILLIS);
    this.connection = mysql.createConnection({ ...config, ...EXACT_VALUES, stream: this.socket });
    this.connection.on("error", (error) => this.fail(error));
  }

  static async begin(url: string): Promise<MysqlSession> {
    let refusal: unknown;
    const configs = mysqlConfigs(url);
    for (const config of configs) {
      const session = new MysqlSession(config);
      if (configs.length > 1) session.useTlsOnlyIfOffered();
      failOnSilence(session.socket, url, (error) => {
        session.fail(error);
        session.socket.destroy();
      });
      try {
        await session.startTransaction();
        return session;
      } catch (error) {
        session.close();
        refusal = error;
        if (!refusesTls(error)) break;
      }
    }
    throw refusal;
  }

  /** Prepared on the server, which binds the values itself and refuses a second statement. */
  query<Row = unknown[]>(sql: string, params: readonly SqlValue[] = []) {
    return this.run<Row>((done) => this.connection.execute(sql, bindable(params), done));
  }

  /** Not every SHOW statement can be prepared. */
  async show<Row = unknown[]>(what: string): Promise<Row[]> {
    return (await this.run<Row>((done) => this.connection.query(`SHOW ${what}`, done))).rows;
  }

  async *stream({ sql, params }: BoundSql): AsyncGenerator<unknown[][]> {
    if (this.broken) throw this.broken;
    const queue = new RowQueue(this.connection);
    const fail = (error: unknown) => queue.fail(error);
    this.running.add(fail);
    this.connection
      .execute(sql, bindable(params))
      .on("result", (row) => queue.push(row as unknown as unknown[]))
      .on("error", fail)
      .on("end", () => {
        queue.end();
        this.running.delete(fail);
      });
    yield* queue.batches();
  }

  close(): void {
    // Servers log a connection that ends without a goodbye.
    if (this.running.size === 0 && !this.broken) this.connection.end(() => {});
    this.fail(alreadyClosed());
    this.socket.destroySoon();
  }

  /** The driver would hang up on a server without TLS, and a server blocks a host that does so too often in a row. */
  private useTlsOnlyIfOffered(): void {
    this.socket.prependOnceListener("data", (greeting: Buffer) => {
      const flags = greeting.indexOf(0, VERSION_AT) + VERSION_TO_FLAGS;
      if (flags + 2 > greeting.length || greeting.readUInt16LE(flags) & CLIENT_SSL) return;
      this.connection.config.ssl = undefined;
    });
  }

  private async startTransaction(): Promise<void> {
    const send = (sql: string, ...values: string[]) =>
      this.run<[string]>((done) => this.connection.query(sql, values, done));
    const modes = (await send("SELECT @@sql_mode LIMIT 1")).rows[0]?.[0].split(",") ?? [];
    await send(SETTINGS, modes.filter((mode) => !MODES_THAT_CHANGE_VALUES.test(mode)).join(","));
    // A node of a Galera cluster then first applies all that the others have committed.
    if ((await this.show<string[]>("VARIABLES LIKE 'wsrep_on'"))[0]?.[1] === "ON")
      await send("SET wsrep_sync_wait = 1");
    await send("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    await send("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  private run<Row>(start: (done: (error: unknown, rows: unknown, fields: FieldPacket[]) => void) => void) {
    return new Promise<{ rows: Row[]; fields: FieldPacket[] }>((resolve, reject) => {
      if (this.broken) return reject(this.broken);
      this.running.add(reject);
      start((error, rows, fields) => {
        this.running.delete(reject);
        if (error) reject(error);
        else resolve({ rows: rows as Row[], fields });
      });
    });
  }

  private fail(error: unknown): void {
    this.broken ??= error;
    for (const fail of this.running) fail(this.broken);
  }
}

function bindable(params: readonly SqlValue[]): (Exclude<SqlValue, Uint8Array> | Buffer)[] {
  return params.map((value) => (value instanceof Uint8Array ? Buffer.from(value) : value));
}
