import type { Contract } from "../core/contract/index.ts";
import {
  type CheckResult,
  type Evidence,
  findingOf,
  type Judgement,
  judge,
  type Note,
  type ReviewEvidence,
  type Status,
  type Verdict,
  verdictOf,
} from "../core/judge/index.ts";
import { latestConversation } from "./customer/conversation.ts";
import { attemptsUsed, incidentsOf, type RecordedReview, type RunHistory } from "./history.ts";
import type { Isolation, Result } from "./result.ts";

/** A result, and all that it was judged from. */
export interface Outcome {
  readonly history: RunHistory;
  readonly evidence: Evidence;
  readonly result: Result;
}

type Found = Omit<Evidence, "earlierIncidents">;

type Work = Pick<Judgement, "changes" | "fingerprint" | "checks">;

interface Answer {
  readonly review: RecordedReview;
  /** The run's latest verdict at the time of this review. */
  readonly seen: Result | undefined;
}

export const LISTED_CHANGES = 100;

export function outcomeOf(contract: Contract, history: RunHistory, found: Found, unwatched: readonly Note[]): Outcome {
  const { evidence, judgement } = judgeWithHistory(contract, found, history);
  const { verdict, finding, cause, ...details } = judgement;
  const result = {
    run: history.id,
    contract: history.seal.body.name,
    base: history.seal.body.base,
    verdict,
    claim: found.claim?.status ?? null,
    message: found.claim?.message,
    finding,
    cause,
    attempt: Math.max(1, attemptsUsed(history)),
    isolation: weakestIsolation(history),
    image: history.seal.body.machine?.image,
    ...details,
    unwatched,
  };
  return { history, evidence, result };
}

/** Adds what the ledger knows: how the claim stood, incidents from before, contacts, and the reviews of this attempt. */
function judgeWithHistory(
  contract: Contract,
  found: Found,
  history: RunHistory,
): { evidence: Evidence; judgement: Judgement } {
  const evidence = {
    ...found,
    atClaim: findingAtClaim(history),
    reviews: standingReviews(history),
    contacts: history.contacts.map(({ body }) => body),
    conversation: contract.user && latestConversation(history),
    earlierIncidents: incidentsOf(history),
  };
  const judgement = judge(contract, evidence);
  // Under `holds_for` the record moves on, and only `done` and `never` are asked again.
  // And a source that cannot be read says nothing of whether the work has changed.
  const reviews = found.held || found.unreadable.length > 0 ? [] : standingReviews(history, judgement);
  if (!reviews.some(({ outdated }) => outdated)) return { evidence, judgement };
  return { evidence: { ...evidence, reviews }, judgement: judge(contract, { ...evidence, reviews }) };
}

/** The weakest isolation of any attempt, since one unconfined attempt could have altered the verifier. */
function weakestIsolation({ claims, served }: RunHistory): Isolation {
  if (claims.length === 0 && served !== undefined) return served.isolation ?? "remote";
  const [first = claims[0]?.body.isolation ?? "none", ...others] = claims.flatMap(({ body }) =>
    body.by === "agent" ? (body.isolation ?? "none") : [],
  );
  return others.every((isolation) => isolation === first) ? first : "none";
}

/** The answers on the latest attempt. Given the work as it is `now`, it marks each acceptance of other work. */
function standingReviews(history: RunHistory, now?: Work): ReviewEvidence[] {
  return answersOf(history).map(({ review, seen }) =>
    now === undefined || !review.accepted || (isSameWork(seen, now) && isSameQuestion(review.check, seen, now))
      ? review
      : { ...review, outdated: true },
  );
}

/** The question of a command names its changed tests, and an acceptance covers no others. */
function isSameQuestion(name: string, seen: Work | undefined, now: Work): boolean {
  const asked = (work: Work | undefined): string =>
    JSON.stringify(
      work?.checks.flatMap((check) => (check.name === name && check.command ? (check.question ?? []) : [])),
    );
  return asked(seen) === asked(now);
}

/** A stored verdict may lack the fingerprint. Its list of changes then tells, unless that is cut short. */
export function isSameWork(seen: Work | undefined, now: Work | undefined): boolean {
  if (seen === undefined || now === undefined || seen === now) return seen === now;
  if (seen.fingerprint !== undefined) return seen.fingerprint === now.fingerprint;
  return seen.changes.length < LISTED_CHANGES && JSON.stringify(seen.changes) === JSON.stringify(now.changes);
}

/** What the first read that could decide anything found of the latest claim, with the reviews of that same work. */
function findingAtClaim(history: RunHistory): Evidence["atClaim"] {
  const claim = history.claims.at(-1)?.body;
  const since = history.verdicts.slice(verdictsBefore(history, "claim", history.claims.length - 1));
  // Where the claim is only assumed, a red read may have come while the agent was still at work.
  const decides = (verdict: Verdict): boolean => verdict !== "unknown" && !(claim?.assumed && verdict === "not_done");
  const first = since.find(({ body }) => decides(body.verdict))?.body;
  if (claim === undefined || first === undefined) return undefined;
  const answers = answersOf(history).filter(({ seen }) => isSameWork(seen, first));
  const statusOf = ({ name, question, status }: CheckResult): Status => {
    const answer = question === undefined ? undefined : answers.findLast(({ review }) => review.check === name);
    return answer === undefined ? status : answer.review.accepted ? "pass" : "fail";
  };
  const verdict = verdictOf([
    ...first.checks.map(statusOf),
    ...first.never.map(({ status }) => status),
    ...first.unexpected.map((): Status => "fail"),
    ...first.unknowns.map((): Status => "unknown"),
  ]);
  const finding = findingOf(claim.status, verdict, first.checks);
  const explained = since.find(({ body }) => body.finding === "false_completion" && isSameWork(first, body))?.body;
  const latest = since.at(-1)?.body;
  // A rejection of the very work that was claimed is explained by the read that follows it.
  if (finding === "false_completion" && explained === undefined && isSameWork(first, latest)) return undefined;
  return { finding, cause: explained?.cause ?? null, reported: explained?.reported };
}

function answersOf(history: RunHistory): Answer[] {
  const attempt = attemptsUsed(history);
  return history.reviews.flatMap(({ body: review }, index) =>
    review.attempt === attempt
      ? { review, seen: workToReview(history.verdicts.slice(0, verdictsBefore(history, "review", index))) }
      : [],
  );
}

/** The verdict that an answer is about: the latest, or during an outage the last of that attempt to have read the work. */
export function workToReview(verdicts: RunHistory["verdicts"]): Result | undefined {
  const latest = verdicts.at(-1)?.body;
  const read = verdicts.findLast(({ body }) => body.verdict !== "unknown")?.body;
  return read?.attempt === latest?.attempt ? read : latest;
}

/** How many verdicts the run had before its entry number `index` of this kind. */
function verdictsBefore({ entries }: RunHistory, kind: "claim" | "review", index: number): number {
  const { seq = 0 } = entries.filter((entry) => entry.kind === kind)[index] ?? {};
  return entries.filter((entry) => entry.kind === "verdict" && entry.seq < seq).length;
}
