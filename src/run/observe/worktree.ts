import { copyFileSync, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { type Contract, runsCommands, type Source } from "../../core/contract/index.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  git,
  isGenerated,
  isToolCache,
  isWithin,
  nestedWorktrees,
  prefixesOf,
  realPath,
  resolveWritten,
  TreeWriter,
  walkTree,
} from "../../sandbox/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import type { OwnEdit, RunHistory } from "../history.ts";
import type { MachineContext } from "../machine/live.ts";
import { watchesFiles } from "./own-edits.ts";
import { secretsOf } from "./sealed-files.ts";

/**
 * The context for judging a worktree in the workspace's place. Git gives a worktree only tracked files, so it is joined
 * in `scratch` with the workspace's untracked ones, such as installed dependencies.
 */
export function inWorktree(context: RunContext, history: RunHistory, scratch: string): RunContext {
  const path = history.worktree;
  if (path === undefined || !existsSync(path)) return context;
  const workspace = realpathSync(context.workspace);
  const joined = join(realpathSync(scratch), "worktree");
  if (runsCommands(context.contract) || watchesFiles(context.contract)) {
    const secrets = secretsOf(context, history.seal.body.premises ?? { secrets: [], tools: [] });
    const untracked = untrackedIn(workspace, history.seal.body.base !== undefined);
    joinTrees({ workspace, worktree: path, secrets, untracked }, new TreeWriter(joined));
    takeCheckout(path, joined);
  }
  // A virtual environment works only at the path where it was made.
  const mountedAt = readdirSync(path).some((name) => isOwnEnvironment(join(path, name))) ? path : workspace;
  const contract = withGrantsFrom(workspace, context.contract);
  return { ...context, contract, workspace: joined, mountedAt, worktree: { path, of: workspace } };
}

/** A source is read where it really is: in the worktree if that has its file, and otherwise where it was sealed. */
export function contextForSource(context: MachineContext, source: Source): RunContext {
  const original = context.machine?.original;
  if (original !== undefined) {
    const isOnMachine =
      !isServer(source) && isWithin(locationOf(source, context, context.workspace).target, context.workspace);
    return isOnMachine ? context : { ...context, workspace: original };
  }
  if (context.worktree === undefined) return context;
  const { path, of } = context.worktree;
  const { target } = locationOf(source, context, path);
  const isInside = isWithin(target, path);
  if (isInside && source.kind === "files") return context;
  return { ...context, workspace: isInside && existsSync(target) ? path : of };
}

/** donewhen's own edits of the workspace's files, as edits of their copies in the joined folder. */
export function asSeenIn({ workspace, worktree }: RunContext, edits: readonly OwnEdit[]): readonly OwnEdit[] {
  if (worktree === undefined) return edits;
  return [...edits, ...edits.map((edit) => ({ ...edit, file: join(workspace, relative(worktree.of, edit.file)) }))];
}

/** A path that the contract grants its checks, such as `../data`, still starts at the workspace. */
export function withGrantsFrom(workspace: string, contract: Contract): Contract {
  const { sandbox } = contract;
  const anchored = (paths: readonly string[]): string[] => paths.map((path) => resolveWritten(workspace, path));
  const checks = { ...sandbox.checks, read: anchored(sandbox.checks.read), write: anchored(sandbox.checks.write) };
  return { ...contract, sandbox: { ...sandbox, checks } };
}

interface Trees {
  readonly workspace: string;
  readonly worktree: string;
  readonly secrets: readonly string[];
  /** What the worktree may borrow, as paths from the workspace. */
  readonly untracked: readonly string[];
}

function joinTrees({ workspace, worktree, secrets, untracked }: Trees, writer: TreeWriter): void {
  const borrowed = new Set([".git", ...untracked].filter((path) => !isOwnInstall(join(worktree, path))));
  const above = new Set([...borrowed].flatMap(prefixesOf));
  const isBorrowed = (path: string): boolean => prefixesOf(path).some((part) => borrowed.has(part));
  const skips = (path: string): boolean => isToolCache(path) || !(above.has(path) || isBorrowed(path));
  for (const entry of walkTree(workspace, { except: [...secrets, ...nestedWorktrees(workspace)], skips }))
    writer.copy(entry);

  const except = [".git", ...secrets.map((secret) => relative(workspace, secret))].map((path) => join(worktree, path));
  for (const entry of walkTree(worktree, { except, skips: isToolCache })) {
    // A link to the workspace's own folder would lead nowhere in a sandbox, and that folder is borrowed already.
    const isShared = entry.kind === "link" && realPath(join(worktree, entry.path)) === join(workspace, entry.path);
    if (!isShared) writer.copy(entry);
  }
}

/** Has the borrowed repository show the worktree's branch and index, for a check that asks git. */
function takeCheckout(worktree: string, joined: string): void {
  if (!statSync(join(joined, ".git"), { throwIfNoEntry: false })?.isDirectory()) return;
  const own = git(worktree, ["rev-parse", "--absolute-git-dir"]).trimEnd();
  for (const name of ["HEAD", "index"]) copyFileSync(join(own, name), join(joined, ".git", name));
}

/** Dependencies that were installed in the worktree itself. A test runner's cache in node_modules is not that. */
function isOwnInstall(folder: string): boolean {
  if (!folder.endsWith("node_modules")) return isOwnEnvironment(folder);
  return isReal(folder) && readdirSync(folder).some((name) => !name.startsWith("."));
}

function isOwnEnvironment(folder: string): boolean {
  return isReal(join(folder, "pyvenv.cfg"));
}

function isReal(path: string): boolean {
  return existsSync(path) && realpathSync(path) === path;
}

/** A base was sealed without the workspace's new files, so then only what is ignored or generated is borrowed. */
function untrackedIn(workspace: string, hasBase: boolean): string[] {
  const list = (...flags: string[]): string[] =>
    git(workspace, ["ls-files", "-z", "--others", "--directory", ...flags])
      .split(/\/?\0/)
      .filter(Boolean);
  if (!hasBase) return list();
  return [...list("--ignored", "--exclude-standard"), ...list().filter((path) => isGenerated(workspace, path))];
}
