import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Provision, Supply } from "./toolchains.ts";

/** Corepack and pnpm keep the versions that projects ask for. Yarn's Plug'n'Play loads packages from its cache. */
export function packageManagers({ toolchains: { homes }, downloads }: Supply): Provision {
  const places = [
    { variable: "COREPACK_HOME", root: homes.corepack, part: ".", own: ".cache/node/corepack" },
    { variable: "PNPM_HOME", root: homes.pnpm, part: ".tools", own: ".local/share/pnpm/.tools" },
    { variable: "YARN_GLOBAL_FOLDER", root: homes.yarn, part: "cache", own: ".yarn/berry/cache" },
  ].flatMap(({ variable, root, part, own }) =>
    root === undefined || !existsSync(join(root, part)) || downloads(own)
      ? []
      : { variable, root, path: join(root, part) },
  );
  const env = Object.fromEntries(places.map(({ variable, root }) => [variable, root]));
  return {
    env: { ...env, ...("COREPACK_HOME" in env && { COREPACK_ENABLE_NETWORK: "0" }) },
    shown: places.map(({ path }) => path),
  };
}
