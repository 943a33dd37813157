import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { readEvent } from "../../src/front/hooks/event.ts";
import { hostNamed } from "../../src/front/hooks/hosts.ts";
import { hooked } from "./hooked.ts";

const SERVER = { background_tasks: [{ id: "a", type: "shell", status: "running", command: "npm run dev" }] };

function stopWith(work, words) {
  const payload = { session_id: "A", hook_event_name: "Stop", last_assistant_message: words, ...work };
  return readEvent(hostNamed("claude-code"), Readable.from([Buffer.from(JSON.stringify(payload))]));
}

test.for([
  ["a subagent", { background_tasks: [{ id: "a", type: "subagent", status: "running" }] }, "Done."],
  ["a wake-up", { session_crons: [{ id: "a", recurring: false }] }, "Done."],
  ["a command", SERVER, "I started the build, and am waiting for it."],
])("stops that wait for %s are no claims", async ([, work, words]) => {
  const { sealed, stop, standing } = await hooked();
  const run = await sealed();
  for (const _ of [1, 2, 3]) expect(await stop(run, await stopWith(work, words))).toEqual({});
  expect(await standing(run)).toBeUndefined();
  expect((await stop(run)).decision).toBe("block");
});

test.for([
  [SERVER, "Done. The server is still running."],
  [SERVER, "Done. Waiting for your feedback."],
  [{ session_crons: [{ id: "a", recurring: true }] }, "Done."],
])("an agent that finishes beside work that never ends is judged: %j %s", async ([work, words]) => {
  const { sealed, stop } = await hooked();
  expect((await stop(await sealed(), await stopWith(work, words))).decision).toBe("block");
});

test("beside a server, words that cannot be read get a verdict and cost no attempt", async () => {
  const { sealed, stop, standing, setStatus } = await hooked();
  const run = await sealed();
  const unclear = await stopWith(SERVER, "Der Server läuft.");
  for (const _ of [1, 2, 3]) expect(await stop(run, unclear)).toEqual({});
  expect(await standing(run)).toMatchObject({ verdict: "not_done", finding: null });
  expect((await stop(run)).decision).toBe("block");
  setStatus("hold");
  await stop(run, unclear);
  expect((await standing(run)).verdict).toBe("done");
});
