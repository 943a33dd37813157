import { recordOfRun } from "../../../eval/index.ts";
import {
  CLAIM_WORDS,
  type Content,
  count,
  detailedRecord,
  html,
  type Markup,
  momentText,
  ON_ITS_OWN,
  problemText,
  publicKeysText,
  runView,
  termView,
  verifyCommand,
  verifyView,
} from "../../../report/index.ts";
import {
  exportReceipt,
  isReopened,
  type Phase,
  type RecordedClaim,
  type RecordedReview,
  type TurnEnd,
} from "../../../run/index.ts";
import type { Entry } from "../../../store/index.ts";
import type { WebhookDelivery } from "../entries.ts";
import { awaitsSource, phaseOf, readRun, type ServedRun } from "../served-run.ts";
import { link, type PageContent, type PageRequest } from "./page.ts";
import { answeredView, NOTHING_TYPED, questionsView, reviewForm } from "./review-form.ts";
import { shownName } from "./run-index.ts";
import { outcomeBadge, paramsText, runBadges } from "./run-parts.ts";

const MAX_EVENTS = 100;

const PHASES: Record<Phase, string | undefined> = {
  working: "The agent may still claim, so this can change.",
  judging: "A new verdict is on its way. Load the page again to see it.",
  in_review: undefined,
  unreadable: "The record could not be read. The gate stays shut until a check can read it.",
  holding: "It is being checked again until holds_for is over, and is withdrawn if it drifts.",
  closed: undefined,
};

const AWAITS_SOURCE = "The record could not be read. The review is kept, and is judged once the source is back.";
const REOPENED = "The conversation has gone on since its last verdict. The gate stays shut until it is checked again.";

export async function runPage(request: PageRequest, typed = NOTHING_TYPED): Promise<PageContent> {
  const run = await runOf(request);
  const { id, seal, served } = run;
  const { name } = seal.body;
  const agent =
    served?.agent &&
    html`<span>Agent <a href="${link("/runs", { agent: shownName(served.agent) })}">${served.agent}</a></span>`;
  const record = await detailedRecord(request.service.home, run, recordOfRun(run), ON_ITS_OWN);
  const work = html`<section class="panel alone">${runView(record)}${questionsView(request, run, record, typed)}</section>`;
  const files = html`Download this run's <a href="/runs/${id}/receipt" download>receipt</a> and the service's <a href="/key.pem" download>public key</a>.`;
  const body = html`${await answeredView(request, typed, [run])}<header class="title"><div><h1>${name} ${runBadges(run)}</h1>
    <p class="facts"><span>${paramsText(run)}</span>${agent}<span>${served && `Version ${served.version}`}</span><span>Sealed ${momentText(seal.at)}</span></p></div>
    <a class="button" href="/runs/${id}/receipt" download>Download ${run.verdicts.length > 0 ? "receipt" : "the seal's receipt"}</a></header>
    ${noticesView(run)}${reviewForm(request, work)}
    <section class="panel"><h2>History</h2>${historyView(run)}</section>
    <section class="panel"><h2>Verify the ${termView("receipt", "receipt")}</h2>${verifyView(files, [verifyCommand(id)])}</section>`;
  return { title: `${name} ${id}`, section: "/runs", body };
}

export async function receiptDownload(request: PageRequest): Promise<Response> {
  const { context, service } = request;
  const { id } = await runOf(request);
  const given = context.req.query("verdict");
  const verdict = given === undefined ? undefined : Number(given);
  const envelope = await exportReceipt(service.home.ledger, id, { verdict });
  const name = `${id}${verdict === undefined ? "" : `-${verdict}`}.receipt.json`;
  return context.json(envelope, 200, { "content-disposition": `attachment; filename="${name}"` });
}

/** Every key that the service has signed with, so that an old receipt verifies too. */
export async function keyDownload({ context, service }: PageRequest): Promise<Response> {
  const headers = { "content-type": "application/x-pem-file", "content-disposition": 'attachment; filename="key.pem"' };
  return context.body(publicKeysText(service.home), 200, headers);
}

function runOf({ context, service }: PageRequest): Promise<ServedRun> {
  return readRun(service.home.ledger, context.req.param("id") ?? "");
}

function noticesView(run: ServedRun): Content {
  const phase = phaseOf(run);
  const state =
    run.served &&
    (awaitsSource(run) ? AWAITS_SOURCE : phase === "working" && isReopened(run) ? REOPENED : PHASES[phase]);
  const warnings = (run.served?.warnings ?? []).map((warning) => html`<p class="notice poor">${warning}</p>`);
  return [state && html`<p class="notice plain">${state}</p>`, warnings];
}

/** What happened to a run, oldest first, with the receipt of each verdict. */
function historyView({ id, entries }: ServedRun): Markup {
  const verdicts = entries.filter(({ kind }) => kind === "verdict");
  const events = entries.flatMap((entry) => {
    const what = eventView(entry, `/runs/${id}/receipt?verdict=${verdicts.indexOf(entry) + 1}`);
    const time = html`<time datetime="${entry.at}">${entry.at.slice(0, 19).replace("T", " ")} UTC</time>`;
    return what ? html`<li>${time}<div>${what}</div></li>` : [];
  });
  return html`${events.length > MAX_EVENTS && html`<p class="small">The last ${MAX_EVENTS} of ${count(events.length)} events.</p>`}
    <ol class="history">${events.slice(-MAX_EVENTS)}</ol>`;
}

function eventView({ kind, body }: Entry, receipt: string): Content {
  const words = (text: string | undefined): Content => text && html`<p class="words small">${text}</p>`;
  switch (kind) {
    case "seal":
      return "Sealed";
    case "claim": {
      // Its words are in the run's steps, where they are masked.
      const { by, status }: RecordedClaim = JSON.parse(body);
      return html`${by === "agent" ? "The agent claimed" : "The owner checked the claim"}: <b>${CLAIM_WORDS[status]}</b>`;
    }
    case "review": {
      const { by = "The owner", accepted, check, reason }: RecordedReview = JSON.parse(body);
      return html`${by} <b>${accepted ? "accepted" : "rejected"}</b>: ${check}${words(reason)}`;
    }
    case "turn_result": {
      const { turn, status, problems }: TurnEnd = JSON.parse(body);
      return html`Turn ${turn}: <b>${status}</b>${problems.map((problem) => words(problemText(problem)))}`;
    }
    case "verdict":
      return html`${outcomeBadge(JSON.parse(body))} <a href="${receipt}" download>Receipt</a>`;
    case "delivery": {
      const { target, outcome, detail }: WebhookDelivery = JSON.parse(body);
      return html`Webhook ${target + 1} ${outcome} <small>${detail}</small>`;
    }
    default:
      return kind === "prune" && "The state before was pruned";
  }
}
