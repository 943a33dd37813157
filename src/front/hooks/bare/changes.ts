import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git, isToolCache, isWithin, realPath } from "../../../sandbox/index.ts";
import { checkoutOf } from "../checkout.ts";

// Hosts write their settings, plans and worktrees in these. The rest is what tools generate.
const PASSED_OVER = [".claude", ".codex", ".cursor", ".gemini", ".openhands", "node_modules", ".venv", "__pycache__"];

/**
 * Differs once a file of the project has been written, added or removed. A commit leaves it as it is. It reads no
 * content, and goes by the change time, which no tool sets back.
 */
export function fingerprintOf(root: string, home: string): string {
  const hash = createHash("sha256");
  const ownFiles = realPath(home);
  const addFolder = (folder: string, isInGit: boolean): void => {
    const names = isInGit ? listedByGit(folder) : readdirSync(folder).filter((name) => !PASSED_OVER.includes(name));
    for (const name of names.sort()) {
      const path = `${folder}/${name}`;
      const stats = isWithin(path, ownFiles) ? undefined : lstatSync(path, { throwIfNoEntry: false });
      // Git lists a submodule as one entry.
      if (stats?.isDirectory()) addFolder(path, existsSync(join(path, ".git")));
      else if (stats !== undefined) hash.update(`${path}\0${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}\0`);
    }
  };
  addFolder(root, checkoutOf(root) !== undefined);
  return hash.digest("hex");
}

function listedByGit(folder: string): string[] {
  const excluded = PASSED_OVER.map((name) => `--exclude=${name}`);
  const listed = git(folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...excluded]);
  return listed.split("\0").filter(Boolean);
}

/** The installed packages at the top of a folder: its node_modules and its virtual environments. */
export function installsIn(folder: string): string[] {
  const names = readdirSync(folder).filter(
    (name) => name === "node_modules" || existsSync(join(folder, name, "pyvenv.cfg")),
  );
  return names.map((name) => join(folder, name));
}

/** Whether an installed file was written after `time`. Tools keep their caches in folders whose names start with a dot. */
export function isWrittenSince(folder: string, time: number): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const { name } = entry;
    if ((name.startsWith(".") && name !== ".pnpm") || isToolCache(name)) return false;
    const path = `${folder}/${name}`;
    if (entry.isDirectory()) return isWrittenSince(path, time);
    return (lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > time;
  });
}
