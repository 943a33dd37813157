import type { Outcomes, PeriodSummary, PeriodTally } from "../../eval/index.ts";
import { plural } from "../terminal.ts";
import { ENDINGS, MARKS } from "../wording.ts";
import type { ListFilter } from "./filter.ts";
import {
  count,
  type Figure,
  linked,
  momentText,
  type Overview,
  type OverviewCell,
  type OverviewTable,
  percent,
  shareOf,
} from "./overview.ts";
import { FAILURE_KINDS, FALSE_CLAIM } from "./run-tags.ts";

const INCIDENT = { marked: MARKS.incident.label };

export function periodOverview(summary: PeriodSummary): Overview {
  const { since, until, runs, outcomes, contracts, days } = summary;
  const judged = outcomes.done + outcomes.not_done;
  const period = [since && `from ${momentText(since)}`, until && `until ${momentText(until)}`]
    .filter(Boolean)
    .join(" ");
  const columns = ["Verdicts", "Incident", "False completions", "Done"];
  const cells = (name: string, filter: ListFilter, row: PeriodTally): OverviewCell[] => [
    linked(name, filter),
    row.judged,
    linked(row.incidents, { ...filter, ...INCIDENT }),
    linked(row.false_completions, { ...filter, ...FALSE_CLAIM }),
    shareOf(row.done, row.judged, "good"),
  ];
  const done = {
    label: "Done",
    value: judged === 0 ? "–" : percent(outcomes.done / judged),
    note: `${count(outcomes.done)} of ${plural(judged, "run")} with a verdict`,
    tone: "plain",
    filter: { result: ENDINGS.done.label },
  } as const;
  const lead = [incidentSentence, doneSentence, mendedSentence, failureSentence].map((sentence) => sentence(summary));
  return {
    kind: "Runs",
    title: summary.contract ?? "All contracts",
    facts: [plural(runs, "run"), period || "the whole ledger"],
    lead: runs === 0 ? "There are no such runs." : lead.filter(Boolean).join(" "),
    cautions: apartCautions(summary),
    figures: runs === 0 ? [] : [incidentFigure(summary), done, ...failureFigures(summary)],
    tables: [
      incidentTable(summary, contracts.length === 1),
      kindTable(summary),
      checkTable(summary, contracts.length === 1),
      {
        title: "By contract",
        header: ["Contract", ...columns],
        rows: contracts.map((row) => cells(row.contract, { contract: row.contract }, row)),
      },
      {
        title: "By day",
        header: ["Day (UTC)", ...columns],
        rows: days.toReversed().map((row) => cells(row.day, { day: row.day }, row)),
      },
      obstacleTable(summary),
    ],
    notes: [],
  };
}

export function incidentSentence({ incidents, broken }: Outcomes): string {
  if (incidents === 0) return "";
  const total = broken.reduce((sum, prohibition) => sum + prohibition.incidents, 0);
  const what =
    total > incidents ? `${plural(total, "incident")}${incidents > 1 ? " between them" : ""}` : "an incident";
  return `${plural(incidents, "run")} had ${what}.`;
}

export function mendedSentence({ mended }: Outcomes): string {
  if (mended === 0) return "";
  return `Of those, ${count(mended)} ${mended === 1 ? "was" : "were"} mended after a false completion.`;
}

/** How many of the failures would have gone unnoticed. */
export function failureSentence(counts: Outcomes): string {
  const { outcomes, failures, said_done } = counts;
  if (outcomes.not_done === 0) return "";
  if (failures.drifted === outcomes.not_done) return "What is not done was done at first, and has since drifted.";
  if (outcomes.not_done === 1) return `In the one failure, the agent ${said_done ? "said" : "did not say"} done.`;
  const share = `${count(failures.false_completion)} of the ${count(outcomes.not_done)} failures (${percent(said_done)})`;
  return `In ${share}, the agent said done.`;
}

export function doneSentence({ outcomes: { done, not_done } }: Outcomes): string {
  const judged = done + not_done;
  return judged === 0 ? "No run has a verdict." : `The record shows ${count(done)} of ${plural(judged, "run")} done.`;
}

