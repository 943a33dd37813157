import { type CellNumber, parseAmount, sameCurrency, withPlainCharacters } from "./cell-number.ts";
import { Decimal, PLAIN_NUMBER } from "./decimal.ts";
import { show, textOf } from "./json.ts";
import { type Numeral, numeralsIn } from "./numerals.ts";
import type { DecimalMark } from "./spelling.ts";
import { every, some, type Truth } from "./truth.ts";
import type { Value } from "./value.ts";
import { splitCarried } from "./zones.ts";

/** Text to look for, cut into what the owner wrote and the values that references stand for. */
export type Phrase = readonly ({ readonly text: string } | { readonly value: Value })[];

/** Where one piece of a phrase is found. */
interface Occurrence {
  readonly start: number;
  readonly end: number;
  readonly truth: Truth;
}

/** Whether a piece is first or last in its phrase. There, only the surrounding text shows where a number stops. */
interface Edges {
  readonly left: boolean;
  readonly right: boolean;
}

// A commit is usually named by the start of its hash, so a hash may be followed by more digits.
const SHORT_HASH = /^(?=.*[a-f])[\da-f]{7,}$/;
const GOES_ON_LEFT = /\d[.,]?$/;
const GOES_ON_RIGHT = /^(?![.,]00?(?![.,]?\d))[.,]?\d/;
// Only scripts with capitals put spaces between words. A dash, a dot or an @ joins the parts of an id or an address.
const WORD = /[\p{Lu}\p{Ll}\d_]/u;
const ENDS_IN_WORD = new RegExp(`${WORD.source}[-.@]?$`, "u");
const STARTS_WITH_WORD = new RegExp(`^[-.@]?${WORD.source}`, "u");
const TOO_LONG_FOR_CHANCE = 4;

/**
 * Whether a text tells a value. A number is told only by a whole number of equal value, however that is spelt.
 * `decimal` is the decimal mark of the text's column, where that is known.
 */
export function mentions(text: string, value: Value, decimal?: DecimalMark): Truth {
  return mentionsPhrase(text, [{ value }], decimal);
}

/** Like `mentions`, and text too is found only whole: A-1 is not in A-12 or A-1-B, nor "Ann" in "Anna". */
export function mentionsWhole(whole: string, value: Value, decimal?: DecimalMark): Truth {
  if (numberIn(value) !== undefined) return mentions(whole, value, decimal);
  const text = whole.normalize();
  const edges = { left: true, right: true };
  return some(valueOccurrences(text, value, edges, decimal), ({ start, end, truth }) => {
    const opensWord = ENDS_IN_WORD.test(text.slice(Math.max(0, start - 2), start)) && WORD.test(text[start] ?? "");
    const goesOn = STARTS_WITH_WORD.test(text.slice(end, end + 2)) && WORD.test(text[end - 1] ?? "");
    return !opensWord && !goesOn && truth;
  });
}

export function mentionsPhrase(whole: string, phrase: Phrase, decimal?: DecimalMark): Truth {
  const text = whole.normalize();
  let reached: Map<number, Truth> | undefined;
  for (const [index, piece] of phrase.entries()) {
    const edges = { left: index === 0, right: index === phrase.length - 1 };
    const places =
      "text" in piece
        ? writtenOccurrences(text, piece.text, edges)
        : valueOccurrences(text, piece.value, edges, decimal);
    const next = new Map<number, Truth>();
    for (const { start, end, truth } of places) {
      const soFar = every([reached === undefined || (reached.get(start) ?? false), truth], (one) => one);
      if (soFar === true && edges.right) return true;
      if (soFar !== false && next.get(end) !== true) next.set(end, soFar);
    }
    reached = next;
  }
  return some(reached?.values() ?? [true], (truth) => truth);
}

