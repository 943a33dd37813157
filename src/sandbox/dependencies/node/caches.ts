import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { digestOf, type InstalledEntry, type InstalledPackage, jsonAt, statsAt, textAt } from "../installed.ts";
import { differing, tarballDigests } from "../published.ts";
import type { PackagePatch } from "./patches.ts";

type PackageFiles = Pick<InstalledPackage, "path" | "entries" | "isBuilt">;

/** Where npm's cache keeps the tarball with this integrity, if it does. */
export function cachedTarball(integrity: string, project: string): string | undefined {
  const [, algorithm, digest = ""] = /(sha\d+)-(\S+)$/.exec(integrity) ?? [];
  if (algorithm === undefined) return undefined;
  const hex = Buffer.from(digest, "base64").toString("hex");
  const file = join(
    npmCache(project),
    "_cacache/content-v2",
    algorithm,
    hex.slice(0, 2),
    hex.slice(2, 4),
    hex.slice(4),
  );
  return statsAt(file)?.isFile() ? file : undefined;
}

export async function compareWithTarball(
  installed: PackageFiles,
  files: readonly InstalledEntry[],
  tarball: string,
  patches: readonly PackagePatch[],
): Promise<string[] | undefined> {
  const digests = await tarballDigests(tarball);
  if (digests === undefined) return undefined;
  const byPath = new Map(files.map((file) => [file.path, file]));
  return differing(installed, files, digests).filter((path) => {
    const name = path.slice(installed.path.length + 1);
    const file = byPath.get(path);
    const own = patches.filter((patch) => patch.touches(name));
    // What a package bundles counts as packages of its own, and npm renames .gitignore.
    if (/^node_modules\/|(?:^|\/)\.(?:git|npm)ignore$/.test(name)) return false;
    if (file === undefined) return own.length === 0;
    if (!digests.has(name)) return own.length === 0 && !installed.isBuilt;
    const text = textAt(file.location);
    // npm takes the carriage return from a program's first line.
    const earlier = [
      text.replace(/^(#!.*)\n/, "$1\r\n"),
      own.reduceRight((now, { undo }) => undo?.(name, now) ?? now, text),
    ];
    return !earlier.some((content) => createHash("sha256").update(content).digest("base64url") === digests.get(name));
  });
}

/** pnpm's store names each file by its digest, so content that was never published has no file there. */
export function compareWithPnpmStore(
  { path, entries }: PackageFiles,
  files: readonly InstalledEntry[],
  project: string,
): string[] | undefined {
  const marker = join(project, "node_modules/.modules.yaml");
  const store = jsonAt(marker).storeDir ?? /^storeDir: ['"]?(.+?)['"]?\r?$/m.exec(textAt(marker))?.[1];
  const isStored = (file: InstalledEntry): boolean => {
    const hex = digestOf(file, "sha512", "hex");
    return ["", "-exec"].some((end) => existsSync(join(String(store), "files", hex.slice(0, 2), hex.slice(2) + end)));
  };
  const manifest = entries.find((entry) => entry.path === `${path}/package.json`);
  if (manifest === undefined || !isStored(manifest)) return undefined;
  return files.filter((file) => !isStored(file)).map((file) => file.path);
}

function npmCache(project: string): string {
  const { npm_config_cache, NPM_CONFIG_CACHE, LOCALAPPDATA } = process.env;
  const configured = [project, homedir()]
    .map((folder) => /^cache *= *(.+?)\s*$/m.exec(textAt(join(folder, ".npmrc")))?.[1]?.replace(/^~/, homedir()))
    .find(Boolean);
  const usual = LOCALAPPDATA === undefined ? join(homedir(), ".npm") : join(LOCALAPPDATA, "npm-cache");
  return npm_config_cache ?? NPM_CONFIG_CACHE ?? configured ?? usual;
}
