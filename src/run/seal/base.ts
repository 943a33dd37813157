import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  extractArchive,
  type FilePatch,
  type FoundEntry,
  hasSameContent,
  isWithin,
  prefixesOf,
  projectFiles,
  removeTree,
  TreeWriter,
  walkTree,
  writeArchive,
} from "../../sandbox/index.ts";
import { changedSince, checkOut, commitOf, headOf } from "./git.ts";

/** An earlier state of the workspace to seal in place of the present one: a commit, or a file that `markBase` wrote. */
export type BaseChoice = { readonly ref: string } | { readonly mark: string };

export interface Base {
  /** As the user knows it. */
  readonly name: string;
  /** When the workspace was in that state, in milliseconds. */
  readonly at: number;
  readonly isCommit: boolean;
  /** Leads from the workspace to that state. What git ignores, such as installed packages, stays as it is today. */
  readonly patch: FilePatch;
}

interface Mark {
  readonly at: number;
  /** Absent outside git, where the mark holds every file. */
  readonly commit?: string;
  /** The files that differed from the commit. The mark holds those of them that existed. */
  readonly differing: readonly string[];
}

// A larger file is data that nobody committed. It is taken as it is today.
const LARGEST_MARKED = 16 * 2 ** 20;

/** Saves the present state of the workspace in one file: its commit, and the files that differ from that. */
export async function markBase(given: string, file: string): Promise<void> {
  const workspace = realpathSync(given);
  const at = Date.now();
  const commit = headOf(workspace);
  const differing = candidates(workspace, commit, at).filter((path) => !isLarge(workspace, path));
  await writeMark(file, { at, commit, differing }, entriesAt(workspace, differing));
}

/** Saves a commit as the state in which the work began `at` that time. */
export function markCommit(commit: string, at: number, file: string): Promise<void> {
  return writeMark(file, { at, commit, differing: [] }, []);
}

function writeMark(file: string, mark: Mark, entries: readonly FoundEntry[]): Promise<void> {
  return withFolder((folder) => {
    writeFileSync(join(folder, "mark.json"), JSON.stringify(mark));
    const files = entries.map((entry) => {
      const path = `files/${entry.path}`;
      return { ...entry, path, name: Buffer.from(path) };
    });
    writeArchive(file, [...walkTree(folder), ...files]);
  });
}

/** The base lasts as long as `scratch`. */
export function openBase(workspace: string, choice: BaseChoice, scratch: string): Base {
  const root = mkdtempSync(join(scratch, "base-"));
  const folder = join(root, "files");
  mkdirSync(folder);
  if ("mark" in choice) extractArchive(choice.mark, new TreeWriter(root));
  const mark: Mark =
    "mark" in choice
      ? JSON.parse(readFileSync(join(root, "mark.json"), "utf8"))
      : { ...commitOf(workspace, choice.ref), differing: [] };
  const marked = new Set(mark.differing);
  const later = candidates(workspace, mark.commit, mark.at).filter((path) => !marked.has(path));
  if (mark.commit !== undefined) checkOut(workspace, mark.commit, later, folder, root);

  const before = new Map([...walkTree(folder)].map((entry) => [entry.path, entry]));
  const now = new Map(entriesAt(workspace, [...marked, ...later]).map((entry) => [entry.path, entry]));
  const remove = [...marked, ...later].filter((path) => {
    const old = before.get(path);
    const present = now.get(path);
    if (old === undefined) return present !== undefined && present.size <= LARGEST_MARKED;
    if (present === undefined || !isSameFile(old, present)) return true;
    rmSync(old.location);
    return false;
  });
  const name = "mark" in choice ? "the start of the conversation" : nameOf(choice.ref, mark.commit ?? "");
  return { name, at: mark.at, isCommit: "ref" in choice, patch: { remove, folder } };
}

/** Gives a `walkTree` that shows the workspace's folders as they are in the base. */
export function walkBase(workspace: string, base: Base | undefined): typeof walkTree {
  if (base === undefined) return walkTree;
  const changed = new Set(base.patch.remove.map((path) => join(workspace, path)));
  return function* (root, options = {}) {
    for (const entry of walkTree(root, options)) if (!changed.has(join(root, entry.path))) yield entry;
    const inBase = (path: string): string => base.patch.folder + path.slice(workspace.length);
    if (!isWithin(root, workspace) || !existsSync(inBase(root))) return;
    for (const entry of walkTree(inBase(root), { ...options, except: options.except?.map(inBase) })) {
      if (changed.has(join(root, entry.path))) yield entry;
    }
  };
}

/** The place of a file's content in the base. There is nothing there if the base has no such file. */
export function locationInBase(workspace: string, { patch }: Base, path: string): string {
  return join(patch.remove.includes(path) ? patch.folder : workspace, path);
}

/** Gives `use` a base for as long as it takes to read some files of it. */
export function withBase<T>(workspace: string, choice: BaseChoice, use: (base: Base) => T | Promise<T>): Promise<T> {
  return withFolder((folder) => use(openBase(realpathSync(workspace), choice, folder)));
}

function nameOf(ref: string, commit: string): string {
  const short = commit.slice(0, 7);
  return commit.startsWith(ref) ? short : `${ref} (${short})`;
}

/** The files that may differ from the commit. Without one, that is all of them. */
function candidates(workspace: string, commit: string | undefined, since: number): string[] {
  return commit === undefined
    ? projectFiles(workspace, []).map(({ path }) => path)
    : changedSince(workspace, commit, since);
}

function entriesAt(workspace: string, paths: readonly string[]): FoundEntry[] {
  const wanted = new Set(paths.flatMap(prefixesOf));
  return [...walkTree(workspace, { skips: (path) => !wanted.has(path) })].filter(({ kind }) => kind !== "folder");
}

function isLarge(workspace: string, path: string): boolean {
  return (lstatSync(join(workspace, path), { throwIfNoEntry: false })?.size ?? 0) > LARGEST_MARKED;
}

function isSameFile(a: FoundEntry, b: FoundEntry): boolean {
  return a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100) && hasSameContent(a, b);
}

async function withFolder<T>(use: (folder: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "donewhen-base-"));
  try {
    return await use(folder);
  } finally {
    removeTree(folder);
  }
}
