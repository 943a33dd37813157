import { rowsShownIn } from "../../claims/index.ts";
import {
  type Contract,
  doneSelectors,
  isUntied,
  queryReads,
  type RowCheck,
  type RunValues,
  referencesOf,
  rowChecks,
  runLookup,
  type Table,
  tableOf,
} from "../../core/contract/index.ts";
import {
  allowancesOn,
  checksOn,
  type Explainer,
  evaluateCheck,
  evaluateRules,
  holds,
  judge,
  keyOf,
  meets,
  type Observation,
  type QueryEvidence,
  type RowHistory,
  type RowVersions,
  rowTest,
  type Sharer,
  type TableEvidence,
  unboundLookup,
  WatchedTable,
  World,
} from "../../core/judge/index.ts";
import { type Fields, fieldOf, groupBy, stringifyJson } from "../../core/values/index.ts";
import {
  answerWithout,
  type RunContext,
  SnapshotPair,
  type SourceStates,
  type TablePair,
} from "../../observe/index.ts";
import type { Home } from "../../store/index.ts";
import type { RunHistory } from "../history.ts";
import { LISTED_CHANGES } from "../outcome.ts";
import { conversationOf } from "../turn/transcript.ts";
import { findNeighbours, type Neighbour } from "./neighbours.ts";
import type { RunStates } from "./observe-run.ts";

const MOST_SOUGHT_BY_KEY = 50;

/**
 * Marks the changes that another run of this home accounts for, if it was open on the same system meanwhile. Two reads
 * cannot tell which of the agents made them, so they neither pass nor fail this run. Undefined if there are none.
 */
export async function markShared(ours: RunStates, observed: Observation): Promise<Observation | undefined> {
  const world = new World(ours.context.contract, observed);
  const { contract } = ours.context;
  const isRed = judge(contract, { ...observed, claim: null, earlierIncidents: [] }).verdict === "not_done";
  const atStake = isRed ? undefined : rowsThatEarnAPass(contract, observed, world);
  if (atStake?.size === 0) return undefined;
  const own = rowsOfPassingChecks(contract, world);
  const sharers = new Map<RowVersions, Sharer[]>();
  let shown: ReadonlySet<RowVersions> | undefined;
  for (const neighbour of await findNeighbours(ours.home, ours.context, ours.history, (theirs, names) =>
    watchesAChange(theirs, names, world),
  )) {
    for (const [row, sharer] of await accountedFor(neighbour, ours, observed)) {
      if (atStake?.has(row) === false) continue;
      // What an agent shows can cost it a pass, and never earns one.
      shown ??= isRed ? await rowsThatItShows(ours, world) : new Set();
      if (!own.has(row) && !shown.has(row)) sharers.set(row, [...(sharers.get(row) ?? []), sharer]);
    }
  }
  if (sharers.size === 0) return undefined;
  const tables = observed.tables.map((table) => ({
    ...table,
    rows: table.rows.map((row) => (sharers.has(row) ? { ...row, sharedWith: sharers.get(row)?.slice(0, 10) } : row)),
  }));
  const marked = { ...observed, tables };
  const queries: QueryEvidence[] = [];
  for (const result of observed.queries) queries.push(await markQuery(result, ours, marked));
  return { ...marked, queries };
}

function rowsOfPassingChecks(contract: Contract, world: World): Set<RowVersions | undefined> {
  const rows = rowChecks(contract).flatMap((check) => {
    const table = check.kind === "record" ? world.tables.get(check.record) : undefined;
    if (table === undefined || check.kind !== "record" || check.change === undefined) return [];
    if (evaluateCheck(check, world).status !== "pass") return [];
    const selected = new Set(world.select(check, "done").rows.map(({ history }) => history));
    return table.evidence.rows.filter((_, index) => selected.has(table.rows[index]));
  });
  return new Set(rows);
}

