import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { project } from "../support/project.ts";
import { postgres } from "../support/systems.ts";

const ROWS = 3000;

describe.skipIf(postgres.skip)("a PostgreSQL table that is read in blocks", () => {
  async function sealed(tables = undefined) {
    const database = await postgres.create();
    await database.exec(`CREATE TABLE t (id int PRIMARY KEY, code int, note text);
      INSERT INTO t SELECT i, i, 'note ' || i FROM generate_series(1, ${ROWS}) i; CREATE TABLE sealed AS TABLE t`);
    const sources = { db: { ...database.source, tables: tables ?? { t: {} } } };
    const done = [{ sql: "select count(*) as n, sum(code) as total from db.t", expect: { n: 0 } }];
    return { database, run: await project().seal({ sources, done }) };
  }

  test("shows exactly the rows that differ, whatever is changed, moved or put back", async () => {
    const { database, run } = await sealed();
    const id = fc.integer({ min: 1, max: ROWS + 20 });
    const edit = fc.oneof(
      id.map((n) => `UPDATE t SET note = 'changed' WHERE id = ${n}`),
      id.map((n) => `UPDATE t SET note = 'note ' || id WHERE id BETWEEN ${n} AND ${n + 400}`),
      id.map((n) => `DELETE FROM t WHERE id BETWEEN ${n} AND ${n + 2}`),
      id.map((n) => `INSERT INTO t VALUES (${n + 10}, 0, NULL), (${n + ROWS}, 1, '') ON CONFLICT DO NOTHING`),
    );
    for (const edits of fc.sample(fc.array(edit, { minLength: 1, maxLength: 6 }), { seed: 3, numRuns: 10 })) {
      await database.exec(edits.join(";"));
      const differing = await database.rows(`SELECT coalesce(t.id, s.id)::text AS id,
        CASE WHEN s.id IS NULL THEN 'created' WHEN t.id IS NULL THEN 'deleted' ELSE 'updated' END AS change
        FROM t FULL JOIN sealed s USING (id) WHERE t::text IS DISTINCT FROM s::text ORDER BY coalesce(t.id, s.id)`);
      const [[count]] = await database.rows("SELECT count(*) FROM t");
      const { unexpected, checks } = await run.check();
      expect(unexpected.map(({ key, change }) => [key.id, change])).toEqual(differing);
      expect(checks[0].reason).toBe(`n is ${count}, expected 0`);
    }
  });

  test("keeps every character, and tells null from its spelling", async () => {
    const { database, run } = await sealed();
    await database.exec(String.raw`UPDATE t SET note = E'a\tb\nc\r\\n\\.é\b' WHERE id = 1; UPDATE t SET note = E'\\N' WHERE id = 2;
      UPDATE t SET note = NULL WHERE id = 3; UPDATE t SET note = repeat('x', 2000000) WHERE id = 4`);
    const notes = (await run.check()).unexpected.map(({ fields }) => fields[0].after.slice(0, 30));
    expect(notes).toEqual([JSON.stringify("a\tb\nc\r\\n\\.é\b"), '"\\\\N"', "null", `"${"x".repeat(29)}`]);
  });

  test("takes a row that repeats the key of an untouched one for a new row", async () => {
    const { database, run } = await sealed({ t: { key: "code" } });
    await database.exec(`INSERT INTO t VALUES (${ROWS + 1}, 7, '')`);
    expect((await run.check()).unexpected).toMatchObject([
      { key: { code: "7" }, change: "created", note: "another row has the same key" },
    ]);
  });
});

