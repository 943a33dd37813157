import { STYLE } from "../../../report/index.ts";

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#2456d6"/>
<path d="m4 8.5 2.7 2.7L12 5.5" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round"/></svg>`;

/** The report's style, and what the service's pages add to it. */
export const WEB_STYLE = `${STYLE}
code { font: 12.5px ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
h1 { font-size: 26px; margin-top: 0; }
textarea { font: inherit; color: var(--ink); background: var(--panel); border: 1px solid var(--line); border-radius: 7px;
  padding: 6px 12px; resize: vertical; }
.button { padding: 7px 14px; border: 1px solid var(--line); border-radius: 7px; background: var(--panel); color: var(--ink);
  font-size: 14px; white-space: nowrap; }
.button:hover, button:hover { border-color: var(--soft); text-decoration: none; }
button.primary { color: var(--panel); background: var(--accent); border-color: var(--accent); font-weight: 600; }
button.danger { color: var(--bad); font-weight: 600; }

.top { background: var(--panel); border-bottom: 1px solid var(--line); }
.top > div { display: flex; flex-wrap: wrap; align-items: center; gap: 0 28px; max-width: 1160px; min-height: 52px; margin: auto; padding: 0 24px; }
.brand { font-size: 17px; font-weight: 700; }
.top nav { display: flex; gap: 22px; }
.top nav a { padding: 15px 0 13px; border-bottom: 2px solid transparent; color: var(--soft); white-space: nowrap; text-decoration: none; }
.top nav a:is(:hover, [aria-current]) { color: var(--ink); }
.top nav [aria-current] { border-color: var(--accent); }
.top nav b { padding: 1px 7px; border-radius: 10px; color: var(--panel); background: var(--accent); font-size: 12px; }
.top form { display: flex; flex: 1 1 0; justify-content: end; align-items: center; gap: 12px; }
.top form small { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.top button { flex: none; min-height: 32px; padding: 3px 10px; font-size: 13px; }

.notice { padding: 10px 14px; border-radius: 8px; background: var(--wash); font-size: 14px; }
.narrow { display: grid; gap: 14px; width: 100%; max-width: 440px; margin: 10vh auto 0; padding: 28px; }
.narrow code { display: block; margin-top: 4px; }
:is(.narrow, .review) label { display: grid; gap: 4px; color: var(--soft); font-size: 13px; }
:is(.narrow, .review) :is(input, textarea) { font-size: 16px; }
.empty { padding: 48px 20px; color: var(--soft); text-align: center; }
.first-run ol { margin: 16px 0; padding-left: 24px; list-style: decimal; }
.first-run li + li { margin-top: 16px; }
.first-run pre { margin-top: 8px; font-size: 12.5px; line-height: 1.6; user-select: all; }
.title { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: center; gap: 12px; }
.title .badges { margin-left: 6px; }
.title .badge { font-size: 14px; letter-spacing: 0; }
.facts span:empty { display: none; }
.badge { white-space: nowrap; }
form.filters { align-items: end; margin: 0; }
form.filters label { max-width: 260px; }
.filters .span { flex-basis: 100%; }
.pager { display: flex; align-items: center; gap: 8px; }
.pager small { flex: 1; }

.trend { height: 240px; padding: 12px 12px 30px 40px; }
.trend svg { display: block; width: 100%; height: 100%; overflow: visible; font-size: 12px; }
.trend line { stroke: var(--line); }
.trend text { fill: var(--soft); }
.trend .slot { fill: transparent; }
.trend :hover > .slot { fill: var(--accent); opacity: 0.1; }
rect.bad, .swatch.bad { fill: var(--bad); background: var(--bad); }
rect.poor, .swatch.poor { fill: #e9a93a; background: #e9a93a; }
.swatch { width: 11px; height: 11px; border-radius: 3px; }
.spark { display: block; width: 96px; height: 26px; border-bottom: 1px solid var(--line); }

.lines { padding: 0; overflow: hidden; }
.lines li + li { border-top: 1px solid var(--line); }
.lines a { display: grid; grid-template-columns: 150px 1fr 190px; align-items: center; gap: 4px 12px; padding: 9px 20px;
  color: inherit; font-size: 14px; text-decoration: none; outline-offset: -2px; }
.lines a:hover { background: var(--inset); }
.lines .gist { display: block; font-size: 13px; }
.when { display: grid; text-align: right; }
.when span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }

.history li { display: grid; grid-template-columns: 190px 1fr; align-items: baseline; padding: 7px 0; border-top: 1px solid var(--line); font-size: 14px; }
.history time { color: var(--soft); font-size: 13px; }
.history .words { max-height: 16em; overflow-y: auto; }
.history .badge { margin-right: 8px; }
.reviews { display: grid; gap: inherit; }
.review .notice { grid-column: 1 / -1; }
.unsent blockquote { margin-top: 6px; background: var(--panel); user-select: all; }
.alone > .heading { margin-bottom: 8px; }
.review { display: grid; grid-template-columns: 1fr auto; align-items: end; gap: 6px 16px; margin-top: 18px; padding-top: 16px; border-top: 1px solid var(--line); }
.review h3 { grid-column: 1 / -1; font-size: 16px; }
.review > div { display: flex; gap: 8px; }
.review button { flex: 1 0 96px; min-height: 40px; min-width: 96px; }
@media screen and (max-width: 760px) {
  .top > div { gap: 0 16px; padding: 8px 12px 0; }
  .top > div:not(:has(nav)) { padding-top: 0; }
  .top nav { order: 1; flex-basis: 100%; }
  .top nav a { padding: 10px 0; }
  h1 { font-size: 22px; }
  .narrow { margin-top: 4vh; padding: 20px; }
  form.filters label { max-width: none; }
  .trend { height: 190px; padding-left: 30px; }
  .groups tr > :last-child { display: none; }
  .lines a, .history li, .review { grid-template-columns: 1fr; }
  .lines a { padding: 10px 14px; }
  .when { display: flex; justify-content: space-between; gap: 12px; }
  .when time { flex: none; }
  .review { gap: 10px; }
}
@media print {
  .top :is(nav, form), form.filters, .button, .review :is(label, button.primary, button.danger), .lines li:has(> .print-only) .gist { display: none; }
  .top { margin-bottom: 14px; }
  .top > div { max-width: none; min-height: 32px; padding: 0; }
  .lines li, .alone + .alone { break-inside: avoid; }
  .lines .print-only { padding: 0 20px 10px 182px; font-size: 13px; }
  .history .words { max-height: none; }
  .reviews { display: block; }
  .reviews > .panel + .panel { margin-top: 14px; }
}
`;
