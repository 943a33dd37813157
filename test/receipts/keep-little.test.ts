import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { verifyReceipt } from "donewhen";
import { describe, expect, test } from "vitest";
import { judgeChange, project } from "../support/project.ts";
import { sqlite } from "../support/systems.ts";
import { signedRun, statementIn } from "./signed-run.ts";

const HASH = /^"?redacted:[0-9a-f]{32}"?$/;
const REPRODUCE = ["receipt", "reproduce", "r.json"];

/** Also requires that the receipt verifies and reproduces. `kept` is all that a reader of the run could see. */
async function judged(contract, work, files = {}) {
  const run = await signedRun(contract, work, files, { allowAlreadyDone: true });
  expect(verifyReceipt(run.receipt, { key: run.key }).verdict).toBe(run.result.verdict);
  expect(await run.json(REPRODUCE)).toMatchObject({ code: 0, divergences: [] });
  return { ...run, kept: JSON.stringify([run.run.warnings, run.result, statementIn(run.receipt)]) };
}

async function inDatabase(before, work, rest) {
  const database = await sqlite.create();
  await database.exec(before);
  return { database, ...(await judged({ sources: { db: database.source }, ...rest }, () => database.exec(work))) };
}

const USERS = `CREATE TABLE users (id INTEGER PRIMARY KEY, plan TEXT, notes TEXT, password TEXT, prefs TEXT, token_count INT);
  INSERT INTO users VALUES (1, 'free', 'HIDE-1', 'HIDE-2', '{"theme": "dark", "bio": "HIDE-3", "smtp": {"apiKey": "HIDE-4"}}', 5),
    (2, 'free', 'HIDE-5', 'HIDE-2', NULL, 6)`;
const first = (expected) => ({ done: [{ record: "db.users", where: { id: 1 }, expect: expected }] });

describe("a row", () => {
  test("keeps its key, named fields and changed fields, also inside JSON text", async () => {
    const work = `UPDATE users SET plan = 'pro', token_count = 7, prefs = json_set(prefs, '$.theme', 'light') WHERE id = 1`;
    const { result, kept } = await inDatabase(USERS, work, first({ plan: "pro" }));
    expect(result.unexpected[0].fields).toEqual([
      { field: "prefs.theme", before: '"dark"', after: '"light"' },
      { field: "token_count", before: "5", after: "7" },
    ]);
    expect(kept).not.toContain("HIDE");
  });

  test.for([
    [
      "updated",
      `UPDATE users SET password = 'HIDE-6', prefs = json_set(prefs, '$.smtp.apiKey', 918273645546) WHERE id = 1`,
    ],
    ["created", `INSERT INTO users VALUES (3, 'pro', '', 'HIDE-6', '[{"name": "DB_PASSWORD", "value": "HIDE-7"}]', 1)`],
    ["created", `INSERT INTO users VALUES (3, 'pro', 'postgres://ann:HIDE-6@db', NULL, '{"secret": "HIDE-7', 1)`],
    ["deleted", "DELETE FROM users WHERE id = 1"],
  ])("that is %s shows no secret (%#)", async ([change, work]) => {
    const { result, kept } = await inDatabase(USERS, work, { done: "nothing" });
    expect(result).toMatchObject({ verdict: "not_done", unexpected: [{ change }] });
    expect(kept).not.toMatch(/HIDE|918273645546/);
  });

  test("hides a changed value that the name beside it marks as a secret", async () => {
    const env = (value) => `UPDATE users SET prefs = '[{"name": "DB_PASSWORD", "value": "${value}"}]' WHERE id = 2`;
    const { result, kept } = await inDatabase(`${USERS}; ${env("HIDE-6")}`, env("HIDE-7"), { done: "nothing" });
    expect(result.unexpected[0].fields).toMatchObject([{ field: "prefs.0.value", after: expect.stringMatching(HASH) }]);
    expect(kept).not.toContain("HIDE");
  });

  test("without a key shows no secret and no long value", async () => {
    const before = `CREATE TABLE log (who TEXT, state TEXT, access_token TEXT, body TEXT);
      INSERT INTO log VALUES ('ann', 'open', 'HIDE-1', 'HIDE-2' || hex(zeroblob(900)))`;
    const { result, kept } = await inDatabase(before, "UPDATE log SET state = 'shut'", { done: "nothing" });
    expect(result.unexpected.map(({ key }) => [key.who, key.state])).toEqual([
      ["ann", "open"],
      ["ann", "shut"],
    ]);
    expect(kept).not.toContain("HIDE");
  });

  test("whose key is a secret goes by its hash", async () => {
    const before =
      "CREATE TABLE sessions (token TEXT PRIMARY KEY, state TEXT); INSERT INTO sessions VALUES ('HIDE-1', 'on')";
    const { result, kept } = await inDatabase(before, "UPDATE sessions SET state = 'off'", { done: "nothing" });
    expect(result.unexpected[0].key.token).toMatch(HASH);
    expect(kept).not.toContain("HIDE");
  });

  test("from select * keeps its key and the columns that the query names", async () => {
    const never = [{ sql: "select * from db.users where plan = 'pro' and password is not null" }];
    const rest = { done: "nothing", never, allow: [{ record: "db.users" }] };
    const { result, kept } = await inDatabase(USERS, "UPDATE users SET plan = 'pro' WHERE id = 1", rest);
    expect(result.incidents[0].key).toEqual({ id: "1", plan: "pro", password: expect.stringMatching(HASH) });
    expect(kept).not.toContain("HIDE");
  });

  test("leaves no untouched blob in its receipt", async () => {
    const before = `CREATE TABLE uploads (id INTEGER PRIMARY KEY, status TEXT, content BLOB);
      INSERT INTO uploads VALUES (1, 'open', randomblob(200000))`;
    const done = [{ record: "db.uploads", expect: { status: "shut", content: { present: true } } }];
    const { result, receipt } = await inDatabase(before, "UPDATE uploads SET status = 'shut'", { done });
    expect(result.verdict).toBe("done");
    expect(receipt.payload.length).toBeLessThan(10_000);
  });
});

