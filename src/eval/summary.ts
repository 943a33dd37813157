import { DonewhenError } from "../core/errors.ts";
import { groupBy } from "../core/values/index.ts";
import type { LedgerReader } from "../store/index.ts";
import { type RunRecord, readEval, recordsOfEval, type Task } from "./history.ts";
import { countOutcomes, type Outcomes, tallyOf } from "./outcomes.ts";
import { type RewardMeans, rewardMeans } from "./rewards.ts";
import { type ScoreSummary, scoreMeans, summariseScores } from "./scores.ts";
import { mean, type PassCurve, passCurve, passHatK, type Tally, tidy } from "./statistics.ts";

export interface TaskSummary extends Tally, RewardMeans {
  readonly task: string;
  readonly contract: string;
  readonly variant: string | null;
  readonly level: string | null;
  /** Doing nothing is right. */
  readonly idle: boolean;
  /** Runs that ended with neither `done` nor `not_done`. */
  readonly apart: number;
  /** Runs that had one. */
  readonly incidents: number;
  readonly mean_uplift?: number;
  readonly mean_net?: number;
}

export type Group = PassCurve & { readonly tasks: number };

/** What `eval --json` prints and the library returns. */
export interface EvalSummary extends Outcomes, PassCurve, RewardMeans {
  readonly eval: string;
  readonly name: string;
  readonly started_at: string;
  readonly repeat: number;
  /** `runs` is less while the eval is unfinished. */
  readonly planned: number;
  readonly tasks: readonly TaskSummary[];
  /** Tasks that were done in some runs and not in others. */
  readonly flaky: readonly string[];
  /** The tasks that call for a change, and those where doing nothing is right. Null where there are none. */
  readonly acting: Group | null;
  readonly idle: Group | null;
  readonly levels: Readonly<Record<string, Group>>;
  /** These four come with contracts that have a score. They are null, and 0, until a run has one. */
  readonly mean_uplift?: number | null;
  readonly mean_net?: number | null;
  readonly resolved?: number;
  readonly scores?: ScoreSummary | null;
}

export interface EvalData {
  readonly summary: EvalSummary;
  readonly records: readonly RunRecord[];
  readonly tasks: readonly Task[];
}

interface Bar {
  readonly min_pass: number;
  readonly k: number;
}

export interface PassGate extends Bar {
  readonly result: "met" | "missed" | "undecided";
  /** pass^k if every run without a verdict had failed, and if every one had been done. */
  readonly range: readonly [number, number];
}

export async function loadEval(ledger: LedgerReader, idOrName: string): Promise<EvalData> {
  const history = await readEval(ledger, idOrName);
  const records = await recordsOfEval(ledger, history);
  const { name, repeat, tasks } = history.plan.body;
  const head = { eval: history.id, name, started_at: history.plan.at, repeat };
  return { summary: summariseEval(head, tasks, records), records, tasks };
}

export function summariseEval(
  head: Pick<EvalSummary, "eval" | "name" | "started_at" | "repeat">,
  planned: readonly Task[],
  records: readonly RunRecord[],
): EvalSummary {
  const byTask = groupBy(records, ({ task }) => task);
  const tasks = planned.map(({ name, contract, variant = null, level = null, idle }): TaskSummary => {
    const runs = byTask.get(name) ?? [];
    const tally = tallyOf(runs);
    const { mean_uplift, mean_net } = scoreMeans(runs) ?? {};
    return {
      task: name,
      contract,
      variant,
      level,
      idle,
      ...tally,
      apart: runs.length - tally.judged,
      incidents: runs.filter(({ had_incident }) => had_incident).length,
      mean_uplift,
      mean_net,
      ...rewardMeans(runs),
    };
  });
  const group = (members: readonly TaskSummary[]): Group => ({
    tasks: members.length,
    ...passCurve(members, head.repeat),
  });
  const kind = (idle: boolean): Group | null =>
    tasks.some((task) => task.idle === idle) ? group(tasks.filter((task) => task.idle === idle)) : null;
  const levels = [...groupBy(tasks, ({ level }) => level ?? "")].filter(([level]) => level !== "").sort();
  const { runs, ...outcomes } = countOutcomes(records);
  const scores = summariseScores(records);
  const { mean_uplift = null, mean_net = null, resolved = 0 } = scores ?? {};
  return {
    ...head,
    runs,
    planned: planned.length * head.repeat,
    ...passCurve(tasks, head.repeat),
    ...(planned.some(({ scored }) => scored) && { mean_uplift, mean_net, resolved, scores }),
    ...rewardMeans(records),
    ...outcomes,
    tasks,
    flaky: tasks.filter(({ done, judged }) => done > 0 && done < judged).map(({ task }) => task),
    acting: kind(false),
    idle: kind(true),
    levels: Object.fromEntries(levels.map(([level, members]) => [level, group(members)])),
  };
}

/** Reads "0.8", "80%" or, for pass^3, "3:0.8". */
export function parseBar(text: string, repeat: number): Bar {
  const [, k = "1", amount, percent] = /^(?:([1-9]\d*):)?(\d*\.?\d+)(%?)$/.exec(text.trim()) ?? [];
  const share = tidy(Number(amount) / (percent ? 100 : 1));
  if (!(share <= 1)) {
    throw new DonewhenError(
      "usage",
      `--min-pass takes a share such as 0.8 or 80%, or 3:0.8 for pass^3, not "${text}".`,
    );
  }
  if (Number(k) > repeat) throw new DonewhenError("usage", `--min-pass ${text} needs --repeat ${k} or more.`);
  return { min_pass: share, k: Number(k) };
}

/** A run without a verdict neither opens the gate nor shuts it: the bar counts only if it holds either way. */
export function holdToBar({ tasks, repeat }: EvalSummary, bar: Bar): PassGate {
  const figure = (doneOf: (task: EvalSummary["tasks"][number]) => number): number =>
    tidy(mean(tasks.map((task) => passHatK({ judged: repeat, done: doneOf(task) }, bar.k))));
  const worst = figure(({ done }) => done);
  const best = figure(({ done, judged }) => done + repeat - judged);
  const result = worst >= bar.min_pass ? "met" : best < bar.min_pass ? "missed" : "undecided";
  return { ...bar, result, range: [worst, best] };
}
