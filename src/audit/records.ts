import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import {
  type Examples,
  type Guesses,
  loadTable,
  type RecordTable,
  type ScratchStore,
  sameThing,
  stemsOf,
} from "../claims/index.ts";
import type { Source } from "../core/contract/index.ts";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { Database } from "../io/index.ts";
import { environment, isServer, listExportFiles, locationOf, openSource, type SourceReader } from "../sources/index.ts";

/** One file or database of records. */
export interface RecordPlace {
  readonly kind: "export" | "sqlite" | "postgres" | "mysql";
  readonly location: string;
  /** The user named its folder and not the file, so it may be no export at all, and a failure is only a warning. */
  readonly inFolder?: boolean;
  readonly savedAt?: number;
  readonly encoding?: string;
}

interface Reading {
  readonly store: ScratchStore;
  readonly examples: Examples;
  readonly guesses: Guesses;
  readonly warn: (message: string) => void;
}

const SQLITE_HEADER = "SQLite format 3\0";

/** Generic names of sheets and of an API's list of rows. For these the file's name is the better name for the table. */
const SAYS_NOTHING = /^(?:sheet ?\d*|data|results?|records|rows|items|values?|entries)$/i;

/** Resolves the paths and URLs that the user gave into single files and databases. */
export async function recordPlaces(
  given: readonly string[],
  encoding: string | undefined,
  warn: (message: string) => void,
): Promise<RecordPlace[]> {
  const places = new Map<string, RecordPlace>();
  for (const written of given) {
    const location = written.replace(/^sqlite:(?:\/\/)?/, "");
    // A variable may hold the whole URL. It stays a reference, so that messages show its name and not its value.
    const [, variable] = /^\$\{env\.(\w+)\}$/.exec(location) ?? [];
    const address = variable === undefined ? location : (environment()[variable] ?? "");
    if (variable !== undefined && !/^(?:postgres(?:ql)?|mysql|mariadb):\/\//i.test(address)) {
      throw new DonewhenError(
        "usage",
        `The variable ${variable} holds no postgres: or mysql: URL. Set it, or give a path.`,
      );
    }
    if (/^postgres(?:ql)?:\/\//i.test(address)) places.set(location, { kind: "postgres", location });
    else if (/^(?:mysql|mariadb):\/\//i.test(address)) places.set(location, { kind: "mysql", location });
    else if (/^[a-z][\w+]+:\/\//i.test(location)) {
      const scheme = location.slice(0, location.indexOf(":"));
      throw new DonewhenError(
        "usage",
        `Records cannot be read from a ${scheme}: URL. Give a file, a folder, or a postgres: or mysql: URL.`,
      );
    } else if (location !== written || isSqlite(location)) places.set(location, { kind: "sqlite", location });
    else {
      const { files, folder } = listExportFiles(location, warn);
      for (const { path, stats } of files) {
        places.set(resolve(path), {
          kind: "export",
          location: path,
          inFolder: folder,
          encoding,
          savedAt: stats && Number(stats.mtimeMs),
        });
      }
    }
  }
  if (places.size > 0) return [...places.values()];
  throw new DonewhenError(
    "source_unreadable",
    `There is no export in ${given.join(", ")}. Give .csv, .tsv, .xlsx, .json or .jsonl files.`,
  );
}

function isSqlite(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const head = Buffer.alloc(SQLITE_HEADER.length);
  try {
    const descriptor = openSync(path, "r");
    readSync(descriptor, head);
    closeSync(descriptor);
  } catch {
    // The reader of exports says why a file cannot be opened.
  }
  return head.toString("latin1") === SQLITE_HEADER;
}

/** Reads each table once. A broken file in a folder is left out with a warning, and one that was named is an error. */
export async function readRecords(places: readonly RecordPlace[], reading: Reading): Promise<RecordTable[]> {
  const tables: RecordTable[] = [];
  let failure: unknown;
  for (const place of places) {
    try {
      tables.push(...(await tablesAt(place, reading)));
    } catch (error) {
      if (!place.inFolder || !(error instanceof DonewhenError)) throw error;
      failure ??= error;
      reading.warn(`${error.message} The file is left out.`);
    }
  }
  if (tables.length === 0 && failure !== undefined) throw failure;
  return tables;
}

/** A view that cannot be read is left out, unless a log or the map names it. Its fault may end the transaction. */
async function tablesAt(place: RecordPlace, reading: Reading, leftOut: readonly string[] = []): Promise<RecordTable[]> {
  const { store, examples, guesses, warn } = reading;
  const nouns = new Set([...examples.nouns].map(sameThing));
  const mapped = Object.values(guesses.given.tools).flatMap(({ table }) => table ?? []);
  const isNoun = (word: string): boolean => nouns.has(sameThing(word));
  let spareView: string | undefined;
  try {
    return await withReader(place, guesses, async (reader) => {
      const tables: RecordTable[] = [];
      for (const entry of reader.catalog.filter(({ name }) => !leftOut.includes(name))) {
        const name = SAYS_NOTHING.test(entry.name) ? (entry.alias ?? entry.name) : entry.name;
        // A server may hold far more than the agent touches, and is someone's production database.
        if (isServer(place) && !mapped.includes(name) && !stemsOf(name).some(isNoun)) continue;
        spareView = entry.view && !mapped.includes(name) && !stemsOf(name).every(isNoun) ? entry.name : undefined;
        const scan = await reader.scan(entry.name);
        const file = scan.origin && place.location + scan.origin.file.slice(basename(place.location).length);
        const given = guesses.given.tables[name];
        tables.push(await loadTable(scan, { name, store, sought: examples, file, savedAt: place.savedAt, given }));
      }
      for (const skipped of reader.skipped ?? []) guesses.assume("not read as data", skipped);
      return tables;
    });
  } catch (error) {
    if (spareView === undefined) throw error;
    warn(`The view ${spareView} is left out: ${messageOf(error)}`);
    return tablesAt(place, reading, [...leftOut, spareView]);
  }
}

export function sourceAt({ kind, location }: RecordPlace, name = "records"): Source {
  // A database URL may use `${env.NAME}` for its password. In a file's path, `${` is plain text and is escaped.
  const escaped = isServer({ kind }) ? location : location.replaceAll("${", () => "$${");
  return { name, kind, location: escaped, settings: {}, exclude: [], at: [] };
}

export async function withReader<T>(
  place: RecordPlace,
  guesses: Guesses,
  work: (reader: SourceReader) => Promise<T>,
): Promise<T> {
  const source = sourceAt(place);
  if (/\$\{(?!env\.\w+\})/.test(place.location) && isServer(place)) {
    throw new DonewhenError("usage", "A database URL may refer only to the environment, as in ${env.NAME}.");
  }
  const { target, scrub } = locationOf(source, { run: "", params: {} }, resolve());
  const database = new Database(":memory:");
  let reader: SourceReader | undefined;
  try {
    const settingsFor = (table: string) => ({
      takesPart: true,
      encoding: place.encoding,
      ...guesses.given.tables[table],
    });
    reader = await openSource(source, { target, database, skipPaths: [], settingsFor });
    return await work(reader);
  } catch (error) {
    throw new DonewhenError(error instanceof DonewhenError ? error.code : "source_unreadable", scrub(messageOf(error)));
  } finally {
    await reader?.close().catch(() => {});
    database.close();
  }
}
