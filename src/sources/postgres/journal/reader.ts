import { DonewhenError } from "../../../core/errors.ts";
import { groupsOf, show, stringifyJson, textOf, type Value } from "../../../core/values/index.ts";
import { quoteName, retry } from "../../../io/index.ts";
import { type Journal, type JournaledTable, MOST_WRITES, type RunWrites, type Write } from "../../journal.ts";
import type { Batch, Scan, Slice, SourceReader } from "../../source.ts";
import { spellingOf } from "../../sql/server-reader.ts";
import { unreadable } from "../../unreadable.ts";
import type { PostgresTable } from "../catalog.ts";
import { explainPostgres } from "../connection.ts";
import { type PostgresView, viewOf } from "../reader.ts";
import { PostgresSession } from "../session.ts";
import { agentsSql, LOCK_CLASS, RUN_ID, SCHEMA } from "./objects.ts";
import { type Survey, type SurveyedTable, surveyJournal } from "./survey.ts";

export interface JournalRequest {
  readonly role: string;
  /** The tables that must be journaled. Absent for all. */
  readonly tables?: readonly string[];
  /** The run whose writes will be asked for. Its open transactions must be looked for before the view is taken. */
  readonly run?: string;
}

type Mark = Pick<Survey, "snapshot" | "fingerprint" | "prunings">;

interface RecordedTable extends JournaledTable, Pick<PostgresTable, "from"> {
  /** The table first, then its partitions. */
  readonly family: readonly [SurveyedTable, ...SurveyedTable[]];
}

const MOST_UNDONE = 1_000_000;

const OPEN = `
  SELECT objid = hashtext($1)::oid FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${LOCK_CLASS} AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND objid IN (SELECT hashtext(name)::oid FROM (SELECT $1::text UNION ALL ${agentsSql("$2")}) names (name))
  ORDER BY 1 DESC LIMIT 1`;

// $1 is the seal's snapshot. Entry numbers cannot tell what came after it, since transactions commit in another order.
const SINCE = (snapshot: string): string =>
  `xid >= pg_snapshot_xmin(${snapshot}::pg_snapshot) AND NOT pg_visible_in_snapshot(xid, ${snapshot}::pg_snapshot)`;

const TAGGED = `
  SELECT CASE WHEN operation = 'TRUNCATE' THEN 'truncated' WHEN run <> $2 THEN 'untagged'
      WHEN role = ANY (agents) THEN 'own' ELSE 'stranger' END, relid::oid, count(*), min(role), min(run)
  FROM ${SCHEMA}.entries, (SELECT ARRAY(SELECT json_array_elements_text($3))) role (agents)
  WHERE run IS NOT NULL AND ${SINCE("$1")} AND operation <> 'PRUNE'
    AND (run = $2 OR operation = 'TRUNCATE' OR role = ANY (agents) AND run !~ '${RUN_ID}')
  GROUP BY 1, 2 ORDER BY 1, 2`;

type Tagged = [
  kind: "truncated" | "untagged" | "own" | "stranger",
  oid: string,
  count: string,
  role: string,
  run: string,
];

export async function openPostgresJournal(url: string, request: JournalRequest): Promise<Journal> {
  let session: PostgresSession | undefined;
  try {
    let open: string | undefined;
    session = await PostgresSession.begin(url, async (idle) => {
      open = await openTransaction(idle, request);
    });
    const view = await viewOf(session);
    const needed = view.tables.filter(({ name }) => request.tables?.includes(name) ?? true).map(({ oid }) => oid);
    const survey = await surveyJournal(session, request.role, (oid) => needed.includes(oid));
    return new PostgresJournal(session, view.reader, survey, await recordedTables(view, survey), open);
  } catch (error) {
    await session?.close();
    throw explained(error);
  }
}

/** A commit may be on its way, so a transaction gets a moment to end. */
async function openTransaction(session: PostgresSession, { run, role }: JournalRequest): Promise<string | undefined> {
  if (run === undefined) return undefined;
  const look = async () => (await session.query<[string]>(OPEN, [run, role])).rows[0]?.[0];
  const isOurs = await retry(look, { again: (found) => found !== undefined, retries: 4, firstPause: 25 });
  const whose = isOurs === "t" ? "of this run" : `of ${role} that names no run`;
  return isOurs && `a transaction ${whose} has written and is still open. Commit it or roll it back, and check again`;
}

async function recordedTables({ tables, typeOf }: PostgresView, { families }: Survey): Promise<RecordedTable[]> {
  const recorded: RecordedTable[] = [];
  for (const { oid, name, from, primaryKey } of tables) {
    const [root, ...partitions] =
      families.get(oid)?.toSorted((a, b) => Number(b.oid === oid) - Number(a.oid === oid)) ?? [];
    if (root === undefined) continue;
    const types: { isJson?: boolean }[] = [];
    for (const [, type] of root.columns) types.push(await typeOf(Number(type)));
    const fields = root.columns.map(([field]) => field);
    const spelling = (index: number) => spellingOf(types[index]);
    recorded.push({ name, from, primaryKey, fields, spelling, family: [root, ...partitions] });
  }
  return recorded;
}

