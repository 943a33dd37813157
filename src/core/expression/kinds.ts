import { Fraction } from "../values/fraction.ts";
import {
  ambiguousNumber,
  ambiguousTime,
  booleanOf,
  numbersOf,
  timesOf,
  unreadNumber,
  unreadTime,
} from "../values/meanings.ts";
import { type Spelling, TYPED } from "../values/spelling.ts";
import { expectedTime, LOCAL, namesOffset, type ZonedTime } from "../values/zones.ts";
import {
  amountOf,
  type CelValue,
  is,
  type List,
  listOf,
  type NumberValue,
  opened,
  openedAsList,
  type TimeValue,
  type Unknown,
  unknown,
} from "./operand.ts";
import { nameOperand } from "./show.ts";

const TOO_LARGE = 10n ** 80n;
export const TOO_LONG = "a number in it has more than 80 digits";

export function isTooLong({ top, bottom, isRough }: Fraction): boolean {
  return isRough || top >= TOO_LARGE || top <= -TOO_LARGE || bottom >= TOO_LARGE;
}

// Each `as…` reads an operand as one kind, in the way of the matchers, or says why it is none.

export function notA(kind: string, operand: CelValue): Unknown {
  return is(operand, "unknown") ? operand : unknown(`${nameOperand(operand)} is not ${kind}`);
}

export function asBoolean(operand: CelValue): boolean | Unknown {
  if (typeof operand === "boolean") return operand;
  const read = is(operand, "cell") ? booleanOf(operand.value, operand.spelling) : undefined;
  return read ?? notA("true or false", operand);
}

/** An empty cell of a sheet is null, and also the empty text. */
export function asText(operand: CelValue): string | Unknown {
  if (typeof operand === "string") return operand;
  if (!is(operand, "cell")) return notA("text", operand);
  const { value, spelling } = operand;
  if (typeof value === "string") return value.normalize();
  return value === null && spelling.kind === "cell" ? "" : notA("text", operand);
}

/** Every number that it can mean: none, one, or two where its spelling is ambiguous. */
export function amountsOf(operand: CelValue): readonly NumberValue[] {
  if (is(operand, "number")) return [operand];
  if (!is(operand, "cell")) return [];
  operand.amounts ??= numbersOf(operand.value, operand.spelling).map(({ value, currency }) =>
    amountOf(value, currency),
  );
  return operand.amounts;
}

export function asAmount(operand: CelValue): NumberValue | Unknown {
  const [amount, other] = amountsOf(operand);
  if (amount && isTooLong(amount.value)) return unknown(TOO_LONG);
  if (!is(operand, "cell")) return amount ?? notA("a number", operand);
  if (amount !== undefined) return other === undefined ? amount : unknown(ambiguousNumber(operand.value));
  const doubt = opened(operand) ? undefined : unreadNumber(operand.value, operand.spelling);
  return doubt === undefined ? notA("a number", operand) : unknown(doubt.why);
}

export function asInteger(operand: CelValue): number | Unknown {
  const amount = asAmount(operand);
  if (amount.kind === "unknown") return amount;
  const { top, bottom } = amount.value;
  return top % bottom === 0n ? Number(top / bottom) : notA("a whole number", operand);
}

/** Every time that it can mean. Written text that names no zone is in the zone of what it is held `against`. */
export function momentsOf(operand: CelValue, against: Spelling = TYPED): readonly TimeValue[] {
  if (is(operand, "time")) return [operand];
  if (is(operand, "cell")) {
    operand.times ??= timesOf(operand.value, operand.spelling).map(momentOf);
    return operand.times;
  }
  const time = typeof operand === "string" ? expectedTime(operand, against) : undefined;
  return time === undefined ? [] : [momentOf(time)];
}

export function momentOf(written: ZonedTime): TimeValue {
  const drift = written.zone === LOCAL && !namesOffset(written) ? -1 : 0;
  return { kind: "time", seconds: Fraction.of(written.seconds), drift, written };
}

export function asTime(operand: CelValue): TimeValue | Unknown {
  const [time, other] = momentsOf(operand);
  if (!is(operand, "cell")) return time ?? notA("a time", operand);
  if (time !== undefined) return other === undefined ? time : unknown(ambiguousTime(operand.value));
  const doubt = opened(operand) ? undefined : unreadTime(operand.value, operand.spelling);
  return doubt === undefined ? notA("a time", operand) : unknown(doubt.why);
}

/** A map is gone through by its keys. */
export function asList(operand: CelValue): List | Unknown {
  const container = openedAsList(operand);
  if (container === undefined) return notA("a list", operand);
  if (container.kind === "list") return container;
  container.keys ??= listOf([...container.entries.keys()]);
  return container.keys;
}

/** For what needs every item. */
export function asWholeList(operand: CelValue): List | Unknown {
  const list = asList(operand);
  return list.kind === "list" && list.doubt !== undefined ? unknown(list.doubt) : list;
}
