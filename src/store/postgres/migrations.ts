import { DonewhenError } from "../../core/errors.ts";
import { tooNew } from "../ledger.ts";
import { BEGIN_LOCKED, type LedgerConnection, type LedgerDatabase } from "./database.ts";

/** Entry N takes a database from format N to N + 1. A released entry is never edited: add the next one. */
export const POSTGRES_MIGRATIONS: readonly string[] = [
  `DO $$ BEGIN IF to_regnamespace('donewhen') IS NULL THEN CREATE SCHEMA donewhen; END IF; END $$;
   CREATE TABLE donewhen.format (version integer NOT NULL);
   INSERT INTO donewhen.format VALUES (0);
   CREATE TABLE donewhen.entries (
     seq bigint PRIMARY KEY,
     at text NOT NULL,
     run text COLLATE "C" NOT NULL,
     kind text COLLATE "C" NOT NULL,
     body text NOT NULL,
     previous text NOT NULL,
     hash text NOT NULL,
     keyid text,
     sig text
   );
   CREATE INDEX entries_by_run ON donewhen.entries (run, seq);
   CREATE INDEX entries_by_kind ON donewhen.entries (kind, seq);
   CREATE TABLE donewhen.attachments (seq bigint PRIMARY KEY, content text NOT NULL);
   CREATE FUNCTION donewhen.refuse() RETURNS trigger LANGUAGE plpgsql
     AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
   CREATE TRIGGER entries_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON donewhen.entries
     FOR EACH STATEMENT EXECUTE FUNCTION donewhen.refuse();
   CREATE TRIGGER attachments_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON donewhen.attachments
     FOR EACH STATEMENT EXECUTE FUNCTION donewhen.refuse();
   CREATE TABLE donewhen.snapshots (digest text COLLATE "C" PRIMARY KEY, bytes bigint NOT NULL);
   CREATE TABLE donewhen.snapshot_parts (
     digest text COLLATE "C" REFERENCES donewhen.snapshots ON DELETE CASCADE,
     part integer,
     deflated bytea NOT NULL,
     PRIMARY KEY (digest, part)
   );
   ALTER TABLE donewhen.snapshot_parts ALTER deflated SET STORAGE EXTERNAL;
   CREATE TABLE donewhen.vault (
     is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
     identity text NOT NULL,
     public_keys text NOT NULL,
     is_locked boolean NOT NULL,
     contents text NOT NULL
   )`,
  "CREATE TABLE donewhen.api_tokens (client text PRIMARY KEY, sealed text, busy_until double precision NOT NULL)",
  `CREATE TABLE donewhen.parts (name text COLLATE "C" PRIMARY KEY, content bytea NOT NULL);
   ALTER TABLE donewhen.parts ALTER content SET STORAGE EXTERNAL`,
];

/** Brings a database up to date, all at once or not at all, however many processes try. */
export async function migratePostgres(database: LedgerDatabase, migrations = POSTGRES_MIGRATIONS): Promise<void> {
  if ((await versionOf(database, migrations)) === migrations.length) return;
  await database.transaction(BEGIN_LOCKED, async (session) => {
    await requireUnicode(session);
    for (const migration of migrations.slice(await versionOf(session, migrations))) await session.query(migration);
    await session.query("UPDATE donewhen.format SET version = $1", [migrations.length]);
  });
}

async function versionOf(session: LedgerConnection, migrations: readonly string[]): Promise<number> {
  const table = await session.query("SELECT FROM pg_tables WHERE schemaname = 'donewhen' AND tablename = 'format'");
  if (table.rows.length === 0) return 0;
  const found = (await session.query<{ version: number }>("SELECT version FROM donewhen.format")).rows[0]?.version ?? 0;
  if (found > migrations.length) throw tooNew(found, migrations.length);
  return found;
}

async function requireUnicode(session: LedgerConnection): Promise<void> {
  const { rows } = await session.query<{ server_encoding: string }>("SHOW server_encoding");
  const encoding = rows[0]?.server_encoding;
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  const message = `The database in DONEWHEN_DATABASE_URL stores text as ${encoding}. Create one with ENCODING 'UTF8'.`;
  throw new DonewhenError("home_unusable", message);
}
