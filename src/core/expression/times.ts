import { memoize } from "../values/collections.ts";
import { Decimal } from "../values/decimal.ts";
import { Fraction } from "../values/fraction.ts";
import { isTimezone, offsetAt, offsetSeconds } from "../values/time.ts";
import { dependsOnZone } from "../values/zones.ts";
import { within } from "./arithmetic.ts";
import { asAmount, asText, asTime, notA } from "./kinds.ts";
import { amountOf, type CelValue, is, unknown } from "./operand.ts";
import { spellMoment } from "./show.ts";

const NANOS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 36e11, d: 864e11 };
const PART = /(\d{1,20}(?:\.\d{1,20})?) ?(ns|us|µs|ms|s|m|h|d)/g;
const DURATION = new RegExp(`^[+-]?(?:${PART.source}){1,8}$`);
const MOST_KEPT = 100;
const DAY_MILLIS = 86_400_000;

/** As in CEL, months and `getDayOfMonth` count from 0, and Sunday is 0. */
export const CLOCK_PARTS: Record<string, (clock: Date) => number> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => Math.floor((clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY_MILLIS),
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};
const DURATION_UNITS: Record<string, bigint> = {
  getHours: 3_600_000n,
  getMinutes: 60_000n,
  getSeconds: 1000n,
  getMilliseconds: 1n,
};

/** CEL's "1h30m", and days as elsewhere in a contract. */
export function toDuration(operand: CelValue): CelValue {
  if (is(operand, "duration")) return operand;
  const text = asText(operand);
  return (typeof text === "string" && durationIn(text)) || notA('a duration such as "90m", "24h" or "7d"', operand);
}

const durationIn = memoize(MOST_KEPT, (text) => {
  if (!DURATION.test(text)) return undefined;
  let seconds = new Fraction(0n);
  for (const [, amount = "", unit] of text.matchAll(PART)) {
    const size = new Fraction(BigInt(NANOS[unit as keyof typeof NANOS]), 10n ** 9n);
    seconds = seconds.plus(Fraction.of(Decimal.parse(amount) ?? Decimal.of(0)).times(size));
  }
  return within({ kind: "duration", seconds: text.startsWith("-") ? seconds.negated() : seconds, drift: 0 });
});

/** A number is seconds since 1970. A sheet's number may as well be its count of days, so only `timestamp(int(x))` is. */
export function toTimestamp(operand: CelValue): CelValue {
  const time = asTime(operand);
  if (time.kind === "time" || (is(operand, "cell") && operand.spelling.kind === "cell")) return time;
  const amount = asAmount(operand);
  return amount.kind === "number" ? within({ kind: "time", seconds: amount.value, drift: 0 }) : time;
}

/** A part of a time as the clock of `zone` shows it, by default in UTC, or the whole units in a duration. */
export function partOfTime(name: string, operand: CelValue, zone: CelValue | undefined): CelValue {
  const moment = is(operand, "duration") ? operand : asTime(operand);
  if (moment.kind === "unknown") return moment;
  if (moment.drift !== 0)
    return unknown(dependsOnZone(moment.kind === "time" ? spellMoment(moment) : "a time in a sheet"));
  const { top, bottom } = moment.seconds;
  if (moment.kind === "duration") {
    const unit = DURATION_UNITS[name];
    return unit === undefined ? notA("a time", operand) : amountOf(Number((top * 1000n) / bottom / unit));
  }
  const millis = Number((top * 1000n) / bottom);
  const place = zone === undefined ? "+00:00" : asText(zone);
  if (typeof place !== "string") return place;
  const isOffset = /^[+-]\d\d:\d\d$/.test(place);
  if (!isOffset && !isTimezone(place)) return notA("a time zone such as America/Chicago", place);
  const offset = isOffset ? offsetSeconds(place) : offsetAt(Math.floor(millis / 1000), place);
  return amountOf(CLOCK_PARTS[name]?.(new Date(millis + offset * 1000)) ?? 0);
}
