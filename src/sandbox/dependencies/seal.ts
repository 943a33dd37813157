import { createHash } from "node:crypto";
import { relative } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { readArchive, writeArchive } from "../workspace/archive.ts";
import { type DependencyScope, surveyWorkspace } from "./folders.ts";
import { digestAt, digestOf, filesOf, type InstalledEntry, type InstalledPackage, listEntries } from "./installed.ts";

// A stored format: a pack with an entry for each dependency folder, which holds its fingerprint and then its
// SealedFolder as gzipped JSON.
export interface SealedFolder {
  readonly packages: readonly SealedPackage[];
  /** The digests of the packages' inputs, by path from the workspace. */
  readonly inputs: Readonly<Record<string, string | undefined>>;
}

export interface SealedPackage extends Pick<InstalledPackage, "path" | "release" | "request"> {
  readonly files: readonly FileSignature[];
}

/** The digest is "" for a file that was not read. */
export type FileSignature = readonly [
  path: string,
  size: number,
  ctimeMs: number,
  digest: string,
  isPublished: boolean,
];

interface SealedEntry {
  readonly fingerprint: string;
  open(): SealedFolder;
}

/** The smallest files are read until this is spent. For the others, the package manager's records decide. */
const READ_BYTES = 48 * 2 ** 20;

/** Notes what is installed in the workspace. False, with nothing written, where it has no dependencies or manifest. */
export function sealDependencies(file: string, scope: DependencyScope): boolean {
  const { workspace, except } = scope;
  const { folders, manifests } = surveyWorkspace(scope);
  if (folders.length === 0 && manifests.length === 0) return false;
  const contents = new Map<string, Buffer[]>();
  for (const folder of folders) {
    const entries = listEntries(folder, except);
    const sealed = describe(folder.packages(entries, { isChanged: () => false }), workspace);
    const content = [Buffer.from(fingerprintOf(entries)), gzipSync(JSON.stringify(sealed), { level: 1 })];
    contents.set(relative(workspace, folder.root), content);
  }
  const entries = [...contents.keys()].map((path) => {
    const name = Buffer.from(path);
    return { path, name, location: name, kind: "file" as const, mode: 0, mtimeMs: 0, size: 0 };
  });
  writeArchive(file, entries, ({ path }) => contents.get(path) ?? []);
  return true;
}

/** The sealed folders, by path from the workspace. */
export function readSeal(file: string): Map<string, SealedEntry> {
  const folders = new Map<string, SealedEntry>();
  for (const entry of readArchive(file)) {
    const [fingerprint = "", packed = ""] = entry.chunks();
    folders.set(entry.path, { fingerprint: String(fingerprint), open: () => JSON.parse(String(gunzipSync(packed))) });
  }
  return folders;
}

/** Differs once anything was written, since a program cannot set a file's ctime. */
export function fingerprintOf(entries: readonly InstalledEntry[]): string {
  const numbers = new Float64Array(2 * entries.length);
  for (const [index, { stats }] of entries.entries()) {
    numbers[2 * index] = stats.ctimeMs;
    numbers[2 * index + 1] = stats.size;
  }
  return createHash("sha256").update(numbers).digest("hex");
}

function describe(packages: readonly InstalledPackage[], workspace: string): SealedFolder {
  const unrecorded = packages.flatMap((installed) =>
    filesOf(installed.entries).filter((file) => installed.publishedDigest?.(file) === undefined),
  );
  const toRead = new Set<InstalledEntry>();
  let budget = READ_BYTES;
  for (const file of unrecorded.sort((a, b) => a.stats.size - b.stats.size)) {
    budget -= file.stats.size;
    if (budget >= 0) toRead.add(file);
  }
  const inputs = packages.flatMap((installed) => installed.inputs ?? []);
  return {
    inputs: Object.fromEntries(inputs.map((location) => [relative(workspace, location), digestAt(location)])),
    packages: packages.map(({ path, release, request, entries, publishedDigest }) => ({
      ...{ path, release, request },
      files: filesOf(entries).map((file) => {
        const published = publishedDigest?.(file) ?? "";
        const digest = toRead.has(file) ? digestOf(file) : published;
        return [file.path, file.stats.size, file.stats.ctimeMs, digest, published !== ""];
      }),
    })),
  };
}
