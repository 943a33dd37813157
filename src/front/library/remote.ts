import { DonewhenError, validOptions } from "../../core/errors.ts";
import type { Claim } from "../../core/judge/index.ts";
import {
  type Address,
  type Agent,
  type CheckOptions,
  type Patience,
  type Run,
  type SealRequest,
  withLog,
} from "../../run/index.ts";
import { type ClaimAnswer, remoteRuns } from "../../run/remote.ts";
import { type Guarded, type RunCalls, runCalls, SEAL_OPTIONS, trackCalls } from "./calls.ts";
import type { ContractInput } from "./contract.ts";

export interface RemoteOptions extends Address {
  readonly patience?: Patience;
}

export interface RemoteSealOptions extends Omit<SealRequest, "defaultAttempts"> {}

export interface RemoteRun extends Run {
  /** For the agent. It can only take this run's turns and claim it. */
  readonly token: string;
}

export type RemoteAgent<Value = unknown> = (run: Parameters<Agent>[0] & RemoteRun) => Value;

/** The same calls, answered by a service. A contract is the name of a stored one, or a path or an object to store. */
export interface RemoteDonewhen extends Omit<RunCalls, "seal" | "guard"> {
  seal(contract: ContractInput, options?: RemoteSealOptions): Promise<RemoteRun>;
  guard<Value>(contract: ContractInput, options: RemoteSealOptions, agent: RemoteAgent<Value>): Promise<Guarded<Value>>;
  /** For an agent, which opens with its run's token: says how the work ended. Default: `done`. */
  claim(run: string, claim?: Partial<Claim> & Pick<CheckOptions, "messages">): Promise<ClaimAnswer>;
}

const LOCAL_CALLS = ["customer", "draft", "prove", "eval", "compare", "report"];

export function openRemote(options: RemoteOptions): RemoteDonewhen {
  const { patience = {} } = validOptions("open with a url", options, ["url", "token", "patience"]);
  const waits = Object.values(validOptions("patience", patience, ["outage", "verdict"]));
  if (waits.some((millis = 0) => !Number.isSafeInteger(millis) || millis < 0)) {
    throw new DonewhenError("usage", "patience takes whole milliseconds, as in { verdict: 60000 }.");
  }
  const runs = remoteRuns(options, patience);
  const calls = trackCalls(() => {});
  const refusal = (name: string) => () =>
    Promise.reject(new DonewhenError("usage", `A service has no ${name}. Open a home for it: open({ home }).`));

  return {
    ...Object.fromEntries(LOCAL_CALLS.map((name) => [name, refusal(name)])),
    // The cast is safe because a service gives every run a token.
    ...(runCalls(runs, calls, [...SEAL_OPTIONS, "agent", "idempotencyKey"]) as Omit<RemoteDonewhen, "claim">),
    claim: (id, given = {}) =>
      calls.call(async () => {
        const { status, ...words } = validOptions("claim", given, ["status", "message", "messages"]);
        const said = await withLog({ claim: status, ...words });
        return (await (await runs.agent({ id })).claim({ ...said, status: said.claim ?? "done" })) as ClaimAnswer;
      }),
  };
}
