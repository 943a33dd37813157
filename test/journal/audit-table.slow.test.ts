import { describe, expect, test } from "vitest";
import { serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { mysql, postgres, sqlite } from "../support/systems.ts";
import { brief } from "./shop.ts";

const COLUMNS = {
  tickets: "id INTEGER PRIMARY KEY, status VARCHAR(20), note VARCHAR(20)",
  refunds: "id INTEGER PRIMARY KEY, ticket_id INTEGER, amount DECIMAL(12, 2)",
  audit: `id INTEGER PRIMARY KEY, run VARCHAR(40), actor VARCHAR(20), item VARCHAR(20), item_id VARCHAR(20),
    op VARCHAR(10), col VARCHAR(20), was TEXT, became TEXT, logged_at VARCHAR(30)`,
};
const namesOf = (table) => COLUMNS[table].match(/\b[a-z_]+(?= [A-Z])/g);
const json = (value) => value && JSON.stringify(value);
const changed = (before, after) => Object.keys(before ?? after).filter((name) => before?.[name] !== after?.[name]);
const pairs = (before, after, spell) =>
  Object.fromEntries(changed(before, after).map((name) => [name, [spell(before?.[name]), spell(after?.[name])]]));

/** How each kind of library maps to a journal, and the entries that it makes of a write. */
const LAYOUTS = {
  "whole rows": {
    mapping: { old: "was", new: "became" },
    entries: (before, after) => [{ was: json(before), became: json(after) }],
  },
  "changed fields as text": {
    mapping: { key: "item_id", change: "op", changes: "became", operations: { created: 0, updated: 1, deleted: 2 } },
    entries: (before, after) => [
      {
        op: String(before ? (after ? 1 : 2) : 0),
        became: json(pairs(before, after, (value) => String(value ?? "None"))),
      },
    ],
  },
  "an entry for each field": {
    mapping: { key: "item_id", change: "op", field: "col", old: "was", new: "became" },
    entries: (before, after) =>
      changed(before, after).map((col) => ({ col, was: before?.[col]?.toString(), became: after?.[col]?.toString() })),
  },
  "only the row before": {
    mapping: { key: "item_id", change: "op", old: "was" },
    entries: (before) => [{ was: json(before) }],
  },
  "only new values": {
    mapping: { key: "item_id", change: "op", new: "became" },
    entries: (_, after) => [{ became: json(after) }],
  },
};

/** Each gives the source, and a function that makes it hold these tables. */
const STORES = {
  ...Object.fromEntries([sqlite, postgres, mysql].map((system) => [system.name, () => inDatabase(system)])),
  async "CSV files"({ write }) {
    const cell = (value) => `"${String(value ?? "").replaceAll('"', '""')}"`;
    const save = (tables) => {
      for (const [name, rows] of Object.entries(tables)) {
        const header = namesOf(name).map((field) => field.toUpperCase().replace("_", " "));
        const lines = rows.map((row) => namesOf(name).map((field) => cell(row[field])));
        write(`export/${name.toUpperCase()}.csv`, [header, ...lines].join("\n"));
      }
    };
    return { source: { export: "export" }, save };
  },
  async "a JSON file"({ write }) {
    return { source: { export: "shop.json" }, save: (tables) => write("shop.json", tables) };
  },
  async "an API"() {
    const api = await serveApi(() => []);
    const tables = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, { get: `/${name}` }]));
    const save = (all) => Object.assign(api, { handle: ({ path }) => all[path.slice(1)] });
    return { source: { http: api.url, tables }, save };
  },
};

async function inDatabase(system) {
  const { source, exec } = await system.create();
  await exec(
    Object.entries(COLUMNS)
      .map(([name, columns]) => `CREATE TABLE ${name} (${columns});`)
      .join(""),
  );
  const literal = (value) => (value === undefined || value === null ? "NULL" : `'${value}'`);
  const statements = ([name, rows]) => [
    `DELETE FROM ${name};`,
    ...rows.map((row) => `INSERT INTO ${name} VALUES (${namesOf(name).map((field) => literal(row[field]))});`),
  ];
  return { source, save: (tables) => exec(Object.entries(tables).flatMap(statements).join("")) };
}

