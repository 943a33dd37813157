import {
  ContractProblem,
  type Mention,
  mayComeOrGo,
  mentionsOf,
  namesInQueries,
  respellTable,
  runLookup,
  type Source,
  soughtPaths,
  type Table,
} from "../../core/contract/index.ts";
import { DonewhenError, suggest } from "../../core/errors.ts";
import { describeKey, type FilledWhere, keyOf, meets, plainRow } from "../../core/judge/index.ts";
import { adoptNames, foldName, prefixesOf, rootField, type Spelling, spelledAs } from "../../core/values/index.ts";
import type { CatalogEntry, Scan } from "../../sources/index.ts";
import { loadBlocks } from "./blocks.ts";
import type { Capture, TableLoad } from "./capture-state.ts";
import { isEmptyExport } from "./export-files.ts";
import { NOW, rowReader, SEALED, type StoredTable } from "./format.ts";
import { rowPreparer } from "./row-preparer.ts";
import { computedFields, followLeavers, keyList, noteHighestKeys, showsPath, sliceOf } from "./slices.ts";
import { type KeyedRow, TableWriter } from "./writer.ts";

/** Streams one table into the snapshot. `entry` is its name in the source, and absent for a table made by a query. */
export async function captureTable(
  capture: Capture,
  written: Table,
  entry: CatalogEntry | undefined,
  storage: string,
): Promise<StoredTable> {
  const { reader, database, source, sealedFile } = capture;
  const sealed = capture.sealed?.find(({ name }) => name === written.name);
  const request = reader.slices ? sliceOf(written, runLookup(capture))?.request : undefined;
  const open = (): Promise<Scan> => reader.scan(entry?.name ?? written.name, request);

  let scan = await open();
  const knownKey = written.key ?? (sealed?.rows ? sealed.key : undefined);
  const readsAhead = scan.naming === "none" && knownKey === undefined;
  const fields = readsAhead ? await firstFields(scan) : fieldNames(capture, written, scan, sealed);
  const table = scan.naming === "header" ? respellTable(written, fields) : written;
  const slice = sliceOf(table, runLookup(capture));
  const key = table.key ?? knownKey ?? ownKey(source, { primaryKey: scan.primaryKey, fields });
  if (scan.naming !== "none") requireFields(capture, table, { fields, naming: scan.naming }, key);

  // How a sheet writes its numbers and dates is known only once all of it is read. Slicing rows or keying them by
  // content needs that from the first row, so the sheet is then read twice.
  const comparesEarly = scan.naming === "header" && (slice?.where !== undefined || key.length === 0);
  if (comparesEarly) for await (const _ of scan.batches);
  const learnt = comparesEarly ? scan : undefined;
  if (comparesEarly || readsAhead) scan = await open();
  const names = scan.naming === "none" ? scan.fields : fields;
  const spellingAt = spellingOf(source, table, learnt ?? scan, names);

  const writer = new TableWriter(database, storage, { fields: names, key });
  const report = (rows: number, share?: number): void =>
    capture.onProgress?.({ record: `${source.name}.${table.name}`, rows, share });
  const load: TableLoad = { capture, table, fields: names, key, sealed, writer, spellingAt };
  const isPlain = slice === undefined && key.length > 0 && table.redact.length === 0;
  const { select, blocks }: Partial<Scan> = isPlain ? scan : {};
  const listed = blocks && (await loadBlocks(load, blocks, report));
  const beyond = select || blocks ? undefined : await loadRows(load, scan, slice?.where, report);
  if (select !== undefined) {
    const tick = (rows: number): void => report(rows, select.estimatedRows && rows / select.estimatedRows);
    writer.copy(select, { fields: names, key, native: true }, sealed, tick);
  }

  if (key.length === 0) writer.numberRepeats();
  let faulty = writer.index();
  // A list that is paged while it changes repeats rows by itself, and so does a join.
  const mayRepeat = source.kind === "http" || table.query !== undefined || entry?.view === true;
  const duplicates = faulty?.length === 2 && capture.sealed !== undefined && !mayRepeat;
  if (duplicates) faulty = writer.setDuplicatesApart(names, sealed);
  const hadRows = Boolean(sealed?.total ?? sealed?.rows);
  const isEmptied = hadRows && (beyond?.total ?? writer.rows) === 0 && (await isEmptyExport(capture, entry));
  const lastRowid = writer.inherited;
  const stored: StoredTable = {
    name: table.name,
    storage: writer.storage,
    fields: [...names],
    naming: scan.naming,
    key,
    spellings: names.map((field, index) => [field, spellingAt(index)]),
    native: select !== undefined,
    view: entry?.view ?? false,
    isMadeByQuery: entry === undefined || undefined,
    rows: writer.rows,
    computed: [],
    ...beyond,
    emptied: isEmptied || undefined,
    duplicates: duplicates || undefined,
    ...listed,
    affinities: select?.whole?.affinities,
    inherited: sealedFile === undefined || lastRowid === undefined ? undefined : { file: sealedFile, lastRowid },
    // A digest would confirm a guess at a redacted value.
    digest: table.redact.length === 0 ? entry?.digest : undefined,
    unproven: scan.unproven || undefined,
    sampledPaths: entry?.sampledPaths,
  };
  if (faulty !== undefined) throw keyProblem(capture, table, stored, scan, faulty);
  if (slice === undefined || !reader.slices || entry === undefined || key.length === 0) return stored;

  const computed = table.query === undefined ? [] : await computedFields(load, entry.name, stored);
  await followLeavers(load, entry.name, { ...stored, computed });
  const keys = capture.sealed === undefined ? await noteHighestKeys(load, entry.name) : undefined;
  return { ...stored, computed, keys, rows: writer.rows };
}

