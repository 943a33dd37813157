import type { ClientConfig } from "pg";
import { badUrl, CONNECT_MILLIS, KEEP_ALIVE_MILLIS } from "../sql/network-failure.ts";
import { unreadable } from "../unreadable.ts";

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"];

export const BAD_URL = badUrl("postgres://USER:PASSWORD@HOST:PORT/DATABASE");

/** What to try, in order: the second, if any, is for a server without TLS. `sslmode` means what it does to psql. */
export function postgresConfigs(url: string): ClientConfig[] {
  const [, place, search] = /^(postgres(?:ql)?:\/\/[^?#]*)(?:\?([^#]*))?$/s.exec(url) ?? [];
  if (place === undefined) throw unreadable(BAD_URL);
  const options = new URLSearchParams(search);
  if (options.get("sslrootcert") === "system") {
    options.delete("sslrootcert");
    options.set("sslmode", "verify-full");
  }
  const mode = options.get("sslmode");
  if (mode !== null && !SSL_MODES.includes(mode)) throw unreadable(`sslmode must be one of: ${SSL_MODES.join(", ")}.`);
  if (mode !== "no-verify") options.set("uselibpqcompat", "true");
  return (mode === "prefer" || mode === "allow" ? ["prefer", "disable"] : [mode]).map((attempt) => {
    if (attempt !== null) options.set("sslmode", attempt);
    return {
      connectionString: `${place}?${options}`,
      connectionTimeoutMillis: Number(options.get("connect_timeout")) * 1000 || CONNECT_MILLIS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MILLIS,
      fallback_application_name: "donewhen",
    };
  });
}
