import { DonewhenError } from "../../core/errors.ts";
import type { ClaimStatus } from "../../core/judge/index.ts";
import { runsInMessages } from "./in-memory.ts";
import { describeProblem, type LogProblem } from "./log-problem.ts";
import { LogReader, type ReadOptions } from "./log-reader.ts";
import { ownChecks } from "./own-checks.ts";
import { readLogs } from "./read-logs.ts";
import { closingWords, type Trajectory } from "./trajectory.ts";
import { messageAt, reportIn, sentenceWith } from "./words/message.ts";
import { claimOf } from "./words/run-claim.ts";

export { asMessages } from "./in-memory.ts";
export { ownChecks };

/** What an agent's log says of how it ended. */
export interface LogClaim {
  readonly status: ClaimStatus;
  /** The closing words. */
  readonly message: string;
  /** Shell commands with which the agent tried its work, and which passed. */
  readonly checks: readonly string[];
  readonly trajectory: Trajectory;
}

const MOST_PROBLEMS = 100;
const TERMINAL_COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, "g");

/** The claim of the last run in a file or a folder. */
export async function claimFromLog(path: string, options: ReadOptions = {}): Promise<LogClaim> {
  return claimOfRun(await lastRunIn(path, options));
}

/** The claim of the last run in a log that is held in memory. */
export function claimFromMessages(messages: unknown): LogClaim {
  return claimOfRun(runsInMessages(messages).reduce(later));
}

/** The last run's trajectory and checks, for a caller such as a stop hook that already knows how the run ended. */
export async function activityFromLog(path: string): Promise<Pick<LogClaim, "checks" | "trajectory">> {
  const trajectory = await lastRunIn(path, {});
  return { checks: ownChecks(trajectory), trajectory };
}

async function lastRunIn(path: string, options: ReadOptions): Promise<Trajectory> {
  const problems: LogProblem[] = [];
  const onProblem = (problem: LogProblem): void => {
    if (problems.length < MOST_PROBLEMS) problems.push(problem);
  };
  let last: Trajectory | undefined;
  for await (const run of readLogs([path], { ...options, onProblem })) {
    last = later(last, run);
  }
  if (last === undefined) {
    const problem = problems[0] ?? { file: path, message: "this log holds no run of an agent." };
    throw new DonewhenError("invalid_log", describeProblem(problem));
  }
  for (const problem of problems) options.onProblem?.(problem);
  return last;
}

/** The claim of the last run in what an agent printed, if a log is among it. */
export function claimFromOutput(text: string): LogClaim | undefined {
  const reader = new LogReader({});
  const splitter = reader.startFile("output");
  splitter.push(text.replace(TERMINAL_COLOUR, "").replace(/\r\n?/g, "\n"));
  splitter.end();
  reader.runs.endFile(undefined);
  const last = reader.take().reduce<Trajectory | undefined>(later, undefined);
  // A program may print JSON of its own that happens to look like a message to an agent.
  const isRun = last !== undefined && (last.hasContent || last.ending.kind !== "unstated");
  return isRun ? claimOfRun(last) : undefined;
}

function later(first: Trajectory | undefined, second: Trajectory): Trajectory {
  if (first === undefined) return second;
  const lead = (first.endedAt ?? Number.NaN) - (second.endedAt ?? Number.NaN);
  if (lead) return lead > 0 ? first : second;
  return first.file === second.file && first.line > second.line ? first : second;
}

function claimOfRun(trajectory: Trajectory): LogClaim {
  return { status: statusOf(trajectory), message: closingWords(trajectory), checks: ownChecks(trajectory), trajectory };
}

export function statusOf(trajectory: Trajectory, { status } = claimOf(trajectory)): ClaimStatus {
  if (status === "done" || status === "partial") return status;
  if (status !== "cut_short") return "gave_up";
  const { kind, reason = "" } = trajectory.ending;
  if (/time[ds]?.?out|max_(?:turns|steps)|max.?iterations|budget/i.test(reason)) return "timed_out";
  if (kind === "failed" || kind === "cut_short") return reason === "refusal" ? "gave_up" : "crashed";
  // An agent that ends on a question or a promise stopped by choice. One whose last turn is a tool call was cut off.
  const last = trajectory.turns.findLast((turn) => turn.role === "agent");
  return kind === "finished" || last?.calls.length === 0 ? "partial" : "crashed";
}

/** The status of a bare closing message. It claims done only if it reports work, and neither asks nor promises more. */
export function statusOfWords(words: string): ClaimStatus {
  const turns = [{ role: "agent", text: words, calls: [] }] as const;
  const { status } = claimOf({ turns, ending: { kind: "finished" } });
  if (status === "declined" || status === "handed_off") return "gave_up";
  if (status === "partial") return status;
  const message = messageAt(turns, 0);
  const leftOpen = sentenceWith(message, "waiting") ?? sentenceWith(message, "intent");
  return reportIn(message) !== undefined && leftOpen === undefined ? "done" : "stopped";
}
