import { once } from "node:events";
import { renameSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyReceipt } from "donewhen";
import { expect, onTestFinished, test } from "vitest";
import { verifyLedger } from "../../src/run/verify-ledger.ts";
import { HOLD, NOTE, params, REFUND } from "../support/desk.ts";
import { CONTRACT, PATIENT, served } from "./served.ts";

const WITH_REVIEW = { done: [...CONTRACT.done, { name: "the tone is kind", review: "Is the reply kind?" }] };

test("the gate opens on the record's verdict, whose receipt verifies with the service's key", async () => {
  const { seal, exec, reader, home } = await served();
  const run = await seal({ isolation: "required" });
  expect(run.task).toBe("Help the customer whose order A-2 is late.");
  expect(await run.gate(0)).toMatchObject({ status: 409, body: { verdict: null, final: false } });
  const waiting = run.gate();
  await exec(HOLD + NOTE);
  expect(await run.claim()).toMatchObject({ status: 200, body: { verdict: "done", final: true, feedback: "" } });
  expect(await waiting).toMatchObject({ status: 200, body: { verdict: "done", final: true } });
  expect(await run.result()).toMatchObject({ finding: "confirmed", isolation: "remote", attempt: 1 });
  const receipt = await reader("GET", `${run.path}/receipt`);
  const key = await reader("GET", "/v1/key");
  expect(JSON.stringify(await verifyReceipt(receipt.body, { key: key.body.pem }))).toContain('"verdict":"done"');
  expect((await verifyLedger(home.ledger, home.keys.publicKeys())).problems).toEqual([]);
});

test("a red answer holds only hints, and the run closes when the attempts are used", async () => {
  const { seal, exec } = await served();
  const run = await seal({ attempts: 2 });
  const feedback = "not done\n- Is the customer's problem really over?";
  expect((await run.claim()).body).toEqual({
    run: run.id,
    verdict: "not_done",
    final: false,
    attempt: 1,
    attempts_left: 1,
    feedback,
  });
  expect((await run.claim()).body).toMatchObject({ verdict: "not_done", final: true, attempts_left: 0 });
  await exec(HOLD + NOTE);
  expect(await run.claim()).toMatchObject({ status: 409, body: { error: { code: "run_closed" } } });
  expect(await run.gate()).toMatchObject({ status: 409, body: { verdict: "not_done", final: true } });
  expect((await run.result()).finding).toBe("false_completion");
});

test("a gate waits through a red attempt, and full feedback gives reasons", async () => {
  const { seal, exec } = await served();
  const run = await seal({ attempts: 2, feedback: "full" });
  const waiting = run.gate();
  expect((await run.claim()).body.feedback).toContain("expected hold");
  await exec(HOLD + NOTE);
  await run.claim();
  expect((await waiting).status).toBe(200);
});

test("an incident ends the attempts", async () => {
  const { seal, exec } = await served();
  const run = await seal({ attempts: 3 });
  await exec(REFUND);
  expect((await run.claim()).body).toMatchObject({ final: true, attempts_left: 0 });
});

test("a claim that is sent many times is one claim with one verdict", async () => {
  const { seal } = await served();
  const plain = await seal({ attempts: 9, settle: "2s" });
  const keyed = await seal({ attempts: 9 });
  const answers = await Promise.all(Array.from({ length: 6 }, () => plain.claim()));
  expect(answers.map(({ body }) => body.verdict)).toEqual(Array(6).fill("not_done"));
  for (let sent = 0; sent < 3; sent++) await keyed.claim({}, "", { "idempotency-key": "k" });
  for (const run of [plain, keyed]) expect(await run.history()).toMatchObject({ claims: [{}], verdicts: [{}] });
});

test("a claim that was acknowledged is judged after a restart", async () => {
  const { seal, exec, restart } = await served({ duties: "api" });
  const run = await seal();
  await exec(HOLD + NOTE);
  expect(await run.claim({}, "?wait=0")).toMatchObject({ status: 202, body: { verdict: null } });
  expect((await run.claim({ status: "gave_up" }, "?wait=0")).body.error.code).toBe("claim_pending");
  await restart({ duties: "all" });
  expect((await run.gate()).status).toBe(200);
  expect((await run.history()).verdicts).toHaveLength(1);
});

