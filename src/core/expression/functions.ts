import { messageOf } from "../errors.ts";
import { spellAmount } from "../values/cell-number.ts";
import { Decimal } from "../values/decimal.ts";
import { Fraction } from "../values/fraction.ts";
import { isBrokenJson, show, textOf } from "../values/json.ts";
import { isCode } from "../values/meanings.ts";
import { mentionsWhole } from "../values/mentions.ts";
import { compilePattern } from "../values/pattern.ts";
import { boundedText, calculateAmounts } from "./arithmetic.ts";
import type { Budget } from "./budget.ts";
import { isAmong, isOrdered } from "./compare.ts";
import { amountsOf, asAmount, asBoolean, asInteger, asList, asText, asWholeList, notA } from "./kinds.ts";
import {
  amountOf,
  type CelValue,
  fromTruth,
  is,
  isNothing,
  listOf,
  type NumberValue,
  opened,
  unknown,
} from "./operand.ts";
import { spellMoment } from "./show.ts";
import { CLOCK_PARTS, partOfTime, toDuration, toTimestamp } from "./times.ts";

/** What can be told of a value before any row is seen. */
export type Shape = "true or false" | "a number" | "text" | "a list" | "a map" | "a time" | "a duration" | "null";

interface Builtin {
  /** The least and the most arguments, a method's receiver included. */
  readonly takes: readonly [number, number];
  readonly gives?: Shape;
  /** No argument is unknown. */
  call(args: readonly [CelValue, ...CelValue[]], budget: Budget): CelValue;
}

const MOST_PLACES = 40;
const LONGEST_PATTERN = 1000;
// Finding the numbers in a text, or matching it, is this much slower than copying it.
const SEARCH_COST = 10;

/** Each can be called as `size(x)` or as `x.size()`. */
export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map<string, Builtin>(
  Object.entries<Builtin>({
    size: { takes: [1, 1], gives: "a number", call: ([of], budget) => sizeOf(of, budget) },
    sum: { takes: [1, 1], gives: "a number", call: ([of], budget) => sumOf(of, budget) },
    min: { takes: [1, 32], call: (args, budget) => extreme("<", args, budget) },
    max: { takes: [1, 32], call: (args, budget) => extreme(">", args, budget) },
    abs: onAmount((value) => (value.top < 0n ? value.negated() : value)),
    round: { takes: [1, 2], gives: "a number", call: ([of, places]) => rounded(of, places) },
    int: onAmount(({ top, bottom }) => new Fraction(top / bottom)),
    double: onAmount((value) => value),
    string: { takes: [1, 1], gives: "text", call: ([of], budget) => spell(of, budget) },
    bool: {
      takes: [1, 1],
      gives: "true or false",
      call: ([of]) => (of === "true" || of === "false" ? of === "true" : asBoolean(of)),
    },
    dyn: { takes: [1, 1], call: ([of]) => of },
    timestamp: { takes: [1, 1], gives: "a time", call: ([of]) => toTimestamp(of) },
    duration: { takes: [1, 1], gives: "a duration", call: ([of]) => toDuration(of) },
    ...Object.fromEntries(
      Object.keys(CLOCK_PARTS).map((name): [string, Builtin] => [
        name,
        { takes: [1, 2], gives: "a number", call: ([of, zone]) => partOfTime(name, of, zone) },
      ]),
    ),
    mentions: {
      takes: [2, 2],
      gives: "true or false",
      call: ([text, value = null], budget) => mentionsOperand(text, value, budget),
    },
    matches: onTexts(2, "true or false", (budget, text, pattern) => matchesPattern(text, pattern, budget)),
    contains: {
      takes: [2, 2],
      gives: "true or false",
      call: ([of, part = null], budget) => contains(of, part, budget),
    },
    startsWith: onTexts(2, "true or false", (_, text, part) => text.startsWith(part)),
    endsWith: onTexts(2, "true or false", (_, text, part) => text.endsWith(part)),
    lowerAscii: onTexts(1, "text", (_, text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())),
    upperAscii: onTexts(1, "text", (_, text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase())),
    trim: onTexts(1, "text", (_, text) => text.trim()),
    indexOf: onTexts(2, "a number", (_, text, part) => placeIn(text, text.indexOf(part))),
    lastIndexOf: onTexts(2, "a number", (_, text, part) => placeIn(text, text.lastIndexOf(part))),
    split: onTexts(2, "a list", (budget, text, mark) => {
      const parts = mark === "" ? [...text] : text.split(mark);
      budget.spend(parts.length);
      return listOf(parts);
    }),
    substring: { takes: [2, 3], gives: "text", call: ([of, ...ends], budget) => substring(of, ends, budget) },
    join: { takes: [1, 2], gives: "text", call: ([of, mark = ""], budget) => join(of, mark, budget) },
    distinct: { takes: [1, 1], gives: "a list", call: ([of], budget) => distinct(of, budget) },
    flatten: { takes: [1, 1], gives: "a list", call: ([of], budget) => flatten(of, budget) },
  }),
);

