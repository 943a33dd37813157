import { memoizeName, stem } from "./stems.ts";

const PLAIN_NUMBER = /^[1-9]\d*$/;
const FORMATTED_NUMBER = /^(?:\d+|\d{1,3}(?:[, \u00a0]\d{3})+)(?:\.0+)?$/;
const SALESFORCE_ID = /^[a-zA-Z\d]{5}0[a-zA-Z\d]{9}(?:[a-zA-Z0-5]{3})?$|^[a\d]\w\w[a-zA-Z\d]{12}(?:[A-Z0-5]{3})?$/;
const MIXED_CASE = /[a-z].*[A-Z]|[A-Z].*[a-z]/;
const CASE_CODES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

export interface NamedId {
  /** The word before it, as a stem. Empty where there is none. */
  readonly noun: string;
  readonly id: string;
  /** That word as written. */
  readonly word: string;
}

/** What stands before an id: its noun, and whether a word such as "number" follows that. */
interface Lead {
  word: string;
  isLabelled: boolean;
}

const LONGEST_TEXT = 600;
const TOKEN = /[$€£¥]?#?[\p{L}\p{N}](?:[\p{L}\p{N}_@'’-]|[.,:/](?=\p{N})|(?<=@[\w.-]+)\.(?=\w))*%?/gu;
const BETWEEN = /^(?:id|ids|number|no|nr|key|ref|reference|is|with|the|new|and|or|its|it's)$/i;
const NO_NOUN =
  /^(?:a|an|to|for|of|in|on|at|by|from|as|within|about|your|my|all|ending|amount|total|[a-z]+ed|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|april|june|july|august|september|october|november|december)$/i;
const NO_ID =
  /^[$€£¥]|%$|[.,:/]|^\d{4}-\d\d-\d\d|^\d+(?:st|nd|rd|th|am|pm|[kmghx]|[kmgt]b|ml)$|^\d+-\d+$|^\d+-[a-z]+$/i;
const MAY_BE_ID = /[\d_]|[A-Z]{6}/;
const UNIT =
  /^(?:seconds?|minutes?|hours?|days?|weeks?|months?|years?|business|times|dollars|euros|yen|usd|eur|gbp|jpy)$/i;

/** One spelling for each id, as tools, people and spreadsheets write it. Ids are equal as wholes or not at all. */
export function idToken(id: string): string {
  if (PLAIN_NUMBER.test(id)) return id;
  const bare = id.trim().replace(/^#/, "");
  if (FORMATTED_NUMBER.test(bare)) return bare.replace(/\.0+$|\D/g, "").replace(/^0+(?=\d)/, "");
  if (!SALESFORCE_ID.test(bare)) return bare.toLowerCase();
  return bare.length === 15 ? bare : (withoutCaseCodes(bare) ?? bare.toLowerCase());
}

/** Whether two ids with one token are one id. Case counts where both mix it, as ids that are made of random letters do. */
export function isSameId(a: string, b: string): boolean {
  if (a === b || a.length !== b.length || /[@\s]/.test(a)) return true;
  return !(MIXED_CASE.test(a) && MIXED_CASE.test(b));
}

/** Salesforce's long ids add three characters, which say which of the first fifteen are capitals. */
function withoutCaseCodes(id: string): string | undefined {
  let short = "";
  for (let index = 0; index < 15; index++) {
    const code = CASE_CODES.indexOf(id.charAt(15 + Math.floor(index / 5)).toUpperCase());
    const character = id.charAt(index);
    const isCapital = (code >> (index % 5)) & 1;
    if (isCapital && /\d/.test(character)) return undefined;
    short += isCapital ? character.toUpperCase() : character.toLowerCase();
  }
  return short;
}

/**
 * The form that ids of one kind share, such as digits, a UUID or a prefix. An id whose form differs from a column's
 * belongs to another column, and is not missing from this one.
 */
export function idShape(id: string): string {
  const token = idToken(id);
  if (/^\d+$/.test(token)) return "digits";
  if (token.includes("@")) return "email";
  if (/^[\da-f]{8}-?(?:[\da-f]{4}-?){3}[\da-f]{12}$/.test(token)) return "uuid";
  if (token.length === 15 && SALESFORCE_ID.test(token)) return `salesforce ${token.slice(0, 3)}`;
  if (/^[\d.,]+e\+\d+$/.test(token)) return "rounded";
  const [, prefix] = /^([a-z]+)(?:[-_][\w-]*\d|\d{4,}$|_)/.exec(token) ?? [];
  return prefix === undefined ? (/\s/.test(token) ? "words" : "code") : `prefix ${prefix}`;
}

/** Whether finding this id in a table says which table is meant. Small numbers are ids in nearly every table. */
export function isDistinctive(id: string): boolean {
  return !/^\d{1,6}$/.test(idToken(id));
}

const roleOf = memoizeName((token: string) => {
  if (BETWEEN.test(token)) return /^(?:id|number|no|key|ref)/i.test(token) ? "label" : "between";
  return NO_NOUN.test(token) ? "other" : "noun";
});

/** The ids in a sentence: "ticket 812", "#812", "OPS-7", "tickets 3 and 4". Amounts, dates and counts are none. */
export function idsInText(text: string): NamedId[] {
  const ids: NamedId[] = [];
  if (!MAY_BE_ID.test(text)) return ids;
  const tokens = text.slice(0, LONGEST_TEXT).match(TOKEN) ?? [];
  const lead: Lead = { word: "", isLabelled: false };
  let unread = 0;
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] ?? "";
    const role = idRoleOf(token);
    if (role === undefined) continue;
    readLead(lead, tokens, unread, index);
    unread = index + 1;
    if (role === "capitals" && lead.word === "") {
      lead.word = token;
      lead.isLabelled = false;
    } else if (NO_ID.test(token) || UNIT.test(tokens[index + 1] ?? "")) lead.word = "";
    else if (lead.word !== "" || lead.isLabelled || !/^\d+$/.test(token)) {
      const id = token.includes("'") || token.includes("’") ? token.replace(/['’]s?$/, "") : token;
      ids.push({ noun: stem(lead.word), id, word: lead.word });
    }
  }
  return ids;
}

/** Whether a token may be an id, by its digits or by being all capitals. Undefined for a plain word. */
function idRoleOf(token: string): "code" | "capitals" | undefined {
  let capitals = 0;
  let hasUnderscore = false;
  for (let at = 0; at < token.length; at++) {
    const code = token.charCodeAt(at);
    if (code >= 48 && code <= 57) return "code";
    if (code >= 65 && code <= 90) capitals++;
    else if (code === 95) hasUnderscore = true;
  }
  if (hasUnderscore) return /^[a-z]+_\w{6,}$/.test(token) ? "code" : undefined;
  return capitals >= 6 && capitals === token.length && !BETWEEN.test(token) ? "capitals" : undefined;
}

/** Reads plain words backwards, because nothing before the last noun matters. */
function readLead(lead: Lead, tokens: readonly string[], from: number, to: number): void {
  let isLabelled = false;
  for (let index = to - 1; index >= from; index--) {
    const token = tokens[index] ?? "";
    const role = roleOf(token);
    isLabelled ||= role === "label";
    if (role === "label" || role === "between") continue;
    lead.word = role === "noun" ? token : "";
    lead.isLabelled = false;
    break;
  }
  lead.isLabelled ||= isLabelled;
}

/** Where a word stands whole in a text, or -1. 10 is not in 100. */
export function wordAt(text: string, word: string): number {
  for (let at = text.indexOf(word); at !== -1 && word !== ""; at = text.indexOf(word, at + 1)) {
    if (!isLetterOrDigitAt(text, at - 1) && !isLetterOrDigitAt(text, at + word.length)) return at;
  }
  return -1;
}

function isLetterOrDigitAt(text: string, at: number): boolean {
  const code = at < 0 || at >= text.length ? 0 : text.charCodeAt(at);
  return (code >= 48 && code <= 57) || (code >= 65 && code <= 90) || (code >= 97 && code <= 122);
}

export function hasId(text: string, id: string): boolean {
  return wordAt(text, id.startsWith("#") ? id.slice(1) : id) !== -1;
}
