import type { Trajectory } from "../../claims/index.ts";
import { textOf } from "../../core/values/index.ts";
import { leavesOf } from "../contract/params.ts";

/** Where in the logs the id stands by which the application tagged its writes. */
export interface RunIds {
  /** Such as `metadata.thread_id`. Undefined if no value in any log is an id that the journal has. */
  readonly place?: string;
  /** The run's id in the journal, or why it has none that can be trusted. */
  of(run: Trajectory): { readonly id: string } | { readonly why: string };
}

const OWN_ID = "the log's own id";

/** Takes the place whose values the journal knows for the most runs. */
export async function findRunIds(batches: AsyncIterable<Trajectory[]>, known: ReadonlySet<string>): Promise<RunIds> {
  const byPlace = new Map<string, Map<string, number>>();
  for await (const batch of batches) {
    for (const [place, id] of batch.flatMap(idsOf).filter(([, id]) => known.has(id))) {
      const logs = byPlace.get(place) ?? new Map<string, number>();
      byPlace.set(place, logs.set(id, (logs.get(id) ?? 0) + 1));
    }
  }
  const [[place, logs] = []] = [...byPlace].sort(([, a], [, b]) => b.size - a.size);
  return {
    place,
    of(run) {
      // Otherwise every run would seem to have written nothing, and so to have kept every rule.
      if (logs === undefined)
        return { why: "the journal knows none of the logs' ids. Log the id that tags the writes" };
      const [, id] = idsOf(run).find(([found]) => found === place) ?? [];
      if (id === undefined) return { why: `its log has no ${place}` };
      return (logs.get(id) ?? 0) > 1
        ? { why: "several logs have its id, so none of them tells the whole run" }
        : { id };
    },
  };
}

function idsOf({ run, metadata }: Trajectory): [place: string, id: string][] {
  const inMetadata = leavesOf(metadata, "metadata").map(({ path, value }): [string, string] => [path, textOf(value)]);
  return [[OWN_ID, run], ...inMetadata];
}
