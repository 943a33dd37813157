import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { hashOf } from "../../src/store/ledger.ts";
import { openSqliteLedger } from "../../src/store/local/ledger.ts";
import { MIGRATIONS, migrate } from "../../src/store/local/migrations.ts";
import { project } from "../support/project.ts";
import { temporaryFolder } from "../support/systems.ts";
import { describeLedger, newKey } from "./ledger-suite.ts";

const UNGUARD = ["entries_stay", "entries_remain"].map((name) => `DROP TRIGGER IF EXISTS ${name};`).join("");

async function ledgerAt(file = join(temporaryFolder(), "ledger.sqlite"), key = newKey()) {
  const ledger = await openSqliteLedger(file, () => key);
  const raw = new Database(file);
  onTestFinished(() => ledger.close().then(() => raw.close()));
  const add = (run, body = "{}") => ledger.transaction((writer) => writer.append({ run, kind: "note", body }));
  return { file, ledger, raw, add };
}

describeLedger("sqlite", async (key) => {
  const { ledger, raw } = await ledgerAt(undefined, key);
  return { ledger, force: async (sql) => raw.exec(`${UNGUARD} ${sql}`) };
});

test("entries cannot be changed or removed, and one that is forced is noticed", async () => {
  const { ledger, raw, add } = await ledgerAt();
  await add("a");
  expect(() => raw.exec("UPDATE entries SET body = '1'")).toThrow("append-only");
  expect(() => raw.exec("DELETE FROM entries")).toThrow("append-only");
  raw.exec("DROP TRIGGER entries_stay; UPDATE entries SET body = '1'");
  await expect(ledger.history("a")).rejects.toMatchObject({ code: "ledger_damaged" });
});

test("a history that was just read follows other writers, undone writes and forced changes", async () => {
  const { file, ledger, raw, add } = await ledgerAt();
  const first = await add("a");
  expect(await ledger.history("a")).toEqual([first]);
  const own = await add("a");
  const others = await (await ledgerAt(file)).add("a");
  expect(await ledger.history("a")).toEqual([first, own, others]);
  const undone = ledger.transaction(async (writer) => {
    await writer.append({ run: "a", kind: "note", body: "{}" });
    throw new Error(`${(await writer.history("a")).length} entries`);
  });
  await expect(undone).rejects.toThrow("4 entries");
  expect(await ledger.history("a")).toEqual([first, own, others]);
  raw.exec(`${UNGUARD} UPDATE entries SET body = '1'`);
  await expect(ledger.history("a")).rejects.toMatchObject({ code: "ledger_damaged" });
});

test("a migration keeps the entries, and one that fails changes nothing", async () => {
  const { ledger, raw, add } = await ledgerAt();
  const entry = await add("a");
  expect(() => migrate(raw, [...MIGRATIONS, "CREATE TABLE extra (a); NOT SQL"])).toThrow();
  expect(raw.value("PRAGMA user_version")).toBe(2n);
  migrate(raw, [...MIGRATIONS, "CREATE TABLE extra (a)"]);
  expect(raw.value("PRAGMA user_version")).toBe(3n);
  expect(await ledger.history("a")).toEqual([entry]);
});

test("a ledger from a later version, and a file that is none, are refused", async () => {
  const { file, raw } = await ledgerAt();
  raw.exec("PRAGMA user_version = 99");
  await expect(openSqliteLedger(file, newKey)).rejects.toMatchObject({ code: "ledger_too_new" });
  writeFileSync(`${file}.other`, "These are somebody's notes, and no database at all.".repeat(50));
  await expect(openSqliteLedger(`${file}.other`, newKey)).rejects.toMatchObject({ code: "ledger_damaged" });
});

test("many processes that start on a new home at once leave one unbroken chain", async () => {
  const contract = { donewhen: 1, sources: { db: { export: "t.json" } }, done: "nothing" };
  const { json, cli, home } = project({ "t.json": [{ id: 1 }], "c.json": contract });
  const results = await Promise.all(Array.from({ length: 16 }, () => json(["run", "c.json", "--", "true"])));
  expect(results.map(({ verdict }) => verdict)).toEqual(Array(16).fill("done"));

  const { ledger } = await ledgerAt(join(home, "ledger.sqlite"));
  const entries = (await Promise.all(results.map(({ run }) => ledger.history(run))))
    .flat()
    .sort((a, b) => a.seq - b.seq);
  expect(entries.map(({ seq }) => seq)).toEqual(Array.from({ length: 80 }, (_, index) => index + 1));
  expect(entries.slice(1).map(({ previous }) => previous)).toEqual(entries.slice(0, -1).map(hashOf));
  const report = JSON.parse((await cli(["ledger", "verify", "--json"])).stdout);
  expect([report.intact, report.keys.length]).toEqual([true, 1]);
});

test("a ledger of format 1, which was never released, is refused and keeps its format", async () => {
  const { cli, home } = project();
  mkdirSync(home);
  const raw = new Database(join(home, "ledger.sqlite"));
  onTestFinished(() => raw.close());
  raw.exec(
    "CREATE TABLE entries (seq INTEGER PRIMARY KEY, at, run, kind, body, previous, hash); PRAGMA user_version = 1",
  );
  expect(JSON.parse((await cli(["list", "--json"])).stdout).error).toEqual({
    code: "home_unusable",
    message: expect.stringContaining("it has format 1, which was never released. Set DONEWHEN_HOME to a new folder."),
  });
  expect(raw.value("PRAGMA user_version")).toBe(1n);
});
