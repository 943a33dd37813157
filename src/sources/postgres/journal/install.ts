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
  type TriggerFunction,
  UNCONDITIONAL,
  USER_TABLES,
  VERSION,
} from "./objects.ts";

/**
 * SQL that installs the journal, or upgrades and mends it. It leaves alone whatever is right already, because to
 * replace a trigger is a gap for every open run. `readers` are the roles that donewhen connects as.
 */
export function installSql(role: string, readers: readonly string[]): string {
  const header = `-- donewhen's journal, version ${VERSION}. Apply it as the owner of the tables, and again after adding a table.
-- Remove old entries with: SELECT ${SCHEMA}.prune('7 days');`;
  const variables = `
  agent text := ${literal(role)};
  readers text[] := ARRAY[${readers.map(literal).join(", ")}]::text[];
  is_new boolean := pg_catalog.to_regclass('${SCHEMA}.entries') IS NULL;
  known text[];
  is_there boolean;
  body text;
  item record;
  found_trigger record;`;
  return `${header}\n${asOneStatement(variables, "SHARE ROW EXCLUSIVE", [TABLES, functionSql(RECORD_WRITE), functionSql(RECORD_PRUNING), PRUNE, RIGHTS, TRIGGERS])}`;
}

export function removeSql(): string {
  const header = "-- Removes donewhen's journal: its triggers, its functions and all its entries.";
  return `${header}\n${asOneStatement("", "ACCESS EXCLUSIVE", [REMOVAL])}`;
}

/**
 * One statement is all or nothing in any tool. It gives its locks up and starts again sooner than the server looks
 * for a deadlock, in which the application's transaction might be the one to fail. The table that was `busy` is then
 * locked first, which soon leads to the order in which the application takes them.
 */
function asOneStatement(variables: string, lock: string, steps: readonly string[]): string {
  return `DO $donewhen$
DECLARE${variables}
  busy regclass;
  first regclass[] := '{}';
  old_timeout text := pg_catalog.current_setting('lock_timeout');
  old_path text := pg_catalog.current_setting('search_path');
  old_messages text := pg_catalog.current_setting('client_min_messages');
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  SET LOCAL lock_timeout = '200ms';
  SET LOCAL client_min_messages = warning;
  FOR attempt IN 1..50 LOOP BEGIN
    FOREACH busy IN ARRAY first LOOP EXECUTE format('LOCK ONLY %s IN ${lock} MODE', busy); END LOOP;${steps.join("\n")}
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 50 THEN RAISE 'donewhen: a long transaction holds a table, so nothing was changed. Try again when it has ended.'; END IF;
    IF busy IS NOT NULL THEN first := busy || array_remove(first, busy); END IF;
    PERFORM pg_sleep(0.2);
  END; END LOOP;
  PERFORM set_config('lock_timeout', old_timeout, true), set_config('search_path', old_path, true),
    set_config('client_min_messages', old_messages, true);
END
$donewhen$;`;
}

const REMOVAL = `
    FOR busy IN SELECT DISTINCT tgrelid FROM pg_trigger WHERE tgfoid = to_regproc('${SCHEMA}.${RECORD_WRITE.name}') LOOP
      EXECUTE format('LOCK ONLY %s IN ACCESS EXCLUSIVE MODE', busy);
    END LOOP;
    DROP SCHEMA IF EXISTS ${SCHEMA} CASCADE;`;