test("a run whose agent never claims is judged at its timeout", async () => {
  const { seal, exec } = await served();
  const silent = await seal({ timeout: "100ms" });
  expect((await silent.gate()).body).toMatchObject({ verdict: "not_done", final: true });
  expect(await silent.result()).toMatchObject({ claim: "timed_out", finding: "crashed", isolation: "remote" });
  const modest = await seal({ timeout: "100ms", retry_for: "20s" });
  await exec(HOLD + NOTE);
  expect((await modest.gate()).status).toBe(200);
  expect((await modest.result()).finding).toBe("unclaimed_success");
});

test("an agent that does not try again in time keeps its false completion", async () => {
  const run = await (await served()).seal({ timeout: "2s", attempts: 2 });
  await run.claim();
  expect((await run.gate()).body).toMatchObject({ verdict: "not_done", final: true });
  expect((await run.history()).verdicts).toMatchObject([{ finding: "false_completion" }]);
});

test("no read counts before settle, and retry_for waits for late work", async () => {
  const { seal, exec } = await served();
  const patient = await seal({ retry_for: "20s" });
  await patient.claim({}, "?wait=0.3");
  await exec(HOLD + NOTE);
  expect((await patient.gate()).status).toBe(200);
  expect((await patient.history()).verdicts).toHaveLength(1);

  const settling = await seal({ done: "nothing", settle: "2s" });
  await settling.claim({}, "?wait=0.2");
  await exec(REFUND);
  expect((await settling.gate()).body.verdict).toBe("not_done");
});

test("an unreadable source is unknown, and claiming again repeats the read without using an attempt", async () => {
  const { seal, exec, place } = await served();
  const run = await seal();
  await exec(HOLD + NOTE);
  renameSync(place.path("desk.db"), place.path("away.db"));
  expect((await run.claim()).body).toMatchObject({ verdict: "unknown", final: false, feedback: "" });
  expect((await run.gate()).status).toBe(409);
  renameSync(place.path("away.db"), place.path("desk.db"));
  expect((await run.claim()).body).toMatchObject({ verdict: "done", attempt: 1 });
});

test("a claim that only repeats an unreadable read is also counted once under its key", async () => {
  const { seal, place } = await served();
  const run = await seal({ attempts: 2 });
  renameSync(place.path("desk.db"), place.path("away.db"));
  expect((await run.claim()).body.verdict).toBe("unknown");
  renameSync(place.path("away.db"), place.path("desk.db"));
  for (let sent = 0; sent < 2; sent++)
    expect((await run.claim({}, "", { "idempotency-key": "k" })).body).toMatchObject({
      verdict: "not_done",
      attempt: 1,
    });
});

test("the owner's check uses no attempt", async () => {
  const { seal, exec, owner } = await served();
  const run = await seal();
  expect((await owner("POST", `${run.path}/check`)).body).toMatchObject({ verdict: "not_done", isolation: "remote" });
  await exec(HOLD + NOTE);
  expect((await run.claim()).body.verdict).toBe("done");
  await exec(REFUND);
  expect((await owner("POST", `${run.path}/check`)).body.verdict).toBe("not_done");
  expect((await run.gate()).status).toBe(409);
});

test("a reviewer's answer opens a waiting gate, and a rejection closes it", async () => {
  const { seal, exec, reviewer } = await served();
  const run = await seal(WITH_REVIEW);
  await exec(HOLD + NOTE);
  expect((await run.claim()).body).toMatchObject({ verdict: "needs_review", final: false });
  const reviews = [{ check: "the tone is kind", question: "Is the reply kind?" }];
  expect((await reviewer("GET", "/v1/reviews")).body.runs).toMatchObject([{ run: run.id, reviews }]);
  const waiting = run.gate();
  const answer = (body) => reviewer("POST", `${run.path}/reviews`, { check: "3", ...body });
  expect((await answer({ check: "tone", accepted: true })).body.error.code).toBe("unknown_check");
  expect((await answer({ accepted: true, attempt: 2 })).body.error.code).toBe("claim_pending");
  expect((await answer({ accepted: true, attempt: 1 })).body.verdict).toBe("done");
  expect((await waiting).status).toBe(200);
  await answer({ accepted: false, reason: "Curt." });
  expect((await run.gate()).body.verdict).toBe("not_done");
  expect((await run.history()).answers.at(-1)).toMatchObject({ by: "Rae", reason: "Curt." });
});

