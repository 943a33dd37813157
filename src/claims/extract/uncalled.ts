import type { ToolCall, Trajectory } from "../logs/trajectory.ts";
import type { AgentStatement } from "../logs/words/message.ts";
import { callEffect, isDoneInWords, KIND_OF_PAST_VERB, KIND_OF_PLAIN_VERB } from "../logs/words/verbs.ts";
import { wordsOf } from "../names/stems.ts";

/** A run as far as it is known. A bare message has only its turns. */
export type LoggedWords = Pick<Trajectory, "turns"> & Partial<Pick<Trajectory, "tools" | "unread">>;

/** The change is to the message itself, or the agent says that it is not real. */
const OF_THE_MESSAGE =
  /\b(?:below|above|following|here|draft|summary|list of|plan|itinerary|answer|response|search|filter|query|criteria|calculation|estimate|total|options?|simulat\w+|hypothetical\w*|my)\b/i;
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
  const { voice, verb, before, after, turn, proposed } = statement;
  const { turns, tools, unread = [] } = run;
  if (voice === "state" || unread.length > 0) return false;
  // Whoever took over may have made the change.
  const couldWrite = (call: ToolCall, index: number): boolean =>
    callEffect(call.name) === "handoff" ? index <= turn : !tools?.get(call.name)?.readOnly && !changesNothing(call);
  if (turns.some(({ calls }, index) => calls.some((call) => couldWrite(call, index)))) return false;
  if (proposed !== undefined) return true;
  const head = voice === "own" ? after.split(" ", 5).join(" ") : before;
  if (isDoneInWords(verb) || OF_THE_MESSAGE.test(head) || /\b(?:below|above)\W*$|:$/.test(after)) return false;
  const requests = turns.slice(0, turn).filter(({ role }) => role === "user");
  return voice === "own" || requests.some(({ text }) => asksForChange(text));
}

function changesNothing({ name, failed, result = "", arguments: given }: ToolCall): boolean {
  if (callEffect(name) !== "read") return callEffect(name) !== undefined && failed && !MAY_HAVE_LANDED.test(result);
  // As in `find_or_create`, and a `query` that is a mutation.
  const texts = [given.query, given.sql, given.method];
  const isWriting =
    !/search|find/i.test(name) && texts.some((text) => typeof text === "string" && WRITING_TEXT.test(text));
  return !isWriting && !wordsOf(name).some((word) => word === "and" || word === "or");
}

function asksForChange(request: string): boolean {
  return [...request.toLowerCase().matchAll(REQUESTED)].some(([, opening, withObject, passive = ""]) => {
    return KIND_OF_PLAIN_VERB.has(opening ?? withObject ?? "") || KIND_OF_PAST_VERB.has(passive);
  });
}