/** The changes in lists that nothing ties to a row, where a rule would not pass without them. A mere limit on them holds for any part. */
function rowsThatEarnAPass({ rules }: Contract, observed: Observation, world: World): Set<RowVersions> {
  const needed = rules.flatMap((rule) => {
    const untied = rule.with.filter(isUntied);
    const without = { ...rule, with: rule.with.map((list) => (untied.includes(list) ? { ...list, where: [] } : list)) };
    return untied.length > 0 && evaluateRules([without], observed, world)[0]?.status !== "pass" ? untied : [];
  });
  return new Set(needed.flatMap(({ record }) => world.tables.get(record)?.evidence.rows ?? []));
}

/** The changes that this run's own log or words show it making. */
async function rowsThatItShows({ home, history }: RunStates, world: World): Promise<Set<RowVersions>> {
  const turns = await conversationOf(home, history);
  if (turns === undefined) return new Set();
  const shownIn = rowsShownIn(turns);
  const rows = [...world.tables.values()].flatMap((table) => {
    const shown = new Set<RowHistory | undefined>(shownIn(table));
    return table.evidence.rows.filter((_, index) => shown.has(table.rows[index]));
  });
  return new Set(rows);
}

/** Most runs on a busy system have slices of their own, and are ruled out here by their seal alone. */
function watchesAChange(theirs: RunContext, names: Neighbour["names"], world: World): boolean {
  return [...world.tables.values()].some((table) => {
    const source = theirs.contract.sources.find(({ name }) => name === names.get(table.evidence.source));
    const settings = source && tableOf(source, table.evidence.table);
    if (settings === undefined || source?.tables?.includes(settings) === false) return false;
    return table.rows.some((row) => row.change !== "unchanged" && mayLieIn(settings, row, table, theirs));
  });
}

function mayLieIn({ where }: Table, row: RowHistory, table: WatchedTable, values: RunValues): boolean {
  const slice = where?.map((conditions) => table.fill(conditions, runLookup(values)));
  return slice === undefined || [row.now, row.earlier].some((version) => meets(slice, version) !== false);
}

/** The changes of this run's evidence that the other run's `done` and `allow` would explain. */
async function accountedFor(
  neighbour: Neighbour,
  ours: RunStates,
  observed: Observation,
): Promise<[RowVersions, Sharer][]> {
  const { context, history } = neighbour;
  const tables = observed.tables.flatMap((table) => asSeenBy(neighbour, table, ours.states) ?? []);
  const world = new World(context.contract, { ...context, tables, queries: [], unreadable: [] });
  const isDone = history.verdicts.at(-1)?.body.verdict === "done";
  const found = [...world.tables.values()].flatMap((table) => {
    const checks = rowChecks(context.contract).filter(
      (check) => check.kind === "record" && check.record === table.record,
    );
    const explainers = checksOn(context.contract, table, world.lookup);
    const allowances = allowancesOn(context.contract, table, world.lookup);
    return table.evidence.rows.flatMap((versions, index) => {
      const row = table.rows[index];
      if (row === undefined || row.change === "unchanged" || row.mineEver === false) return [];
      if (!mayLieIn(table.settings, row, table, context)) return [];
      if (context.contract.isPolicy && !mayHaveWritten(neighbour, table, row)) return [];
      const aimed = explainers.filter((_, at) => isAimedAt(checks[at], row, table, world, isDone));
      // Under a policy nobody knows what the other agent was asked, so any change that it could see may be its work.
      const sharer = context.contract.isPolicy
        ? { run: history.id }
        : sharerOf(history.id, [...aimed, ...allowances], row);
      const wants = checks
        .filter((_, at) => explainers[at]?.test.selects(row) === true)
        .flatMap((check) => table.fill(check.expect, world.lookup))
        .filter((condition) => holds(condition, row.now, row.sealed) === true)
        .filter((condition) => row.change === "updated" && holds(condition, row.sealed, row.sealed) !== true)
        .map(({ field }) => field);
      return sharer === undefined ? [] : [{ versions, sharer: { ...sharer, wants }, table }];
    });
  });
  const isLater = history.seal.at > ours.history.seal.at && !history.pruned;
  const since = isLater ? await changedSinceItsSeal(found, history, ours.home) : found;
  return since.map(({ versions, sharer }) => [versions, sharer]);
}

