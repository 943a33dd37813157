import { textOf } from "../../values/json.ts";
import { foldName } from "../../values/names.ts";
import { timesOf } from "../../values/readings.ts";
import { TYPED } from "../../values/spelling.ts";
import type { Fields, Value } from "../../values/value.ts";
import { unreadable } from "../unreadable.ts";

const CREATION = /^(?:sys|date|time)?(?:created?|creation|inserted)(?:at|on|date|time|datetime|timestamp|utc)?$/;
const EPOCH = /^(\d{10})(?:\d{3}|\.\d+)?$/;
const ZONED = /:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)$/i;
// Two clocks differ a little, and a date or a time without a zone says less still.
const [CLOCK_SLACK, ZONE_SLACK] = [300, 2 * 86_400];

/** For a source that showed nothing at the seal. A row that is older was there unseen, and would count as created. */
export function refuseOldRows(rows: readonly Fields[], sealedAt: string): void {
  const sealed = Date.parse(sealedAt) / 1000;
  const fields = [...new Set(rows.flatMap(Object.keys))].filter((field) => CREATION.test(foldName(field)));
  const field = fields.find((name) => rows.some((row) => latestMeaning(row[name] ?? null) < sealed));
  if (field === undefined) return;
  throw unreadable(
    `it was empty at the seal, yet by its "${field}" a row is older. The credentials may have seen nothing then, ` +
      "so what is new cannot be told. Give the source a probe, and seal again.",
  );
}

/** In seconds since 1970. What is no time is never before anything. */
function latestMeaning(value: Value): number {
  const [, epoch] = EPOCH.exec(textOf(value)) ?? [];
  if (epoch !== undefined) return Number(epoch) + CLOCK_SLACK;
  const [time] = timesOf(value, TYPED);
  if (time === undefined) return Number.POSITIVE_INFINITY;
  return Number(time.seconds.text) + (ZONED.test(textOf(value)) ? CLOCK_SLACK : ZONE_SLACK);
}
