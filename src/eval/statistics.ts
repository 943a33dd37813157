/** From k, to a figure that is null where it is undefined. */
export type ByK<Figure> = Readonly<Record<string, Figure | null>>;

export interface PassCurve {
  /** The mean over tasks of 1 - C(n-c,k)/C(n,k). */
  readonly pass_at_k: ByK<number>;
  /** The mean over tasks of C(c,k)/C(n,k). */
  readonly pass_hat_k: ByK<number>;
  /** The mean over tasks of (c/n)^k. */
  readonly pass_hat_k_plug_in: ByK<number>;
  readonly intervals: { readonly pass_at_k: ByK<Interval>; readonly pass_hat_k: ByK<Interval> };
}

type Estimator = (tally: Tally, k: number) => number;

export interface TaskPair {
  readonly task: string;
  /** Its name in the second eval, if that has another brief. */
  readonly second_task?: string;
  /** `incidents` counts the runs that had one. */
  readonly first: Tally & { readonly incidents: number; readonly mean_uplift?: number; readonly mean_net?: number };
  readonly second: TaskPair["first"];
  readonly difference: number;
}

export interface RateDifference {
  /** The second less the first, as the mean over tasks. */
  readonly difference: number;
  /** Over tasks, or over the runs where there is only one task. */
  readonly interval: Interval;
  /** The interval leaves out zero. */
  readonly significant: boolean;
  /** It is more than noise on these very tasks, whether or not it would hold for others. */
  readonly on_these_tasks: boolean;
  readonly sentence: string;
}

/** One task's runs that have a verdict, and how many of them are done. */
export interface Tally {
  readonly judged: number;
  readonly done: number;
}

/** A 95% interval. */
export type Interval = readonly [low: number, high: number];

const Z = 1.959964;
// The series in `studentQuantile` is poor for so few degrees of freedom.
const SMALL_QUANTILES = [12.706, 4.303, 3.182, 2.776];
// So few tasks may well miss a rare kind of task altogether, and then their spread misleads.
const FEW_TASKS = 10;

/**
 * A task with no verdict at all is left out. If any other has fewer than k, the figures at k are undefined: leaving
 * that task out at some k alone would make the curve say more than is known.
 */
export function passCurve(all: readonly Tally[], repeat: number): PassCurve {
  const tallies = all.filter(({ judged }) => judged > 0);
  const byK = <Figure>(estimator: Estimator, combine: (values: number[], k: number) => Figure | null): ByK<Figure> =>
    Object.fromEntries(
      Array.from({ length: repeat }, (_, index) => index + 1).map((k) => {
        const isDefined = tallies.length > 0 && tallies.every(({ judged }) => judged >= k);
        const values = isDefined ? tallies.map((tally) => estimator(tally, k)) : undefined;
        return [k, values === undefined ? null : combine(values, k)];
      }),
    );
  const figure = (values: number[]): number => tidy(mean(values));
  // Choices of k runs overlap, so n runs are worth fewer than n trials, though more than n/k.
  const interval = (values: number[], k: number): Interval | null =>
    intervalOverTasks(values, sum(tallies.map(({ judged }) => judged / Math.sqrt(k))));
  return {
    pass_at_k: byK(passAtK, figure),
    pass_hat_k: byK(passHatK, figure),
    pass_hat_k_plug_in: byK(plugInPassHatK, figure),
    intervals: { pass_at_k: byK(passAtK, interval), pass_hat_k: byK(passHatK, interval) },
  };
}

/** The largest k at which the curve is defined, or 0. */
export function deepestK({ pass_hat_k }: PassCurve): number {
  return Object.values(pass_hat_k).filter((figure) => figure !== null).length;
}

/** With `isOutweighed`, the sentence does not call the second better for being done more often. */
export function weighDifference(pairs: readonly TaskPair[], repeat: number, isOutweighed = false): RateDifference {
  const differences = pairs.map((pair) => pair.difference);
  const only = pairs.length === 1 ? pairs[0] : undefined;
  const interval = only ? intervalOnOneTask(only.first, only.second) : intervalOfDifferences(differences, repeat);
  const significant = leavesOutZero(interval);
  const difference = tidy(mean(differences));
  const on_these_tasks = significant || (only === undefined && isBeyondRunNoise(pairs, Math.sign(difference)));
  const found = { difference, interval, significant, on_these_tasks };
  return { ...found, sentence: sentenceOn(found, pairs.length, isOutweighed) };
}

