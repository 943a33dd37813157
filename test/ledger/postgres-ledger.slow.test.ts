import { describe, expect, onTestFinished, test } from "vitest";
import { LedgerDatabase } from "../../src/store/postgres/database.ts";
import { lastHashesOf, storedHistories } from "../../src/store/postgres/entry-table.ts";
import { postgresLedger } from "../../src/store/postgres/ledger.ts";
import { migratePostgres, POSTGRES_MIGRATIONS } from "../../src/store/postgres/migrations.ts";
import { verifyChain } from "../../src/store/verify-chain.ts";
import { postgres } from "../support/systems.ts";
import { describeLedger, newKey } from "./ledger-suite.ts";

const UNGUARD = "SET search_path = donewhen; DROP TRIGGER IF EXISTS entries_stay ON entries;";
const NOTE = { run: "a", kind: "note", body: "{}" };

async function ledgerIn(system, key = newKey()) {
  const database = await LedgerDatabase.open(system.place);
  const ledger = postgresLedger(database, () => key, null);
  onTestFinished(() => ledger.close());
  await migratePostgres(database);
  return { ledger, database, add: () => ledger.transaction((writer) => writer.append(NOTE)) };
}

describe.skipIf(postgres.skip)("in PostgreSQL", () => {
  describeLedger("postgres", async (key) => {
    const system = await postgres.create();
    return { ...(await ledgerIn(system, key)), force: (sql) => system.exec(`${UNGUARD} ${sql}`) };
  });

  test("entries cannot be changed or removed, and one that is forced is noticed", async () => {
    const system = await postgres.create();
    const { ledger, add } = await ledgerIn(system);
    await add();
    for (const sql of [
      "UPDATE donewhen.entries SET body = '1'",
      "DELETE FROM donewhen.attachments",
      "TRUNCATE donewhen.entries",
    ]) {
      await expect(system.exec(sql)).rejects.toThrow("append-only");
    }
    await system.exec(`${UNGUARD} UPDATE entries SET body = '1'`);
    await expect(ledger.history("a")).rejects.toMatchObject({ code: "ledger_damaged" });
  });

  test("histories that are asked for together stay apart, and an altered one spoils no other", async () => {
    const system = await postgres.create();
    const { ledger } = await ledgerIn(system);
    const runs = ['b",{c}', "NULL", ...Array.from({ length: 300 }, (_, index) => `run ${index}`)];
    const addTo = (run) =>
      ledger.transaction(async (writer) => {
        const { length } = await writer.history(run);
        await writer.append({ ...NOTE, run, body: String(length) });
      }, run);
    await Promise.all(["a", ...runs, ...runs].map(addTo));
    await system.exec(`${UNGUARD} UPDATE entries SET body = '1' WHERE run = 'a'`);

    const [altered, ...added] = await Promise.allSettled(["a", ...runs].map(addTo));
    expect([altered.reason.code, added.filter(({ reason }) => reason)]).toEqual(["ledger_damaged", []]);
    const [damaged, ...read] = await Promise.allSettled(["a", "\0", ...runs].map(ledger.history));
    expect(damaged.reason.code).toBe("ledger_damaged");
    expect(read.map(({ value }) => value.map(({ run, body }) => run + body))).toEqual([
      [],
      ...runs.map((run) => [`${run}0`, `${run}1`, `${run}2`]),
    ]);
  });

  test("writers that start on a new database at once leave one unbroken chain", async () => {
    const system = await postgres.create();
    const key = newKey();
    const writers = await Promise.all([1, 2, 3, 4].map(() => ledgerIn(system, key)));
    await Promise.all(writers.flatMap(({ add }) => Array.from({ length: 100 }, add)));
    expect(await verifyChain(writers[0].ledger, [key.publicKey])).toMatchObject({ entries: 400, problems: [] });
  });

  test("a writer's own statements are kept and undone with its entries", async () => {
    const system = await postgres.create();
    const { ledger } = await ledgerIn(system);
    await system.exec("CREATE TABLE jobs (n integer PRIMARY KEY)");
    const enqueue = (...numbers) =>
      ledger.transaction(async (writer) => {
        await writer.append(NOTE);
        for (const n of numbers) await writer.query("INSERT INTO jobs VALUES ($1)", [n]);
      });
    const outcomes = await Promise.allSettled([enqueue(1), enqueue(2, 1), enqueue(3)]);
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect([await system.rows("SELECT n FROM jobs ORDER BY n"), (await ledger.last()).seq]).toEqual([
      [["1"], ["3"]],
      2,
    ]);
  });

  test("rows left for the commit go in together, without those of a transaction that failed", async () => {
    const system = await postgres.create();
    const { ledger } = await ledgerIn(system);
    await system.exec("CREATE TABLE jobs (n integer PRIMARY KEY)");
    const insert = (query, rows) => query("INSERT INTO jobs SELECT unnest($1::int[])", [rows]);
    const enqueue = (n) =>
      ledger.transaction(async (writer) => {
        await writer.append(NOTE);
        writer.insertLater(insert, [n]);
        if (n === 2) throw new Error("changed its mind");
      });
    const outcomes = await Promise.allSettled([1, 2, 3].map(enqueue));
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    // No entry is kept where its rows are refused.
    await expect(enqueue(1)).rejects.toMatchObject({ code: "home_unusable" });
    expect(await system.rows("SELECT n FROM jobs ORDER BY n")).toEqual([["1"], ["3"]]);
    expect((await ledger.last()).seq).toBe(2);
  });

  test("a transaction whose connection is dropped fails with a code, and the next one works", async () => {
    const system = await postgres.create();
    const { ledger, add } = await ledgerIn(system);
    const drop =
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    const dropped = ledger.transaction((writer) => writer.append(NOTE).then(() => system.exec(drop)));
    await expect(dropped).rejects.toMatchObject({ code: "home_unusable" });
    expect((await add()).seq).toBe(1);
    expect(await ledger.history("a")).toHaveLength(1);
  });

  test("histories are read by index while the statistics still show a small ledger", async () => {
    const system = await postgres.create();
    const { ledger, database, add } = await ledgerIn(system);
    await add();
    await system.exec(`ALTER TABLE donewhen.entries SET (autovacuum_enabled = off); ANALYZE;
      INSERT INTO donewhen.entries SELECT n, '', 'run-' || n / 3, 'note', repeat('x', 300), '', '' FROM generate_series(2, 3000) AS n`);
    const runs = Array.from({ length: 48 }, (_, index) => `run-${index + 1}`);
    const rowsScanned = await database.transaction("BEGIN", async (session) => {
      expect((await storedHistories(session, runs)).get("run-2")).toMatchObject([{ seq: 6 }, { seq: 7 }, { seq: 8 }]);
      expect((await lastHashesOf(session, runs)).size).toBe(runs.length);
      const read = "SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = 'entries'";
      return Number((await session.query(read)).rows[0].n);
    });
    expect(rowsScanned).toBeLessThan(500);
    expect(await ledger.history("a")).toHaveLength(1);
  });

  test("a migration keeps the entries, one that fails changes nothing, and a later format is refused", async () => {
    const { ledger, database, add } = await ledgerIn(await postgres.create());
    const entry = await add();
    const extra = "CREATE TABLE donewhen.extra (a text)";
    await expect(migratePostgres(database, [...POSTGRES_MIGRATIONS, extra, "NOT SQL"])).rejects.toThrow();
    await migratePostgres(database, [...POSTGRES_MIGRATIONS, extra]);
    expect(await ledger.history("a")).toEqual([entry]);
    await expect(migratePostgres(database)).rejects.toMatchObject({ code: "ledger_too_new" });
  });
});
