import { createHash } from "node:crypto";
import type { TableEvidence } from "../core/judge/index.ts";
import type { Spelling, Value } from "../core/values/index.ts";
import type { SqlValue } from "../io/index.ts";

/**
 * One consistent, read-only view of a system of record, from opening to `close`.
 * Whatever cannot be read whole throws: a reader never passes off part of a table as all of it.
 */
export interface SourceReader {
  readonly catalog: readonly CatalogEntry[];
  /** Whether `scan` honours `Slice`. A reader that does not gives every row, and refuses a `query`. */
  readonly slices: boolean;
  /** What this reader leaves out by itself, in words, for the result's `unwatched`. */
  readonly skipped?: readonly string[];
  /** One scan at a time: the last one has been read to its end, or not started, before the next is asked for. */
  scan(table: string, slice?: Slice): Promise<Scan>;
  /**
   * The keys of the whole table's first `limit` rows in descending key order, leaving out keys that hold a null. Undefined
   * where that would be slow or has no answer: for a view, a large table with no index on the key, or a missing field.
   */
  highestKeys?(table: string, key: readonly string[], limit: number): Promise<Value[][] | undefined>;
  /** A database's schema: its tables, columns, indexes and so on. With `tables`, only the parts that belong to those. */
  structure?(tables?: readonly string[]): Promise<Structure>;
  /** Whether a table that is not in the catalog may exist all the same, because this user has no right to list it. */
  hides?(table: string): Promise<boolean>;
  /** SQLite only: keeps to this state after the connection that the reader was given has committed. */
  hold?(): void;
  close(): Promise<void>;
}

/** A database's schema. It leaves out whatever changes when rows are written, such as a sequence's next value. */
export interface Structure {
  /** Two structures with one digest have the same parts. */
  readonly digest: string;
  parts(): StructurePart[];
  /** Parts that are known to exist and cannot be read, in words. */
  readonly skipped: readonly string[];
  /** A kind of part of which this user cannot even tell whether there are any. */
  readonly unseen?: { readonly kind: string; readonly reason: string };
}

export interface StructurePart {
  readonly kind:
    | "table"
    | "view"
    | "partition"
    | "column"
    | "index"
    | "constraint"
    | "trigger"
    | "rule"
    | "policy"
    | "grant"
    | "function"
    | "event"
    | "type"
    | "sequence"
    | "extension";
  /** Empty for a part that belongs to no table. */
  readonly table: string;
  readonly name: string;
  readonly type?: string | null;
  readonly nullable?: boolean | null;
  /** What the other fields leave unsaid, in the database's own SQL. */
  readonly definition?: string | null;
}

export interface CatalogEntry {
  readonly name: string;
  readonly view: boolean;
  /** Set where the source is read with a journal: whether that records this table's writes. */
  readonly isJournaled?: boolean;
  /** With a journal, where few rows are read: paths into JSON that other rows are known to have. */
  readonly sampledPaths?: readonly string[];
  /** Another name that a contract may use: the file's, for a workbook with one sheet or a JSON object with one array. */
  readonly alias?: string;
  /** A hash of the very text that `scan` will read. A table whose text is as it was at the seal is not read again. */
  readonly digest?: string;
  /**
   * Of an export: its file, a stamp that changes whenever that is written, and the time of the last write in
   * milliseconds.
   */
  readonly written?: { readonly file: string; readonly stamp: string; readonly at: number };
}

export interface Slice {
  /** Read instead of the table, which then need not exist. */
  readonly query?: BoundQuery;
  /** A row is wanted if it meets all the terms of any one list. The caller filters again, so extra rows do no harm. */
  readonly filter?: readonly (readonly FilterTerm[])[];
}

/** SQL without a final semicolon, cut at its placeholders: `values[i]` is bound between `text[i]` and `text[i + 1]`. */
export interface BoundQuery {
  readonly text: readonly string[];
  readonly values: readonly Value[];
}

export type FilterTerm =
  | { readonly field: string; readonly operator: "in"; readonly values: readonly Value[] }
  | { readonly field: string; readonly operator: ">=" | "<="; readonly value: Value };

/** Nothing heavy happens until `batches` is iterated, so a scan is also the cheap way to learn a table's fields. */
export interface Scan {
  /** Without a schema this list grows as rows bring new fields, and earlier rows are shorter than it. */
  readonly fields: readonly string[];
  readonly naming: TableEvidence["naming"];
  /** The key that the table declares, also when a `query` is read in its place. Empty if there is none. */
  readonly primaryKey: readonly string[];
  readonly batches: AsyncIterable<Batch>;
  /** For `header` tables, final only once `batches` has ended. */
  spelling(fieldIndex: number): Spelling;
  /** How messages name the table's place and the unit of `Batch.positions`: "tickets.csv" and "line". */
  readonly origin?: { readonly file: string; readonly unit: string };
  /** Set for an empty table, where expired credentials would give the same empty answer. */
  readonly unproven?: boolean;
  /** The same rows, in place of `batches`, for a reader that can tell a run of rows from its bytes alone. */
  readonly blocks?: AsyncIterable<Block>;
  /** SQLite only: the same rows as a SELECT on the connection that the reader was given, to copy without JavaScript. */
  readonly select?: {
    readonly sql: string;
    readonly params: readonly SqlValue[];
    readonly estimatedRows?: number;
    /** Where it selects all of a table: its name in SQL, its primary key, and a letter for each field's affinity. */
    readonly whole?: { readonly table: string; readonly key: readonly string[]; readonly affinities: string };
  };
}

/** Rows that need no decoding where the seal had a block with the same digest. */
export interface Block {
  readonly digest?: string;
  rows(): Value[][];
}

export interface Batch {
  readonly rows: readonly (readonly Value[])[];
  /** Where each row starts in its file, rising strictly. */
  readonly positions?: readonly number[];
  /** For each row, at a check: whether it seems to have existed at the seal, when the request's filter left it out. */
  readonly seemsOlder?: readonly boolean[];
  /** The share of the table read so far, from 0 to 1, where it can be estimated. */
  readonly progress?: number;
}

const BATCH_ROWS = 2000;
const BATCH_BYTES = 4 * 1024 * 1024;

/** Whether a batch of this size is to be handed on, which keeps memory flat for wide rows too. */
export function isBatchFull(rows: number, bytes: number): boolean {
  return rows >= BATCH_ROWS || bytes >= BATCH_BYTES;
}

/** Roughly the bytes in a row as its driver gave it. */
export function rowBytes(cells: readonly unknown[]): number {
  let bytes = 0;
  for (const cell of cells) bytes += typeof cell === "string" || cell instanceof Uint8Array ? cell.length : 8;
  return bytes;
}

/**
 * The digest is that of `text`. `parts` must depend on nothing else, because it is not called while the digest is
 * unchanged.
 */
export function structureFrom(text: unknown, parts: () => StructurePart[]): Structure {
  return { digest: createHash("sha256").update(JSON.stringify(text)).digest("base64"), parts, skipped: [] };
}
