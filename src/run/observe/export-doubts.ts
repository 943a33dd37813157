import { isDeepStrictEqual } from "node:util";
import { type Contract, lookupsOf } from "../../core/contract/index.ts";
import { type Note, type Observation, type TableEvidence, whyStale } from "../../core/judge/index.ts";
import { type CapturedStates, NO_ROWS } from "../../observe/index.ts";
import type { RunHistory } from "../history.ts";

/** The tables whose file had rows at the seal and has none now. An export that has failed looks just like that. */
export function emptiedExports({ seal }: RunHistory, { source, snapshot }: CapturedStates): Note[] {
  const advice = `Export it again, or write refresh: none on ${source.name} if the file itself is the record`;
  const hadRows = (table: string): boolean =>
    !seal.body.premises?.stamps?.[`${source.name}.${table}`]?.endsWith(NO_ROWS);
  return snapshot.written
    .filter(({ table, stamp }) =>
      stamp.endsWith(NO_ROWS) ? hadRows(table) : snapshot.tables.some(({ name, emptied }) => name === table && emptied),
    )
    .map(({ table, file }) => ({
      record: `${source.name}.${table}`,
      reason: `${file} had rows at the seal and has none now. ${advice}`,
    }));
}

/** By table, the files that are copies of a system and that nobody has written since the seal. */
export function staleExports(
  history: RunHistory,
  states: readonly CapturedStates[],
  tables: readonly TableEvidence[],
): Map<string, string> {
  const { at: sealedAt, body } = history.seal;
  const stamps = body.premises?.stamps;
  const copies = states.filter(({ source }) => source.kind === "export" && !source.isRecord);
  if (copies.length === 0 || worksOnTheFiles(history)) return new Map();
  const stale = copies.flatMap(({ source, snapshot }) =>
    snapshot.written.flatMap(({ table, file, stamp, at }) => {
      const record = `${source.name}.${table}`;
      const isStale = stamps === undefined ? at < Date.parse(sealedAt) : stamps[record] === stamp;
      // A tool may write a file and set its time back.
      const { rows = [] } = tables.find((one) => one.source === source.name && one.table === table) ?? {};
      return isStale && rows.every(({ before, after }) => isDeepStrictEqual(before, after))
        ? [[record, file] as const]
        : [];
    }),
  );
  return new Map(stale);
}

/** A list of rows as they are now cannot come from a file that shows only how they were. */
export function withoutStaleLists(
  contract: Contract,
  lists: Observation["lists"],
  stale: ReadonlyMap<string, string>,
): Observation["lists"] {
  return lists?.map((found) => {
    const list = lookupsOf(contract).find(({ id }) => id === found.id);
    const file = list?.isAtSeal === false ? stale.get(list.record) : undefined;
    return list && file ? { id: found.id, error: whyStale(file, list.source) } : found;
  });
}

/**
 * True where files are read the moment that the agent stops (`run`, `guard` or a hook). They are then the record
 * itself, and no export can lag.
 */
function worksOnTheFiles({ served, claims, turns }: RunHistory): boolean {
  const acts = [...claims.map(({ body }) => body), ...turns];
  return served === undefined && acts.some(({ by, via }) => by === "agent" && via !== "mcp");
}
