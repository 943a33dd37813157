import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { compileGlob } from "../../values/glob.ts";
import { type Spelling, TYPED } from "../../values/spelling.ts";
import type { Value } from "../../values/value.ts";
import type { Batch, SourceReader } from "../source.ts";
import { isFull, weigh } from "../sql/batch-size.ts";
import { alreadyClosed, noSuchTable, unreadable } from "../unreadable.ts";
import { passIfDeleted } from "./file-failure.ts";
import { FIELDS, fileRow } from "./file-row.ts";
import { type Entry, walk } from "./walk.ts";

const VERBATIM: Spelling = { kind: "verbatim" };

interface FilesOptions {
  /** Globs for relative paths of files and folders. Those that match something are named in `skipped`. */
  readonly exclude: readonly string[];
  /** Absolute paths that are left out without mention. */
  readonly skipPaths: readonly string[];
}

export async function openFiles(dir: string, { exclude, skipPaths }: FilesOptions): Promise<SourceReader> {
  const root: Entry = { path: "", location: requireFolder(dir) };
  const globs = [...new Set(exclude)].map((glob) => ({ glob, matches: compileGlob(glob.replace(/^\.\/|\/$/g, "")) }));
  const hidden = new Set(skipPaths.flatMap(namesOf));
  const skipped: string[] = [];
  let closed = false;

  function leavesOut({ path, location }: Entry): boolean {
    if (hidden.has(location.toString())) return true;
    const matching = globs.filter(({ matches }) => matches(path));
    for (const { glob } of matching) if (!skipped.includes(glob)) skipped.push(glob);
    return matching.length > 0;
  }

  async function* batches(): AsyncGenerator<Batch> {
    let [rows, weight] = [[] as Value[][], 0];
    for (const entry of walk(root, leavesOut)) {
      if (closed) throw alreadyClosed();
      const row = await fileRow(entry);
      if (row === undefined) continue;
      weight += weigh(row);
      if (!isFull(rows.push(row), weight)) continue;
      yield { rows };
      [rows, weight] = [[], 0];
      await breathe();
    }
    // A folder that was moved away must not pass for one that was emptied.
    requireFolder(dir);
    if (rows.length > 0) yield { rows };
  }

  // Names alone are walked here, so that `skipped` is known before any scan.
  for (const _ of walk(root, leavesOut)) if (skipped.length === globs.length) break;

  return {
    catalog: [{ name: "files", view: false }],
    slices: false,
    skipped,
    async scan(table, slice) {
      if (slice?.query) throw unreadable("a folder of files cannot be read with a `query`. Use `where` or `exclude`.");
      if (table !== "files") throw noSuchTable(table);
      const spelling = (index: number) => (FIELDS[index] === "text" ? VERBATIM : TYPED);
      return { fields: FIELDS, naming: "schema", primaryKey: ["path"], batches: batches(), spelling };
    },
    async close() {
      closed = true;
    },
  };
}

function requireFolder(dir: string): Buffer {
  try {
    if (statSync(dir).isDirectory()) return realpathSync(dir, "buffer");
  } catch (error) {
    passIfDeleted(dir, error);
    throw unreadable(`the folder ${dir} does not exist. Check the path and the workspace.`);
  }
  throw unreadable(`${dir} is not a folder. Name the folder that holds it.`);
}

/** The walk meets real paths, and the given one may lead through links or be one. */
function namesOf(path: string): string[] {
  const inRealFolder = existsSync(dirname(path)) ? join(realpathSync(dirname(path)), basename(path)) : path;
  return existsSync(path) ? [inRealFolder, realpathSync(path)] : [inRealFolder];
}
