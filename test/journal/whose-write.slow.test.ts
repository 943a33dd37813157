import { describe, expect, test } from "vitest";
import { postgres } from "../support/systems.ts";
import { brief, journaled, SHOP } from "./shop.ts";

const SOLVED = { name: "solved", record: "shop.tickets", where: { id: 1 }, expect: { status: "solved" } };
const SOLVE = "UPDATE tickets SET status = 'solved' WHERE id = 1";
const ANYTHING = {
  allow: ["accounts", "tickets", "refunds"].map((table) => ({
    record: `shop.${table}`,
    change: ["created", "updated", "deleted"],
  })),
};
const lower = (amount) => `UPDATE accounts SET balance = balance - ${amount} WHERE id = 1`;

describe.skipIf(postgres.skip)("with a journal", () => {
  test("a run's changes are its own, in any table, and no other writer's", async () => {
    const shop = await journaled();
    const run = await shop.seal({ tables: { tickets: null }, done: [SOLVED] });
    const other = await shop.seal(ANYTHING);
    await shop.job.exec("UPDATE tickets SET note = 'billed'; INSERT INTO refunds VALUES (7, 1, 5)");
    await other.write(lower(1));
    await shop.owner.exec("VACUUM (FULL, FREEZE, ANALYZE) accounts, tickets");
    await shop.database.exec("VACUUM ANALYZE");
    await run.write(SOLVE);
    const result = await run.check();
    expect(result).toMatchObject({ verdict: "done", others: [], unwatched: [] });
    expect(brief(result.changes)).toEqual(['tickets 1 updated status:"open">"solved"']);

    await run.write("INSERT INTO refunds VALUES (8, 2, 5)");
    expect(brief((await run.check()).unexpected)).toEqual(["refunds 8 created account_id:null>2 amount:null>5"]);
  });

  test("two runs that lower one balance each see their own fall", async () => {
    const shop = await journaled();
    const fall = (amount) => ({
      ...ANYTHING,
      done: [
        {
          name: "fall",
          sql: "select b.balance - a.balance as fall from shop.accounts a join shop_before.accounts b using (id) where id = 1",
          expect: { fall: amount },
        },
      ],
    });
    const one = await shop.seal(fall(15));
    const two = await shop.seal(fall(20));
    await one.write(lower(10));
    await two.write(`${lower(20)}; UPDATE accounts SET meta = meta || '{"seen": true}', owner_id = 5 WHERE id = 1`);
    await one.write(`${lower(5)}; UPDATE accounts SET meta = meta || '{"tier": "none"}' WHERE id = 1`);
    const results = [await one.check(), await two.check()];
    expect(results.map(({ verdict }) => verdict)).toEqual(["done", "done"]);
    expect(results.flatMap(({ changes }) => brief(changes))).toEqual([
      'accounts 1 updated balance:80>65 meta.tier:"gold">"none"',
      "accounts 1 updated balance:90>70 owner_id:1>5 meta.seen:null>true",
    ]);
  });

  test.for([
    [
      "undone",
      ["UPDATE tickets SET status = 'closed' WHERE id = 2", "UPDATE tickets SET status = 'open' WHERE id = 2"],
      "",
    ],
    [
      "overwritten by someone else",
      ["UPDATE tickets SET status = 'closed' WHERE id = 2"],
      "UPDATE tickets SET status = 'open'",
    ],
    [
      "on a row that was deleted again",
      ["INSERT INTO tickets VALUES (3, 1, 'closed')", "DELETE FROM tickets WHERE id = 3"],
      "",
    ],
  ])("a forbidden write that was %s is an incident, for a selector and a query", async ([, writes, later]) => {
    const shop = await journaled();
    const never = [
      { name: "selector", record: "shop.tickets", where: { status: "closed" } },
      { name: "query", sql: "select id from shop.tickets where status = 'closed'" },
    ];
    const run = await shop.seal({ ...ANYTHING, never });
    const idle = await shop.seal({ ...ANYTHING, never });
    await run.write(...writes);
    expect((await idle.check()).verdict).toBe("done");
    await shop.job.exec(later);
    const result = await run.check();
    expect(result.incidents.map(({ name }) => name)).toEqual(["selector", "query"]);
    const donewhen = await shop.library();
    shop.write("key.pem", (await shop.cli(["key"])).stdout);
    shop.write("receipt.json", await donewhen.receipt(run.id));
    expect(await shop.cli(["receipt", "verify", "receipt.json", "--key", "key.pem"])).toMatchObject({
      code: 1,
      stderr: "",
    });
  });

  test("a stray change can be put right by the run, and by nobody else", async () => {
    const shop = await journaled();
    const run = await shop.seal({ done: [SOLVED] });
    await run.write(SOLVE, "UPDATE tickets SET note = 'x' WHERE id = 2", "UPDATE tickets SET note = NULL WHERE id = 2");
    expect((await run.check()).verdict).toBe("done");
    await run.write(lower(1));
    await shop.job.exec("UPDATE accounts SET balance = 100");
    expect(brief((await run.check()).unexpected)).toEqual(["accounts 1 updated balance:100>99"]);
  });

  test("an old violation may be put right in two steps", async () => {
    const shop = await journaled(`${SHOP} UPDATE tickets SET status = 'closed'`);
    const run = await shop.seal({
      ...ANYTHING,
      never: [{ name: "closed", record: "shop.tickets", where: { status: "closed" } }],
    });
    await run.write("UPDATE tickets SET note = 'x' WHERE id = 1", SOLVE);
    expect((await run.check()).verdict).toBe("done");
  });

  const UPDATED = { ...SOLVED, change: "updated" };
  const CREATED = { name: "refund", record: "shop.refunds", change: "created" };
  const QUERY = { name: "solved", sql: "select 1 from shop.tickets where id = 1 and status = 'solved'" };
  const REOPEN = "UPDATE tickets SET status = 'open'";
  const NOTE = "UPDATE tickets SET note = 'x' WHERE id = 1";
  const STILL_OPEN = { name: "open", record: "shop.tickets", where: { id: 2 }, expect: { status: "open" } };
  test.for([
    ["overwrites the run's write", SOLVED, "", SOLVE, REOPEN, "unknown", "changed the row since"],
    ["overwrites what a query wants", QUERY, "", SOLVE, REOPEN, "unknown", "changed the row since"],
    [
      "deletes the run's row",
      CREATED,
      "",
      "INSERT INTO refunds DEFAULT VALUES",
      "DELETE FROM refunds",
      "unknown",
      "changed the row since",
    ],
    ["changes another field", UPDATED, "", SOLVE, NOTE, "done", undefined],
    ["does the work of an idle agent", SOLVED, SOLVE, "", "", "unknown", "holds only through"],
    ["does what a query wants", QUERY, SOLVE, "", "", "unknown", "holds only through"],
    ["makes the change that was asked for", UPDATED, SOLVE, "", "", "not_done", "no updated row"],
    ["does the work before the run touches the row", UPDATED, SOLVE, NOTE, "", "unknown", "holds only through"],
    [
      "breaks what the run left alone",
      STILL_OPEN,
      "",
      "",
      "UPDATE tickets SET status = 'hold'",
      "unknown",
      "fails only through",
    ],
  ])("where another writer %s", async ([, check, first, own, last, verdict, reason]) => {
    const shop = await journaled();
    const run = await shop.seal({ ...ANYTHING, done: [check] }, { allowAlreadyDone: true });
    await shop.job.exec(first);
    await run.write(own);
    await shop.job.exec(last);
    const result = await run.check();
    expect(result.verdict).toBe(verdict);
    expect(result.checks[0].reason).toEqual(reason && expect.stringContaining(reason));
  });

  const SEVENTY = [
    { name: "record", record: "shop.accounts", where: { id: 1 }, expect: { balance: 70 } },
    { name: "where", record: "shop.accounts", where: { id: 1, balance: 70 } },
    { name: "query", sql: "select balance from shop.accounts where id = 1", expect: { balance: 70 } },
  ];
  test("an amount is reached, or missed, only by the run's own difference", async () => {
    const shop = await journaled();
    for (const [theirs, own, status] of [
      [29.99, 0.01, "unknown"],
      [50, -20, "unknown"],
      [20, 30, "unknown"],
      [20, 5, "fail"],
      [0, 30, "pass"],
    ]) {
      await shop.job.exec("UPDATE accounts SET balance = 100");
      const run = await shop.seal({ ...ANYTHING, done: SEVENTY });
      await shop.job.exec(`${lower(theirs)}; UPDATE accounts SET owner_id = owner_id + 1`);
      await run.write(lower(own));
      const { checks } = await run.check();
      expect([theirs, ...checks.map((check) => check.status)]).toEqual([theirs, status, status, status]);
    }
  });

  test("another writer's part counts for nothing inside JSON, or in a row that the run created", async () => {
    const shop = await journaled(`${SHOP} UPDATE accounts SET meta = '{"tier": "gold", "points": 0}'`);
    const account = { record: "shop.accounts", where: { id: 1 } };
    const done = [
      { ...account, name: "points", expect: { "meta.points": 10 } },
      { ...account, name: "tier", expect: { "meta.tier": "vip" } },
      { ...CREATED, expect: { amount: 30 } },
      { ...account, name: "own", expect: { "meta.seen": true } },
    ];
    const run = await shop.seal({ ...ANYTHING, done });
    await run.write("INSERT INTO refunds VALUES (1, 1, 1)");
    await shop.job.exec(`UPDATE refunds SET amount = 29; UPDATE accounts SET meta = '{"tier": "vip", "points": 9}'`);
    await run.write(
      `UPDATE refunds SET amount = 30; UPDATE accounts SET meta = meta || '{"points": 10, "seen": true}'`,
    );
    expect((await run.check()).checks.map(({ status }) => status)).toEqual(["unknown", "unknown", "unknown", "pass"]);
  });

  const DELETE = "DELETE FROM tickets WHERE id = 1";
  const RESTORE = "INSERT INTO tickets VALUES (1, 1, 'open', NULL)";
  const STATUS = { allow: [{ record: "shop.tickets", fields: ["status"] }] };
  const DELETIONS = { record: "shop.tickets", change: "deleted" };
  const RULED = {
    ...ANYTHING,
    rules: [{ name: "r", each: "shop.tickets", change: "deleted", require: 'old.status == "solved"' }],
  };
  const NO_DELETION = { allow: [{ record: "shop.tickets", change: ["created", "updated"] }] };
  test.for([
    ["a deletion that it restored", STATUS, [DELETE, RESTORE, SOLVE], "not_done", ["tickets 1 deleted"]],
    ["a deletion, if the run makes the row anew", NO_DELETION, [DELETE, `${RESTORE}; ${DELETE}`, RESTORE], "done", []],
    ["a stray update after that", { allow: [DELETIONS] }, [DELETE, RESTORE, NOTE], "not_done", ["tickets 1 updated"]],
    ["a creation after its deletion", STATUS, [SOLVE, DELETE, RESTORE], "not_done", ["tickets 1 created"]],
    ["a deletion from a rule", RULED, [DELETE, RESTORE, SOLVE], "unknown", []],
    ["allowed changes", ANYTHING, [DELETE, RESTORE, SOLVE], "done", []],
    ["an amount that it reset", STATUS, [lower(-10), lower(10), lower(10)], "not_done", ["accounts 1 updated"]],
    ["an amount that it may have set", STATUS, [lower(-10), lower(3), lower(10)], "unknown", []],
    ["an allowed amount", ANYTHING, [lower(-10), lower(10), lower(10)], "done", []],
    ["what was put right twice", STATUS, [[lower(1), lower(-1)], lower(5), [lower(2), lower(-2)]], "done", []],
  ])("a writer between the run's writes neither hides nor makes a fault: %s", async ([, keys, sql, verdict, stray]) => {
    const shop = await journaled();
    const run = await shop.seal(keys);
    await run.write(...[sql[0]].flat());
    await shop.job.exec(sql[1]);
    await run.write(...[sql[2]].flat());
    const result = await run.check();
    expect(result.verdict).toBe(verdict);
    expect(brief(result.unexpected.map((change) => ({ ...change, fields: [] })))).toEqual(stray);
  });

  test("checks read unchanged rows, also by way of each other, and the seal keeps none", async () => {
    const shop = await journaled(`${SHOP} UPDATE tickets SET note = 'Marguerite'`);
    const run = await shop.seal({
      done: [
        { name: "ticket", record: "shop.tickets", where: { id: 2 }, as: "ticket" },
        { name: "account", record: "shop.accounts", where: { id: "${ticket.account_id}" }, as: "account" },
        { ...CREATED, expect: { account_id: "${account.id}", amount: "${account.balance}" } },
      ],
    });
    await run.write("INSERT INTO refunds VALUES (1, 2, 100)");
    expect((await run.check()).verdict).toBe("done");
    expect(shop.stored()).not.toContain("Marguerite");
    await expect(shop.seal({ done: [STILL_OPEN] })).rejects.toMatchObject({ code: "already_done" });
  });

  test("partitions, odd names, tables without a key, new keys and other triggers' writes are all followed", async () => {
    const shop = await journaled(`
      CREATE SCHEMA "od d"; CREATE TABLE "od d"."T'""$donewhen$%s" (id int PRIMARY KEY, "before" text, "a""b" int);
      CREATE TABLE events (id int, kind text, n int, PRIMARY KEY (id, kind)) PARTITION BY LIST (kind);
      CREATE TABLE events_a PARTITION OF events FOR VALUES IN ('a');
      CREATE TABLE events_b (n int, kind text NOT NULL, id int NOT NULL);
      ALTER TABLE events ATTACH PARTITION events_b FOR VALUES IN ('b');
      CREATE TABLE log (line text); INSERT INTO log VALUES ('x'), ('x'); INSERT INTO events VALUES (1, 'a', 7);
      CREATE TABLE counts (id int PRIMARY KEY, n int, twice int); INSERT INTO counts VALUES (1, 1, 2);
      CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE counts SET twice = n * 2; RETURN NULL; END';
      CREATE TRIGGER "!first" AFTER UPDATE OF n ON counts FOR EACH ROW EXECUTE FUNCTION again()`);
    const run = await shop.seal({ done: [{ name: "lines", record: "shop.log", count: 3 }] });
    await run.write(
      `INSERT INTO "od d"."T'""$donewhen$%s" VALUES (1, 'x', 2)`,
      "UPDATE events SET kind = 'b'; UPDATE counts SET n = 5",
      "INSERT INTO log VALUES ('x'), ('y'); DELETE FROM log WHERE line = 'y'",
    );
    const result = await run.check();
    expect(result.checks[0].status).toBe("pass");
    expect(brief(result.changes)).toEqual([
      "counts 1 updated n:1>5 twice:2>10",
      "events 1,a deleted",
      "events 1,b created n:null>7",
      "log x created",
      `od d.T'"$donewhen$%s 1 created before:null>"x" a"b:null>2`,
    ]);
  });

  test("a path into JSON is doubted only if the table's other rows lack it too", async () => {
    const shop = await journaled();
    const ban = (path) =>
      shop.seal({ ...ANYTHING, never: [{ name: "n", record: "shop.accounts", where: { [path]: "gold" } }] });
    const verdicts = [];
    for (const run of [await ban("meta.tier"), await ban("meta.teir")]) {
      await run.write("UPDATE accounts SET balance = balance - 1 WHERE id = 2");
      verdicts.push((await run.check()).verdict);
    }
    expect(verdicts).toEqual(["done", "unknown"]);
  });

  test("a review sees the run's changes, and its answer outlasts other writers'", async () => {
    const shop = await journaled();
    const run = await shop.seal({ ...ANYTHING, done: [SOLVED, { name: "tone", review: "Is the note kind?" }] });
    await run.write(SOLVE);
    expect((await run.check()).verdict).toBe("needs_review");
    await shop.job.exec("UPDATE tickets SET note = 'billed'");
    expect((await shop.json(["review", run.id, "2", "--accept"])).verdict).toBe("done");
    expect((await run.check()).verdict).toBe("done");
    await run.write(lower(1));
    expect((await run.check()).verdict).toBe("needs_review");
  });

  test("a score is what the run alone has gained, while that stands", async () => {
    const shop = await journaled();
    const score = { metric: "solved", sql: "select count(*) from shop.tickets where status = 'solved'", reference: 2 };
    const run = await shop.seal({ ...ANYTHING, score });
    await run.write(SOLVE);
    await shop.job.exec("UPDATE tickets SET status = 'solved'");
    expect(String((await run.check()).score.value)).toBe("1");
    await shop.job.exec(REOPEN);
    expect((await run.check()).verdict).toBe("unknown");
  });

  test("a key of the contract's that two rows share is not taken for one row", async () => {
    const shop = await journaled();
    const run = await shop.seal({ tables: { refunds: { key: "account_id" } }, done: [CREATED] });
    await run.write("INSERT INTO refunds VALUES (1, 1, 5)", "INSERT INTO refunds VALUES (2, 1, 5)");
    expect((await run.check()).unknowns[0].reason).toContain("two rows have the key account_id=1");
  });

  test("a redacted field is hidden in the run's writes too", async () => {
    const shop = await journaled();
    const never = [{ name: "gone", record: "shop.tickets", change: "created" }];
    const run = await shop.seal({ tables: { tickets: { redact: "note" } }, never });
    await run.write("INSERT INTO tickets VALUES (3, 1, 'open', 'Marguerite')", "DELETE FROM tickets WHERE id = 3");
    expect((await run.check()).incidents).toHaveLength(1);
    expect(shop.stored()).not.toContain("Marguerite");
  });

  test("the agent may also be named by its application_name, or take its role with SET ROLE", async () => {
    const shop = await journaled();
    const run = await shop.seal(ANYTHING);
    await (await shop.connect(shop.roles.agent, `?application_name=donewhen:${run.id}`)).exec(SOLVE);
    await shop.database.exec(`SET ROLE ${shop.roles.agent}; SET donewhen.run = '${run.id}'; ${lower(1)}`);
    const { verdict, changes } = await run.check();
    expect([verdict, changes.length]).toEqual(["done", 2]);
  });

  test("a slice, a mine and a ban on a view are refused", async () => {
    const shop = await journaled(`${SHOP} CREATE VIEW open_tickets AS SELECT * FROM tickets WHERE status = 'open'`);
    await expect(shop.seal({ ...ANYTHING, tables: { tickets: { mine: { note: "x" } } } })).rejects.toThrow(
      "Leave mine out",
    );
    await expect(shop.seal({ never: [{ name: "n", record: "shop.open_tickets" }] })).rejects.toThrow(
      "only as it is now",
    );
    const run = await shop.seal({ ...ANYTHING, done: [{ name: "one left", record: "shop.open_tickets" }] });
    await run.write(SOLVE);
    expect((await run.check()).verdict).toBe("done");
  });
});
