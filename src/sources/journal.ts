import type { Value } from "../core/values/index.ts";
import type { Scan, SourceReader } from "./source.ts";

/** One consistent, read-only view of a system, with the record of who wrote what to it. Opening one that has a hole throws. */
export interface Journal {
  readonly now: SourceReader;
  /** This very moment, as text that a seal can keep. */
  readonly mark: string;
  /** The tables whose writes are recorded. */
  readonly tables: readonly JournaledTable[];
  /** The rows as they were at a mark. */
  at(mark: string): Pick<SourceReader, "catalog" | "scan">;
  /** The mark just after a transaction of those that `writesOf` gave for `since`. */
  markAfter?(since: string, transaction: string): string;
  /** Throws where not even the writes that are there can be trusted. */
  writesOf(run: string, since: string, until?: string): Promise<RunWrites>;
  /** The other runs in whose name the agent has written since the mark, each last `at` about this time by our clock. */
  otherRuns?(run: string, since: string): Promise<{ readonly run: string; readonly at: number }[]>;
  /** Those of these tables that anyone but the run has written since the mark. */
  writtenByOthers(run: string, since: string, tables: readonly string[]): Promise<string[]>;
  /** The first rows of a table, in no order. */
  sample(table: string, rows: number): Promise<Scan>;
  readonly past?: PastRuns;
  close(): Promise<void>;
}

/** ISO 8601 times. */
export interface Period {
  readonly from?: string;
  readonly to?: string;
}

/** Runs that nobody sealed, by whatever id their writes named. */
export interface PastRuns {
  /** Those that wrote within the period, with the times of their first and last writes. */
  list(period: Period): Promise<({ readonly run: string } & Required<Period>)[]>;
  /** The marks of a run's start and end, which span its writes and the period. */
  marksOf(run: string, period: Period): Promise<readonly [start: string, end: string]>;
}

export interface JournaledTable
  extends Pick<Scan, "fields" | "primaryKey" | "spelling">,
    Partial<Pick<Scan, "naming">> {
  readonly name: string;
}

export interface RunWrites {
  /** Oldest first, though one transaction's writes to a row may come in any order. */
  readonly writes: readonly Write[];
  /** Why these may not be all that the run wrote. */
  readonly gap?: string;
}

/** One write to one row. Its values are in the order of its table's fields, and null where the row does not exist. */
export interface Write {
  readonly table: string;
  readonly transaction: string;
  readonly before: readonly Value[] | null;
  readonly after: readonly Value[] | null;
}

/** The most writes of one run that are read. */
export const MOST_WRITES = 100_000;