const TABLES = `
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = agent) THEN
      RAISE 'donewhen: there is no role "%". Create it for the agent, and apply this again.', agent;
    END IF;
    IF to_regnamespace('${SCHEMA}') IS NULL THEN CREATE SCHEMA ${SCHEMA}; END IF;
    IF (SELECT rolname FROM pg_roles, pg_namespace n WHERE nspname = '${SCHEMA}' AND pg_roles.oid = nspowner) = agent THEN
      RAISE 'donewhen: "%" would own the journal, and so could forge it. Give the agent a role that owns nothing.', agent;
    END IF;
    CREATE TABLE IF NOT EXISTS ${SCHEMA}.state (
      version integer PRIMARY KEY,
      agents text[] NOT NULL,
      place text,
      since timestamptz, -- every later entry is still there
      prunings bigint NOT NULL,
      pruned xid8 NOT NULL -- the last transaction of which entries have been removed
    );
    IF EXISTS (SELECT FROM ${SCHEMA}.state WHERE version > ${VERSION}) THEN
      RAISE 'donewhen: the journal is newer than this SQL. Print it again with a later donewhen.';
    END IF;
    CREATE SEQUENCE IF NOT EXISTS ${SCHEMA}.lost; -- the last transaction of which an entry could not be written
    CREATE TABLE IF NOT EXISTS ${SCHEMA}.entries (
      id bigint GENERATED ALWAYS AS IDENTITY,
      xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
      at timestamptz NOT NULL DEFAULT clock_timestamp(),
      relid regclass NOT NULL,
      operation text, -- this and the next two are null for other people's writes
      role text,
      run text, -- empty for a truncation, or an agent's write that names no run
      before text,
      after text
    );
    IF to_regclass('${SCHEMA}.entries_by_table') IS NULL THEN
      CREATE INDEX entries_by_table ON ${SCHEMA}.entries (relid, xid);
    END IF;
    IF to_regclass('${SCHEMA}.entries_of_agents') IS NULL THEN
      CREATE INDEX entries_of_agents ON ${SCHEMA}.entries (xid) WHERE run IS NOT NULL;
    END IF;
    IF EXISTS (SELECT FROM pg_class WHERE oid = '${SCHEMA}.entries'::regclass AND (relrowsecurity OR relreplident <> 'f')) THEN
      ALTER TABLE ${SCHEMA}.entries DISABLE ROW LEVEL SECURITY, REPLICA IDENTITY FULL;
    END IF;
    INSERT INTO ${SCHEMA}.state SELECT ${VERSION}, '{}', NULL, NULL, 0, '0' WHERE NOT EXISTS (SELECT FROM ${SCHEMA}.state);
    IF (SELECT place FROM ${SCHEMA}.state) IS DISTINCT FROM ${PLACE} THEN
      TRUNCATE ${SCHEMA}.entries;
      PERFORM setval('${SCHEMA}.lost', 1);
      UPDATE ${SCHEMA}.state SET place = ${PLACE}, since = clock_timestamp(), pruned = '0';
    END IF;
    known := ARRAY(SELECT unnest(agents) FROM ${SCHEMA}.state UNION ${agentsSql("agent")} ORDER BY 1);
    UPDATE ${SCHEMA}.state SET version = ${VERSION}, agents = known;`;

function functionSql(wanted: TriggerFunction): string {
  const settings = wanted.settings.map((setting) => `SET ${setting.replace("=", " = ")}`).join(" ");
  return `
    body := ${bodySql(`$body$${wanted.body}$body$`, "known")};
    IF NOT EXISTS (SELECT FROM pg_proc p WHERE p.oid = to_regprocedure('${SCHEMA}.${wanted.name}()') AND ${isIntactSql(wanted, "body")}) THEN
      EXECUTE 'CREATE OR REPLACE FUNCTION ${SCHEMA}.${wanted.name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
        ${settings} SET lc_monetary FROM CURRENT AS ' || quote_literal(body);
    END IF;`;
}

const PRUNE = `
    CREATE OR REPLACE FUNCTION ${SCHEMA}.prune(keep interval) RETURNS bigint LANGUAGE sql
    SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s' AS $body$
      WITH gone AS (DELETE FROM ${SCHEMA}.entries WHERE at < now() - keep RETURNING 1) SELECT count(*) FROM gone
    $body$;`;

const IN_JOURNAL = `'${SCHEMA}'::regnamespace`;

