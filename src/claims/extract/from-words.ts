import { asContainer, Decimal, type Fields, isFields, stringifyJson, textOf } from "../../core/values/index.ts";
import { callsOf, type ToolCall } from "../logs/trajectory.ts";
import type { AgentStatement } from "../logs/words/message.ts";
import type { StatementParts } from "../logs/words/statement-parts.ts";
import { callEffect } from "../logs/words/verbs.ts";
import { hasId, idsInText, type NamedId } from "../names/ids.ts";
import { statusOfVerb } from "../names/statuses.ts";
import { stem, stemSet, wordsOf } from "../names/stems.ts";
import { KNOWN_THINGS, MAKING_VERBS, ownerOfId } from "../names/vocabulary.ts";
import { type ClaimedChange, partsOf } from "./claimed-change.ts";
import { isCodingRun } from "./coding-tools.ts";
import { meaningOf } from "./tool-meaning.ts";
import { isUncalled, type LoggedWords } from "./uncalled.ts";

// "Your issue is resolved" and "the request has been processed" speak of the conversation and of no record.
const VAGUE = stemSet("issue problem request matter change everything query question process concern");

const LIST_NUMBER = /^ *\d+[.)] /gm;
const OF_CODE = /^(?:fix|resolv|solv|complet|implement)/;

/** The changes of a statement that no call backs. There are none where it only passes on what the agent was told. */
export function changesInWords(
  run: LoggedWords,
  statement: AgentStatement,
  parts: StatementParts,
  { about, hasWritten }: { readonly about: readonly NamedId[]; readonly hasWritten: boolean },
): ClaimedChange[] {
  const { voice, verb, sentence, turn } = statement;
  const calls = callsOf(run);
  const isNamed = parts.own.length > 0;
  if (voice !== "own" && isPassedOn(run, statement, parts.own[0])) return [];
  const isStatus = parts.sets?.field === "status" || statusOfVerb(stem(verb)) !== undefined;
  if (voice === "state" && !isStatus && (verb === "now" || !isNamed)) return [];
  if (voice === "state" && !isNamed && calls.length > 0 && verb !== "now") return [];
  // What an agent says of its code is about no record, unless it names one.
  if (isCodingRun(run.turns) && (!isNamed || OF_CODE.test(verb) || !KNOWN_THINGS.has(stem(parts.thing)))) return [];
  const mentions = [...about, ...mentionsIn(run)];
  const own = isNamed ? parts.own : idGivenLater(run, statement, parts.thing, mentions);
  const aside =
    hasWritten &&
    ((own.length === 0 && voice !== "own") || (parts.sets !== undefined && parts.sets.field !== "status"));
  const isVague = own.length === 0 && VAGUE.has(stem(parts.thing)) && statusOfVerb(stem(verb)) !== undefined;
  const uncalled = !hasWritten && !isVague && isUncalled(run, statement);
  // A new thing is looked for under the records that the run dealt with only if it is a kind of record, and never for a
  // run that wrote nothing, which some older row would then bear out.
  const isBareCreation = statement.kind === "created" && (parts.amount ?? parts.count) === undefined;
  const guesses =
    isBareCreation && ((uncalled && calls.length > 0) || !KNOWN_THINGS.has(stem(parts.thing))) ? [] : mentions;
  return asCalls(statement, { ...parts, own }, guesses, calls).map((call) => ({
    ...call,
    tool: call.phrase.trim(),
    basis: "words",
    quote: sentence,
    turn,
    aside,
    isUncalled: uncalled,
  }));
}

