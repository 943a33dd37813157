import { type Filled, type FilledWhere, valuesSought } from "../../core/judge/index.ts";
import { toEvidenceJson } from "../../core/receipt/index.ts";
import { groupsOf, type Value } from "../../core/values/index.ts";

// Well within the number of values that a database binds to one statement.
const PER_READ = 1000;

/** A long search as a few short ones, for a database. */
export function inParts(where: FilledWhere): FilledWhere[] {
  const starts = Array.from({ length: Math.ceil(where.length / PER_READ) }, (_, index) => index * PER_READ);
  return starts.map((start) => merged(where.slice(start, start + PER_READ)));
}

/** The same search in fewer terms: alternatives that differ only in one field's value become one with `in`. It may take more rows, and with `onlyThatField` it drops their other conditions. */
export function merged(where: FilledWhere, onlyThatField = false): FilledWhere {
  return groupsOf(where, (all) => all.map(({ field }) => field).join("\n")).flatMap((alike) => {
    const counts = alike[0].map((_, at) => distinctValues(alike, at)?.length ?? 0);
    const at = counts.indexOf(Math.max(1, ...counts));
    const others = (all: readonly Filled[]): Filled[] =>
      onlyThatField && at >= 0 ? [] : all.filter((_, index) => index !== at);
    return groupsOf(alike, (all) => labelOf(others(all).map((one) => ({ ...one, id: undefined })))).map((same) => {
      const field = same[0][at]?.field;
      const operand = distinctValues(same, at);
      if (field === undefined || operand === undefined) return same[0];
      return [{ field, matcher: [{ operator: "in", operand }] } as const, ...others(same[0])];
    });
  });
}

function distinctValues(where: FilledWhere, at: number): Value[] | undefined {
  const sought = where.map((all) => all[at] && valuesSought(all[at]));
  if (sought.includes(undefined)) return undefined;
  const values = sought.flatMap((some) => some ?? []);
  return groupsOf(values, labelOf).map(([value]) => value);
}

export function labelOf(data: unknown): string {
  return toEvidenceJson(data, Number.POSITIVE_INFINITY) ?? "";
}
