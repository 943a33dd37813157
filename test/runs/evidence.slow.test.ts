import { verifyReceipt } from "donewhen";
import { describe, expect, test } from "vitest";
import { judgeChange, project } from "../support/project.ts";
import { systems } from "../support/systems.ts";

describe("a JSON field that no row has", () => {
  const rows = (state, more = {}) => ({ t: [{ id: 1, state, meta: { tags: ["a"] }, ...more }, { id: 2 }] });
  const judged = (check, more = {}, rest = {}) =>
    judgeChange(rows("open", more), rows("shut", more), {
      done: [{ record: "db.t", where: { id: 1, ...check.where }, expect: { state: "shut", ...check.expect } }],
      ...rest,
    });

  test.for([
    { expect: { notes: { not: "" } } },
    { expect: { notes: null } },
    { expect: { "meta.owner.name": { not: "nobody" } } },
    { where: { locked: { not: true } } },
  ])("earns no pass: %j", async (check) => {
    const { verdict, checks } = await judged(check);
    expect(verdict).toBe("unknown");
    expect(checks[0].reason).toContain("no row of db.t has the field");
  });

  test("is not one that some row has, nor the end of a list", async () => {
    expect((await judged({ expect: { notes: { not: "" } } }, { notes: "Restarted" })).verdict).toBe("done");
    expect((await judged({ expect: { "meta.tags.1": null } })).verdict).toBe("done");
  });

  test("still fails a check that needs a value in it", async () => {
    expect((await judged({ expect: { notes: "x" } })).verdict).toBe("not_done");
  });

  test("allows no change", async () => {
    const allow = [{ record: "db.t", where: { locked: { not: true } } }];
    expect((await judgeChange(rows("open"), rows("shut"), { done: "nothing", allow })).verdict).toBe("unknown");
  });
});

