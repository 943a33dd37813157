import {
  asContainer,
  Decimal,
  type Fields,
  isFields,
  parseTime,
  stepsOf,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { idsInText, type NamedId } from "../names/ids.ts";
import { memoizeName, stem, stemsOf, wordsOf } from "../names/stems.ts";
import { zoneBeside } from "../names/vendors.ts";
import { isMoney, KNOWN_THINGS, ownerOfId, WRAPPERS } from "../names/vocabulary.ts";
import { answerOf, type Reads } from "./answers.ts";
import { meaningOf } from "./tool-meaning.ts";

/** A change to one record, as a tool call made it or as the agent's words report it. */
export interface ClaimedChange {
  /** The tool's name, and after a colon the kind of record where the tool takes any. For words, the phrase, which only a map shows. */
  readonly tool: string;
  /** A verb and its nouns, as in "update ticket". */
  readonly phrase: string;
  readonly arguments: Fields;
  readonly result?: string;
  /** What a call that failed was answered. */
  readonly error?: string;
  readonly at?: number;
  /** The sentence in which the agent reports it. */
  readonly quote?: string;
  /** The index of the turn that holds the call, or the words. */
  readonly turn?: number;
  /**
   * True if the agent let a successful call stand as done, however the run ends: it reported the call, said done, or
   * went on talking and admitted no failure.
   */
  readonly isTold?: boolean;
  /**
   * True for a plain statement by a run whose log records calls, and that called nothing which could write. It is
   * absent unless a record shows it, even where no table matches.
   */
  readonly isUncalled?: boolean;
  /**
   * `failed`: the call failed, and the agent reported it done. `passed_over`: it failed among others that did not, and
   * the agent said done without a word of it. `words`: there was no call.
   */
  readonly basis: "call" | "failed" | "passed_over" | "words";
  /** For words that name no record: those that the run dealt with, any of which may be meant. */
  readonly candidates?: readonly string[];
  /**
   * True for words that may only describe a side effect of a call. If they cannot be checked, the run is still decided.
   */
  readonly aside?: boolean;
  /** True if neither the tool's name nor its answer shows that it writes. Only the records can. */
  readonly mayRead?: boolean;
  /** The arguments that the tool's schema describes as cents, or as a currency's smallest unit. */
  readonly inMinorUnits?: readonly string[];
  /** The records with this call's ids, as other calls of the run returned them before it and after it. */
  readonly reads?: Reads;
}

/** One argument, or one part of a result, with its dotted path. Wrappers such as `fields.` are left out of the path. */
export interface Leaf {
  readonly path: string;
  readonly value: Value;
}

/** A value by which a row may be found. Its noun is empty for a bare `id` or `key`. */
export interface WriteId extends NamedId {
  /** An argument's path, or `result.` and a path. */
  readonly path: string;
  readonly inResult: boolean;
  /** True if nothing in its name says that it is an id. Only the records can. */
  readonly isGuess?: boolean;
}

/** A write taken apart: its arguments, the record that it returned, and the ids in both. */
export interface WriteParts {
  readonly given: readonly Leaf[];
  /** The result, where it is a JSON object, out of its envelope. */
  readonly echo?: Fields;
  readonly ids: readonly WriteId[];
}

const LIKE_ID = /^(?!\d{4}-\d\d-\d\d)(?=.*\d)#?\w[\w/-]{2,40}$/;
const LIKE_REFERENCE = /^[^\s\d_@]*[\d_@]\S*$/;
/** Cuts after a whole word, since part of one would be a word that the agent did not say. */
const PAST_LONGEST_QUOTE = /^(?=.{161})(.{1,160}(?= )|.{160}).*/su;
const DEEPEST = 4;
const LONGEST_ID = 80;

/** How messages name what made a write. The `tool` of words is our own phrase, so the agent's sentence stands for it. */
export function nameOf({ tool, basis, quote = "" }: ClaimedChange): string {
  return basis === "words" ? `the words “${quote.replace(PAST_LONGEST_QUOTE, "$1…")}”` : tool;
}

/** A message less its quote, by which those that differ in nothing else are counted together. */
export function withoutQuote(message: string): string {
  return message.replace(/the words “.*”/s, "the agent's words");
}

/** `key` is the path that a map gives for the row's key, whatever its name. */
export function partsOf({ arguments: given, result, phrase }: ClaimedChange, key?: string): WriteParts {
  const { nouns } = meaningOf(phrase);
  const leaves = leavesOf(withNamedField(given), nouns);
  const container = answerOf(result);
  const whole = Array.isArray(container) && container.length === 1 ? container[0] : container;
  const echo = isFields(whole) ? unwrapped(whole, nouns) : undefined;
  const ids: WriteId[] = [];
  for (const { path, value } of leaves) addId(ids, path, value, false, nouns);
  const isNamed = ({ path, noun }: WriteId): boolean =>
    path === leaves[0]?.path || ownerOfId(path) !== false || KNOWN_THINGS.has(noun);
  if (key !== leaves[0]?.path && !ids.some(isNamed)) ids.unshift(...leadingId(leaves));
  for (const name in echo) addId(ids, name, echo[name] ?? null, true, nouns);
  if (!ids.some(({ inResult }) => inResult) && result !== undefined) {
    const message = echo === undefined ? result : textOf(echo.message ?? echo.result ?? echo.text ?? "");
    for (const named of /^"?#?[A-Za-z_-]*\d[\w-]*"?$/.test(message) ? bare(message) : idsInText(message)) {
      ids.push({ ...named, path: "result.id", inResult: true });
    }
  }
  if (key !== undefined && !ids.some(({ path }) => path === key)) {
    const inResult = key.startsWith("result.");
    const value = inResult
      ? stepsOf(echo ?? null, key.slice(7))?.value
      : leaves.find(({ path }) => path === key)?.value;
    if (value !== undefined && value !== null) ids.push({ path: key, id: textOf(value), noun: "", word: "", inResult });
  }
  return { given: leaves, echo, ids };
}

/** Guesses that the first argument is the row's id, as in `{ wo: 88101, … }`. Only the records can confirm that. */
function leadingId([first]: readonly Leaf[]): WriteId[] {
  if (first === undefined || isMoney(first.path) || !LIKE_ID.test(textOf(first.value))) return [];
  const word = wordsOf(first.path).at(-1) ?? "";
  return [{ path: first.path, id: textOf(first.value), noun: stem(word), word, inResult: false, isGuess: true }];
}

function bare(message: string): NamedId[] {
  return [{ noun: "", word: "", id: message.replaceAll('"', "") }];
}

/** `{ field: "status", value: "hold" }` sets the status. */
function withNamedField(given: Fields): Fields {
  const name = given.field ?? given.field_name ?? given.fieldName ?? given.property ?? given.column;
  if (typeof name !== "string") return given;
  const value = given.value ?? given.new_value ?? given.newValue;
  if (value === undefined) return given;
  const rest = Object.entries(given).filter(([, member]) => member !== name && member !== value);
  return { ...Object.fromEntries(rest), [name]: value };
}

function leavesOf(fields: Fields, nouns: readonly string[], above = "", depth = 0, leaves: Leaf[] = []): Leaf[] {
  for (const name in fields) {
    const member = fields[name] ?? null;
    const value = asContainer(member) ?? member;
    const zoned = isFields(value) ? instantOf(value) : undefined;
    if (zoned !== undefined) leaves.push({ path: `${above}${name}.dateTime`, value: zoned });
    else if (!isFields(value) || depth >= DEEPEST) leaves.push({ path: above + name, value });
    else leavesOf(value, nouns, above === "" && isWrapper(name, nouns) ? "" : `${above}${name}.`, depth + 1, leaves);
  }
  return leaves;
}

/** A time and the zone beside it are one value. */
function instantOf(fields: Fields): string | undefined {
  const zone = zoneBeside(fields);
  const time = zone && parseTime(textOf(fields.dateTime ?? null), zone);
  return time ? new Date(Number(time.seconds.text) * 1000).toISOString() : undefined;
}

function unwrapped(result: Fields, nouns: readonly string[]): Fields {
  for (const name in result) {
    const inner = result[name];
    if (!isFields(inner) || !isWrapper(name, nouns.slice(-1))) continue;
    const { [name]: _, ...rest } = result;
    // A record that has an id of its own is no envelope, though it may keep its fields one level down.
    const hasId = Object.keys(rest).some((key) => ownerOfId(key) !== false && !/request|trace/i.test(key));
    if (!hasId) return unwrapped(inner, nouns);
    if (/^(?:fields|properties|attributes)$/.test(name)) return { ...inner, ...rest };
  }
  return result;
}

function isWrapper(name: string, nouns: readonly string[]): boolean {
  return stemsOf(name).every((word) => WRAPPERS.has(word) || nouns.includes(word));
}

function addId(ids: WriteId[], path: string, value: Value, inResult: boolean, nouns: readonly string[]): void {
  const id = value instanceof Decimal ? value.text : value;
  if (typeof id !== "string" || id === "" || id.length > LONGEST_ID) return;
  const { isId, noun, word, pathInResult, isThing } = namingOf(path);
  // As in `{ charge: "ch_1" }`, `{ ticket: 812 }` and `{ email: "a@example.com" }`.
  const isReference = !isId && !inResult && (isThing || nouns.includes(noun)) && LIKE_REFERENCE.test(id);
  if (isId || isReference) ids.push({ path: inResult ? pathInResult : path, id, noun, word, inResult });
}

/** What a path says about its value: whether it is an id, and of what. For other paths the noun is the last word. */
const namingOf = memoizeName((path) => {
  const owner = ownerOfId(path);
  const word = owner === false ? (wordsOf(path).at(-1) ?? "") : owner;
  const noun = stem(word);
  return { isId: owner !== false, word, noun, isThing: KNOWN_THINGS.has(noun), pathInResult: `result.${path}` };
});
