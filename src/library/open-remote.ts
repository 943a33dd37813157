import { attemptRemote } from "../client/attempt-remote.ts";
import { checkRemote, reviewRemote } from "../client/check-remote.ts";
import { type ClaimAnswer, claimRemote } from "../client/claim-remote.ts";
import { keysRemote, receiptRemote } from "../client/read-remote.ts";
import { type RemoteRun, type RemoteSealOptions, sealRemote, storedVersion } from "../client/seal-remote.ts";
import { type Address, type Patience, ServiceLink } from "../client/service-link.ts";
import { DonewhenError } from "../errors/donewhen-error.ts";
import type { Claim } from "../judge/evidence.ts";
import { type Agent, guardAgent } from "../runs/agent/guard.ts";
import type { Result } from "../runs/result.ts";
import { trackCalls } from "./calls.ts";
import { CHECK_OPTIONS, known, knownReview, requireAgent, SEAL_OPTIONS } from "./known-options.ts";
import type { Donewhen } from "./open.ts";

export interface RemoteOptions extends Address {
  readonly patience?: Patience;
}

export type RemoteAgent = (run: Parameters<Agent>[0] & RemoteRun) => unknown;

/** The same calls, answered by a service. A contract is the name of a stored one, or a path or an object to store. */
export interface RemoteDonewhen extends Pick<Donewhen, "check" | "review" | "receipt" | "publicKey" | "close"> {
  seal(contract: string | object, options?: RemoteSealOptions): Promise<RemoteRun>;
  guard(contract: string | object, options: RemoteSealOptions, agent: RemoteAgent): Promise<Result>;
  /** For an agent, which opens with its run's token: says how the work ended. Default: `done`. */
  claim(run: string, claim?: Partial<Claim>): Promise<ClaimAnswer>;
}

const REMOTE_SEAL_OPTIONS = [...SEAL_OPTIONS, "agent", "idempotencyKey"];
const LOCAL_CALLS = ["customer", "draft", "prove", "eval", "compare", "report"];

export function openRemote(options: RemoteOptions): RemoteDonewhen {
  const { patience = {} } = known("open with a url", options, ["url", "token", "patience"]);
  const waits = Object.values(known("patience", patience, ["outage", "verdict"]));
  if (waits.some((millis = 0) => !Number.isSafeInteger(millis) || millis < 0)) {
    throw new DonewhenError("usage", "patience takes whole milliseconds, as in { verdict: 60000 }.");
  }
  const [link, { call, close }] = [new ServiceLink(options, patience), trackCalls(() => {})];
  const seal = async (name: string, contract: string | object, given: RemoteSealOptions): Promise<RemoteRun> => {
    known(name, given, REMOTE_SEAL_OPTIONS);
    return sealRemote(link, await storedVersion(link, contract), given);
  };
  const refusal = (name: string) => () =>
    Promise.reject(new DonewhenError("usage", `A service has no ${name}. Open a home for it: open({ home }).`));

  return {
    ...Object.fromEntries(LOCAL_CALLS.map((name) => [name, refusal(name)])),
    seal: (contract, given = {}) => call(() => seal("seal", contract, given)),
    check: (run, given = {}) => call(() => checkRemote(link, run, known("check", given, CHECK_OPTIONS))),
    claim: (run, given = {}) =>
      call(() => {
        const { status = "done", message } = known("claim", given, ["status", "message"]);
        return claimRemote(link, run, { status, message });
      }),
    review: (run, given) => call(() => reviewRemote(link, run, knownReview(given))),
    async guard(contract, given, agent) {
      requireAgent(agent);
      const run = await call(() => seal("guard", contract, given ?? {}));
      return attemptRemote(link, run, (attempt) =>
        guardAgent({ ...run, ...attempt }, (briefed) => agent({ ...run, ...briefed })),
      );
    },
    receipt: (run, given = {}) => call(() => receiptRemote(link, run, known("receipt", given, ["seal", "verdict"]))),
    publicKey: () => call(async () => (await keysRemote(link)).pem),
    close,
  };
}
