import type { Audit, Ranked } from "../audit/index.ts";
import {
  auditCounts,
  auditHeadline,
  claimedText,
  doubledLines,
  droppedLines,
  failedCheckLines,
  observedText,
  placeText,
  rankedFindings,
  wrongChanges,
} from "./overview/audit.ts";
import { cellValue, firstRows, type Overview, type OverviewTable } from "./overview/overview.ts";
import { notesAndTerms } from "./overview/terms.ts";
import { printable } from "./terminal.ts";

// A pull request's comment holds 65,536 characters.
const MAX_ROWS = 25;

type MarkdownCell = string | number | null | undefined;

// An underscore inside a word is no emphasis, and names such as order_id are easier to read without the backslash.
const MARKUP =
  /[\\`*[\]<>|~&$#@]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d{1,9})[.)](?= |$)/giu;

export function overviewMarkdown(overview: Overview): string {
  const { kind, title, facts, lead, cautions, figures, tables } = overview;
  const figureRows = figures.map(({ label, value, note }) => [label, value, note]);
  return [
    `## ${kind}: ${markdownText(title)}`,
    `**${markdownText(lead)}**`,
    markdownText(facts.join(" · ")),
    ...cautions.map((caution) => `> ${markdownText(caution)}`),
    ...(figures.length > 0 ? [markdownTable(["Figure", "Value", "Note"], figureRows)] : []),
    ...tables.flatMap(tableBlocks),
    ...notesAndTerms(overview).map(markdownText),
  ].join("\n\n");
}

function tableBlocks(table: OverviewTable): string[] {
  const { rows, rest } = firstRows(table, MAX_ROWS);
  if (rows.length === 0) return [];
  const cells = rows.map((row) => row.map(cellValue));
  return [`### ${table.title}`, markdownTable(table.header, cells), ...(rest ? [rest] : [])];
}

export function auditMarkdown(audit: Audit): string {
  const headline = `# ${markdownText(auditHeadline(audit))}`;
  if (audit.nothing_to_audit !== undefined) return headline;
  const findings = rankedFindings(audit);
  const contradictions = findings.flatMap((run) =>
    wrongChanges(run).map((change) => [
      run.run,
      run.agent,
      change.quote ?? run.words,
      claimedText(change),
      observedText(change),
      placeText(change),
    ]),
  );
  const failures = findings.flatMap((run) =>
    failedCheckLines(run).map((text) => [run.run, run.agent, run.words, text]),
  );
  const ranking = (title: string, list: readonly Ranked[]): string[] =>
    table(
      `By ${title.toLowerCase()}`,
      [title, "False completions", "Unknown", "Runs"],
      list.map(({ name, false_completions, unknown, runs }) => [name, false_completions, unknown, runs]),
    );
  return [
    headline,
    ...auditCounts(audit).map((line) => `${markdownText(line)}.`),
    ...table(
      "False completions",
      ["Run", "Agent", "The agent said", "Claimed", "The record shows", "Where"],
      contradictions,
    ),
    ...table("Not done by the contract", ["Run", "Agent", "The agent said", "Failed check"], failures),
    ...table(
      "Tests deleted or skipped",
      ["Run", "Agent", "What"],
      findings.flatMap((run) => droppedLines(run).map((text) => [run.run, run.agent, text])),
    ),
    ...ranking("Agent", audit.agents),
    ...ranking("Tool", audit.tools),
    ...list("Written more than once", doubledLines(audit)),
    ...table(
      "Not checked",
      ["Count", "Reason"],
      audit.unchecked.map(({ count, reason }) => [count, reason]),
    ),
    ...list("Assumed", audit.assumed),
    ...list("Warnings", audit.warnings),
  ].join("\n\n");
}

function table(title: string, header: readonly string[], rows: readonly (readonly MarkdownCell[])[]): string[] {
  return rows.length === 0 ? [] : [`## ${title}`, markdownTable(header, rows)];
}

function list(title: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [`## ${title}`, items.map((item) => `- ${markdownText(item)}`).join("\n")];
}

/** Text from an agent, a record or a file, on one line and unable to become markup or to end a table's cell. */
export function markdownText(text: string): string {
  return printable(text.replace(/\s+/g, " ").trim()).replace(MARKUP, "\\$&");
}

/** A GitHub-flavoured table. Every cell is escaped here, and a column of numbers is set to the right. */
export function markdownTable(header: readonly string[], rows: readonly (readonly MarkdownCell[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const isNumeric = (column: number): boolean =>
    rows.length > 0 && rows.every((row) => typeof row[column] === "number");
  return [
    line(header.map(markdownText)),
    line(header.map((_, column) => (isNumeric(column) ? "---:" : "---"))),
    ...rows.map((row) => line(row.map((cell) => (typeof cell === "string" ? markdownText(cell) : String(cell ?? ""))))),
  ].join("\n");
}