function onAmount(change: (value: Fraction) => Fraction): Builtin {
  const call = ([of]: readonly [CelValue, ...CelValue[]]): CelValue => {
    const written = typeof of === "string" ? Decimal.parse(of) : undefined;
    const amount = written === undefined ? asAmount(of) : amountOf(written);
    return amount.kind === "unknown" ? amount : { ...amount, value: change(amount.value) };
  };
  return { takes: [1, 1], gives: "a number", call };
}

function onTexts(
  count: number,
  gives: Shape,
  work: (budget: Budget, text: string, other: string) => CelValue,
): Builtin {
  const call = ([first, second = ""]: readonly [CelValue, ...CelValue[]], budget: Budget): CelValue => {
    const text = asText(first);
    const other = asText(second);
    if (typeof text !== "string") return text;
    if (typeof other !== "string") return other;
    budget.spendOnText(text);
    return work(budget, text, other);
  };
  return { takes: [count, count], gives, call };
}

function sizeOf(operand: CelValue, budget: Budget): CelValue {
  const container = opened(operand);
  if (container?.kind === "map") return amountOf(container.entries.size);
  if (container !== undefined) return container.doubt ? unknown(container.doubt) : amountOf(container.items.length);
  const text = asText(operand);
  if (typeof text === "string") budget.spendOnText(text, SEARCH_COST);
  const isCutOff =
    is(operand, "cell") && isBrokenJson(operand.value) && /^\s*[[{]\s*["[{\d]/.test(textOf(operand.value));
  if (typeof text !== "string" || isCutOff) return notA(isCutOff ? "valid JSON" : "a list, a map or text", operand);
  return amountOf([...text].length);
}

function sumOf(operand: CelValue, budget: Budget): CelValue {
  const list = asWholeList(operand);
  if (list.kind === "unknown") return list;
  budget.spend(list.items.length);
  let sum: NumberValue = amountOf(0);
  for (const item of list.items) {
    const amount = asAmount(item);
    const next = amount.kind === "unknown" ? amount : calculateAmounts("+", sum, amount);
    if (next.kind === "unknown") return next;
    sum = next;
  }
  return sum;
}

/** Of one list, or of several values. */
function extreme(order: "<" | ">", args: readonly [CelValue, ...CelValue[]], budget: Budget): CelValue {
  const list = args.length > 1 ? listOf(args) : asWholeList(args[0]);
  if (list.kind === "unknown") return list;
  budget.spend(list.items.length);
  let [best = unknown("an empty list has no least or greatest item")] = list.items;
  for (const item of list.items) {
    const isBetter = isOrdered(order, item, best, budget);
    if (typeof isBetter !== "boolean") return fromTruth(isBetter);
    if (isBetter) best = item;
  }
  return best;
}

function rounded(operand: CelValue, places: CelValue | undefined): CelValue {
  const amount = asAmount(operand);
  const count = places === undefined ? 0 : asInteger(places);
  if (amount.kind === "unknown") return amount;
  if (typeof count !== "number" || count < 0 || count > MOST_PLACES) return notA("from 0 to 40 places", places ?? null);
  return { ...amount, value: amount.value.rounded(BigInt(count)) };
}

function spell(operand: CelValue, budget: Budget): CelValue {
  if (typeof operand === "string" || typeof operand === "boolean") return String(operand);
  if (is(operand, "cell") && operand.value !== null) return boundedText(textOf(operand.value).normalize(), budget);
  if (is(operand, "time")) return spellMoment(operand);
  if (is(operand, "duration") && operand.drift === 0) return `${operand.seconds.rounded(9n).toDecimal()}s`;
  if (is(operand, "number")) return operand.value.toDecimal()?.text ?? notA("a decimal that ends: round it", operand);
  return asText(operand);
}

function mentionsOperand(where: CelValue, sought: CelValue, budget: Budget): CelValue {
  const spelt = isNothing(where) ? "" : is(where, "cell") ? textOf(where.value) : asText(where);
  if (typeof spelt !== "string") return spelt;
  budget.spendOnText(spelt, SEARCH_COST);
  const mark = is(where, "cell") && where.spelling.decimal === "," ? "," : undefined;
  const text = is(sought, "cell") ? sought.value : sought;
  // Bare digits in text are as likely an id as an amount, and are sought as both.
  const isText = typeof text === "string" && (/^\d+$/.test(text) || isCode(text) || amountsOf(sought).length === 0);
  if (isText)
    return text.trim() === "" ? notA("something to look for", sought) : fromTruth(mentionsWhole(spelt, text, mark));
  if (amountsOf(sought).length === 0) return notA("a number or text to look for", sought);
  const amount = asAmount(sought);
  if (amount.kind === "unknown") return amount;
  const value = amount.value.toDecimal();
  if (value === undefined) return notA("a decimal that ends: round it", sought);
  const { currency } = amount;
  return fromTruth(mentionsWhole(spelt, currency === undefined ? value : spellAmount({ value, currency }), mark));
}

function matchesPattern(text: string, pattern: string, budget: Budget): CelValue {
  if (pattern.length > LONGEST_PATTERN) return unknown("a pattern has at most 1,000 characters");
  budget.spendOnText(text, SEARCH_COST);
  budget.spend(pattern.length);
  try {
    return compilePattern(pattern)(text);
  } catch (error) {
    const rule = "Patterns are RE2: no look-around or back-references";
    return unknown(`${show(pattern)} is not valid (${messageOf(error)}). ${rule}`);
  }
}

/** On a list it is `in`, since JSON that is held as text would otherwise find "vip" in ["not-vip"]. */
function contains(whole: CelValue, part: CelValue, budget: Budget): CelValue {
  const container = is(whole, "cell") && whole.spelling.kind === "verbatim" ? undefined : opened(whole);
  if (container?.kind === "list") return fromTruth(isAmong(part, container, budget));
  const text = asText(whole);
  const sought = asText(part);
  if (typeof text !== "string") return text;
  budget.spendOnText(text);
  return typeof sought === "string" ? text.includes(sought) : sought;
}

/** CEL counts characters, and JavaScript UTF-16 units. */
function placeIn(text: string, index: number): NumberValue {
  return amountOf(index < 0 ? index : [...text.slice(0, index)].length);
}

function substring(operand: CelValue, ends: readonly CelValue[], budget: Budget): CelValue {
  const text = asText(operand);
  if (typeof text !== "string") return text;
  budget.spendOnText(text, SEARCH_COST);
  const characters = [...text];
  const [start = 0, end = characters.length] = ends.map(asInteger);
  if (typeof start !== "number") return start;
  if (typeof end !== "number") return end;
  const fits = start >= 0 && start <= end && end <= characters.length;
  return fits ? characters.slice(start, end).join("") : unknown(`${show(text)} has no part from ${start} to ${end}`);
}

function join(operand: CelValue, mark: CelValue, budget: Budget): CelValue {
  const list = asWholeList(operand);
  if (list.kind === "unknown") return list;
  const texts: string[] = [];
  for (const text of [mark, ...list.items].map(asText)) {
    if (typeof text !== "string") return text;
    budget.spend(1);
    budget.spendOnText(text + (texts[0] ?? ""));
    texts.push(text);
  }
  return boundedText(texts.slice(1).join(texts[0]), budget);
}

function distinct(operand: CelValue, budget: Budget): CelValue {
  const list = asList(operand);
  if (list.kind === "unknown") return list;
  const kept: CelValue[] = [];
  for (const item of list.items) {
    const isRepeated = isAmong(item, listOf(kept), budget);
    if (typeof isRepeated !== "boolean") return fromTruth(isRepeated);
    if (!isRepeated) kept.push(item);
  }
  return listOf(kept, list.doubt);
}

function flatten(operand: CelValue, budget: Budget): CelValue {
  const list = asList(operand);
  if (list.kind === "unknown") return list;
  const parts = list.items.map(asList);
  const lists = parts.filter((part) => part.kind === "list");
  for (const { items } of lists) budget.spend(items.length + 1);
  const doubt = list.doubt ?? parts.map((part) => (part.kind === "list" ? part.doubt : part.why)).find(Boolean);
  return listOf(
    lists.flatMap(({ items }) => items),
    doubt,
  );
}
