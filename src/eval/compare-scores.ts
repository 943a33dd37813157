import { mean, tidy } from "./estimators.ts";
import { type Interval, leavesOutZero, pairedInterval } from "./intervals.ts";
import type { TaskPair } from "./weigh-difference.ts";

export interface ScoreDifference {
  /** Over the tasks that have a score in both evals. */
  readonly first: { readonly mean_uplift: number; readonly mean_net: number };
  readonly second: ScoreDifference["first"];
  /** In mean net uplift. */
  readonly difference: number;
  /** Null for one task. */
  readonly interval: Interval | null;
  readonly significant: boolean;
  readonly sentence: string;
}

// The least variance that a run's score is taken to have, so that a few tasks that agree exactly are not certainty.
const RUN_NOISE = 0.01;

export function compareScores(all: readonly TaskPair[], repeat: number): ScoreDifference | undefined {
  const pairs = all.filter(({ first, second }) => first.mean_net !== undefined && second.mean_net !== undefined);
  if (pairs.length === 0) return undefined;
  const side = (which: "first" | "second"): ScoreDifference["first"] => ({
    mean_uplift: tidy(mean(pairs.map((pair) => pair[which].mean_uplift ?? 0))),
    mean_net: tidy(mean(pairs.map((pair) => pair[which].mean_net ?? 0))),
  });
  const differences = pairs.map(({ first, second }) => (second.mean_net ?? 0) - (first.mean_net ?? 0));
  const interval = pairs.length > 1 ? pairedInterval(differences, RUN_NOISE / repeat) : null;
  const difference = tidy(mean(differences));
  const significant = interval !== null && leavesOutZero(interval);
  const gap = `The second's net uplift is ${Math.abs(difference).toFixed(2)} ${difference < 0 ? "lower" : "higher"}`;
  const doubt = interval === null ? "on one task, which cannot tell that from noise" : "which could be noise";
  const sentence =
    difference === 0 ? "Net uplift is the same." : `${gap}, ${significant ? "which is more than noise" : doubt}.`;
  return { first: side("first"), second: side("second"), difference, interval, significant, sentence };
}
