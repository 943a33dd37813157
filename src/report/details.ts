import { type Contract, rowChecks } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import {
  byKey,
  type CheckResult,
  changedFields,
  evaluateCheck,
  type FieldChange,
  fieldsOfNewRow,
  identityOf,
  keyOf,
  type Mismatch,
  type RowChange,
  type RowHistory,
  type WatchedTable,
  World,
} from "../core/judge/index.ts";
import { sealedContract } from "../core/receipt/index.ts";
import { type Fields, memoize, stringifyJson } from "../core/values/index.ts";
import type { RunRecord } from "../eval/index.ts";
import { deletedRowsOf, evidenceOf, type Result, type RunHistory, readHistory, stepsOfRun } from "../run/index.ts";
import type { Home } from "../store/index.ts";
import { everyCheck } from "./overview/run.ts";
import { IN_A_LIST, ON_ITS_OWN, type Room, type ShownAttempt, shownAttempt } from "./overview/steps.ts";
import type { Report } from "./report.ts";

/** What a run's page shows beyond its result, which cuts lists and values short and holds no conversation. */
export interface RunDetails {
  readonly attempts: readonly ShownAttempt[];
  /** Every change of the agent's, with whole values. Absent where the receipt holds no evidence. */
  readonly changes?: readonly RowChange[];
  /** How many more rows changed than the evidence holds. Infinite where that is not known. */
  readonly omittedRows: number;
  /** All of them, by the name of a check that lists only the first. */
  readonly mismatches: Readonly<Record<string, readonly Mismatch[]>>;
  /** Why the conversation cannot be shown. */
  readonly loss?: string;
  /** Which of the run's verdicts is shown, from 1, if not the latest. */
  readonly verdict?: number;
  /** The PEM of every key that may have signed a receipt. */
  readonly keys: string;
}

export interface DetailedRecord extends RunRecord {
  readonly details?: RunDetails;
}

const PRUNED =
  "This run was pruned. Its conversation, its calls and what its deleted rows held are gone, and the ledger has the rest.";
// Keeps the file of a large eval small enough to open.
const MOST_RUNS = 2000;
const MOST_CHARACTERS = 24 * 2 ** 20;

const contractOf = memoize(64, (contract) => sealedContract({ contract }));

/** A report for the HTML format. Where there is no room for the details of every run, those that went wrong come first. */
export async function withDetails<Shown extends Report>(home: Home, report: Shown): Promise<Shown> {
  if (report.kind === "run") {
    return { ...report, records: [await detailedRecord(home, report.history, report.records[0], ON_ITS_OWN)] };
  }
  if (report.kind === "audit") return report;
  const worstFirst = report.records.toSorted(
    (a, b) => Number(b.outcome === "not_done") - Number(a.outcome === "not_done"),
  );
  const detailed = new Map<RunRecord, DetailedRecord>();
  let room = MOST_CHARACTERS;
  for (const record of worstFirst.slice(0, MOST_RUNS)) {
    if (record.run === null || record.outcome === "not_run" || room <= 0) continue;
    const whole = await detailedRecord(home, await readHistory(home.ledger, record.run), record, IN_A_LIST);
    room -= JSON.stringify(whole.details).length;
    detailed.set(record, whole);
  }
  return { ...report, records: report.records.map((record) => detailed.get(record) ?? record) };
}

export async function detailedRecord(
  home: Home,
  history: RunHistory,
  record: RunRecord,
  room: Room,
): Promise<DetailedRecord> {
  const contract = contractOf(history.seal.body.contract.document);
  const worldAt = memoize(2, async (index) => {
    const evidence = await evidenceOf(home.ledger, history.entries, Number(index));
    return evidence && new World(contract, evidence);
  });
  const { steps, held, loss } = await keptFiles(home, history, contract);
  const attempts: ShownAttempt[] = [];
  const total = steps.reduce((sum, attempt) => sum + attempt.steps.length, 0);
  for (const attempt of steps) {
    const hasCalls = attempt.steps.some(({ role }) => role === "call");
    const world = hasCalls ? await worldAt(String(attempt.verdict ?? -1)) : undefined;
    attempts.push(shownAttempt(attempt, { result: history.verdicts[attempt.verdict ?? -1]?.body, world, room, total }));
  }
  const { result, verdictIndex: index = -1 } = record;
  const world = await worldAt(String(index));
  const tables = [...(world?.tables.values() ?? [])].filter(({ evidence }) => !evidence.derived);
  const details = {
    attempts,
    changes: world && tables.flatMap((table) => wholeChanges(table, held)),
    omittedRows: tables.reduce((sum, { evidence }) => sum + (evidence.truncated ? Infinity : evidence.omitted), 0),
    mismatches: world && result ? everyMismatch(contract, world, result) : {},
    loss,
    verdict: index >= 0 && index < history.verdicts.length - 1 ? index + 1 : undefined,
    keys: publicKeysText(home),
  };
  return { ...record, details };
}

/** A run's checks, with every mismatch where its details are at hand. */
export function wholeChecks(result: Result, details: RunDetails | undefined): CheckResult[] {
  return everyCheck(result).map((check) => {
    const all = check.mismatches && details?.mismatches[check.name];
    return all ? { ...check, mismatches: all, more: 0 } : check;
  });
}

export function publicKeysText({ keys }: Home): string {
  return keys
    .publicKeys()
    .map(({ pem }) => pem)
    .join("");
}

/** A lost file must not take the rest of the page with it. */
async function keptFiles(home: Home, history: RunHistory, contract: Contract) {
  const read = async (run: RunHistory, loss: string | undefined) => ({
    steps: await stepsOfRun(home, run, contract),
    held: await deletedRowsOf(home, run),
    loss,
  });
  return read(history, history.pruned ? PRUNED : undefined).catch((error: unknown) => {
    if (!(error instanceof DonewhenError && error.code === "ledger_damaged")) throw error;
    return read({ ...history, pruned: true }, error.message);
  });
}

function wholeChanges(table: WatchedTable, held: ReadonlyMap<string, Fields>): RowChange[] {
  const own = table.rows.filter(({ change, mineEver }) => change !== "unchanged" && mineEver !== false);
  const changes = own.map((row) => {
    const change = { record: table.record, key: keyOf(row.now, table.evidence.key), change: row.change };
    return { ...change, fields: wholeFields(row, table.evidence.key, held.get(identityOf(change))) };
  });
  return changes.sort(byKey);
}

function wholeFields(row: RowHistory, key: readonly string[], held: Fields | undefined): FieldChange[] {
  if (row.change === "created" || row.entered) return fieldsOfNewRow(row, key, stringifyJson);
  if (row.change === "updated") return changedFields(row, stringifyJson);
  return Object.entries(held ?? row.now.fields)
    .filter(([field, value]) => value !== null && !key.includes(field))
    .map(([field, value]) => ({ field, before: stringifyJson(value), after: "null" }));
}

function everyMismatch(contract: Contract, world: World, { checks }: Result): RunDetails["mismatches"] {
  // An earlier release did not say where it had cut a list.
  if (checks.every(({ mismatches = [] }) => mismatches.length <= 1)) return {};
  const whole = rowChecks(contract).map((check) => evaluateCheck(check, world, Infinity));
  const isOnlyOne = (name: string): boolean => whole.filter((check) => check.name === name).length === 1;
  return Object.fromEntries(
    whole.flatMap(({ name, mismatches }) => (mismatches && isOnlyOne(name) ? [[name, mismatches]] : [])),
  );
}
