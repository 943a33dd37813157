import type { Review } from "../core/judge/index.ts";
import type { Envelope } from "../core/receipt/index.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import type { Account } from "./agent/account.ts";
import type { Confinement } from "./agent/confine.ts";
import type { LaunchedCustomer, Say } from "./agent/customer-line.ts";
import type { Launch } from "./agent/launch.ts";
import type { CheckOptions, CheckRequest } from "./check.ts";
import type { RecordedClaim } from "./history.ts";
import type { ExportOptions } from "./receipts.ts";
import type { Isolation, Result } from "./result.ts";
import type { CustomerReply, CustomerRequest } from "./score/customer-request.ts";
import type { LateSealOptions, Run } from "./seal/seal.ts";
import type { Standing } from "./state.ts";
import type { RunListFilter, RunSummary, ShownRun } from "./summary.ts";
import type { TurnAnswer, TurnRequest, TurnResult } from "./turn/turn.ts";

/** The runs of a home or of a service. A front end chooses one when it starts, and does not ask again which it has. */
export interface Runs {
  /** Of a service: its address, and the one run that the caller may claim if it holds a run's token. */
  readonly service?: { readonly url: string; readonly ownRun?: string };
  /** A contract is a path or an object, and on a service also the name of a stored one. */
  load(contract: string | object): Promise<SealableContract>;
  /** The owner's check, which uses no attempt. */
  check(run: string, request: CheckRequest): Promise<Result>;
  /** The owner's turn, which shows its problems. */
  turn(run: string, request: TurnRequest): Promise<TurnResult>;
  review(run: string, review: Review, onProgress?: CheckOptions["onProgress"]): Promise<Result>;
  /** The latest result, once no newer one is on its way. */
  result(run: string): Promise<Result>;
  /** The agent's side of a run: its task, its standing and its claims. */
  agent(run: Pick<SealedRun, "id" | "token">, way?: ClaimingWay): Promise<AgentRun>;
  /** Newest first. */
  list(filter: RunListFilter): AsyncIterable<RunSummary>;
  show(run: string): Promise<ShownRun>;
  receipt(run: string, options: ExportOptions): Promise<Envelope>;
  /** The bytes that the run's receipts are about. */
  subject(run: string): Promise<string>;
  keys(): Promise<PublicKeyText & { readonly earlier: readonly PublicKeyText[] }>;
}

export interface SealableContract extends LoadedContract {
  seal(request: SealRequest): Promise<SealedRun>;
  /** Seals for an agent that donewhen is about to start here. */
  sealForLaunch(request: SealRequest, launch: Launch): Promise<LaunchableRun>;
}

/** `agent`, `idempotencyKey` and `attempts` matter only to a service. */
export interface SealRequest extends LateSealOptions {
  /** Your name for the agent, by which the service groups its runs. */
  readonly agent?: string;
  /** A seal that repeats an earlier one's key gets that one's run. */
  readonly idempotencyKey?: string;
  /** Where the contract sets no `attempts`. */
  readonly defaultAttempts?: number;
}

export interface SealedRun extends Run {
  /** From a service, for the agent. It can only take this run's turns and claim it. */
  readonly token?: string;
}

export interface LaunchableRun {
  readonly run: SealedRun;
  readonly confinement: Confinement;
  readonly isolation: Isolation;
  /** More variables for the agent. */
  readonly env?: Launch["env"];
  readonly customer: LaunchedCustomer;
  /** Removes the run's machine. `runAgent` calls it. */
  readonly end?: () => Promise<void>;
}

export interface ClaimingWay extends Pick<RecordedClaim, "via" | "isolation">, Pick<CheckOptions, "onProgress"> {}

/** One run as its agent may know it. Each call waits up to `millis` for a verdict that is on its way. */
export interface AgentRun {
  /** The agent's claim is judged only after its process has ended. */
  readonly judgesOnExit?: boolean;
  /** Absent where the run has no score. */
  readonly customer?: (request: CustomerRequest) => Promise<CustomerReply>;
  /** Absent where the contract has no `user`. */
  readonly say?: Say;
  standing(millis: number): Promise<Standing & { readonly task: string }>;
  /** Without `millis` it waits for the verdict. */
  claim(claim: Account, millis?: number): Promise<Standing>;
  turn(request: TurnRequest): Promise<TurnAnswer>;
  /** Resolves when this process is judging no claim. */
  idle?(): Promise<void>;
}

export interface PublicKeyText {
  readonly id: string;
  readonly pem: string;
}
