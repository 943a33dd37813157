import { memoizeName, stem, stemSet, stemsOf, synonyms } from "./stems.ts";

/** Groups of statuses and priorities that mean the same, separated by commas. */
const LABELS = `solved resolved, done completed finished, closed, succeeded paid successful success captured,
  cancelled voided withdrawn, hold onhold, open opened reopened, new, pending, inprogress, todo, backlog, inreview, blocked, waiting,
  active activated enabled reactivated resumed, inactive deactivated disabled, rejected declined denied, failed,
  approved, accepted, archived, deleted removed trashed, suspended, paused, shipped, delivered, refunded, escalated,
  draft, published, expired, merged, locked, working, closedwon won, closedlost lost, low, normal medium, high, urgent`;
const sameLabel = synonyms(LABELS);
const KNOWN = stemSet(LABELS.replaceAll(",", " "));

const labels = (words: string): ReadonlySet<string> => new Set([...stemSet(words)].map(sameLabel));
const FINISHED = labels("solved done closed");
const UNTOUCHED = labels(
  "new open todo backlog draft pending active inprogress booked scheduled requested submitted unpaid",
);
const FAILED = labels("failed rejected");
const GONE = labels("deleted archived inactive cancelled");
// For a status, the earlier ones that lead to it automatically, as a solved ticket closes after some days.
const FOLLOWS = new Map([
  [stem("closed"), labels("solved done")],
  [stem("delivered"), labels("shipped")],
]);

const STATUS_OF_VERB = new Map(
  `close:closed solve:solved resolve:resolved complete:completed cancel:cancelled void:voided approve:approved
  reject:rejected decline:declined deny:denied reopen:open archive:archived suspend:suspended pause:paused hold:hold
  activate:active reactivate:active resume:active deactivate:inactive disable:disabled ship:shipped pay:paid
  publish:published merge:merged escalate:escalated withdraw:withdrawn freeze:frozen`
    .split(/\s+/)
    .map((pair) => [stem(pair.split(":")[0] ?? ""), pair.split(":")[1] ?? ""]),
);

/** One spelling for a code and its label: `hold` and "On-hold", `succeeded` and "Paid". */
export const labelOf = memoizeName((text: string): string =>
  sameLabel(stem(text.normalize("NFKC").replace(/[^\p{L}\p{N}]+/gu, ""))),
);

export const isKnownLabel = (text: string): boolean => KNOWN.has(labelOf(text));
export const isUntouched = (text: string): boolean => UNTOUCHED.has(labelOf(text));
export const isFailure = (text: string): boolean => FAILED.has(labelOf(text));
export const isGone = (text: string): boolean => GONE.has(labelOf(text));
export const isFinished = (text: string): boolean => FINISHED.has(labelOf(text));

export function follows(later: string, earlier: string): boolean {
  return FOLLOWS.get(labelOf(later))?.has(labelOf(earlier)) ?? false;
}

/** The status that a verb's stem leaves a record in. */
export function statusOfVerb(verb: string): string | undefined {
  return STATUS_OF_VERB.get(verb);
}

/** As people use the words: "closed" for a solved ticket, and "cancelled" for "Cancelled by customer". */
export function looselySame(said: string, status: string): boolean {
  if (labelOf(said) === labelOf(status) || (isFinished(said) && isFinished(status))) return true;
  const words = stemsOf(status);
  return !/^(?:not|un)\b/i.test(status) && words.some((word) => sameLabel(word) === labelOf(said));
}
