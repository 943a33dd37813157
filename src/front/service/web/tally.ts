import type { IndexedRun } from "./run-index.ts";

/** The overview's figures, each a count of runs. The page and `GET /v1/overview` both give these. */
export interface RunTally {
  runs: number;
  done: number;
  drifted: number;
  unknown: number;
  incidents: number;
  /** The agent said done, and the record has answered. */
  said_done: number;
  /** Of those, it said so falsely at least once. */
  false_completions: number;
  /** Of those, the run is done now. */
  mended: number;
}

export function tallyRuns(runs: readonly IndexedRun[]): RunTally {
  const tally = {
    runs: runs.length,
    done: 0,
    drifted: 0,
    unknown: 0,
    incidents: 0,
    said_done: 0,
    false_completions: 0,
    mended: 0,
  };
  for (const { marks } of runs) {
    const { ending } = marks;
    if (ending === "done" || ending === "drifted" || ending === "unknown") tally[ending]++;
    if (marks.had_incident) tally.incidents++;
    if (marks.saidDone) tally.said_done++;
    if (marks.ever_false) tally.false_completions++;
    if (marks.mended) tally.mended++;
  }
  return tally;
}
