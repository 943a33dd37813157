import { recordOfRun } from "../../../eval/index.ts";
import {
  type Content,
  detailedRecord,
  html,
  IN_A_LIST,
  type Markup,
  momentText,
  runView,
} from "../../../report/index.ts";
import type { ServedRun } from "../served-run.ts";
import type { PageContent, PageRequest } from "./page.ts";
import { pageOf } from "./paging.ts";
import { answeredView, NOTHING_TYPED, openQuestions, questionsView, reviewForm, type Typed } from "./review-form.ts";
import { filterIn, filterView, matching } from "./run-filter.ts";
import { isWaiting } from "./run-index.ts";
import { paramsText } from "./run-parts.ts";

const REVIEWS_PER_PAGE = 10;
// In characters of HTML.
const LARGEST_IN_LIST = 500_000;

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
