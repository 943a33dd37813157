import { existsSync } from "node:fs";
import { type Contract, scoreOf } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { within } from "../io/index.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import type { Home } from "../store/index.ts";
import type { LaunchedCustomer } from "./agent/customer-line.ts";
import type { Launch } from "./agent/launch.ts";
import { checkRun, judgeClaim, recordFault } from "./check.ts";
import { admitClaim, storableClaim } from "./claim.ts";
import { attemptsUsed, everyRun, isReopened, type RunHistory, readHistory } from "./history.ts";
import type { MachineLaunchable } from "./machine/launch.ts";
import { keptWork, refuseSetup } from "./machine/live.ts";
import { contextOf } from "./observe/observe-run.ts";
import { exportReceipt, sealedText } from "./receipts.ts";
import { reviewRun } from "./review.ts";
import type { AgentRun, ClaimingWay, LaunchableRun, Runs, SealRequest } from "./runs.ts";
import type { CustomerReply } from "./score/customer-request.ts";
import type { Run, SealOptions } from "./seal/seal.ts";
import { isJudged, runState, standingOf, termsOf } from "./state.ts";
import { isListed, shownRun, summarise } from "./summary.ts";

/** The runs of a home. Their claims are judged in this process. */
export function localRuns(home: Home): Runs {
  const { ledger } = home;
  return {
    async load(input) {
      // A check needs neither the YAML parser nor the code of a seal.
      const { sealLoaded } = await import("./seal/seal.ts");
      const { loadContract } = await import("../io/load-contract.ts");
      const loaded = await loadContract(input);
      const seal = (request: SealRequest): Promise<Run> => sealLoaded(home, loaded, request);
      return {
        ...loaded,
        seal,
        async sealForLaunch(request, launch) {
          const granted = (await import("./agent/agent-env.ts")).withAgentEnv(loaded, launch.passes);
          if (granted.contract.machine !== undefined) return machineLaunchable(home, granted, request, launch, true);
          refuseSetup(launch.setup, granted.contract);
          return launchable(home, await sealLoaded(home, granted, request), launch);
        },
      };
    },
    check: (run, request) => checkRun(home, run, request),
    turn: async (run, request) => (await import("./turn/turn.ts")).takeTurn(home, run, request, { by: "owner" }),
    review: (run, review, onProgress) => reviewRun(home, run, review, onProgress),
    async result(run) {
      const history = await readHistory(ledger, run);
      if (isReopened(history) && isJudged(history)) return checkRun(home, run, {});
      const result = history.standing?.body;
      return result !== undefined && isJudged(history) ? result : judgeClaim(home, run, {});
    },
    agent: ({ id }, way = {}) => localAgent(home, id, way),
    async *list(filter) {
      for await (const history of everyRun(ledger)) {
        const run = summarise(history);
        if (isListed(run, filter)) yield run;
      }
    },
    async show(run) {
      const shown = shownRun(await readHistory(ledger, run));
      return existsSync(keptWork(home, run)) ? { ...shown, work: keptWork(home, run) } : shown;
    },
    receipt: (run, options) => exportReceipt(ledger, run, options),
    subject: async (run) => sealedText(run, (await readHistory(ledger, run)).seal.body),
    async keys() {
      const { id, pem } = home.keys.currentKey();
      const earlier = home.keys.publicKeys().flatMap((key) => (key.id === id ? [] : { id: key.id, pem: key.pem }));
      return { id, pem, earlier };
    },
  };
}

export async function launchable(home: Home, run: Run, launch: Launch): Promise<LaunchableRun> {
  const { confineAgent } = await import("./agent/confine.ts");
  const history = await readHistory(home.ledger, run.id);
  const context = contextOf(home, history);
  const confinement = await confineAgent(context, history.seal.body, launch);
  const isolation = confinement.sandbox.kind === "none" ? "none" : "sandbox";
  return { run, confinement, isolation, customer: customerOf(home, run.id, context.contract) };
}

