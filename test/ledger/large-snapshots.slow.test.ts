import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inflateRawSync } from "node:zlib";
import { open } from "donewhen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { moveHome } from "../../src/run/move-home.ts";
import { prune } from "../../src/run/prune.ts";
import { verifyLedger } from "../../src/run/verify-ledger.ts";
import { Home } from "../../src/store/home.ts";
import { project } from "../support/project.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";

const ROWS = 12_000;
const CONTRACT = { donewhen: 1, sources: { db: { sqlite: "app.db" } }, done: "nothing" };
const ENDED = { olderThan: 0, open: false, dryRun: false };

/** A database of 2 MB with keys in no order, and a home that is a folder or lies in PostgreSQL. */
async function shop(store: string) {
  const place = project({ "c.json": CONTRACT });
  const server = store === "PostgreSQL" ? await postgres.create() : undefined;
  const databaseUrl = server?.place;
  const database = new Database(place.path("app.db"));
  database.exec(`PRAGMA synchronous = OFF; CREATE TABLE t (id TEXT PRIMARY KEY, n INTEGER, note TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${ROWS})
    INSERT INTO t SELECT hex(i * 2654435761 % 1000003), i, printf('Where is parcel %d? %.100c', i, '.') FROM n`);
  const donewhen = await open({ home: place.home, databaseUrl });
  const home = await Home.open(place.home, undefined, databaseUrl ?? null);
  onTestFinished(async () => {
    database.close();
    await Promise.all([donewhen.close(), home.close()]);
  });
  const stored = () => home.snapshots.list();
  return {
    ...place,
    folder: place.home,
    home,
    databaseUrl,
    donewhen,
    stored,
    storedBytes: async () => (await stored()).reduce((sum, { bytes }) => sum + bytes, 0),
    seal: async () => (await donewhen.seal(CONTRACT, { workspace: place.workspace })).id,
    /** One row gets longer, is added, or is deleted. */
    change(turn: number): void {
      const n = 1 + ((turn * 7919) % ROWS);
      const update = `UPDATE t SET note = note || ' It is late.' WHERE n = ${n}`;
      database.exec([update, `INSERT INTO t VALUES ('3${n}x', 0, '')`, `DELETE FROM t WHERE n = ${n}`][turn % 3]);
    },
    exec: (sql: string) => database.exec(sql),
    changesSince: async (run: string) => (await donewhen.check(run)).unexpected.length,
    dropCache: () => rmSync(join(place.home, "cache"), { recursive: true, force: true }),
    problems: async () => (await verifyLedger(home.ledger, home.keys.publicKeys(), [], home.snapshots)).problems,
  };
}

