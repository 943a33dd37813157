import { memoize } from "../../../core/values/index.ts";

export type ChangeKind = "created" | "updated" | "deleted";

/**
 * Each verb's plain form, as tools are named, then its past forms where they are not regular. The plain form is empty
 * where it would mislead in a tool's name. Cancelling or closing leaves the record in place, so it is an update.
 */
const VERBS: Record<ChangeKind, string> = {
  created: `create add append book open file issue refund send/sent submit/submitted place post log/logged record
    register schedule raise insert generate charge credit invoice pay/paid reserve upload attach invite enroll
    initiate draft write/wrote/written implement commit/committed push reimburse purchase provision import
    email reply forward share notify grant build/built /requested /texted /resent`,
  updated: `update change modify edit set/set put/put mark move make/made cancel/cancelled/canceled close solve
    resolve reopen assign reassign unassign upgrade downgrade switch replace exchange return reschedule rebook
    rename merge link apply process approve reject void reverse waive adjust correct amend fix patch refactor
    revert enable disable activate deactivate reactivate pause resume suspend renew extend reset/reset restore
    archive tag/tagged flag/flagged escalate transfer/transferred convert save lock unlock block unblock
    subscribe unsubscribe deploy publish migrate install configure increase reduce lower bump complete
    finalize capture revoke swap/swapped terminate rewrite/rewrote/rewritten upsert sync`,
  deleted: `delete remove erase purge drop/dropped destroy discard`,
};

type CallEffect = ChangeKind | "read" | "handoff";

const READS = new Set(
  `get list search find read fetch lookup look query retrieve show view describe check count calculate compute think
  grep glob ls browse inspect verify validate preview estimate select download todo plan`.split(/\s+/),
);
const HANDOFF =
  /\bhand ?(?:off|over)\b|\b(?:transfer|escalate|route|forward|connect)\b.*\b(?:humans?|agents?|operator|person|supervisor|manager|specialist|representative|support|call|chat|conversation)\b|\b(?:request|ask|call) human\b|^escalate$/;
/** These name a record as often as an act, as in `refund_create` or `invoice_get`, so another verb outranks them. */
const ALSO_NOUNS =
  /^(?:refund|invoice|file|issue|charge|credit|record|log|post|email|schedule|tag|link|draft|transfer|return|exchange|purchase|commit|build|book|reply|change)$/;
/** Verbs whose first word alone would mislead: `check_in` writes, although `check` reads. */
export const PHRASAL_VERB = /^(?:check (?:in|out)(?! stock| of| progress| transit)|write off)\b/;
const MOST_REMEMBERED = 10_000;

/** What a tool does, going by the verb in its name. Undefined where the name has none, as for a shell. */
export const callEffect = memoize(MOST_REMEMBERED, effectOf);

const FORMS = (Object.entries(VERBS) as [ChangeKind, string][]).flatMap(([kind, verbs]) =>
  verbs.split(/\s+/).map((verb) => ({ kind, forms: verb.includes("/") ? verb.split("/") : [verb, pastOf(verb)] })),
);

export const KIND_OF_PLAIN_VERB = new Map(FORMS.map(({ kind, forms }) => [forms[0] ?? "", kind]));
export const KIND_OF_PAST_VERB = new Map(
  FORMS.flatMap(({ kind, forms }) => forms.slice(1).map((form) => [form, kind] as const)),
);

export function isWrite(effect: CallEffect | undefined): boolean {
  return effect !== undefined && effect !== "read" && effect !== "handoff";
}

function pastOf(verb: string): string {
  return `${verb.replace(/e$/, "").replace(/(?<![aeiou])y$/, "i")}ed`;
}

function effectOf(toolName: string): CallEffect | undefined {
  const words = toolName
    .replace(/^mcp__.+?__/, "")
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter((word) => word !== "");
  if (PHRASAL_VERB.test(words.join(" "))) return "updated";
  const verbs = words.filter((word) => READS.has(word) || KIND_OF_PLAIN_VERB.has(word));
  const verb = verbs.find((word) => !ALSO_NOUNS.test(word)) ?? verbs[0];
  if (verb !== undefined && READS.has(verb)) return "read";
  if (HANDOFF.test(words.join(" "))) return "handoff";
  return verb === undefined ? undefined : KIND_OF_PLAIN_VERB.get(verb);
}
