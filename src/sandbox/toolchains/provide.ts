import { existsSync, mkdtempSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { SYSTEM_FOLDERS, toolFolders } from "../host-tools.ts";
import type { Mount, SandboxJob } from "../sandbox.ts";
import { isWithin, realPath, realPaths } from "../workspace/paths.ts";
import { goBuilds, goModules } from "./go.ts";
import { gradle, maven } from "./java.ts";
import { packageManagers } from "./javascript.ts";
import { activatedVenv, python } from "./python.ts";
import { cargo, rustup } from "./rust.ts";
import type { Provision, StepPlace, Supply } from "./toolchains.ts";

const PROVIDERS = [goModules, goBuilds, rustup, cargo, maven, gradle, python, packageManagers];

/** Gives a job the owner's toolchains and downloaded dependencies, without their credentials. The contract's grants win. */
export function withToolchains(job: SandboxJob, place: StepPlace): SandboxJob {
  const supply: Supply = {
    ...place,
    job,
    downloads: (ownFolder) => job.network || existsSync(join(place.home.onHost, ownFolder)),
    folder(name) {
      const onHost = mkdtempSync(join(place.scratch, `${name}-`));
      const inside = place.isSandboxed ? `/donewhen/${name}` : onHost;
      return { onHost, inside, mount: { path: inside, access: "write", from: onHost } };
    },
  };
  const { installed, variables } = place.toolchains;
  const provisions: Provision[] = [{ env: variables, shown: installed }, ...PROVIDERS.map((give) => give(supply))];
  const venv = activatedVenv(supply);
  const all = <T>(part: (provision: Provision) => readonly T[] | undefined): T[] =>
    provisions.flatMap((provision) => part(provision) ?? []);
  const shown = [
    ...all(({ shown }) => shown).map((path): Mount => ({ path, access: "read" })),
    ...all(({ overlaid }) => overlaid).map((path): Mount => ({ path, access: "overlay" })),
  ];
  const mounts = [...safeMounts(shown, supply), ...all(({ mounts }) => mounts), ...(venv ? [venv.mount] : [])];
  const isSettled = ({ path }: Mount): boolean => job.mounts.some((mount) => isWithin(path, mount.path));
  return {
    ...job,
    env: Object.assign({}, ...provisions.map(({ env }) => env), job.env),
    tools: venv === undefined ? job.tools : [venv.first, ...job.tools, venv.last],
    mounts: [...mounts.filter((mount) => !isSettled(mount)), ...job.mounts],
  };
}

/**
 * An agent could turn a cache into a link to what is kept from it. A folder that is reached through a link is shown
 * under both names.
 */
function safeMounts(wanted: readonly Mount[], { job, secrets, workspace }: Supply): Mount[] {
  const kept = realPaths([...secrets, workspace.onHost]);
  const above = [...kept, realPath(homedir())];
  const isSafe = (path: string): boolean =>
    !kept.some((folder) => isWithin(path, folder)) && !above.some((other) => isWithin(other, path));
  const seen = [...SYSTEM_FOLDERS, ...toolFolders(job.tools), workspace.onHost];
  const mounts: Mount[] = [];
  for (const { path: written, access } of wanted.toSorted((a, b) => a.path.length - b.path.length)) {
    const [from] = realPaths([written]).filter(isSafe);
    for (const path of from === undefined ? [] : new Set([from, written])) {
      if (seen.some((folder) => isWithin(path, folder))) continue;
      seen.push(path);
      mounts.push({ path, access, ...(path !== from && { from }) });
    }
  }
  return mounts;
}
