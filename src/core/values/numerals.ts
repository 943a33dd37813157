import { decimalMarksOf, isCurrency, readCellNumber } from "./cell-number.ts";
import { Decimal } from "./decimal.ts";
import { isCode } from "./meanings.ts";
import type { DecimalMark } from "./spelling.ts";

/** One way to read a number that stands in running text. */
export interface Numeral {
  readonly value: Decimal;
  /** Where its digits are, with the minus sign if it has one. */
  readonly start: number;
  readonly end: number;
  readonly currency?: string;
  /** `possible`: the spelling has another reading too. `code`: the digits that end a code, as in ORD-1042. */
  readonly certainty: "sure" | "possible" | "code";
}

/** Digits and the marks between them, with a little of the text on each side. */
interface Run {
  readonly digits: string;
  readonly start: number;
  readonly before: string;
  readonly after: string;
}

const CONTEXT = 24;
const LONGEST = 400;
const RUN =
  /[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?(?![.,:/-]?\d)|(?:(?<![\p{L}\d.,)\]])\.)?\d+(?:[.,']\d+)*(?:[eE][+-]?\d+)?/gu;
const MONTH =
  "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const DAY = String.raw`(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?:,? (?:19|20)\d\d)?`;
const NAMED_DATE = new RegExp(
  String.raw`(?:\b${MONTH}\.? ${DAY}${YEAR}|(?<![\p{Sc}\w#.,])${DAY}\.? (?:of )?${MONTH}${YEAR})\b(?![.,]\d)`,
  "gu",
);
const UNIT =
  /^(?:st|nd|rd|th|x|[mnµ]?s|secs?|mins?|h|hrs?|d|days?|[km]?g|lbs?|oz|[kcm]?m|m?l|ft|in|px|pt|pcs?|[kmgt]i?b|[km]?wh?)$/i;
// Only scripts with capitals put spaces between words, so only there does a letter beside a digit make a code.
const WORD_BEFORE = /[\p{Lu}\p{Ll}_]+$/u;
const WORD_AFTER = /^[\p{Lu}\p{Ll}_][\p{Lu}\p{Ll}\d_]*/u;
const CURRENCY_BEFORE = /([A-Z]{0,3}\p{Sc}|\p{L}+\.?) ?$/u;
const CURRENCY_AFTER = /^ ?([A-Z]{0,3}\p{Sc}(?! ?\d)|[円元]|\p{L}+)/u;
const MINUS = /(?<![\p{Lu}\p{Ll}\d%)_-])-(?:(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}) ?)?$/u;
const CODE_PREFIX = /(?<![\p{L}\d_-])\p{L}+[-_]?$/u;

/** Every reading of every number in a text that is in plain characters. Dates, clocks and versions hold none. */
export function numeralsIn(text: string, usual?: DecimalMark): Numeral[] {
  const undated = text.replace(NAMED_DATE, (date) => " ".repeat(date.length));
  const runs = [...undated.matchAll(RUN)].map(({ 0: digits, index }) => runAt(text, index, digits));
  let marks: DecimalMark[] | undefined;
  const markOfText = (): DecimalMark | undefined => {
    marks ??= [...new Set(runs.flatMap(markShownBy))];
    return marks.length === 1 ? marks[0] : usual;
  };
  return runs.flatMap((run) => [...readRun(run, markOfText), ...itemsOf(run, text, markOfText)]);
}

function runAt(text: string, start: number, digits: string): Run {
  const end = start + digits.length;
  return {
    digits,
    start,
    before: text.slice(Math.max(0, start - CONTEXT), start),
    after: text.slice(end, end + CONTEXT),
  };
}

