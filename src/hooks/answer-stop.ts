import type { Contract } from "../contract/contract.ts";
import type { Verdict } from "../judge/judgement.ts";
import { feedbackOn } from "../runs/agent/attempts.ts";
import type { Home } from "../runs/home/home.ts";
import { readingOf } from "../runs/observe/observe-run.ts";
import { readHistory, record } from "../runs/run-history.ts";
import { checkStop } from "./check-stop.ts";
import type { Host, JsonObject, StopEvent } from "./host.ts";
import { recordFault } from "./record-fault.ts";
import { DEFAULT_ATTEMPTS, isSpent, mustRelease, readHookHistory } from "./stop-count.ts";

/** The conversation in whose name `hook install` tries the hook. */
export const PROBE = "donewhen-install-probe";

export const LET_IT_STOP = {};

export const UNVERIFIED =
  "Your work could not be checked just now, which is no fault of yours. Change nothing for that, and finish again.";

export interface Answer {
  readonly reply: JsonObject;
  /** For the owner. The agent may see it too, so it says nothing of the contract. */
  readonly note: string;
}

/** Decides whether an agent may stop. The answer never decides the verdict, which stands in the ledger. */
export async function answerStop(home: Home, host: Host, run: string, event: StopEvent): Promise<Answer> {
  const { contract } = readingOf(home, await readHistory(home.ledger, run));
  const unjudged = await answerUnjudged(home, host, run, event);
  if (unjudged !== undefined) return unjudged;
  const { stops } = await readHookHistory(home.ledger, run);
  return judgeStop(home, host, { run, contract, event, isRepeat: stops.at(-1)?.verdict === "unknown" });
}

/** The answer to a stop that is no claim on this run. `reachRun` shows a trial stop that the run can be reached. */
export async function answerUnjudged(
  home: Home,
  host: Host,
  run: string,
  event: StopEvent,
  reachRun?: () => Promise<unknown>,
): Promise<Answer | undefined> {
  const letGo = (why: string): Answer => ({ reply: LET_IT_STOP, note: `${run}: ${why}` });
  if (event.conversation === PROBE) {
    await reachRun?.();
    return { reply: host.keepWorking(run), note: `${run}: the hook works.` };
  }
  if (event.interrupted) return letGo("the turn was interrupted, so nothing was checked.");
  if (!(await belongsToRun(home, host, run, event))) return letGo("the run belongs to another conversation.");
  if (isSpent(await readHookHistory(home.ledger, run))) return letGo(`no attempts are left. See donewhen show ${run}`);
  return undefined;
}

export function noteOn(verdict: Verdict): string {
  return `${verdict.replace("_", " ")}.`;
}

/** Whether the agent may stop. It is sent back only once the ledger has counted it, so no fault makes the loop endless. */
export function countStop(
  { ledger }: Home,
  run: string,
  { verdict, attempts, isOver }: { readonly verdict: Verdict; readonly attempts: number; readonly isOver: boolean },
): Promise<boolean> {
  return ledger.transaction(async (writer) => {
    const released = isOver || mustRelease(await readHookHistory(writer, run), verdict, attempts);
    return (await record(writer, run, "stop", { verdict, released })).released;
  });
}

/** The first conversation to stop takes the run. */
function belongsToRun(home: Home, host: Host, run: string, { conversation }: StopEvent): Promise<boolean> {
  return home.ledger.transaction(async (ledger) => {
    const { binding } = await readHookHistory(ledger, run);
    if (binding !== undefined) return binding.host === host.name && binding.conversation === conversation;
    if (conversation !== undefined) await record(ledger, run, "binding", { host: host.name, conversation });
    return true;
  });
}

interface Judging {
  readonly run: string;
  readonly contract: Contract;
  readonly event: StopEvent;
  readonly isRepeat: boolean;
}

async function judgeStop(home: Home, host: Host, { run, contract, event, isRepeat }: Judging): Promise<Answer> {
  const result = await checkStop(home, run, event, isRepeat).catch((fault) => recordFault(home, run, contract, fault));
  const { verdict, incidents } = result;
  // No later attempt could undo an incident.
  const released = await countStop(home, run, {
    verdict,
    attempts: contract.attempts ?? DEFAULT_ATTEMPTS,
    isOver: incidents.length > 0,
  });
  const note = `${run}: ${noteOn(verdict)}`;
  if (released) return { reply: LET_IT_STOP, note };
  return { reply: host.keepWorking(verdict === "unknown" ? UNVERIFIED : feedbackOn(result, contract.feedback)), note };
}
