import { memoize } from "../../../core/values/index.ts";

export type ChangeKind = "created" | "updated" | "deleted";

/**
 * Each entry is the plain form, as tools are named, then the past forms, as agents report. The plain form is empty
 * where it would mislead in a tool's name. Cancelling or closing leaves the record in place, so it is an update.
 */
const VERBS: Record<ChangeKind, string> = {
  created: `create/created add/added append/appended book/booked open/opened file/filed issue/issued refund/refunded send/sent
    submit/submitted place/placed post/posted log/logged record/recorded register/registered schedule/scheduled
    raise/raised insert/inserted generate/generated charge/charged credit/credited invoice/invoiced pay/paid
    reserve/reserved upload/uploaded attach/attached invite/invited enroll/enrolled initiate/initiated draft/drafted
    write/wrote/written implement/implemented commit/committed push/pushed reimburse/reimbursed purchase/purchased
    provision/provisioned import/imported email/emailed reply/replied forward/forwarded share/shared notify/notified grant/granted build/built
    /requested`,
  updated: `update/updated change/changed modify/modified edit/edited set/set put/put mark/marked move/moved make/made
    cancel/cancelled/canceled close/closed solve/solved resolve/resolved reopen/reopened assign/assigned
    reassign/reassigned unassign/unassigned upgrade/upgraded downgrade/downgraded switch/switched replace/replaced
    exchange/exchanged return/returned reschedule/rescheduled rebook/rebooked rename/renamed merge/merged link/linked
    apply/applied process/processed approve/approved reject/rejected void/voided reverse/reversed waive/waived
    adjust/adjusted correct/corrected amend/amended fix/fixed patch/patched refactor/refactored revert/reverted
    enable/enabled disable/disabled activate/activated deactivate/deactivated reactivate/reactivated pause/paused
    resume/resumed suspend/suspended renew/renewed extend/extended reset/reset restore/restored archive/archived
    tag/tagged flag/flagged escalate/escalated transfer/transferred convert/converted save/saved lock/locked
    unlock/unlocked block/blocked unblock/unblocked subscribe/subscribed unsubscribe/unsubscribed deploy/deployed
    publish/published migrate/migrated install/installed configure/configured increase/increased reduce/reduced
    lower/lowered bump/bumped complete/completed finalize/finalized capture/captured revoke/revoked swap/swapped
    terminate/terminated rewrite/rewrote/rewritten upsert/upserted sync/synced`,
  deleted: `delete/deleted remove/removed erase/erased purge/purged drop/dropped destroy/destroyed discard/discarded`,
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
  verbs.split(/\s+/).map((verb) => ({ kind, forms: verb.split("/") })),
);

export const KIND_OF_PLAIN_VERB = new Map(FORMS.map(({ kind, forms }) => [forms[0] ?? "", kind]));
export const KIND_OF_PAST_VERB = new Map(
  FORMS.flatMap(({ kind, forms }) => forms.slice(1).map((form) => [form, kind] as const)),
);

export function isWrite(effect: CallEffect | undefined): boolean {
  return effect !== undefined && effect !== "read" && effect !== "handoff";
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
