import { DonewhenError } from "../../../core/errors.ts";
import { recordOfRun } from "../../../eval/index.ts";
import {
  type Content,
  count,
  detailedRecord,
  html,
  IN_A_LIST,
  type Markup,
  momentText,
  plural,
  runView,
} from "../../../report/index.ts";
import { readRun, type ServedRun } from "../served-run.ts";
import { link, type PageContent, type PageRequest, type UrlQuery } from "./page.ts";
import { answeredView, NOTHING_TYPED, openQuestions, questionsView, reviewForm, type Typed } from "./review-form.ts";
import { filterIn, filterView, matching } from "./run-filter.ts";
import { type IndexedRun, isWaiting } from "./run-index.ts";
import { gistOf, paramsText, runBadges } from "./run-parts.ts";

const RUNS_PER_PAGE = 50;

const REVIEWS_PER_PAGE = 10;
// In characters of HTML.
const LARGEST_IN_LIST = 500_000;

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
  return html`<li><a href="/runs/${id}">${runBadges(run)}
    <span><b>${seal.body.name}</b> <small>${paramsText(run)}</small><span class="gist">${gistOf(run)}</span></span>
    <small class="when"><span>${[served?.agent, attempt].filter(Boolean).join(" · ")}</span> <time datetime="${seal.at}">${momentText(seal.at)}</time></small></a></li>`;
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
