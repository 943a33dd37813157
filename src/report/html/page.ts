import { createHash } from "node:crypto";
import { deepestK } from "../../eval/index.ts";
import { comparedTags } from "../overview/compared-runs.ts";
import { evalTables } from "../overview/eval.ts";
import { meanScore, scoreTables } from "../overview/eval-scores.ts";
import {
  cellText,
  count,
  type Figure,
  type Overview,
  type OverviewCell,
  type OverviewTable,
} from "../overview/overview.ts";
import { overviewOf } from "../overview/overview-of.ts";
import { runTags } from "../overview/run-tags.ts";
import type { EvalReport, Report } from "../report.ts";
import { auditListView } from "./audit-runs.ts";
import { curveView, gridView } from "./charts.ts";
import { filterLink } from "./list.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { exportedReceiptView, runView } from "./run.ts";
import { recordListView } from "./runs.ts";
import { gapView } from "./score.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";
import { explained, withTerms } from "./terms.ts";

const FIRST_ROWS = 6;

/** Puts a report, its style and its script into one file, under a policy that lets nothing else load or run. */
export function htmlFile(report: Report): string {
  const policy = `default-src 'none'; style-src ${policyHash(STYLE)}; script-src ${policyHash(SCRIPT)}; base-uri 'none'; form-action 'none'`;
  const { kind, title } = overviewOf(report);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${html`<title>${kind}: ${title} · donewhen</title>`.text}
<style>${STYLE}</style>
<script>${SCRIPT}</script>
</head>
<body>
${reportView(report).text}
</body>
</html>`;
}

/** How a content policy names one inline script or style. */
export function policyHash(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

/** A report's body. It has no inline script or style, and needs only STYLE and SCRIPT, however they are served. */
export function reportView(report: Report): Markup {
  const overview = overviewOf(report);
  const notes = report.kind === "run" ? [] : overview.notes;
  return html`<main>${withTerms(html`${headerView(overview)}${bodyOf(report, overview)}${notesView(notes)}`)}</main>`;
}

function bodyOf(report: Report, overview: Overview): Content {
  switch (report.kind) {
    case "run": {
      const [record] = report.records;
      const receipt = exportedReceiptView(record);
      return html`<section class="panel alone">${runView(record)}</section>
        ${receipt && html`<section class="panel"><h2>Verify the receipt</h2>${receipt}</section>`}`;
    }
    case "eval":
      return evalBody(report);
    case "period":
      return [panelsView(overview.tables), recordListView(report.records, runTags)];
    case "audit":
      return report.audit.nothing_to_audit === undefined && [panelsView(overview.tables), auditListView(report.audit)];
    case "comparison":
      return [
        panelsView(overview.tables),
        recordListView(report.records, comparedTags(report.comparison, report.records)),
      ];
  }
}

function evalBody({ summary, records }: EvalReport): Content {
  const { incidents, curve, kinds, groups, checks, flaky, apart } = evalTables(summary);
  // Two tables stand beside the curve, and the rest follow the grid.
  const tables = [kinds, groups, checks, flaky, apart].filter(({ rows }) => rows.length > 0);
  const chart = html`<section class="panel"><h2>${curve.title}</h2>${deepestK(summary) > 1 && curveView(summary)}
    <details class="more"><summary>The figures</summary>${tableView(curve)}</details></section>`;
  const { scores } = summary;
  const idleTasks = new Set(summary.tasks.flatMap(({ task, idle }) => (idle ? task : [])));
  const gap =
    scores && html`<section class="panel"><h2>Where the uplift went</h2>${gapView(meanScore(scores))}</section>`;
  const first = [incidents.rows.length > 0 && panelView(incidents), gap].filter(Boolean);
  return [
    first.length > 0 && html`<div class="panels">${first}</div>`,
    scores && panelsView(scoreTables(scores)),
    deepestK(summary) > 1
      ? html`<div class="panels">${chart}${panelsView(tables.slice(0, 2), "stack")}</div>`
      : panelsView(tables.slice(0, 2)),
    gridView(summary, records),
    panelsView(tables.slice(2)),
    recordListView(records, (record) => runTags(record, idleTasks)),
  ];
}

function headerView({ kind, title, facts, lead, cautions, figures }: Overview): Markup {
  return html`<header>
    <div class="masthead"><p><b>donewhen</b> ${kind}</p>
      <button type="button" id="theme" class="scripted-only" aria-pressed="false">Dark</button></div>
    <h1>${title}</h1>
    <p class="facts">${facts.map((fact) => html`<span>${fact}</span> `)}</p>
    <p class="lead">${explained(lead)}</p>
    ${cautions.length > 0 && html`<ul class="cautions">${cautions.map((caution) => html`<li>${caution}</li>`)}</ul>`}
    </header>
    ${figures.length > 0 && html`<dl class="figures">${figures.map(figureView)}</dl>`}`;
}

function figureView({ label, value, note, tone, filter }: Figure): Markup {
  return html`<div class="panel"><dt>${explained(label)}</dt><dd class="value ${tone}">${filterLink(filter, value)}</dd><dd>${explained(note)}</dd></div>`;
}

function panelsView(tables: readonly OverviewTable[], layout: "panels" | "stack" = "panels"): Content {
  const panels = tables.filter(({ rows }) => rows.length > 0).map(panelView);
  return panels.length > 0 && html`<div class="${layout}">${panels}</div>`;
}

function panelView(table: OverviewTable): Markup {
  const first = table.rows.slice(0, FIRST_ROWS);
  const rest = table.rows.slice(FIRST_ROWS);
  const more = html`<details class="more"><summary>${count(rest.length)} more</summary>${tableView({ ...table, rows: rest })}</details>`;
  return html`<section class="panel"><h2>${explained(table.title)}</h2>${tableView({ ...table, rows: first })}${rest.length > 0 && more}</section>`;
}

function tableView({ header, rows }: OverviewTable): Markup {
  return html`<div class="scroll"><table class="counts">
    <thead><tr>${header.map((name) => html`<th scope="col">${explained(name)}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map(cellView)}</tr>`)}</tbody></table></div>`;
}

function cellView(cell: OverviewCell): Markup {
  if (typeof cell !== "object") return html`<td>${cellText(cell)}</td>`;
  if ("filter" in cell)
    return html`<td>${filterLink(cell.filter, cellText(cell.value))}${cell.aside && explained(` (${cell.aside})`)}</td>`;
  const width = (cell.share * 100).toFixed(1);
  return html`<td class="share"><svg class="bar ${cell.tone}" aria-hidden="true"><rect width="${width}%" height="100%"/></svg><span>${cell.text}</span></td>`;
}

function notesView(notes: readonly string[]): Content {
  return notes.length > 0 && html`<footer>${notes.map((note) => html`<p>${note}</p>`)}</footer>`;
}
