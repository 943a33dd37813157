import type { Audit, AuditedRun } from "../audit/index.ts";
import { scoreIn } from "../core/judge/index.ts";
import { type Comparison, failedChecks, obstacleOf, type RunRecord } from "../eval/index.ts";
import { auditHeadline, droppedLines, failedCheckLines, isFinding, rankedFindings } from "./overview/audit.ts";
import type { Repair } from "./overview/repairs.ts";

const RUN_COLUMNS = ["run", "agent", "claim", "result", "words", "log", "verdict"] as const;
const CHANGE_COLUMNS = ["tool", "record", "key", "field", "claimed", "observed", "status", "file", "row"] as const;
const HEADER = [...RUN_COLUMNS, ...CHANGE_COLUMNS, "reason", "failed_checks"];

type CsvCell = string | number | boolean | null | undefined;

// A spreadsheet runs a cell that starts with one of these as a formula, also after spaces or in full width.
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
// Where a spreadsheet splits at semicolons or tabs, they too would start a cell.
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$/;

const COLUMNS: Record<string, (record: RunRecord) => CsvCell> = {
  run: ({ run }) => run,
  task: ({ task }) => task,
  contract: ({ contract }) => contract,
  variant: ({ variant }) => variant,
  level: ({ level }) => level,
  repeat: ({ repeat }) => repeat,
  verdict: ({ outcome }) => outcome,
  claim: ({ result }) => result?.claim,
  finding: ({ result }) => result?.finding,
  cause: ({ result }) => result?.cause,
  attempt: ({ result }) => result?.attempt,
  incidents: ({ result }) => result?.incidents.length,
  failed_checks: (record) => failedChecks(record).join("; "),
  obstacle: (record) => (record.outcome === "unknown" || record.outcome === "not_run" ? obstacleOf(record) : null),
  message: ({ result }) => result?.message,
  at: ({ at }) => at,
  seconds: ({ seconds }) => seconds,
  mended: ({ mended }) => mended,
};
const SCORE_COLUMNS: typeof COLUMNS = {
  value: ({ result }) => result?.score?.value,
  uplift: ({ result }) => result?.score?.uplift,
  cost: ({ result }) => result?.score?.cost,
  net: ({ result }) => result?.score?.net,
  resolved: ({ result }) => result?.score?.resolved,
  undiscovered: ({ result }) => result && scoreIn(result)?.gap.undiscovered,
  unimplemented: ({ result }) => result && scoreIn(result)?.gap.unimplemented,
  facts_found: ({ result }) => result?.score?.facts_found.join("; "),
  lost_to_incidents: ({ result }) => result && scoreIn(result)?.gap.incident,
  shortfall_in_metric: ({ result }) => result && scoreIn(result)?.shortfall?.metric,
};

export function runsCsv(records: readonly RunRecord[]): string {
  const columns = { ...COLUMNS, ...(records.some(({ result }) => result?.score) && SCORE_COLUMNS) };
  const rows = records.map((record) => Object.values(columns).map((cell) => cell(record)));
  return csvText(Object.keys(columns), rows);
}

export function comparisonCsv({ tasks, scores }: Comparison): string {
  return csvText(
    [
      "task",
      "first_done",
      "first_runs",
      "second_done",
      "second_runs",
      "difference",
      ...(scores ? ["first_net", "second_net"] : []),
      "first_incidents",
      "second_incidents",
    ],
    tasks.map(({ task, first, second, difference }) => [
      task,
      first.done,
      first.judged,
      second.done,
      second.judged,
      difference,
      ...(scores ? [first.mean_net, second.mean_net] : []),
      first.incidents,
      second.incidents,
    ]),
  );
}

/** A line for each claimed change, and one for each run that has none. Findings come first. */
export function auditCsv(audit: Audit): string {
  if (audit.nothing_to_audit !== undefined) {
    return csvText(HEADER, [HEADER.map((name) => (name === "reason" ? auditHeadline(audit) : undefined))]);
  }
  return csvText(HEADER, [...rankedFindings(audit), ...audit.runs.filter((run) => !isFinding(run))].flatMap(rowsOf));
}

/** One run's lines, without the header. */
export function runCsv(run: AuditedRun): string {
  return linesText(rowsOf(run));
}

function rowsOf(run: AuditedRun): CsvCell[][] {
  return (run.changes.length === 0 ? [undefined] : run.changes).map((change) => [
    ...RUN_COLUMNS.map((name) => run[name]),
    ...CHANGE_COLUMNS.map((name) => change?.[name]),
    (change ?? run).reason,
    [...failedCheckLines(run), ...droppedLines(run)].join("; "),
  ]);
}

/** Lines of the download of what to repair, without the header. */
export function repairLines(repairs: readonly Repair[], columns: readonly (keyof Repair)[]): string {
  return linesText(repairs.map((repair) => columns.map((name) => repair[name])));
}

/** RFC 4180, with every line ended. Text that a spreadsheet would run gets a leading apostrophe, and numbers none. */
export function csvText(header: readonly string[], rows: readonly (readonly CsvCell[])[]): string {
  return linesText([header, ...rows]);
}

function linesText(rows: readonly (readonly CsvCell[])[]): string {
  return rows.map((row) => `${row.map(cellText).join(",")}\r\n`).join("");
}

function cellText(cell: CsvCell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = FORMULA.test(cell) ? `'${cell}` : cell;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