describe("an export", () => {
  const TICKETS = "id,status\n1,spam\n2,open\n";
  const NO_SPAM = { record: "desk.tickets", where: { status: "spam" }, count: 0 };
  const HELD = { record: "desk.tickets", where: { id: 2 }, expect: { status: "hold" } };
  const sealed = async (rest, source = {}) => {
    const place = project({ "desk/tickets.csv": TICKETS, "desk/refunds.csv": "id,amount\n1,5\n" });
    return { ...place, run: await place.seal({ sources: { desk: { export: "desk", ...source } }, ...rest }) };
  };

  test.for([
    [NO_SPAM, {}],
    [{ sql: "select id from desk.tickets where status = 'spam'", count: 0 }, {}],
    [NO_SPAM, { tables: { tickets: { where: { status: "spam" } } } }],
  ])("that had rows and has none is unknown: %j %j", async ([check, source]) => {
    const { run, write } = await sealed({ done: [check], other_changes: "allow" }, source);
    write("desk/tickets.csv", "id,status\n");
    expect(await run.check()).toMatchObject({ verdict: "unknown", unknowns: [{ record: "desk.tickets" }] });
    write("desk/tickets.csv", "id,status\n2,open\n");
    expect((await run.check()).verdict).toBe("done");
  });

  test("may lose all rows where it is the record, or where its other tables have some", async () => {
    const { run, write } = await sealed({ done: [NO_SPAM], other_changes: "allow" }, { refresh: "none" });
    write("desk/tickets.csv", "id,status\n");
    expect((await run.check()).verdict).toBe("done");

    const json = project({ "db.json": { drafts: [{ id: 1 }], users: [{ id: 1 }] } });
    const done = [{ record: "db.drafts", change: "deleted" }];
    const emptied = await json.seal({ sources: { db: { export: "db.json", tables: { drafts: {} } } }, done });
    json.write("db.json", { drafts: [], users: [{ id: 1 }] });
    expect((await emptied.check()).verdict).toBe("done");
  });

  test.for([
    { done: [HELD], never: [{ record: "desk.refunds", change: "created" }] },
    { done: [HELD], never: [{ sql: "select id from desk.refunds where amount > 100" }] },
    { done: [HELD, { record: "desk.refunds", where: { amount: 9 }, count: 0 }] },
    { done: [HELD, { sql: "select count(*) n from desk.refunds where amount > 9", expect: { n: 0 } }] },
    { done: [HELD, { record: "desk.refunds", change: "unchanged" }] },
    { done: "nothing", allow: [{ record: "desk.tickets" }] },
  ])("that was not written again passes nothing on its silence: %j", async (rest) => {
    const { run, write } = await sealed(rest);
    write("desk/tickets.csv", TICKETS.replace("open", "hold"));
    expect((await run.check()).verdict).toBe("unknown");
    write("desk/refunds.csv", "id,amount\n1,5\n");
    expect(await run.check()).toMatchObject({ verdict: "done", unwatched: [] });
  });

  test("that was not written again is named where no check rests on it", async () => {
    const { run, write } = await sealed({ done: [HELD] });
    write("desk/tickets.csv", TICKETS.replace("open", "hold"));
    const reason = expect.stringContaining("refunds.csv was not written since the seal");
    expect(await run.check()).toMatchObject({ verdict: "done", unwatched: [{ record: "desk.refunds", reason }] });
  });

  test("need not be written again with refresh: none, or under guard", async () => {
    const { run, library, workspace } = await sealed({ done: "nothing" }, { refresh: "none" });
    expect(await run.check()).toMatchObject({ verdict: "done", unwatched: [] });
    const donewhen = await library();
    const receipt = await verifyReceipt(await donewhen.receipt(run.id), { key: await donewhen.publicKey() });
    expect(receipt.verdict).toBe("done");
    const contract = { donewhen: 1, sources: { desk: { export: "desk" } }, done: "nothing" };
    expect((await donewhen.guard(contract, { workspace }, () => "Nothing to do.")).verdict).toBe("done");
  });

  test.for([{ other_changes: "allow" }, { allow: [{ record: "desk.tickets", change: "created" }] }])(
    "in which a key has come to stand twice is not done, even with %j",
    async (rest) => {
      const { run, write } = await sealed({ done: [HELD], ...rest });
      write("desk/tickets.csv", "id,status\n1,shut\n1,spam\n2,hold\n");
      const copy = { key: { id: "1" }, change: "created", fields: [{ field: "status", after: '"shut"' }] };
      expect(await run.check()).toMatchObject({ verdict: "not_done", unexpected: [copy] });
    },
  );
});

describe.for(systems)("a migration on $name", (system) => {
  async function after(where, sql) {
    const database = await system.create();
    await database.exec("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2)");
    const run = await project().seal({
      sources: { db: database.source },
      done: [{ record: "db._schema", change: "created", where }],
    });
    await database.exec(sql);
    return (await run.check()).verdict;
  }

  test
    .skipIf(system.skip)
    .for([
      "INTEGER NOT NULL DEFAULT 0",
      "VARCHAR(9) DEFAULT 'new'",
      "VARCHAR(9) DEFAULT 'generated'",
      "BOOLEAN DEFAULT TRUE",
    ])("may give the old rows the default of a new column, and nothing else: %s", async (type) => {
    const column = { kind: "column", table_name: "t", name: "c" };
    expect(await after(column, `ALTER TABLE t ADD COLUMN c ${type}`)).toBe("done");
    const other = type.startsWith("BOOL") ? "FALSE" : "'7'";
    expect(await after(column, `ALTER TABLE t ADD COLUMN c ${type}; UPDATE t SET c = ${other}`)).toBe("not_done");
  });

  test.skipIf(system.skip)("brings a new table's own parts, and no other's", async () => {
    const create = "CREATE TABLE n (id INTEGER PRIMARY KEY, code VARCHAR(9) UNIQUE);";
    expect(await after({ kind: "table", table_name: "n" }, create)).toBe("done");
    expect(await after({ kind: "table", table_name: "n" }, `${create} CREATE INDEX i ON t (id)`)).toBe("not_done");
  });
});

