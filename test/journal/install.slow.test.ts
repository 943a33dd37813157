import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { installSql, removeSql } from "../../src/sources/postgres/journal/install.ts";
import { findProgram } from "../support/server-process.ts";
import { postgres } from "../support/systems.ts";
import { brief, journaled, SHOP, tag } from "./shop.ts";

const POLICY = { allow: [{ record: "shop.tickets", fields: ["status"] }] };
const SOLVE = "UPDATE tickets SET status = 'solved' WHERE id = 1";
const OBJECTS =
  "SELECT (SELECT count(*) FROM pg_trigger), (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_class)";

describe.skipIf(postgres.skip)("the journal's SQL", () => {
  test("is installed through psql, as peek advises, and removed whole", async () => {
    const shop = await journaled(SHOP, { installs: false });
    shop.write("c.json", shop.contract(POLICY));
    const apply = async (...flags) => {
      const { stdout: input, stderr } = await shop.cli(["journal", "sql", "c.json", ...flags]);
      expect(stderr).toBe("");
      execFileSync(findProgram("psql"), ["-X", "-v", "ON_ERROR_STOP=1", shop.urlOf(shop.roles.owner)], { input });
    };
    const before = await shop.owner.rows(OBJECTS);
    expect(await shop.cli(["peek", "c.json"])).toMatchObject({
      code: 4,
      stdout: expect.stringContaining("donewhen journal sql"),
    });
    await apply();
    const { code, stdout } = await shop.cli(["peek", "c.json"]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/the journal is whole.*"open"/s)]);
    await apply("--remove");
    await apply("--remove");
    expect(await shop.owner.rows(OBJECTS)).toEqual(before);
  });

  test("applied again, and pruning old entries, leave open runs alone", async () => {
    const shop = await journaled();
    const run = await shop.seal(POLICY);
    await run.write(SOLVE);
    await shop.owner.exec("BEGIN");
    await shop.install();
    expect(await shop.owner.rows("SHOW search_path")).toEqual([['"$user", public']]);
    await shop.owner.exec("COMMIT");
    expect(await shop.owner.rows("SELECT donewhen_journal.prune('1 hour')")).toEqual([["0"]]);
    expect((await run.check()).verdict).toBe("done");
  });

  test("is installed and removed while writers take the tables in another order, and fails none of them", async () => {
    const shop = await journaled(SHOP, { installs: false });
    let isOver = false;
    const writers = [1, 2].map(async (id) => {
      const connection = await shop.connect(shop.roles.job);
      const first = `UPDATE tickets SET note = 'x' WHERE id = ${id}; SELECT pg_sleep(0.0${id + 2})`;
      while (!isOver) await connection.exec(`${first}; UPDATE accounts SET balance = 0 WHERE id = ${id}`);
    });
    try {
      await shop.install();
      expect((await (await shop.seal(POLICY)).check()).verdict).toBe("done");
      await shop.owner.exec(removeSql());
    } finally {
      isOver = true;
      await Promise.all(writers);
    }
  });

  test("must be applied again after a restore, whose entries have another database's numbers", async () => {
    const shop = await journaled();
    const { place, exec } = await postgres.create();
    execFileSync(findProgram("psql"), ["-Xq", place], {
      input: execFileSync(findProgram("pg_dump"), [shop.database.place]),
    });
    const restored = { ...POLICY, sources: { shop: { ...shop.source, postgres: place } } };
    await expect(shop.seal(restored)).rejects.toThrow("restored from a dump");
    await exec(installSql(shop.roles.agent, []));
    expect((await (await shop.seal(restored)).check()).verdict).toBe("done");
  });

  test("covers a later partition by itself, and lets a journaled table become one", async () => {
    const shop = await journaled(
      `${SHOP} CREATE TABLE events (id int) PARTITION BY LIST (id); CREATE TABLE old (id int)`,
    );
    await shop.owner.exec("CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1)");
    const run = await shop.seal(POLICY);
    await run.write("INSERT INTO events VALUES (1)");
    expect(brief((await run.check()).unexpected)).toEqual(["events 1 created"]);
    await shop.owner.exec("TRUNCATE events_1");
    expect((await run.check()).verdict).toBe("unknown");

    await shop.owner.exec("ALTER TABLE events ATTACH PARTITION old FOR VALUES IN (2)");
    await expect(shop.seal(POLICY)).rejects.toThrow("not whole");
    await shop.install();
    const next = await shop.seal(POLICY);
    await next.write("INSERT INTO events VALUES (2)");
    expect(brief((await next.check()).unexpected)).toEqual(["events 2 created"]);
  });

  test("serves several roles, with any name", async () => {
    const shop = await journaled();
    const role = `${shop.roles.job}'"$donewhen$\\%\né,{}`;
    await shop.database.exec(`CREATE ROLE "${role.replace('"', '""')}" LOGIN IN ROLE ${shop.roles.job}`);
    await shop.owner.exec(installSql(role, []));
    const theirs = await shop.seal({ ...POLICY, sources: { shop: { ...shop.source, journal: { role } } } });
    const ours = await shop.seal(POLICY);
    await (await shop.connect(role)).exec(SOLVE);
    expect([(await theirs.check()).verdict, (await ours.check()).verdict]).toEqual(["unknown", "done"]);
  });

  test("keeps the agent from forging, erasing or reading entries, whatever the default privileges", async () => {
    const { agent } = await journaled();
    for (const sql of [
      "INSERT INTO donewhen_journal.entries (relid, operation, role) VALUES ('tickets', 'INSERT', 'x')",
      "DELETE FROM donewhen_journal.entries",
      "SELECT FROM donewhen_journal.entries",
      "UPDATE donewhen_journal.state SET pruned = '0'",
      "SELECT setval('donewhen_journal.lost', 1)",
      "SELECT donewhen_journal.prune('0 seconds')",
      "CREATE TEMPORARY TABLE t (id int); CREATE TRIGGER t AFTER INSERT ON t EXECUTE FUNCTION donewhen_journal.record_write()",
    ])
      await expect(agent.exec(sql), sql).rejects.toThrow("permission denied");
  });

  test.for([
    ["ALTER ROLE AGENT SUPERUSER", "is a superuser"],
    ["GRANT OWNER TO AGENT", "journal"],
    ["ALTER ROLE AGENT NOINHERIT; GRANT pg_write_all_data TO AGENT", "may write to the journal"],
    ["GRANT INSERT (run) ON donewhen_journal.entries TO PUBLIC", "may write to the journal"],
    ["ALTER TABLE refunds OWNER TO AGENT", "owns the table refunds"],
  ])("is not trusted after %s", async ([sql, reason]) => {
    const shop = await journaled();
    const run = await shop.seal(POLICY);
    await shop.database.exec(
      sql.replaceAll("AGENT", shop.roles.agent).replace("GRANT OWNER", `GRANT ${shop.roles.owner}`),
    );
    await expect(shop.seal(POLICY)).rejects.toThrow(`${reason}, so the agent could forge`);
    expect((await run.check()).verdict).toBe("unknown");
  });

  test("counts a login that has the role's rights as the agent", async () => {
    const shop = await journaled();
    await shop.database.exec(`GRANT ${shop.roles.agent} TO ${shop.roles.job}`);
    await expect(shop.seal(POLICY)).rejects.toThrow("has a new member");
    await shop.install();
    const run = await shop.seal(POLICY);
    await shop.job.exec(`${tag(run.id)}; ${SOLVE}`);
    expect((await run.check()).changes).toHaveLength(1);
  });

  test("leaves out another owner's table only where the contract lists its tables and the agent cannot write it", async () => {
    const shop = await journaled();
    await shop.database.exec("CREATE TABLE theirs (id int)");
    await shop.install();
    await expect(shop.seal(POLICY)).rejects.toThrow("public.theirs is new");
    const run = await shop.seal({ ...POLICY, tables: { tickets: null } });
    expect(await run.check()).toMatchObject({ verdict: "done", unwatched: [{ record: "shop.theirs" }] });
    await shop.database.exec(`GRANT INSERT ON theirs TO ${shop.roles.agent}`);
    expect((await run.check()).verdict).toBe("unknown");
  });

  test("does not disturb a contract without a journal", async () => {
    const shop = await journaled();
    const run = await shop.seal({ ...POLICY, sources: { shop: { postgres: shop.source.postgres } } });
    await shop.agent.exec(SOLVE);
    expect((await run.check()).verdict).toBe("done");
  });
});