function sentenceOn(
  { difference, significant, on_these_tasks }: Omit<RateDifference, "sentence">,
  tasks: number,
  isOutweighed: boolean,
): string {
  if (difference === 0) return "The two are done equally often: there is no difference to tell from noise.";
  const points = Number((Math.abs(difference) * 100).toFixed(1));
  const change = isOutweighed
    ? `It is done ${difference > 0 ? "more" : "less"} often`
    : `The second is ${difference > 0 ? "better" : "worse"}`;
  const gap = `${change} by ${points} point${points === 1 ? "" : "s"}`;
  if (!on_these_tasks) return `${gap}, but that could be noise. More tasks or repeats would tell.`;
  if (significant && tasks > 1) return `${gap}, and that is more than noise.`;
  const these = tasks === 1 ? "this one task" : `these ${tasks} tasks`;
  return `${gap}. On ${these} that is more than noise, but it takes more tasks to say that it holds for others.`;
}

/**
 * The Cochran-Mantel-Haenszel test, which takes the tasks as given and only the runs as chance. It weighs a task by its
 * runs, so it can point the other way than the mean over tasks, whose sign is `direction`, and then says nothing for it.
 */
function isBeyondRunNoise(pairs: readonly TaskPair[], direction: number): boolean {
  const terms = pairs.map(({ first, second }) => {
    const runs = first.judged + second.judged;
    const done = first.done + second.done;
    const variance = (first.judged * second.judged * done * (runs - done)) / (runs ** 2 * (runs - 1));
    return { excess: second.done - (second.judged * done) / runs, variance };
  });
  const excess = direction * sum(terms.map((term) => term.excess)) - 0.5;
  return excess > Z * Math.sqrt(sum(terms.map((term) => term.variance)));
}

/** The chance that k runs are all done: C(c,k)/C(n,k), which is unbiased. It needs k ≤ n. */
export function passHatK({ judged, done }: Tally, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k && chance > 0; drawn++) chance *= (done - drawn) / (judged - drawn);
  return chance;
}

/** The chance that at least one of k runs is done: 1 - C(n-c,k)/C(n,k), which is unbiased. It needs k ≤ n. */
export function passAtK({ judged, done }: Tally, k: number): number {
  return 1 - passHatK({ judged, done: judged - done }, k);
}

/** (c/n)^k, as ThinkingBox publishes it. It runs high when n is small. */
function plugInPassHatK({ judged, done }: Tally, k: number): number {
  return (done / judged) ** k;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** Drops the dust of floating point, so that 0.44 does not print as 0.44000000000000006 or miss a bar of 0.44. */
export function tidy(value: number): number {
  return Number(value.toFixed(12)) + 0;
}

/**
 * For the mean of one figure in [0, 1] for each task. Runs of one task are alike, so this is Wilson's interval at the
 * sample size that the spread between tasks is worth: at least the number of tasks, and at most `trials`.
 */
function intervalOverTasks(values: readonly number[], trials: number): Interval | null {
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
  const tasks = differences.length;
  const centre = mean(differences);
  const spread = (sum(differences.map((difference) => (difference - centre) ** 2)) + noise) / (tasks - 1);
  const reach = studentQuantile(tasks - 1) * Math.sqrt(spread / tasks);
  return [tidy(centre - reach), tidy(centre + reach)];
}

/** For the second share less the first, on a single task: Newcombe's interval, over its runs. */
function intervalOnOneTask(first: Tally, second: Tally): Interval {
  const from = first.done / first.judged;
  const to = second.done / second.judged;
  const [fromLow, fromHigh] = wilson(from, first.judged);
  const [toLow, toHigh] = wilson(to, second.judged);
  const below = Math.hypot(to - toLow, fromHigh - from);
  const above = Math.hypot(toHigh - to, from - fromLow);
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
