import { sameCurrency } from "../values/cell-number.ts";
import { Decimal, PLAIN_NUMBER } from "../values/decimal.ts";
import { equals } from "../values/equals.ts";
import { Fraction } from "../values/fraction.ts";
import { ambiguousNumber, ambiguousTime, isCode } from "../values/meanings.ts";
import { TYPED } from "../values/spelling.ts";
import { every, some, type Truth, unanimous } from "../values/truth.ts";
import { dependsOnZone, OFFSETS, testGap } from "../values/zones.ts";
import type { Budget } from "./budget.ts";
import { amountsOf, asAmount, asBoolean, asTime, isTooLong, momentsOf, TOO_LONG } from "./kinds.ts";
import {
  amountOf,
  type CellValue,
  type CelValue,
  type Entries,
  is,
  isNothing,
  type List,
  type NumberValue,
  opened,
  openedAsList,
  type TimeValue,
} from "./operand.ts";
import { nameOperand, spellMoment } from "./show.ts";
import type { Ordering } from "./term.ts";

/** Whether the sign of a difference is the wanted one. */
type SignTest = (sign: number) => boolean;

const IS_ZERO: SignTest = (sign) => sign === 0;
const ORDERS: Record<Ordering, SignTest> = {
  "<": (sign) => sign < 0,
  "<=": (sign) => sign <= 0,
  ">": (sign) => sign > 0,
  ">=": (sign) => sign >= 0,
};
const DIGIT = /\d/;
// Reading text as a number or a time takes many patterns.
const STEPS_TO_READ = 5;

/** Null equals only null. Any other two kinds are undecided, so that `!=` is never true by a mistake of kind. */
export function areEqual(a: CelValue, b: CelValue, budget: Budget): Truth {
  budget.spend(1);
  if (is(a, "unknown")) return a;
  if (is(b, "unknown")) return b;
  if (isNothing(a) || isNothing(b)) return (isNothing(a) && isNothing(b)) || isBlank(a, b) || isBlank(b, a);
  if (isContainer(a) || isContainer(b) || (is(a, "cell") && is(b, "cell") && opened(a) && opened(b))) {
    return equalContainers(a, b, budget);
  }
  if (isBoolean(a) || isBoolean(b)) {
    const left = asBoolean(a);
    const right = asBoolean(b);
    return typeof left === "boolean" && typeof right === "boolean" ? left === right : acrossKinds(a, b);
  }
  const left = textIn(a);
  const right = textIn(b);
  if (left === undefined || right === undefined) return comparePoints(a, b, IS_ZERO) ?? whyNoPoints(a, b);
  budget.spendOnText(left.length < right.length ? right : left);
  const isSame = left === right || left.normalize() === right.normalize();
  if (!DIGIT.test(left) || !DIGIT.test(right)) {
    return isSame || ((isAmountInSheet(a, b) || isAmountInSheet(b, a)) && acrossKinds(a, b));
  }
  budget.spend(STEPS_TO_READ);
  if (!is(a, "cell")) return is(b, "cell") ? equals(left, b) : isSame;
  if (!is(b, "cell")) return equals(right, a);
  const isSpeltAlike = a.spelling.decimal === b.spelling.decimal && a.spelling.dates === b.spelling.dates;
  if (isSame && isSpeltAlike && a.spelling.timezone === b.spelling.timezone) return true;
  return (isCode(left) || isCode(right) ? undefined : comparePoints(a, b, IS_ZERO)) ?? isSame;
}

export function isOrdered(order: Ordering, a: CelValue, b: CelValue, budget: Budget): Truth {
  if (is(a, "unknown")) return a;
  if (is(b, "unknown")) return b;
  const left = textIn(a);
  const right = textIn(b);
  if (left !== undefined || right !== undefined) budget.spendOnText(`${left}${right}`);
  const truth = comparePoints(a, b, ORDERS[order]);
  if (truth !== undefined) return truth;
  // "9" is after "10" in the alphabet, so only text that is no number and no time is put in that order.
  const isPoint = (side: CelValue): boolean => is(side, "cell") && amountsOf(side).length + momentsOf(side).length > 0;
  if (left === undefined || right === undefined || [a, b].some((side) => isPoint(side) || isNothing(side))) {
    return whyNoPoints(a, b);
  }
  return ORDERS[order](left === right ? 0 : left < right ? -1 : 1);
}

export function isAmong(item: CelValue, { items, doubt }: List, budget: Budget): Truth {
  if (is(item, "unknown")) return item;
  return some(items, (other) => areEqual(item, other, budget)) || (doubt !== undefined && { why: doubt });
}

function acrossKinds(a: CelValue, b: CelValue): Truth {
  return { why: `${nameOperand(a)} and ${nameOperand(b)} are of different kinds, and cannot be compared` };
}

function textIn(operand: CelValue): string | undefined {
  const value = is(operand, "cell") ? operand.value : operand;
  return typeof value === "string" ? value : undefined;
}

function isBoolean(operand: CelValue): boolean {
  return typeof (is(operand, "cell") ? operand.value : operand) === "boolean";
}

function isContainer(operand: CelValue): boolean {
  if (is(operand, "cell")) return typeof operand.value !== "string" && opened(operand) !== undefined;
  return is(operand, "list") || is(operand, "map") || is(operand, "row");
}

