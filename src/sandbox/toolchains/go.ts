import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Mount } from "../sandbox.ts";
import { realPaths } from "../workspace/paths.ts";
import type { Provision, Supply } from "./toolchains.ts";

export function goModules({ toolchains: { homes }, downloads }: Supply): Provision {
  const cache = homes.goModules;
  if (cache === undefined || !existsSync(cache) || downloads("go/pkg/mod")) return {};
  // The clones of private modules may have passwords in their addresses.
  const clones = realPaths([join(cache, "cache/vcs")]).map((path): Mount => ({ path, access: "hidden" }));
  return { env: { GOMODCACHE: cache, GOPROXY: "off" }, shown: [cache], mounts: clones };
}

/** Go 1.24 and later take this. Without it, each check compiles the standard library anew. */
export function goBuilds({ toolchains: { homes, installed }, job, isSandboxed }: Supply): Provision {
  if (homes.goBuilds === undefined || !installed.includes(homes.goBuilds) || "GOCACHE" in job.env) return {};
  const from = createRequire(import.meta.url).resolve("#reporters/go-cache.cjs");
  const program = isSandboxed ? "/donewhen/go-cache.cjs" : from;
  const GOCACHEPROG = [process.execPath, program, homes.goBuilds].map((path) => `"${path}"`).join(" ");
  return { env: { GOCACHEPROG }, mounts: [{ path: program, access: "read", from }] };
}
