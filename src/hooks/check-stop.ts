import { statSync } from "node:fs";
import type { ClaimStatus } from "../judge/evidence.ts";
import type { LogClaim } from "../logs/claim-from-log.ts";
import { checkRun } from "../runs/check-run.ts";
import type { Home } from "../runs/home/home.ts";
import type { Result } from "../runs/result.ts";
import { readHistory } from "../runs/run-history.ts";
import type { StopEvent } from "./host.ts";

/** Judges a stop as the agent's claim. After an unknown verdict only the read is repeated, which uses no attempt. */
export async function checkStop(home: Home, run: string, event: StopEvent, isRepeat: boolean): Promise<Result> {
  if (isRepeat) return checkRun(home, run, {}, "agent");
  const message = event.repeatsWords ? await newWords(home, run, event.words) : event.words;
  // The transcript may lag behind the stop, so it is asked what the agent did and never how it ended.
  const { checks, trajectory } = await readTranscript(event.transcript);
  return checkRun(home, run, { claim: await statusIn(message), message, checks, trajectory }, "agent");
}

async function newWords(home: Home, run: string, words: string | undefined): Promise<string | undefined> {
  const { claims } = await readHistory(home.ledger, run);
  return claims.reduce(
    (rest, { body: { message } }) =>
      message && rest?.startsWith(`${message}\n`) ? rest.slice(message.length + 1) : rest,
    words,
  );
}

/** To stop is to claim done, unless the agent says in so many words that it is not. */
export async function statusIn(words: string | undefined): Promise<ClaimStatus> {
  if (words === undefined) return "done";
  const { claimOf } = await import("../logs/claims/claim-of.ts");
  const { status } = claimOf({ turns: [{ role: "agent", text: words, calls: [] }], ending: { kind: "finished" } });
  if (status === "declined" || status === "handed_off") return "gave_up";
  return status === "partial" ? status : "done";
}

/** It only helps to explain a failure, so one that cannot be read is as good as none. */
async function readTranscript(file: string | undefined): Promise<Partial<LogClaim>> {
  try {
    if (file === undefined || !statSync(file).isFile()) return {};
    return await (await import("../logs/claim-from-log.ts")).deedsFromLog(file);
  } catch {
    return {};
  }
}
