import { termLines } from "../terms.ts";
import type { Overview } from "./overview.ts";

/** The overview's notes, and then a line for each term in donewhen's own words there. For text and Markdown. */
export function notesAndTerms({ lead, figures, tables, notes }: Overview): string[] {
  const headings = tables.flatMap(({ title, header, rows }) => {
    const filled = header.filter((_, column) => rows.some((row) => row[column] !== ""));
    const asides = rows.flat().flatMap((cell) => (typeof cell === "object" && "aside" in cell && cell.aside) || []);
    return rows.length === 0 ? [] : [title, ...filled, ...asides];
  });
  return [...notes, ...termLines([lead, ...figures.flatMap(({ label, note }) => [label, note]), ...headings])];
}
