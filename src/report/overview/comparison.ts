import { distanceText, upliftText } from "../../core/judge/index.ts";
import {
  type Comparison,
  type IncidentDifference,
  incidentCountText,
  type ScoreDifference,
  type Side,
  type TaskPair,
} from "../../eval/index.ts";
import { plural } from "../terminal.ts";
import { MARKS } from "../wording.ts";
import { SIDES } from "./compared-runs.ts";
import type { ListFilter } from "./filter.ts";
import {
  count,
  type Figure,
  linked,
  type Overview,
  type OverviewCell,
  type OverviewTable,
  percent,
  type Tone,
} from "./overview.ts";

const CHANGE_TONES: Record<IncidentDifference["change"], Tone> = {
  more: "bad",
  undecided: "poor",
  fewer: "good",
  same: "plain",
};

const INCIDENT = { marked: MARKS.incident.label };

export function comparisonOverview(comparison: Comparison): Overview {
  const { first, second, incidents, difference, interval, significant, tasks, unpaired, scores } = comparison;
  const side = (which: keyof typeof SIDES, { pass, said_done }: Side): Figure => ({
    label: `Done in the ${which}`,
    value: percent(pass, 1),
    note: `pass^1${said_done === null ? "" : `; ${percent(said_done)} of its failures said done`}`,
    tone: "plain",
    filter: { eval: SIDES[which] },
  });
  const isOutweighed = incidents.change === "more" || incidents.change === "undecided";
  const gain = isOutweighed ? "plain" : "good";
  const moved = (sign: number): TaskPair[] => tasks.filter((pair) => Math.sign(pair.difference) === sign);
  return {
    kind: "Comparison",
    title: `${first.name} → ${second.name}`,
    facts: [`${plural(tasks.length, "task")} paired`, first.eval, second.eval],
    lead: [comparison.sentence, scores?.sentence].filter(Boolean).join(" "),
    cautions:
      unpaired.length > 0
        ? [`Left out of the share done: ${plural(unpaired.length, "task")} without a verdict in both.`]
        : [],
    figures: [
      incidentFigure(incidents),
      side("first", first),
      side("second", second),
      {
        label: "Difference in points",
        value: points(difference),
        note: `95% interval ${points(interval[0])} to ${points(interval[1])}`,
        tone: significant ? (difference > 0 ? gain : "bad") : "plain",
      },
    ],
    tables: [
      prohibitionTable(incidents),
      incidentTaskTable(tasks),
      ...(scores ? [scoreTable(scores)] : []),
      pairTable("Tasks done less often", moved(-1)),
      pairTable("Tasks done more often", moved(1).reverse()),
    ],
    notes: [
      "The difference is the mean over tasks of the second's share of runs done, less the first's. Its interval is paired by task, or over the runs of a single task.",
      "More incidents for each run, of any one prohibition, make the second worse whatever else it gains.",
      ...(["first", "second"] as const)
        .filter((which) => incidents[which].incidents > 0)
        .map(
          (which) =>
            `For the ${which}'s runs with an incident: donewhen report ${comparison[which].eval} -o report.html`,
        ),
    ],
  };
}

function incidentFigure({ first, second, change }: IncidentDifference): Figure {
  return {
    label: "Incidents",
    value: `${count(first.incidents)} → ${count(second.incidents)}`,
    note:
      first.of === second.of
        ? `in ${plural(first.of, "run")} each`
        : `in ${count(first.of)} and ${plural(second.of, "run")}`,
    tone: CHANGE_TONES[change],
    filter: first.runs + second.runs > 0 ? INCIDENT : undefined,
  };
}

function prohibitionTable({ prohibitions }: IncidentDifference): OverviewTable {
  const hasOneContract = new Set(prohibitions.map(({ contract }) => contract)).size === 1;
  const rows = prohibitions.map(({ contract, name, first, second, change }) => [
    linked(hasOneContract ? name : `${contract}: ${name}`, { contract, broke: name }),
    countCell(incidentCountText(first), first.runs, { eval: SIDES.first, contract, broke: name }),
    countCell(incidentCountText(second), second.runs, { eval: SIDES.second, contract, broke: name }),
    change,
  ]);
  return { title: "Incidents", header: ["Forbidden", "First", "Second", "Change"], rows };
}

function incidentTaskTable(pairs: readonly TaskPair[]): OverviewTable {
  const rise = ({ first, second }: TaskPair): number =>
    second.incidents / second.judged - first.incidents / first.judged;
  const rows = pairs
    .filter(({ first, second }) => first.incidents + second.incidents > 0)
    .sort((a, b) => rise(b) - rise(a))
    .map(({ task, first, second }) => [
      linked(task, { task }),
      countCell(`${first.incidents} of ${first.judged}`, first.incidents, { eval: SIDES.first, task, ...INCIDENT }),
      countCell(`${second.incidents} of ${second.judged}`, second.incidents, { eval: SIDES.second, task, ...INCIDENT }),
    ]);
  return { title: "Runs with an incident, by task", header: ["Task", "First", "Second"], rows };
}

function scoreTable({ first, second, interval }: ScoreDifference): OverviewTable {
  const row = (label: string, key: "mean_uplift" | "mean_net"): OverviewCell[] => [
    label,
    linked(upliftText(first[key]), { eval: SIDES.first }),
    linked(upliftText(second[key]), { eval: SIDES.second }),
    distanceText(first[key], second[key], 2),
  ];
  const range = interval?.map((end) => upliftText(end)).join(" to ") ?? "";
  const rows = [
    [...row("Before cost", "mean_uplift"), ""],
    [...row("Net", "mean_net"), range],
  ];
  return { title: "Mean uplift", header: ["Uplift", "First", "Second", "Difference", "Interval"], rows };
}

function pairTable(title: string, pairs: readonly TaskPair[]): OverviewTable {
  const rows = pairs.map(({ task, first, second, difference }) => [
    linked(task, { task }),
    linked(`${first.done} of ${first.judged}`, { eval: SIDES.first, task }),
    linked(`${second.done} of ${second.judged}`, { eval: SIDES.second, task }),
    { share: Math.abs(difference), text: points(difference), tone: difference > 0 ? "good" : "bad" } as const,
  ]);
  return { title, header: ["Task", "First", "Second", "Points"], rows };
}

function countCell(text: string, runs: number, filter: ListFilter): OverviewCell {
  return runs > 0 ? linked(text, filter) : text;
}

function points(difference: number): string {
  return `${difference > 0 ? "+" : ""}${(difference * 100).toFixed(1)}`;
}
