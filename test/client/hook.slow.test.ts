import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CONTRACT, served } from "../service/served.ts";
import { HOLD, NOTE, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { relay } from "./relay.ts";

const SETTINGS = '{ "model":   "x" }';

async function hooked(host = "claude-code") {
  const service = await served();
  const here = project({ ".claude/settings.local.json": SETTINGS, ".claude/settings.json": SETTINGS });
  await service.store();
  const trouble: { answer?: [number, string] } = {};
  const { url } = await relay(service.url(), () => trouble.answer);
  const env = { DONEWHEN_URL: url, DONEWHEN_TOKEN: service.tokens.owner };
  const installing = await here.cli(["hook", "install", host, CONTRACT.name, "--param", "order=A-2", "--json"], env);
  const installed = JSON.parse(installing.stdout);
  expect(installed).toMatchObject({ attempts: 3 });
  /** As a host runs it, with none of donewhen's variables. */
  async function stop(event = {}) {
    const child = spawn(installed.command, { shell: true, cwd: here.workspace, env: { PATH: process.env.PATH } });
    child.stdin.end(JSON.stringify({ session_id: "s1", ...event }));
    return JSON.parse(await text(child.stdout));
  }
  const history = async () => (await service.reader("GET", `/v1/runs/${installed.run}/history`)).body;
  return { service, here, installed, trouble, stop, history };
}

test("a hook sends the agent back until the service says done, and holds only its run's token", async () => {
  const { service, here, installed, stop, history } = await hooked();
  expect(here.stored()).not.toContain(service.tokens.owner);
  expect(readFileSync(installed.settings, "utf8")).not.toContain("dw_");
  expect(await stop()).toEqual({ decision: "block", reason: "not done\n- Is the customer's problem really over?" });
  expect(await stop({ session_id: "another" })).toEqual({});
  await service.exec(HOLD + NOTE);
  expect(await stop()).toEqual({});
  expect((await history()).verdicts).toMatchObject([{ verdict: "not_done" }, { verdict: "done", isolation: "remote" }]);

  await here.cli(["hook", "uninstall", "claude-code"]);
  expect(readFileSync(installed.settings, "utf8")).toBe(SETTINGS);
  expect(here.stored()).not.toContain("dw_");
});

test("a hook lets go of a red agent at its last attempt, and records each stop's own words", async () => {
  const { stop, history } = await hooked("gemini");
  const replies = [];
  for (const said of ["one", "one\ntwo", "one\ntwo\nthree", "four"])
    replies.push(await stop({ prompt_response: said }));
  expect(replies.map((reply) => "reason" in reply)).toEqual([true, true, false, false]);
  expect(await history()).toMatchObject({
    verdict: "not_done",
    claims: ["one", "two", "three"].map((message) => ({ message })),
  });
});

test("a service that fails neither traps the agent nor gives a verdict", async () => {
  const { stop, trouble, history } = await hooked();
  trouble.answer = [200, '{"ok": true}'];
  const replies = [await stop(), await stop(), await stop()];
  expect(replies.map(({ reason }) => reason)).toEqual([
    ...Array(2).fill(expect.stringContaining("no fault of yours")),
    undefined,
  ]);
  expect(await history()).toMatchObject({ verdict: null, claims: [] });
});

test("a hook that is set up by hand takes a run's token from its variables, and refuses the owner's", async () => {
  const service = await served();
  const here = project();
  const run = await service.seal({ attempts: 3 });
  const stop = (token) => {
    const { child, ended } = here.start(["hook", "stop", "claude-code", "--run", run.id], {
      DONEWHEN_URL: service.url(),
      DONEWHEN_TOKEN: token,
    });
    child.stdin.end("{}");
    return ended;
  };
  expect(await stop(service.tokens.owner)).toMatchObject({
    code: 0,
    stdout: "{}\n",
    stderr: expect.stringContaining("nothing was checked"),
  });
  await service.exec(REFUND);
  // No later attempt could undo an incident.
  expect(await stop(run.token)).toMatchObject({ code: 0, stdout: "{}\n", stderr: expect.stringContaining("not done") });
});
