import { describeProblem } from "../../../claims/index.ts";
import type { TurnStatus } from "../../../core/judge/index.ts";
import { printableLines, turnText } from "../../../report/index.ts";
import type { TurnAnswer, TurnOptions, TurnRequest } from "../../../run/index.ts";
import { launchedAgentRun } from "../../mcp/launched-run.ts";
import { EXIT_CODES, type Printing, print, warn } from "../output.ts";

const EXITS: Record<TurnStatus, number> = {
  pass: EXIT_CODES.done,
  fail: EXIT_CODES.not_done,
  unknown: EXIT_CODES.unknown,
};

export async function turn(id: string, { message, log, ...flags }: Printing & TurnOptions): Promise<void> {
  const request: TurnRequest = { message, log, onLogProblem: (problem) => warn(describeProblem(problem)) };
  const brief = process.env.DONEWHEN_BRIEF;
  if (brief !== undefined) return tellAgent(flags, await (await launchedAgentRun(brief, id)).turn(request));
  // Imported only here, because a launched agent's sandbox has neither the ledger nor its drivers.
  const { withRuns } = await import("../open-runs.ts");
  await withRuns(async (runs) => {
    if (runs.service?.ownRun !== undefined) return tellAgent(flags, await (await runs.agent({ id })).turn(request));
    const result = await runs.turn(id, request);
    print(flags, result, (palette) => turnText(result, palette));
    process.exitCode = EXITS[result.status];
  });
}

/** A pass prints nothing, since a launched agent's last line of output is taken for its own words. */
function tellAgent(flags: Printing, answer: TurnAnswer): void {
  if (flags.json || answer.status !== "pass") print(flags, answer, () => printableLines(answer.feedback));
  process.exitCode = EXITS[answer.status];
}
