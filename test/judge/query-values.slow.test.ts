import { describe, expect, test } from "vitest";
import { runQuery } from "../../src/observe/query/run-query.ts";
import { helpDesk } from "../support/desk.ts";
import { judgeChange, project } from "../support/project.ts";
import { skipsServer } from "../support/servers.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";

/** Each query's one value `x`, held against what is expected. Gives the status of each by its text. */
async function statuses(files, sources, cases, options = {}) {
  const done = cases.map(([sql, x]) => ({ name: sql, sql, expect: { x } }));
  const run = await project(files).seal({ sources, done }, { allowAlreadyDone: true, ...options });
  return (await run.check()).checks.map(({ name, status, reason }) => [name, status, reason]);
}

async function expectAll(files, sources, cases) {
  const found = await statuses(files, sources, cases);
  const misses = found.filter(([, status], index) => status !== (cases[index][2] ?? "pass"));
  expect(misses).toEqual([]);
}

/** Many conditions in one query, since each query is a process. */
const allOf = (conditions, from) => [
  `select concat(${conditions.map((condition, index) => `iif(${condition}, '', '${index} ')`).join(", ")}) as x ${from}`,
  "",
];

describe("arithmetic", () => {
  test("is exact in results, comparisons, sums, averages and rounding", async () => {
    const desk = await helpDesk();
    await desk.exec(`CREATE TABLE m (id INTEGER PRIMARY KEY, amount NUMERIC, said TEXT);
      INSERT INTO m VALUES (1, 0.1, '0.10'), (2, 0.2, '0.20'), (3, 1000000000.10, '9'), (4, 999999995.11, '100')`);
    const conditions = [
      "50.10 - 45.11 = 4.99",
      "50.10 - 45.12 <> 4.99",
      "not 0.1 + 0.2 > 0.3",
      "0.1 + 0.2 in (0.3, 1)",
      "0.1 + 0.2 between 0.3 and 0.3",
      "19.99 * 3 = 59.97",
      "100 / 3 * 3 = 100",
      "1 + 2 * 3 - 4 / 8 = 6.5 and 2 * 7 % 4 = 2 and 10 - 3 - 2 = 5 and -2 * -3 = 6 and 1 + 2 || 3 = 24 and 1 + 1 << 2 = 8",
      "cast(19.99 * 100 as integer) = 1999",
      "round(2.675, 2) = 2.68 and round(-1.005, 2) = -1.01 and round(2.5) = 3",
      "abs(45.11 - 50.10) = 4.99",
      "pow(1.1, 2) = 1.21",
      "1 / 0 is null and null + 1 is null",
      "typeof(1 + 1) = 'integer' and typeof(1.5 + 0.5) = 'real'",
      "9007199254740993 + 0.01 <> 9007199254740994 and 9007199254740993 + 0.01 > 9007199254740993",
      "(julianday('2026-01-20 10:10') - julianday('2026-01-20 10:00')) * 1440 = 10",
      "(select sum(amount) from desk.m where id < 3) = 0.3",
      "(select avg(said) from desk.m where id < 3) = 0.15",
      "(select total(amount) from desk.m where id > 9) = 0 and (select sum(amount) from desk.m where id > 9) is null",
      "(select count(*) from desk.m where said = 0.3 - 0.1) = 1",
    ];
    await expectAll({}, { desk: desk.source }, [
      allOf(conditions, ""),
      ["select a.amount - b.amount x from desk.m a, desk.m b where a.id = 3 and b.id = 4", 4.99],
      ["select a.amount - b.amount x from desk.m a, desk.m b where a.id = 3 and b.id = 4", 4.98, "fail"],
      ["select count(*) x from (select 1 from desk.m where id < 3 group by id > 0 having sum(amount) > 0.3)", 0],
      ["select sum(amount) over (order by id rows 1 preceding) x from desk.m order by id limit 1 offset 1", 0.3],
      ["select sum(amount) over (order by id desc rows 1 preceding) x from desk.m order by id limit 1", 0.3],
      ["select 12345678901234567890.1 + 0.01 as x from desk.m limit 1", "12345678901234567890.11"],
      ["with total(n) as (select 1 / 3 from desk.m limit 1) select n as x from total", 1 / 3],
    ]);
  });

  test("does not hold the noise of a stored float against the agent", async () => {
    const desk = await helpDesk();
    await desk.exec(`CREATE TABLE a (id INTEGER PRIMARY KEY, balance REAL);
      INSERT INTO a VALUES (1, 0.1), (2, 1000.1), (3, 123456789.1), (4, 100.0 / 3)`);
    const from = "from desk.a now join desk_before.a was using (id) where id < 4 and";
    const done = [
      { sql: `select 1 ${from} now.balance - was.balance = 0.2`, count: 3 },
      { sql: `select 1 ${from} now.balance = was.balance + 0.2`, count: 3 },
      { sql: "select balance * 3 as x from desk.a where id = 4", expect: { x: 100 } },
    ];
    const run = await project().seal({ sources: { desk: desk.source }, done, other_changes: "allow" });
    await desk.exec("UPDATE a SET balance = balance + 0.2 WHERE id < 4");
    expect((await run.check()).checks).toMatchObject(done.map(() => ({ status: "pass" })));
    await desk.exec("UPDATE a SET balance = balance + 0.01 WHERE id = 3");
    expect((await run.check()).checks).toMatchObject([{ status: "fail" }, { status: "fail" }, { status: "pass" }]);
  });

  test("on text that is no number is unknown", async () => {
    const files = { "t.json": [{ id: 1, n: "n/a" }] };
    await expectAll(files, { db: { export: "t.json" } }, [["select n + 1 as x from db.t", 1, "unknown"]]);
  });
});

