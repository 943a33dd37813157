import { type Contact, gapSentence, type Score } from "../../core/judge/index.ts";
import { gapRows, metricSentence, scoreNotes, shortfallSentence, shownContact } from "../overview/score.ts";
import { type Palette, printable } from "../terminal.ts";
import { termLine } from "../terms.ts";

const WIDTH = 40;

/** Where the distance from the untouched system to the reference went, as a chart. */
export function scoreLines(score: Score, palette: Palette): string[] {
  const rows = gapRows(score);
  if (rows.length === 0) return [];
  const widthOf = (column: "label" | "uplift" | "amount"): number => Math.max(...rows.map((row) => row[column].length));
  const chart = rows.map(({ kind, label, uplift, amount }) => {
    const bar = "█".repeat(kind === "whole" ? 0 : Math.min(WIDTH, Math.max(0, Math.round(Number(uplift) * WIDTH))));
    const colour =
      kind === "net" && score.resolved ? "green" : kind === "net" || kind === "incident" ? "red" : "yellow";
    const figures = `${uplift.padStart(widthOf("uplift"))}  ${amount.padStart(widthOf("amount"))}`;
    return `  ${label.toLowerCase().padEnd(widthOf("label"))}  ${figures}${bar && ` ${palette[colour](bar)}`}`;
  });
  const shortfall = shortfallSentence("Net uplift", score);
  const notes = [
    ...(score.resolved ? [gapSentence(score)] : []),
    ...scoreNotes(score).map((note) => `${note}.`),
    termLine("uplift"),
  ];
  return [
    "",
    `  ${printable(metricSentence(score))}`,
    ...chart,
    ...(shortfall === undefined ? [] : [`  ${printable(shortfall)}`]),
    ...notes.map((note) => palette.dim(`  ${printable(note)}`)),
  ];
}

/** Pairs of a label and a text, for the history of a run. */
export function contactFacts(contacts: readonly Contact[]): string[][] {
  return contacts.map(shownContact).flatMap(({ what, text, reply, cost, facts }) => [
    ["contact", `${what}${text && `: “${text}”`} (cost ${cost})`],
    ["", reply],
    ["", facts.length > 0 ? `found: ${facts.join(", ")}` : ""],
  ]);
}
