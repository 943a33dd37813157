import { observe, type Row } from "../../core/judge/index.ts";
import {
  type Fields,
  isFields,
  type Observed,
  parseOwnJson,
  type Spelling,
  stringifyJson,
  TYPED,
  type Value,
} from "../../core/values/index.ts";
import { zoneBeside } from "../names/vendors.ts";

export interface Layout {
  readonly fields: readonly string[];
  readonly spellings: ReadonlyMap<string, Spelling>;
}

const NONE: readonly string[] = [];

/** A row of the records. Most are asked for a cell or two, so its fields are put together only on demand. */
export class FoundRow implements Row {
  /** Its place among the rows of its table, from 0. */
  readonly number: number;
  /** The line or row in the file. Absent for a database. */
  readonly position?: number;
  readonly spellings: Layout["spellings"];
  readonly unordered = NONE;
  private readonly names: readonly string[];
  private readonly cells: readonly Value[];
  private whole?: Fields;

  constructor({ fields, spellings }: Layout, number: number, stored: string) {
    const [position, cells] = JSON.parse(stored) as [number | null, Value[] | string];
    this.number = number;
    this.position = position ?? undefined;
    this.spellings = spellings;
    this.names = fields;
    this.cells = typeof cells === "string" ? (parseOwnJson(cells) as Value[]) : cells;
  }

  get fields(): Fields {
    this.whole ??= fieldsOf(this.names, this.cells);
    return this.whole;
  }

  at(path: string): Observed {
    const index = path === "" || path === "__proto__" ? -1 : this.names.lastIndexOf(path);
    if (index !== -1)
      return { value: this.cells[index] ?? null, spelling: this.spellings.get(path) ?? TYPED, unordered: NONE };
    const observed = observe(this, path);
    const outer = observe(this, path.slice(0, Math.max(0, path.lastIndexOf(".")))).value;
    const timezone = isFields(outer) ? zoneBeside(outer) : undefined;
    return timezone === undefined ? observed : { ...observed, spelling: { ...observed.spelling, timezone } };
  }
}

/** Cells that are not all text are JSON within the JSON, so that their numbers stay exact. */
export function storedRow(cells: readonly Value[], position: number | undefined): string {
  const isText = cells.every((cell) => cell === null || typeof cell === "string");
  return JSON.stringify([position ?? null, isText ? cells : stringifyJson(cells as Value[])]);
}

export function fieldsOf(names: readonly string[], cells: readonly Value[]): Fields {
  const fields: Fields = {};
  for (const [index, name] of names.entries()) if (name !== "__proto__") fields[name] = cells[index] ?? null;
  return fields;
}
