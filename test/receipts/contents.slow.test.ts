import { verifyReceipt } from "donewhen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compileContract } from "../../src/core/contract/compile/contract.ts";
import { withoutCredentials } from "../../src/run/credentials.ts";
import { withVariables } from "../../src/sources/environment.ts";
import { serveApi } from "../support/api.ts";
import { HOLD, helpDesk, lateDelivery, NOTE, params } from "../support/desk.ts";
import { postgres, sqlite } from "../support/systems.ts";
import { signedRun, statementIn } from "./signed-run.ts";

test.skipIf(postgres.skip).for(["written out", "in the environment"])("a URL %s is not in a receipt", async (how) => {
  const desk = await helpDesk(postgres);
  const url = new URL(desk.place);
  url.password ||= "hunter2-hunter2";
  vi.stubEnv("DESK_URL", url.href);
  onTestFinished(() => vi.unstubAllEnvs());
  const contract = lateDelivery({ postgres: how === "written out" ? url.href : "${env.DESK_URL}" });
  const { receipt, key } = await signedRun(contract, () => desk.exec(HOLD + NOTE), {}, { params });
  expect(verifyReceipt(receipt, { key }).verdict).toBe("done");
  const statement = JSON.stringify(statementIn(receipt));
  for (const secret of [url.password, url.host, "urls"]) expect(statement).not.toContain(secret);
});

test("an API's receipt verifies and reproduces, with its token masked", async () => {
  const api = await serveApi(() => [{ id: 1 }]);
  const source = { http: api.url, headers: { Authorization: "Bearer tok-123456" }, tables: { t: { get: "/t" } } };
  const contract = { sources: { api: source }, done: [{ record: "api.t", change: "created" }] };
  const { receipt, key, json } = await signedRun(contract, () => (api.handle = () => [{ id: 1 }, { id: 2 }]));
  expect(verifyReceipt(receipt, { key }).verdict).toBe("done");
  expect(JSON.stringify(statementIn(receipt))).not.toContain("tok-123456");
  expect(await json(["receipt", "reproduce", "r.json"])).toMatchObject({ code: 0 });
});

test("credentials that the contract names are masked in a claim, and nothing else is", () => {
  const sandbox = { checks: { env: { NPM_TOKEN: null, RUSTUP_HOME: "/opt/rustup" } } };
  const contract = compileContract({ sources: { db: { postgres: "${env.DB}" } }, sandbox, done: "nothing" });
  const variables = { DB: "postgres://ann:pass%21word@db/desk", NPM_TOKEN: "npm-123456" };
  const said = { message: "used pass!word", checks: ["NPM_TOKEN=npm-123456 /opt/rustup/x"], claim: "done" };
  expect(withVariables(variables, () => withoutCredentials(contract, said))).toEqual({
    message: "used ***",
    checks: ["NPM_TOKEN=*** /opt/rustup/x"],
    claim: "done",
  });
});

test("a redacted field is in a receipt only as a salted hash", async () => {
  const rows = (card) => [{ id: 1, card }];
  const contract = { sources: { db: { export: "t.json", tables: { t: { redact: ["card"] } } } }, done: "nothing" };
  const hashes = async () => {
    const work = ({ write }) => write("t.json", rows("card-5500"));
    const { receipt, key } = await signedRun(contract, work, { "t.json": rows("card-4111") });
    expect(verifyReceipt(receipt, { key }).verdict).toBe("not_done");
    expect(JSON.stringify(statementIn(receipt))).not.toContain("card-");
    return statementIn(receipt).predicate.evidence.tables[0].rows[0].after.card;
  };
  const here = await hashes();
  const elsewhere = await hashes();
  expect(here).toMatch(/^redacted:[0-9a-f]{32}$/);
  expect(elsewhere).not.toBe(here);
});

describe("a change of many wide rows", () => {
  async function bulk(rest, rows = 3000) {
    const database = await sqlite.create();
    await database.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, status TEXT, note TEXT);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
      INSERT INTO t SELECT i, 'open', hex(zeroblob(1000)) FROM n`);
    const contract = { sources: { db: database.source }, ...rest };
    const run = await signedRun(contract, () => database.exec("UPDATE t SET status = 'hold', note = note || '.'"));
    const verified = verifyReceipt(run.receipt, { key: run.key });
    return { ...run, database, verified, predicate: statementIn(run.receipt).predicate };
  }
  const held = { status: "hold", note: { present: true } };
  const last = { record: "db.t", where: { id: 3000 }, expect: held };
  const all = (count) => ({ done: [{ record: "db.t", change: "updated", count, expect: held }] });

  test("is abridged to the rows that prove a failure, which still cannot be signed as done", async () => {
    const { verified, resigned, key, json } = await bulk({ done: [last] });
    expect(verified).toMatchObject({ verdict: "not_done", abridged: true, result: { more: { unexpected: 1999 } } });
    const green = resigned(({ result }) => Object.assign(result, { verdict: "done", finding: "confirmed" }));
    expect(() => verifyReceipt(green, { key })).toThrow("does not follow");
    expect(await json(["receipt", "reproduce", "r.json"])).toMatchObject({ code: 0 });
  });

  test("loses the rows that are merely allowed", async () => {
    const { verified, predicate, json } = await bulk({ done: [last], allow: [{ record: "db.t" }] });
    expect(verified).toMatchObject({ verdict: "done", abridged: true });
    expect(predicate.evidence.tables[0]).toMatchObject({ rows: { length: 1 }, omitted: 2999, truncated: false });
    expect(await json(["receipt", "reproduce", "r.json"])).toMatchObject({ code: 0 });
  });

  test.for([
    [3000, "done"],
    [3001, "not_done"],
  ])("is kept whole, compressed, where a count of %i rests on every row", async ([count, verdict]) => {
    const { verified, predicate } = await bulk(all(count));
    expect([verified.verdict, verified.abridged]).toEqual([verdict, undefined]);
    expect(predicate.evidence_gzip.length).toBeLessThan(200_000);
  });
});
