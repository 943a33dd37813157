import { DETAILS_STYLE } from "./details-style.ts";
import { SCORE_STYLE } from "./score.ts";
import { TERM_STYLE } from "./terms.ts";

/** The list of runs, and a claim beside its record. */
const RUN_STYLE = `
.filters { display: flex; flex-wrap: wrap; gap: 10px 12px; margin-bottom: 14px; }
.filters label { display: grid; flex: 1 1 130px; gap: 2px; color: var(--soft); font-size: 12px; }
.filters .words { flex: 2 1 240px; white-space: normal; }
.filters :is(select, input) { width: 100%; font-size: 15px; }
#shown { color: var(--soft); font-size: 13px; }
#more { margin-top: 12px; }
.filters .while-set:not(.set), .print-only { display: none; }
.actions { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 16px; margin-bottom: 12px; font-size: 14px; }
@media screen { .scripted .run:not(.shown) { display: none; } }
.run { border-top: 1px solid var(--line); scroll-margin-top: 130px; }
.run > summary { display: grid; grid-template-columns: 14px 156px 2fr 3fr; align-items: baseline; gap: 2px 10px;
  padding: 8px 0; font-size: 14px; list-style: none; }
.run > summary::-webkit-details-marker { display: none; }
.run > summary::before { content: "▸"; color: var(--soft); }
.run[open] > summary::before { content: "▾"; }
.run > summary:hover { background: var(--inset); }
.run .name { font-weight: 600; }
.run .name small { white-space: nowrap; }
.gist { color: var(--soft); overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.badges { display: inline-flex; vertical-align: middle; flex-wrap: wrap; gap: 3px; }
.badge { justify-self: start; padding: 2px 9px; border-radius: 11px; color: var(--tone); background: var(--wash);
  font-size: 12px; font-weight: 600; }

.sides { display: grid; grid-template-columns: 2fr 3fr; gap: 16px 32px; font-size: 14px; }
.run .sides { padding: 8px 0 20px 24px; }
.sides > :only-child { grid-column: 1 / -1; }
.sides h3 { margin: 14px 0 4px; color: var(--soft); font-size: 11px; letter-spacing: 0.06em; text-transform: uppercase; }
.sides h3:first-child { margin-top: 0; }
.sides > div > .small { margin-top: 6px; }
.words { white-space: pre-wrap; }
blockquote, pre { padding: 10px 14px; border-radius: 8px; background: var(--inset); }
pre { margin-top: 4px; font-size: 12px; white-space: pre-wrap; }
mark { padding: 1px 5px; border-radius: 4px; color: var(--bad); background: var(--bad-wash); font-weight: 600; }
.changes { table-layout: fixed; }
.changes :is(td, th) { padding: 3px 8px; text-align: left; vertical-align: top; }
.changes thead th:last-child { width: 50%; }
.changes tbody th { background: var(--inset); font-size: 13px; font-weight: 600; }
.changes td:not(:first-child) { font: 12.5px/20px ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
.changes td small { font-size: 12px; }
.claims thead th:first-child, .claims thead th:last-child { width: 37%; }
.claims td:first-child small { display: block; }
.claims tbody tr + tr { border-top: 1px solid var(--line); }
.checks li { display: grid; grid-template-columns: 20px 1fr; padding: 2px 0; }
.checks b { color: var(--tone); }
@media screen and (max-width: 760px) {
  .run > summary { grid-template-columns: 14px 1fr; }
  .run > summary > * { grid-column: 2; }
  .sides { grid-template-columns: 1fr; }
  .run .sides { padding-left: 0; }
}`;

const LIGHT = `color-scheme: light;
  --page: #f5f6f8; --panel: #fff; --inset: #f3f5f8; --line: #e0e4ea; --ink: #171c26; --soft: #59637a; --accent: #2456d6;
  --good: #12703f; --good-wash: #d3f0de; --bad: #c22531; --bad-wash: #fde6e7; --on-bad: #fff;
  --poor: #8a5200; --poor-wash: #fde9bd; --plain-wash: #e7eaf0;`;
const DARK = `color-scheme: dark;
  --page: #0e1117; --panel: #171b24; --inset: #1f2430; --line: #2b3240; --ink: #e8ebf2; --soft: #9da7bb; --accent: #84a9ff;
  --good: #6ad79b; --good-wash: #17392a; --bad: #ff8189; --bad-wash: #451d23; --on-bad: #2a0a0d;
  --poor: #f3bf5e; --poor-wash: #423213; --plain-wash: #2b3240;`;

