import type { RowHistory, WatchedTable } from "../../core/judge/index.ts";
import type { Value } from "../../core/values/index.ts";

/** A row that the draft speaks of: one that the good run changed, or one that such a row points at. */
export interface Subject {
  readonly table: WatchedTable;
  readonly row: RowHistory;
  /** What `as` calls it. */
  readonly name: string;
  /** The field of its key that is never written down. */
  readonly generated?: string;
  /** How a row that was there before is selected. */
  readonly foundBy?: readonly Expectation[];
}

/** A value that a contract names instead of spelling out: a parameter, the run's id, or the key of a bound row. */
export interface Reference {
  /** As it stands between `${` and `}`. */
  readonly path: string;
  readonly value: Value;
  readonly subject?: Subject;
  /** It is a personal value of that row, and not its key. */
  readonly isPersonal?: boolean;
}

/** One line under `where` or `expect`. */
export interface Expectation {
  readonly field: string;
  readonly matcher: Value;
  /** Whether one value alone meets it. */
  readonly isExact: boolean;
  /** The names of the rows that it refers to. */
  readonly needs: readonly string[];
  readonly guess?: string;
  /** The matcher spells out a personal value, which is hidden before the draft is written. */
  readonly isPersonal?: boolean;
}

export interface DraftCheck {
  readonly name: string;
  readonly record: string;
  readonly change?: "created" | "updated" | "deleted";
  readonly where: readonly Expectation[];
  readonly count?: number;
  readonly expect: readonly Expectation[];
  /** The one row that it selects. */
  readonly subject?: Subject;
  readonly guess?: string;
}

export function anyValue(field: string, guess: string): Expectation {
  return { field, matcher: { present: true }, isExact: false, needs: [], guess };
}
