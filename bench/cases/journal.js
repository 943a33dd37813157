import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { open } from "donewhen";
import { ownPostgres, query } from "../../scripts/try-service/own-postgres.js";
import { BARS, checkBar, cost, donewhen, inFolder, median, printRatios } from "../measure.js";

const LARGE = Number(process.env.BENCH_ROWS ?? 1e7);
const PGBENCH = ["--no-vacuum", "--client=4", "--jobs=2"];

const run = promisify(execFile);
const middle = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

await inFolder(async (folder) => {
  const server = await ownPostgres();
  const library = await open({ home: join(folder, "home") });
  try {
    await query(await server.create("roles"), "CREATE ROLE agent LOGIN");
    await sizes(server, folder, library);
    await underLoad(server, folder, library);
  } finally {
    await library.close();
    await server.remove();
  }
});

/** Installs the journal, and gives a contract whose run is to make one change to the table. */
async function journaled(url, folder, table, keys) {
  const contract = { donewhen: 1, sources: { db: { postgres: url, journal: { role: "agent" } } }, ...keys };
  writeFileSync(join(folder, "c.json"), JSON.stringify(contract));
  await query(url, `GRANT SELECT, UPDATE ON ${table} TO agent`);
  await query(url, donewhen(folder, ["journal", "sql", "c.json"]).stdout);
  return contract;
}

function asAgent(url, id, sql) {
  return query(url.replace("postgres@", "agent@"), `SELECT set_config('donewhen.run', '${id}', true); ${sql}`);
}

async function secondsOf(work, field, wanted) {
  const started = performance.now();
  const result = await work();
  if (field && result[field] !== wanted) throw new Error(JSON.stringify(result));
  return { result, seconds: (performance.now() - started) / 1000 };
}

async function sizes(server, folder, library) {
  const sides = [];
  for (const rows of [1e4, LARGE]) {
    const url = await server.create(`rows_${rows}`);
    await query(
      url,
      `CREATE UNLOGGED TABLE tickets AS SELECT i AS id, 'open' AS status, i % 97 AS owner FROM generate_series(1, ${rows}) i;
       ALTER TABLE tickets ADD PRIMARY KEY (id); ALTER TABLE tickets SET (autovacuum_enabled = off); ANALYZE tickets`,
    );
    const done = [{ record: "db.tickets", where: { id: "${id}" }, expect: { status: "hold" } }];
    sides.push({
      url,
      contract: await journaled(url, folder, "tickets", { params: { id: "number" }, done }),
      runs: [],
    });
  }
  for (let id = 1; id <= 60; id += 2) {
    for (const { url, contract, runs } of sides) {
      const seal = await secondsOf(() => library.seal(contract, { params: { id } }));
      await asAgent(url, seal.result.id, `UPDATE tickets SET status = 'hold' WHERE id = ${id}`);
      await query(url, `UPDATE tickets SET owner = 0 WHERE id IN (${id}, ${id + 1})`);
      const check = await secondsOf(() => library.check(seal.result.id), "verdict", "done");
      runs.push({ seconds: seal.seconds + check.seconds });
    }
  }
  const [small, large] = sides.map(({ runs }) => median(runs.length, (_, index) => runs[index]));
  printRatios([[`Seal and check with a journal, on ${LARGE} rows`, large, "The same on ten thousand", small]]);
  checkBar("A journal on a large table", large.seconds / small.seconds, BARS.journalSize);
}

async function underLoad(server, folder, library) {
  const plain = await server.create("plain");
  const url = await server.create("journaled");
  for (const database of [plain, url]) await run("pgbench", ["--initialize", "--quiet", "--scale=4", database]);
  const policy = await journaled(url, folder, "pgbench_accounts", {
    allow: [{ record: "db.pgbench_accounts", fields: ["abalance"] }],
    rules: [
      {
        name: "the account's branch exists",
        each: "db.pgbench_accounts",
        with: { branches: { record: "db.pgbench_branches", where: { bid: "${row.bid}" } } },
        require: "size(branches) == 1",
      },
    ],
  });

  const rate = async (script, database) =>
    Number(
      /tps = ([\d.]+)/.exec(
        (await run("pgbench", [...PGBENCH, `--builtin=${script}`, "--time=3", database])).stdout,
      )[1],
    );
  for (const script of ["simple-update", "tpcb-like"]) {
    const pairs = [];
    while (pairs.length < 9) pairs.push({ without: await rate(script, plain), with: await rate(script, url) });
    const ratio = middle(pairs.map((pair) => pair.with / pair.without));
    const rates = (side) => `${middle(pairs.map((pair) => pair[side])).toFixed(0)} a second`;
    console.log(
      `| pgbench's ${script} with a journal | ${rates("with")} | Without | ${rates("without")} | ${ratio.toFixed(2)} |`,
    );
    checkBar(`pgbench's ${script} with a journal`, ratio, BARS.journalRate);
  }

  const load = spawn("pgbench", [...PGBENCH, "--rate=200", "--time=600", url], { stdio: "ignore" });
  try {
    const { id } = await library.seal(policy);
    await asAgent(url, id, "UPDATE pgbench_accounts SET abalance = abalance - 5 WHERE aid = 1");
    await sleep(5000);
    const turns = [];
    for (let turn = 0; turn < 31; turn++) turns.push(await secondsOf(() => library.turn(id, {}), "status", "pass"));
    console.log(`A turn beside 200 transactions a second: ${cost(median(turns.length, (_, index) => turns[index]))}`);
  } finally {
    load.kill();
    await once(load, "close");
  }
}
