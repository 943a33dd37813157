import { count, html, type Markup, percent, termView } from "../../../report/index.ts";
import { link } from "./page.ts";
import { DAY, PERIODS, type RunFilter, startOf } from "./run-filter.ts";
import type { IndexedRun } from "./run-index.ts";
import { type RunTally, tallyRuns } from "./tally.ts";

export interface Timeline {
  readonly start: number;
  readonly step: number;
  readonly steps: number;
}

const FEWEST_BARS = 7;
const MOST_BARS = 90;

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const FILLED = 0.72;
const MOST_LABELS = 5;

/** `runs` are newest first. */
export function timelineOf(period: RunFilter["period"], runs: readonly IndexedRun[], now = Date.now()): Timeline {
  if (period !== "all") return { ...PERIODS[period], start: startOf(period, now) };
  const today = Math.floor(now / DAY);
  const days = Math.max(FEWEST_BARS, today - Math.floor((runs.at(-1)?.sealedAt ?? now) / DAY) + 1);
  const daysInStep = days <= MOST_BARS ? 1 : 7 * Math.ceil(days / 7 / MOST_BARS);
  const steps = Math.ceil(days / daysInStep);
  return { start: (today + 1 - steps * daysInStep) * DAY, step: daysInStep * DAY, steps };
}

/** A tally for each step of time, oldest first. Each run counts once, at the time of its seal. */
export function barsOf(runs: readonly IndexedRun[], { start, step, steps }: Timeline): RunTally[] {
  const slots = Array.from({ length: steps }, (): IndexedRun[] => []);
  // Clamped to the chart, since the machine that sealed the run may have a clock ahead of this one's.
  for (const run of runs) slots[Math.max(0, Math.min(steps - 1, Math.floor((run.sealedAt - start) / step)))]?.push(run);
  return slots.map(tallyRuns);
}

const share = (part: number): string => `${(part * 100).toFixed(2)}%`;

/** All lengths are shares of the box, so the chart fits any width and its words keep their size. */
export function trendView(bars: readonly RunTally[], { start, step, steps }: Timeline, filter: RunFilter): Markup {
  const top = roundedUp(tallest(bars));
  const timeAt = (place: number): Date => new Date(start + place * step);
  const columns = bars.map((bar, place) => {
    const since = timeAt(place).toISOString();
    const before = timeAt(place + 1).toISOString();
    const rate = bar.said_done > 0 && ` (${percent(bar.false_completions / bar.said_done, 1)})`;
    const title = html`<title>${timeText(timeAt(place), step)}: ${count(bar.false_completions)} false of ${count(bar.said_done)} that said done${rate}</title>`;
    const column = html`${title}<rect class="slot" x="${share(place / steps)}" width="${share(1 / steps)}" height="100%"/>${barView(bar, place, steps, top)}`;
    if (bar.false_completions === 0) return html`<g>${column}</g>`;
    return html`<a href="${link("/runs", { ...filter, result: "ever_false", since, before })}">${column}</a>`;
  });
  const stride = Math.ceil(steps / MOST_LABELS);
  const labels = bars.map(
    (_, place) =>
      (steps - 1 - place) % stride === 0 &&
      html`<text x="${share((place + 0.5) / steps)}" y="100%" dy="20" text-anchor="middle">${timeText(timeAt(place), step)}</text>`,
  );
  const rules = [0, 0.5, 1].map(
    (part) => html`<line x2="100%" y1="${share(1 - part)}" y2="${share(1 - part)}"/>
      <text x="-8" y="${share(1 - part)}" dy="4" text-anchor="end">${count(top * part)}</text>`,
  );
  return html`<div class="trend"><svg role="group" aria-label="False completions over time">${rules}${columns}${labels}</svg></div>
    <ul class="legend"><li><i class="swatch bad"></i>Not mended</li><li><i class="swatch poor"></i><span>${termView("mended")} on a later attempt</span></li></ul>`;
}

/** A small chart for a table's row. Rows share `top`, so that they can be compared. */
export function sparkView(bars: readonly RunTally[], top: number): Markup {
  return html`<svg class="spark" aria-hidden="true">${bars.map((bar, place) => barView(bar, place, bars.length, top))}</svg>`;
}

export function tallest(bars: readonly RunTally[]): number {
  return Math.max(1, ...bars.map(({ false_completions }) => false_completions));
}

function barView({ false_completions: falsely, mended }: RunTally, place: number, steps: number, top: number): Markup {
  const part = (tone: string, size: number, upTo: number): Markup | false =>
    size > 0 &&
    html`<rect class="${tone}" x="${share((place + (1 - FILLED) / 2) / steps)}" width="${share(FILLED / steps)}" y="${share(1 - upTo / top)}" height="${share(size / top)}"/>`;
  return html`${part("bad", falsely - mended, falsely - mended)}${part("poor", mended, falsely)}`;
}

/** Rounds the axis's top up so that its midpoint is a round number too. */
function roundedUp(most: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  return Math.ceil(most / unit) * unit;
}

function timeText(time: Date, step: number): string {
  if (step < DAY) return time.toISOString().slice(11, 16);
  const isLongAgo = Date.now() - time.getTime() > 360 * DAY;
  return `${time.getUTCDate()} ${MONTHS[time.getUTCMonth()]}${isLongAgo ? ` ${time.getUTCFullYear()}` : ""}`;
}