/** How each of a scan's fields is spelt, with what the contract says of it. */
export function spellingOf(
  source: Source,
  table: Table,
  scan: Scan,
  names: readonly string[],
): (index: number) => Spelling {
  const { dates, timezone } = table.settings;
  return (index) =>
    Object.assign(source.kind === "export" ? { isExport: true, dates } : {}, scan.spelling(index), {
      timezone,
      isText: table.text.includes(names[index] ?? "") || undefined,
    });
}

/** JSON shows its fields only in its rows, so the first of them are read ahead. */
export async function firstFields(scan: Scan): Promise<readonly string[]> {
  for await (const batch of scan.batches) if (batch.rows.length > 0) break;
  return scan.fields;
}

/** Stores the rows that are in the slice now or were at the seal. Gives what was learnt about the rows outside it. */
async function loadRows(
  load: TableLoad,
  scan: Scan,
  where: FilledWhere | undefined,
  report: (rows: number, share?: number) => void,
): Promise<Pick<StoredTable, "unseen" | "total" | "keys" | "older">> {
  const { capture, table, fields, sealed, writer } = load;
  const wasSealed = ({ key }: KeyedRow): boolean =>
    sealed !== undefined &&
    capture.database.value(`SELECT 1 FROM ${SEALED}.${sealed.storage} WHERE k = ?`, [key]) !== null;
  const seesAll = where !== undefined && !capture.reader.slices;
  const noteKey = seesAll && capture.sealed === undefined && load.key.length > 0 ? keyList(load) : undefined;
  const older: string[] = [];
  let read = 0;
  let unseen = where === undefined ? [] : soughtPaths(capture.contract, capture.source, table.name);
  for await (const { rows, positions, progress, seemsOlder } of scan.batches) {
    writer.widenTo(fields.length);
    const prepare = rowPreparer(load, scan.naming === "header");
    const spellings = new Map(where && fields.map((field, index) => [field, load.spellingAt(index)]));
    const kept: KeyedRow[] = [];
    for (const [index, values] of rows.entries()) {
      const row = prepare(values, positions?.[index]);
      if (seemsOlder?.[index]) older.push(String(row.key));
      const named = where && Object.fromEntries(fields.map((field, at) => [field, values[at] ?? null]));
      if (named && unseen.length > 0)
        unseen = unseen.filter((path) => !showsPath(named, scan.naming === "header" ? spelledAs(path, fields) : path));
      // A row that may or may not be in the slice is watched.
      const isOutside = named && meets(where, { fields: named, spellings, unordered: table.unordered }) === false;
      if (!isOutside || wasSealed(row)) kept.push(row);
      else noteKey?.(row.key);
    }
    writer.insert(kept);
    read += rows.length;
    report(read, progress);
  }
  writer.widenTo(fields.length);
  return {
    unseen: where && read > 0 ? unseen : undefined,
    total: seesAll && capture.source.kind === "export" ? read : undefined,
    keys: noteKey && { all: true },
    older: older.length > 0 ? older : undefined,
  };
}

