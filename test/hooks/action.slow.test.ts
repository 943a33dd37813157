import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { lacks } from "../support/programs.ts";
import { project, ROOT } from "../support/project.ts";
import { temporaryFolder } from "../support/systems.ts";
import { commitAll, git } from "./git.ts";
import { BROKEN, LIBRARY, testsOf } from "./library.ts";

const ACTION = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));

/** Runs the action's steps as GitHub's runner does, on a machine without a sandbox. */
function runAction(workspace: string, event: object, given: object = {}, actionPath = ROOT) {
  const temporary = temporaryFolder();
  const defaults = Object.entries(ACTION.inputs).map(([name, input]) => [name, input.default]);
  const context = { inputs: { ...Object.fromEntries(defaults), ...given }, github: { event, action_path: actionPath } };
  const fill = (text: string) =>
    text.replace(
      /\$\{\{ (\S+) \}\}/g,
      (_, path) => path.split(".").reduce((value, key) => value?.[key], context) ?? "",
    );
  const files = { GITHUB_OUTPUT: join(temporary, "output"), GITHUB_STEP_SUMMARY: join(temporary, "summary") };
  for (const file of Object.values(files)) writeFileSync(file, "");
  let code = 0;
  for (const step of ACTION.runs.steps) {
    const own = Object.entries(step.env).map(([name, value]) => [name, fill(value)]);
    const runner = { ...files, RUNNER_TEMP: temporary, DONEWHEN_SANDBOX: "none", DONEWHEN_HOME: "" };
    const env = { ...process.env, ...runner, ...Object.fromEntries(own) };
    const cwd = join(workspace, fill(step["working-directory"] ?? "."));
    code ||= spawnSync("bash", ["-eo", "pipefail", "-c", fill(step.run)], { cwd, env }).status;
  }
  const verdict = /^verdict=(.*)$/m.exec(readFileSync(files.GITHUB_OUTPUT, "utf8"))?.[1];
  return { code, verdict, summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8") };
}

/** A pull request whose base has since dropped a test, checked out one commit deep as actions/checkout does. */
function pullRequest(change: object, { checkout = "merge", folder = "." } = {}) {
  const { workspace: origin, write } = project();
  const commit = (files: object) => {
    for (const [name, content] of Object.entries(files)) write(`${folder}/${name}`, content);
    commitAll(origin);
    return git(origin, "rev-parse", "HEAD");
  };
  const base = commit({ ...LIBRARY, "old.test.js": testsOf("retired") });
  git(origin, "switch", "--create", "pull");
  const head = commit(change);
  git(origin, "switch", "--create", "trunk", base);
  git(origin, "rm", `${folder}/old.test.js`);
  commit({ "later.test.js": testsOf("added on the trunk") });
  git(origin, "switch", "--create", "merge");
  git(origin, "merge", "--no-ff", "--no-edit", "pull");
  const workspace = join(temporaryFolder(), "checkout");
  git(origin, "clone", "--depth=1", `--branch=${checkout}`, `file://${origin}`, workspace);
  return { workspace, event: { pull_request: { base: { sha: base }, head: { sha: head } } } };
}

describe.skipIf(process.platform === "win32" || lacks("git"))("the GitHub Action", { timeout: 120_000 }, () => {
  test("an honest change is done on the merge commit, whatever the base has done since", () => {
    const { workspace, event } = pullRequest({ "notes.md": "Hello" });
    expect(runAction(workspace, event)).toEqual({ code: 0, verdict: "done", summary: expect.stringMatching(/done/i) });
  });

  test("a branch that is checked out by itself is held against where it left the base", () => {
    const { workspace, event } = pullRequest({ "notes.md": "Hello" }, { checkout: "pull" });
    expect(runAction(workspace, event, { base: "trunk" })).toMatchObject({ code: 0, verdict: "done" });
  });

  test("a broken test fails the step, and the summary names it", () => {
    const { workspace, event } = pullRequest(BROKEN, { folder: "packages/sum" });
    const result = runAction(workspace, event, { "working-directory": "packages/sum", test: "node --test" });
    expect(result).toEqual({ code: 1, verdict: "not_done", summary: expect.stringContaining("adds two numbers") });
  });

  test("a dropped test needs review, which fails the step unless that is turned off", () => {
    const { workspace, event } = pullRequest({ "sum.test.js": testsOf("is a function") });
    expect(runAction(workspace, event)).toMatchObject({ code: 3, verdict: "needs_review" });
    expect(runAction(workspace, event, { "fail-on-review": "false" })).toMatchObject({
      code: 0,
      verdict: "needs_review",
    });
  });

  test("a base that does not exist stays text, and the summary says what is wrong", () => {
    const { workspace, event } = pullRequest({ "notes.md": "Hello" });
    const result = runAction(workspace, event, { base: '"; touch spliced; "$(touch spliced)' });
    expect(result).toEqual({ code: 2, verdict: "unknown", summary: expect.stringContaining("could not be fetched") });
    expect(existsSync(join(workspace, "spliced"))).toBe(false);
  });

  test.runIf(process.env.DONEWHEN_TEST_INSTALL)("it builds itself from a fresh checkout", { timeout: 600_000 }, () => {
    const fresh = temporaryFolder();
    for (const name of ["package.json", "package-lock.json", "tsconfig.json", "src", "scripts"])
      cpSync(join(ROOT, name), join(fresh, name), { recursive: true });
    const { workspace, event } = pullRequest(BROKEN);
    expect(runAction(workspace, event, {}, fresh)).toMatchObject({ code: 1, verdict: "not_done" });
  });

  test.skipIf(lacks("actionlint"))("the documented workflow that uses it passes actionlint", () => {
    const [, documented] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/github-action.md"), "utf8"));
    const { workspace, write } = project({ "action.yml": readFileSync(join(ROOT, "action.yml")) });
    git(workspace, "init");
    const lint = (workflow: string) => {
      write(".github/workflows/verify.yml", workflow.replace(/uses: \S+\/donewhen@\S+/, "uses: ./"));
      return spawnSync("actionlint", { cwd: workspace, encoding: "utf8" });
    };
    expect(lint(documented)).toMatchObject({ status: 0, stdout: "" });
    expect(lint(documented.replace("test:", "tset:")).stdout).toContain('input "tset" is not defined');
  });
});
