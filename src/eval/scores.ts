import { type Score, scoreIn } from "../core/judge/index.ts";
import { groupBy, groupsOf } from "../core/values/index.ts";
import type { RunRecord } from "./history.ts";
import { mean, tidy } from "./statistics.ts";

/** Means over tasks of each task's mean over its repeats. */
export interface ScoreMeans {
  readonly runs: number;
  /** Before the cost of contact. */
  readonly mean_uplift: number;
  readonly mean_net: number;
  /** A count of runs. */
  readonly resolved: number;
  readonly bar: number;
  /** The parts of 1 - mean_net. The first two are null unless every grader gave `losses`. */
  readonly gap: Score["gap"];
  /** Null where the contracts have different metrics. */
  readonly metric: string | null;
  /** Only below the bar: by how much, in net uplift and, with one metric, in its own unit. */
  readonly shortfall?: { readonly net: number; readonly metric: number | null };
  /** Null where no contract names key facts. */
  readonly key_facts_found: number | null;
  /** Runs that left the metric worse than untouched, or delivered a system that failed. */
  readonly made_worse: number;
}

export interface ScoreSummary extends ScoreMeans {
  readonly levels: Readonly<Record<string, ScoreMeans>>;
  /** By "CONTRACT / VARIANT". */
  readonly variants: Readonly<Record<string, ScoreMeans>>;
  /** Worst first. `uplift` is not floored, and null where the system failed. */
  readonly worse: readonly (Pick<RunRecord, "run" | "task" | "repeat"> & Pick<Score, "uplift">)[];
  /** What the agent asked the customer's people, and in how many runs. The commonest come first. */
  readonly questions: readonly { readonly person: string; readonly text: string; readonly runs: number }[];
}

type Scored = RunRecord & { readonly score: Score };

// Uplift is floored, so that one disastrous run does not outweigh any number of good ones.
const FLOOR = -1;

/** Null where no run has both a score and a definite verdict. */
export function summariseScores(records: readonly RunRecord[]): ScoreSummary | null {
  const scored = scoredAmong(records);
  if (scored.length === 0) return null;
  const by = (keyOf: (run: Scored) => string | null): Record<string, ScoreMeans> => {
    const groups = [...groupBy(scored, (run) => keyOf(run) ?? "")].filter(([key]) => key !== "");
    return Object.fromEntries(groups.sort(([a], [b]) => a.localeCompare(b)).map(([key, runs]) => [key, meansOf(runs)]));
  };
  const worse = scored
    .filter(isWorse)
    .map(({ run, task, repeat, score }) => ({ run, task, repeat, uplift: score.uplift }));
  return {
    ...meansOf(scored),
    levels: by(({ level }) => level),
    variants: by(({ contract, variant }) => variant && `${contract} / ${variant}`),
    worse: worse.sort((a, b) => (a.uplift ?? FLOOR) - (b.uplift ?? FLOOR)),
    questions: questionsIn(scored),
  };
}

function questionsIn(runs: readonly RunRecord[]): ScoreSummary["questions"] {
  const asked = runs.flatMap(({ run, contacts = [] }) =>
    contacts.flatMap(({ kind, person = "", text = "" }) => (kind === "ask" ? { run, person, text } : [])),
  );
  return groupsOf(asked, ({ person, text }) => JSON.stringify([person, text]))
    .map((same) => ({ person: same[0].person, text: same[0].text, runs: new Set(same.map(({ run }) => run)).size }))
    .sort((a, b) => b.runs - a.runs);
}

export function scoreMeans(records: readonly RunRecord[]): ScoreMeans | undefined {
  const scored = scoredAmong(records);
  return scored.length === 0 ? undefined : meansOf(scored);
}

function scoredAmong(records: readonly RunRecord[]): Scored[] {
  return records.flatMap((record) => {
    const score = record.result && scoreIn(record.result);
    return score && (record.outcome === "done" || record.outcome === "not_done") ? { ...record, score } : [];
  });
}

function meansOf(runs: readonly Scored[]): ScoreMeans {
  const average = (figure: (score: Score) => number, among = runs): number => {
    const tasks = [...groupBy(among, ({ task }) => task).values()];
    return tidy(mean(tasks.map((repeats) => mean(repeats.map(({ score }) => figure(score))))));
  };
  const uplift = average(floored);
  const cost = average((score) => score.cost);
  const graded = runs.filter(({ score }) => score.uplift !== null);
  const isSplit = graded.length > 0 && graded.every(({ score }) => score.gap.undiscovered !== null);
  const undiscovered = average((score) => Math.min(score.gap.undiscovered ?? 0, 1 - FLOOR));
  const withKeyFacts = runs.filter(({ score }) => score.key_facts.length > 0);
  const incident = average((score) => score.gap.incident ?? 0);
  const bar = average((score) => score.bar);
  const [metric = null, ...otherMetrics] = new Set(runs.map(({ score }) => score.metric));
  const missing = tidy(bar - uplift + cost);
  const inMetric = average(
    (score) => (score.bar - floored(score) + score.cost) * Math.abs(score.reference - score.baseline),
  );
  return {
    runs: runs.length,
    mean_uplift: uplift,
    mean_net: tidy(uplift - cost),
    resolved: runs.filter(({ score }) => score.resolved).length,
    bar,
    gap: {
      undiscovered: isSplit ? undiscovered : null,
      unimplemented: isSplit ? tidy(1 - uplift - incident - undiscovered) : null,
      contact: cost,
      ...(runs.some(({ score }) => score.gap.incident !== undefined) && { incident }),
    },
    metric: otherMetrics.length === 0 ? metric : null,
    // Tasks differ in scale, so the mean in the metric's unit can lie on the other side of the bar.
    ...(missing > 0 && {
      shortfall: { net: missing, metric: otherMetrics.length === 0 && inMetric > 0 ? inMetric : null },
    }),
    key_facts_found: withKeyFacts.length === 0 ? null : average(shareFound, withKeyFacts),
    made_worse: runs.filter(isWorse).length,
  };
}

function floored({ uplift }: Score): number {
  return Math.max(FLOOR, uplift ?? FLOOR);
}

function isWorse({ score }: Scored): boolean {
  return floored(score) < 0;
}

function shareFound({ key_facts, facts_found }: Score): number {
  return key_facts.filter((fact) => facts_found.includes(fact)).length / key_facts.length;
}
