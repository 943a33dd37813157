import { memoize } from "../values/collections.ts";
import type { Decimal } from "../values/decimal.ts";
import { listInCell } from "../values/equals.ts";
import { Fraction } from "../values/fraction.ts";
import { asContainer, show } from "../values/json.ts";
import { isNull } from "../values/meanings.ts";
import { pathsBelow, spellingInside } from "../values/path.ts";
import { isHidden } from "../values/secret-fields.ts";
import type { Observed, Spelling } from "../values/spelling.ts";
import type { Truth } from "../values/truth.ts";
import { type Fields, isFields, type Value, whyUnread } from "../values/value.ts";
import type { ZonedTime } from "../values/zones.ts";

const MOST_CELLS = 10_000;

/** What an expression works with. Null, booleans and text stand for themselves. */
export type CelValue =
  null | boolean | string | NumberValue | TimeValue | List | Entries | CellValue | RowOperand | Unknown;

/** An error, or something that was not read. It spreads through everything that needs its value. */
export interface Unknown {
  readonly kind: "unknown";
  readonly why: string;
}

export interface NumberValue {
  readonly kind: "number";
  readonly value: Fraction;
  readonly currency?: string;
}

/** A time, as seconds since 1970, or a duration. */
export interface TimeValue {
  readonly kind: "time" | "duration";
  readonly seconds: Fraction;
  /** How many times the unknown offset of a sheet's zone must be added to `seconds`. */
  readonly drift: number;
  /** Absent where it was worked out. */
  readonly written?: ZonedTime;
}

export interface List {
  readonly kind: "list";
  readonly items: readonly CelValue[];
  /** Why it may have more items than these. */
  readonly doubt?: string;
}

export interface Entries {
  readonly kind: "map";
  readonly entries: ReadonlyMap<string, CelValue>;
  keys?: List;
}

/** A value from a record. It may be a number, a time or JSON that is held as text, so its use decides how it is read. */
export interface CellValue extends Observed {
  readonly kind: "cell";
  readonly parent: CellValue | RowOperand;
  readonly step: string | number;
  /** These are worked out when first needed, and kept: reading a large cell again then costs one step. */
  opened?: List | Entries | null;
  amounts?: readonly NumberValue[];
  times?: readonly TimeValue[];
  shown?: string;
}

export interface RowOperand {
  readonly kind: "row";
  readonly fields: Fields;
  /** How a message names it. */
  label(): string;
  cell(path: string): CellValue | Unknown;
  opened?: Entries;
}

export function rowOperand(fields: Fields, observe: (path: string) => Observed, label: () => string): RowOperand {
  const cell = memoize(MOST_CELLS, (path) => cellOf(row, path, observe(path)));
  const row: RowOperand = { kind: "row", fields, label, cell };
  return row;
}

export function unknown(why: string): Unknown {
  return { kind: "unknown", why };
}

export function is<Kind extends Extract<CelValue, object>["kind"]>(
  operand: CelValue | undefined,
  kind: Kind,
): operand is Extract<CelValue, object> & { kind: Kind } {
  return typeof operand === "object" && operand?.kind === kind;
}

export function fromTruth(truth: Truth): boolean | Unknown {
  return typeof truth === "boolean" ? truth : unknown(truth.why);
}

export function amountOf(number: Decimal | number, currency?: string): NumberValue {
  const value = typeof number === "number" ? new Fraction(BigInt(number)) : Fraction.of(number);
  return { kind: "number", value, currency };
}

export function listOf(items: readonly CelValue[], doubt?: string): List {
  return { kind: "list", items, doubt };
}

export function cellOf(parent: CellValue | RowOperand, step: string | number, observed: Observed): CellValue | Unknown {
  const { value, spelling, unordered } = observed;
  const cell: CellValue = { kind: "cell", value, spelling, unordered, parent, step, opened: undefined };
  const why = typeof value === "string" && isHidden(value) ? "it is a secret, and was not kept" : whyUnread(value);
  return why === undefined ? cell : unknown(`${labelOf(cell)}: ${why}`);
}

export function isNothing(operand: CelValue): boolean {
  return operand === null || (is(operand, "cell") && isNull(operand.value, operand.spelling));
}

/** The list or map that an operand is or spells. */
export function opened(operand: CelValue): List | Entries | undefined {
  if (is(operand, "list") || is(operand, "map")) return operand;
  if (is(operand, "row")) {
    operand.opened ??= {
      kind: "map",
      entries: new Map(Object.keys(operand.fields).map((name) => [name, operand.cell(name)])),
    };
    return operand.opened;
  }
  if (!is(operand, "cell")) return undefined;
  if (operand.opened === undefined) operand.opened = open(operand, asContainer(operand.value, operand.spelling));
  return operand.opened ?? undefined;
}

/** Like `opened`, where a list is called for. Under a header that may repeat, one cell is a list of one. */
export function openedAsList(operand: CelValue): List | Entries | undefined {
  return opened(operand) ?? (is(operand, "cell") ? (open(operand, listInCell(operand)) ?? undefined) : undefined);
}

function open(cell: CellValue, container: Value[] | Fields | undefined): List | Entries | null {
  if (container === undefined) return null;
  const isOwnItem = Array.isArray(container) && container[0] === cell.value;
  const spelling: Spelling = isOwnItem ? cell.spelling : spellingInside(cell.value, cell.spelling);
  const child = (value: Value, step: string | number): CelValue =>
    cellOf(cell, step, { value, spelling, unordered: pathsBelow(cell.unordered, String(step)) });
  if (!isFields(container)) return listOf(container.map(child));
  return { kind: "map", entries: new Map(Object.entries(container).map(([key, value]) => [key, child(value, key)])) };
}

/** Where a cell came from, as in `refunds[id=7].lines[0].amount`. */
export function labelOf(operand: CellValue | RowOperand): string {
  if (operand.kind === "row") return operand.label();
  const { parent, step } = operand;
  const isPlain = typeof step === "string" && /^[A-Za-z_][\w.]*$/.test(step);
  return `${labelOf(parent)}${isPlain ? `.${step}` : `[${typeof step === "number" ? step : show(step)}]`}`;
}
