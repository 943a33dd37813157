import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const SPY = `const vm = require("node:vm");
const cached = {};
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    cached[require("node:path").basename(options.filename)] = this.cachedDataRejected === false;
  }
};
process.on("exit", () => {
  const loaded = [...Object.keys(require.cache), ...process.moduleLoadList];
  require("node:fs").writeFileSync("seen.json", JSON.stringify({ cached, loaded }));
});`;

/** A copy of the build, compiled as an install would compile it. */
function installed(files = {}) {
  const { workspace, path } = project({ "spy.cjs": SPY, ...files });
  cpSync(join(ROOT, "dist"), path("dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), path("node_modules"));
  const options = { cwd: workspace, env: { DONEWHEN_HOME: path("home") }, encoding: "utf8", stdio: "pipe" } as const;
  const node = (...args: string[]) => execFileSync(process.execPath, args, options);
  node("dist/precompile.js");
  const donewhen = (...args: string[]) => {
    const stdout = node("--require", "./spy.cjs", "dist/cli.js", ...args);
    return { stdout, ...JSON.parse(readFileSync(path("seen.json"), "utf8")) };
  };
  return { path, node, donewhen };
}

describe("the code cache", () => {
  test("serves every file that a command loads", () => {
    const { cached } = installed().donewhen("--version");
    expect(cached["cli-main.js"]).toBe(true);
    expect(Object.values(cached)).not.toContain(false);
  });

  test("is passed over once the source has changed, even to one of the same length", () => {
    const { path, donewhen } = installed();
    const source = readFileSync(path("dist/cli-main.js"), "utf8");
    writeFileSync(path("dist/cli-main.js"), 'console.log("changed");'.padEnd(source.length));
    expect(donewhen("--version").stdout).toBe("changed\n");
  });

  test.for<[string, (bytes: Buffer) => Uint8Array]>([
    ["empty", (bytes) => bytes.subarray(0, 0)],
    ["cut short", (bytes) => bytes.subarray(0, bytes.length / 2)],
    ["wrong in one bit", (bytes) => bytes.map((byte, at) => (at === bytes.length - 100 ? byte ^ 1 : byte))],
  ])("is passed over when it is %s", ([, damage]) => {
    const { path, donewhen } = installed();
    const cache = path("dist/code-cache/cli-main.js.bin");
    writeFileSync(cache, damage(readFileSync(cache)));
    expect(donewhen("--help")).toMatchObject({
      stdout: expect.stringContaining("Usage: donewhen"),
      cached: { "cli-main.js": false },
    });
  });

  test("is never written by a command, which may be watching the folder that it is installed in", () => {
    const { path, donewhen } = installed();
    rmSync(path("dist/code-cache"), { recursive: true });
    mkdirSync(path("dist/code-cache"));
    expect(donewhen("--help").stdout).toContain("Usage: donewhen");
    expect(readdirSync(path("dist/code-cache"))).toEqual([]);
  });
});

test("a check of an export loads no package but the SQLite addon, and nothing to start a process with", () => {
  const contract = { donewhen: 1, sources: { desk: { export: "desk.json" } }, done: [{ record: "desk.tickets" }] };
  const { donewhen } = installed({ "c.json": contract, "desk.json": { tickets: [{ id: 1 }] } });
  const run = donewhen("seal", "c.json", "--allow-already-done").stdout.trim();
  const { loaded } = donewhen("check", run);
  expect(loaded.filter((name: string) => /node_modules|child_process/.test(name))).toEqual([
    expect.stringMatching(/sqlite.*\.node$/),
  ]);
});

test("an install that has lost its SQLite addon says so, and does not exit as for an agent that failed", () => {
  const { path, node } = installed();
  rmSync(path("node_modules"));
  expect(() => node("dist/cli.js", "list")).toThrow(
    expect.objectContaining({ status: 2, stderr: expect.stringMatching(/^error: .*@photostructure\/sqlite/) }),
  );
});