// Each column's values all differ in meaning, so rows that PostgreSQL prints differently must show as changed.
const KINDS = {
  text: ["''", "' '", String.raw`E'\\N'`, String.raw`E'a\tb'`, String.raw`E'a\\tb'`, String.raw`E'x\n\\.\n'`, "'é😀'"],
  bigint: ["0", "-1", "9007199254740992", "9007199254740993"],
  numeric: ["0.1", "0.10000000000000000001", "'NaN'", "1e40"],
  float8: ["0.3", "0.30000000000000004", "'Infinity'", "'-Infinity'"],
  boolean: ["true", "false"],
  date: ["'2026-01-02'", "'2026-02-01'", "'infinity'"],
  timestamptz: ["'2026-01-01 00:00Z'", "'2026-01-01 00:00:00.000001Z'", "'2026-01-01 00:00+01'"],
  interval: ["'1 hour'", "'1 month'"],
  uuid: ["'00000000-0000-0000-0000-000000000001'", "'00000000-0000-0000-0000-000000000002'"],
  bytea: ["''", String.raw`'\x00'`, String.raw`'\x0a09'`],
  jsonb: [`'{"a": 1}'`, `'{"a": [1, 2]}'`, `'{"a": [2, 1]}'`, `'"x"'`],
  "text[]": ["'{}'", "'{NULL}'", `'{"NULL"}'`, "'{a,b}'", `'{"a,b"}'`],
};
const COLUMNS = Object.entries(KINDS).map(([type, values], index) => ({
  name: `v${index}`,
  type,
  values: [...values, "NULL"].map((value) => `(${value})::${type}`),
}));
const SIZE = 900;

