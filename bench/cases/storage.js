// What many one-row runs leave in the home. BENCH_SOURCES=all, or a list of names, measures more kinds of source.
import { hash } from "node:crypto";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { ownPostgres } from "../../scripts/try-service/own-postgres.js";
import { BARS, checkBar, inFolder, timed } from "../measure.js";
import { execute, tableSql } from "../ticket-table.js";

const RUNS = Number(process.env.BENCH_RUNS ?? 200);
const MEGABYTES = Number(process.env.BENCH_MB ?? 50);
const TABLES = 100;
const NOTE = " The customer has called again and is still waiting.";

const uuid = (n) => hash("md5", String(n)).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const ticket = (id, n) => [
  id,
  n,
  "open",
  `user${n}@example.com`,
  `Where is parcel ${hash("md5", `p${n}`).slice(0, 10)}?`,
];
const psql = (url, sql) => timed("psql", ["-XqAt", "-v", "ON_ERROR_STOP=1", "-d", url], { input: sql }).stdout;

/** Each fills a source with about `MEGABYTES`. Its `change` makes a row longer, adds one or deletes one, in turns. */
const SOURCES = {
  sqlite(folder) {
    const rows = MEGABYTES * 10_000;
    const source = inSqlite(folder, tableSql(rows));
    const change = (turn) => {
      const id = rowAt(turn, rows);
      const refill = `INSERT INTO t (id, ref) VALUES (${rowAt(turn - 1, rows)}, 'again')`;
      source.run(
        [`UPDATE t SET note = '${NOTE}' WHERE id = ${id}`, `DELETE FROM t WHERE id = ${id}`, refill][turn % 3],
      );
    };
    return { ...source, change };
  },
  uuid: (folder) => withUuids(inSqlite(folder, ""), 6800),
  tables: (folder) => withUuids(inSqlite(folder, ""), 6800, TABLES),
  async postgres(_, server) {
    const url = await server.create("source");
    const bytes = () => Number(psql(url, "SELECT pg_total_relation_size('t0')"));
    return withUuids({ source: { postgres: url }, run: (sql) => psql(url, sql), bytes }, 4800);
  },
  /** Needs BENCH_MYSQL_SOCKET, the socket of a server on which it may create the database `bench`. */
  mysql() {
    const socket = process.env.BENCH_MYSQL_SOCKET;
    const client = (input) => timed("mysql", ["-S", socket, "-u", "root", "-N"], { input }).stdout;
    client("DROP DATABASE IF EXISTS bench; CREATE DATABASE bench");
    const size = "SELECT data_length + index_length FROM information_schema.tables WHERE table_schema = 'bench'";
    const bytes = () => Number(client(`ANALYZE TABLE bench.t0; ${size}`).trim().split("\n").at(-1));
    const source = { mysql: `mysql://root@localhost/bench?socket=${socket}` };
    return withUuids({ source, run: (sql) => client(`USE bench; ${sql}`), bytes }, 5400);
  },
  csv: (folder) => inCsv(folder, String, MEGABYTES * 14_000),
  "csv-uuid": (folder) => inCsv(folder, uuid, MEGABYTES * 9900),
  /** The SQLite source again, with the home in PostgreSQL. */
  shared: async (folder, server) => ({ ...SOURCES.uuid(folder), databaseUrl: await server.create("home") }),
};

function rowAt(turn, rows) {
  return 1 + ((turn * 104_729 + 17) % rows);
}

function inSqlite(folder, sql) {
  const file = join(folder, "app.db");
  execute(file, sql);
  return { source: { sqlite: file }, run: (change) => execute(file, change), bytes: () => statSync(file).size };
}

function withUuids(source, rowsPerMegabyte, tables = 1) {
  const rows = MEGABYTES * rowsPerMegabyte;
  const values = (n) => `('${ticket(uuid(n), n).join("', '")}')`;
  const columns = "(id VARCHAR(36) PRIMARY KEY, n INTEGER, status TEXT, email TEXT, subject TEXT)";
  for (let table = 0; table < tables; table++) {
    const own = Array.from({ length: rows / tables }, (_, index) => values(table + index * tables));
    const inserts = [];
    while (own.length > 0) inserts.push(`INSERT INTO t${table} VALUES ${own.splice(0, 5000)};`);
    source.run(`CREATE TABLE t${table} ${columns}; BEGIN; ${inserts.join("\n")} COMMIT`);
  }
  const change = (turn) => {
    const n = rowAt(turn, rows - 1);
    const table = `t${n % tables}`;
    const row = `WHERE id = '${uuid(n)}'`;
    const add = `INSERT INTO ${table} VALUES ${values(rows + turn)}`;
    source.run([`UPDATE ${table} SET subject = '${NOTE}' ${row}`, `DELETE FROM ${table} ${row}`, add][turn % 3]);
  };
  return { ...source, change };
}

function inCsv(folder, keyOf, rows) {
  const file = join(folder, "t.csv");
  const line = (n) => ticket(keyOf(n), n).join();
  const lines = Array.from({ length: rows }, (_, n) => line(n));
  const write = () => writeFileSync(file, `id,n,status,email,subject\n${lines.join("\n")}\n`);
  write();
  const change = (turn) => {
    const at = rowAt(turn, rows - RUNS);
    lines.splice(at, 1, ...[[lines[at] + NOTE], [], [lines[at], line(rows + turn)]][turn % 3]);
    write();
  };
  return { source: { export: file }, change, bytes: () => statSync(file).size };
}

/** As `du` counts. */
function roomOf(folder) {
  const names = readdirSync(folder, { recursive: true });
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
}

async function measure(name, folder, server) {
  const { source, change, bytes, databaseUrl } = await SOURCES[name](folder, server);
  const home = join(folder, "home");
  const donewhen = await open({ home, databaseUrl });
  const contract = { donewhen: 1, sources: { db: source }, done: "nothing" };
  async function expectChanges(run, least, most) {
    const { changes, unknowns } = await donewhen.check(run);
    const found = changes.length;
    if (unknowns.length > 0 || !(found >= least && found <= most))
      throw new Error(`${name}: ${run} shows ${found} changes`);
  }
  const runs = [];
  for (let turn = 0; turn < RUNS; turn++) {
    runs.push((await donewhen.seal(contract, { workspace: folder })).id);
    change(turn);
    await expectChanges(runs[turn], 1, 1);
  }
  await expectChanges(runs[0], RUNS / 2, RUNS);
  await donewhen.close();
  const tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables";
  return { used: roomOf(home) + (databaseUrl ? Number(psql(databaseUrl, tables)) : 0), size: bytes() };
}

const chosen = process.env.BENCH_SOURCES ?? "sqlite";
let started;
const server = {
  async create(name) {
    started ??= await ownPostgres();
    return started.create(name);
  },
};
try {
  for (const name of chosen === "all" ? Object.keys(SOURCES) : chosen.split(",")) {
    const { used, size } = await inFolder((folder) => measure(name, folder, server));
    const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
    console.log(`| \`${name}\` | ${RUNS} | ${megabytes(size)} | ${megabytes(used)} | ${(used / size).toFixed(2)} |`);
    checkBar(`The home of ${name}`, used / size, BARS.storage);
  }
} finally {
  await started?.remove();
}
