import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { open } from "donewhen";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "./systems.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A workspace and a home of its own, with the real command and the library pointed at them. */
export function project(files = {}) {
  const folder = temporaryFolder();
  const workspace = join(folder, "work");
  const home = join(folder, "home");
  const path = (name) => join(workspace, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(path(name), isRaw ? content : JSON.stringify(content));
  };
  mkdirSync(workspace);
  for (const [name, content] of Object.entries(files)) write(name, content);

  const start = (args, env = {}) => {
    const options = { cwd: workspace, env: { ...process.env, FORCE_COLOR: "0", DONEWHEN_HOME: home, ...env } };
    const child = spawn(process.execPath, [join(ROOT, "dist/cli.js"), ...args], options);
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
    return {
      child,
      printed,
      ended: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...printed }))),
    };
  };
  const cli = (args, env?) => start(args, env).ended;
  const json = async ([command, ...args], env?) => {
    const { code, stdout } = await cli([command, "--json", ...args], env);
    return { code, ...JSON.parse(stdout) };
  };

  const library = async () => {
    const donewhen = await open({ home });
    onTestFinished(() => donewhen.close());
    return donewhen;
  };
  /** Seals through the library. A contract given as text is YAML, less its first line. */
  const seal = async (contract, options = {}) => {
    if (typeof contract === "string") write("c.done.yaml", `donewhen: 1\n${contract.replace(/^\n/, "")}`);
    const donewhen = await library();
    const given = typeof contract === "string" ? path("c.done.yaml") : { donewhen: 1, ...contract };
    const run = await donewhen.seal(given, { workspace, ...options });
    return { ...run, check: (claim?) => donewhen.check(run.id, claim) };
  };
  /** Every byte that donewhen has stored. */
  const stored = () =>
    readdirSync(home, { recursive: true })
      .map((name) => join(home, name))
      .flatMap((file) => (statSync(file).isFile() && !file.endsWith("-shm") ? readFileSync(file, "latin1") : []))
      .join("");
  return { workspace, home, path, write, start, cli, json, library, seal, stored };
}

/** Judges a change to a JSON file named `db`, which is the record itself. `tables` is its list of tables, and `rest` the contract's other keys. */
export async function judgeChange(before, after, { tables = undefined, ...rest }, options = {}) {
  const { seal, write } = project({ "db.json": before });
  const run = await seal(
    { sources: { db: { export: "db.json", refresh: "none", tables } }, ...rest },
    { allowAlreadyDone: true, ...options },
  );
  write("db.json", after);
  return run.check();
}
