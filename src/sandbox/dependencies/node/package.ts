import { basename, dirname, join, resolve } from "node:path";
import { digestAt, fieldsOf, type InstalledEntry, type InstalledPackage, statsAt, textAt } from "../installed.ts";
import { least } from "../times.ts";
import { cachedTarball, compareWithPnpmStore, compareWithTarball } from "./caches.ts";
import { isFolderRange, type NodeProject } from "./manifests.ts";
import type { PackagePatch } from "./patches.ts";

interface FoundPackage {
  readonly top: InstalledEntry;
  readonly entries: readonly InstalledEntry[];
  readonly manifest: Record<string, unknown>;
  readonly isInStore: boolean;
  /** Whether a manifest or a lock differs from the baseline. */
  readonly isRequestChanged: boolean;
}

const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];

/** A package's folder in node_modules, or a loose file there. */
export function nodePackage(found: FoundPackage, project: NodeProject, all: readonly PackagePatch[]): InstalledPackage {
  const { top, entries, manifest } = found;
  const { path } = top;
  const name = String(manifest.name ?? basename(path));
  const { integrity, ...standing } = standingOf(found, name, project);
  const patches = all.filter((patch) => patch.isFor(name));
  const standingPatches = patches.filter(({ isNew }) => !isNew);
  const inPackage = (file: string): string => file.slice(path.length + 1);
  const isBuilt =
    INSTALL_SCRIPTS.some((script) => fieldsOf(manifest.scripts)[script]) ||
    entries.some((entry) => entry.path === `${path}/binding.gyp`);
  const source = localSource(top, project);
  const tarball = (): string | undefined => cachedTarball(integrity, project.root);
  return {
    ...{ path, entries, isBuilt, ...standing },
    installedAt: project.marker?.time,
    inputs: patches.flatMap(({ location }) => location ?? []),
    knownEdits: patches.flatMap(({ isNew, files }) => (isNew ? files.map((file) => `${path}/${file}`) : [])),
    async compare(files) {
      if (project.marker?.name === ".modules.yaml") return compareWithPnpmStore({ path, entries }, files, project.root);
      const file = tarball();
      return file ? compareWithTarball({ path, entries, isBuilt }, files, file, standingPatches) : undefined;
    },
    // Where the tarball is at hand, a patch with hunks has been undone and compared exactly.
    isPatched: (file) => standingPatches.some((patch) => patch.touches(inPackage(file)) && !(patch.undo && tarball())),
    explains(file) {
      const location = join(top.location, inPackage(file));
      if (source !== undefined && digestAt(join(source, inPackage(file))) === digestAt(location)) return true;
      return isBuilt && file !== path && !isScript(location);
    },
  };
}

/** How a package stands with the manifests, the lock and the package manager's marker. */
function standingOf(found: FoundPackage, name: string, project: NodeProject) {
  const { top, entries, manifest, isInStore } = found;
  const version = String(manifest.version ?? "");
  const ranges = project.rangesOf(top.location);
  const locked = project.lockEntry(top.location);
  const marked = project.markerEntry(top.location);
  const isLocked = locked === undefined ? project.isInTextLock(name, version) : (locked.version ?? "") === version;
  const isMarked = marked !== undefined && (marked.version ?? "") === version;
  const isNamed = version !== "" && ranges.some((range) => range.includes(version));
  const record = isMarked ? marked : isLocked ? locked : marked;
  const arrived = least(entries.map(({ stats }) => stats.mtimeMs));

  let isRecorded: boolean | undefined;
  if (project.marker?.name === ".package-lock.json") isRecorded = marked !== undefined;
  else if (project.marker !== undefined) isRecorded = arrived <= project.marker.time;
  else if (ranges.length === 0 && project.shadowsAnother(top.location)) isRecorded = false;

  // npm's records are complete, so there a package that only another package asks for must be in them.
  const isReached = project.isDirect(top.location) || (ranges.length > 0 && (isMarked || !project.hasNpmRecords));
  const isReplaced = (isLocked || isNamed) && !isMarked && found.isRequestChanged;
  const commit = String(record?.resolved).split("#")[1];
  return {
    // npm 6 wrote its own fields into each manifest.
    integrity: manifest._resolved === undefined ? String(record?.integrity ?? "") : "",
    release: JSON.stringify([version, commit ?? record?.integrity]),
    request: JSON.stringify([ranges, isLocked && version, locked?.integrity ?? marked?.integrity, commit]),
    isWanted: isLocked || (isInStore && isRecorded === true) || (isReached && (locked === undefined || isNamed)),
    isRecorded,
    replacedAt: isReplaced ? statsAt(join(top.location, "package.json"))?.mtimeMs : undefined,
  };
}

/** The project's own folder of which a `file:` dependency is a copy. */
function localSource({ path, location }: InstalledEntry, project: NodeProject): string | undefined {
  const inStore = /^\.pnpm\/(?:[^/]+@)?file\+([^/_]+)/.exec(path)?.[1]?.replaceAll("+", "/");
  if (inStore !== undefined) return resolve(project.root, inStore);
  const range = project.rangesOf(location).find(isFolderRange);
  const owner = location.slice(0, -path.length);
  return range === undefined ? undefined : resolve(dirname(owner), range.replace(/^file:/, ""));
}

/** Whether a file is JavaScript, a manifest or a shell script, which a build does not make anew each time. */
function isScript(location: string): boolean {
  if (/(?:\.[cm]?js|[\\/]package\.json)$/.test(location)) return true;
  return (statsAt(location)?.size ?? 0) < 2 ** 16 && textAt(location).startsWith("#!");
}
