import { type Endpoint, fillText, type RunValues, runLookup, type Table } from "../../core/contract/index.ts";
import { fillWhere } from "../../core/judge/index.ts";
import { type Fields, fieldOf, isFields, stringifyJson, textOf, type Value } from "../../core/values/index.ts";
import { decoded, sendsCredential } from "../secrets.ts";
import type { ApiClient } from "./client.ts";
import { readList } from "./list.ts";
import { namesPageSize } from "./paging-signs.ts";
import { fillPath } from "./urls.ts";

/** One table, as it is being read. */
export interface TableRead {
  readonly client: ApiClient;
  readonly table: Table;
  readonly endpoint: Endpoint;
  readonly key: readonly string[];
  /** Its rows at the seal. None while sealing. */
  readonly sealed: readonly Fields[];
  /** The paths that the contract compares. */
  readonly sought: readonly string[];
  /** Whether the verdict may turn on a row having been updated out of the list, and not deleted. */
  readonly asksHowRowsLeft: boolean;
}

/** The field in which a child row names its parent. */
export const PARENT = "_parent";

// The limit for a list without its filters, which the contract did not ask for and which may hold a whole account.
const MAX_PAGES = 20;
const SHAPES_THE_ANSWER =
  /^(?:\$|_|sysparm_|opt_)?(?:page|offset|skip|start(?:_?at)?|cursor|sorts?(?:_?(?:by|order))?|order_?by|dir(?:ection)?|fields|select|properties|expand|embed|include|format|pretty|locale|(?:api[-_]?)?version|v)(?:\[.*\])?$/i;
const PICKS_NOTHING = /^(?:all|any|\*)$|^(?:\w+[. ])?(?:asc|desc)$/i;
const RUN_REFERENCE = /\$\{(?!env\.|parent\.)/;

/** A row's key as text. Undefined for a row that has none. */
export function keyText(key: readonly string[], row: Fields): string | undefined {
  const parts = key.map((field) => fieldOf(row, field));
  return parts.every((part) => part === null)
    ? undefined
    : JSON.stringify(parts.map((part) => textOf(part).normalize()));
}

/** The rows of the seal that are not among these. */
export function missingFrom({ key, sealed }: TableRead, rows: readonly Fields[]): Fields[] {
  const present = new Set(rows.map((row) => keyText(key, row)));
  return key.length === 0 ? [] : sealed.filter((row) => !present.has(keyText(key, row)));
}

/** Whether the query or the body picks rows, so that a row which is changed may enter the list or leave it. */
export function isFiltered({ path, body, moves }: Endpoint): boolean {
  return moves && (pairsOf(path).some(isFilterPair) || Object.entries(body ?? {}).some(isFilter));
}

/** Whether the list is that of one owner, such as a ticket's comments, to whom a row may be moved. */
export function isScoped({ path, parent, moves }: Endpoint): boolean {
  const [place = ""] = path.split("?");
  return moves && (parent !== undefined || RUN_REFERENCE.test(place) || /\/\d+\/\w/.test(place));
}

/** The values by which it picks rows: the run's values and the ids in its path, and those of its filters. */
export function picksOf({ path, body }: Endpoint, values: RunValues): string[] {
  const [place = ""] = path.split("?");
  const inPath = place.split("/").filter((segment) => RUN_REFERENCE.test(segment) || /^\d+$/.test(segment));
  const inQuery = pairsOf(path)
    .filter(isFilterPair)
    .map((pair) => decoded(pair.replace(/^[^=]*=?/, "")));
  const inBody = Object.entries(body ?? {}).flatMap((entry) => (isFilter(entry) ? textOf(entry[1]) : []));
  return [...inPath, ...inQuery, ...inBody].map((text) => fillText(text, runLookup(values)));
}

function pairsOf(path: string): string[] {
  const [, query = ""] = path.split(/\?(.*)/s);
  return query.split("&").filter((pair) => pair !== "");
}

function isFilterPair(pair: string): boolean {
  const [name = "", value = ""] = pair.split(/=(.*)/s).map(decoded);
  return isFilter([name, value]);
}

function isFilter([name, value]: [string, Value]): boolean {
  const text = textOf(value);
  if (namesPageSize(name) || text.startsWith("${parent.")) return false;
  // A parameter of the run picks rows under any name, as in order=${order}.
  if (RUN_REFERENCE.test(text)) return true;
  if (sendsCredential(name) || SHAPES_THE_ANSWER.test(name) || PICKS_NOTHING.test(text)) return false;
  return !isFields(value) || Object.entries(value).some(isFilter);
}

/** Whether the request names a field or a value of the slice, so that a changed row would drop out of the list. */
export function isSlicedByServer(read: TableRead): boolean {
  const { client, endpoint } = read;
  if (endpoint.parent !== undefined || !endpoint.moves) return false;
  const { url, body } = client.callFor(endpoint);
  const { names, values } = wordsOf(read);
  const inPath = url.pathname.split("/").some((segment) => values.includes(decoded(segment).toLowerCase()));
  return inPath || mentions(decoded(url.search) + stringifyJson(body ?? ""), [...names, ...values]);
}

/** The list without its filters or, if the server needs some, without those that name the slice. */
export async function unslicedRows(read: TableRead): Promise<Fields[] | undefined> {
  const { client, endpoint, key, sought } = read;
  if (endpoint.parent !== undefined) return undefined;
  const [place] = endpoint.path.split("?");
  const { names, values } = wordsOf(read);
  const pairs = pairsOf(endpoint.path);
  const offSlice = pairs.filter((pair) => {
    const [name = "", value = ""] = fillPath(`?${pair}`, client.credentials.lookup).slice(1).split("=").map(decoded);
    return !names.includes(name.toLowerCase()) && !values.includes(value.toLowerCase());
  });
  const queries = [offSlice.filter((pair) => !isFilterPair(pair)), offSlice].filter(
    ({ length }) => length < pairs.length,
  );
  for (const query of new Set(queries.map((kept) => kept.join("&")))) {
    const wider = { ...endpoint, path: `${place}?${query}` };
    const request = { client, endpoint: wider, sought, keyOf: (row: Fields) => keyText(key, row), maxPages: MAX_PAGES };
    const listing = await readList(request).catch(() => undefined);
    if (listing !== undefined) return listing.rows.map((row) => client.credentials.row(row));
  }
  return undefined;
}

function wordsOf({ client, table }: TableRead): { names: string[]; values: string[] } {
  const conditions = fillWhere(table.where ?? [], client.credentials.lookup).flat();
  const tests = conditions.flatMap((condition) => ("matcher" in condition ? condition.matcher : []));
  const values = tests.flatMap((test) => ("operand" in test ? [test.operand].flat().map(textOf) : []));
  return {
    names: conditions.flatMap(({ field }) => field.toLowerCase().split(".")),
    values: values.filter((value) => value !== "").map((value) => value.toLowerCase()),
  };
}

function mentions(text: string, words: readonly string[]): boolean {
  return words.some((word) => text.toLowerCase().includes(word));
}
