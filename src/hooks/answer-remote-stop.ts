import { type ClaimAnswer, claimRemote, type Standing } from "../client/claim-remote.ts";
import { type Patience, runPath, ServiceLink } from "../client/service-link.ts";
import { DonewhenError, type ErrorCode } from "../errors/donewhen-error.ts";
import { sha256 } from "../receipts/signature.ts";
import type { Home } from "../runs/home/home.ts";
import { type Answer, answerUnjudged, countStop, LET_IT_STOP, noteOn, UNVERIFIED } from "./answer-stop.ts";
import { statusIn } from "./check-stop.ts";
import type { Host, StopEvent } from "./host.ts";
import type { RunPass } from "./run-pass.ts";
import { DEFAULT_ATTEMPTS } from "./stop-count.ts";

const TEMPORARY: readonly ErrorCode[] = ["unavailable", "rate_limited", "internal"];
const [OUTAGE_MILLIS, SPARE_MILLIS] = [15_000, 45_000];

interface RemoteStop {
  readonly run: string;
  readonly pass: RunPass;
  readonly event: StopEvent;
}

/**
 * Claims on a service, which counts the attempts and keeps the verdict. `home` only counts stops, so that a service
 * that is down cannot keep the agent at work. Any refusal is thrown, which lets the agent stop unchecked.
 */
export async function answerRemoteStop(home: Home, host: Host, { run, pass, event }: RemoteStop): Promise<Answer> {
  const link = new ServiceLink(pass, patienceWithin(pass.seconds));
  if (link.ownRun !== run) throw new DonewhenError("usage", `A hook takes the token of ${run}, and no other.`);
  const unjudged = await answerUnjudged(home, host, run, event, () =>
    link.json<Standing>("GET", runPath(run, "/claim")),
  );
  if (unjudged !== undefined) return unjudged;

  const message = event.repeatsWords ? await newWords(home, run, event.words) : event.words;
  const answer = await claimRemote(link, run, { status: await statusIn(message), message }).catch((error: unknown) => {
    if (error instanceof DonewhenError && TEMPORARY.includes(error.code)) return error;
    throw error;
  });
  const { verdict, attempts, isOver, note } = outcomeOf(answer);
  const isReleased = await countStop(home, run, { verdict, attempts, isOver });
  const reason = answer instanceof DonewhenError || verdict === "unknown" ? UNVERIFIED : answer.feedback;
  return { reply: isReleased ? LET_IT_STOP : host.keepWorking(reason), note: `${run}: ${note}` };
}

function outcomeOf(answer: ClaimAnswer | DonewhenError) {
  if (answer instanceof DonewhenError) {
    return {
      verdict: "unknown",
      attempts: DEFAULT_ATTEMPTS,
      isOver: false,
      note: `unknown. ${answer.message}`,
    } as const;
  }
  const { verdict, attempt, attempts_left: left } = answer;
  return {
    verdict,
    attempts: attempt + left,
    isOver: verdict === "not_done" && left <= 0,
    note: noteOn(verdict),
  };
}

/** The hook must answer before its host stops waiting. */
function patienceWithin(seconds: number): Patience {
  return { outage: OUTAGE_MILLIS, verdict: Math.max(seconds * 1000 - SPARE_MILLIS, 1000) };
}

/** The words without what the agent had said by its last stop, of which only a digest is kept here. */
function newWords(home: Home, run: string, words: string | undefined): Promise<string | undefined> {
  return home.ledger.transaction(async (ledger) => {
    if (words === undefined) return undefined;
    const last = (await ledger.history(run)).findLast(({ kind }) => kind === "words");
    const { length = 0, digest } = JSON.parse(last?.body ?? "{}");
    await ledger.append({ run, kind: "words", body: JSON.stringify({ length: words.length, digest: sha256(words) }) });
    return words[length] === "\n" && sha256(words.slice(0, length)) === digest ? words.slice(length + 1) : words;
  });
}
