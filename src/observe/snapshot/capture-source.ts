import {
  type Contract,
  ContractProblem,
  runLookup,
  type Source,
  soughtPaths,
  type Table,
} from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import type { FilledWhere, Note } from "../../core/judge/index.ts";
import { type Fields, foldName } from "../../core/values/index.ts";
import { Database, retry } from "../../io/index.ts";
import {
  type HttpRun,
  type Location,
  locationOf,
  openSource,
  ReadDisturbed,
  type SourceReader,
} from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { Capture } from "./capture-state.ts";
import { captureTable } from "./capture-table.ts";
import { type WrittenFile, writtenFiles } from "./export-files.ts";
import { attachSnapshot, NOW, nextStorage, rowReader, SEALED, type StoredTable, writeManifest } from "./format.ts";
import { sliceOf } from "./slices.ts";
import { type WatchedStructure, watchStructure } from "./structure.ts";
import { chooseTables, type TableChoice } from "./table-choice.ts";
import { beginSnapshot } from "./writer.ts";

const MOST_TRIES = 20;

interface Contents {
  readonly tables: readonly StoredTable[];
  readonly unwatched: readonly Note[];
  readonly missing: TableChoice["missing"];
  /** Of an export: the file that each table was read from. */
  readonly written: readonly WrittenFile[];
  /** With `keepsOpen`, where a rule has rows to look up that the snapshot lacks. The caller closes it. */
  readonly reader?: SourceReader;
}

export interface Snapshot extends Contents {
  readonly file: string;
  /** At the seal of a journaled source: where the journal stands, and the snapshot to keep in place of `file`. */
  readonly sealed?: { readonly mark: string; readonly file: string };
  readonly rowsAt?: RowsAt;
}

/** On a journaled source, every list is read this way. It gives a superset of the rows that meet `where`. */
export type RowsAt = (table: string, at: "now" | "seal", where: FilledWhere) => AsyncIterable<Fields>;

/** Reads a source once, consistently, into a new snapshot file. `sealedFile` is the state at the seal, if any. */
export async function captureSource(
  context: RunContext & Pick<Capture, "given">,
  source: Source,
  file: string,
  sealedFile?: string,
  { keepsOpen = false } = {},
): Promise<Snapshot> {
  let location: Location | undefined;
  try {
    location = locationOf(source, context, context.workspace);
    const { target, scrub } = location;
    const [outcome] = await retry(
      () => Promise.allSettled([writeSnapshot({ ...context, source, keepsOpen }, target, file, sealedFile)]),
      {
        again: ([outcome]) => outcome.status === "rejected" && outcome.reason instanceof ReadDisturbed,
        retries: MOST_TRIES - 1,
        firstPause: 0,
      },
    );
    if (outcome.status === "rejected") throw outcome.reason;
    const unwatched = outcome.value.unwatched.map((note) => ({ ...note, reason: scrub(note.reason) }));
    return { ...outcome.value, file, unwatched };
  } catch (error) {
    if (error instanceof ContractProblem) throw error;
    throw new DonewhenError("source_unreadable", location?.scrub(messageOf(error)) ?? messageOf(error));
  }
}

async function writeSnapshot(
  reading: Omit<Capture, "reader" | "database">,
  target: string,
  file: string,
  sealedFile: string | undefined,
): Promise<Contents> {
  const database = Database.borrow();
  let reader: SourceReader | undefined;
  try {
    beginSnapshot(database, file, sealedFile);
    const sealed = sealedFile === undefined ? undefined : attachSnapshot(database, sealedFile, SEALED);
    const contents = await readInto({ ...reading, database, sealed, sealedFile }, target);
    reader = contents.reader && closingToo(contents.reader, database);
    writeManifest(database, contents.tables, NOW);
    return { ...contents, reader };
  } catch (error) {
    await reader?.close();
    throw error;
  } finally {
    if (reader === undefined) database.close();
  }
}

async function readInto(base: Omit<Capture, "reader">, target: string): Promise<Contents> {
  const { source, database } = base;
  let choice: TableChoice | undefined;
  const reader =
    base.given ??
    (await openReader(base, target, (name) => choice?.watched.find(({ entry }) => entry?.name === name)?.table));
  const tables: StoredTable[] = [];
  let structure: WatchedStructure;
  let written: WrittenFile[];
  let staysOpen: boolean;
  try {
    structure = await watchStructure({ ...base, reader });
    const capture = { ...base, reader: structure.reader };
    choice = chooseTables(capture, structure);
    const [missing] = choice.missing;
    if (missing !== undefined && source.kind === "export") await refuseBrokenFile(reader, missing.table);
    if (missing !== undefined && base.sealed === undefined) throw missing.problem;
    if (!database.inTransaction) database.exec("BEGIN");
    const storages = nextStorage(base.sealed);
    for (const { table, entry } of choice.watched) {
      const same = base.sealed?.find(({ name, digest }) => name === table.name && digest && digest === entry?.digest);
      tables.push(same ?? (await captureTable(capture, table, entry, storages())));
    }
    if (structure.kept !== undefined) tables.push(structure.kept);
    written = await writtenFiles(capture, choice);
    staysOpen = base.keepsOpen === true && choice.lookedUp.length > 0;
    if (staysOpen) reader.hold?.();
    database.exec("COMMIT");
  } catch (error) {
    await reader.close().catch((later: unknown) => {
      if (later instanceof ReadDisturbed) throw later;
    });
    throw error;
  }
  if (!staysOpen) await reader.close();

  const slices = choice.watched.flatMap(({ table }) => {
    const slice = sliceOf(table, runLookup(base));
    return slice === undefined ? [] : { record: `${source.name}.${table.name}`, reason: slice.description };
  });
  const skipped = (reader.skipped ?? []).map((reason) => ({ record: source.name, reason }));
  return {
    tables,
    written,
    reader: staysOpen ? reader : undefined,
    missing: choice.missing,
    unwatched: [...slices, ...choice.unwatched, ...structure.unwatched, ...skipped],
  };
}

