import { cellText, firstRows, type Overview, type OverviewTable, type Tone } from "../overview/overview.ts";
import { notesAndTerms } from "../overview/terms.ts";
import { type Palette, printable } from "../terminal.ts";

const MAX_ROWS = 12;
const MAX_WIDTH = 70;
const NOTE_WIDTH = 110;
const COLOURS: Record<Tone, "green" | "red" | "yellow" | "bold"> = {
  good: "green",
  bad: "red",
  poor: "yellow",
  plain: "bold",
};

export function overviewText(overview: Overview, palette: Palette): string {
  const { kind, title, facts, lead, cautions, figures, tables } = overview;
  const labelWidth = widest(figures.map(({ label }) => printable(label)));
  const valueWidth = widest(figures.map(({ value }) => value));
  const blocks = [
    [
      `${palette.bold(kind.toUpperCase())}  ${printable(title)}  ${palette.dim(printable(facts.join(" · ")))}`,
      `  ${printable(lead)}`,
      ...cautions.map((caution) => `  ${palette.yellow(printable(caution))}`),
    ],
    figures.map(({ label, value, note, tone }) => {
      const figure = palette[COLOURS[tone]](value.padStart(valueWidth));
      return `  ${printable(label).padEnd(labelWidth)}  ${figure}  ${palette.dim(note)}`;
    }),
    ...tables.map((table) => tableLines(table, palette)),
    notesAndTerms(overview)
      .flatMap(wrapped)
      .map((line) => palette.dim(`  ${line}`)),
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

function tableLines(table: OverviewTable, palette: Palette): string[] {
  const { rows, rest } = firstRows(table, MAX_ROWS);
  if (rows.length === 0) return [];
  const texts = [table.header, ...rows].map((row) => row.map((cell) => printable(cellText(cell))));
  const isFilled = (column: number): boolean => texts.slice(1).some((row) => row[column] !== "");
  const widths = table.header.map((_, column) => Math.min(MAX_WIDTH, widest(texts.map((row) => row[column] ?? ""))));
  const [header = "", ...lines] = texts.map((row) => {
    const cells = row.map((text, column) => text[column === 0 ? "padEnd" : "padStart"](widths[column] ?? 0));
    return `  ${cells.filter((_, column) => isFilled(column)).join("  ")}`;
  });
  return [palette.bold(table.title), palette.dim(header), ...lines, ...(rest ? [palette.dim(`  ${rest}`)] : [])];
}

function wrapped(note: string): string[] {
  const lines = printable(note).match(new RegExp(`\\S.{0,${NOTE_WIDTH}}(?=\\s|$)|\\S+`, "g"));
  return lines ?? [];
}

function widest(texts: readonly string[]): number {
  return Math.max(0, ...texts.map(({ length }) => length));
}
