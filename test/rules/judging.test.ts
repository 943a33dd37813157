import { expect, test } from "vitest";
import { judgeChange, project } from "../support/project.ts";
import { sqlite, systems } from "../support/systems.ts";

const SHOP = `
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance DECIMAL(10, 2), email TEXT);
  CREATE TABLE refunds (id INTEGER PRIMARY KEY, account_id INTEGER, amount DECIMAL(10, 2), made_by TEXT);
  INSERT INTO accounts VALUES (1, 100.10, 'a@example.com'), (2, 50, 'b@example.com');
  INSERT INTO refunds VALUES (1, 1, 7, 'agent');`;
const BALANCE = {
  name: "the balance falls by the refunds",
  each: "shop.accounts",
  with: { refunds: { record: "shop.refunds", change: "created", where: { account_id: "${row.id}" } } },
  require: "old.balance - row.balance == sum(refunds.map(r, r.amount))",
  hint: "Book what you refund.",
};
const ALLOW = [
  { record: "shop.accounts", fields: ["balance"] },
  { record: "shop.refunds", change: "created" },
];
const refund = (balance, by = "agent") => `
  INSERT INTO refunds VALUES (2, 1, 0.1, 'agent'), (3, 1, 0.2, '${by}');
  UPDATE accounts SET balance = ${balance} WHERE id = 1;`;

async function shop(sql: string, { tables = undefined, ...rest } = {}) {
  const database = await sqlite.create();
  await database.exec(SHOP);
  const made = project();
  const run = await made.seal({
    sources: { shop: { ...database.source, tables } },
    allow: ALLOW,
    rules: [BALANCE],
    ...rest,
  });
  await database.exec(sql);
  return { ...made, run, result: await run.check() };
}

const ruleOf = async (before, after, rule, rest = {}) =>
  (await judgeChange(before, after, { other_changes: "allow", rules: [rule], ...rest })).checks.at(-1);

test("a rule that holds is a passing check, and so is one with no changed row", async () => {
  const checks = [{ status: "pass" }, { name: BALANCE.name, status: "pass" }];
  expect((await shop(refund(99.8))).result).toMatchObject({ verdict: "done", checks });
  expect((await shop("SELECT 1")).result).toMatchObject({ verdict: "done", checks });
});

test.for(systems)("the types of $name mean what they say", async (system, { skip }) => {
  skip(system.skip === true);
  const database = await system.create();
  await database.exec(
    "CREATE TABLE t (id INTEGER PRIMARY KEY, amount DECIMAL(30, 2), urgent BOOLEAN, made TIMESTAMP NULL, day DATE, meta JSON)",
  );
  const rules = [
    "row.amount + 0.2 == 12345678901.3",
    'row.urgent && row.urgent != false && row.made - row.day == duration("10h") && row.made < now',
    '"vip" in row.meta.tags && sum(row.meta.lines.map(line, line.price)) == 0.3 && row.meta.lines[0].price < 1',
    'row.amount != "n/a"',
    "row.meta.lines.all(line, line.prcie != 0.1)",
  ].map((require) => ({ each: "db.t", require }));
  const run = await project().seal({ sources: { db: database.source }, other_changes: "allow", rules });
  const meta = '{"tags": ["vip"], "lines": [{"price": 0.1}, {"price": 0.2}]}';
  await database.exec(`INSERT INTO t VALUES (1, 12345678901.10, TRUE, '2020-03-12 10:00:00', '2020-03-12', '${meta}')`);
  const { checks } = await run.check();
  expect(checks.slice(1).map(({ status }) => status)).toEqual(["pass", "pass", "pass", "unknown", "unknown"]);
});

