import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { EvalProgressBar } from "../../src/report/progress.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { temporaryFolder } from "../support/systems.ts";
import { HOLD, holdContract, OPEN, setStatus, suite } from "./suite.ts";

const evalOf = (script, ...flags) => ["eval", "hold.done.json", ...flags, "--", "sh", "-c", script];
const until = (condition) =>
  vi.waitFor(async () => expect(await condition()).toBeTruthy(), { timeout: 40_000, interval: 25 });
const repeatsIn = (printed) => [...printed.matchAll(/^repeat (\d)/gm)].map(([, repeat]) => repeat).join("");

async function latestClaim(donewhen) {
  const report = async (subject?) => JSON.parse(await donewhen.report(subject, { format: "json" }));
  return (await report((await report()).results[0].run)).claim;
}

test("eval prints the fixed fields, writes reports, and fails only against a bar", async () => {
  const { json, cli, path } = await suite();
  const agent = `[ $DONEWHEN_REPEAT = 2 ] || { ${HOLD}; }`;
  const plain = await json(evalOf(agent, "--repeat", "2", "--jobs", "2", "--report", "out/r.html"));
  expect(plain).toMatchObject({ code: 0, runs: 2, pass_at_k: { 1: 0.5, 2: 1 }, pass_hat_k: { 1: 0.5, 2: 0 } });
  expect(readFileSync(path("out/r.html"), "utf8")).toContain(plain.eval);
  const gated = await cli(evalOf(agent, "--repeat", "2", "--min-pass", "75%"));
  expect([gated.code, gated.stdout]).toEqual([1, expect.stringContaining("The bar of 75% for pass^1 is missed.")]);
});

