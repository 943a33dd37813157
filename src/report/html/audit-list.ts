import type { Audit, AuditedChange, AuditedRun, RunResult } from "../../audit/index.ts";
import { groupBy, groupsOf } from "../../core/values/index.ts";
import {
  AUDIT_RESULTS,
  auditTags,
  disagreement,
  droppedLines,
  failedChecksOf,
  placeText,
  wrongChanges,
} from "../overview/audit.ts";
import { AUDIT_REPAIR_COLUMNS, auditRepairs } from "../overview/repairs.ts";
import { plural } from "../terminal.ts";
import type { EndingStyle } from "../wording.ts";
import { checksView, claimView } from "./checks.ts";
import { type RunItem, runListView } from "./list.ts";
import { type Content, html, type Markup } from "./markup.ts";

type Doubled = NonNullable<Audit["doubled"]>;

/** Only changes that are not wrong are ever left out. */
const MAX_OTHER_CHANGES = 40;

export function auditListView({ runs, doubled = [] }: Audit): Content {
  const doubledBy = groupBy(doubled, ({ run }) => run);
  return runListView(
    runs.map((run) => auditItem(run, doubledBy.get(run.run) ?? [])),
    {
      filters: ["result", "agent", "tool"],
      download: { label: "Download the rows to repair", file: "rows-to-repair.csv", columns: AUDIT_REPAIR_COLUMNS },
    },
  );
}

function auditItem(audited: AuditedRun, doubled: Doubled): RunItem {
  const { run, agent = "", result, reason, words, verdict } = audited;
  const [wrong, ...more] = wrongChanges(audited);
  const others = more.length > 0 ? `${more.length + 1} are wrong: ` : "";
  return {
    ending: endingOf(result, verdict),
    tags: { ...auditTags(audited), doubled: doubled.length > 0 && run },
    title: run,
    aside: agent,
    gist: wrong ? others + disagreement(wrong) : (failedChecksOf(audited)[0]?.text ?? reason ?? words),
    body: auditedRunView(audited, doubled),
    repairs: auditRepairs(audited, doubled),
  };
}

/** An agent may truthfully report a change that the contract rejects. That run must not be shown in green. */
function endingOf(result: RunResult, verdict: AuditedRun["verdict"]): EndingStyle {
  const ending = AUDIT_RESULTS[result];
  return verdict === "not_done" && ending.tone !== "bad"
    ? { label: `${ending.label}, not done`, sign: "✗", tone: "poor" }
    : ending;
}

function auditedRunView(audited: AuditedRun, doubled: Doubled): Markup {
  const { changes, reason, words, claim, log, verdict, checks = [] } = audited;
  const absent = changes.filter(({ status }) => status === "absent");
  const others = changes.filter(({ status }) => status !== "absent");
  const shown = [...absent, ...others.slice(0, MAX_OTHER_CHANGES)];
  const rowOf = ({ record, key, file, row, tool }: AuditedChange): string =>
    JSON.stringify([record, key, file, row, tool]);
  const table = html`<table class="changes claims"><thead><tr><th>Field</th><th>Claimed</th><th>In the record</th></tr></thead>
    <tbody>${[...groupsOf(shown, rowOf)].map(rowView)}</tbody></table>`;
  return html`<div class="sides"><div>${claimView(claim, words)}<p class="small">${log}</p></div>
    <div><h3>The record shows</h3>${changes.length > 0 ? table : html`<p>It claimed no change.</p>`}
    ${others.length > MAX_OTHER_CHANGES && html`<p class="small">and ${plural(others.length - MAX_OTHER_CHANGES, "more change")}, none of them wrong</p>`}
    ${reason && html`<p class="small">${reason}</p>`}${droppedLines(audited).map((text) => html`<p>It ${text}.</p>`)}
    ${doubled.map(({ tool, record, file, rows }) => html`<p>${tool} wrote the same row more than once: ${file ?? record} ${rows.join(", ")}.</p>`)}
    ${verdict && html`<h3>Against the contract: ${verdict.replace("_", " ")}</h3>${checksView(checks)}`}</div></div>`;
}

/** The claims about one row, under where that row is and what was to write it. */
function rowView(changes: readonly [AuditedChange, ...AuditedChange[]]): Markup {
  const [first] = changes;
  const name = [first.record ?? first.tool ?? "Words, with no call", first.key].filter(Boolean).join(" ");
  const source = [first.file && placeText(first), first.record !== null && first.tool].filter(Boolean);
  const error = first.error && html`<tr><td colspan="3">The call failed: <mark>${first.error}</mark></td></tr>`;
  return html`<tr><th colspan="3">${name} <small>${source.join(" · ")}</small></th></tr>${error}${changes.map(fieldView)}`;
}

function fieldView({ field, claimed, quote, observed, status, reason }: AuditedChange): Markup {
  const found = status === "absent" ? html`<mark>${observed ?? "nothing"}</mark>` : observed;
  const note = reason ?? (status === "holds" && observed === null && "as claimed");
  return html`<tr><td>${field}</td><td>${claimed}${quote && html` <small>“${quote}”</small>`}</td><td>${found}${note && html` <small>${note}</small>`}</td></tr>`;
}
