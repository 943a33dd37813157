import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connectTo } from "./connections.ts";
import { findProgram, freePort, ServerProcess } from "./server-process.ts";

/** PgBouncer in transaction mode, with `size` connections to a database as the URL's user. Gives its own URL. */
export async function behindPgBouncer(direct: string, size: number): Promise<string> {
  const { hostname, port, username, pathname } = new URL(direct);
  const server = new ServerProcess("SIGTERM");
  onTestFinished(() => server.stop());
  const place = `postgres://${username}@127.0.0.1:${await freePort()}${pathname}`;
  const settings = [
    "[databases]",
    `${pathname.slice(1)} = host=${hostname} port=${port} user=${username}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${new URL(place).port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    `default_pool_size = ${size}`,
  ];
  const file = join(server.folder, "pgbouncer.ini");
  writeFileSync(file, `${settings.join("\n")}\n`);
  const ping = async () => (await connectTo("postgres", place)).close();
  await server.start(findProgram("pgbouncer") ?? "pgbouncer", [file], ping);
  return place;
}
