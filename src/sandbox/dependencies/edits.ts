import { basename, dirname, join, relative, sep } from "node:path";
import { isWithin } from "../workspace/paths.ts";
import { type DependencyScope, sharedFolders, surveyWorkspace } from "./folders.ts";
import {
  type DependencyFolder,
  digestAt,
  digestOf,
  filesOf,
  type InstalledEntry,
  type InstalledPackage,
  listEntries,
  statsAt,
  textAt,
} from "./installed.ts";
import { fingerprintOf, readSeal, type SealedFolder, type SealedPackage } from "./seal.ts";
import { WriteTimes } from "./times.ts";

export interface DependencyBaseline extends DependencyScope {
  /** The file that `sealDependencies` wrote. */
  readonly sealed?: string;
  /** When the work began, in milliseconds. Older edits are not its own. */
  readonly since: number;
  /** Without a seal: the paths that differ from the base, where git knows. Otherwise a patch is new if its time is. */
  readonly changed?: readonly string[];
}

const MAX_NAMED = 20;

/** The installed files that were edited, added or removed by hand: from the workspace, or absolute if outside it. */
export async function editedDependencies(baseline: DependencyBaseline): Promise<string[]> {
  const { workspace, except } = baseline;
  const survey = surveyWorkspace(baseline);
  const seal = baseline.sealed === undefined ? undefined : readSeal(baseline.sealed);
  const edited: string[] = [];
  // A machine is often set up after the base commit, but no work on a workspace is older than the workspace.
  const sharedSince = Math.max(baseline.since, statsAt(workspace)?.birthtimeMs ?? 0);
  for (const folder of [...survey.folders, ...(await sharedFolders(survey, baseline))]) {
    const entries = listEntries(folder, except);
    const isOwn = survey.folders.includes(folder);
    const since = isOwn ? baseline.since : sharedSince;
    let paths: string[] = [];
    if (seal !== undefined && isOwn) {
      const sealed = seal.get(relative(workspace, folder.root));
      if (sealed?.fingerprint === fingerprintOf(entries)) continue;
      paths = await editedSinceSeal(folder, entries, sealed?.open() ?? { packages: [], inputs: {} }, baseline);
    } else if ((statsAt(folder.root)?.ctimeMs ?? 0) > since || entries.some(({ stats }) => stats.ctimeMs > since)) {
      paths = await editedByRecords(folder, entries, { ...baseline, since });
    }
    for (const path of paths.sort().slice(0, MAX_NAMED)) edited.push(join(folder.root, path));
    if (edited.length >= MAX_NAMED) break;
  }
  return [...new Set(edited)]
    .slice(0, MAX_NAMED)
    .map((location) => (isWithin(location, workspace) ? relative(workspace, location).replaceAll(sep, "/") : location));
}

async function editedSinceSeal(
  folder: DependencyFolder,
  entries: readonly InstalledEntry[],
  sealed: SealedFolder,
  { workspace }: DependencyBaseline,
): Promise<string[]> {
  const isChanged = (location: string): boolean => sealed.inputs[relative(workspace, location)] !== digestAt(location);
  const times = new WriteTimes(entries, 0, workspace);
  const before = new Map(sealed.packages.map((found) => [found.path, found]));
  const edited: string[][] = [];
  for (const installed of folder.packages(entries, { isChanged })) {
    const old = before.get(installed.path);
    const isUpgraded = old?.release !== installed.release && old?.request !== installed.request;
    let paths: string[];
    if (installed.goneAt !== undefined) paths = old?.files.length ? [installed.path] : [];
    else if (old !== undefined && !isUpgraded && !isRebuilt(installed, old))
      paths = await changedFiles(installed, old, times);
    else if (installed.isWanted) paths = await unpublishedFiles(installed, installed.entries, times);
    else paths = [installed.path];
    edited.push([...(installed.knownEdits ?? []), ...paths.filter((path) => !installed.explains?.(path))]);
  }
  return edited.flat();
}

/** Whether a package was installed again, with a script that need not write the same each time. */
function isRebuilt({ isBuilt, entries }: InstalledPackage, old: SealedPackage): boolean {
  const sealedAt = old.files.reduce((time, [, , ctimeMs]) => Math.max(time, ctimeMs), 0);
  return isBuilt === true && filesOf(entries).every(({ stats }) => stats.ctimeMs > sealedAt);
}

