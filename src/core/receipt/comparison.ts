import type { Contract } from "../contract/contract.ts";
import type { RunValues } from "../contract/template.ts";
import type { CommandResult, ProducedFile } from "../judge/command-result.ts";
import { describeChange, describeKey, keyOf } from "../judge/describe.ts";
import type { Evidence } from "../judge/evidence.ts";
import { judge } from "../judge/judge.ts";
import type { Judgement, Note, Verdict } from "../judge/judgement.ts";
import { describeReward } from "../judge/reward.ts";
import { observe } from "../judge/row.ts";
import type { QueryResult, RowVersions, TableEvidence } from "../judge/table-evidence.ts";
import type { UrlEvidence } from "../judge/url.ts";
import { type RowHistory, WatchedTable } from "../judge/watched-table.ts";
import { type Difference, fieldsFingerprint } from "../values/differences.ts";
import { stringifyJson } from "../values/json.ts";
import { covers } from "../values/path.ts";

export interface EvidenceComparison {
  /** `unknown`: nothing is seen to differ, and something could not be read or run. */
  readonly outcome: "reproduced" | "diverged" | "unknown";
  readonly verdict: { readonly receipt: Verdict; readonly now: Verdict };
  readonly divergences: readonly Divergence[];
  /** How many divergences the list leaves out. */
  readonly more: number;
  readonly unknowns: readonly Note[];
  /** The produced files that have the same bytes. */
  readonly identical: readonly string[];
}

const MAX_LISTED = 1000;

interface StepComparison {
  readonly divergences: Divergence[];
  readonly unknowns: Note[];
  readonly identical: string[];
}

const MAX_SHOWN = 200;

interface Divergence {
  readonly where: string;
  readonly receipt: string;
  readonly now: string;
}

/** Holds what is there now against a receipt's evidence and judgement. */
export function compareEvidence(
  contract: Contract,
  then: Evidence,
  signed: Judgement,
  now: Evidence,
): EvidenceComparison {
  const judged = judge(contract, now);
  const steps = compareSteps(contract, then, now);
  const unseen =
    now.protection && "error" in now.protection ? [{ record: "protect", reason: now.protection.error }] : [];
  const lists = compareLists(contract, then, now);
  const unknowns = [...now.unreadable, ...steps.unknowns, ...lists.unknowns, ...unseen];
  const divergences = [
    ...statusDivergences(signed, judged, unknowns.length > 0),
    ...steps.divergences,
    ...tableDivergences(contract, then, now),
    ...lists.divergences,
  ];
  return {
    outcome: divergences.length > 0 ? "diverged" : unknowns.length > 0 ? "unknown" : "reproduced",
    verdict: { receipt: signed.verdict, now: judged.verdict },
    divergences: divergences.slice(0, MAX_LISTED),
    more: Math.max(0, divergences.length - MAX_LISTED),
    unknowns,
    identical: steps.identical,
  };
}

/**
 * The statuses that differ. One that is unknown because a source cannot be read today does not count as a divergence.
 */
function statusDivergences(signed: Judgement, judged: Judgement, isBlind: boolean): Divergence[] {
  const results = [...judged.checks, ...judged.never];
  const [was = "unknown", is = "unknown"] = [signed, judged].map(({ score }) => score && String(score.value ?? "none"));
  return [
    { where: "the verdict", receipt: signed.verdict, now: judged.verdict },
    { where: "the score's value", receipt: was, now: is },
    ...[...signed.checks, ...signed.never].map(({ name, status }, index) => {
      return { where: name, receipt: status, now: results[index]?.status ?? "unknown" };
    }),
  ].filter(({ receipt, now }) => receipt !== now && !(isBlind && now === "unknown"));
}

function* tableDivergences(contract: Contract, then: Evidence, now: Evidence): Generator<Divergence> {
  const recordOf = ({ source, table }: TableEvidence): string => `${source}.${table}`;
  const tables = new Map([...then.tables, ...now.tables].map((table) => [recordOf(table), table]));
  const unread = [...then.unreadable, ...now.unreadable].map(({ record }) => record);
  for (const [record, known] of tables) {
    if (unread.includes(record) || unread.includes(known.source)) continue;
    const [old, current] = [then, now].map((evidence) => evidence.tables.find((table) => recordOf(table) === record));
    if (old && current) yield* rowDivergences(contract, now, old, current);
    else yield { where: record, receipt: old ? "there" : "absent", now: current ? "there" : "absent" };
  }
}