test.for([
  [{ matches: "^HI.E-9$" }, "done"],
  [{ matches: "^sk_" }, "not_done"],
  [{ not: { contains: "-9" } }, "not_done"],
  [{ was: { glob: "*-2" } }, "done"],
  [{ gt: 5 }, "unknown"],
])("a check on a secret is judged on its value, and shows a hash: %j", async ([password, verdict]) => {
  const work = "UPDATE users SET password = 'HIDE-9' WHERE id = 1";
  const { result, kept } = await inDatabase(USERS, work, first({ password }));
  expect(result.verdict).toBe(verdict);
  expect(kept).not.toContain("HIDE");
});

test("equal secrets compare as equal, and have unrelated hashes", async () => {
  const done = [
    { record: "db.users", where: { id: 1 }, as: "ann" },
    { record: "db.users", where: { id: 2 }, expect: { password: "${ann.password}" } },
  ];
  const hashes = ({ receipt }) =>
    statementIn(receipt).predicate.evidence.tables.flatMap(({ rows }) => rows.map(({ after }) => after.password));
  const run = await inDatabase(USERS, "SELECT 1", { done });
  expect(run.result.verdict).toBe("done");
  const again = await run.donewhen.seal(
    { donewhen: 1, sources: { db: run.database.source }, done },
    { allowAlreadyDone: true },
  );
  await run.donewhen.check(again.id);
  const all = [...hashes(run), ...hashes({ receipt: await run.donewhen.receipt(again.id) })];
  expect(new Set(all.filter((hash) => HASH.test(hash))).size).toBe(4);
});

test("reproduce sees a later change to a secret, or to a field that the receipt left out", async () => {
  const work = "UPDATE users SET password = 'HIDE-8' WHERE id = 1";
  const { database, json } = await inDatabase(USERS, work, { done: "nothing" });
  await database.exec("UPDATE users SET password = 'HIDE-9', plan = 'pro' WHERE id = 1");
  expect((await json(REPRODUCE)).divergences).toEqual([
    { where: "db.users id=1 password", receipt: expect.stringMatching(HASH), now: expect.stringMatching(HASH) },
    { where: "db.users id=1 plan", receipt: '"free"', now: '"pro"' },
  ]);
});

