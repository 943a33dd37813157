import { describeProblem, type LogProblem } from "../../../claims/index.ts";
import { printable, verdictLabel, withProgressBar } from "../../../report/index.ts";
import { type CheckOptions, type Runs, withLog } from "../../../run/index.ts";
import { withRuns } from "../open-runs.ts";
import { EXIT_CODES, type Printing, print, printResult, warn } from "../output.ts";

const onLogProblem = (problem: LogProblem): void => warn(describeProblem(problem));

export function check(run: string, flags: Printing & CheckOptions): Promise<void> {
  return withRuns(async (runs) => {
    if (runs.service?.ownRun !== undefined) return claim(runs, run, flags);
    const result = await withProgressBar(process.stderr, (onProgress) =>
      runs.check(run, { ...flags, onProgress, onLogProblem }),
    );
    printResult(flags, result);
  });
}

/** `check` with a run's own token is the agent's claim: it uses an attempt, and shows only what `feedback` allows. */
async function claim(runs: Runs, id: string, flags: Printing & CheckOptions): Promise<void> {
  const { claim: status = "done", message, trajectory } = await withLog(flags, onLogProblem);
  const answer = await (await runs.agent({ id })).claim({ status, message, trajectory });
  const verdict = answer.verdict ?? "unknown";
  const hints = answer.feedback.split("\n").slice(1).map(printable);
  const left = verdict === "not_done" ? [`Attempts left: ${answer.attempts_left}`] : [];
  print(flags, answer, (palette) => [verdictLabel(verdict, palette), ...hints, ...left].join("\n"));
  process.exitCode = EXIT_CODES[verdict];
}