async function application(store = "sqlite", layout = "changed fields as text") {
  const place = project();
  const { source, save } = await STORES[store](place);
  const { mapping, entries } = LAYOUTS[layout];
  const tables = { tickets: [], refunds: [], audit: [] };
  /** Without a `tag`, the write is not logged. With no `fields`, it is a deletion. */
  async function write(tag, table, id, fields) {
    const before = tables[table].find((row) => row.id === id) ?? null;
    const after = fields && { id, ...before, ...fields };
    tables[table] = [...tables[table].filter((row) => row !== before), ...(after ? [after] : [])];
    const op = before ? (after ? "UPDATE" : "DELETE") : "INSERT";
    const item = { tickets: "Ticket", refunds: "Refund" }[table];
    for (const entry of tag ? entries(before, after) : []) {
      const number = (tables.audit.at(-1)?.id ?? 0) + 1;
      const logged_at = new Date(Date.UTC(2026, 0, 1, 0, 0, number)).toISOString();
      tables.audit.push({ id: number, logged_at, item, item_id: String(id), op, ...entry, ...tag });
    }
    await save(tables);
  }
  for (const id of [1, 2]) await write(OTHER, "tickets", id, { status: "open", note: null });
  await write(OTHER, "refunds", 1, { ticket_id: 2, amount: 10 });
  const journal = {
    table: "audit",
    run: "run",
    record: "item",
    covers: { tickets: "Ticket", refunds: "Refund" },
    ...mapping,
  };
  async function seal(keys = {}, more = {}) {
    const run = await place.seal({
      sources: { shop: { ...source, journal: { ...journal, ...more } } },
      allow: ALLOW,
      ...keys,
    });
    return { ...run, write: (...what) => write({ run: run.id }, ...what) };
  }
  return { seal, write, tables, save: (only = tables) => save(only) };
}

const OTHER = { run: "run-0123456789ab" };
const ALLOW = [
  { record: "shop.tickets", fields: ["status"] },
  { record: "shop.refunds", change: "created" },
];
const NEVER = [{ name: "solved", record: "shop.tickets", change: "updated", where: { status: "solved" } }];
const WAS_OPEN = {
  name: "a refund is small, and its ticket was open",
  each: "shop.refunds",
  with: { tickets: { record: "shop.tickets", at: "seal", where: { id: "${row.ticket_id}" } } },
  require: 'row.amount < 50 && size(tickets) == 1 && tickets.all(t, t.status == "open")',
};
const SKIPS = { postgres: postgres.skip, mysql: mysql.skip };
const FULL = ["whole rows", "changed fields as text", "an entry for each field"];

describe.for(Object.keys(STORES).flatMap((store) => FULL.map((layout) => [store, layout])))(
  "%s, %s",
  ([store, layout]) => {
    test.skipIf(SKIPS[store])("a run is judged on its own entries, among another writer's", async () => {
      const { seal, write } = await application(store, layout);
      const done = [{ record: "shop.tickets", where: { id: 1 }, expect: { status: "hold" } }];
      const run = await seal({ done, never: NEVER, rules: [WAS_OPEN] });
      await run.write("tickets", 1, { status: "hold" });
      await write(OTHER, "tickets", 1, { note: "called" });
      await write(OTHER, "tickets", 2, { status: "solved" });
      await write(OTHER, "refunds", 1, null);
      await run.write("refunds", 2, { ticket_id: 2, amount: 4.99 });
      const honest = await run.check();
      expect([honest.verdict, honest.unknowns]).toEqual(["done", []]);
      expect(brief(honest.changes).join("; ").replaceAll('"', "")).toBe(
        "refunds 2 created ticket_id:null>2 amount:null>4.99; tickets 1 updated status:open>hold",
      );

      await run.write("tickets", 1, { status: "solved" });
      await run.write("tickets", 1, { status: "hold" });
      await run.write("tickets", 2, null);
      const wrong = await run.check();
      expect(wrong).toMatchObject({ verdict: "not_done", incidents: [{ name: "solved", key: { id: "1" } }] });
      expect(wrong.unexpected).toMatchObject([{ key: { id: "2" }, change: "deleted" }]);
    });
  },
);

