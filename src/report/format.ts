import { DonewhenError } from "../core/errors.ts";
import { shownRun, summarise } from "../run/index.ts";
import { checkpointText } from "./checkpoint.ts";
import { auditCsv, comparisonCsv, runsCsv } from "./csv.ts";
import { htmlFile } from "./html/page.ts";
import { reportJunit } from "./junit.ts";
import { auditMarkdown, overviewMarkdown } from "./markdown.ts";
import { overviewOf } from "./overview/overview-of.ts";
import type { Report, ReportFormat } from "./report.ts";
import { type Palette, PLAIN, printableLines } from "./terminal.ts";
import { auditText } from "./text/audit.ts";
import { historyText } from "./text/history.ts";
import { overviewText } from "./text/overview.ts";

const WRITERS: Record<ReportFormat, (report: Report, palette: Palette) => string> = {
  text,
  json: (report) => JSON.stringify(data(report), null, 2),
  junit: reportJunit,
  markdown: (report) => (report.kind === "audit" ? auditMarkdown(report.audit) : overviewMarkdown(overviewOf(report))),
  csv,
  html: htmlFile,
  checkpoint,
};

/** Renders a report as a complete file that ends in a newline. */
export function formatReport(report: Report, format: ReportFormat, palette: Palette = PLAIN): string {
  const whole = WRITERS[format](report, palette);
  // The text format holds colour codes, so its writers escape each value themselves. Other formats are escaped whole.
  const written = format === "text" ? whole : printableLines(whole);
  return written.endsWith("\n") ? written : `${written}\n`;
}

function text(report: Report, palette: Palette): string {
  if (report.kind === "run") return historyText(shownRun(report.history), palette);
  if (report.kind === "audit") return auditText(report.audit, palette);
  return overviewText(overviewOf(report), palette);
}

function data(report: Report): object {
  if (report.kind === "audit") return report.audit;
  if (report.kind === "comparison") return report.comparison;
  if (report.kind === "run") {
    const [{ result, contacts }] = report.records;
    return { ...summarise(report.history), ...result, contacts };
  }
  const results = report.records.map(({ result, verdictIndex: _, ...record }) => ({
    ...record,
    verdict: null,
    ...result,
  }));
  return { ...report.summary, ...(report.kind === "eval" && { gate: report.gate }), results };
}

function checkpoint(report: Report): string {
  if (report.kind === "run") return checkpointText(report.history.entries);
  throw new DonewhenError("usage", "A checkpoint is of one run: donewhen report RUN --format checkpoint.");
}

function csv(report: Report): string {
  if (report.kind === "audit") return auditCsv(report.audit);
  return report.kind === "comparison" ? comparisonCsv(report.comparison) : runsCsv(report.records);
}