describe.skipIf(postgres.skip)("skipping unchanged blocks never hides a change", () => {
  /** Seals one table twice. A redacted field makes the second run read every row, which is the reference. */
  async function sealedTwice() {
    const database = await postgres.create();
    const cells = COLUMNS.map(({ name, values }) => {
      const cases = values.map((value, index) => `WHEN ${index} THEN ${value}`);
      return `CASE id % ${values.length} ${cases.join(" ")} END AS ${name}`;
    });
    await database.exec(`CREATE TABLE sealed AS SELECT id, id * 7919 AS a, 2 AS b, NULL::text AS secret, ${cells}
      FROM generate_series(1, ${SIZE}) id; CREATE TABLE t AS TABLE sealed`);
    const seal = async (t: object) => {
      const { seal, home } = project();
      const sources = { db: { ...database.source, tables: { t } } };
      return { home, run: await seal({ sources, done: [{ record: "db.t", where: { id: -1 } }] }) };
    };
    const inBlocks = await seal({ key: "id" });
    const byRows = await seal({ key: "id", redact: ["secret"] });
    expect(blocksIn(inBlocks.home)).toBeGreaterThan(5);
    expect(() => blocksIn(byRows.home)).toThrow("no such table");

    /** Applies edits to the table as it was sealed, and gives the changed rows, on which the two runs must agree. */
    async function changesAfter(edits: readonly string[]) {
      await database.exec(["DROP TABLE t; CREATE TABLE t AS TABLE sealed", ...edits].join(";"));
      const [found, reference] = await Promise.all([inBlocks.run.check(), byRows.run.check()]);
      expect(found.unknowns).toEqual([]);
      const rowsOf = ({ unexpected, more }) => ({
        more,
        rows: unexpected
          .filter(({ record }) => record === "db.t")
          .map(({ key, change, fields, note }) => ({
            id: key.id,
            change,
            note,
            fields: fields?.filter(({ field }) => field !== "secret"),
          })),
      });
      expect(rowsOf(found), edits.join(";\n")).toEqual(rowsOf(reference));
      return rowsOf(found).rows;
    }
    return { database, changesAfter };
  }

  function blocksIn(home: string): number {
    const [file] = readdirSync(join(home, "snapshots"));
    const snapshot = new Database(":memory:");
    try {
      snapshot.attachReadOnly(join(home, "snapshots", file), "sealed", { immutable: true });
      return Number(snapshot.value("SELECT count(*) FROM sealed._dw_0_blocks"));
    } finally {
      snapshot.close();
    }
  }

  const id = fc.integer({ min: 1, max: SIZE });
  const range = fc.tuple(id, fc.constantFrom(0, 3, 300)).map(([n, more]) => `id BETWEEN ${n} AND ${n + more}`);
  const column = fc.constantFrom(...COLUMNS);
  const setting = column.chain(({ name, values }) => fc.constantFrom(...values).map((value) => `${name} = ${value}`));
  const rowEdit = fc.oneof(
    fc.tuple(setting, id).map(([set, n]) => `UPDATE t SET ${set} WHERE id = ${n}`),
    fc.tuple(setting, range).map(([set, rows]) => `UPDATE t SET ${set} WHERE ${rows}`),
    // An update that changes nothing still moves its rows to the end of the table, and so to other blocks.
    range.map((rows) => `UPDATE t SET a = a WHERE ${rows}`),
    range.map((rows) => `DELETE FROM t WHERE ${rows}`),
    id.map((n) => `UPDATE t SET id = id + ${SIZE} WHERE id = ${n}`),
    fc.tuple(id, id).map(([m, n]) => `UPDATE t SET id = ${m + n} - id WHERE id IN (${m}, ${n})`),
    fc
      .constantFrom("id DESC", "md5(id::text)", `(id + 400) % ${SIZE}`)
      .map((order) => `CREATE TABLE u AS SELECT * FROM t ORDER BY ${order}; DROP TABLE t; ALTER TABLE u RENAME TO t`),
  );
  const samples = <T>(edits: fc.Arbitrary<T>, numRuns: number) => fc.sample(edits, { seed: 15, numRuns });
  const rowEdits = fc.array(rowEdit, { minLength: 1, maxLength: 4 });

  test("of a value of any kind, a key or the order of rows", async () => {
    const { database, changesAfter } = await sealedTwice();
    // Every value of every kind replaces each other one somewhere.
    const everyValue = COLUMNS.flatMap(({ name, values }, at) =>
      values.map((value, index) => {
        const first = at * 70 + index * values.length + 1;
        return `UPDATE t SET ${name} = ${value} WHERE id >= ${first} AND id < ${first + values.length}`;
      }),
    );
    for (const edits of [everyValue, ...samples(rowEdits, 25)]) {
      const changes = await changesAfter(edits);
      const differing = await database.rows(`SELECT DISTINCT id FROM t FULL JOIN sealed s USING (id)
        WHERE t::text IS DISTINCT FROM s::text ORDER BY id`);
      expect([...new Set(changes.map((row) => row.id))], edits.join(";\n")).toEqual(differing.map(String));
    }
  }, 180_000);

  test("of whole blocks that come twice", async () => {
    const { changesAfter } = await sealedTwice();
    for (const first of samples(fc.integer({ min: 0, max: SIZE - 500 }), 4)) {
      const changes = await changesAfter([
        `INSERT INTO t SELECT * FROM t WHERE id > ${first} AND id <= ${first + 500}`,
      ]);
      expect(changes.map(({ change }) => change)).toEqual(Array(500).fill("created"));
    }
  }, 180_000);

  test("of columns, even one that leaves the bytes of every row as they were", async () => {
    const { changesAfter } = await sealedTwice();
    const swap = "ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b";
    expect(await changesAfter([swap])).toHaveLength(SIZE);
    const columnEdits = [
      "ALTER TABLE t ADD extra int DEFAULT 7",
      "ALTER TABLE t DROP b",
      "ALTER TABLE t DROP b; ALTER TABLE t ADD b int DEFAULT 2",
      // The same text under another type: t is then a letter and no longer true.
      "ALTER TABLE t ALTER v4 TYPE text USING left(v4::text, 1)",
      "ALTER TABLE t ALTER v11 TYPE text",
    ];
    const before = samples(rowEdits, columnEdits.length);
    for (const [index, edit] of columnEdits.entries()) {
      await changesAfter([edit]);
      await changesAfter([...before[index], edit]);
    }
  }, 180_000);
});
