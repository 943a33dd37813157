import { asContainer, Decimal, type Fields, stringifyJson } from "../../core/values/index.ts";
import type { ToolCall } from "../logs/trajectory.ts";
import { hasId, type NamedId } from "../names/ids.ts";
import { statusOfVerb } from "../names/statuses.ts";
import { stem, stemSet } from "../names/stems.ts";
import { KNOWN_THINGS, MAKING_VERBS } from "../names/vocabulary.ts";
import type { Assertion, ParsedSentence } from "./assertions.ts";
import type { ClaimedChange } from "./claimed-change.ts";
import { meaningOf } from "./tool-meaning.ts";

// "Your issue is resolved" and "the request has been processed" speak of the conversation and of no record.
const VAGUE = stemSet("issue problem request matter change everything query question process concern");

/**
 * Turns an assertion into the calls that would have made it true, so that words and calls are checked in the same way.
 */
export function wordWrites(
  assertion: Assertion,
  parsed: ParsedSentence,
  mentions: readonly NamedId[],
  calls: readonly ToolCall[],
): ClaimedChange[] {
  const { own, others, sets, count, amount } = parsed;
  const thing = own.length === 0 && VAGUE.has(stem(parsed.thing)) ? "" : parsed.thing.toLowerCase();
  const verb = statusOfVerb(stem(assertion.verb)) === undefined ? "update" : assertion.verb;
  const makesThing = MAKING_VERBS.has(stem(assertion.verb)) || (amount !== undefined && KNOWN_THINGS.has(stem(thing)));
  const isNew = sets === undefined && verb === "update" && (assertion.kind === "created" || makesThing);
  const phrase = `${isNew ? "create" : assertion.kind === "deleted" && verb === "update" ? "delete" : verb} ${thing}`;
  const base = { tool: phrase.trim(), phrase, quote: assertion.sentence, basis: "words" } as const;

  if (isNew) {
    const parents = others.length > 0 || own.length > 0 ? others : soleOfEachKind(mentions);
    const given: Fields = Object.fromEntries(
      parents.map(({ word, id }) => [`${word.toLowerCase() || "parent"}_id`, id]),
    );
    if (amount !== undefined) given.amount = amount;
    if (count !== undefined && own.length === 0) {
      Object.assign(given, { [COUNT]: count, [SEEN]: parents.map(({ id }) => firstSeen(id, calls)) });
    }
    const ids = own.length > 0 ? own : [undefined];
    return ids.map((id) => ({ ...base, arguments: given, result: id && stringifyJson({ id }) }));
  }
  const given: Fields = sets === undefined ? {} : { [sets.field]: sets.value };
  if (own.length > 0) return own.map((id) => ({ ...base, arguments: { id, ...given } }));
  // "I closed it" is about the one record in the run, if there is only one.
  const isPronoun = parsed.thing === "" && new Set(mentions.map(({ id }) => id)).size === 1;
  const meant = [...others, ...mentions].filter(({ noun }) => isPronoun || (noun !== "" && noun === stem(thing)));
  const first = meant[0];
  const candidates = [...new Set(meant.map(({ id }) => id))];
  if (first === undefined) return [{ ...base, arguments: given }];
  const named = isPronoun ? phrase + first.word.toLowerCase() : phrase;
  return [{ ...base, tool: named.trim(), phrase: named, arguments: { id: first.id, ...given }, candidates }];
}

/** The argument that says how many things were added. */
export const COUNT = "(count)";
/** The argument that holds the numbers in each record as the run first read it, with its id under "". */
export const SEEN = "(seen)";

/** Of several records of one kind that a run dealt with, the last is what its closing words are about. */
function soleOfEachKind(mentions: readonly NamedId[]): NamedId[] {
  return [...new Map(mentions.filter(({ noun }) => noun !== "").map((id) => [id.noun, id])).values()].reverse();
}

function firstSeen(id: string, calls: readonly ToolCall[]): Fields {
  const read = calls.find((call) => !call.failed && hasId(stringifyJson(call.arguments), id));
  const record = meaningOf(read?.name ?? "").action === "ignore" ? asContainer(read?.result ?? null) : undefined;
  const numbers = Object.entries(record ?? {}).filter(([, value]) => value instanceof Decimal);
  return { ...Object.fromEntries(numbers), "": id };
}
