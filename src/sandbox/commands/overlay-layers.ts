import { linkSync, lstatSync, mkdirSync } from "node:fs";
import { extractArchive, readArchive } from "../workspace/archive.ts";
import { type ListedEntry, listedStamp } from "../workspace/listing.ts";
import { isToolCache, isWithin, mayHold, pathGlobs, prefixesOf } from "../workspace/paths.ts";
import { locate, TreeWriter, withOpenedFile } from "../workspace/tree.ts";
import { clearPath } from "./produced-files.ts";

/** The workspace under an overlay. */
export interface Original {
  readonly workspace: string;
  readonly secrets: readonly string[];
  readonly sealedArchive?: string;
}

export interface FileSelection {
  readonly deliver: readonly string[] | undefined;
  readonly remove: readonly string[];
}

interface FirstLayers {
  /** Gets a link to `whiteout` for each path that is hidden. */
  readonly masks: string;
  /** Lies over the masks, and gets the files that are not taken from the workspace. */
  readonly files: string;
  readonly whiteout: string;
}

const USER = process.getuid?.();
const GROUP = process.getgid?.();

/** Fills two layers so that, laid over the workspace, they show what a copy of it would hold. */
export function fillLayers(
  original: Original,
  entries: readonly ListedEntry[],
  { deliver, remove }: FileSelection,
  { masks, files, whiteout }: FirstLayers,
): void {
  const { workspace, sealedArchive } = original;
  const allowed = allowedEntries(original, entries, remove);
  const counts = deliver === undefined ? undefined : pathGlobs(deliver);
  const shown = deliver === undefined ? allowed : deliveredOrSealed(allowed, deliver, sealedArchive);
  const keys = new Set(["", ...shown.map(({ key }) => key)]);

  for (const { key } of entries) {
    if (keys.has(key) || !keys.has(parentOf(key))) continue;
    mkdirSync(locate(masks, Buffer.from(parentOf(key), "latin1")), { recursive: true });
    linkSync(whiteout, locate(masks, Buffer.from(key, "latin1")));
  }
  const writer = new TreeWriter(files);
  if (counts !== undefined && sealedArchive !== undefined) {
    extractArchive(sealedArchive, writer, (path, name) => !keys.has(name.toString("latin1")) && !counts(path));
  }
  for (const { key, path, kind = "file", mode, size } of shown.filter(isOutOfReach)) {
    const name = Buffer.from(key, "latin1");
    const location = locate(workspace, name);
    const { mtimeMs } = lstatSync(location);
    withOpenedFile({ path, name, location, kind, mode, mtimeMs, size }, (opened) => writer.copy(opened));
  }
  for (const path of remove) clearPath(files, path);
}

/** Leaves out secrets, tools' caches, sockets and devices, and the paths to remove with any link on their way. */
function allowedEntries(
  { workspace, secrets }: Original,
  entries: readonly ListedEntry[],
  remove: readonly string[],
): ListedEntry[] {
  const hidden = secrets.flatMap((secret) => (isWithin(secret, workspace) ? secret.slice(workspace.length + 1) : []));
  const barred = new Set([...hidden, ...remove]);
  const ways = new Set(remove.flatMap(prefixesOf));
  const folders = new Set([""]);
  return entries.filter(({ key, path, kind }) => {
    const isBarred = kind === undefined || barred.has(path) || isToolCache(path) || (kind === "link" && ways.has(path));
    if (isBarred || !folders.has(parentOf(key))) return false;
    if (kind === "folder") folders.add(key);
    return true;
  });
}

/** What `deliver` names, what is still as it was at the seal, and the folders that hold those. */
function deliveredOrSealed(
  entries: readonly ListedEntry[],
  deliver: readonly string[],
  archive?: string,
): ListedEntry[] {
  const counts = pathGlobs(deliver);
  const sealed = new Map<string, string | undefined>();
  for (const { name, stamp } of archive === undefined ? [] : readArchive(archive))
    sealed.set(name.toString("latin1"), stamp);
  const kept = new Set<string>();
  for (const entry of entries) {
    const isKept = sealed.get(entry.key) === listedStamp(entry) || (mayHold(deliver, entry.path) && counts(entry.path));
    for (let key = entry.key; isKept && key !== "" && !kept.has(key); key = parentOf(key)) kept.add(key);
  }
  return entries.filter(({ key }) => kept.has(key));
}

/** In a copy, everything is the user's own and every folder can be written to. Root can write to any file. */
function isOutOfReach({ kind, user, group, mode }: ListedEntry): boolean {
  const isOwn = user === USER && group === GROUP;
  return kind === "folder" ? !isOwn || (mode & 0o700) !== 0o700 : !isOwn && USER !== 0;
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}
