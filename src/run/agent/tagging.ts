// How an agent's writes come to bear its run's id in the journal.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";

/** What `tagged` needs of a client from a pool of `pg`. */
export interface PooledClient {
  query(text: string, values?: string[]): Promise<{ command: string }>;
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
  release(isBroken?: boolean): void;
}

/** The second form is never called. `pg` declares it last, and TypeScript infers `Client` only if both are here. */
export interface ClientPool<Client extends PooledClient> {
  readonly totalCount: number;
  connect(): Promise<Client>;
  connect(callback: never): void;
}

/** Whatever was started under a run shares this object, and so sees it emptied when the run ends. */
const current = new AsyncLocalStorage<{ run?: string }>();

/** Runs `work` in one transaction whose writes belong to `run`, by default the current one, and commits it. */
export async function tagged<Client extends PooledClient, Value>(
  pool: ClientPool<Client>,
  work: (client: Client) => Value | PromiseLike<Value>,
  run: string | undefined = currentRun(),
): Promise<Value> {
  if (run === undefined) {
    throw new DonewhenError(
      "usage",
      "There is no current run here. Call this before guard or withRun ends, or give the id.",
    );
  }
  requireId(run);
  // A single client may be in a transaction already, or be shared with another run.
  if (typeof pool?.totalCount !== "number")
    throw new DonewhenError("usage", "tagged takes a Pool of pg, not a client.");
  const client = await pool.connect();
  let isBroken = false;
  const markBroken = (): void => {
    isBroken = true;
  };
  // The pool does not listen to a client that it has lent, and a lost connection would end the process.
  client.on("error", markBroken);
  try {
    await client.query("BEGIN");
    // Local to the transaction: a setting of the session would pass to the connection's next user.
    await client.query("SELECT set_config('donewhen.run', $1, true)", [run]);
    const value = await work(client);
    // After an error that `work` caught, PostgreSQL answers COMMIT by rolling back, and reports no error.
    if ((await client.query("COMMIT")).command === "COMMIT") return value;
    throw new DonewhenError("usage", "A statement inside tagged failed and was caught, so nothing was committed.");
  } catch (error) {
    await client.query("ROLLBACK").catch(markBroken);
    throw error;
  } finally {
    client.off("error", markBroken);
    client.release(isBroken);
  }
}

/** The id of the run that this code works for: under `guard` or `withRun`, or in an agent that donewhen launched. */
export function currentRun(): string | undefined {
  return (current.getStore() ?? { run: process.env.DONEWHEN_RUN || undefined }).run;
}

/** Makes `run` the current one until `work` ends. A worker that it started must not go on writing in its name. */
export function withRun<Value>(run: string, work: () => Value | PromiseLike<Value>): Promise<Value> {
  requireId(run);
  const scope: { run?: string } = { run };
  return current.run(scope, async () => {
    try {
      return await work();
    } finally {
      scope.run = undefined;
    }
  });
}

export function hasJournal({ sources }: Contract): boolean {
  return sources.some(({ journal }) => journal !== undefined);
}

/** Tags a launched agent's connections. PgBouncer passes an application's name on, and refuses PGOPTIONS. */
export function taggingVariables(run: string): Record<string, string> {
  return { PGAPPNAME: `donewhen:${run}` };
}

function requireId(run: unknown): void {
  if (typeof run === "string" && /^run-[0-9a-f]+$/.test(run)) return;
  throw new DonewhenError("usage", "Name a run by its id, as in run.id.");
}
