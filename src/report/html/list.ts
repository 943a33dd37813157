import { clipped } from "../../core/values/index.ts";
import { repairLines } from "../csv.ts";
import { FILTERS, type FilterName, type ListFilter, type RunTags } from "../overview/filter.ts";
import { count } from "../overview/overview.ts";
import type { Repair } from "../overview/repairs.ts";
import { printable, printableLines } from "../terminal.ts";
import { type EndingStyle, MARKS } from "../wording.ts";
import { badgesView } from "./badges.ts";
import { type Content, html, type Markup } from "./markup.ts";

/** One line of a report's list, and what opens under it. */
export interface RunItem {
  readonly ending: EndingStyle;
  /** Shown beside the ending. */
  readonly marks?: readonly EndingStyle[];
  readonly tags: RunTags;
  readonly title: string;
  readonly aside: string;
  /** The first thing that went wrong, or else the agent's words. */
  readonly gist: string;
  readonly body: Markup;
  /** A run that has any is a finding, and is printed open. */
  readonly repairs: readonly Repair[];
}

interface ListOptions {
  /** The filters that are always offered. Another appears while a link has set it. */
  readonly filters: readonly FilterName[];
  readonly download: { readonly label: string; readonly file: string; readonly columns: readonly (keyof Repair)[] };
}

/** A value of one filter. Runs name it by its number, which keeps a large page small. */
interface Choice {
  readonly number: number;
  runs: number;
}

type Choices = Map<string, Map<string, Choice>>;

const WORST_FIRST = ["bad", "poor", "plain", "good"];
const MAX_GIST = 160;

/** Each item's id is its index in `items`, whatever its place in the list. */
export function runListView(items: readonly RunItem[], { filters, download }: ListOptions): Content {
  if (items.length === 0) return false;
  const rank = ({ ending, marks = [] }: RunItem): number =>
    marks.includes(MARKS.incident) ? -1 : Math.min(...[ending, ...marks].map(({ tone }) => WORST_FIRST.indexOf(tone)));
  const sorted = items.map((item, index) => ({ ...item, index })).sort((a, b) => rank(a) - rank(b));
  const { choices, numbersOf } = numberTags();
  const rows = sorted.map(({ ending, marks, tags, title, aside, gist, body, repairs, index }, place) => {
    const lines = JSON.stringify(printableLines(repairLines(repairs, download.columns)));
    return html`<details class="run" id="item-${index}" data-tags="${numbersOf(tags).join(" ")}"${repairs.length > 0 && html` data-repairs="${lines}"`}${place === 0 && html` open`}><summary>${badgesView(ending, marks)}<span class="name">${title} <small>${aside}</small></span>${gistView(gist)}</summary>${body}</details>`;
  });
  const names = [...new Set([...filters, ...(Object.keys(FILTERS) as FilterName[])])];
  return html`<section class="panel" id="runs"><div class="heading"><h2>Each run: the claim beside the record</h2>
    <p id="shown" role="status"></p></div>
    <div class="filters scripted-only" id="filters" role="search">
    ${names.map((name) => selectView(name, choices.get(name), filters.includes(name)))}
    <label class="words">Search <input name="search" type="search" autocomplete="off" placeholder="Words, values or ids" aria-keyshortcuts="/"></label>
    </div>
    <p class="actions scripted-only"><button type="button" id="download" data-file="${download.file}" data-header="${download.columns.join(",")}">${download.label}</button>
    <a id="clear" href="#">Clear the filters</a></p>
    <p id="printed" class="print-only"></p>
    <div id="list">${rows}</div>
    <button type="button" id="more" class="scripted-only">Show more</button></section>`;
}

export function gistView(gist: string): Markup {
  return html`<span class="gist">${clipped(gist, MAX_GIST)}</span>`;
}

/** The address of the runs that a count or a name stands for. */
export function filterAddress(filter: ListFilter): string {
  const pairs = Object.entries(filter).map(([name, value]): [string, string] => [name, printable(value)]);
  return `#${new URLSearchParams(pairs)}`;
}

function numberTags(): { choices: Choices; numbersOf: (tags: RunTags) => number[] } {
  const choices: Choices = new Map();
  let next = 0;
  const numberOf = (name: string, value: string): number => {
    const values = choices.get(name) ?? new Map<string, Choice>();
    const choice = values.get(value) ?? { number: next++, runs: 0 };
    choices.set(name, values.set(value, choice));
    choice.runs++;
    return choice.number;
  };
  const numbersOf = (tags: RunTags): number[] =>
    Object.entries(tags).flatMap(([name, values]) =>
      [...new Set([values || []].flat().map(printable))].map((value) => numberOf(name, value)),
    );
  return { choices, numbersOf };
}

function selectView(name: FilterName, choices: Map<string, Choice> | undefined, isOffered: boolean): Markup {
  const options = [...(choices ?? [])];
  if (name !== "result") options.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return html`<label${!(isOffered && choices) && html` class="while-set"`}>${FILTERS[name]} <select name="${name}" autocomplete="off"><option value="">All</option>
    ${options.map(([value, { number, runs }]) => html`<option value="${value}" data-tag="${number}">${value} (${count(runs)})</option>`)}</select></label>`;
}
