import { unreadable } from "../unreadable.ts";
import { meetsRowSecurity } from "./connection.ts";
import type { PostgresSession } from "./session.ts";

const LOCKED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'";
const LAGGING = "may not yet have the primary's last writes";

const DATABASE = `
  SELECT pg_is_in_recovery(), EXISTS (SELECT FROM pg_subscription_rel),
    EXISTS (SELECT FROM pg_proc WHERE oid >= 16384 AND array_to_string(proconfig, ' ') ~* 'row_security=(on|t|y|1)')`;
const SUBSCRIBED = `SELECT srrelid::regclass FROM pg_subscription_rel WHERE srrelid IN (${LOCKED})`;

// Each table with row security that the last statement read, and whether a role in whose name it may have done so is
// shown less than all. $1 is the table where it read just that one: then no view, function or partition is involved.
// A view reads as its owner unless it is `security_invoker`, so owners count among those roles.
const SECURED = `
  WITH locked AS (SELECT * FROM pg_class WHERE CASE WHEN $1::oid IS NULL THEN oid IN (${LOCKED}) ELSE oid = $1 END),
  readers AS (
    SELECT oid FROM pg_roles WHERE NOT rolsuper AND NOT rolbypassrls AND (rolname = current_user OR ($1 IS NULL AND (
      oid IN (SELECT relowner FROM locked WHERE relkind = 'v') OR oid IN (SELECT proowner FROM pg_proc WHERE prosecdef))))
  )
  SELECT c.oid::regclass, EXISTS (
    SELECT FROM readers r WHERE (c.relforcerowsecurity OR NOT pg_has_role(r.oid, c.relowner, 'USAGE')) AND (
      SELECT bool_or(polpermissive AND shows_all) AND bool_and(polpermissive OR shows_all)
      FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true' AS shows_all) q
      WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
        AND EXISTS (SELECT FROM unnest(polroles) g WHERE CASE g WHEN 0 THEN true ELSE pg_has_role(r.oid, g, 'USAGE') END)
    ) IS NOT TRUE)
  FROM locked c WHERE c.relrowsecurity ORDER BY 2 DESC, 1`;

/** Runs a read, and throws unless that has seen every row as it now is. `table` is its oid, if it reads one plain table. */
export type CompleteRead = <Item>(read: () => AsyncIterable<Item>, table?: string) => AsyncGenerator<Item>;

// Finds a table whose file has changed since the snapshot began: pg_class is read as of the snapshot, while
// pg_relation_filenode gives the present. Indexes, which pg_get_indexdef tells apart, hold no rows and are left out.
const REWRITTEN = `
  SELECT l.relation::regclass FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
  WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND pg_get_indexdef(l.relation) IS NULL
    AND (c.oid IS NULL OR (c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))))`;

/**
 * Guards against the ways in which PostgreSQL gives fewer or older rows without an error: row-level security, a standby
 * and a subscription. A copy cannot show that it has caught up with its primary, so it is refused.
 */
export async function completeReads(session: PostgresSession): Promise<CompleteRead> {
  const [isStandby, subscribes, overridesSetting] =
    (await session.query(DATABASE)).rows[0]?.map((flag) => flag === "t") ?? [];
  if (isStandby) throw unreadable(`the server is a standby, which ${LAGGING}. Point the URL at the primary.`);

  async function refuseFiltered(table: string | undefined, refusal?: unknown): Promise<void> {
    const [secured] = await session.inspectLocks<[string, string]>(SECURED, [table ?? null]);
    // The server met a policy that this snapshot is too old to show.
    if (secured === undefined && refusal !== undefined) throw refusal;
    if (secured?.[1] === "t") throw hiddenRows(secured[0]);
  }

  return async function* (read, table) {
    let hasBegun = false;
    try {
      await session.restart({ rowSecurity: false });
      for await (const item of read()) {
        hasBegun = true;
        yield item;
      }
      if (overridesSetting && table === undefined) await refuseFiltered(table);
    } catch (error) {
      if (hasBegun || !meetsRowSecurity(error)) throw error;
      // A policy applies, and may be one that shows every row. The statement's locks tell which tables it read.
      await session.restart({ rowSecurity: true });
      yield* read();
      await refuseFiltered(table, error);
    }
    const [subscribed] = subscribes ? await session.inspectLocks<[string]>(SUBSCRIBED) : [];
    if (subscribed === undefined) return;
    const fix = "Read it from its publisher, or leave it out of `tables`.";
    throw unreadable(`table ${subscribed[0]} is the copy of a subscription, which ${LAGGING}. ${fix}`);
  };
}

function hiddenRows(table: string): Error {
  const fix = "Give the role that reads it BYPASSRLS, or a policy USING (true) and no restrictive one.";
  return unreadable(`row-level security may hide rows of table ${table}. ${fix}`);
}

/** To an older snapshot, a table that was since truncated, rewritten or replaced looks empty, without any error. */
export async function refuseRewritten(session: PostgresSession): Promise<void> {
  const [rewritten] = await session.inspectLocks<[string]>(REWRITTEN);
  if (rewritten === undefined) return;
  throw unreadable(`table ${rewritten[0]} was truncated or rewritten during the read. Try again.`);
}
