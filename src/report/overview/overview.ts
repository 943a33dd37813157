import type { Interval } from "../../eval/index.ts";
import type { ListFilter } from "./filter.ts";

export type Tone = "good" | "bad" | "poor" | "plain";

/** What a report says, apart from how text, Markdown and HTML each set it. All of its strings are plain text. */
export interface Overview {
  readonly kind: string;
  readonly title: string;
  readonly facts: readonly string[];
  /** The answer, in a sentence or two. */
  readonly lead: string;
  /** What the reader must know before trusting the figures. */
  readonly cautions: readonly string[];
  readonly figures: readonly Figure[];
  readonly tables: readonly OverviewTable[];
  readonly notes: readonly string[];
}

export interface Figure {
  readonly label: string;
  readonly value: string;
  readonly note: string;
  readonly tone: Tone;
  /** The runs that it counts, to which a page links. */
  readonly filter?: ListFilter;
}

export interface OverviewTable {
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly OverviewCell[])[];
}

/** A share, which a page also draws. */
interface Share {
  readonly share: number;
  readonly text: string;
  readonly tone: Tone;
}

/** A name or a count, which a page links to the runs behind it. */
interface Linked {
  readonly value: string | number;
  /** A term that follows in brackets, outside the link. */
  readonly aside?: string;
  readonly filter: ListFilter;
}

export type OverviewCell = string | number | Share | Linked;

/** A count of none leads nowhere. */
export function linked(value: string | number, filter: ListFilter): OverviewCell {
  return value === 0 ? value : { value, filter };
}

export function cellValue(cell: OverviewCell): string | number {
  if (typeof cell !== "object") return cell;
  return "share" in cell ? cell.text : cell.aside === undefined ? cell.value : `${cell.value} (${cell.aside})`;
}

export function cellText(cell: OverviewCell): string {
  const value = cellValue(cell);
  return typeof value === "number" ? count(value) : value;
}

export function count(number: number): string {
  return number.toLocaleString("en-US");
}

/** Never rounds up to 100% or down to 0%. */
export function percent(share: number | null | undefined, digits = 0): string {
  if (share === null || share === undefined) return "n/a";
  const step = 10 ** -digits;
  if (share > 0 && share * 100 < step / 2) return `<${step}%`;
  if (share < 1 && share * 100 >= 100 - step / 2) return `>${100 - step}%`;
  return `${(share * 100).toFixed(digits)}%`;
}

export function intervalText(interval: Interval | null | undefined): string {
  return interval ? `${Math.round(interval[0] * 100)}% to ${Math.round(interval[1] * 100)}%` : "";
}

export function shareOf(part: number, whole: number, tone: Tone): Share {
  return whole === 0 ? { share: 0, text: "", tone } : { share: part / whole, text: percent(part / whole), tone };
}

export function momentText(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

/** The first rows, and a line on the rest. */
export function firstRows({ rows }: OverviewTable, limit: number): { rows: OverviewTable["rows"]; rest?: string } {
  return rows.length <= limit
    ? { rows }
    : { rows: rows.slice(0, limit), rest: `and ${count(rows.length - limit)} more` };
}
