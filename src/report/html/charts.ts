import { groupBy } from "../../core/values/index.ts";
import {
  type ByK,
  deepestK,
  type EvalSummary,
  type PassCurve,
  type RunRecord,
  type TaskSummary,
} from "../../eval/index.ts";
import { percent } from "../overview/overview.ts";
import { ENDINGS, type EndingStyle, endingOf, MARKS } from "../wording.ts";
import { html, type Markup } from "./markup.ts";
import { explained } from "./terms.ts";

const WIDTH = 480;
const HEIGHT = 262;
const LEFT = 50;
const RIGHT = 432;
const TOP = 12;
const BOTTOM = 216;
const MAX_TICKS = 10;
const MAX_DOTS = 25;
// A larger grid is slow to print, and the list below it has every finding.
const MAX_PRINTED_CELLS = 2000;

/** pass^k with its interval, and pass@k above it. It needs two points or more. */
export function curveView(curve: PassCurve): Markup {
  const deepest = deepestK(curve);
  const ks = Array.from({ length: deepest }, (_, index) => index + 1);
  const x = (k: number): string => (LEFT + ((k - 1) / (deepest - 1)) * (RIGHT - LEFT)).toFixed(1);
  const y = (share: number): number => Number((BOTTOM - share * (BOTTOM - TOP)).toFixed(1));
  const points = (figures: ByK<number>): string => ks.map((k) => `${x(k)},${y(figures[k] ?? 0)}`).join(" ");
  const edge = (side: 0 | 1): string[] => ks.map((k) => `${x(k)},${y(curve.intervals.pass_hat_k[k]?.[side] ?? 0)}`);
  const hasBand = curve.intervals.pass_hat_k[1] !== null;
  const step = Math.ceil(deepest / MAX_TICKS);
  const ticks = ks.filter((k) => k === deepest || ((k === 1 || k % step === 0) && deepest - k >= step));
  const every = curve.pass_hat_k[deepest] ?? 0;
  const some = curve.pass_at_k[deepest] ?? 0;
  const description = `pass^k goes from ${percent(curve.pass_hat_k[1])} at k = 1 to ${percent(every)} at k = ${deepest}`;

  return html`<svg class="curve" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${description}">
    ${[0, 0.25, 0.5, 0.75, 1].map(
      (share) => html`<line x1="${LEFT}" x2="${RIGHT}" y1="${y(share)}" y2="${y(share)}"/>
        <text x="${LEFT - 9}" y="${y(share) + 4}" text-anchor="end">${percent(share)}</text>`,
    )}
    ${ticks.map((k) => html`<text x="${x(k)}" y="${BOTTOM + 20}" text-anchor="middle">${k}</text>`)}
    <text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 4}" text-anchor="middle">k, runs of the same task</text>
    ${hasBand && html`<polygon class="band" points="${[...edge(1), ...edge(0).reverse()].join(" ")}"/>`}
    <polyline class="some" points="${points(curve.pass_at_k)}"/>
    <polyline class="every" points="${points(curve.pass_hat_k)}"/>
    ${deepest <= MAX_DOTS && ks.map((k) => dot(x(k), y(curve.pass_hat_k[k] ?? 0), `pass^${k}: ${percent(curve.pass_hat_k[k], 1)}`))}
    ${y(every) - y(some) > 16 && html`<text x="${RIGHT + 9}" y="${y(some) + 4}">${percent(some)}</text>`}
    <text class="end" x="${RIGHT + 9}" y="${y(every) + 4}">${percent(every)}</text>
    </svg>
    <ul class="legend"><li><i class="key every"></i><span>${explained("All k done (pass^k)")}</span></li>
    ${hasBand && html`<li><i class="key band"></i><span>${explained("95% interval")}</span></li>`}
    <li><i class="key some"></i><span>${explained("At least one (pass@k)")}</span></li></ul>`;
}

function dot(x: string, y: number, title: string): Markup {
  return html`<circle cx="${x}" cy="${y}" r="3.5"><title>${title}</title></circle>`;
}

/** A row for each task, the least often done first, and a cell for each repeat that leads to its run. */
export function gridView({ tasks, repeat }: EvalSummary, records: readonly RunRecord[]): Markup {
  const placed = records.map((record, index) => ({ record, index }));
  const byTask = groupBy(placed, ({ record }) => record.task);
  const seen = new Set<EndingStyle>(records.map(cellStyle));
  const rate = ({ done, judged }: TaskSummary): number => (judged === 0 ? -1 : done / judged);

  const rowView = ({ task, done, judged, idle }: TaskSummary): Markup => {
    const runs = new Map(byTask.get(task)?.map((run) => [run.record.repeat, run]));
    const cells = Array.from({ length: repeat }, (_, round) => {
      const run = runs.get(round + 1);
      if (run === undefined) return html`<span class="cell" title="Repeat ${round + 1}: not ended"></span>`;
      const { label, sign, tone } = cellStyle(run.record);
      const name = `Repeat ${round + 1}: ${label}`;
      return html`<a class="cell ${tone}" href="#item-${run.index}" title="${name}" aria-label="${name}">${sign}</a>`;
    });
    return html`<li><span class="name">${task}${idle && html` <small title="Doing nothing is right">idle</small>`}</span><span class="cells">${cells}</span><span class="tally">${done}/${judged}</span></li>`;
  };

  const legend = [MARKS.incident, MARKS.mended, ...Object.values(ENDINGS)]
    .filter((ending) => seen.has(ending))
    .map(
      ({ label, sign, tone }) =>
        html`<li><span class="cell ${tone}" aria-hidden="true">${sign}</span>${explained(label)}</li>`,
    );
  return html`<section class="panel${records.length > MAX_PRINTED_CELLS && " screen-only"}"><div class="heading"><h2>Every task, every repeat</h2><ul class="legend">${legend}${tasks.some(({ idle }) => idle) && html`<li>idle: doing nothing is right</li>`}</ul></div>
    <ol id="grid" class="grid ${repeat <= 10 ? "narrow" : "wide"}">${tasks.toSorted((a, b) => rate(a) - rate(b)).map(rowView)}</ol></section>`;
}

/** A cell has room for one sign, and neither of these may hide behind the run's ending. */
function cellStyle(record: RunRecord): EndingStyle {
  return record.had_incident ? MARKS.incident : record.mended ? MARKS.mended : endingOf(record);
}
