import { setImmediate as breathe } from "node:timers/promises";
import { DonewhenError } from "../../../core/errors.ts";
import { recordOfRun } from "../../../eval/index.ts";
import {
  csvText,
  detailedRecord,
  html,
  IN_A_LIST,
  type Markup,
  momentText,
  plural,
  printableLines,
  RUN_REPAIR_COLUMNS,
  repairLines,
  runRepairs,
  runView,
} from "../../../report/index.ts";
import { readRun, type ServedRun } from "../served-run.ts";
import { link, type PageContent, type PageRequest } from "./page.ts";
import { pageOf } from "./paging.ts";
import { filterIn, filterView, matching, RUN_FIELDS } from "./run-filter.ts";
import { isFinding } from "./run-index.ts";
import { paramsText, runBadges } from "./run-parts.ts";

const FINDINGS_PER_PAGE = 200;

/** The runs of a list that are not simply done, each whole, to read through or to print. */
export async function findingsPage(request: PageRequest): Promise<PageContent> {
  const { context, listing } = request;
  const filter = filterIn(context.req.query(), "all");
  const found = matching(listing.runs, filter).filter(isFinding);
  const { runs, pager } = await pageOf(request, found, { size: FINDINGS_PER_PAGE, query: filter });
  const panels: Markup[] = [];
  for (const run of runs) {
    panels.push(await findingView(request, run));
    // Claims and gates are served by this process too.
    await breathe();
  }
  const body = html`<header class="title"><div><h1>Findings</h1><p class="facts">${plural(found.length, "run")} with a finding, newest first.</p></div>
    ${found.length > 0 && html`<a class="button" href="${link("/findings.csv", filter)}" download>Download the findings</a>`}</header>
    ${filterView("/findings", RUN_FIELDS, filter, listing.runs)}${pager}
    ${found.length === 0 && html`<p class="panel empty">No run here has a finding. <a href="${link("/runs", filter)}">Show the runs</a></p>`}${panels}${pager}`;
  return { title: "Findings", section: "/runs", body };
}

async function findingView({ service }: PageRequest, run: ServedRun): Promise<Markup> {
  const { id, seal, served } = run;
  const record = await detailedRecord(service.home, run, recordOfRun(run), IN_A_LIST);
  return html`<section class="panel alone"><div class="heading"><h2>${runBadges(run)} <a href="/runs/${id}">${seal.body.name}</a> <small>${paramsText(run)}</small></h2>
    <small>${[served?.agent, momentText(seal.at)].filter(Boolean).join(" · ")}</small></div>${runView(record)}</section>`;
}

/** Streamed, so that it holds every finding however many there are. */
export async function findingsDownload({ context, service, listing }: PageRequest): Promise<Response> {
  if (!listing.isComplete)
    throw new DonewhenError("unavailable", "The download would lack older runs. Try again shortly.");
  const found = matching(listing.runs, filterIn(context.req.query(), "all")).filter(isFinding);
  async function* lines(): AsyncGenerator<Buffer> {
    // Excel reads a file as UTF-8 only after a byte order mark.
    yield Buffer.from(`\ufeff${csvText(RUN_REPAIR_COLUMNS, [])}`);
    for (const { id } of found) {
      const run = await readRun(service.home.ledger, id);
      const brief = recordOfRun(run);
      const isCut = brief.result?.checks.some(({ more }) => more);
      const record = isCut ? await detailedRecord(service.home, run, brief, IN_A_LIST) : brief;
      yield Buffer.from(printableLines(repairLines(runRepairs(record), RUN_REPAIR_COLUMNS)));
      await breathe();
    }
  }
  return context.body(ReadableStream.from(lines()), 200, {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": 'attachment; filename="findings.csv"',
  });
}