function bytesIn(folder: string): number {
  const files = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  return files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

describe.for(postgres.skip ? ["a folder"] : ["a folder", "PostgreSQL"])("large snapshots in %s", (store) => {
  test("take under three times the database for many runs, and each run is checked against its own", async () => {
    const { seal, change, changesSince, storedBytes, dropCache, folder, path, problems } = await shop(store);
    const runs: string[] = [];
    for (let turn = 0; turn < 12; turn++) {
      runs.push(await seal());
      change(turn);
    }
    for (const [turn, run] of runs.entries()) {
      if (turn % 4 === 0) dropCache();
      expect(await changesSince(run)).toBe(runs.length - turn);
    }
    const size = statSync(path("app.db")).size;
    expect(await storedBytes()).toBeLessThan(size / 2);
    expect(bytesIn(folder) + (store === "PostgreSQL" ? await storedBytes() : 0)).toBeLessThan(3 * size);
    expect([readdirSync(join(folder, "tmp")), await problems()]).toEqual([[], []]);
  });

  test("are stored once where several processes seal a changing source at once", async () => {
    const { json, change, storedBytes, databaseUrl, problems, stored } = await shop(store);
    const env = databaseUrl ? { DONEWHEN_DATABASE_URL: databaseUrl } : {};
    const sealing = [0, 1, 2].map(() => json(["seal", "c.json"], env));
    await Promise.race(sealing);
    change(0);
    expect((await Promise.all(sealing)).map(({ code }) => code)).toEqual([0, 0, 0]);
    const largest = Math.max(...(await stored()).map(({ bytes }) => bytes));
    expect(await storedBytes()).toBeLessThan(largest * 10);
    expect(await problems()).toEqual([]);
  });

  test("name each piece that is altered or missing, and give no verdict without it", async () => {
    const { seal, change, home, stored, donewhen, dropCache, problems } = await shop(store);
    await seal();
    change(0);
    const run = await seal();
    const { parts } = home.snapshots;
    let unknown = 0;
    for (const [index, { name }] of (await stored()).filter(({ name }) => !name.endsWith(".newest")).entries()) {
      const whole = await parts.read([name]);
      await (index % 2 ? parts.remove([name]) : parts.write(new Map([[name, Buffer.from("altered")]])));
      expect((await problems())[0]).toMatchObject({ problem: "snapshot", message: expect.stringContaining(name) });
      dropCache();
      const needsIt = (await problems()).some(({ message }) => message.includes(run));
      const { verdict, unknowns } = await donewhen.check(run);
      expect([verdict, unknowns[0]?.reason.includes(name)]).toEqual(needsIt ? ["unknown", true] : ["done", undefined]);
      unknown += Number(needsIt);
      await parts.write(whole);
    }
    expect(unknown).toBeGreaterThan(8);
  });

  test("mend a damaged working copy, and pass no damaged part on to a new run", async () => {
    const { seal, change, changesSince, home, stored, folder, dropCache } = await shop(store);
    const first = await seal();
    const [copy] = readdirSync(join(folder, "cache/copies")).map((name) => join(folder, "cache/copies", name));
    writeFileSync(copy, readFileSync(copy, "latin1").replaceAll("parcel 77", "parcel 88"), "latin1");
    change(0);
    expect(await changesSince(first)).toBe(1);
    const { name } = (await stored()).find((piece) => piece.name.endsWith(".part"));
    await home.snapshots.parts.write(new Map([[name, Buffer.from("altered")]]));
    dropCache();
    const second = await seal();
    dropCache();
    change(1);
    expect(await changesSince(second)).toBe(1);
  });

  test("need no stored part for a run whose working copy is at hand", async () => {
    const { seal, change, changesSince, home, stored } = await shop(store);
    const run = await seal();
    await home.snapshots.parts.remove((await stored()).flatMap(({ name }) => (name.endsWith(".part") ? name : [])));
    change(0);
    expect([await changesSince(run), await changesSince(run)]).toEqual([1, 1]);
  });

  test("lose to prune what only ended runs need, and in the end everything", async () => {
    const { seal, exec, changesSince, home, stored, storedBytes, change, folder, problems } = await shop(store);
    await changesSince(await seal());
    exec("UPDATE t SET note = 'Gone.' WHERE n <= 1400");
    const open = await seal();
    const before = await storedBytes();
    const pruned = await prune(home, ENDED);
    expect(pruned).toEqual({ runs: 1, snapshots: 1, bytes: before - (await storedBytes()) });
    expect([pruned.bytes > 10_000, readdirSync(join(folder, "cache/copies"))]).toEqual([true, []]);
    change(1);
    expect([await changesSince(open), await problems()]).toEqual([1, []]);
    await prune(home, ENDED);
    expect([await stored(), await problems()]).toEqual([[], []]);
  });

  test("keep the parts that a run takes up while pruning is under way", async () => {
    const { seal, change, changesSince, home, dropCache } = await shop(store);
    await changesSince(await seal());
    change(0);
    let late: Promise<string>;
    const spares = async () => {
      late ??= seal();
      return !(await late);
    };
    expect(await prune(home, { ...ENDED, spares })).toMatchObject({ runs: 1, snapshots: 1 });
    dropCache();
    expect(await changesSince(await late)).toBe(0);
  });

  test("are stored again if prune took their parts before the seal was recorded", async () => {
    const { home, dropCache } = await shop(store);
    const content = randomBytes(600_000);
    const keep = (meanwhile?: () => Promise<unknown>) =>
      home.withScratch(async (scratch) => {
        const file = join(scratch, "pack");
        writeFileSync(file, content);
        const prepared = await home.snapshots.prepare({ file, series: () => "a".repeat(64) }, scratch);
        await meanwhile?.();
        return home.ledger.transaction(prepared);
      });
    await keep();
    content.write("changed", 599_990);
    const digest = await keep(() => prune(home, ENDED));
    dropCache();
    const restored = await home.withScratch(async (scratch) =>
      readFileSync(await home.snapshots.verified(digest, scratch)),
    );
    expect(restored.equals(content)).toBe(true);
  });
});

describe("large snapshots", () => {
  test("start afresh after thirty days, so that prune can delete the last trace of an erased value", async () => {
    const { seal, exec, changesSince, home, stored } = await shop("a folder");
    const holdsIt = async () => {
      const names = (await stored()).map(({ name }) => name).filter((name) => name.endsWith(".part"));
      const parts = [...(await home.snapshots.parts.read(names)).values()];
      return parts.some((part) => inflateRawSync(part).includes("parcel 77?"));
    };
    const endRun = async () => changesSince(await seal());
    await endRun();
    exec("DELETE FROM t WHERE n = 77");
    await endRun();
    vi.setSystemTime(Date.now() + 31 * 24 * 3_600_000);
    onTestFinished(() => void vi.useRealTimers());
    await seal();
    expect(await holdsIt()).toBe(true);
    await prune(home, ENDED);
    expect(await holdsIt()).toBe(false);
  });

  test("are whole in a backup of the ledger, the keys and the folder of snapshots", async () => {
    const { seal, change, folder, json } = await shop("a folder");
    await seal();
    change(0);
    const run = await seal();
    const backup = temporaryFolder();
    const ledger = new Database(join(folder, "ledger.sqlite"));
    ledger.prepare("VACUUM INTO ?").run([join(backup, "ledger.sqlite")]);
    ledger.close();
    for (const name of ["keys", "snapshots"]) cpSync(join(folder, name), join(backup, name), { recursive: true });
    expect(await json(["check", run], { DONEWHEN_HOME: backup })).toMatchObject({ verdict: "done" });
  });

  test.skipIf(postgres.skip)("move to PostgreSQL, unless a part is damaged", async () => {
    const { seal, change, home, stored, json } = await shop("a folder");
    await seal();
    change(0);
    const run = await seal();
    const { place } = await postgres.create();
    const { parts } = home.snapshots;
    const { name } = (await stored()).find((piece) => piece.name.endsWith(".part"));
    const whole = await parts.read([name]);
    await parts.remove([name]);
    await expect(moveHome(home, place, false)).rejects.toThrow(name);
    await parts.write(whole);
    expect(await moveHome(home, place, false)).toMatchObject({ snapshots: 2 });
    const elsewhere = { DONEWHEN_HOME: temporaryFolder(), DONEWHEN_DATABASE_URL: place };
    expect(await json(["check", run], elsewhere)).toMatchObject({ verdict: "done" });
  });
});
