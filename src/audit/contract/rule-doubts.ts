import { type Surroundings, stemsOf, type WriteOutcome } from "../../claims/index.ts";
import { type Contract, isUntied, pathsRead, type Rule, type RuleList } from "../../core/contract/index.ts";
import {
  type FilledWhere,
  keyOf,
  listWheres,
  meets,
  type Observation,
  type RowHistory,
  subjectsOf,
  type WatchedTable,
  World,
} from "../../core/judge/index.ts";
import { covers, type Fields } from "../../core/values/index.ts";
import type { LoggedRun } from "../logged-run.ts";

/** The changes between two exports, which come from all the runs, and those of them that one run answers for. */
export interface Shares {
  readonly all: Observation;
  readonly own: Observation;
}

const USE_JOURNAL = "Two exports cannot tell what this run found or left";

/**
 * For each rule, why two exports cannot judge this run by it: a row that it reads was changed by somebody else too, at a
 * time that nobody knows.
 */
export function ruleDoubts(
  contract: Contract,
  { all, own }: Shares,
  run: LoggedRun,
  surroundings: Surroundings,
): (string | undefined)[] {
  const everyones = new World(contract, all);
  const ours = new World(contract, own);
  const byOthers = (record: string): RowHistory[] => {
    const ownRows = new Set(
      ours.tables.get(record)?.rows.flatMap((row) => (row.change === "unchanged" ? [] : row.now.fields)),
    );
    return (
      everyones.tables.get(record)?.rows.filter((row) => row.change !== "unchanged" && !ownRows.has(row.now.fields)) ??
      []
    );
  };
  const listDoubt = (rule: Rule, list: RuleList): string | undefined => {
    const table = everyones.tables.get(list.record);
    // A list of changes that nothing ties to a row means the run's own, which are known.
    if (table === undefined || isUntied(list)) return undefined;
    const where = respelt(
      listWheres(rule, list, ours).flatMap(({ where }) => where),
      table,
    );
    const paths = pathsRead(rule, list)?.map((path) => table.spell(path));
    const matters = (row: RowHistory): boolean =>
      list.change === undefined ? touches(row, paths) : list.change.includes(row.change);
    const isTaken = (row: RowHistory): boolean =>
      [row.now, row.earlier].some((one) => meets(where, one, row.sealed) !== false);
    const isShared = byOthers(list.record).some((row) => matters(row) && isTaken(row));
    return isShared ? `a row of ${list.name} was changed, and no call of this run shows it. ${USE_JOURNAL}` : undefined;
  };
  const rowDoubt = (rule: Rule): string | undefined => {
    const isShared = subjectsOf(rule, ours).some(
      ({ table, history }) => table && history && isWrittenByAnother(table, history, run, surroundings),
    );
    return isShared ? `another run wrote the same row of ${rule.each?.record}. ${USE_JOURNAL}` : undefined;
  };
  return contract.rules.map((rule) => rowDoubt(rule) ?? rule.with.map((list) => listDoubt(rule, list)).find(Boolean));
}

function respelt(where: FilledWhere, table: WatchedTable): FilledWhere {
  return where.map((conditions) => conditions.map((condition) => table.respell(condition)));
}

function touches({ change, differences }: RowHistory, paths: readonly string[] | undefined): boolean {
  if (change !== "updated" || paths === undefined) return true;
  return differences.some(
    ({ steps }) => covers(paths, steps) || paths.some((path) => covers([steps.join(".")], path.split("."))),
  );
}

function isWrittenByAnother(table: WatchedTable, row: RowHistory, run: LoggedRun, surroundings: Surroundings): boolean {
  const id = Object.values(keyOf(row.now, table.evidence.key))[0] ?? "";
  const isThatRow = ({ location }: WriteOutcome): boolean =>
    location?.isKey === true &&
    location.by?.id === id &&
    stemsOf(table.evidence.table).every((word) => stemsOf(location.table.name).includes(word));
  return surroundings.othersWith(id, run).some((other) => other.outcomes().some(isThatRow));
}

/** The changed rows that a rule ties to these, such as the account whose balance must fall by a run's refund. */
export function rowsTiedTo(
  contract: Contract,
  world: World,
  isOwn: (table: WatchedTable, index: number) => boolean,
): Set<Fields> {
  const tied = new Set<Fields>();
  for (const rule of contract.rules) {
    for (const list of rule.with.filter((one) => one.change !== undefined && !isUntied(one))) {
      const table = world.tables.get(list.record);
      const own = table?.rows.filter((row, index) => list.change?.includes(row.change) && isOwn(table, index)) ?? [];
      if (table === undefined || own.length === 0) continue;
      for (const { history, where: written } of listWheres(rule, list, world)) {
        const where = respelt(written, table);
        if (history && own.some(({ now, sealed }) => meets(where, now, sealed) === true)) tied.add(history.now.fields);
      }
    }
  }
  return tied;
}
