import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { project } from "../support/project.ts";
import { mysql, postgres, type System, sqlite, systems } from "../support/systems.ts";

const SERIAL = {
  sqlite: "integer PRIMARY KEY AUTOINCREMENT",
  postgres: "serial PRIMARY KEY",
  mysql: "int PRIMARY KEY AUTO_INCREMENT",
};
const TRIGGER = {
  sqlite: "CREATE TRIGGER keep BEFORE DELETE ON USERS BEGIN SELECT raise(abort, 'no'); END",
  postgres: `CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no''; END';
    CREATE TRIGGER keep BEFORE DELETE ON users FOR EACH ROW EXECUTE FUNCTION no()`,
  mysql: "CREATE TRIGGER keep BEFORE DELETE ON users FOR EACH ROW SIGNAL SQLSTATE '45000'",
};
const UPKEEP = {
  sqlite: "ANALYZE; REINDEX; VACUUM",
  postgres:
    "ANALYZE; REINDEX TABLE users; CLUSTER users USING users_pkey; GRANT SELECT ON users TO public; REVOKE SELECT ON users FROM public",
  mysql: "ANALYZE TABLE users; OPTIMIZE TABLE users, tickets",
};
const NO_CHANGE = { done: "nothing" };

async function desk(system: System, more = "") {
  const database = await system.create();
  await database.exec(`CREATE TABLE tickets (id ${SERIAL[system.name]}, status varchar(20) NOT NULL DEFAULT 'open');
    CREATE TABLE users (id integer PRIMARY KEY, email varchar(40), CONSTRAINT has_at CHECK (email LIKE '%@%'));
    CREATE UNIQUE INDEX one_email ON users (email); CREATE VIEW emails AS SELECT email FROM users;
    INSERT INTO tickets (status) VALUES ('open'); ${TRIGGER[system.name]}; ${more}`);
  const { seal, ...rest } = project();
  const after = async (sql: string, { tables, ...contract }: Record<string, unknown> = NO_CHANGE) => {
    const run = await seal(
      { task: "Do it.", sources: { app: { ...database.source, tables } }, ...contract },
      { allowAlreadyDone: true },
    );
    await database.exec(sql);
    return run.check();
  };
  const changes = async (sql: string, contract?: Record<string, unknown>) =>
    (await after(sql, contract)).unexpected.map(
      ({ key, change }) => `${change} ${key.kind} ${key.table_name}.${key.name}`,
    );
  return { database, seal, after, changes, ...rest };
}

describe.for(systems)("$name", (system) => {
  const it = test.skipIf(system.skip);
  const on = (name: "postgres" | "mysql") => (system.name === name ? " ON users" : "");

  it("counts each change of structure as a change", async () => {
    const { changes } = await desk(system);
    expect(await changes(`DROP INDEX one_email${on("mysql")}`)).toEqual(["deleted index users.one_email"]);
    expect(await changes(`DROP TRIGGER keep${on("postgres")}`)).toEqual(["deleted trigger users.keep"]);
    expect(await changes("DROP VIEW emails")).toContain("deleted view emails.emails");
    expect(await changes("ALTER TABLE tickets ADD COLUMN due date")).toEqual(["created column tickets.due"]);
    expect(await changes("CREATE TABLE notes (body text)")).toContain("created table notes.notes");
    expect(await changes("DROP TABLE users")).toContain("deleted constraint users.has_at");
  });

  it("sees no change of structure in new rows, upkeep or a temporary table", async () => {
    const { after } = await desk(system);
    const work = `INSERT INTO tickets (status) VALUES ('new'); CREATE TEMPORARY TABLE scratch (a integer); ${UPKEEP[system.name]}`;
    expect(await after(work, { done: [{ record: "app.tickets", change: "created" }] })).toMatchObject({
      verdict: "done",
    });
  });

  it("covers only the listed tables, and takes settings of its own", async () => {
    const { changes, after } = await desk(system);
    const tables = { tickets: {} };
    const both = `DROP INDEX one_email${on("mysql")}; CREATE INDEX by_status ON tickets (status)`;
    expect(await changes(both, { ...NO_CHANGE, tables })).toEqual(["created index tickets.by_status"]);
    const allow = [{ record: "app._schema", where: { kind: "column" } }];
    expect((await after("ALTER TABLE tickets ADD COLUMN a date", { ...NO_CHANGE, tables, allow })).verdict).toBe(
      "done",
    );
    const sliced = { ...tables, _schema: { where: { kind: "trigger" } } };
    expect(await changes("ALTER TABLE tickets ADD COLUMN b date", { ...NO_CHANGE, tables: sliced })).toEqual([]);
  });

  it("answers record and sql checks", async () => {
    const { after } = await desk(system);
    const done = [
      {
        record: "app._schema",
        change: "created",
        where: { kind: "index", table_name: "tickets" },
        expect: { type: "unique" },
      },
      {
        record: "app._schema",
        where: { table_name: "tickets", name: "status" },
        expect: { nullable: false, definition: { contains: "open" } },
      },
      {
        sql: "SELECT name FROM app._schema WHERE kind = 'index' EXCEPT SELECT name FROM app_before._schema",
        expect: { name: "one_status" },
      },
    ];
    expect(await after("CREATE UNIQUE INDEX one_status ON tickets (status)", { done })).toMatchObject({
      verdict: "done",
    });
  });

  it("lets a contract name the table that the run is to make or drop", async () => {
    const { after } = await desk(system);
    const allow = [{ record: "app._schema", where: { table_name: "notes" }, change: ["created", "deleted"] }];
    const made = { allow, done: [{ record: "app.notes", change: "created" }] };
    expect(
      (await after("CREATE TABLE notes (id integer PRIMARY KEY); INSERT INTO notes VALUES (1)", made)).verdict,
    ).toBe("done");
    const dropped = { allow, done: [{ record: "app.notes", change: "deleted" }] };
    expect((await after("DROP TABLE notes", dropped)).verdict).toBe("done");
    await expect(after("", { done: made.done })).rejects.toThrow('no table "notes"');
  });

  it("leaves its name to a user's own table", async () => {
    const { after } = await desk(system, "CREATE TABLE _schema (version integer PRIMARY KEY)");
    const done = [{ record: "app._schema", change: "created", expect: { version: 2 } }];
    const { checks, unexpected } = await after("INSERT INTO _schema VALUES (2); DROP VIEW emails", { done });
    expect(checks).toMatchObject([{ status: "pass" }]);
    expect(unexpected[0]).toMatchObject({ record: "app.__schema", change: "deleted" });
  });
});

