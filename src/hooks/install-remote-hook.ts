import type { RemoteRun, StoredVersion } from "../client/seal-remote.ts";
import type { ServiceLink } from "../client/service-link.ts";
import { DonewhenError } from "../errors/donewhen-error.ts";
import type { Home } from "../runs/home/home.ts";
import { workspaceOf } from "../runs/seal/seal-run.ts";
import { hookTimeoutSeconds } from "./hook-timeout.ts";
import type { Host } from "./host.ts";
import { type Installed, placeHook } from "./install-hook.ts";
import { dropPass, keepPass } from "./run-pass.ts";

interface RemoteInstalling {
  readonly link: ServiceLink;
  readonly stored: StoredVersion;
  readonly workspace?: string;
  seal(): Promise<RemoteRun>;
}

/** The hook gets the run's token. The owner's is used for the seal, and is written nowhere. */
export async function installRemoteHook(home: Home, host: Host, installing: RemoteInstalling): Promise<Installed> {
  const { loaded } = installing.stored;
  const { contract, file } = loaded;
  if (contract.requiresIsolation && file !== undefined) {
    const message = `This contract requires isolation, and ${host.title} could read ${file}. It is stored now: move the file away, and install by its name, ${contract.name}.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  const installed = await placeHook(home, host, contract, workspaceOf(loaded, installing.workspace), async () => {
    const run = await installing.seal();
    keepPass(home.path, run.id, { url: installing.link.url, token: run.token, seconds: hookTimeoutSeconds(contract) });
    return run;
  });
  for (const run of installed.replaced) dropPass(home.path, run);
  const needs = [
    ...installed.needs,
    `Start ${host.title} without DONEWHEN_TOKEN, or the agent holds the owner's token. The hook has its own.`,
    ...(file === undefined ? [] : [`Keep ${file} where the agent cannot read it. The service has its own copy.`]),
  ];
  return { ...installed, needs };
}
