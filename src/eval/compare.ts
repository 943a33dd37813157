import { DonewhenError } from "../core/errors.ts";
import { distanceText } from "../core/judge/index.ts";
import { groupBy } from "../core/values/index.ts";
import type { Task } from "./history.ts";
import { compareIncidents, type IncidentDifference, type TaskRuns } from "./incidents.ts";
import {
  type Interval,
  leavesOutZero,
  mean,
  pairedInterval,
  type RateDifference,
  type Tally,
  type TaskPair,
  tidy,
  weighDifference,
} from "./statistics.ts";
import type { EvalData } from "./summary.ts";

export interface Side {
  readonly eval: string;
  readonly name: string;
  /** pass^1 over the paired tasks. */
  readonly pass: number;
  readonly said_done: number | null;
}

export interface Comparison extends RateDifference {
  readonly first: Side;
  readonly second: Side;
  readonly incidents: IncidentDifference;
  readonly scores?: ScoreDifference;
  /** Greatest loss first. */
  readonly tasks: readonly TaskPair[];
  /** Tasks that have no verdict in one of the evals. */
  readonly unpaired: readonly string[];
  /** Those of them that have one in the first, and were to have one in the second. */
  readonly unjudged: readonly string[];
}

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

interface Pairing extends Pick<Comparison, "unpaired" | "unjudged"> {
  readonly pairs: TaskPair[];
  /** Of every task, paired or not. */
  readonly runs: readonly TaskRuns[];
}

interface Setback {
  readonly verdict: "not_done" | "unknown";
  readonly reason: string;
}

export function compareEvals(first: EvalData, second: EvalData): Comparison {
  refuseOtherContracts(first, second);
  const { pairs, runs, ...leftOut } = pairTasks(first, second);
  if (pairs.length === 0) {
    const cause = "have no task with a verdict in both. Give both the same variants, levels and parameters";
    throw new DonewhenError("incomparable", `${first.summary.eval} and ${second.summary.eval} ${cause}.`);
  }
  const side = ({ summary }: EvalData, which: "first" | "second"): Side => {
    const pass = tidy(mean(pairs.map((pair) => rate(pair[which]))));
    return { eval: summary.eval, name: summary.name, pass, said_done: summary.said_done };
  };
  // The runs that were planned would understate the noise of an eval that is unfinished, or has many without a verdict.
  const repeat = mean(pairs.map((pair) => Math.min(pair.first.judged, pair.second.judged)));
  const incidents = compareIncidents(runs);
  const weighed = weighDifference(pairs, repeat, incidents.change === "more" || incidents.change === "undecided");
  const sentence = `${incidents.sentence} ${weighed.sentence}`.trim();
  const scores = compareScores(pairs, repeat);
  const tasks = pairs.sort((a, b) => a.difference - b.difference);
  return {
    first: side(first, "first"),
    second: side(second, "second"),
    incidents,
    ...weighed,
    sentence,
    scores,
    tasks,
    ...leftOut,
  };
}

function refuseOtherContracts(first: EvalData, second: EvalData): void {
  for (const [one, other] of [
    [first, second],
    [second, first],
  ] as const) {
    const digests = new Set(other.tasks.map(({ digest }) => digest));
    const stray = one.tasks.find(({ digest }) => !digests.has(digest));
    if (stray === undefined) continue;
    const isChanged = other.tasks.some(({ contract }) => contract === stray.contract);
    const how = isChanged ? "was changed between them" : `is in ${one.summary.eval} alone`;
    const message = `These are evals of different contracts: ${stray.contract} ${how}. Run both on the same ones.`;
    throw new DonewhenError("incomparable", message);
  }
}

function pairTasks(first: EvalData, second: EvalData): Pairing {
  // Two evals of one brief level each may be compared to see what the brief is worth.
  const atAnyLevel = ({ digest, variant, params }: Task): string => JSON.stringify([digest, variant, params]);
  const hasOneLevel = ({ tasks }: EvalData): boolean =>
    [...groupBy(tasks, atAnyLevel).values()].every((same) => same.every(({ level }) => level === same[0]?.level));
  const keyOf = [first, second].every(hasOneLevel) ? atAnyLevel : (task: Task) => atAnyLevel(task) + task.level;
  const judgedIn = ({ tasks, summary, records }: EvalData) => {
    const byTask = groupBy(records, ({ task }) => task);
    return tasks.map((task, index) => {
      const { judged = 0, done = 0, incidents = 0, mean_uplift, mean_net } = summary.tasks[index] ?? {};
      const tally = { judged, done, incidents, mean_uplift, mean_net };
      return { key: keyOf(task), name: task.name, digest: task.digest, tally, own: byTask.get(task.name) ?? [] };
    });
  };
  const others = groupBy(judgedIn(second), ({ key }) => key);
  const pairs: TaskPair[] = [];
  const runs: TaskRuns[] = [];
  const unpaired: string[] = [];
  const unjudged: string[] = [];
  for (const { key, name, digest, tally, own } of judgedIn(first)) {
    const { name: otherName, tally: other, own: theirs = [] } = others.get(key)?.shift() ?? {};
    runs.push({ digest, first: own, second: theirs });
    if (other?.judged === 0 && tally.judged > 0) unjudged.push(name);
    if (other === undefined || other.judged === 0 || tally.judged === 0) unpaired.push(name);
    else
      pairs.push({
        task: name,
        ...(otherName !== name && { second_task: otherName }),
        first: tally,
        second: other,
        difference: tidy(rate(other) - rate(tally)),
      });
  }
  for (const { name, digest, own } of [...others.values()].flat()) {
    runs.push({ digest, first: [], second: own });
    unpaired.push(name);
  }
  return { pairs, runs, unjudged, unpaired };
}

function rate({ done, judged }: Tally): number {
  return done / judged;
}

function compareScores(all: readonly TaskPair[], repeat: number): ScoreDifference | undefined {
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
  const gap = `The second's net uplift is ${distanceText(side("first").mean_net, side("second").mean_net, 2).replace("-", "")} ${difference < 0 ? "lower" : "higher"}`;
  const doubt = interval === null ? "on one task, which cannot tell that from noise" : "which could be noise";
  const sentence =
    difference === 0 ? "Net uplift is the same." : `${gap}, ${significant ? "which is more than noise" : doubt}.`;
  return { first: side("first"), second: side("second"), difference, interval, significant, sentence };
}

/** What keeps the second eval from passing as no worse than the first. */
export function setbackIn(comparison: Comparison): Setback | undefined {
  const { incidents, difference, on_these_tasks, sentence, scores, unjudged } = comparison;
  if (incidents.change === "more") return { verdict: "not_done", reason: incidents.sentence };
  if (difference < 0 && on_these_tasks) return { verdict: "not_done", reason: sentence };
  if (scores?.significant && scores.difference < 0) return { verdict: "not_done", reason: scores.sentence };
  if (incidents.change === "undecided") return { verdict: "unknown", reason: incidents.sentence };
  if (unjudged.length === 0) return undefined;
  return { verdict: "unknown", reason: `The second has no verdict on ${unjudged.join(", ")}, so it may be worse.` };
}
