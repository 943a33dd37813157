import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findProgram, freePort, ServerProcess } from "./server-process.ts";

/** The public name of the proxy. Browsers and curl take any name under localhost for loopback. */
const NAME = "donewhen.localhost";

/**
 * nginx with TLS, which sends requests to each of `urls` in turn, or to the one whose index is in the header X-Process.
 * `directives` go into its one location.
 */
export async function behindNginx(urls: readonly string[], directives = "") {
  const server = new ServerProcess("SIGTERM");
  onTestFinished(() => server.stop());
  const port = await freePort();
  const path = (name: string): string => join(server.folder, name);
  const subject = ["-subj", `/CN=${NAME}`, "-addext", `subjectAltName=DNS:${NAME}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path("key.pem")];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-out", path("cert.pem")], { stdio: "ignore" });
  server.own(path("key.pem"));
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const hosts = urls.map((url) => new URL(url).host);
  const settings = `daemon off; master_process off; pid nginx.pid; events {}
    http {
      ${folders.join(" ")}
      log_format served '$upstream_addr $status $request_method $uri';
      access_log access.log served;
      upstream donewhen { ${hosts.map((host) => `server ${host};`).join(" ")} }
      map $http_x_process $process { default donewhen; ${hosts.map((host, index) => `${index} ${host};`).join(" ")} }
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location / { proxy_pass http://$process; ${directives} }
      }
    }`;
  writeFileSync(path("nginx.conf"), settings);
  const ping = async (): Promise<void> => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect").finally(() => socket.destroy());
  };
  await server.start(findProgram("nginx") ?? "nginx", ["-p", server.folder, "-c", "nginx.conf", "-e", "stderr"], ping);
  return {
    url: `https://${NAME}:${port}`,
    certificate: path("cert.pem"),
    /** A line for each request so far: the process that answered, the status, the method and the path. */
    served: () => readFileSync(path("access.log"), "utf8").trim().split("\n"),
  };
}