test("a failure names the rule, the row and the values, in every format", async () => {
  const { result, run, cli } = await shop(refund(99.79));
  expect(result.checks[1]).toMatchObject({ status: "fail", record: "shop.accounts", hint: BALANCE.hint });
  expect(result.checks[1].violations).toEqual([
    {
      key: { id: "1" },
      values: {
        "old.balance": "100.1",
        "row.balance": "99.79",
        "old.balance - row.balance": "0.31",
        "refunds[id=2].amount": "0.1",
        "refunds[id=3].amount": "0.2",
        "sum(refunds.map(r, r.amount))": "0.3",
      },
    },
  ]);
  for (const format of ["text", "markdown", "junit"]) {
    const { stdout, stderr } = await cli(format === "text" ? ["show", run.id] : ["report", run.id, "--format", format]);
    expect(stdout + stderr).toMatch(/id=1: old.balance is 100.1, row.balance is 99.79/);
  }
  const page = (await cli(["report", run.id, "--format", "html"])).stdout.replace(/(?:<[^>]*>|\s)+/g, " ");
  expect(page).toContain("shop.accounts id=1 old.balance is 100.1 row.balance is 99.79");
});

test("another writer's rows are in no rule and no list", async () => {
  const tables = { accounts: {}, refunds: { mine: { made_by: "agent" } } };
  const rules = [BALANCE, { each: "shop.refunds", require: "row.amount < 0.15" }];
  expect((await shop(refund(100, "clerk"), { tables, rules })).result.verdict).toBe("done");
});

test("an agent cannot leave a rule by clearing its mark", async () => {
  const tables = { t: { mine: { owner: "agent" } } };
  const state = (owner, n) => ({ t: [{ id: 1, owner, n }] });
  const rule = { each: "db.t", require: "row.n < 5" };
  expect(await ruleOf(state("agent", 1), state("clerk", 9), rule, { tables })).toMatchObject({ status: "fail" });
});

test("a violation on a row that the run left alone is not its fault", async () => {
  const state = (n) => ({
    t: [
      { id: 1, n: 9 },
      { id: 2, n },
    ],
  });
  expect(await ruleOf(state(1), state(2), { each: "db.t", require: "row.n < 5" })).toMatchObject({ status: "pass" });
});

test("a rule about a whole table blames the run only for what it broke", async () => {
  const state = (first, second) => ({
    t: [
      { id: 1, n: first },
      { id: 2, n: second },
    ],
  });
  const rule = { with: { all: { record: "db.t" } }, require: "all.all(one, one.n < 5)" };
  expect(await ruleOf(state(9, 1), state(9, 2), rule)).toMatchObject({ status: "unknown" });
  expect(await ruleOf(state(9, 1), state(9, 8), rule)).toMatchObject({ status: "fail" });
  expect(await ruleOf(state(1, 1), state(1, 8), rule)).toMatchObject({ reason: "all[id=2].n is 8" });
  const { warnings } = await project({ "db.json": state(9, 1) }).seal({
    sources: { db: { export: "db.json" } },
    rules: [rule],
  });
  expect(warnings.join()).toContain("is false if the agent does nothing");
});

test("a failure says which part of an && is false, and counts a list of rows", async () => {
  const made = { record: "db.t", change: "created" };
  const rule = { each: "db.t", with: { made }, require: "row.id > 0 && size(made) == 1" };
  expect((await ruleOf({ t: [] }, { t: [{ id: 1 }, { id: 2 }] }, rule)).violations[0].values).toEqual({
    "size(made) == 1": "false",
    "row.id": "1",
    made: "2 rows (id=1, id=2)",
  });
});

test.for([
  ["hints", "- Book what you refund."],
  ["names", "- the balance falls by the refunds: Book what you refund."],
  ["full", expect.stringContaining("id=1: old.balance is 100.1, row.balance is 99.79")],
])("with feedback: %s the agent is told no more than that allows", async ([feedback, line]) => {
  const database = await sqlite.create();
  await database.exec(SHOP);
  const { library, workspace } = project();
  const contract = {
    donewhen: 1,
    sources: { shop: database.source },
    allow: ALLOW,
    rules: [BALANCE],
    attempts: 2,
    feedback,
  };
  const told = [];
  await (await library()).guard(contract, { workspace }, async (run) => {
    told.push(run.feedback);
    if (told.length === 1) await database.exec(refund(99.79));
  });
  expect(told[1].split("\n")).toEqual(["not done", line]);
});

