import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { project } from "../support/project.ts";
import { DESK, deskProject, doing, exec, HEAD, HOLD, NOTE, TABLES } from "./desk-project.ts";

test("a draft keeps the owner's text, and holds for another order with other ids and times", async () => {
  const start = `# Late parcels\n${HEAD}    tables:\n      tickets: { key: id }   # the main one\n      comments:\n`;
  const desk = await deskProject(start);
  const { contract, warnings } = await desk.draft(HOLD + NOTE);
  expect(warnings).toEqual([]);
  expect(contract).toMatchInlineSnapshot(`
    "# Late parcels
    donewhen: 1
    task: Help with the order \${order}.
    params: { order: string }
    sources:
      desk:
        sqlite: desk.db
        tables:
          tickets: { key: id, ignore: [updated_at] }   # the main one   # guess: updated_at is a clock field
          comments:

    # Drafted from a good run: read each guess. Any change that no check explains fails a run.
    done:
      - name: the ticket's status is hold
        record: desk.tickets
        where: { order_id: "\${order}" }   # guess: the parameter singles out this row
        expect: { status: hold }
        as: ticket
      - name: a comment is created
        record: desk.comments
        change: created
        expect:
          ticket_id: "\${ticket.id}"   # guess: the good run wrote the key of ticket here
          body: CASE-7
        as: comment   # guess: id is generated, so it is not written down
    "
  `);
  exec(desk.workspace, "INSERT INTO comments VALUES (500, 19, 'Any news?')");
  expect(await desk.verdict("", "A-1")).toBe("not_done");
  expect(await desk.verdict(HOLD + NOTE, "A-1")).toBe("done");
  expect(await desk.prove(HOLD + NOTE)).toMatchObject({ sound: true });
});

test("without a list of tables, clock fields are freed and new tables stay watched", async () => {
  const desk = await deskProject(HEAD);
  const { contract } = await desk.draft(HOLD);
  expect(parse(contract).allow).toEqual([{ record: "desk.tickets", fields: ["updated_at"] }]);
  expect(await desk.verdict(HOLD.replace("'now'", "'now', '1 hour'"))).toBe("done");
  expect(await desk.verdict(`${HOLD} CREATE TABLE extra (a); INSERT INTO extra VALUES (1)`, "A-1")).toBe("not_done");
});

test("a run that only touches a row is not taken for one that does nothing", async () => {
  const touch = HOLD.replace("status = 'hold', ", "");
  const desk = await deskProject(`${HEAD}    tables: { tickets: { key: id } }\n`);
  await desk.draft(touch);
  expect([await desk.verdict("", "A-1"), await desk.verdict(touch, "A-1")]).toEqual(["not_done", "done"]);
});

test("new rows that point at each other are bound, in fields and inside text", async () => {
  const schema = `CREATE TABLE cases (id INTEGER PRIMARY KEY, approval_id TEXT, level INTEGER);
    CREATE TABLE approvals (id TEXT PRIMARY KEY, case_id INTEGER, note TEXT, token_id TEXT, due_at TEXT)`;
  const work = (id: number, pointsAt = id) => {
    const approval = randomUUID();
    return `INSERT INTO cases VALUES (${id}, '${approval}', 1); INSERT INTO approvals VALUES ('${approval}', ${pointsAt},
      'case #${id} of ' || $ORDER || ' at ' || datetime('now'), 'T-1', datetime('now', '3 days'))`;
  };
  const desk = await deskProject(HEAD, schema);
  const { contract } = await desk.draft(work(1));
  expect(parse(contract).done).toMatchObject([
    { as: "approval", expect: { case_id: "${case.id}", note: { matches: "^case #${case.id} of ${order} at .+$" } } },
    { as: "case", expect: { approval_id: "${approval.id}", level: 1 } },
  ]);
  expect([await desk.verdict(work(70)), await desk.verdict(work(71, 70))]).toEqual(["done", "not_done"]);
});

test("a row that only leads to the changed ones is found by the parameter", async () => {
  const desk = await deskProject(HEAD + TABLES);
  const { contract } = await desk.draft(NOTE);
  expect(parse(contract).done[0]).toMatchObject({ name: "the ticket exists", where: { order_id: "${order}" } });
  expect(await desk.verdict(NOTE, "A-1")).toBe("done");
});

