import type { Gap } from "../overview/score-overview.ts";
import { lossesOf } from "../score-wording.ts";
import { type Content, html } from "./markup.ts";

/** The way from the untouched system to the reference: what was gained, and then what each loss took. */
export function gapView({ net, uplift, bar, gap }: Gap): Content {
  if (net === null || uplift === null) return false;
  const [low, high] = [Math.min(0, net), Math.max(1, uplift, bar)];
  const at = (value: number): string => `${(((value - low) / (high - low)) * 100).toFixed(2)}%`;
  const parts = [{ label: "Net uplift", kind: "gained", size: net }, ...lossesOf(uplift, gap).reverse()];
  let start = low;
  const blocks = parts
    .filter(({ size }) => size > 0)
    .map(({ kind, size }) => {
      start += size;
      return html`<rect class="${kind}" x="${at(start - size)}" y="22" width="${at(low + size)}" height="28"/>`;
    });
  const share = (value: number): number => (value - low) / (high - low);
  const anchor = (value: number): string => (share(value) < 0.12 ? "start" : share(value) > 0.88 ? "end" : "middle");
  // After great harm the two ends of the scale lie close together.
  const isCrowded = share(1) - share(0) < 0.45;
  return html`<svg class="gap" aria-hidden="true">${blocks}
    <line x1="${at(bar)}" x2="${at(bar)}" y1="17" y2="54"/><text class="mark" x="${at(bar)}" y="12" text-anchor="${anchor(bar)}">bar ${bar.toFixed(2)}</text>
    ${low < 0 && html`<line x1="${at(0)}" x2="${at(0)}" y1="22" y2="54"/>`}
    <text x="${at(0)}" y="68" text-anchor="${anchor(0)}">0${!isCrowded && " untouched"}</text>
    <text x="${at(1)}" y="68" text-anchor="${anchor(1)}">1${!isCrowded && " reference"}</text></svg>
    <ul class="legend">${parts.map(({ label, kind, size }) => html`<li>${size > 0 && html`<i class="swatch ${kind}"></i>`}${label} <b>${size.toFixed(2)}</b></li>`)}</ul>`;
}