test("a rebuilt SQLite table differs only where it changed", async () => {
  const { changes } = await desk(
    sqlite,
    `create table t (id integer primary key, [Key] varchar( 20 ) collate nocase constraint uq unique, -- why
      p int default null references t(id) on delete set null not deferrable not null, g as (id*2) stored, check (p>-5))`,
  );
  const rebuilt = (more: string) => `DROP TABLE t; CREATE TABLE "t" ("id" INTEGER, "Key" VARCHAR(20) COLLATE NOCASE,
    "p" INT NOT NULL DEFAULT NULL, g AS ("id" * 2) STORED, PRIMARY KEY ("id"), CONSTRAINT "uq" UNIQUE ("Key"),
    FOREIGN KEY (p) REFERENCES "t" ("id") ON DELETE SET NULL NOT DEFERRABLE${more})`;
  expect(await changes(rebuilt(", CHECK (p > -5)"))).toEqual([]);
  expect(await changes(rebuilt(""))).toEqual(["deleted constraint t.CHECK (p > -5)"]);
});

test.skipIf(postgres.skip)("PostgreSQL's grants, policies, functions, types and partitions are structure", async () => {
  const { changes } = await desk(
    postgres,
    `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (9)`,
  );
  const expected = {
    "GRANT DELETE ON users TO public": "created grant users.public",
    "GRANT UPDATE (email) ON users TO public": "created grant users.public on column email",
    "GRANT CREATE ON SCHEMA public TO public": "updated grant .public on schema public",
    "CREATE POLICY open ON users USING (true)": "created policy users.open",
    "ALTER TABLE users ENABLE ROW LEVEL SECURITY": "updated table users.users",
    "ALTER TABLE users DISABLE TRIGGER keep": "updated trigger users.keep",
    "ALTER TABLE tickets ALTER status DROP NOT NULL": "updated column tickets.status",
    "CREATE OR REPLACE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN old; END'":
      "updated function .no()",
    "CREATE OR REPLACE VIEW emails AS SELECT email FROM users WHERE id > 1": "updated view emails.emails",
    "ALTER TYPE mood ADD VALUE 'glad'": "updated type .mood",
    "DROP TABLE early": "deleted partition events.early",
  };
  for (const [sql, change] of Object.entries(expected)) expect(await changes(sql), sql).toContain(change);
});

test.skipIf(mysql.skip)("MySQL's grants, columns and views are structure", async () => {
  const { changes, database } = await desk(mysql);
  const user = new URL(database.place).pathname.slice(1);
  const expected = {
    [`CREATE USER ${user}@localhost; GRANT DELETE ON users TO ${user}@localhost`]: `created grant users.'${user}'@'localhost'`,
    "ALTER TABLE tickets MODIFY status varchar(20) DEFAULT 'open'": "updated column tickets.status",
    "ALTER TABLE tickets ENGINE = MyISAM": "updated table tickets.tickets",
    "ALTER VIEW emails AS SELECT email FROM users WHERE id > 1": "updated view emails.emails",
  };
  for (const [sql, change] of Object.entries(expected)) expect(await changes(sql), sql).toEqual([change]);
});

test("a draft of a migration can be sealed, is sound, and passes that migration", async () => {
  const { library, workspace, path, write } = project();
  const exec = (folder: string, sql: string) => {
    const database = new Database(join(folder, "app.db"));
    database.exec(sql);
    database.close();
  };
  exec(workspace, "CREATE TABLE tickets (id integer PRIMARY KEY); INSERT INTO tickets VALUES (1)");
  const migrate = (run: { workspace: string }) =>
    exec(
      run.workspace,
      `ALTER TABLE tickets ADD priority text DEFAULT 'low';
      CREATE TABLE notes (id integer PRIMARY KEY, body text); INSERT INTO notes VALUES (1, 'hi')`,
    );
  const donewhen = await library();
  const start = { donewhen: 1, task: "Migrate.", sources: { app: { sqlite: "app.db" } } };
  const { contract, warnings } = await donewhen.draft(start, { workspace }, migrate);
  expect([warnings, contract]).toEqual([[], expect.stringContaining("the column priority of tickets is created")]);
  write("c.done.yaml", contract);
  expect(await donewhen.prove(path("c.done.yaml"), { workspace, repeat: 1 }, migrate)).toMatchObject({ sound: true });
});

test("what an agent says of a table that it altered is not taken for a false report", async () => {
  const { database, seal } = await desk(sqlite);
  const run = await seal({ sources: { app: database.source }, done: "nothing" });
  await database.exec("CREATE INDEX by_status ON tickets (status)");
  const { cause, reported } = await run.check({ message: "I updated the tickets." });
  expect(cause).not.toBe("false_success");
  expect(reported).toMatchObject([{ status: "unknown", reason: "the structure of app.tickets changed" }]);
});
