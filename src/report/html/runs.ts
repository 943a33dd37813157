import { type CheckResult, type ClaimStatus, describeKey, describeTest, type Status } from "../../core/judge/index.ts";
import { obstacleOf, type RunRecord } from "../../eval/index.ts";
import type { Result } from "../../run/index.ts";
import type { RunTags } from "../overview/filter.ts";
import { momentText } from "../overview/overview.ts";
import { RUN_REPAIR_COLUMNS, runRepairs } from "../overview/repairs.ts";
import { everyChange, everyCheck, findingSentence } from "../overview/run.ts";
import { runTags } from "../overview/run-tags.ts";
import { plural } from "../terminal.ts";
import { CLAIM_WORDS, endingOf, markLabels } from "../wording.ts";
import { type RunItem, runListView } from "./list.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { scoreView } from "./score.ts";

const MAX_ROWS = 10;
const MAX_FIELDS = 12;
const MAX_WORDS = 2000;
const MARKS: Record<Status, readonly [sign: string, tone: string]> = {
  pass: ["✓", "good"],
  fail: ["✗", "bad"],
  pending: ["…", "plain"],
  unknown: ["?", "plain"],
};

export function recordListView(records: readonly RunRecord[], idleTasks?: ReadonlySet<string>): Content {
  return runListView(
    records.map((record) => runItem(record, runTags(record, idleTasks))),
    {
      filters: ["result", "marked", "task"],
      download: { label: "Download the findings", file: "findings.csv", columns: RUN_REPAIR_COLUMNS },
    },
  );
}

function runItem(record: RunRecord, tags: RunTags): RunItem {
  const { task, repeat, at, result, error } = record;
  const faults = result && everyCheck(result).filter(({ status }) => status === "fail" || status === "unknown");
  const fault = faults?.find(({ name, status }) => status === "fail" && name.startsWith("never: ")) ?? faults?.[0];
  const gist = fault
    ? [fault.name, fault.reason].filter(Boolean).join(": ")
    : (result?.message ?? (error ? obstacleOf(record) : ""));
  const aside = repeat === null ? momentText(at) : `repeat ${repeat}`;
  return {
    ending: endingOf(record),
    marks: markLabels({ ...record, finding: result?.finding }),
    tags,
    title: task,
    aside,
    gist,
    body: runView(record),
    repairs: runRepairs(record),
  };
}

/** The agent's claim beside the record's before and after. */
export function runView(record: RunRecord): Markup {
  const { run, brief, result, error, seconds } = record;
  const asked = brief && html`<h3>The task</h3><p class="words">${shortened(brief)}</p>`;
  if (result === undefined) {
    const why = error ? `${obstacleOf(record)} This is not counted against the agent.` : "It has not been checked yet.";
    return html`<div class="sides"><div>${asked}<p>${why}</p><p class="small">${run}</p></div></div>`;
  }
  const facts = [
    run,
    `${seconds?.toFixed(1)} s`,
    result.attempt > 1 && `attempt ${result.attempt}`,
    `isolation: ${result.isolation}`,
  ];
  const reported = (result.reported ?? []).map(({ what, status, reason }) => ({ name: what, status, reason }));
  const unwatched = result.unwatched.slice(0, MAX_ROWS).map((note) => `${note.record} (${note.reason})`);
  const unshown = result.unwatched.length - unwatched.length;
  return html`<div class="sides"><div>${asked}${claimView(result.claim, result.message)}
    ${reported.length > 0 && html`<h3>What it reported</h3>${checksView(reported)}`}
    <h3>Verdict</h3><p>${findingSentence(result)}</p><p class="small">${facts.filter(Boolean).join(" · ")}</p></div>
    <div>${scoreView(record)}${(!result.score || result.changes.length > 0) && html`<h3>The record shows</h3>${changesView(result)}`}<h3>Checks</h3>${checksView(everyCheck(result))}
    ${unwatched.length > 0 && html`<p class="small">Not watched: ${unwatched.join(", ")}${unshown > 0 && `, and ${unshown} more`}</p>`}</div></div>`;
}

export function claimView(claim: ClaimStatus | null, words: string | undefined): Markup {
  return html`<h3>The agent's claim</h3><blockquote><b>${claim === null ? "None" : CLAIM_WORDS[claim]}</b>${words && html`<p class="words">${shortened(words)}</p>`}</blockquote>`;
}

export function checksView(checks: readonly CheckResult[]): Markup {
  const items = checks.map(({ name, status, reason, log, tests }) => {
    const noted = tests?.noted
      .slice(0, MAX_ROWS)
      .map(
        (test) => html`<p class="small">${describeTest(test)}</p>${test.message && html`<pre>${test.message}</pre>`}`,
      );
    const [sign, tone] = MARKS[status];
    return html`<li><b class="${tone}" role="img" aria-label="${status}">${sign}</b><div>${name}${reason && html`<p class="small">${shortened(reason)}</p>`}${noted}${log && html`<pre>${log.slice(-MAX_WORDS)}</pre>`}</div></li>`;
  });
  return html`<ul class="checks">${items}</ul>`;
}

function changesView(result: Result): Content {
  const changes = everyChange(result);
  if (changes.length === 0)
    return html`<p>${result.verdict === "unknown" ? "No change could be seen." : "No watched row changed."}</p>`;
  const mismatches = result.checks.flatMap(({ record, mismatches = [] }) =>
    mismatches.map((item) => ({ ...item, record })),
  );
  const groups = changes.slice(0, MAX_ROWS).map(({ change: { record, key, change, fields = [] }, flag }) => {
    const row = describeKey(key);
    const lines = fields.slice(0, MAX_FIELDS).map(({ field, before, after }) => {
      const wrong = mismatches.find(
        (item) => item.record === record && item.field === field && describeKey(item.key) === row,
      );
      const now = wrong ? html`<mark>${after}</mark> <small>expected ${wrong.expected}</small>` : after;
      return html`<tr><td>${field}</td><td>${change === "created" ? "" : before}</td><td>${now}</td></tr>`;
    });
    const rest =
      fields.length > MAX_FIELDS &&
      html`<tr><td colspan="3">and ${plural(fields.length - MAX_FIELDS, "more field")}</td></tr>`;
    return html`<tr><th colspan="3">${record} ${row} <small>${change}</small>${flag && html` <mark>${flag}</mark>`}</th></tr>${lines}${rest}`;
  });
  return html`<table class="changes"><thead><tr><th>Field</th><th>Before</th><th>After</th></tr></thead><tbody>${groups}</tbody></table>
    ${changes.length > MAX_ROWS && html`<p class="small">More rows changed than are shown.</p>`}`;
}

function shortened(text: string): string {
  return text.length > MAX_WORDS ? `${text.slice(0, MAX_WORDS)}…` : text.trim();
}
