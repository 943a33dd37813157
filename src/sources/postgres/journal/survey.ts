import { createHash } from "node:crypto";
import { groupBy } from "../../../core/values/index.ts";
import { quoteName } from "../../../io/index.ts";
import { unreadable } from "../../unreadable.ts";
import type { PostgresSession } from "../session.ts";
import {
  AFTER_DELETE,
  AFTER_ROW_WRITE,
  AFTER_TRUNCATE,
  AFTER_UPDATE_OR_TRUNCATE,
  agentsSql,
  bodySql,
  isIntactSql,
  PLACE,
  RECORD_PRUNING,
  RECORD_WRITE,
  SCHEMA,
  UNCONDITIONAL,
  USER_TABLES,
  VERSION,
} from "./objects.ts";

/** What the catalogue says of the journal. */
export interface Survey {
  readonly snapshot: string;
  /** Differs if anything has happened that could have kept a write out of the journal, even if it was put right since. */
  readonly fingerprint: string;
  readonly agents: readonly string[];
  /** How often entries have been removed. */
  readonly prunings: number;
  /** The last transactions of which entries were removed, and could not be written. */
  readonly pruned: bigint;
  readonly lost: bigint;
  /** By the oid of each table whose writes are all recorded: itself, and its partitions. */
  readonly families: ReadonlyMap<string, readonly SurveyedTable[]>;
  /**
   * What the fingerprint is made of: by name, the numbers of the transactions that last changed it. These show that a
   * trigger was disabled, even after it is enabled again.
   */
  readonly parts: readonly Pick<SurveyedTable, "name" | "changedBy">[];
}

export interface SurveyedTable {
  readonly oid: string;
  readonly root: string;
  /** As SQL spells it, with its schema. */
  readonly name: string;
  readonly columns: readonly (readonly [name: string, type: string])[];
  readonly changedBy: readonly string[];
  /** What else must stay as it is. */
  readonly stamp: string;
  readonly isRecorded: boolean;
  readonly isWritable: boolean;
}

export const MEND = "To mend it, apply the output of `donewhen journal sql CONTRACT` as the tables' owner.";

const OURS = `(SELECT oid FROM pg_namespace WHERE nspname = '${SCHEMA}')`;
const FIRES = `t.tgenabled = 'A' AND ${UNCONDITIONAL}`;

const ACCESS = `
  SELECT current_user, EXISTS (SELECT FROM pg_roles WHERE rolname = $1), count(*),
    bool_and(has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT'))
  FROM pg_class WHERE relnamespace = ${OURS} AND relname IN ('entries', 'state', 'lost')`;

