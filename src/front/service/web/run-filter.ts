import { DonewhenError, suggest } from "../../../core/errors.ts";
import { html, type Markup, momentText } from "../../../report/index.ts";
import { link } from "./page.ts";
import { type IndexedRun, OUTCOMES } from "./run-index.ts";

const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const PERIODS = {
  "24h": { label: "Last 24 hours", step: HOUR, steps: 24 },
  "7d": { label: "Last 7 days", step: DAY, steps: 7 },
  "30d": { label: "Last 30 days", step: DAY, steps: 30 },
  "90d": { label: "Last 90 days", step: DAY, steps: 90 },
  all: { label: "All time", step: DAY, steps: Infinity },
};
const MARKED = {
  incident: { label: "Incident", mark: "had_incident" },
  ever_false: { label: "False completion, on any attempt", mark: "ever_false" },
  mended: { label: "Mended on a later attempt", mark: "mended" },
} as const;
const RESULTS = { ...MARKED, ...OUTCOMES };

/** The filter in a page's query string. */
export type RunFilter = {
  readonly period: keyof typeof PERIODS;
  readonly result?: keyof typeof RESULTS;
  readonly contract?: string;
  readonly agent?: string;
  /** Part of a run's id, or of a parameter's value. */
  readonly search?: string;
  /** ISO 8601. A bar of the chart links to its runs with these. */
  readonly since?: string;
  readonly before?: string;
};

export const RUN_FIELDS = ["result", "agent", "contract", "period", "search"] as const;

type Field = (typeof RUN_FIELDS)[number];
type Choice = readonly [value: string, label: string];

const MAX_NAMES = 200;
const ALL: Choice = ["", "All"];

export function filterIn(query: Record<string, string>, usual: RunFilter["period"]): RunFilter {
  const { period, result, contract, agent, search, since, before } = query;
  return {
    period: oneOf("period", period, PERIODS) ?? usual,
    result: oneOf("result", result, RESULTS),
    contract: contract || undefined,
    agent: agent || undefined,
    search: search?.trim() || undefined,
    since: moment("since", since),
    before: moment("before", before),
  };
}

/** A period is made of whole hours or days in UTC, the last of them under way. */
export function startOf(period: RunFilter["period"], now = Date.now()): number {
  const { step, steps } = PERIODS[period];
  return (Math.floor(now / step) + 1 - steps) * step;
}

export function matching(runs: readonly IndexedRun[], filter: RunFilter): IndexedRun[] {
  const { result, contract, agent } = filter;
  const mark = Object.entries(MARKED).find(([name]) => name === result)?.[1].mark;
  const part = filter.search?.toLowerCase();
  const since = Math.max(startOf(filter.period), filter.since ? Date.parse(filter.since) : -Infinity);
  const before = filter.before ? Date.parse(filter.before) : Infinity;
  return runs.filter(
    (run) =>
      run.sealedAt >= since &&
      run.sealedAt < before &&
      (contract === undefined || run.contract === contract) &&
      (agent === undefined || run.agent === agent) &&
      (part === undefined || run.id.includes(part) || run.values.includes(part)) &&
      (result === undefined || (mark === undefined ? run.marks.ending === result : run.marks[mark])),
  );
}

function oneOf<Name extends string>(
  what: string,
  given: string | undefined,
  all: Record<Name, unknown>,
): Name | undefined {
  if (!given || Object.hasOwn(all, given)) return (given || undefined) as Name | undefined;
  throw new DonewhenError("usage", `There is no ${what} "${given}".${suggest(given, Object.keys(all))}`);
}

function moment(what: string, given: string | undefined): string | undefined {
  if (!given) return undefined;
  if (/^\d{4}-\d\d-\d\d(?:T[\d:.]+Z)?$/.test(given) && !Number.isNaN(Date.parse(given)))
    return new Date(given).toISOString();
  throw new DonewhenError("usage", `${what} takes 2026-03-01 or 2026-03-01T09:00Z, not "${given}".`);
}

export function filterView(
  path: string,
  fields: readonly Field[],
  filter: RunFilter,
  runs: readonly IndexedRun[],
): Markup {
  const labelled = (all: Record<string, { label: string }>): Choice[] =>
    Object.entries(all).map(([value, { label }]) => [value, label]);
  const select = (name: Field, label: string, choices: readonly Choice[]): Markup =>
    html`<label>${label} <select name="${name}">${choices.map(([value, text]) => html`<option value="${value}"${value === filter[name] && html` selected`}>${text}</option>`)}</select></label>`;
  const views: Record<Field, () => Markup> = {
    period: () => select("period", "Period", labelled(PERIODS)),
    result: () => select("result", "Result", [ALL, ...labelled(RESULTS)]),
    contract: () => select("contract", "Contract", [ALL, ...recentNames(runs, "contract", filter.contract)]),
    agent: () => select("agent", "Agent", [ALL, ...recentNames(runs, "agent", filter.agent)]),
    search: () =>
      html`<label>Search <input type="search" name="search" value="${filter.search}" placeholder="A run or a parameter"></label>`,
  };
  const { since, before, ...rest } = filter;
  const span = [since && `from ${momentText(since)}`, before && `before ${momentText(before)}`].filter(Boolean);
  const kept = html`<input type="hidden" name="since" value="${since}"><input type="hidden" name="before" value="${before}">
    <p class="span small">Sealed ${span.join(" and ")}. <a href="${link(path, rest)}">Clear</a></p>`;
  const { result, agent, contract, period, search } = filter;
  const chosen = [
    result && `Result: ${RESULTS[result].label}`,
    agent && `Agent: ${agent}`,
    contract && `Contract: ${contract}`,
    period !== "all" && PERIODS[period].label,
    search && `Search: ${search}`,
    span.length > 0 && `Sealed ${span.join(" and ")}`,
  ].filter(Boolean);
  // With autocomplete, Back would put later choices into the controls, above a list that they did not filter.
  return html`<form class="filters" action="${path}" role="search" autocomplete="off">${fields.map((field) => views[field]())}
    <button>Show</button>${span.length > 0 && kept}</form>
    ${chosen.length > 0 && html`<p class="print-only">Filtered by ${chosen.join("; ")}.</p>`}`;
}

function recentNames(runs: readonly IndexedRun[], field: "contract" | "agent", chosen: string | undefined): Choice[] {
  const names = new Set(chosen === undefined ? [] : [chosen]);
  for (const run of runs) if (names.add(run[field]).size >= MAX_NAMES) break;
  return [...names].sort((a, b) => a.localeCompare(b)).map((name) => [name, name]);
}