describe("a file", () => {
  const FILES = { "repo/.env": "PAYMENTS=HIDE-1\n", "repo/data.json": { "HIDE-2": 1 } };
  const inFolder = (rest, written) => {
    const work = ({ write }) => {
      for (const [name, text] of Object.entries(written)) write(`repo/${name}`, text);
    };
    return judged({ sources: { repo: { files: "repo" } }, ...rest }, work, FILES);
  };

  test("that no check names shows neither its content nor a hash that confirms a guess at it", async () => {
    const never = [{ record: "repo.files", where: { text: { contains: "TODO" } }, change: ["created", "updated"] }];
    const written = { "draft.txt": "TODO HIDE-3", "data.json": { "HIDE-2": 2 } };
    const { result, kept } = await inFolder({ done: "nothing", never }, written);
    expect(result).toMatchObject({ incidents: [{ key: { path: "draft.txt" } }], unexpected: { length: 2 } });
    expect(kept).not.toContain("HIDE");
    expect(kept).not.toContain(createHash("sha256").update("TODO HIDE-3").digest("hex"));
  });

  test("cannot be guessed from the digest of the state at the seal", async () => {
    const { kept, home } = await inFolder({ done: "nothing" }, {});
    const digests = readdirSync(join(home, "snapshots")).map((name) => name.slice(0, 64));
    expect(digests.map((digest) => kept.includes(digest))).toEqual([false]);
  });

  test("that a check names shows its text, unless it is a file of secrets", async () => {
    const has = (path) => ({ record: "repo.files", where: { path }, expect: { text: { contains: "DEBUG" } } });
    const written = { "notes.txt": "hello", ".env": "PAYMENTS=HIDE-1\nDEBUG=1\n" };
    const { result, kept } = await inFolder({ done: [has("notes.txt"), has(".env")] }, written);
    expect(result.checks).toMatchObject([
      { status: "fail", mismatches: [{ observed: '"hello"' }] },
      { status: "pass" },
    ]);
    expect(kept).not.toContain("HIDE");
  });

  test("that changed can be read by a reviewer, all but its secrets", async () => {
    const code = "const token = await login();";
    const written = { "app.js": code, "app.yaml": "port: 80\npassword: HIDE-3\n", ".env": "PAYMENTS=HIDE-4\n" };
    const { result, kept } = await inFolder(
      { done: [{ review: "Good?" }], allow: [{ record: "repo.files" }] },
      written,
    );
    expect(result.verdict).toBe("needs_review");
    expect(JSON.stringify(result.changes)).toContain(code);
    expect(JSON.stringify(result.changes)).toContain("port: 80");
    expect(kept).not.toContain("HIDE");
  });
});

test("peek shows no secret and no file's content", async () => {
  const contract = `donewhen: 1
sources: { db: { export: users.json }, repo: { files: repo } }
done: [{ record: db.users, where: { id: 1 }, expect: { password: new } }]`;
  const users = [{ id: 1, plan: "free", password: "HIDE-1", smtp: { token: "HIDE-2" } }];
  const { cli } = project({ "c.done.yaml": contract, "users.json": users, "repo/.env": "PAYMENTS=HIDE-3" });
  const { stdout, stderr } = await cli(["peek", "c.done.yaml", "--json"]);
  expect(stdout).toContain("free");
  expect(stdout + stderr).not.toContain("HIDE");
});

test("an agent's false report of a secret is not answered with the true one", async () => {
  const database = await sqlite.create();
  await database.exec(USERS);
  const run = await project().seal({ sources: { db: database.source }, ...first({ plan: "pro" }) });
  await database.exec("UPDATE users SET password = 'HIDE-new' WHERE id = 1");
  const result = await run.check({ message: 'I set the password of user 1 to "other".' });
  expect(result.reported).toMatchObject([{ reason: expect.stringContaining("hidden") }]);
  expect(JSON.stringify(result)).not.toContain("HIDE");
});

test.for([
  ["url", "https://x.test/h?page=2&api_key=MADEUP1&access_token=MADEUP2"],
  ["settings", "Server=a;User Id=u;Password=MADEUP3;"],
  ["request", "Authorization: Bearer MADEUP4"],
  ["headers", '[["Authorization","Custom MADEUP5"]]'],
  ["stripe_key", "MADEUP6"],
  ["card_number", "MADEUP7"],
])("a secret in the field %s of a stray row is hidden", async ([field, value]) => {
  const result = await judgeChange({ t: [] }, { t: [{ id: 1, [field]: value }] }, { done: "nothing" });
  expect(result.unexpected[0].fields[0].after).toContain("redacted:");
  expect(JSON.stringify(result)).not.toContain("MADEUP");
});

test.for([
  ["app.yaml", "env:\n  - name: API_TOKEN\n    value: MADEUP1\n  - name: MODE\n    value: shown\n"],
  ["settings.py", 'SECRET_KEY = "MADEUP2"\ntoken = shown(user)\n'],
  ["Dockerfile", "ENV API_TOKEN=MADEUP3\nRUN shown\n"],
])("a reviewer reads %s without its secret", async ([name, text]) => {
  const { seal, write } = project({ "repo/keep": "" });
  const run = await seal({ sources: { repo: { files: "repo" } }, done: [{ review: "Good?" }], other_changes: "allow" });
  write(`repo/${name}`, text);
  const shown = JSON.stringify((await run.check()).changes);
  expect(shown).toContain("shown");
  expect(shown).not.toContain("MADEUP");
});
