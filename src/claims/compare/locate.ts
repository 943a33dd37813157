import { Decimal, fieldOf, textOf } from "../../core/values/index.ts";
import { isScalar } from "../extract/answers.ts";
import type { WriteParts } from "../extract/claimed-change.ts";
import type { Locator, Target } from "../map/plan.ts";
import { isSameId } from "../names/ids.ts";
import { isMoney } from "../names/vocabulary.ts";
import type { FoundRow } from "../records/row.ts";
import { MOST_ROWS_PER_VALUE, type RecordTable } from "../records/table.ts";
import { readTimes } from "./times.ts";
import { isEmpty, isPlainly } from "./values.ts";

export interface RowLocation {
  readonly table: RecordTable;
  /** The argument or part of the answer by which the rows were sought. */
  readonly by?: { readonly path: string; readonly id: string };
  /** Whether `by` is the row's key, and not a value that other rows may share. */
  readonly isKey: boolean;
  readonly rows: readonly FoundRow[];
  /** The row that a new one was to be made from. */
  readonly source?: FoundRow;
  /** Why finding no row proves nothing. */
  readonly doubt?: string;
}

/** The rows that a change may be about: by a key, else by a value that picks rows, else by all that it sent. */
export function locate(target: Target, parts: WriteParts): RowLocation {
  const { table, locators, action } = target;
  const nowhere = { table, isKey: false, rows: [] };
  if (table.rowCount === 0) return { ...nowhere, doubt: `${table.place} has no rows` };
  const found = rowsAt(table, locators, parts);
  if (found !== undefined) return withinScope(found, target, parts);
  const [by] = locators.flatMap((locator) => {
    const id = locator.isKey ? idAt(parts, locator) : undefined;
    return id === undefined ? [] : { path: locator.path, id };
  });
  const byValues = action === "create" ? rowsWithValues(target, parts) : undefined;
  if (byValues !== undefined) return byValues;
  if (by !== undefined) return { ...nowhere, by, doubt: `no column of ${table.place} holds ids like these` };
  const namesRow = parts.ids.some(({ path, inResult, isGuess }) => !inResult && !isGuess && !target.columnFor(path));
  if (table.rowCount === 1 && action === "update" && locators.length === 0 && !namesRow)
    return { ...nowhere, rows: [table.row(0)] };
  return { ...nowhere, doubt: `nothing says which row of ${table.place} is meant` };
}

function withinScope(found: RowLocation, { scope, columnFor }: Target, { given }: WriteParts): RowLocation {
  const value = scope === undefined ? undefined : given.find(({ path }) => path === scope)?.value;
  const column = scope === undefined ? undefined : columnFor(scope);
  if (value === undefined || column === undefined) return found;
  return { ...found, rows: found.rows.filter((row) => isPlainly(value, row.at(column.path))) };
}

/** The rows of the first locator that finds any. A key that the table could have, and lacks, finds that there are none. */
export function rowsAt(table: RecordTable, locators: readonly Locator[], parts: WriteParts): RowLocation | undefined {
  let missing: RowLocation | undefined;
  for (const locator of locators) {
    const { path, columns, isKey } = locator;
    const id = isKey || missing === undefined ? idAt(parts, locator) : undefined;
    if (id === undefined) continue;
    const by = { path, id };
    for (const column of columns) {
      const rows = rowsWithId(table, column, id);
      if (rows.length > 0) return rows.length < MOST_ROWS_PER_VALUE ? { table, by, isKey, rows } : undefined;
    }
    if (isKey && columns.some((column) => table.couldHold(column, id))) missing ??= { table, by, isKey, rows: [] };
  }
  return missing;
}

/** The exact id beats a look-alike, and a row with a key beats the keyless lines that continue it. */
function rowsWithId(table: RecordTable, column: string, id: string): FoundRow[] {
  const spelt = (row: FoundRow): string => textOf(row.at(column).value);
  const rows = table
    .find(column, id)
    .map((number) => table.row(number))
    .filter((row) => isSameId(id, spelt(row)));
  if (rows.length < 2) return rows;
  const exact = preferring(rows, (row) => spelt(row) === id);
  return preferring(exact, (row) => table.contents.keys.every((key) => !isEmpty(row.at(key).value)));
}

export function preferring<Item>(items: readonly Item[], isBetter: (item: Item) => boolean): Item[] {
  const better = items.filter(isBetter);
  return better.length > 0 ? better : [...items];
}

export function idAt({ ids, given, echo }: WriteParts, { path, noun }: Locator): string | undefined {
  const named = ids.find((id) => id.path === path && (noun === undefined || id.noun === noun));
  if (named !== undefined) return named.id;
  const value = path.startsWith("result.")
    ? fieldOf(echo ?? {}, path.slice("result.".length))
    : given.find((leaf) => leaf.path === path)?.value;
  return noun === undefined && isScalar(value) ? textOf(value) : undefined;
}

/**
 * The rows that share a rare value with a call. Amounts and times are spelt in too many ways to be looked up, so a call
 * with only those is held against every row of a small table.
 */
export function rowsWithValues({ table, columnFor, reference }: Target, parts: WriteParts): RowLocation | undefined {
  const placed = parts.given.flatMap(({ path, value }) => {
    const column = path === reference?.path || isEmpty(value) ? undefined : columnFor(path);
    const [item] = [value].flat();
    return column === undefined ? [] : { path, column, item };
  });
  const lookups = placed.flatMap(({ path, column, item }) => {
    if ((typeof item !== "string" && !(item instanceof Decimal && column.isId)) || isMoney(path)) return [];
    const id = textOf(item);
    if (!column.isId && readTimes({ value: id, spelling: { kind: "cell" } }).length > 0) return [];
    const numbers = table.find(column.path, id);
    return numbers.length > 0 || !column.isId || table.couldHold(column.path, id) ? { by: { path, id }, numbers } : [];
  });
  const rare = lookups.filter(({ numbers }) => numbers.length < MOST_ROWS_PER_VALUE);
  const [rarest] = rare.sort((a, b) => a.numbers.length - b.numbers.length);
  const isSmall = table.rowCount < MOST_ROWS_PER_VALUE && placed.length > 0;
  if (rarest === undefined && !isSmall) return undefined;
  const numbers = isSmall ? Array(table.rowCount).keys() : new Set(rare.slice(0, 2).flatMap((one) => one.numbers));
  const rows = [...numbers].map((number) => table.row(number));
  const location = { table, by: rarest?.by, isKey: false, rows };
  if (reference === undefined) return location;
  const source = rowsAt(table, [reference], parts)?.rows[0];
  return { ...location, source, rows: rows.filter((row) => row.number !== source?.number) };
}