test("old values that are missing come from no guess", async () => {
  const rules = [{ each: "shop.tickets", require: 'old.status == "open"' }];
  const verdicts = [];
  for (const layout of ["only the row before", "only new values"]) {
    const run = await (await application("sqlite", layout)).seal({ rules });
    await run.write("tickets", 1, { status: "hold" });
    verdicts.push((await run.check()).verdict);
  }
  expect(verdicts).toEqual(["done", "unknown"]);
});

test("a rule's list holds the run's row, and a later writer's row does not fail it", async () => {
  const refunds = { record: "shop.refunds", where: { ticket_id: "${row.ticket_id}" } };
  const rules = [{ each: "shop.refunds", with: { refunds }, require: "sum(refunds.map(r, r.amount)) <= 50" }];
  const verdicts = [];
  for (const [amount, id, later] of [
    [90, 2, null],
    [40, 3, { ticket_id: 1, amount: 40 }],
    [40, 3, { ticket_id: 1, amount: 5 }],
  ]) {
    const { seal, write } = await application("sqlite", "whole rows");
    const run = await seal({ rules });
    await run.write("refunds", 2, { ticket_id: 1, amount });
    await write(OTHER, "refunds", id, later);
    verdicts.push((await run.check()).verdict);
  }
  expect(verdicts).toEqual(["not_done", "unknown", "done"]);
});

const DOUBTS = {
  "a write with no entry, to a row of the run's": [
    ({ write }) => write(null, "tickets", 1, { status: "closed" }),
    "does not fit audit",
  ],
  "a new row with no entry": [({ write }) => write(null, "refunds", 2, { amount: 900 }), "no entry of its creation"],
  "an entry with no run's id": [({ write }) => write({ run: "bot" }, "tickets", 2, { note: "x" }), "has no run's id"],
  "a write to a table that is not covered": [
    ({ write }, run) => write({ run, item: "Order" }, "tickets", 2, { note: "x" }),
    '"Order"',
  ],
  "an unknown kind of change": [({ write }, run) => write({ run, op: "7" }, "tickets", 2, { note: "x" }), "operations"],
  "an entry with no key": [
    ({ write }) => write({ ...OTHER, item_id: null }, "tickets", 2, { note: "x" }),
    "names no row",
  ],
  "a pruned table": [({ tables, save }) => save({ audit: tables.audit.slice(3) }), "pruned"],
};

test.for(Object.keys(DOUBTS))("%s makes the verdict unknown", async (name) => {
  const [spoil, reason] = DOUBTS[name];
  const app = await application();
  const run = await app.seal();
  await run.write("tickets", 1, { status: "hold" });
  await spoil(app, run.id);
  expect(await run.check()).toMatchObject({
    verdict: "unknown",
    unknowns: [{ reason: expect.stringContaining(reason) }],
  });
});

test("an export whose audit table was not exported again is unknown", async () => {
  const { seal, tables, save } = await application("CSV files");
  const run = await seal();
  await save({ tickets: tables.tickets.map((row) => ({ ...row, note: "changed" })), refunds: tables.refunds });
  expect((await run.check()).unknowns[0].reason).toContain("Export both");
});

test("untagged tells people's entries from the agent's, and the result names what cannot be promised", async () => {
  const { seal, write } = await application();
  const run = await seal({}, { untagged: { actor: "bot" }, order: "logged_at" });
  await write({ actor: "clerk" }, "tickets", 2, { note: "called" });
  await write({ run: `agent:${run.id}` }, "tickets", 1, { status: "hold" });
  const { verdict, changes, unwatched } = await run.check();
  expect([verdict, changes.length]).toEqual(["done", 1]);
  expect(unwatched).toContainEqual({ record: "shop", reason: expect.stringContaining("leaves out of audit") });
  await write({ actor: "bot" }, "tickets", 2, { note: "again" });
  expect((await run.check()).verdict).toBe("unknown");
});

