import { DonewhenError } from "../../../core/errors.ts";
import { show, textOf } from "../../../core/values/index.ts";
import { retry } from "../../../io/index.ts";
import { type Journal, MOST_WRITES, type PastRuns, type RunWrites, type Write } from "../../journal.ts";
import { rewound } from "../../rewind.ts";
import type { Scan, Slice, SourceReader } from "../../source.ts";
import { spellingOf } from "../../sql/server-reader.ts";
import { unreadable } from "../../unreadable.ts";
import { explainPostgres } from "../connection.ts";
import { type PostgresView, viewOf } from "../reader.ts";
import { PostgresSession } from "../session.ts";
import { type ImageSide, imagesSql, inTables, mayMeet, type RecordedTable } from "./images.ts";
import { markAfter, markOf, momentOf, pastMarks } from "./marks.ts";
import { agentsSql, LOCK_CLASS, RUN_ID, SCHEMA } from "./objects.ts";
import { type Survey, surveyJournal } from "./survey.ts";

export interface JournalRequest {
  readonly role: string;
  /** The tables that must be journaled. Absent for all. */
  readonly tables?: readonly string[];
  /** The run whose writes will be asked for. Its open transactions must be looked for before the view is taken. */
  readonly run?: string;
}

const LONGEST_FILTER = 200;

const OPEN = `
  SELECT objid = hashtext($1)::oid FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${LOCK_CLASS} AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND objid IN (SELECT hashtext(name)::oid FROM (SELECT $1::text UNION ALL ${agentsSql("$2")}) names (name))
  ORDER BY 1 DESC LIMIT 1`;

// $1 is the run, and $2 the agent's roles. A live run has an id of donewhen's. A past one may have any.
const TAGGED = (during: string, isLive: boolean): string => `
  SELECT CASE WHEN operation = 'TRUNCATE' THEN 'truncated' WHEN run <> $1 THEN 'untagged'
      WHEN role = ANY (agents) THEN 'own' ELSE 'stranger' END, relid::oid, count(*), min(role), min(run)
  FROM ${SCHEMA}.entries, (SELECT ARRAY(SELECT json_array_elements_text($2))) role (agents)
  WHERE run IS NOT NULL AND ${during} AND operation <> 'PRUNE'
    AND (run = $1 OR operation = 'TRUNCATE' OR role = ANY (agents) AND run !~ '${isLive ? RUN_ID : "."}')
  GROUP BY 1, 2 ORDER BY 1, 2`;

const OTHER_RUNS = (during: string): string => `
  SELECT run, extract(epoch FROM clock_timestamp() - max(at)) FROM ${SCHEMA}.entries
  WHERE run IS NOT NULL AND ${during} AND run <> $1 AND operation <> 'PRUNE'
    AND role IN (SELECT json_array_elements_text($2)) GROUP BY run`;