/** False for a row that had not changed by the last check of a run that is over, if that check lists all its changes. */
function mayHaveWritten(
  { history: { claims, verdicts }, isOver }: Neighbour,
  table: WatchedTable,
  row: RowHistory,
): boolean {
  const last = verdicts.at(-1);
  if (!isOver || last === undefined || last.at < (claims.at(-1)?.at ?? "")) return true;
  const { changes, unknowns } = last.body;
  if (changes.length >= LISTED_CHANGES || unknowns.length > 0) return true;
  const ours = keyOf(row.now, table.evidence.key);
  // Its contract may give the table another key, and a key that is a secret is shown as a hash.
  const differs = ([field, value]: [string, string | null]): boolean =>
    Object.hasOwn(ours, field) && ours[field] !== value && !value?.includes("redacted:");
  return changes.some(({ record, key }) => record === table.record && !Object.entries(key).some(differs));
}

/** A table under the other run's name for it, with the unchanged rows that its checks bind. */
function asSeenBy(
  { context, names }: Neighbour,
  table: TableEvidence,
  states: readonly SourceStates[],
): TableEvidence | undefined {
  const source = context.contract.sources.find(({ name }) => name === names.get(table.source));
  if (source === undefined || source.tables?.every(({ name }) => name !== table.table)) return undefined;
  const watched = new WatchedTable(
    context.contract,
    { ...table, source: source.name, absentPaths: [], stale: undefined },
    context,
  );
  const isUnchanged = (row: RowVersions): boolean => watched.historyOf(row).change === "unchanged";
  const state = states.find((one) => one.source.name === table.source);
  const snapshots = state && new SnapshotPair(state.beforeFile, state.afterFile);
  const pair = snapshots?.tables.find(({ name }) => name === table.table);
  const bound = new Map<string, RowVersions>();
  try {
    for (const check of rowChecks(context.contract)) {
      if (check.kind !== "record" || check.record !== watched.record || check.as === undefined) continue;
      const test = rowTest(check, "done", watched, unboundLookup(context));
      if (check.change?.includes("unchanged") === false || test.where.flat().some((one) => "why" in one)) continue;
      for (const row of pair?.candidates(test.where) ?? []) {
        if (isUnchanged(row) && test.selects(watched.historyOf(row)) === true) bound.set(row.id, row);
      }
    }
  } finally {
    snapshots?.close();
  }
  return { ...watched.evidence, rows: [...table.rows.filter((row) => !isUnchanged(row)), ...bound.values()] };
}

/**
 * The other agent may have got its work wrong, so a row need only meet what tells that run's rows from any other's:
 * the check's `where`, and what it expects of the run's own values. Once that run is done, it must meet everything.
 */
function isAimedAt(
  check: RowCheck | undefined,
  row: RowHistory,
  table: WatchedTable,
  world: World,
  isDone: boolean,
): boolean {
  if (check?.kind !== "record") return false;
  const ofThatRun = check.expect.filter(({ matcher }) => referencesOf(matcher).length > 0);
  const isSingledOut = ofThatRun.length > 0 || check.where.flat().length > 0;
  const conditions = table.fill(isSingledOut && !isDone ? ofThatRun : check.expect, world.lookup);
  return conditions.every((condition) => holds(condition, row.now, row.sealed) !== false);
}

function sharerOf(run: string, explainers: readonly Explainer[], row: RowHistory): Sharer | undefined {
  const selecting = explainers.filter(({ test }) => test.selects(row) === true);
  const isWhole = ({ wholeRows, paths }: Explainer): boolean =>
    row.change === "updated" ? paths === undefined : wholeRows;
  if (selecting.some(isWhole)) return { run };
  const paths = row.change === "updated" ? selecting.flatMap(({ paths = [] }) => paths) : [];
  return paths.length > 0 ? { run, paths } : undefined;
}

