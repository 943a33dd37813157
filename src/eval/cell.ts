import { codedError, messageOf } from "../core/errors.ts";
import { type Fields, parseJson } from "../core/values/index.ts";
import {
  attemptUntilDone,
  checkRun,
  contextOf,
  guardAgent,
  launchable,
  localRuns,
  paramVariables,
  type Run,
  readHistory,
  runAgent,
  runReset,
  sealCopy,
  watchOriginal,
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
      const agentsFiles =
        typeof options.agent === "function" ? [] : options.agent.filter((word) => /^\.\.[/\\]/.test(word));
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
  { task, loaded, given, workspace: original }: PlannedTask,
  cell: Cell,
  copy: string,
  variables: Variables,
): Promise<End | undefined> {
  const { id, home, options } = session;
  options.signal?.throwIfAborted();
  const { variant, level } = task;
  const { allowAlreadyDone } = options;
  const run = await sealCopy(home, loaded, { params: given, variant, level, allowAlreadyDone }, { copy, original });
  for (const warning of run.warnings) options.warn(warning);
  const start = { ...cell, run: run.id, attempts: run.attempts };
  await recordEval(home.ledger, id, "eval_start", start);

  const error = await work(session, run, variables).then(
    () => undefined,
    (thrown: unknown) => (options.signal?.aborted ? undefined : obstacle(thrown)),
  );
  const stoppedAt = await session.stoppedAt();
  if (stoppedAt !== undefined) return salvageRun(home, { ...start, stoppedAt, isIntact: true });
  if (error !== undefined) return { ...cell, run: run.id, error };
  return { ...cell, run: run.id, verdicts: (await readHistory(home.ledger, run.id)).verdicts.length };
}

async function work({ home, options, secrets }: EvalSession, run: Run, env: Variables): Promise<unknown> {
  const { agent, warn, output = (): void => {} } = options;
  const unlessStopped = (): void => options.signal?.throwIfAborted();
  unlessStopped();
  const runs = localRuns(home);
  const context = contextOf(home, await readHistory(home.ledger, run.id));
  if (typeof agent !== "function") {
    const launch = { command: agent, env, hide: secrets, output, warn, onRetry: unlessStopped };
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
