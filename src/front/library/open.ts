import type { Draft, Proof, RehearsalOptions, Worker } from "../../authoring/index.ts";
import { DonewhenError, suggest, validOptions } from "../../core/errors.ts";
import type { Comparison, EvalOptions, EvalSummary, PeriodOptions } from "../../eval/index.ts";
import { type ReportFormat, RUN_FORMATS } from "../../report/index.ts";
import {
  type CustomerReply,
  type CustomerRequest,
  contactCustomer,
  localRuns,
  openHome,
  type SealOptions,
  sayToCustomer,
  type TalkingRun,
} from "../../run/index.ts";
import type { Home } from "../../store/index.ts";
import { type Calls, type RunCalls, runCalls, SEAL_OPTIONS, trackCalls } from "./calls.ts";
import type { ContractInput } from "./contract.ts";
import type { RemoteDonewhen, RemoteOptions } from "./remote.ts";

export interface OpenOptions {
  /** Where state lives. Default: `$DONEWHEN_HOME`, else the user's data folder. */
  readonly home?: string;
  /** An Ed25519 private key, as PEM text or a file's path. Default: `$DONEWHEN_SIGNING_KEY`, else the home's own. */
  readonly signingKey?: string;
  /** A PostgreSQL database that holds the ledger and the snapshots. Default: `$DONEWHEN_DATABASE_URL`. */
  readonly databaseUrl?: string;
}

/** A red verdict is a value. Misuse throws a `DonewhenError` with a stable `code`. */
export interface Donewhen extends RunCalls, Authoring, Evals {
  /** Freezes a contract (a file's path, or an object) and the state before. */
  seal(contract: ContractInput, options?: SealOptions): Promise<TalkingRun>;
  /** Deals with the scripted customer of a scored run, for its agent. */
  customer(run: string, request: CustomerRequest): Promise<CustomerReply>;
}

interface Authoring {
  /** Adds to a contract the checks that say what a good run did on a copy of the workspace. */
  draft(contract: ContractInput, options: RehearsalOptions, goodRun: Worker): Promise<Draft>;
  /** Tests a contract on copies of the workspace: untouched, after a reference, and after mutants of its work. */
  prove(contract: ContractInput, options?: RehearsalOptions, reference?: Worker): Promise<Proof>;
}

const DRY_RUN_OPTIONS = ["params", "workspace", "variant", "level", "repeat", "reset", "onOutput", "onProgress"];

export interface ReportOptions extends PeriodOptions {
  /** Default: text. */
  readonly format?: ReportFormat;
}

interface Evals {
  /** Runs an agent on contracts (files or folders) many times, each time in a fresh copy of the workspace. */
  eval(contracts: string | readonly string[], options: EvalOptions): Promise<EvalSummary>;
  /** Pairs two evals by task. */
  compare(first: string, second: string): Promise<Comparison>;
  /** The report of a run, an eval or an audit's JSON file, or without one of a period of the ledger. */
  report(subject?: string, options?: ReportOptions): Promise<string>;
}

const EVAL_OPTIONS = [
  ...["agent", "repeat", "jobs", "reset", "variants", "levels", "params", "workspace", "allowAlreadyDone"],
  ...["agentSetup", "agentEnv", "name", "resume", "signal", "onProgress", "output", "warn"],
];

export function open(options: RemoteOptions): Promise<RemoteDonewhen>;
export function open(options?: OpenOptions): Promise<Donewhen>;
export async function open(options: OpenOptions | RemoteOptions = {}): Promise<Donewhen | RemoteDonewhen> {
  // Tests for the key, not its value: `{ url: process.env.UNSET }` must fail, and not quietly open a local home.
  const isRemote = typeof options === "object" && options !== null && ("url" in options || "token" in options);
  return isRemote ? (await import("./remote.ts")).openRemote(options as RemoteOptions) : openLocal(options);
}

async function openLocal(options: OpenOptions): Promise<Donewhen> {
  const home = await openHome(
    validOptions("open", options, ["home", "signingKey", "databaseUrl"]).home,
    options.signingKey,
    options.databaseUrl,
  );
  const calls = trackCalls(() => home.close());
  const { call } = calls;
  const onRuns = runCalls(localRuns(home), calls, SEAL_OPTIONS);
  return {
    ...onRuns,
    async seal(contract, given) {
      const run = await onRuns.seal(contract, given);
      const say: TalkingRun["say"] = (text) => call(() => sayToCustomer(home, run.id, text));
      // Not enumerable, so that a run is still plain data to copy or to send to a worker.
      return Object.defineProperty(run, "say", { value: say }) as TalkingRun;
    },
    ...authoringOn(home, call),
    ...evalsOn(home, call),
    customer: (run, request) => call(() => contactCustomer(home, run, request)),
  };
}

function authoringOn(home: Home, call: Calls["call"]): Authoring {
  return {
    draft: (contract, given, goodRun) =>
      call(async () => {
        const { draftContract } = await import("../../authoring/index.ts");
        return draftContract(
          home,
          contract,
          validOptions("draft", given ?? {}, DRY_RUN_OPTIONS),
          workerOf("draft", goodRun),
        );
      }),
    prove: (contract, given, reference) =>
      call(async () => {
        const { proveContract } = await import("../../authoring/index.ts");
        const worker = reference === undefined ? undefined : workerOf("prove", reference);
        return proveContract(home, contract, validOptions("prove", given ?? {}, DRY_RUN_OPTIONS), worker);
      }),
  };
}

function workerOf(call: string, worker: Worker): Worker {
  const isCommand = Array.isArray(worker) && worker.length > 0 && worker.every((word) => typeof word === "string");
  if (isCommand || typeof worker === "function") return worker;
  throw new DonewhenError(
    "usage",
    `${call} takes a contract, options, and a function or a command such as ["node", "agent.js"].`,
  );
}

/** Each loads its code on first use, so that a program that only seals and checks starts quickly. */
function evalsOn(home: Home, call: Calls["call"]): Evals {
  return {
    eval: (contracts, options) =>
      call(async () => {
        const { runEval } = await import("../../eval/index.ts");
        const paths = [contracts].flat();
        if (paths.some((path) => typeof path !== "string")) {
          throw new DonewhenError("usage", "eval takes the paths of contracts, or of folders of them.");
        }
        return (await runEval(home, paths, validOptions("eval", options, EVAL_OPTIONS))).summary;
      }),
    compare: (first, second) =>
      call(async () => {
        if (typeof first !== "string" || typeof second !== "string") {
          throw new DonewhenError("usage", "compare takes two evals' ids, as in compare(before.eval, after.eval).");
        }
        const { compareEvals, loadEval } = await import("../../eval/index.ts");
        return compareEvals(await loadEval(home.ledger, first), await loadEval(home.ledger, second));
      }),
    report: (subject, options = {}) =>
      call(async () => {
        const { format = "text", ...period } = validOptions("report", options, [
          "format",
          "since",
          "until",
          "contract",
        ]);
        if (!RUN_FORMATS.includes(format)) {
          throw new DonewhenError("usage", `"${format}" is not a format.${suggest(String(format), RUN_FORMATS)}`);
        }
        if (subject !== undefined && typeof subject !== "string") {
          throw new DonewhenError("usage", "report takes an id first, or undefined for a period of the ledger.");
        }
        const { formatReport, loadReport } = await import("../../report/index.ts");
        return formatReport(await loadReport(home, subject, period, format), format);
      }),
  };
}