test("rows are found through the row that the parameter finds, also where only its clock field changed", async () => {
  const schema = `${DESK} CREATE TABLE steps (ticket_id INTEGER, position INTEGER, done INTEGER, PRIMARY KEY (ticket_id, position));
    INSERT INTO steps VALUES (19, 1, 0), (19, 2, 0), (20, 1, 0), (20, 2, 0)`;
  const work = `${HOLD.replace("status = 'hold', ", "")} ${NOTE}
    UPDATE steps SET done = 1 WHERE position = 2 AND ticket_id = (SELECT id FROM tickets WHERE order_id = $ORDER)`;
  const desk = await deskProject(HEAD, schema);
  const { contract } = await desk.draft(work);
  expect(parse(contract).done).toMatchObject([
    { name: "the ticket exists" },
    { where: { ticket_id: "${ticket.id}", position: 2 } },
    { expect: { ticket_id: "${ticket.id}" } },
  ]);
  expect(await desk.verdict(work, "A-1")).toBe("done");
});

test("new rows of one table are told apart in any order, and equal ones are counted", async () => {
  const refunds = (...amounts: number[]) =>
    amounts.map((amount) => `INSERT INTO refunds (order_id, amount) VALUES ($ORDER, ${amount});`).join("");
  const desk = await deskProject(HEAD + TABLES);
  await desk.draft(refunds(5, 7.5, 5));
  const verdicts = [];
  for (const amounts of [
    [7.5, 5, 5],
    [5, 7.5],
    [5, 7.5, 7.5],
  ])
    verdicts.push(await desk.verdict(refunds(...amounts)));
  expect(verdicts).toEqual(["done", "not_done", "not_done"]);
});

test("a bulk change becomes a few checks with counts", async () => {
  const numbers = "WITH n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 2099)";
  const desk = await deskProject(
    HEAD + TABLES,
    `${DESK} ${numbers} INSERT INTO tickets SELECT i, 'B', 'old', 'low', NULL FROM n`,
  );
  const work = `UPDATE tickets SET status = 'closed' WHERE status = 'old';
    ${numbers} INSERT INTO comments (ticket_id, body) SELECT i, 'Closed' FROM n; DELETE FROM refunds`;
  const { contract, warnings } = await desk.draft(work);
  expect([parse(contract).done.map(({ count }) => count), warnings]).toEqual([[undefined, 2000, 2000], []]);
  expect(await desk.verdict(work)).toBe("done");
});

test("credentials and redacted values are not printed", async () => {
  vi.stubEnv("BILLING_API_KEY", "hunter2-from-env");
  onTestFinished(() => void vi.unstubAllEnvs());
  const schema =
    "CREATE TABLE users (id INTEGER PRIMARY KEY, password TEXT, note TEXT, url TEXT, ssn TEXT); INSERT INTO users (id) VALUES (1)";
  const work =
    "UPDATE users SET password = 'hunter2', note = 'key hunter2-from-env', url = 'pg://a:hunter2@db/x', ssn = 'hunter2'";
  const desk = await deskProject(`${HEAD}    tables:\n      users: { redact: [ssn] }\n`, schema);
  const { contract } = await desk.draft(work);
  expect(contract).not.toMatch(/hunter2|redacted:/);
  const proof = await desk.prove(work);
  expect([proof.sound, JSON.stringify(proof).includes("hunter2")]).toEqual([true, false]);
});

test("repeating the good run finds a value that only looks steady", async () => {
  const desk = await deskProject(HEAD + TABLES);
  let number = 4000;
  const work = (run) => doing(NOTE.replace("CASE-7", `CASE-${number++}`))(run);
  await desk.draft(work, { repeat: 2 });
  expect(await desk.verdict(work)).toBe("done");
});

test("the owner's own checks stay, and only what they leave unexplained is drafted", async () => {
  const own = `done:\n- record: desk.tickets   # mine\n  where: { order_id: "\${order}" }\n  expect: { status: hold }\n  as: it\n`;
  const desk = await deskProject(`${HEAD}${TABLES}${own}attempts: 1\n`);
  const { contract } = await desk.draft(HOLD + NOTE);
  expect(contract).toContain(own);
  expect(parse(contract).done).toMatchObject([{ as: "it" }, { expect: { ticket_id: "${it.id}" } }]);
  await expect(desk.draft(NOTE)).rejects.toMatchObject({
    code: "reference_failed",
    message: expect.stringContaining("status is open"),
  });
});

