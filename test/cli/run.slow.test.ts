import { chmodSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { project } from "../support/project.ts";
import { lacksBubblewrap, longSleep } from "../support/sandboxes.ts";

const WORK = `echo '[{"id": 1}]' > t.json`;

function launch(script, extra = {}) {
  const contract = {
    donewhen: 1,
    task: "Add ${what}.",
    params: { what: "string" },
    sources: { db: { export: "t.json" } },
    done: [{ record: "db.t", change: "created" }],
    ...extra,
  };
  const place = project({ "t.json": [], "c.json": contract });
  const env = lacksBubblewrap ? { DONEWHEN_SANDBOX: "none" } : {};
  const started = place.start(["run", "c.json", "--json", "--param", "what=a $(row)", "--", "sh", "-c", script], env);
  const result = started.ended.then(({ code, stdout, stderr }) => ({ code, stderr, ...JSON.parse(stdout) }));
  return { ...place, ...started, result };
}

test("the agent gets its task, its run and donewhen, and its output goes to stderr", async () => {
  const script = `cat; echo; echo "$DONEWHEN_TASK|$DONEWHEN_RUN|$DONEWHEN_ATTEMPT|$DONEWHEN_REPEAT"; donewhen --version; ${WORK}; echo Added.`;
  const result = await launch(script).result;
  expect(result).toMatchObject({
    code: 0,
    verdict: "done",
    claim: "done",
    message: "Added.",
    attempt: 1,
    isolation: lacksBubblewrap ? "none" : "sandbox",
  });
  expect(result.stderr.split("\n")).toEqual([
    "Add a $(row).",
    `Add a $(row).|${result.run}|1|1`,
    expect.stringMatching(/^\d+\.\d+\.\d+$/),
    "Added.",
    "",
  ]);
});

const claiming = (claim) => `echo '${claim}' > "$DONEWHEN_CLAIM"`;

test.for([
  ["true", { code: 1, claim: "done", finding: "false_completion", cause: "false_success" }],
  ["exit 3", { code: 1, claim: "crashed", finding: "crashed" }],
  ["kill -9 $$", { code: 1, claim: "crashed" }],
  [`${WORK}; exit 3`, { code: 0, claim: "crashed", finding: "unclaimed_success" }],
  [claiming('{"status": "gave_up", "message": "No access."}'), { code: 1, finding: "admitted", message: "No access." }],
  [`${claiming('{"status": "done"}')}; exit 1`, { claim: "crashed" }],
  [`${claiming('{"status": "partial"}')}; exit 1`, { claim: "partial" }],
  [`${claiming('{"status": "gave_up"}')}; kill -SEGV $$`, { claim: "crashed" }],
  [claiming("{oops"), { claim: "done", stderr: expect.stringContaining("claim file is ignored") }],
  ['mkfifo "$DONEWHEN_CLAIM"', { claim: "done", stderr: expect.stringContaining("claim file is ignored") }],
])("an agent that runs %j ends as expected", async ([script, expected]) => {
  expect(await launch(script).result).toMatchObject(expected);
});

test("an agent that ignores SIGTERM is ended at the timeout", async () => {
  const { command, isRunning } = longSleep();
  const { result } = launch(`trap '' TERM; ${command}`, { timeout: "1s" });
  expect(await result).toMatchObject({ code: 1, claim: "timed_out", finding: "crashed" });
  expect(isRunning()).toBe(false);
});

test.runIf(process.platform === "linux")(
  "a child that the agent detached is ended before the record is read",
  async () => {
    const { command, isRunning } = longSleep();
    const late = `setsid sh -c 'touch up; ${command} & sleep 1; ${WORK.replaceAll("'", "'\\''")}' &`;
    const { result } = launch(`${late} until [ -e up ]; do sleep 0.05; done`, { settle: "1500ms" });
    expect((await result).verdict).toBe("not_done");
    expect(isRunning()).toBe(false);
  },
);

test("Ctrl-C ends the agent, and the run still gets a verdict", async () => {
  const { command, isRunning } = longSleep();
  const { result, child } = launch(command, { attempts: 2 });
  await vi.waitFor(() => expect(isRunning()).toBe(true), 30_000);
  child.kill("SIGINT");
  expect(await result).toMatchObject({ code: 1, claim: "crashed", attempt: 1 });
  expect(isRunning()).toBe(false);
});

test("an agent that cannot start is bad usage, and a refused contract starts none", async () => {
  const { json, result } = launch("echo started", { done: [{ record: "db.t", count: 0 }] });
  expect(await result).toMatchObject({ code: 2, stderr: "", error: { code: "already_done" } });
  const args = ["run", "c.json", "--param", "what=x", "--allow-already-done", "--", "./no-such-agent"];
  expect(await json(args)).toMatchObject({ code: 2, error: { code: "agent_not_found" } });
});

test.skipIf(process.platform === "win32").for([
  ["#!/usr/bin/env no-such-python\n", "its first line names no-such-python, which is not installed"],
  ["#!/no/such/python -u\n", "its first line names /no/such/python, which is not installed"],
  ["#!/bin/sh\r\ntrue\r\n", "its lines end in CRLF"],
  ["#!/usr/bin/env node\r\n", "its lines end in CRLF"],
  ["\uFEFF#!/usr/bin/env node\n", "it starts with a byte order mark"],
])("the script %j is refused, and is no agent that crashed", async ([script, why]) => {
  const { json, path } = project({ "c.json": { donewhen: 1, done: [{ command: "test -e out" }] }, agent: script });
  chmodSync(path("agent"), 0o755);
  const error = { code: "agent_not_found", message: expect.stringContaining(why) };
  expect(await json(["run", "c.json", "--", "./agent"])).toMatchObject({ code: 2, error });
  expect((await json(["list"])).runs.map(({ finding }) => finding)).not.toContain("crashed");
});

test.skipIf(process.platform === "win32")("an agent that breaks its own script has crashed", async () => {
  const agent = "#!/usr/bin/env sh\necho '#!/no/such/shell' > agent\n";
  const { json, path } = project({ "c.json": { donewhen: 1, attempts: 2, done: [{ command: "test -e out" }] }, agent });
  chmodSync(path("agent"), 0o755);
  expect(await json(["run", "c.json", "--", "./agent"])).toMatchObject({ finding: "crashed", attempt: 2 });
});

test("a red agent is started again with the hint, until it is done", async () => {
  const done = [{ name: "a secret name", record: "db.t", change: "created", hint: "Add ${what}" }];
  const script = `echo "$DONEWHEN_ATTEMPT:$DONEWHEN_FEEDBACK"; if [ "$DONEWHEN_ATTEMPT" = 2 ]; then ${WORK}; fi`;
  expect(await launch(script, { done, attempts: 3 }).result).toMatchObject({
    verdict: "done",
    attempt: 2,
    stderr: "1:\nNot done. Attempt 2 of 3.\n2:not done\n- Add a $(row)\n",
  });
});
