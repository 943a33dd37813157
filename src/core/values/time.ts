import { memoize } from "./collections.ts";
import { Decimal } from "./decimal.ts";

export interface Time {
  /** Since 1970 UTC, with every digit of the fraction that was written. */
  readonly seconds: Decimal;
  /** The ISO 8601 spelling of what was written: a date, a local time, or a time with its offset. */
  readonly iso: string;
}

const ISO_TIME =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;
const DAY_SECONDS = 86_400;
const MOST_ZONES_KEPT = 100;

const UNIT_MILLIS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;

export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;

const offsetFormat = memoize(
  MOST_ZONES_KEPT,
  (timeZone) => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }),
);

/** Reads an ISO 8601 date or time. One that names no offset is in `timezone`, else in UTC. */
export function parseTime(text: string, timezone?: string): Time | undefined {
  const match = ISO_TIME.exec(text);
  if (match === null) return undefined;
  const [, year, month, day, hour, minute = "00", second = "00", fraction, offset] = match;
  const date = `${year}-${month}-${day}`;
  const clock = `${date}T${hour ?? "00"}:${minute}:${second}`;
  const millis = Date.parse(`${clock}Z`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(millis) || new Date(millis).getUTCDate() !== Number(day)) return undefined;
  const wall = millis / 1000;
  const whole = Decimal.of(wall - (offset === undefined ? zoneOffset(wall, timezone) : offsetSeconds(offset)));
  const part = fraction === undefined ? undefined : Decimal.parse(`0.${fraction}`);
  return {
    seconds: part === undefined ? whole : whole.plus(part),
    iso: hour === undefined ? date : `${clock}${fraction ? `.${fraction}` : ""}${isoOffset(offset)}`,
  };
}

export function isTimezone(name: string): boolean {
  try {
    offsetFormat(name);
    return true;
  } catch {
    return false;
  }
}

export function offsetSeconds(offset: string): number {
  const [, sign, hours = "0", minutes = "0", seconds = "0"] = /([+-])(\d\d):?(\d\d)?:?(\d\d)?/.exec(offset) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function isoOffset(offset: string | undefined): string {
  if (offset === undefined) return "";
  if (offsetSeconds(offset) === 0) return "Z";
  return `${offset.slice(0, 3)}:${offset.length > 3 ? offset.slice(-2) : "00"}`;
}

/** A wall time that a clock change repeats is taken at its first occurrence. */
function zoneOffset(wall: number, timezone: string | undefined): number {
  if (timezone === undefined) return 0;
  const earlier = offsetAt(wall - DAY_SECONDS, timezone);
  const later = offsetAt(wall + DAY_SECONDS, timezone);
  const fits = (offset: number): boolean => offsetAt(wall - offset, timezone) === offset;
  return earlier === later || fits(earlier) || !fits(later) ? earlier : later;
}

/** A zone's offset from UTC at an instant, both in seconds. */
export function offsetAt(instant: number, timezone: string): number {
  const parts = offsetFormat(timezone).formatToParts(instant * 1000);
  return offsetSeconds(parts.find((part) => part.type === "timeZoneName")?.value ?? "");
}

/** Milliseconds in a duration such as "500ms", "5s", "10m", "24h" or "7d". */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return unit === undefined ? undefined : Math.round(Number(amount) * UNIT_MILLIS[unit as keyof typeof UNIT_MILLIS]);
}