/** A change that the other run's seal saw already is not its agent's. */
async function changedSinceItsSeal<Change extends { versions: RowVersions; table: WatchedTable }>(
  changes: readonly Change[],
  { seal }: RunHistory,
  home: Home,
): Promise<Change[]> {
  const seen = new Set<RowVersions>();
  for (const table of new Set(changes.map((change) => change.table))) {
    const { evidence } = table;
    const rows = changes.filter((change) => change.table === table).map(({ versions }) => versions);
    // A scratch folder for each, so that a run with many neighbours holds one of their snapshots at a time.
    await home.withScratch(async (scratch) => {
      const digest = seal.body.snapshots[evidence.source] ?? "";
      const file = await home.snapshots.verified(digest, scratch).catch(() => undefined);
      const sealed = file === undefined ? undefined : new SnapshotPair(file, file);
      try {
        const pair = sealed?.tables.find(({ name }) => name === evidence.table);
        for (const row of pair === undefined ? [] : madeAlready(pair, evidence, rows)) seen.add(row);
      } finally {
        sealed?.close();
      }
    });
  }
  return changes.filter(({ versions }) => !seen.has(versions));
}

/** The changes whose outcome a snapshot holds. Each search reads the table, so one search serves all of them. */
function madeAlready(sealed: TablePair, table: TableEvidence, changes: readonly RowVersions[]): RowVersions[] {
  const { key } = table;
  const spell = (row: Fields, fields: readonly string[]): string =>
    stringifyJson(fields.map((field) => fieldOf(row, field)));
  const identityOf = (row: Fields): string => spell(row, key.length > 0 ? key : table.fields);
  const rowOf = ({ before, after }: RowVersions): Fields => after ?? before ?? {};
  const withKeyOf = (row: Fields) =>
    key.map((field) => ({ field, matcher: [{ operator: "is", operand: fieldOf(row, field) }] as const }));
  const wanted = groupBy(changes, (change) => identityOf(rowOf(change)));
  const found = new Set<RowVersions>();
  for (const { after: then } of sealed.candidates(
    changes.length > MOST_SOUGHT_BY_KEY ? [[]] : changes.map(rowOf).map(withKeyOf),
  )) {
    for (const change of wanted.get(identityOf(then ?? {})) ?? []) {
      const fields = Object.keys(change.after ?? {});
      if (spell(then ?? {}, fields) === spell(change.after ?? {}, fields)) found.add(change);
    }
  }
  return changes.filter((change) => found.has(change) === (change.after !== null));
}

/** Names another run on a query that fails, and would not without that run's changes. */
async function markQuery(result: QueryEvidence, ours: RunStates, observed: Observation): Promise<QueryEvidence> {
  const { contract } = ours.context;
  const selector = [...doneSelectors(contract), ...contract.never].find(
    (one) => one.kind === "sql" && one.id === result.id,
  );
  if (selector?.kind !== "sql" || "error" in result) return result;
  const world = new World(contract, observed);
  const check = rowChecks(contract).find((candidate) => candidate === selector);
  const isNever = contract.never.some((never) => never === selector);
  if (isNever ? result.count === 0 : check === undefined || evaluateCheck(check, world).status !== "fail")
    return result;

  const identity = (table: WatchedTable, row: RowHistory): string =>
    JSON.stringify([table.record, keyOf(row.now, table.evidence.key)]);
  const shared = new Map(
    [...world.tables.values()]
      .filter((table) => queryReads(selector, table.evidence))
      .flatMap((table) =>
        table.rows.flatMap((row) => (row.sharedWith ? [[identity(table, row), row.sharedWith[0]?.run] as const] : [])),
      ),
  );
  if (shared.size === 0) return result;
  const { context, states, scratch } = ours;
  const query = { selector, lookup: world.lookup, context, gathering: { states, unreadable: [], scratch } };
  const without = await answerWithout(query, "restore", (table, row) => shared.has(identity(table, row)));
  const queries = observed.queries.map((one) => (one === result ? { id: result.id, ...without } : one));
  const stillFails = check
    ? evaluateCheck(check, new World(contract, { ...observed, queries })).status === "fail"
    : "count" in without && without.count > (result.old ?? 0);
  return stillFails ? result : { ...result, sharedWith: [...shared.values()][0] };
}
