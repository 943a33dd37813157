import { realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectTo } from "../support/connections.ts";
import { project } from "../support/project.ts";
import { findProgram, freePort, ServerProcess } from "../support/server-process.ts";
import { startServer } from "../support/servers.ts";
import { mysql, postgres, type System, sharedServer, sqlite } from "../support/systems.ts";
import { among, number, open, refusal, rowsOf } from "./reading.ts";

const query = (sql: string) => ({ query: { text: [sql], values: [] } });

/** In SQL, ME is a user of the test's own, who is also the reader. */
async function readBy(system: System, sql: string) {
  const database = await system.create();
  const name = new URL(database.place).pathname.slice(1);
  const exec = (text: string) => database.exec(text.replaceAll("ME", name));
  await exec(sql);
  const url = database.place.replace(/\w+@/, `${name}@`);
  return { exec, source: system === postgres ? { postgres: url } : { mysql: url } };
}

function sealNothing(source: object, rest = {}) {
  return project().seal({ task: "Wait.", sources: { app: source }, done: "nothing", ...rest });
}

describe.skipIf(postgres.skip)("row-level security", () => {
  const SECURED = `CREATE ROLE ME LOGIN; CREATE ROLE ME_other;
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE VIEW by_owner AS TABLE t; CREATE VIEW by_reader WITH (security_invoker) AS TABLE t;
    CREATE VIEW by_other AS TABLE t; ALTER VIEW by_other OWNER TO ME_other; CREATE VIEW nested AS TABLE by_other;
    CREATE FUNCTION plain() RETURNS SETOF t LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE t; END';
    CREATE FUNCTION insistent() RETURNS SETOF t LANGUAGE sql SET row_security = on AS 'TABLE t';
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO ME, ME_other;`;
  const HIDDEN = "row-level security may hide rows of table t";

  test("fails a read that a policy filters, by any way to the table", async () => {
    const reader = await open((await readBy(postgres, `${SECURED} CREATE POLICY one ON t USING (id = 1)`)).source);
    for (const table of ["t", "by_reader", "by_other", "nested"]) {
      expect(await refusal(rowsOf(reader, table)), table).toContain(HIDDEN);
    }
    for (const from of ["t", "plain()", "insistent()"]) {
      expect(await refusal(rowsOf(reader, "q", query(`SELECT * FROM ${from}`))), from).toContain(HIDDEN);
    }
    expect(await refusal(rowsOf(reader, "t", { filter: [[among("id", number(2))]] }))).toContain(HIDDEN);
  });

  test("reads a view whose owner sees every row", async () => {
    const reader = await open((await readBy(postgres, `${SECURED} DROP FUNCTION insistent`)).source);
    expect(await rowsOf(reader, "by_owner")).toHaveLength(2);
  });

  test("reads under a policy that shows every row, unless a restrictive one or a view's owner narrows it", async () => {
    const policies = "CREATE POLICY one ON t USING (id = 1); CREATE POLICY every ON t FOR SELECT TO ME USING (true)";
    const { source, exec } = await readBy(postgres, SECURED + policies);
    const reader = await open(source);
    for (const table of ["t", "by_reader", "by_owner"]) expect(await rowsOf(reader, table), table).toHaveLength(2);
    expect(await rowsOf(reader, "q", query("SELECT * FROM plain()"))).toHaveLength(2);
    expect(await refusal(rowsOf(reader, "nested"))).toContain(HIDDEN);
    await reader.close();
    expect((await (await sealNothing(source)).check()).verdict).toBe("done");
    await exec("CREATE POLICY few ON t AS RESTRICTIVE USING (id < 2)");
    await expect(sealNothing(source)).rejects.toThrow(HIDDEN);
  });

  test("gives unknown where it is turned on after the seal", async () => {
    const { source, exec } = await readBy(postgres, `${SECURED} ALTER TABLE t DISABLE ROW LEVEL SECURITY`);
    const run = await sealNothing(source);
    await exec("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    expect((await run.check()).verdict).toBe("unknown");
  });
});

describe.skipIf(postgres.skip)("postgres", () => {
  test("refuses a standby", async () => {
    const programs = dirname(realpathSync(findProgram("initdb") ?? ""));
    const primary = await startServer("postgres");
    const standby = new ServerProcess("SIGQUIT");
    onTestFinished(() => standby.stop().finally(primary.stop));
    const data = join(standby.folder, "data");
    const port = await freePort();
    const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
    await standby.prepare(join(programs, "pg_basebackup"), ["-d", primary.url, "-D", data, "-R", "-c", "fast", "-N"]);
    const settings = ["-p", String(port), "-k", standby.folder, "-h", "127.0.0.1", "-N", "200"];
    await standby.start(join(programs, "postgres"), ["-D", data, ...settings], async () =>
      (await connectTo("postgres", url)).close(),
    );
    expect(await refusal(open({ postgres: url }))).toContain("Point the URL at the primary");
  });

  test("refuses a table that a subscription fills, and reads the others", async () => {
    const publisher = await postgres.create();
    const subscriber = await postgres.create();
    await publisher.exec("CREATE TABLE t (id int); CREATE PUBLICATION everything FOR ALL TABLES");
    await subscriber.exec("CREATE TABLE t (id int); CREATE VIEW v AS TABLE t; CREATE TABLE own (id int)");
    await subscriber.exec(`CREATE SUBSCRIPTION copy CONNECTION '${publisher.place}' PUBLICATION everything
      WITH (enabled = false, create_slot = false, slot_name = NONE)`);
    onTestFinished(() => subscriber.exec("DROP SUBSCRIPTION copy"));
    const reader = await open(subscriber.source);
    for (const table of ["t", "v"]) expect(await refusal(rowsOf(reader, table))).toContain("copy of a subscription");
    expect(await rowsOf(reader, "own")).toEqual([]);
  });
});

describe.skipIf(mysql.skip)("mysql", () => {
  const TABLES = `CREATE TABLE a (id int PRIMARY KEY, note text); CREATE TABLE b (id int); INSERT INTO b VALUES (1);
    CREATE USER ME@localhost; CREATE ROLE ME_role; GRANT ME_role TO ME@localhost;`;
  const byRole = async (grant: string) => {
    const made = await readBy(mysql, `${TABLES} GRANT ${grant} TO ME_role`);
    const role = "SET DEFAULT ROLE ME_role";
    await made.exec(`${role} FOR ME@localhost`).catch(() => made.exec(`${role} TO ME@localhost`));
    return made;
  };

  test("names what grants on single tables or columns may hide, and nothing where the database is granted", async () => {
    const unwatched = async (source: object) => JSON.stringify((await (await sealNothing(source)).check()).unwatched);
    expect(await unwatched((await byRole("SELECT ON a")).source)).toContain("not granted on the whole database");
    const { source } = await byRole("SELECT (id) ON a");
    const sliced = await unwatched({ ...source, tables: { a: { query: "SELECT id FROM a" } } });
    expect(sliced).toMatch(/only some columns.*not granted on the whole database/);
    expect(await unwatched((await byRole("SELECT ON ME.*")).source)).toBe("[]");
  });

  test("takes a table that the reader has lost for unread, and one that was dropped for deleted", async () => {
    const { source, exec } = await readBy(
      mysql,
      `${TABLES} GRANT SELECT ON a TO ME@localhost; GRANT SELECT ON b TO ME@localhost`,
    );
    const run = await sealNothing(source);
    await exec("REVOKE SELECT ON b FROM ME@localhost");
    expect((await run.check()).verdict).toBe("unknown");
    await exec("GRANT SELECT ON b TO ME@localhost; DROP TABLE b");
    expect((await run.check()).verdict).toBe("not_done");
  });

  test("refuses a check on triggers that the reader cannot see", async () => {
    const { source, exec } = await byRole("SELECT ON ME.*");
    const never = [{ record: "app._schema", where: { kind: "trigger" }, change: "deleted" }];
    await expect(sealNothing(source, { never })).rejects.toThrow("the right TRIGGER");
    await exec("GRANT TRIGGER ON ME.* TO ME_role");
    expect((await (await sealNothing(source, { never })).check()).verdict).toBe("done");
  });

  test("refuses a replica, even a stopped one and for a user who may not ask, until it is promoted", async ({
    skip,
  }) => {
    const server = await startServer("mysql");
    onTestFinished(server.stop);
    const admin = await connectTo("mysql", server.url);
    skip(!String(await admin.rows("SELECT version()")).includes("MariaDB"), "the statements are MariaDB's");
    const { port } = new URL((await sharedServer("mysql")).url);
    await admin.exec(`CREATE DATABASE d; CREATE USER reader@localhost; GRANT SELECT ON d.* TO reader@localhost;
      CHANGE MASTER TO master_host = '127.0.0.1', master_port = ${port}, master_user = 'root'`);
    const urls = [`${server.url}/d`, `${server.url.replace("root@", "reader@")}/d`];
    for (const url of urls) expect(await refusal(open({ mysql: url }))).toContain("Point the URL at the primary");
    await admin.exec("RESET SLAVE ALL; GRANT SLAVE MONITOR ON *.* TO reader@localhost");
    for (const url of urls) expect((await open({ mysql: url })).catalog).toEqual([]);
  });
});

describe.for([
  [postgres, "jsonb"],
  [postgres, "json"],
  [postgres, "settings"],
  [mysql, "json"],
] as const)("a column of a JSON type", ([system, type]) => {
  test.skipIf(system.skip)(`has no fields in a string: ${system.name} ${type}`, async () => {
    const database = await system.create();
    await database.exec(`${system === postgres ? "CREATE DOMAIN settings AS jsonb;" : ""}
      CREATE TABLE users (id int PRIMARY KEY, prefs ${type}); INSERT INTO users VALUES (1, '{"n":1}')`);
    const done = [{ record: "app.users", where: { id: 1 }, expect: { "prefs.n": 2 } }];
    const run = await project().seal({ task: "Do it.", sources: { app: database.source }, done });
    await database.exec(
      `UPDATE users SET prefs = ${system === postgres ? "to_jsonb" : "json_quote"}(concat('{"n":2}'))`,
    );
    expect((await run.check()).verdict).toBe("not_done");
    await database.exec(`UPDATE users SET prefs = '{"n":2}'`);
    expect((await run.check()).verdict).toBe("done");
  });
});

test.skipIf(postgres.skip)(
  "PostgreSQL is read without TLS where it admits nothing else, unless PGSSLMODE requires it",
  async ({ skip }) => {
    const server = await startServer("postgres");
    onTestFinished(server.stop);
    skip(server.certificate === undefined, "openssl is not installed");
    const url = `${server.url}/postgres`;
    const admin = await connectTo("postgres", url);
    const hasTls = async () =>
      String(
        await rowsOf(
          await open({ postgres: url }),
          "",
          query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"),
        ),
      );
    writeFileSync(String(await admin.rows("SHOW hba_file")), "hostnossl all all 127.0.0.1/32 trust\n");
    await admin.exec("SELECT pg_reload_conf()");
    await expect.poll(hasTls, { timeout: 30_000 }).toBe("false");
    await admin.close();
    vi.stubEnv("PGSSLMODE", "require");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await refusal(open({ postgres: url }))).toContain("pg_hba.conf");
  },
);

test("a SQLite column that is declared JSON has no fields in a string, at any depth", async () => {
  const database = await sqlite.create();
  await database.exec(
    `CREATE TABLE users (id int PRIMARY KEY, prefs JSON); INSERT INTO users VALUES (1, '{"a":{"n":1}}')`,
  );
  const done = [{ record: "app.users", where: { id: 1 }, expect: { "prefs.a.n": 2, prefs: { present: true } } }];
  const run = await project().seal({ task: "Do it.", sources: { app: database.source }, done });
  for (const [value, verdict] of [
    [`json_quote('{"a":{"n":2}}')`, "not_done"],
    [`json_object('a', '{"n":2}')`, "not_done"],
    [`'{"a":{"n":2}}'`, "done"],
  ]) {
    await database.exec(`UPDATE users SET prefs = ${value}`);
    expect((await run.check()).verdict, value).toBe(verdict);
  }
});
