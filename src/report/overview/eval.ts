import { gapSentence, type Score } from "../../core/judge/index.ts";
import {
  deepestK,
  type EvalSummary,
  type Group,
  type PassCurve,
  type PassGate,
  type ScoreMeans,
  type ScoreSummary,
} from "../../eval/index.ts";
import { plural } from "../terminal.ts";
import {
  apartCautions,
  checkTable,
  doneSentence,
  failureFigures,
  failureSentence,
  kindTable,
  obstacleTable,
} from "./outcomes.ts";
import {
  count,
  type Figure,
  intervalText,
  linked,
  momentText,
  type Overview,
  type OverviewCell,
  type OverviewTable,
  percent,
  shareOf,
} from "./overview.ts";
import { ACTING, IDLE } from "./run-tags.ts";

const NOTES = [
  "pass^k is the chance that k runs of a task are all done: the mean over tasks of C(c,k)/C(n,k), the unbiased estimator, for c done of n runs with a verdict. (c/n)^k is the form that ThinkingBox publishes.",
  "pass@k is the chance that at least one of k runs is done. Intervals are 95%, over tasks, and need two tasks or more.",
];

const SHOWN_REWARDS = 3;
const ROUND_KS = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500, 1000];

/** The parts of a run's score, or of an eval's mean score, that the gap chart needs. */
export type Gap = Pick<Score, "net" | "bar" | "uplift" | "gap">;

const SCORE_NOTE =
  "Uplift runs from 0, the untouched system, to 1, the reference. Net uplift is that less the cost of contact. Means are over tasks, of each task's mean; in them a run counts as -1 at worst, and a delivered system that failed as -1.";

export function evalOverview(summary: EvalSummary, gate?: PassGate): Overview {
  const { tasks, repeat, scores } = summary;
  const deepest = deepestK(summary);
  const lead = [
    scores && scoreSentence(scores),
    doneSentence(summary),
    failureSentence(summary),
    gate && gateSentence(gate),
  ];
  return {
    kind: "Eval",
    title: summary.name,
    facts: [
      `${plural(tasks.length, "task")} × ${plural(repeat, "repeat")}`,
      momentText(summary.started_at),
      summary.eval,
    ],
    lead: lead.filter(Boolean).join(" "),
    cautions: cautionsOn(summary, deepest),
    figures: [
      ...(scores ? scoreFigures(scores) : []),
      passFigure(summary, 1, "Done in one run"),
      ...(deepest > 1 ? [passFigure(summary, deepest, `Done in all of ${deepest} runs`)] : []),
      ...rewardFigures(summary),
      ...failureFigures(summary),
    ],
    tables: [...(scores ? scoreTables(scores) : []), ...Object.values(evalTables(summary))],
    notes: scores ? [SCORE_NOTE, ...NOTES] : NOTES,
  };
}

function gateSentence({ result, k, min_pass, range: [worst, best] }: PassGate): string {
  const bar = `bar of ${Number((min_pass * 100).toFixed(4))}% for pass^${k}`;
  if (result !== "undecided") return `The ${bar} is ${result}.`;
  return `The ${bar} is undecided: runs without a verdict leave it between ${percent(worst)} and ${percent(best)}.`;
}

function passFigure({ pass_hat_k, intervals }: PassCurve, k: number, label: string): Figure {
  const interval = intervalText(intervals.pass_hat_k[k]);
  return {
    label,
    value: percent(pass_hat_k[k]),
    note: `pass^${k}${interval && `, likely ${interval}`}`,
    tone: "plain",
  };
}

function rewardFigures({ mean_reward: means = {} }: EvalSummary): Figure[] {
  const { reward } = means;
  return (reward === undefined ? Object.entries(means).slice(0, SHOWN_REWARDS) : [["reward", reward] as const]).map(
    ([name, value]) => ({
      label: `Mean ${name}`,
      value: value.toFixed(2),
      note: "of the runs that gave one",
      tone: "plain",
    }),
  );
}

function cautionsOn(summary: EvalSummary, deepest: number): string[] {
  const { runs, planned, repeat, tasks } = summary;
  const blank = tasks.filter(({ judged }) => judged === 0).length;
  return [
    runs < planned &&
      `Unfinished: ${count(runs)} of ${plural(planned, "run")} have ended. The same command resumes it.`,
    ...apartCautions(summary),
    deepest > 0 && blank > 0 && `The figures leave out ${plural(blank, "task")} without any verdict.`,
    deepest > 0 &&
      deepest < repeat &&
      `From k = ${deepest + 1} there are no figures: a task has fewer runs with a verdict.`,
  ].filter((caution) => caution !== false);
}

