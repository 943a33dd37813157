import { SYSTEM_FOLDERS } from "../host-tools.ts";
import { isWithin, realPaths } from "../workspace/paths.ts";
import type { Toolchains } from "./toolchains.ts";

/** What a sandboxed agent must not write to, beyond the system's folders, and the variables that let it work all the same. */
export function guardedToolchains({ installed, homes }: Toolchains): { paths: string[]; env: Record<string, string> } {
  const system = realPaths(SYSTEM_FOLDERS);
  const paths = realPaths(installed).filter((path) => !system.some((folder) => isWithin(path, folder)));
  // Checks link what is in the owner's build cache, so agents build in one beside it.
  const hasGoBuilds = homes.goBuilds !== undefined && installed.includes(homes.goBuilds);
  return { paths, env: hasGoBuilds ? { GOCACHE: `${homes.goBuilds}-agents` } : {} };
}