function readRun(run: Run, markOfText: () => DecimalMark | undefined): Numeral[] {
  const { digits, before, after } = run;
  if (digits.length > LONGEST || isCode(digits)) return [];
  const readings = readCellNumber(digits, undefined).map(({ value }) => value);
  const certainty = readings.length === 0 ? undefined : certaintyOf(run);
  if (certainty === undefined) return [];
  const currency = currencyOf(run);
  // A pattern with Unicode classes takes a millisecond to compile, so those about dashes run only where there is one.
  const minus = (before.includes("-") && MINUS.exec(before)?.[0]) || "";
  const place = { start: run.start - minus.length, end: run.start + digits.length, currency };
  // Accountants write a negative amount as (20.00) or 20.00-, and everybody else means no sign by it.
  const mayBeNegative = after.startsWith("-")
    ? !/^-[\p{L}\d]/u.test(after)
    : after.startsWith(")") && /\(\p{Sc}?$/u.test(before);
  const chosen = readings.length === 1 ? { sure: readings, possible: [] } : chooseReading(run, markOfText());
  const numerals = [
    ...chosen.sure.map((value): Numeral => ({ ...place, value, certainty })),
    ...chosen.possible.map((value): Numeral => ({ ...place, value, certainty: "possible" })),
  ];
  const negated = (numeral: Numeral): Numeral => ({ ...numeral, value: Decimal.of(0).minus(numeral.value) });
  if (minus !== "") return numerals.map(negated);
  return mayBeNegative
    ? [...numerals, ...numerals.map((numeral) => negated({ ...numeral, certainty: "possible" }))]
    : numerals;
}

/** Undefined for digits that are part of something else: a date, a clock, a hash. */
function certaintyOf({ digits, before, after }: Run): Numeral["certainty"] | undefined {
  const suffix = WORD_AFTER.exec(after)?.[0];
  if (suffix !== undefined && !UNIT.test(suffix) && !isCurrency(suffix)) return undefined;
  if (/\d:$/.test(before) || /^:\d/.test(after)) return undefined;
  if (after.startsWith("-") && /^-\p{Lu}+(?!\p{Ll})|^-\p{L}+-?\d/u.test(after)) return undefined;
  const prefix = WORD_BEFORE.exec(before)?.[0];
  const joinsLeft = /\d[-/]$/.test(before);
  const joinsRight = /^[-/]\d/.test(after);
  if ((prefix !== undefined && !isCurrency(prefix)) || (before.endsWith("-") && /[\p{Lu}\p{Ll}]-$/u.test(before))) {
    const endsCode = CODE_PREFIX.test(before) && /^\d+$/.test(digits) && suffix === undefined && !joinsRight;
    return endsCode ? "code" : undefined;
  }
  if (!joinsLeft && !joinsRight) return "sure";
  // Two numbers that are joined may be a range or a score. Three are a date or a code.
  const isPair = joinsLeft
    ? !joinsRight && /(?<![\p{L}\d.,/-])\d[\d.,]*[-/]$/u.test(before)
    : /^[-/](?!0\d)\d+(?![-/]?\d)/.test(after);
  return isPair ? "possible" : undefined;
}

function currencyOf({ before, after }: Run): string | undefined {
  const words = [CURRENCY_BEFORE.exec(before)?.[1], CURRENCY_AFTER.exec(after)?.[1]];
  const currencies = words.filter((word) => word !== undefined && isCurrency(word));
  // In "$20.00 CAD" the code says more than the sign.
  return currencies.find((word) => /^[A-Z]{3}$/.test(word ?? "")) ?? currencies[0];
}

/** The decimal mark that a number such as 1,234.50 or 4,99 shows its writer to use. */
function markShownBy({ digits }: Run): DecimalMark[] {
  const marks = /[.,]\d\d$/.test(digits) && digits.length <= LONGEST ? decimalMarksOf(digits) : [];
  return marks.length === 1 ? marks : [];
}

/** For 1,234 and 1.234, which are each a whole number and a fraction. */
function chooseReading(run: Run, markOfText: DecimalMark | undefined): { sure: Decimal[]; possible: Decimal[] } {
  const { digits, after } = run;
  const under = (mark: DecimalMark): Decimal[] => readCellNumber(digits, mark).map(({ value }) => value);
  const mark = markOfText ?? (/^\.\d{3} ?€/.test(digits.slice(-4) + after) ? "," : undefined);
  if (mark !== undefined) return { sure: under(mark), possible: [] };
  const isRound = digits.endsWith("0");
  const isInDoubt = digits.includes(",") ? /^ ?€/.test(after) : isRound;
  if (isInDoubt) return { sure: [], possible: [...under("."), ...under(",")] };
  return { sure: under("."), possible: isRound ? [] : under(",") };
}

/** The numbers of a list without spaces, such as 12,13,14, or of columns, such as 2 150.00. */
function itemsOf(run: Run, text: string, markOfText: () => DecimalMark | undefined): Numeral[] {
  const { digits } = run;
  const isSpaced = digits.includes(" ");
  const items = digits.split(isSpaced ? " " : ",");
  if (items.length === 1) return [];
  const isOneNumber = digits.length <= LONGEST && readCellNumber(digits, undefined).length > 0;
  if (isOneNumber && !mayBeItems(run, items)) return [];
  const isList = !isOneNumber || /^\d{4,},\d{4,}$/.test(digits);
  let start = run.start;
  return items.flatMap((item) => {
    const numerals = readRun(runAt(text, start, item), isSpaced ? markOfText : () => ".");
    start += item.length + 1;
    return isList ? numerals : numerals.map((numeral): Numeral => ({ ...numeral, certainty: "possible" }));
  });
}

function mayBeItems(run: Run, items: readonly string[]): boolean {
  if (items.some((item) => /^0\d/.test(item))) return false;
  if (run.digits.includes(" ")) return !run.digits.includes(",") && !/\p{Sc} ?$/u.test(run.before);
  return currencyOf(run) === undefined && items.every((item) => item.length === items[0]?.length);
}
