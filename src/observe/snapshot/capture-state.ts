import type { Source, Table } from "../../core/contract/index.ts";
import type { Spelling } from "../../core/values/index.ts";
import type { Database } from "../../io/index.ts";
import type { SourceReader } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { StoredTable } from "./format.ts";
import type { TableWriter } from "./writer.ts";

/** What is shared while one source is copied into a snapshot. */
export interface Capture extends RunContext {
  /** Read in place of the source. */
  readonly given?: SourceReader;
  readonly source: Source;
  readonly reader: SourceReader;
  readonly database: Database;
  /** The tables of the seal. Absent while sealing. */
  readonly sealed?: readonly StoredTable[];
  readonly sealedFile?: string;
  /** The read goes on after the copy, so that rules look rows up in the very state that was copied. */
  readonly keepsOpen?: boolean;
}

/** What is shared while one table is copied into a snapshot. */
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
