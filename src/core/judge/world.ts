import { OUTPUTS } from "../contract/command.ts";
import { type Contract, rowChecks } from "../contract/contract.ts";
import type { RuleList } from "../contract/rule.ts";
import {
  queryReads,
  type RecordSelector,
  referencesIn,
  type Selector,
  type SqlSelector,
} from "../contract/selector.ts";
import { type Lookup, type RunValues, runLookup, splitReference } from "../contract/template.ts";
import type { Difference } from "../values/differences.ts";
import { meaningOf } from "../values/meanings.ts";
import { columnSpelledAs, covers } from "../values/path.ts";
import { isUndecided, some, type Truth } from "../values/truth.ts";
import { whyUnread } from "../values/value.ts";
import type { Observation } from "./evidence.ts";
import { type FilledWhere, firstObstacle, meets, observe, plainRow, type Row, UnboundReference } from "./row.ts";
import { mayBeBy, noRowHas, type RowHistory, WatchedTable, WHOSE_MIGRATION } from "./watched-table.ts";

export interface Selected {
  readonly now: Row;
  readonly sealed: Row;
  /** Absent for the rows of a query. */
  readonly history?: RowHistory;
}

export interface Selection {
  readonly rows: readonly Selected[];
  /** Rows for which it is undecided whether the selector takes them. */
  readonly perhaps: readonly Selected[];
  /** The true count lies between these two. */
  readonly atLeast: number;
  readonly atMost: number;
  /** Why `rows` may not be all that the selector takes. */
  readonly doubt?: string;
  /** Why finding no row would prove nothing. */
  readonly blindSpot?: string;
  /** Why finding these rows proves nothing. */
  readonly foundBlindly?: string;
  /** A field or path as its rows spell it, if they can have it. */
  find(path: string): string | undefined;
}

/** The list that a selector stands in, which decides the version of a row that its `where` sees. */
export type SelectorRole = "done" | "never" | "allow";

const NEW_OR_MOVED = { why: "a row that is new to the slice has an old key, so it may have been moved there" };

export interface RowTest {
  readonly where: FilledWhere;
  selects(row: RowHistory): Truth;
  fitsChange(row: RowHistory): Truth;
  /** For a row that it selects: why that proves nothing, if it is only by a field that no row has. */
  blindSpot(row: RowHistory): string | undefined;
}

/** The evidence as checks see it: tables and query results, and the rows bound with `as`. */
export class World {
  readonly tables: ReadonlyMap<string, WatchedTable>;
  private readonly contract: Contract;
  /** From a journal: tables whose rows are single writes. */
  readonly writes: readonly WatchedTable[];
  readonly evidence: Observation;
  private readonly bound = new Map<string, { row: Row; find: Selection["find"]; history?: RowHistory }>();

  constructor(contract: Contract, evidence: Observation) {
    const tables = evidence.tables.map((table) => new WatchedTable(contract, table, evidence));
    this.tables = new Map(tables.map((table) => [table.record, table]));
    this.contract = contract;
    this.writes = (evidence.writes ?? []).map((table) => new WatchedTable(contract, table, evidence));
    this.evidence = evidence;
    // Selecting never looks at `expect`, so rows that point at each other are all bound before any is tested.
    for (const check of rowChecks(contract)) {
      if (check.as === undefined) continue;
      const { rows, atMost, find } = this.select(check, "done");
      const [row] = rows;
      if (row === undefined || atMost !== 1) continue;
      this.bound.set(check.as, { row: row.now, find, history: row.history });
    }
  }

  get unreadable(): Observation["unreadable"] {
    return this.evidence.unreadable;
  }

  get masked(): Observation["masked"] {
    return this.evidence.masked;
  }

  readonly lookup: Lookup = (reference, inText) => {
    const { name, path } = splitReference(reference);
    const bound = this.bound.get(name);
    if (bound === undefined) return unboundLookup(this.evidence)(reference, inText);
    const found = bound.find(path);
    if (found === undefined) throw unbound(reference, `${name} has no field "${path}"`);
    const observed = observe(bound.row, found);
    const obstacle = inText && observed.value === null ? "it is null" : whyUnread(observed.value);
    if (obstacle !== undefined) throw unbound(reference, obstacle);
    return inText ? observed.value : meaningOf(observed);
  };

