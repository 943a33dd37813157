import { stringifyJson, type Value } from "../core/values/index.ts";
import type { Batch, Scan } from "./source.ts";
import { unreadable } from "./unreadable.ts";

const MOST_UNDONE = 1_000_000;

/**
 * A table's earlier rows: those now, plus those that later writes replaced, less those that they made. Undoing the writes
 * one by one would go wrong, because a trigger that writes a row again may be recorded first.
 * Unless `isFilteredAlike`, the later writes are all of them, and so must include those that meet the present's filter.
 */
export function rewound(
  table: string,
  present: Scan,
  later: (side: "before" | "after") => Promise<Pick<Scan, "batches">>,
  isFilteredAlike = true,
): Scan {
  async function* batches(): AsyncGenerator<Batch> {
    const made = new Map<string, number>();
    for await (const { rows } of (await later("after")).batches) {
      for (const text of rows.map((row) => stringifyJson([...row]))) made.set(text, (made.get(text) ?? 0) + 1);
      if (made.size > MOST_UNDONE)
        throw unreadable(`over ${MOST_UNDONE} rows of ${table} have been written since then.`);
    }
    const isOlder = (row: readonly Value[]): boolean => {
      const text = made.size === 0 ? "" : stringifyJson([...row]);
      const count = made.get(text) ?? 0;
      if (count > 1) made.set(text, count - 1);
      else made.delete(text);
      return count === 0;
    };
    for await (const { rows } of (await later("before")).batches) yield { rows: rows.filter(isOlder) };
    for await (const { rows } of present.batches) yield { rows: rows.filter(isOlder) };
    if (made.size > 0 && isFilteredAlike)
      throw unreadable(`table ${table} lacks a row that the journal has, so it was changed unrecorded.`);
  }
  return { ...present, blocks: undefined, select: undefined, batches: batches() };
}