class PostgresJournal implements Journal {
  readonly now: SourceReader;
  readonly mark: string;
  readonly tables: readonly RecordedTable[];
  private readonly session: PostgresSession;
  private readonly survey: Survey;
  private readonly openTransaction: string | undefined;

  constructor(session: PostgresSession, now: SourceReader, survey: Survey, tables: RecordedTable[], open?: string) {
    this.session = session;
    this.now = now;
    this.survey = survey;
    this.tables = tables;
    this.openTransaction = open;
    const { snapshot, fingerprint, prunings } = survey;
    this.mark = JSON.stringify({ snapshot, fingerprint, prunings } satisfies Mark);
  }

  async writesOf(run: string, since: string): Promise<RunWrites> {
    const snapshot = this.snapshotOf(since);
    const params = [snapshot, run, JSON.stringify(this.survey.agents)];
    const { rows } = await this.session
      .query<Tagged>(TAGGED, params)
      .catch((error) => Promise.reject(explained(error)));
    const own = rows.filter(([kind]) => kind === "own");
    if (own.reduce((sum, [, , count]) => sum + Number(count), 0) > MOST_WRITES)
      throw unreadable(
        `the run made more than ${MOST_WRITES} writes. Judge a bulk change on a source without a journal.`,
      );
    const written = new Set(own.map(([, oid]) => this.tableWith(oid)));
    const numbered: [bigint, Write][] = [];
    for (const table of written) {
      if (table === undefined) throw unreadable("the run wrote to a table that is not journaled as a whole.");
      for (const write of await this.writesTo(table, run, snapshot)) numbered.push(write);
    }
    const writes = numbered.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, write]) => write);
    const odd = rows.find(([kind]) => kind !== "own");
    return { writes, gap: this.lossSince(since) ?? (odd && this.describe(odd)) ?? this.openTransaction };
  }

  async writtenByOthers(run: string, since: string, names: readonly string[]): Promise<string[]> {
    const written: string[] = [];
    for (const { name, family } of this.tables.filter((table) => names.includes(table.name))) {
      const sql = `SELECT FROM ${SCHEMA}.entries WHERE ${inTables(family)} AND ${SINCE("$1")} AND run IS DISTINCT FROM $2 ORDER BY relid, xid LIMIT 1`;
      const { rows } = await this.session.query(sql, [this.snapshotOf(since), run]);
      if (rows.length > 0) written.push(name);
    }
    return written;
  }

  at(mark: string): Pick<SourceReader, "catalog" | "scan"> {
    return { catalog: this.now.catalog, scan: (name, slice = {}) => this.scanAt(mark, name, slice) };
  }

  sample(name: string, rows: number): Promise<Scan> {
    return this.now.scan(name, {
      query: { text: [`SELECT * FROM ${this.tableNamed(name).from} LIMIT ${rows}`], values: [] },
    });
  }

  close(): Promise<void> {
    return this.now.close();
  }

  /**
   * The rows now, plus those that later writes replaced, less those that they made. Undoing the writes one by one would
   * go wrong, because a trigger that writes a row again may be recorded first.
   */
  private async scanAt(mark: string, name: string, { filter, query }: Slice): Promise<Scan> {
    const table = this.tableNamed(name);
    const snapshot = this.snapshotOf(mark);
    const loss = this.lossSince(mark);
    if (loss !== undefined || query !== undefined) throw unreadable(`${loss ?? "a query reads only the present"}.`);
    const images = (side: Side) => ({ text: [imagesSql(table, side, SINCE(`'${snapshot}'`))], values: [] });
    const { now } = this;
    const present = await now.scan(name, { filter });
    async function* batches(): AsyncGenerator<Batch> {
      const made = new Map<string, number>();
      for await (const { rows } of (await now.scan(name, { filter, query: images("after") })).batches) {
        for (const text of rows.map((row) => stringifyJson([...row]))) made.set(text, (made.get(text) ?? 0) + 1);
        if (made.size > MOST_UNDONE)
          throw unreadable(`more than ${MOST_UNDONE} rows of ${name} were written since the seal.`);
      }
      const isOlder = (row: readonly Value[]): boolean => {
        const text = made.size === 0 ? "" : stringifyJson([...row]);
        const count = made.get(text) ?? 0;
        if (count > 1) made.set(text, count - 1);
        else made.delete(text);
        return count === 0;
      };
      for await (const { rows } of (await now.scan(name, { filter, query: images("before") })).batches)
        yield { rows: rows.filter(isOlder) };
      for await (const { rows } of present.batches) yield { rows: rows.filter(isOlder) };
      if (made.size > 0)
        throw unreadable(`table ${name} lacks a row that the journal has, so it was changed unrecorded.`);
    }
    return { ...present, blocks: undefined, batches: batches() };
  }

  private async writesTo(table: RecordedTable, run: string, snapshot: string): Promise<[bigint, Write][]> {
    const where = `run = (SELECT run FROM wanted) AND role = ANY (SELECT json_array_elements_text(agents) FROM wanted) AND ${SINCE(`'${snapshot}'`)}`;
    const sides = (["before", "after"] as const).map((side) => imagesSql(table, side, where, true));
    const text = ["WITH wanted (run, agents) AS (SELECT ", "::text, ", `::json) ${sides.join(" UNION ALL ")}`];
    const scan = await this.now.scan(table.name, {
      query: { text, values: [run, JSON.stringify(this.survey.agents)] },
    });
    const writes = new Map<bigint, Write>();
    for await (const { rows } of scan.batches) {
      for (const [id = null, xid = null, side, ...values] of rows) {
        const number = BigInt(textOf(id));
        const write = writes.get(number) ?? { table: table.name, transaction: textOf(xid), before: null, after: null };
        writes.set(number, { ...write, [side === "before" ? "before" : "after"]: values });
      }
    }
    return [...writes];
  }

  /** Throws if the catalogue has changed since the mark: entries may then be missing, or have other columns. */
  private snapshotOf(mark: string): string {
    const { snapshot, fingerprint }: Mark = JSON.parse(mark);
    if (!/^[\d:,]+$/.test(snapshot)) throw new RangeError("This is not a journal's mark");
    const [, next = 0n] = boundsOf(this.survey.snapshot);
    const [, nextThen = 0n, ...open] = boundsOf(snapshot);
    if (next < nextThen) throw unreadable("the database has gone back in time since the seal, as after a restore.");
    if (fingerprint === this.survey.fingerprint) return snapshot;
    const isLater = (xid: bigint): boolean => xid >= nextThen || open.includes(xid);
    const changed = this.survey.parts.find(({ changedBy }) => changedBy.some((xid) => isLater(widen(xid, next))));
    const what = changed ? `${changed.name} was made or altered` : "a table was dropped, renamed or detached";
    throw unreadable(`${what} since the seal, so the journal may lack writes. Seal a new run.`);
  }

  private lossSince(mark: string): string | undefined {
    const { snapshot, prunings }: Mark = JSON.parse(mark);
    const [oldest = 0n] = boundsOf(snapshot);
    if (this.survey.lost >= oldest) return "a write since the seal could not be journaled. The server's log says why";
    if (this.survey.prunings === prunings || this.survey.pruned < oldest) return undefined;
    return "the journal was pruned past the seal. Keep entries for longer than a run lasts";
  }

  private describe([kind, oid, , role, run]: Tagged): string {
    const table = this.tableWith(oid)?.name ?? "a table";
    if (kind === "truncated") return `${table} was truncated since the seal, which leaves no entry of its rows`;
    if (kind === "stranger")
      return `${role} wrote to ${table} in this run's name, and is not the agent's role. Have every tool connect as that`;
    const named = run === "" ? "no run id" : `the run id ${show(run)}, which is none`;
    return `${role} wrote to ${table} with ${named}, so the write may be this run's. In each transaction, select set_config('donewhen.run', RUN_ID, true)`;
  }

  private tableWith(oid: string): RecordedTable | undefined {
    return this.tables.find(({ family }) => family.some((relation) => relation.oid === oid));
  }

  private tableNamed(name: string): RecordedTable {
    const table = this.tables.find((candidate) => candidate.name === name);
    if (table === undefined) throw unreadable(`"${name}" is no journaled table, so its earlier rows are not known.`);
    return table;
  }
}

