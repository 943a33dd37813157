import { copyFileSync } from "node:fs";
import { expect } from "vitest";
import { serveApi } from "../../support/api.ts";
import { mysql, postgres, sharedServer } from "../../support/systems.ts";
import { readPage, spansIn } from "../pages.ts";
import { reader, readerOfDemo, swap } from "../reader.ts";

const IDLE = { params: { order: "string" }, done: "nothing" };
const TICKET = { id: 20, order_id: "A-1042", status: "open" };

/** The number of rows in each table that a block's sources give. */
async function rowsRead({ contract, json }, code, variables = {}) {
  contract("peeked", code, IDLE);
  const peeked = await json(["peek", "peeked.done.yaml", "--param", "order=A-1042"], variables);
  expect(peeked.code, JSON.stringify(peeked)).toBe(0);
  return Object.fromEntries(
    peeked.sources.flatMap((source) =>
      source.tables.flatMap(({ name, count }) => (name === "_schema" ? [] : [[`${source.name}.${name}`, count]])),
    ),
  );
}

async function withOneRow(system, table) {
  const database = await system.create();
  await database.exec(`CREATE TABLE ${table} (id INT PRIMARY KEY); INSERT INTO ${table} VALUES (1)`);
  return database;
}

/** Reads one row through each URL of a block, with the test server's user, address and database in place of its own. */
async function tryUrls(system, urls, swapsFor) {
  const place = reader();
  const server = await sharedServer(system.name);
  const database = await withOneRow(system, "orders");
  copyFileSync(server.certificate, place.path("ca.pem"));
  const lines = swap(urls, swapsFor(new URL(database.place), server.socket))
    .trim()
    .split("\n");
  for (const url of lines)
    expect(await rowsRead(place, `sources: { db: { ${system.name}: "${url}" } }`)).toEqual({ "db.orders": 1 });
}

function helpDeskApi() {
  const answers = {
    "/me": { id: 1 },
    "/users/me": { user: { role: "agent" } },
    "/tickets": { tickets: [TICKET], links: { next: null }, next_page: null },
    "/tickets/20/comments": [{ id: 1 }, { id: 2 }],
  };
  return serveApi(({ path, headers }) => (headers.authorization === "Bearer opensesame" ? answers[path] : undefined));
}

