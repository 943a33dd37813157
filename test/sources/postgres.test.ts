import { describe, expect, test } from "vitest";
import { fromJournal } from "../journal/shop.ts";
import { postgres, type TestDatabase } from "../support/systems.ts";
import { among, names, number, open, refusal, rowsOf, selected } from "./reading.ts";

const query = (sql: string) => ({ query: { text: [sql], values: [] } });

async function databaseWith(sql: string): Promise<TestDatabase & { name: string }> {
  const database = await postgres.create();
  const name = new URL(database.place).pathname.slice(1);
  await database.exec(sql.replaceAll("THIS", name));
  return { ...database, name };
}

describe.skipIf(postgres.skip)("postgres", () => {
  test("reads each type exactly, whatever the database's settings", async () => {
    const cases = {
      "123456789012345678901234567890.1000::numeric": number("123456789012345678901234567890.1"),
      "0.1::float8 + 0.2::float8": number("0.30000000000000004"),
      "1.5e20::float8": number("150000000000000000000"),
      "100.00": number(100),
      "0.1::float4": number("0.1"),
      "1e-7::float8": number("0.0000001"),
      "'NaN'::numeric": "NaN",
      "'-Infinity'::float8": "-Infinity",
      "(-1234.5)::money": number("-1234.5"),
      "ARRAY[1.5::money]": [number(1.5)],
      "'{\"a\": [9007199254740993, 1.10]}'::jsonb": { a: [number("9007199254740993"), number("1.1")] },
      "'\"text\"'::json": "text",
      "'[0:1][1:2]={{1,NULL},{3,4}}'::int[]": [
        [number(1), null],
        [number(3), number(4)],
      ],
      "ARRAY['NULL', NULL, '', 'a,\"b\\}', 'é']": ["NULL", null, "", 'a,"b\\}', "é"],
      "ARRAY['{\"a\": 1}'::jsonb]": [{ a: number(1) }],
      "ARRAY['(1,1),(0,0)'::box, '(2,2),(0,0)']": ["(1,1),(0,0)", "(2,2),(0,0)"],
      "'{}'::bool[]": [],
      "ARRAY[7::positive]": [number(7)],
      "ARRAY['sad'::mood]": ["sad"],
      "'\\x00ff41'::bytea": "\\x00ff41",
      "B'0101'": "0101",
      "'ab'::char(5)": "ab",
      "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
      "'2024-03-01 00:30:00.123456+02'::timestamptz": "2024-02-29T22:30:00.123456Z",
      "'2024-03-01 00:30:00'::timestamp": "2024-03-01T00:30:00",
      "'2024-03-01'::date": "2024-03-01",
      "'infinity'::timestamptz": "infinity",
      "'1 day 90 minutes'::interval": "P1DT1H30M",
    };
    const settings =
      "DateStyle='SQL,DMY' TimeZone='Asia/Kathmandu' extra_float_digits=-3 bytea_output=escape client_encoding=latin1";
    const database =
      await databaseWith(`CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TYPE mood AS ENUM ('sad');
      CREATE TABLE t AS SELECT ${Object.keys(cases).map((sql, index) => `${sql} AS c${index}`)};
      ${settings
        .split(" ")
        .map((setting) => `ALTER DATABASE THIS SET ${setting};`)
        .join("")}`);
    expect(await rowsOf(await open(database.source), "t")).toEqual([Object.values(cases)]);
    await database.exec(`ALTER DATABASE ${database.name} SET IntervalStyle = sql_standard`);
    expect(await rowsOf(await fromJournal(database, "t"), "t")).toEqual([Object.values(cases)]);
  });

  test("lists every row under exactly one table", async () => {
    const database = await databaseWith(`
      CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
      CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (9); CREATE TABLE late PARTITION OF events DEFAULT;
      CREATE TABLE cities (id int); CREATE TABLE capitals () INHERITS (cities);
      INSERT INTO events VALUES (1), (10); INSERT INTO cities VALUES (1); INSERT INTO capitals VALUES (2);
      CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n; CREATE SEQUENCE counter;
      CREATE SCHEMA billing; CREATE TABLE billing.cities AS SELECT 3 AS id; CREATE TABLE "billing.cities" ()`);
    const reader = await open(database.source);
    expect(names(reader)).toEqual([
      "billing.cities",
      "capitals",
      "cities",
      "events",
      "public.billing.cities",
      "totals (view)",
    ]);
    expect(await selected(reader, "events")).toEqual(["1", "10"]);
    expect(await selected(reader, "cities")).toEqual(["1"]);
    expect(await selected(reader, "billing.cities")).toEqual(["3"]);
  });

  test("lists a table that the role may not read, and fails on it", async () => {
    const database = await databaseWith(`CREATE ROLE THIS LOGIN;
      CREATE TABLE secret AS SELECT 1 AS a, 2 AS b; GRANT SELECT (a) ON secret TO THIS`);
    const reader = await open({ postgres: database.place.replace("postgres@", `${database.name}@`) });
    expect(names(reader)).toEqual(["secret"]);
    expect(await refusal(rowsOf(reader, "secret"))).toContain("permission denied for table secret. Grant");
  });

  test("filters enums, uuids, domains and other types, and leaves out JSON and arrays", async () => {
    const uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    const database = await databaseWith(`CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN feeling AS mood;
      CREATE DOMAIN code AS text CHECK (VALUE LIKE 'c%');
      CREATE TABLE t (id int, mood mood, feeling feeling, code code, u uuid, ip inet, pad char(4), j json, a int[], at date);
      INSERT INTO t VALUES (1, 'sad', 'sad', 'c1', '${uuid}', '10.0.0.1', 'ab', 'null', '{1}', 'infinity');
      INSERT INTO t (id) VALUES (2)`);
    const reader = await open(database.source);
    for (const [field, value] of Object.entries({ mood: "sad", code: "c1", u: uuid, ip: "10.0.0.1", pad: "ab" })) {
      expect(await selected(reader, "t", [among(field, value)]), field).toEqual(["1"]);
    }
    for (const field of ["mood", "code", "u"]) expect(await selected(reader, "t", [among(field, "abc")])).toEqual([]);
    for (const term of [
      among("j", null),
      among("a", [number(1)]),
      among("feeling", "sad"),
      among("ip", "abc"),
      among("at", "infinity"),
    ]) {
      expect(await selected(reader, "t", [term, among("id", number(1))]), term.field).toEqual(["1"]);
    }
  });

  test("refuses a write hidden in a function", async () => {
    const database = await databaseWith(`CREATE TABLE t AS SELECT 1 AS id; CREATE SEQUENCE s;
      CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id'`);
    const reader = await open(database.source);
    for (const sql of ["SELECT wipe()", "SELECT nextval('s')", "SELECT * FROM t FOR UPDATE"]) {
      expect(await refusal(rowsOf(reader, "t", query(sql)))).toContain("read-only transaction");
    }
    expect(await database.rows("SELECT id, is_called FROM t, s")).toEqual([["1", "f"]]);
  });

  test("undoes a setting that a query changed", async () => {
    const database = await databaseWith("CREATE TABLE t AS SELECT '2024-01-01 00:00Z'::timestamptz AS at");
    const reader = await open(database.source);
    await rowsOf(reader, "t", query("SELECT set_config('TimeZone', 'Asia/Tokyo', false)"));
    expect(await rowsOf(reader, "t")).toEqual([["2024-01-01T00:00:00Z"]]);
  });

  test("throws on an error that comes after many rows", async () => {
    const reader = await open((await postgres.create()).source);
    const sql = "SELECT 1 / (50000 - i) AS n FROM generate_series(1, 50000) AS i";
    expect(await refusal(rowsOf(reader, "t", query(sql)))).toBe("the query failed: division by zero.");
    expect(await rowsOf(reader, "t", query("SELECT 1 AS n"))).toEqual([[number(1)]]);
  });

  test("fails on a table that was swapped for another, but not on one that gained an index", async () => {
    const database = await databaseWith("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 1 AS id");
    const reader = await open(database.source);
    await database.exec("DROP TABLE a; CREATE TABLE a AS SELECT 1 AS id; CREATE INDEX ON b (id)");
    expect(await refusal(rowsOf(reader, "a"))).toContain("table a was truncated or rewritten");
    expect(await selected(reader, "b", [among("id", number(1))])).toEqual(["1"]);
  });
});
