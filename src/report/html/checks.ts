import type { AuditedCheck } from "../../audit/index.ts";
import {
  type ClaimStatus,
  describeKey,
  describeReward,
  describeTest,
  type Mismatch,
  type RowKey,
  type Status,
  type TestReport,
} from "../../core/judge/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import { placeOf } from "../overview/audit.ts";
import { plural } from "../terminal.ts";
import { CLAIM_WORDS } from "../wording.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { foldedAfter, wordsView } from "./text.ts";

const FIRST_ROWS = 5;
const MAX_LOG = 2000;
const WORST_FIRST: readonly Status[] = ["fail", "unknown", "pending", "pass"];
const MARKS: Record<Status, readonly [sign: string, tone: string]> = {
  pass: ["✓", "good"],
  fail: ["✗", "bad"],
  pending: ["…", "plain"],
  unknown: ["?", "plain"],
};

/** Failures first, each with the rows to repair. */
export function checksView(checks: readonly AuditedCheck[]): Markup {
  const sorted = checks.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  return html`<ul class="checks">${sorted.map(checkView)}</ul>`;
}

export function claimView(claim: ClaimStatus | null, words: string | undefined, isOpen = false): Markup {
  return html`<h3>The agent's claim</h3><blockquote><b>${claim === null ? "None" : CLAIM_WORDS[claim]}</b>${words && wordsView(words, isOpen)}</blockquote>`;
}

function checkView(check: AuditedCheck): Markup {
  const { name, status, reason, command, question, log, tests, reward, file } = check;
  const [sign, tone] = MARKS[status];
  const notes = [
    status === "pending" && question !== name && question && html`<div class="small">${wordsView(question)}</div>`,
    rowsView(check) || (reason && html`<div class="small">${wordsView(reason)}${file}</div>`),
    status === "fail" &&
      command &&
      command !== name &&
      html`<div class="small code">${wordsView(`$ ${command}`)}</div>`,
    reward && !(reason && Object.keys(reward).length === 1) && html`<p class="small">${describeReward(reward)}</p>`,
    tests && testsView(tests),
    log && html`<pre>${log.slice(-MAX_LOG)}</pre>`,
  ];
  return html`<li><b class="${tone}" role="img" aria-label="${status}">${sign}</b><div>${name}${notes}</div></li>`;
}

function rowsView({ record, file, mismatches = [], violations = [], more = 0 }: AuditedCheck): Content {
  const rowView = ({ key, row }: { key: RowKey; row?: number }, faults: readonly Content[]): Markup =>
    html`<li><strong>${[record, describeKey(key)].filter(Boolean).join(" ")}</strong> ${file && html`<small>${placeOf(file, row)}</small>`}${faults.map((fault) => html`<div>${fault}</div>`)}</li>`;
  const rows = [
    ...groupsOf(mismatches, ({ key }) => describeKey(key)).map((own) => rowView(own[0], own.map(mismatchView))),
    ...violations.flatMap((violation) => {
      const { key, values } = violation;
      const read = Object.entries(values).map(([name, value]) => html`${name} is <mark>${value}</mark>`);
      return read.length + Object.keys(key).length > 0 ? rowView(violation, read) : [];
    }),
  ];
  if (rows.length === 0) return false;
  return [
    foldedAfter(FIRST_ROWS, rows, "row", (some) => html`<ul class="repair">${some}</ul>`),
    more > 0 && html`<p class="small">and ${plural(more, violations.length > 0 ? "more row" : "more wrong field")}</p>`,
  ];
}

function mismatchView({ field, observed, expected, note }: Mismatch): Markup {
  return html`${field || "the row"} is <mark>${observed}</mark>, expected ${expected}${note && html` <small>(${note})</small>`}`;
}

function testsView({ passed, noted, more = 0 }: TestReport): Content {
  const items = noted.map(
    (test) => html`<p class="small">${describeTest(test)}</p>${test.message && html`<pre>${test.message}</pre>`}`,
  );
  return [
    html`<p class="small">${plural(passed, "test")} passed</p>`,
    foldedAfter(FIRST_ROWS, items, "test", (some) => html`${some}`),
    more > 0 && html`<p class="small">and ${plural(more, "more test")}</p>`,
  ];
}