test.for([
  ["a block of settings", "    tables:\n      tickets:\n        key: id # k\n      # next\n      comments: {}\n"],
  ["a block list", "    tables:\n      tickets:\n        ignore:\n          - priority\n        key: id\n"],
  ["one ignored field", "    tables: { tickets: { ignore: priority } }\ndone: nothing # for now\n"],
  ["no settings", "    tables:\n      tickets:   # all\n      comments:\ndone:\nallow: [{ record: desk.comments }]"],
  ["empty settings", "    tables: { tickets: {} }\r\ndone: []\r\n"],
  [
    "shared settings",
    "    tables:\n      comments: &keyed { key: id }\n      tickets: *keyed\nallow:\n  - record: desk.comments\n",
  ],
])("a clock field is freed where the table has %s", async ([, rest]) => {
  const desk = await deskProject(HEAD + rest);
  const { contract, warnings } = await desk.draft(HOLD);
  for (const remark of rest.match(/# \w+/g) ?? []) expect(contract).toContain(remark);
  expect([warnings, await desk.verdict(HOLD.replace("'now'", "'now', '1 hour'"))]).toEqual([[], "done"]);
});

test("a run that changes nothing gives done: nothing and a warning, and one that fails gives no draft", async () => {
  const desk = await deskProject(HEAD);
  await expect(desk.draft("NOT SQL")).rejects.toMatchObject({ code: "reference_failed" });
  const { contract, warnings } = await desk.draft("");
  expect([parse(contract).done, warnings]).toEqual(["nothing", [expect.stringContaining("changed nothing")]]);
});

test("the command drafts from files and sheets, and leaves the workspace and the ledger as they were", async () => {
  const { cli, json, write, path } = project({
    "c.json": { donewhen: 1, sources: { site: { files: "site" }, shop: { export: "stock.csv" } } },
    "site/old.txt": "old",
    "stock.csv": "id,Unit Price\n1,5.00\n",
    "good.sh": "rm site/old.txt; echo new > site/new.txt; printf 'id,Unit Price\\n1,7.50\\n' > stock.csv; echo chatter",
  });
  const { code, stdout, stderr } = await cli(["draft", "c.json", "--", "sh", path("good.sh")]);
  expect([code, stderr, readFileSync(path("site/old.txt"), "utf8")]).toEqual([0, "chatter\n", "old"]);
  expect(parse(stdout).done.map(({ name }) => name)).toEqual([
    "file old.txt is deleted",
    "stock 1: unit price is 7.5",
    "file new.txt is created",
  ]);
  write("c.done.yaml", stdout);
  expect(await json(["prove", "c.done.yaml", "--", "sh", "good.sh"])).toMatchObject({
    code: 0,
    sound: true,
    survivors: [],
  });
  expect((await json(["list"])).runs).toEqual([]);
});

test("whatever a run writes, its draft passes it, fails the untouched state and is sound", async () => {
  const odd = [
    "${x}",
    "$${x}",
    "$A-2",
    "A-2",
    "null",
    "007",
    "a: b # c",
    "\u001b[2J\n",
    "",
    "1.10",
    "{",
    "[1]",
    "2024-01-31",
    "\u2028",
  ];
  const scalar = fc.oneof(fc.constantFrom(null, true, 2, 0.1, ...odd), fc.string({ unit: "binary", maxLength: 4 }));
  const value = fc.oneof(scalar, fc.array(scalar, { maxLength: 2 }), fc.record({ is: scalar, "b c": scalar }));
  const row = fc.record({
    id: fc.integer({ min: 1, max: 5 }),
    "a.b": value,
    thing_id: fc.integer({ min: 1, max: 5 }),
    no: value,
  });
  const state = fc.record({ things: fc.uniqueArray(row, { selector: ({ id }) => id, maxLength: 4 }) });
  const { workspace, write, path, library } = project();
  const donewhen = await library();
  const start = {
    donewhen: 1,
    params: { order: "string" },
    sources: { db: { export: "db.json", refresh: "none", tables: { things: { key: "id" } } } },
  };
  const options = { workspace, params: { order: "A-2" } };
  const property = fc.asyncProperty(state, state, async (before, after) => {
    write("db.json", before);
    const work = (run) => writeFileSync(join(run.workspace, "db.json"), JSON.stringify(after));
    const { contract } = await donewhen.draft(start, options, work);
    write("c.done.yaml", contract);
    const { problems, survivors } = await donewhen.prove(path("c.done.yaml"), { ...options, repeat: 1 }, work);
    expect({ problems, survivors }, contract).toEqual({ problems: [], survivors: [] });
  });
  await fc.assert(property, { seed: 4, numRuns: 25, endOnFailure: true });
}, 60_000);

test("a date that may be counted from today is marked as a guess", async () => {
  const desk = await deskProject(HEAD, `${DESK} ALTER TABLE tickets ADD due TEXT;`);
  const { contract } = await desk.draft("UPDATE tickets SET due = date('now', '+21 days') WHERE order_id = $ORDER");
  expect(contract).toMatch(/due: .*# guess: always this date\. If it means the day of the run \+ 2[12],/);
});

const SHOP = `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT);
  CREATE TABLE orders (id TEXT PRIMARY KEY, customer_id INTEGER, status TEXT, lock_version INTEGER, refunds_count INTEGER, guest_count INTEGER);
  CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id TEXT, amount NUMERIC);
  CREATE TABLE outbox (id INTEGER PRIMARY KEY, recipient TEXT, body TEXT);
  CREATE TABLE order_history (id INTEGER PRIMARY KEY, old_status TEXT, new_status TEXT);
  CREATE TABLE events (id INTEGER PRIMARY KEY, title TEXT, operation TEXT);
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER);
  CREATE TRIGGER trail AFTER UPDATE ON orders BEGIN INSERT INTO order_history VALUES (NULL, old.status, new.status); END;
  INSERT INTO customers VALUES (1, 'Ines Duarte', 'ines@example.com', '555 0101'), (2, 'Olu Bankole', 'olu@example.org', '555 0102');
  INSERT INTO orders VALUES ('A-1', 1, 'paid', 7, 2, 2), ('A-2', 2, 'paid', 3, 0, 2);
  INSERT INTO counters VALUES ('credit_note', 1040);`;

test("a draft leaves out audit tables, counters and the customer's details, and so holds for the next customer", async () => {
  const refund = `UPDATE orders SET status = 'refunded', lock_version = lock_version + 1, refunds_count = refunds_count + 1 WHERE id = $ORDER;
    UPDATE counters SET value = value + 1;
    INSERT INTO refunds (order_id, amount) VALUES ($ORDER, 5);`;
  const mail = (whose: string) =>
    `INSERT INTO outbox (recipient, body) SELECT email, 'Dear ' || name || ', refunded.' FROM customers WHERE id = ${whose};`;
  const right = refund + mail("(SELECT customer_id FROM orders WHERE id = $ORDER)");
  const desk = await deskProject(HEAD, SHOP);
  const { contract, warnings } = await desk.draft(right);
  expect(warnings).toEqual([]);
  expect(contract).not.toMatch(/olu|bankole|1041/i);
  expect(parse(contract).allow).toEqual([
    { record: "desk.order_history", change: "created" },
    { record: "desk.counters", fields: ["value"] },
    { record: "desk.orders", fields: ["lock_version", "refunds_count"] },
  ]);
  expect(await desk.verdict(right, "A-1")).toBe("done");
  expect(await desk.verdict(refund + mail("1"))).toBe("not_done");
});

test("a new personal value is asked for by its hash, and a number or a table that is the job stays", async () => {
  const work = (phone: string, guests = 3, title = "Dinner") => `UPDATE customers SET phone = '${phone}' WHERE id = 2;
    UPDATE orders SET guest_count = ${guests} WHERE id = $ORDER; INSERT INTO events (title) VALUES ('${title}');`;
  const verdictOf = async (other: string) => {
    const desk = await deskProject(HEAD, SHOP);
    expect((await desk.draft(work("555 0199"))).contract).not.toContain("0199");
    return desk.verdict(other);
  };
  const others = [work("555 0199"), work("555 0198"), work("555 0199", 4), work("555 0199", 3, "Lunch")];
  expect(await Promise.all(others.map(verdictOf))).toEqual(["done", "not_done", "not_done", "not_done"]);
});
