import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { currentRun, tagged, withRun } from "donewhen";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { behindPgBouncer } from "../support/pgbouncer.ts";
import { lacks } from "../support/programs.ts";
import { ROOT } from "../support/project.ts";
import { lacksBubblewrap, lacksPodman, useTestImage } from "../support/sandboxes.ts";
import { findProgram } from "../support/server-process.ts";
import { postgres } from "../support/systems.ts";
import { brief, journaled } from "./shop.ts";

const POLICY = { allow: [{ record: "shop.tickets", fields: ["status"] }] };
const HELD = { done: [{ record: "shop.tickets", where: { id: 1 }, expect: { status: "hold" } }] };
const HOLD = "UPDATE tickets SET status = 'hold' WHERE id = 1";
const RUN = "run-000000000000";
// Debian's psql on the PATH is a Perl script that finds this one.
const PSQL = postgres.skip ? "" : join(dirname(realpathSync(findProgram("initdb"))), "psql");
const image = postgres.skip || lacksPodman ? undefined : useTestImage(PSQL);

function poolOf(connectionString: string, max: number): pg.Pool {
  const pool = new pg.Pool({ connectionString, max }).on("error", () => {});
  onTestFinished(() => pool.end());
  return pool;
}

const tagsIn = async ({ database }) =>
  (
    await database.rows(
      "SELECT coalesce(run, 'none') FROM donewhen_journal.entries WHERE operation = 'UPDATE' ORDER BY id",
    )
  ).flat();

describe.skipIf(postgres.skip)("a pool of pg", () => {
  for (const isBounced of [false, true]) {
    const name = `${isBounced ? "behind PgBouncer" : "by itself"} gives each overlapping run its own writes`;
    test.skipIf(isBounced && lacks("pgbouncer"))(name, async () => {
      const shop = await journaled();
      const direct = shop.urlOf(shop.roles.agent);
      const pool = isBounced ? poolOf(await behindPgBouncer(direct, 1), 2) : poolOf(direct, 1);
      const donewhen = await shop.library();
      const guard = (id: number) =>
        donewhen.guard(shop.contract(POLICY), {}, async () => {
          for (const status of ["new", `held by ${id}`])
            await tagged(pool, (client) => client.query("UPDATE tickets SET status = $1 WHERE id = $2", [status, id]));
        });
      const results = await Promise.all([guard(1), guard(2)]);
      expect(results.map(({ verdict, changes }) => [verdict, ...brief(changes)])).toEqual(
        [1, 2].map((id) => ["done", `tickets ${id} updated status:"open">"held by ${id}"`]),
      );
      await pool.query(HOLD);
      expect((await tagsIn(shop)).at(-1)).not.toMatch(/^run-/);
      expect(currentRun()).toBeUndefined();
    });
  }

  test("rolls back after an error, says so if that was caught, and outlives a lost connection", async () => {
    const shop = await journaled();
    const pool = poolOf(shop.urlOf(shop.roles.agent), 1);
    const holdThen = (more) =>
      withRun(RUN, () => tagged(pool, (client) => client.query(HOLD).then(() => more(client))));
    await expect(holdThen((client) => client.query("SELECT 1 / 0"))).rejects.toThrow("division by zero");
    await expect(holdThen((client) => client.query("SELECT 1 / 0").catch(() => {}))).rejects.toThrow("nothing was");
    await expect(holdThen((client) => client.query("SELECT pg_terminate_backend(pg_backend_pid())"))).rejects.toThrow();
    expect(await tagsIn(shop)).toEqual([]);
    expect(await holdThen(() => 7)).toBe(7);
    expect(await tagsIn(shop)).toEqual([RUN]);
  });

  test("is refused to a worker that outlives its guard", async () => {
    const shop = await journaled();
    const donewhen = await shop.library();
    let wake = () => {};
    const { value } = await donewhen.guard(shop.contract(POLICY), {}, () => ({
      worker: new Promise<void>((resolve) => {
        wake = resolve;
      }).then(() => tagged(new pg.Pool(), () => {})),
    }));
    wake();
    await expect(value.worker).rejects.toThrow("no current run");
  });

  test("is refused with no run, and so is a single client", async () => {
    await expect(tagged(new pg.Pool(), () => {})).rejects.toThrow("no current run");
    await expect(tagged(new pg.Client(), () => {}, RUN)).rejects.toThrow("not a client");
  });
});

