import { cellText, count, type Figure, type OverviewCell, type OverviewTable } from "../overview/overview.ts";
import { filterAddress } from "./list.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { explained } from "./terms.ts";

/** A figure, and the address of the runs that it counts. */
export interface LinkedFigure extends Figure {
  /** Default: that of its `filter`. */
  readonly href?: string;
}

const FIRST_ROWS = 6;

export function figuresView(figures: readonly LinkedFigure[]): Content {
  const views = figures.map(({ label, value, note, tone, filter, href = filter && filterAddress(filter) }) => {
    const linked = href === undefined ? value : html`<a href="${href}">${value}</a>`;
    return html`<div class="panel"><dt>${explained(label)}</dt><dd class="value ${tone}">${linked}</dd><dd>${explained(note)}</dd></div>`;
  });
  return views.length > 0 && html`<dl class="figures">${views}</dl>`;
}

export function panelsView(tables: readonly OverviewTable[], layout: "panels" | "stack" = "panels"): Content {
  const panels = tables.filter(({ rows }) => rows.length > 0).map(panelView);
  return panels.length > 0 && html`<div class="${layout}">${panels}</div>`;
}

export function panelView(table: OverviewTable): Markup {
  const first = table.rows.slice(0, FIRST_ROWS);
  const rest = table.rows.slice(FIRST_ROWS);
  const more = html`<details class="more"><summary>${count(rest.length)} more</summary>${tableView({ ...table, rows: rest })}</details>`;
  return html`<section class="panel"><h2>${explained(table.title)}</h2>${tableView({ ...table, rows: first })}${rest.length > 0 && more}</section>`;
}

export function tableView({ header, rows }: OverviewTable): Markup {
  return html`<div class="scroll"><table class="counts">
    <thead><tr>${header.map((name) => html`<th scope="col">${explained(name)}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map(cellView)}</tr>`)}</tbody></table></div>`;
}

function cellView(cell: OverviewCell): Markup {
  if (typeof cell !== "object") return html`<td>${cellText(cell)}</td>`;
  if ("filter" in cell)
    return html`<td><a href="${filterAddress(cell.filter)}">${cellText(cell.value)}</a>${cell.aside && explained(` (${cell.aside})`)}</td>`;
  const width = (cell.share * 100).toFixed(1);
  return html`<td class="share"><svg class="bar ${cell.tone}" aria-hidden="true"><rect width="${width}%" height="100%"/></svg><span>${cell.text}</span></td>`;
}
