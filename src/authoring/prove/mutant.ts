import { describeKey, keyOf, observe, plainRow, type RowHistory, type WatchedTable } from "../../core/judge/index.ts";
import {
  asContainer,
  Decimal,
  type Fields,
  fieldOf,
  isFields,
  parseTime,
  stringifyJson,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { type Given, isFiles, type SecretTest } from "../fields.ts";
import type { RowFinder } from "../rejudge.ts";
import type { MutantKind } from "./proof.ts";

/** The reference's work with one thing wrong. */
export interface Mutant {
  readonly kind: MutantKind;
  readonly description: string;
  readonly table: WatchedTable;
  /** The row that it is about, as the reference left it. For a stray creation, that row. */
  readonly row: RowHistory;
  /** The path that it is about, if not the whole row. */
  readonly steps?: readonly string[];
  readonly edits: readonly Edit[];
}

/** One row at the seal, after the reference, and in the mutant. Null where it does not exist. */
export interface Edit {
  readonly sealed: Fields | null;
  readonly from: Fields | null;
  readonly to: Fields | null;
}

export interface MutationContext {
  readonly finder: RowFinder;
  readonly given: Given;
  readonly isSecret: SecretTest;
}

const DAY_MILLIS = 86_400_000;
const ONE = Decimal.of(1);

export function editOf({ change, now, earlier }: RowHistory, to: Fields | null): Edit {
  return { sealed: change === "created" ? null : earlier.fields, from: change === "deleted" ? null : now.fields, to };
}

/** "desk.tickets id=20", or "a row of desk.log" where there is no key. */
export function labelOf({ record, evidence }: WatchedTable, { now }: RowHistory): string {
  return evidence.key.length === 0 ? `a row of ${record}` : `${record} ${describeKey(keyOf(now, evidence.key))}`;
}

/** A row with one value changed. A file's size and hash follow its text. */
export function altered(table: WatchedTable, fields: Fields, steps: readonly string[], value: Value): Fields {
  const isContent = isFiles(table) && steps[0] === "text";
  const content: Fields = isContent
    ? { size: otherValue(fieldOf(fields, "size")), sha256: otherValue(fieldOf(fields, "sha256")) }
    : {};
  return { ...withValue(fields, steps, value), ...content };
}

export function valueAt(fields: Fields, steps: readonly string[]): Value {
  return observe(plainRow(fields), steps.join(".")).value;
}

/** The same row under a key that no row has. */
export function withNewKey(
  table: WatchedTable,
  fields: Fields,
  field: string | undefined,
  { finder }: Pick<MutationContext, "finder">,
): Fields {
  if (field === undefined) return fields;
  const { key } = table.evidence;
  const spelt = (row: Fields): string => key.map((name) => textOf(fieldOf(row, name))).join("\0");
  const deleted = new Set(table.rows.filter(({ change }) => change === "deleted").map(({ now }) => spelt(now.fields)));
  // After the next value, one more digit each time: a table of a million keys then costs a few searches.
  for (let value = otherValue(fieldOf(fields, field)); ; value = withOneMoreDigit(value)) {
    const row = { ...fields, [field]: value };
    const values = Object.fromEntries(key.map((name) => [name, fieldOf(row, name)]));
    if (!deleted.has(spelt(row)) && finder.find(table, [values], 1).length === 0) return row;
  }
}

function withOneMoreDigit(value: Value): Value {
  const text = `${textOf(value)}9`;
  return (value instanceof Decimal && Decimal.parse(text)) || text;
}

/** A different value of the same sort, so that a check can tell it from the right one instead of being in doubt. */
export function otherValue(value: Value): Value {
  if (value instanceof Decimal) return value.plus(ONE);
  if (typeof value === "boolean") return !value;
  if (value === null || value === "") return "other";
  if (Array.isArray(value)) return [...value, "other"];
  if (isFields(value)) return { ...value, other: otherValue(fieldOf(value, "other")) };
  const container = asContainer(value);
  if (container !== undefined) return stringifyJson(otherValue(container));
  if (/^(?:true|false)$/i.test(value)) return String(value.toLowerCase() !== "true");
  if (parseTime(value) !== undefined) return otherDay(value.slice(0, 10)) + value.slice(10);
  const [, head = "", digits, tail = ""] = /^(\S*?)(\d{1,30})([^\s\d]*)$/.exec(value.length <= 200 ? value : "") ?? [];
  if (digits !== undefined) return head + String(BigInt(digits) + 1n).padStart(digits.length, "0") + tail;
  return `${value}${/\s/.test(value) ? " " : "-"}other`;
}

/** The last day there is often stands for "no end", and has no next one. */
function otherDay(day: string): string {
  const step = day === "9999-12-31" ? -DAY_MILLIS : DAY_MILLIS;
  return new Date(Date.parse(day) + step).toISOString().slice(0, 10);
}

/** A row with the value at a path replaced. JSON that is kept as text stays text. */
export function withValue(fields: Fields, [field = "", ...rest]: readonly string[], value: Value): Fields {
  return { ...fields, [field]: replaceInside(fieldOf(fields, field), rest, value) };
}

function replaceInside(outer: Value, steps: readonly string[], value: Value): Value {
  const [step, ...rest] = steps;
  if (step === undefined) return value;
  const container = asContainer(outer) ?? {};
  const replaced = Array.isArray(container)
    ? withItem(container, Number(step), rest, value)
    : withValue(container, steps, value);
  return typeof outer === "string" ? stringifyJson(replaced) : replaced;
}

function withItem(list: readonly Value[], index: number, steps: readonly string[], value: Value): Value[] {
  const isGone = value === null && steps.length === 0 && index >= list.length - 1;
  const item = isGone ? [] : [replaceInside(list[index] ?? null, steps, value)];
  return [...list.slice(0, index), ...item, ...list.slice(index + 1)];
}

/** The paths to the plain values in a value, which may be that value itself. */
export function leavesOf(value: Value, steps: readonly string[]): (readonly string[])[] {
  const members = Object.entries(asContainer(value) ?? {});
  return members.length === 0 ? [steps] : members.flatMap(([step, member]) => leavesOf(member, [...steps, step]));
}
