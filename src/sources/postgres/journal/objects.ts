// What the SQL that installs the journal and the reader that checks it must agree on.

export const SCHEMA = "donewhen_journal";
export const VERSION = 1;

/** The first key of the advisory lock by which an agent's open transaction shows. It spells "done". */
export const LOCK_CLASS = 0x646f6e65;
export const RUN_ID = "^run-[0-9a-f]{12}$";

/** A function that triggers call. It runs with the rights of the journal's owner. */
export interface TriggerFunction {
  readonly name: string;
  readonly settings: readonly string[];
  /** `@agents` stands for the names of the agents' roles. */
  readonly body: string;
}

const SAFE_PATH = "search_path=pg_catalog, pg_temp";

export const RECORD_WRITE: TriggerFunction = {
  name: "record_write",
  // The writer's own settings would change how a row is spelt: a float would lose digits.
  settings: [SAFE_PATH, "DateStyle=iso", "IntervalStyle=iso_8601", "extra_float_digits=3", "lock_timeout=500"],
  body: `
BEGIN
  -- Most writes are nobody's run, and cost only this one test and their entry.
  IF session_user = ANY (@agents) OR current_setting('role') = ANY (@agents) OR TG_OP = 'TRUNCATE'
    OR current_setting('donewhen.run', true) <> '' OR starts_with(current_setting('application_name'), 'donewhen:')
    OR current_setting('donewhen.locked', true) = 'on' THEN
    DECLARE
      writer text := CASE WHEN session_user = ANY (@agents) OR current_setting('role') = 'none'
        THEN session_user ELSE current_setting('role') END;
      tag text := coalesce(current_setting('donewhen.run', true), '');
    BEGIN
      -- A transaction waits for a locked journal once, and not for each of its rows.
      IF current_setting('donewhen.locked', true) = 'on' THEN RAISE lock_not_available; END IF;
      IF tag = '' AND starts_with(current_setting('application_name'), 'donewhen:') THEN
        -- PgBouncer leaves one client's name to the next that has none, unless the connection began with a name to go back
        -- to. Without that the prefix stays, so the tag is no run's id. It is kept for the transaction: pg_settings is slow.
        SELECT set_config('donewhen.run', CASE reset_val WHEN '' THEN setting ELSE substr(setting, 10) END, true) INTO tag
        FROM pg_settings WHERE name = 'application_name';
      END IF;
      PERFORM pg_try_advisory_xact_lock_shared(${LOCK_CLASS}, hashtext(CASE WHEN tag ~ '${RUN_ID}' THEN tag ELSE writer END));
      INSERT INTO ${SCHEMA}.entries (relid, operation, role, run, before, after)
      VALUES (TG_RELID, TG_OP, writer, left(tag, 200), textin(record_out(OLD)), textin(record_out(NEW)));
    END;
  ELSE
    INSERT INTO ${SCHEMA}.entries (relid, before, after) VALUES (TG_RELID, textin(record_out(OLD)), textin(record_out(NEW)));
  END IF;
  RETURN NULL;
EXCEPTION WHEN OTHERS THEN
  -- The write goes ahead, and the loss is noted in a sequence, which no lock on a table holds up.
  RAISE WARNING 'donewhen: a write to % was not journaled: %', TG_TABLE_NAME, SQLERRM;
  IF SQLSTATE = '55P03' THEN PERFORM set_config('donewhen.locked', 'on', true); END IF;
  BEGIN
    PERFORM setval('${SCHEMA}.lost', greatest(last_value, pg_current_xact_id()::text::bigint)) FROM ${SCHEMA}.lost;
  EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'donewhen: the loss was not noted: %', SQLERRM;
  END;
  RETURN NULL;
END`,
};

/** Entries may be removed in any way, by hand too, and a reader still learns how far that went. */
export const RECORD_PRUNING: TriggerFunction = {
  name: "record_pruning",
  settings: [SAFE_PATH],
  body: `
BEGIN
  IF TG_OP <> 'DELETE' THEN
    UPDATE ${SCHEMA}.state SET prunings = prunings + 1, since = clock_timestamp(), pruned = pg_current_xact_id();
    RETURN NULL;
  END IF;
  UPDATE ${SCHEMA}.state SET prunings = prunings + 1, since = greatest(since, (SELECT max(at) FROM gone)),
    pruned = greatest(pruned, (SELECT xid FROM gone ORDER BY xid DESC LIMIT 1));
  -- What is left of a run must not pass for all of it.
  INSERT INTO ${SCHEMA}.entries (xid, at, relid, operation, role, run)
  SELECT DISTINCT ON (run) xid, at, relid, 'PRUNE', role, run FROM ${SCHEMA}.entries
  WHERE run <> '' AND run IN (SELECT run FROM gone WHERE run <> '') ORDER BY run, id DESC;
  RETURN NULL;
END`,
};

/** `pg_trigger.tgtype` of the triggers that the journal needs. */
export const AFTER_ROW_WRITE = 29;
export const AFTER_TRUNCATE = 32;
export const AFTER_DELETE = 8;
export const AFTER_UPDATE_OR_TRUNCATE = 48;

/** The tables and partitions that hold users' rows, as `c`, with their schemas as `n`. */
export const USER_TABLES = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE (c.relkind IN ('r', 'p') OR c.relkind = 'f' AND c.relispartition)
      AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '${SCHEMA}')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`;

/** A restored dump has other transactions' numbers in its entries, and this tells it from the original. */
export const PLACE = `(SELECT oid FROM pg_database WHERE datname = current_database()) || ' ' || '${SCHEMA}.entries'::regclass::oid`;

/** The names of a role and of the logins that work with its rights, other than the journal's keepers. */
export function agentsSql(role: string): string {
  return `SELECT m.rolname::text FROM pg_roles r, pg_roles m, pg_namespace j
    WHERE r.rolname = ${role} AND j.nspname = '${SCHEMA}' AND (m.oid = r.oid
      OR m.rolcanlogin AND pg_has_role(m.oid, r.oid, 'USAGE') AND NOT pg_has_role(m.oid, j.nspowner, 'MEMBER'))`;
}

export function bodySql(body: string, agents: string): string {
  return `replace(${body}, '@agents', quote_literal(${agents}) || '::text[]')`;
}

/** Whether the function `p` is as it was installed. */
export function isIntactSql({ settings }: TriggerFunction, body: string): string {
  return `p.prosrc = ${body} AND p.prosecdef AND p.proconfig @> ARRAY[${settings.map((setting) => `'${setting}'`).join(", ")}]`;
}

/** Whether the trigger `t` fires for every write of its kind. */
export const UNCONDITIONAL = "t.tgqual IS NULL AND t.tgattr = '' AND t.tgconstraint = 0";
