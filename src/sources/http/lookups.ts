import { type Fields, groupsOf, stepsOf, stringifyJson, unionOf, withValueAt } from "../../core/values/index.ts";
import type { FilterTerm } from "../source.ts";
import { unreadable } from "../unreadable.ts";
import { readList } from "./list.ts";
import { refuseEnvelope, refuseWithheld } from "./table.ts";
import { keyText, type TableRead } from "./table-request.ts";

export interface LookedUp {
  readonly rows: Fields[];
  /** Some request gave no row, as it also may when credentials have run out. */
  readonly hasEmptyAnswer: boolean;
}

/** Reads a table whose request takes `${where.FIELD}`: once for each value that the filter asks for. */
export async function lookUp(read: TableRead, filter: readonly (readonly FilterTerm[])[]): Promise<LookedUp> {
  const { client, endpoint, key, sought } = read;
  const requests = groupsOf(
    filter.flatMap((terms) => valuesFor(endpoint.takes ?? [], terms)),
    stringifyJson,
  ).map(([values]) => values);
  if (requests.length > client.settings.maxPages) {
    throw unreadable(`one request for each of ${requests.length} values would exceed max_pages. Raise it.`);
  }
  let rows: Fields[] = [];
  let hasEmptyAnswer = false;
  for (const values of requests) {
    const listing = await readList({ client, endpoint, parent: values, sought, keyOf: (row) => keyText(key, row) });
    refuseEnvelope(read, listing.rows);
    refuseWithheld(read, listing.rows);
    const found = listing.rows.map((row) => withValues(client.credentials.row(row), values));
    rows = unionOf(rows, found, stringifyJson);
    hasEmptyAnswer ||= found.length === 0;
  }
  return { rows, hasEmptyAnswer };
}

/** Every way to give each of these fields one of the values that are asked for. */
function valuesFor(fields: readonly string[], terms: readonly FilterTerm[]): Fields[] {
  return fields.reduce<Fields[]>(
    (ways, field) => {
      const term = terms.find((one) => one.field === field && one.operator === "in");
      if (term?.operator !== "in") {
        throw unreadable(`its request takes \${where.${field}}, and the list gives that no value.`);
      }
      const values = term.values.filter((value) => value !== null);
      return ways.flatMap((way) => values.map((value) => ({ ...way, [field]: value })));
    },
    [{}],
  );
}

/** The rows of /orders/7/refunds need not name their order, and must still be found by it. */
function withValues(row: Fields, values: Fields): Fields {
  return Object.entries(values).reduce(
    (whole, [path, value]) => (stepsOf(whole, path) === undefined ? withValueAt(whole, path.split("."), value) : whole),
    row,
  );
}