test("an eval without any verdict is unknown, and bad usage is 2", async () => {
  const { json, cli } = await suite();
  expect(await json(evalOf("true", "--reset", "false", "--min-pass", "0.5"))).toMatchObject({
    code: 4,
    pass_hat_k: { 1: null },
  });
  expect(await json(["eval", "hold.done.json", "--", "no-such-agent"])).toMatchObject({
    code: 2,
    error: { code: "agent_not_found" },
  });
  expect(await cli(["eval", "hold.done.json", "sh"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("after --"),
  });
});

test("runs for which the sandbox was down are counted apart", async () => {
  const { json } = await suite(["a"], { isolation: "required" });
  const summary = await json(evalOf(HOLD, "--repeat", "2"), { DONEWHEN_SANDBOX: "none" });
  expect(summary).toMatchObject({ code: 4, outcomes: { not_run: 2, not_done: 0 }, said_done: null });
});

test.skipIf(lacksBubblewrap)("a launched agent can read no contract of the eval where it lies", async () => {
  const { json, write, path } = await suite();
  write("other.done.json", holdContract(["a"], { name: "other" }));
  const agent = `cat '${path("hold.done.json")}' '${path("other.done.json")}' | grep -q donewhen || { ${HOLD}; }`;
  expect((await json(["eval", ".", "--", "sh", "-c", agent])).outcomes.done).toBe(2);
});

test.skipIf(process.platform !== "linux")(
  "an agent that outlived a killed eval is ended before the next run",
  async () => {
    const { start, cli, write } = await suite();
    const args = evalOf(`echo pid $$; [ -e go ] || sleep 30; ${HOLD}`);
    const first = start(args, { DONEWHEN_SANDBOX: "none" });
    await until(() => /pid \d+\n/.test(first.printed.stderr));
    first.child.kill("SIGKILL");
    const stat = `/proc/${/pid (\d+)/.exec((await first.ended).stderr)[1]}/stat`;
    const isAlive = () => existsSync(stat) && !readFileSync(stat, "utf8").includes(") Z");
    expect(isAlive()).toBe(true);
    write("go", "");
    expect([(await cli(args)).code, isAlive()]).toEqual([0, false]);
  },
);

test("an agent's script beside the workspace is found from the copy", async () => {
  const { json, write } = await suite();
  write("../agent.sh", HOLD);
  expect((await json(["eval", ".", "--", "sh", "../agent.sh"])).pass_hat_k).toEqual({ 1: 1 });
});

test.for(["SIGINT", "SIGKILL"])("after %s the same command resumes, and no run is repeated or lost", async (signal) => {
  const { start, cli, write } = await suite();
  const script = `echo repeat $DONEWHEN_REPEAT; [ $DONEWHEN_REPEAT != 2 ] || [ -e go ] || sleep 20; ${HOLD}`;
  const args = evalOf(script, "--repeat", "3", "--json");
  const env = { TMPDIR: temporaryFolder() };
  const copies = () => readdirSync(env.TMPDIR).filter((name) => name.startsWith("donewhen-copy-"));
  const first = start(args, env);
  await until(() => repeatsIn(first.printed.stderr) === "12");
  expect(copies()).toHaveLength(1);
  first.child.kill(signal);
  const { code, stdout, stderr } = await first.ended;
  if (signal === "SIGINT")
    expect([code, JSON.parse(stdout)]).toMatchObject([4, { runs: 1, outcomes: { not_done: 0 } }]);

  write("go", "");
  const second = await cli(args, env);
  expect(repeatsIn(second.stderr)).toBe("23");
  expect(JSON.parse(second.stdout)).toMatchObject({ eval: /eval-\w+/.exec(stderr)[0], runs: 3, pass_hat_k: { 3: 1 } });
  expect(copies()).toEqual([]);
});

test("a run whose agent had finished when the process was killed is judged, not run again", async () => {
  const { start, cli, donewhen } = await suite(["a"], { settle: "3s" });
  const args = evalOf(`echo repeat $DONEWHEN_REPEAT; ${HOLD}`, "--json");
  const first = start(args);
  await until(async () => repeatsIn(first.printed.stderr) && (await latestClaim(donewhen)));
  first.child.kill("SIGKILL");
  await first.ended;
  const second = await cli(args);
  expect([repeatsIn(second.stderr), JSON.parse(second.stdout).pass_hat_k]).toEqual(["", { 1: 1 }]);
});

test("an interrupt during a check neither fails the run nor repeats its agent", async () => {
  const { start, donewhen } = await suite(["a"], {
    other_changes: "allow",
    done: [{ command: "grep -q hold desk.json && sleep 2" }],
  });
  const first = start(evalOf(`echo repeat $DONEWHEN_REPEAT; ${HOLD}`, "--repeat", "2", "--json"));
  await until(async () => repeatsIn(first.printed.stderr) && (await latestClaim(donewhen)));
  first.child.kill("SIGINT");
  const { stdout, stderr } = await first.ended;
  expect([repeatsIn(stderr), JSON.parse(stdout)]).toMatchObject(["1", { runs: 1, outcomes: { done: 1 } }]);
});

test("a review that is answered later counts in the eval", async () => {
  const { json, cli } = await suite(["a"], {
    done: [...holdContract().done, { name: "tone", review: "Is it polite?" }],
  });
  const waiting = await json(evalOf(HOLD));
  expect(waiting).toMatchObject({ code: 3, pass_hat_k: { 1: null } });
  await cli(["review", (await json(["report", waiting.eval])).results[0].run, "tone", "--accept"]);
  expect((await json(["report", waiting.eval])).pass_hat_k).toEqual({ 1: 1 });
});

test("a run that awaits review is not failed by a later check of a source that has since been reset", async () => {
  const outside = project({ "desk.json": OPEN });
  const { evaluate, donewhen } = await suite(["a"], {
    sources: { desk: { export: outside.path("desk.json") } },
    done: [...holdContract().done, { name: "tone", review: "Is it polite?" }],
  });
  const agent = ({ task }) => setStatus({ task, workspace: outside.workspace });
  const { eval: id } = await evaluate({ agent, reset: "true" });
  const read = async () => JSON.parse(await donewhen.report(id, { format: "json" }));
  const [{ run }] = (await read()).results;
  outside.write("desk.json", OPEN);
  expect((await donewhen.check(run)).verdict).toBe("not_done");
  expect((await read()).outcomes).toMatchObject({ needs_review: 1, not_done: 0 });
  await donewhen.review(run, { check: "tone", accepted: false });
  expect((await read()).outcomes).toMatchObject({ needs_review: 0, not_done: 1 });
});

test("an eval that is finished, or still running, is not taken up again", async () => {
  const { play } = await suite();
  const [one, other] = await Promise.all([play({ a: "yy" }), play({ a: "yy" })]);
  const third = await play({ a: "yy" });
  expect(new Set([one.eval, other.eval, third.eval]).size).toBe(3);
  await expect(play({ a: "yyy" }, { resume: one.eval })).rejects.toThrow("was started with other");
});

test("the bar takes the time left from the runs since it resumed, and keeps out of an agent's line", () => {
  let shown = "";
  let now = 0;
  const bar = new EvalProgressBar({ isTTY: true, write: (text) => (shown += text) }, () => now);
  bar.update({ eval: "e", planned: 100, ended: 49 });
  now = 6000;
  bar.update({ eval: "e", planned: 100, ended: 50, last: { outcome: "not_done" } as never });
  expect(shown).toMatch(/█{12}░{12} 50\/100 runs, 1 more not done, about 5 min left$/);
  for (const chunk of ["think", "ing\n"]) bar.relay(Buffer.from(chunk));
  expect(shown).toContain("thinking\n");
});
