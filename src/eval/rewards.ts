import type { Reward } from "../core/judge/index.ts";
import { groupBy } from "../core/values/index.ts";
import type { RunRecord } from "./history.ts";
import { mean, tidy } from "./statistics.ts";

export interface RewardMeans {
  /** By name, once a run has given a reward. A run that gave no such number is left out, and is no 0. */
  readonly mean_reward?: Reward;
  /** The same with 0 for each run that ended `unknown` without a reward, as Harbor counts. Only where there is one. */
  readonly least_mean_reward?: Reward;
}

interface RewardNumber {
  readonly task: string;
  readonly name: string;
  readonly value: number;
}

export function rewardMeans(records: readonly RunRecord[]): RewardMeans {
  const numbers = records.flatMap(numbersOf);
  if (numbers.length === 0) return {};
  const mean_reward = meansOf(numbers);
  // A test that hangs on the agent's work gives no reward, so leaving such runs out can flatter the agent.
  const zeros = records
    .filter((record) => record.outcome === "unknown" && numbersOf(record).length === 0)
    .flatMap(({ task }) => Object.keys(mean_reward).map((name) => ({ task, name, value: 0 })));
  return { mean_reward, ...(zeros.length > 0 && { least_mean_reward: meansOf([...numbers, ...zeros]) }) };
}

function numbersOf({ task, result }: RunRecord): RewardNumber[] {
  return (result?.checks ?? []).flatMap(({ reward = {} }) =>
    Object.entries(reward).map(([name, value]) => ({ task, name, value })),
  );
}

/** For each name, the mean over tasks of each task's mean. */
function meansOf(numbers: readonly RewardNumber[]): Reward {
  const means = [...groupBy(numbers, ({ name }) => name)].map(([name, all]) => {
    const ofTasks = [...groupBy(all, ({ task }) => task).values()].map((own) => mean(own.map(({ value }) => value)));
    return [name, tidy(mean(ofTasks))];
  });
  return Object.fromEntries(means);
}
