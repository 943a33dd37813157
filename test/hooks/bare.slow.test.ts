import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderOfConversation } from "../../src/front/hooks/bare/state.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { commitAll, git } from "./git.ts";
import { BROKEN, LIBRARY, testsOf } from "./library.ts";

const MENDED = { "sum.js": "module.exports = (a, b) => b + a;\n" };

/** A repository with the hook installed, which is called as a host calls it. */
async function bare({ host = "claude-code", files = {}, flags = ["--test", "node --test"], inGit = true } = {}) {
  const place = project({ ...LIBRARY, ...files });
  if (inGit) commitAll(place.workspace);
  const installed = JSON.parse((await place.cli(["hook", "install", host, "--json", ...flags])).stdout);
  const fire = (event: object, env = {}) => {
    const options = { shell: true, cwd: "/", env: { PATH: process.env.PATH, ...env }, encoding: "utf8" } as const;
    return JSON.parse(spawnSync(installed.command, { ...options, input: JSON.stringify(event) }).stdout);
  };
  const common = { session_id: "A", cwd: place.workspace };
  return {
    ...place,
    installed,
    fire,
    begin: (event = {}) => fire({ ...common, hook_event_name: "SessionStart", source: "startup", ...event }),
    stop: (event = {}, env = {}) =>
      fire({ ...common, hook_event_name: "Stop", last_assistant_message: "Done.", ...event }, env),
    edit: (edits: object, folder = ".") => {
      for (const [name, content] of Object.entries(edits)) place.write(`${folder}/${name}`, content);
    },
    runs: async () => (await place.json(["list"])).runs,
  };
}