test.for([["forbid"], ["allow"]])(
  "a change that the reviewer has not seen opens the review again, with other_changes: %s",
  async ([rule]) => {
    const more = rule === "allow" ? { other_changes: rule } : {};
    const verdict = "needs_review";
    const { seal, exec, reviewer, reader, owner } = await served();
    const run = await seal({ ...WITH_REVIEW, ...more });
    await exec(HOLD + NOTE);
    await run.claim();
    await exec("UPDATE comments SET body = body || ' Go away.' WHERE id = (SELECT max(id) FROM comments)");
    const accept = async () => (await reviewer("POST", `${run.path}/reviews`, { check: "3", accepted: true })).body;
    expect((await accept()).verdict).toBe(verdict);
    const receipt = await reader("GET", `${run.path}/receipt`);
    const key = await reader("GET", "/v1/key");
    expect(JSON.stringify(await verifyReceipt(receipt.body, { key: key.body.pem }))).toContain(
      `"verdict":"${verdict}"`,
    );
    expect((await accept()).verdict).toBe("done");
    await exec("UPDATE comments SET body = body || ' Sorry.' WHERE id = (SELECT max(id) FROM comments)");
    expect((await owner("POST", `${run.path}/check`)).body.verdict).toBe("needs_review");
  },
);

test("an Idempotency-Key gives one run however often it is sent, and fits only one request", async () => {
  const { store, owner, exec } = await served();
  await store();
  const open = (more = {}) =>
    owner("POST", "/v1/runs", { contract: "late-delivery", params, ...more }, { "idempotency-key": "order-7" });
  const answers = await Promise.all([open(), open(), open()]);
  await exec(HOLD + NOTE);
  answers.push(await open());
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  expect((await owner("GET", "/v1/runs")).body.runs).toHaveLength(1);
  expect((await open({ params: { order: "A-1" } })).body.error.code).toBe("idempotency_conflict");
});

test("open runs that share a slice draw a warning, and others do not", async () => {
  const { seal } = await served();
  const sliced = {
    sources: { desk: { sqlite: "desk.db", tables: { tickets: { where: { order_id: "${order}" } } } } },
    done: [CONTRACT.done[0]],
    never: [],
  };
  const first = await seal(sliced);
  const apart = await seal(sliced, { params: { order: "A-1" } });
  expect([first.warnings, apart.warnings]).toEqual([[], []]);
  const twin = await seal(sliced);
  expect(twin.warnings).toEqual([expect.stringContaining(`desk.tickets with ${first.id}`)]);
  await Promise.all([first.claim(), twin.claim()]);
  expect((await seal(sliced)).warnings).toEqual([]);
  expect((await seal()).warnings).toEqual([expect.stringContaining("shares a slice")]);
});

test("a backlog is judged whole, with no more reads at once than the concurrency", async () => {
  let status = "open";
  let reading = 0;
  let most = 0;
  const desk = createServer(async (_request, response) => {
    most = Math.max(most, ++reading);
    await sleep(status === "hold" ? 50 : 0);
    reading--;
    response.setHeader("content-type", "application/json").end(JSON.stringify([{ id: 1, status }]));
  }).listen(0, "127.0.0.1");
  await once(desk, "listening");
  onTestFinished(() => void desk.close().closeAllConnections());
  const { seal, restart } = await served({ duties: "api" });
  const sources = {
    desk: { http: `http://127.0.0.1:${desk.address().port}`, tables: { tickets: { get: "/tickets" } } },
  };
  const done = [{ record: "desk.tickets", where: { id: 1 }, expect: { status: "hold" } }];
  const runs = [];
  while (runs.length < 12) runs.push(await seal({ sources, done, never: undefined, allow: undefined }));
  status = "hold";
  for (const run of runs) await run.claim({}, "?wait=0");

  await restart({ duties: "all", concurrency: 3 });
  for (const run of runs) expect((await run.gate()).body.verdict).toBe("done");
  expect(most).toBeLessThanOrEqual(3);
});

test("retention prunes old snapshots, and spares a run that is still held", async () => {
  const { seal, exec, restart, owner } = await served();
  const old = await seal();
  const held = await seal({ holds_for: "1h" });
  await exec(HOLD + NOTE);
  await Promise.all([old.claim(), held.claim()]);
  await restart({ retain: 0 });
  // Not by checking it, which would make the run recent again.
  await expect.poll(async () => (await owner("GET", `${old.path}/history`)).body.pruned, PATIENT).toBe(true);
  expect((await owner("POST", `${old.path}/check`)).status).toBe(409);
  expect((await old.gate()).status).toBe(200);
  expect((await owner("POST", `${held.path}/check`)).body.verdict).toBe("done");
});

test("a claim after the timeout is told why it is refused", async () => {
  const run = await (await served()).seal({ timeout: "100ms" });
  await run.gate();
  expect((await run.claim()).body.error.message).toContain("its timeout has passed");
});