/** A sheet cannot tell null from empty text or an empty list. */
function isBlank(cell: CelValue, other: CelValue): boolean {
  const isEmpty = textIn(other) === "" || (is(other, "list") && other.items.length === 0 && other.doubt === undefined);
  return isEmpty && is(cell, "cell") && cell.spelling.kind === "cell";
}

/** "4,99" in a sheet is a number, as it would be in a database. Bare digits are as likely an id, and stay text. */
function isAmountInSheet(cell: CelValue, other: CelValue): boolean {
  if (!is(cell, "cell") || cell.spelling.kind !== "cell" || textIn(other) === "") return false;
  return /\d\D|\D\d/.test(textIn(cell) ?? "") && !isCode(cell.value) && amountsOf(cell).length > 0;
}

function equalContainers(a: CelValue, b: CelValue, budget: Budget): Truth {
  const open = (side: CelValue): List | Entries | undefined =>
    opened(side) ?? (/^\s*[[{]/.test(textIn(side) ?? "") ? undefined : openedAsList(side));
  const left = open(a);
  const right = open(b);
  if (is(left, "map") && is(right, "map")) {
    const keys = new Set([...left.entries.keys(), ...right.entries.keys()]);
    budget.spend(keys.size);
    return every(keys, (key) => areEqual(left.entries.get(key) ?? null, right.entries.get(key) ?? null, budget));
  }
  if (!is(left, "list") || !is(right, "list")) return acrossKinds(a, b);
  const doubt = left.doubt ?? right.doubt;
  if (doubt !== undefined) return { why: doubt };
  if (left.items.length !== right.items.length) return false;
  if (![a, b].some((side) => is(side, "cell") && side.unordered.includes(""))) {
    return every(left.items.entries(), ([index, item]) => areEqual(item, right.items[index] ?? null, budget));
  }
  const unpaired = [...right.items];
  return every(left.items, (item) => {
    const truths = unpaired.map((other) => areEqual(item, other, budget));
    if (truths.includes(true)) unpaired.splice(truths.indexOf(true), 1);
    return some(truths, (truth) => truth);
  });
}

/** Undefined unless both are numbers, both times or both durations. An ambiguous cell must give one answer either way. */
function comparePoints(a: CelValue, b: CelValue, test: SignTest): Truth | undefined {
  if (is(a, "duration") && is(b, "duration")) return compareMoments(a, b, test);
  const amounts = pairs(amountsBeside(a, b), amountsBeside(b, a), (x, y) => compareAmounts(x, y, test));
  const ambiguous = (readings: (side: CelValue) => readonly unknown[]): CellValue["value"] =>
    [a, b].filter((side) => is(side, "cell")).find((side) => readings(side).length > 1)?.value ?? null;
  if (amounts.length > 0) return unanimous(amounts, () => ambiguousNumber(ambiguous(amountsOf)));
  if (typeof a === "string" && typeof b === "string") return undefined;
  const beside = (side: CelValue, other: CelValue): readonly TimeValue[] =>
    momentsOf(side, is(other, "cell") ? other.spelling : TYPED);
  const times = pairs(beside(a, b), beside(b, a), (x, y) => compareMoments(x, y, test));
  return times.length > 0 ? unanimous(times, () => ambiguousTime(ambiguous(momentsOf))) : undefined;
}

/** Written text such as "42" is a number only beside a cell, as it is for a matcher. */
function amountsBeside(operand: CelValue, other: CelValue): readonly NumberValue[] {
  if (typeof operand !== "string") return amountsOf(operand);
  const number = is(other, "cell") && PLAIN_NUMBER.test(operand) ? Decimal.parse(operand) : undefined;
  return number === undefined ? [] : [amountOf(number)];
}

function pairs<T>(left: readonly T[], right: readonly T[], test: (a: T, b: T) => Truth): Truth[] {
  const truths: Truth[] = [];
  for (const a of left) for (const b of right) truths.push(test(a, b));
  return truths;
}

function compareAmounts(a: NumberValue, b: NumberValue, test: SignTest): Truth {
  if (isTooLong(a.value) || isTooLong(b.value)) return { why: TOO_LONG };
  if (sameCurrency(a.currency, b.currency) === true) return test(a.value.compare(b.value));
  return { why: `an amount in ${a.currency} cannot be compared with one in ${b.currency}` };
}

function compareMoments(a: TimeValue, b: TimeValue, test: SignTest): Truth {
  if (a.written && b.written) return testGap(a.written, b.written, (gap) => test(gap.sign));
  const drift = a.drift - b.drift;
  if (drift === 0) return test(a.seconds.compare(b.seconds));
  const gap = a.seconds.minus(b.seconds);
  const answers = OFFSETS.map((offset) => test(gap.compare(new Fraction(BigInt(-drift * offset)))));
  const local = a.drift === 0 ? b : a;
  return unanimous(answers, () => dependsOnZone(local.kind === "time" ? spellMoment(local) : "a time in a sheet"));
}

/** A cell that would be a number or a time under other settings says so. */
function whyNoPoints(a: CelValue, b: CelValue): Truth {
  for (const [side, other] of [
    [a, b],
    [b, a],
  ] as const) {
    if (!is(side, "cell") || textIn(side) === undefined || is(other, "duration")) continue;
    const read = amountsOf(other).length > 0 ? asAmount(side) : momentsOf(other).length > 0 ? asTime(side) : null;
    if (is(read, "unknown")) return read;
  }
  const missing = [a, b].find(isNothing);
  return missing === undefined
    ? acrossKinds(a, b)
    : { why: `${nameOperand(missing)} is neither more nor less than anything` };
}