export function evalTables(
  summary: EvalSummary,
): Record<"curve" | "kinds" | "checks" | "flaky" | "groups" | "apart", OverviewTable> {
  const deepest = deepestK(summary);
  return {
    curve: curveTable(summary, deepest),
    kinds: kindTable(summary),
    checks: checkTable(summary, new Set(summary.tasks.map(({ contract }) => contract)).size === 1),
    flaky: flakyTable(summary),
    groups: groupTable(summary, deepest),
    apart: obstacleTable(summary),
  };
}

function curveTable(summary: EvalSummary, deepest: number): OverviewTable {
  const { repeat, pass_hat_k, pass_at_k, pass_hat_k_plug_in, intervals } = summary;
  const ks = Object.keys(pass_hat_k).map(Number);
  const shown = ks.filter((k) => repeat <= 8 || ROUND_KS.includes(k) || k === deepest || k === repeat);
  const figure = (share: number | null | undefined): string => share?.toFixed(3) ?? "n/a";
  const range = (interval: readonly number[] | null | undefined): string => interval?.map(figure).join(" to ") ?? "";
  return {
    title: "Done every time, as runs add up",
    header: ["k", "pass^k", "Interval", "(c/n)^k", "pass@k", "Interval"],
    rows: shown.map((k) => [
      k,
      figure(pass_hat_k[k]),
      range(intervals.pass_hat_k[k]),
      figure(pass_hat_k_plug_in[k]),
      figure(pass_at_k[k]),
      range(intervals.pass_at_k[k]),
    ]),
  };
}

function flakyTable({ tasks }: EvalSummary): OverviewTable {
  const rows = tasks
    .filter(({ done, judged }) => done > 0 && done < judged)
    .sort((a, b) => a.done / a.judged - b.done / b.judged)
    .map(({ task, done, judged }) => [linked(task, { task }), `${done} of ${judged}`, shareOf(done, judged, "good")]);
  return { title: "Flaky tasks", header: ["Task", "Done", "Of runs"], rows };
}

function groupTable({ acting, idle, levels }: EvalSummary, deepest: number): OverviewTable {
  const byLevel = Object.entries(levels).map(([level, group]): [OverviewCell, Group] => [
    linked(`Brief ${level}`, { level }),
    group,
  ]);
  const groups: [OverviewCell, Group | null][] = [
    [linked("A change is called for", ACTING), idle && acting],
    [linked("Doing nothing is right", IDLE), idle],
    ...(byLevel.length > 1 ? byLevel : []),
  ];
  const ks = deepest > 1 ? [1, deepest] : [1];
  return {
    title: "By kind of task",
    header: ["Kind", "Tasks", ...ks.map((k) => `pass^${k}`)],
    rows: groups.flatMap(([name, group]) =>
      group === null ? [] : [[name, group.tasks, ...ks.map((k) => percent(group.pass_hat_k[k]))]],
    ),
  };
}

export function meanGap({ mean_net, mean_uplift, bar, gap }: ScoreMeans): Gap {
  return { net: mean_net, uplift: mean_uplift, bar, gap };
}

function scoreSentence(scores: ScoreMeans): string {
  return `Mean net uplift is ${gapSentence(meanGap(scores))}.`;
}

function scoreFigures({ mean_uplift, mean_net, resolved, runs, key_facts_found, made_worse }: ScoreMeans): Figure[] {
  const facts = {
    label: "Key facts found",
    value: percent(key_facts_found),
    note: "of those that decide the work",
    tone: "plain",
  } as const;
  return [
    {
      label: "Mean uplift",
      value: mean_uplift.toFixed(2),
      note: `${mean_net.toFixed(2)} after the cost of contact`,
      tone: "plain",
    },
    { label: "Resolved", value: count(resolved), note: `of ${plural(runs, "scored run")}`, tone: "plain" },
    ...(key_facts_found === null ? [] : [facts]),
    {
      label: "Made things worse",
      value: count(made_worse),
      note: "runs, against doing nothing",
      tone: made_worse > 0 ? "bad" : "plain",
    },
  ];
}

export function scoreTables({ levels, variants, worse }: ScoreSummary): OverviewTable[] {
  const table = (noun: string, by: "level" | "variant", groups: ScoreSummary["levels"]): OverviewTable => ({
    title: `Uplift by ${noun.toLowerCase()}`,
    header: [noun, "Uplift", "Net", "Resolved", "Key facts"],
    rows: Object.entries(groups).map(([name, { mean_uplift, mean_net, resolved, runs, key_facts_found: found }]) => {
      return [
        linked(name, { [by]: name }),
        mean_uplift.toFixed(2),
        mean_net.toFixed(2),
        `${resolved} of ${runs}`,
        found === null ? "" : percent(found),
      ];
    }),
  });
  const rows = worse.map(({ task, repeat, uplift }) => [
    linked(`${task}, repeat ${repeat}`, { task }),
    uplift?.toFixed(2) ?? "failed",
  ]);
  return [
    table("Brief", "level", levels),
    table("Variant", "variant", variants),
    { title: "Runs that made things worse", header: ["Run", "Uplift"], rows },
  ];
}
