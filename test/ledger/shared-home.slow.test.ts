import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { newPrivatePem } from "../../src/core/receipt/signing.ts";
import { prune } from "../../src/run/prune.ts";
import { Home } from "../../src/store/home.ts";
import { SnapshotCache } from "../../src/store/postgres/snapshots.ts";
import { project } from "../support/project.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";

const CONTRACT = {
  donewhen: 1,
  sources: { db: { export: "t.json", tables: { t: { key: "id", redact: ["card"] } } } },
  done: [{ name: "closed", record: "db.t", where: { id: 1 }, expect: { status: "closed" } }],
};
const rows = (status) => [{ id: 1, status, card: "4111" }];

/** Each `machine` has a folder of its own, and shares only the database. */
async function team() {
  const system = await postgres.create();
  const files = project({ "t.json": rows("open"), "c.json": CONTRACT });
  const machine = async (signingKey?) => {
    const donewhen = await open({ home: temporaryFolder(), databaseUrl: system.place, signingKey });
    onTestFinished(() => donewhen.close());
    return donewhen;
  };
  const seal = async (signingKey?) => (await machine(signingKey)).seal(CONTRACT, { workspace: files.workspace });
  const cli = (args, env = {}) =>
    files.cli(args, { DONEWHEN_HOME: temporaryFolder(), DONEWHEN_DATABASE_URL: system.place, ...env });
  return { ...files, system, machine, seal, cli };
}

describe.skipIf(postgres.skip)("a home in PostgreSQL", () => {
  test("lets one machine check what another sealed, and a third verify and prune it", async () => {
    const { seal, machine, write, cli, system } = await team();
    const run = await seal();
    write("t.json", rows("closed"));
    expect(await (await machine()).check(run.id)).toMatchObject({ verdict: "done", unexpected: [] });
    expect(JSON.parse((await cli(["ledger", "verify", "--json"])).stdout)).toMatchObject({ intact: true, entries: 5 });
    expect(JSON.parse((await cli(["prune", "--older-than", "0s", "--json"])).stdout)).toMatchObject({ snapshots: 1 });
    expect(await system.rows("SELECT count(*) FROM donewhen.snapshot_parts")).toEqual([["0"]]);
  });

  test("gives unknown for a snapshot that was altered in the database", async () => {
    const { seal, machine, write, system } = await team();
    const run = await seal();
    write("t.json", rows("closed"));
    await system.exec("UPDATE donewhen.snapshot_parts SET deflated = 'x'");
    const result = await (await machine()).check(run.id);
    expect([result.verdict, result.checks[0].reason]).toEqual(["unknown", expect.stringContaining("altered")]);
  });

  test("does not prune a snapshot that a run takes up while pruning is under way", async () => {
    const { seal, machine, system } = await team();
    await (await machine()).check((await seal()).id);
    const home = await Home.open(temporaryFolder(), undefined, system.place);
    onTestFinished(() => home.close());
    let late: ReturnType<typeof seal>;
    const spares = async () => {
      late ??= seal();
      return !(await late);
    };
    expect(await prune(home, { olderThan: 0, open: false, dryRun: false, spares })).toMatchObject({
      runs: 1,
      snapshots: 0,
    });
    expect((await (await machine()).check((await late).id)).verdict).toBe("not_done");
  });

  test("never stores a supplied key, and without it can be read but not written", async () => {
    const { seal, machine, system, cli } = await team();
    const key = newPrivatePem();
    await cli(["list"]);
    const run = await seal(key);
    expect(JSON.stringify(await system.rows("SELECT * FROM donewhen.vault"))).not.toMatch(/PRIVATE|secret/);
    expect((await cli(["ledger", "verify"])).code).toBe(0);
    await expect((await machine()).check(run.id)).rejects.toMatchObject({ code: "invalid_key" });
    await expect(machine(newPrivatePem())).rejects.toMatchObject({ code: "invalid_key" });
    expect((await (await machine(key)).check(run.id)).verdict).toBe("not_done");
  });

  test("changes to a supplied key only when told, and keeps open runs and old signatures", async () => {
    const { seal, machine, cli, write } = await team();
    const key = newPrivatePem();
    const run = await seal();
    await expect(machine(key)).rejects.toThrow("key --rotate --to");
    write("new.pem", key);
    expect((await cli(["key", "--rotate", "--to", "new.pem"])).code).toBe(0);
    write("t.json", rows("closed"));
    expect((await (await machine(key)).check(run.id)).verdict).toBe("done");
    const report = JSON.parse((await cli(["ledger", "verify", "--json"], { DONEWHEN_SIGNING_KEY: key })).stdout);
    expect([report.intact, report.keys.length]).toEqual([true, 2]);
  });

  test("stops a process whose keys were replaced before anything was recorded", async () => {
    const { machine, workspace } = await team();
    const early = await machine();
    await machine(newPrivatePem());
    await expect(early.seal(CONTRACT, { workspace })).rejects.toThrow("Restart");
  });

  test("keeps its URL from a refresh command and from the good run of a draft", async () => {
    const { cli, write, path, system } = await team();
    write("c.json", { ...CONTRACT, sources: { db: { export: "t.json", refresh: `env > ${path("refresh.env")}` } } });
    const { stderr } = await cli(["draft", "c.json", "--", "env"]);
    for (const seen of [stderr, readFileSync(path("refresh.env"), "utf8")]) {
      expect(seen).toContain("PATH=");
      expect(seen).not.toContain(system.place);
    }
  });

  test("keeps its URL from the agent and from errors", async () => {
    const { cli, system } = await team();
    const launched = await cli(["run", "c.json", "--", "env"]);
    expect(launched.stderr).toContain("DONEWHEN_RUN=");
    expect(launched.stderr).not.toContain(system.place);
    for (const url of [system.place.replace("postgres@", "nobody:hunter22@"), "mysql://a:hunter22@127.0.0.1/b"]) {
      const { code, stderr } = await cli(["list"], { DONEWHEN_DATABASE_URL: url });
      expect([code, stderr]).toEqual([2, expect.stringContaining("DONEWHEN_DATABASE_URL cannot be used")]);
      expect(stderr).not.toContain("hunter22");
    }
  });
});

test("the cache drops what was used longest ago, and nothing that may be in use", () => {
  const folder = temporaryFolder();
  const elsewhere = join(temporaryFolder(), "new");
  for (const [name, hours] of Object.entries({ recent: 0.5, older: 2, oldest: 3 })) {
    const time = new Date(Date.now() - hours * 3_600_000);
    writeFileSync(join(folder, name), "1234");
    utimesSync(join(folder, name), time, time);
  }
  const add = (maxBytes) => {
    writeFileSync(elsewhere, "1234");
    new SnapshotCache(folder, maxBytes).add(elsewhere, "new");
    return readdirSync(folder).sort();
  };
  expect(add(12)).toEqual(["new.sqlite", "older", "recent"]);
  expect(add(0)).toEqual(["new.sqlite", "recent"]);
});
