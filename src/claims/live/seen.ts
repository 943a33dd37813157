import { describeKey, keyOf, observe, type Row, type RowHistory } from "../../core/judge/index.ts";
import {
  asContainer,
  Decimal,
  type Fields,
  isFields,
  maskSecrets,
  namesSecret,
  numbersOf,
  show,
  TYPED,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { idToken } from "../names/ids.ts";
import { stemsOf, wordsOf } from "../names/stems.ts";
import { ownerOfId } from "../names/vocabulary.ts";
import { isAlike, kindOf } from "./kinds.ts";

/** What a live run has seen of one table. */
export interface SeenTable {
  /** "shop.refunds" */
  readonly record: string;
  readonly name: string;
  readonly key: readonly string[];
  readonly fields: readonly string[];
  /** The rows that the run may have changed. */
  readonly changed: readonly RowHistory[];
  /** Why a change to it might not show. */
  readonly blindness?: string;
  /** Only some of its rows are watched: those that the run's parameters pick, or any others. */
  readonly slice?: "own" | "other";
  readonly ignored: readonly string[];
  readonly redacted: readonly string[];
  /** A superset of the rows that now hold one of `values` in one of `fields`, or else all. Undefined past a limit. */
  rows(having?: { fields: readonly string[]; values: readonly string[] }): Promise<readonly Row[] | undefined>;
}

/** One changed row, taken apart. */
export interface SeenChange {
  readonly table: SeenTable;
  readonly how: RowHistory["change"];
  readonly row: Row;
  /** The values that differ. For a created row, all that it has. */
  readonly cells: readonly SeenCell[];
}

/** One plain value of a row, at any depth. */
export interface SeenCell {
  readonly path: string;
  /** The stems of the path. */
  readonly words: readonly string[];
  readonly before: Value;
  readonly after: Value;
}

const NO_RECORD = /^(?:zip|post|postal|country|area|currency|language|status|reason|error)$/;
const LONGEST_LABEL = 40;
const PUNCTUATION = /[^\p{L}\p{N}]+/gu;

export function changesIn(table: SeenTable): SeenChange[] {
  return table.changed.map(({ change, now, differences }) => ({
    table,
    how: change,
    row: now,
    cells:
      change === "created" || (change === "updated" && differences.length === 0)
        ? cellsOf(now.fields)
        : differences.flatMap(({ steps, before, after }) => cellsAt(steps.join("."), before, after)),
  }));
}

export function cellsOf(fields: Fields): SeenCell[] {
  return Object.entries(fields).flatMap(([name, value]) => cellsAt(name, null, value));
}

function cellsAt(path: string, before: Value, after: Value): SeenCell[] {
  const old = asContainer(before);
  const now = asContainer(after);
  if (old === undefined && now === undefined) return [{ path, words: stemsOf(path), before, after }];
  const member = (container: Fields | Value[] | undefined, step: string): Value =>
    (isFields(container) ? container[step] : container?.[Number(step)]) ?? null;
  const steps = new Set([...Object.keys(old ?? {}), ...Object.keys(now ?? {})]);
  if (steps.size === 0) return [{ path, words: stemsOf(path), before: null, after: null }];
  return [...steps].flatMap((step) => cellsAt(`${path}.${step}`, member(old, step), member(now, step)));
}

/** The stems of a changed row's table, of what changed in it, and of the labels that it got. */
export function stemsIn({ table, cells }: SeenChange): string[] {
  const filled = cells.filter(({ before, after }) => before !== null || !isBlank(after));
  return [...stemsOf(table.name), ...filled.flatMap(({ words, after }) => [...words, ...stemsOf(labelIn(after))])];
}

function isBlank(value: Value): boolean {
  return value === null || value === false || /^0?$/.test(textOf(value));
}

/** A short value such as "refund" or "exchange requested". Free text and addresses are none. */
export function labelIn(value: Value): string {
  return typeof value === "string" && value.length <= LONGEST_LABEL && /^\w+(?:[ (.-]+\w+\)?){0,2}$/.test(value)
    ? value
    : "";
}

/** Whether a changed row holds this amount, in any field, changed or not. */
export function carries({ row }: SeenChange, amount: Decimal): boolean {
  const isIt = (number: Decimal): boolean =>
    [amount, amount.times(Decimal.of(100))].some((one) => one.compare(number) === 0);
  return cellsOf(row.fields).some(({ path, after }) => ownerOfId(path) === false && numbersIn(after).some(isIt));
}

/** Every number that a value can mean. */
export function numbersIn(value: Value): Decimal[] {
  return value instanceof Decimal ? [value] : numbersOf(value, { kind: "cell" }).map((number) => number.value);
}

/** The fields by which a row is known, or refers to another. */
export function idFieldsOf({ key, fields }: SeenTable): string[] {
  return fields.filter((field) => key.includes(field) || identifies(field) !== false);
}

/** What a field is the id of: "" for its own row, and false if it is no id. Customers know a booking by its code. */
function identifies(field: string): string | false {
  const words = wordsOf(field);
  const owner = words.at(-1) === "code" ? (words.at(-2) ?? "") : ownerOfId(field);
  return owner === "confirmation" ? "" : owner !== false && !NO_RECORD.test(owner) && owner;
}

/** Whether `id` is the row's own, and not that of a row which it refers to. */
export function isKnownAs(table: SeenTable, row: Row, id: string): boolean {
  const isOwn = (field: string): boolean => {
    const owner = identifies(field);
    return table.key.includes(field) || owner === "" || (owner && isAlike(kindOf(owner), kindOf(table.name))) === true;
  };
  return idFieldsOf(table).some((field) => isOwn(field) && holdsId(observe(row, field).value, id));
}

/** Whether any of the row's ids or references is `id`. */
export function refersTo(table: SeenTable, row: Row, id: string): boolean {
  return idFieldsOf(table).some((field) => holdsId(observe(row, field).value, id));
}

/** Whether two values are one, but for case, punctuation, and the spelling of a number or a flag. */
export function isSameValue(a: Value, b: Value): boolean {
  const plain = (value: Value): string =>
    typeof value === "boolean" ? String(Number(value)) : textOf(value).toLowerCase();
  const numbers = numbersIn(b);
  if (numbersIn(a).some((one) => numbers.some((other) => one.compare(other) === 0))) return true;
  return plain(a).replace(PUNCTUATION, "") === plain(b).replace(PUNCTUATION, "");
}

export function holdsId(value: Value, id: string): boolean {
  return value !== null && idToken(textOf(value)) === idToken(id);
}

/** "shop.refunds id=7" */
export function nameRow(table: SeenTable, row: Row): string {
  const isShown = table.key.length > 0 && !table.key.some((field) => isHidden(table, field, observe(row, field).value));
  return isShown ? `${table.record} ${describeKey(keyOf(row, table.key))}` : `a row of ${table.record}`;
}

/** A value for a result, which must hold no secret. */
export function showCell(table: SeenTable, path: string, value: Value): string {
  return isHidden(table, path, value) ? "hidden" : show(value);
}

function isHidden({ redacted }: SeenTable, path: string, value: Value): boolean {
  const steps = path.split(".");
  if (redacted.some((hidden) => hidden.split(".").every((step, at) => step === "*" || step === (steps[at] ?? step))))
    return true;
  return maskSecrets({ value, spelling: TYPED, unordered: [] }, [], steps.some(namesSecret), () => "") !== value;
}

/** "shop.orders id=7: status went from "open" to "closed"" */
export function describeChange({ table, row, how }: SeenChange, cell?: SeenCell): string {
  if (cell === undefined) return `${nameRow(table, row)} was ${how}`;
  const after = showCell(table, cell.path, cell.after);
  if (how === "created") return `${nameRow(table, row)} was created with ${cell.path} ${after}`;
  const from = cell.before === null ? "is now" : `went from ${showCell(table, cell.path, cell.before)} to`;
  return `${nameRow(table, row)}: ${cell.path} ${from} ${after}`;
}
