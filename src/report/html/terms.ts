import { TERM_NAMES, TERMS, type TermName } from "../terms.ts";
import { type Content, html, type Markup } from "./markup.ts";

/**
 * A word that opens its explanation, by touch or by keyboard and without any script. It is a button, so it cannot stand
 * inside a link, a label or a summary.
 */
export function termView(name: TermName, words: string = TERMS[name].name): Markup {
  return html`<button type="button" class="term" popovertarget="term-${name}">${words}</button>`;
}

/** One of donewhen's own sentences, with the first use of each term marked. A user's "incident" may mean something else. */
export function explained(sentence: string): Content {
  const uses = TERM_NAMES.flatMap((name) => {
    const match = TERMS[name].pattern.exec(sentence);
    if (match === null) return [];
    const end = match.index + match[0].length;
    // A line may break on either side of a button, so its brackets go inside it.
    const bracket = Number(sentence[match.index - 1] === "(" && sentence[end] === ")");
    return { name, start: match.index - bracket, end: end + bracket };
  }).sort((a, b) => a.start - b.start);
  return [
    uses.map(({ name, start, end }, place) => [
      sentence.slice(uses[place - 1]?.end ?? 0, start),
      termView(name, sentence.slice(start, end)),
    ]),
    sentence.slice(uses.at(-1)?.end ?? 0),
  ];
}

/** A page's body, and after it the explanation of each term that it uses. On paper they are a list at the end. */
export function withTerms(body: Markup): Markup {
  // Quotes in anyone else's text are escaped, so only `termView` can have written this.
  const used = TERM_NAMES.filter((name) => body.text.includes(`popovertarget="term-${name}"`));
  const notes = used.map((id) => {
    const { name, short, more } = TERMS[id];
    return html`<p id="term-${id}" popover role="note"><b>${name}:</b> ${short}. ${more}</p>`;
  });
  return html`${body}${used.length > 0 && html`<aside class="terms">${notes}</aside>`}`;
}

export const TERM_STYLE = `
button.term { min-height: 0; margin: -4px 0; padding: 4px 0; border: 0; border-radius: 2px; background: none; color: inherit;
  letter-spacing: inherit; text-align: inherit; text-transform: inherit; cursor: help;
  text-decoration: underline dotted var(--soft) 1px; text-underline-offset: 0.2em; }
@media screen {
  .terms { display: contents; }
  .terms p { width: min(340px, 100vw - 24px); margin: auto; padding: 12px 14px; border: 1px solid var(--soft); border-radius: 10px;
    background: var(--panel); color: var(--ink); box-shadow: 0 8px 28px #0004; font-size: 14px; }
  @supports (position-area: bottom) {
    .terms p { inset: auto; margin: 4px 12px; position-area: bottom; position-try-fallbacks: flip-block; }
  }
}
@media print {
  .terms { padding-top: 8px; border-top: 1px solid var(--line); font-size: 12px; }
  .terms p { display: block; position: static; width: auto; margin: 0; padding: 2px 0; border: 0; background: none; color: inherit; }
}`;
