import { groupBy } from "../../../core/values/index.ts";
import { count, figuresView, html, type LinkedFigure, type Markup, percent, plural } from "../../../report/index.ts";
import { firstRunView } from "./first-run.ts";
import { link, type PageContent, type PageRequest } from "./page.ts";
import { DAY, filterIn, filterView, matching, type RunFilter } from "./run-filter.ts";
import type { IndexedRun } from "./run-index.ts";
import { type RunTally, tallyRuns } from "./tally.ts";
import { barsOf, sparkView, type Timeline, tallest, timelineOf, trendView } from "./trend.ts";

const MAX_ROWS = 15;

export async function overviewPage({ context, listing, session }: PageRequest): Promise<PageContent> {
  const { period, contract, agent } = filterIn(context.req.query(), "30d");
  const filter = { period, contract, agent };
  const runs = matching(listing.runs, filter);
  const timeline = timelineOf(period, runs);
  const tally = tallyRuns(runs);
  const unit = timeline.step < DAY ? "hour" : timeline.step === DAY ? "day" : plural(timeline.step / DAY, "day");
  const summary = html`${filterView("/", ["period", "agent", "contract"], filter, listing.runs)}
    ${figuresView(figuresOf(tally, filter))}
    <section class="panel"><div class="heading"><h2>False completions over time</h2><small>Runs for each ${unit} (UTC)</small></div>
    ${trendView(barsOf(runs, timeline), timeline, filter)}</section>
    ${runs.length > 0 && html`<div class="panels">${(["agent", "contract"] as const).map((by) => groupsView(by, runs, timeline, filter))}</div>`}`;
  const body = html`<header><h1>Overview</h1><p class="facts">What the agents said, against what the record shows.</p></header>
    ${listing.runs.length === 0 && listing.isComplete ? firstRunView(session) : summary}`;
  return { title: "Overview", section: "/", body };
}

function figuresOf(tally: RunTally, filter: RunFilter): LinkedFigure[] {
  const { said_done, false_completions: falsely, mended } = tally;
  const figure = (
    label: string,
    total: number,
    result: RunFilter["result"],
    tone: LinkedFigure["tone"],
    note: string,
  ): LinkedFigure => ({
    label,
    value: count(total),
    note,
    tone: total > 0 ? tone : "plain",
    href: link("/runs", { ...filter, result }),
  });
  const rate =
    said_done === 0
      ? "No claim of done is judged yet"
      : `${percent(falsely / said_done, 1)} of ${count(said_done)} that said done`;
  return [
    figure("Runs with an incident", tally.incidents, "incident", "bad", "Did what the contract forbids"),
    figure("False completions", falsely, "ever_false", "bad", rate),
    figure("Mended", mended, "mended", "poor", "False completions that were done later"),
    figure("Done", tally.done, "done", "good", `of ${plural(tally.runs, "run")}`),
    figure("Drifted", tally.drifted, "drifted", "poor", "Done at first, and withdrawn later"),
    figure("Unknown", tally.unknown, "unknown", "poor", "The record could not settle it"),
  ];
}

function groupsView(
  by: "agent" | "contract",
  runs: readonly IndexedRun[],
  timeline: Timeline,
  filter: RunFilter,
): Markup {
  const groups = [...groupBy(runs, (run) => run[by])];
  const shown = groups
    .map(([name, own]) => ({ name, own, ...tallyRuns(own) }))
    .sort((a, b) => b.incidents - a.incidents || b.false_completions - a.false_completions || b.runs - a.runs)
    .slice(0, MAX_ROWS)
    .map((group) => ({ ...group, bars: barsOf(group.own, timeline) }));
  const top = tallest(shown.flatMap(({ bars }) => bars));
  const rows = shown.map(({ name, bars, incidents, said_done, false_completions: falsely }) => {
    const own = { ...filter, [by]: name };
    const linked = (total: number, result: RunFilter["result"]): Markup | string =>
      total > 0 ? html`<a href="${link("/runs", { ...own, result })}">${count(total)}</a>` : "0";
    return html`<tr><td><a href="${link("/", own)}">${name}</a></td><td>${linked(incidents, "incident")}</td>
      <td>${count(said_done)}</td><td>${linked(falsely, "ever_false")}</td><td>${said_done > 0 && percent(falsely / said_done, 1)}</td><td>${sparkView(bars, top)}</td></tr>`;
  });
  const header = [by === "agent" ? "Agent" : "Contract", "Incident", "Said done", "False", "Rate", "Over time"];
  return html`<section class="panel" id="by-${by}"><h2>By ${by}</h2><table class="counts groups">
    <thead><tr>${header.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead><tbody>${rows}</tbody></table>
    ${groups.length > MAX_ROWS && html`<p class="small">The ${MAX_ROWS} with most, of ${count(groups.length)}.</p>`}</section>`;
}
