import { DonewhenError } from "../../../core/errors.ts";
import { recordOfRun } from "../../../eval/index.ts";
import { type Content, count, html, type Markup, momentText, plural, runView } from "../../../report/index.ts";
import { phaseOf, readRun, type ServedRun } from "../served-run.ts";
import { link, type PageContent, type PageRequest, type UrlQuery } from "./page.ts";
import { answeredView, reviewForms } from "./review-form.ts";
import { filterIn, filterView, matching } from "./run-filter.ts";
import { type IndexedRun, isWaiting } from "./run-index.ts";
import { fullTextsView, gistOf, outcomeBadge, paramsText } from "./run-parts.ts";

const RUNS_PER_PAGE = 50;

const REVIEWS_PER_PAGE = 10;

interface ListPaging {
  readonly size: number;
  readonly isOldestFirst?: boolean;
  readonly query: UrlQuery;
}

export async function runsPage(request: PageRequest): Promise<PageContent> {
  const { context, listing } = request;
  const filter = filterIn(context.req.query(), "all");
  const found = matching(listing.runs, filter);
  const { runs, pager } = await pageOf(request, found, { size: RUNS_PER_PAGE, query: filter });
  const none =
    listing.runs.length === 0 ? "There are no runs yet." : html`No run matches. <a href="/runs">Show all</a>`;
  const body = html`<header><h1>Runs</h1><p class="facts">${plural(found.length, "run")}, newest first.</p></header>
    ${filterView("/runs", ["result", "agent", "contract", "period", "search"], filter, listing.runs)}
    ${runs.length === 0 ? html`<p class="panel empty">${none}</p>` : html`<ol class="panel lines">${runs.map(lineView)}</ol>`}${pager}`;
  return { title: "Runs", section: "/runs", body };
}

function lineView(run: ServedRun): Markup {
  const { id, seal, served, standing } = run;
  const result = standing?.body;
  const attempt = result && result.attempt > 1 && `attempt ${result.attempt}`;
  return html`<li><a href="/runs/${id}">${outcomeBadge(result)}
    <span><b>${seal.body.name}</b> <small>${paramsText(run)}</small><span class="gist">${gistOf(run)}</span></span>
    <small class="when"><span>${[served?.agent, attempt].filter(Boolean).join(" · ")}</span> <time datetime="${seal.at}">${momentText(seal.at)}</time></small></a></li>`;
}

export async function reviewsPage(request: PageRequest): Promise<PageContent> {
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
  const back = link("/reviews", { ...query, at: context.req.query("at") });
  const body = html`${await answeredView(request)}
    <header><h1>Reviews</h1><p class="facts">Runs whose gate waits for a person, oldest first.</p></header>
    ${waiting.length > 0 && filterView("/reviews", ["agent", "contract"], filter, waiting)}
    ${runs.length === 0 && html`<p class="panel empty">Nothing ${waiting.length > 0 && "that matches "}is waiting for a review.</p>`}
    ${await Promise.all(runs.map((run) => waitingView(request, run, back)))}${pager}`;
  return { title: "Reviews", section: "/reviews", body };
}

async function waitingView({ service, session }: PageRequest, run: ServedRun, back: string): Promise<Markup> {
  const { id, seal, served, verdicts } = run;
  const facts = [served?.agent, `waiting since ${momentText(verdicts.at(-1)?.at ?? seal.at)}`].filter(Boolean);
  const work =
    phaseOf(run) === "in_review"
      ? [runView(recordOfRun(run)), await fullTextsView(service.home.ledger, run), reviewForms(session, run, back)]
      : html`<p class="small">It is being judged again.</p>`;
  return html`<section class="panel waiting" id="${id}"><div class="heading">
    <h2><a href="/runs/${id}">${seal.body.name}</a> <small>${paramsText(run)}</small></h2><small>${facts.join(" · ")}</small></div>${work}</section>`;
}

/** Cuts one page out of a list. `?at=` names the first run and not an offset, so new runs do not shift the pages. */
async function pageOf(
  { context, service }: PageRequest,
  all: readonly IndexedRun[],
  { size, isOldestFirst, query }: ListPaging,
): Promise<{ runs: ServedRun[]; pager: Content }> {
  const at = context.req.query("at");
  if (at !== undefined && !/^\d+$/.test(at)) throw new DonewhenError("usage", `There is no page "${at}".`);
  const found = at === undefined ? 0 : all.findIndex(({ seq }) => (isOldestFirst ? seq >= +at : seq <= +at));
  const start = found < 0 ? Math.max(0, all.length - size) : found;
  const runs = await Promise.all(all.slice(start, start + size).map(({ id }) => readRun(service.home.ledger, id)));

  const to = (place: number): string =>
    link(context.req.path, { ...query, at: place > 0 ? all[place]?.seq : undefined });
  const [back, on] = isOldestFirst ? ["Older", "Newer"] : ["Newer", "Older"];
  const pager = html`<nav class="pager" aria-label="Pages"><small>${count(start + 1)} to ${count(start + runs.length)} of ${count(all.length)}</small>
    ${start > 0 && html`<a class="button" rel="prev" href="${to(start - size)}">${back}</a>`}
    ${start + size < all.length && html`<a class="button" rel="next" href="${to(start + size)}">${on}</a>`}</nav>`;
  return { runs, pager: runs.length < all.length && pager };
}