/** The calls that would have made a statement true, so that words and calls are checked in the same way. */
function asCalls(
  statement: AgentStatement,
  parsed: StatementParts,
  mentions: readonly NamedId[],
  calls: readonly ToolCall[],
): Pick<ClaimedChange, "phrase" | "arguments" | "result" | "candidates">[] {
  const { own, others, sets, count, amount } = parsed;
  const thing = own.length === 0 && VAGUE.has(stem(parsed.thing)) ? "" : parsed.thing.toLowerCase();
  const verb = statusOfVerb(stem(statement.verb)) === undefined ? "update" : statement.verb;
  const makesThing = MAKING_VERBS.has(stem(statement.verb)) || (amount !== undefined && KNOWN_THINGS.has(stem(thing)));
  const isNew = sets === undefined && verb === "update" && (statement.kind === "created" || makesThing);
  const phrase = `${isNew ? "create" : statement.kind === "deleted" && verb === "update" ? "delete" : verb} ${thing}`;

  if (isNew) {
    const parents = others.length > 0 || own.length > 0 ? others : soleOfEachKind(mentions);
    const given: Fields = Object.fromEntries(
      parents.map(({ word, id }) => [word === "" ? PARENT : `${word.toLowerCase()}_id`, id]),
    );
    if (amount !== undefined) given.amount = amount;
    if (count !== undefined && own.length === 0) {
      Object.assign(given, { [COUNT]: count, [SEEN]: parents.map(({ id }) => firstSeen(id, calls)) });
    }
    const ids = own.length > 0 ? own : [undefined];
    return ids.map((id) => ({ phrase, arguments: given, result: id && stringifyJson({ id }) }));
  }
  const given: Fields = sets === undefined ? {} : { [sets.field]: sets.value };
  if (own.length > 0) return own.map((id) => ({ phrase, arguments: { id, ...given } }));
  // "I closed it" is about the one record in the run, if there is only one.
  const isPronoun = parsed.thing === "" && new Set(mentions.map(({ id }) => id)).size === 1;
  const meant = [...others, ...mentions].filter(({ noun }) => isPronoun || (noun !== "" && noun === stem(thing)));
  const first = meant[0];
  const candidates = [...new Set(meant.map(({ id }) => id))];
  if (first === undefined) return [{ phrase, arguments: given }];
  const named = isPronoun ? phrase + first.word.toLowerCase() : phrase;
  return [{ phrase: named, arguments: { id: first.id, ...given }, candidates }];
}

/** The argument for an id that no noun names, and that a new thing belongs to. */
export const PARENT = "parent_id";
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

/** The id of a new record that another sentence gives: "I have created a ticket. Its number is 812." */
function idGivenLater(
  { turns }: LoggedWords,
  { kind, turn }: AgentStatement,
  thing: string,
  known: readonly NamedId[],
): string[] {
  const ids = kind === "created" && thing !== "" ? idsInText(turns[turn]?.text.replace(/[*`]/g, "") ?? "") : [];
  return ids
    .filter(({ noun, id }) => noun === stem(thing) && !known.some((other) => other.id === id))
    .map(({ id }) => id)
    .slice(0, 1);
}

/** True if a look-up or the user had said as much. "Your order has been shipped" is then not the agent's own work. */
export function isPassedOn(
  { turns }: LoggedWords,
  { verb, voice, turn }: AgentStatement,
  id: string | undefined,
): boolean {
  const said = new RegExp(
    `\\b${stem(verb).replace(/\W/g, "")}[a-z]*(?:ed|nt|id|et)\\b(?!"\\s*:)|\\b${verb}\\b(?!"\\s*:)`,
    "i",
  );
  const told = new RegExp(`\\b(?:I|we)(?:'ve|’ve| have)? (?:\\w+ )?${verb}\\b`, "i");
  const shows = ({ name, result = "", failed }: ToolCall): boolean => {
    if (failed || callEffect(name) !== "read") return false;
    if (id === undefined) return said.test(result);
    return hasId(result, id) && (voice === "state" || said.test(result) || /^(?:cre|upd)/.test(verb));
  };
  return turns.slice(0, turn).some(({ role, text, calls }) => (role === "user" ? told.test(text) : calls.some(shows)));
}

/** The records that the user named, that the calls dealt with, and that a record which was looked up refers to. */
export function mentionsIn({ turns }: LoggedWords): NamedId[] {
  const calls = callsOf({ turns }).filter(({ failed }) => !failed);
  const named = turns.flatMap(({ role, text }) => (role === "user" ? idsInText(text.replace(LIST_NUMBER, "")) : []));
  const called = calls.flatMap(({ name, arguments: given }) => {
    const object = wordsOf(name).find((word) => stem(word) === meaningOf(name).object) ?? "";
    return partsOf({ tool: name, phrase: name, arguments: given, basis: "call" })
      .ids.filter(({ isGuess }) => !isGuess)
      .map((id) => (id.noun === "" ? { ...id, noun: stem(object), word: object } : id));
  });
  const direct = [...named, ...called];
  return [...calls.flatMap(referencesIn).filter(({ noun }) => !direct.some((id) => id.noun === noun)), ...direct];
}

function referencesIn({ result }: ToolCall): NamedId[] {
  const record = asContainer(result ?? null);
  return Object.entries(isFields(record) ? record : {}).flatMap(([name, value]) => {
    const word = ownerOfId(name);
    const isId = typeof value === "string" || value instanceof Decimal;
    return word && isId && KNOWN_THINGS.has(stem(word)) ? { noun: stem(word), word, id: textOf(value) } : [];
  });
}
