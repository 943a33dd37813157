import { codedError, DonewhenError, messageOf } from "../core/errors.ts";
import { type Fields, parseJson } from "../core/values/index.ts";
import {
  attemptUntilDone,
  checkRun,
  contextOf,
  guardAgent,
  type Launch,
  launchable,
  localRuns,
  machineLaunchable,
  paramVariables,
  type Run,
  readHistory,
  runAgent,
  runReset,
  type SealOptions,
  sealCopy,
  watchOriginal,
  withSolution,
  withWorkspaceCopy,
} from "../run/index.ts";
import { withVariables } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import { type Cell, type End, recordEval, type Start } from "./history.ts";
import type { EvalOptions } from "./options.ts";
import { outsideOf, type PlannedTask } from "./plan.ts";

/** What the runs of one session of an eval share. */
export interface EvalSession {
  readonly id: string;
  readonly home: Home;
  readonly options: EvalOptions & Required<Pick<EvalOptions, "warn">>;
  /** Every contract of the eval and their folders: one task's contract often gives another's away. */
  readonly secrets: readonly string[];
  /** When the eval was interrupted, if it was. */
  stoppedAt(): Promise<string> | undefined;
}

type Variables = Readonly<Record<string, string>>;

interface Salvage extends Start {
  readonly stoppedAt?: string;
  /** The record is still as the agent left it. */
  readonly isIntact: boolean;
}

/** One run in a fresh copy of the workspace. Gives nothing for a run that an interrupt cut short. */
export async function runCell(
  session: EvalSession,
  planned: PlannedTask,
  cell: Cell,
  slot: number,
): Promise<End | undefined> {
  const { home, options, secrets } = session;
  const variables = { DONEWHEN_EVAL: session.id, DONEWHEN_REPEAT: String(cell.repeat), DONEWHEN_SLOT: String(slot) };
  return withVariables(variables, async () => {
    try {
      if (options.reset !== undefined) await reset(options.reset, planned, variables, options);
      if (planned.loaded.contract.machine !== undefined) return await runOnMachine(session, planned, cell, variables);
      const agentsFiles = commandOf(options).filter((word) => /^\.\.[/\\]/.test(word));
      const neighbours = [...outsideOf(planned).flatMap(({ path }) => path ?? []), ...agentsFiles];
      const work = (copy: string): Promise<End | undefined> => sealAndRun(session, planned, cell, copy, variables);
      return await withWorkspaceCopy(home, planned.loaded, planned.workspace, work, { secrets, neighbours });
    } catch (error) {
      return session.stoppedAt() === undefined ? { ...cell, error: obstacle(error) } : undefined;
    }
  });
}

function reset(command: string, { task }: PlannedTask, variables: Variables, options: EvalOptions): Promise<void> {
  const named = paramVariables(parseJson(task.params) as Fields);
  return withVariables({ ...variables, ...named, DONEWHEN_CONTRACT: task.contract }, () => runReset(command, options));
}

async function sealAndRun(
  session: EvalSession,
  planned: PlannedTask,
  cell: Cell,
  copy: string,
  variables: Variables,
): Promise<End | undefined> {
  const { home, options } = session;
  options.signal?.throwIfAborted();
  const run = await sealCopy(home, planned.loaded, sealOptions(session, planned), {
    copy,
    original: planned.workspace,
  });
  return recordWork(session, cell, run, true, () => work(session, run, variables));
}

/** The machine has the copy. Its work is kept only where a person will have to look at it. */
async function runOnMachine(
  session: EvalSession,
  planned: PlannedTask,
  cell: Cell,
  variables: Variables,
): Promise<End | undefined> {
  const { home, options } = session;
  const { loaded, workspace } = planned;
  options.signal?.throwIfAborted();
  const given = launchOf(session, variables);
  const launch = options.agent === "solution" ? withSolution(loaded, given) : given;
  const isReviewed = loaded.contract.done.some(({ kind }) => kind === "review");
  const sealing = { ...sealOptions(session, planned), workspace };
  const ready = await machineLaunchable(home, loaded, sealing, launch, isReviewed).catch(blameImage);
  const start = async (): Promise<unknown> => {
    options.signal?.throwIfAborted();
    return runAgent(localRuns(home), ready, launch).catch(async (error: unknown) => {
      // An agent that removes its own program must not get its failed attempt left out of the figures.
      if ((await readHistory(home.ledger, ready.run.id)).claims.length > 0) throw error;
      return blameImage(error);
    });
  };
  return recordWork(session, cell, ready.run, false, start).finally(ready.end);
}