// Entries hold the rows of every table, so the first install also takes back the SELECT that default privileges give.
const RIGHTS = `
    FOR item IN
      SELECT DISTINCT kind, name, privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
      FROM (
        SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, oid::regclass::text, relowner, relacl
        FROM pg_class WHERE relnamespace = ${IN_JOURNAL}
        UNION ALL SELECT 'FUNCTION', oid::regprocedure::text, proowner, coalesce(proacl, acldefault('f', proowner))
        FROM pg_proc WHERE pronamespace = ${IN_JOURNAL}
      ) objects (kind, name, owner, acl), aclexplode(acl)
      WHERE grantee <> owner AND (is_new OR privilege_type <> 'SELECT')
    LOOP
      EXECUTE format('REVOKE %s ON %s %s FROM %s CASCADE', item.privilege_type, item.kind, item.name, item.grantee);
    END LOOP;
    FOR item IN SELECT rolname FROM pg_roles WHERE rolname = ANY (readers) AND NOT (has_schema_privilege(oid, '${SCHEMA}', 'USAGE')
      AND has_table_privilege(oid, '${SCHEMA}.entries', 'SELECT') AND has_table_privilege(oid, '${SCHEMA}.state', 'SELECT')
      AND has_sequence_privilege(oid, '${SCHEMA}.lost', 'SELECT'))
    LOOP
      EXECUTE format('GRANT USAGE ON SCHEMA ${SCHEMA} TO %I', item.rolname);
      EXECUTE format('GRANT SELECT ON ${SCHEMA}.entries, ${SCHEMA}.state, ${SCHEMA}.lost TO %I', item.rolname);
    END LOOP;`;

// A partition takes its row trigger from its table, later ones too. The name holds the table's number so that a
// journaled table can still be attached to another, and starts with 0 to fire before the application's own triggers.
const TRIGGERS = `
    FOR item IN
      SELECT c.oid::regclass AS name, c.relispartition AND type = ${AFTER_ROW_WRITE} AS inherits, type, events, '${RECORD_WRITE.name}' AS calls,
        pg_has_role(c.relowner, 'USAGE') AS is_ours, (SELECT count(*) FROM pg_partition_ancestors(c.oid)) AS depth
      FROM (VALUES (${AFTER_ROW_WRITE}, 'INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW'), (${AFTER_TRUNCATE}, 'TRUNCATE ON %s')) kinds (type, events),
        ${USER_TABLES} AND c.relkind <> 'f'
      UNION ALL SELECT '${SCHEMA}.entries', false, *, '${RECORD_PRUNING.name}', true, 0
      FROM (VALUES (${AFTER_DELETE}, 'DELETE ON %s REFERENCING OLD TABLE AS gone'), (${AFTER_UPDATE_OR_TRUNCATE}, 'UPDATE OR TRUNCATE ON %s')) kinds
      ORDER BY depth, name, type
    LOOP
      IF NOT item.is_ours THEN
        IF item.type = ${AFTER_ROW_WRITE} THEN RAISE WARNING 'donewhen: % has another owner, and is left as it is', item.name; END IF;
        CONTINUE;
      END IF;
      busy := item.name;
      is_there := item.inherits;
      FOR found_trigger IN
        SELECT tgname, tgparentid <> 0 AS is_inherited, tgtype = item.type AND ${UNCONDITIONAL} AS is_right
        FROM pg_trigger t WHERE tgrelid = item.name AND tgfoid = ('${SCHEMA}.' || item.calls)::regproc
          AND (tgtype = item.type OR item.type = ${AFTER_ROW_WRITE} AND tgtype <> ${AFTER_TRUNCATE})
      LOOP
        CONTINUE WHEN found_trigger.is_inherited;
        IF is_there OR NOT found_trigger.is_right THEN EXECUTE format('DROP TRIGGER %I ON %s', found_trigger.tgname, item.name);
        ELSE is_there := true; END IF;
      END LOOP;
      IF NOT is_there THEN
        body := format('0_donewhen_%s_%s', item.name::oid, item.type);
        IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = item.name AND tgname = body) THEN
          EXECUTE format('DROP TRIGGER %I ON %s', body, item.name);
        END IF;
        EXECUTE format('CREATE TRIGGER %I AFTER ' || item.events || ' EXECUTE FUNCTION ${SCHEMA}.%I()', body, item.name, item.calls);
      END IF;
      -- ALWAYS, so that it also records under session_replication_role = replica.
      FOR found_trigger IN
        SELECT tgname FROM pg_trigger WHERE tgrelid = item.name AND tgfoid = ('${SCHEMA}.' || item.calls)::regproc AND tgenabled <> 'A'
      LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', item.name, found_trigger.tgname);
      END LOOP;
    END LOOP;`;

/** Only plain letters stay as they are, so that no name can end the string, the quoted block or a line. */
function literal(text: string): string {
  if (/^\w*$/.test(text)) return `'${text}'`;
  return `E'${text.replace(/\W/gu, (mark) => `\\U${(mark.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`)}'`;
}
