import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { findProgram, trustedTools } from "./host-tools.ts";
import { isWithin, realPaths } from "./workspace/paths.ts";

const LONGEST_LISTING = 2 ** 30;

/** What git prints. It runs no monitor that the repository names, and leaves the index as it is. */
export function git(
  folder: string,
  args: readonly string[],
  { env, input }: { env?: object; input?: string } = {},
): string {
  const program = findProgram("git", trustedTools(folder));
  if (program === undefined) throw new DonewhenError("usage", "git is not on the PATH. Install it.");
  const { status, stdout, stderr, error } = spawnSync(program, ["-c", "core.fsmonitor=false", ...args], {
    cwd: folder,
    env: { ...process.env, GIT_OPTIONAL_LOCKS: "0", ...env },
    input,
    encoding: "utf8",
    maxBuffer: LONGEST_LISTING,
  });
  if (status === 0) return stdout;
  throw new DonewhenError("usage", `git ${args[0]} failed in ${folder}: ${error ? messageOf(error) : stderr.trim()}`);
}

export function tryGit(folder: string, args: readonly string[]): string | undefined {
  try {
    return git(folder, args).trim();
  } catch {
    return undefined;
  }
}

/** The worktrees of a repository that lie inside its top folder, as Claude Code's do. They hold other work. */
export function nestedWorktrees(top: string): string[] {
  const records = join(top, ".git", "worktrees");
  const worktrees = (existsSync(records) ? readdirSync(records) : []).flatMap((name) => {
    const file = join(records, name, "gitdir");
    return existsSync(file) ? dirname(resolve(records, name, readFileSync(file, "utf8").trimEnd())) : [];
  });
  return realPaths(worktrees).filter((path) => path !== top && isWithin(path, top));
}
