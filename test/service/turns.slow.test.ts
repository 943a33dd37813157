import { setTimeout as sleep } from "node:timers/promises";
import { open } from "donewhen";
import { expect, test } from "vitest";
import { relay } from "../client/relay.ts";
import { serveApi } from "../support/api.ts";
import { served } from "./served.ts";

/** A run whose first claim has been read as `first`. The read is not over until `finishRead`, and the ticket is now `then`. */
async function midRead(first, then) {
  const service = await served();
  const desk = await serveApi(() => [{ id: 1, status: "open" }]);
  const run = await service.seal({
    sources: { desk: { http: desk.url, tables: { tickets: { get: "/tickets" } } } },
    done: [{ record: "desk.tickets", where: { id: 1 }, expect: { status: "hold" } }],
    never: undefined,
    allow: undefined,
    attempts: 2,
  });
  const finishRead = await new Promise((isAsked) => {
    desk.handle = () => new Promise((answer) => isAsked(() => answer([{ id: 1, status: first }])));
    void run.claim({}, "?wait=0", { "idempotency-key": "first" });
  });
  desk.handle = () => [{ id: 1, status: then }];
  return { ...service, run, finishRead };
}

test("a check is not answered from a read that began before it", async () => {
  const { owner, run, finishRead } = await midRead("hold", "open");
  expect((await owner("POST", `${run.path}/check?wait=0`)).body.error.code).toBe("claim_pending");
  const checked = owner("POST", `${run.path}/check`);
  await sleep(100).then(finishRead);
  expect((await checked).body.verdict).toBe("not_done");
  expect((await run.gate()).status).toBe(409);
});

test("nor is a claim under a new key, while one under the old key is the same claim", async () => {
  const { run, finishRead } = await midRead("open", "hold");
  expect((await run.claim({}, "?wait=0", { "idempotency-key": "first" })).status).toBe(202);
  const claimed = run.claim({}, "", { "idempotency-key": "second" });
  await sleep(100).then(finishRead);
  expect((await claimed).body).toMatchObject({ verdict: "done", attempt: 2 });
});

test.each([
  ["check", "hold", "open", "not_done"],
  ["claim", "open", "hold", "done"],
])("the library's %s waits on after it is refused its turn", async (call, first, then, verdict) => {
  const { url, tokens, run, finishRead } = await midRead(first, then);
  const hasty = await relay(url(), (request) => {
    request.url = request.url.replace(/wait=\d+/, "wait=0");
    if (request.method === "GET") finishRead();
  });
  const donewhen = await open({ url: hasty.url, token: call === "check" ? tokens.owner : run.token });
  expect((await donewhen[call](run.id)).verdict).toBe(verdict);
});
