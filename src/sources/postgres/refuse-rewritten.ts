import { unreadable } from "../unreadable.ts";
import type { PostgresSession } from "./postgres-session.ts";

// pg_class shows the snapshot, and the functions show the present. An index has a definition, and holds no rows.
const REWRITTEN = `
  SELECT l.relation::regclass FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
  WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND pg_get_indexdef(l.relation) IS NULL
    AND (c.oid IS NULL OR (c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))))`;

/** To an older snapshot, a table that was since truncated, rewritten or replaced looks empty, without any error. */
export async function refuseRewritten(session: PostgresSession): Promise<void> {
  const [rewritten] = await session.inspectLocks<[string]>(REWRITTEN);
  if (rewritten === undefined) return;
  throw unreadable(`table ${rewritten[0]} was truncated or rewritten during the read. Try again.`);
}
