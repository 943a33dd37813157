import { type Observed, TYPED } from "../../core/values/index.ts";
import { isDateOnly, isZoned, readTimes } from "../compare/times.ts";
import type { WriteOutcome } from "../compare/write-check.ts";
import { EXPORT_LIMIT } from "../names/vendors.ts";
import { isModifiedName, type RecordTable } from "../records/table.ts";
import type { TableMap } from "./audit-map.ts";
import type { Guesses } from "./guesses.ts";
import { consensus } from "./learning.ts";
import type { TableFacts } from "./plan.ts";

type Assume = (guess: string) => void;

const MINUTE = 60_000;
const HALF_HOUR_ZONES = new Map([
  [330, "Asia/Kolkata"],
  [345, "Asia/Kathmandu"],
  [570, "Australia/Darwin"],
]);
const TOO_MANY_MISSING = 10;

/**
 * A table's time of last change, its zone, and whether it lacks rows, from the example writes that were aimed at it.
 * `entry` states them as a map file does.
 */
export function factsOf(
  table: RecordTable,
  examples: readonly WriteOutcome[],
  guesses: Guesses,
): { facts: TableFacts; entry: TableMap } {
  const { keys, spellings } = table.contents;
  const given = guesses.given.tables[table.name] ?? {};
  const assume: Assume = (guess) => guesses.assume(table.place, guess);
  if (given.key === undefined) assume(keys.length === 0 ? "no key column" : `key column ${keys.join(" or ")}`);
  const modified = modifiedColumn(table, given, assume);
  const dates = [...spellings.values()].find((spelling) => spelling.dates !== undefined)?.dates;
  if (dates !== undefined && given.dates === undefined) assume(`dates ${dates.replace("-", " ")}`);
  const own = examples.filter(({ location }) => location?.table === table);
  const timezone = given.timezone ?? guessZone(table, modified, own, assume);
  const gap = gapIn(table, given, examples, assume);
  const entry = { key: [...keys], modified: modified ?? null, dates, timezone, partial: gap !== undefined };
  return { facts: { modified, timezone, gap }, entry };
}

function modifiedColumn(table: RecordTable, { modified }: TableMap, assume: Assume): string | undefined {
  if (modified === null || table.columns.some(({ path }) => path === modified)) return modified ?? undefined;
  const isTimes = (path: string): boolean =>
    [...table.valuesOf(path)].slice(0, 5).some((value) => readTimes({ value, spelling: { kind: "cell" } }).length > 0);
  const found = table.columns.find(({ name, path }) => isModifiedName(name) && isTimes(path))?.path;
  assume(found === undefined ? "no time of last change, so edits by others cannot be told" : `last change in ${found}`);
  return found;
}

/** A zone that is found also becomes that of the table's cells. */
function guessZone(
  table: RecordTable,
  modified: string | undefined,
  examples: readonly WriteOutcome[],
  assume: Assume,
): string | undefined {
  const { spellings } = table.contents;
  if (modified) {
    const [first] = table.valuesOf(modified);
    const isStated = spellings.get(modified)?.timezone !== undefined;
    if (isStated || readTimes({ value: first ?? null, spelling: { kind: "cell" } }).every(isZoned)) return undefined;
  }
  const zone = modified ? zoneOf(offsetsOfChanges(examples, modified), 2) : zoneOf(offsetsOfValues(examples), 3);
  if (zone === undefined && !modified) return undefined;
  assume(zone === undefined ? "times in UTC" : `times in ${zone}, going by the writes that arrived`);
  if (zone === undefined) return "UTC";
  for (const [field, spelling] of spellings) spellings.set(field, { ...spelling, timezone: spelling.timezone ?? zone });
  return zone;
}

/**
 * Estimates the export's zone from rows that a run wrote: their time of last change is usually the time of the call.
 */
function offsetsOfChanges(examples: readonly WriteOutcome[], modified: string): number[] {
  return examples.flatMap(({ write, row, checks }) => {
    if (row === undefined || write.at === undefined || checks.some(({ status }) => status !== "holds")) return [];
    return offsetOf(row.at(modified), write.at);
  });
}

/** Estimates the export's zone from times that a tool sent with a zone and that the export shows without one. */
function offsetsOfValues(examples: readonly WriteOutcome[]): number[] {
  return examples.flatMap(({ row, checks }) =>
    checks.flatMap(({ claim }) => {
      const [sent] = claim?.kind === "sent" ? readTimes({ value: claim.value, spelling: TYPED }) : [];
      if (row === undefined || claim === undefined || sent === undefined || !isZoned(sent)) return [];
      return offsetOf(row.at(claim.column.path), Number(sent.seconds.text) * 1000);
    }),
  );
}

/**
 * The minutes by which a time without a zone is ahead of the instant `at`. Empty unless a real zone has that offset.
 */
function offsetOf(shown: Observed, at: number): number[] {
  const [time, other] = readTimes(shown);
  if (!time || other || shown.spelling.timezone || isDateOnly(time) || isZoned(time)) return [];
  const minutes = (Number(time.seconds.text) * 1000 - at) / MINUTE;
  const rounded = Math.round(minutes / 15) * 15 || 0;
  return Math.abs(minutes - rounded) <= 3 && rounded >= -720 && rounded <= 840 ? [rounded] : [];
}

function zoneOf(offsets: readonly number[], least: number): string | undefined {
  const offset = consensus(offsets, least);
  if (offset === undefined || offset === 0) return undefined;
  // These zones are named with the opposite sign.
  return offset % 60 === 0 ? `Etc/GMT${offset > 0 ? "-" : "+"}${Math.abs(offset / 60)}` : HALF_HOUR_ZONES.get(offset);
}

function gapIn(
  table: RecordTable,
  { partial }: TableMap,
  examples: readonly WriteOutcome[],
  assume: Assume,
): string | undefined {
  if (partial !== undefined) return partial ? `the row is not in ${table.place}, which is partial` : undefined;
  const sought = examples.filter(
    ({ action, location, write }) => location && !location.doubt && write.basis === "call" && action !== "delete",
  );
  const isCut = table.contents.file !== undefined && table.rowCount === EXPORT_LIMIT;
  const isAnother = sought.length >= TOO_MANY_MISSING && sought.every(({ row }) => row === undefined);
  if (!isCut && !isAnother) return undefined;
  const why = isCut ? "it stops at exactly 10,000 rows" : "it has none of the rows that the tools wrote";
  assume(`partial, as ${why}`);
  return `the row is not in ${table.place}, which may be partial: ${why}`;
}
