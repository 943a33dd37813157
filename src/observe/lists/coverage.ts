import { isSliced, refersToRows, runLookup, type Source, type Table, tableOf } from "../../core/contract/index.ts";
import { type Filled, meets, plainRow, valuesSought } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import { picksOf } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { SourceStates } from "../gathering.ts";
import { sliceOf } from "../snapshot/slices.ts";
import type { TableRows } from "../table-rows.ts";
import { findByKey } from "./in-snapshot.ts";
import type { ListSearch } from "./search.ts";

interface Known {
  readonly context: RunContext;
  readonly source: Source;
  readonly states: SourceStates;
  readonly tables: ReadonlyMap<string, TableRows>;
}

type Conditions = readonly Filled[];

/**
 * Why a search may have missed rows: it could see only part of its table, and asks for more than that. Such a part is a
 * slice as it was at the seal, or what an API's request picks.
 */
export async function gapIn({ list, where }: ListSearch, known: Known): Promise<string | undefined> {
  const { context, source, states, tables } = known;
  const table = tableOf(source, list.table);
  const watched = tables.get(list.record);
  if (watched === undefined || states.rowsAt !== undefined) return undefined;
  const at = list.isAtSeal ? "seal" : "now";
  const open = (): readonly Conditions[] => findByKey(where, watched, at).rest;

  const isPartOfSeal = list.isAtSeal && isSliced(table) && !watched.pair.before?.isMadeByQuery;
  if (isPartOfSeal && !open().every((conditions) => liesInSlice(conditions, table, context))) {
    const advice = "Widen the slice, or leave at out to see them as they are now";
    return `${list.name} may take rows outside the slice of ${list.record}, which were not read at the seal. ${advice}`;
  }
  // A `where` that is the same for every row asks about the request's own rows, as a check does.
  if (source.kind !== "http" || table.endpoint === undefined || !(refersToRows(list) || table.where !== undefined))
    return undefined;
  const parent = tables.get(`${source.name}.${table.endpoint.parent}`);
  const own = await picksOf(table.endpoint, context);
  const inherited = parent === undefined ? [] : await parentPicks(parent.watched.settings, known);
  if (own.length + inherited.length === 0) return undefined;
  const rest = open();
  const orphans = parent === undefined ? [] : findByKey(rest, parent, at, "_parent").rest;
  if (rest.every((all) => asksOnlyFor(all, own)) && orphans.every((all) => asksOnlyFor(all, inherited)))
    return undefined;
  const field = list.where.flat()[0]?.field ?? "id";
  const advice = `Look them up in a table whose request takes \${where.${field}}`;
  return `${list.name} may take rows that the request for ${list.record} leaves out. ${advice}`;
}

/** What narrows the rows for which a child table is fetched. Null stands for a slice, which no value asks for. */
async function parentPicks(table: Table, known: Known): Promise<(string | null)[]> {
  const { endpoint, where } = table;
  const above = endpoint?.parent === undefined ? [] : await parentPicks(tableOf(known.source, endpoint.parent), known);
  return [...(endpoint ? await picksOf(endpoint, known.context) : []), ...(where ? [null] : []), ...above];
}

function asksOnlyFor(conditions: Conditions, picks: readonly (string | null)[]): boolean {
  const sought = conditions.map(valuesSought).flatMap((values) => (values?.length === 1 ? values.map(textOf) : []));
  return picks.every((pick) => pick !== null && sought.includes(pick));
}

/** Whether the values that it asks for put a row in the slice, whatever else the row holds. */
function liesInSlice(conditions: Conditions, table: Table, context: RunContext): boolean {
  const slice = table.query === undefined ? sliceOf(table, runLookup(context))?.where : undefined;
  const isImplied = (needed: Filled): boolean =>
    conditions.some(
      (one) =>
        one.field === needed.field &&
        valuesSought(one)?.every((value) => meets([[needed]], plainRow({ [needed.field]: value })) === true),
    );
  return slice?.some((all) => all.every(isImplied)) ?? false;
}
