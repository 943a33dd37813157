import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { installSql } from "../../src/sources/postgres/journal/install.ts";
import { openPostgresJournal } from "../../src/sources/postgres/journal/reader.ts";
import type { SourceReader } from "../../src/sources/source.ts";
import { connectTo } from "../support/connections.ts";
import { project } from "../support/project.ts";
import { postgres, type TestDatabase } from "../support/systems.ts";

export const SHOP = `
  CREATE TABLE accounts (id int PRIMARY KEY, balance numeric(12, 2), owner_id int, meta jsonb);
  CREATE TABLE tickets (id int PRIMARY KEY, account_id int, status text, note text);
  CREATE TABLE refunds (id serial PRIMARY KEY, account_id int, amount numeric(12, 2));
  INSERT INTO accounts VALUES (1, 100, 1, '{"tier": "gold"}'), (2, 100, 1, NULL);
  INSERT INTO tickets VALUES (1, 1, 'open', NULL), (2, 2, 'open', NULL);`;

/** A database as on a managed server: its owner is no superuser. The agent, a job and donewhen each have a role. */
export async function journaled(schema = SHOP, { installs = true } = {}) {
  const database = await postgres.create();
  const suffix = randomBytes(4).toString("hex");
  const roles = {
    owner: `owner_${suffix}`,
    agent: `agent_${suffix}`,
    job: `job_${suffix}`,
    reader: `reader_${suffix}`,
  };
  const urlOf = (role: string) => database.place.replace("postgres@", `${encodeURIComponent(role)}@`);
  const connect = async (role: string, query = "") => {
    const connection = await connectTo("postgres", urlOf(role) + query);
    onTestFinished(connection.close);
    return connection;
  };
  await database.exec(`${Object.values(roles)
    .map((role) => `CREATE ROLE ${role} LOGIN;`)
    .join("")}
    ALTER DATABASE ${database.place.split("/").at(-1)} OWNER TO ${roles.owner}; GRANT CREATE ON SCHEMA public TO ${roles.owner}`);
  const owner = await connect(roles.owner);
  const agent = await connect(roles.agent);
  const job = await connect(roles.job);
  await owner.exec(`ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO ${roles.agent}, ${roles.job};
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO ${roles.agent}, ${roles.job};
    ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ${roles.reader}; ${schema}`);
  const install = () => owner.exec(installSql(roles.agent, [roles.reader]));
  if (installs) await install();

  const place = project();
  const source = { postgres: urlOf(roles.reader), journal: { role: roles.agent } };
  const contract = ({ tables = undefined, ...keys }) => ({
    donewhen: 1,
    sources: { shop: { ...source, tables } },
    ...keys,
  });
  const seal = async (keys, options = {}) => {
    const run = await place.seal(contract(keys), options);
    /** Each text is one transaction of the run. */
    const write = async (...transactions: string[]) => {
      for (const sql of transactions) await agent.exec(`BEGIN; ${tag(run.id)}; ${sql}; COMMIT`);
    };
    return { ...run, write };
  };
  return { ...place, database, roles, urlOf, connect, owner, agent, job, install, source, contract, seal };
}

export async function openJournal(url: string, role: string) {
  const journal = await openPostgresJournal(url, { role });
  onTestFinished(() => journal.close());
  return journal;
}

/** Installs a journal, deletes a table's rows, and gives a reader of how things were before that. */
export async function fromJournal(database: TestDatabase, table: string): Promise<SourceReader> {
  const role = `agent_${randomBytes(4).toString("hex")}`;
  await database.exec(`CREATE ROLE ${role}; ${installSql(role, [])}`);
  const { mark, tables } = await openJournal(database.place, role);
  if (tables.length > 0) await database.exec(`DELETE FROM "${table}"`);
  const journal = await openJournal(database.place, role);
  return { ...journal.at(mark), slices: true, close: () => journal.close() };
}

export function tag(run: string): string {
  return `SELECT set_config('donewhen.run', '${run}', true)`;
}

/** Each change as `tickets 1 updated status:"open">"solved"`. */
export function brief(changes): string[] {
  return changes.map(({ record, key, change, fields = [] }) =>
    [
      record.slice(5),
      Object.values(key).join(),
      change,
      ...fields.map((one) => `${one.field}:${one.before}>${one.after}`),
    ].join(" "),
  );
}
