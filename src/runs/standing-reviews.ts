import type { StandingReview } from "../judge/evidence.ts";
import type { Judgement } from "../judge/judgement.ts";
import { attemptsUsed, type RunHistory } from "./run-history.ts";

type Shown = Pick<Judgement, "changes">;

/**
 * The answers on the latest attempt. Given the work as it is `now`, it marks each acceptance of other work. Once a run
 * has been done on an acceptance, later changes are for its other checks to judge.
 */
export function standingReviews(history: RunHistory, now?: Shown): StandingReview[] {
  const attempt = attemptsUsed(history);
  return history.reviews.flatMap(({ body }, index): StandingReview[] => {
    if (body.attempt !== attempt) return [];
    if (now === undefined || !body.accepted) return [body];
    const before = verdictsBefore(history, index);
    const seen = history.verdicts[before - 1]?.body;
    const wasDone = history.verdicts.slice(before).some(({ body }) => body.verdict === "done");
    return [wasDone || isSameWork(seen, now) ? body : { ...body, outdated: true }];
  });
}

export function isSameWork(seen: Shown | undefined, now: Shown | undefined): boolean {
  return JSON.stringify(seen?.changes) === JSON.stringify(now?.changes);
}

function verdictsBefore({ entries }: RunHistory, review: number): number {
  const { seq = 0 } = entries.filter(({ kind }) => kind === "review")[review] ?? {};
  return entries.filter((entry) => entry.kind === "verdict" && entry.seq < seq).length;
}
