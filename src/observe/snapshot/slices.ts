import type { Lookup, Table } from "../../core/contract/index.ts";
import { type Filled, type FilledWhere, fillWhere, type RowVersions } from "../../core/judge/index.ts";
import {
  asContainer,
  Decimal,
  describeMatcher,
  type Fields,
  fieldOf,
  stepsOf,
  stringifyJson,
  type Test,
  unread,
  type Value,
} from "../../core/values/index.ts";
import type { Database, SqlValue } from "../../io/index.ts";
import type { FilterTerm, Slice } from "../../sources/index.ts";
import type { TableLoad } from "./capture-state.ts";
import { NOW, rowReader, SEALED, type StoredTable } from "./format.ts";
import { keyByFields, rowPreparer } from "./row-preparer.ts";

interface TableSlice {
  /** What the source is asked for. */
  readonly request: Slice;
  /** The filter that is applied to the rows that come back, since a source may return more. */
  readonly where?: FilledWhere;
  /** For `unwatched`. */
  readonly description: string;
}

const KEYS_PER_READ = 500;
const COMPUTED = unread("only the slice's query computes it, and the row has left the slice");

/** A stored row beside what its table holds under the same key. A field that the table lacks is undefined. */
interface Reread {
  readonly key: SqlValue;
  readonly stored: Fields;
  readonly values: readonly (Value | undefined)[];
}

// Listing every key would make a slice of a huge table slow. Where keys are rising integers the highest are enough,
// because a new row lies above them. The margin covers writes that commit late.
const INTEGER_KEYS = 1000;
const OTHER_KEYS = 10_000;

export function sliceOf({ where, query }: Table, lookup: Lookup): TableSlice | undefined {
  if (where === undefined && query === undefined) return undefined;
  const filled = where && fillWhere(where, lookup);
  const bound = query && { text: query.text, values: query.references.map((name) => lookup(name, false)) };
  const conditions = filled?.map((all) => all.map(describeCondition).join(" and ")).join(" or ");
  return {
    request: { query: bound, filter: filled && filterOf(filled) },
    where: filled,
    description: `rows outside its slice (${[query && "a query", conditions].filter(Boolean).join(", then ")})`,
  };
}

function describeCondition(condition: Filled): string {
  return `${condition.field} ${"matcher" in condition ? describeMatcher(condition.matcher) : "?"}`;
}

/** The part of a `where` that a database can use an index for. */
export function filterOf(where: FilledWhere): FilterTerm[][] {
  return where.map((all) => all.flatMap(termsOf));
}

function termsOf(condition: Filled): FilterTerm[] {
  const { field } = condition;
  const termOf = (test: Test): FilterTerm[] => {
    if (test.operator === "is") return [{ field, operator: "in", values: [test.operand] }];
    if (test.operator === "in" && Array.isArray(test.operand)) return [{ field, operator: "in", values: test.operand }];
    if (test.operator === "gt" || test.operator === "gte") return [{ field, operator: ">=", value: test.operand }];
    if (test.operator === "lt" || test.operator === "lte") return [{ field, operator: "<=", value: test.operand }];
    return [];
  };
  return "matcher" in condition ? condition.matcher.flatMap(termOf) : [];
}

/** Reads again, by key, the rows that have left the slice since the seal: they are updated, not deleted. */
export async function followLeavers(load: TableLoad, tableName: string, now: StoredTable): Promise<void> {
  const { capture, fields, sealed, writer } = load;
  if (sealed === undefined) return;
  const computed = [...sealed.computed, ...now.computed];
  const nextMissing = capture.database.kept(
    `SELECT rowid, k FROM ${SEALED}.${sealed.storage} old
     WHERE rowid > ? AND NOT EXISTS (SELECT 1 FROM ${NOW}.${now.storage} WHERE k = old.k) ORDER BY rowid LIMIT ${KEYS_PER_READ}`,
  );
  for (let page = nextMissing.all([0]); page.length > 0; page = nextMissing.all([page.at(-1)?.[0] ?? null])) {
    const found = await reread(load, tableName, page, rowReader(capture.database, SEALED, sealed));
    const known = (value: Value | undefined, index: number): Value =>
      value === undefined || computed.includes(fields[index] ?? "") ? COMPUTED : value;
    writer.insert(found.map(({ key, values }) => ({ key, values: values.map(known) })));
  }
}

/** The fields in which a query's rows differ from its table's, such as `amount / 100 as amount`, from a sample. */
export async function computedFields(load: TableLoad, tableName: string, now: StoredTable): Promise<string[]> {
  const { database } = load.capture;
  const sample = database.kept(`SELECT rowid, k FROM ${NOW}.${now.storage} LIMIT ${KEYS_PER_READ}`).all();
  const found = sample.length === 0 ? [] : await reread(load, tableName, sample, rowReader(database, NOW, now));
  return load.fields.filter((field, index) =>
    found.some(({ stored, values }) => stringifyJson(values[index] ?? null) !== stringifyJson(fieldOf(stored, field))),
  );
}

