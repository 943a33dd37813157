import { randomUUID } from "node:crypto";
import { DonewhenError } from "../errors/donewhen-error.ts";
import type { Claim } from "../judge/evidence.ts";
import type { Verdict } from "../judge/judgement.ts";
import { keptMessage } from "../runs/record-claim.ts";
import { waitUntil } from "../sandbox/wait.ts";
import { runPath, type ServiceLink, WAIT_SECONDS } from "./service-link.ts";

/** All that the holder of a run's token learns. */
export interface ClaimAnswer {
  readonly run: string;
  readonly verdict: Verdict;
  /** Only the owner or a reviewer can change the verdict now. */
  readonly final: boolean;
  /** How many claims the agent has made. */
  readonly attempt: number;
  readonly attempts_left: number;
  /** Empty unless the verdict is `not_done`. */
  readonly feedback: string;
}

/** The verdict is null while there is none, or a newer one is on its way. */
export type Standing = Omit<ClaimAnswer, "verdict"> & { readonly verdict: Verdict | null };

const VERDICTS: readonly unknown[] = ["done", "not_done", "needs_review", "unknown"];
const [FIRST_PAUSE, LONGEST_PAUSE] = [100, 2000];

/** Uses one of the agent's attempts. `link` holds the run's own token. */
export async function claimRemote(link: ServiceLink, run: string, { status, message }: Claim): Promise<ClaimAnswer> {
  const [path, query] = [runPath(run, "/claim"), waitingQuery(link)];
  const body = { status, message: keptMessage(message) };
  const ask = (): Promise<Standing> => link.json("POST", path, { body, query, key: randomUUID() });
  return (await judgedInTurn(link, run, ask, () => link.json("GET", path, { query }))) as ClaimAnswer;
}

/** As `untilJudged`, but where an earlier claim is still being judged, waits for that verdict and asks again. */
export function judgedInTurn<Answer extends { readonly verdict: unknown }>(
  link: ServiceLink,
  run: string,
  ask: () => Promise<Answer>,
  look: () => Promise<Answer>,
): Promise<Answer> {
  const askInTurn = (): Promise<Answer> =>
    ask().catch(async (error: unknown) => {
      if (!(error instanceof DonewhenError && error.code === "claim_pending")) throw error;
      // If the earlier verdict never comes, the refusal is the truth: nothing was recorded.
      await untilJudged(link, run, look, look).catch(() => Promise.reject(error));
      return ask();
    });
  return untilJudged(link, run, askInTurn, look);
}

/** Asks once, then looks until the answer holds a verdict. */
export async function untilJudged<Answer extends { readonly verdict: unknown }>(
  link: ServiceLink,
  run: string,
  ask: () => Promise<Answer>,
  look: () => Promise<Answer>,
): Promise<Answer> {
  const deadline = Date.now() + link.patience.verdict;
  let answer = await ask();
  for (let pause = FIRST_PAUSE; answer.verdict === null; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    if (Date.now() >= deadline) {
      const message = `The service has recorded this, and has no verdict on ${run} yet. Check that a worker is running.`;
      throw new DonewhenError("claim_pending", message);
    }
    await waitUntil(Date.now() + pause);
    answer = await look();
  }
  if (!VERDICTS.includes(answer.verdict)) throw link.notOurs("no verdict");
  return answer;
}

export function waitingQuery({ patience }: ServiceLink): { wait: number } {
  return { wait: Math.min(WAIT_SECONDS, patience.verdict / 1000) };
}
