import { asContainer, Decimal, textOf, type Value } from "../../core/values/index.ts";
import { isEmpty, isPlainly, plainText } from "../compare/values.ts";
import { isScalar } from "../extract/answers.ts";
import type { Leaf } from "../extract/claimed-change.ts";
import { hasId, idToken } from "../names/ids.ts";
import { ownerOfId } from "../names/vocabulary.ts";
import type { FoundRow } from "../records/row.ts";
import type { RecordColumn, RecordTable } from "../records/table.ts";

/** One call beside the row that it seems to be about. */
export interface Sighting {
  readonly values: readonly Leaf[];
  readonly row?: FoundRow;
}

const MOST_CANDIDATES = 60;
const DATE = /^\d{1,4}[-/.]\d\d?[-/.]\d/;
const SHORTEST_PART = 5;
const SHORTEST_LINK = 8;

/** The row that has most of a call's values, in whichever columns, if one has at least `least`. */
export function rowWith(
  values: readonly Leaf[],
  table: RecordTable,
  least: number,
  accepts: (row: FoundRow) => boolean = () => true,
): FoundRow | undefined {
  const texts = values.flatMap(({ value }) => value).filter(isScalar);
  const places = texts.flatMap((value) => table.fieldsWith(textOf(value)).map((field) => ({ field, value })));
  const numbers = places
    .sort((a, b) => table.varietyOf(b.field) - table.varietyOf(a.field))
    .slice(0, 2)
    .map(({ field, value }) => table.find(field, textOf(value)))
    .sort((a, b) => a.length - b.length)
    .flatMap((found) => found.slice(-MOST_CANDIDATES));
  let best: FoundRow | undefined;
  let most = least - 1;
  for (const number of new Set(numbers)) {
    const row = table.row(number);
    const count = accepts(row) ? countShown({ values, row }, table) : 0;
    if (count === values.length && count >= least) return row;
    if (count <= most) continue;
    best = row;
    most = count;
  }
  return best;
}

/** From 0 to 1: how much of what the calls sent, other than ids and switches, is in their rows. */
export function landed(sightings: readonly Sighting[], table: RecordTable): number {
  const shares = sightings.map(({ values, row }) => {
    const telling = values.filter(({ path, value }) => typeof value !== "boolean" && ownerOfId(path) === false);
    return countShown({ values: telling, row }, table) / Math.max(1, telling.length);
  });
  return shares.reduce((sum, share) => sum + share, 0) / Math.max(1, shares.length);
}

function countShown({ values, row }: Sighting, table: RecordTable): number {
  return row === undefined ? 0 : values.filter(({ value }) => columnsShowing(value, row, table).length > 0).length;
}

/** The columns that are the value, or else those that contain it. */
export function columnsShowing(value: Value, row: FoundRow, { columns }: RecordTable): RecordColumn[] {
  const items = [value].flat().map((item) => plainText(textOf(item)));
  const cells = columns.flatMap((column) => {
    const cell = row.at(column.path).value;
    return isEmpty(cell) ? [] : { column, cell, text: plainText(textOf(cell)) };
  });
  const [only, more] = items;
  if (only === undefined) return [];
  const equal = cells.filter(
    ({ text, column }) =>
      more === undefined &&
      (isSameText(only, text) || (DATE.test(only) && DATE.test(text) && isPlainly(value, row.at(column.path)))),
  );
  const contains = ({ cell, text }: (typeof cells)[number]): boolean =>
    items.every((item) =>
      asContainer(cell) === undefined
        ? item.length >= SHORTEST_PART && /[\s@]/.test(item) && hasId(text, item)
        : !(value instanceof Decimal) && text.includes(`"${item}"`),
    );
  return (equal.length > 0 ? equal : cells.filter(contains)).map(({ column }) => column);
}

function isSameText(a: string, b: string): boolean {
  if (a === b || !/^[\d#-]/.test(a)) return a === b;
  return (Decimal.parse(a)?.text ?? idToken(a)) === (Decimal.parse(b)?.text ?? idToken(b));
}

/**
 * The columns that show a row to be made from another. They name the other's key, or carry on a text of it that few
 * rows have, as a reply does its subject.
 */
export function carriedFrom(source: FoundRow, row: FoundRow, table: RecordTable): RecordColumn[] {
  if (row.number === source.number) return [];
  const { keys } = table.contents;
  const textAt = (one: FoundRow, path: string): string => plainText(textOf(one.at(path).value ?? ""));
  return table.columns.filter(({ path, isId }) => {
    if (keys.includes(path)) return false;
    const made = textAt(row, path);
    if (isId && made !== "" && keys.some((key) => idToken(textAt(source, key)) === idToken(made))) return true;
    const text = textAt(source, path);
    const isWords = text.length >= SHORTEST_LINK && !/^\S+@\S+$|^\P{L}*t?\P{L}*z?$/u.test(text);
    return isWords && table.varietyOf(path) > 0.1 && made.includes(text);
  });
}
