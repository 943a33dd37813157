import { existsSync, mkdtempSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { resolveParams } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type { Claim, Observation } from "../core/judge/index.ts";
import type { Fields } from "../core/values/index.ts";
import type { RunContext } from "../observe/index.ts";
import {
  type AgentRun,
  type AttemptEnd,
  activatedInCopy,
  type Confinement,
  confineAgent,
  contextOf,
  customerOf,
  fileWithOwnPath,
  guardAgent,
  hasJournal,
  latestEvidence,
  launchAgent,
  localRuns,
  type ObservedRun,
  observeRun,
  onMachine,
  outsideSources,
  paramVariables,
  type Result,
  type Run,
  readHistory,
  runReset,
  type Seal,
  type SealedFiles,
  sealCopy,
  sealedFilesOf,
  servicesOf,
  watchOriginal,
  withoutOwnersKeys,
  withWorkspaceCopy,
  workspaceOf,
} from "../run/index.ts";
import {
  chooseSandbox,
  clearPath,
  grantedVariables,
  isWithin,
  type Mount,
  movedMounts,
  UNSANDBOXED,
} from "../sandbox/index.ts";
import { withVariables } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import type { DryRunPlan, Worker } from "./dry-run-plan.ts";
import { type ReferenceMachine, startReferenceMachine } from "./machine-dry-run.ts";

/** One sealed run on a copy of the workspace or on a machine, in a home that is thrown away. */
export interface DryRun {
  readonly run: Run;
  readonly context: RunContext;
  /** The workspace that was copied. */
  readonly original: string;
  readonly files: SealedFiles;
  readonly warnings: readonly string[];
  work(worker: Worker): Promise<Claim>;
  /** Judges as `check` does, with the contract's waits. */
  check(claim: Claim): Promise<Result>;
  /** What the last check was judged from. */
  evidence(): Promise<Observation>;
  /** Reads once, under the run's parameters or others. The snapshots last as long as the dry run. */
  observe(params?: Fields): Promise<ObservedRun>;
  withScratch<T>(work: (folder: string) => Promise<T>): Promise<T>;
  /** Gives `work` the context in which commands find the present state. */
  read<T>(work: (context: RunContext, scratch: string) => Promise<T>): Promise<T>;
  readonly machine?: ReferenceMachine;
}

interface Job extends Setting {
  readonly home: Home;
  readonly run: Run;
  readonly context: RunContext;
  readonly seal: Seal;
  readonly warnings: string[];
}

const FIRST_ATTEMPT = { attempt: 1, feedback: "" };

/** `repeat` counts from 1. */
export function withDryRun<T>(plan: DryRunPlan, repeat: number, use: (dryRun: DryRun) => Promise<T>): Promise<T> {
  const { owner, loaded, options } = plan;
  const original = workspaceOf(loaded, options.workspace);
  const env = { DONEWHEN_REPEAT: String(repeat), DONEWHEN_SLOT: "1" };
  const inOwnHome = (seal: (home: Home, releases: Setting["releases"]) => Promise<Sealed>): Promise<T> =>
    owner.withScratch(async (scratch) => {
      const home = await owner.temporary(join(scratch, "home"));
      const releases: Setting["releases"] = [];
      try {
        const { run, machine } = await seal(home, releases);
        return await use(await dryRunOf(home, run, { ...plan, original, env, releases, machine }));
      } finally {
        for (const release of releases) await release();
        await home.close();
      }
    });
  const inCopy = (copy: string): Promise<T> =>
    inOwnHome(async (home) => ({
      run: await sealCopy(home, loaded, { ...options, allowAlreadyDone: true }, { copy, original }),
    }));
  return withVariables(env, async () => {
    const neighbours = await prepareSources(plan, original);
    if (loaded.contract.machine === undefined)
      return withWorkspaceCopy(owner, loaded, original, inCopy, { neighbours });
    return inOwnHome(async (home, releases) => {
      const machine = await startReferenceMachine(home, plan, env);
      releases.push(machine.end);
      return { run: machine.run, machine };
    });
  });
}

type Sealed = Pick<DryRun, "run" | "machine">;

interface Setting extends DryRunPlan {
  readonly original: string;
  readonly env: Readonly<Record<string, string>>;
  /** Each ends what a worker has left running, which must answer for as long as its work is observed. */
  readonly releases: (() => Promise<void>)[];
  readonly machine?: ReferenceMachine;
}

async function dryRunOf(home: Home, run: Run, setting: Setting): Promise<DryRun> {
  const { original, options } = setting;
  const history = await readHistory(home.ledger, run.id);
  const context = contextOf(home, history, options.onProgress);
  const warnings = [...run.warnings, ...(setting.machine?.warnings ?? [])];
  const observe = (params = context.params): Promise<ObservedRun> =>
    onMachine(home, { ...context, params }, (seen) =>
      observeRun(home, seen, history, mkdtempSync(join(home.scratch, "read-"))),
    );
  return {
    run,
    context,
    original,
    files: sealedFilesOf(home, history.seal.body, mkdtempSync(join(home.scratch, "sealed-"))),
    warnings,
    work: (worker) => runWorker(worker, { ...setting, home, run, context, seal: history.seal.body, warnings }),
    async check(claim) {
      const runs = localRuns(home);
      await (await runs.agent(run)).claim(claim);
      return runs.result(run.id);
    },
    evidence: async () => (await latestEvidence(home.ledger, run.id)) ?? (await observe()).observed,
    observe,
    withScratch: (work) => home.withScratch(work),
    read: (work) => onMachine(home, context, work),
    machine: setting.machine,
  };
}

/** Puts back the sources that a copy of the workspace does not hold, and gives the relative paths that lead to them. */
async function prepareSources({ loaded, options, isRepeated }: DryRunPlan, workspace: string): Promise<string[]> {
  const params = resolveParams(loaded.contract, options.params ?? {}, options.variant);
  const outside = outsideSources(loaded.contract, params, workspace);
  const { reset, onOutput: output } = options;
  if (reset !== undefined) {
    await withVariables(paramVariables(params), () => runReset(reset, { output }));
  } else if (isRepeated && outside[0] !== undefined) {
    const { name, at } = outside[0].source;
    const fault = `the source ${name} is not in a copy of the workspace, so each run would start from what the last left`;
    const advice =
      "Give --reset with a command that puts it back, or name a file by a relative path inside the workspace";
    throw new DonewhenError("usage", `${loaded.locate(at)}: ${fault}. ${advice}.`);
  }
  return outside.flatMap(({ path }) => path ?? []);
}

/** Gives a good run or a reference its one attempt. */
async function runWorker(worker: Worker, job: Job): Promise<Claim> {
  const agent = await localRuns(job.home).agent(job.run);
  const { isFinal, release, ...claim } = await (typeof worker === "function"
    ? watched(job, () => guardAgent({ ...job.run, ...FIRST_ATTEMPT }, worker, agent))
    : (job.machine?.work(agent) ?? launch(worker, job, agent)));
  if (release !== undefined) job.releases.push(release);
  if (!isFinal) return claim;
  const fault = claim.status === "timed_out" ? "ran past the contract's timeout" : "was interrupted";
  throw new DonewhenError("reference_failed", `The run ${fault}, so nothing can be learnt from it.`);
}

async function launch(words: readonly string[], job: Job, { turn }: AgentRun): Promise<AttemptEnd> {
  const { home, owner, run, context, seal, options } = job;
  const warn = (message: string): void => void job.warnings.push(message);
  const confinement = context.contract.requiresIsolation
    ? await confineAgent(context, seal, { warn, hide: [owner.path] })
    : await asOwner(job);
  const command = commandInCopy(words, job.original, run.workspace);
  const output = options.onOutput ?? ((): void => {});
  const customer = { ...customerOf(home, run.id, context.contract), turn };
  const start = (): Promise<AttemptEnd> =>
    launchAgent({ ...run, ...FIRST_ATTEMPT }, { command, env: job.env, output, warn }, confinement, customer);
  if (confinement.sandbox.kind === "none") return watched(job, start);
  // A mount leaves an empty file or folder in the copy, which is not the command's work.
  const stubs = movedMounts(confinement.mounts, confinement.workspace, run.workspace).filter(
    ({ path }) => !existsSync(path),
  );
  return start().finally(() => {
    for (const { path } of stubs) clearPath(run.workspace, relative(run.workspace, path));
  });
}

/**
 * The command is the owner's own, and may need their credentials, the parameters and the contract's folders. It gets a
 * sandbox only where the project holds its own path, to find the copy there.
 */
async function asOwner({ run, context, seal }: Job): Promise<Confinement> {
  const { mountedAt, contract, params } = context;
  const { tools = [], secrets = [] } = seal.premises ?? {};
  const env = {
    ...withoutOwnersKeys(process.env),
    ...grantedVariables(contract.sandbox.agent),
    ...paramVariables(params),
  } as Confinement["env"];
  const terms = { isJournaled: hasJournal(contract), services: servicesOf(context) };
  const found = fileWithOwnPath(context) === undefined ? undefined : await chooseSandbox(["bubblewrap"], { tools });
  if (mountedAt === undefined || found === undefined || "lack" in found) {
    return {
      sandbox: UNSANDBOXED,
      workspace: run.workspace,
      mounts: [],
      env: activatedInCopy(env, context),
      ...terms,
    };
  }
  const leftOut = secrets.filter((path) => isWithin(path, mountedAt)).map((path): Mount => ({ path, access: "read" }));
  const mounts: Mount[] = [{ path: mountedAt, access: "write", from: run.workspace }, ...leftOut];
  return { sandbox: found.sandbox, workspace: mountedAt, mounts, env, ...terms };
}

function watched({ context, owner, warnings }: Job, work: () => Promise<AttemptEnd>): Promise<AttemptEnd> {
  return watchOriginal({ ...context, home: owner.path }, (message) => warnings.push(message), work);
}

/** A command as it must be spelt in a copy: paths into the workspace follow it, and paths out of it stay put. */
function commandInCopy(command: readonly string[], workspace: string, copy: string): string[] {
  return command.map((word) => {
    const path = resolve(workspace, word);
    if (!(isAbsolute(word) || /^\.\.[/\\]/.test(word)) || !existsSync(path)) return word;
    // What the copy leaves out, such as the contract's hidden folder, is still found where it is.
    const moved = join(copy, relative(workspace, path));
    return isWithin(path, workspace) && existsSync(moved) ? moved : path;
  });
}
