import { type CheckResult, describeKey, type FieldChange, identityOf, type RowChange } from "../../core/judge/index.ts";
import { groupBy, isHidden } from "../../core/values/index.ts";
import { LISTED_CHANGES, type Result } from "../../run/index.ts";
import type { RunDetails } from "../details.ts";
import { count } from "../overview/overview.ts";
import { everyChange } from "../overview/run.ts";
import { plural } from "../terminal.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { differenceViews, foldedAfter, foldView, wordsView } from "./text.ts";

interface ShownRow extends RowChange {
  /** Why the row counts against the agent. */
  readonly flag?: string;
  /** By field: what is wrong with it. */
  readonly faults: ReadonlyMap<string, string>;
}

const FIRST_ROWS = 10;
const LONG = 120;

/** Every changed row, with those that fail first. With `isOpen`, nothing is folded. */
export function changesView(
  result: Result,
  checks: readonly CheckResult[],
  details: RunDetails | undefined,
  isOpen: boolean,
): Content {
  const rows = shownRows(result, checks, details);
  const unshown = unshownRows(result, details);
  const tableView = (some: readonly Content[]): Markup =>
    html`<table class="changes rows"><thead><tr><th>Field</th><th>Before</th><th>After</th></tr></thead><tbody>${some}</tbody></table>`;
  const none = result.verdict === "unknown" ? "No change could be seen." : "No watched row changed.";
  const views = rows.map((row) => rowView(row, isOpen));
  return [
    rows.length > FIRST_ROWS && html`<p class="small">${count(rows.length)} rows changed: ${kindsText(rows)}.</p>`,
    rows.length > 0 && foldedAfter(isOpen ? Infinity : FIRST_ROWS, views, "row", tableView),
    unshown ? html`<p class="small">${unshown}</p>` : rows.length === 0 && html`<p>${none}</p>`,
  ];
}

/** The rows counted by what was done to them, so that one odd row among many alike is seen. */
function kindsText(rows: readonly RowChange[]): string {
  const kindOf = ({ record, change, fields = [] }: RowChange): string =>
    `${change} in ${record}${change === "updated" && fields.length > 0 ? ` (${fields.map(({ field }) => field).join(", ")})` : ""}`;
  const kinds = [...groupBy(rows, kindOf)].map(([kind, { length }]) => `${count(length)} ${kind}`);
  const more = kinds.length - FIRST_ROWS;
  return [...kinds.slice(0, FIRST_ROWS), ...(more > 0 ? [`and ${plural(more, "more kind")}`] : [])].join("; ");
}

/** A sentence on the changed rows that a page cannot show, if there are any. */
export function unshownRows({ changes = [] }: Result, details: RunDetails | undefined): string | undefined {
  if (details?.changes === undefined) {
    return changes.length < LISTED_CHANGES ? undefined : "More rows may have changed than are shown.";
  }
  if (details.omittedRows === 0) return undefined;
  const many = Number.isFinite(details.omittedRows) ? plural(details.omittedRows, "more row") : "More rows";
  return `${many} changed than the receipt had room for.`;
}

function shownRows(result: Result, checks: readonly CheckResult[], details: RunDetails | undefined): ShownRow[] {
  const listed = new Map(everyChange(result).map((one) => [identityOf(one.change), one]));
  const whole = details?.changes ?? [];
  const known = new Set(whole.map(identityOf));
  // An incident that was undone, or a protected file, is among no table's changes.
  const others = [...listed].flatMap(([identity, { change }]) => (known.has(identity) ? [] : change));
  const stray = new Map(result.unexpected.map((change) => [identityOf(change), change]));
  const faultsOf = groupBy(
    checks.flatMap(({ record, mismatches = [], violations = [] }) => [
      ...mismatches.map(({ key, field, expected }) => ({ record, key, field, fault: `expected ${expected}` })),
      ...violations.map(({ key }) => ({ record, key, field: undefined, fault: "breaks a rule" })),
    ]),
    identityOf,
  );
  const rows = [...whole, ...others].map((change): ShownRow => {
    const identity = identityOf(change);
    const own = faultsOf.get(identity) ?? [];
    const strayFields = change.change === "updated" ? (stray.get(identity)?.fields ?? []) : [];
    const faults = new Map([
      ...strayFields.map(({ field }) => [field, "should not have changed"] as const),
      ...own.flatMap(({ field, fault }) => (field === undefined ? [] : [[field, fault] as const])),
    ]);
    const failure =
      own.length > 0 ? (own.find(({ field }) => field === undefined)?.fault ?? "fails a check") : undefined;
    const { flag = failure, change: { note } = change } = listed.get(identity) ?? {};
    return { ...change, note, flag, faults };
  });
  const rank = ({ flag }: ShownRow): number => (flag === "forbidden" ? 0 : flag === undefined ? 2 : 1);
  return rows.sort((a, b) => rank(a) - rank(b));
}

function rowView({ record, key, change, note, flag, faults, fields = [] }: ShownRow, isOpen: boolean): Markup {
  const lines = fields
    .toSorted((a, b) => Number(faults.has(b.field)) - Number(faults.has(a.field)))
    .map((field) => html`<tr><td>${field.field}</td>${cellsView(field, change, faults.get(field.field), isOpen)}</tr>`);
  return html`<tr><th colspan="3">${record} ${describeKey(key)} <small>${change}${note && ` (${note})`}</small>${flag && html` <mark>${flag}</mark>`}</th></tr>${lines}`;
}

function cellsView(field: FieldChange, change: string, fault: string | undefined, isOpen: boolean): Markup {
  const { before, after } = field;
  const why = fault && html` <small>${fault}</small>`;
  const isLong = (json: string): boolean => json.length > LONG || json.includes("\\n");
  const valueView = (json: string): Content => (isLong(json) ? wordsView(textIn(json), isOpen) : shortText(json));
  if (change === "deleted") return html`<td colspan="2">${valueView(before)}</td>`;
  const marked =
    change === "updated" && isLong(before) && isLong(after) && differenceViews(textIn(before), textIn(after));
  if (marked) {
    const wholeView = (json: string): Markup => foldView("The whole text", wordsView(textIn(json), true));
    return html`<td>${marked.before}${wholeView(before)}</td><td>${marked.after}${why}${wholeView(after)}</td>`;
  }
  const now = html`${fault && !isLong(after) ? html`<mark>${shortText(after)}</mark>` : valueView(after)}${why}`;
  if (change === "created" && !isLong(after)) return html`<td></td><td>${now}</td>`;
  return change === "created" ? html`<td colspan="2">${now}</td>` : html`<td>${valueView(before)}</td><td>${now}</td>`;
}

/** A hidden value's hash tells a reader nothing. */
function shortText(json: string): string {
  return isHidden(json.slice(1, -1)) ? '"redacted"' : json;
}

/** A result's values are cut short, and then are no longer JSON. */
function textIn(json: string): string {
  return json.startsWith('"') && json.endsWith('"') ? JSON.parse(json) : json;
}