test("numbers and times that are kept as text are chosen and sorted by what they mean", async () => {
  const rows = [
    { id: 1, n: "9.00", at: "2026-01-15T23:30:00-05:00", meta: { n: "9" } },
    { id: 2, n: "100.00", at: "2026-01-16T01:00:00Z", meta: { n: "100" } },
  ];
  await expectAll({ "t.json": rows }, { db: { export: "t.json" } }, [
    ["select max(n) || ' ' || min(at) || ' ' || max(meta ->> 'n') as x from db.t", "100.00 2026-01-16T01:00:00Z 100"],
    ["select id as x, max(at) from db.t", 1],
    ["select id as x from db.t order by n desc limit 1", 2],
    ["select id as x, at as seen from db.t order by seen, 1 limit 1", 2],
    ["select n as x from db.t order by 1 limit 1", 9],
    ["select id as x from db.t where n in (100, 7) and n = 100 and meta ->> 'n' = 100", 2],
    ["select id as x from db.t where at not in ('2026-01-16 01:00:00') and at is '2026-01-16T04:30:00Z'", 1],
    ["select id as x from db.t where at in (select '2026-01-16 04:30:00')", 1],
  ]);
});

describe("a sheet's time without a zone", () => {
  const files = {
    "t.csv": "id,due,day,Made (UTC)\n1,2026-01-20 09:00:00,2026-01-20,2026-01-20 15:00:00\n",
    "u.json": [{ id: 1, due: "2026-01-20T15:00:00Z" }],
  };
  const sources = (timezone) => ({
    db: { export: "t.csv", refresh: "none", timezone },
    api: { export: "u.json", refresh: "none" },
  });
  const count = (where) => `select count(*) as x from db.t s join api.u a using (id) where ${where}`;
  const needZone = [
    [count("s.due = '2026-01-20T15:00:00Z'"), 1],
    [count("s.due = a.due"), 1],
    [count("s.due < datetime(a.due)"), 0],
    [count("s.due in (select due from api.u)"), 1],
    [count("unixepoch(s.due) - unixepoch(a.due) = 0"), 1],
    [count("julianday(s.due) between julianday(a.due) and 9999999"), 1],
    ["select due as x from db.t", "2026-01-20T15:00:00Z"],
    ["with w as (select max(due) as last from db.t) select last = '2026-01-20T15:00:00Z' as x from w", 1],
  ];

  test("is unknown against an instant where the zone would matter", () =>
    expectAll(
      files,
      sources(undefined),
      needZone.map((one) => [...one, "unknown"]),
    ));

  test("is exact with timezone", () => expectAll(files, sources("America/Chicago"), needZone));

  test("is decided where no zone could change the answer", () =>
    expectAll(files, sources(undefined), [
      [count("s.due < '2026-01-22T00:00:00Z' and s.due = '2026-01-20 09:00' and s.day = date(a.due)"), 1],
      [count("s.due < a.due and s.id = 2"), 0],
      [count("s.due = '2026-01-20T15:07:00Z'"), 0],
      [count('s."Made (UTC)" = a.due'), 1],
      [count("julianday(a.due) - julianday(s.due) < 2"), 1],
    ]));
});