// $1 is the agent's role. `reach` holds every role that an agent can become.
const JOURNAL = `
  WITH agents (name) AS MATERIALIZED (${agentsSql("$1")}),
  reach AS MATERIALIZED (SELECT r.* FROM pg_roles r WHERE EXISTS (SELECT FROM agents WHERE pg_has_role(name, r.oid, 'MEMBER'))),
  own AS MATERIALIZED (SELECT xmin, oid, relname, relkind, relowner, relrowsecurity OR relhasrules AS is_filtered FROM pg_class
    WHERE oid IN ('${SCHEMA}.entries'::regclass, '${SCHEMA}.state'::regclass, '${SCHEMA}.lost'::regclass)),
  functions AS MATERIALIZED (
    SELECT p.xmin, p.oid, proowner, CASE proname
      WHEN '${RECORD_WRITE.name}' THEN ${isIntactSql(RECORD_WRITE, bodySql("$2", "s.agents"))} ELSE ${isIntactSql(RECORD_PRUNING, "$3")} END AS is_intact
    FROM pg_proc p, ${SCHEMA}.state s WHERE pronamespace = ${OURS} AND proname IN ('${RECORD_WRITE.name}', '${RECORD_PRUNING.name}')),
  guards AS MATERIALIZED (SELECT xmin, tgtype, ${FIRES} AND tgfoid IN (SELECT oid FROM functions) AS fires
    FROM pg_trigger t WHERE tgrelid = '${SCHEMA}.entries'::regclass)
  SELECT json_build_object(
    'snapshot', pg_current_snapshot()::text, 'version', version, 'place', place, 'isInPlace', place = ${PLACE},
    'prunings', prunings, 'pruned', pruned::text, 'lost', (SELECT last_value::text FROM ${SCHEMA}.lost),
    'agents', ARRAY(SELECT name FROM agents), 'knowsAgents', agents @> ARRAY(SELECT name FROM agents),
    'isIntact', (SELECT count(*) = 2 FROM functions WHERE is_intact) AND NOT EXISTS (SELECT FROM own WHERE is_filtered)
      AND (SELECT count(DISTINCT tgtype) = 2 FROM guards WHERE fires AND tgtype IN (${AFTER_DELETE}, ${AFTER_UPDATE_OR_TRUNCATE})),
    'changedBy', ARRAY(SELECT xmin::text FROM functions UNION SELECT xmin::text FROM guards
      UNION SELECT xmin::text FROM own WHERE relkind = 'S' UNION SELECT xmin::text FROM pg_namespace WHERE oid = ${OURS} ORDER BY 1),
    'power', (SELECT json_build_array(rolname, power) FROM reach r, LATERAL (SELECT CASE
        WHEN rolsuper THEN 'is a superuser'
        WHEN rolcreaterole AND current_setting('server_version_num')::int < 160000 THEN 'may create roles, and so join any'
        WHEN rolname IN ('pg_execute_server_program', 'pg_write_server_files') THEN 'may write the server''s files'
        WHEN r.oid IN (SELECT relowner FROM own UNION SELECT proowner FROM functions
          UNION SELECT nspowner FROM pg_namespace WHERE oid = ${OURS}) THEN 'owns the journal'
        WHEN EXISTS (SELECT FROM own WHERE CASE relkind WHEN 'S' THEN has_sequence_privilege(r.oid, own.oid, 'USAGE, UPDATE')
            ELSE has_table_privilege(r.oid, own.oid, 'DELETE, TRUNCATE, TRIGGER') OR has_any_column_privilege(r.oid, own.oid, 'INSERT, UPDATE') END)
          OR EXISTS (SELECT FROM functions f WHERE has_function_privilege(r.oid, f.oid, 'EXECUTE')) THEN 'may write to the journal'
        ELSE (SELECT 'owns the table ' || c.oid::regclass FROM ${USER_TABLES} AND c.relowner = r.oid LIMIT 1)
      END AS power) powers WHERE power IS NOT NULL ORDER BY rolname <> $1 LIMIT 1),
    'relations', ARRAY(SELECT json_build_object(
        'oid', c.oid, 'root', coalesce(pg_partition_root(c.oid)::oid, c.oid), 'name', format('%I.%I', n.nspname, c.relname),
        'columns', a.columns, 'stamp', concat_ws(' ', c.relpersistence, CASE WHEN t.truncates IS NOT TRUE THEN c.relfilenode END),
        'changedBy', a.xmins || t.xmins || ARRAY(SELECT xmin::text FROM pg_inherits WHERE inhrelid = c.oid ORDER BY 1)
          || CASE WHEN t.truncates IS NOT TRUE THEN ARRAY[c.xmin::text] END,
        'isRecorded', c.relkind <> 'f' AND t.records AND (t.truncates OR c.relispartition AND t.truncates IS NULL) IS TRUE,
        'isWritable', EXISTS (SELECT FROM reach r WHERE has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')
          OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE')))
      FROM (SELECT c.xmin, c.* FROM ${USER_TABLES}) c JOIN pg_namespace n ON n.oid = c.relnamespace,
      LATERAL (SELECT array_agg(DISTINCT xmin::text) AS xmins,
          coalesce(json_agg(json_build_array(attname, atttypid) ORDER BY attnum) FILTER (WHERE NOT attisdropped), '[]') AS columns
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0) a,
      LATERAL (SELECT array_agg(DISTINCT xmin::text) AS xmins, bool_or(${FIRES}) FILTER (WHERE tgtype = ${AFTER_TRUNCATE}) AS truncates,
          count(*) FILTER (WHERE tgtype <> ${AFTER_TRUNCATE}) = 1 AND bool_or(tgtype = ${AFTER_ROW_WRITE} AND ${FIRES}) AS records
        FROM pg_trigger t WHERE tgrelid = c.oid AND tgfoid = to_regproc('${SCHEMA}.${RECORD_WRITE.name}')) t
      ORDER BY c.oid))
  FROM ${SCHEMA}.state`;