/** Written text is found anywhere. Whether "order 12" is meant to be found in "order 123", only its writer knows. */
function* writtenOccurrences(text: string, written: string, edges: Edges): Generator<Occurrence> {
  const opensWithNumber = edges.left && /^\d[\d.,]*(?: \D|[%\p{Sc}])/u.test(written);
  const endsInNumber = edges.right && /(?:\D |[#\p{Sc}])\d[\d.,]*(?<=\d)$/u.test(written);
  const why = `${show(written)} is there only as part of a longer number. If that will do, use matches`;
  for (const { start, end } of occurrences(text, written)) {
    const isCut = (opensWithNumber && /\d/.test(text[start - 1] ?? "")) || (endsInNumber && /\d/.test(text[end] ?? ""));
    yield { start, end, truth: !isCut || { why } };
  }
}

function* valueOccurrences(text: string, value: Value, edges: Edges, decimal?: DecimalMark): Generator<Occurrence> {
  const number = numberIn(value);
  if (number !== undefined)
    yield* numberOccurrences(text, number, typeof value === "string" && !number.currency, decimal);
  if (number !== undefined && edges.left && edges.right) return;
  // Beside written text, as in "ORD-${id}", a number may be part of a code.
  const spelt = splitCarried(textOf(value)).text;
  const isHash = SHORT_HASH.test(spelt);
  for (const { start, end } of occurrences(text, spelt)) {
    const before = edges.left && /^\d/.test(spelt) ? text.slice(Math.max(0, start - 2), start) : "";
    const after = edges.right && /\d$/.test(spelt) ? text.slice(end, end + 5) : "";
    const isInCode = number !== undefined && (/[\p{Lu}\p{Ll}]$/u.test(before) || /^[\p{Lu}\p{Ll}]/u.test(after));
    const goesOn = number === undefined && !/\p{Sc}/u.test(spelt) ? /^\.?\d/ : GOES_ON_RIGHT;
    const comesFrom = number === undefined ? /\d\.?$/ : GOES_ON_LEFT;
    yield { start, end, truth: isHash || !(isInCode || comesFrom.test(before) || goesOn.test(after)) };
  }
}

/** Sheets, APIs and parameters keep many a number as text. */
function numberIn(value: Value): CellNumber | undefined {
  if (typeof value !== "string") return value instanceof Decimal ? { value } : undefined;
  const number = PLAIN_NUMBER.test(value) ? Decimal.parse(value) : undefined;
  return number === undefined ? parseAmount(value) : { value: number };
}

function* numberOccurrences(
  text: string,
  wanted: CellNumber,
  mayBeId: boolean,
  decimal?: DecimalMark,
): Generator<Occurrence> {
  for (const numeral of numeralsIn(withPlainCharacters(text.replace(/[\u200e\u200f]/g, " ")), decimal)) {
    if (numeral.value.text !== wanted.value.text) continue;
    const { start, end, currency } = numeral;
    const around = text.slice(Math.max(0, start - 12), end + 12);
    const doubt = { why: `${show(around)} may or may not tell the number ${wanted.value.text}` };
    const truths = [tells(numeral, mayBeId) ?? doubt, sameCurrency(wanted.currency, currency)];
    yield { start, end, truth: every(truths, (truth) => truth) };
  }
}

/**
 * Whether a numeral mentions its number. The 20 in INV-20 is not an amount, but the 1042 in ORD-1042 is too long to be
 * there by chance when an id is sought. Undefined in between.
 */
function tells({ certainty, value }: Numeral, mayBeId: boolean): boolean | undefined {
  if (certainty !== "code") return certainty === "sure" || undefined;
  const isLong = value.text.length >= TOO_LONG_FOR_CHANCE;
  return isLong === mayBeId ? isLong : undefined;
}

function* occurrences(text: string, part: string): Generator<Omit<Occurrence, "truth">> {
  const wanted = part.normalize();
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1)) {
    yield { start, end: start + wanted.length };
    if (start === text.length) return;
  }
}
