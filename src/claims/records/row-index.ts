import { observe, type Row } from "../../core/judge/index.ts";
import { Decimal, type Fields, type Observed, type Spelling, TYPED, type Value } from "../../core/values/index.ts";
import type { Batch } from "../../sources/index.ts";
import type { Survey } from "./survey.ts";

/** An id that this many rows share does not say which row is meant. */
export const MOST_ROWS_PER_ID = 200;
/** Lines and rows count from 1. */
const NO_POSITION = 0;

interface KeptRow {
  readonly cells: readonly Value[];
  readonly position?: number;
}

interface Layout {
  readonly fields: readonly string[];
  readonly spellings: ReadonlyMap<string, Spelling>;
}

const NONE: readonly string[] = [];

/** The rows of a table that hold, in one field, an id which the logs ask for. */
export class RowIndex {
  private readonly survey: Survey;
  private readonly column: number;
  /** By an id's slot: 1 more than the index of its first row in the spool, or 0 for none. */
  private readonly firsts: Uint32Array;
  private readonly others = new Map<number, number[]>();

  constructor(survey: Survey, column: number) {
    this.survey = survey;
    this.column = column;
    this.firsts = new Uint32Array(survey.slotCount);
  }

  keepWanted({ rows, positions }: Batch): void {
    const spool = this.survey.rows;
    for (let at = 0; at < rows.length; at++) {
      const cells = rows[at] ?? [];
      const cell = cells[this.column];
      const id = cell instanceof Decimal ? cell.text : cell;
      const slot = typeof id === "string" ? this.survey.slotOf(id) : undefined;
      if (slot === undefined) continue;
      const others = this.firsts[slot] === 0 ? undefined : (this.others.get(slot) ?? []);
      if (others?.length === MOST_ROWS_PER_ID - 1) continue;
      spool.packer.list(cells);
      spool.packer.count(positions?.[at] ?? NO_POSITION);
      if (others === undefined) this.firsts[slot] = spool.endItem() + 1;
      else if (others.push(spool.endItem()) === 1) this.others.set(slot, others);
    }
  }

  has(id: string): boolean {
    const slot = this.survey.slotOf(id);
    return slot !== undefined && this.firsts[slot] !== 0;
  }

  find(id: string): KeptRow[] {
    const slot = this.survey.slotOf(id);
    const first = slot === undefined ? 0 : this.firsts[slot];
    if (slot === undefined || !first) return [];
    const rows = [this.rowAt(first - 1)];
    const others = this.others.get(slot);
    return others === undefined ? rows : [...rows, ...others.map((index) => this.rowAt(index))];
  }

  private rowAt(index: number): KeptRow {
    const packed = this.survey.rows.open(index);
    return { cells: packed.value() as Value[], position: packed.count() || undefined };
  }
}

/** A row of the records. Most are asked for a cell or two, so its fields are put together only on demand. */
export class FoundRow implements Row {
  /** The line or row in the file. Absent for a database. */
  readonly position?: number;
  readonly spellings: Layout["spellings"];
  readonly unordered = NONE;
  private readonly names: readonly string[];
  private readonly cells: readonly Value[];
  private whole?: Fields;

  constructor({ fields, spellings }: Layout, { cells, position }: KeptRow) {
    this.position = position;
    this.spellings = spellings;
    this.names = fields;
    this.cells = cells;
  }

  get fields(): Fields {
    this.whole ??= fieldsOf(this.names, this.cells);
    return this.whole;
  }

  at(path: string): Observed {
    const index = path === "" || path === "__proto__" ? -1 : this.names.lastIndexOf(path);
    if (index === -1) return observe(this, path);
    return { value: this.cells[index] ?? null, spelling: this.spellings.get(path) ?? TYPED, unordered: NONE };
  }
}

export function fieldsOf(names: readonly string[], cells: readonly Value[]): Fields {
  const fields: Fields = {};
  for (const [index, name] of names.entries()) if (name !== "__proto__") fields[name] = cells[index] ?? null;
  return fields;
}