/** Each task has its own image, so a program that one lacks is no reason to end the eval. */
function blameImage(error: unknown): never {
  if (codedError(error).code !== "agent_not_found") throw error;
  throw new DonewhenError("machine_unavailable", messageOf(error));
}

function sealOptions({ options }: EvalSession, { task, given }: PlannedTask): SealOptions {
  return { params: given, variant: task.variant, level: task.level, allowAlreadyDone: options.allowAlreadyDone };
}

function launchOf({ options, secrets }: EvalSession, env: Variables): Launch {
  const command = commandOf(options);
  const { agentSetup: setup, warn, output = (): void => {} } = options;
  return { command, setup, env, hide: secrets, output, warn, onRetry: () => options.signal?.throwIfAborted() };
}

function commandOf({ agent }: EvalOptions): readonly string[] {
  return typeof agent === "object" ? agent : [];
}

/** `staysIntact` is false where what the agent left is gone once `work` has ended. */
async function recordWork(
  session: EvalSession,
  cell: Cell,
  run: Run,
  staysIntact: boolean,
  work: () => Promise<unknown>,
): Promise<End | undefined> {
  const { id, home, options } = session;
  for (const warning of run.warnings) options.warn(warning);
  const start = { ...cell, run: run.id, attempts: run.attempts };
  await recordEval(home.ledger, id, "eval_start", start);

  const error = await work().then(
    () => undefined,
    (thrown: unknown) => (options.signal?.aborted ? undefined : obstacle(thrown)),
  );
  const stoppedAt = await session.stoppedAt();
  if (stoppedAt !== undefined) return salvageRun(home, { ...start, stoppedAt, isIntact: staysIntact });
  if (error !== undefined) return { ...cell, run: run.id, error };
  return { ...cell, run: run.id, verdicts: (await readHistory(home.ledger, run.id)).verdicts.length };
}

async function work(session: EvalSession, run: Run, env: Variables): Promise<unknown> {
  const { home, options } = session;
  const { agent, warn } = options;
  const unlessStopped = (): void => options.signal?.throwIfAborted();
  unlessStopped();
  const runs = localRuns(home);
  const context = contextOf(home, await readHistory(home.ledger, run.id));
  if (typeof agent !== "function") {
    const launch = launchOf(session, env);
    const ready = await launchable(home, run, launch);
    const start = (): Promise<unknown> => runAgent(runs, ready, launch);
    return ready.isolation === "none" ? watchOriginal(context, warn, start) : start();
  }
  const place = { repeat: Number(env.DONEWHEN_REPEAT), slot: Number(env.DONEWHEN_SLOT) };
  return watchOriginal(context, warn, () =>
    attemptUntilDone(runs, run, (attempt, channels) => {
      unlessStopped();
      return guardAgent({ ...run, ...attempt }, (given) => agent({ ...given, ...place }), channels);
    }),
  );
}

/** What kept one run from a verdict. A fault that every other run would meet too ends the eval instead. */
function obstacle(error: unknown): NonNullable<End["error"]> {
  const { code } = codedError(error);
  if (["agent_not_found", "home_unusable", "ledger_damaged"].includes(code)) throw error;
  return { code, message: messageOf(error) };
}

/** Ends a run that was cut off, if its agent had finished. Otherwise it says nothing of the agent, and is run again. */
export async function salvageRun(home: Home, salvage: Salvage): Promise<End | undefined> {
  const { task, repeat, run, attempts, stoppedAt, isIntact } = salvage;
  const isLate = ({ at }: { at: string }): boolean => stoppedAt !== undefined && at >= stoppedAt;
  const history = await readHistory(home.ledger, run);
  const claims = history.claims.filter(({ body }) => body.by === "agent");
  const claim = claims.at(-1);
  if (claim === undefined || (isLate(claim) && claim.body.status === "crashed")) return undefined;

  // An interrupt also reaches the commands that a check runs, so only a green that follows it can be trusted.
  const index = history.verdicts.findIndex(
    (verdict) => verdict.body.attempt === claims.length && (!isLate(verdict) || verdict.body.verdict === "done"),
  );
  const canCheck = isIntact && !history.pruned;
  const result = history.verdicts[index]?.body ?? (canCheck ? await checkRun(home, run, {}) : undefined);
  if (result === undefined) return undefined;
  const hadMoreTries = result.verdict === "not_done" && result.incidents.length === 0 && claims.length < attempts;
  return hadMoreTries ? undefined : { task, repeat, run, verdicts: (index < 0 ? history.verdicts.length : index) + 1 };
}
