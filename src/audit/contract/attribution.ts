import {
  changedAfter,
  idToken,
  isModifiedName,
  orderOf,
  ownerOfId,
  type Surroundings,
  stem,
  stemsOf,
  type WriteOutcome,
} from "../../claims/index.ts";
import { type Contract, referencesIn, tableOf } from "../../core/contract/index.ts";
import {
  type CheckResult,
  type Observation,
  type RowKey,
  type RowVersions,
  type TableEvidence,
  type WatchedTable,
  World,
} from "../../core/judge/index.ts";
import { type Fields, fieldOf, textOf } from "../../core/values/index.ts";
import type { LoggedRun } from "../logged-run.ts";
import { rowsTiedTo } from "./rule-doubts.ts";

/**
 * Narrows the changes between two exports, which come from all the runs, to those that this run answers for: rows in a
 * table that the contract filters, rows that its parameters select, rows that it wrote, new rows that refer to
 * those, and rows that a rule ties to them. Every other row is shown to the judge as unchanged.
 */
export function ownChanges(contract: Contract, observed: Observation, outcomes: readonly WriteOutcome[]): Observation {
  const world = new World(contract, observed);
  const selected = new Set<Fields>();
  for (const [role, list] of [
    ["done", contract.done],
    ["never", contract.never],
  ] as const) {
    for (const selector of list) {
      if (selector.kind !== "record" || referencesIn(selector).length === 0) continue;
      for (const { now } of world.select(selector, role).rows) selected.add(now.fields);
    }
  }
  // The rows that the run wrote, each as its kind of record and its id: "ticket 812".
  const written = new Set(
    outcomes.flatMap(({ location, parts }) => [
      ...(location?.isKey && location.by ? [`${location.table.kind ?? ""} ${idToken(location.by.id)}`] : []),
      ...parts.ids.flatMap(({ noun, id, inResult }) =>
        inResult || !location || location.isKey ? [] : `new ${noun} ${idToken(id)}`,
      ),
    ]),
  );
  const isOwn = ({ table, key }: TableEvidence, { before, after }: RowVersions): boolean => {
    const fields = after ?? before ?? {};
    return (
      selected.has(fields) ||
      Object.entries(fields).some(([field, value]) => {
        const owner = ownerOfId(field);
        const token = idToken(textOf(value));
        if (key.includes(field)) return [...stemsOf(table), ""].some((noun) => written.has(`${noun} ${token}`));
        return (
          before === null &&
          Boolean(owner) &&
          ["", "new "].some((lead) => written.has(`${lead}${stem(owner || "")} ${token}`))
        );
      })
    );
  };
  const isOwnAt = ({ evidence }: WatchedTable, index: number): boolean =>
    isOwn(evidence, evidence.rows[index] ?? { before: null, after: null });
  for (const fields of rowsTiedTo(contract, world, isOwnAt)) selected.add(fields);
  const tables = observed.tables.map((table) => {
    const source = contract.sources.find(({ name }) => name === table.source);
    const { where, query } = source === undefined ? {} : tableOf(source, table.table);
    if (where !== undefined || query !== undefined) return table;
    const rows = table.rows.flatMap((row) =>
      isOwn(table, row) ? row : row.after === null ? [] : { before: row.after, after: row.after },
    );
    return { ...table, rows };
  });
  return { ...observed, tables };
}

/**
 * Turns a failed check into `unknown` if its rows were written after the run, or may be missing from a partial export.
 * Such a failure says nothing about the run.
 */
export function excuseLaterEdit(
  result: CheckResult,
  run: LoggedRun,
  observed: Observation,
  surroundings: Surroundings,
): CheckResult {
  const table = observed.tables.find(({ source, table }) => `${source}.${table}` === result.record);
  if (result.status !== "fail" || table === undefined) return result;
  const isTable = (name: string): boolean => stemsOf(table.table).every((word) => stemsOf(name).includes(word));
  const unknown = (why: string): CheckResult => ({
    ...result,
    status: "unknown",
    reason: `${result.reason}, but ${why}`,
  });
  if (result.mismatches === undefined) {
    const isPartial =
      surroundings.partial || [...surroundings.map.tables].some(([{ name }, { gap }]) => gap && isTable(name));
    return isPartial && result.reason?.startsWith("no ") ? unknown("the records are partial") : result;
  }
  const isRewritten = (key: RowKey): boolean =>
    surroundings
      .othersWith(Object.values(key)[0] ?? "", run)
      .some(
        (other) =>
          orderOf(other.run, run) !== "earlier" &&
          other
            .outcomes()
            .some(
              ({ location, checks }) =>
                location &&
                isTable(location.table.name) &&
                location.by?.id === Object.values(key)[0] &&
                checks.some(({ status }) => status === "holds"),
            ),
      );
  const facts = [...surroundings.map.tables].find(([{ name }]) => name === table.table)?.[1];
  const { timezone } = facts ?? surroundings.guesses.given.tables[table.table] ?? {};
  const isLater = result.mismatches.every(
    ({ key }) => isRewritten(key) || isModifiedLater(table, key, run.at, timezone),
  );
  return isLater ? unknown("the row was changed after the run") : result;
}

function isModifiedLater(table: TableEvidence, key: RowKey, at: number | undefined, timezone?: string): boolean {
  const modified = table.fields.find(isModifiedName);
  const row = table.rows.find(
    ({ after }) => after && Object.entries(key).every(([field, id]) => textOf(fieldOf(after, field)) === id),
  );
  if (modified === undefined || at === undefined || !row?.after) return false;
  const spellings = new Map(
    table.spellings.after.map(([field, spelling]) => [field, { ...spelling, timezone: spelling.timezone ?? timezone }]),
  );
  return changedAfter({ fields: row.after, spellings, unordered: [] }, modified, at) !== false;
}
