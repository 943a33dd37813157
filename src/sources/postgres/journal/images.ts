import { Decimal, groupsOf } from "../../../core/values/index.ts";
import { quoteName } from "../../../io/index.ts";
import type { JournaledTable } from "../../journal.ts";
import type { FilterTerm, Slice } from "../../source.ts";
import type { PostgresTable } from "../catalog.ts";
import type { SurveyedTable } from "./survey.ts";

export interface RecordedTable extends JournaledTable, Pick<PostgresTable, "from"> {
  /** The table first, then its partitions. */
  readonly family: readonly [SurveyedTable, ...SurveyedTable[]];
}

export type ImageSide = "before" | "after";

const MOST_SOUGHT = 20;
const INTEGER = /^(?:0|-?[1-9]\d*)$/;
const WORD = /^[a-z#][\w#@.-]*$/i;
// By the oids of int8, int2, int4, text, varchar and uuid.
const ONE_SPELLING = new Map([
  ["20", INTEGER],
  ["21", INTEGER],
  ["23", INTEGER],
  ["25", WORD],
  ["1043", WORD],
  ["2950", /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/],
]);

/**
 * One side of the entries, as rows of their table. The server parses them, so they are read just as the table's own are.
 * Without `later`, each row starts with its entry's number, transaction and side.
 */
export function imagesSql({ family, fields }: RecordedTable, side: ImageSide, entries: string, later?: string): string {
  const entry = later ? [] : [`id AS "donewhen id", xid::text AS "donewhen xid", '${side}'::text AS "donewhen side"`];
  const columns = [...entry, ...fields.map((field) => `(image).${quoteName(field)}`)].join(", ");
  // A partition may have its columns in another order. OFFSET keeps the text from being parsed once for each column.
  const selects = groupsOf(family, ({ columns }) => JSON.stringify(columns)).map(
    (alike) => `SELECT ${columns} FROM (SELECT id, xid, ${side}::${alike[0].name} AS image FROM ${entries}
      WHERE ${inTables(alike)} AND ${side} IS NOT NULL AND ${later ?? "true"} OFFSET 0) images`,
  );
  return selects.join(" UNION ALL ");
}

/**
 * Most later entries are of other rows, and parsing each takes far longer than looking for a key in its text. So this rules
 * out those that cannot meet the filter, where a value has only one spelling.
 */
export function mayMeet({ family: [{ columns }] }: RecordedTable, side: ImageSide, filter: Slice["filter"]): string {
  const testOf = (term: FilterTerm): string[] => {
    const spelling = ONE_SPELLING.get(columns.find(([name]) => name === term.field)?.[1] ?? "");
    if (spelling === undefined || term.operator !== "in" || term.values.length > MOST_SOUGHT) return [];
    const texts = term.values.map((value) =>
      typeof value === "string" || value instanceof Decimal ? String(value) : "",
    );
    const isPlain = texts.length > 0 && texts.every((text) => spelling.test(text));
    return isPlain ? [`(${texts.map((text) => `strpos(${side}, '${text}') > 0`).join(" OR ")})`] : [];
  };
  const lists = filter?.map((terms) => terms.flatMap(testOf).join(" AND ")) ?? [];
  return lists.length > 0 && lists.length <= MOST_SOUGHT && lists.every(Boolean) ? `(${lists.join(" OR ")})` : "true";
}

export function inTables(relations: readonly SurveyedTable[]): string {
  return `relid = ANY ('{${relations.map(({ oid }) => oid).join()}}'::oid[])`;
}
