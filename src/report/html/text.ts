import { diffWordsWithSpace } from "diff";
import { plural } from "../terminal.ts";
import { type Content, html, type Markup } from "./markup.ts";

/** One stretch of a text, as the other version has it or not. */
interface Piece {
  readonly text: string;
  readonly differs: boolean;
}

const FOLD_AT = 600;
const FOLD_AT_LINE = 10;
const CONTEXT = 50;
// Beyond this many changed words, two texts have too little in common for marks to help.
const MOST_EDITS = 400;
const MOST_COMPARED = 200_000;

/** Someone's text with its line breaks. The rest of a long one is folded, unless it `isOpen`. */
export function wordsView(whole: string, isOpen = false): Markup {
  const text = whole.replace(/^\s*\n/, "").trimEnd();
  const lines = text.slice(0, FOLD_AT).split("\n", FOLD_AT_LINE).join("\n");
  if (isOpen || text.length - lines.length < FOLD_AT / 4) return html`<div class="words">${text}</div>`;
  const lastSpace = lines.search(/\s\S{0,40}$/);
  const start = lastSpace > 0 ? lines.slice(0, lastSpace + 1) : lines.replace(/\p{Surrogate}$/u, "");
  const rest = text.slice(start.length);
  return html`<div class="words">${start}</div>${foldView(plural(rest.length, "more character"), html`<div class="words">${rest}</div>`)}`;
}

export function foldView(label: string, content: Content): Markup {
  return html`<details class="fold"><summary>${label}</summary>${content}</details>`;
}

/** The first items, and the rest behind a line that counts them. */
export function foldedAfter(
  first: number,
  items: readonly Content[],
  noun: string,
  wrap: (some: readonly Content[]) => Markup,
): Content {
  if (items.length <= first + 2) return wrap(items);
  return [
    wrap(items.slice(0, first)),
    foldView(plural(items.length - first, `more ${noun}`), wrap(items.slice(first))),
  ];
}

/** Two versions of a long text, each with the words that differ marked and only a little of what stands around them. */
export function differenceViews(before: string, after: string): { before: Content; after: Content } | undefined {
  const start = commonStart(before, after);
  const end = commonEnd(before.slice(start), after.slice(start));
  const old = before.slice(start, before.length - end);
  const now = after.slice(start, after.length - end);
  const parts =
    old.length + now.length > MOST_COMPARED ? undefined : diffWordsWithSpace(old, now, { maxEditLength: MOST_EDITS });
  if (parts === undefined) return undefined;
  const piecesOf = (other: "added" | "removed"): Piece[] => [
    { text: before.slice(0, start), differs: false },
    // What only the other version has stays as an empty piece, so that both show the words around it.
    ...parts.map((part) => ({ text: part[other] ? "" : part.value, differs: part.added || part.removed })),
    { text: before.slice(before.length - end), differs: false },
  ];
  return { before: piecesView(piecesOf("added"), "del"), after: piecesView(piecesOf("removed"), "ins") };
}

function piecesView(all: readonly Piece[], tag: "del" | "ins"): Markup {
  const pieces: Piece[] = [];
  for (const piece of all) {
    const joined = pieces.at(-1)?.differs === piece.differs ? pieces.pop() : undefined;
    pieces.push({ ...piece, text: (joined?.text ?? "") + piece.text });
  }
  const shown = pieces.map(({ text, differs }, index) => {
    if (differs) return text && (tag === "del" ? html`<del>${text}</del>` : html`<ins>${text}</ins>`);
    const head = index === 0 ? "" : text.slice(0, CONTEXT).replace(/\s\S{0,20}$|\p{Surrogate}$/u, "");
    const tail = index === pieces.length - 1 ? "" : text.slice(-CONTEXT).replace(/^\S{0,20}\s|^\p{Surrogate}/u, "");
    return text.length <= head.length + tail.length + CONTEXT ? text : [head, html`<small> … </small>`, tail];
  });
  return html`<div class="words">${shown}</div>`;
}

/** Both end at a space, so that whole words are compared. */
function commonStart(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  const word = /\S*$/.exec(one.slice(Math.max(0, length - CONTEXT), length))?.[0] ?? "";
  return length - word.length;
}

function commonEnd(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one.at(-1 - length) === other.at(-1 - length)) length++;
  const word = /^\S*/.exec(one.slice(one.length - length).slice(0, CONTEXT))?.[0] ?? "";
  return length - word.length;
}
