import { Decimal, readCellNumber, stringifyJson, textOf } from "../../core/values/index.ts";
import type { AgentStatement } from "../logs/words/message.ts";
import type { StatementParts } from "../logs/words/statement-parts.ts";
import { hasId, idShape, wordAt } from "../names/ids.ts";
import { isFinished, isGone, isKnownLabel, labelOf, statusOfVerb } from "../names/statuses.ts";
import { startAlike, stem, stemsOf } from "../names/stems.ts";
import { isMoney, sameField, sameThing } from "../names/vocabulary.ts";
import { unitsThatAgree } from "./amounts.ts";
import { type ClaimedChange, partsOf } from "./claimed-change.ts";
import { meaningOf } from "./tool-meaning.ts";

/** Values that are compared as they stand: a name or a label of a few words, and a whole number. */
const PLAIN_VALUES = [/^\p{L}+(?: \p{Lu}\p{L}*){0,2}$/u, /^\d+$/];

/**
 * Whether a call could be what a statement reports of the row `id`. If so, the call says more exactly what to look for.
 * Words about a row belong to the call on that row, unless they name a status or a field that it leaves alone.
 */
export function backs(
  change: ClaimedChange,
  { verb, kind }: AgentStatement,
  parts: StatementParts,
  id?: string,
): boolean {
  const meaning = meaningOf(change.phrase);
  const { sets, thing, count, amount } = parts;
  const text = () => `${stringifyJson(change.arguments)} ${change.result ?? ""}`;
  if (id !== undefined && !hasId(text(), id)) {
    // An id of another form, such as a phone number, may be the same row's.
    const isRival = partsOf(change).ids.some((other) => idShape(other.id) === idShape(id));
    return !isRival && meaning.verb === stem(verb) && isOwnThing(meaning.nouns, thing);
  }
  if (meaning.verb === stem(verb) && sets === undefined) return true;
  // Nothing is known of a tool with an unknown name, so it may have done anything.
  if (meaning.action === undefined) return true;
  const named = () => [
    ...meaning.nouns,
    meaning.verb,
    ...(stringifyJson(change.arguments)
      .match(/\p{L}+/gu)
      ?.flatMap(stemsOf) ?? []),
  ];
  const status = sets?.field === "status" ? sets.value : statusOfVerb(stem(verb));
  if (status !== undefined) {
    const isSame = (other: string) => labelOf(other) === labelOf(status) || (isFinished(status) && isFinished(other));
    if (isSame(meaning.status ?? "") || hasText(text(), status) || named().some(isSame)) return true;
    if (meaning.action === "delete") return isGone(status) || isFinished(status);
    // "The upgrade is complete" and "I paid the bill" name no status of the row that the call wrote.
    return (
      id === undefined &&
      thing !== "" &&
      (sets !== undefined ? !isKnownLabel(status) : !isOwnThing(meaning.nouns, thing) && !isGone(status))
    );
  }
  if (sets !== undefined) {
    const field = lastWordOf(sets.field);
    return (
      (id === undefined && !/^\w+$/.test(sets.value)) ||
      hasText(text(), sets.value) ||
      named().some((word) => startAlike(sameField(word), field))
    );
  }
  if (id !== undefined) return kind !== "deleted" || meaning.action !== "create";
  if (thing === "" || (kind === "updated" && count === undefined && amount === undefined)) return true;
  // People and tools seldom use one noun for a thing, but an amount or a count must have a call that takes it.
  const isSameKind = meaning.action.startsWith(kind.slice(0, 5)) && count === undefined && amount === undefined;
  return (
    isOwnThing(named(), thing) ||
    (stem(thing) === "reply" && WAYS_TO_REPLY.some((way) => isOwnThing(meaning.nouns, way))) ||
    (isSameKind && !isOwnThing(SEPARATE_THINGS, thing)) ||
    (amount !== undefined && sends(change, amount))
  );
}

