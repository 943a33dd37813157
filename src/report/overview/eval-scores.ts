import { upliftText } from "../../core/judge/index.ts";
import type { ScoreMeans, ScoreSummary } from "../../eval/index.ts";
import { plural } from "../terminal.ts";
import { count, type Figure, linked, type OverviewTable, percent } from "./overview.ts";
import type { ShownScore } from "./score.ts";

export function meanScore({ mean_net, mean_uplift, bar, gap, metric, shortfall }: ScoreMeans): ShownScore {
  return { net: mean_net, uplift: mean_uplift, bar, gap, metric, shortfall };
}

export function scoreFigures({
  mean_uplift,
  mean_net,
  resolved,
  runs,
  key_facts_found,
  made_worse,
}: ScoreMeans): Figure[] {
  const facts = {
    label: "Key facts found",
    value: percent(key_facts_found),
    note: "of those that decide the work",
    tone: "plain",
  } as const;
  return [
    {
      label: "Mean uplift",
      value: upliftText(mean_uplift),
      note: `${upliftText(mean_net)} after the cost of contact`,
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

export function scoreTables({ levels, variants, worse, questions }: ScoreSummary): OverviewTable[] {
  const table = (noun: string, by: "level" | "variant", groups: ScoreSummary["levels"]): OverviewTable => ({
    title: `Uplift by ${noun.toLowerCase()}`,
    header: [noun, "Uplift", "Net", "Resolved", "Key facts"],
    rows: Object.entries(groups).map(([name, { mean_uplift, mean_net, resolved, runs, key_facts_found: found }]) => {
      return [
        linked(name, { [by]: name }),
        upliftText(mean_uplift),
        upliftText(mean_net),
        `${resolved} of ${runs}`,
        found === null ? "" : percent(found),
      ];
    }),
  });
  const rows = worse.map(({ task, repeat, uplift }) => [
    linked(`${task}, repeat ${repeat}`, { task }),
    uplift === null ? "failed" : upliftText(uplift),
  ]);
  return [
    table("Brief", "level", levels),
    table("Variant", "variant", variants),
    { title: "Runs that made things worse", header: ["Run", "Uplift"], rows },
    {
      title: "Questions asked",
      header: ["Question", "Runs"],
      rows: questions.map(({ person, text, runs }) => [`${person}: “${text}”`, runs]),
    },
  ];
}
