import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectTo } from "../support/connections.ts";
import { freePort } from "../support/server-process.ts";
import { type ServerKind, skipsServer, startServer } from "../support/servers.ts";
import { mysql, postgres, sharedServer } from "../support/systems.ts";
import { among, number, open, refusal, rowsOf, selected, THOUSAND } from "./reading.ts";

const BILLION = { query: { text: ["SELECT a.i AS a, b.i AS b, c.i AS c FROM n a, n b, n c"], values: [] } };
const WORDS = {
  postgres: {
    types: { instant: "timestamptz", local: "timestamp", bytes: "bytea" },
    fill: "i, i, i, 'k' || i, int4send(i), to_timestamp(i * 86400.0 / 100), to_timestamp(i * 86400.0)",
    analyze: "ANALYZE big",
    rowsRead: "SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = 'big'",
    tls: "SELECT count(*) AS n FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl",
    modes: { unverified: "sslmode=require", verified: "sslmode=verify-full", authority: "sslrootcert" },
  },
  mysql: {
    types: { instant: "timestamp(6) NULL", local: "datetime", bytes: "varbinary(9)" },
    fill: "i, i, i, concat('k', i), i, from_unixtime(i * 864), '1970-01-01' + INTERVAL i DAY",
    analyze: "ANALYZE TABLE big",
    rowsRead: "SELECT sum(variable_value) AS n FROM STATUS WHERE variable_name LIKE 'handler_read%'",
    tls: "SELECT count(*) AS n FROM STATUS WHERE variable_name = 'Ssl_cipher' AND variable_value <> ''",
    modes: { unverified: "ssl-mode=REQUIRED", verified: "ssl-mode=VERIFY_IDENTITY", authority: "ssl-ca" },
  },
};