interface Found extends Pick<Survey, "snapshot" | "agents" | "prunings"> {
  readonly version: number;
  readonly place: string;
  readonly isInPlace: boolean;
  readonly pruned: string;
  readonly lost: string;
  readonly knowsAgents: boolean;
  readonly isIntact: boolean;
  readonly changedBy: readonly string[];
  readonly power: readonly [role: string, what: string] | null;
  readonly relations: readonly SurveyedTable[];
}

/** Throws unless the journal records every write that the role can make, and every write to a table that `isNeeded`. */
export async function surveyJournal(
  session: PostgresSession,
  role: string,
  isNeeded: (oid: string) => boolean,
): Promise<Survey> {
  await requireAccess(session, role);
  const { rows } = await session.query<[string]>(JOURNAL, [role, RECORD_WRITE.body, RECORD_PRUNING.body]);
  if (rows[0] === undefined) throw notWhole("its table state is empty");
  const found: Found = JSON.parse(rows[0][0]);
  refuseFaults(found, role);
  const families = groupBy(found.relations, ({ root }) => root);
  for (const [root, family] of families) {
    const hole = family.find(({ isRecorded }) => !isRecorded);
    if (hole === undefined) continue;
    if (isNeeded(root) || family.some(({ isWritable }) => isWritable))
      throw notWhole(`table ${hole.name} is new, or its trigger was disabled or changed`);
    families.delete(root);
  }
  const parts = [{ name: "the journal itself", changedBy: found.changedBy }, ...found.relations];
  const stamps = found.relations.map(({ oid, name, stamp, changedBy }) => [oid, name, stamp, changedBy]);
  const fingerprint = createHash("sha256").update(JSON.stringify([found.place, found.changedBy, stamps]));
  return {
    snapshot: found.snapshot,
    fingerprint: fingerprint.digest("base64url"),
    agents: found.agents,
    prunings: found.prunings,
    pruned: BigInt(found.pruned),
    lost: BigInt(found.lost),
    families,
    parts,
  };
}

async function requireAccess(session: PostgresSession, role: string): Promise<void> {
  const [reader = "", hasRole, parts, mayRead] = (await session.query<string[]>(ACCESS, [role])).rows[0] ?? [];
  if (hasRole !== "t")
    throw unreadable(`there is no role "${role}". Create it, or name the agent's role under journal.`);
  if (parts === "0") throw unreadable(`the journal is not installed. ${MEND.replace("mend", "install")}`);
  if (parts !== "3") throw notWhole("one of its tables is gone");
  if (mayRead === "t") return;
  const to = `TO ${quoteName(reader)};`;
  const grant = `GRANT USAGE ON SCHEMA ${SCHEMA} ${to} GRANT SELECT ON ${SCHEMA}.entries, ${SCHEMA}.state, ${SCHEMA}.lost ${to}`;
  throw unreadable(`${reader} may not read the journal. As its owner, run: ${grant}`);
}

function refuseFaults({ version, power, isInPlace, isIntact, knowsAgents }: Found, role: string): void {
  if (version > VERSION) throw unreadable(`the journal has version ${version}, which needs a later donewhen.`);
  if (version < VERSION) throw notWhole(`it has version ${version}, and this donewhen reads ${VERSION}`);
  if (power !== null) {
    const [holder, what] = power;
    const who = holder === role ? `the role ${role}` : `the role ${role} can act as ${holder}, which`;
    throw unreadable(`${who} ${what}, so the agent could forge or erase entries. Give it a role without that right.`);
  }
  if (!isInPlace) throw notWhole("it was restored from a dump, or its entries were dropped");
  if (!isIntact) throw notWhole("its functions or their triggers are not as they were installed");
  if (!knowsAgents) throw notWhole(`it was not installed for the role ${role}, or that has a new member`);
}

function notWhole(why: string): Error {
  return unreadable(`the journal is not whole: ${why}. ${MEND}`);
}