test("deleted rows are judged only where change says so", async () => {
  const before = { t: [{ id: 1, status: "open" }] };
  const rule = { each: "db.t", require: 'old.status == "closed"' };
  expect(await ruleOf(before, { t: [] }, rule)).toMatchObject({ status: "pass" });
  expect(await ruleOf(before, { t: [] }, { ...rule, change: "deleted" })).toMatchObject({
    status: "fail",
    reason: 'id=1: old.status is "open"',
  });
});

test("an undecided when matters only if require is not true", async () => {
  const state = (n) => ({ t: [{ id: 1, n, kind: 5 }] });
  const rule = { each: "db.t", when: 'row.kind == "big"', require: "row.n < 5" };
  expect(await ruleOf(state(1), state(2), rule)).toMatchObject({ status: "pass" });
  expect(await ruleOf(state(1), state(9), rule)).toMatchObject({ status: "unknown" });
});

test.for([
  { when: 'row.stauts == "solved"', require: "false" },
  { require: "!has(row.stauts)" },
  { require: '!("stauts" in row)' },
  { require: 'row.stauts == "solved"' },
  { require: 'row.lines.all(l, l.stat != "open")' },
  { require: 'cel.bind(l, row.lines[0], l.stat != "open")' },
  { with: { all: { record: "db.t", change: "updated" } }, require: 'all.all(t, t.stauts != "solved")' },
  { with: { all: { record: "db.t", change: "updated", where: { stauts: "solved" } } }, require: "size(all) == 0" },
  { with: { all: { record: "db.t", change: "updated", where: { id: "${row.idd}" } } }, require: "size(all) == 0" },
])("a misspelt field of JSON is unknown: %j", async (rule) => {
  const state = (status) => ({ t: [{ id: 1, status, lines: [{ state: "open" }] }] });
  expect(await ruleOf(state("open"), state("solved"), { each: "db.t", ...rule })).toMatchObject({
    status: "unknown",
    reason: expect.stringContaining("may be misspelt"),
  });
});

