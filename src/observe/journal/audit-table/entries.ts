import { type AuditTable, ContractProblem, type Operation } from "../../../core/contract/index.ts";
import { suggest } from "../../../core/errors.ts";
import {
  asContainer,
  Decimal,
  type Fields,
  fieldOf,
  isFields,
  isNull,
  rootField,
  type Spelling,
  spelledAs,
  stepsOf,
  textOf,
  timesOf,
  type Value,
} from "../../../core/values/index.ts";
import { type Scan, type Slice, type SourceReader, unreadable } from "../../../sources/index.ts";
import { fieldsIn } from "./logged-values.ts";

/** Where an entry stands among the others: a number, or a time in seconds. */
export interface Position {
  readonly value: Decimal;
  readonly isTime: boolean;
}

/** One row of an audit table. */
export interface AuditEntry {
  readonly position: Position;
  /** What the entry calls its table. */
  readonly record: string;
  /** The text of its `run` column. */
  readonly tag: string;
  /** Were it without a run's id, it might be the agent's. */
  readonly mayBeAgents: boolean;
  /** Undefined where the `change` column holds an unknown word. */
  readonly operation: Operation | undefined;
  readonly key: readonly Value[];
  readonly transaction?: string;
  /** Where each field has an entry of its own. */
  readonly field?: string;
  /** Parsed only when asked for, since most entries concern other runs' rows. */
  sides(): Sides;
}

/** What an entry says of its row's fields, before and after. A side that it lacks is undefined. */
export interface Sides {
  readonly old?: Fields;
  readonly new?: Fields;
}

type Column = (path: string | undefined) => Value;

const WORDS: readonly (readonly [RegExp, Operation])[] = [
  [/^(?:creat(?:e|ed|ion)|insert(?:ed)?|add(?:ed|ition)?|[ci+])$/i, "created"],
  [/^(?:updated?|changed?|modif(?:y|ied)|edit(?:ed)?|[u~])$/i, "updated"],
  [/^(?:delet(?:e|ed|ion)|destroy(?:ed)?|removed?|[d-])$/i, "deleted"],
];
const MOST_ENTRIES = 200_000;
// An entry may get its number or its time well before it is committed, and the clocks of two machines differ.
const EARLIER_NUMBERS = Decimal.of(1000);
const EARLIER_SECONDS = Decimal.of(3600);

/** The position of the last entry, if there is any. */
export async function lastPosition(reader: SourceReader, audit: AuditTable): Promise<Position | undefined> {
  const { order } = audit.columns;
  const scan = await scanOf(reader, audit);
  const highest = await reader.highestKeys?.(audit.table, [order], 1);
  if (highest !== undefined) {
    const [[value] = []] = highest;
    return value === undefined ? undefined : positionOf(value, scan.spelling(scan.fields.indexOf(order)), audit);
  }
  let last: Position | undefined;
  for await (const { position } of entriesIn(reader, audit)) {
    if (last === undefined || position.value.compare(last.value) > 0) last = position;
  }
  return last;
}

/** The entries after a position and shortly before it, oldest first. */
export async function entriesSince(reader: SourceReader, audit: AuditTable, since?: Position): Promise<AuditEntry[]> {
  const lowest = since?.value.minus(since.isTime ? EARLIER_SECONDS : EARLIER_NUMBERS);
  const bound = lowest && since?.isTime ? new Date(Number(lowest.text) * 1000).toISOString() : lowest;
  const filter =
    bound === undefined ? undefined : [[{ field: audit.columns.order, operator: ">=", value: bound } as const]];
  const entries: AuditEntry[] = [];
  for await (const entry of entriesIn(reader, audit, filter)) {
    if (lowest !== undefined && entry.position.value.compare(lowest) < 0) continue;
    if (entries.push(entry) > MOST_ENTRIES) throw unreadable(`${audit.table} has over ${MOST_ENTRIES} new entries.`);
  }
  return entries.sort((a, b) => a.position.value.compare(b.position.value));
}

async function* entriesIn(
  reader: SourceReader,
  audit: AuditTable,
  filter?: Slice["filter"],
): AsyncGenerator<AuditEntry> {
  // How a sheet writes its dates is known only once all of it is read.
  const learnt = await scanOf(reader, audit);
  if (learnt.naming === "header") for await (const _ of learnt.batches);
  const scan = await reader.scan(audit.table, reader.slices ? { filter } : undefined);
  const spellingOf = (path: string): Spelling =>
    learnt.spelling(Math.max(0, scan.fields.indexOf(spelledAs(path, scan.fields))));
  let count = 0;
  for await (const { rows } of scan.batches) {
    const order = spellingOf(audit.columns.order);
    const spelt = new Map(pathsOf(audit).map(([, path]) => [path, spelledAs(path, scan.fields)]));
    for (const values of rows) {
      const row = Object.fromEntries(scan.fields.map((field, at) => [field, values[at] ?? null]));
      const column: Column = (path) => {
        const value = path === undefined ? null : (stepsOf(row, spelt.get(path) ?? path)?.value ?? null);
        return isNull(value, order) ? null : value;
      };
      count++;
      yield entryOf(audit, column, positionOf(column(audit.columns.order), order, audit));
    }
  }
  if (count === 0 && scan.unproven) {
    throw unreadable(`${audit.table} is empty, as it may be when credentials expire. Give the source a probe.`);
  }
}

