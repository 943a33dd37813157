import { type Source, tableOf } from "../../core/contract/index.ts";
import {
  describeKey,
  type FilledWhere,
  keyOf,
  type NetChange,
  netChanges,
  netRows,
  plainRow,
  type RowEdit,
  type RowWrite,
  type TableEvidence,
} from "../../core/judge/index.ts";
import {
  distinctBy,
  type Fields,
  fieldOf,
  groupBy,
  rootField,
  type Spelling,
  type Value,
} from "../../core/values/index.ts";
import type { SqlValue } from "../../io/index.ts";
import { type JournaledTable, type Slice, type SourceReader, unreadable, type Write } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import { keyMakerOf, redactorOf } from "../snapshot/row-preparer.ts";
import { filterOf, keyFilter } from "../snapshot/slices.ts";

export type Scanner = Pick<SourceReader, "scan">;

const MOST_VALUES = 15_000;
const MOST_ALTERNATIVES = 1000;

/** One journaled table, whose rows are redacted and keyed here just as a snapshot's are. */
export class OwnTable {
  readonly name: string;
  readonly key: readonly string[];
  /** Whether the database itself keeps two rows from having one key. */
  readonly hasSureKey: boolean;
  /** What evidence says of the table apart from its rows. */
  readonly shape: TableEvidence;
  private readonly fields: readonly string[];
  /** The fields by which a row can be found again. */
  private readonly telling: readonly string[];
  private readonly redacted: (values: readonly Value[]) => readonly Value[];
  private readonly keyOf: (values: readonly Value[]) => SqlValue;

  constructor(context: RunContext, source: Source, table: JournaledTable) {
    const { name, fields, primaryKey, spelling, naming = "schema" } = table;
    const settings = tableOf(source, name);
    const spellingAt = (index: number): Spelling => ({ ...spelling(index), timezone: settings.settings.timezone });
    const spellings = fields.map((field, index) => [field, spellingAt(index)] as const);
    this.name = name;
    this.fields = fields;
    this.key = settings.key ?? primaryKey;
    this.hasSureKey =
      this.key.length === 0 || (primaryKey.length > 0 && primaryKey.every((one) => this.key.includes(one)));
    const isPlain = (field: string) =>
      ![...settings.redact, ...settings.ignore].some((path) => rootField(path, [field]));
    this.telling = this.key.length > 0 ? this.key : fields.filter(isPlain);
    this.redacted = redactorOf(settings, fields, spellingAt, context.salt);
    this.keyOf = keyMakerOf({ table: settings, fields, key: this.key, spellingAt }, naming === "header");
    this.shape = {
      source: source.name,
      table: name,
      key: this.key,
      fields,
      naming,
      derived: false,
      spellings: { before: spellings, after: spellings },
      absentPaths: [],
      rows: [],
      omitted: 0,
      truncated: false,
    };
  }

  /** A write that changes a row's key deletes one row and creates another. */
  writesIn(writes: readonly Write[]): RowWrite[] {
    return writes.flatMap(({ table, transaction, ...sides }): RowWrite[] => {
      if (table !== this.name) return [];
      const before = sides.before && this.rowOf(sides.before);
      const after = sides.after && this.rowOf(sides.after);
      const gone = before && { id: this.idOf(before), transaction, before, after: null };
      const made = after && { id: this.idOf(after), transaction, before: null, after };
      return gone && made && gone.id === made.id ? [{ ...gone, after }] : [gone ?? [], made ?? []].flat();
    });
  }

  netOf(writes: readonly RowWrite[]): NetChange[] {
    const changes = this.key.length > 0 ? netChanges(writes) : netRows(writes);
    if (changes === undefined) throw this.keyProblem("two rows have one key");
    return changes;
  }

  /** A superset of the rows that meet `where`. */
  read(state: Scanner, where: FilledWhere): AsyncGenerator<Fields> {
    return this.scan(state, filterOf(where));
  }

  private async *scan(state: Scanner, filter: Slice["filter"]): AsyncGenerator<Fields> {
    const { batches } = await state.scan(this.name, { filter });
    for await (const { rows } of batches) yield* rows.map((values) => this.rowOf(values));
  }

  /** The changed rows as they are in some state, by their ids. Only a table without a key has several under one. */
  async find(state: Scanner, changes: readonly RowEdit[]): Promise<Map<string, Fields[]>> {
    const found: Fields[] = [];
    const distinct = distinctBy(changes, ({ id }) => id);
    // Each read of an earlier state goes through the later entries, so there are as few as can be.
    const size =
      this.telling.length === 1
        ? MOST_VALUES
        : Math.min(MOST_ALTERNATIVES, Math.ceil(MOST_VALUES / this.telling.length));
    for (let start = 0; start < distinct.length; start += size) {
      const some = distinct.slice(start, start + size);
      const ids = new Set(some.map(({ id }) => id));
      const rows = some.map(({ before, after }) => after ?? before).filter((row) => row !== null);
      const where = keyFilter(this.telling, rows);
      for await (const row of this.scan(state, where)) if (ids.has(this.idOf(row))) found.push(row);
    }
    const byId = groupBy(found, (row) => this.idOf(row));
    const [twice] = this.key.length === 0 ? [] : ([...byId.values()].find(({ length }) => length > 1) ?? []);
    if (twice) throw this.keyProblem(`two rows have the key ${describeKey(keyOf(plainRow(twice), this.key))}`);
    return byId;
  }

  idOf(row: Fields): string {
    return JSON.stringify(this.storedKeyOf(row));
  }

  storedKeyOf(row: Fields): SqlValue {
    const key = this.keyOf(this.valuesOf(row));
    if (key === null) throw this.keyProblem("a row has no key");
    return key;
  }

  valuesOf(row: Fields): Value[] {
    return this.fields.map((field) => fieldOf(row, field));
  }

  private rowOf(plain: readonly Value[]): Fields {
    const values = this.redacted(plain);
    return Object.fromEntries(this.fields.map((field, index) => [field, values[index] ?? null]));
  }

  private keyProblem(what: string): Error {
    return unreadable(
      `in ${this.name}, ${what}. Set key under tables.${this.name} to the fields that tell rows apart.`,
    );
  }
}
