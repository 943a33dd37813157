import { mean, sum, type Tally, tidy } from "./estimators.ts";

/** A 95% interval. */
export type Interval = readonly [low: number, high: number];

export const Z = 1.959964;
// The series in `studentQuantile` is poor for so few degrees of freedom.
const SMALL_QUANTILES = [12.706, 4.303, 3.182, 2.776];
// So few tasks may well miss a rare kind of task altogether, and then their spread misleads.
const FEW_TASKS = 10;

/**
 * For the mean of one figure in [0, 1] for each task. Runs of one task are alike, so this is Wilson's interval at the
 * sample size that the spread between tasks is worth: at least the number of tasks, and at most `trials`.
 */
export function intervalOverTasks(values: readonly number[], trials: number): Interval | null {
  const tasks = values.length;
  if (tasks < 2) return null;
  const share = mean(values);
  const spread = mean(values.map((value) => (value - share) ** 2));
  const widest = share * (1 - share);
  const worth = widest === 0 || tasks < FEW_TASKS ? tasks : (tasks * widest) / spread;
  // The spread is itself an estimate, which Student's t allows for.
  const size = Math.max(tasks, Math.min(trials, worth * (1 - 1 / tasks) * (Z / studentQuantile(tasks - 1)) ** 2));
  return wilson(share, size);
}

/** For the mean difference between two shares, with one for each of two tasks or more, at `repeat` runs a side. */
export function intervalOfDifferences(differences: readonly number[], repeat: number): Interval {
  const [low, high] = pairedInterval(differences, 0.5 / repeat);
  return [Math.max(-1, low), Math.min(1, high)];
}

/**
 * Student's paired interval. `noise`, the variance of one more task, is added to the spread, so that a few tasks that
 * agree exactly do not look like certainty.
 */
export function pairedInterval(differences: readonly number[], noise: number): Interval {
  const [tasks, centre] = [differences.length, mean(differences)];
  const spread = (sum(differences.map((difference) => (difference - centre) ** 2)) + noise) / (tasks - 1);
  const reach = studentQuantile(tasks - 1) * Math.sqrt(spread / tasks);
  return [tidy(centre - reach), tidy(centre + reach)];
}

/** For the second share less the first, on a single task: Newcombe's interval, over its runs. */
export function intervalOnOneTask(first: Tally, second: Tally): Interval {
  const [from, to] = [first.done / first.judged, second.done / second.judged];
  const [[fromLow, fromHigh], [toLow, toHigh]] = [wilson(from, first.judged), wilson(to, second.judged)];
  const [below, above] = [Math.hypot(to - toLow, fromHigh - from), Math.hypot(toHigh - to, from - fromLow)];
  return [tidy(to - from - below), tidy(to - from + above)];
}

export function leavesOutZero([low, high]: Interval): boolean {
  return low > 0 || high < 0;
}

function wilson(share: number, size: number): Interval {
  const centre = (share + Z ** 2 / (2 * size)) / (1 + Z ** 2 / size);
  const reach = (Z * Math.sqrt((share * (1 - share)) / size + Z ** 2 / (4 * size ** 2))) / (1 + Z ** 2 / size);
  return [tidy(Math.max(0, centre - reach)), tidy(Math.min(1, centre + reach))];
}

/** The 97.5% point of Student's t. */
function studentQuantile(freedom: number): number {
  const series = Z + (Z ** 3 + Z) / (4 * freedom) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2);
  return SMALL_QUANTILES[freedom - 1] ?? series;
}