async function scanOf(reader: SourceReader, audit: AuditTable): Promise<Scan> {
  const scan = await reader.scan(audit.table);
  const { fields, naming } = scan;
  const isMissing = ([, path]: [string, string]): boolean => rootField(spelledAs(path, fields), fields) === undefined;
  const [key, path] = (naming === "none" ? undefined : pathsOf(audit).find(isMissing)) ?? [];
  if (key === undefined || path === undefined) return scan;
  const message = `${audit.table} has no column "${path}".${suggest(path, fields)}`;
  throw new ContractProblem([...audit.at, key], message, "unknown_field");
}

function pathsOf({ columns, untagged }: AuditTable): [key: string, path: string][] {
  const named = { ...columns, untagged: typeof untagged === "string" ? [] : [...untagged.keys()] };
  return Object.entries(named).flatMap(([key, paths = []]) =>
    [paths].flat().map((path): [string, string] => [key, path]),
  );
}

function positionOf(value: Value, spelling: Spelling, { table, columns }: AuditTable): Position {
  const number = Decimal.parse(textOf(value));
  if (number !== undefined) return { value: number, isTime: false };
  const [time, other] = timesOf(value, spelling);
  if (time !== undefined && other === undefined) return { value: time.seconds, isTime: true };
  throw unreadable(`in ${table}, "${columns.order}" is not always a number or a clear time. Set order under journal.`);
}

function entryOf(audit: AuditTable, column: Column, position: Position): AuditEntry {
  const { columns, covers, untagged } = audit;
  const text = (path: string | undefined): string | undefined => {
    const value = column(path);
    return value === null ? undefined : textOf(value);
  };
  const operation = operationOf(audit, column);
  return {
    position,
    record: (columns.record === undefined ? [...covers.values()][0] : text(columns.record)) ?? "",
    tag: text(columns.run) ?? "",
    mayBeAgents:
      typeof untagged === "string"
        ? untagged === "any"
        : [...untagged].every(([path, values]) => values.includes(text(path) ?? "")),
    operation,
    key: columns.key.map(column),
    transaction: text(columns.transaction),
    field: text(columns.field),
    sides: () => sidesOf(audit, column, operation),
  };
}

function operationOf({ columns, operations }: AuditTable, column: Column): Operation | undefined {
  if (columns.change === undefined) {
    const has = (path: string | undefined): boolean => Object.keys(fieldsIn(column(path)) ?? {}).length > 0;
    return has(columns.old) ? (has(columns.new) ? "updated" : "deleted") : has(columns.new) ? "created" : undefined;
  }
  const word = textOf(column(columns.change));
  return operations.get(word) ?? WORDS.find(([pattern]) => pattern.test(word))?.[1];
}

function sidesOf({ columns }: AuditTable, column: Column, operation: Operation | undefined): Sides {
  const { field, old, new: next, changes } = columns;
  if (field !== undefined) {
    const name = column(field);
    const side = (path?: string) =>
      path === undefined || name === null ? undefined : { [textOf(name)]: column(path) };
    return { old: side(old), new: side(next) };
  }
  const rows = { old: fieldsIn(column(old)), new: fieldsIn(column(next)) };
  const changed = fieldsIn(column(changes));
  if (changed === undefined) return rows;
  const pairs = Object.entries(changed).map(([name, value]) => [name, pairIn(value, operation)] as const);
  const side = (at: 0 | 1): Fields =>
    Object.fromEntries(pairs.flatMap(([name, pair]) => (pair ? [[name, pair[at]]] : [])));
  if (operation !== "updated") return { old: { ...side(0), ...rows.old }, new: side(1) };
  return pairs.every(([, pair]) => pair !== undefined) ? { old: side(0), new: side(1) } : rows;
}

/** Some libraries log a new or a deleted row's values bare. */
function pairIn(value: Value, operation: Operation | undefined): readonly [Value, Value] | undefined {
  const pair = typeof value === "string" ? undefined : asContainer(value);
  if (Array.isArray(pair) && pair.length === 2) return [pair[0] ?? null, pair[1] ?? null];
  const names = isFields(pair) ? Object.keys(pair) : [];
  for (const [before, after] of [
    ["old", "new"],
    ["from", "to"],
    ["before", "after"],
  ] as const) {
    if (isFields(pair) && names.length > 0 && names.every((name) => name === before || name === after))
      return [fieldOf(pair, before), fieldOf(pair, after)];
  }
  return operation === "updated" ? undefined : [value, value];
}
