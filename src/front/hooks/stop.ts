import { statSync } from "node:fs";
import type { LogClaim } from "../../claims/logs/claim-from-log.ts";
import { DonewhenError, type ErrorCode } from "../../core/errors.ts";
import { sha256 } from "../../core/receipt/index.ts";
import {
  type Account,
  ATTEMPTS_UNDER_A_HOOK,
  type Binding,
  type Runs,
  readHistory,
  record,
  type Standing,
  type Stop,
} from "../../run/index.ts";
import type { Home, LedgerReader } from "../../store/index.ts";
import { worktreeHolding } from "./checkout.ts";
import { type HookAnswer, isPause, letGo, PROBE } from "./event.ts";
import type { Host, StopEvent } from "./hosts.ts";

/** `home` is where the hook records its conversation and its stops. For a service's run it holds nothing else. */
export interface HookedRun {
  readonly runs: Runs;
  readonly home: Home;
  readonly host: Host;
  readonly run: string;
}

const UNVERIFIED =
  "Your work could not be checked just now, which is no fault of yours. Change nothing for that, and finish again.";
const TEMPORARY: readonly ErrorCode[] = ["unavailable", "rate_limited", "internal"];
const MOST_UNKNOWNS_IN_A_ROW = 3;

/** Decides whether an agent may stop. The answer never decides the verdict, which stands in the ledger. */
export async function answerStop(hooked: HookedRun, event: StopEvent): Promise<HookAnswer> {
  const { runs, host, run } = hooked;
  const release = (why: string): HookAnswer => letGo(`${run}: ${why}`);
  const agent = await runs.agent({ id: run }, { via: "hook" });
  if (event.conversation === PROBE) {
    await agent.standing(0);
    return { reply: host.keepWorking(run), note: `${run}: the hook works.` };
  }
  if (event.interrupted) return release("the turn was interrupted, so nothing was checked.");
  if (!(await belongsToRun(hooked, event))) return release("the run belongs to another conversation.");
  if (isPause(event)) return release("the agent waits for background work, so nothing was checked.");

  await followFolder(hooked, event.folder);
  const claim = await claimIn(hooked, event);
  if (event.background !== undefined && claim.status === "stopped") return release(await checkInPassing(hooked, claim));
  const answer = await agent.claim(claim).catch((error: unknown) => {
    if (error instanceof DonewhenError && [...TEMPORARY, "run_closed"].includes(error.code)) return error;
    throw error;
  });
  if (answer instanceof DonewhenError && answer.code === "run_closed") {
    return release(`${answer.message.replace(run, "the run")} See donewhen show ${run}`);
  }
  const standing = answer instanceof DonewhenError ? undefined : answer;
  const verdict = standing?.verdict ?? "unknown";
  const note = `${verdict.replace("_", " ")}.${answer instanceof DonewhenError ? ` ${answer.message}` : ""}`;
  if (await countStop(hooked, standing)) return release(note);
  return { reply: host.keepWorking(standing?.feedback || UNVERIFIED), note: `${run}: ${note}` };
}

/**
 * The most stops in a row that the hook can block, counting both attempts and unknown verdicts. Cursor needs it as its
 * loop limit.
 */
export function maxBlockedStops(attempts: number): number {
  return attempts * MOST_UNKNOWNS_IN_A_ROW - 1;
}

/** Binds the run to the first conversation that stops, so that other chats in the same workspace are left alone. */
function belongsToRun({ home, host, run }: HookedRun, { conversation }: StopEvent): Promise<boolean> {
  return home.ledger.transaction(async (ledger) => {
    const [binding] = await bodiesOf<Binding>(ledger, run, "binding");
    if (binding !== undefined) return binding.host === host.name && binding.conversation === conversation;
    if (conversation !== undefined) await record(ledger, run, "binding", { host: host.name, conversation });
    return true;
  });
}

