import { rmSync } from "node:fs";
import { groupsOf } from "../../core/values/index.ts";
import {
  type FoundEntry,
  hasSameContent,
  isToolCache,
  locate,
  prefixesOf,
  TreeWriter,
  walkTree,
} from "../../sandbox/index.ts";
import type { DryRun } from "../dry-run.ts";

/** A file that the reference changed, or a large new folder. */
export interface ChangedFile {
  /** From the workspace. Absolute for what lies elsewhere on a machine. */
  readonly path: string;
  /** The files that are there now: none for a deleted one, and for a folder all that it holds. */
  readonly paths: readonly string[];
  /** Absent for what is new. */
  readonly before?: FoundEntry;
  /** Absent for what is deleted, and may be for what is new. */
  readonly after?: FoundEntry;
}

/** The work of a reference, file by file. */
interface ChangedFiles {
  readonly files: readonly ChangedFile[];
  /** How many more there are, which are not worth the time of a check each. */
  readonly more: number;
  /** It has left a process running, which may have read a file before that is put back. */
  readonly hasServices: boolean;
  withPutBack<T>(file: ChangedFile, work: () => Promise<T>): Promise<T>;
}

/** It is made before the reference works, and called afterwards. `lack` says why files cannot be watched. */
export type FileWatch = () => Promise<ChangedFiles | { readonly lack: string }>;

type FileListing = ReadonlyMap<string, FoundEntry>;

const MOST_FILES = 200;
// Installed packages and build trees are one piece of work, not thousands.
const LARGE_FOLDER = 20;

export function watchWorkspace(dryRun: DryRun): FileWatch {
  const { workspace, contract } = dryRun.context;
  const untouched = listFiles(workspace);
  return async () => {
    const now = listFiles(workspace);
    const originals = listFiles(dryRun.original, (path) => untouched.has(path));
    const entriesOf = ({ paths }: ChangedFile): FoundEntry[] => paths.flatMap((path) => now.get(path) ?? []);
    const files = withFoldersWhole(changedFiles(untouched, now, originals), (folder) => untouched.has(folder));
    return {
      files: files.slice(0, MOST_FILES),
      more: Math.max(0, files.length - MOST_FILES),
      hasServices: contract.keepsRunning,
      withPutBack: (file, work) => withPutBack(file.before, entriesOf(file), dryRun, work),
    };
  };
}

/** Takes the files of each large new folder together. */
export function withFoldersWhole(changed: readonly ChangedFile[], existed: (folder: string) => boolean): ChangedFile[] {
  const newFolderOf = ({ path }: ChangedFile): string =>
    prefixesOf(path).find((folder) => folder !== "" && !existed(folder)) ?? path;
  return groupsOf(changed, newFolderOf).flatMap((files) =>
    files.length > LARGE_FOLDER ? { path: newFolderOf(files[0]), paths: files.flatMap(({ paths }) => paths) } : files,
  );
}

function listFiles(workspace: string, takes: (path: string) => boolean = () => true): FileListing {
  const entries = walkTree(workspace, { skips: (path) => path === ".git" || isToolCache(path) || !takes(path) });
  return new Map([...entries].map((entry) => [entry.path, entry]));
}

/** `untouched` lists the copy before the reference worked, and `originals` the files that it was copied from. */
function changedFiles(untouched: FileListing, now: FileListing, originals: FileListing): ChangedFile[] {
  const isFile = (entry: FoundEntry | undefined): entry is FoundEntry => entry !== undefined && entry.kind !== "folder";
  return [...new Set([...untouched.keys(), ...now.keys()])].sort().flatMap((path): ChangedFile[] => {
    const old = untouched.get(path);
    const entry = now.get(path);
    const before = isFile(old) ? originals.get(path) : undefined;
    if (!isFile(entry)) return before === undefined || entry !== undefined ? [] : [{ path, paths: [], before }];
    const isSame = old !== undefined && old.mode === entry.mode && old.size === entry.size;
    if (isSame && before !== undefined && (old.mtimeMs === entry.mtimeMs || hasSameContent(before, entry))) return [];
    return [{ path, paths: [path], before, after: entry }];
  });
}

function withPutBack<T>(
  before: FoundEntry | undefined,
  after: readonly FoundEntry[],
  dryRun: DryRun,
  work: () => Promise<T>,
): Promise<T> {
  const { workspace } = dryRun.context;
  return dryRun.withScratch(async (aside) => {
    const keeper = new TreeWriter(aside);
    const writer = new TreeWriter(workspace);
    for (const entry of after) {
      keeper.copy(entry);
      rmSync(entry.location);
    }
    // As if just written, or a build tool would keep what it made from the reference's version.
    if (before !== undefined) writer.copy({ ...before, mtimeMs: Date.now() });
    try {
      return await work();
    } finally {
      if (before !== undefined) rmSync(locate(workspace, before.name));
      for (const entry of after) writer.copy({ ...entry, location: locate(aside, entry.name) });
    }
  });
}
