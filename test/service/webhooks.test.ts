import { createHmac } from "node:crypto";
import { renameSync } from "node:fs";
import { verifyReceipt } from "donewhen";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { HOLD, NOTE, params } from "../support/desk.ts";
import { CONTRACT, PATIENT, receiver, served } from "./served.ts";

test("a false completion is posted, signed, with one line for a chat tool", async () => {
  const { seal, owner, place } = await served();
  const { url, received } = await receiver();
  const done = [{ ...CONTRACT.done[0], name: "<!channel> on\nhold" }];
  const run = await seal({ notify: [`${url}/secret-path`], done });
  await run.claim({ status: "done", message: "All fine, @everyone" });
  await expect.poll(() => received.length, PATIENT).toBe(1);

  const { headers, text, body } = received[0];
  const { secret } = (await owner("GET", "/v1/webhook-secret")).body;
  expect(new Webhook(secret).verify(text, headers)).toMatchObject({ type: "run.verdict", data: await run.result() });
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
  const byHand = createHmac("sha256", Buffer.from(secret.slice(6), "base64"))
    .update(signed)
    .digest("base64");
  expect(headers["webhook-signature"]).toBe(`v1,${byHand}`);
  expect(body.text).toMatch(
    /^NOT DONE {2}late-delivery .*a false completion.* Failed: ‹!channel› on\\nhold \(run-\w+\)$/,
  );
  expect(place.stored()).not.toContain("secret-path");
});

test("a delivery is tried again under one id, across a restart, and a redirect is not followed", async () => {
  const { seal, restart } = await served();
  const flaky = await receiver((count) => (count === 0 ? 307 : 200));
  const gone = await receiver(() => 410);
  const run = await seal({ notify: [`${flaky.url}/hook`, gone.url] });
  await run.claim();
  await expect.poll(() => flaky.received.length, PATIENT).toBeGreaterThan(0);
  await restart();
  const outcomes = async () =>
    (await run.history()).webhooks.map(({ target, outcome }) => `${target} ${outcome}`).sort();
  await expect.poll(outcomes, PATIENT).toEqual(["0 delivered", "0 failed", "1 abandoned"]);
  const [first, second] = flaky.received;
  expect([second.path, second.headers["webhook-id"], second.text]).toEqual([
    "/hook",
    first.headers["webhook-id"],
    first.text,
  ]);
});

test("a verdict that drifts is withdrawn, keeps its first finding, and has a receipt", async () => {
  const { seal, exec, owner, reader } = await served();
  const { url, received } = await receiver();
  const run = await seal({ holds_for: "12s", notify: url, attempts: 3 });
  await exec(HOLD + NOTE);
  await run.claim();
  expect(await run.gate()).toMatchObject({ status: 200, body: { final: false } });
  await exec("UPDATE tickets SET status = 'solved' WHERE id = 20");
  await expect
    .poll(() => received.map(({ body }) => body.type).sort(), PATIENT)
    .toEqual(["run.drifted", "run.verdict"]);
  expect(await run.gate()).toMatchObject({ status: 409, body: { verdict: "not_done", final: true } });
  expect(await run.result()).toMatchObject({ verdict: "not_done", finding: "confirmed", drifted: true });
  const receipt = await reader("GET", `${run.path}/receipt`);
  const key = await reader("GET", "/v1/key");
  expect(JSON.stringify(await verifyReceipt(receipt.body, { key: key.body.pem }))).toContain('"drifted":true');
  const checked = await owner("POST", `${run.path}/check`);
  expect(checked.body).toMatchObject({ verdict: "not_done", finding: "confirmed", drifted: true });
});

test("neither others' later changes nor a failed read withdraw a verdict, and a hold ends only on a read", async () => {
  const { seal, exec, place, home } = await served();
  const run = await seal({ holds_for: "1500ms" });
  await exec(HOLD + NOTE);
  await run.claim();
  renameSync(place.path("desk.db"), place.path("away.db"));
  await exec("DELETE FROM comments WHERE id = 9", "away.db");
  const failedReads = async () =>
    (await home.ledger.history(run.id)).filter(({ body }) => body.includes('"readable":false')).length;
  await expect.poll(failedReads, PATIENT).toBeGreaterThan(6);
  expect(await run.gate()).toMatchObject({ status: 200, body: { final: false } });
  renameSync(place.path("away.db"), place.path("desk.db"));
  await expect.poll(async () => (await run.gate()).body, PATIENT).toMatchObject({ verdict: "done", final: true });
  expect((await run.history()).verdicts).toHaveLength(1);
});

test("the command line accepts holds_for and notify, and says that they need the service", async () => {
  const { place } = await served();
  const { warnings } = await place.seal(
    { ...CONTRACT, holds_for: "1h", notify: ["http://127.0.0.1/hook"] },
    { params },
  );
  expect(warnings).toEqual([
    expect.stringMatching(/holds_for needs the service/),
    expect.stringMatching(/notify needs the service/),
  ]);
  await expect(place.seal({ ...CONTRACT, notify: ["#support"] }, { params })).rejects.toThrow("notify takes URLs");
});
