import { chmodSync, copyFileSync, cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { realPath } from "../workspace/paths.ts";
import type { Runner, RunnerContext } from "./runner.ts";
import { readScriptResults } from "./script-results.ts";

// Coverage tools and transpilers leave alone what lies in a node_modules.
const REPORTERS = "node_modules/donewhen-reporters";
const SHIMMED = ["node", "python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv"];
const TASK_FILES = ["package.json", "Makefile", "makefile", "GNUmakefile", "justfile"];
const SCRIPT_BYTES = 2 ** 18;
const MAX_SCRIPTS = 50;

/** The runners of JavaScript and Python. Each interpreter loads a reporter as it starts, which waits for a runner. */
export const scriptRunners: Runner = (context) => {
  const { onHost } = context.reports;
  const source = dirname(createRequire(import.meta.url).resolve("#reporters/preload.cjs"));
  cpSync(source, join(onHost, REPORTERS), { recursive: true });
  for (const name of SHIMMED) {
    // Each has a folder of its own, which goes on PATH only where the real program is installed.
    const shim = join(onHost, "shims", name, name);
    mkdirSync(dirname(shim), { recursive: true });
    copyFileSync(join(source, "shim.sh"), shim);
    chmodSync(shim, 0o755);
  }
  mkdirSync(join(onHost, "results"));
  // Runners report real paths, and a sandbox's own path for the copy is one.
  const { inside } = context.workspace;
  const workspace = inside === context.workspace.onHost ? realPath(inside) : inside;
  const reporters = `${context.reports.inside}/${REPORTERS}`;
  const preload = `${reporters}/preload.cjs`;
  return {
    env: {
      DONEWHEN_PRELOAD: `--require ${/[\s\\]/.test(preload) ? JSON.stringify(preload) : preload}`,
      DONEWHEN_PYTHON_REPORTERS: `${reporters}/python`,
    },
    wrapper: ["sh", `${reporters}/start.sh`, variablesWithDefaults(scriptsOf(context)).join(" ")],
    collect: async () => readScriptResults(join(onHost, "results"), workspace),
  };
};

/** Those of the reporters' variables that a script gives a value only where they have none. */
function variablesWithDefaults(scripts: string): string[] {
  return ["NODE_OPTIONS", "PYTHONPATH"].filter((name) =>
    new RegExp(`\\b${name}\\s*\\?=|\\$\\{${name}:?[-=][^}]|(?:-z|ifndef) "?\\$?\\{?${name}\\b`).test(scripts),
  );
}

/** The text of the command, of the project's task files, and of the shell scripts and makefiles that these name. */
function scriptsOf({ command, project }: RunnerContext): string {
  const named = (text: string): string[] =>
    text.split(/[^\w./-]+/).filter((word) => /\.(?:sh|bash|mk)$|^\.\/[\w/-]+$|^(?:scripts?|bin)\/[\w-]+$/.test(word));
  const paths = new Set([...TASK_FILES, ...named(command)]);
  const texts = [command];
  for (const path of paths) {
    const text = smallFile(resolve(project, path));
    texts.push(text);
    for (const next of named(text)) if (paths.size < MAX_SCRIPTS) paths.add(next);
  }
  return texts.join("\n");
}

function smallFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size > 0 && stats.size <= SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
