import { show, textOf } from "../values/json.ts";
import { describeMatcher, foldText, type Matcher } from "../values/matcher.ts";
import { isBooleanWord, timesOf } from "../values/meanings.ts";
import { isHidden, isSecretIn } from "../values/secret-fields.ts";
import type { Observed } from "../values/spelling.ts";
import { parseTime } from "../values/time.ts";
import { fieldOf, type Value } from "../values/value.ts";
import { isDate, isSameTime, LOCAL, namesOffset } from "../values/zones.ts";
import type { FieldChange, Mismatch, RowChange, RowKey } from "./judgement.ts";
import { observe, type Row } from "./row.ts";
import type { RowHistory, WatchedTable } from "./watched-table.ts";

export const MAX_FIELDS = 50;
const MAX_KEY_LENGTH = 1000;
const LONG_COMMON_START = 150;
const AROUND = 20;
const WHOLE_NUMBER = /^\d+$/;

/** A row without a key is known by all of its fields. */
export function keyOf({ fields }: Row, key: readonly string[] = []): RowKey {
  const text = (value: Value): string | null => (value === null ? null : textOf(value).slice(0, MAX_KEY_LENGTH));
  return Object.fromEntries(
    (key.length > 0 ? key : Object.keys(fields)).map((name) => [name, text(fieldOf(fields, name))]),
  );
}

/** A key as `name=value`. Secrets are masked here too, because errors and drafts name rows of untrimmed evidence. */
export function describeKey(key: RowKey): string {
  return Object.entries(key)
    .map(([name, text]) => {
      const isSecret = text !== null && !isHidden(text) && !isBooleanWord(text) && isSecretIn(key, name);
      if (isSecret) return `${name}=redacted`;
      return `${name}=${text !== null && /^[^\s"]{1,60}$/.test(text) ? text : show(text)}`;
    })
    .join(" ");
}

/** Results list rows by key, so the order in which a source gave them never shows. */
export function byKey(a: { key: RowKey }, b: { key: RowKey }): number {
  const others = Object.values(b.key);
  for (const [index, text] of Object.values(a.key).entries()) {
    const left = sortable(text);
    const right = sortable(others[index] ?? null);
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
}

function sortable(text: string | null): string {
  return text !== null && WHOLE_NUMBER.test(text) ? `${text.padStart(40, "0")}${text}` : (text ?? "");
}

export function describeChange(table: WatchedTable, row: RowHistory, differences = row.differences): RowChange {
  const { key } = table.evidence;
  const change = { record: table.record, key: keyOf(row.now, key), change: row.change };
  // The key of a row without one has all of its fields already.
  const isNew = (row.change === "created" || row.entered) && key.length > 0;
  const fields = isNew ? fieldsOfNewRow(row, key, show) : changedFields({ now: row.now, differences }, show);
  return fields.length > 0 ? { ...change, fields: fields.slice(0, MAX_FIELDS) } : change;
}

/** Of a row that was created, or came into its slice. */
export function fieldsOfNewRow(
  { now, entered }: RowHistory,
  key: readonly string[],
  write: (value: Value) => string,
): FieldChange[] {
  return Object.entries(now.fields)
    .filter(([field, value]) => value !== null && !key.includes(field))
    .map(([field, value]) => ({ field, before: entered ? "not read" : "null", after: write(value) }));
}

export function changedFields(
  { now, differences }: Pick<RowHistory, "now" | "differences">,
  write: (value: Value) => string,
): FieldChange[] {
  return differences.map(({ steps, before, after }) => {
    const field = steps.join(".");
    const note = likelyCause(before, { ...observe(now, field), value: after });
    return { field, before: write(before), after: write(after), ...(note && { note }) };
  });
}

export function describeMismatch(key: RowKey, field: string, matcher: Matcher, now: Row, sealed: Row): Mismatch {
  const observed = observe(now, field);
  const [first] = matcher;
  const note = first?.operator === "is" ? likelyCause(first.operand, observed) : undefined;
  const was = matcher.some((test) => test.operator === "was") ? ` (was ${show(observe(sealed, field).value)})` : "";
  return {
    key,
    field,
    expected: describeMatcher(matcher),
    observed: show(observed.value) + was,
    ...(note && { note }),
  };
}

/** `status is solved, expected hold`: a plain word needs no quotes in a sentence. */
export function mismatchSentence({ field, observed, expected, note }: Mismatch): string {
  const bare = (shown: string): string => /^"((?!null"|true"|false")[a-z_]+)"$/i.exec(shown)?.[1] ?? shown;
  return `${field} is ${bare(observed)}, expected ${bare(expected)}${note ? ` (${note})` : ""}`;
}

/**
 * A hint for two values that nearly agree, where the export's format or the contract is a likelier cause than the
 * agent.
 */
function likelyCause(expected: Value, observed: Observed): string | undefined {
  const { value } = observed;
  if (expected === null || value === null) return undefined;
  const wanted = textOf(expected);
  const found = textOf(value);
  if (wanted === found) return "one is text and the other is not";
  if (/^\d+$/.test(found) && wanted.replace(/^0+/, "") === found.replace(/^0+/, "")) {
    return "leading zeros count, and a spreadsheet drops them unless the column is text";
  }
  if (/^\d(?:[.,]\d+)?E\+\d+$/.test(found) && /^\d{12,}$/.test(wanted)) {
    return "a spreadsheet shortens long numbers unless the column is text";
  }
  return foldText(wanted) === foldText(found)
    ? "they differ only in case or spacing, which like ignores"
    : (zoneCause(wanted, observed) ?? firstDifference(wanted, found));
}

/** Two long texts that start alike look the same once they are cut short. */
function firstDifference(wanted: string, found: string): string | undefined {
  let at = 0;
  while (at < wanted.length && wanted[at] === found[at]) at++;
  if (at < LONG_COMMON_START) return undefined;
  const around = (text: string): string => {
    const part = text.slice(at - AROUND, at + 2 * AROUND).replace(/\p{Surrogate}/gu, "");
    return show(`…${part}${text.length > at + 2 * AROUND ? "…" : ""}`);
  };
  return `from character ${at + 1} it reads ${around(found)} in place of ${around(wanted)}`;
}

/** A database's or an API's time without a zone is read as UTC. */
function zoneCause(wanted: string, { value, spelling }: Observed): string | undefined {
  const [time] = timesOf(value, spelling);
  const target = parseTime(wanted);
  if (time === undefined || target === undefined || time.zone !== undefined) return undefined;
  const isZoneless = !isDate(time) && !namesOffset(time) && namesOffset(target);
  return isZoneless && isSameTime({ ...time, zone: LOCAL }, target) !== false
    ? "this time names no zone and was read as UTC: set timezone on the source if it is local"
    : undefined;
}
