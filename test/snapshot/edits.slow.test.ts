import { copyFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { attachSnapshot, captureSource, rewriteSnapshot, SnapshotPair } from "../../src/observe/index.ts";
import { readHistory } from "../../src/run/history.ts";
import { contextOf } from "../../src/run/observe/observe-run.ts";
import { Home } from "../../src/store/home.ts";
import { project } from "../support/project.ts";
import { postgres, sqlite, temporaryFolder } from "../support/systems.ts";

/** Reads a source into snapshots, and holds those that were made by editing against those that were made anew. */
async function reading(source) {
  const place = project();
  const run = await place.seal({ sources: { db: source }, done: "nothing" });
  const home = await Home.open(place.home);
  onTestFinished(() => home.close());
  const context = contextOf(home, await readHistory(home.ledger, run.id));
  const folder = temporaryFolder();
  let files = 0;
  const capture = (sealed?: string) =>
    captureSource(context, context.contract.sources[0], join(folder, `${files++}.sqlite`), sealed);
  let sealed = (await capture()).file;

  /** As a check and then the next seal would. Gives whether the check could go on from the sealed rows of `t`. */
  return async function step(): Promise<boolean> {
    const anew = (await capture()).file;
    const checked = await capture(sealed);
    expect(contentOf(checked.file)).toEqual(contentOf(anew));
    expect(changesOf(sealed, checked.file)).toEqual(changesOf(sealed, anew));
    const next = join(folder, `${files++}.sqlite`);
    copyFileSync(sealed, next);
    rewriteSnapshot(next, anew);
    expect(contentOf(next, true)).toEqual(contentOf(anew, true));
    sealed = next;
    return checked.tables.find(({ name }) => name === "t")?.inherited !== undefined;
  };
}

/** Every stored cell with its type, and with `keys` the keys that a seal notes outside a slice. */
function contentOf(file: string, keys = false) {
  const database = Database.borrow();
  try {
    return attachSnapshot(database, file, "s").map(({ name, storage, fields, rows, keys: noted }) => {
      const cells = fields.map((_, index) => `typeof(c${index}) || hex(c${index})`).join(" || ',' || ");
      const all = (sql: string) => database.value(`SELECT group_concat(row, ' ') FROM (${sql} ORDER BY 1)`);
      const outside = keys && noted && all(`SELECT k AS row FROM s.${storage}_keys`);
      return { name, fields, rows, outside, cells: all(`SELECT quote(k) || ${cells} AS row FROM s.${storage}`) };
    });
  } finally {
    database.close();
  }
}

function changesOf(before: string, after: string): string[] {
  const pair = new SnapshotPair(before, after);
  try {
    const rows = pair.tables.flatMap((table) => [...table.differing([], false)]);
    return rows.map(({ before, after }) => JSON.stringify([before, after])).sort();
  } finally {
    pair.close();
  }
}

const SERIES = (rows: number) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})`;

describe("an edited snapshot holds what one that is written anew holds", () => {
  const value = fc.constantFrom(
    "NULL",
    "1",
    "1.0",
    "'1'",
    "x'31'",
    "'a'",
    "'A'",
    "'a '",
    "'a' || char(0) || 'b'",
    "2.5",
  );
  const n = fc.integer({ min: 1, max: 14 });
  const rows = fc.tuple(n, fc.constantFrom("=", "=", ">")).map(([at, sign]) => `n ${sign} ${at}`);
  const edit = fc.oneof(
    fc
      .tuple(fc.constantFrom("loose", "word", "amount"), value, rows)
      .map(([column, to, where]) => `UPDATE t SET ${column} = ${to} WHERE ${where}`),
    rows.map((where) => `DELETE FROM t WHERE ${where}`),
    fc.tuple(n, value).map(([at, to]) => `REPLACE INTO t VALUES (${at}, 'k${at}', ${to}, ${to}, ${to})`),
    n.map((at) => `UPDATE t SET id = upper(id) WHERE n = ${at}`),
    n.map((at) => `UPDATE OR IGNORE t SET n = n + 1 WHERE n = ${at}`),
    fc.constantFrom("VACUUM", "ANALYZE", "CREATE TABLE IF NOT EXISTS a (x PRIMARY KEY)", "DROP TABLE IF EXISTS a"),
  );
  const COLUMNS = "loose, word TEXT COLLATE NOCASE, amount REAL";

  test.for([
    ["a rowid", `(n INTEGER PRIMARY KEY, id TEXT, ${COLUMNS})`, true],
    ["text in any case", `(n INTEGER, id TEXT COLLATE NOCASE PRIMARY KEY, ${COLUMNS})`, true],
    ["two fields", `(n, id TEXT, ${COLUMNS}, PRIMARY KEY (id, n)) WITHOUT ROWID`, true],
    ["an index of another collation", `(n, id TEXT, ${COLUMNS}, PRIMARY KEY (id COLLATE NOCASE))`, false],
    ["nothing", `(n, id TEXT, ${COLUMNS})`, false],
  ] as const)("in SQLite, keyed by %s", async ([, table, isEdited]) => {
    const database = await sqlite.create();
    await database.exec(`CREATE TABLE t ${table}; ${SERIES(12)} INSERT INTO t SELECT i, 'k' || i, 1, 'a', 1 FROM n`);
    const step = await reading(database.source);
    for (const edits of fc.sample(fc.array(edit, { maxLength: 3 }), { seed: 7, numRuns: 40 })) {
      for (const sql of edits) await database.exec(sql);
      expect(await step()).toBe(isEdited);
    }
  });

  test("in SQLite, where most rows change, a column changes its type or the columns change", async () => {
    const database = await sqlite.create();
    const create = (type: string) => `CREATE TABLE t (id INTEGER PRIMARY KEY, v ${type})`;
    await database.exec(`${create("INTEGER")}; ${SERIES(1500)} INSERT INTO t SELECT i, i FROM n`);
    const step = await reading(database.source);
    const after = (sql: string) => database.exec(sql).then(step);
    expect(await after("UPDATE t SET v = v + 1")).toBe(false);
    expect(await after("DELETE FROM t WHERE id > 900")).toBe(true);
    const retype = `ALTER TABLE t RENAME TO u; ${create("REAL")}; INSERT INTO t SELECT * FROM u; DROP TABLE u`;
    expect(await after(retype)).toBe(true);
    expect(await after("ALTER TABLE t ADD COLUMN w")).toBe(false);
  });

  test("in a slice, with the keys outside it", async () => {
    const database = await sqlite.create();
    await database.exec(
      `CREATE TABLE t (id INTEGER PRIMARY KEY, v); ${SERIES(20)} INSERT INTO t SELECT i, i % 2 FROM n`,
    );
    const step = await reading({ ...database.source, tables: { t: { where: { v: 1 } } } });
    for (const sql of ["DELETE FROM t WHERE id IN (3, 4)", "INSERT INTO t VALUES (30, 0), (31, 1)"]) {
      await database.exec(sql).then(step);
    }
  });

  test.skipIf(postgres.skip)("in PostgreSQL, where an update moves its row to another block", async () => {
    const database = await postgres.create();
    await database.exec(`CREATE TABLE t (id text PRIMARY KEY, n int, v text);
      INSERT INTO t SELECT md5(i::text), i, 'a' FROM generate_series(1, 900) i`);
    const step = await reading(database.source);
    const at = fc.integer({ min: 1, max: 900 });
    const change = fc.oneof(
      at.map((i) => `UPDATE t SET v = v || 'b' WHERE n = ${i}`),
      at.map((i) => `UPDATE t SET v = v WHERE n BETWEEN ${i} AND ${i + 5}`),
      at.map((i) => `DELETE FROM t WHERE n = ${i}`),
      at.map((i) => `INSERT INTO t VALUES (md5('new${i}'), ${i}, 'c') ON CONFLICT DO NOTHING`),
      fc.constantFrom("VACUUM t", "CLUSTER t USING t_pkey"),
    );
    for (const changes of fc.sample(fc.array(change, { maxLength: 2 }), { seed: 7, numRuns: 20 })) {
      for (const sql of changes) await database.exec(sql);
      expect(await step()).toBe(true);
    }
  });
});

test("a SQLite row that is stored twice, since part of its key is null, does not hide a deleted one", async () => {
  const database = await sqlite.create();
  await database.exec("CREATE TABLE t (a, b, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, NULL), (2, 2)");
  const run = await project().seal({ sources: { db: database.source }, done: "nothing" });
  await database.exec("INSERT INTO t VALUES (1, NULL); DELETE FROM t WHERE a = 2");
  expect((await run.check()).unexpected.map(({ change }) => change).sort()).toEqual(["created", "deleted"]);
});
