import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { SqlValue } from "../../io/index.ts";
import { failOnSilence, LOCK_SECONDS } from "../network.ts";
import type { BoundSql } from "../sql/filter.ts";
import { RowQueue } from "../sql/row-queue.ts";
import { connectPostgres } from "./connection.ts";
import { BlockCutter } from "./copy-blocks.ts";

const GOODBYE_MILLIS = 1000;

// By default the driver rounds numbers and shifts times.
const AS_TEXT = { getTypeParser: () => (text: string) => text };

// LOCAL, so that nothing outlives the transaction on a pooled connection.
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'iso_8601';
  SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
  SET LOCAL row_security = on; SET LOCAL jit = off; SET LOCAL lock_timeout = '${LOCK_SECONDS}s'; SELECT 1; SAVEPOINT clean`;

/** One read-only transaction, which is never committed and which a failed statement does not end. */
export class PostgresSession {
  private readonly client: pg.Client;
  private needsRollback = false;

  private constructor(config: pg.ClientConfig) {
    this.client = new pg.Client({ ...config, types: AS_TEXT });
    // The driver also fails the running statement and every later one, and that is where it is reported.
    this.client.on("error", () => {});
  }

  /** `first` runs before the transaction takes its snapshot. */
  static begin(url: string, first?: (session: PostgresSession) => Promise<void>): Promise<PostgresSession> {
    return connectPostgres(url, async (config) => {
      const session = new PostgresSession(config);
      try {
        await session.client.connect();
        const socket = session.client.connection.stream as Socket;
        failOnSilence(socket, url, (error) => socket.destroy(error));
        await first?.(session);
        await session.client.query(BEGIN);
        return session;
      } catch (error) {
        await session.close();
        throw error;
      }
    });
  }

  async query<Row extends (string | null)[]>(sql: string, params: readonly SqlValue[] = []) {
    await this.recover();
    try {
      return await this.client.query<Row>(statementOf({ sql, params }));
    } catch (error) {
      this.needsRollback = true;
      throw error;
    }
  }

  stream(statement: BoundSql): AsyncGenerator<unknown[][]> {
    return this.run(statement, (query, queue) => query.on("row", (row) => queue.push(row)));
  }

  /** The text that COPY gives for a statement without parameters, in blocks of whole lines. */
  async *copy(select: string): AsyncGenerator<Buffer> {
    const batches = this.run({ sql: `COPY (${select}) TO STDOUT`, params: [] }, (query, queue) => {
      const cutter = new BlockCutter((block) => queue.push([block]));
      Object.assign(query, { handleCopyData: ({ chunk }: { chunk: Buffer }) => cutter.add(chunk) });
      query.on("end", () => cutter.flush());
    });
    for await (const batch of batches) yield* batch.flat() as Buffer[];
  }

  private async *run(
    statement: BoundSql,
    listen: (query: pg.Query, queue: RowQueue) => void,
  ): AsyncGenerator<unknown[][]> {
    await this.recover();
    const queue = new RowQueue(this.client.connection.stream);
    const query = new pg.Query(statementOf(statement));
    listen(query, queue);
    query.on("error", (error) => queue.fail(error));
    query.on("end", () => queue.end());
    this.client.query(query);
    try {
      yield* queue.batches();
    } finally {
      // Also after success: an owner's query may have changed a setting.
      this.needsRollback = true;
    }
  }

  /** Reads the locks of the last stream, which the next rollback gives up. */
  async inspectLocks<Row extends string[]>(sql: string, params: readonly SqlValue[] = []): Promise<Row[]> {
    return (await this.client.query<Row>(statementOf({ sql, params }))).rows;
  }

  /** Gives up all locks. Without `rowSecurity`, the next stream fails where a policy would have filtered it. */
  async restart({ rowSecurity }: { rowSecurity: boolean }): Promise<void> {
    await this.client.query(`ROLLBACK TO clean; SET LOCAL row_security = ${rowSecurity}`);
    this.needsRollback = false;
  }

  async close(): Promise<void> {
    await Promise.race([this.client.end(), sleep(GOODBYE_MILLIS, undefined, { ref: false })]);
    this.client.connection.stream.destroy();
  }

  private async recover(): Promise<void> {
    if (this.needsRollback) await this.client.query("ROLLBACK TO clean");
    this.needsRollback = false;
  }
}

/** The extended protocol refuses a second statement. Without being told, the driver uses it only to bind values. */
function statementOf({ sql, params }: BoundSql): pg.QueryArrayConfig & { queryMode: "extended" } {
  return { text: sql, values: [...params], rowMode: "array", queryMode: "extended" };
}
