import type { Difference } from "../values/differences.ts";
import type { Spelling } from "../values/spelling.ts";
import type { Truth } from "../values/truth.ts";
import type { Fields } from "../values/value.ts";

export interface TableEvidence {
  readonly source: string;
  readonly table: string;
  /** Empty where rows are compared as a multiset. */
  readonly key: readonly string[];
  /** With a schema or header, the fields that it has now. Without, each field that any row has or had. */
  readonly fields: readonly string[];
  /** `schema`: a database's columns. `header`: a header row, whose names people retype. `none`: JSON. */
  readonly naming: "schema" | "header" | "none";
  /** A view over tables that are all watched: its changes are theirs, and need no second explanation. */
  readonly derived: boolean;
  /** By field. One that is not here is plainly typed. */
  readonly spellings: { readonly before: Spellings; readonly after: Spellings };
  /** Paths that the contract names, which rows of JSON could have and no row of this non-empty table has. */
  readonly absentPaths: readonly string[];
  /** An `http` table that is empty, with no probe to show that the credentials still see data. */
  readonly unproven?: true;
  /** The export's file, where it has not been written since the seal and so cannot show what the run did. */
  readonly stale?: string;
  /** Every changed row, and a superset of the rows that each selector takes. */
  readonly rows: readonly RowVersions[];
  /** Changed rows of a very large change that were left out because no verdict can depend on them. */
  readonly omitted: number;
  /** Set when rows that may matter had to be left out. Nothing on this table can then pass. */
  readonly truncated: boolean;
}

export type Spellings = readonly (readonly [field: string, spelling: Spelling])[];

/** Null on the side where the row does not exist. */
export interface RowVersions {
  readonly before: Fields | null;
  readonly after: Fields | null;
  /**
   * Results worked out before the row was trimmed, which the judge could not get from the hashes that replaced its
   * values.
   */
  readonly answers?: { readonly before?: Answers; readonly after?: Answers; readonly differences?: Difference[] };
  /** The row was outside the slice at the seal, so `before` was not read. With `perhaps` it may be new after all. */
  readonly entered?: "surely" | "perhaps";
  /** Another row has the same key. */
  readonly duplicate?: true;
  /** The runs that were open on the same system, and whose contracts account for this change. */
  readonly sharedWith?: readonly Sharer[];
}

export interface Sharer {
  readonly run: string;
  /** The changed paths that the other run's contract accounts for. Absent means the whole change. */
  readonly paths?: readonly string[];
  /** The changed paths that now hold just what its contract expects. */
  readonly wants?: readonly string[];
}

/** How conditions came out, by their place in the contract. */
export type Answers = Readonly<Record<string, Truth>>;

/** For one entry of `with`: every row that it may take for any row of its rule, or why they could not be found. */
export type ListEvidence = { readonly id: string } & (ListRows | { readonly error: string });

export interface ListRows extends Pick<TableEvidence, "key" | "fields" | "naming" | "absentPaths"> {
  readonly spellings: Spellings;
  readonly rows: readonly Fields[];
}

export type QueryEvidence = { readonly id: string } & (QueryResult | { readonly error: string });

export interface QueryResult {
  readonly fields: readonly string[];
  /** The first rows, where `count` is very large. */
  readonly rows: readonly Fields[];
  readonly count: number;
  /** Of the columns that are not plainly typed. */
  readonly spellings?: Spellings;
  /** For each of `rows`, where a condition reads a hidden value. */
  readonly answers?: readonly Answers[];
  /** A field that the query read as null because no row of a non-empty JSON table has it. */
  readonly absentField?: string;
  /** For a `never`: the rows that it gave at the seal too and that nobody touched. They are not in `rows` or `count`. */
  readonly old?: number;
  /** Why the run may have more rows to answer for than `count`. */
  readonly doubt?: string;
  /** A run that was open on the same system, without whose changes the query gives other rows. */
  readonly sharedWith?: string;
}
