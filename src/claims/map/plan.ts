import type { Value } from "../../core/values/index.ts";
import type { Unit } from "../extract/amounts.ts";
import type { Action, ToolMeaning } from "../extract/tool-meaning.ts";
import type { RecordColumn, RecordTable } from "../records/table.ts";

/** How claimed changes are held against the records. It is inferred once, and nothing changes it afterwards. */
export interface InferredMap {
  readonly tools: ReadonlyMap<string, ToolPlan>;
  /** Only the tables that some tool writes to. */
  readonly tables: ReadonlyMap<RecordTable, TableFacts>;
}

export interface TableFacts {
  /** The column with each row's time of last change. */
  readonly modified?: string;
  readonly timezone?: string;
  /** Why a row that the table lacks proves nothing. */
  readonly gap?: string;
}

export interface ToolPlan {
  readonly action: Action;
  /** The path of the row's key, where the owner has stated it. */
  readonly key?: string;
  /** Several where an export comes in parts, and none where no table fits. */
  readonly targets: readonly Target[];
  /** The wordings of this tool's answers after which, unlike others, nothing was ever written. */
  readonly refusals?: ReadonlySet<string>;
}

/** What one tool does to one table. */
export interface Target {
  readonly table: RecordTable;
  readonly phrase: string;
  readonly meaning: ToolMeaning;
  readonly action: Action;
  /** The ways to find the row, best first. */
  readonly locators: readonly Locator[];
  /** Set if the tool is given one row, and makes another from it, as a reply is made. */
  readonly reference?: Locator;
  /** An argument that tells apart the rows which share a key, as a project does its numbered tasks. */
  readonly scope?: string;
  columnFor(argument: string): RecordColumn | undefined;
  readonly status?: RecordColumn;
  /** What the owner says that the tool writes without being told to. */
  readonly sets: readonly Setting[];
  /** What the tool's name says that it writes. */
  readonly implied?: Setting & { readonly isOwnWord?: boolean; readonly isKept?: boolean };
  /** By column, the label that the records show for each value that the tool sends. */
  readonly labels: Readonly<Record<string, Readonly<Record<string, string>>>>;
  readonly units: Readonly<Record<string, Unit>>;
  /** True if the rows that the tool wrote commonly show the status that its name implies. */
  readonly showsStatus?: boolean;
  /** The columns in which the tool's new rows show which row they were made from. */
  readonly carries?: readonly RecordColumn[];
  /** True if what the tool adds to a text stays there. */
  readonly keepsAdded?: boolean;
  /** True if the tool is sent null for options that are left out. */
  readonly ignoresNull?: boolean;
  /** The columns that the tool is seen to change without being told a value. */
  readonly moves?: ReadonlySet<RecordColumn>;
}

/** An argument, or `result.` and a field of the answer, whose value is in one of these columns of the row. */
export interface Locator {
  readonly path: string;
  /** Which of the ids in a sentence is meant. */
  readonly noun?: string;
  readonly columns: readonly string[];
  /** False for a value that several rows may share, or that may have changed. */
  readonly isKey: boolean;
}

export interface Setting {
  readonly column: RecordColumn;
  readonly value: Value;
}
