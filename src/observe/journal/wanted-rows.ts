import {
  type Contract,
  doneSelectors,
  queryReads,
  type RecordSelector,
  referencesIn,
  refersToRows,
  rowChecks,
  type Selector,
  type Source,
  splitReference,
} from "../../core/contract/index.ts";
import {
  type FilledWhere,
  fillWhere,
  type NetChange,
  type RowVersions,
  type RowWrite,
  World,
} from "../../core/judge/index.ts";
import type { RunContext } from "../context.ts";
import type { OwnTable, Scanner } from "./own-table.ts";

/** By table, a run's changes. */
export type Changes = ReadonlyMap<OwnTable, readonly NetChange[]>;

/** By table, a run's single writes. */
export type Written = ReadonlyMap<OwnTable, readonly RowWrite[]>;

const EVERY_ROW: FilledWhere = [[]];
const MOST_CANDIDATES = 10_000;

/** By table or view, the rows that checks need besides those which the run wrote. */
export async function wantedRows(
  { contract, run, params }: RunContext,
  source: Source,
  names: readonly string[],
  changes: Changes,
  state: Scanner,
): Promise<Map<string, FilledWhere>> {
  const wanted = new Map<string, FilledWhere>();
  const want = (name: string, where: FilledWhere) => wanted.set(name, [...(wanted.get(name) ?? []), ...where]);
  const known = new Map([...changes].map(([table, edits]) => [table, [...edits] as RowVersions[]]));
  // The checks whose row, if they have one, is among those known.
  const settled = new Set<string>();
  const selectors = [...doneSelectors(contract), ...nevers(contract, source, changes)];
  const referred = new Set(selectors.flatMap(boundNames));

  for (const selector of selectors) {
    if (selector.kind === "sql") {
      for (const name of names) if (reads(selector, source, name)) want(name, EVERY_ROW);
      continue;
    }
    if (selector.source !== source.name) continue;
    const as = rowChecks(contract).find((check) => check === selector)?.as ?? "";
    if (!takesUnchanged(selector)) {
      settled.add(as);
      continue;
    }
    const tables = [...known].map(([{ shape }, rows]) => ({ ...shape, rows }));
    const filled = fillWhere(
      selector.where,
      new World(contract, { run, params, tables, queries: [], unreadable: [] }).lookup,
    );
    // A reference that stands for nothing leaves its check undecided, whatever is read. One that cannot be told yet narrows nothing.
    const isSettled = boundNames(selector).every((name) => settled.has(name));
    const where = isSettled ? filled.filter((all) => all.every((one) => "matcher" in one)) : filled;
    if (where.length > 0) want(selector.table, where);
    const table = [...known.keys()].find(({ name }) => name === selector.table);
    const rows = table && known.get(table);
    if (!referred.has(as) || !isSettled || table === undefined || rows === undefined) continue;
    const ids = new Set(
      rows.flatMap(({ before, after }) => [after ?? before ?? []].flat().map((row) => table.idOf(row))),
    );
    const found: RowVersions[] = [];
    for await (const row of where.length > 0 ? table.read(state, where) : []) {
      if (!ids.has(table.idOf(row)) && found.length <= MOST_CANDIDATES) found.push({ before: row, after: row });
    }
    if (found.length > MOST_CANDIDATES) continue;
    rows.push(...found);
    settled.add(as);
  }
  return wanted;
}

export function reads(selector: Selector, source: Source, table: string): boolean {
  if (selector.kind === "sql") return queryReads(selector, { source: source.name, table });
  return selector.source === source.name && selector.table === table;
}

/** A `never` excuses what the run left alone, so most need no other rows. */
function nevers({ never }: Contract, source: Source, changes: Changes): Selector[] {
  return never.filter((selector) => {
    if (refersToRows(selector)) return true;
    if (selector.kind === "record") return selector.change !== undefined;
    return (
      selector.sources.length > 1 ||
      [...changes].some(([{ name }, edits]) => edits.length > 0 && reads(selector, source, name))
    );
  });
}

function takesUnchanged({ change }: RecordSelector): boolean {
  return change?.includes("unchanged") ?? true;
}

function boundNames(selector: Selector): string[] {
  const references = referencesIn(selector).map((reference) => splitReference(reference));
  return references.flatMap(({ name, path }) => (path === "" || name === "run" ? [] : name));
}
