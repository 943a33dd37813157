import { DonewhenError } from "../errors/donewhen-error.ts";
import { confineAgent } from "../runs/agent/confine-agent.ts";
import { type Launch, launchAgent } from "../runs/agent/launch-agent.ts";
import { defaultHome } from "../runs/home/home.ts";
import type { Result } from "../runs/result.ts";
import { workspaceOf } from "../runs/seal/seal-run.ts";
import { isServer } from "../sources/location.ts";
import { attemptRemote } from "./attempt-remote.ts";
import type { RemoteRun, StoredVersion, Terms } from "./seal-remote.ts";
import type { ServiceLink } from "./service-link.ts";

interface Sealing {
  readonly workspace?: string;
  /** Called once it is known how the agent will be confined. */
  seal(terms: Terms): Promise<RemoteRun>;
}

const RISK = "read the owner's token from this process: isolation is none";

/** Launches an agent here on a run that a service judges. Of the service, it gets the address and its run's token. */
export async function runRemoteAgent(
  owner: ServiceLink,
  { loaded }: StoredVersion,
  launch: Launch,
  sealing: Sealing,
): Promise<Result> {
  const { contract, file } = loaded;
  // The files that the other sources name are on the service's machine.
  const sources = contract.sources.filter(isServer);
  const premises = {
    contract: { ...contract, sources, requiresIsolation: false },
    workspace: workspaceOf(loaded, sealing.workspace),
  };
  const reading = { ...premises, run: "run", params: {}, home: defaultHome(), salt: () => new Uint8Array() };
  const confinement = await confineAgent(
    reading,
    { file },
    { warn: launch.warn, risk: RISK, hide: file === undefined ? [] : [file] },
  );
  const isolation = confinement.sandbox.kind === "none" ? "none" : "remote";
  if (contract.requiresIsolation && isolation === "none") {
    const message = `This contract requires isolation, and there is no sandbox here. Use donewhen seal, and give the run's token to an agent on another account.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  const run = await sealing.seal({ isolation });
  const env = { ...launch.env, DONEWHEN_URL: owner.url, DONEWHEN_TOKEN: run.token };
  const { token: _inTheEnvironment, ...shown } = run;
  return attemptRemote(owner, run, (next) => {
    if (next.attempt > 1) launch.onRetry?.(next.attempt, run.attempts);
    return launchAgent({ ...shown, ...next }, { ...launch, env }, confinement, noCustomer);
  });
}

async function noCustomer(): Promise<never> {
  throw new DonewhenError("no_customer", "A run on a service has no customer.");
}
