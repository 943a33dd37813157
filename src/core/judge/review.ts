import type { ReviewCheck } from "../contract/contract.ts";
import { fillText, type Lookup } from "../contract/template.ts";
import type { CheckResult } from "./judgement.ts";

export interface ReviewEvidence extends Review {
  /** The record has changed since the verdict that the person accepted. */
  readonly outdated?: true;
}

export interface Review {
  /** The check's name. */
  readonly check: string;
  readonly accepted: boolean;
  readonly reason?: string;
  readonly by?: string;
}

export function evaluateReview(check: ReviewCheck, reviews: readonly ReviewEvidence[], lookup: Lookup): CheckResult {
  const head = { name: fillText(check.name, lookup), question: fillText(check.question, lookup).trim() };
  const result = answerTo(head, reviews);
  return result.status === "fail" && check.hint ? { ...result, hint: fillText(check.hint, lookup) } : result;
}

export function answerTo(head: { name: string; question: string }, reviews: readonly ReviewEvidence[]): CheckResult {
  const answer = reviews.findLast((review) => review.check === head.name);
  if (answer === undefined) return { ...head, status: "pending", reason: "no one has reviewed this attempt yet" };
  if (answer.outdated)
    return { ...head, status: "pending", reason: "the record has changed since the reviewer saw it" };
  if (answer.accepted) return { ...head, status: "pass" };
  const reason = `rejected${answer.by ? ` by ${answer.by}` : ""}${answer.reason ? `: ${answer.reason}` : ""}`;
  return { ...head, status: "fail", reason };
}
