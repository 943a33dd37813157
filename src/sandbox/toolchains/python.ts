import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { shellQuoted } from "../../core/values/index.ts";
import { findProgram } from "../host-tools.ts";
import type { Mount } from "../sandbox.ts";
import { childrenOf, prefixesOf } from "./host-files.ts";
import type { Provision, Supply } from "./toolchains.ts";

/** The folders that go before and after the others on PATH. */
interface VenvPath {
  readonly first: string;
  readonly last: string;
  readonly mount: Mount;
}

const PROGRAMS = ["python3", "python", "pytest", "tox", "nox", "poetry", "pdm", "hatch"];
const VENV_FIRST = /^(?:python[\d.]*|pip[\d.]*|py\.?test|coverage|tox|nox)$/;

export function python({ toolchains: { homes, installed }, downloads, workspace }: Supply): Provision {
  const base = homes.pythonUser;
  const hasUserSite = base !== undefined && userSite(base).some((folder) => installed.includes(folder));
  // The agent may have made a virtual environment since the seal.
  const shown = pythonFolders(workspace.onHost, []);
  return { shown, ...(hasUserSite && !downloads(".local/lib") && { env: { PYTHONUSERBASE: base } }) };
}

/** Only Python's own programs come before the system's, so that the agent cannot put a `diff` or `make` in their way. */
export function activatedVenv({ toolchains, workspace, folder }: Supply): VenvPath | undefined {
  const { venv } = toolchains;
  if (venv === undefined) return undefined;
  const last = join(workspace.inside, venv, "bin");
  const { onHost, inside, mount } = folder("venv");
  const names = childrenOf(join(workspace.onHost, venv, "bin")).map((path) => basename(path));
  for (const name of names.filter((program) => VENV_FIRST.test(program))) {
    const script = `#!/bin/sh\nexec ${shellQuoted(join(last, name))} "$@"\n`;
    writeFileSync(join(onHost, name), script, { mode: 0o755 });
  }
  return { first: inside, last, mount };
}

/** What the Pythons on PATH and in the workspace's virtual environments load from elsewhere. */
export function pythonFolders(workspace: string, tools: readonly string[]): string[] {
  // pipx and uv put a link on PATH to a program in a virtual environment of its own.
  const programs = PROGRAMS.flatMap((name) => findProgram(name, tools) ?? []);
  const venvs = [...programs.flatMap(prefixesOf), ...childrenOf(workspace)].filter(isVenv);
  const interpreters = [...programs, ...venvs.map((venv) => join(venv, "bin/python"))];
  const prefixes = [...venvs, ...interpreters.flatMap(prefixesOf).filter(isInstallation)];
  return [...new Set(prefixes)].flatMap((prefix) => ["bin", "lib", "pyvenv.cfg"].map((name) => join(prefix, name)));
}

/** Where `pip install --user` puts packages. */
export function userSite(base: string): string[] {
  return versionFolders(base).map((folder) => join(folder, "site-packages"));
}

function isVenv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** Python itself knows its standard library by os.py. */
function isInstallation(prefix: string): boolean {
  return versionFolders(prefix).some((folder) => existsSync(join(folder, "os.py")));
}

function versionFolders(prefix: string): string[] {
  return childrenOf(join(prefix, "lib")).filter((folder) => /^(?:python|pypy)\d/.test(basename(folder)));
}
