import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from "node:fs";
import { fileChunks } from "../workspace/tree.ts";

/** A folder that a package manager fills. */
export interface DependencyFolder {
  readonly root: string;
  /** Whether projects commit such a folder, unless they say otherwise. */
  readonly isCommitted?: boolean;
  /** Whether a folder below the root holds nothing that was installed. */
  skips?(path: string): boolean;
  /** Sorts the folder's entries into packages. It is called only once something has been written there. */
  packages(entries: readonly InstalledEntry[], context: PackageContext): InstalledPackage[];
}

export interface PackageContext {
  /** Whether a file of the project differs from the baseline. */
  isChanged(location: string): boolean;
}

export interface InstalledEntry {
  /** From the dependency folder. */
  readonly path: string;
  readonly location: string;
  readonly stats: Stats;
}

export interface InstalledPackage {
  /** What identifies the package in its folder, and names it in a message. */
  readonly path: string;
  readonly entries: readonly InstalledEntry[];
  /** What is installed, and what the project asks for. An upgrade changes both. */
  readonly release: string;
  readonly request: string;
  /** Whether the project's manifests or locks call for it. */
  readonly isWanted: boolean;
  /** Whether the package manager's own records have it. Undefined where the folder has no records. */
  readonly isRecorded?: boolean;
  /** When the package manager finished. */
  readonly installedAt?: number;
  /** Writes before this time belong to a release that has been replaced. */
  readonly replacedAt?: number;
  /** Of a package that should be there and is not: when the folder that held it was last written. */
  readonly goneAt?: number;
  /** Set where something cheaper than content already speaks of an edit. */
  readonly isSuspect?: boolean;
  /** Whether it has an install script, which may write anything in it. */
  readonly isBuilt?: boolean;
  /** In a folder that is committed, the file that changes with every upgrade. */
  readonly record?: string;
  /** Edits that need no comparison, such as those of a new patch. */
  readonly knownEdits?: readonly string[];
  /** The project's own files that shape the package, such as patches. */
  readonly inputs?: readonly string[];
  /** Those of the files that are not as published, and any that are missing. Undefined if no record of that is at hand. */
  compare?(files: readonly InstalledEntry[]): Promise<string[] | undefined>;
  /** Whether the project already patched a file at each install, so that it need not be as published. */
  isPatched?(path: string): boolean;
  /** Whether honest work may change or remove a file at any time, as a rebuild does. */
  explains?(path: string): boolean;
  /** Spares a seal the reading of a file: its published digest, or "" if `compare` is enough. */
  publishedDigest?(file: InstalledEntry): string | undefined;
}

const NEVER_INSTALLED = new Set(["__pycache__", ".pytest_cache", ".DS_Store", ".cache", ".git"]);

/** Every check runs this over every installed file, so it does no more than one `lstat` for each. */
export function listEntries(folder: DependencyFolder, except: readonly string[]): InstalledEntry[] {
  const entries: InstalledEntry[] = [];
  const prefixes = [""];
  for (const prefix of prefixes) {
    for (const name of namesIn(`${folder.root}/${prefix}`)) {
      const path = prefix + name;
      const location = `${folder.root}/${path}`;
      if (NEVER_INSTALLED.has(name) || except.includes(location)) continue;
      const stats = statsAt(location, lstatSync);
      if (stats === undefined) continue;
      if (stats.isDirectory()) {
        if (folder.skips?.(path)) continue;
        prefixes.push(`${path}/`);
      }
      entries.push({ path, location, stats });
    }
  }
  return entries;
}

/** Whether `listEntries` would give a file at this path. */
export function isListed(path: string): boolean {
  return !path.split("/").some((name) => NEVER_INSTALLED.has(name));
}

export function filesOf(entries: readonly InstalledEntry[]): InstalledEntry[] {
  return entries.filter(({ stats }) => !stats.isDirectory());
}

/** Entries for which `keyOf` gives nothing are left out. */
export function groupEntries(
  entries: readonly InstalledEntry[],
  keyOf: (entry: InstalledEntry) => string | undefined,
): Map<string, InstalledEntry[]> {
  const groups = new Map<string, InstalledEntry[]>();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (key === undefined) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(entry);
  }
  return groups;
}

/** A link counts by where it leads, and a pipe or a device, which could be read for ever, as empty. "" if unreadable. */
export function digestOf(
  { location, stats }: Pick<InstalledEntry, "location" | "stats">,
  algorithm = "sha256",
  encoding: "base64url" | "hex" = "base64url",
): string {
  const hash = createHash(algorithm);
  try {
    if (stats.isSymbolicLink()) hash.update(`-> ${readlinkSync(location)}`);
    else if (stats.isFile()) for (const chunk of fileChunks(location)) hash.update(chunk);
  } catch {
    return "";
  }
  return hash.digest(encoding);
}

export function digestAt(location: string): string | undefined {
  const stats = statsAt(location);
  return stats?.isFile() ? digestOf({ location, stats }) : undefined;
}

// Records are often absent, and an agent may have left anything in their place. So these readers never throw.

export function statsAt(location: string, stat = statSync): Stats | undefined {
  try {
    return stat(location, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export function textAt(location: string): string {
  try {
    return statsAt(location)?.isFile() ? readFileSync(location, "utf8") : "";
  } catch {
    return "";
  }
}

export function jsonAt(location: string): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(textAt(location).trim() || "{}"));
  } catch {
    return {};
  }
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}
