import type { Journal } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";

/** A run's writes. One in the name of a run that was over is a gap: nothing will judge it, and it may be this run's. */
export async function writesOrGap(
  context: RunContext,
  journal: Journal,
  start: string,
  end?: string,
): ReturnType<Journal["writesOf"]> {
  const found = await journal.writesOf(context.run, start, end);
  if (found.gap !== undefined || end !== undefined || context.hadEnded === undefined) return found;
  for (const { run, at } of (await journal.otherRuns?.(context.run, start)) ?? []) {
    // Only this home's runs are known, so an id from another home, or a made-up one, passes for another writer's.
    if (!(await context.hadEnded(run, at))) continue;
    const gap = `the agent's role wrote in the name of ${run} after its last check, so the write may be this run's. Name the run anew in each transaction. If that run has gone on, check it, and then this one`;
    return { ...found, gap };
  }
  return found;
}
