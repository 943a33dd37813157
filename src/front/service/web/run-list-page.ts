import { recordOfRun } from "../../../eval/index.ts";
import {
  type Content,
  gistOf,
  gistView,
  html,
  type Markup,
  momentText,
  plural,
  repairText,
  runRepairs,
} from "../../../report/index.ts";
import type { ServedRun } from "../served-run.ts";
import { firstRunView } from "./first-run.ts";
import { link, type PageContent, type PageRequest } from "./page.ts";
import { pageOf } from "./paging.ts";
import { filterIn, filterView, matching, RUN_FIELDS } from "./run-filter.ts";
import { isFinding } from "./run-index.ts";
import { paramsText, runBadges } from "./run-parts.ts";

const RUNS_PER_PAGE = 50;

export async function runListPage(request: PageRequest): Promise<PageContent> {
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
    <span><b>${seal.body.name}</b> <small>${paramsText(run)}</small>${gistView(result ? gistOf(result) : seal.body.task)}</span>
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
