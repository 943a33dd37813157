import type { Reward } from "../core/judge/index.ts";
import { groupBy } from "../core/values/index.ts";
import type { RunRecord } from "./history.ts";
import { mean, tidy } from "./statistics.ts";

/** For each name, the mean over tasks of each task's mean. A run that gave no such number is left out, and is no 0. */
export function meanReward(records: readonly RunRecord[]): Reward | undefined {
  const numbers = records.flatMap(({ task, result }) =>
    (result?.checks ?? []).flatMap(({ reward = {} }) =>
      Object.entries(reward).map(([name, value]) => ({ task, name, value })),
    ),
  );
  const means = [...groupBy(numbers, ({ name }) => name)].map(([name, all]) => {
    const ofTasks = [...groupBy(all, ({ task }) => task).values()].map((own) => mean(own.map(({ value }) => value)));
    return [name, tidy(mean(ofTasks))];
  });
  return means.length === 0 ? undefined : Object.fromEntries(means);
}
