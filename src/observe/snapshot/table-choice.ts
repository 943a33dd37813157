import {
  ContractProblem,
  isLookup,
  isSliced,
  mayComeOrGo,
  namesInQueries,
  recordSelectors,
  type Table,
  tableOf,
  tablesInQueries,
} from "../../core/contract/index.ts";
import { suggest } from "../../core/errors.ts";
import type { Note } from "../../core/judge/index.ts";
import { adoptNames, foldName } from "../../core/values/index.ts";
import type { CatalogEntry } from "../../sources/index.ts";
import type { Capture } from "./capture-state.ts";
import type { StoredTable } from "./format.ts";
import type { WatchedStructure } from "./structure.ts";

export interface TableChoice {
  /** `entry` is absent for a table that only its query makes. */
  readonly watched: readonly { readonly table: Table; readonly entry?: CatalogEntry }[];
  /** The tables in which rules look for rows that the snapshot will not hold. */
  readonly lookedUp: TableChoice["watched"];
  readonly unwatched: readonly Note[];
  /** Tables that must be read and are not there. */
  readonly missing: readonly { readonly table: string; readonly problem: ContractProblem }[];
}

/**
 * Decides which tables to read, by comparing those that the contract and the seal name with those that the source has.
 */
export function chooseTables(capture: Capture, structure: WatchedStructure): TableChoice {
  const { contract, source, reader } = capture;
  const sealed = capture.sealed?.filter((table) => table !== structure.kept) ?? [];
  const selectors = recordSelectors(contract).filter((selector) => selector.source === source.name);
  // Only a snapshot can show the seal. Any other list is looked up without its table being watched.
  const selected = selectors.filter((selector) => !isLookup(selector) || selector.isAtSeal);
  const lookedUp = selectors.filter(isLookup).map(({ table }) => table);
  const isListed = (name: string): boolean => source.tables?.some((table) => table.name === name) ?? false;
  const unlisted = selected.filter(({ table }) => !isListed(table));
  const named = [
    ...(source.tables ?? []).filter(({ endpoint }) => !endpoint?.takes),
    ...unlisted.map(({ table, at }) => ({ name: table, at: [...at, "record"] })),
  ];
  const inQueries = namesInQueries(contract, source);
  const isQueried = (name: string): boolean => inQueries.some((word) => word.toLowerCase() === name.toLowerCase());
  const wanted = [...named, ...sealed].map(({ name }) => name);
  const catalog =
    source.kind === "export"
      ? retyped(reader.catalog, [...wanted, ...lookedUp, ...tablesInQueries(contract, source)], inQueries)
      : asNamed(reader.catalog);

  // A view repeats the changes of its tables, so it is watched only where a contract asks for it.
  const isWatched = ([name, entry]: [string, CatalogEntry]): boolean =>
    wanted.includes(name) ||
    name === structure.table ||
    (entry.isJournaled === undefined
      ? source.tables === undefined && (!entry.view || isQueried(name))
      : entry.isJournaled || isQueried(name) || lookedUp.includes(name));
  const present = [...catalog].filter(isWatched).map(([name, entry]) => ({ table: tableOf(source, name), entry }));
  const madeByQuery = (source.tables ?? []).filter(({ name, query }) => query !== undefined && !catalog.has(name));

  // A table that was dropped from a database counts as deleted rows, but a file that is gone from an export is only
  // unreadable. An empty table leaves no deleted rows, so its drop can be judged only where the structure is watched.
  const isDropped = ({ name, rows }: StoredTable): boolean =>
    source.kind !== "export" &&
    !structure.hidden.includes(name) &&
    (rows > 0 || structure.table !== undefined) &&
    !isQueried(name);
  const isExcused = (name: string): boolean =>
    name === structure.kept?.name || (structure.table !== undefined && mayComeOrGo(contract, source, name));
  const required = [
    ...named,
    ...sealed.filter((table) => !isDropped(table)).map(({ name }) => ({ name, at: source.at })),
  ].filter(({ name }) => !isExcused(name));
  const absent = required.filter(
    ({ name }, index) =>
      !catalog.has(name) &&
      !madeByQuery.some((table) => table.name === name) &&
      required.findIndex((other) => other.name === name) === index,
  );
  const whyUnwatched = (name: string): string => {
    if (lookedUp.includes(name)) return "only looked up by rules";
    if (source.journal && "table" in source.journal) return "the journal does not cover it";
    return source.tables ? "not listed" : "a view";
  };
  return {
    watched: [...present, ...madeByQuery.map((table) => ({ table }))],
    lookedUp: [...catalog]
      .filter(([name]) => lookedUp.includes(name))
      .map(([name, entry]) => present.find((one) => one.entry === entry) ?? { table: tableOf(source, name), entry })
      .filter((one) => !present.includes(one) || isSliced(one.table)),
    unwatched: [...catalog]
      .filter((item) => !isWatched(item))
      .map(([name]) => ({ record: `${source.name}.${name}`, reason: whyUnwatched(name) })),
    missing: absent.map(({ name, at }) => {
      const message = `${source.name} has no table "${name}".${suggest(name, [...catalog.keys()])}`;
      return { table: name, problem: new ContractProblem(at, message, "unknown_table") };
    }),
  };
}

function asNamed(catalog: readonly CatalogEntry[]): Map<string, CatalogEntry> {
  return new Map(catalog.map((entry) => [entry.name, entry]));
}

/** Gives files and sheets the names that the contract uses, even where someone has changed their case or spacing. */
function retyped(
  catalog: readonly CatalogEntry[],
  wanted: readonly string[],
  words: readonly string[],
): Map<string, CatalogEntry> {
  const folds = wanted.map(foldName);
  const taken = catalog.map(({ name }) => foldName(name));
  const chosen = catalog.map(({ name, alias }) => {
    const fold = foldName(alias ?? name);
    return alias !== undefined && folds.includes(fold) && !taken.includes(fold) ? alias : name;
  });
  const names = adoptNames(chosen, [...wanted, ...words]);
  return new Map(catalog.map((entry, index) => [names[index] ?? entry.name, entry]));
}
