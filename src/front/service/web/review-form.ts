import { type Content, type DetailedRecord, html, type Markup, unshownRows } from "../../../report/index.ts";
import { lastOf, MAX_REASON } from "../../../run/index.ts";
import { gateOf, readRun, type ServedRun } from "../served-run.ts";
import { hasRole } from "../tokens.ts";
import { type PageRequest, proofField } from "./page.ts";

/** What a page that answers a form must keep of it. */
export interface Typed {
  /** The reasons that are not recorded yet, by the name of their field. */
  readonly reasons: ReadonlyMap<string, string>;
  /** The run whose answer was taken. */
  readonly answered?: string;
  /** Why it was not. */
  readonly refusal?: string;
}

/** What a button sends: the answer, and the state of the run that the person saw. */
export interface ReviewChoice {
  readonly accepted: boolean;
  readonly run: string;
  /** The check's number from 1, because a browser may alter a name's line breaks or characters. */
  readonly place: number;
  readonly claims: number;
  readonly verdicts: number;
}

export const REASON = "reason:";
export const NOTHING_TYPED: Typed = { reasons: new Map() };

const NOTICES = {
  done: ["good", "is done, and its gate is open."],
  not_done: ["poor", "is not done, and its gate stays shut."],
  needs_review: ["plain", "still needs a review."],
  unknown: [
    "poor",
    "could not be read again, so its gate stays shut. Your answer is kept, and is judged once its source is back.",
  ],
  judging: ["plain", "is being judged again. Your answer is kept."],
} as const;

/**
 * All of a page's questions are one form, so that answering one sends what was typed for the others too. It posts to the
 * page itself, which can then show that again.
 */
export function reviewForm({ context, session }: PageRequest, questions: Content): Markup {
  return html`<form class="reviews" method="post" action="${addressOf(context.req.url)}">${proofField(session)}${questions}</form>`;
}

/** A page's own address, less the notice of an earlier answer. */
export function addressOf(url: string, answered?: string): string {
  const { pathname, searchParams } = new URL(url);
  searchParams.delete("answered");
  if (answered !== undefined) searchParams.set("answered", answered);
  return searchParams.size > 0 ? `${pathname}?${searchParams}` : pathname;
}

/** Each question of a run that waits for an answer. */
export function questionsView({ session }: PageRequest, run: ServedRun, record: DetailedRecord, typed: Typed): Content {
  const unshown = record.result && unshownRows(record.result, record.details);
  return openQuestions(run).map(({ place, question }) => {
    const asked = html`<h3 class="words">${question}</h3>`;
    const instead = !hasRole(session.caller, "reviewer")
      ? "It takes a reviewer's token to answer."
      : run.served === undefined &&
        `It was sealed on the command line. Answer with: donewhen review ${run.id} ${place} --accept`;
    if (instead) return html`<div class="review">${asked}<p class="small">${instead}</p></div>`;
    const field = reasonField({ run: run.id, place });
    const seen = [run.id, place, run.claims.length, run.verdicts.length].join(":");
    return html`<div class="review" role="group" aria-label="${question}">${asked}
      ${unshown && html`<p class="notice poor">${unshown} To accept what this page cannot show, use: donewhen review ${run.id} ${place} --accept</p>`}
      <label>Reason, needed to reject <textarea name="${field}" rows="2" maxlength="${MAX_REASON}">${typed.reasons.get(field)}</textarea></label>
      <div>${!unshown && html`<button class="primary" name="answer" value="accept:${seen}">Accept</button>`}
      <button class="danger" name="answer" value="reject:${seen}">Reject</button></div></div>`;
  });
}

export function choiceIn(form: URLSearchParams): ReviewChoice | undefined {
  const [, answer, run, ...numbers] =
    /^(accept|reject):([\w-]+):(\d+):(\d+):(\d+)$/.exec(form.get("answer") ?? "") ?? [];
  const [place = 0, claims = 0, verdicts = 0] = numbers.map(Number);
  return run === undefined ? undefined : { accepted: answer === "accept", run, place, claims, verdicts };
}

export function reasonField({ run, place }: Pick<ReviewChoice, "run" | "place">): string {
  return `${REASON}${run}:${place}`;
}

/** What became of the last answer, and each typed reason that has no field among the questions of `asked`. */
export async function answeredView(request: PageRequest, typed: Typed, asked: readonly ServedRun[]): Promise<Content> {
  const { context, service, session } = request;
  const id = typed.answered ?? context.req.query("answered");
  const gate = id === undefined ? undefined : gateOf(await readRun(service.home.ledger, id));
  const [tone, notice] = NOTICES[gate?.verdict ?? "judging"];
  const fields = (hasRole(session.caller, "reviewer") ? asked : []).flatMap((run) =>
    openQuestions(run).map(({ place }) => reasonField({ run: run.id, place })),
  );
  const homeless = [...typed.reasons].filter(([field]) => !fields.includes(field));
  return [
    typed.refusal && html`<p class="notice bad" role="alert">${typed.refusal}</p>`,
    gate && html`<p class="notice ${tone}" role="status"><a href="/runs/${id}">${id}</a> ${notice}</p>`,
    homeless.map(
      ([field, reason]) =>
        html`<div class="notice plain unsent">What you typed for ${field.split(":")[1]} was not recorded, and its question is not on this page now:<blockquote class="words">${reason}</blockquote></div>`,
    ),
  ];
}

/** One stays open while the answer to another is being judged. */
export function openQuestions({ standing, entries, pruned }: ServedRun): { place: number; question: string }[] {
  const since = entries.slice(lastOf(entries, "verdict"));
  if (standing?.body.verdict !== "needs_review" || pruned || since.some(({ kind }) => kind === "claim")) return [];
  const answered = since.flatMap(({ kind, body }) => (kind === "review" ? JSON.parse(body).check : []));
  return standing.body.checks.flatMap(({ name, status, question }, index) =>
    status === "pending" && !answered.includes(name) ? { place: index + 1, question: question || name } : [],
  );
}