/** The names under which a scan's fields are stored. A header takes the contract's spelling, or else the seal's. */
export function fieldNames(
  capture: Pick<Capture, "contract" | "source">,
  table: Table,
  scan: Scan,
  sealed?: StoredTable,
): readonly string[] {
  if (scan.naming !== "header") return scan.fields;
  const mentioned = mentionsOf(capture.contract, capture.source, table.name).flatMap(({ path }) => prefixesOf(path));
  const inQueries = namesInQueries(capture.contract, capture.source);
  return adoptNames(scan.fields, [...mentioned, ...(sealed?.fields ?? []), "id", ...inQueries]);
}

/** The key that a table declares, or the `id` of an export or an API. Empty if there is neither. */
export function ownKey(
  { kind }: Source,
  { primaryKey, fields }: Pick<Scan, "primaryKey" | "fields">,
): readonly string[] {
  if (kind === "export") return fields.filter((field) => foldName(field) === "id").slice(0, 1);
  if (kind === "http") return fields.filter((field) => field === "id");
  return primaryKey.every((field) => fields.includes(field)) ? primaryKey : [];
}

/**
 * At the seal, every field that the contract names must exist. At a check only the key, the fields of the slice and the
 * redacted ones must, because the table cannot be stored safely without them.
 */
export function requireFields(
  capture: Pick<Capture, "contract" | "source" | "sealed">,
  table: Table,
  { fields, naming }: Pick<Scan, "fields" | "naming">,
  key: readonly string[],
): void {
  const keyFields = key.map((path, index) => ({ path, at: [...table.at, "key", index] }));
  const sliceFields = (table.where?.flat() ?? []).map(({ field, at }) => ({ path: field, at }));
  // A redacted field that has been renamed would otherwise be stored in the clear.
  const redacted = table.redact.map((path, index) => ({ path, at: [...table.at, "redact", index] }));
  const { contract, source } = capture;
  const mustExist = ({ path }: Mention): boolean =>
    table.redact.includes(path) ||
    !prefixesOf(path).some((column) => mayComeOrGo(contract, source, table.name, column));
  const others = capture.sealed === undefined ? mentionsOf(contract, source, table.name).filter(mustExist) : redacted;
  const lacks = ({ path }: Pick<Mention, "path">): boolean =>
    rootField(naming === "header" ? spelledAs(path, fields) : path, [...fields, "*"]) === undefined;
  const missing = keyFields.find(({ path }) => !fields.includes(path)) ?? [...sliceFields, ...others].find(lacks);
  if (missing === undefined) return;
  const message = `${capture.source.name}.${table.name} has no field "${missing.path}".${suggest(missing.path, fields)}`;
  throw new ContractProblem(missing.at, message, "unknown_field");
}

/** The error for one row that has no key, or for two that share one. */
function keyProblem(
  { database }: Capture,
  table: Table,
  stored: StoredTable,
  { origin, naming }: Scan,
  [first = 0, second]: readonly number[],
): DonewhenError {
  const choose = `set key under tables.${table.name} to the fields that tell rows apart, or to [] for none`;
  if (second === undefined) {
    const row = origin === undefined ? `a row of ${table.name}` : `${origin.file}: ${origin.unit} ${first}`;
    const footer = naming === "header" ? "If it is a footer, set footer_rows. Otherwise" : "Give it one, or";
    return new DonewhenError("source_unreadable", `${row} has no ${stored.key.join(" and no ")}. ${footer} ${choose}.`);
  }
  const key = describeKey(keyOf(plainRow(rowReader(database, NOW, stored)(first)), stored.key));
  const rows = origin
    ? `${origin.file}: ${origin.unit} ${first} and ${origin.unit} ${second}`
    : `two rows of ${table.name}`;
  return new DonewhenError("source_unreadable", `${rows} have the duplicate key ${key}. Remove one, or ${choose}.`);
}
