import type { EventEmitter } from "node:events";
import pg from "pg";
import PgBoss from "pg-boss";
import { DonewhenError, messageOf } from "../../errors/donewhen-error.ts";
import type { Insert } from "../../ledger/ledger.ts";
import { sha256 } from "../../receipts/signature.ts";
import { postgresConfigs } from "../../sources/postgres/postgres-config.ts";
import { listen } from "./listen.ts";
import { type Job, jobKey, LANES, laneOf, type Queue } from "./queue.ts";
import { spaced } from "./spaced.ts";

const [SCHEMA, CHANNEL] = ["donewhen_queue", "donewhen_changes"];
// A worker renews its jobs' leases while it lives, so those of a dead one come back soon however long a job may take.
const [LEASE_SECONDS, RENEW_SECONDS] = [9, 2];
const [FOR_EVER, CONNECTIONS, QUERY_MILLIS] = [2 ** 31 - 1, 4, 60_000];
// Every worker hears of every job, and a batch of one costs the database as much as a full one.
const GATHER_MILLIS = 25;
// A job that is locked is being finished, and to wait for it could deadlock.
const RENEW = `UPDATE ${SCHEMA}.job SET started_on = now() WHERE (name, id) IN (
  SELECT name, id FROM ${SCHEMA}.job WHERE name = ANY($1) AND id = ANY($2::uuid[]) AND state = 'active' FOR UPDATE SKIP LOCKED)`;
const ANNOUNCE = `SELECT pg_notify('${CHANNEL}', run) FROM unnest($1::text[]) AS run`;
const BACKLOG = `SELECT count(*) FROM ${SCHEMA}.job WHERE name = $1 AND state < 'active' AND start_after < now()`;

/** The queue that any number of processes share, in the ledger's own database. */
export async function bossQueue(url: string, changes: EventEmitter, onError: (error: unknown) => void): Promise<Queue> {
  const config = await workingConfig(url);
  const pool = new pg.Pool({ ...config, max: CONNECTIONS, query_timeout: QUERY_MILLIS }).on("error", onError);
  const boss = await startBoss(pool, onError).catch(async (error: unknown) => {
    await pool.end();
    throw new DonewhenError(
      "home_unusable",
      `The queue cannot be set up in the schema ${SCHEMA}: ${messageOf(error)}.`,
    );
  });
  const [taken, closing] = [new Set<string>(), new AbortController()];
  const unannounced: string[] = [];
  const renewal = setInterval(
    () => taken.size > 0 && pool.query(RENEW, [LANES, [...taken]]).catch(onError),
    RENEW_SECONDS * 1000,
  );
  const wake = new Map<string, () => void>(
    LANES.map((lane) => [lane, spaced(() => changes.emit(lane), GATHER_MILLIS)]),
  );
  const hear = (names: string): void => {
    for (const name of names.split(" ")) (wake.get(name) ?? (() => changes.emit(name)))();
  };
  const listening = listen(config, CHANNEL, hear, closing.signal);
  const insertAndTell: Insert<Job> = async (query, jobs) => {
    const news = [...new Set(jobs.filter(({ at }) => at <= Date.now()).map(laneOf))].join(" ");
    // One statement for both, because every round trip here is made under the ledger's lock.
    const executeSql = (insert: string, values: unknown[]) =>
      query(`WITH queued AS (${insert}) SELECT pg_notify('${CHANNEL}', $${values.length + 1})`, [...values, news]);
    await boss.insert(jobs.map(rowOf), { db: { executeSql } });
  };

  return {
    async add({ insertLater }, jobs) {
      if (insertLater === undefined) throw new Error("this queue needs a ledger in PostgreSQL");
      if (jobs.length > 0) insertLater(insertAndTell, jobs);
    },
    announce(run) {
      if (unannounced.push(run) > 1) return;
      // Verdicts that were committed together are announced together.
      setImmediate(() => pool.query(ANNOUNCE, [unannounced.splice(0)]).catch(onError));
    },
    async schedule(jobs) {
      if (jobs.length > 0) await boss.insert(jobs.map(rowOf));
    },
    async take(lane, batchSize) {
      const rows = await boss.fetch<Job>(lane, { batchSize, priority: false });
      for (const { id } of rows) taken.add(id);
      return rows.map(({ data }) => data);
    },
    // Deleted, not completed: the ledger is the history.
    async finish(lane, jobs) {
      const ids = jobs.map(idOf);
      await boss.deleteJob(lane, ids);
      for (const id of ids) taken.delete(id);
    },
    backlog: async (lane) => Number((await pool.query(BACKLOG, [lane])).rows[0].count),
    async close() {
      clearInterval(renewal);
      closing.abort();
      await Promise.all([listening, boss.stop({ graceful: false })]);
      await pool.end();
    },
  };
}

/** `sslmode=prefer` is two ways to connect, of which the ledger has already found that one works. */
async function workingConfig(url: string): Promise<pg.ClientConfig> {
  const [first = {}, second] = postgresConfigs(url);
  if (second === undefined) return first;
  const client = new pg.Client(first).on("error", () => {});
  return client.connect().then(
    () => client.end().then(() => first),
    () => second,
  );
}

async function startBoss(pool: pg.Pool, onError: (error: unknown) => void): Promise<PgBoss> {
  const db = { executeSql: (text: string, values: unknown[]) => pool.query(text, values) };
  const boss = new PgBoss({ db, schema: SCHEMA, schedule: false, maintenanceIntervalSeconds: RENEW_SECONDS });
  boss.on("error", onError);
  // Processes that start together would deadlock over creating the queues' tables.
  const turn = (await pool.connect()).on("error", onError);
  try {
    await turn.query("SELECT pg_advisory_lock(hashtext($1))", [SCHEMA]);
    await boss.start();
    for (const name of LANES) await boss.createQueue(name);
    return boss;
  } catch (error) {
    await boss.stop({ graceful: false });
    throw error;
  } finally {
    turn.release(true);
  }
}

function rowOf(job: Job): PgBoss.JobInsert {
  const startAfter = job.at > Date.now() ? new Date(job.at) : undefined;
  return {
    id: idOf(job),
    name: laneOf(job),
    data: job,
    startAfter,
    expireInSeconds: LEASE_SECONDS,
    retryLimit: FOR_EVER,
  };
}

/** From its content, so that a job which is queued twice is there once. */
function idOf(job: Job): string {
  return sha256(jobKey(job)).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