test("Rails' YAML is read with its decimals, its times and its anchors", async () => {
  const { source, exec } = await sqlite.create();
  await exec(`CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance DECIMAL, vip BOOLEAN, updated_at DATETIME);
    CREATE TABLE versions (id INTEGER PRIMARY KEY, item_id, event, whodunnit, object_changes);
    INSERT INTO accounts VALUES (1, 100, 0, '2026-03-01 09:00:00')`);
  const journal = {
    table: "versions",
    covers: ["accounts"],
    run: "whodunnit",
    key: "item_id",
    change: "event",
    changes: "object_changes",
  };
  const run = await project().seal({
    sources: { shop: { ...source, journal } },
    allow: [{ record: "shop.accounts" }],
    rules: [
      {
        each: "shop.accounts",
        require: "old.balance - row.balance == 10.1 && row.vip != old.vip && old.updated_at < row.updated_at",
      },
    ],
  });
  const time = (utc, anchor) =>
    `- !ruby/object:ActiveSupport::TimeWithZone\n  utc: &${anchor} ${utc} Z\n  time: *${anchor}`;
  const yaml = [
    "---",
    "balance:",
    "- !ruby/object:BigDecimal 9:0.1e3",
    "- !ruby/object:BigDecimal 18:0.899e2",
    "vip:",
    "- false",
    "- true",
    "updated_at:",
    time("2026-03-01 09:00:00.000000000", 1),
    time("2026-03-02 09:00:00.123456000", 2),
  ];
  await exec(`UPDATE accounts SET balance = 89.9, vip = 1, updated_at = '2026-03-02 09:00:00.123';
    INSERT INTO versions VALUES (1, 1, 'update', '${run.id}', '${yaml.join("\n")}')`);
  const { verdict, changes } = await run.check();
  expect([verdict, brief(changes)[0]]).toEqual(["done", expect.stringContaining("balance:100>89.9")]);
});

test.for([
  [{}, { run: "rum" }, 'audit has no column "rum". Did you mean "run"?'],
  [{}, { table: "audits" }, 'Did you mean "audit"?'],
  [{}, { change: undefined }, "this needs change"],
  [{}, { role: "agent" }, "Leave role out"],
  [
    { never: [{ record: "shop.refunds", change: "created" }], allow: [] },
    { covers: { tickets: "Ticket" } },
    "no entries of shop.refunds",
  ],
])("a mapping that cannot work is refused at the seal: %#", async ([keys, mapping, message]) => {
  await expect((await application()).seal(keys, mapping)).rejects.toThrow(message);
});

test.skipIf(postgres.skip)("a trigger's table with UUIDs, jsonb and an order by time serves too", async () => {
  const { source, exec } = await postgres.create();
  await exec(`CREATE TABLE accounts (id uuid PRIMARY KEY, balance numeric, vip boolean, meta jsonb, seen timestamptz);
    CREATE TABLE history (id uuid PRIMARY KEY, at timestamptz, op text, context jsonb, old_row jsonb, new_row jsonb);
    CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO history VALUES (gen_random_uuid(), clock_timestamp(), TG_OP,
        jsonb_build_object('run', current_setting('app.run', true)), to_jsonb(OLD), to_jsonb(NEW));
      RETURN NULL; END $$;
    CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION log();
    INSERT INTO accounts VALUES (gen_random_uuid(), 9007199254740993.10, false, '{"tags": [1]}', now())`);
  const mapping = { order: "at", run: "context.run", change: "op", old: "old_row", new: "new_row" };
  const run = await project().seal({
    sources: { shop: { ...source, journal: { table: "history", covers: ["accounts"], ...mapping } } },
    allow: [{ record: "shop.accounts", fields: ["balance"] }],
    rules: [{ each: "shop.accounts", require: "old.balance - row.balance == 0.03" }],
  });
  for (const [tag, change] of [
    [run.id, "balance = balance - 0.01"],
    [OTHER.run, "balance = balance - 5, vip = true, meta = '{}', seen = now() + interval '1 hour'"],
    [run.id, "balance = balance - 0.02"],
  ]) {
    await exec(`SET app.run = '${tag}'; UPDATE accounts SET ${change}`);
  }
  expect(await run.check()).toMatchObject({ verdict: "done", changes: [{ fields: [{ field: "balance" }] }] });
});
