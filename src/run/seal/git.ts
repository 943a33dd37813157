import { existsSync, lstatSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import { memoize } from "../../core/values/index.ts";
import { copyTree, git, isGenerated, isRunnerFile, prefixesOf, tryGit } from "../../sandbox/index.ts";

// What a base needs from git. Nothing here writes to the repository.

// Files' times advance in steps of up to this many milliseconds.
const FILE_TIME_TICK = 10;

/** The top folder of the repository that `folder` is in. */
export function repositoryRoot(folder: string): string | undefined {
  return tryGit(folder, ["rev-parse", "--show-toplevel"]);
}

export function headOf(workspace: string): string | undefined {
  return tryGit(workspace, ["rev-parse", "--verify", "HEAD^{commit}"]);
}

/** A branch may have moved on since the work began, so the base is where the two part. */
export function commitOf(workspace: string, ref: string): { commit: string; at: number } {
  const named = tryGit(workspace, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]);
  if (named === undefined) {
    const fix = ref === "HEAD" ? "Commit the state before the work first." : "Fetch it, or name another with --base.";
    throw new DonewhenError("usage", `The repository at ${workspace} has no commit "${ref}". ${fix}`);
  }
  const commit = tryGit(workspace, ["merge-base", named, "HEAD"]) ?? named;
  const seconds = git(workspace, ["show", "--no-patch", "--no-show-signature", "--format=%ct", commit]);
  return { at: exactTime(workspace, commit, Number(seconds) * 1000), commit };
}

/** A commit's time is in whole seconds, and a script may install and commit within one. Its own file tells more. */
function exactTime(workspace: string, commit: string, stated: number): number {
  const object = git(workspace, ["rev-parse", "--git-path", `objects/${commit.slice(0, 2)}/${commit.slice(2)}`]).trim();
  const written = (lstatSync(resolve(workspace, object), { throwIfNoEntry: false })?.mtimeMs ?? 0) - FILE_TIME_TICK;
  return written >= stated && written < stated + 2000 ? written : stated;
}

/** The files that may differ from the commit. Of those that git ignores, only a runner's settings written `since`. */
export function changedSince(workspace: string, commit: string, since: number): string[] {
  const list = (...args: string[]): string[] => git(workspace, args).split("\0").filter(Boolean);
  const tracked = list(
    "diff",
    "-z",
    "--name-only",
    "--no-renames",
    "--relative",
    "--ignore-submodules=all",
    commit,
    "--",
  );
  // `update-index --assume-unchanged` and `--skip-worktree` hide an edit from the line above.
  const isSparse = tryGit(workspace, ["config", "--bool", "core.sparseCheckout"]) === "true";
  const unwatched = list("ls-files", "-z", "-v").flatMap((line) =>
    /^[a-zS]/.test(line) && (!isSparse || existsSync(join(workspace, line.slice(2)))) ? line.slice(2) : [],
  );
  const others = ["ls-files", "-z", "--others", "--exclude-standard"];
  const ignored = list(...others, "--ignored", "--directory").filter(
    (path) => isRunnerFile(path) && lstatSync(join(workspace, path)).mtimeMs > since,
  );
  // A vendor folder is meant to be committed, so its new files are part of the change.
  const generated = memoize(1000, (path) => basename(path) !== "vendor" && isGenerated(workspace, path));
  const untracked = [...list(...others), ...ignored].filter(
    (path) => !path.endsWith("/") && !prefixesOf(path).some(generated),
  );
  return [...new Set([...tracked, ...unwatched, ...untracked])];
}

/** Writes those of `paths` that the commit has into `folder`, through an index of its own. */
export function checkOut(
  workspace: string,
  commit: string,
  paths: readonly string[],
  folder: string,
  scratch: string,
): void {
  const env = { GIT_INDEX_FILE: join(scratch, "index") };
  git(workspace, ["read-tree", commit], { env });
  const held = new Set(git(workspace, ["ls-files", "-z"], { env }).split("\0"));
  const input = paths.flatMap((path) => (held.has(path) ? `${path}\0` : [])).join("");
  // Git writes paths from the top of the repository, and the workspace may lie below that.
  const top = join(scratch, "top");
  git(workspace, ["checkout-index", "-z", "--stdin", `--prefix=${top}/`], { env, input });
  const written = join(top, git(workspace, ["rev-parse", "--show-prefix"]).trim());
  if (existsSync(written)) copyTree(written, folder);
}
