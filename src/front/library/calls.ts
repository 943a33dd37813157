import { codedError, DonewhenError, validOptions } from "../../core/errors.ts";
import type { Review } from "../../core/judge/index.ts";
import type { Envelope } from "../../core/receipt/index.ts";
import {
  type Agent,
  attemptUntilDone,
  type CheckOptions,
  type ExportOptions,
  guardAgent,
  type Result,
  type Run,
  type Runs,
  type SealOptions,
  TURN_OPTIONS,
  type TurnOptions,
  type TurnResult,
} from "../../run/index.ts";
import type { ContractInput } from "./contract.ts";

/** The calls that a home and a service both answer. */
export interface RunCalls {
  /** Freezes a contract (a file's path, or an object) and the state before. */
  seal(contract: ContractInput, options?: SealOptions): Promise<Run>;
  /** Judges a run now. It may be repeated: each verdict is kept, and the latest stands. */
  check(run: string, options?: CheckOptions): Promise<Result>;
  /** Judges a conversation so far, before its last reply goes out. It is no claim, and gives no verdict. */
  turn(run: string, options?: TurnOptions): Promise<TurnResult>;
  /** Answers a `review` check of the latest attempt, and judges the run again. */
  review(run: string, answer: Review): Promise<Result>;
  /** Seals, lets `agent` work, and checks. */
  guard<Value>(contract: ContractInput, options: SealOptions, agent: Agent<Value>): Promise<Guarded<Value>>;
  /** The signed receipt of a run's latest verdict, of an earlier one, or of its seal. */
  receipt(run: string, options?: ExportOptions): Promise<Envelope>;
  /** The key that verifies new receipts, as PEM text. */
  publicKey(): Promise<string>;
  /** Waits for seals and checks under way. */
  close(): Promise<void>;
}

/** A result, and how the agent's last attempt ended. Neither field is printed or serialised with the result. */
export interface Guarded<Value> extends Result {
  /** What the agent returned. Undefined if it threw, or ran out of time. */
  readonly value: Awaited<Value> | undefined;
  /** What it threw. */
  readonly error: unknown;
}

export interface Calls {
  /** Runs `work` so that `close` waits for it, and turns whatever it throws into a `DonewhenError`. */
  call<T>(work: () => Promise<T>): Promise<T>;
  /** Refuses further calls, and waits for those under way. */
  close(): Promise<void>;
}

export const SEAL_OPTIONS = ["params", "workspace", "variant", "level", "allowAlreadyDone", "onProgress"];
const CHECK_OPTIONS = ["claim", "message", "checks", "log", "messages", "onProgress"];

export function runCalls(runs: Runs, { call, close }: Calls, sealOptions: readonly string[]): RunCalls {
  const seal = (name: string, contract: string | object, given: SealOptions): Promise<Run> =>
    call(async () => {
      validOptions(name, given, sealOptions);
      return (await runs.load(contract)).seal(given);
    });
  return {
    seal: (contract, given = {}) => seal("seal", contract, given),
    check: (run, given = {}) =>
      call(() => {
        if (typeof run !== "string") throw new DonewhenError("usage", "check takes a run's id, as in check(run.id).");
        return runs.check(run, validOptions("check", given, CHECK_OPTIONS));
      }),
    turn: (run, given = {}) =>
      call(() => {
        if (typeof run !== "string") throw new DonewhenError("usage", "turn takes a run's id, as in turn(run.id).");
        return runs.turn(run, validOptions("turn", given, TURN_OPTIONS));
      }),
    review: (run, given) => call(() => runs.review(run, validReview(given))),
    async guard(contract, given, agent) {
      requireAgent(agent);
      const run = await seal("guard", contract, given ?? {});
      const options = { track: call, onProgress: given?.onProgress };
      const { watched, withEnding } = watchEnding(agent);
      return withEnding(
        await attemptUntilDone(
          runs,
          run,
          (attempt, channels) => guardAgent({ ...run, ...attempt }, watched, channels),
          options,
        ),
      );
    },
    receipt: (run, given = {}) => call(() => runs.receipt(run, validOptions("receipt", given, ["seal", "verdict"]))),
    publicKey: () => call(async () => (await runs.keys()).pem),
    close,
  };
}

function watchEnding<Value>(agent: Agent<Value>): { watched: Agent; withEnding(result: Result): Guarded<Value> } {
  let ending: { value?: Awaited<Value>; error?: unknown } = {};
  return {
    async watched(run) {
      ending = {};
      try {
        const value = await agent(run);
        if (!run.signal.aborted) ending = { value };
        return value;
      } catch (error) {
        if (!run.signal.aborted) ending = { error };
        throw error;
      }
    },
    // Not enumerable: programs log and store results, and an SDK's answer may be huge, circular or private.
    withEnding: (result) =>
      Object.defineProperties(
        { ...result },
        { value: { value: ending.value }, error: { value: ending.error } },
      ) as Guarded<Value>,
  };
}

export function trackCalls(release: () => Promise<void> | void): Calls {
  const pending = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;
  return {
    async call(work) {
      if (closing !== undefined) throw new DonewhenError("closed", "This donewhen is closed. Call open() again.");
      const result = work();
      pending.add(result);
      try {
        return await result;
      } catch (error) {
        throw codedError(error);
      } finally {
        pending.delete(result);
      }
    },
    close() {
      closing ??= Promise.allSettled(pending).then(release);
      return closing;
    },
  };
}

function validReview(given: Review): Review {
  if (typeof validOptions("review", given, ["check", "accepted", "reason", "by"]).accepted === "boolean") return given;
  throw new DonewhenError("usage", "review needs accepted: true or false.");
}

function requireAgent(agent: unknown): void {
  if (typeof agent !== "function") throw new DonewhenError("usage", "guard takes a contract, options and a function.");
}
