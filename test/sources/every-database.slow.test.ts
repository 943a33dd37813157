import { describe, expect, test } from "vitest";
import { parseSqlText } from "../../src/core/contract/sql-text.ts";
import { systems } from "../support/systems.ts";
import { among, names, number, open, refusal, rowsOf, THOUSAND } from "./reading.ts";

const DESK = `CREATE TABLE tickets (id integer PRIMARY KEY, status varchar(40));
  CREATE TABLE comments (body varchar(40), ticket integer, position integer, PRIMARY KEY (position, ticket));
  INSERT INTO tickets VALUES (1, 'open'), (2, 'hold');
  INSERT INTO comments VALUES ('first', 1, 1), ('second', 2, 1), ('third', 2, 2);`;
const LOCKS = {
  sqlite: "BEGIN EXCLUSIVE",
  postgres: "BEGIN; LOCK TABLE tickets",
  mysql: "LOCK TABLES tickets WRITE",
};

describe.for(systems)("$name", (system) => {
  const it = test.skipIf(system.skip);
  const desk = async (more = "") => {
    const database = await system.create();
    await database.exec(DESK + more);
    return database;
  };
  const query = (sql: string, ...values: Parameters<typeof among>[1][]) => ({
    query: { text: sql.split(":_"), values },
  });

  it("lists tables and views, and gives keys in their declared order", async () => {
    const more = "CREATE TABLE log (line text); CREATE VIEW held AS SELECT * FROM tickets WHERE status = 'hold'";
    const reader = await open((await desk(more)).source);
    expect(names(reader)).toEqual(["comments", "held (view)", "log", "tickets"]);
    expect((await reader.scan("comments")).primaryKey).toEqual(["position", "ticket"]);
    expect((await reader.scan("log")).primaryKey).toEqual([]);
    expect(await rowsOf(reader, "held")).toEqual([[number(2), "hold"]]);
  });

  it("sees the state at opening in every table, while another connection writes", async () => {
    const database = await desk();
    if (system.name === "sqlite") await database.exec("PRAGMA journal_mode = WAL");
    const reader = await open(database.source);
    await database.exec("UPDATE tickets SET status = 'solved'");
    expect((await rowsOf(reader, "tickets")).map((row) => row[1])).toEqual(["open", "hold"]);
    await database.exec("DELETE FROM comments");
    expect(await rowsOf(reader, "comments")).toHaveLength(3);
    expect(await rowsOf(await open(database.source), "comments")).toEqual([]);
  });

  it("gives the highest keys, unless a large table would have to be sorted for them", async () => {
    const more = `${THOUSAND} CREATE TABLE big (a integer, b integer); CREATE INDEX by_a ON big (a);
      INSERT INTO big SELECT x.i * 1000 + y.i, y.i FROM n x, n y WHERE x.i < 11; INSERT INTO big VALUES (NULL, NULL);
      CREATE VIEW held AS SELECT * FROM tickets`;
    const reader = await open((await desk(more)).source);
    const highest = async (table: string, ...key: string[]) => (await reader.highestKeys?.(table, key, 2))?.map(String);
    expect(await highest("comments", "position", "ticket")).toEqual(["2,2", "1,2"]);
    expect(await highest("comments", "body")).toEqual(["third", "second"]);
    expect(await highest("big", "a")).toEqual(["10999", "10998"]);
    expect(await highest("big", "b")).toBeUndefined();
    expect(await highest("big", "missing")).toBeUndefined();
    expect(await highest("held", "id")).toBeUndefined();
  });

  it("gives up on a lock after some seconds", async () => {
    const database = await desk();
    await (await database.connect()).exec(LOCKS[system.name]);
    expect(await refusal(open(database.source).then((reader) => rowsOf(reader, "tickets")))).toMatch(/lock.*Try again/);
  });

  it("fails a scan that is closed under it, and does not end it early", async () => {
    const reader = await open((await desk(THOUSAND)).source);
    const scan = await reader.scan("pairs", query("SELECT a.i AS a, b.i AS b FROM n a, n b"));
    const read = async () => {
      for await (const _ of scan.batches) await reader.close();
    };
    expect(await refusal(read())).toContain("closed");
    expect(await refusal(rowsOf(reader, "tickets"))).toContain("closed");
  });

  it("keeps batches of wide rows small", async () => {
    const database = await desk(
      `${THOUSAND} CREATE TABLE wide (t text); INSERT INTO wide VALUES ('${"x".repeat(50_000)}')`,
    );
    const scan = await (await open(database.source)).scan("wide", query("SELECT t FROM wide, n"));
    const sizes: number[] = [];
    for await (const { rows } of scan.batches) sizes.push(rows.length);
    expect(Math.max(...sizes)).toBeLessThan(100);
    expect(sizes.reduce((sum, size) => sum + size)).toBe(1000);
  });

  it("reads a query in place of a table, with that table's key", async () => {
    const reader = await open((await desk()).source);
    const sql = "SELECT c.* FROM comments c JOIN tickets t ON t.id = c.ticket WHERE t.status = :_ AND c.position > :_";
    const slice = query(sql, "hold", number(1));
    expect(await reader.scan("comments", slice)).toMatchObject({
      fields: ["body", "ticket", "position"],
      primaryKey: ["position", "ticket"],
    });
    expect(await rowsOf(reader, "comments", slice)).toEqual([["third", number(2), number(2)]]);
    expect((await reader.scan("no such table", slice)).primaryKey).toEqual([]);
  });

  it("applies a filter on top of a query", async () => {
    const reader = await open((await desk()).source);
    const slice = {
      ...query("SELECT body, position FROM comments WHERE ticket = :_", number(2)),
      filter: [[among("position", number(1))]],
    };
    expect(await rowsOf(reader, "comments", slice)).toEqual([["second", number(1)]]);
  });

  it("binds a query's values, whatever they hold", async () => {
    const reader = await open((await desk()).source);
    for (const value of ["x' OR '1'='1", "\\' OR 1=1 -- ", "?", "$1"]) {
      expect(await rowsOf(reader, "tickets", query("SELECT * FROM tickets WHERE status = :_", value))).toEqual([]);
    }
  });

  it("binds a large integer in a query without rounding it", async () => {
    const more = "CREATE TABLE big (id bigint); INSERT INTO big VALUES (9007199254740992), (9007199254740993)";
    const id = number("9007199254740993");
    const reader = await open((await desk(more)).source);
    expect(await rowsOf(reader, "big", query("SELECT * FROM big WHERE id = :_", id))).toEqual([[id]]);
  });

  it("accepts a query with WITH, a question mark in its text, a final semicolon or a final comment", async () => {
    const reader = await open((await desk()).source);
    for (const end of ["", ";\n", " -- why", "; -- why"]) {
      const sql = `WITH one AS (SELECT id FROM tickets WHERE id = 1) SELECT id, 'who?' AS word FROM one${end}`;
      const { text } = parseSqlText(sql, "sqlite");
      expect(await rowsOf(reader, "tickets", { query: { text, values: [] } })).toEqual([[number(1), "who?"]]);
    }
  });

  it("refuses a query that writes or holds a second statement, and reads on", async () => {
    const database = await desk();
    const reader = await open(database.source);
    for (const sql of [
      "DELETE FROM tickets",
      "DELETE FROM tickets RETURNING id",
      "DROP TABLE tickets",
      "SELECT 1 AS one; DELETE FROM tickets",
      "SELECT 1 AS one; SELECT 2 AS two",
      "SELECT 1 AS one) AS a; COMMIT; DELETE FROM tickets; SELECT * FROM (SELECT 1 AS one",
      "WITH gone AS (DELETE FROM tickets RETURNING id) SELECT * FROM gone",
    ]) {
      expect(await refusal(rowsOf(reader, "tickets", query(sql))), sql).toContain("must be one SELECT");
    }
    expect(await rowsOf(reader, "tickets")).toHaveLength(2);
    await reader.close();
    expect(await database.rows("SELECT count(*) FROM tickets")).toEqual([["2"]]);
  });

  it("names the column that a query gives twice", async () => {
    const reader = await open((await desk()).source);
    const twice = query("SELECT a.id, b.id FROM tickets a, tickets b");
    expect(await refusal(rowsOf(reader, "tickets", twice))).toContain('two columns named "id"');
  });

  it("refuses a query with a placeholder that nothing fills", async () => {
    const reader = await open((await desk()).source);
    const stray = query(`SELECT * FROM tickets WHERE id = ${system.name === "postgres" ? "$1" : "?"}`);
    expect(await refusal(rowsOf(reader, "tickets", { ...stray, filter: [[among("id", number(1))]] }))).toContain(
      "query",
    );
  });
});
