import fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { sqlite } from "../support/systems.ts";

const SEEDED = { seed: 20_261, numRuns: 60 };
const FIELDS = ["a", "b", "status"];

// No two of these mean the same, in any source.
const cell = fc.constantFrom(null, 0, 1, -1, 2.5, "x", "X", "x y", "é", "007", "a,b", 'say "hi"', "2026-01-02");
const rows = fc
  .uniqueArray(fc.integer({ min: 2, max: 40 }), { minLength: 1, maxLength: 6 })
  .chain((ids) => fc.tuple(...ids.map((id) => fc.record({ id: fc.constant(id), a: cell, b: cell, status: cell }))));
const states = fc.record({ tickets: rows, notes: rows });
const strays = fc.record({
  table: fc.constantFrom("tickets", "notes"),
  kind: fc.constantFrom("create", "update", "delete"),
  row: fc.nat(),
  field: fc.constantFrom(...FIELDS),
  value: cell,
});

const withTarget = (state, status) => ({ ...state, tickets: [{ id: 1, a: "x", b: null, status }, ...state.tickets] });

function withStray(state, { table, kind, row, field, value }) {
  const list = state[table].map((each) => ({ ...each }));
  const target = list[row % list.length];
  if (kind === "update") fc.pre(target[field] !== value);
  if (kind === "update") target[field] = value;
  const added = kind === "create" ? [{ ...target, id: 99 }] : [];
  return { ...state, [table]: [...list.filter((each) => kind !== "delete" || each !== target), ...added] };
}

const csvCell = (value) => (value === null ? "" : `"${String(value).replaceAll('"', '""')}"`);
const sqlCell = (value) => (typeof value === "string" ? `'${value}'` : String(value));
const line = (row, spell) => ["id", ...FIELDS].map((field) => spell(row[field])).join(",");

const stores = {
  async JSON({ write }) {
    return { source: { export: "db.json", refresh: "none" }, save: async (state) => write("db.json", state) };
  },
  async CSV({ write }) {
    const save = async (state) => {
      for (const [table, list] of Object.entries(state)) {
        write(`db/${table}.csv`, [`id,${FIELDS}`, ...list.map((row) => line(row, csvCell))].join("\n"));
      }
    };
    return { source: { export: "db", refresh: "none" }, save };
  },
  async SQLite() {
    const { source, exec } = await sqlite.create();
    const tableSql = ([table, list]) => {
      const inserts = list.map((row) => `INSERT INTO ${table} VALUES (${line(row, sqlCell)});`);
      return `DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (id PRIMARY KEY, ${FIELDS}); ${inserts.join("")}`;
    };
    return { source, save: (state) => exec(`BEGIN; ${Object.entries(state).map(tableSql).join("")} COMMIT`) };
  },
};

async function bench(format) {
  const place = project();
  const { source, save } = await stores[format](place);
  const donewhen = await place.library();
  return async (before, keyless = false) => {
    await save(before);
    const tables = { tickets: {}, notes: keyless ? { key: [] } : {} };
    const done = [{ record: "db.tickets", where: { id: 1 }, expect: { status: "hold" } }];
    const { id } = await donewhen.seal(
      { donewhen: 1, sources: { db: { ...source, tables } }, done },
      { workspace: place.workspace },
    );
    return async (after) => {
      await save(after);
      return { ...(await donewhen.check(id)), run: undefined };
    };
  };
}

test.for(Object.keys(stores))("in %s, any unexplained change to any row turns done into not done", async (format) => {
  const seal = await bench(format);
  const property = fc.asyncProperty(states, strays, fc.boolean(), async (state, stray, keyless) => {
    const right = withTarget(state, "hold");
    const wrong = withStray(right, stray);
    const check = await seal(withTarget(state, "open"), keyless);
    expect((await check(right)).verdict).toBe("done");
    expect((await check(wrong)).verdict).toBe("not_done");
  });
  await fc.assert(property, SEEDED);
});

test.for(Object.keys(stores))("in %s, the order of rows never shows in a result", async (format) => {
  const seal = await bench(format);
  const order = fc.array(fc.nat(), { minLength: 12, maxLength: 12 });
  const shuffled = (state, ranks) => {
    const sort = (list) =>
      list
        .map((row, index) => [ranks[index], row])
        .sort(([a], [b]) => a - b)
        .map(([, row]) => row);
    return { tickets: sort(state.tickets), notes: sort(state.notes) };
  };
  const changes = fc.array(strays, { maxLength: 3 });
  const property = fc.asyncProperty(
    states,
    changes,
    order,
    order,
    fc.boolean(),
    async (state, list, first, second, keyless) => {
      const before = withTarget(state, "open");
      const distinct = list.filter((stray, index) => list.findIndex(({ kind }) => kind === stray.kind) === index);
      const after = distinct.reduce(
        (current, stray) => {
          fc.pre(current[stray.table].length > 0);
          return withStray(current, stray);
        },
        withTarget(state, "hold"),
      );
      const inOrder = await (await seal(before, keyless))(after);
      expect(await (await seal(shuffled(before, first), keyless))(shuffled(after, second))).toEqual(inOrder);
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 40 });
});
