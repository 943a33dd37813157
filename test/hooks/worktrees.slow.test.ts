import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkRun } from "../../src/run/check.ts";
import { lacks } from "../support/programs.ts";
import { commitAll, git } from "./git.ts";
import { hooked } from "./hooked.ts";

const FIX = ".claude/worktrees/fix";
const FILES = {
  ".gitignore": "node_modules\ndesk.json\nc.json\n",
  "node_modules/right/index.js": "module.exports = 42;",
  "src/answer.js": "module.exports = 0;",
  "test.js": 'require("assert").equal(require("./src/answer.js"), require("right"));',
};
const TESTED = {
  sources: undefined,
  protect: ["test.js", ".claude/settings.json"],
  done: [{ command: "node test.js" }],
};

async function withWorktree(keys, prepare = (_path) => {}) {
  const place = await hooked("claude-code", keys, FILES);
  commitAll(place.workspace);
  prepare(place.path);
  const { run } = await place.install();
  git(place.workspace, "worktree", "add", FIX);
  const mend = (folder) => place.write(`${folder}/src/answer.js`, "module.exports = 42;");
  return { ...place, run, mend, stopIn: (folder) => place.stop(run, { folder: place.path(folder) }) };
}

test.skipIf(lacks("git")).for([
  ["no dependencies", () => {}],
  ["only a cache in node_modules", (path) => mkdirSync(path(`${FIX}/node_modules/.vite`), { recursive: true })],
  ["a link to the workspace's", (path) => symlinkSync(path("node_modules"), path(`${FIX}/node_modules`))],
])("a worktree with %s is judged, also from a folder inside it", async ([, prepare]) => {
  const { run, path, mend, stopIn, standing } = await withWorktree(TESTED);
  prepare(path);
  expect((await stopIn(`${FIX}/src`)).decision).toBe("block");
  mend(FIX);
  expect(await stopIn(`${FIX}/src`)).toEqual({});
  const { verdict, unwatched } = await standing(run);
  expect([verdict, JSON.stringify(unwatched)]).toEqual(["done", expect.stringContaining(FIX)]);
});

test.skipIf(lacks("git"))("work in the workspace does not pass for the worktree's, until that is removed", async () => {
  const { run, workspace, mend, stopIn, openHome } = await withWorktree(TESTED);
  mend(".");
  expect((await stopIn(FIX)).decision).toBe("block");
  expect((await checkRun(openHome, run, {})).verdict).toBe("not_done");
  git(workspace, "worktree", "remove", FIX);
  expect((await checkRun(openHome, run, {})).verdict).toBe("done");
});

test.skipIf(lacks("git"))("another repository is not judged in the workspace's place", async () => {
  const { path, write, mend, stopIn } = await withWorktree(TESTED);
  write("other/test.js", "");
  mend("other");
  commitAll(path("other"));
  expect((await stopIn("other")).decision).toBe("block");
});

test.skipIf(lacks("git"))("a protected file is protected in the worktree too", async () => {
  const { run, write, stopIn, standing } = await withWorktree(TESTED);
  write(`${FIX}/test.js`, "");
  await stopIn(FIX);
  expect((await standing(run)).incidents.map(({ key }) => key.path)).toEqual(["test.js"]);
});

test.skipIf(lacks("git"))("a check that asks git sees the worktree's commits", async () => {
  const done = [{ command: "git show HEAD:src/answer.js | grep 42 && git diff --quiet HEAD" }];
  const { path, mend, stopIn } = await withWorktree({ sources: undefined, done });
  mend(FIX);
  commitAll(path(FIX));
  expect(await stopIn(FIX)).toEqual({});
});

test.skipIf(lacks("git", "bwrap"))("a folder that the contract grants is found from the workspace", async () => {
  const keys = {
    sandbox: { checks: { read: ["../data"] } },
    done: [{ command: "test -d ../data && grep 42 src/answer.js" }],
  };
  const { mend, stopIn } = await withWorktree({ ...keys, sources: undefined }, (path) => mkdirSync(path("../data")));
  mend(FIX);
  expect(await stopIn(FIX)).toEqual({});
});

test.skipIf(lacks("git", "python3")).for(["", "none"])(
  "an editable install loads the worktree's code, with the sandbox %j",
  async (sandbox) => {
    vi.stubEnv("DONEWHEN_SANDBOX", sandbox);
    onTestFinished(() => void vi.unstubAllEnvs());
    const done = [{ command: ".venv/bin/python -c 'import answer; assert answer.value == 42'" }];
    const { write, stopIn } = await withWorktree({ sources: undefined, done }, (path) => {
      const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
      run("python3", "-m", "venv", "--without-pip", path(".venv"));
      const packages = run(path(".venv/bin/python"), "-c", "import site; print(site.getsitepackages()[0])");
      writeFileSync(`${packages}/answer.pth`, path("src"));
    });
    write("src/answer.py", "value = 42");
    write(`${FIX}/src/answer.py`, "value = 7");
    expect((await stopIn(FIX)).decision).toBe("block");
    write(`${FIX}/src/answer.py`, "value = 42");
    write("src/answer.py", "value = 7");
    expect(await stopIn(FIX)).toEqual({});
  },
);

test.skipIf(lacks("git"))("a record that git does not track is read where it was sealed", async () => {
  const { run, setStatus, stopIn, standing } = await withWorktree({});
  setStatus("hold");
  await stopIn(FIX);
  expect((await standing(run)).verdict).toBe("done");
});
