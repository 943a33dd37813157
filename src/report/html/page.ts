import { createHash } from "node:crypto";
import { deepestK } from "../../eval/index.ts";
import { comparedTags } from "../overview/compared-runs.ts";
import { evalTables } from "../overview/eval.ts";
import { meanScore, scoreTables } from "../overview/eval-scores.ts";
import type { Overview } from "../overview/overview.ts";
import { overviewOf } from "../overview/overview-of.ts";
import { runTags } from "../overview/run-tags.ts";
import type { EvalReport, Report } from "../report.ts";
import { auditListView } from "./audit-list.ts";
import { curveView, gridView } from "./charts.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { recordListView } from "./record-list.ts";
import { runView } from "./run.ts";
import { gapView } from "./score.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";
import { figuresView, panelsView, panelView, tableView } from "./summary.ts";
import { explained, withTerms } from "./terms.ts";
import { exportedReceiptView } from "./verify.ts";

/** Puts a report, its style and its script into one file, under a policy that lets nothing else load or run. */
export function htmlFile(report: Report): string {
  const policy = `default-src 'none'; style-src ${policyHash(STYLE)}; script-src ${policyHash(SCRIPT)}; base-uri 'none'; form-action 'none'`;
  const overview = overviewOf(report);
  const { kind, title } = overview;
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
${reportView(report, overview).text}
</body>
</html>`;
}

/** How a content policy names one inline script or style. */
export function policyHash(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

function reportView(report: Report, overview: Overview): Markup {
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
    ${figuresView(figures)}`;
}

function notesView(notes: readonly string[]): Content {
  return notes.length > 0 && html`<footer>${notes.map((note) => html`<p>${note}</p>`)}</footer>`;
}
