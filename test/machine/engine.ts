import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { findEngine, provideImage, startMachine, supervise, trustedTools } from "../../src/sandbox/index.ts";
import { MACHINE_IMAGE } from "../support/sandboxes.ts";

export async function theEngine() {
  const found = await findEngine(trustedTools());
  if ("lack" in found) throw new Error(found.lack);
  return found.engine;
}

export function folderOf(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "donewhen-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** The test image, with these lines of a Dockerfile added. */
export async function imageOf(lines?: string) {
  const dockerfile = lines && join(folderOf({ Dockerfile: `FROM ${MACHINE_IMAGE}\n${lines}\n` }), "Dockerfile");
  return provideImage(await theEngine(), { ...(lines ? { dockerfile } : { image: MACHINE_IMAGE }), timeout: 60_000 });
}

export async function machineOf(options = {}, lines?: string) {
  const defaults = { workdir: "/app", env: {}, network: "never", mounts: [] };
  const machine = await startMachine(await theEngine(), await imageOf(lines), { ...defaults, ...options });
  onTestFinished(() => machine.remove(), 60_000);
  return machine;
}

/** Runs a script on a machine, or on a copy of a frozen one. */
export async function sh(machine, script, { user, input, timeout, ...more } = {}) {
  const job = { command: ["sh", "-c", script], cwd: "/app", env: {}, tools: [], network: false, mounts: [], ...more };
  const streams = { stdout: "", stderr: "" };
  const ended = await supervise(machine.sandbox(user), job, {
    input,
    timeout,
    stdout: (chunk) => (streams.stdout += chunk),
    stderr: (chunk) => (streams.stderr += chunk),
  });
  return { ...ended, ...streams };
}

/** All that is still there of the machines that a process has started. */
export async function leftBy(pid = process.pid) {
  const { program } = await theEngine();
  const list = (...args) => execFileSync(program, args, { encoding: "utf8" });
  const everything = [
    list("ps", "--all", "--format", "{{.Names}}"),
    list("images", "--all", "--filter", "label=donewhen.machine", "--format", "{{.Repository}}"),
    list("volume", "ls", "--quiet").replace(/.+/g, `donewhen-volume-${pid}-$&`),
    readdirSync(tmpdir()).join("\n"),
    readFileSync("/proc/self/mounts", "utf8"),
    execFileSync("ps", ["-Aww", "-o", "args"], { encoding: "utf8" }),
  ];
  return everything.join("\n").match(RegExp(`donewhen-\\w+-${pid}-\\S+`, "g")) ?? [];
}