test("a misspelt path is unknown also in rows that are looked up in a table that is not watched", async () => {
  const database = await sqlite.create();
  await database.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY); CREATE TABLE holds (id INTEGER PRIMARY KEY, meta JSON);
    INSERT INTO holds VALUES (1, '{"state": "open"}')`);
  const rules = ["stat", "state"].map((field) => ({
    each: "db.t",
    with: { holds: { record: "db.holds", where: { id: "${row.id}" } } },
    require: `holds.all(hold, hold.meta.${field} != "open")`,
  }));
  const run = await project().seal({
    sources: { db: { ...database.source, tables: { t: {} } } },
    other_changes: "allow",
    rules,
  });
  await database.exec("INSERT INTO t VALUES (1)");
  expect((await run.check()).checks.map(({ status }) => status)).toEqual(["pass", "unknown", "fail"]);
});

test("a field that only the agent sets may be absent from every row, if an allow names it", async () => {
  const rule = { each: "db.t", when: 'row.status == "cancelled"', require: "false" };
  const statusUnder = async (fields) =>
    (await ruleOf({ t: [{ id: 1, n: 1 }] }, { t: [{ id: 1, n: 2 }] }, rule, { allow: [{ record: "db.t", fields }] }))
      .status;
  expect(await statusUnder(["n"])).toBe("unknown");
  expect(await statusUnder(["n", "status"])).toBe("pass");
});

test("a list is filled from a list in the row", async () => {
  const state = (status, freed) => ({
    trips: [{ id: 1, status, legs: [{ flight: "F1" }, { flight: "F2" }] }],
    flights: ["F1", "F2", "F3"].map((id) => ({ id, seats: freed.includes(id) ? 1 : 0 })),
  });
  const freed = { record: "db.flights", change: "updated", where: { id: { in: "${old.legs.*.flight}" } } };
  const rule = { each: "db.trips", with: { freed }, require: "size(freed) == size(old.legs)" };
  const before = state("booked", []);
  expect(await ruleOf(before, state("cancelled", ["F1", "F2"]), rule)).toMatchObject({ status: "pass" });
  expect(await ruleOf(before, state("cancelled", ["F1", "F3"]), rule)).toMatchObject({ status: "fail" });
});

test.for([undefined, { refunds: {} }])("a list leads on to another, with tables: %j", async (tables) => {
  const database = await sqlite.create();
  await database.exec(`CREATE TABLE refunds (id INTEGER PRIMARY KEY, payment_id INTEGER);
    CREATE TABLE payments (id INTEGER PRIMARY KEY, stay_id INTEGER); INSERT INTO payments VALUES (1, 11), (2, 12);
    CREATE TABLE stays (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO stays VALUES (11, 'cancelled'), (12, 'booked')`);
  const lists = {
    payments: { record: "db.payments", where: { id: "${row.payment_id}" } },
    stays: { record: "db.stays", where: { id: { in: "${payments.*.stay_id}" } } },
  };
  const rules = [{ each: "db.refunds", with: lists, require: 'stays.exists(stay, stay.status == "cancelled")' }];
  const run = await project().seal({ sources: { db: { ...database.source, tables } }, other_changes: "allow", rules });
  await database.exec("INSERT INTO refunds VALUES (1, 1), (2, 2), (3, 9)");
  expect((await run.check()).checks[1].reason).toBe('id=2: stays[id=12].status is "booked"; id=3: stays is empty');
});

test("rows that are joined only by null are neither in a list nor out of it", async () => {
  const notes = { record: "db.notes", change: "created", where: { order_id: "${row.order_id}" } };
  const rule = { each: "db.t", with: { notes }, require: "size(notes) == 0" };
  const after = (order_id) => ({ t: [{ id: 1, order_id: null }], notes: [{ id: 1, order_id }] });
  expect(await ruleOf({ t: [], notes: [] }, after("A-1"), rule)).toMatchObject({ status: "pass" });
  expect(await ruleOf({ t: [], notes: [] }, after(null), rule)).toMatchObject({ status: "unknown" });
});

test("a table that is stale or unreadable gives no vacuous pass", async () => {
  const { seal, write } = project({ "db.json": { t: [{ id: 1, n: 1 }] } });
  const run = await seal({ sources: { db: { export: "db.json" } }, rules: [{ each: "db.t", require: "row.n < 5" }] });
  expect((await run.check()).checks[1]).toMatchObject({
    status: "unknown",
    reason: expect.stringContaining("not written since"),
  });
  write("db.json", "{");
  expect((await run.check()).checks[1]).toMatchObject({
    status: "unknown",
    reason: expect.stringContaining("could not be read"),
  });
});

test("rules explain no change, and stand beside done: nothing", async () => {
  const state = (n) => ({ t: [{ id: 1, n }] });
  const rules = [{ each: "db.t", require: "row.n < 5" }];
  for (const rest of [{ rules }, { rules, done: "nothing" }]) {
    const checks = [{ status: "fail" }, { status: "pass" }];
    expect(await judgeChange(state(1), state(2), rest)).toMatchObject({ verdict: "not_done", checks });
  }
});

test("an allow with fields and change lets rows be created, and limits updates", async () => {
  const allow = [{ record: "db.t", change: ["created", "updated"], fields: ["status"] }];
  const old = { id: 1, status: "open", n: 1 };
  const verdictOf = async (...t) => (await judgeChange({ t: [old] }, { t }, { allow })).verdict;
  expect(await verdictOf({ ...old, status: "hold" }, { ...old, id: 2 })).toBe("done");
  expect(await verdictOf({ ...old, n: 2 })).toBe("not_done");
  expect(await verdictOf()).toBe("not_done");
});
