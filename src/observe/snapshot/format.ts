import type { Spellings } from "../../core/judge/index.ts";
import type { Fields } from "../../core/values/index.ts";
import { type Database, decodeCell, foreignCell, type SqlValue } from "../../io/index.ts";
import type { Scan } from "../../sources/index.ts";

/** The schema name under which the seal's snapshot is attached. */
export const SEALED = "_dw_sealed";
/** The schema name of the later snapshot, while it is written or compared with the seal's. */
export const NOW = "_dw_now";

const FORMAT_VERSION = 2;
const STORAGE = "_dw_";

/** The start of the stored key of a row whose real key belongs to an earlier row. */
export const DUPLICATE = "[duplicate]";

/**
 * One table in a snapshot file. Its rows are in `storage`: the key as `k`, and field number N as `cN`. Since format 2,
 * a key of one field is not stored twice: `k` is generated from that field, unless `own_k` is set in its place.
 */
export interface StoredTable {
  readonly name: string;
  readonly storage: string;
  readonly fields: readonly string[];
  readonly naming: Scan["naming"];
  readonly key: readonly string[];
  readonly spellings: Spellings;
  /** Copied from SQLite as it stood, so that its blobs are bytes and not JSON. */
  readonly native: boolean;
  readonly view: boolean;
  /** The source has no table of this name, so the query's rows are all that there is of it. */
  readonly isMadeByQuery?: true;
  readonly rows: number;
  /** Fields that a slice's query computes, so that they cannot be read from the table itself. */
  readonly computed: readonly string[];
  /**
   * For a table sliced by `where`: the paths that the contract names and that no row had, inside the slice or outside.
   */
  readonly unseen?: readonly string[];
  /**
   * For an API at a check: the keys of rows that seem older than the seal, though the seal's request did not return
   * them.
   */
  readonly older?: readonly string[];
  /** For an API: the table is empty, and no probe shows that the credentials can still see data. */
  readonly unproven?: true;
  /** With a journal: paths into JSON that the contract names, and that rows have which are not stored here. */
  readonly sampledPaths?: readonly string[];
  /** For a slice of an export: the rows of the whole table. */
  readonly total?: number;
  /** Its file had rows at the seal and has none now. */
  readonly emptied?: true;
  /** It has rows whose key an earlier row has too. Their `k` starts with `DUPLICATE`. */
  readonly duplicates?: true;
  /** For a slice, at the seal: `STORAGE_keys` lists the table's keys, either all or the highest down to `lowest`. */
  readonly keys?: { readonly all: boolean; readonly lowest?: string };
  /** A digest of the text that the table was read from. Two tables with one digest hold the same rows. */
  readonly digest?: string;
  /**
   * Of a whole SQLite table: a letter for each field's affinity, which settles whether a number is kept as an integer or
   * as a real, or "-" for none.
   */
  readonly affinities?: string;
  /** At the seal: set if `STORAGE_blocks` lists the blocks that the rows came in. Older snapshots have a string here. */
  readonly blocks?: true | string;
  /** At a check: the rows up to `lastRowid` were copied from the snapshot in `file`, and so are unchanged since that. */
  readonly inherited?: { readonly file: string; readonly lastRowid: number };
}

/** Gives, at each call, a name for a storage table that none of `tables` has. */
export function nextStorage(tables: readonly StoredTable[] = []): () => string {
  let next = tables.reduce((most, { storage }) => Math.max(most, Number(storage.slice(STORAGE.length)) + 1), 0);
  return () => `${STORAGE}${next++}`;
}

export function writeManifest(database: Database, tables: readonly StoredTable[], schema = "main"): void {
  database.exec(
    `PRAGMA ${schema}.user_version = ${FORMAT_VERSION}; CREATE TABLE IF NOT EXISTS ${schema}._dw_manifest (tables TEXT)`,
  );
  database.kept(`REPLACE INTO ${schema}._dw_manifest (rowid, tables) VALUES (1, ?)`).run([JSON.stringify(tables)]);
}

/** Attaches a finished snapshot file and gives its tables. */
export function attachSnapshot(database: Database, file: string, schema: string): StoredTable[] {
  database.attachReadOnly(file, schema, { immutable: true });
  return readManifest(database, schema);
}

export function readManifest(database: Database, schema: string): StoredTable[] {
  const version = Number(database.value(`PRAGMA ${schema}.user_version`));
  if (version < 1 || version > FORMAT_VERSION) throw new Error(`the snapshot has format ${version}: upgrade donewhen`);
  return JSON.parse(String(database.value(`SELECT tables FROM ${schema}._dw_manifest`)));
}

/** The column of a stored table that its key is written to. It comes first. */
export function keyColumnOf(database: Database, schema: string, storage: string): string {
  return String(database.value("SELECT name FROM pragma_table_info(?, ?)", [storage, schema]));
}

/** The SQL for field number `index`, as a cell that `decodeCell` reads. */
export function cellSql({ native }: Pick<StoredTable, "native">, index: number): string {
  return native ? foreignCell(`c${index}`) : `c${index}`;
}

/** Reads whole rows by their rowid. */
export type RowReader = (rowid: SqlValue) => Fields;

export function rowReader(database: Database, schema: string, table: StoredTable): RowReader {
  const cells = table.fields.map((_, index) => cellSql(table, index));
  const statement = database.kept(
    `SELECT ${cells.join(", ") || "NULL"} FROM ${schema}.${table.storage} WHERE rowid = ?`,
  );
  return (rowid) => {
    const row = statement.get([rowid]) ?? [];
    return Object.fromEntries(table.fields.map((field, index) => [field, decodeCell(row[index] ?? null)]));
  };
}
