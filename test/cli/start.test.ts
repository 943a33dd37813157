import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const SPY = `process.on("exit", () => {
  require("node:fs").writeFileSync("loaded.json", JSON.stringify(Object.keys(require.cache)));
});`;
const DESK = {
  "c.json": { donewhen: 1, sources: { desk: { export: "desk.json" } }, done: [{ record: "desk.tickets" }] },
  "desk.json": { tickets: [{ id: 1 }] },
};
const LARGE_PACKAGES = /node_modules\/(?:yaml|zod|pg|mysql2|hono|saxes|yauzl|@exodus|@modelcontextprotocol)\//;
const OTHER_WORK = /^\/\/#region src\/(?:audit|authoring|eval\/run|report\/html|front\/service)\b.*/gm;

/** A copy of the build, beside the checkout's packages. */
function installed(files = {}) {
  const { workspace, path } = project({ "spy.cjs": SPY, ...files });
  cpSync(join(ROOT, "dist"), path("dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), path("node_modules"));
  const options = { cwd: workspace, env: { DONEWHEN_HOME: path("home") }, encoding: "utf8", stdio: "pipe" } as const;
  const donewhen = (args: string[], input = "") => {
    const stdout = execFileSync(process.execPath, ["-r", "./spy.cjs", "dist/cli.js", ...args], { ...options, input });
    const loaded: string[] = JSON.parse(readFileSync(path("loaded.json"), "utf8"));
    return { stdout, loaded };
  };
  return { path, donewhen };
}

test.for([
  ["check", (run: string) => ["check", run]],
  ["hook stop", (run: string) => ["hook", "stop", "claude-code", "--run", run]],
] as const)("a small %s loads no large package, and no code for other work", ([, command]) => {
  const { donewhen } = installed(DESK);
  const run = donewhen(["seal", "c.json", "--allow-already-done"]).stdout.trim();
  const { loaded } = donewhen(command(run), JSON.stringify({ session_id: "A", last_assistant_message: "Done." }));
  expect(donewhen(["show", run, "--json"]).stdout).toContain('"verdict": "done"');
  expect(loaded.filter((file) => LARGE_PACKAGES.test(file) || file.endsWith("cel.js"))).toEqual([]);

  const ownCode = loaded.filter((file) => !file.includes("node_modules")).map((file) => readFileSync(file, "utf8"));
  expect(ownCode.join("\n")).toContain("//#region src/core/judge/");
  expect(ownCode.join("\n").match(OTHER_WORK)).toBeNull();
});

test("an install that has lost its SQLite addon says so, and does not exit as for an agent that failed", () => {
  const { path, donewhen } = installed();
  rmSync(path("node_modules"));
  mkdirSync(path("node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => name !== "@photostructure")) {
    symlinkSync(join(ROOT, "node_modules", name), path(`node_modules/${name}`));
  }
  expect(() => donewhen(["list"])).toThrow(
    expect.objectContaining({ status: 2, stderr: expect.stringMatching(/^error: .*@photostructure\/sqlite/) }),
  );
});
