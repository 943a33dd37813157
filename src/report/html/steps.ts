import { stripVTControlCharacters } from "node:util";
import { clipped } from "../../core/values/index.ts";
import { type AgentExit, MAX_MESSAGE, type Result, type TurnEnd } from "../../run/index.ts";
import type { RunDetails } from "../details.ts";
import { everyCheck } from "../overview/run.ts";
import type { RowAfterCall, ShownAttempt, ShownCall, ShownStep } from "../overview/steps.ts";
import { plural } from "../terminal.ts";
import { problemText } from "../text/turn.ts";
import { CLAIM_WORDS, endingOf } from "../wording.ts";
import { badgeView } from "./badges.ts";
import { checksView } from "./checks.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { foldView, wordsView } from "./text.ts";

const SPEAKERS = { customer: "User", agent: "Agent", feedback: "Feedback" };
const STATES = { withheld: "Withheld: never sent", draft: "Not passed by a turn" };
const TURNS = { pass: ["passed", "good"], fail: ["failed", "bad"], unknown: ["could not be judged", "plain"] };
const FIRST_STEPS = 8;
const LAST_STEPS = 16;
const MOST_NOTED = 20;
const LAST_ERRORS = 3;
const MAX_ERROR = 200;
const LEAST_FOLDED = 6;

/** What the agent said and did, in order, attempt by attempt. Nothing, where that would only repeat the claim. */
export function attemptsView({ attempts, loss }: RunDetails): Content {
  const tellsMore = ({ steps, exit }: ShownAttempt): boolean =>
    exit !== undefined ||
    steps.length > 1 ||
    steps.some((step) => step.role !== "agent" || step.text.length > MAX_MESSAGE);
  const isShown = attempts.length > 1 || attempts.some(tellsMore);
  if (!isShown && loss === undefined) return false;
  const views = attempts.map((attempt, index) => {
    const isLast = index === attempts.length - 1;
    return [attempts.length > 1 && headingView(attempt, attempts[index - 1]), attemptView(attempt, isLast)];
  });
  return html`<div class="story"><h3>What the agent did</h3>${loss && html`<p class="loss">${loss}</p>`}${isShown && views}</div>`;
}

/** The last errors of the last attempt, which often say at a glance why it failed. */
export function errorsView({ attempts }: RunDetails): Content {
  const { steps = [], exit } = attempts.findLast(({ result }) => result !== undefined) ?? {};
  const failed = steps.flatMap((step) => (step.role === "call" && step.failed ? step : []));
  const lastLine = stripVTControlCharacters(exit?.stderr ?? "")
    .trim()
    .split("\n")
    .at(-1);
  const errors = [
    ...failed.slice(-LAST_ERRORS).map(({ name, answer }) => [name, answer]),
    ...(exit?.code === undefined ? [] : [[`Exit code ${exit.code}`, lastLine]]),
  ].map(([name, text = ""]) => html`<li><strong>${name}</strong> <div>${clipped(text, MAX_ERROR)}</div></li>`);
  const earlier =
    failed.length > LAST_ERRORS &&
    html`<p class="small">and ${plural(failed.length - LAST_ERRORS, "earlier error")}</p>`;
  return errors.length > 0 && html`<h3>Errors that it met</h3><ul class="errors">${errors}</ul>${earlier}`;
}

function headingView({ result, claim }: ShownAttempt, before: ShownAttempt | undefined): Markup {
  const isSame = result !== undefined && result.attempt === before?.result?.attempt;
  const title = result ? `Attempt ${result.attempt}${isSame ? ", continued" : ""}` : claim ? "A claim" : "Since then";
  return html`<h4>${title} ${result && badgeView(endingOf({ outcome: result.verdict, result }))}</h4>`;
}

/** The page's head has the checks of the last attempt. */
function attemptView({ steps, claim, exit, result }: ShownAttempt, isLast: boolean): Content {
  const words = claim?.message && wordsView(claim.message);
  const ending = [
    exit && exitView(exit),
    claim && !claim.isAssumed && lineView("Claim", html`<b>${CLAIM_WORDS[claim.status]}</b>${words}`),
    result && !isLast && failuresView(result),
  ];
  return [stepsView(steps), html`<ol class="steps">${ending}</ol>`];
}