async function reread(
  load: TableLoad,
  tableName: string,
  rowidsAndKeys: readonly SqlValue[][],
  readStored: (rowid: SqlValue) => Fields,
): Promise<Reread[]> {
  const { capture, fields, key } = load;
  const wanted = new Map(rowidsAndKeys.map(([rowid = null, k]) => [String(k), readStored(rowid)]));
  const scan = await capture.reader.scan(tableName, { filter: keyFilter(key, [...wanted.values()]) });
  if (!key.every((field) => scan.fields.includes(field))) return [];
  const columns = fields.map((field) => scan.fields.indexOf(field));
  const prepare = rowPreparer(load, false);
  const found: Reread[] = [];
  for await (const batch of scan.batches) {
    for (const cells of batch.rows) {
      const row = prepare(columns.map((column) => cells[column] ?? null));
      const stored = wanted.get(String(row.key));
      if (stored === undefined) continue;
      wanted.delete(String(row.key));
      found.push({
        key: row.key,
        stored,
        values: columns.map((column, at) => (column < 0 ? undefined : row.values[at])),
      });
    }
  }
  return found;
}

export function keyFilter(key: readonly string[], rows: readonly Fields[]): FilterTerm[][] {
  const terms = (among: readonly Fields[]): FilterTerm[] =>
    key.map((field) => ({ field, operator: "in", values: among.map((row) => fieldOf(row, field)) }));
  return key.length === 1 ? [terms(rows)] : rows.map((row) => terms([row]));
}

/** Notes, at the seal, the keys of rows outside a slice, so that one which moves in later is not taken for new. */
export function keyList({ capture: { database }, writer }: TableLoad): (key: SqlValue) => void {
  const list = `${NOW}.${writer.storage}_keys`;
  database.exec(`CREATE TABLE ${list} (k PRIMARY KEY) WITHOUT ROWID`);
  const insert = database.prepare(`INSERT OR IGNORE INTO ${list} VALUES (?)`);
  return (key) => void insert.run([key]);
}

/** Notes keys outside a slice for a database, which sends only the slice and so is asked for its highest keys. */
export async function noteHighestKeys(load: TableLoad, tableName: string): Promise<StoredTable["keys"]> {
  const highest = (limit: number) => load.capture.reader.highestKeys?.(tableName, load.key, limit);
  const first = await highest(INTEGER_KEYS);
  if (first === undefined) return undefined;
  const lowest = first.every((key) => key.length === 1 && isInteger(key[0])) ? first.at(-1)?.[0] : undefined;
  const limit = lowest === undefined && first.length === INTEGER_KEYS ? OTHER_KEYS : INTEGER_KEYS;
  const keys = limit === INTEGER_KEYS ? first : ((await highest(limit)) ?? first);
  const note = keyList(load);
  const keyOf = keyByFields([...load.key.keys()], false);
  for (const key of keys) note(keyOf(key));
  const all = keys.length < limit && (keys !== first || limit === INTEGER_KEYS);
  return { all, lowest: !all && isInteger(lowest) ? lowest.text : undefined };
}

/** Whether a row that the slice did not hold at the seal was in the table then. `unknown` where nothing shows it. */
export function entryOf(
  database: Database,
  sealed: StoredTable,
  key: SqlValue,
  row: Fields,
): RowVersions["entered"] | "unknown" {
  const { keys, storage } = sealed;
  if (keys === undefined) return "unknown";
  if (database.value(`SELECT 1 FROM ${SEALED}.${storage}_keys WHERE k = ?`, [key]) !== null) return "surely";
  if (keys.all) return undefined;
  const value = fieldOf(row, sealed.key[0] ?? "");
  const lowest = Decimal.parse(keys.lowest ?? "");
  if (lowest === undefined || !isInteger(value)) return "unknown";
  return value.compare(lowest) > 0 ? undefined : "perhaps";
}

function isInteger(value: Value | undefined): value is Decimal {
  return value instanceof Decimal && /^-?\d+$/.test(value.text);
}

/**
 * Whether a value has this path. An index past the end of a list counts too, if another item has the rest of the path.
 * A `*` is any item or member.
 */
export function showsPath(value: Value, path: string): boolean {
  if (stepsOf(value, path) !== undefined) return true;
  const [, outer, inner] = /^(?:(.*?)\.)??\*(?:\.(.*))?$/s.exec(path) ?? [];
  if (/(?:^|\.)\*(?:\.|$)/.test(path)) {
    const items = asContainer(outer === undefined ? value : (stepsOf(value, outer)?.value ?? null));
    return items !== undefined && (inner === undefined || Object.values(items).some((item) => showsPath(item, inner)));
  }
  const [, head, rest] = /^(?:(.*?)\.)?\d+(?:\.(.*))?$/s.exec(path) ?? [];
  const list =
    /(?:^|\.)\d+(?:\.|$)/.test(path) && asContainer(head === undefined ? value : (stepsOf(value, head)?.value ?? null));
  return Array.isArray(list) && (rest === undefined || list.some((item) => showsPath(item, rest)));
}
