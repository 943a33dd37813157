import { recognised } from "./formats/formats.ts";
import { parseRecord } from "./input/parse-record.ts";
import { isRaw } from "./input/raw-json.ts";
import type { Lines } from "./input/stretches.ts";
import type { Trajectory } from "./trajectory.ts";

/**
 * Reads lines that are each a run by itself, and so need nothing else of their file. At any other line it stops with
 * false, and they are all left to a `LogReader`.
 */
export function readWholeRuns({ file, first, text }: Lines, take: (run: Trajectory) => void): boolean {
  for (const [index, line] of text.split("\n").entries()) {
    if (line === "") continue;
    const record = line.startsWith("{") ? parseRecord(line) : undefined;
    if (!isRaw(record)) return false;
    const entry = { record, file, line: first + index, ordinal: 1 };
    try {
      const found = recognised(entry);
      if (found?.membership.kind !== "whole") return false;
      const run = found.format.read([entry]);
      if (run !== undefined) take(run);
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
  }
  return true;
}
