import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

/** One working tree of a git repository. It is read from git's own files, since a hook has no time for more processes. */
export interface Checkout {
  readonly top: string;
  /** Git's folder for this working tree. */
  readonly own: string;
  /** Git's folder for all that the repository's working trees share. */
  readonly common: string;
}

/** The workspace's counterpart in another git worktree of its repository, if `folder` lies in one. */
export function worktreeHolding(folder: string | undefined, workspace: string): string | undefined {
  const home = checkoutOf(workspace);
  if (folder === undefined || home === undefined || !existsSync(folder)) return undefined;
  let found = checkoutOf(folder);
  // The folder may be in a submodule of the worktree.
  while (found !== undefined && found.common !== home.common) {
    found = dirname(found.top) === found.top ? undefined : checkoutOf(dirname(found.top));
  }
  if (found === undefined || found.top === home.top) return undefined;
  const counterpart = join(found.top, relative(home.top, realpathSync(workspace)));
  return existsSync(counterpart) ? counterpart : undefined;
}

export function checkoutOf(folder: string): Checkout | undefined {
  const top = realpathSync(folder);
  const marker = join(top, ".git");
  if (!existsSync(marker)) return dirname(top) === top ? undefined : checkoutOf(dirname(top));
  const own = statSync(marker).isDirectory() ? marker : pathIn(marker);
  if (!existsSync(own)) return undefined;
  const common = existsSync(join(own, "commondir")) ? pathIn(join(own, "commondir")) : own;
  return { top, own, common: realpathSync(common) };
}

function pathIn(file: string): string {
  const written = readFileSync(file, "utf8").replace(/^gitdir: /, "");
  return resolve(dirname(file), written.trimEnd());
}
