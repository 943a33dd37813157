import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { findProgram } from "../../host-tools.ts";
import { isWithin, realPaths } from "../../workspace/paths.ts";
import type { DependencyFolder } from "../installed.ts";
import { pythonPackages, SITE } from "./packages.ts";

// -S keeps Python from running what may have been planted, and so from finding a virtual environment by itself.
const PRINT_SITES = `import os, site, sys
prefix = os.path.dirname(os.path.dirname(sys.executable))
own = os.path.exists(os.path.join(prefix, "pyvenv.cfg"))
print("\\n".join(site.getsitepackages([prefix]) if own else site.getsitepackages() + [site.getusersitepackages()]))`;

/** A virtual or conda environment in the workspace. */
export function pythonEnvironment(root: string, manifests: readonly string[]): DependencyFolder {
  return {
    root,
    skips: (path) => !SITE.test(path) && !/^(?:bin|Scripts|Lib|lib(?:64)?(?:\/(?:python|pypy)[^/]*)?)$/.test(path),
    packages: (entries) => pythonPackages(entries, manifests),
  };
}

/** The site-packages of the first Python on PATH. */
export async function pythonOnPath(workspace: string, tools: readonly string[]): Promise<DependencyFolder[]> {
  const python = tools
    .map((folder) => findProgram("python3", [folder]) ?? findProgram("python", [folder]))
    .find(Boolean);
  if (python === undefined) return [];
  const options = { cwd: workspace, timeout: 20_000 };
  // A Python that does not start runs no tests either.
  const printed = await promisify(execFile)(python, ["-I", "-S", "-c", PRINT_SITES], options).catch(() => undefined);
  return realPaths(printed?.stdout.split(/\r?\n/).filter(Boolean) ?? [])
    .filter((root) => !isWithin(root, workspace))
    .map((root) => ({ root, packages: (entries) => pythonPackages(entries) }));
}
