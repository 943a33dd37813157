/** A run's rows to repair, its long texts and its steps. */
export const DETAILS_STYLE = `
.code, .repair, .errors, .beside > div { font: 12.5px/20px ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
.toned { color: var(--tone); }
.fold > summary { width: fit-content; padding: 3px 0; color: var(--accent); font: 13px/20px -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif; }
:is(.repair, .errors) > li { display: block; margin-top: 4px; padding: 1px 0 1px 10px; border-left: 2px solid var(--bad); }
.repair mark, .beside mark, .changes mark { -webkit-box-decoration-break: clone; box-decoration-break: clone; }
del, ins { border-radius: 3px; font-weight: 600; }
del { color: var(--bad); background: var(--bad-wash); }
ins { color: var(--good); background: var(--good-wash); }
.rows thead th:first-child { width: 22%; }
.changes.rows thead th:last-child { width: 43%; }

.story { margin-top: 20px; padding-top: 16px; border-top: 1px solid var(--line); font-size: 14px; }
.run > :is(.story, .fold, .unshown) { margin: 0 0 20px 24px; }
.story h3 { margin-bottom: 6px; color: var(--soft); font-size: 11px; letter-spacing: 0.06em; text-transform: uppercase; }
.story h4 { margin: 18px 0 4px; font-size: 15px; }
.story h3 + h4 { margin-top: 0; }
.story h4 .badge { margin-left: 6px; }
.story > .fold > summary { margin-left: 84px; }
.loss { margin-bottom: 8px; padding: 10px 14px; border-radius: 8px; background: var(--plain-wash); }
.steps > li { display: grid; grid-template-columns: 72px 1fr; align-items: baseline; gap: 0 12px; padding: 4px 0; }
.steps > li > span { color: var(--soft); font-size: 12px; }
.story > .fold > .steps > li { content-visibility: auto; contain-intrinsic-size: auto 80px; }
.said { width: fit-content; max-width: min(100%, 760px); padding: 7px 12px; border-radius: 8px; background: var(--inset); }
.said.agent { background: color-mix(in srgb, var(--accent) 11%, var(--panel)); }
.said.feedback { color: var(--soft); }
.said.held { border: 1px dashed var(--poor); background: none; }
.said .badge { display: inline-block; margin-bottom: 4px; }
.call { display: grid; grid-template-columns: 3fr 2fr; border: 1px solid var(--line); border-radius: 8px; }
.call > div { padding: 7px 12px; }
.call > :only-child { grid-column: 1 / -1; }
.call.failed { border-color: var(--bad); }
.pair { display: flex; gap: 0 10px; }
.pair > small { flex: none; min-width: 52px; max-width: 40%; font-size: inherit; }
.pair > small:only-child { max-width: none; }
.answer { margin-top: 5px; padding-top: 5px; border-top: 1px solid var(--line); }
.failed .answer, .failed .answer > small { color: var(--bad); font-weight: 600; }
.beside { border-left: 1px solid var(--line); border-radius: 0 7px 7px 0; background: var(--inset); }
.verify { font-size: 14px; }
.verify a { color: var(--accent); }
.verify pre { margin-top: 8px; user-select: all; }
@media screen and (max-width: 760px) {
  .run > :is(.story, .fold, .unshown), .story > .fold > summary { margin-left: 0; }
  .rows thead th:first-child { width: 29%; }
  .changes.rows thead th:last-child { width: 39%; }
  .changes.rows :is(td, th) { padding: 3px 5px; font-size: 12.5px; }
  .steps > li, .call { grid-template-columns: 1fr; }
  .beside { border-top: 1px solid var(--line); border-left: 0; border-radius: 0 0 7px 7px; }
}
@media print {
  .story > .fold > .steps > li { content-visibility: visible; }
  .fold > summary { display: none; }
  del, ins, .said, .beside { print-color-adjust: exact; }
}`;
