import { createHash } from "node:crypto";
import { join, posix, resolve } from "node:path";
import { goModuleFolder } from "../toolchains/find.ts";
import { fileDigest, walkTree } from "../workspace/tree.ts";
import { type DependencyFolder, filesOf, groupEntries, type InstalledEntry, statsAt, textAt } from "./installed.ts";
import { differingFromFolder } from "./published.ts";

const UNPACKING_MS = 50;

/** The modules in the cache that these go.sum files name. Go checks a module's files only when it downloads them. */
export function goModuleCache(sumFiles: readonly string[]): DependencyFolder[] {
  const lines = sumFiles.flatMap((file) => [...textAt(file).matchAll(/^(\S+) (v[^\s/]+) h1:(\S+)/gm)]);
  if (lines.length === 0) return [];
  const root = goModuleFolder();
  const modules = new Map(
    lines.map(([, name, version, sum]) => [escaped(`${name}@${version}`), { name: `${name}@${version}`, sum }]),
  );
  const ancestors = new Set([...modules.keys()].flatMap(foldersAbove));
  const moduleOf = (path: string): string | undefined => /^[^@]+@[^/]+/.exec(path)?.[0];
  const folder: DependencyFolder = {
    root,
    skips: (path) => !ancestors.has(path) && !modules.has(moduleOf(path) ?? ""),
    packages: (all) =>
      [...groupEntries(all, ({ path }) => moduleOf(path))].map(([path, entries]) => ({
        ...{ path, entries, release: path, request: path, isWanted: true },
        // Go leaves no file in its cache writable.
        isSuspect: filesOf(entries).some(({ stats }) => stats.mode & 0o200),
        async compare() {
          const { name = "", sum } = modules.get(path) ?? {};
          if (moduleSum(name, join(root, path)) === sum) return [];
          // The sum does not say which file differs, so one that was written after the rest stands for it.
          const [last, earlier] = filesOf(entries).sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
          return [
            last !== undefined && last.stats.mtimeMs > (earlier?.stats.mtimeMs ?? 0) + UNPACKING_MS ? last.path : path,
          ];
        },
      })),
  };
  return [folder];
}

/** `go mod vendor` copies files unchanged, and lists each module's version and packages in modules.txt. */
export function goVendor(root: string): DependencyFolder {
  return {
    root,
    isCommitted: true,
    packages(all) {
      const list = join(root, "modules.txt");
      const cache = goModuleFolder();
      const stanzas = new Map<string, string>();
      for (const [stanza, name = ""] of textAt(list).matchAll(/^# (\S+) v.*(?:\r?\n(?!# ).+)*/gm))
        stanzas.set(name, stanza);
      const moduleOf = ({ path, stats }: InstalledEntry): string | undefined =>
        [path, ...foldersAbove(path)].find((folder) => stanzas.has(folder)) ??
        (stats.isDirectory() || path === "modules.txt" ? undefined : path);
      return [...groupEntries(all, moduleOf)].map(([path, entries]) => {
        const stanza = stanzas.get(path);
        const isListed = stanza !== undefined;
        const [, source = "", version] = /(?:^#|=>) (\S+)(?: (v\S+))?\r?$/m.exec(stanza ?? "") ?? [];
        const original = version ? join(cache, escaped(`${source}@${version}`)) : resolve(root, "..", source);
        return {
          ...{ path, entries, release: stanza ?? "", request: stanza ?? "", isWanted: isListed, isRecorded: isListed },
          installedAt: statsAt(list)?.mtimeMs,
          record: "modules.txt",
          compare: async (files) =>
            isListed && statsAt(original) ? differingFromFolder(path, files, original) : undefined,
        };
      });
    },
  };
}

/** The "h1" of golang.org/x/mod/sumdb/dirhash. */
function moduleSum(module: string, folder: string): string {
  const files = [...walkTree(folder)].filter(({ kind }) => kind === "file").sort((a, b) => a.name.compare(b.name));
  const hash = createHash("sha256");
  for (const { path, location } of files) hash.update(`${fileDigest(location)}  ${module}/${path}\n`);
  return hash.digest("base64");
}

/** The cache spells a capital as "!" and the small letter. */
function escaped(module: string): string {
  return module.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`);
}

/** The nearest comes first. */
function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." || parent === path ? [] : [parent, ...foldersAbove(parent)];
}
