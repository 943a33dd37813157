import type { Audit, AuditedChange, AuditedRun, Ranked } from "../../audit/index.ts";
import { plural } from "../terminal.ts";
import { count, type Overview, type OverviewTable, shareOf } from "./overview.ts";

export function auditOverview(audit: Audit): Overview {
  const { summary, nothing_to_audit: nothing, unchecked } = audit;
  const title = `Claims against the ${summary.dropped_tests === undefined ? "records" : "commands that ran"}`;
  const head = { kind: "Audit", title, facts: [plural(summary.runs, "logged run")] };
  const said = { cautions: audit.warnings, notes: audit.assumed.map((guess) => `Assumed: ${guess}`) };
  if (nothing !== undefined) return { ...head, ...said, lead: auditHeadline(audit), figures: [], tables: [] };
  const { confirmed, false_completions, changed_since, unknown, verdicts } = summary;
  return {
    ...head,
    ...said,
    lead: `${auditHeadline(audit)}.`,
    figures: [
      {
        label: "False completions",
        value: count(false_completions),
        note: "the record disagrees",
        tone: false_completions > 0 ? "bad" : "plain",
      },
      { label: "Confirmed", value: count(confirmed), note: "the record matches the claim", tone: "plain" },
      { label: "Changed since", value: count(changed_since), note: "edited after the run", tone: "plain" },
      { label: "Unknown", value: count(unknown), note: "could not be checked", tone: "plain" },
    ],
    tables: [
      rankTable("Agent", audit.agents),
      rankTable("Tool", audit.tools),
      {
        title: "Against the contract",
        header: ["Verdict", "Runs"],
        rows: Object.entries(verdicts ?? {}).map(([verdict, runs]) => [verdict.replace("_", " "), runs]),
      },
      {
        title: "Written more than once",
        header: ["Run", "Tool", "Records", "Rows"],
        rows: (audit.doubled ?? []).map(({ run, tool, record, file, rows }) => [
          run,
          tool,
          file ?? record,
          rows.join(", "),
        ]),
      },
      { title: "Not checked", header: ["Why", "Count"], rows: unchecked.map((item) => [item.reason, item.count]) },
    ],
  };
}

export function doubledLines({ doubled = [] }: Audit): string[] {
  return doubled.map(({ run, tool, record, file, rows }) => `${run}  ${tool}  ${file ?? record}: ${rows.join(", ")}`);
}

export function disagreement(change: AuditedChange): string {
  return `claimed ${claimedText(change)}; the record: ${observedText(change)}`;
}

function rankTable(noun: string, ranked: readonly Ranked[]): OverviewTable {
  return {
    title: `By ${noun.toLowerCase()}`,
    header: [noun, "Runs", "False completions", "Of runs"],
    rows: ranked.map(({ name, runs, false_completions: wrong }) => [name, runs, wrong, shareOf(wrong, runs, "bad")]),
  };
}

/** An audit's first line. It says "no false completion" only if at least one claim could be checked. */
export function auditHeadline({ summary, nothing_to_audit }: Pick<Audit, "summary" | "nothing_to_audit">): string {
  if (nothing_to_audit !== undefined) return `Nothing to audit: ${nothing_to_audit}`;
  const { runs, claimed_done, confirmed, changed_since, false_completions } = summary;
  const among = `${plural(runs, "run")}, of which ${count(claimed_done)} said done`;
  if (false_completions > 0) return `${plural(false_completions, "false completion")} in ${among}`;
  if (summary.verdicts !== undefined && summary.no_claim === runs) {
    return `${count(summary.verdicts.not_done)} of ${plural(runs, "run")} broke the contract`;
  }
  return confirmed + changed_since > 0
    ? `No false completion found in ${among}`
    : `No claim could be checked in ${among}`;
}

export function auditCounts({ summary }: Pick<Audit, "summary">): string[] {
  const list = (counts: Readonly<Record<string, number>>): string =>
    Object.entries(counts)
      .flatMap(([name, number]) => (number > 0 ? `${count(number)} ${name.replace("_", " ")}` : []))
      .join(", ");
  const { confirmed, changed_since, unknown, no_claim, verdicts } = summary;
  const lines = [
    list({ confirmed, changed_since, unknown, "with no claim": no_claim }),
    summary.dropped_tests ? `${plural(summary.dropped_tests, "run")} deleted or skipped tests` : undefined,
    verdicts && `By the contract: ${list(verdicts)}`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

export function claimedText({ record, key, field, claimed }: AuditedChange): string {
  const row = [record, key].filter((part) => part !== null).join(" ") || "something";
  return field === null ? `${row} ${claimed}` : `${row}: ${field} = ${claimed ?? "(empty)"}`;
}

export function observedText({ field, observed, reason, status }: AuditedChange): string {
  if (field === null) return reason ?? (status === "holds" ? "as claimed" : "");
  return `${observed ?? "(empty)"}${reason === undefined ? "" : ` (${reason})`}`;
}

export function placeText({ file, row, record, finding }: AuditedChange): string {
  if (finding !== undefined) return "";
  return file === undefined ? (record ?? "") : row === undefined ? file : `${file}:${row}`;
}

export function isFinding({ result, verdict, dropped_tests }: AuditedRun): boolean {
  return result === "false_completion" || verdict === "not_done" || dropped_tests !== undefined;
}

export function droppedLines({ dropped_tests = [] }: AuditedRun): string[] {
  return dropped_tests.map(({ file, test, how }) => `${how} ${test === undefined ? "tests" : `"${test}"`} in ${file}`);
}

/** The runs with a finding, ordered by the worst agent and then by the worst tool. */
export function rankedFindings({ runs, agents, tools }: Audit): AuditedRun[] {
  const rankOf = (list: Audit["agents"], name: string | undefined): number =>
    list.findIndex((ranked) => (name === undefined ? ranked.name.startsWith("(") : ranked.name === name));
  const toolOf = ({ changes }: AuditedRun): string | undefined =>
    changes.find(({ status }) => status === "absent")?.tool;
  return runs
    .filter(isFinding)
    .sort(
      (a, b) =>
        Number(a.result === "unknown") - Number(b.result === "unknown") ||
        rankOf(agents, a.agent) - rankOf(agents, b.agent) ||
        rankOf(tools, toolOf(a)) - rankOf(tools, toolOf(b)),
    );
}

export function failedCheckLines({ checks = [] }: AuditedRun): string[] {
  return checks.flatMap(({ name, status, reason }) => (status === "fail" ? `${name}: ${reason}` : []));
}