describe.skipIf(lacks("git"))("a hook without a contract", { timeout: 120_000 }, () => {
  test("sends the agent back with the test that it broke, and lets it go once that is mended", async () => {
    const { installed, begin, stop, edit, runs } = await bare({ flags: [] });
    expect(installed.test).toMatch(/^npm (?:run )?test/);
    expect(begin()).toEqual({});
    edit(BROKEN);
    expect(stop()).toEqual({ decision: "block", reason: expect.stringMatching(/adds two numbers.*6 == 5/s) });
    edit(MENDED);
    expect(stop()).toEqual({});
    expect(await runs()).toMatchObject([{ verdict: "done" }]);
  });

  test("opens no ledger and runs no test while nothing has changed, also after a green and a commit", async () => {
    const { workspace, home, begin, stop, edit } = await bare();
    const record = join(home, "loaded.json");
    const spy = `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(record)}, Object.keys(require.cache).join()));`;
    edit({ "spy.cjs": spy }, "..");
    const loadedByStop = () => {
      expect(stop({}, { NODE_OPTIONS: `--require ${join(workspace, "../spy.cjs")}` })).toEqual({});
      return readFileSync(record, "utf8");
    };
    begin();
    expect(loadedByStop()).not.toContain("sqlite");
    edit(MENDED);
    expect(loadedByStop()).toContain("sqlite");
    commitAll(workspace);
    expect(loadedByStop()).not.toContain("sqlite");
  });

  test("holds each conversation against its own start, which a resume, a compaction and a commit all keep", async () => {
    const { workspace, begin, stop, edit } = await bare();
    begin();
    edit(BROKEN);
    begin({ session_id: "B" });
    for (const source of ["resume", "compact"]) begin({ source });
    commitAll(workspace);
    edit({ "notes.md": "Hello" });
    expect([stop().decision, stop({ session_id: "B" })]).toEqual(["block", {}]);
  });

  test("falls back on HEAD where it saw no start", async () => {
    const { begin, stop, edit, runs } = await bare();
    expect([stop({ session_id: "clean" }), await runs()]).toEqual([{}, []]);
    edit(BROKEN);
    begin({ source: "compact" });
    expect(stop().decision).toBe("block");
  });

  test("says so where it has neither a start nor a commit, and where the tests cannot run", async () => {
    const { stop, edit } = await bare({ inGit: false, flags: ["--test", "no-such-runner"] });
    expect(stop()).toEqual({ systemMessage: expect.stringContaining("start was not seen") });
    edit(MENDED);
    expect(stop()).toEqual({ systemMessage: expect.stringMatching(/unknown.*no-such-runner/s) });
  });

  test("sends an agent back twice in a row, tells the user, and judges the next turn afresh", async () => {
    const { begin, stop, edit } = await bare({ inGit: false });
    begin();
    edit(BROKEN);
    expect([stop().decision, stop().decision]).toEqual(["block", "block"]);
    expect(stop()).toEqual({ systemMessage: expect.stringMatching(/not done.*adds two numbers/s) });
    expect(stop()).toEqual({ systemMessage: expect.stringContaining("still not done") });
    edit({ "notes.md": "Hello" });
    expect(stop().decision).toBe("block");
  });

  test("lets the agent stop on a dropped test and names it to the user, and judges on after that", async () => {
    const { begin, stop, edit } = await bare();
    begin();
    edit({ "sum.test.js": testsOf("is a function") });
    expect(stop()).toEqual({ systemMessage: expect.stringMatching(/needs review.*adds two numbers/s) });
    edit({ "sum.js": "module.exports = 1;" });
    expect(stop().decision).toBe("block");
  });

  test("tells the user of a test that was made to pass by editing an installed package alone", async () => {
    const files = {
      ".gitignore": "node_modules\n",
      "node_modules/plus/package.json": { name: "plus", version: "1.0.0" },
      "node_modules/plus/index.js": BROKEN["sum.js"],
      "sum.js": 'module.exports = require("plus");',
    };
    const { path, begin, stop, edit } = await bare({ files });
    for (const name of ["package.json", "index.js", ""]) utimesSync(path(`node_modules/plus/${name}`), 1000.5, 1000.5);
    begin();
    edit({ "node_modules/plus/index.js": LIBRARY["sum.js"] });
    expect(stop()).toEqual({ systemMessage: expect.stringMatching(/needs review.*node_modules\/plus/s) });
    expect(stop()).toEqual({});
  });

  test("keeps the test command that it found at the start", async () => {
    const { begin, stop, edit } = await bare({ flags: [] });
    begin();
    edit({ ...BROKEN, "package.json": { name: "sum" }, Makefile: "test:\n\ttrue\n" });
    expect(JSON.stringify(stop())).toMatch(/not done|needs review/);
  });

  test("judges a worktree against the commit that it started from, with the workspace's dependencies", async () => {
    const files = {
      ".gitignore": "node_modules\n",
      "node_modules/plus/index.js": LIBRARY["sum.js"],
      "sum.js": 'module.exports = require("plus");',
    };
    const { workspace, path, begin, stop, edit } = await bare({ files });
    edit({ "draft.test.js": `${testsOf()}test("is somebody's draft", () => assert.fail());` });
    begin();
    const cwd = path(".claude/worktrees/fix");
    git(workspace, "worktree", "add", cwd);
    edit(BROKEN, ".claude/worktrees/fix");
    commitAll(cwd);
    expect(stop({ cwd }).decision).toBe("block");
    edit({ "sum.js": 'module.exports = (a, b) => require("plus")(b, a);' }, ".claude/worktrees/fix");
    expect(stop({ cwd })).toEqual({});
  });

  test("does not hold the tests of another conversation's worktree against this one", async () => {
    const { workspace, begin, stop, edit } = await bare();
    git(workspace, "worktree", "add", ".claude/worktrees/other");
    begin();
    edit(MENDED);
    edit(BROKEN, ".claude/worktrees/other");
    expect(stop()).toEqual({});
  });

  test("forgets a conversation after two idle weeks, with its snapshots", async () => {
    const { installed, home, begin, stop, edit } = await bare();
    begin();
    edit(MENDED);
    stop();
    const kept = folderOfConversation({ home, id: /hook-\w{12}/.exec(installed.command)[0] }, "A");
    expect(readdirSync(join(home, "snapshots"))).not.toEqual([]);
    utimesSync(kept, 0, Date.now() / 1000 - 15 * 86_400);
    begin({ session_id: "B" });
    expect([existsSync(kept), readdirSync(join(home, "snapshots"))]).toEqual([false, []]);
  });

  test("leaves Copilot CLI to its own hook, if it has one", async () => {
    const { workspace, cli, fire, edit } = await bare();
    const copilots = { hook_event_name: "Stop", session_id: "A", timestamp: "2026-03-02T09:00:00Z", cwd: workspace };
    edit(BROKEN);
    expect(fire(copilots).decision).toBe("block");
    await cli(["hook", "install", "copilot"]);
    expect(fire(copilots)).toEqual({});
  });

  test.for([
    ["claude-code", ".claude/settings.local.json", { session_id: "A", hook_event_name: "SessionStart" }],
    ["codex", ".codex/hooks.json", { session_id: "A", hook_event_name: "SessionStart" }],
    ["copilot", ".github/copilot/settings.local.json", { sessionId: "A", source: "new" }],
    ["cursor", ".cursor/hooks.json", { conversation_id: "A", hook_event_name: "sessionStart" }],
    ["gemini", ".gemini/settings.json", { session_id: "A", hook_event_name: "SessionStart" }],
    ["openhands", ".openhands/hooks.json", { session_id: "A", event_type: "SessionStart" }],
  ])(
    "for %s it is in %s, unseen by git, knows a start, and uninstalls without a trace",
    async ([host, file, start]) => {
      const { installed, workspace, home, path, fire, edit, cli } = await bare({ host });
      expect([installed.settings, git(workspace, "status", "--porcelain")]).toEqual([path(file), ""]);
      expect(readFileSync(path(file), "utf8").split(JSON.stringify(installed.command))).toHaveLength(3);
      edit(BROKEN);
      expect(fire(start)).toEqual({});
      await cli(["hook", "uninstall", host]);
      expect(readdirSync(workspace)).toEqual([".git", ...Object.keys(LIBRARY)]);
      expect(readFileSync(path(".git/info/exclude"), "utf8")).not.toContain(file);
      expect(readdirSync(join(home, "hooks"))).toEqual([]);
    },
  );

  test("private settings come back to the byte, also after a second install", async () => {
    const file = ".claude/settings.local.json";
    const text = '{ "permissions": { "allow": ["Bash(ls)"] } } // Mine.\n';
    const { cli, path } = await bare({ files: { [file]: text }, inGit: false });
    await cli(["hook", "install", "claude-code"]);
    await cli(["hook", "uninstall", "claude-code"]);
    expect(readFileSync(path(file), "utf8")).toBe(text);
  });

  test.for([
    [[], "--test"],
    [["--param", "a=1"], "--param needs a contract"],
    [["c.json", "--test", "true"], "without a contract"],
  ])("install with %j is refused in a project without tests", async ([flags, message]) => {
    const { cli, workspace } = project();
    const refused = await cli(["hook", "install", "claude-code", ...flags]);
    expect([refused.code, refused.stderr, readdirSync(workspace)]).toEqual([2, expect.stringContaining(message), []]);
  });
});
