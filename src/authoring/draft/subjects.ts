import { type Contract, RESERVED_NAMES, rowChecks } from "../../core/contract/index.ts";
import {
  describeKey,
  keyOf,
  MAX_FIELDS,
  observe,
  otherChanges,
  type RowHistory,
  type WatchedTable,
  type World,
} from "../../core/judge/index.ts";
import { covers, fieldOf, stringifyJson, textOf } from "../../core/values/index.ts";
import { type Given, generatedKey, isNamedAfter, nounOf } from "../fields.ts";
import type { RowFinder } from "../rejudge.ts";
import type { Expectation, Reference, Subject } from "./subject.ts";
import { keyReference, referenceFor } from "./text-pieces.ts";

interface Subjects {
  /** The changed rows that the contract does not explain yet. */
  readonly open: readonly Subject[];
  /** The rows that its own checks bind, and new rows that it explains and does not bind. */
  readonly settled: readonly Subject[];
  readonly bound: readonly string[];
  /** Makes a subject of one more row. */
  add(table: WatchedTable, row: RowHistory): Subject;
}

// Each pointer costs a search, so those of a run that changed more rows are not followed.
const MAX_FOLLOWED = 50;

interface Search {
  readonly finder: RowFinder;
  readonly tables: readonly WatchedTable[];
  readonly params: readonly Reference[];
}

export function findSubjects(contract: Contract, world: World, given: Given): Subjects {
  const bound = new Map<RowHistory, string>();
  for (const check of rowChecks(contract)) {
    const history = check.as === undefined ? undefined : world.select(check, "done").rows[0]?.history;
    if (history !== undefined && check.as !== undefined) bound.set(history, check.as);
  }
  const taken = [...RESERVED_NAMES, ...contract.params.keys(), ...rowChecks(contract).flatMap(({ as }) => as ?? [])];
  const newName = namer(taken);
  const mixed = new Set(
    [...world.tables.values()].filter(({ rows }) => rows.some(({ change }) => change !== "created")),
  );
  const add = (
    table: WatchedTable,
    row: RowHistory,
    name = newName(table, row.change === "created" && mixed.has(table)),
  ): Subject => {
    return { table, row, name, generated: generatedKey(table, row, given) };
  };
  const { unexpected } = otherChanges(contract, world);
  const left = new Map(unexpected.map((change) => [`${change.record} ${describeKey(change.key)}`, change.fields]));
  const open: Subject[] = [];
  const settled: Subject[] = [];
  for (const table of world.tables.values()) {
    for (const row of table.rows) {
      const label = `${table.record} ${describeKey(keyOf(row.now, table.evidence.key))}`;
      const name = bound.get(row);
      const isOpen = row.change !== "unchanged" && left.has(label);
      if (name !== undefined || (!isOpen && row.change === "created")) settled.push(add(table, row, name));
      if (!isOpen) continue;
      const listed = left.get(label)?.map(({ field }) => field) ?? [];
      // A result lists only so many fields, so all after the last that it lists count as unexplained too.
      const last = row.differences.findIndex(({ steps }) => steps.join(".") === listed[MAX_FIELDS - 1]);
      const differences = row.differences.filter(
        ({ steps }, index) => listed.includes(steps.join(".")) || (last >= 0 && index > last),
      );
      open.push(add(table, { ...row, differences }));
    }
  }
  return { open, settled, bound: [...bound.values()], add };
}

/** "ticket", then "ticket_2", and beside an old one "new_ticket". Beside a parameter called "order", the row is "order_row". */
function namer(taken: readonly string[]): (table: WatchedTable, isNew: boolean) => string {
  const counts = new Map<string, number>();
  const next = (table: WatchedTable, isNew: boolean): string => {
    const noun = nounOf(table.evidence.table).replaceAll(" ", "_");
    const word = (isNew ? "new_" : "") + (/^[a-z]\w*$/.test(noun) ? noun : "row");
    const base = taken.includes(word) ? `${word}_row` : word;
    const count = (counts.get(base) ?? 0) + 1;
    counts.set(base, count);
    const name = count === 1 ? base : `${base}_${count}`;
    if (taken.includes(name) || (count > 1 && counts.has(name))) return next(table, isNew);
    if (count > 1) counts.set(name, 1);
    return name;
  };
  return next;
}

/**
 * Says how to select each row that was there before, so that the contract also holds for other parameters: by a
 * parameter, else by a row that is already found, else by its key. Each comes after the rows that it is found by.
 */
