import type { RuleList } from "../../core/contract/index.ts";
import {
  type Filled,
  type FilledWhere,
  type ListEvidence,
  type ListRows,
  meets,
  noRowHas,
  observe,
  type Row,
  RowIndex,
  valuesSought,
} from "../../core/judge/index.ts";
import { type Fields, rootField, spelledAs, stringifyJson, unionOf, type Value } from "../../core/values/index.ts";

/** One list, and what it asks for all the rows of its rule together. */
export interface ListSearch {
  readonly list: RuleList;
  readonly where: FilledWhere;
}

/** All that evidence says of a list but its rows. */
export type ListShape = Omit<ListRows, "rows">;

/** Where the rows of one table are looked up. */
export interface Origin {
  readonly record: string;
  readonly unordered: readonly string[];
  /** JSON shows its fields only in its rows, so this may grow as they are read. */
  shape(): ListShape;
  /** Why finding no row at all would prove nothing. */
  readonly emptiness?: string;
  /** Batches of a superset of the rows that meet `where`, in one read or in several that may overlap. */
  reads(where: FilledWhere): AsyncIterable<readonly Fields[]>[];
}

export const MOST_LIST_ROWS = 100_000;

/** Reads once for all the searches, and gives each the rows that it takes or may take. */
export async function runSearches(searches: readonly ListSearch[], origin: Origin): Promise<ListEvidence[]> {
  const all = searches.map(({ list, where }) => new Matches(list, spelt(where, origin.shape())));
  const asked = all.flatMap(({ where }) => where);
  for (const read of asked.length === 0 ? [] : origin.reads(asked)) {
    for await (const batch of read) {
      const spellings = new Map(origin.shape().spellings);
      const rows = batch.map((fields) => ({ fields, spellings, unordered: origin.unordered }));
      const index = new RowIndex(rows);
      for (const matches of all) matches.take(rows, index);
      if (all.every((matches) => matches.isFull)) break;
    }
    for (const matches of all) matches.endRead();
    if (all.every((matches) => matches.isFull)) break;
  }
  return all.map((matches) => matches.evidence(origin));
}

/** A `where` with its fields as the table's header spells them. */
export function spelt(where: FilledWhere, { naming, fields }: Pick<ListShape, "naming" | "fields">): FilledWhere {
  if (naming !== "header") return where;
  return where.map((all) => all.map((condition) => ({ ...condition, field: spelledAs(condition.field, fields) })));
}

/** The rows that one search takes or may take. */
class Matches {
  readonly where: FilledWhere;
  private readonly list: RuleList;
  private rows: Fields[] = [];
  private ofThisRead: Fields[] = [];
  private readonly answered = new Set<readonly Filled[]>();
  /** For what has found nothing: the value that it would have found, but for case, accents or outer spaces. */
  private readonly nearMisses = new Map<readonly Filled[], string>();

  constructor(list: RuleList, where: FilledWhere) {
    this.list = list;
    this.where = where;
  }

  get isFull(): boolean {
    return Math.max(this.rows.length, this.ofThisRead.length) > MOST_LIST_ROWS;
  }

  take(batch: readonly Row[], index: RowIndex): void {
    const taken = new Set<Row>();
    for (const conditions of this.isFull ? [] : this.where) {
      for (const position of index.candidates([conditions])) {
        const row = batch[position];
        if (row === undefined || (taken.has(row) && this.answered.has(conditions))) continue;
        if (meets([conditions], row) === false) this.noteMiss(conditions, row);
        else {
          taken.add(row);
          this.answered.add(conditions);
        }
      }
    }
    for (const row of batch) if (taken.has(row)) this.ofThisRead.push(row.fields);
  }

  endRead(): void {
    this.rows = unionOf(this.rows, this.ofThisRead, stringifyJson);
    this.ofThisRead = [];
  }

  evidence(origin: Origin): ListEvidence {
    const shape = origin.shape();
    const error = this.where.length === 0 ? undefined : this.doubt(origin, shape);
    return { id: this.list.id, ...(error === undefined ? { ...shape, rows: this.rows } : { error }) };
  }

  /** Why the list may lack a row that belongs in it. */
  private doubt({ record, emptiness }: Origin, { naming, fields, absentPaths }: ListShape): string | undefined {
    if (this.isFull)
      return `more than ${MOST_LIST_ROWS} rows of ${record} belong to ${this.list.name}: narrow its where`;
    const named = this.list.where.flat().map(({ field }) => field);
    const gone = named.find(
      (field) => rootField(spelledAs(field, naming === "header" ? fields : []), fields) === undefined,
    );
    if (gone !== undefined && naming !== "none") return `${record} has no field "${gone}"`;
    const blind = named.find((field) => absentPaths.includes(field));
    if (blind !== undefined && this.rows.length === 0) return noRowHas(record, blind);
    // A database may take "AB12" and "ab12" for one id, and an empty list would then hide the row that was meant.
    const [, miss] = [...this.nearMisses].find(([conditions]) => !this.answered.has(conditions)) ?? [];
    return miss === undefined ? emptiness : `${record} has ${miss}. If the two are one, compare with like`;
  }

  private noteMiss(conditions: readonly Filled[], row: Row): void {
    if (this.answered.has(conditions) || this.nearMisses.has(conditions)) return;
    const misses = conditions
      .filter((condition) => meets([[condition]], row) === false)
      .map((condition) => {
        const { value } = observe(row, condition.field);
        const isNear = valuesSought(condition)?.some((sought) => looksAlike(sought, value));
        return isNear
          ? `a row whose ${condition.field} differs from the one sought only in case, accents or spaces`
          : undefined;
      });
    if (misses[0] !== undefined && !misses.includes(undefined)) this.nearMisses.set(conditions, misses[0]);
  }
}

function looksAlike(sought: Value, found: Value): boolean {
  if (typeof sought !== "string" || typeof found !== "string") return false;
  return sought.trim().localeCompare(found.trim(), "en", { sensitivity: "base" }) === 0;
}
