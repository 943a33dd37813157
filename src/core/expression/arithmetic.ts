import { sameCurrency } from "../values/cell-number.ts";
import type { Fraction } from "../values/fraction.ts";
import type { Budget } from "./budget.ts";
import { amountsOf, asAmount, asText, asTime, isTooLong, momentsOf, TOO_LONG } from "./kinds.ts";
import {
  type CelValue,
  is,
  listOf,
  type NumberValue,
  opened,
  type TimeValue,
  type Unknown,
  unknown,
} from "./operand.ts";
import { nameOperand } from "./show.ts";
import type { Arithmetic } from "./term.ts";

const LONGEST_TEXT = 1_000_000;
// About 10,000 years, the range of CEL's own times.
const MOST_SECONDS = 315_576_000_000;

const EXACTLY: Record<Arithmetic, (a: Fraction, b: Fraction) => Fraction | undefined> = {
  "+": (a, b) => a.plus(b),
  "-": (a, b) => a.minus(b),
  "*": (a, b) => a.times(b),
  "/": (a, b) => a.dividedBy(b),
  "%": (a, b) => a.remainder(b),
};

export function calculate(op: Arithmetic, a: CelValue, b: CelValue, budget: Budget): CelValue {
  if (is(a, "unknown")) return a;
  if (is(b, "unknown")) return b;
  if ([a, b].some((side) => is(side, "time") || is(side, "duration"))) return calculateMoments(op, a, b);
  const left = asAmount(a);
  const right = asAmount(b);
  if (left.kind === "number" && right.kind === "number") return calculateAmounts(op, left, right);
  if (op === "-" && [a, b].some((side) => is(side, "cell") && momentsOf(side).length > 0))
    return calculateMoments(op, a, b);
  const areNumbers = amountsOf(a).length > 0 && amountsOf(b).length > 0;
  return (op === "+" && !areNumbers ? joined(a, b, budget) : undefined) ?? (left.kind === "unknown" ? left : right);
}

export function calculateAmounts(op: Arithmetic, a: NumberValue, b: NumberValue): NumberValue | Unknown {
  if (sameCurrency(a.currency, b.currency) !== true) {
    return unknown(`an amount in ${a.currency} cannot be reckoned with one in ${b.currency}`);
  }
  const value = EXACTLY[op](a.value, b.value);
  if (value === undefined) return unknown("it divides by zero");
  if (isTooLong(value)) return unknown(TOO_LONG);
  return { kind: "number", value, currency: a.currency ?? b.currency };
}

function calculateMoments(op: Arithmetic, a: CelValue, b: CelValue): CelValue {
  const misfit = (): Unknown => unknown(`${nameOperand(a)} ${op} ${nameOperand(b)} has no meaning`);
  if (op === "*") {
    const [duration, factor] = is(a, "duration") ? [a, asAmount(b)] : [b, asAmount(a)];
    if (!is(duration, "duration") || duration.drift !== 0) return misfit();
    return factor.kind === "unknown" ? factor : within({ ...duration, seconds: duration.seconds.times(factor.value) });
  }
  if (op !== "+" && op !== "-") return misfit();
  const left = is(a, "duration") ? a : asTime(a);
  const right = is(b, "duration") ? b : asTime(b);
  if (left.kind === "unknown") return left;
  if (right.kind === "unknown") return right;
  const sign = op === "+" ? 1 : -1;
  const times = Number(left.kind === "time") + sign * Number(right.kind === "time");
  if (times < 0 || times > 1) return misfit();
  const seconds = op === "+" ? left.seconds.plus(right.seconds) : left.seconds.minus(right.seconds);
  return within({ kind: times === 1 ? "time" : "duration", seconds, drift: left.drift + sign * right.drift });
}

export function within(moment: TimeValue): TimeValue | Unknown {
  const fits = !isTooLong(moment.seconds) && Math.abs(moment.seconds.toFloat()) <= MOST_SECONDS;
  return fits ? moment : unknown(`a ${moment.kind} in it is out of range`);
}

function joined(a: CelValue, b: CelValue, budget: Budget): CelValue | undefined {
  const first = opened(a);
  const second = opened(b);
  if (is(first, "list") && is(second, "list")) {
    budget.spend(first.items.length + second.items.length);
    return listOf([...first.items, ...second.items], first.doubt ?? second.doubt);
  }
  const left = asText(a);
  const right = asText(b);
  if (typeof left !== "string") return typeof right === "string" && amountsOf(b).length === 0 ? left : undefined;
  if (typeof right !== "string") return amountsOf(b).length > 0 && typeof a !== "string" ? undefined : right;
  return boundedText(left + right, budget);
}

export function boundedText(text: string, budget: Budget): string | Unknown {
  budget.spendOnText(text);
  return text.length > LONGEST_TEXT ? unknown("a text in it grows past a million characters") : text;
}