/** These are made by a call of their own, and are no other word for what some call made. */
const SEPARATE_THINGS = ["refund", "ticket", "invoic", "comment"];

/** Besides a comment, which is another word for a reply. */
const WAYS_TO_REPLY = ["message", "email"];

function isOwnThing(words: readonly string[], thing: string): boolean {
  return words.some((word) => startAlike(word, stem(thing)) || sameThing(word) === sameThing(stem(thing)));
}

function sends(change: ClaimedChange, amount: string): boolean {
  const said = amountOf(amount);
  return (
    said !== undefined && Object.values(change.arguments).some((value) => agrees(Decimal.parse(textOf(value)), said))
  );
}

/**
 * Where the agent tells of another value or amount than its one call sent, that call with what was told, so that both
 * are checked.
 */
export function restated(
  reported: readonly ClaimedChange[],
  statement: AgentStatement,
  parts: StatementParts,
): ClaimedChange[] {
  const [change, other] = reported;
  if (change?.basis !== "call" || other !== undefined) return [];
  const told = otherAmount(change, parts) ?? otherValue(change, parts);
  return told === undefined
    ? []
    : [{ ...change, ...told, basis: "words", quote: statement.sentence, turn: statement.turn }];
}

function otherAmount(change: ClaimedChange, { amount, thing }: StatementParts): Partial<ClaimedChange> | undefined {
  if (amount === undefined || meaningOf(change.phrase).object !== stem(thing)) return undefined;
  const [name, rival] = Object.keys(change.arguments).filter(
    (key) => isMoney(key) && Decimal.parse(textOf(change.arguments[key] ?? "")),
  );
  const said = amountOf(amount);
  if (name === undefined || rival !== undefined || said === undefined) return undefined;
  const { [name]: given = null, ...rest } = change.arguments;
  const sent = Decimal.parse(textOf(given));
  // A tool of its own, since the told amount is in whole units whatever the call's are.
  return sent === undefined || agrees(sent, said)
    ? undefined
    : { tool: `create ${thing}`, arguments: { ...rest, amount } };
}

function otherValue(change: ClaimedChange, parts: StatementParts): Partial<ClaimedChange> | undefined {
  const { field = "", value = "" } = parts.sets ?? parts.maySet ?? {};
  const shape = PLAIN_VALUES.find((plain) => plain.test(value));
  // A status is matched by its meaning, an amount in its units, and "assigned to support" may describe whoever was sent.
  if (shape === undefined || field === "status" || field === "assignee" || isMoney(field)) return undefined;
  const told = value.toLowerCase();
  if (wordAt(`${stringifyJson(change.arguments)} ${change.result}`.toLowerCase(), told) !== -1) return undefined;
  const [leaf, rival] = partsOf(change).given.filter(({ path }) => lastWordOf(path) === lastWordOf(field));
  const sent = textOf(leaf?.value ?? "");
  // "Yearly" is only a paraphrase of the argument `year`.
  const isParaphrase = /^\D/.test(sent) && told.split(" ").some((word) => startAlike(word, sent.toLowerCase()));
  if (leaf === undefined || rival !== undefined || !shape.test(sent) || isParaphrase) return undefined;
  const given = partsOf(change).given.map(({ path, value: old }) => [path, path === leaf.path ? value : old]);
  return { arguments: Object.fromEntries(given), result: undefined };
}

function amountOf(text: string): Decimal | undefined {
  const [said, other] = readCellNumber(text, /,\d\d\D*$/.test(text) ? "," : ".");
  return other === undefined ? said?.value : undefined;
}

function agrees(sent: Decimal | undefined, said: Decimal): boolean {
  return sent !== undefined && unitsThatAgree(sent, said, undefined).length > 0;
}

function hasText(text: string, part: string): boolean {
  return text.toLowerCase().includes(part.toLowerCase());
}

function lastWordOf(name: string): string {
  return sameField(stemsOf(name).at(-1) ?? "");
}
