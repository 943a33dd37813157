import { type Observed, parseTime, type Time, type Truth, textOf, timesOf } from "../../core/values/index.ts";

const EPOCH = /^1\d{9}(?:\d{3})?$/;
const ZONED = /T.*(?:Z|[+-]\d\d:\d\d)$/;
const MINUTE = 60;
const QUARTER_HOUR = 900;
const WIDEST_OFFSET = 14 * 3600;

export const isDateOnly = (time: Time): boolean => !time.iso.includes("T");
export const isZoned = (time: Time): boolean => ZONED.test(time.iso);

/** Every time that a value can mean, where APIs also count seconds or milliseconds since 1970. */
export function readTimes({ value, spelling }: Pick<Observed, "value" | "spelling">): Time[] {
  const text = textOf(value);
  if (!EPOCH.test(text)) return timesOf(value, spelling);
  const time = parseTime(new Date(Number(text.padEnd(13, "0"))).toISOString());
  return time === undefined ? [] : [time];
}

/**
 * Compares two times, allowing for exports that drop the seconds, the zone or the time of day. Undefined if the
 * record's value is not a time.
 */
export function sameTime(claimed: string, observed: Observed): Truth | undefined {
  const seen = readTimes(observed);
  if (seen.length === 0) return undefined;
  const meant = readTimes({ value: claimed, spelling: { kind: "cell", timezone: observed.spelling.timezone } });
  if (meant.length === 0)
    return EPOCH.test(textOf(observed.value)) ? undefined : { why: "the value sent is no date that can be read" };
  const answers = meant.flatMap((a) => seen.map((b) => compareTimes(a, b, observed.spelling.timezone)));
  if (answers.every((answer) => answer === answers[0])) return answers[0];
  return (
    answers.find((answer) => typeof answer !== "boolean") ?? {
      why: "the order of day and month is not known: set `dates` in the map",
    }
  );
}

function compareTimes(claimed: Time, observed: Time, zone: string | undefined): Truth {
  const knowsZone = zone !== undefined;
  const apart = Math.abs(Number(claimed.seconds.text) - Number(observed.seconds.text));
  const unsure = { why: "the times may differ only by their zone: set `timezone` in the map" };
  if (isDateOnly(claimed) || isDateOnly(observed)) {
    if (claimed.iso.slice(0, 10) === observed.iso.slice(0, 10)) return true;
    const [date, time] = isDateOnly(claimed) ? [claimed, observed] : [observed, claimed];
    const intoDay = Number(time.seconds.text) - Number(date.seconds.text);
    if (!isZoned(time)) return false;
    if (intoDay >= 0 && intoDay < 86_400) return true;
    return !knowsZone && intoDay >= -WIDEST_OFFSET && intoDay < 86_400 + WIDEST_OFFSET - 2 * 3600 ? unsure : false;
  }
  if (apart < MINUTE) return true;
  // A bare offset knows nothing of summer time.
  if (zone?.startsWith("Etc/GMT") && Math.abs(apart - 3600) < MINUTE) return unsure;
  const isSure = isZoned(claimed) ? isZoned(observed) || knowsZone : !isZoned(observed);
  if (isSure) return false;
  if (claimed.iso.slice(0, 16) === observed.iso.slice(0, 16)) return true;
  return apart <= WIDEST_OFFSET && (apart + MINUTE) % QUARTER_HOUR < 2 * MINUTE ? unsure : false;
}
