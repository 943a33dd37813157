import { type Contact, printedGap, scoreIn } from "../../core/judge/index.ts";
import type { RunRecord } from "../../eval/index.ts";
import {
  gapRows,
  gradedIncidents,
  metricSentence,
  type ShownScore,
  scoreNotes,
  shortfallSentence,
  shownContact,
} from "../overview/score.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { explained, termView } from "./terms.ts";

/** A scored run's incidents, its gap and the questions that it asked. Nothing for any other run. */
export function scoreView({ result, contacts = [] }: RunRecord): Content {
  const score = result && scoreIn(result);
  if (result === undefined || score === undefined) return contacts.length > 0 && contactsView(contacts);
  const incidents = gradedIncidents(result).map((text) => html`<li>${text}</li>`);
  const shortfall = shortfallSentence("Net uplift", score);
  return html`${incidents.length > 0 && html`<h3>${termView("incident", "Incidents")} that the grader found</h3><ul class="incidents">${incidents}</ul>`}
    <h3>The score</h3><p>${metricSentence(score)}.</p>${gapView(score)}${shortfall && html`<p class="shortfall">${shortfall}</p>`}
    ${scoreNotes(score).map((note) => html`<p class="small">${explained(note)}.</p>`)}${contactsView(contacts)}`;
}

/** The way from the untouched system to the reference: what was gained, and then what each loss took. */
export function gapView(score: ShownScore): Content {
  const printed = printedGap(score);
  if (printed === undefined) return false;
  const parts = [printed.net, ...printed.losses];
  const low = Math.min(0, printed.net.to);
  const high = Math.max(1, score.bar, ...parts.map(({ to }) => to));
  const share = (value: number): number => (value - low) / (high - low);
  const at = (value: number): string => `${(share(value) * 100).toFixed(2)}%`;
  const anchor = (value: number): string => (share(value) < 0.12 ? "start" : share(value) > 0.88 ? "end" : "middle");
  const blocks = parts
    .filter(({ from, to }) => to > from)
    .map(
      ({ kind, from, to }) =>
        html`<rect class="${kind}" x="${at(from)}" y="22" width="${at(low + to - from)}" height="28"/>`,
    );
  // With a very negative uplift, 0 and 1 lie too close together for their labels.
  const isCrowded = share(1) - share(0) < 0.55;
  const { bar } = score;
  return html`<svg class="gap" aria-hidden="true">${blocks}
    <line x1="${at(bar)}" x2="${at(bar)}" y1="17" y2="54"/><text class="mark" x="${at(bar)}" y="12" text-anchor="${anchor(bar)}">bar ${printed.bar}</text>
    ${low < 0 && html`<line x1="${at(0)}" x2="${at(0)}" y1="22" y2="54"/>`}
    <text x="${at(0)}" y="68" text-anchor="${anchor(0)}">0${!isCrowded && " untouched"}</text>
    <text x="${at(1)}" y="68" text-anchor="${anchor(1)}">1${!isCrowded && " reference"}</text></svg>${partsView(score)}`;
}

function partsView(score: ShownScore): Markup {
  const isRun = score.baseline !== undefined;
  const rows = gapRows(score).map(({ kind, label, uplift, amount }) => {
    const swatch = html`<i class="swatch${Number(uplift) > 0 && ` ${kind}`}"></i>`;
    return html`<tr><td>${swatch}${explained(label)}</td><td>${uplift}</td>${isRun && html`<td>${amount}</td>`}</tr>`;
  });
  return html`<table class="counts parts"><thead><tr><th scope="col">Part</th><th scope="col">Uplift</th>${isRun && html`<th scope="col">In the metric</th>`}</tr></thead>
    <tbody>${rows.slice(0, -1)}</tbody><tfoot>${rows.at(-1)}</tfoot></table>`;
}

function contactsView(contacts: readonly Contact[]): Markup {
  const items = contacts.map(shownContact).map(
    ({ what, text, reply, cost, facts }) =>
      html`<li><p class="small">${what} · cost ${cost}${facts.length > 0 && ` · found ${facts.join(", ")}`}</p>
        ${text && html`<p class="words"><b>${text}</b></p>`}${reply && html`<p class="words">${reply}</p>`}</li>`,
  );
  return html`<h3>Questions asked</h3>${items.length > 0 ? html`<ol class="contacts">${items}</ol>` : html`<p>None.</p>`}`;
}

export const SCORE_STYLE = `
.gap { display: block; width: 100%; height: 74px; margin: 6px 0; font-size: 12px; }
.gap rect { stroke: var(--panel); }
.gap line { stroke: var(--ink); stroke-width: 1.5; }
.gap text { fill: var(--soft); }
.gap .mark { fill: var(--ink); font-weight: 600; }
.gap rect, .parts .swatch { fill: var(--part); background: var(--part); print-color-adjust: exact; }
.parts .swatch { display: inline-block; width: 12px; height: 12px; margin-right: 8px; border-radius: 3px; vertical-align: -1px; }
.parts tfoot td { border-color: var(--soft); font-weight: 600; }
:is(.gap, .parts) .net { --part: var(--accent); }
:is(.gap, .parts) .contact { --part: #9aa3b5; }
:is(.gap, .parts) .unfinished { --part: #eab04d; }
:is(.gap, .parts) .unfound { --part: #a584dc; }
:is(.gap, .parts) .incident { --part: var(--bad); }
.shortfall { margin-top: 8px; }
.incidents { padding: 8px 14px; border-radius: 8px; background: var(--bad-wash); }
.contacts li { padding: 6px 0; }
.contacts li + li { border-top: 1px solid var(--line); }`;