describe("a JSON field that no row has", () => {
  const state = { t: [{ id: 1, meta: { flags: { fraud: false } }, items: [{ sku: "A" }] }] };
  const verdict = async (where, after = state) => {
    const never = [{ sql: `select 1 from db.t where ${where}` }];
    return (await judgeChange(state, after, { done: "nothing", never, other_changes: "allow" })).verdict;
  };

  test.for([
    "meta ->> '$.flags.FIELD'",
    "t.meta -> 'flags' ->> 'FIELD'",
    "json_extract(meta, '$.flags.FIELD') = 1",
    "exists (select 1 from json_each(meta) where value ->> 'FIELD')",
  ])("leaves %s unknown, and one that a row has does not", async (where) => {
    expect(await verdict(where.replace("FIELD", "frod"))).toBe("unknown");
    expect(await verdict(where.replace("FIELD", "fraud"))).toBe("done");
  });

  test("is not one that the agent removed, nor an item past the end of a list", async () => {
    const after = { t: [{ id: 1, meta: {}, items: [] }] };
    expect(await verdict("meta ->> '$.flags.fraud' or items ->> '$[3]'", after)).toBe("done");
  });
});

test("every way to read the clock gives the time of the request, and random repeats", async () => {
  const text = `select datetime('now'), datetime(), current_timestamp, datetime('NOW', '+0 days'), datetime(unixepoch(), 'unixepoch'),
    datetime(julianday()), strftime('%Y-%m-%d %H:%M:%S'), current_date || ' ' || current_time, date() || ' ' || time('now'),
    datetime('2001-02-03', timediff('now', '2001-02-03')), substr(datetime('subsec'), 1, 19), datetime(lower('NOW')), datetime(`;
  const request = {
    sources: [],
    names: [],
    timeout: 30_000,
    scratch: temporaryFolder(),
    now: "2001-02-03T04:05:06.789Z",
  };
  const rowOf = async (pieces, values) => JSON.parse((await runQuery({ ...request, text: pieces, values })).rows)[0];
  expect(new Set(Object.values(await rowOf([text, ")"], '["now"]')))).toEqual(new Set(["2001-02-03 04:05:06"]));
  const draw = () => rowOf(["select random() a, random() b, hex(randomblob(4)) c"], "[]");
  const first = await draw();
  expect(first.a).not.toBe(first.b);
  expect(await draw()).toEqual(first);
});

test("a query's error does not quote a secret", async () => {
  const state = { t: [{ id: 1, api_key: "sk-live-77x" }] };
  const { checks } = await judgeChange({ t: [] }, state, { done: [{ sql: "select 1 from db.t where api_key > 5" }] });
  expect(checks[0].reason).toContain("a value is not a number");
});

test.skipIf(skipsServer("postgres"))("a string in a jsonb column is a string to a query", async () => {
  const database = await postgres.create();
  await database.exec(`CREATE TABLE u (id int PRIMARY KEY, prefs jsonb); INSERT INTO u VALUES
    (1, '{"news": false}'), (2, to_jsonb('{"news": false}'::text)), (3, jsonb_build_object('mail', '{"news": false}'))`);
  const done = [
    { sql: "select id from db.u where prefs ->> 'news' = 0", expect: { id: 1 } },
    { sql: "select prefs from db.u where id = 1", expect: { "prefs.news": false } },
    { sql: "select prefs from db.u where id = 2", expect: { "prefs.news": false } },
    { sql: "select prefs from db.u where id = 3", expect: { "prefs.mail.news": false } },
  ];
  const run = await project().seal({ sources: { db: database.source }, done });
  expect((await run.check()).checks.map(({ status }) => status)).toEqual(["pass", "pass", "fail", "fail"]);
});
