import { callEffect, KIND_OF_PLAIN_VERB, PHRASAL_VERB } from "../logs/words/verbs.ts";
import { statusOfVerb } from "../names/statuses.ts";
import { memoizeName, stem, stemSet, wordsOf } from "../names/stems.ts";
import { VENDORS } from "../names/vendors.ts";
import { ANY_RECORD, KNOWN_THINGS, MAKING_VERBS, PREPOSITIONS, sameThing } from "../names/vocabulary.ts";

/** `add` puts something into a row that is not itself that thing, as a comment into a ticket. */
export const ACTIONS = ["create", "update", "delete", "add", "ignore"] as const;
export type Action = (typeof ACTIONS)[number];

export interface ToolMeaning {
  /** Absent where the name has no verb that is known. */
  readonly action?: Action;
  /** This and the nouns are stems. */
  readonly verb: string;
  readonly nouns: readonly string[];
  /** What is acted on: "comment" in `add_ticket_comment` and in `add_comment_to_ticket`. */
  readonly object?: string;
  /** The status that the verb itself names. */
  readonly status?: string;
}

const ACTION_OF = {
  created: "create",
  updated: "update",
  deleted: "delete",
  read: "ignore",
  handoff: "ignore",
} as const;
// An agent's own notes are in no system of record.
const SCRATCH = /^(?:todo_?write|write_?todos?|update_(?:plan|todos?)|write_stdin|(?:save|update)_memory)$/i;
// Nor is its own session.
const SESSION = /(?:^|[._])(?:(?:log|sign)_?(?:in|out)|authenticate)(?:_|$)/i;
/** `refund_status` and `cancellation_policy` have no verb. */
const LOOKED_UP = /^(?:status|policy|eligibility|history|details?|info|summary|options|terms)$/;
const CHANGING_VERBS = new Set("transition toggle confirm dispatch untag unlink clear label".split(" "));
const MOVING_VERBS = stemSet("put place mark move set");

/** What the name of a tool says that it does. */
export const meaningOf = memoizeName((phrase: string): ToolMeaning => {
  const words = wordsOf(withoutNamespace(phrase)).filter((word) => !VENDORS.has(stem(word)));
  const verbs = words.filter((word) => actionOf(word) !== undefined);
  // In `issue_update` and `charge_create` the first word is a noun.
  const chosen = verbs.find((word) => !KNOWN_THINGS.has(stem(word)) && !word.endsWith("ed")) ?? verbs[0];
  const at = chosen === undefined ? -1 : words.indexOf(chosen);
  const verb = chosen === undefined ? stem(words[0] ?? "") : stem(chosen);
  const others = words.filter((word, index) => index !== at && !ANY_RECORD.has(stem(word)));
  const status = statusOfVerb(verb) ?? (MOVING_VERBS.has(verb) ? statusOfVerb(stem(others.at(-1) ?? "")) : undefined);
  const named = status !== undefined && MOVING_VERBS.has(verb) ? others.slice(0, -1) : others;
  const cut = named.findIndex((word) => PREPOSITIONS.has(word));
  const nouns = named.filter((word) => !PREPOSITIONS.has(word)).map(stem);
  const isNoun = MAKING_VERBS.has(verb) || KNOWN_THINGS.has(verb) || chosen === "cancellation";
  if (isNoun && LOOKED_UP.test(words.at(-1) ?? "")) return { action: "ignore", verb, nouns };
  if (
    SCRATCH.test(phrase) ||
    (SESSION.test(phrase) && (chosen === undefined || chosen === "log")) ||
    (callEffect(phrase) === "handoff" && !nouns.some((noun) => sameThing(noun) === "ticket"))
  )
    return { action: "ignore", verb, nouns };
  if (MAKING_VERBS.has(verb)) return { action: "create", verb, nouns: [...nouns, verb], object: verb };
  const isPhrasal = PHRASAL_VERB.test(words.join(" "));
  const action = status === undefined && !isPhrasal ? chosen && actionOf(chosen) : "update";
  return { action: action || undefined, verb, nouns, object: cut > 0 ? nouns[cut - 1] : nouns.at(-1), status };
});

/** `desk.edit_ticket` is about tickets. In `tickets.update` the first part is needed. */
function withoutNamespace(phrase: string): string {
  const name = phrase.replace(/^mcp__.+?__/, "");
  const last = name.split(/[./]|__/).at(-1) ?? "";
  return wordsOf(last).length > 1 && !name.includes(" ") ? last : name;
}

function actionOf(word: string): Action | undefined {
  const effect = KIND_OF_PLAIN_VERB.get(word) ?? callEffect(word);
  if (effect !== undefined) return ACTION_OF[effect];
  if (MAKING_VERBS.has(stem(word)) || word === "append") return "create";
  return CHANGING_VERBS.has(word) || statusOfVerb(stem(word)) !== undefined ? "update" : undefined;
}
