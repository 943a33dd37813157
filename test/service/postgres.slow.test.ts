import { describe, expect, onTestFinished, test } from "vitest";
import { tryService } from "../../scripts/try-service/try-service.js";
import { startService } from "../../src/front/service/start.ts";
import { Home } from "../../src/store/home.ts";
import { HOLD, helpDesk, NOTE } from "../support/desk.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";
import { CONTRACT, PATIENT, receiver, served } from "./served.ts";

async function addWorker(databaseUrl) {
  const home = await Home.open(temporaryFolder(), undefined, databaseUrl);
  const worker = await startService(home, { duties: "work", logLevel: "silent" });
  onTestFinished(() => worker.stop().then(() => home.close()));
}

describe.skipIf(postgres.skip)("on PostgreSQL", () => {
  test("workers with homes of their own judge claims and timeouts, hold verdicts and send webhooks", async () => {
    const { seal, home } = await served({ system: postgres, duties: "api" });
    const desk = await helpDesk(postgres);
    const { url, received } = await receiver();
    const sources = { desk: { ...desk.source, tables: CONTRACT.sources.desk.tables } };
    const run = await seal({ sources, notify: url, holds_for: "20s" });
    const silent = await seal({ sources, timeout: "100ms" });
    await desk.exec(HOLD + NOTE);
    expect((await run.claim({}, "?wait=0")).status).toBe(202);
    await Promise.all([addWorker(home.databaseUrl), addWorker(home.databaseUrl)]);
    expect([(await run.gate()).status, (await silent.gate()).status]).toEqual([200, 200]);
    await desk.exec("UPDATE tickets SET status = 'open'");
    await expect
      .poll(() => received.map(({ body }) => body.type).sort(), PATIENT)
      .toEqual(["run.drifted", "run.verdict"]);
    expect((await silent.history()).verdicts).toMatchObject([{ claim: "timed_out" }]);
  });

  test("jobs that the queue has lost are rebuilt from the ledger", async () => {
    const { seal, home } = await served({ system: postgres, duties: "api" });
    const run = await seal();
    await run.claim({}, "?wait=0");
    const lost = await home.ledger.transaction(({ query }) => query("DELETE FROM donewhen_queue.job RETURNING id"));
    expect(lost.rows).toHaveLength(1);
    await addWorker(home.databaseUrl);
    expect((await run.gate()).body).toMatchObject({ verdict: "not_done", final: true });
  });

  test("no contract may read the service's own database", async () => {
    const { store, home } = await served({ system: postgres });
    const { body } = await store({
      sources: { desk: { postgres: home.databaseUrl.replace("127.0.0.1", "localhost") } },
    });
    expect(body.error.message).toContain("own database");
  });

  test("each claim gets one right verdict while a worker is killed and the database crashes", {
    timeout: 240_000,
  }, async () => {
    const report = await tryService({ runs: 40, killEvery: 15 });
    expect(report).toMatchObject({ acknowledged: 40, faults: [], restarts: 1, kills: 2 });
  });
});
