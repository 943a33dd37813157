import { type Comparison, prohibitionKey, type RunRecord } from "../../eval/index.ts";
import type { RunTags } from "./filter.ts";
import { runTags } from "./run-tags.ts";

export const SIDES = { first: "First", second: "Second" };

/** A run of one of two evals that are compared. */
export interface ComparedRecord extends RunRecord {
  readonly side: keyof typeof SIDES;
}

/** A comparison has one name for a task, and one for a prohibition, though their runs may spell them otherwise. */
export function comparedTags(
  { tasks, incidents }: Comparison,
  records: readonly ComparedRecord[],
): (record: ComparedRecord) => RunTags {
  const inFirst = new Map(tasks.map(({ task, second_task = task }) => [second_task, task]));
  const listed = records
    .flatMap(brokenBy)
    .filter((one) =>
      incidents.prohibitions.some(({ contract, name }) => contract === one.contract && name === one.name),
    );
  const names = new Map(listed.map(({ key, name }) => [key, name]));
  return (record) => ({
    ...runTags(record),
    eval: SIDES[record.side],
    task: (record.side === "second" && inFirst.get(record.task)) || record.task,
    broke: brokenBy(record).map(({ key, name }) => names.get(key) ?? name),
  });
}

function brokenBy({ contract, result }: RunRecord): { contract: string; name: string; key: string }[] {
  return (result?.never ?? []).flatMap(({ name, status }, place) =>
    status === "fail" ? { contract, name, key: `${contract} ${prohibitionKey(name, place)}` } : [],
  );
}
