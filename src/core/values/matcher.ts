import { sha256 } from "@noble/hashes/sha2.js";
import { parseAmount } from "./cell-number.ts";
import { Decimal } from "./decimal.ts";
import { equals, inside, itemsOf, pairsUp } from "./equals.ts";
import { asContainer, show, textOf } from "./json.ts";
import { ambiguousNumber, ambiguousTime, isNull, numbersOf, timesOf, unreadNumber, unreadTime } from "./meanings.ts";
import { mentions, mentionsPhrase, type Phrase } from "./mentions.ts";
import { compileGlob, compilePattern } from "./pattern.ts";
import { type Observed, type Spelling, TYPED } from "./spelling.ts";
import { parseDuration } from "./time.ts";
import { every, negate, some, type Truth, unanimous } from "./truth.ts";
import { fieldOf, isFields, type Value, whyUnread } from "./value.ts";
import { expectedTime, splitCarried, testGap, type ZonedTime } from "./zones.ts";

type OrderOperator = "gt" | "gte" | "lt" | "lte";
type TextOperator = "like" | "matches" | "glob";

export type Test =
  | { readonly operator: "is" | "in" | "unordered" | "present" | "sha256"; readonly operand: Value }
  /** `phrases` is the operand, or each item of it, with what references stood for told apart from what was written. */
  | { readonly operator: "contains"; readonly operand: Value; readonly phrases?: readonly (Phrase | undefined)[] }
  | { readonly operator: OrderOperator | TextOperator; readonly operand: Value }
  | { readonly operator: "near"; readonly operand: Value; readonly within: Value }
  | { readonly operator: "not" | "was"; readonly matcher: Matcher };

/** All of its tests must hold. A literal in a contract is the single test `is`. */
export type Matcher = readonly Test[];

/** A place on the line of numbers, or on the line of times. */
type Point = { readonly kind: "number"; readonly at: Decimal } | { readonly kind: "time"; readonly at: ZonedTime };

const PHRASES = {
  is: "",
  in: "one of ",
  contains: "to contain ",
  unordered: "in any order ",
  like: "like ",
  matches: "to match ",
  glob: "to match the glob ",
  sha256: "text with the SHA-256 ",
  gt: "more than ",
  gte: "at least ",
  lt: "less than ",
  lte: "at most ",
} as const;

const ORDERS: Record<OrderOperator, (order: number) => boolean> = {
  gt: (order) => order > 0,
  gte: (order) => order >= 0,
  lt: (order) => order < 0,
  lte: (order) => order <= 0,
};

/** `before` is the same field at the seal, for `was`. */
export function matches(matcher: Matcher, observed: Observed, before: Observed = observed): Truth {
  return every(matcher, (test) => passes(test, observed, before));
}

function passes(test: Test, observed: Observed, before: Observed): Truth {
  const why = test.operator === "not" || test.operator === "was" ? undefined : whyUnread(observed.value);
  if (why !== undefined) return { why };
  const values = observed.spelling.kind === "cell" ? observed.value : undefined;
  if (Array.isArray(values) && isOnOneValue(test)) return passesRepeated(test, values, observed);
  switch (test.operator) {
    case "not":
      return negate(matches(test.matcher, observed, before));
    case "was":
      return matches(test.matcher, before);
    case "is":
      return equals(test.operand, observed) || listMeantAsChoice(test.operand, observed);
    case "in": {
      const options = asContainer(test.operand);
      if (!Array.isArray(options)) return { why: `${show(test.operand)} is not a list` };
      return some(options, (option) => equals(option, observed));
    }
    case "unordered":
      return equals(asContainer(test.operand) ?? test.operand, { ...observed, unordered: ["", ...observed.unordered] });
    case "present":
      return isNull(observed.value, observed.spelling) !== test.operand;
    case "contains":
      return contains(test, observed);
    case "like":
      return onText(test.operand, observed, (text, operand) => foldText(text) === foldText(operand));
    case "matches":
      return onText(test.operand, observed, (text, operand) => compilePattern(operand)(text));
    case "glob":
      return onText(test.operand, observed, (text, operand) => compileGlob(operand)(text));
    case "sha256":
      return some([test.operand].flat(), (hex) => onText(hex, observed, (text, wanted) => sha256Of(text) === wanted));
    case "near": {
      const within = toleranceOf(test.within);
      if (within === undefined) return { why: `${show(test.within)} is not a tolerance` };
      return holdAgainst(test.operand, observed, (gap) => gap.distanceTo(Decimal.of(0)).compare(within) <= 0);
    }
    default: {
      const holds = ORDERS[test.operator];
      return holdAgainst(test.operand, observed, (gap) => holds(gap.sign));
    }
  }
}

function isOnOneValue(test: Test): boolean {
  if ("matcher" in test || test.operator === "contains" || test.operator === "unordered") return false;
  return test.operator !== "is" || !Array.isArray(test.operand);
}

/**
 * Tests a cell under a repeated header, which is read as a list. Other rows decide how often the header repeats, so a
 * list of one value counts as that value, and an empty one as null.
 */