/** Opens a source only to look rows up. */
export async function openForLookups(context: RunContext, source: Source): Promise<SourceReader> {
  await context.guard?.(source, context);
  const database = Database.borrow();
  try {
    const { target } = locationOf(source, context, context.workspace);
    return closingToo(await openReader({ ...context, source, database }, target), database);
  } catch (error) {
    database.close();
    throw error;
  }
}

function closingToo(reader: SourceReader, database: Database): SourceReader {
  const { catalog, slices } = reader;
  const close = (): Promise<void> => reader.close().finally(() => database.close());
  return { catalog, slices, scan: reader.scan.bind(reader), highestKeys: reader.highestKeys?.bind(reader), close };
}

/** `chosen` gives the table that a name in the source stands for, once that is known. */
function openReader(
  base: Omit<Capture, "reader">,
  target: string,
  chosen?: (name: string) => Table | undefined,
): Promise<SourceReader> {
  const { source, database } = base;
  const settingsFor = (name: string): Source["settings"] =>
    (chosen?.(name) ?? source.tables?.find((table) => foldName(table.name) === foldName(name)) ?? source).settings;
  const skipPaths = source.kind === "files" ? ownFiles(base) : [];
  const run = source.kind === "http" ? httpRunOf(base) : undefined;
  return openSource(source, { target, database, skipPaths, settingsFor, run });
}

/** A table that seems to be missing may be in a file that cannot be read, which is the fault to report. */
async function refuseBrokenFile(reader: SourceReader, table: string): Promise<void> {
  await reader.scan(table).catch((error: unknown) => {
    if (!(error instanceof DonewhenError && error.code === "unknown_table")) throw error;
  });
}

/** What donewhen itself writes, and so is no change by the agent: its home, and what reading SQLite leaves behind. */
function ownFiles(context: RunContext): string[] {
  const databases = context.contract.sources.filter(({ kind }) => kind === "sqlite");
  const files = databases.map((source) => locationOf(source, context, context.workspace).target);
  return [context.home, ...files.flatMap((file) => [`${file}-wal`, `${file}-shm`])];
}

/**
 * An API cannot be asked for many rows by key, so its reader gets the sealed rows and fetches the missing ones itself.
 */
function httpRunOf({
  contract,
  source,
  database,
  sealed,
  sealedAt,
  run,
  params,
  home,
  tokenStore,
}: Omit<Capture, "reader">): HttpRun {
  const slices = source.tables?.map(({ where, mine }) => [where, mine]);
  return {
    run,
    params,
    home,
    tokenStore,
    compared: JSON.stringify([run, params, contract.done, contract.never, contract.allow, contract.rules, slices]),
    sealedAt,
    wasEmpty: sealed?.every(({ unproven }) => unproven),
    asksHowRowsLeft: (table) => asksHowRowsLeft(contract, `${source.name}.${table}`),
    soughtPaths: (table) => soughtPaths(contract, source, table),
    sealedRows(name) {
      const table = sealed?.find((stored) => stored.name === name);
      if (table === undefined) return [];
      const read = rowReader(database, SEALED, table);
      const rowids = database.prepare(`SELECT rowid FROM ${SEALED}.${table.storage}`).all();
      return rowids.map(([rowid = null]) => read(rowid));
    },
  };
}

/**
 * Whether the contract tells an updated row from a deleted one. If it does not, a row that has left the API's list is
 * judged alike either way, and need not be fetched.
 */
function asksHowRowsLeft({ done, never, allow, rules }: Contract, record: string): boolean {
  const checks = done.filter((check) => check.kind === "record").filter((check) => check.record === record);
  const bans = never.filter((ban) => ban.kind === "record").filter((ban) => ban.record === record);
  const ofRules = rules.flatMap((rule) => [...rule.with, rule.each ?? []].flat());
  return (
    ofRules.some((selector) => selector.record === record && selector.change?.join() !== "created") ||
    [...checks, ...bans].some(({ change }) => change?.includes("updated") || change?.includes("deleted")) ||
    checks.some(({ change, expect }) => change === undefined && expect.length > 0) ||
    allow.some((entry) => entry.record === record && (entry.change?.includes("updated") ?? true))
  );
}
