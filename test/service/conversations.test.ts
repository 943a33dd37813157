import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { prune } from "../../src/run/index.ts";
import { serveApi } from "../support/api.ts";
import { HOLD, REFUND } from "../support/desk.ts";
import { signedIn } from "../web/visitor.ts";
import { PATIENT, receiver, served } from "./served.ts";

const POLICY = { done: undefined, allow: [{ record: "desk.tickets", fields: ["status"] }] };
const HELLO = { messages: [{ role: "assistant", content: "Hello!" }] };

async function conversation(keys = {}, options = {}) {
  const service = await served(options);
  const run = await service.seal({ ...POLICY, ...keys });
  const turnAs = (token, body = HELLO) => service.as(token)("POST", `${run.path}/turns`, body);
  const turn = async (body?) => (await turnAs(service.tokens.owner, body)).body;
  return { ...service, run, turnAs, turn };
}

test("a run's token hears only status and feedback, and no lesser token takes a turn", async () => {
  const { run, turnAs, turn, exec, tokens, seal } = await conversation();
  expect(await turn()).toEqual({ run: run.id, status: "pass", problems: [], feedback: "" });
  await exec(REFUND);
  const { body, text } = await turnAs(run.token);
  expect(body).toEqual({ status: "fail", feedback: expect.stringContaining("forbidden") });
  expect(text).not.toMatch(/refund/);
  for (const token of [tokens.reader, tokens.reviewer, (await seal(POLICY)).token]) {
    expect((await turnAs(token)).status).toBe(403);
  }
});