describe.skipIf(postgres.skip)("a write in another run's name", () => {
  test("makes an open run unknown if that one was over, until it is checked again", async () => {
    const shop = await journaled();
    const over = await shop.seal(POLICY);
    const open = await shop.seal(POLICY);
    await over.write(HOLD);
    await over.check();
    expect((await open.check()).verdict).toBe("done");
    await sleep(200);
    await over.write("UPDATE tickets SET note = 'not allowed' WHERE id = 2");
    const result = await open.check();
    expect([result.verdict, result.checks[0].reason]).toEqual(["unknown", expect.stringContaining(`${over.id} after`)]);
    expect((await over.check()).verdict).toBe("not_done");
    expect((await open.check()).verdict).toBe("done");
  });

  test("does not while that one has another attempt", async () => {
    const shop = await journaled();
    const open = await shop.seal(POLICY);
    const pool = poolOf(shop.urlOf(shop.roles.agent), 1);
    const donewhen = await shop.library();
    const { verdict, value } = await donewhen.guard(shop.contract({ ...HELD, attempts: 2 }), {}, async (run) => {
      if (run.attempt === 1) return undefined;
      await sleep(200);
      await tagged(pool, (client) => client.query(HOLD));
      return [(await open.check()).verdict];
    });
    expect([verdict, value]).toEqual(["done", ["done"]]);
  });
});

describe.skipIf(postgres.skip)("a launched agent's connections are tagged", () => {
  const SANDBOXES = { none: false, bubblewrap: lacksBubblewrap, container: lacksPodman };
  for (const [kind, skip] of Object.entries(SANDBOXES)) {
    describe.skipIf(skip)(`in the sandbox ${kind}`, () => {
      const sandbox = kind === "container" ? { image } : undefined;
      test("with psql, whose PGOPTIONS are kept", async () => {
        const shop = await journaled();
        shop.write("c.done.yaml", shop.contract({ ...HELD, sandbox }));
        const sql = "UPDATE tickets SET status = current_setting('shop.status') WHERE id = 1";
        const psql = [sandbox ? "psql" : PSQL, shop.urlOf(shop.roles.agent), "-c", sql];
        const env = { DONEWHEN_SANDBOX: kind, PGOPTIONS: "-c shop.status=hold", PGAPPNAME: "support" };
        const { verdict, run } = await shop.json(["run", "c.done.yaml", "--", ...psql], env);
        expect([verdict, await tagsIn(shop)]).toEqual(["done", [run]]);
      });
    });
  }

  describe.skipIf(lacks("pgbouncer"))("with pg behind PgBouncer", () => {
    /** The agent writes, and then a client with no name of its own does, on the one connection that there is. */
    async function writeInTurn(shop) {
      const url = await behindPgBouncer(shop.urlOf(shop.roles.agent), 1);
      shop.write("c.done.yaml", shop.contract(HELD));
      const agent = `const { Pool } = require(${JSON.stringify(join(ROOT, "node_modules/pg"))});
        new Pool({ connectionString: "${url}", allowExitOnIdle: true }).query(${JSON.stringify(HOLD)})`;
      const result = await shop.json(["run", "c.done.yaml", "--", process.execPath, "-e", agent]);
      await poolOf(url, 1).query("UPDATE tickets SET note = 'other' WHERE id = 2");
      return { ...result, tags: (await tagsIn(shop)).filter((tag) => tag.startsWith("run-")) };
    }

    test("where the role has a name to go back to, and no other client's write is", async () => {
      const shop = await journaled();
      await shop.database.exec(`ALTER ROLE ${shop.roles.agent} SET application_name = 'agent'`);
      const { verdict, run, tags } = await writeInTurn(shop);
      expect([verdict, tags]).toEqual(["done", [run]]);
    });

    test("and where it has none, no write is, and the verdict says what to do", async () => {
      const result = await writeInTurn(await journaled());
      expect([result.verdict, result.tags]).toEqual(["unknown", []]);
      expect(JSON.stringify(result)).toContain("SET application_name = 'agent', and restart the pooler");
    });
  });

  test("under eval and prove", async () => {
    const shop = await journaled();
    shop.write("c.done.yaml", shop.contract(HELD));
    const reset = `${PSQL} ${shop.urlOf(shop.roles.job)} -c "UPDATE tickets SET status = 'open'"`;
    const rest = [
      "c.done.yaml",
      "--reset",
      reset,
      "--repeat",
      "1",
      "--",
      PSQL,
      shop.urlOf(shop.roles.agent),
      "-c",
      HOLD,
    ];
    for (const command of [["eval", "--min-pass", "1"], ["prove"]]) {
      const { code, stdout, stderr } = await shop.cli([...command, ...rest]);
      expect(code, stdout + stderr).toBe(0);
    }
  });
});
