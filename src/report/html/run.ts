import { obstacleOf } from "../../eval/index.ts";
import type { Result } from "../../run/index.ts";
import { type DetailedRecord, wholeChecks } from "../details.ts";
import { findingSentence, reportedChecks } from "../overview/run.ts";
import { changesView } from "./changes.ts";
import { checksView, claimView } from "./checks.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { scoreView } from "./score.ts";
import { attemptsView, errorsView } from "./steps.ts";
import { explained, termView } from "./terms.ts";
import { wordsView } from "./text.ts";

const MAX_UNWATCHED = 10;

/** The agent's claim beside the record's before and after, and below them what the agent did. */
export function runView(record: DetailedRecord): Markup {
  const { run, brief, result, error, details } = record;
  const asked = brief && html`<h3>The task</h3>${wordsView(brief)}`;
  const steps = details && attemptsView(details);
  if (result === undefined) {
    const why = error ? `${obstacleOf(record)} This is not counted against the agent.` : "It has not been checked yet.";
    return html`<div class="sides"><div>${asked}<h3>Verdict</h3><p>${why}</p><p class="small">${run}</p></div></div>${steps}`;
  }
  const reported = reportedChecks(result);
  const checks = wholeChecks(result, details);
  const showsRows = !result.score || result.changes.length > 0;
  return html`<div class="sides"><div>${asked}${claimView(result.claim, result.message, isInReview(result))}
    ${reported.length > 0 && html`<h3>What it reported</h3>${checksView(reported)}`}
    <h3>Verdict</h3><p>${explained(findingSentence(result))}</p>${factsView(record, result)}
    ${details && result.verdict !== "done" && errorsView(details)}</div>
    <div>${scoreView(record)}<h3>Checks</h3>${checksView(checks)}
    ${showsRows && html`<h3>The record shows</h3>${changesView(result, checks, details, isInReview(result))}`}
    ${unwatchedView(result)}</div></div>${steps}`;
}

/** Nothing is folded away from a person who is asked to accept it. */
function isInReview({ checks }: Result): boolean {
  return checks.some(({ status }) => status === "pending");
}

function factsView({ run, seconds }: DetailedRecord, { attempt, isolation, image }: Result): Markup {
  const facts = [run, seconds !== null && `${seconds.toFixed(1)} s`, attempt > 1 && `attempt ${attempt}`];
  return html`<p class="small">${facts.filter(Boolean).join(" · ")} · ${termView("isolation", "isolation")}: ${isolation}</p>${image && html`<p class="small">Image ${image}</p>`}`;
}

function unwatchedView({ unwatched }: Result): Content {
  const named = unwatched.slice(0, MAX_UNWATCHED).map(({ record, reason }) => `${record} (${reason})`);
  const rest = unwatched.length - named.length;
  return (
    named.length > 0 && html`<p class="small">Not watched: ${named.join(", ")}${rest > 0 && `, and ${rest} more`}</p>`
  );
}