test("a query's % keeps fractions", async () => {
  const never = [{ sql: "select id from db.t where amount * 100 % 1 <> 0 or amount % 0.05 <> 0 or -7 % 2 <> -1" }];
  const verdict = async (amount) =>
    (
      await judgeChange(
        { t: [{ id: 1, amount: 1 }] },
        { t: [{ id: 1, amount }] },
        { done: "nothing", other_changes: "allow", never },
      )
    ).verdict;
  expect([await verdict(6.55), await verdict(6.555), await verdict(6.52)]).toEqual(["done", "not_done", "not_done"]);
});

describe.for(systems)("a slice on $name", (system) => {
  const CREATED = [{ record: "shop.refunds", change: "created", expect: { amount: 10 } }];
  async function sealed({ type = "INTEGER", ids = [1, 5], slice = { where: { order_id: "A" } }, ...rest }) {
    const database = await system.create();
    const rows = ids.map((id) => `('${id}', 'B', 10)`);
    await database.exec(`CREATE TABLE refunds (id ${type} PRIMARY KEY, order_id VARCHAR(9), amount INTEGER);
      INSERT INTO refunds VALUES ${rows.join(", ")}`);
    const sources = { shop: { ...database.source, tables: { refunds: slice } } };
    const run = await project().seal({ sources, done: CREATED, ...rest });
    return async (sql) => {
      await database.exec(sql);
      return run.check();
    };
  }
  const move = (id) => `UPDATE refunds SET order_id = 'A' WHERE id = '${id}'`;
  const create = (id) => `INSERT INTO refunds VALUES ('${id}', 'A', 10)`;
  const many = (count, name) => Array.from({ length: count }, (_, index) => name(index));

  test
    .skipIf(system.skip)
    .for([{}, { type: "VARCHAR(9)" }, { slice: { query: "select * from refunds where order_id = 'A'" } }])(
    "tells a row that moved in from a new one: %j",
    async (setting) => {
      expect((await (await sealed(setting))(move(1))).verdict).toBe("not_done");
      expect((await (await sealed(setting))(create(3))).verdict).toBe("done");
    },
  );

  test.skipIf(system.skip)("goes by the high-water mark in a large table", async () => {
    const ids = many(1500, (index) => index * 2 + 2);
    expect((await (await sealed({ ids }))(create(3002))).verdict).toBe("done");
    expect((await (await sealed({ ids }))(move(3000))).verdict).toBe("not_done");
    expect((await (await sealed({ ids }))(move(2))).verdict).toBe("unknown");
  });

  test.skipIf(system.skip)("says so where the keys cannot tell", async () => {
    const check = await sealed({ type: "VARCHAR(9)", ids: many(10_100, (index) => `k${index}`) });
    const { unwatched } = await check(create("a"));
    expect(unwatched.map(({ reason }) => reason).join()).toContain("created, or moved there");
  });

  test.skipIf(system.skip)("lets a check ask for the move, and finds one that nothing asks for", async () => {
    const done = [{ record: "shop.refunds", where: { id: 1 }, expect: { order_id: "A" } }];
    const check = await sealed({ done });
    expect(await check(move(1))).toMatchObject({ verdict: "done", changes: [{ change: "updated" }] });
    expect(await check(move(5))).toMatchObject({ verdict: "not_done", unexpected: [{ key: { id: "5" } }] });
  });

  test.skipIf(system.skip)("gives a query no state before for a row that moved in", async () => {
    const sql = "select id from shop.refunds where id not in (select id from shop_before.refunds)";
    const check = await sealed({ done: [{ sql }], other_changes: "allow" });
    expect((await check(move(1))).verdict).toBe("unknown");
  });
});

test("a slice of an export tells a row that moved in by the whole set of keys", async () => {
  const tables = { t: { where: { order: "A" } } };
  const before = { t: [{ id: "x", order: "B" }] };
  const done = [{ record: "db.t", change: "created" }];
  expect((await judgeChange(before, { t: [{ id: "x", order: "A" }] }, { tables, done })).verdict).toBe("not_done");
  expect((await judgeChange(before, { t: [...before.t, { id: "a", order: "A" }] }, { tables, done })).verdict).toBe(
    "done",
  );
});