  select(selector: Selector, role: SelectorRole): Selection {
    return selector.kind === "record" ? this.selectRecords(selector, role) : this.selectResult(selector);
  }

  /** Whether an untouched row that this `never` selects broke it at the seal already, and so is not the agent's doing. */
  excusesOldRows(never: Selector): boolean {
    const sources = never.kind === "record" ? [never.source] : never.sources;
    const names = referencesIn(never).map((reference) => splitReference(reference));
    // An old row is excused only if the agent changed nothing that the selector refers to. Otherwise it may have made
    // the old row match.
    const isFixed = names.every(({ name, path }) => path === "" || name === "run" || this.isPinned(name, path));
    return isFixed && !this.evidence.hasNoBefore && !sources.includes(OUTPUTS);
  }

  /** Why the evidence may lack a change that the run made to this table. */
  whyIncomplete(selector: RecordSelector): string | undefined {
    const table = this.tables.get(selector.record);
    if (table === undefined) return this.whyUnread(selector);
    return table.evidence.truncated ? tooManyRows(table) : (table.emptiness ?? table.staleness);
  }

  /** The rows that were looked up for an entry of `with`, and how to read them. */
  lookedUp(list: RuleList): { table: WatchedTable; rows: Row[] } | { error: string } {
    const found = this.evidence.lists?.find(({ id }) => id === list.id);
    if (found === undefined || "error" in found) return found ?? { error: this.whyUnread(list) };
    const spellings = { before: found.spellings, after: found.spellings };
    const shape = { ...found, source: list.source, table: list.table, spellings };
    const evidence = { ...shape, rows: [], derived: false, omitted: 0, truncated: false };
    const table = new WatchedTable(this.contract, evidence, this.evidence);
    return { table, rows: found.rows.map((fields) => table.rowAfter(fields)) };
  }

  private whyUnread(selector: RecordSelector): string {
    const note = this.evidence.unreadable.find(({ record }) => [selector.record, selector.source].includes(record));
    return `${note?.record ?? selector.record} could not be read${note ? `: ${note.reason}` : ""}`;
  }

  private isPinned(name: string, path: string): boolean {
    const bound = this.bound.get(name);
    const field = bound?.find(path);
    if (bound?.history === undefined || field === undefined) return false;
    const { change, entered, differences } = bound.history;
    const overlaps = ({ steps }: Difference): boolean =>
      covers([field], steps) || covers([steps.join(".")], field.split("."));
    return (change === "unchanged" || change === "updated") && !entered && !differences.some(overlaps);
  }

  private selectRecords(selector: RecordSelector, role: SelectorRole): Selection {
    const table = this.tables.get(selector.record);
    if (table === undefined) return unreadable(this.whyUnread(selector));
    const test = rowTest(selector, role, table, this.lookup, role === "never" && this.excusesOldRows(selector));
    const tested = table.rows.map((history) => ({ history, truth: test.selects(history) }));
    const rows = tested.flatMap(({ history, truth }) => (truth === true ? [{ ...history, history }] : []));
    const undecided = tested.map(({ truth }) => truth).filter(isUndecided);
    const open = firstObstacle(test.where.flat()) ?? (table.evidence.truncated ? tooManyRows(table) : undefined);
    return {
      rows,
      perhaps: tested.flatMap(({ history, truth }) => (isUndecided(truth) ? history : [])),
      atLeast: rows.length,
      atMost: open === undefined ? rows.length + undecided.length : Number.POSITIVE_INFINITY,
      doubt: open ?? undecided.map(({ why }) => why).sort()[0] ?? table.emptiness,
      blindSpot: table.blindSpot(selector.where) ?? table.staleness,
      foundBlindly:
        rows.map(({ history }) => test.blindSpot(history)).find(Boolean) ??
        (selector.change?.includes("unchanged") ? table.staleness : undefined),
      find: (path) => table.find(path),
    };
  }