const RUNS = `
  SELECT run, to_json(min(at)) #>> '{}', to_json(max(at)) #>> '{}' FROM ${SCHEMA}.entries
  WHERE run IS NOT NULL AND run <> '' AND role IN (SELECT json_array_elements_text($1)) GROUP BY run
  HAVING max(at) >= coalesce($2::timestamptz, '-infinity') AND min(at) <= coalesce($3::timestamptz, 'infinity') ORDER BY min(at)`;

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
  readonly markAfter = markAfter;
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
    this.mark = markOf(survey);
  }

  async writesOf(run: string, since: string, until?: string): Promise<RunWrites> {
    const { later, loss } = momentOf(since, this.survey);
    const during = until === undefined ? later : `${later} AND NOT ${momentOf(until, this.survey).later}`;
    const rows = await this.rows<Tagged>(TAGGED(during, until === undefined), [run, this.agents]);
    const own = rows.filter(([kind]) => kind === "own");
    if (own.reduce((sum, [, , count]) => sum + Number(count), 0) > MOST_WRITES)
      throw unreadable(
        `the run made more than ${MOST_WRITES} writes. Judge a bulk change on a source without a journal.`,
      );
    const written = new Set(own.map(([, oid]) => this.tableWith(oid)));
    const numbered: [bigint, Write][] = [];
    for (const table of written) {
      if (table === undefined) throw unreadable("the run wrote to a table that is not journaled as a whole.");
      for (const write of await this.writesTo(table, run, during)) numbered.push(write);
    }
    const writes = numbered.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, write]) => write);
    const odd = rows.find(([kind]) => kind !== "own");
    return { writes, gap: loss ?? (odd && this.describe(odd)) ?? this.openTransaction };
  }

  async otherRuns(run: string, since: string): Promise<{ run: string; at: number }[]> {
    // Ages, since the server's clock is not ours. Taken before asking, the time makes no write seem later than it was.
    const now = Date.now();
    const rows = await this.rows<[string, string]>(OTHER_RUNS(momentOf(since, this.survey).later), [run, this.agents]);
    return rows.flatMap(([id, age]) => (new RegExp(RUN_ID).test(id) ? { run: id, at: now - Number(age) * 1000 } : []));
  }

  async writtenByOthers(run: string, since: string, names: readonly string[]): Promise<string[]> {
    const { later } = momentOf(since, this.survey);
    const written: string[] = [];
    for (const { name, family } of this.tables.filter((table) => names.includes(table.name))) {
      // The order keeps the planner from hoping for an early match among all the older entries.
      const sql = `SELECT FROM ${SCHEMA}.entries WHERE ${inTables(family)} AND ${later} AND run IS DISTINCT FROM $1 ORDER BY relid, xid LIMIT 1`;
      if ((await this.rows(sql, [run])).length > 0) written.push(name);
    }
    return written;
  }

  at(mark: string): Pick<SourceReader, "catalog" | "scan"> {
    const { now } = this;
    const scan = async (name: string, { filter, query }: Slice = {}): Promise<Scan> => {
      const present = await now.scan(name, { filter });
      const table = this.tableNamed(name);
      const { later, loss } = momentOf(mark, this.survey);
      if (loss !== undefined || query !== undefined) throw unreadable(`${loss ?? "a query reads only the present"}.`);
      const cuts = `SELECT FROM ${SCHEMA}.entries WHERE run IS NOT NULL AND operation = 'TRUNCATE' AND ${inTables(table.family)} AND ${later}`;
      if ((await this.rows(cuts, [])).length > 0)
        throw unreadable(`${name} was truncated since, so its earlier rows are not known.`);
      // No index helps with entries, so each would be held against every value of a long filter.
      const values =
        filter?.flat().reduce((sum, term) => sum + (term.operator === "in" ? term.values.length : 1), 0) ?? 0;
      const narrow = values <= LONGEST_FILTER ? filter : undefined;
      const images = (side: ImageSide) => {
        const sql = imagesSql(table, side, `${SCHEMA}.entries`, `${later} AND ${mayMeet(table, side, narrow)}`);
        return now.scan(name, { filter: narrow, query: { text: [sql], values: [] } });
      };
      return rewound(name, present, images, narrow === filter);
    };
    return { catalog: now.catalog, scan };
  }

  readonly past: PastRuns = {
    list: async ({ from, to }) => {
      const rows = await this.rows<[string, string, string]>(RUNS, [this.agents, from ?? null, to ?? null]);
      return rows.map(([run, first, last]) => ({ run, from: first, to: last }));
    },
    marksOf: (run, period) => pastMarks(this.session, run, period).catch((error) => Promise.reject(explained(error))),
  };

  sample(name: string, rows: number): Promise<Scan> {
    return this.now.scan(name, {
      query: { text: [`SELECT * FROM ${this.tableNamed(name).from} LIMIT ${rows}`], values: [] },
    });
  }

  close(): Promise<void> {
    return this.now.close();
  }

  private get agents(): string {
    return JSON.stringify(this.survey.agents);
  }

  private async rows<Row extends string[]>(sql: string, params: readonly (string | null)[]): Promise<Row[]> {
    return (await this.session.query<Row>(sql, params).catch((error) => Promise.reject(explained(error)))).rows;
  }

  private async writesTo(table: RecordedTable, run: string, during: string): Promise<[bigint, Write][]> {
    const sides = (["before", "after"] as const).map((side) => imagesSql(table, side, "own"));
    // Found first and by themselves, so that other people's entries for the table are not gone through.
    const text = [
      `WITH own AS MATERIALIZED (SELECT * FROM ${SCHEMA}.entries WHERE run IS NOT NULL AND ${during} AND run = `,
      " AND role IN (SELECT json_array_elements_text(",
      `))) ${sides.join(" UNION ALL ")}`,
    ];
    const scan = await this.now.scan(table.name, { query: { text, values: [run, this.agents] } });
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

  private describe([kind, oid, , role, run]: Tagged): string {
    const table = this.tableWith(oid)?.name ?? "a table";
    if (kind === "truncated") return `${table} was truncated meanwhile, which leaves no entry of its rows`;
    if (kind === "stranger")
      return `${role} wrote to ${table} in this run's name, and is not the agent's role. Have every tool connect as that`;
    if (run?.startsWith("donewhen:"))
      return `${role} wrote to ${table} through a pooler that may hand one client's run id to the next. Run ALTER ROLE ${role} SET application_name = 'agent', and restart the pooler`;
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

function explained(error: unknown): DonewhenError {
  return error instanceof DonewhenError ? error : unreadable(explainPostgres(error));
}