/**
 * Compares the commands, queries and URLs of two reads. What a command prints or a server sends is left out, because
 * it often holds times.
 */
function compareSteps(contract: Contract, then: Evidence, now: Evidence): StepComparison {
  const found: StepComparison = { divergences: [], unknowns: [], identical: [] };
  const checks = [...contract.done, ...contract.never];
  const earlier = [...then.queries, ...(then.commands ?? [])];
  for (const step of [...now.queries, ...(now.commands ?? [])]) {
    const name = checks.find((check) => "id" in check && check.id === step.id)?.name ?? step.id;
    const old = earlier.find(({ id }) => id === step.id);
    if ("error" in step) {
      // A query that refers to a row which the agent never made fails the same way each time.
      const isSameFault = old && "error" in old && old.error === step.error && now.queries.some((one) => one === step);
      if (!isSameFault) found.unknowns.push({ record: name, reason: step.error });
    } else if (old && "rows" in old && "rows" in step)
      found.divergences.push(...rowsDivergences(`${name}, the query's rows`, old, step));
    else if (old && "files" in old && "files" in step) compareCommand(name, old, step, found);
    else found.divergences.push({ where: name, receipt: "could not be run", now: "ran" });
  }
  for (const answer of now.urls ?? []) {
    const where = checks.find((check) => "id" in check && check.id === answer.id)?.name ?? answer.id;
    const receipt = answered(then.urls?.find(({ id }) => id === answer.id));
    if ("error" in answer) found.unknowns.push({ record: where, reason: answer.error });
    else if (receipt !== answered(answer)) found.divergences.push({ where, receipt, now: answered(answer) });
  }
  return found;
}

function answered(answer: UrlEvidence | undefined): string {
  return answer !== undefined && "status" in answer ? `status ${answer.status}` : "no answer";
}

function compareCommand(name: string, old: CommandResult, current: CommandResult, found: StepComparison): void {
  if (ending(old) !== ending(current))
    found.divergences.push({ where: name, receipt: ending(old), now: ending(current) });
  for (const path of new Set([...old.files, ...current.files].map((file) => file.path))) {
    const receipt = contentOf(old.files, path);
    const now = contentOf(current.files, path);
    if (receipt !== now) found.divergences.push({ where: path, receipt, now });
    else if (now !== "absent") found.identical.push(path);
  }
}

function ending({ stage, exit, tests, reward }: CommandResult): string {
  if (reward !== undefined && exit !== null) return "values" in reward ? describeReward(reward.values) : "no reward";
  const counts = tests && "total" in tests ? `, ${tests.passed} of ${tests.total} tests passed` : "";
  return `${exit === null ? "timed out" : `exit ${exit}`}${stage === "command" ? "" : ` in ${stage}`}${counts}`;
}

function contentOf(files: readonly ProducedFile[], path: string): string {
  const file = files.find((candidate) => candidate.path === path);
  return file && "sha256" in file ? `sha256 ${file.sha256}` : "absent";
}

/** The rows that rules looked up. A list that only one read has follows from a change, which is reported already. */
function compareLists({ rules }: Contract, then: Evidence, now: Evidence): Omit<StepComparison, "identical"> {
  const found: Omit<StepComparison, "identical"> = { divergences: [], unknowns: [] };
  for (const rule of rules) {
    for (const { id, name, record } of rule.with) {
      const [old, current] = [then, now].map(({ lists }) => lists?.find((list) => list.id === id));
      if (old === undefined || current === undefined) continue;
      const where = `${rule.name}, the list ${name}`;
      if ("error" in current) {
        if (!("error" in old && old.error === current.error)) found.unknowns.push({ record, reason: current.error });
      } else if ("error" in old) found.divergences.push({ where, receipt: "could not be read", now: "read" });
      else found.divergences.push(...rowsDivergences(where, old, current));
    }
  }
  return found;
}

/** `count` is given where `rows` may be only the first. */
type Rows = Pick<QueryResult, "rows"> & { readonly count?: number };