export const SOURCES = [
  {
    page: "docs/journal.md",
    name: "django-auditlog's table tells the run's change from a clerk's",
    blocks: ["auditlog_logentry"],
    async run(sources) {
      const { contract, sql, json } = reader();
      sql(
        "shop.db",
        `CREATE TABLE shop_ticket (id INTEGER PRIMARY KEY, status); INSERT INTO shop_ticket VALUES (1, 'open'), (2, 'open');
        CREATE TABLE shop_refund (id INTEGER PRIMARY KEY, amount);
        CREATE TABLE auditlog_logentry (id INTEGER PRIMARY KEY, cid, actor_id, content_type_id, object_pk, action, changes)`,
      );
      contract("policy", sources, { allow: [{ record: "shop.shop_ticket", where: { id: 1 }, fields: ["status"] }] });
      const { run } = await json(["seal", "policy.done.yaml"]);
      const held = `1, '{"status": ["open", "hold"]}'`;
      sql(
        "shop.db",
        `UPDATE shop_ticket SET status = 'hold';
        INSERT INTO auditlog_logentry VALUES (1, '${run}', 42, 7, '1', ${held}), (2, NULL, 5, 7, '2', ${held})`,
      );
      expect(await json(["check", run])).toMatchObject({ verdict: "done", changes: [{ key: { id: "1" } }] });
    },
  },
  {
    page: "docs/http.md",
    name: "a rule looks up the order of a refund",
    blocks: ["${where.id}"],
    async run(policy) {
      const refunds: object[] = [];
      const api = await serveApi(
        ({ path }) => ({ "/me": { id: 1 }, "/refunds": refunds, "/orders/7": { paid: 30 } })[path],
      );
      const { contract, json } = reader();
      contract("policy", policy, {});
      const { run } = await json(["seal", "policy.done.yaml"], { SHOP_URL: api.url });
      refunds.push({ id: 1, order_id: 7, amount: 30 });
      expect(await json(["check", run], { SHOP_URL: api.url })).toMatchObject({ verdict: "done" });
      refunds.push({ id: 2, order_id: 8, amount: 1 });
      expect(await json(["check", run], { SHOP_URL: api.url })).toMatchObject({ verdict: "not_done" });
    },
  },
  {
    page: "docs/sources.md",
    name: "the checks on structure pass a new column, and fail a lost constraint",
    blocks: ["desk._schema"],
    async run(checks) {
      const { contract, sql, json } = reader();
      sql("desk.db", "CREATE TABLE tickets (id INTEGER PRIMARY KEY)");
      contract("due", checks, { sources: { desk: { sqlite: "desk.db" } } });
      const { run } = await json(["seal", "due.done.yaml"]);
      sql("desk.db", "ALTER TABLE tickets ADD due DATE; CREATE INDEX by_due ON tickets (due)");
      expect(await json(["check", run])).toMatchObject({ verdict: "done" });
      sql("desk.db", "DROP TABLE tickets; CREATE TABLE tickets (id INTEGER, due DATE)");
      expect(await json(["check", run])).toMatchObject({ verdict: "not_done", never: [{ status: "fail" }] });
    },
  },
  {
    page: "docs/sources.md",
    name: "the four kinds of source are read",
    blocks: ["sources:"],
    skip: postgres.skip || mysql.skip,
    async run(sources) {
      const [billing, shop] = await Promise.all([withOneRow(postgres, "invoices"), withOneRow(mysql, "orders")]);
      const rows = await rowsRead(await readerOfDemo(), sources, { BILLING_URL: billing.place, SHOP_URL: shop.place });
      expect(rows).toMatchObject({ "desk.tickets": 3, "billing.invoices": 1, "shop.orders": 1, "repo.files": 6 });
    },
  },
  {
    page: "docs/sources.md",
    name: "PostgreSQL is reached over TLS and through its socket",
    blocks: ["postgres://"],
    skip: postgres.skip,
    needs: ["openssl"],
    run: (urls) =>
      tryUrls(postgres, urls, ({ username, port, pathname }, socket) => ({
        reader: username,
        "db.example.com:5432": `localhost:${port}`,
        "/billing": pathname,
        "/var/run/postgresql": `${socket}&port=${port}`,
      })),
  },
  {
    page: "docs/sources.md",
    name: "MySQL is reached over TLS and through its socket",
    blocks: ["mysql://"],
    skip: mysql.skip,
    needs: ["openssl"],
    run: (urls) =>
      tryUrls(mysql, urls, ({ username, port, pathname }, socket) => ({
        ":PASSWORD": "",
        reader: username,
        "db.example.com:3306": `localhost:${port}`,
        "/shop": pathname,
        "/run/mysqld/mysqld.sock": socket,
      })),
  },
  {
    page: "docs/contracts.md",
    name: "the slices hold only the order's rows",
    blocks: ["mine:"],
    skip: postgres.skip,
    async run(sources) {
      const desk = await postgres.create();
      await desk.exec(`CREATE TABLE tickets (id INT PRIMARY KEY, order_id TEXT, last_run TEXT);
        CREATE TABLE comments (id INT PRIMARY KEY, ticket_id INT, author TEXT);
        INSERT INTO tickets VALUES (19, 'A-1011'), (20, 'A-1042');
        INSERT INTO comments VALUES (1, 19, 'customer'), (2, 20, 'customer')`);
      const rows = await rowsRead(reader(), sources, { DESK_URL: desk.place });
      expect(rows).toEqual({ "desk.tickets": 1, "desk.comments": 1 });
    },
  },
  {
    page: "docs/exports.md",
    name: "the folder of exports is read",
    blocks: ["sources:"],
    async run(sources) {
      const place = reader({ "exports/tickets.csv": "Id,Due\n1,01/02/2026\n2,-\n" });
      expect(await rowsRead(place, sources)).toEqual({ "desk.tickets": 2 });
    },
  },
  {
    page: "docs/http.md",
    name: "the contracts, and the one that init writes, read an API",
    blocks: ["each: tickets", "donewhen init"],
    async run(nested, commands) {
      const place = reader();
      const { url } = await helpDeskApi();
      const local = { "https://desk.example.com/api/v2": url };
      const variables = { DESK_TOKEN: "opensesame", API_TOKEN: "opensesame" };
      expect(await rowsRead(place, swap(nested, local), variables)).toEqual({ "desk.tickets": 1, "desk.comments": 2 });
      const probe = spansIn(readPage("docs/http.md")).find((span) => span.startsWith("probe: {"));
      const probed = swap(nested, { ...local, "probe: /me": probe });
      expect(await rowsRead(place, probed, variables)).toEqual({ "desk.tickets": 1, "desk.comments": 2 });
      expect(await place.shell(swap(commands, local), { variables })).toMatch(/Wrote refund.*app\.tickets +1 row/s);
    },
  },
];
