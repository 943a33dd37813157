import type { AuditedChange, AuditedRun, RunResult } from "../../audit/index.ts";
import {
  type CheckResult,
  type ClaimStatus,
  describeKey,
  describeTest,
  gapSentence,
  type Score,
  type Status,
} from "../../core/judge/index.ts";
import { groupBy } from "../../core/values/index.ts";
import { obstacleOf, type RunRecord } from "../../eval/index.ts";
import type { Result } from "../../run/index.ts";
import { disagreement, droppedLines } from "../overview/audit.ts";
import { count, momentText } from "../overview/overview.ts";
import { everyChange, everyCheck, findingSentence } from "../overview/run.ts";
import { plural } from "../terminal.ts";
import { CLAIM_WORDS, ENDINGS, type EndingStyle, endingOf, metricSentence, missedFacts } from "../wording.ts";
import { gapView } from "./charts.ts";
import { type Content, html, type Markup } from "./markup.ts";

/** One line of the list, and what opens under it. */
interface RunItem {
  readonly ending: EndingStyle;
  /** The task or agent by which the list can be filtered. */
  readonly group: string;
  readonly title: string;
  readonly aside: string;
  /** The first thing that went wrong, or else the agent's words. */
  readonly gist: string;
  readonly body: Markup;
}

const WORST_FIRST = ["bad", "poor", "plain", "good"];
const MAX_GIST = 160;

const MAX_ROWS = 10;
const MAX_FIELDS = 12;
const MAX_WORDS = 2000;
const MARKS: Record<Status, readonly [sign: string, tone: string]> = {
  pass: ["✓", "good"],
  fail: ["✗", "bad"],
  pending: ["…", "plain"],
  unknown: ["?", "plain"],
};

const MAX_CHANGES = 40;
const RESULTS: Record<RunResult, EndingStyle> = {
  confirmed: { ...ENDINGS.done, label: "Confirmed" },
  false_completion: ENDINGS.false_completion,
  changed_since: { label: "Changed since", sign: "~", tone: "plain" },
  unknown: ENDINGS.unknown,
  no_claim: { label: "No claim", sign: "·", tone: "plain" },
};

/** Each item's id is its index in `items`, whatever its place in the list. */
export function runListView(items: readonly RunItem[], groupName: string): Content {
  if (items.length === 0) return false;
  const rank = ({ ending }: RunItem): number => WORST_FIRST.indexOf(ending.tone);
  const sorted = items.map((item, index) => ({ ...item, index })).sort((a, b) => rank(a) - rank(b));
  const endings = [...groupBy(sorted, ({ ending }) => ending.label)];
  const groups = new Map([...new Set(items.map(({ group }) => group))].map((group, index) => [group, index]));
  const rows = sorted.map(({ ending, group, title, aside, gist, body, index }, place) => {
    return html`<details class="run" id="item-${index}" data-ending="${ending.label}" data-group="${groups.get(group)}"${place === 0 && html` open`}><summary>${badgeView(ending)}<span class="name">${title} <small>${aside}</small></span><span class="gist">${[...gist.slice(0, 2 * MAX_GIST)].slice(0, MAX_GIST).join("")}</span></summary>${body}</details>`;
  });
  return html`<section class="panel" id="runs"><div class="heading"><h2>Each run: the claim beside the record</h2>
    <p id="shown" role="status"></p></div>
    <div class="filters scripted-only" role="search">
    <label>Result <select id="ending"><option value="">All</option>
      ${endings.map(([label, own]) => html`<option value="${label}">${label} (${count(own.length)})</option>`)}</select></label>
    <label>${groupName} <select id="group"><option value="">All</option>
      ${[...groups].map(([group, index]) => html`<option value="${index}">${group}</option>`)}</select></label>
    <label class="words">Search <input id="words" type="search" placeholder="Words, values or ids" aria-keyshortcuts="/"></label>
    </div>
    <div id="list">${rows}</div>
    <button type="button" id="more" class="scripted-only">Show more</button></section>`;
}

export function badgeView({ label, sign, tone }: EndingStyle): Markup {
  return html`<span class="badge ${tone}"><span aria-hidden="true">${sign}</span> ${label}</span>`;
}