function passesRepeated(test: Test, values: readonly Value[], observed: Observed): Truth {
  const answers = (values.length === 0 ? [null] : values).map((value) =>
    passes(test, { ...observed, value }, observed),
  );
  const why = `${show([...values])} has several values. To look for one of them, use contains`;
  return answers.every((answer) => answer === answers[0]) ? (answers[0] ?? false) : { why };
}

/**
 * `status: [solved, closed]` means that status equals that list. If `in` would have matched, the owner probably meant
 * `in`, so the answer is undecided.
 */
function listMeantAsChoice(expected: Value, observed: Observed): Truth {
  if (!Array.isArray(expected) || observed.value === null || asContainer(observed.value, observed.spelling))
    return false;
  const why = `${show(observed.value)} is not a list. For one of several values, write { in: ${show(expected)} }`;
  return some(expected, (option) => equals(option, observed)) !== false && { why };
}

function onText(operand: Value, { value, spelling }: Observed, test: (text: string, operand: string) => Truth): Truth {
  if (operand === null) return { why: "the text to look for is null" };
  if (value === null && spelling.kind !== "cell") return false;
  if (Array.isArray(value) || isFields(value)) return { why: `${show(value)} is not text` };
  return test(textOf(value ?? "").normalize(), splitCarried(textOf(operand)).text.normalize());
}

/** Not by `node:crypto`, because the judge imports nothing of Node's. */
export function sha256Of(text: string): string {
  return Buffer.from(sha256(Buffer.from(text.normalize()))).toString("hex");
}

export function foldText(text: string): string {
  return text.toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");
}

function contains({ operand: wanted, phrases }: Extract<Test, { operator: "contains" }>, observed: Observed): Truth {
  const container = observed.spelling.kind === "verbatim" ? undefined : asContainer(observed.value, observed.spelling);
  if (Array.isArray(container)) {
    return pairsUp(Array.isArray(wanted) ? wanted : [wanted], itemsOf(container, observed), hasFieldsOf);
  }
  if (isFields(wanted)) return hasFieldsOf(wanted, observed);
  // Only a decimal comma is passed on. A point is often just the default for a file, and says nothing about how its
  // prose writes numbers.
  const decimal = observed.spelling.decimal === "," ? "," : undefined;
  const parts = Array.isArray(wanted) ? wanted : [wanted];
  return every(parts.entries(), ([index, part]) => {
    const phrase =
      phrases?.[index] ?? (typeof part === "string" && phrases === undefined ? [{ text: part }] : undefined);
    return onText(part, observed, (text) =>
      phrase === undefined ? mentions(text, part, decimal) : mentionsPhrase(text, phrase, decimal),
    );
  });
}

/** An object is found by the fields that the contract names, whatever else it has. */
function hasFieldsOf(wanted: Value, observed: Observed): Truth {
  const found = asContainer(observed.value, observed.spelling);
  if (!isFields(wanted) || !isFields(found)) return equals(wanted, observed);
  return every(Object.entries(wanted), ([name, value]) => equals(value, inside(observed, name, fieldOf(found, name))));
}

export function pointOf(value: Value, against: Spelling = TYPED): Point | undefined {
  const number = typeof value === "string" ? (Decimal.parse(value) ?? parseAmount(value)?.value) : value;
  if (number instanceof Decimal) return { kind: "number", at: number };
  const time = typeof value === "string" ? expectedTime(value, against) : undefined;
  return time === undefined ? undefined : { kind: "time", at: time };
}

/** A tolerance: a number or, between times, a duration or a number of seconds. */
export function toleranceOf(value: Value): Decimal | undefined {
  const millis = typeof value === "string" ? parseDuration(value) : undefined;
  if (millis !== undefined) return Decimal.parse(`${millis}e-3`);
  const point = pointOf(value);
  return point?.kind === "number" && !point.at.text.startsWith("-") ? point.at : undefined;
}

/** Tests how far a record's number or time lies above a bound of the same kind. Null is on neither side of any bound. */
export function holdAgainst(bound: Value, { value, spelling }: Observed, test: (gap: Decimal) => boolean): Truth {
  const point = pointOf(bound, spelling);
  if (point === undefined) return { why: `${show(bound)} is neither a number nor a time` };
  if (isNull(value, spelling)) return false;
  const isTime = point.kind === "time";
  const answers = isTime
    ? timesOf(value, spelling).map((time) => testGap(time, point.at, test))
    : numbersOf(value, spelling).map((number) => test(number.value.minus(point.at)));
  if (answers.length === 0) {
    return (isTime ? unreadTime : unreadNumber)(value, spelling) ?? { why: `${show(value)} is not a ${point.kind}` };
  }
  return unanimous(answers, () => (isTime ? ambiguousTime(value) : ambiguousNumber(value)));
}

/** A matcher as it reads after the word "expected". */
export function describeMatcher(matcher: Matcher): string {
  return matcher.map(describeTest).join(" and ");
}

function describeTest(test: Test): string {
  switch (test.operator) {
    case "not":
      return `not ${describeMatcher(test.matcher)}`;
    case "was":
      return `${describeMatcher(test.matcher)} before`;
    case "present":
      return test.operand === true ? "a value" : "no value";
    case "near":
      return `${show(test.operand)} within ${show(test.within)}`;
    default:
      return `${PHRASES[test.operator]}${show(test.operand)}`;
  }
}