/** Seals a run on the contract's machine. `keepsWork` saves its `workdir` in the home. */
export async function machineLaunchable(
  home: Home,
  loaded: LoadedContract,
  options: SealOptions,
  launch: Launch,
  keepsWork: boolean,
): Promise<MachineLaunchable> {
  const { launchableOnMachine } = await import("./machine/launch.ts");
  const ready = await launchableOnMachine(home, loaded, options, launch, keepsWork);
  return { ...ready, customer: customerOf(home, ready.run.id, loaded.contract) };
}

export function customerOf(home: Home, id: string, contract: Contract): LaunchedCustomer {
  return {
    contact: scoreOf(contract) && ((request) => contact(home, id, request)),
    say: contract.user && (async (...said) => (await import("./customer/say.ts")).sayToCustomer(home, id, ...said)),
  };
}

async function localAgent(home: Home, id: string, { via, isolation, onProgress }: ClaimingWay): Promise<AgentRun> {
  const read = (): Promise<RunHistory> => readHistory(home.ledger, id);
  const sealed = await read();
  const { contract } = contextOf(home, sealed);
  if (sealed.served !== undefined) {
    throw new DonewhenError("usage", `${id} belongs to a service. Set DONEWHEN_URL, and DONEWHEN_TOKEN to its token.`);
  }
  if (via === "mcp" && contract.requiresIsolation) {
    const message = "This contract requires isolation, and this server shares the agent's account. Use donewhen run.";
    throw new DonewhenError("isolation_unavailable", message);
  }
  const terms = termsOf(contract, via);
  let judging: Promise<unknown> | undefined;

  /**
   * Judges the pending claim, unless this process is doing so already. It also resumes a check that was interrupted.
   */
  async function awaitVerdict(millis: number | undefined): Promise<void> {
    if (judging === undefined && isJudged(await read())) return;
    judging ??= judgeClaim(home, id, { onProgress })
      .catch((fault: unknown) => (via === undefined ? Promise.reject(fault) : recordFault(home, id, contract, fault)))
      .finally(() => {
        judging = undefined;
      });
    await within(millis, judging, undefined);
  }

  async function standing(): ReturnType<AgentRun["standing"]> {
    return { ...standingOf(await read(), terms, Date.now()), task: sealed.seal.body.task };
  }

  const customer: AgentRun["customer"] = async (request) => {
    const history = await read();
    if (attemptsUsed(history) > 0 && runState(history, terms, Date.now()).attemptsLeft <= 0)
      throw new DonewhenError("run_closed", `${id} is over, and the customer has gone.`);
    return contact(home, id, request);
  };

  return {
    customer: scoreOf(contract) && customer,
    say: customerOf(home, id, contract).say,
    async turn(options) {
      const { answerOf, takeTurn } = await import("./turn/turn.ts");
      return answerOf(await takeTurn(home, id, options, { by: "agent", via }));
    },
    idle: async () => void (await judging?.catch(() => {})),
    async standing(millis) {
      if (millis > 0) await awaitVerdict(millis);
      return standing();
    },
    async claim(account, millis) {
      const claim = {
        ...(await storableClaim(home, contract, await read(), account)),
        stopped: account.stopped,
        via,
        isolation: isolation === "none" ? undefined : isolation,
      };
      const admit = () =>
        home.ledger.transaction(async (ledger) => admitClaim(ledger, await readHistory(ledger, id), terms, claim));
      while ((await admit()) === "wait") {
        await awaitVerdict(millis);
        if (judging !== undefined)
          throw new DonewhenError("claim_pending", `${id} is still being judged on an earlier claim.`);
      }
      await awaitVerdict(millis);
      return standing();
    },
  };
}

async function contact(home: Home, id: string, request: unknown): Promise<CustomerReply> {
  const { contactCustomer } = await import("./score/contact.ts");
  return contactCustomer(home, id, request);
}
