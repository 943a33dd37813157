import { deepestK, type EvalSummary, type Group, type PassCurve, type PassGate } from "../../eval/index.ts";
import { plural } from "../terminal.ts";
import { meanScore, scoreFigures, scoreTables } from "./eval-scores.ts";
import {
  apartCautions,
  checkTable,
  doneSentence,
  failureFigures,
  failureSentence,
  incidentFigure,
  incidentSentence,
  incidentTable,
  kindTable,
  mendedSentence,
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
import { gapTable, scoreSentences } from "./score.ts";

const PASS_NOTE =
  "pass^k is estimated without bias, as C(c,k)/C(n,k) for c done of n runs with a verdict. Intervals are over tasks, and need two or more.";

const SHOWN_REWARDS = 3;
const ROUND_KS = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500, 1000];

const SCORE_NOTE = "In a mean of uplift a run counts as -1 at worst, and a delivered system that failed as -1.";

export function evalOverview(summary: EvalSummary, gate?: PassGate): Overview {
  const { tasks, repeat, scores } = summary;
  const deepest = deepestK(summary);
  const { incidents, ...tables } = evalTables(summary);
  const lead = [
    incidentSentence(summary),
    scores && scoreSentences("Mean net uplift", meanScore(scores)),
    doneSentence(summary),
    mendedSentence(summary),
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
      incidentFigure(summary),
      ...(scores ? scoreFigures(scores) : []),
      passFigure(summary, 1, "Done in one run"),
      ...(deepest > 1 ? [passFigure(summary, deepest, `Done in all of ${deepest} runs`)] : []),
      ...rewardFigures(summary),
      ...failureFigures(summary),
    ],
    tables: [
      incidents,
      ...(scores ? [gapTable(meanScore(scores)), ...scoreTables(scores)] : []),
      ...Object.values(tables),
    ],
    notes: scores ? [PASS_NOTE, SCORE_NOTE] : [PASS_NOTE],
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
    note: `pass^${k}${interval && `, interval ${interval}`}`,
    tone: "plain",
  };
}

function rewardFigures({ mean_reward: means = {}, least_mean_reward: least }: EvalSummary): Figure[] {
  const { reward } = means;
  return (reward === undefined ? Object.entries(means).slice(0, SHOWN_REWARDS) : [["reward", reward] as const]).map(
    ([name, value]) => ({
      label: `Mean ${name}`,
      value: value.toFixed(2),
      note: `of the runs that gave one${least ? `; ${least[name]?.toFixed(2)} with 0 for the unknown ones` : ""}`,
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
): Record<"incidents" | "curve" | "kinds" | "checks" | "flaky" | "groups" | "apart", OverviewTable> {
  const deepest = deepestK(summary);
  const hasOneContract = new Set(summary.tasks.map(({ contract }) => contract)).size === 1;
  return {
    incidents: incidentTable(summary, hasOneContract),
    curve: curveTable(summary, deepest),
    kinds: kindTable(summary),
    checks: checkTable(summary, hasOneContract),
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
