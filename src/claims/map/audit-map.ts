import type { ExportSettings } from "../../core/contract/index.ts";
import type { Unit } from "../extract/amounts.ts";
import type { Action } from "../extract/tool-meaning.ts";

/** Every guess that matching makes, in the form in which the owner may state it instead. */
export interface AuditMap {
  tables: Record<string, TableMap>;
  tools: Record<string, ToolMap>;
  /** Where each of a contract's parameters is in a run: `metadata.NAME`, `arguments.NAME` or `text.NOUN`. */
  params: Record<string, string>;
}

export interface TableMap extends ExportSettings {
  /** The columns that each identify a row. */
  key?: string[];
  /** The column that holds the time of a row's last change. */
  modified?: string | null;
  timezone?: string;
  dates?: ExportSettings["dates"];
  partial?: boolean;
  /** By column, the label that the records show for each value that tools send. */
  values?: Record<string, Record<string, string>>;
}

export interface ToolMap {
  action?: Action;
  table?: string | string[] | null;
  /** The argument that holds the row's key, or `result.` and a field. */
  id?: string;
  /** The column of each argument. Null leaves it unchecked. */
  fields?: Record<string, string | null>;
  units?: Record<string, Unit>;
  /** Values that the tool writes without being told them, by column. */
  sets?: Record<string, string>;
}

/** Keys come from logs and files, so `constructor` and `__proto__` must be keys like any other. */
export function dictionary<T>(from?: Readonly<Record<string, T>>): Record<string, T> {
  return Object.assign(Object.create(null), from);
}
