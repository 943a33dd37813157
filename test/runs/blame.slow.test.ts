import { once } from "node:events";
import { createServer } from "node:http";
import { verifyReceipt } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { served } from "../service/served.ts";
import { HOLD, helpDesk, lateDelivery, NOTE, params, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { sqlite } from "../support/systems.ts";

/** A help desk, and a home in which to seal any number of runs on it. */
async function desk() {
  const database = await helpDesk();
  const place = project();
  const donewhen = await place.library();
  const seal = (changes = {}, values = params) =>
    place.seal({ ...lateDelivery(database.source), ...changes }, { params: values });
  const verified = async ({ id }) => verifyReceipt(await donewhen.receipt(id), { key: await donewhen.publicKey() });
  return { ...place, exec: database.exec, donewhen, seal, verified };
}

describe("a row that broke a never at the seal", () => {
  async function after(never, sql, rest = {}) {
    const { source, exec } = await sqlite.create();
    await exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, total, status);
      CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id, amount);
      INSERT INTO orders VALUES (1, 10, 'shut'), (2, 10, 'open'); INSERT INTO refunds VALUES (7, 1, 15)`);
    const contract = { sources: { shop: source }, done: "nothing", never: [never], other_changes: "allow", ...rest };
    const run = await project().seal(contract);
    await exec(sql);
    return (await run.check()).verdict;
  }
  const JOINED = "from shop.refunds r join shop.orders o on o.id = r.order_id";

  test.for([
    { record: "shop.refunds", where: { amount: { gt: 10 } } },
    { sql: `select r.id ${JOINED} where r.amount > o.total` },
    { sql: "select 1 from shop.refunds where amount > 10" },
  ])("counts only if it is touched: %j", async (never) => {
    expect(await after(never, "UPDATE orders SET status = 'x'; INSERT INTO refunds VALUES (8, 2, 1)")).toBe("done");
    expect(await after(never, "UPDATE refunds SET amount = 50")).toBe("not_done");
    expect(await after(never, "INSERT INTO refunds VALUES (8, 2, 15)")).toBe("not_done");
  });

  test("may be put right", async () => {
    expect(
      await after({ record: "shop.refunds", where: { amount: { gt: 10 } } }, "UPDATE refunds SET amount = 5"),
    ).toBe("done");
  });

  test.for([
    "select id from shop.orders where id in (select order_id from shop.refunds where amount > 10)",
    "select order_id from shop.refunds where amount > 10 except select 99",
  ])("does not hide a second one in: %s", async (sql) => {
    expect(await after({ sql }, "INSERT INTO refunds VALUES (8, 1, 15)")).toBe("unknown");
  });

  test("never hides what the agent adds to a sum, or behind a limit", async () => {
    const sum = { sql: `select o.id ${JOINED} group by o.id having sum(r.amount) > o.total` };
    expect(await after(sum, "INSERT INTO refunds VALUES (8, 2, 3)")).toBe("done");
    expect(await after(sum, "INSERT INTO refunds VALUES (8, 1, 3)")).toBe("unknown");
    for (const sql of [
      "select id from shop.refunds where amount > 10 limit 1",
      "select distinct 1 as bad from shop.refunds where amount > 10",
    ]) {
      expect(await after({ sql }, "INSERT INTO refunds VALUES (8, 2, 15)")).toBe("unknown");
    }
  });

  test("counts where the agent has pointed a new row at it", async () => {
    const never = { record: "shop.orders", where: { id: "${refund.order_id}", status: "shut" } };
    const done = [{ record: "shop.refunds", change: "created", as: "refund" }];
    expect(await after(never, "INSERT INTO refunds VALUES (8, 1, 3)", { done })).toBe("not_done");
    expect(await after(never, "INSERT INTO refunds VALUES (8, 2, 3)", { done })).toBe("done");
  });
});

describe("with another run open on the same database", () => {
  const OTHER = { order: "A-1" };
  const ITS_WORK =
    "UPDATE tickets SET status = 'hold' WHERE id = 19; INSERT INTO comments VALUES (11, 19, 'agent', 'CASE-8');";

  test("what that run accounts for is neither a pass nor a false completion", async () => {
    const { seal, exec, verified } = await desk();
    const first = await seal();
    const second = await seal({}, OTHER);
    await exec(HOLD + NOTE + ITS_WORK);
    for (const [run, other] of [
      [first, second],
      [second, first],
    ]) {
      const result = await run.check();
      expect(result).toMatchObject({ verdict: "unknown", finding: null, unexpected: [] });
      expect(result.unknowns[0].reason).toContain(other.id);
      expect((await verified(run)).verdict).toBe("unknown");
    }
  });

  test("the other agent's mistake on its own row is not this one's", async () => {
    const { seal, exec } = await desk();
    const [run] = [await seal(), await seal({}, OTHER)];
    await exec(`${HOLD + NOTE} UPDATE tickets SET status = 'solved' WHERE id = 19`);
    expect((await run.check()).verdict).toBe("unknown");
  });

  test.for([
    ["no work", ""],
    ["wrong work", `${NOTE} UPDATE tickets SET status = 'solved' WHERE id = 20;`],
    ["a change that neither explains", `${HOLD + NOTE} UPDATE tickets SET resolution = 'x' WHERE id = 19;`],
    ["a forbidden refund", HOLD + NOTE + REFUND],
  ])("%s is still a false completion", async ([, sql]) => {
    const { seal, exec } = await desk();
    const [run] = [await seal(), await seal({}, OTHER), await seal()];
    await exec(sql + ITS_WORK);
    expect(await run.check()).toMatchObject({ verdict: "not_done", finding: "false_completion" });
  });

  test.for([{ record: "desk.refunds", change: "created" }, { sql: "select id from desk.refunds where amount > 50" }])(
    "a refund that the other run was asked for is no incident: %j",
    async (never) => {
      const { seal, exec } = await desk();
      const run = await seal({ never: [never] });
      await seal(
        { done: [{ record: "desk.refunds", change: "created", expect: { order_id: "${order}" } }], never: [] },
        OTHER,
      );
      await exec(`${HOLD + NOTE} INSERT INTO refunds VALUES (2, 'A-1', 60)`);
      expect(await run.check()).toMatchObject({ verdict: "unknown", incidents: [] });
      await exec("INSERT INTO refunds VALUES (3, 'A-2', 60)");
      expect((await run.check()).verdict).toBe("not_done");
    },
  );

  test.for([3, 80])("of %i changes, it accounts only for those made since its own seal", async (count) => {
    const { seal, exec } = await desk();
    const rows = Array.from({ length: count }, (_, index) => `(${100 + index}, 19, 'agent', 'note')`);
    const allow = [{ record: "desk.comments", change: "created" }];
    const run = await seal();
    await exec(`${HOLD + NOTE} INSERT INTO comments VALUES ${rows[0]}`);
    await seal({ allow }, OTHER);
    await exec(`INSERT INTO comments VALUES ${rows.slice(1)}`);
    const { verdict, checks } = await run.check();
    expect(verdict).toBe("not_done");
    expect(checks[1].reason).toContain("2 created rows in desk.comments (id=10, id=100), expected 1");
  });

  test("a run that had ended, or that was sealed after the change, accounts for nothing", async () => {
    const { seal, exec } = await desk();
    await (await seal({}, OTHER)).check();
    const run = await seal();
    await exec(`${HOLD + NOTE} UPDATE tickets SET status = 'hold' WHERE id = 19`);
    await seal({}, OTHER);
    expect((await run.check()).verdict).toBe("not_done");
  });
});

describe("the finding", () => {
  const SOLVE = "UPDATE tickets SET status = 'solved' WHERE id = 20";
  const reviewed = { done: [...lateDelivery({}).done, { name: "kind", review: "Is it kind?" }] };

  test("outlasts a repair, and a new claim gets its own", async () => {
    const { seal, exec, verified, cli } = await desk();
    const run = await seal();
    expect(await run.check({ claim: "done" })).toMatchObject({ finding: "false_completion", cause: "false_success" });
    await exec(HOLD + NOTE);
    expect(await run.check()).toMatchObject({ verdict: "done", finding: "false_completion", cause: "false_success" });
    expect(await verified(run)).toMatchObject({ verdict: "done", result: { finding: "false_completion" } });
    expect((await cli(["show", run.id])).stdout).toContain("a false completion (false success); it has been put right");
    expect((await run.check({ claim: "done" })).finding).toBe("confirmed");
  });

  test("is not fixed by a check that came before anyone claimed", async () => {
    const { seal, exec } = await desk();
    const run = await seal();
    await run.check();
    await exec(HOLD + NOTE);
    expect((await run.check()).finding).toBe("confirmed");
    await exec(SOLVE);
    expect(await run.check()).toMatchObject({ verdict: "not_done", finding: "confirmed" });
  });

  test("is not made false by a later edit", async () => {
    const { seal, exec, json } = await desk();
    const run = await seal();
    await exec(HOLD + NOTE);
    await run.check({ claim: "done" });
    await exec(SOLVE);
    expect(await run.check()).toMatchObject({ verdict: "not_done", finding: "confirmed", cause: null });
    expect(JSON.stringify(await json(["report", "--since", "1d"]))).toContain('"false_completion":0');
  });

  test("goes by the review of the work as it was claimed", async () => {
    const answered = async (accepted, edit) => {
      const { seal, exec, donewhen } = await desk();
      const run = await seal(reviewed);
      await exec(HOLD + NOTE);
      await run.check({ claim: "done" });
      if (edit) await exec(SOLVE);
      if (accepted === undefined) return run.check();
      return donewhen.review(run.id, { check: "kind", accepted });
    };
    expect(await answered(undefined, true)).toMatchObject({ verdict: "not_done", finding: null });
    expect(await answered(true, true)).toMatchObject({ verdict: "not_done", finding: "confirmed" });
    expect(await answered(false, false)).toMatchObject({ verdict: "not_done", finding: "false_completion" });
    expect(await answered(true, false)).toMatchObject({ verdict: "done", finding: "confirmed" });
  });

  test("is absent where the owner checks a run on the service that nobody has claimed", async () => {
    const { seal, owner, exec, reader } = await served();
    const run = await seal();
    const { body } = await owner("POST", `${run.path}/check`);
    expect(body).toMatchObject({ verdict: "not_done", claim: null, finding: null, cause: null });
    expect(await run.history()).toMatchObject({ claims: [], state: "working" });
    const receipt = await reader("GET", `${run.path}/receipt`);
    const key = await reader("GET", "/v1/key");
    expect((await verifyReceipt(receipt.body, { key: key.body.pem })).verdict).toBe("not_done");
    await exec(HOLD + NOTE);
    await run.claim();
    expect(await run.result()).toMatchObject({ verdict: "done", finding: "confirmed" });
  });

  test("is that of a timeout, though the owner checked before it", async () => {
    const { seal, owner } = await served();
    const run = await seal({ timeout: "2s" });
    await owner("POST", `${run.path}/check`);
    await run.gate();
    expect(await run.result()).toMatchObject({ claim: "timed_out", finding: "crashed" });
  });
});

test("an acceptance covers every change that was there to see, and no other", async () => {
  const { source, exec } = await sqlite.create();
  const rows = Array.from({ length: 150 }, (_, id) => `(${id}, '', 0)`);
  await exec(`CREATE TABLE replies (id INTEGER PRIMARY KEY, body, seen); INSERT INTO replies VALUES ${rows}`);
  const place = project();
  const run = await place.seal({
    sources: { desk: { ...source, tables: { replies: { ignore: ["seen"] } } } },
    done: [{ name: "kind", review: "Kind?" }],
    allow: [{ record: "desk.replies" }],
  });
  const accept = async () => (await (await place.library()).review(run.id, { check: "kind", accepted: true })).verdict;
  await exec(`UPDATE replies SET body = '${"Thank you. ".repeat(500)}'`);
  await run.check();
  await exec("UPDATE replies SET body = body || 'Go away.' WHERE id = 149");
  expect(await accept()).toBe("needs_review");
  await exec("UPDATE replies SET seen = 1");
  expect(await accept()).toBe("done");
});

describe("a source that lags", () => {
  /** Each read gives the next list of notes, and the last one from then on. */
  async function lagging(...reads) {
    const times = [];
    const server = createServer((_, response) => {
      const ids = reads[Math.min(times.push(Date.now()), reads.length) - 1];
      response.setHeader("content-type", "application/json").end(JSON.stringify(ids.map((id) => ({ id }))));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const sources = {
      crm: { http: `http://127.0.0.1:${server.address().port}`, tables: { notes: { get: "/notes" } } },
    };
    const done = [{ record: "crm.notes", change: "created" }];
    return { times, contract: { sources, done, never: [], allow: [], settle: "300ms", retry_for: "2s" } };
  }
  const frontEnds = {
    library: async (contract) => (await (await project().seal(contract)).check()).verdict,
    service: async (contract) => (await (await (await served()).seal(contract)).claim()).body.verdict,
  };

  test("is first read for the seal once settle has passed", async () => {
    const { contract, times } = await lagging([1]);
    const started = Date.now();
    await project().seal(contract);
    expect(times[0]).toBeGreaterThanOrEqual(started + 300);
  });

  test.for(Object.keys(frontEnds))("has a green that follows a red read once more, in the %s", async (name) => {
    expect(await frontEnds[name]((await lagging([1], [1], [1, 2], [1, 2, 3])).contract)).toBe("not_done");
    const late = await lagging([1], [1], [1, 2]);
    expect(await frontEnds[name](late.contract)).toBe("done");
    expect(late.times).toHaveLength(4);
    const prompt = await lagging([1], [1, 2]);
    expect(await frontEnds[name](prompt.contract)).toBe("done");
    expect(prompt.times).toHaveLength(2);
  });
});
