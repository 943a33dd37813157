import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/project.ts";

/** Every Markdown file for people, by its path from the root. */
export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...["docs", "examples"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  ),
].filter((name) => name.endsWith(".md"));

/** The pages that people write about donewhen. An example's workspace holds a made-up project's own documents. */
export const WRITTEN_PAGES = PAGES.filter((page) => page !== "docs/reference.md" && !page.includes("/workspace/"));

const FENCED = /^ *(?<fence>```+|~~~+).*\n(?<fenced>[\s\S]*?)^ *\k<fence>$/;
const INDENTED = /(?<=\n\n)(?<indented>(?:\n* {4}.*\n)+)/;
const BLOCK = new RegExp(`${FENCED.source}|${INDENTED.source}`, "gm");

export function readPage(page) {
  return readFileSync(join(ROOT, page), "utf8");
}

/** The code of each block in a text of Markdown, fenced or indented. */
export function blocksIn(markdown) {
  return [...markdown.matchAll(BLOCK)].map(({ groups }) => groups.fenced ?? groups.indented.replace(/^ {4}/gm, ""));
}

/** The one block of a page that holds these words. */
export function blockWith(page, words) {
  const found = blocksIn(readPage(page)).filter((code) => code.includes(words));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} blocks with "${words}", expected 1.`);
  return found[0];
}

/** The code between backticks in a page's prose and tables. */
export function spansIn(markdown) {
  return [...markdown.replace(BLOCK, "").matchAll(/`([^`]+)`/g)].map(([, code]) => code);
}
