import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import type { RowChange } from "../../core/judge/index.ts";
import { spellName } from "../../sources/index.ts";
import { archiveByContent, contentOf, readArchive } from "./archive.ts";
import { isToolCache, mayHold, pathGlobs } from "./paths.ts";
import { type FoundEntry, fileDigest, walkTree } from "./tree.ts";

export interface Protection {
  readonly workspace: string;
  readonly globs: readonly string[];
  readonly except: readonly string[];
  /** Shows the workspace as it was in a base. */
  readonly walk?: typeof walkTree;
  /** Whether donewhen itself took a plain file from one SHA-256 to the other. Null stands for no file. */
  isOwnEdit?(path: string, from: string | null, to: string | null): boolean;
}

const MAX_CHANGES = 1000;

// Coding agents keep their settings and stop hooks here, which is no work on the task.
const HOST_FOLDER = /^\.(?:claude|codex|cursor|gemini|openhands)$/;

export function sealProtected(file: string, protection: Protection): void {
  archiveByContent(file, protectedFiles(protection), (entry) => [Buffer.from(signatureOf(entry))]);
}

/**
 * The protected files that differ from the seal. Content is compared, so neither a commit nor a file's time hides a
 * change.
 */
export function protectedChanges(sealedFile: string, protection: Protection): RowChange[] {
  // Names are compared as bytes, one to a character, since they need not be text.
  const before = new Map<string, string>();
  for (const entry of readArchive(sealedFile)) before.set(entry.name.toString("latin1"), [...entry.chunks()].join(""));
  const now = new Map(protectedFiles(protection).map((entry) => [entry.name.toString("latin1"), signatureOf(entry)]));
  return [...new Set([...before.keys(), ...now.keys()])]
    .filter((name) => before.get(name) !== now.get(name))
    .filter((name) => !isOwnEdit(protection, name, before.get(name), now.get(name)))
    .slice(0, MAX_CHANGES)
    .map((name) => ({
      record: "workspace",
      key: { path: spellName(Buffer.from(name, "latin1")) },
      change: !before.has(name) ? "created" : now.has(name) ? "updated" : "deleted",
    }));
}

function isOwnEdit(protection: Protection, name: string, before?: string, now?: string): boolean {
  const [[from = null, mode] = [], [to = null, modeNow] = []] = [before?.split(" "), now?.split(" ")];
  if (from !== null && to !== null && mode !== modeNow) return false;
  return protection.isOwnEdit?.(Buffer.from(name, "latin1").toString(), from, to) ?? false;
}

function protectedFiles({ workspace, globs, except, walk = walkTree }: Protection): FoundEntry[] {
  const takes = pathGlobs(globs);
  const found = [] as FoundEntry[];
  const watchesGit = globs.some((glob) => /(?:^|\/)\.git(?:\/|$)/.test(glob));
  const skips = (path: string): boolean =>
    isToolCache(path) || (path === ".git" && !watchesGit) || !mayHold(globs, path);
  for (const entry of walk(workspace, { except, skips })) {
    if (entry.kind !== "folder" && takes(entry.path)) found.push(entry);
  }
  return found;
}

/** A link counts by where it leads, and by the content of the file there. */
function signatureOf(entry: FoundEntry): string {
  if (entry.kind === "file") return `${fileDigest(entry.location)} ${entry.mode & 0o100 ? "x" : "-"}`;
  const target = Buffer.concat([...contentOf(entry)]).toString("hex");
  try {
    return `${target} ${statSync(entry.location).isFile() ? fileDigest(entry.location) : ""}`;
  } catch {
    return target;
  }
}

/** Differs once any file has been written. It reads no content, so it serves to explain a failure and never to judge. */
export function workspaceFingerprint(workspace: string, except: readonly string[]): string {
  const hash = createHash("sha256");
  const skips = (path: string): boolean => path === ".git" || HOST_FOLDER.test(path) || isToolCache(path);
  for (const { name, kind, size, mode, mtimeMs } of walkTree(workspace, { except, skips })) {
    if (kind !== "folder") hash.update(name).update(`\0${size} ${mode} ${mtimeMs}\0`);
  }
  return hash.digest("hex");
}
