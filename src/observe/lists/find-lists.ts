import { ContractProblem, hopsTo, isLookup, isSliced, type Source, tableOf } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import {
  type FilledWhere,
  type ListEvidence,
  listWheres,
  meets,
  type Observation,
  World,
} from "../../core/judge/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import { unreadable } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { Gathering, SourceStates } from "../gathering.ts";
import type { TableRows } from "../table-rows.ts";
import { gapIn } from "./coverage.ts";
import { journalOrigin, snapshotOrigin } from "./in-snapshot.ts";
import { SourceLookups } from "./in-source.ts";
import { merged } from "./merging.ts";
import { type ListSearch, type Origin, runSearches, spelt } from "./search.ts";

interface Lookups {
  readonly context: RunContext;
  readonly gathering: Gathering;
  readonly tables: ReadonlyMap<string, TableRows>;
  readonly sources: SourceLookups;
}

/** Finds the rows of each `with` that names no `change`. All the lists on one state of one table share a read. */
export async function findLists(
  context: RunContext,
  gathering: Gathering,
  tables: ReadonlyMap<string, TableRows>,
  observed: Observation,
): Promise<ListEvidence[]> {
  const wanted = context.contract.rules.flatMap((rule) =>
    rule.with.filter(isLookup).map((list) => ({ rule, list, hops: hopsTo(rule, list) })),
  );
  const lookups = { context, gathering, tables, sources: new SourceLookups(context) };
  const lists: ListEvidence[] = [];
  try {
    // A list that goes by another list waits for a later round.
    for (const round of groupsOf(
      wanted.toSorted((a, b) => a.hops - b.hops),
      ({ hops }) => String(hops),
    )) {
      const world = new World(context.contract, { ...observed, lists: [...lists] });
      const searches = round.flatMap(({ rule, list }): ListSearch[] => {
        const wheres = listWheres(rule, list, world);
        return wheres.length > 0 || gathering.onListProblem ? [{ list, where: answerable(wheres) }] : [];
      });
      for (const alike of groupsOf(searches, ({ list }) => `${list.isAtSeal} ${list.record}`)) {
        lists.push(...(await findAlike(alike, lookups)));
      }
    }
  } finally {
    await lookups.sources.close();
  }
  return lists;
}

/** Adds to the tables' evidence the unchanged rows that a list with `change: unchanged` may take. */
export function addUnchangedRows({ contract }: RunContext, tables: Lookups["tables"], observed: Observation): void {
  const world = new World(contract, observed);
  for (const rule of contract.rules) {
    for (const list of rule.with.filter(({ change }) => change?.includes("unchanged"))) {
      const table = tables.get(list.record);
      if (table === undefined) continue;
      const where = merged(spelt(answerable(listWheres(rule, list, world)), table.watched.evidence));
      if (where.length > 0) table.addSelected({ where, selects: ({ now }) => meets(where, now) });
    }
  }
}

/** A search with a reference that stands for nothing leaves its rule undecided for that row, whatever it would find. */
function answerable(wheres: readonly { where: FilledWhere }[]): FilledWhere {
  return wheres.flatMap(({ where }) => where).filter((all) => all.every((condition) => "matcher" in condition));
}

async function findAlike(searches: readonly [ListSearch, ...ListSearch[]], lookups: Lookups): Promise<ListEvidence[]> {
  const { context, gathering, tables } = lookups;
  const [{ list }] = searches;
  const note = gathering.unreadable.find(({ record }) => record === list.record || record === list.source);
  const states = gathering.states.find(({ source }) => source.name === list.source);
  const failed = (error: string): ListEvidence[] => searches.map(({ list }) => ({ id: list.id, error }));
  if (note !== undefined || states === undefined) {
    return failed(`${note?.record ?? list.record} could not be read${note ? `: ${note.reason}` : ""}`);
  }
  const { source } = states;
  if (list.isAtSeal && gathering.hasNoBefore) return failed(`nothing shows what ${list.record} held before the run`);
  try {
    const found = await runSearches(searches, await originOf(searches, source, states, lookups));
    const gaps = await Promise.all(searches.map((search) => gapIn(search, { context, source, states, tables })));
    return found.map((one, index) => (gaps[index] === undefined ? one : { id: one.id, error: gaps[index] }));
  } catch (error) {
    if (!(error instanceof DonewhenError)) throw error;
    const at = [...list.at, "record"];
    gathering.onListProblem?.(
      error instanceof ContractProblem ? error : new ContractProblem(at, error.message, "source_unreadable"),
    );
    return failed(error.message);
  }
}

/** The snapshot, where it holds the whole table or all that is known of the seal. Otherwise the source itself. */
function originOf(
  searches: readonly [ListSearch, ...ListSearch[]],
  source: Source,
  states: SourceStates,
  { gathering, tables, sources }: Lookups,
): Origin | Promise<Origin> {
  const [{ list }] = searches;
  const watched = tables.get(list.record);
  const at = list.isAtSeal ? "seal" : "now";
  if (watched !== undefined && states.rowsAt !== undefined)
    return journalOrigin(watched, at, states.journal?.lists?.now ?? states.rowsAt);
  if (gathering.isPast)
    throw unreadable(`the journal has no entries of ${list.record}, so its earlier rows are not known`);
  const asksNothing = searches.every(({ where }) => where.length === 0);
  const isAllThere = !isSliced(tableOf(source, list.table)) || watched?.pair.after?.isMadeByQuery;
  if (watched !== undefined && (isAllThere || list.isAtSeal || asksNothing)) return snapshotOrigin(watched, at);
  if (list.isAtSeal) throw unreadable(`${list.record} was not read at the seal`);
  return sources.originOf(list, source, states, watched);
}
