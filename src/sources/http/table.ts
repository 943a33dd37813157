import { fillWhere, meets } from "../../core/judge/index.ts";
import { type Fields, fieldOf, isFields, prefixesOf, stepsOf, TYPED } from "../../core/values/index.ts";
import { unreadable } from "../unreadable.ts";
import { readLeavers } from "./leavers.ts";
import { type ApiListing, readList } from "./list.ts";
import { isFiltered, isScoped, keyText, missingFrom, PARENT, type TableRead } from "./table-request.ts";

export interface FetchedTable {
  readonly read: TableRead;
  /** All that the server gave, in the slice or not. */
  readonly rows: readonly Fields[];
  /** Whether a row may have been outside the list at the seal, and be in it now. */
  readonly isPartial: boolean;
}

export async function readTable(read: TableRead, parent: FetchedTable | undefined): Promise<FetchedTable> {
  let listing = await listRows(read, parent);
  // A row deleted from an early page pulls another back past the reader, which would then seem deleted too.
  if (listing.isPaged && missingFrom(read, listing.rows).length > 0) listing = await listRows(read, parent);
  refuseEnvelope(read, listing.rows);
  refuseChangedShape(read, listing.rows);
  refuseWithheld(read, listing.rows);
  const { endpoint } = read;
  return {
    read,
    rows: [...listing.rows, ...(await readLeavers(read, listing.rows))],
    isPartial: (listing.isList || parent !== undefined) && (isFiltered(endpoint) || isScoped(endpoint)),
  };
}

async function listRows(
  read: TableRead,
  parent?: FetchedTable,
): Promise<{ rows: Fields[]; isPaged: boolean; isList: boolean }> {
  const { client, endpoint, key, sought } = read;
  const list = (row?: Fields): Promise<ApiListing> =>
    readList({ client, endpoint, parent: row, sought, keyOf: (listed) => keyText(key, listed) });
  const parents = parent === undefined ? [undefined] : watchedRows(parent);
  if (parents.length > client.settings.maxPages) {
    const advice = `Narrow ${endpoint.parent} with where, or raise it.`;
    throw unreadable(`one request for each of ${parents.length} rows would exceed max_pages. ${advice}`);
  }
  const rows: Fields[] = [];
  let isPaged = false;
  let isList = false;
  for (const row of parents) {
    const listing = await list(row);
    const ids = parent?.read.key.map((field) => fieldOf(row ?? {}, field));
    const mark = ids && { [PARENT]: ids.length > 1 ? ids : (ids[0] ?? null) };
    for (const listed of listing.rows) rows.push({ ...client.credentials.row(listed), ...mark });
    isPaged ||= listing.pages > 1;
    isList ||= listing.isList;
  }
  return { rows, isPaged, isList };
}

/** The rows that are in the slice, may be, or were at the seal. */
function watchedRows({ read, rows }: Pick<FetchedTable, "read" | "rows">): readonly Fields[] {
  const { table, key, sealed, client } = read;
  if (table.where === undefined) return rows;
  const where = fillWhere(table.where, client.credentials.lookup);
  const sealedKeys = new Set(sealed.flatMap((row) => keyText(key, row) ?? []));
  const spelling = { ...TYPED, timezone: table.settings.timezone };
  return rows.filter((fields) => {
    const spellings = new Map(Object.keys(fields).map((field) => [field, spelling]));
    const isOutside = meets(where, { fields, spellings, unordered: table.unordered }) === false;
    return !isOutside || sealedKeys.has(keyText(key, fields) ?? "");
  });
}

/** An access rule may take a field out of an answer that is otherwise a success, and it would then read as null. */
export function refuseWithheld(read: TableRead, rows: readonly Fields[]): void {
  const { requires } = read.endpoint;
  if (requires.length === 0) return;
  const watched = watchedRows({ read, rows });
  const withheld = requires.find((path) => watched.some((row) => lacks(row, path)));
  if (withheld === undefined) return;
  throw unreadable(
    `a row has no "${withheld}", which requires lists. Check that these credentials may read that field.`,
  );
}

/** Without `rows`, an answer such as { "data": [...] } is one row, on which every check would fail. */
export function refuseEnvelope({ endpoint, key, sought }: TableRead, [answer]: readonly Fields[]): void {
  if (endpoint.rows !== undefined || answer === undefined) return;
  const hasSought = (row: Fields): boolean => sought.some((path) => stepsOf(row, path) !== undefined);
  if (keyText(key, answer) !== undefined || hasSought(answer)) return;
  const holdsRows = (name: string): boolean =>
    [fieldOf(answer, name)].flat().some((row) => isFields(row) && keyText(key, row) !== undefined && hasSought(row));
  const [holder, another] = Object.keys(answer).filter(holdsRows);
  if (holder === undefined) return;
  const advice = another === undefined ? `Add rows: ${holder}.` : "Set rows to the path of a list, or of one record.";
  throw unreadable(`the fields that the contract names are not in the answer itself, but under "${holder}". ${advice}`);
}

/**
 * Throws if the API seems to have renamed a compared field: every row has lost it, or the only row has a new one
 * instead.
 */
function refuseChangedShape({ sealed, sought }: TableRead, rows: readonly Fields[]): void {
  const [first] = sealed;
  if (first === undefined || rows.length === 0) return;
  const hasNewField = rows.some((row) => Object.keys(row).some((field) => !Object.hasOwn(first, field)));
  if (sealed.length === 1 && rows.length === 1 && !hasNewField) return;
  const isLost = (path: string): boolean =>
    sealed.every((row) => (stepsOf(row, path)?.value ?? null) !== null) && rows.every((row) => lacks(row, path));
  const lost = sought.find(isLost);
  if (lost === undefined) return;
  throw unreadable(`every row had "${lost}" at the seal, and none has now. Check whether the API has changed.`);
}

/** A path that runs into a null or a list is empty, not lost. */
function lacks(row: Fields, path: string): boolean {
  const ways = prefixesOf(path).map((prefix) => stepsOf(row, prefix));
  const deepest = ways.find((way) => way !== undefined)?.value;
  return ways[0] === undefined && deepest !== null && !Array.isArray(deepest);
}