/** Has the run judge the git worktree that the conversation is in, or the workspace again. A service sees neither. */
export async function followFolder({ runs, home, run }: HookedRun, folder: string | undefined): Promise<void> {
  if (runs.service || folder === undefined) return;
  const { seal, worktree } = await readHistory(home.ledger, run);
  const path = worktreeHolding(folder, seal.body.workspace);
  if (path !== worktree) await home.ledger.transaction((ledger) => record(ledger, run, "worktree", { path }));
}

/** For a stop that may be a pause or the end: the run gets a verdict, and the agent keeps its attempts. */
async function checkInPassing({ runs, run }: HookedRun, { status, message }: Account): Promise<string> {
  const doubt = "the agent may be waiting for background work";
  if (runs.service) return `${doubt}, so nothing was checked.`;
  const { verdict } = await runs.check(run, { claim: status, message });
  return `${verdict.replace("_", " ")}. No attempt was used, since ${doubt}.`;
}

export async function claimIn(hooked: HookedRun, { words, repeatsWords, transcript }: StopEvent): Promise<Account> {
  const message = repeatsWords && words !== undefined ? await newWords(hooked, words) : words;
  // The transcript may lag behind the stop, so the final words are never taken from it. A service runs none of the
  // agent's checks, and is sent only those words.
  const { checks, trajectory } = hooked.runs.service ? {} : await readTranscript(transcript);
  return {
    status:
      message === undefined ? "stopped" : (await import("../../claims/logs/claim-from-log.ts")).statusOfWords(message),
    message,
    checks,
    trajectory,
  };
}

/**
 * Gemini CLI repeats all earlier words at each stop. This cuts off what the last stop already had, which is recognised
 * by its length and digest so that the words themselves are not stored.
 */
function newWords({ home, run }: HookedRun, words: string): Promise<string> {
  return home.ledger.transaction(async (ledger) => {
    const { length = 0, digest } =
      (await bodiesOf<{ length: number; digest: string }>(ledger, run, "words")).at(-1) ?? {};
    await ledger.append({ run, kind: "words", body: JSON.stringify({ length: words.length, digest: sha256(words) }) });
    return words[length] === "\n" && sha256(words.slice(0, length)) === digest ? words.slice(length + 1) : words;
  });
}

/** The stop's own words are judged in any case, so a transcript that cannot be read is ignored. */
async function readTranscript(file: string | undefined): Promise<Partial<LogClaim>> {
  try {
    if (file === undefined || !statSync(file).isFile()) return {};
    return await (await import("../../claims/logs/claim-from-log.ts")).activityFromLog(file);
  } catch {
    return {};
  }
}

/**
 * Records the stop, and returns whether the agent may stop. A red verdict uses one of the run's attempts. An unknown
 * one uses none, so those are capped here: otherwise an outage could keep the agent at work for ever.
 * Stops are counted in the ledger, so a host's own flag, such as `stop_hook_active`, is not needed.
 */
function countStop({ home, run }: HookedRun, standing: Standing | undefined): Promise<boolean> {
  const verdict = standing?.verdict ?? "unknown";
  const attempts = standing ? standing.attempt + standing.attempts_left : ATTEMPTS_UNDER_A_HOOK;
  return home.ledger.transaction(async (ledger) => {
    const stops = await bodiesOf<Stop>(ledger, run, "stop");
    const inARow = stops.length - stops.findLastIndex((stop) => stop.verdict !== "unknown");
    const isSentBack =
      verdict === "unknown"
        ? inARow < Math.min(attempts, MOST_UNKNOWNS_IN_A_ROW)
        : verdict === "not_done" && standing?.attempts_left !== 0;
    return (await record(ledger, run, "stop", { verdict, released: !isSentBack })).released;
  });
}

async function bodiesOf<Body>(ledger: LedgerReader, run: string, kind: string): Promise<Body[]> {
  return (await ledger.history(run)).flatMap((entry) => (entry.kind === kind ? JSON.parse(entry.body) : []));
}