/** A long run shows its start, its end and what went wrong or wrote. Each stretch between those is folded. */
function stepsView(steps: readonly ShownStep[]): Content {
  const places = (test: (step: ShownStep) => boolean): number[] =>
    steps.flatMap((step, index) => (test(step) ? index : [])).slice(-MOST_NOTED);
  const noted = new Set([...places(wentWrong), ...places((step) => step.role === "call" && step.record !== undefined)]);
  const stretches: { isOpen: boolean; views: Markup[] }[] = [];
  for (const [index, step] of steps.entries()) {
    const isOpen = index < FIRST_STEPS || index >= steps.length - LAST_STEPS || noted.has(index);
    if (stretches.at(-1)?.isOpen !== isOpen) stretches.push({ isOpen, views: [] });
    stretches.at(-1)?.views.push(stepView(step));
  }
  return stretches.map(({ isOpen, views }) => {
    const list = html`<ol class="steps">${views}</ol>`;
    return isOpen || views.length < LEAST_FOLDED ? list : foldView(plural(views.length, "more step"), list);
  });
}

function wentWrong(step: ShownStep): boolean {
  if (step.role === "call") return step.failed;
  if (step.role === "turn") return step.status !== "pass";
  return step.role === "gap" || step.state !== undefined;
}

function stepView(step: ShownStep): Markup {
  if (step.role === "call") return callView(step);
  if (step.role === "turn") return turnView(step);
  if (step.role === "gap") return lineView("", html`<p class="small">${step.text}</p>`);
  const { role, text, state } = step;
  const badge = state && html`<span class="badge poor">${STATES[state]}</span>`;
  return lineView(SPEAKERS[role], html`<div class="said ${role}${state && " held"}">${badge}${wordsView(text)}</div>`);
}

function callView({ name, arguments: given, answer, failed, record }: ShownCall): Markup {
  const sent = given.map(
    ([field, value]) => html`<div class="pair"><small>${field}</small><div>${wordsView(value)}</div></div>`,
  );
  const reply =
    answer === undefined
      ? html`<small>${failed ? "It failed." : "The log has no answer."}</small>`
      : html`<small>${failed ? "Error" : "Answer"}</small><div>${wordsView(answer)}</div>`;
  const rows = typeof record === "string" ? html`<p>${record}</p>` : record?.map(rowView);
  return lineView(
    "Call",
    html`<div class="call${failed && " failed"}"><div class="code"><b>${name}</b>${sent}<div class="pair answer">${reply}</div></div>${rows && html`<div class="beside"><small>At the check, the record shows</small>${rows}</div>`}</div>`,
  );
}

function rowView({ row, change, fields }: RowAfterCall): Markup {
  const lines = fields.map(
    ({ field, value, expected }) =>
      html`<div>${field} is ${expected === undefined ? value : html`<mark>${value}</mark>, expected ${expected}`}</div>`,
  );
  return html`<div><strong>${row}</strong> ${change}${lines}</div>`;
}

function turnView({ turn, status, problems }: TurnEnd): Markup {
  const [words, tone] = TURNS[status];
  const notes = problems.map((problem) => html`<div class="small">${wordsView(problemText(problem))}</div>`);
  return lineView(`Turn ${turn}`, html`<b class="toned ${tone}">${words}</b>${notes}`);
}

function exitView({ code, stderr }: AgentExit): Markup {
  const ending = code === undefined ? "It was stopped before it ended." : `Exit code ${code}`;
  const printed = stderr.trim()
    ? html`<p class="small">The end of stderr</p><pre>${stripVTControlCharacters(stderr).trimEnd()}</pre>`
    : html`<p class="small">It wrote nothing to stderr.</p>`;
  return lineView("Process", html`<b class="toned bad">${ending}</b>${printed}`);
}

function failuresView(result: Result): Content {
  const unmet = everyCheck(result).filter(({ status }) => status !== "pass");
  return unmet.length > 0 && lineView("Checks", checksView(unmet));
}

function lineView(label: string, content: Content): Markup {
  return html`<li><span>${label}</span><div>${content}</div></li>`;
}
