import {
  assertionsOf,
  type ChatEndpoint,
  ChatFailure,
  claimedChanges,
  claimOf,
  closingWords,
  describeProblem,
  type Guesses,
  type LogProblem,
  type Proposal,
  proposeClaim,
  type Trajectory,
  withRefusals,
} from "../claims/index.ts";
import { statusOf } from "../claims/logs/claim-from-log.ts";
import { type Contract, wordsRead } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type { Words } from "../core/judge/index.ts";
import { paramsOf } from "./contract/params.ts";
import { LONGEST_WORDS, type LoggedRun, type LoggedRuns, shortened } from "./logged-run.ts";
import { type AuditOptions, runsOf } from "./options.ts";

interface ReadOptions {
  readonly guesses: Guesses;
  readonly contract?: Contract;
  readonly warn: (message: string) => void;
  /** Asks a model about a batch of runs. */
  readonly propose?: (runs: readonly Trajectory[]) => Promise<(Proposal | undefined)[]>;
}

const AT_ONCE = 4;
const MOST_FAILURES_IN_A_ROW = 4;

/** Reads the logs once, and keeps of each run only what it claims. True if any run shows a call or a tool. */
export async function readRuns(audit: AuditOptions, logged: LoggedRuns, options: ReadOptions): Promise<boolean> {
  const { guesses, warn, propose } = options;
  let recordsCalls = false;
  let firstProblem: string | undefined;
  const onProblem = (problem: LogProblem): void => {
    firstProblem ??= describeProblem(problem);
    warn(describeProblem(problem));
  };
  for await (const batch of runsOf(audit, onProblem)) {
    if (batch.some(({ hasContent, zoneless }) => hasContent && zoneless))
      guesses.assume("logs", "times that name no zone are in UTC");
    recordsCalls ||= batch.some(({ turns, tools }) => tools.size > 0 || turns.some(({ calls }) => calls.length > 0));
    const proposals = await propose?.(batch);
    const runs = batch.map((run, at) => loggedRun(withRefusals(run), logged.length + at, proposals?.[at], options));
    for (const run of runs) logged.add(run);
  }
  if (logged.length === 0 && firstProblem !== undefined) throw new DonewhenError("invalid_log", firstProblem);
  return recordsCalls;
}

export function loggedRun(
  trajectory: Trajectory,
  index: number,
  proposal: Proposal | undefined,
  { guesses, contract }: Pick<ReadOptions, "guesses" | "contract">,
): LoggedRun {
  const { run, file, line, hasContent, agent = trajectory.model } = trajectory;
  const position = proposal?.claim ?? claimOf(trajectory);
  const assertions = assertionsOf(trajectory);
  if (proposal !== undefined) assertions.push(...proposal.changes);
  const actionFor = (tool: string) => guesses.given.tools[tool]?.action;
  const writes = claimedChanges(trajectory, { assertions, saidDone: position.status === "done", actionFor });
  const closing = closingWords(trajectory);
  const isWhole = closing.length <= LONGEST_WORDS && closing.includes(position.words);
  const [part] = trajectory.unread;
  return {
    index,
    run,
    file,
    line,
    agent,
    claim: hasContent ? statusOf(trajectory, position) : null,
    words: isWhole ? closing : shortened(position.words),
    at: writes.findLast((write) => write.basis !== "words")?.at ?? trajectory.endedAt ?? trajectory.startedAt,
    writes,
    isUnclear: position.isUnclear,
    unread: part && `${part.file}:${part.line}: ${part.what} could not be read`,
    params: contract && hasContent ? paramsOf(trajectory, writes, contract, guesses) : undefined,
    ...(contract && { told: wordsFor(contract, trajectory), endedAt: trajectory.endedAt }),
  };
}

/** Absent where a part of the log could not be read, since the words may have been in that part. */
function wordsFor(contract: Contract, { turns, unread }: Trajectory): Words | undefined {
  const { reply, said } = wordsRead(contract);
  if (unread.length > 0) return undefined;
  const texts = turns.flatMap(({ role, text }) => (role === "agent" && text !== "" ? text : []));
  return { reply: reply ? (texts.at(-1) ?? "") : undefined, said: said ? texts.join("\n\n") : undefined };
}

/**
 * Makes the function that asks a model about a batch of runs. A run for which the model fails is read by the rules
 * alone, with a warning.
 */
export function proposer(
  endpoint: ChatEndpoint,
  guesses: Guesses,
  warn: (message: string) => void,
): ReadOptions["propose"] {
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
