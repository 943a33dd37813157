import type { EndingStyle } from "../wording.ts";
import { html, type Markup } from "./markup.ts";

export function badgesView(ending: EndingStyle, marks: readonly EndingStyle[] = []): Markup {
  return html`<span class="badges">${[ending, ...marks].map(badgeView)}</span>`;
}

export function badgeView({ label, sign, tone }: EndingStyle): Markup {
  return html`<span class="badge ${tone}"><span aria-hidden="true">${sign}</span> ${label}</span>`;
}
