import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestProject } from "vitest/node";
import { type RunningServer, type ServerKind, skipsServer, startServer } from "./servers.ts";

declare module "vitest" {
  interface ProvidedContext {
    serverDesk: string;
  }
}

/** Test files run in processes of their own and ask here for a server, so each starts once, and only if needed. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  for (const kind of ["postgres", "mysql"] as const) {
    if (skipsServer(kind)) console.warn(`No ${kind} server is installed: the tests that need one are skipped.`);
  }
  const servers = new Map<ServerKind, Promise<RunningServer>>();
  const desk = createServer((request, response) => {
    // A busy test would otherwise ask on a kept connection just as it times out.
    response.setHeader("connection", "close");
    const kind = request.url === "/postgres" ? "postgres" : "mysql";
    const server = servers.get(kind) ?? startServer(kind);
    servers.set(kind, server);
    server.then(
      (running) => response.end(JSON.stringify(running)),
      (error) => response.writeHead(500).end(String(error)),
    );
  }).listen(0, "127.0.0.1");
  await once(desk, "listening");
  project.provide("serverDesk", `http://127.0.0.1:${(desk.address() as AddressInfo).port}`);
  return async () => {
    desk.close().closeAllConnections();
    await Promise.allSettled([...servers.values()].map(async (server) => (await server).stop()));
  };
}
