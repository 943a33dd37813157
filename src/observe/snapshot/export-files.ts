import type { CatalogEntry } from "../../sources/index.ts";
import type { Capture } from "./capture-state.ts";
import type { TableChoice } from "./table-choice.ts";

/** The file of an export that a table was read from. */
export type WrittenFile = NonNullable<CatalogEntry["written"]> & { readonly table: string };

/** Ends the stamp of a file without rows whose table is only looked up, since no snapshot tells that of it. */
export const NO_ROWS = " no rows";

export async function writtenFiles(capture: Capture, { watched, lookedUp }: TableChoice): Promise<WrittenFile[]> {
  const files: WrittenFile[] = [];
  for (const chosen of new Set([...watched, ...lookedUp])) {
    const { written } = chosen.entry ?? {};
    if (written === undefined) continue;
    // The lookup itself reports a file that cannot be read, and only to the rules that need it.
    const isEmpty = !watched.includes(chosen) && (await isEmptyExport(capture, chosen.entry).catch(() => false));
    files.push({ ...written, stamp: isEmpty ? written.stamp + NO_ROWS : written.stamp, table: chosen.table.name });
  }
  return files;
}

/** Whether this table's file is a copy of a system and holds no row in any table, as when the export has failed. */
export async function isEmptyExport({ source, reader }: Capture, entry: CatalogEntry | undefined): Promise<boolean> {
  if (source.isRecord || entry?.written === undefined) return false;
  for (const { name } of reader.catalog.filter(({ written }) => written?.file === entry.written?.file)) {
    for await (const { rows } of (await reader.scan(name)).batches) if (rows.length > 0) return false;
  }
  return true;
}
