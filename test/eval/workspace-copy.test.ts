import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadContract } from "../../src/io/load-contract.ts";
import { Database } from "../../src/io/sqlite.ts";
import { withWorkspaceCopy } from "../../src/run/workspace-copy.ts";
import { Home } from "../../src/store/home.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { holdContract } from "./suite.ts";

async function place(files = {}) {
  const made = project({ "c.done.json": holdContract(["a"], { hidden: "unseen" }), "unseen/test.js": "x", ...files });
  const home = await Home.open(made.path("state"));
  const loaded = await loadContract(made.path("c.done.json"));
  onTestFinished(() => home.close());
  return {
    ...made,
    home,
    loaded,
    inCopy: (work) => withWorkspaceCopy(home, loaded, made.workspace, async (copy) => work(copy)),
  };
}

test("a copy holds neither the contract, its hidden folder nor the home, under any name", async () => {
  const { inCopy, path } = await place({ "notes.txt": "n" });
  symlinkSync("c.done.json", path("alias"));
  symlinkSync(path("unseen/test.js"), path("peek"));
  linkSync(path("c.done.json"), path("twin"));
  linkSync(path("unseen/test.js"), path("inner-twin"));
  expect(await inCopy((copy) => readdirSync(copy))).toEqual(["notes.txt"]);
});

test("a copy keeps a package that is linked to the same store as one in the hidden folder", async () => {
  const { inCopy, path } = await place({ "node_modules/a/index.js": "a", "unseen/node_modules/a/README": "a" });
  linkSync(path("node_modules/a/index.js"), path("unseen/node_modules/a/index.js"));
  expect(await inCopy((copy) => readdirSync(join(copy, "node_modules/a")))).toEqual(["index.js"]);
});

test("no link in a copy leads back to the original, and links to elsewhere still lead there", async () => {
  const { inCopy, path, workspace } = await place({ "data/a.txt": "before", "../tools/b.txt": "tool" });
  symlinkSync(path("data/a.txt"), path("absolute"));
  symlinkSync("../work/data", path("roundabout"));
  symlinkSync(path("data/new.txt"), path("dangling"));
  symlinkSync(dirname(workspace), path("up"));
  symlinkSync("../tools", path("tools"));
  const seen = await inCopy((copy) => {
    for (const link of ["absolute", "roundabout/a.txt", "dangling"]) writeFileSync(join(copy, link), "after");
    const read = (file) => readFileSync(join(copy, file), "utf8");
    return [read("data/a.txt"), read("data/new.txt"), read("tools/b.txt"), existsSync(join(copy, "up"))];
  });
  expect(seen).toEqual(["after", "after", "tool", false]);
  expect([readdirSync(path("data")), readFileSync(path("data/a.txt"), "utf8")]).toEqual([["a.txt"], "before"]);
});

test("rows that are only in an open database's write-ahead log reach the copy", async () => {
  const { inCopy, path } = await place();
  const original = new Database(path("desk.db"));
  onTestFinished(() => original.close());
  original.exec("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)");
  const rows = await inCopy((copy) => {
    const database = new Database(join(copy, "desk.db"));
    database.exec("INSERT INTO t VALUES (3)");
    const count = database.value("SELECT count(*) FROM t");
    database.close();
    return count;
  });
  expect([rows, original.value("SELECT count(*) FROM t")]).toEqual([3n, 2n]);
});

test.skipIf(lacks("git"))("a commit in the copy of a git worktree does not reach the repository", async () => {
  const { home, loaded, workspace } = await place({ "a.txt": "a" });
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args], { cwd, stdio: "pipe" }).toString();
  const tree = join(dirname(workspace), "tree");
  for (const args of [["init"], ["add", "a.txt"], ["commit", "-m", "first"], ["worktree", "add", tree]])
    git(workspace, ...args);
  const inCopy = await withWorkspaceCopy(home, loaded, tree, async (copy) => {
    git(copy, "commit", "--allow-empty", "-m", "second");
    return git(copy, "status", "--short", "--branch") + git(copy, "log", "--format=%s");
  });
  expect([inCopy, git(tree, "log", "--format=%s")]).toEqual(["## tree\nsecond\nfirst\n", "first\n"]);
});

test("modes are kept, and a copy with a read-only folder is still removed", async () => {
  const { inCopy, path } = await place({ "run.sh": "" });
  chmodSync(path("run.sh"), 0o751);
  const [copied, mode] = await inCopy((copy) => {
    mkdirSync(join(copy, "cache/inner"), { recursive: true });
    chmodSync(join(copy, "cache"), 0o500);
    return [copy, statSync(join(copy, "run.sh")).mode & 0o777];
  });
  expect([existsSync(copied), mode]).toEqual([false, 0o751]);
});
