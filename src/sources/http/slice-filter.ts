import { fillWhere } from "../../judge/conditions.ts";
import { stringifyJson, textOf } from "../../values/json.ts";
import type { Fields } from "../../values/value.ts";
import { decoded } from "../secrets.ts";
import { readList } from "./read-list.ts";
import { fillPath } from "./request-url.ts";
import { keyText, type TableRead } from "./table-read.ts";

// Nobody asked for this list, and it may be a whole account's.
const MAX_PAGES = 20;

/** Whether the request names a field or a value of the slice, so that a changed row would drop out of the list. */
export function isSlicedByServer(read: TableRead): boolean {
  const { client, endpoint } = read;
  if (endpoint.parent !== undefined) return false;
  const { url, body } = client.callFor(endpoint);
  const { names, values } = wordsOf(read);
  const inPath = url.pathname.split("/").some((segment) => values.includes(decoded(segment).toLowerCase()));
  return inPath || mentions(decoded(url.search) + stringifyJson(body ?? ""), [...names, ...values]);
}

/** The list without the parameters that name the slice. Undefined where it has none. */
export async function unslicedRows(read: TableRead): Promise<Fields[] | undefined> {
  const { client, endpoint, key } = read;
  const [path, query = ""] = endpoint.path.split(/\?(.*)/s);
  const { names, values } = wordsOf(read);
  const pairs = query.split("&");
  const others = pairs.filter((pair) => {
    const [name = "", value = ""] = fillPath(`?${pair}`, client.credentials.lookup).slice(1).split("=").map(decoded);
    return !names.includes(name.toLowerCase()) && !values.includes(value.toLowerCase());
  });
  if (query === "" || others.length === pairs.length) return undefined;
  const unsliced = { ...endpoint, path: `${path}?${others.join("&")}` };
  const { rows } = await readList({
    client,
    endpoint: unsliced,
    sought: read.sought,
    keyOf: (row) => keyText(key, row),
    maxPages: MAX_PAGES,
  });
  return rows.map((row) => client.credentials.row(row));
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
