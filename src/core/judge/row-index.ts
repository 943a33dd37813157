import { plainKey } from "../values/plain-key.ts";
import type { Value } from "../values/value.ts";
import { type Filled, type FilledWhere, observe, type Row } from "./row.ts";

/** The positions of rows by their value in one field. `odd` are those whose value has no key. */
interface FieldIndex {
  readonly byKey: Map<string, number[]>;
  readonly odd: number[];
}

/** Finds the rows that may meet a `where`, so that many searches of the same rows do not each test them all. */
export class RowIndex {
  private readonly rows: readonly Row[];
  private readonly fields = new Map<string, FieldIndex>();

  constructor(rows: readonly Row[]) {
    this.rows = rows;
  }

  /** The positions, in rising order, of a superset of the rows for which `meets` is not false. */
  candidates(where: FilledWhere): number[] {
    const found = where.map((conditions) => this.fewest(conditions));
    if (found.includes(undefined)) return [...this.rows.keys()];
    return [...new Set(found.flatMap((positions) => positions ?? []))].sort((a, b) => a - b);
  }

  private fewest(conditions: readonly Filled[]): number[] | undefined {
    let fewest: number[][] | undefined;
    const size = (groups: readonly number[][]): number => groups.reduce((sum, { length }) => sum + length, 0);
    for (const condition of conditions) {
      const keys = valuesSought(condition)?.map(keyOf);
      if (keys === undefined || keys.includes(undefined)) continue;
      const { byKey, odd } = this.indexOf(condition.field);
      const groups = [odd, ...keys.map((key) => byKey.get(key ?? "") ?? [])];
      if (fewest === undefined || size(groups) < size(fewest)) fewest = groups;
    }
    return fewest?.flat();
  }

  private indexOf(field: string): FieldIndex {
    const known = this.fields.get(field);
    if (known !== undefined) return known;
    const index: FieldIndex = { byKey: new Map(), odd: [] };
    for (const [position, row] of this.rows.entries()) {
      const key = keyOf(observe(row, field).value);
      const group = key === undefined ? index.odd : index.byKey.get(key);
      if (group === undefined) index.byKey.set(key ?? "", [position]);
      else group.push(position);
    }
    this.fields.set(field, index);
    return index;
  }
}

/** Null is equal only to itself, and to an empty cell, which has no key. */
function keyOf(value: Value): string | undefined {
  return value === null ? "" : plainKey(value);
}

/** The values one of which a field must equal to meet a condition, if it asks for that. */
export function valuesSought(condition: Filled): readonly Value[] | undefined {
  for (const test of "matcher" in condition ? condition.matcher : []) {
    if (test.operator === "is" && !Array.isArray(test.operand)) return [test.operand];
    if (test.operator === "in" && Array.isArray(test.operand)) return test.operand;
  }
  return undefined;
}
