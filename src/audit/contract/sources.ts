import { mkdirSync, symlinkSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Guesses, stemsOf } from "../../claims/index.ts";
import { type Contract, namesInQueries, recordSelectors, type Source } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { foldName } from "../../core/values/index.ts";
import { type RecordPlace, sourceAt, withReader } from "../records.ts";

export interface AvailableTable {
  readonly place: RecordPlace;
  readonly table: string;
  /** The file holds only this table, which is named after it. */
  readonly isFile: boolean;
}

interface Redirected {
  readonly sources: Source[];
  /** Where each table is read from, by its folded `source.table`. */
  readonly origins: ReadonlyMap<string, AvailableTable>;
}

/** The contract's sources, each reading the given records in place of the system that it names. */
export async function redirectSources(
  contract: Contract,
  places: readonly RecordPlace[],
  folder: string,
  guesses: Guesses,
): Promise<Redirected> {
  const available: AvailableTable[] = [];
  for (const place of places) {
    const catalog = await withReader(place, guesses, async (reader) => reader.catalog).catch((error: unknown) => {
      if (place.inFolder && error instanceof DonewhenError) return [];
      throw error;
    });
    for (const { name, alias } of catalog) {
      const isFile =
        place.kind === "export" && catalog.length === 1 && basename(place.location).startsWith(`${alias ?? name}.`);
      available.push({ place, table: isFile ? (alias ?? name) : name, isFile });
    }
  }
  const origins = new Map<string, AvailableTable>();
  const sources = contract.sources.map((source, index) => {
    const named = namedTables(contract, source);
    const queried = namesInQueries(contract, source).filter((name) =>
      available.some(({ table }) => foldName(table) === foldName(name)),
    );
    const found = [...new Set([...named, ...queried])].flatMap((name) => {
      const match = tableFor(name, available, named.length);
      if (match && foldName(match.table) !== foldName(name))
        guesses.assume(`${source.name}.${name}`, `is ${match.table}`);
      return match === undefined ? [] : [{ ...match, name }];
    });
    const takesAll = source.tables === undefined && contract.sources.length === 1;
    const others = takesAll ? available.filter(({ place }) => !found.some((one) => one.place === place)) : [];
    const chosen = [...found, ...others.map((one) => ({ ...one, name: one.table }))];
    for (const one of chosen) origins.set(foldName(`${source.name}.${one.name}`), one);
    const database = chosen[0]?.place.kind === "export" ? undefined : chosen[0]?.place;
    const place = database ?? linked(chosen, join(folder, String(index)));
    const { kind, location } = sourceAt(place);
    const settings = { ...source.settings, encoding: source.settings.encoding ?? chosen[0]?.place.encoding };
    const tables = source.tables?.map((table) => {
      const mapped = guesses.given.tables[found.find(({ name }) => name === table.name)?.table ?? table.name];
      const encoding = table.settings.encoding ?? mapped?.encoding ?? settings.encoding;
      return { ...table, settings: { ...table.settings, encoding } };
    });
    return { ...source, kind, location, settings, tables, refresh: undefined, journal: undefined };
  });
  return { sources, origins };
}

function namedTables(contract: Contract, { name, tables }: Source): string[] {
  const selected = recordSelectors(contract)
    .filter(({ source }) => source === name)
    .map(({ table }) => table);
  return [...new Set([...(tables ?? []).map((table) => table.name), ...selected])];
}

/** `tickets-2026-03.csv` is the table `tickets`, and so is the only file where a contract names only that table. */
function tableFor(name: string, available: readonly AvailableTable[], tablesNamed: number): AvailableTable | undefined {
  const same = available.find(({ table }) => foldName(table) === foldName(name));
  const alike = available.filter(
    ({ table, isFile }) => isFile && stemsOf(name).every((word) => stemsOf(table).includes(word)),
  );
  if (same !== undefined || alike.length === 1) return same ?? alike[0];
  return available.length === 1 && tablesNamed === 1 && available[0]?.isFile ? available[0] : undefined;
}

/** A source is one folder, so files from several places are linked into one, under the contract's names. */
function linked(chosen: readonly (AvailableTable & { name: string })[], folder: string): RecordPlace {
  mkdirSync(folder, { recursive: true });
  const files = new Map<string, string>();
  for (const { place, table, name, isFile } of chosen) {
    const own = basename(place.location);
    const link = isFile ? basename(name) + own.slice(table.length) : own;
    if (place.kind === "export" && !files.has(link)) files.set(link, resolve(place.location));
  }
  for (const [link, target] of files) symlinkSync(target, join(folder, link));
  return { kind: "export", location: folder };
}
