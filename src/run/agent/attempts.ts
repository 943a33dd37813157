import { DonewhenError, messageOf, validOptions } from "../../core/errors.ts";
import type { Claim } from "../../core/judge/index.ts";
import { within } from "../../io/index.ts";
import { OutputTail } from "../../sandbox/index.ts";
import type { CheckOptions } from "../check.ts";
import { wordsToSend } from "../claim.ts";
import type { Result } from "../result.ts";
import type { AgentRun, ClaimingWay, LaunchableRun, Runs, SealedRun } from "../runs.ts";
import type { Run } from "../seal/seal.ts";
import type { Standing } from "../state.ts";
import { TURN_OPTIONS, type TurnAnswer, type TurnOptions } from "../turn/turn.ts";
import { type Account, type Attempt, type AttemptEnd, claimReturned } from "./account.ts";
import { CustomerLine } from "./customer-line.ts";
import { type Launch, launchAgent } from "./launch.ts";
import { missedVariables } from "./missed-variables.ts";
import { withRun } from "./tagging.ts";

interface AttemptOptions extends ClaimingWay {
  /** Wraps the judging of each attempt, which the library's `close` waits for. */
  track?<T>(judge: () => Promise<T>): Promise<T>;
}

/** A run whose agent can talk to the contract's simulated customer. */
export interface TalkingRun extends Run {
  /** Gives the customer's reply, or null at the end of the conversation. */
  say(text: string): Promise<string | null>;
}

/** What a function gets for one attempt. */
export interface GuardedRun extends TalkingRun, Attempt {
  readonly signal: AbortSignal;
  /** Judges the conversation so far, before its last reply goes out. */
  turn(options?: TurnOptions): Promise<TurnAnswer>;
}

/** What an agent can do in the middle of an attempt. */
export type Channels = Pick<AgentRun, "say" | "turn">;

const SEARCHED_OUTPUT = 2 ** 16;
const RESTART = "Whatever you left running has been ended since, so start it again.";

/** Returning claims `done`, with text or `{ messages }` as its words. `{ status, checks }` says more. Throwing is a crash. */
export type Agent<Value = unknown> = (run: GuardedRun) => Value;

/** Lets the agent work, and again while the verdict is red and the run would take another claim. */
export async function attemptUntilDone(
  runs: Runs,
  run: SealedRun,
  work: (attempt: Attempt, channels: Channels) => Promise<AttemptEnd>,
  { track = (judge) => judge(), ...way }: AttemptOptions = {},
): Promise<Result> {
  const agent = await runs.agent(run, way);
  let before: Standing = await agent.standing(0);
  // A run that was sealed again under its idempotency key may be under way, or over.
  if (before.attempts_left === 0 || (before.attempt > 0 && before.verdict !== "not_done")) return runs.result(run.id);
  for (;;) {
    const { isFinal, release, ...claim } = await work(
      { attempt: before.attempt + 1, feedback: before.feedback },
      agent,
    );
    const { result, after } = await track(() => judgeAttempt(runs, agent, before, claim)).finally(release);
    const mayRetry = after.attempts_left > 0 && after.attempt > before.attempt;
    if (result.verdict !== "not_done" || isFinal || !mayRetry) return result;
    before = release === undefined ? after : { ...after, feedback: `${after.feedback}\n${RESTART}` };
  }
}

/**
 * The agent may have claimed by itself, and a service claims for it at its timeout. The verdict on such a claim is
 * older than the agent's last act, so the record is then read again, at no cost in attempts.
 */
async function judgeAttempt(
  runs: Runs,
  agent: AgentRun,
  { run, attempt }: Standing,
  claim: Account,
): Promise<{ result: Result; after: Standing }> {
  const hasClaimed = (await agent.standing(0)).attempt > attempt;
  const answer = hasClaimed ? undefined : await agent.claim(claim).catch(unlessClosed);
  const latest = await runs.result(run);
  if (answer !== undefined && answer.attempt > attempt) return { result: latest, after: answer };
  const { messages } = await wordsToSend(claim);
  const result = await runs.check(run, { claim: claim.status, message: claim.message, messages, exit: claim.exit });
  return { result, after: await agent.standing(0) };
}

function unlessClosed(error: unknown): undefined {
  if (error instanceof DonewhenError && error.code === "run_closed") return undefined;
  throw error;
}

/** Lets a function do the work of a sealed run, and gives its claim however it ends. */
export async function guardAgent(run: Run & Attempt, agent: Agent, channels: Channels): Promise<AttemptEnd> {
  if (run.requiresIsolation) {
    const message = "This contract requires isolation, and a function shares this process. Use donewhen run.";
    throw new DonewhenError("isolation_unavailable", message);
  }
  const stop = new AbortController();
  const line = new CustomerLine(channels.say);
  const turn: GuardedRun["turn"] = async (options = {}) => channels.turn(validOptions("turn", options, TURN_OPTIONS));
  const started = performance.now();
  const claim = await withRun(run.id, () => {
    const work = (async () => agent({ ...run, say: line.say, turn, signal: stop.signal }))().then(
      claimReturned,
      (error: unknown): Claim => ({ status: "crashed", message: messageOf(error) }),
    );
    return within(run.timeout, work, undefined, line.timeWaited);
  });
  const worked = performance.now() - started - line.timeWaited();
  await line.close();
  // No timer fires while a function keeps the thread to itself.
  if (claim !== undefined && worked <= (run.timeout ?? Number.POSITIVE_INFINITY)) return claim;
  stop.abort();
  return { status: "timed_out", isFinal: true };
}

/** Launches an agent on a sealed run and checks its work, as often as the contract allows. */
export async function runAgent(
  runs: Runs,
  { run, confinement, isolation, env, customer, end }: LaunchableRun,
  launch: Launch,
  onProgress?: CheckOptions["onProgress"],
): Promise<Result> {
  const printed = new OutputTail(SEARCHED_OUTPUT);
  const output = (chunk: Buffer): void => {
    printed.add(chunk);
    launch.output(chunk);
  };
  const work = (next: Attempt, { turn }: Channels) => {
    if (next.attempt > 1) launch.onRetry?.(next.attempt, run.attempts);
    return launchAgent({ ...run, ...next }, { ...launch, output, env: { ...launch.env, ...env } }, confinement, {
      ...customer,
      turn,
    });
  };
  const result = await attemptUntilDone(runs, run, work, { isolation, onProgress }).finally(end);
  const withheld = confinement.withheld?.filter((name) => env?.[name] === undefined);
  const missed = missedVariables({ ...confinement, withheld }, launch.command, printed.output.text, result);
  for (const warning of missed) launch.warn(warning);
  return result;
}