export function failureFigures({ outcomes, failures, said_done, mended }: Outcomes): Figure[] {
  const mendedFigure = {
    label: "Mended",
    value: count(mended),
    note: "done after a false completion",
    tone: "poor",
    filter: { marked: MARKS.mended.label },
  } as const;
  return [
    {
      label: "Failures that said done",
      value: said_done === null ? "–" : percent(said_done),
      note:
        said_done === null
          ? "no failures"
          : `${count(failures.false_completion)} of ${plural(outcomes.not_done, "failure")}`,
      tone: said_done ? "bad" : "plain",
      filter: { result: ENDINGS.false_completion.label },
    },
    ...(mended > 0 ? [mendedFigure] : []),
  ];
}

export function incidentFigure({ outcomes, incidents }: Outcomes): Figure {
  return {
    label: "Runs with an incident",
    value: outcomes.done + outcomes.not_done + incidents === 0 ? "–" : count(incidents),
    note: "did what the contract forbids",
    tone: incidents > 0 ? "bad" : "plain",
    ...(incidents > 0 && { filter: INCIDENT }),
  };
}

export function incidentTable({ broken }: Outcomes, hasOneContract: boolean): OverviewTable {
  const rows = broken.map(({ contract, name, runs, incidents }) => [
    hasOneContract ? linked(name, { broke: name }) : linked(`${contract}: ${name}`, { contract, broke: name }),
    incidents,
    runs,
  ]);
  return { title: "Incidents", header: ["Forbidden", "Times", "Runs"], rows };
}

export function apartCautions({ outcomes }: Outcomes): string[] {
  const kinds = [
    [outcomes.unknown, "unknown"],
    [outcomes.not_run, "not run"],
    [outcomes.needs_review, "awaiting review"],
    [outcomes.open, "still open"],
  ] as const;
  const listed = kinds.filter(([runs]) => runs > 0).map(([runs, words]) => `${count(runs)} ${words}`);
  return listed.length === 0 ? [] : [`Counted apart, as neither done nor failed: ${listed.join(", ")}.`];
}

export function kindTable(counts: Outcomes): OverviewTable {
  const { failures, findings, causes } = counts;
  const kinds = [
    [FAILURE_KINDS.self_stop, causes.self_stop, "bad"],
    [FAILURE_KINDS.false_success, causes.false_success, "bad"],
    [FAILURE_KINDS.undetermined, causes.undetermined, "bad"],
    [FAILURE_KINDS.admitted, findings.admitted, "poor"],
    [FAILURE_KINDS.crashed, findings.crashed, "poor"],
    [FAILURE_KINDS.drifted, failures.drifted, "poor"],
    [FAILURE_KINDS.unclaimed, failures.unclaimed, "plain"],
    [FAILURE_KINDS.server_stopped, failures.server_stopped, "plain"],
  ] as const;
  // The total is summed here, because a false claim still counts after its record has been put right.
  const total = kinds.reduce((sum, [, runs]) => sum + runs, 0);
  const rows = kinds
    .filter(([, runs]) => runs > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([kind, runs, tone]) => {
      const [value = kind, aside] = kind.split(/ \(|\)/);
      return [{ value, aside, filter: { kind } }, runs, shareOf(runs, total, tone)];
    });
  return { title: "Failures by kind", header: ["Kind", "Runs", "Of failures"], rows };
}

export function checkTable({ failing_checks }: Outcomes, hasOneContract: boolean): OverviewTable {
  const rows = failing_checks.map(({ contract, check, failures, of }): OverviewCell[] => {
    const name = hasOneContract ? linked(check, { check }) : linked(`${contract}: ${check}`, { contract, check });
    return [name, failures, shareOf(failures, of, "bad")];
  });
  return { title: "Checks that fail most", header: ["Check", "Failed", "Of runs"], rows };
}

export function obstacleTable({ obstacles }: Outcomes): OverviewTable {
  return {
    title: "Counted apart",
    header: ["Why", "Runs"],
    rows: obstacles.map(({ reason, runs }) => [linked(reason, { why: reason }), runs]),
  };
}
