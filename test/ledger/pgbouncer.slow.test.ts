import { describe, expect, onTestFinished, test } from "vitest";
import { PATIENT, receiver, served } from "../service/served.ts";
import { connectTo } from "../support/connections.ts";
import { HOLD, helpDesk, lateDelivery, NOTE, params } from "../support/desk.ts";
import { behindPgBouncer } from "../support/pgbouncer.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { postgres } from "../support/systems.ts";

const LEFT_BEHIND = `
  SELECT 'setting ' || name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
  UNION ALL SELECT 'channel ' || channel FROM pg_listening_channels() AS channel
  UNION ALL SELECT 'statement ' || name FROM pg_prepared_statements
  UNION ALL SELECT 'cursor ' || name FROM pg_cursors WHERE is_holdable
  UNION ALL SELECT 'table ' || relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
  UNION ALL SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`;

/** With a `size` of one, any need for a second connection would hang. */
async function pooled(direct: string, size: number) {
  const place = await behindPgBouncer(direct, size);

  /** Holds every connection of the pool at once, so that each is looked at. */
  async function leftBehind() {
    const clients = await Promise.all(Array.from({ length: size }, () => connectTo("postgres", place)));
    for (const client of clients) await client.exec("BEGIN");
    const found = await Promise.all(clients.map((client) => client.rows(LEFT_BEHIND)));
    for (const client of clients) await client.exec("ROLLBACK").finally(client.close);
    return found.flat(2);
  }
  return { place, leftBehind };
}

describe.skipIf(postgres.skip || lacks("pgbouncer")).for([1, 3])("behind PgBouncer with a pool of %i", (size) => {
  const emptyDatabase = async () => pooled((await postgres.create()).place, size);

  test("a leak would be seen", async () => {
    const { place, leftBehind } = await emptyDatabase();
    const client = await connectTo("postgres", place);
    await client.exec("SET jit = off; LISTEN news; SELECT pg_advisory_lock(7)").finally(client.close);
    expect(await leftBehind()).toEqual(["setting jit", "channel news", "lock 7"]);
  });

  test("commands move a home, seal at once, check, evaluate, rotate and prune, and leave nothing behind", {
    timeout: 120_000,
  }, async () => {
    const { place, leftBehind } = await emptyDatabase();
    const desk = await helpDesk(postgres);
    // Too large for one part of a snapshot.
    await desk.exec("CREATE TABLE big AS SELECT n AS id, repeat(md5(n::text), 30) FROM generate_series(1, 1500) AS n");
    const source = await pooled(desk.place, size);
    const { json, cli } = project({ "c.done.yaml": lateDelivery({ postgres: source.place }) });
    const env = { DONEWHEN_DATABASE_URL: place };
    const given = ["c.done.yaml", "--param", `order=${params.order}`];
    const moved = await json(["seal", ...given]);
    expect(await cli(["ledger", "move"], env)).toMatchObject({ code: 0 });

    const others = await Promise.all([1, 2].map(() => json(["seal", ...given], env)));
    const evaluated = await cli(["eval", ...given, "--repeat", "2", "--reset", "true", "--", "true"], env);
    expect(evaluated).toMatchObject({ code: 0, stdout: expect.stringMatching(/\b0(?:\/| of )2\b/) });
    await desk.exec(HOLD + NOTE);
    const checked = await Promise.all([moved, ...others].map(({ run }) => json(["check", run], env)));
    expect(checked.map(({ verdict }) => verdict)).toEqual(["done", "done", "done"]);
    for (const args of [["key", "--rotate"], ["prune", "--older-than", "0"], ["list"], ["ledger", "verify"]]) {
      expect(await cli(args, env)).toMatchObject({ code: 0 });
    }
    expect([await leftBehind(), await source.leftBehind()]).toEqual([[], []]);
  });

  test("workers that start together on a new database judge every claim, and leave nothing behind", {
    timeout: 120_000,
  }, async () => {
    const { place, leftBehind } = await emptyDatabase();
    const machines = [project(), project()];
    const workers = machines.map(({ start }) => start(["worker"], { DONEWHEN_DATABASE_URL: place }));
    onTestFinished(() => void workers.map(({ child }) => child.kill("SIGKILL")));
    const { seal, home } = await served({ system: { create: async () => ({ place }) }, duties: "api" });
    const desk = await helpDesk(postgres);
    const { url, received } = await receiver();
    const { sources } = lateDelivery({ postgres: (await pooled(desk.place, size)).place });
    const runs = [];
    while (runs.length < 6) runs.push(await seal({ sources, notify: url }));
    await desk.exec(HOLD + NOTE);
    const answers = await Promise.all(runs.map((run) => run.claim({ status: "done" }, "?wait=60")));
    expect(answers.map(({ body }) => body.verdict)).toEqual(runs.map(() => "done"));
    await expect.poll(() => received.length, PATIENT).toBe(runs.length);

    await home.tokenStore?.put("client", "sealed");
    expect(await home.tokenStore?.read("client")).toMatchObject({ sealed: "sealed" });
    expect(await leftBehind()).toEqual([]);
    for (const { child } of workers) child.kill("SIGTERM");
    for (const { ended } of workers) expect(await ended).toMatchObject({ code: 0 });
    expect(await leftBehind()).toEqual([]);
  });
});