test("the pages show a turn as text, and no verdict that a turn has withdrawn", async () => {
  const service = await conversation({
    never: [{ name: "<b>no refund</b>", record: "desk.refunds", change: "created" }],
  });
  const { run, turn, exec } = service;
  await run.claim();
  await exec(REFUND);
  await turn();
  const { send: get } = await signedIn(service.url(), service.tokens.reader);
  const { text } = await get(`/runs/${run.id}`);
  expect(text).toMatch(/has gone on since its last verdict.*Turn 1: <b>fail<\/b>.*never: &(?:lt|#60);b/s);
  expect((await get("/runs?result=done")).text).not.toContain(run.id);
  expect((await get("/runs?result=open")).text).toContain(run.id);
});

test("turns need no worker, use no attempt and open no gate", async () => {
  const { run, turn, as } = await conversation({}, { duties: "api" });
  expect([(await turn()).status, (await turn()).status]).toEqual(["pass", "pass"]);
  expect(await run.gate(0)).toMatchObject({ status: 409, body: { verdict: null, state: "working" } });
  expect((await as(run.token)("GET", `${run.path}/claim`)).body).toMatchObject({ attempt: 0, attempts_left: 1 });
  expect(await run.history()).toMatchObject({ claims: [], verdicts: [], turns: [{ status: "pass" }, {}] });
});

test("a wrong refund after a green verdict shuts the gate, and is announced once", async () => {
  const hook = await receiver();
  const { run, turn, exec, reader } = await conversation({ notify: [hook.url] });
  expect((await run.claim({ message: "Hello!" })).body.verdict).toBe("done");
  expect((await run.gate(0)).status).toBe(200);
  await exec(REFUND);
  expect(await turn()).toMatchObject({ status: "fail", problems: [{ kind: "never", name: "no refund" }] });
  expect(await run.gate(0)).toMatchObject({ status: 409, body: { verdict: null, final: false, reopened: true } });
  expect((await run.result()).verdict).toBeNull();
  const { payload } = (await reader("GET", `${run.path}/receipt`)).body;
  expect(JSON.parse(Buffer.from(payload, "base64").toString()).predicateType).toContain("seal");

  await exec("DELETE FROM refunds");
  expect((await turn()).status).toBe("fail");
  expect((await run.claim()).body).toMatchObject({ verdict: "not_done", final: true });
  expect(await run.result()).toMatchObject({ finding: "false_completion", incidents: [{ earlier: true }] });
  const types = () => hook.received.map(({ body }) => body.type).sort();
  await expect.poll(types, PATIENT).toEqual(["run.turn", "run.verdict", "run.verdict"]);
  expect(hook.received.find(({ body }) => body.type === "run.turn").body).toMatchObject({
    text: expect.stringContaining("an incident. Failed: never: no refund"),
    data: { run: run.id, turn: 1, incidents: [{ name: "no refund" }] },
  });
  const { text } = await reader("GET", "/metrics");
  expect(text).toContain('donewhen_turn_incidents_total{contract="late-delivery"} 1');
  expect(text).toContain('donewhen_turns_total{contract="late-delivery",status="fail"} 2');
});

test("a turn that cannot read the record shuts the gate too", async () => {
  const { run, turn, place } = await conversation();
  await run.claim();
  renameSync(place.path("desk.db"), place.path("hidden.db"));
  expect(await turn()).toMatchObject({ status: "unknown", problems: [{ kind: "unreadable" }, { name: "desk" }] });
  expect((await run.gate(0)).status).toBe(409);
});

test("a conversation may be claimed after each reply, and only a red claim uses up an attempt", async () => {
  const { run, turn, exec, owner } = await conversation();
  for (const _ of [1, 2, 3]) {
    expect((await turn()).status).toBe("pass");
    expect((await run.gate(0)).status).toBe(409);
    expect((await run.claim()).body.verdict).toBe("done");
    expect((await run.gate(0)).status).toBe(200);
  }
  await turn();
  await exec("UPDATE tickets SET order_id = order_id || '!'");
  expect((await run.claim()).body).toMatchObject({ verdict: "not_done", final: true });
  await exec("UPDATE tickets SET order_id = rtrim(order_id, '!')");
  expect((await turn()).status).toBe("pass");
  expect((await run.claim()).body.error.code).toBe("run_closed");
  expect((await owner("POST", `${run.path}/check`, {})).body.verdict).toBe("done");
});

test("a green read that a turn has overtaken is read again", async () => {
  const desk = await serveApi(() => [{ id: 1, status: "open" }]);
  const sources = { desk: { http: desk.url, tables: { tickets: { get: "/tickets" } } } };
  const { run, turn } = await conversation({ sources, never: undefined });
  const finishRead = await new Promise((isAsked) => {
    desk.handle = () => new Promise((answer) => isAsked(() => answer([{ id: 1, status: "open" }])));
    void run.claim({}, "?wait=0");
  });
  desk.handle = () => [{ id: 1, status: "open" }, { id: 2 }];
  expect((await turn()).status).toBe("fail");
  finishRead();
  expect((await run.gate()).body.verdict).toBe("not_done");
});

test("turns at once are all recorded, and their incident once", async () => {
  const { run, turn, exec } = await conversation();
  await exec(REFUND);
  const turns = await Promise.all([1, 2, 3, 4, 5, 6].map((count) => turn({ message: `Reply ${count}` })));
  expect(turns.map(({ status }) => status)).toEqual(Array(6).fill("fail"));
  await run.claim();
  expect((await run.history()).turns).toHaveLength(6);
  expect((await run.result()).incidents).toHaveLength(1);
});

test("each turn of a conversation starts its timeout anew, but an agent with a task cannot put it off", async () => {
  const { run, turnAs, seal, as } = await conversation({ timeout: "2s" });
  const task = await seal({ timeout: "2s" });
  for (const _ of [1, 2, 3, 4, 5]) {
    await Promise.all([turnAs(run.token), as(task.token)("POST", `${task.path}/turns`, {}), sleep(500)]);
  }
  expect((await run.claim()).body.verdict).toBe("done");
  await expect.poll(task.result, PATIENT).toMatchObject({ claim: "timed_out" });
});

test("a conversation that goes on after a green verdict and falls silent is checked again", async () => {
  const { run, turn, exec } = await conversation({ timeout: "1s" });
  await run.claim();
  await exec(HOLD);
  await turn();
  expect((await run.gate()).status).toBe(200);
  expect((await run.history()).verdicts).toMatchObject([{ changes: [] }, { changes: [{}], finding: "confirmed" }]);
});

test("a pruned run takes no turn", async () => {
  const { run, turn, home } = await conversation();
  await run.claim();
  await prune(home, { olderThan: 0, open: false, dryRun: false });
  expect((await turn()).error.code).toBe("run_closed");
});

test("a record that may lag for longer than a customer waits accuses nobody", async () => {
  const { run, turn, exec, restart } = await conversation({ retry_for: "1h" });
  await exec("UPDATE tickets SET order_id = 'A-9' WHERE id = 20");
  const waiting = turn();
  await expect.poll(async () => (await run.history()).turns, PATIENT).toHaveLength(1);
  // A service that stops ends the wait, as its limit does.
  await restart();
  const reason = expect.stringContaining("catching up");
  expect(await waiting).toMatchObject({ status: "unknown", problems: [{ kind: "change", status: "unknown", reason }] });
});
