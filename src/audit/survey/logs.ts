import {
  type ChatEndpoint,
  ChatFailure,
  describeProblem,
  type Guesses,
  type LogProblem,
  type Proposal,
  proposeClaim,
  readLogBatches,
  type Spool,
  type Survey,
  type Trajectory,
} from "../../claims/index.ts";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { unpackRun } from "../logged-run.ts";
import { type Digest, digestOf, readRuns } from "./digest.ts";
import { paramsOf } from "./params.ts";

interface SurveyOptions {
  /** `surveyLogs` fills `logged` and `survey`. */
  readonly logged: Spool;
  readonly survey: Survey;
  readonly guesses: Guesses;
  readonly contract?: Contract;
  readonly encoding?: string;
  readonly warn: (message: string) => void;
  /** Asks a model about a batch of runs. */
  readonly propose?: (runs: readonly Trajectory[]) => Promise<(Proposal | undefined)[]>;
}

const AT_ONCE = 4;
const MOST_FAILURES_IN_A_ROW = 4;

/** Reads the logs once, and keeps of each run only what it claims. */
export async function surveyLogs(paths: readonly string[], options: SurveyOptions): Promise<void> {
  const { logged, survey, guesses, encoding, warn } = options;
  let firstProblem: string | undefined;
  const onProblem = (problem: LogProblem): void => {
    firstProblem ??= describeProblem(problem);
    warn(describeProblem(problem));
  };
  for await (const batch of readLogBatches(paths, { onProblem, encoding })) {
    const digest = await digestHere(batch, options);
    if (digest.hasZonelessTimes) assumeUtc(guesses);
    const first = logged.length;
    logged.append(digest.bytes, digest.ends);
    survey.add(digest.lookups, first, (index) => unpackRun(logged.open(index), index).writes);
  }
  if (logged.length === 0 && firstProblem !== undefined) throw new DonewhenError("invalid_log", firstProblem);
}

function assumeUtc(guesses: Guesses): void {
  guesses.assume("logs", "times that name no zone are in UTC");
}

async function digestHere(
  batch: readonly Trajectory[],
  { guesses, contract, propose }: SurveyOptions,
): Promise<Digest> {
  const { tools } = guesses.given;
  const runs = readRuns(batch, tools, await propose?.(batch)).map((run, index) => {
    const trajectory = batch[index];
    if (contract === undefined || !trajectory?.hasContent) return run;
    if (trajectory.zoneless) assumeUtc(guesses);
    return { ...run, params: paramsOf(trajectory, run.writes, contract, guesses) };
  });
  return digestOf(batch, runs, tools);
}

/**
 * Makes the function that asks a model about a batch of runs. A run for which the model fails is read by the rules
 * alone, with a warning.
 */
export function proposer(
  endpoint: ChatEndpoint,
  guesses: Guesses,
  warn: (message: string) => void,
): SurveyOptions["propose"] {
  let failures = 0;
  async function ask(run: Trajectory): Promise<Proposal | undefined> {
    if (failures >= MOST_FAILURES_IN_A_ROW) return undefined;
    try {
      const proposal = await proposeClaim(run, endpoint);
      failures = 0;
      guesses.assume("claims", `also proposed by ${endpoint.model}, where it quoted the agent's words`);
      return proposal;
    } catch (error) {
      if (!(error instanceof ChatFailure)) throw error;
      const rest = ++failures === MOST_FAILURES_IN_A_ROW ? " It is not asked again." : "";
      warn(`run ${run.run} was read without the model: ${error.message}${rest}`);
      return undefined;
    }
  }
  return async (runs) => {
    const proposals: (Proposal | undefined)[] = [];
    for (let from = 0; from < runs.length; from += AT_ONCE) {
      proposals.push(...(await Promise.all(runs.slice(from, from + AT_ONCE).map(ask))));
    }
    return proposals;
  };
}
