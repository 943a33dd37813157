import { recordOfRun } from "../../../eval/index.ts";
import {
  type Content,
  detailedRecord,
  html,
  IN_A_LIST,
  type Markup,
  momentText,
  plural,
  repairText,
  runRepairs,
  runView,
} from "../../../report/index.ts";
import type { ServedRun } from "../served-run.ts";
import { isFinding } from "./findings-page.ts";
import { firstRunView } from "./first-run.ts";
import { link, type PageContent, type PageRequest } from "./page.ts";
import { pageOf } from "./paging.ts";
import { answeredView, NOTHING_TYPED, openQuestions, questionsView, reviewForm, type Typed } from "./review-form.ts";
import { filterIn, filterView, matching, RUN_FIELDS } from "./run-filter.ts";
import { isWaiting } from "./run-index.ts";
import { gistOf, paramsText, runBadges } from "./run-parts.ts";

const RUNS_PER_PAGE = 50;

const REVIEWS_PER_PAGE = 10;
// In characters of HTML.
const LARGEST_IN_LIST = 500_000;

export async function runsPage(request: PageRequest): Promise<PageContent> {
  const { context, listing, session } = request;
  if (listing.runs.length === 0 && listing.isComplete)
    return { title: "Runs", section: "/runs", body: html`<header><h1>Runs</h1></header>${firstRunView(session)}` };
  const filter = filterIn(context.req.query(), "all");
  const found = matching(listing.runs, filter);
  const findings = found.filter(isFinding).length;
  const { runs, pager } = await pageOf(request, found, { size: RUNS_PER_PAGE, query: filter });
  const whole = link("/findings", filter);
  const body = html`<header class="title"><div><h1>Runs</h1><p class="facts">${plural(found.length, "run")}, newest first.</p></div>
    ${findings > 0 && html`<a class="button" href="${whole}">Read or print ${plural(findings, "finding")}</a>`}</header>
    ${filterView("/runs", RUN_FIELDS, filter, listing.runs)}
    ${pager && findings > 0 && html`<p class="print-only">This is one page of the list. For all ${plural(findings, "finding")}, print ${session.origin}${whole}</p>`}
    ${runs.length === 0 ? html`<p class="panel empty">No run matches. <a href="/runs">Show all</a></p>` : html`<ol class="panel lines">${runs.map(lineView)}</ol>`}${pager}`;
  return { title: "Runs", section: "/runs", body };
}

function lineView(run: ServedRun): Markup {
  const { id, seal, served, standing } = run;
  const result = standing?.body;
  const attempt = result && result.attempt > 1 && `attempt ${result.attempt}`;
  return html`<li><a href="/runs/${id}">${runBadges(run)}
    <span><b>${seal.body.name}</b> <small>${paramsText(run)}</small><span class="gist">${gistOf(run)}</span></span>
    <small class="when"><span>${[served?.agent, attempt].filter(Boolean).join(" · ")}</span> <time datetime="${seal.at}">${momentText(seal.at)}</time></small></a>${printedView(run)}</li>`;
}

/** On paper nothing can be opened, so a finding is written out under its line. */
function printedView(run: ServedRun): Content {
  const record = recordOfRun(run);
  const repairs = runRepairs(record);
  const words = record.result?.message;
  return (
    repairs.length > 0 &&
    html`<div class="print-only">${words && html`<p class="words">The agent said: “${words}”</p>`}${repairs.map((repair) => html`<p>${repairText(repair)}</p>`)}<small>${run.id}</small></div>`
  );
}

export async function reviewsPage(request: PageRequest, typed = NOTHING_TYPED): Promise<PageContent> {
  const { context, listing } = request;
  const { contract, agent } = filterIn(context.req.query(), "all");
  const query = { contract, agent };
  const waiting = listing.runs.filter(isWaiting);
  const filter = { ...query, period: "all" } as const;
  const { runs, pager } = await pageOf(request, matching(waiting, filter).reverse(), {
    size: REVIEWS_PER_PAGE,
    isOldestFirst: true,
    query,
  });
  const panels = await Promise.all(runs.map((run) => waitingView(request, run, typed)));
  const body = html`${await answeredView(
    request,
    typed,
    panels.flatMap(({ asked }) => asked ?? []),
  )}
    <header><h1>Reviews</h1><p class="facts">Runs whose gate waits for a person, oldest first.</p></header>
    ${waiting.length > 0 && filterView("/reviews", ["agent", "contract"], filter, waiting)}
    ${runs.length === 0 && html`<p class="panel empty">Nothing ${waiting.length > 0 && "that matches "}is waiting for a review.</p>`}
    ${
      runs.length > 0 &&
      reviewForm(
        request,
        panels.map(({ view }) => view),
      )
    }${pager}`;
  return { title: "Reviews", section: "/reviews", body };
}

/** `asked` is the run, if its questions are on this page. */
async function waitingView(
  request: PageRequest,
  run: ServedRun,
  typed: Typed,
): Promise<{ view: Markup; asked?: ServedRun }> {
  const { id, seal, served, verdicts } = run;
  const facts = [served?.agent, `waiting since ${momentText(verdicts.at(-1)?.at ?? seal.at)}`].filter(Boolean);
  const panel = (work: Content): Markup => html`<section class="panel waiting alone" id="${id}"><div class="heading">
    <h2><a href="/runs/${id}">${seal.body.name}</a> <small>${paramsText(run)}</small></h2><small>${facts.join(" · ")}</small></div>${work}</section>`;
  if (openQuestions(run).length === 0) return { view: panel(html`<p class="small">It is being judged again.</p>`) };
  const record = await detailedRecord(request.service.home, run, recordOfRun(run), IN_A_LIST);
  const work = runView(record);
  if (work.text.length > LARGEST_IN_LIST)
    return {
      view: panel(
        html`<p>It changed too much to show in this list. <a href="/runs/${id}">Review it on its own page</a>.</p>`,
      ),
    };
  return { view: panel([work, questionsView(request, run, record, typed)]), asked: run };
}