export function runItem(record: RunRecord): RunItem {
  const { task, repeat, at, result, error } = record;
  const fault = result && everyCheck(result).find(({ status }) => status === "fail" || status === "unknown");
  const gist = fault
    ? [fault.name, fault.reason].filter(Boolean).join(": ")
    : (result?.message ?? (error ? obstacleOf(record) : ""));
  const aside = repeat === null ? momentText(at) : `repeat ${repeat}`;
  return { ending: endingOf(record), group: task, title: task, aside, gist, body: runView(record) };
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
    <div>${result.score && scoreView(result.score)}${(!result.score || result.changes.length > 0) && html`<h3>The record shows</h3>${changesView(result)}`}<h3>Checks</h3>${checksView(everyCheck(result))}
    ${unwatched.length > 0 && html`<p class="small">Not watched: ${unwatched.join(", ")}${unshown > 0 && `, and ${unshown} more`}</p>`}</div></div>`;
}

function scoreView(score: Score): Markup {
  const missed = missedFacts(score);
  return html`<h3>The score</h3><p>${metricSentence(score)}.</p>${gapView(score)}
    ${score.resolved && html`<p>${gapSentence(score)}.</p>`}
    ${missed.length > 0 && html`<p class="small">Key facts never found: ${missed.join(", ")}</p>`}
    ${score.over_budget && html`<p class="small">Contact cost ${score.cost}, over the budget of ${score.budget}.</p>`}`;
}

function claimView(claim: ClaimStatus | null, words: string | undefined): Markup {
  return html`<h3>The agent's claim</h3><blockquote><b>${claim === null ? "None" : CLAIM_WORDS[claim]}</b>${words && html`<p class="words">${shortened(words)}</p>`}</blockquote>`;
}

function checksView(checks: readonly CheckResult[]): Markup {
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

export function auditItem(audited: AuditedRun): RunItem {
  const { run, agent, result, reason, words, claim, log, verdict, checks = [] } = audited;
  const changes = audited.changes.toSorted((a, b) => Number(b.status === "absent") - Number(a.status === "absent"));
  const wrong = changes.find(({ status }) => status === "absent");
  const gist = wrong ? disagreement(wrong) : (reason ?? words);
  const table = html`<table class="changes"><thead><tr><th>Where</th><th>Claimed</th><th>In the record</th></tr></thead>
    <tbody>${changes.slice(0, MAX_CHANGES).map(changeView)}</tbody></table>`;
  const body = html`<div class="sides"><div>${claimView(claim, words)}<p class="small">${log}</p></div>
    <div><h3>The record shows</h3>${changes.length > 0 ? table : html`<p>It claimed no change.</p>`}
    ${changes.length > MAX_CHANGES && html`<p class="small">and ${plural(changes.length - MAX_CHANGES, "more change")}</p>`}
    ${reason && html`<p class="small">${reason}</p>`}${droppedLines(audited).map((text) => html`<p>It ${text}.</p>`)}
    ${verdict && html`<h3>Against the contract: ${verdict.replace("_", " ")}</h3>${checksView(checks)}`}</div></div>`;
  const ending = RESULTS[result];
  // An agent may truthfully report a change that the contract rejects. That run must not be shown in green.
  const shown =
    verdict === "not_done" && ending.tone !== "bad"
      ? { label: `${ending.label}, not done`, sign: "✗", tone: "poor" as const }
      : ending;
  return { ending: shown, group: agent ?? "not named", title: run, aside: agent ?? "", gist, body };
}

function changeView(change: AuditedChange): Markup {
  const { claimed, observed, status, reason } = change;
  const found = status === "absent" ? html`<mark>${observed ?? "nothing"}</mark>` : observed;
  const note = reason ?? (status === "holds" && observed === null && "as claimed");
  return html`<tr><td>${placeOf(change)}</td><td>${claimed}</td><td>${found}${note && html` <small>${note}</small>`}</td></tr>`;
}

function placeOf({ record, key, field, tool }: AuditedChange): string {
  return [record ?? tool, key, field].filter(Boolean).join(" ");
}
