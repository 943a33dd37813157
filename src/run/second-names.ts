import { lstatSync } from "node:fs";
import { isDependencyFolder, isWithin, realPaths, walkTree } from "../sandbox/index.ts";

/** The files in `folders` that are hard links to one of the `secrets`, or to a file in one. */
export function secondNames(folders: readonly string[], secrets: readonly string[]): string[] {
  const roots = realPaths(folders);
  const kept = realPaths(secrets).filter((secret) => !roots.some((root) => isWithin(root, secret)));
  const identities = new Set(kept.flatMap(linkedFiles).map(({ identity }) => identity));
  if (identities.size === 0) return [];
  return roots
    .flatMap(linkedFiles)
    .filter(({ path, identity }) => identities.has(identity) && !kept.some((secret) => isWithin(path, secret)))
    .map(({ path }) => path);
}

/** Installed packages are passed over, because pnpm and uv link them all to one store. */
function linkedFiles(root: string): { readonly path: string; readonly identity: string }[] {
  const skips = (path: string): boolean => isDependencyFolder(root, path);
  const inside = lstatSync(root).isDirectory() ? [...walkTree(root, { skips })] : [];
  return [root, ...inside.map(({ location }) => location)].flatMap((location) => {
    const stats = lstatSync(location, { bigint: true, throwIfNoEntry: false });
    if (!stats?.isFile() || stats.nlink === 1n || stats.size === 0n) return [];
    return { path: String(location), identity: `${stats.dev}:${stats.ino}` };
  });
}
