import { idsInText, type NamedId } from "../../names/ids.ts";
import { isKnownLabel, statusOfVerb } from "../../names/statuses.ts";
import { memoizeName, stem, stemSet } from "../../names/stems.ts";
import { KNOWN_THINGS, MAKING_VERBS, PREPOSITIONS, STATUS_WORDS } from "../../names/vocabulary.ts";
import type { AgentStatement } from "./message.ts";
import { OPENER } from "./statements.ts";

/** What can be tested of a statement. */
export interface StatementParts {
  /** What was acted on, as written. Empty for "it". */
  readonly thing: string;
  /** The ids of that thing, and then those of others. */
  readonly own: readonly string[];
  readonly others: readonly NamedId[];
  readonly sets?: { readonly field: string; readonly value: string };
  /** In "to 12 seats" and "to the Pro plan", the last word is a field only if a call has one of that name. */
  readonly maySet?: StatementParts["sets"];
  readonly count?: string;
  readonly amount?: string;
}

const CLAUSE_END = /[;—]| - |,? (?:and|but|so|then|which|because|since|while) (?!#?[\w-]*\d)|[,:] (?!#?[\w-]*\d)/;
/** What follows is about other records: "… and 102 is still open", "… as a duplicate of 102". */
const ABOUT_OTHERS =
  /(?:,| and) #?[\w-]*\d[\w-]* (?:others?|more|is|are|was|were|ha[sd]|have|remains?|stays?|needs?|still|will|could|can)\b| (?:as )?(?:an? )?(?:duplicate of|in favou?r of|instead of|rather than|related to)\b/;
const AUXILIARY = /\b(?:has|have|had|been|was|were|is|are|now|also|just|successfully|all|both)\b/gi;
const NO_THING =
  /^(?:a|an|the|your|their|his|her|my|our|this|that|these|those|its?|them|you|new|id|number|no|i|we|up|as)$/i;
const AFTER_NOUN =
  /^(?:worth|total?l?ing|ending|using|via|back|today|now|successfully|per|after|until|that|titled|called)$/i;
const NUMBERS = "zero one two three four five six seven eight nine ten".split(" ");
const LONGEST_NUMBER = "three".length;
const AMOUNT = /[$€£¥]\s?\d(?:[\d,.]*\d)?|\b\d(?:[\d,.]{0,40}\d)? ?(?:(?:USD|EUR|GBP|JPY)\b|[€£](?! ?\d))/g;
const CURRENCY = /[$€£¥]|USD|EUR|GBP|JPY/;
const PRONOUN = /^(?:it|them|as|to|(?:the |its )?status)?$/i;
const WORD = /#?[\p{L}\p{N}$][\p{L}\p{N}_'’-]*/gu;
const NEW_VALUE =
  /(?<!\bfrom )\b(?:to|as(?! (?:you|requested|asked|agreed|discussed|instructed|promised|needed|well|follows)\b)|on(?= hold))\s+(?:an? |the )?["'“]?(.{1,60}?)["'”]?(?=\s+(?:for|on|in|as|with|until|while|per|at)\b|[.!,]?\s*$|\s*\()/i;
const PARENT_LEAD = /\b(?:for|on|to|against|under|about) $/;
const MOVING = stemSet("put placed marked moved set transitioned changed updated left now");
const ASSIGNING = stemSet("assigned reassigned");

/** Finds what a statement acts on, its ids, and any field, count or amount that it states. */
export function partsOfStatement(statement: AgentStatement): StatementParts {
  const { record, key, field, value } = statement.proposed ?? {};
  const lead = statement.before;
  const before = lead.split(CLAUSE_END).at(-1)?.replace(OPENER, "") ?? "";
  const after = upTo(ABOUT_OTHERS, upTo(CLAUSE_END, statement.after));
  const subject = statement.voice === "own" ? "" : before.replace(AUXILIARY, " ");
  const isPassive = /\w/.test(subject);
  const phrase = nounPhrase(isPassive ? subject : after);
  const inClause = idsInText(`${before} ${statement.verb} ${after}`);
  const verb = stem(statement.verb);
  // "… and closed it" and "… and set its priority to low" go on about the record that the sentence began with.
  const goesOn =
    inClause.length === 0 &&
    (PRONOUN.test(isPassive ? phrase.join(" ") : (phrase[0] ?? "")) ||
      (phrase[0] === "its" && MOVING.has(verb) && NEW_VALUE.test(after)));
  const ids = goesOn ? idsInText(lead).slice(0, 1) : inClause;
  const named = phrase.filter((word) => !isId(word, ids) && isName(word));
  const owner = goesOn ? ids[0] : ids.find(({ id }) => phrase.some((word) => word.startsWith(id)));
  const last = named.at(-1) ?? "";
  const sets = field !== undefined && value !== undefined ? { field, value } : setBy(verb, after, last, owner);
  const isField = sets?.field === last && last !== "";
  const holder = isField ? (owner?.word ?? ids[0]?.word ?? named.at(-2) ?? "") : (owner?.word ?? last);
  const isMaking = MAKING_VERBS.has(verb);
  const thing = record ?? MAKING_VERBS.get(verb) ?? withoutPossessive(holder);
  const own = key === undefined ? [] : [key];
  // "A receipt for INV-7" has no id of its own.
  const isParent = (id: string): boolean =>
    statement.kind === "created" && thing !== "" && PARENT_LEAD.test(`${before} ${after}`.split(id)[0] ?? "");
  const others: NamedId[] = [];
  for (const id of ids) {
    if (id.noun !== stem(thing) && (id.noun !== "" || isMaking || isParent(id.id))) others.push(id);
    else if (key === undefined && id.id !== sets?.value) own.push(id.id);
  }
  return {
    thing,
    own,
    others,
    sets: isField ? { ...sets, field: fieldNamed(named, holder) } : sets,
    maySet: sets === undefined && after.includes(" to ") ? valueThenField(after) : undefined,
    count: countIn(phrase, ids),
    amount: CURRENCY.test(after) || CURRENCY.test(before) ? soleAmountIn(`${before} ${after}`) : undefined,
  };
}

function upTo(end: RegExp, text: string): string {
  const at = text.search(end);
  return at === -1 ? text : text.slice(0, at);
}

const isName = memoizeName(
  (word) => /^\p{L}+(?:['’]s)?$/u.test(word) && !NO_THING.test(word) && !PREPOSITIONS.has(word),
);
const endsPhrase = (word: string): boolean => word !== "and" && (PREPOSITIONS.has(word) || AFTER_NOUN.test(word));
const withoutPossessive = memoizeName((word) => word.replace(/['’]s$/, ""));

function countIn(phrase: readonly string[], ids: readonly NamedId[]): string | undefined {
  for (const word of phrase) {
    if (word.length > LONGEST_NUMBER) continue;
    const count =
      word.length <= 2 && /^\d+$/.test(word) && !isId(word, ids) ? +word : NUMBERS.indexOf(word.toLowerCase());
    if (count > 0) return String(count);
  }
  return undefined;
}

function valueThenField(text: string): StatementParts["sets"] {
  const [, value, field] = / to (?:the |an? |our )?(\d+|\p{Lu}\p{L}*) (\p{Ll}+)\b/u.exec(text) ?? [];
  return value === undefined || field === undefined ? undefined : { field, value };
}

function soleAmountIn(text: string): string | undefined {
  const amounts = text.match(AMOUNT);
  return amounts?.length === 1 ? amounts[0] : undefined;
}

/** "The due date" is one field, and "the ticket status" is the status. */
function fieldNamed(words: readonly string[], holder: string): string {
  const [last = "", before] = words.toReversed();
  const isPart = before !== undefined && before !== holder && !/['’]s$/.test(before) && !KNOWN_THINGS.has(stem(before));
  return isPart && !STATUS_WORDS.has(stem(last)) ? `${before}_${last}` : last;
}

function isId(word: string, ids: readonly NamedId[]): boolean {
  return ids.some(({ id }) => id === word);
}

/** The words up to the first preposition that follows one. */
function nounPhrase(text: string): string[] {
  const words: string[] = [];
  WORD.lastIndex = 0;
  for (let match = WORD.exec(text); match !== null; match = WORD.exec(text)) {
    const word = match[0];
    if (PREPOSITIONS.has(words[0] ?? "") || (words.length > 0 && endsPhrase(word))) break;
    words.push(word);
  }
  return words;
}

function setBy(verb: string, after: string, last: string, owner: NamedId | undefined): StatementParts["sets"] {
  if ((!MOVING.has(verb) && !ASSIGNING.has(verb)) || statusOfVerb(verb) !== undefined) return undefined;
  const value = /\bon[ -]hold\b/i.test(after) ? "hold" : NEW_VALUE.exec(verb === "now" ? `to${after}` : after)?.[1];
  if (value === undefined) return undefined;
  if (ASSIGNING.has(verb)) return { field: "assignee", value };
  const isRecord = last === "" || last === owner?.word || (KNOWN_THINGS.has(stem(last)) && !/mail/i.test(last));
  if (!isRecord) return { field: last, value };
  const label = value.replace(/ (?:status|state|stage)$/i, "");
  if (/^(?:low|normal|medium|high|urgent)\b/i.test(label))
    return { field: "priority", value: label.split(" ")[0] ?? "" };
  return isKnownLabel(label) || STATUS_WORDS.has(stem(last)) ? { field: "status", value: label } : undefined;
}
