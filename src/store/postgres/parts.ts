import type { LedgerWriter } from "../ledger.ts";
import type { Parts } from "../parts.ts";
import type { LedgerConnection, LedgerDatabase } from "./database.ts";

// An upsert would lock the rows that it leaves as they are, and could then deadlock with `prune`.
const WRITE = `WITH given (name, content) AS (SELECT * FROM unnest($1::text[], $2::bytea[])),
  mended AS (UPDATE donewhen.parts SET content = given.content FROM given
    WHERE parts.name = given.name AND parts.content <> given.content)
  INSERT INTO donewhen.parts SELECT * FROM given ORDER BY name ON CONFLICT DO NOTHING`;
// The timeout frees the turn of a process that has frozen.
const BEGIN_TURN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10min'";
/** The first of the two keys of a series' advisory lock: the letters of "done" as a number. */
const SERIES_LOCKS = 1685024357;

/** The pieces of large snapshots in the ledger's database. `session` is the transaction to work in, if there is one. */
export function postgresParts(database: LedgerDatabase, session: LedgerConnection = database): Parts {
  async function each<T>(names: readonly string[], sql: string): Promise<Map<string, T>> {
    const query = `SELECT name, ${sql} AS found FROM donewhen.parts WHERE name = ANY($1)`;
    const { rows } = await session.query<{ name: string; found: T }>(query, [names]);
    return new Map(rows.map(({ name, found }) => [name, found]));
  }
  return {
    placeOf: (name) => `${name} in the table donewhen.parts`,
    read: (names) => each(names, "content"),
    hashes: (names) => each(names, "encode(sha256(content), 'hex')"),
    hasAll: async (names) => (await each(names, "true")).size === new Set(names).size,
    async write(parts) {
      await session.query(WRITE, [[...parts.keys()], [...parts.values()]]);
    },
    async list() {
      const query = "SELECT name, octet_length(content) AS bytes FROM donewhen.parts";
      const { rows } = await session.query<{ name: string; bytes: number }>(query);
      return rows.map(({ name, bytes }) => ({ name, bytes: Number(bytes) }));
    },
    async remove(names) {
      await session.query("DELETE FROM donewhen.parts WHERE name = ANY($1)", [names]);
    },
    under: (ledger) => postgresParts(database, sessionOf(database, ledger)),
    inTurn: (series, work) =>
      database.transaction(BEGIN_TURN, async (turn) => {
        await turn.query("SELECT pg_advisory_xact_lock($1, $2)", [
          SERIES_LOCKS,
          Number.parseInt(series.slice(0, 7), 16),
        ]);
        return work(postgresParts(database, turn));
      }),
  };
}

export function sessionOf(database: LedgerDatabase, { query }: LedgerWriter): LedgerConnection {
  return query === undefined ? database : { query };
}
