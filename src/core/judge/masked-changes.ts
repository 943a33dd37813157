import type { Contract } from "../contract/contract.ts";
import { isChangeList, type Rule } from "../contract/rule.ts";
import { isUndecided } from "../values/truth.ts";
import { describeChange } from "./describe.ts";
import type { MaskedChanges, Observation } from "./evidence.ts";
import type { Note, RowChange } from "./judgement.ts";
import type { NetChange, RowEdit } from "./net-changes.ts";
import { explainersOf, otherChanges, unexplained } from "./other-changes.ts";
import { takes } from "./rule-rows.ts";
import type { TableEvidence } from "./table-evidence.ts";
import { WatchedTable } from "./watched-table.ts";
import { World } from "./world.ts";

/** What a run did to one table's rows, and its net change does not show because someone else wrote in between. */
export interface MaskedTable {
  readonly shape: TableEvidence;
  readonly earlier: readonly RowEdit[];
  readonly uncancelled: readonly NonNullable<NetChange["uncancelled"]>[];
}

const MAX_LISTED = 1000;
const MAY_STAND = "the run may not have put a stray change right, as another writer changed that amount in between";

/** Only the run can put a stray change right, so what another writer has undone needs explaining still. */
export function maskedChanges(contract: Contract, seen: Observation, tables: readonly MaskedTable[]): MaskedChanges {
  const world = new World(contract, seen);
  const identity = ({ record, key, change }: RowChange): string => JSON.stringify([record, key, change]);
  const listed = new Set(otherChanges(contract, world).unexpected.map(identity));
  const unexpected: RowChange[] = [];
  const unknowns: Note[] = [];
  for (const { shape, earlier, uncancelled } of contract.otherChanges === "allow" ? [] : tables) {
    const sure = [...earlier, ...uncancelled.map(({ surely }) => surely)];
    const table = watched(contract, seen, shape, [...sure, ...uncancelled.map(({ perhaps }) => perhaps)]);
    const explainers = explainersOf(contract, table, world);
    let reason: string | undefined;
    for (const [index, row] of table.rows.entries()) {
      const { truth, left } = unexplained(row, table, explainers);
      if (truth === false) continue;
      const change = describeChange(table, row, left);
      if (listed.has(identity(change))) continue;
      if (isUndecided(truth)) reason ??= `a change may be unexplained, as ${truth.why}`;
      else if (index >= sure.length) reason ??= MAY_STAND;
      else {
        listed.add(identity(change));
        unexpected.push(change);
      }
    }
    if (reason !== undefined) unknowns.push({ record: table.record, reason });
  }
  return { unexpected: unexpected.slice(0, MAX_LISTED), unknowns };
}

/** The rules that are about a change which they cannot see, because its row has a later one. */
export function interruptedRules(contract: Contract, seen: Observation, tables: readonly MaskedTable[]): Rule[] {
  const earlier = tables.map((table) => watched(contract, seen, table.shape, table.earlier));
  return contract.rules.filter((rule) =>
    [...(rule.each ? [rule.each] : []), ...rule.with.filter(isChangeList)].some((selector) =>
      earlier.some(({ record, rows }) => record === selector.record && rows.some((row) => takes(selector, row))),
    ),
  );
}

function watched(contract: Contract, seen: Observation, shape: TableEvidence, edits: readonly RowEdit[]): WatchedTable {
  return new WatchedTable(contract, { ...shape, rows: edits.map(({ before, after }) => ({ before, after })) }, seen);
}
