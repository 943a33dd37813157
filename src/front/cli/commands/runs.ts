import { DonewhenError } from "../../../core/errors.ts";
import { parseDuration } from "../../../core/values/index.ts";
import { historyText, listText, liveOutput, plural, withProgressBar } from "../../../report/index.ts";
import {
  type Launch,
  prune as pruneHome,
  type Result,
  type RunListFilter,
  type RunSummary,
  type Runs,
  runAgent,
  type SealableContract,
  type SealedRun,
  type SealOptions,
  type SealRequest,
  withSolution,
} from "../../../run/index.ts";
import { parseParams, requireOneAgent } from "../flags/shared.ts";
import { withHome, withRuns } from "../open-runs.ts";
import { type Printing, print, printResult, tell, warn } from "../output.ts";

export interface SealFlags extends Printing, Omit<SealOptions, "params" | "onProgress"> {
  readonly param?: readonly string[];
}

interface RunFlags extends SealFlags {
  readonly agentSetup?: string;
  readonly agentEnv?: readonly string[];
  readonly solution?: boolean;
}

interface ReviewFlags extends Printing {
  readonly accept?: boolean;
  readonly reject?: boolean;
  readonly reason?: string;
  readonly by?: string;
}

interface ListFlags extends Printing, RunListFilter {
  readonly limit: string;
}

interface PruneFlags extends Printing {
  readonly olderThan: string;
  readonly open?: boolean;
  readonly dryRun?: boolean;
}

export async function run(contract: string, command: readonly string[], flags: RunFlags): Promise<void> {
  requireOneAgent(command, flags.solution, "donewhen run task.done.yaml -- node agent.js");
  const output = liveOutput((text) => process.stderr.write(text));
  await withRuns(async (runs) => {
    const result = await sealAndRun(runs, contract, flags, {
      command,
      setup: flags.agentSetup,
      passes: flags.agentEnv,
      output,
      warn,
    });
    printResult(flags, result);
    const { machine, work } = result.image === undefined || flags.json ? {} : await runs.show(result.run);
    if (work !== undefined) tell(`The machine's ${machine?.workdir} is kept in ${work}`);
  });
}

export async function sealAndRun(runs: Runs, contract: string, flags: RunFlags, given: Launch): Promise<Result> {
  const request = requestOf(flags);
  const loaded = await runs.load(contract);
  const launch = flags.solution ? withSolution(loaded, given) : given;
  const sealed = await withProgressBar(process.stderr, (onProgress) =>
    loaded.sealForLaunch({ ...request, onProgress }, launch),
  );
  for (const warning of sealed.run.warnings) warn(warning);
  return withProgressBar(process.stderr, (onProgress, clear) => {
    const onRetry = (attempt: number, attempts: number): void => {
      clear();
      tell(`Not done. Attempt ${attempt} of ${attempts}.`);
    };
    return runAgent(runs, sealed, { ...launch, onRetry }, onProgress);
  });
}

export async function seal(contract: string, flags: SealFlags): Promise<void> {
  const { id, task, token, requiresIsolation } = await withRuns(async (runs) =>
    sealWithFlags(await runs.load(contract), flags),
  );
  if (requiresIsolation)
    warn(
      "This contract requires isolation, and seal confines no agent. Use donewhen run, or keep the agent on another account.",
    );
  // The id alone is on stdout, so that a script can take it with $(donewhen seal …).
  print(flags, { run: id, task, token }, () => id);
  if (flags.json) return;
  if (task.trim() !== "") tell(`Task: ${task.trim()}`);
  if (token !== undefined) tell("With --json, seal also prints the token by which an agent claims its run.");
  tell(`Sealed. When the agent has finished: donewhen check ${id}`);
}

export async function sealWithFlags(contract: SealableContract, flags: SealFlags & SealRequest): Promise<SealedRun> {
  const run = await withProgressBar(process.stderr, (onProgress) => contract.seal({ ...requestOf(flags), onProgress }));
  for (const warning of run.warnings) warn(warning);
  return run;
}

function requestOf(flags: SealFlags): SealRequest {
  return { ...flags, params: parseParams(flags.param ?? []), agent: process.env.DONEWHEN_AGENT || undefined };
}

export async function review(run: string, check: string, flags: ReviewFlags): Promise<void> {
  if (flags.accept === flags.reject) throw new DonewhenError("usage", "Give one of --accept and --reject.");
  const answer = { check, accepted: flags.accept === true, reason: flags.reason, by: flags.by };
  const result = await withRuns((runs) =>
    withProgressBar(process.stderr, (onProgress) => runs.review(run, answer, onProgress)),
  );
  printResult(flags, result);
}

export async function list(flags: ListFlags): Promise<void> {
  if (!/^[1-9]\d*$/.test(flags.limit))
    throw new DonewhenError("usage", `--limit takes a number from 1, not "${flags.limit}".`);
  const { runs, more } = await withRuns((all) => firstOf(all.list(flags), Number(flags.limit)));
  print(flags, { runs, more }, (palette) => (runs.length === 0 ? "No runs." : listText(runs, palette)));
  if (more && !flags.json) tell("There are older runs: raise --limit.");
}

async function firstOf(all: AsyncIterable<RunSummary>, limit: number): Promise<{ runs: RunSummary[]; more: boolean }> {
  const runs: RunSummary[] = [];
  for await (const run of all) {
    if (runs.length === limit) return { runs, more: true };
    runs.push(run);
  }
  return { runs, more: false };
}

export async function show(run: string, flags: Printing): Promise<void> {
  const shown = await withRuns((runs) => runs.show(run));
  const { summary, task, workspace, machine, work, verdicts, pruned, turns, contacts, exchanges = [] } = shown;
  const data = {
    ...summary,
    ...(summary.verdict !== null && verdicts.at(-1)?.body),
    ...(turns.length > 0 && { turns }),
    task,
    workspace,
    machine,
    work,
    pruned,
    contacts,
    history: verdicts.map(({ at, body }) => ({ at, verdict: body.verdict, claim: body.claim, finding: body.finding })),
    ...(exchanges.length > 0 && {
      conversation: exchanges.map(({ attempt, text, answer }) => ({
        attempt,
        agent: text,
        customer: answer?.reply ?? null,
        failure: answer?.failure,
      })),
    }),
  };
  print(flags, data, (palette) => historyText(shown, palette));
}

export async function prune(flags: PruneFlags): Promise<void> {
  const { open = false, dryRun = false } = flags;
  const olderThan = flags.olderThan === "0" ? 0 : parseDuration(flags.olderThan);
  if (olderThan === undefined) {
    throw new DonewhenError("usage", `--older-than takes a duration such as 12h or 30d, not "${flags.olderThan}".`);
  }
  const pruned = await withHome((home) => pruneHome(home, { olderThan, open, dryRun }));
  const what = `${plural(pruned.snapshots, "snapshot")} (${(pruned.bytes / 1e6).toFixed(1)} MB) of ${plural(pruned.runs, "run")}`;
  print(
    flags,
    pruned,
    () => `${dryRun ? "Would remove" : "Removed"} ${what} older than ${flags.olderThan}. Verdicts are kept.`,
  );
}