type Side = "before" | "after";

/** One side of the entries, as rows of their table. The server parses them, so they are read just as the table's own are. */
function imagesSql({ family, fields }: RecordedTable, side: Side, where: string, withEntry = false): string {
  const entry = withEntry
    ? [`id AS "donewhen id", xid::text AS "donewhen xid", '${side}'::text AS "donewhen side"`]
    : [];
  const columns = [...entry, ...fields.map((field) => `(image).${quoteName(field)}`)].join(", ");
  // A partition may have its columns in another order. OFFSET keeps the text from being parsed once for each column.
  const selects = groupsOf(family, ({ columns }) => JSON.stringify(columns)).map(
    (alike) => `SELECT ${columns} FROM (SELECT id, xid, ${side}::${alike[0].name} AS image FROM ${SCHEMA}.entries
      WHERE ${inTables(alike)} AND ${side} IS NOT NULL AND ${where} OFFSET 0) images`,
  );
  return selects.join(" UNION ALL ");
}

function inTables(relations: readonly SurveyedTable[]): string {
  return `relid = ANY ('{${relations.map(({ oid }) => oid).join()}}'::oid[])`;
}

/** The oldest transaction that was open at a snapshot, the next to come, and then all that were open. */
function boundsOf(snapshot: string): bigint[] {
  return snapshot.split(/[:,]/).filter(Boolean).map(BigInt);
}

/** The catalogue keeps only the low 32 bits of a transaction's number. */
function widen(xid: string, next: bigint): bigint {
  return next - BigInt.asUintN(32, next - BigInt(xid));
}

function explained(error: unknown): DonewhenError {
  return error instanceof DonewhenError ? error : unreadable(explainPostgres(error));
}
