import { expect, test } from "vitest";
import { DonewhenError } from "../../src/core/errors.ts";
import { toolResult } from "../../src/front/mcp/tools.ts";
import { revokeToken } from "../../src/front/service/tokens.ts";
import { localRuns } from "../../src/run/local.ts";
import { remoteRuns } from "../../src/run/remote.ts";
import { receiver, served } from "../service/served.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { overHttp, overStdio } from "./client.ts";

const WAYS = {
  "the service's route, as in 2025": (url, token) => overHttp(`${url}/mcp`, token),
  "the service's route, in the newest revision": (url, token) => overHttp(`${url}/mcp`, token, { pin: "2026-07-28" }),
  "stdio with a URL and a token": (url, token) =>
    overStdio({ DONEWHEN_URL: `${url}/`, DONEWHEN_TOKEN: token }, [], "auto"),
};

test.each(Object.keys(WAYS))("the official client completes a run through %s", async (way) => {
  const { seal, url, exec } = await served();
  const run = await seal({ attempts: 2 });
  const agent = await WAYS[way](url(), run.token);
  expect(await agent.tools()).toEqual(["get_task", "claim_done", "get_verdict", "check_reply"]);
  expect((await agent.call("get_task")).task).toBe("Help the customer whose order A-2 is late.");
  expect((await agent.call("claim_done")).feedback).toBe("not done\n- Is the customer's problem really over?");
  await exec(HOLD + NOTE);
  expect(await agent.call("claim_done", { message: "On hold." })).toMatchObject({ verdict: "done", attempt: 2 });
  expect((await agent.call("claim_done", { message: "Again." })).error).toMatch("run_closed");
  expect((await agent.call("get_verdict")).verdict).toBe("done");
  expect(agent.heard()).not.toMatch(/ticket|carrier|refund/);
  expect((await run.gate()).status).toBe(200);
  expect(await run.result()).toMatchObject({ isolation: "remote", message: "On hold." });
});

test("the route takes a run's token and no other, and no batch, large body or other site", async () => {
  const { seal, as, tokens, home } = await served({ maxBody: 4096 });
  const run = await seal();
  const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const status = async (token, body = list, more = {}) =>
    (await as(token)("POST", "/mcp", body, { ...headers, ...more })).status;
  expect(await status(run.token)).toBe(200);
  expect(await status(undefined)).toBe(401);
  for (const token of Object.values(tokens)) expect(await status(token)).toBe(403);
  expect(await status(run.token, list, { origin: "https://example.com" })).toBe(403);
  expect(await status(run.token, [list, list])).toBe(400);
  expect(await status(run.token, "{")).toBe(400);
  expect(await status(run.token, { ...list, padding: "x".repeat(5000) })).toBe(413);
  expect((await as(run.token)("GET", "/mcp")).status).toBe(405);
  await revokeToken(home.ledger, run.id);
  expect(await status(run.token)).toBe(401);
});

test("a wrong token, run or address is named, and a service's run is not judged beside it", async () => {
  const { seal, url, tokens, home, place } = await served();
  const { id, token } = await seal();
  const refusal = async (held, ...flags) =>
    (await place.cli(["mcp", ...flags], { DONEWHEN_URL: url(), DONEWHEN_TOKEN: held })).stderr;
  expect(await refusal(tokens.owner)).toContain("An agent gets no other");
  expect(await refusal(token, "--run", "run-1")).toContain("not of run-1");
  await expect(localRuns(home).agent({ id }, { via: "mcp" })).rejects.toThrow("belongs to a service");

  const stranger = await receiver((count) => (count === 0 ? 502 : 404));
  const desk = await remoteRuns({ url: stranger.url, token }).agent({ id });
  await expect(desk.claim({ status: "done" }, 0)).rejects.toThrow("donewhen service's own address");
  const [first, second] = stranger.received.map(({ headers }) => headers["idempotency-key"]);
  expect([first, second]).toEqual([expect.any(String), first]);
});

test("a fault of donewhen's own tells the agent nothing of the contract", async () => {
  const faults = [];
  const fault = new DonewhenError("unknown_field", "desk.tickets has no field status");
  const result = await toolResult(faults.push.bind(faults), () => Promise.reject(fault));
  expect([result.isError, faults]).toEqual([true, [fault]]);
  expect(JSON.stringify(result)).not.toContain("tickets");
});