describe.for<ServerKind>(["postgres", "mysql"])("%s", (kind) => {
  const it = test.skipIf(skipsServer(kind));
  const system = kind === "postgres" ? postgres : mysql;
  const words = WORDS[kind];
  const at = (url: string) => open(kind === "postgres" ? { postgres: url } : { mysql: url });
  const count = async (reader: Awaited<ReturnType<typeof open>>, sql: string) => {
    const ask = async (text: string) => String((await rowsOf(reader, "", { query: { text: [text], values: [] } }))[0]);
    const schema = (await ask("SELECT version() AS v")).includes("MariaDB") ? "information" : "performance";
    return Number(await ask(sql.replace("STATUS", `${schema}_schema.session_status`)));
  };

  it("reads only the rows of a slice, through the index of each type of key", async () => {
    const database = await system.create();
    const { instant, local, bytes } = words.types;
    await database.exec(`${THOUSAND}
      CREATE TABLE big (id integer PRIMARY KEY, wide bigint UNIQUE, price decimal(12, 2) UNIQUE, word varchar(20) UNIQUE,
        bytes ${bytes} UNIQUE, at ${instant} UNIQUE, local_at ${local} UNIQUE);
      INSERT INTO big SELECT ${words.fill} FROM (SELECT a.i * 1000 + b.i + 100 AS i FROM n a, n b WHERE a.i < 50) AS s;
      ${words.analyze}`);
    const reader = await open(database.source);
    const rows = await rowsOf(reader, "big", { filter: [[among("id", number(777), number(20_000))]] });
    for (const [index, field] of (await reader.scan("big")).fields.entries()) {
      const before = await count(reader, words.rowsRead);
      const term = among(field, ...rows.map((row) => row[index] ?? null));
      expect(await selected(reader, "big", [term])).toEqual(expect.arrayContaining(["777", "20000"]));
      const pairs = rows.map((row) => [among("id", row[0] ?? null), among(field, row[index] ?? null)]);
      expect(await selected(reader, "big", ...pairs)).toEqual(["20000", "777"]);
      expect((await count(reader, words.rowsRead)) - before, field).toBeLessThan(5000);
    }
  });

  it("gives up on a server that stays connected and says nothing", async () => {
    const reader = await at(`${(await system.create()).place}?read_timeout=1`);
    const sleep = kind === "postgres" ? "pg_sleep(3)" : "sleep(3)";
    const query = { text: [`SELECT ${sleep} AS slept`], values: [] };
    expect(await refusal(rowsOf(reader, "", { query }))).toContain("read_timeout");
  });

  it("holds the server back while a batch is not taken", async () => {
    const database = await system.create();
    await database.exec(THOUSAND);
    const batches = (await (await open(database.source)).scan("", BILLION)).batches[Symbol.asyncIterator]();
    await batches.next();
    const before = process.memoryUsage().heapUsed;
    await new Promise((resolve) => setTimeout(resolve, 2000));
    expect(process.memoryUsage().heapUsed - before).toBeLessThan(10_000_000);
  });

  it("throws when the server dies in the middle of a scan", async () => {
    const server = await startServer(kind);
    onTestFinished(server.stop);
    await (await connectTo(kind, server.url)).exec("CREATE DATABASE doomed");
    await (await connectTo(kind, `${server.url}/doomed`)).exec(THOUSAND);
    const busy = await at(`${server.url}/doomed`);
    const idle = await at(`${server.url}/doomed`);
    const read = async () => {
      let count = 0;
      for await (const _ of (await busy.scan("", BILLION)).batches) if (++count === 3) void server.stop();
    };
    expect(await refusal(read())).toContain("connection to the server was lost");
    expect(await refusal(rowsOf(idle, "n"))).toContain("connection to the server was lost");
  });

  it("fails on a table that was truncated since the read began, where the snapshot would show nothing", async () => {
    const database = await system.create();
    await database.exec(THOUSAND);
    const reader = await open(database.source);
    await database.exec("TRUNCATE n; INSERT INTO n VALUES (1)");
    expect(await refusal(rowsOf(reader, "n"))).toContain("truncated or rewritten");
  });

  it("says why it cannot connect, without any part of the URL", async () => {
    const { url } = await sharedServer(kind);
    const silent = createServer().listen(0, "127.0.0.1");
    await once(silent, "listening");
    onTestFinished(() => void silent.close());
    const local = `${kind}://secret:secret@127.0.0.1`;
    const reasons = {
      [`${local}:${await freePort()}/secret`]: "refused the connection",
      [`${local}:${(silent.address() as AddressInfo).port}/secret?connect_timeout=1`]: "did not answer",
      [`${url}/secret`]: "no database of that name",
      [`${url.replace(/\w+@/, "secret:secret@")}/secret?allowPublicKeyRetrieval=true`]: "refused the login",
      [`${kind}://secret:sec/ret@127.0.0.1/secret`]: "Percent-encode",
      [`${url}/secret?sslmode=secret`]: "must be one of",
      secret: "not of the form",
    };
    for (const [place, reason] of Object.entries(reasons)) {
      const message = await refusal(at(place));
      expect(message).toContain(reason);
      expect(message).not.toMatch(/secret|127\.0/);
    }
  });

  it("connects through a socket", async () => {
    const { socket } = await sharedServer(kind);
    const { pathname, port } = new URL((await system.create()).place);
    const url = {
      postgres: `postgresql://postgres@${pathname}?host=${socket}&port=${port}`,
      mysql: `mariadb://root@${pathname}?socket=${socket}`,
    };
    expect((await at(url[kind])).catalog).toEqual([]);
  });

  it("encrypts unless asked not to, and checks the certificate when asked to", async ({ skip }) => {
    const { certificate } = await sharedServer(kind);
    skip(certificate === undefined, "openssl is not installed");
    const url = (await system.create()).place.replace("127.0.0.1", "localhost");
    const { unverified, verified, authority } = words.modes;
    expect(await count(await at(url), words.tls)).toBe(1);
    expect(await count(await at(`${url}?sslmode=disable`), words.tls)).toBe(0);
    expect(await count(await at(`${url}?${unverified}`), words.tls)).toBe(1);
    expect(await count(await at(`${url}?${verified}&${authority}=${certificate}`), words.tls)).toBe(1);
    expect(await refusal(at(`${url}?${verified}`))).toContain("certificate is not trusted");
  });
});