/** What differs from the seal in a package that should be the same, unless it has gone back to what was published. */
async function changedFiles(installed: InstalledPackage, old: SealedPackage, times: WriteTimes): Promise<string[]> {
  const now = new Map(filesOf(installed.entries).map((file) => [file.path, file]));
  const certain: string[] = [];
  const changed: InstalledEntry[] = [];
  const unread: InstalledEntry[] = [];
  const removed: string[] = [];
  for (const [path, size, ctimeMs, digest, isPublished] of old.files) {
    const file = now.get(path);
    now.delete(path);
    if (file === undefined) removed.push(path);
    else if (file.stats.ctimeMs === ctimeMs && file.stats.size === size) continue;
    else if (file.stats.size === size && digest === "") unread.push(file);
    else if (file.stats.size === size && digest === digestOf(file)) continue;
    else if (isPublished) certain.push(path);
    else changed.push(file);
  }
  const doubted = [...changed, ...now.values()];
  if (doubted.length + unread.length + removed.length === 0) return certain;
  const unpublished = await installed.compare?.([...doubted, ...unread]);
  if (unpublished === undefined) {
    const late = times.late(installed).filter((file) => unread.includes(file));
    return [...certain, ...removed, ...[...doubted, ...late].map(({ path }) => path)];
  }
  const sealedPaths = new Set(old.files.map(([path]) => path));
  return [...certain, ...unpublished.filter((path) => sealedPaths.has(path) || now.has(path))];
}

async function editedByRecords(
  folder: DependencyFolder,
  entries: readonly InstalledEntry[],
  { workspace, since, changed }: DependencyBaseline,
): Promise<string[]> {
  const changedPaths = changed && new Set(changed);
  const isChanged = (location: string): boolean =>
    changedPaths?.has(relative(workspace, location).replaceAll(sep, "/")) ?? (statsAt(location)?.mtimeMs ?? 0) > since;
  const times = new WriteTimes(entries, since, workspace);
  const packages = folder.packages(entries, { isChanged });
  if (changed !== undefined && folder.isCommitted && !isIgnored(folder.root))
    return editedInCommitted(packages, (path) => isChanged(join(folder.root, path)));
  const planted = packages.filter((installed) => isPlanted(installed, times));
  const gone = packages.filter(({ goneAt = 0, isRecorded }) => isRecorded && goneAt > since);
  const edited = [[...planted, ...gone].map(({ path }) => path), packages.flatMap(({ knownEdits = [] }) => knownEdits)];
  for (const installed of times.suspects(packages)) {
    if (planted.includes(installed)) continue;
    const paths = await unpublishedFiles(installed, times.recent(installed), times);
    edited.push(paths.filter((path) => !installed.explains?.(path)));
  }
  return edited.flat();
}

/** Git writes a committed folder file by file, so times say nothing there, but it knows what changed. */
async function editedInCommitted(
  packages: readonly InstalledPackage[],
  isChanged: (path: string) => boolean,
): Promise<string[]> {
  const edited: string[][] = [];
  for (const installed of packages) {
    const files = filesOf(installed.entries).filter(({ path }) => isChanged(path));
    if (files.length === 0) continue;
    const isUpgraded = installed.isWanted && isChanged(installed.record ?? "");
    const paths = (await installed.compare?.(files)) ?? (isUpgraded ? [] : files.map(({ path }) => path));
    edited.push(paths.filter((path) => isChanged(path) && !installed.explains?.(path)));
  }
  return edited.flat();
}

function isIgnored(root: string): boolean {
  const lines = textAt(join(dirname(root), ".gitignore")).split("\n");
  return lines.some((line) => line.replace(/^[*/]+|[*/\s]+$/g, "") === basename(root));
}

function isPlanted(installed: InstalledPackage, times: WriteTimes): boolean {
  if (installed.isWanted || installed.isRecorded) return false;
  return installed.isRecorded === false ? filesOf(times.recent(installed)).length > 0 : times.isLateArrival(installed);
}

/** Content decides where the published files are at hand, and times where they are not. */
async function unpublishedFiles(
  installed: InstalledPackage,
  written: readonly InstalledEntry[],
  times: WriteTimes,
): Promise<string[]> {
  const late = times.late(installed).map(({ path }) => path);
  const unpublished = (await installed.compare?.(filesOf(written))) ?? late;
  const present = new Set(installed.entries.map(({ path }) => path));
  // A file that is missing was removed lately only if a folder was written lately.
  const mayLack = !installed.isBuilt && written.some(({ stats }) => stats.isDirectory());
  return unpublished
    .filter((path) => (present.has(path) ? !installed.isBuilt || late.includes(path) : mayLack))
    .filter((path) => !installed.isPatched?.(path));
}
