import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { localRuns } from "../../src/run/local.ts";
import { Home } from "../../src/store/home.ts";
import { engagement } from "../delivery/engagement.ts";
import { project, ROOT } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { listening, overHttp, overStdio } from "./client.ts";

const ticket = (status) => ({ tickets: [{ id: 1, status }] });
const ON_HOLD = { name: "secret name", record: "db.tickets", expect: { status: "hold" }, hint: "Is it really over?" };
const CONTRACT = { task: "Help Ann.", sources: { db: { export: "db.json" } }, done: [ON_HOLD] };
const PEOPLE = {
  ada: { role: "Planner", cost: 0.0123, topics: [{ match: "sunday", answer: "Friday.", facts: "xq" }] },
};

async function sealed(changes = {}) {
  const place = project({ "db.json": ticket("open") });
  const run = await place.seal({ ...CONTRACT, ...changes });
  const desk = async () => {
    const home = await Home.open(place.home);
    onTestFinished(() => home.close());
    return localRuns(home).agent(run, { via: "mcp" });
  };
  return { place, run, desk, set: (status) => place.write("db.json", ticket(status)) };
}

test("the official client completes a run over stdio, and learns nothing but the hint on the way", async () => {
  const { place, run, set } = await sealed({ attempts: 2 });
  await run.check();
  const agent = await overStdio({ DONEWHEN_HOME: place.home, DONEWHEN_RUN: run.id, DONEWHEN_URL: "${DONEWHEN_URL}" });
  expect(await agent.tools()).toEqual(["get_task", "claim_done", "get_verdict", "check_reply"]);
  expect(await agent.call("get_task")).toMatchObject({ task: "Help Ann.", verdict: null, attempts_left: 2 });
  expect((await agent.call("claim_done", { state: "gave_up" })).error).toMatch("state");
  set("solved");
  expect(await agent.call("claim_done", { message: "Solved." })).toMatchObject({
    verdict: "not_done",
    feedback: "not done\n- Is it really over?",
    attempts_left: 1,
  });
  set("hold");
  expect(await agent.call("claim_done")).toMatchObject({ verdict: "done", final: true, attempt: 2 });
  expect(await agent.call("claim_done")).toMatchObject({ verdict: "done", attempt: 2 });
  expect(agent.heard()).not.toMatch(/secret name|hold|tickets/);
  expect(await run.check()).toMatchObject({ finding: "confirmed", attempt: 2, isolation: "none" });
});

test("the official client completes a scored run over HTTP, talking to the customer", async () => {
  const place = engagement({ people: PEOPLE });
  const run = await place.begin();
  const { url, token } = await listening(place, run.id);
  const post = async (headers) => (await fetch(url, { method: "POST", headers, body: "{}" })).status;
  expect(await post({})).toBe(401);
  expect(await post({ authorization: `Bearer ${token}`, origin: "https://example.com" })).toBe(403);

  const agent = await overHttp(url, token, "auto");
  expect((await agent.call("customer_who")).people).toEqual([{ name: "ada", role: "Planner" }]);
  expect((await agent.call("customer_ask", { person: "ada", text: "And on Sunday?" })).reply).toBe("Friday.");
  expect((await agent.call("customer_ask", { person: "bob", text: "Hello" })).error).toMatch("unknown_person");
  expect((await agent.call("customer_wait", { duration: "6h" })).time).toBe("day 1, 06:00");
  expect((await agent.call("customer_inbox")).messages).toEqual([]);
  expect((await agent.call("customer_pilot")).error).toMatch("pilot_refused");
  place.write("system.sh", `echo '{"value": 400}'`);
  expect((await agent.call("claim_done")).verdict).toBe("done");
  expect((await agent.call("customer_inbox")).error).toMatch("run_closed");
  expect(agent.heard()).not.toMatch(/0\.0123|xq|waste/);
  expect((await run.donewhen.check(run.id)).score).toMatchObject({ cost: 0.0123, facts_found: ["xq"] });
});

test("claims made at once, through two servers, do not exceed the attempts", async () => {
  const { desk, set, run } = await sealed();
  const desks = [await desk(), await desk()];
  await Promise.allSettled([...desks, ...desks].map((one) => one.claim({ status: "done" }, 20_000)));
  set("hold");
  await expect(desks[0].claim({ status: "done" }, 20_000)).rejects.toMatchObject({ code: "run_closed" });
  expect(await desks[1].standing(20_000)).toMatchObject({ verdict: "not_done", final: true, attempt: 1 });
  expect((await run.check()).attempt).toBe(1);
});

test("an unreadable record uses no attempt, and a slow verdict is fetched later", async () => {
  const { desk, set, place } = await sealed({ settle: "200ms" });
  const agent = await desk();
  place.write("db.json", "{ broken");
  expect(await agent.claim({ status: "done" }, 20_000)).toMatchObject({ verdict: "unknown", feedback: "" });
  set("hold");
  expect(await agent.claim({ status: "done" }, 0)).toMatchObject({ verdict: null, attempt: 1 });
  expect(await agent.standing(20_000)).toMatchObject({ verdict: "done", attempt: 1 });
});

test("a first claim after the timeout counts as timed out, and `feedback: names` names the check", async () => {
  const { desk, run } = await sealed({ timeout: "1ms", feedback: "names" });
  await sleep(5);
  expect((await (await desk()).claim({ status: "done" }, 20_000)).feedback).toMatch("secret name");
  expect(await run.check()).toMatchObject({ claim: "timed_out", finding: "crashed" });
});

test("without a run, or with a contract that requires isolation, it does not start", async () => {
  const { place, desk } = await sealed(lacksBubblewrap ? {} : { isolation: "required" });
  expect(await place.json(["mcp"])).toMatchObject({ code: 2, error: { message: expect.stringMatching("--run") } });
  expect((await place.json(["mcp", "--run", "run-1"])).error.code).toBe("unknown_run");
  if (!lacksBubblewrap) await expect(desk()).rejects.toMatchObject({ code: "isolation_unavailable" });
});

test.skipIf(lacksBubblewrap)("a sandboxed agent's claim is judged when it exits, and it has its customer", async () => {
  const place = engagement({ people: PEOPLE, attempts: 2, task: "Cut waste.", score: { hint: "Ask Ada." } });
  const { stdout, stderr } = await place.cli([
    ...["run", "c.json", "--json", "--", process.execPath],
    join(ROOT, "test/mcp/launched-agent.js"),
  ]);
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: "done",
    attempt: 2,
    isolation: "sandbox",
    message: "Ada said Friday.",
    score: { facts_found: ["xq"] },
  });
  expect(stderr).toContain("judged when you exit");
  expect(stderr).toContain("Cut waste.\n\nnot done\n- Ask Ada.");
});
