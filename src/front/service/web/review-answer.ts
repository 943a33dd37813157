import type { Context, Handler } from "hono";
import { DonewhenError } from "../../../core/errors.ts";
import { type Content, html } from "../../../report/index.ts";
import { attemptsUsed, isSameWork, MAX_REASON, workToReview } from "../../../run/index.ts";
import type { Env } from "../api/callers.ts";
import { faultOf } from "../http.ts";
import { readRun, type ServedRun } from "../served-run.ts";
import { hasRole } from "../tokens.ts";
import { answerReview } from "../verdict-requests.ts";
import { openPage, type PageContent, type PageRequest, pageFor } from "./page.ts";
import { addressOf, choiceIn, REASON, type ReviewChoice, reasonField, type Typed } from "./review-form.ts";
import type { RunIndex } from "./run-index.ts";
import { readForm, requireProof, type Session, sessionOf, signIn } from "./session.ts";

const VERDICT_WAIT_MILLIS = 5000;

/** Takes the answer that was posted to a page. Whatever happens, each reason is either recorded or shown again. */
export function answering(
  index: RunIndex,
  render: (request: PageRequest, typed: Typed) => Promise<PageContent>,
): Handler<Env> {
  return openPage(async (context) => {
    const form = await readForm(context);
    const token = form.get("token")?.trim();
    const session = await (token === undefined ? sessionOf(context) : signIn(context, token)).catch(faultOf);
    if (session === undefined || "status" in session) return signInAgain(context, form, session);
    const reasons = reasonsIn(form);
    const outcome = await takeAnswer(context, session, form, reasons).catch((error: unknown) => {
      // For the request's line in the log.
      if (error instanceof Error) context.error = error;
      return faultOf(error);
    });
    const isRefused = "status" in outcome;
    if (!isRefused) reasons.delete(reasonField(outcome));
    if (!isRefused && reasons.size === 0) return context.redirect(addressOf(context.req.url, outcome.run), 303);
    const typed = { reasons, ...(isRefused ? { refusal: outcome.message } : { answered: outcome.run }) };
    return pageFor(index, context, session, async (request) => ({
      ...(await render(request, typed)),
      status: isRefused ? outcome.status : 200,
    }));
  });
}

async function takeAnswer(
  context: Context<Env>,
  session: Session,
  form: URLSearchParams,
  reasons: Typed["reasons"],
): Promise<ReviewChoice> {
  const { service } = context.var;
  const { caller } = session;
  // Another site knows a token no more than it knows a session's proof.
  if (!form.has("token")) requireProof(form, session);
  if (!hasRole(caller, "reviewer")) throw new DonewhenError("forbidden", "It takes a reviewer's token to answer.");
  const choice = choiceIn(form);
  if (choice === undefined) throw new DonewhenError("usage", "Choose Accept or Reject.");
  const { accepted, place, verdicts } = choice;
  const reason = reasons.get(reasonField(choice));
  if (!accepted && reason === undefined) throw new DonewhenError("usage", "Give a reason to reject.");
  const seen = await readRun(service.home.ledger, choice.run);
  const check = seen.verdicts[verdicts - 1]?.body.checks[place - 1];
  if (check?.question === undefined) throw new DonewhenError("unknown_check", `${seen.id} has no such review.`);
  const review = { check: check.name, accepted, reason, by: caller.name ?? caller.id };
  await answerReview(service, seen.id, review, { millis: VERDICT_WAIT_MILLIS }, (run) => isNew(run, choice, review));
  return choice;
}

/**
 * False for the same answer sent again, as by a double click. It throws where the run has moved on, since two people may
 * have it on their screens and the second must not overrule the first unawares.
 */
function isNew(run: ServedRun, choice: ReviewChoice, review: { check: string; by: string; reason?: string }): boolean {
  const shownAt = run.entries.filter(({ kind }) => kind === "verdict")[choice.verdicts - 1]?.seq ?? 0;
  const before = run.entries.filter(({ kind, seq }) => kind === "review" && seq < shownAt).length;
  const isThis = ({ body }: ServedRun["reviews"][number]): boolean => body.check === review.check;
  const since = run.reviews.slice(before).findLast(isThis)?.body;
  if (since?.by === review.by && since.accepted === choice.accepted && since.reason === review.reason) return false;
  if (choice.claims !== run.claims.length)
    throw new DonewhenError("claim_pending", `${run.id} has a newer claim than the one you saw. Look at it first.`);
  const latest = workToReview(run.verdicts);
  const earlier = run.reviews.findLast((answer) => isThis(answer) && answer.body.attempt === attemptsUsed(run));
  // If the record changed after an acceptance, the check is pending again and may be answered again.
  const isAskedAgain =
    since === undefined && latest?.checks.some(({ name, status }) => name === review.check && status === "pending");
  if (!isSameWork(run.verdicts[choice.verdicts - 1]?.body, latest))
    throw new DonewhenError("claim_pending", `The record of ${run.id} has changed since you saw it. Look at it again.`);
  if (earlier === undefined || isAskedAgain) return true;
  const { by = "The owner", accepted } = earlier.body;
  const message = `${by} has ${accepted ? "accepted" : "rejected"} this already, and that answer stands.`;
  throw new DonewhenError("run_closed", message);
}

function reasonsIn(form: URLSearchParams): Map<string, string> {
  const typed = [...form].map(
    ([name, text]) => [name, text.replaceAll("\r\n", "\n").trim().slice(0, MAX_REASON)] as const,
  );
  return new Map(typed.filter(([name, text]) => name.startsWith(REASON) && text !== ""));
}

/** Carries the answer and every reason through a new sign-in. */
function signInAgain(
  context: Context<Env>,
  form: URLSearchParams,
  fault?: { status: number; message: string },
): PageContent {
  const choice = choiceIn(form);
  const reasons = [...reasonsIn(form)].map(
    ([field, reason]): Content =>
      html`<label>Your reason for ${field.split(":")[1]} <textarea name="${field}" rows="3" maxlength="${MAX_REASON}">${reason}</textarea></label>`,
  );
  const body = html`<form class="panel narrow" method="post" action="${addressOf(context.req.url)}"><h1>Sign in</h1>
    <p class="notice ${fault ? "bad" : "poor"}" role="alert">${fault?.message ?? `Your session has ended, so your answer${choice ? ` on ${choice.run}` : ""} is not recorded yet.`}</p>
    <input type="hidden" name="answer" value="${form.get("answer")}">${reasons}
    <label>Token <input name="token" type="password" autocomplete="current-password" required autofocus></label>
    <button class="primary">Sign in${choice && ` and ${choice.accepted ? "accept" : "reject"}`}</button></form>`;
  return { title: "Sign in", body, status: fault?.status ?? 401 };
}