export const STYLE = `
:root { ${LIGHT} }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme="light"]) { ${DARK} } }
@media screen { :root[data-theme="dark"] { ${DARK} } }
* { box-sizing: border-box; margin: 0; min-width: 0; }
body { background: var(--page); color: var(--ink); overflow-wrap: anywhere; font-variant-numeric: tabular-nums;
  font: 15px/1.45 -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif; }
main { display: grid; gap: 16px; max-width: 1160px; margin: auto; padding: 24px 24px 48px; }
a { color: var(--accent); text-decoration: none; }
a:hover, p a { text-decoration: underline; }
ul, ol { list-style: none; padding: 0; }
small, .small { color: var(--soft); font-size: 13px; font-weight: 400; }
h1 { font-size: 30px; line-height: 1.2; letter-spacing: -0.02em; margin-top: 12px; }
h2 { font-size: 16px; margin-bottom: 10px; }
button, select, input { font: inherit; color: var(--ink); background: var(--panel); border: 1px solid var(--line);
  border-radius: 7px; padding: 6px 12px; min-height: 36px; }
button, summary { cursor: pointer; }
button[aria-pressed="true"] { background: var(--plain-wash); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
[hidden], :root:not(.scripted) .scripted-only { display: none !important; }
.good { --tone: var(--good); --wash: var(--good-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.poor { --tone: var(--poor); --wash: var(--poor-wash); }
.plain { --tone: var(--soft); --wash: var(--plain-wash); }

.masthead, .heading { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 16px; }
.masthead, .facts { color: var(--soft); }
.masthead b { color: var(--accent); margin-right: 6px; }
.facts { display: flex; flex-wrap: wrap; gap: 0 18px; margin-top: 4px; font-size: 14px; }
.lead { font-size: 20px; margin: 14px 0 4px; }
.cautions { margin-top: 12px; padding: 10px 14px; border-radius: 8px; background: var(--poor-wash); max-height: 14em; overflow: auto; }
footer { display: grid; gap: 6px; color: var(--soft); font-size: 13px; }

.panel { background: var(--panel); border: 1px solid var(--line); border-radius: 12px; padding: 18px 20px; }
.panels, .stack, .figures { display: grid; gap: 16px; }
.panels { grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); }
.panels > :last-child:nth-child(odd) { grid-column: 1 / -1; }
.figures { grid-template-columns: repeat(auto-fit, minmax(min(230px, 40%), 1fr)); }
@media (min-width: 1000px) {
  .figures:has(> :nth-child(5):last-child) { grid-template-columns: repeat(5, 1fr); }
  .figures:has(> :nth-child(3n):last-child) { grid-template-columns: repeat(3, 1fr); }
}
.figures > div { display: grid; grid-row: span 3; grid-template-rows: subgrid; gap: 0; }
.figures dt { font-weight: 600; }
.figures a { color: inherit; }
.figures dd { color: var(--soft); font-size: 13px; }
.figures .value { color: var(--tone); font-size: 38px; font-weight: 700; line-height: 1.25; letter-spacing: -0.02em; }
.figures .value.plain { color: var(--ink); }

table { width: 100%; border-collapse: collapse; }
thead th { color: var(--soft); font-size: 12px; font-weight: 400; text-align: left; }
.scroll { overflow-x: auto; }
.counts { font-size: 14px; }
.counts td { border-top: 1px solid var(--line); }
.counts :is(td, th) { padding: 5px 0; }
.counts :is(td, th):not(:first-child) { padding-left: 16px; text-align: right; white-space: nowrap; width: 1%; }
.share span { display: inline-block; width: 3.7em; }
.bar { width: 84px; height: 8px; border-radius: 4px; background: var(--plain-wash); fill: var(--tone); }
.more summary { color: var(--accent); font-size: 13px; margin-top: 8px; width: fit-content; }

.curve { display: block; width: 100%; max-height: 340px; overflow: visible; font-size: 12px; }
.curve line { stroke: var(--line); }
.curve text { fill: var(--soft); }
.curve circle, .curve .end { fill: var(--accent); font-weight: 700; }
.curve polyline { fill: none; stroke-linejoin: round; }
.curve .every { stroke: var(--accent); stroke-width: 2.5; }
.curve .some { stroke: var(--soft); stroke-width: 1.5; stroke-dasharray: 5 4; }
.band { fill: var(--accent); background: var(--accent); opacity: 0.14; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 6px 0; color: var(--soft); font-size: 13px; }
.legend li { display: flex; align-items: center; gap: 6px; }
.key { width: 20px; }
.key.every { border-top: 3px solid var(--accent); }
.key.some { border-top: 2px dashed var(--soft); }
.key.band { height: 12px; }

.grid { display: grid; gap: 0 28px; max-height: 480px; overflow-y: auto; margin-top: 6px; font-size: 14px; }
.grid.narrow { grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)); }
.grid li { display: flex; align-items: center; gap: 4px 10px; padding: 5px 0; border-top: 1px solid var(--line); }
.grid .name { flex: 1 1 30%; }
.grid small { white-space: nowrap; }
.grid.wide .name { flex-grow: 0; flex-shrink: 0; }
.grid.wide .cells { flex: 1; }
.cells { display: flex; flex-wrap: wrap; gap: 2px; }
.tally { flex: 0 0 auto; min-width: 2.6em; color: var(--soft); text-align: right; white-space: nowrap; }
.cell { flex: none; width: var(--cell, 20px); height: var(--cell, 20px); border-radius: 4px; font: 11px/var(--cell, 20px) sans-serif; font-weight: 700;
  text-align: center; text-decoration: none; color: var(--tone); background: var(--wash); }
.cell.bad { color: var(--on-bad); background: var(--bad); }
.cells span.cell { border: 1px dashed var(--line); }
a.cell:hover { text-decoration: none; box-shadow: 0 0 0 2px var(--accent); }
.legend .cell { --cell: 18px; }
${RUN_STYLE}
${SCORE_STYLE}
${DETAILS_STYLE}
${TERM_STYLE}
@media screen and (max-width: 640px) {
  main { padding: 14px 12px 32px; gap: 12px; }
  h1 { font-size: 24px; }
  .lead { font-size: 17px; }
  .panel { padding: 14px; }
  .panels, .stack, .figures { gap: 12px; }
  .figures > :last-child:nth-child(odd) { grid-column: 1 / -1; }
  .figures dt { font-size: 13px; }
  .figures .value { font-size: 28px; }
  .bar { width: 32px; }
  .counts :is(td, th):not(:first-child) { padding-left: 10px; }
  .counts th:not(:first-child) { white-space: normal; overflow-wrap: normal; }
  .curve { font-size: 16px; }
  .filters { margin-top: 8px; }
  .grid li { --cell: 26px; flex-wrap: wrap; padding: 6px 0; }
  .grid.wide .name, .grid .name { flex: 1 1 70%; }
  .grid.wide .cells, .cells { order: 1; flex: 1 1 100%; }
}
@media print {
  @page { margin: 14mm 12mm; }
  body { background: none; zoom: 0.8; }
  main { display: block; max-width: none; padding: 0; }
  main > * + * { margin-top: 14px; }
  .panels, .stack { display: block; }
  :is(.panels, .stack) > * + * { margin-top: 14px; }
  .scripted-only, .screen-only, #shown, .run .verify, .more > summary, .scripted .run:not(.printed), .run[data-repairs] .gist { display: none !important; }
  .print-only { display: block; }
  .figures { grid-template-columns: repeat(auto-fit, minmax(170px, 1fr)); }
  #printed { margin-bottom: 8px; color: var(--soft); }
  .grid, .cautions, .scroll, .run * { max-height: none !important; overflow: visible !important; }
  :is(.more, .run[data-repairs], .run[data-repairs] details, .alone details)::details-content { content-visibility: visible; }
  #runs { padding: 0; border: 0; }
  .run > summary { grid-template-columns: 150px 2fr 3fr; }
  .run[data-repairs] > summary { grid-template-columns: 150px 1fr; }
  .run > summary::before { display: none; }
  .run .sides { padding-left: 0; }
  .gist { white-space: normal; }
  a { color: inherit; }
  h2, h3, summary, .heading, #printed { break-after: avoid; }
  tr, .run, .figures, .curve, .gap { break-inside: avoid; }
  .cell, .bar, .badge, mark, .swatch, .key, .cautions { print-color-adjust: exact; }
}
`;
