import type { RowHistory, WatchedTable } from "../../core/judge/index.ts";
import { Decimal, numbersOf, TYPED, textOf } from "../../core/values/index.ts";
import { type Given, isNamedAfter, spoken, wordsOf } from "../fields.ts";
import type { Subject } from "./subject.ts";

/** What the system writes for itself beside the work. Another right run leaves other values there. */
export interface Bookkeeping {
  /** The rows that are the work. */
  readonly work: readonly Subject[];
  readonly allowances: readonly { readonly table: WatchedTable; readonly counters?: readonly string[] }[];
}

// These are tested on a name's words, in lower case with a space between them.
const AUDIT_TRAIL = /\baudit (?:logs?|trails?|entries|events)\b|\b(?:auditlog|change ?log|logentry)s?\b/;
const MAY_BE_A_TRAIL = /\b(?:audits?|aud|logs?|history|histories|versions|revisions|events|activity|changes|journal)$/;
// A column such as `operation` is not enough: the entry may be the only trace of an act, such as a password reset.
const TELLS_OF_A_CHANGE =
  /^(?:old|new|before|after|previous)\b|\b(?:changes|table name|tbl|(?:entity|item|object|auditable) type|changed (?:at|by))$/;
const COUNTER =
  /^(?:(?:lock|row|record|entity) )?(?:version|revision|rev)(?: no| number)?$|\b(?:mod|update|edit|change|write|view|hit|access) count$|\bcounter$|^(?:next|last) (?:id|val|value|number|no|seq)$/;
const TABLE_OF_COUNTERS = /\b(?:counters?|sequences?|seq)$/;

/** Tells audit tables and counters from the work. Where they are all that changed, they are the work. */
export function findBookkeeping(subjects: readonly Subject[], given: Given): Bookkeeping {
  const tables = [...new Set(subjects.map(({ table }) => table))];
  const trails = tables.filter(
    (table) =>
      isAuditTable(table.evidence.table, table.evidence.fields) && onlyGrew(table) && !isAskedFor(table, given),
  );
  const counters = new Map<WatchedTable, Set<string>>();
  const work = subjects.flatMap((subject): Subject | [] => {
    const { table, row } = subject;
    if (trails.includes(table)) return [];
    const counted = row.differences.filter((difference) => isCounter(table, difference, tables, given));
    if (counted.length === 0) return subject;
    counters.set(table, new Set([...(counters.get(table) ?? []), ...counted.map(({ steps }) => steps.join("."))]));
    return { ...subject, row: { ...row, differences: row.differences.filter((found) => !counted.includes(found)) } };
  });
  if (work.every(({ row }) => row.change === "updated" && row.differences.length === 0)) {
    return { work: subjects, allowances: [] };
  }
  const counting = [...counters].map(([table, fields]) => ({ table, counters: [...fields] }));
  return { work, allowances: [...trails.map((table) => ({ table })), ...counting] };
}

/** A name such as `events` or `audits` may as well be the business itself, so there the columns must agree. */
export function isAuditTable(name: string, fields: readonly string[]): boolean {
  const words = spoken(name);
  return (
    AUDIT_TRAIL.test(words) ||
    (MAY_BE_A_TRAIL.test(words) && fields.some((field) => TELLS_OF_A_CHANGE.test(spoken(field))))
  );
}

export function isCounterField(field: string): boolean {
  return COUNTER.test(spoken(field));
}

function onlyGrew({ rows }: WatchedTable): boolean {
  return rows.every(({ change }) => change === "created" || change === "unchanged");
}

function isAskedFor({ evidence }: WatchedTable, { task }: Given): boolean {
  return ` ${spoken(task)} `.includes(` ${spoken(evidence.table)} `);
}

function isCounter(
  { evidence }: WatchedTable,
  { steps, before, after }: RowHistory["differences"][number],
  tables: readonly WatchedTable[],
  { params, task }: Given,
): boolean {
  const [from, to] = [before, after].map((value) => numbersOf(value, TYPED)[0]?.value);
  if (from === undefined || to === undefined || !/^\d+$/.test(from.text + to.text)) return false;
  const field = steps.join(".");
  const isGiven = [...wordsOf(task), ...Object.values(params).map(textOf)].includes(to.text);
  if (isCounterField(field) || TABLE_OF_COUNTERS.test(spoken(evidence.table))) return to.compare(from) > 0 && !isGiven;
  // `comments_count` only follows the table `comments`, whose rows have checks of their own.
  const [, counted] = /^(?:num )?(.+?)(?: count)?$/.exec(spoken(field)) ?? [];
  const table =
    counted === spoken(field) ? undefined : tables.find((other) => isNamedAfter(counted ?? "", other.evidence.table));
  const count = (change: string): number => table?.rows.filter((row) => row.change === change).length ?? 0;
  return table !== undefined && to.minus(from).compare(Decimal.of(count("created") - count("deleted"))) === 0;
}