/** SQL promises no order, so rows are compared sorted. */
function rowsDivergences(where: string, old: Rows, current: Rows): Divergence[] {
  const [receipt = "", now = ""] = [old, current].map(({ rows, count = rows.length }) => String(count));
  if (receipt !== now) return [{ where, receipt, now }];
  const [was = [], is = []] = [old, current].map(({ rows }) => rows.map(stringifyJson).sort());
  const at = was.findIndex((row, index) => row !== is[index]);
  const shown = (rows: readonly string[]): string => rows[at]?.slice(0, MAX_SHOWN) ?? "absent";
  return at < 0 ? [] : [{ where, receipt: shown(was), now: shown(is) }];
}

/** How one table has changed since a receipt. As in a verdict, ignored fields and other writers' rows do not count. */
function* rowDivergences(
  contract: Contract,
  values: RunValues,
  then: TableEvidence,
  now: TableEvidence,
): Generator<Divergence> {
  const thenTable = new WatchedTable(contract, then, values);
  const nowTable = new WatchedTable(contract, now, values);
  const thenRows = byIdentity(thenTable);
  const nowRows = byIdentity(nowTable);
  const spellings = { before: then.spellings.after, after: now.spellings.after };
  const since = new WatchedTable(contract, { ...now, spellings }, values);
  const [isThenWhole, isNowWhole] = [then, now].map(({ omitted, truncated }) => omitted === 0 && !truncated);

  for (const id of new Set([...thenRows.keys(), ...nowRows.keys()])) {
    const old = thenRows.get(id);
    const current = nowRows.get(id);
    if ((old === undefined && !isThenWhole) || (current === undefined && !isNowWhole)) continue;
    const histories = [old && thenTable.historyOf(old), current && nowTable.historyOf(current)] as const;
    if (histories.every((row) => row === undefined || row.mineEver === false)) continue;
    // A row that whole evidence leaves out is as it was at the seal.
    const sealed = (old ?? current)?.before ?? null;
    const before = old ? old.after : sealed;
    const after = current ? current.after : sealed;
    if (before === null && after === null) continue;
    const row = since.historyOf({ before, after });
    const where = `${since.record} ${describeKey(keyOf(row.now, now.key))}`;
    if (before === null || after === null) {
      yield { where, receipt: before ? "there" : "absent", now: after ? "there" : "absent" };
      continue;
    }
    const moved = sealed === null ? row.differences : betweenUpdates(row, ...histories);
    for (const change of describeChange(since, row, moved).fields ?? []) {
      yield { where: `${where} ${change.field}`, receipt: change.before, now: change.after };
    }
  }

  const [was, is] = [then, now].map(({ rows, omitted }) => rows.length + omitted);
  const isOnlyCounted = !(isThenWhole && isNowWhole) && !then.truncated && !now.truncated;
  if (isOnlyCounted && was !== is && since.settings.mine === undefined) {
    yield { where: `${since.record}, rows changed or selected`, receipt: String(was), now: String(is) };
  }
}

/**
 * The differences between two updates of one row. Trimmed evidence omits unchanged fields, so a field that only one
 * side changed is compared with its value at the seal.
 */
function betweenUpdates(since: RowHistory, then: RowHistory | undefined, now: RowHistory | undefined): Difference[] {
  const byPath = (row?: RowHistory): Map<string, Difference> =>
    new Map(row?.differences.map((difference) => [difference.steps.join("."), difference]));
  const earlier = byPath(then);
  const later = byPath(now);
  const undone = [...earlier].flatMap(([path, { steps, before, after }]) =>
    later.has(path) ? [] : { steps, before: after, after: before },
  );
  const inBoth = [...earlier.keys()].filter((path) => later.has(path));
  const altered = since.differences.filter(({ steps }) => covers(inBoth, steps));
  return [...undone, ...altered, ...[...later].flatMap(([path, difference]) => (earlier.has(path) ? [] : difference))];
}

/** A row without a key is identified by all of its fields, and identical rows by their order. */
function byIdentity(table: WatchedTable): Map<string, RowVersions> {
  const { key, rows } = table.evidence;
  const found = new Map<string, RowVersions>();
  const turns = new Map<string, number>();
  for (const row of rows) {
    const { now, change } = table.historyOf(row);
    const fields = (key.length > 0 ? key : Object.keys(now.fields)).map((name) => [name, observe(now, name)] as const);
    const id =
      key.length > 0 ? fieldsFingerprint(fields, []) : change + fieldsFingerprint(fields, table.settings.ignore);
    turns.set(id, (turns.get(id) ?? 0) + 1);
    found.set(`${id}${turns.get(id)}`, row);
  }
  return found;
}
