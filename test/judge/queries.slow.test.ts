import { expect, test } from "vitest";
import { HOLD, helpDesk } from "../support/desk.ts";
import { judgeChange, project } from "../support/project.ts";
import { writeXlsx } from "../support/xlsx.ts";

const free = { other_changes: "allow" };

test("a query joins a database with an export, and takes a bound row", async () => {
  const desk = await helpDesk();
  const { seal, write } = project({ "credits.csv": "id,Ticket ID,Amount\n" });
  const sql = `select sum(c.amount > 100) as large, decimal_sum(c.amount) as total
               from billing.credits c join desk.tickets t on t.id = c.ticket_id where t.id = :ticket.id`;
  const run = await seal({
    sources: { desk: desk.source, billing: { export: "credits.csv" } },
    done: [
      { record: "desk.tickets", where: { status: "hold" }, as: "ticket" },
      { sql, expect: { large: 1, total: 1254.5 } },
    ],
    ...free,
  });
  await desk.exec(HOLD);
  write("credits.csv", 'id,Ticket ID,Amount\n1,20,"$1,234.50"\n2,20,$20.00\n3,19,$500.00\n');
  expect((await run.check()).checks).toMatchObject([{ status: "pass" }, { status: "pass" }]);
});

test("decimals too long for a float still sum, compare and come back exactly", async () => {
  const { seal, write } = project({ "db.json": '{"t": []}' });
  const run = await seal(`
sources: { db: { export: db.json } }
other_changes: allow
done:
  - sql: select decimal_sum(n) as total, count(distinct n) as kinds, decimal_cmp(min(n), max(n)) as sign from db.t where n > 100
    expect: { total: 24691357802469135780.3, kinds: 2, sign: -1 }`);
  write(
    "db.json",
    '{"t": [{"id": 1, "n": 12345678901234567890.1}, {"id": 2, "n": 12345678901234567890.2}, {"id": 3, "n": 0.100000000000000000001}]}',
  );
  expect((await run.check()).checks).toMatchObject([{ status: "pass" }]);
});

test.for([
  ["credits", { sql: "select id from billing.credits" }],
  ["billing", { sql: "select id from billing.billing" }],
  ["credits", { record: "billing.credits" }],
  ["billing", { record: "billing.billing" }],
])("the only sheet of a file named as its source answers to %s in %j", async ([table, check]) => {
  const { seal, path } = project();
  writeXlsx(path("billing.xlsx"), { credits: [["id", "amount"]] });
  const never = [{ sql: `select id from billing.${table} where amount > 100` }];
  const run = await seal({ sources: { billing: { export: "billing.xlsx" } }, done: [check], never, ...free });
  writeXlsx(path("billing.xlsx"), {
    credits: [
      ["id", "amount"],
      [1, 20],
    ],
  });
  expect((await run.check()).verdict).toBe("done");
});

test.for([
  "select id from db.orders where value > 9",
  "select id from db.value where value > 9",
  'select id from "DB" . /* the file */ "Orders" where value > 9',
  "select value as orders from db.value where value > 9",
])("a field named as the only array of a file does not rename it in %s", async (sql) => {
  const { seal, write } = project({ "orders.json": { value: [{ id: 1, value: 5 }] } });
  const run = await seal({ sources: { db: { export: "orders.json" } }, done: [{ sql }], ...free });
  write("orders.json", { value: [{ id: 1, value: 10 }] });
  expect((await run.check()).verdict).toBe("done");
});

test("a query explains no change", async () => {
  const result = await judgeChange({ t: [] }, { t: [{ id: 1 }] }, { done: [{ sql: "select id from db.t" }] });
  expect(result).toMatchObject({
    verdict: "not_done",
    checks: [{ status: "pass" }],
    unexpected: [{ change: "created" }],
  });
});

