import { generateKeyPairSync } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { verifyReceipt } from "donewhen";
import { expect, test } from "vitest";
import { newPrivatePem, parseSigningKey } from "../../src/core/receipt/signing.ts";
import { Database } from "../../src/io/sqlite.ts";
import { project } from "../support/project.ts";
import { deskRun } from "./signed-run.ts";

test("the key is made on first use, for its owner alone", async () => {
  const { cli, home } = project();
  const [first, second] = await Promise.all([cli(["key"]), cli(["key"])]);
  expect(first.stdout).toMatch(/^-----BEGIN PUBLIC KEY-----\n.{60}\n-----END PUBLIC KEY-----\n$/);
  expect(second).toEqual(first);
  expect(["keys", "keys/signing.pem"].map((name) => statSync(join(home, name)).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("a rotation breaks neither old receipts nor the ledger, and an open library follows it", async () => {
  const { run, receipt, key: old, cli, json, donewhen } = await deskRun();
  const key = (await cli(["key", "--rotate"])).stdout;
  await run.check();
  const newer = await donewhen.receipt(run.id);
  const all = (await cli(["key", "--all"])).stdout;
  expect(verifyReceipt(newer, { key }).verdict).toBe("done");
  expect(verifyReceipt(receipt, { key: old }).verdict).toBe("done");
  expect(verifyReceipt(receipt, { key: all }).verdict).toBe("done");
  expect(() => verifyReceipt(receipt, { key })).toThrow("not signed with this key");
  expect(await json(["ledger", "verify"])).toMatchObject({ code: 0, intact: true, keys: { length: 2 } });
  const pinned = await json(["ledger", "verify", "--key", "key.pem"]);
  expect([pinned.code, pinned.problems[0].problem]).toEqual([1, "forged"]);
});

test("verifying the ledger of the wrong home says so", async () => {
  const { cli } = project({ "r.json": (await deskRun()).receipt });
  const withReceipt = await cli(["ledger", "verify", "--receipt", "r.json"]);
  expect(withReceipt).toMatchObject({ code: 2, stderr: expect.stringContaining("Set DONEWHEN_HOME") });
  expect((await cli(["ledger", "verify"])).stderr).toContain("nothing was verified");
});

test("a supplied key signs, and is never stored or shown", async () => {
  const pem = newPrivatePem();
  const contract = { donewhen: 1, sources: { db: { export: "t.json", refresh: "none" } }, done: "nothing" };
  const { cli, stored } = project({ "own.pem": pem, "t.json": [{ id: 1 }], "c.json": contract });
  const key = parseSigningKey(pem, "").publicKey.pem;
  const run = (await cli(["seal", "c.json"], { DONEWHEN_SIGNING_KEY: "own.pem" })).stdout.trim();
  await cli(["check", run], { DONEWHEN_SIGNING_KEY: pem.replaceAll("\n", "\\n") });
  expect(verifyReceipt((await cli(["receipt", "export", run])).stdout, { key }).verdict).toBe("done");
  expect(stored()).not.toContain("PRIVATE KEY");

  const curve = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  for (const bad of [curve, pem.split("\n")[1]]) {
    const { code, stderr } = await cli(["seal", "c.json"], { DONEWHEN_SIGNING_KEY: bad });
    expect([code, stderr]).toEqual([2, expect.stringContaining("DONEWHEN_SIGNING_KEY")]);
    expect(stderr).not.toMatch(/[\w+/]{40}/);
  }
});

test("an earlier receipt shows a history that was cut short, even one that has grown again", async () => {
  const { run, home, json, cli } = await deskRun();
  const force = (sql) => {
    const raw = new Database(join(home, "ledger.sqlite"));
    raw.exec(sql);
    raw.close();
  };
  const problems = async (...args) =>
    (await json(["ledger", "verify", ...args])).problems.map(({ problem }) => problem);
  expect(await problems("--receipt", "r.json")).toEqual([]);
  force("DROP TRIGGER entries_remain; DELETE FROM entries WHERE seq > 3");
  expect([await problems(), await problems("--receipt", "r.json")]).toEqual([[], ["truncated"]]);
  await run.check();
  expect(await problems("r.json")).toEqual(["truncated"]);
  expect((await cli(["ledger", "verify", "r.json"])).stdout).toContain("lacks entries that a receipt shows");

  force("DROP TRIGGER attachments_stay; UPDATE attachments SET content = '{}' WHERE seq = 5");
  expect(await problems()).toEqual(["edited"]);
  expect(await json(["receipt", "export", run.id])).toMatchObject({ code: 2, error: { code: "ledger_damaged" } });
});
