import type { Place } from "./problem.ts";

export const OPERATIONS = ["created", "updated", "deleted", "none"] as const;
export type Operation = (typeof OPERATIONS)[number];

/** An audit table that the application keeps, as a source's journal. A column may be a path into JSON. */
export interface AuditTable {
  readonly table: string;
  /** By table of the source: what the `record` column calls it. */
  readonly covers: ReadonlyMap<string, string>;
  /** Values of the `record` column whose entries are passed over. */
  readonly ignore: readonly string[];
  readonly columns: AuditColumns;
  /** By value of the `change` column, where that is no usual word. */
  readonly operations: ReadonlyMap<string, Operation>;
  /** Which entries without a run's id may be the agent's: all, none, or those with one of these values in each column. */
  readonly untagged: "any" | "others" | ReadonlyMap<string, readonly string[]>;
  readonly at: Place;
}

export interface AuditColumns {
  readonly order: string;
  readonly run: string;
  readonly record?: string;
  readonly key: readonly string[];
  readonly change?: string;
  readonly old?: string;
  readonly new?: string;
  readonly changes?: string;
  readonly field?: string;
  readonly transaction?: string;
}
