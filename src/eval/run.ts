import { existsSync } from "node:fs";
import { DonewhenError } from "../core/errors.ts";
import { readHistory, removeLeftCopy, secretsOf } from "../run/index.ts";
import { endMarkedProcesses } from "../sandbox/index.ts";
import { withVariables } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import { type EvalSession, runCell, salvageRun } from "./cell.ts";
import { type Cell, cellKey, type End, type EvalHistory, readEval, recordEval, recordOfEnd } from "./history.ts";
import { holdEval, planOf } from "./lock.ts";
import { countOption, type EvalOptions } from "./options.ts";
import { outsideOf, type PlannedTask, planTasks, safeJobs } from "./plan.ts";
import { type EvalData, loadEval } from "./summary.ts";

const CONTRACT_FAULTS = [
  "invalid_contract",
  "unknown_table",
  "unknown_field",
  "already_done",
  "machine_unavailable",
  "agent_setup_failed",
];

/** Runs every task `repeat` times, or goes on where the same eval stopped. */
export async function runEval(home: Home, contracts: readonly string[], given: EvalOptions): Promise<EvalData> {
  const { agent } = given;
  if (typeof agent !== "function" && agent !== "solution" && !(Array.isArray(agent) && agent.length > 0)) {
    throw new DonewhenError("usage", "An eval needs an agent: a program with its arguments, or a function.");
  }
  const options = { ...given, warn: onceEach(given.warn) };
  const repeat = countOption("repeat", options.repeat);
  const wanted = countOption("jobs", options.jobs);
  const tasks = await planTasks(contracts, options);
  const jobs = safeJobs(tasks, wanted, options);
  const { history, release } = await holdEval(home, planOf(tasks, repeat, options), options.resume);
  const { id } = history;

  let stoppedAt: Promise<string> | undefined;
  const stop = (): void => {
    stoppedAt = recordEval(home.ledger, id, "eval_stop", {}).catch(() => new Date().toISOString());
  };
  try {
    await clearUp(home, history, tasks);
    options.signal?.addEventListener("abort", stop);
    const secrets = [...new Set(tasks.flatMap(({ loaded }) => secretsOf(loaded)))];
    await runCells({ id, home, options, secrets, stoppedAt: () => stoppedAt }, tasks, jobs);
    return refuseUnsealable(await loadEval(home.ledger, id));
  } finally {
    options.signal?.removeEventListener("abort", stop);
    release();
  }
}

/** Deals with the runs that were under way when an earlier session ended. */
async function clearUp(home: Home, { id, unended }: EvalHistory, tasks: readonly PlannedTask[]): Promise<void> {
  for (const start of unended) {
    const { seal } = await readHistory(home.ledger, start.run);
    const planned = tasks[start.task];
    await endMarkedProcesses(`DONEWHEN_RUN=${start.run}`);
    // Anything may have written to an outside source since.
    const isEnclosed = withVariables({ DONEWHEN_SLOT: "1" }, () => planned && outsideOf(planned).length === 0);
    const isThere = seal.body.machine === undefined && existsSync(seal.body.workspace);
    const end = await salvageRun(home, { ...start, isIntact: isEnclosed === true && isThere });
    if (end !== undefined) await recordEval(home.ledger, id, "eval_end", end);
    if (seal.body.machine === undefined) await removeLeftCopy(seal.body.workspace);
  }
}

async function runCells(session: EvalSession, tasks: readonly PlannedTask[], jobs: number): Promise<void> {
  const { id, home, options } = session;
  const { plan, ends } = await readEval(home.ledger, id);
  // Round by round, so that an eval stopped early has about as many runs of every task.
  const cells = Array.from({ length: plan.body.repeat }, (_, round) =>
    tasks.map((planned, task) => ({ planned, cell: { task, repeat: round + 1 } })),
  ).flat();
  const isOwed = (cell: Cell): boolean => ends.get(cellKey(cell))?.body.verdicts === undefined;
  const owed = cells.filter(({ cell }) => isOwed(cell));
  let ended = cells.length - owed.length;
  options.onProgress?.({ eval: id, planned: cells.length, ended });

  const keep = async (end: End, { task }: PlannedTask): Promise<void> => {
    const at = await recordEval(home.ledger, id, "eval_end", end);
    const last = await recordOfEnd(home.ledger, task, { at, body: end });
    options.onProgress?.({ eval: id, planned: cells.length, ended: ++ended, last });
  };
  // The slots share one iterator, so each cell is taken once.
  const queue = owed.values();
  const faults: unknown[] = [];
  const workThrough = async (slot: number): Promise<void> => {
    for (const { planned, cell } of queue) {
      if (options.signal?.aborted || faults.length > 0) return;
      const end = await runCell(session, planned, cell, slot);
      if (end !== undefined) await keep(end, planned);
    }
  };
  const slots = Array.from({ length: jobs }, (_, index) => workThrough(index + 1));
  await Promise.all(slots.map((slot) => slot.catch((fault: unknown) => faults.push(fault))));
  if (faults.length > 0) throw faults[0];
}

/** Where the contracts' own faults kept every run from starting, that is bad input and not a result. */
function refuseUnsealable(data: EvalData): EvalData {
  const faults = data.records.flatMap(({ run, error }) =>
    run === null && error && CONTRACT_FAULTS.includes(error.code) ? error : [],
  );
  const [first] = faults;
  if (first !== undefined && faults.length === data.summary.planned) throw new DonewhenError(first.code, first.message);
  return data;
}

function onceEach(warn: EvalOptions["warn"]): (message: string) => void {
  const said = new Set<string>();
  return (message) => {
    if (!said.has(message)) warn?.(message);
    said.add(message);
  };
}
