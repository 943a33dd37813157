import { ContractProblem, respellTable, type Source, type Table, tableOf } from "../../../core/contract/index.ts";
import { describeKey, keyOf, plainRow } from "../../../core/judge/index.ts";
import {
  covers,
  Decimal,
  type Fields,
  fieldOf,
  foldName,
  type Spelling,
  textOf,
  type Value,
  whyUnread,
} from "../../../core/values/index.ts";
import type { Batch, JournaledTable, Scan, Slice, SourceReader } from "../../../sources/index.ts";
import type { RunContext } from "../../context.ts";
import { fieldNames, ownKey, spellingOf } from "../../snapshot/capture-table.ts";
import { asStored } from "./logged-values.ts";

const EXAMPLES = 50;
const KEYS_PER_READ = 500;

/** A table that an audit table covers, with one fixed list of fields, as a journal's tables have. */
export class CoveredTable implements JournaledTable {
  readonly name: string;
  readonly fields: readonly string[];
  readonly naming: Scan["naming"];
  readonly primaryKey: readonly string[];
  readonly key: readonly string[];
  readonly spelling: (index: number) => Spelling;
  /** Some of its rows, which show what kind of value each column holds. */
  examples: readonly Fields[] = [];
  /** Where its key is one integer: the highest, or 0 if it is empty. */
  highest: Decimal | undefined;
  private readonly reader: SourceReader;
  private readonly settings: Table;

  private constructor(context: RunContext, source: Source, reader: SourceReader, name: string, scan: Scan) {
    const written = tableOf(source, name);
    this.reader = reader;
    this.name = name;
    this.naming = scan.naming;
    const names = fieldNames({ ...context, source }, written, scan);
    this.settings = scan.naming === "header" ? respellTable(written, names) : written;
    this.primaryKey = ownKey(source, { ...scan, fields: names });
    // A list of JSON rows that is empty shows no fields, not even its key.
    this.key = this.settings.key ?? (names.length === 0 ? ["id"] : this.primaryKey);
    this.fields = names.length === 0 ? this.key : [...names];
    if (names.length === 0) this.primaryKey = this.key;
    this.spelling = spellingOf(source, this.settings, scan, this.fields);
    if (this.key.length > 0) return;
    const message = `an audit table names rows by key, and ${name} has none. Set key under tables.${name}.`;
    throw new ContractProblem(source.at, message);
  }

  /** A database is asked for its last few rows. A file or an API shows its fields only once it is read to the end. */
  static async open(context: RunContext, source: Source, reader: SourceReader, name: string): Promise<CoveredTable> {
    const scan = await reader.scan(name);
    if (!reader.slices) for await (const _ of scan.batches);
    const table = new CoveredTable(context, source, reader, name, scan);
    const keys = await reader.highestKeys?.(name, table.key, EXAMPLES);
    if (reader.slices && keys === undefined) return table;
    const keyed = keys?.map((values) => Object.fromEntries(table.key.map((field, at) => [field, values[at] ?? null])));
    const examples: Fields[] = [];
    let highest: Decimal | undefined = Decimal.of(0);
    for await (const row of keyed ? table.find(keyed) : table.rows()) {
      if (examples.length < EXAMPLES) examples.push(row);
      const number = table.numberOf(row);
      highest = highest && number && (number.compare(highest) > 0 ? number : highest);
    }
    return Object.assign(table, { examples, highest: table.key.length === 1 ? highest : undefined });
  }

  /** A superset of the rows that meet the filter. */
  async *rows(filter?: Slice["filter"]): AsyncGenerator<Fields> {
    const scan = await this.reader.scan(this.name, this.reader.slices ? { filter } : undefined);
    for await (const { rows } of scan.batches) {
      const names = this.naming === "none" ? scan.fields : this.fields;
      for (const values of rows) yield Object.fromEntries(names.map((field, at) => [field, values[at] ?? null]));
    }
  }

  /** The rows that have these keys now. */
  async *find(keys: readonly Fields[]): AsyncGenerator<Fields> {
    const size = this.reader.slices ? KEYS_PER_READ : Math.max(1, keys.length);
    for (let start = 0; start < keys.length; start += size) {
      const some = keys.slice(start, start + size);
      const ids = new Set(some.map((key) => this.idOf(key)));
      const terms = this.key.map((field) => ({
        field,
        operator: "in" as const,
        values: some.map((key) => fieldOf(key, field)),
      }));
      for await (const row of this.rows([terms])) if (ids.has(this.idOf(row))) yield row;
    }
  }

  scanOf(rows: AsyncIterable<Fields> | Iterable<Fields>): Scan {
    const { fields, naming, primaryKey, spelling } = this;
    async function* batches(): AsyncGenerator<Batch> {
      let batch: Value[][] = [];
      for await (const row of rows) {
        if (batch.push(fields.map((field) => fieldOf(row, field))) < KEYS_PER_READ) continue;
        yield { rows: batch };
        batch = [];
      }
      yield { rows: batch };
    }
    return { fields, naming, primaryKey, spelling, batches: batches() };
  }

  idOf(row: Fields): string {
    return JSON.stringify(this.key.map((field) => textOf(fieldOf(row, field))));
  }

  numberOf(row: Fields): Decimal | undefined {
    const text = textOf(fieldOf(row, this.key[0] ?? ""));
    return /^[1-9]\d*$/.test(text) ? Decimal.parse(text) : undefined;
  }

  describe(row: Fields): string {
    return `${this.name} ${describeKey(keyOf(plainRow(row), this.key))}`;
  }

  /** The column that an entry means. An ORM may name `order_id` by its relation, `order`. */
  fieldNamed(name: string): string | undefined {
    if (this.fields.includes(name)) return name;
    const alike = (wanted: string) => this.fields.find((field) => foldName(field) === foldName(wanted));
    return alike(name) ?? alike(`${name}_id`);
  }

  isIgnored(field: string): boolean {
    return covers(this.settings.ignore, [field]);
  }

  spellingOf(field: string): Spelling {
    return this.spelling(this.fields.indexOf(field));
  }

  /** An entry's value as the table would hold it. `row` is the one that it belongs to, where that is known. */
  stored(field: string, value: Value, row?: Fields | null): Value {
    const known = [row ?? {}, ...this.examples].map((one) => fieldOf(one, field));
    const example = known.find((one) => one !== null && whyUnread(one) === undefined);
    return asStored(value, example, this.spellingOf(field));
  }
}
