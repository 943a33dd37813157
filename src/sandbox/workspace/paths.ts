import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { compileGlob } from "../../core/values/index.ts";

/** Whether `path` is `folder` or lies in it. Both are absolute. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Those of the paths that exist, with their links resolved. */
export function realPaths(paths: readonly (string | undefined)[]): string[] {
  const found = paths.flatMap((path) => {
    try {
      return path === undefined ? [] : realpathSync(path);
    } catch {
      return [];
    }
  });
  return [...new Set(found)];
}

/** A path from a contract, where `~/` is the owner's home folder. */
export function resolveWritten(workspace: string, path: string): string {
  return /^~(?:\/|$)/.test(path) ? resolve(homedir(), `.${path.slice(1)}`) : resolve(workspace, path);
}

/** Follows links as far as the path exists. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** "a", "a/b", "a/b/c". */
export function prefixesOf(path: string): string[] {
  return path.split("/").map((_, index, steps) => steps.slice(0, index + 1).join("/"));
}

/** A glob matches a path and all below it. One that starts with `!` excludes instead, and the last that matches decides. */
export function pathGlobs(globs: readonly string[]): (path: string) => boolean {
  const tests = globs.map((written) => {
    const takes = !written.startsWith("!");
    return { takes, fits: compileGlob(`${takes ? written : written.slice(1)}{,/**}`) };
  });
  return (path) => tests.findLast(({ fits }) => fits(path))?.takes ?? false;
}

/** Whether a glob may match `path` or something below it, so that a walk can skip the other folders. */
export function mayHold(globs: readonly string[], path: string): boolean {
  return globs.some((glob) => {
    const fixed = /^[^*?[{\\]*/.exec(glob)?.[0] ?? "";
    return path.startsWith(fixed) || fixed.startsWith(`${path}/`);
  });
}

/**
 * Tools leave these beside the tests. They do not count as a change to a protected folder, and are therefore not copied
 * for commands either, where planted bytecode could replace a protected test.
 */
export function isToolCache(path: string): boolean {
  return /(?:^|\/)(?:__pycache__|\.pytest_cache|\.DS_Store)$/.test(path);
}