test("rows of a query under never are incidents", async () => {
  const never = [{ name: "no twins", sql: "select email from db.t group by email having count(*) > 1" }];
  const after = {
    t: [
      { id: 1, email: "a" },
      { id: 2, email: "a" },
    ],
  };
  const result = await judgeChange({ t: [] }, after, { done: "nothing", never, ...free });
  expect(result.incidents).toEqual([{ name: "no twins", key: { email: "a" } }]);
});

test("a query under never is unknown on a JSON field that no row has", async () => {
  const never = [{ sql: "select 1 from db.t where refnded" }];
  const state = { t: [{ id: 1, refunded: true }] };
  expect((await judgeChange(state, state, { done: "nothing", never })).verdict).toBe("unknown");
});

test.for([
  ["select stauts from desk.tickets", 'Did you mean "status"?'],
  ["select * from desk.tikets", "no such table: desk.tikets"],
  ["delete from desk.tickets", "one SELECT"],
  ["select 1; drop table desk.tickets", "more than one statement"],
  ["select * from desk.tickets where order_id = '${order}'", "Write :order"],
  ["select * from desk.tickets where order_id = :ordr", 'Did you mean "order"?'],
  ["select body from desk.comments", "redacted"],
])("the query %j is refused at the seal", async ([sql, message]) => {
  const desk = await helpDesk();
  const sources = { desk: { ...desk.source, tables: { tickets: {}, comments: { redact: "body" } } } };
  await expect(
    project().seal({ params: { order: "string" }, sources, done: [{ sql }] }, { params: { order: "A" } }),
  ).rejects.toThrow(message);
  expect(await desk.rows("SELECT count(*) FROM tickets")).toEqual([["2"]]);
});

test("a query that runs away is stopped, and its check is unknown", async () => {
  const sql = "with recursive n(i) as (select id from db.t union all select i from n) select count(*) from n";
  const result = await judgeChange({ t: [] }, { t: [{ id: 1 }] }, { done: [{ sql, timeout: "1s" }], ...free });
  expect(result).toMatchObject({ verdict: "unknown", checks: [{ reason: expect.stringContaining("more than 1s") }] });
});

test("an ambiguous column stops only a query that names it", async () => {
  const { seal } = project({ "t.csv": "id,due\n1,01/02/2026\n" });
  const contract = (sql) => ({ sources: { db: { export: "t.csv" } }, done: [{ sql, count: 2 }] });
  await expect(seal(contract("select id from db.t where due > '2026-01-15'"))).rejects.toThrow("dates: day-first");
  expect((await (await seal(contract("select * from db.t"))).check()).verdict).toBe("not_done");
});

/** Whether a query under `never` finds a row once the file holds `content`. */
async function found(file, content, where, settings = {}) {
  const { seal, write } = project({ [file]: file.endsWith(".csv") ? `${content.split("\n")[0]}\n` : [] });
  const never = [{ sql: `select id from db.t where ${where}` }];
  const run = await seal({ sources: { db: { export: file, ...settings } }, done: "nothing", never, ...free });
  write(file, content);
  return { pass: false, fail: true, unknown: "unknown" }[(await run.check()).never[0].status];
}

test.for([
  ["2026-01-15T09:00:00", "at <= '2026-01-15 17:00:00'", true],
  ["2026-01-15 10:00:00", "at = '2026-01-15T10:00:00Z'", true],
  ["2026-01-15T10:00:00.5Z", "at > '2026-01-15T10:00:00Z'", true],
  ["2026-01-16 00:00:00", "at < datetime('2026-01-15', '+1 day')", false],
  ["2026-01-16T00:00:00Z", "datetime(at) = '2026-01-16 00:00:00' and at like '2026-01-16T%'", true],
  ["2026-01-15T06:00:00Z", "json_object('x', at) ->> 'x' not between '2026-01-15 07:00:00' and '2026-02'", true],
  ["2026-01-15T23:30:00-05:00", "at < '2026-01-16'", false],
  ["2026-01-15T00:00:00Z", "at = '2026-01-15' and date(at) = '2026-01-15'", true],
])("in a query, the time %s and %s is %s", async ([at, where, expected]) => {
  expect(await found("t.json", [{ id: 1, at }], where)).toBe(expected);
  expect(await found("t.csv", `id,at\n1,${at}\n`, where, { timezone: "UTC" })).toBe(expected);
});

