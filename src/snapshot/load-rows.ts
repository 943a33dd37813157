import { soughtPaths } from "../contract/mentions.ts";
import type { Table } from "../contract/source.ts";
import { type FilledWhere, meets } from "../judge/conditions.ts";
import type { Scan } from "../sources/source.ts";
import { spelledAs } from "../values/names.ts";
import { pathsBelow, stepsOf } from "../values/path.ts";
import type { Spelling } from "../values/spelling.ts";
import type { Value } from "../values/value.ts";
import { type Capture, SEALED } from "./capture.ts";
import type { StoredTable } from "./manifest.ts";
import { redact } from "./redact.ts";
import { keyByContent, keyByFields } from "./row-key.ts";
import type { KeyedRow, TableWriter } from "./table-writer.ts";

/** One table on its way into a snapshot. */
export interface TableLoad {
  readonly capture: Capture;
  readonly table: Table;
  /** Grows as JSON rows bring new fields. */
  readonly fields: readonly string[];
  readonly key: readonly string[];
  readonly sealed?: StoredTable;
  readonly writer: TableWriter;
  spellingAt(index: number): Spelling;
}

/** Stores the rows of the slice, and those that were in it at the seal. For a slice, gives `StoredTable.unseen`. */
export async function loadRows(
  load: TableLoad,
  scan: Scan,
  where: FilledWhere | undefined,
  report: (rows: number, share?: number) => void,
): Promise<string[] | undefined> {
  const { capture, table, fields, sealed, writer } = load;
  const wasSealed = ({ key }: KeyedRow): boolean =>
    sealed !== undefined &&
    capture.database.value(`SELECT 1 FROM ${SEALED}.${sealed.storage} WHERE k = ?`, [key]) !== null;
  let read = 0;
  let unseen = where === undefined ? [] : soughtPaths(capture.contract, capture.source, table.name);
  for await (const { rows, positions, progress } of scan.batches) {
    writer.widenTo(fields.length);
    const prepare = rowPreparer(load, scan.naming === "header");
    const spellings = new Map(where && fields.map((field, index) => [field, load.spellingAt(index)]));
    const kept: KeyedRow[] = [];
    for (const [index, values] of rows.entries()) {
      const row = prepare(values, positions?.[index]);
      const named = where && Object.fromEntries(fields.map((field, at) => [field, values[at] ?? null]));
      if (named && unseen.length > 0)
        unseen = unseen.filter(
          (path) => stepsOf(named, scan.naming === "header" ? spelledAs(path, fields) : path) === undefined,
        );
      // A row that may or may not be in the slice is watched.
      const isOutside = named && meets(where, { fields: named, spellings, unordered: table.unordered }) === false;
      if (!isOutside || wasSealed(row)) kept.push(row);
    }
    writer.insert(kept);
    read += rows.length;
    report(read, progress);
  }
  writer.widenTo(fields.length);
  return where && read > 0 ? unseen : undefined;
}

/** Redacts a row and gives it its key. */
export function rowPreparer(
  load: TableLoad,
  isCells: boolean,
): (values: readonly Value[], position?: number) => KeyedRow {
  const { capture, table, fields, key } = load;
  const indexes = key.map((field) => fields.indexOf(field));
  const spellings = key.length > 0 ? [] : fields.map((_, index) => load.spellingAt(index));
  const keyOf = key.length > 0 ? keyByFields(indexes, isCells) : keyByContent(table, fields, spellings);
  if (table.redact.length === 0) return (values, position) => ({ key: keyOf(values), values, position });
  const salt = capture.salt();
  const redactors = fields.map((field, index) => {
    // What is learnt of a column's spelling must stay out of the hash, or one cell could hash two ways.
    const spelling = { ...load.spellingAt(index), decimal: table.settings.decimal, dates: table.settings.dates };
    const [paths, unordered] = [pathsBelow(table.redact, field), pathsBelow(table.unordered, field)];
    return (value: Value): Value => redact({ value, spelling, unordered }, paths, salt);
  });
  return (plain, position) => {
    const values = plain.map((value, index) => redactors[index]?.(value) ?? null);
    return { key: keyOf(values), values, position };
  };
}
