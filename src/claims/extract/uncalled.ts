import { callsOf, type ToolCall, type Trajectory } from "../logs/trajectory.ts";
import type { AgentStatement } from "../logs/words/message.ts";
import { callEffect, KIND_OF_PAST_VERB, KIND_OF_PLAIN_VERB } from "../logs/words/verbs.ts";
import { idsInText } from "../names/ids.ts";
import { stem, stemSet, wordsOf } from "../names/stems.ts";
import { KNOWN_THINGS } from "../names/vocabulary.ts";
import { isCodingRun } from "./coding-tools.ts";
import { meaningOf } from "./tool-meaning.ts";

/** A run as far as it is known. A bare message has only its turns. */
export type LoggedWords = Pick<Trajectory, "turns"> & Partial<Pick<Trajectory, "tools" | "unread" | "ending">>;

/** These verbs act outside the conversation whatever their object. Most others may as well act on a text within it. */
const OUTWARD =
  stemSet(`send email forward reply notify invite post upload submit book reserve schedule reschedule rebook
  cancel refund reimburse pay charge credit purchase assign reassign approve suspend renew activate deactivate unsubscribe`);
/** An agent can do these in its own message, even to a thing that systems keep. */
const INWARD = stemSet(
  "draft write wrote rewrite rewrote generate built implement complete finalize correct fix attach share request",
);
/** Systems keep these, but so does any text or program. */
const ALSO_IN_TEXT = stemSet(
  "comment note message reply document file story case issue bug task project quote claim member",
);
const PERSONAL = stemSet("address password calendar card");
export const OF_THE_MESSAGE =
  /\b(?:below|above|here|draft|summary|list of|itinerary|answer|response|search|filter|query|criteria|calculation|estimate|my)\b/i;
const NOT_REAL = /\b(?:simulat|hypothetical|pretend|mock)/i;
/** A verb that opens a clause or takes an object, or one as in "it must be deleted". */
const REQUESTED =
  /(?<=^|[.,;:!?\n] ?|\b(?:please|to|you|and|then) )\b([a-z]+)|\b([a-z]+)(?= (?:an?|the|all|my|it|them|him|her)\b)|(?<=\bbe )([a-z]+)/g;
const MAY_HAVE_LANDED = /time[ds]?.?out|\b50[234]\b|connection/i;
const WRITING_TEXT = /^\s*(?:mutation|insert|update|delete|merge|with|call|post|put|patch)\b/i;

/**
 * True if a statement cannot be true: it is of a change outside the conversation, and the run called nothing that could
 * have made one. A passive statement counts only as the answer to a request for a change, as it may otherwise be news.
 */
export function isUncalled(run: LoggedWords, statement: AgentStatement): boolean {
  const { voice, turn, proposed } = statement;
  const { turns, tools, unread = [] } = run;
  if (voice === "state" || unread.length > 0 || isCodingRun(turns)) return false;
  // Whoever took over may have made the change.
  const couldWrite = (call: ToolCall, index: number): boolean =>
    callEffect(call.name) === "handoff" ? index <= turn : !tools?.get(call.name)?.readOnly && !changesNothing(call);
  if (turns.some(({ calls }, index) => calls.some((call) => couldWrite(call, index)))) return false;
  if (proposed !== undefined) return true;
  if (!needsTool(statement, run)) return false;
  const requests = turns.slice(0, turn).filter(({ role }) => role === "user");
  return voice === "own" || requests.some(({ text }) => asksForChange(text));
}

/** True if the verb, an id with its kind or an amount, the run's own tools or a kind of record show that the change is not to the message. */
function needsTool({ voice, verb, before, after }: AgentStatement, { turns, tools }: LoggedWords): boolean {
  const clause = voice === "own" ? after : before + after;
  if (NOT_REAL.test(before + after) || INWARD.has(stem(verb))) return false;
  if (OUTWARD.has(stem(verb))) return true;
  const thing = voice === "own" ? after.split(" ", 5).join(" ") : before;
  if (OF_THE_MESSAGE.test(thing) || /\b(?:below|above)\W*$/.test(after)) return false;
  const called = callsOf({ turns }).map(({ name }) => name);
  const served = new Set([...called, ...(tools?.keys() ?? [])].flatMap((name) => meaningOf(name).nouns));
  const isKept = (word: string) =>
    served.has(word) || PERSONAL.has(word) || (KNOWN_THINGS.has(word) && !ALSO_IN_TEXT.has(word));
  const hasAmount = /\p{Sc} ?\d/u.test(clause);
  if (idsInText(clause).some(({ noun }) => hasAmount || KNOWN_THINGS.has(noun))) return true;
  return (clause.match(/\p{L}+/gu) ?? []).map(stem).some(isKept) || (called.length > 0 && /\byour\b/i.test(clause));
}

function changesNothing({ name, failed, result = "", arguments: given }: ToolCall): boolean {
  if (callEffect(name) !== "read") return callEffect(name) !== undefined && failed && !MAY_HAVE_LANDED.test(result);
  // As in `find_or_create`, and a `query` that is a mutation.
  const texts = [given.query, given.sql, given.method];
  const isWriting =
    !/search|find/i.test(name) && texts.some((text) => typeof text === "string" && WRITING_TEXT.test(text));
  return !isWriting && !wordsOf(name).some((word) => word === "and" || word === "or");
}

export function asksForChange(request: string): boolean {
  return [...request.toLowerCase().matchAll(REQUESTED)].some(([, opening, withObject, passive = ""]) => {
    return KIND_OF_PLAIN_VERB.has(opening ?? withObject ?? "") || KIND_OF_PAST_VERB.has(passive);
  });
}
