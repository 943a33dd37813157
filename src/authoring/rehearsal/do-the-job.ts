import { DonewhenError } from "../../errors/donewhen-error.ts";
import type { Claim } from "../../judge/evidence.ts";
import type { AttemptEnd } from "../../runs/agent/attempts.ts";
import { type Confinement, confineAgent } from "../../runs/agent/confine-agent.ts";
import { contactCustomer } from "../../runs/agent/contact-customer.ts";
import { guardAgent } from "../../runs/agent/guard.ts";
import { launchAgent } from "../../runs/agent/launch-agent.ts";
import { withoutOwnersKeys } from "../../runs/agent/source-credentials.ts";
import type { Home } from "../../runs/home/home.ts";
import { paramVariables } from "../../runs/param-variables.ts";
import type { Seal } from "../../runs/run-history.ts";
import type { Run } from "../../runs/seal/seal-run.ts";
import { grantedVariables } from "../../sandbox/grants.ts";
import { UNSANDBOXED } from "../../sandbox/unsandboxed.ts";
import type { Reading } from "../../snapshot/capture.ts";
import { commandInCopy } from "./command-in-copy.ts";
import type { Setting, Worker } from "./rehearsal.ts";

interface Job extends Setting {
  readonly home: Home;
  readonly run: Run;
  readonly reading: Reading;
  readonly seal: Seal;
  readonly warnings: string[];
}

const FIRST_ATTEMPT = { attempt: 1, feedback: "" };

/** Gives a good run or a reference its one attempt. */
export async function doTheJob(worker: Worker, job: Job): Promise<Claim> {
  const { isFinal, ...claim } = await (typeof worker === "function"
    ? guardAgent({ ...job.run, ...FIRST_ATTEMPT }, worker)
    : launch(worker, job));
  if (!isFinal) return claim;
  const fault = claim.status === "timed_out" ? "ran past the contract's timeout" : "was interrupted";
  throw new DonewhenError("reference_failed", `The run ${fault}, so nothing can be learnt from it.`);
}

/** The command is the owner's own, and may need their credentials, the parameters and the contract's folders. */
async function launch(words: readonly string[], job: Job): Promise<AttemptEnd> {
  const { home, owner, run, reading, seal, options } = job;
  const { requiresIsolation, sandbox } = reading.contract;
  const warn = (message: string): void => void job.warnings.push(message);
  const variables = {
    ...withoutOwnersKeys(process.env),
    ...grantedVariables(sandbox.agent),
    ...paramVariables(reading.params),
  };
  const confinement: Confinement = requiresIsolation
    ? await confineAgent(reading, seal, { warn, hide: [owner.path] })
    : { sandbox: UNSANDBOXED, workspace: run.workspace, mounts: [], env: variables as Confinement["env"] };
  const [command, output] = [commandInCopy(words, job.original, run.workspace), options.onOutput ?? ((): void => {})];
  return launchAgent({ ...run, ...FIRST_ATTEMPT }, { command, env: job.env, output, warn }, confinement, (request) =>
    contactCustomer(home, run.id, request),
  );
}