  private selectResult(selector: SqlSelector): Selection {
    const { id } = selector;
    const result = this.evidence.queries.find((query) => query.id === id);
    if (result === undefined || "error" in result) return unreadable(result?.error ?? "the query was not run");
    if (result.sharedWith !== undefined) return unreadable(mayBeBy(result.sharedWith).why);
    const tables = [...this.tables.values()].filter((table) => queryReads(selector, table.evidence));
    const moved = tables.find(
      (table) => queryReads(selector, table.evidence, "_before") && table.rows.some(({ entered }) => entered),
    );
    if (moved !== undefined)
      return unreadable(`a row has moved into the slice of ${moved.record}, and what it held at the seal is not known`);
    const spellings = new Map(result.spellings);
    const rows = result.rows
      .map((fields, index) => ({ ...plainRow(fields), spellings, answers: result.answers?.[index] }))
      .map((row) => ({ now: row, sealed: row }));
    const absent = result.absentField && noRowHas("the tables that it reads", result.absentField);
    const blindSpot = absent || tables.find((table) => table.staleness)?.staleness;
    const find = (path: string): string | undefined => columnSpelledAs(path, result.fields);
    const doubt = result.doubt ?? tables.find((table) => table.emptiness)?.emptiness;
    return {
      rows,
      perhaps: [],
      atLeast: result.count,
      atMost: result.count,
      doubt,
      blindSpot,
      foundBlindly: absent,
      find,
    };
  }
}

/** References as they stand while no row is bound. */
export function unboundLookup(values: RunValues): Lookup {
  return (reference, inText) => {
    const { name, path } = splitReference(reference);
    if (path === "" || name === "run") return runLookup(values)(reference, inText);
    throw unbound(reference, `the check that binds ${name} did not select one row`);
  };
}

function unbound(reference: string, why: string): UnboundReference {
  return new UnboundReference(`\${${reference}} is not bound: ${why}`);
}

export function tooManyRows({ record, evidence }: WatchedTable): string {
  const advice = "narrow the check with where, or judge a bulk change with sql and allow it";
  return `more than ${evidence.rows.length} rows of ${record} bear on the verdict: ${advice}`;
}

function unreadable(doubt: string): Selection {
  return { rows: [], perhaps: [], atLeast: 0, atMost: Number.POSITIVE_INFINITY, doubt, find: () => undefined };
}

/** With `isNew`, a `never` that names no `change` takes only the rows that the agent has made or left so. */
export function rowTest(
  selector: RecordSelector,
  role: SelectorRole,
  table: WatchedTable,
  lookup: Lookup,
  isNew = false,
): RowTest {
  const onlyNew = isNew && selector.change === undefined;
  const change: RecordSelector["change"] = onlyNew ? ["created", "updated"] : selector.change;
  const versions = (row: RowHistory): Row[] => (onlyNew ? [row.now] : versionsSeen(role, row));
  const where = selector.where.map((conditions) => table.fill(conditions, lookup));
  const fitsChange = (row: RowHistory): Truth => changeFits(change, role, row);
  const blindSpot = table.blindSpot(selector.where);
  const sighted = where.filter((_, index) => !table.blindSpot(selector.where.slice(index, index + 1)));
  return {
    where,
    fitsChange,
    blindSpot(row) {
      const isSeen = (version: Row): boolean => meets(sighted, version, row.sealed) === true;
      return blindSpot === undefined || versions(row).some(isSeen) ? undefined : blindSpot;
    },
    selects(row) {
      const fits = fitsChange(row);
      if (fits === false) return false;
      const found = some(versions(row), (version) => meets(where, version, row.sealed));
      return found === true ? fits : found;
    },
  };
}

function versionsSeen(role: SelectorRole, row: RowHistory): Row[] {
  if (role === "done") return [row.now];
  return role === "allow" || row.now === row.earlier ? [row.earlier] : [row.now, row.earlier];
}

/** Whether the row's change is one that the selector asks for. A change by another writer counts as no change. */
export function changeFits(wanted: RecordSelector["change"], role: SelectorRole, row: RowHistory): Truth {
  if (wanted === undefined) return row.change !== "deleted";
  const ifAgents = wanted.includes(row.change);
  if (row.entered === "perhaps" && ifAgents !== wanted.includes("created"))
    return row.mineEver !== false && NEW_OR_MOVED;
  const ifNot = row.change !== "created" && wanted.includes("unchanged");
  const mine = role === "done" ? row.mineNow : row.mineEver;
  if (mine === false || ifAgents === ifNot) return ifNot;
  if (isUndecided(mine)) return row.sharedWith || mine === WHOSE_MIGRATION ? mine : { why: `mine: ${mine.why}` };
  return row.doubt === undefined ? ifAgents : { why: row.doubt };
}