export function locateRows(changed: readonly Subject[], subjects: Subjects, search: Search): Subject[] {
  const near = pointedAt(subjects.open, changed, subjects, search);
  // A refund points at its order, and only the order at the customer.
  const waiting = new Set([...changed, ...near, ...pointedAt(near, [...changed, ...near], subjects, search)]);
  const located: Subject[] = [];
  const bound = subjects.settled.filter(({ name }) => subjects.bound.includes(name));
  // Round after round, since a row that is found may lead to more.
  for (let before = -1; search.params.length > 0 && before < located.length; ) {
    before = located.length;
    for (const subject of waiting) {
      const known = before === 0 ? bound : [...bound, ...located];
      const foundBy = selectUniquely(subject, search.params, search) ?? selectByRows(subject, known, search);
      if (foundBy === undefined) continue;
      located.push({ ...subject, foundBy });
      waiting.delete(subject);
    }
  }
  const rest = [...waiting].filter(({ row }) => row.change !== "unchanged");
  return [...located, ...rest];
}

/** The rows that did not change, and that these rows point at. They may be found by a parameter. */
function pointedAt(
  pointing: readonly Subject[],
  known: readonly Subject[],
  subjects: Subjects,
  { finder, tables, params }: Search,
): Subject[] {
  const sources = pointing.length > MAX_FOLLOWED || params.length === 0 ? [] : pointing;
  const seen = new Set(
    [...known, ...subjects.settled]
      .flatMap(keyReference)
      .map((key) => `${key.subject?.table.record} ${textOf(key.value)}`),
  );
  return tables.flatMap((table) => {
    const [key, second] = table.evidence.key;
    const values = sources.flatMap(({ row }) =>
      Object.entries(row.now.fields).filter(
        ([field, value]) => value !== null && isNamedAfter(field, table.evidence.table),
      ),
    );
    if (key === undefined || second !== undefined || table.evidence.derived) return [];
    return values.flatMap(([, value]) => {
      const label = `${table.record} ${textOf(value)}`;
      if (seen.has(label)) return [];
      seen.add(label);
      const rows = finder.find(table, [{ [key]: value }], 1, ({ change }) => change === "unchanged");
      return rows.map((row) => subjects.add(table, row));
    });
  });
}

/** A row is found by the key of a found row that it points at, or by the field of one that points at it. */
function selectByRows(subject: Subject, found: readonly Subject[], search: Search): Expectation[] | undefined {
  const [key, second] = subject.table.evidence.key;
  for (const other of found) {
    const pointer = Object.entries(other.row.now.fields).find(
      ([field, value]) =>
        second === undefined &&
        isNamedAfter(field, subject.table.evidence.table) &&
        /^[\w ]+$/.test(field) &&
        textOf(value) === textOf(fieldOf(subject.row.now.fields, key ?? "")),
    );
    if (key === undefined || pointer === undefined || other.table === subject.table) continue;
    const guess = `the row that ${other.name} points at`;
    return [{ field: key, matcher: `\${${other.name}.${pointer[0]}}`, isExact: true, needs: [other.name], guess }];
  }
  return selectUniquely(subject, found.flatMap(keyReference), search);
}

/** The fields that hold one of the references and that the run left alone, if they select this row and no other. */
function selectUniquely(subject: Subject, references: readonly Reference[], search: Search): Expectation[] | undefined {
  const { table, row } = subject;
  const { key } = table.evidence;
  const held = Object.entries(row.now.fields).flatMap(([field, value]) => {
    const isSteady = stringifyJson(value) === stringifyJson(fieldOf(row.earlier.fields, field));
    const spot = { table: table.evidence.table, field, isKey: key.includes(field) };
    const reference = referenceFor(observe(row.now, field), spot, references);
    return isSteady && reference && !covers(table.settings.redact, [field]) ? { field, value, reference } : [];
  });
  const ofKey = held.filter(({ field }) => key.includes(field));
  const choices = [ofKey, ...held.map((one) => [one]), held].filter((choice) => choice.length > 0);
  const chosen = choices.find((choice) => {
    const values = Object.fromEntries(choice.map(({ field, value }) => [field, value]));
    const deleted = table.rows.filter(
      (other) =>
        other.change === "deleted" &&
        choice.every(({ field, value }) => textOf(fieldOf(other.now.fields, field)) === textOf(value)),
    );
    return deleted.length + search.finder.find(table, [values], 2).length === 1;
  });
  return chosen?.map(({ field, reference: { path, subject: other } }) => {
    const guess = `${other ? other.name : "the parameter"} singles out this row`;
    return { field, matcher: `\${${path}}`, isExact: true, needs: other ? [other.name] : [], guess };
  });
}