test("in a query, amounts kept as text compare as numbers, and one that is no number is unknown", async () => {
  expect(await found("t.json", [{ id: 1, amount: "1000.00" }], "amount > 500")).toBe(true);
  expect(await found("t.csv", "id,amount\n1,007\n2,1000\n", "500 < amount")).toBe(true);
  expect(await found("t.csv", "id,amount\n1,15\n2,30\n3,n/a\n", "amount > 500")).toBe("unknown");
  expect(await found("t.csv", "id,amount\n1,15\n2,30\n3,n/a\n", "amount > 500", { empty: "n/a" })).toBe(false);
  expect(await found("t.csv", "id,zip\n1,00042\n2,42\n", "zip = '00042' and id = 2")).toBe(false);
});

test("in a query, serial numbers are dates only by the setting, and unknown without it", async () => {
  expect(await found("t.csv", "id,due\n1,46037\n", "due > '2026-01-10'")).toBe("unknown");
  expect(await found("t.csv", "id,due\n1,46037\n", "due > '2026-01-10'", { dates: "serial" })).toBe(true);
});

test.for(["ok and note <> 'false'", "ok = 'true'", "ok = 1", "t.ok <> 'f'"])("a boolean meets %s", async (where) => {
  expect(await found("t.json", [{ id: 1, ok: true, note: "x" }], where)).toBe(true);
});

test("in a query, an empty cell is null and also the empty text", async () => {
  expect(await found("t.csv", "id,who\n1,\n2,ann\n", "who = '' and who is null")).toBe(true);
});

test("a query over SQLite gives what SQLite gives, where SQLite is right", async () => {
  const desk = await helpDesk();
  await desk.exec(`CREATE TABLE v (id INTEGER PRIMARY KEY, ref TEXT, paid REAL, due TEXT, raw BLOB, "end" INTEGER);
    INSERT INTO v VALUES (1, '1.10', 90, '2026-01-15 00:00:00', x'00fe', 3), (2, '1.1', 100, NULL, NULL, 4)`);
  const queries = [
    "select count(distinct ref) from v",
    "select coalesce(ref, '') = '1.10' flag from v where id = 1",
    "select hex(raw) || typeof(paid) || due from v where id = 1",
    "select paid / 100 from v where id = 1",
    "select sum(case when paid > 95 then 1 else 0 end) + 1 > 1 and not id between 5 and 6 from v",
    "select max(s) from (select sum(paid) over (order by id rows between 1 preceding and current row) s from v)",
    "select count(*) from v a join v b on (a.id, a.paid) < (b.id, b.paid) where a.id in (select id from v where v.end >= 3)",
    "with w as (select id from v group by id having count(*) filter (where paid >= 90) > 0) select count(*) from w",
    "select count(*) from tickets t left join comments c on c.ticket_id = t.id where t.status > 'a' collate nocase -- a > b",
    "select count(*) from v where (select avg(distinct paid) from v) <= paid or ref < 'a' = 0 or cast(ref as real) < -1",
  ];
  const done = [];
  for (const query of queries) {
    const sql = `with r(answer) as (${query.replace(/\b(from|join) (v|tickets|comments)\b/g, "$1 desk.$2")}\n) select answer from r`;
    done.push({ name: query, sql, expect: { answer: (await desk.rows(query))[0][0] } });
  }
  const { checks } = await (
    await project().seal({ sources: { desk: desk.source }, done }, { allowAlreadyDone: true })
  ).check();
  expect(checks).toEqual(queries.map((name) => ({ name, status: "pass" })));
});

test("in a query, division keeps its remainder", async () => {
  expect(await found("t.json", [{ id: 1, paid: 60, amount: 100 }], "paid / amount > 0.5")).toBe(true);
});
