import { type Audit, type AuditedRun, type Ranked, UNNAMED } from "../../audit/index.ts";
import { clipped } from "../../core/values/index.ts";
import {
  auditCounts,
  auditHeadline,
  claimedText,
  doubledLines,
  droppedLines,
  failedChecksOf,
  observedText,
  placeText,
  rankedFindings,
  wrongChanges,
} from "../overview/audit.ts";
import { type Palette, printable } from "../terminal.ts";

export const MOST_UNDECIDED = 20;
const MOST_RANKED = 10;
const MOST_REASONS = 15;
const LONGEST_LINE = 200;

export function auditText(audit: Audit, palette: Palette): string {
  const headline = printable(auditHeadline(audit));
  if (audit.nothing_to_audit !== undefined) return palette.yellow(headline);
  const findings = rankedFindings(audit);
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : [[palette.bold(title), ...lines.map((line) => `  ${printable(line)}`)].join("\n")];
  const reasons = audit.unchecked.map(({ reason, count }) => `${String(count).padStart(5)}  ${reason}`);
  return [
    [palette.bold(findings.length > 0 ? palette.red(headline) : headline), ...auditCounts(audit).map(printable)].join(
      "\n",
    ),
    ...findings.map((run) => findingText(run, palette)),
    ...(findings.length === 0 ? [] : [ranking("Agent", audit.agents, palette), ranking("Tool", audit.tools, palette)]),
    ...section("Written more than once", firstOf(doubledLines(audit), MOST_REASONS, "writes")),
    ...section("Not decided", undecidedLines(audit)),
    ...section("Not checked", firstOf(reasons, MOST_REASONS, "reasons")),
    ...section("Assumed (correct it with --print-map and --map)", audit.assumed),
  ]
    .filter((part) => part !== "")
    .join("\n\n");
}

function undecidedLines({ runs, summary }: Audit): string[] {
  const named = runs.filter(({ result }) => result === "unknown").slice(0, MOST_UNDECIDED);
  const lines = named.map(({ run, log, reason }) =>
    cut([run, log === run ? undefined : log, reason].filter(Boolean).join("  ")),
  );
  const more = summary.unknown - named.length;
  return more > 0 ? [...lines, `and ${more} more runs, which --json and --format csv list`] : lines;
}

function findingText(run: AuditedRun, palette: Palette): string {
  const line = (label: string, text: string, place = ""): string =>
    `    ${palette.dim(label.padEnd(8))} ${cut(text)}${place && `  ${palette.dim(printable(place))}`}`;
  const where = [run.agent, run.log === run.run ? undefined : run.log].filter(Boolean).join("  ");
  return [
    `  ${palette.red("✗")} ${palette.bold(printable(run.run))}  ${palette.dim(printable(where))}`.trimEnd(),
    ...(run.words === "" ? [] : [line("said", `"${run.words.replace(/\s+/g, " ")}"`)]),
    ...wrongChanges(run).flatMap((change) => [
      ...(change.quote === undefined ? [] : [line("said", `"${change.quote}"`)]),
      line("claimed", claimedText(change), change.tool ?? "no call"),
      ...(change.error === undefined ? [] : [line("error", change.error.replace(/\s+/g, " "))]),
      line(change.finding ? "log" : "record", observedText(change), placeText(change)),
    ]),
    ...droppedLines(run).map((text) => line("review", text)),
    ...failedChecksOf(run).map(({ text, place }) => line("contract", text, place)),
  ].join("\n");
}

function ranking(title: string, list: readonly Ranked[], palette: Palette): string {
  if (list.every(({ name }) => name === UNNAMED)) return "";
  const shown = list.slice(0, MOST_RANKED).map((ranked) => ({ ...ranked, name: cut(ranked.name) }));
  const width = Math.max(title.length, ...shown.map(({ name }) => name.length + 2));
  const row = (name: string, cells: readonly (string | number)[]): string =>
    name.padEnd(width) + cells.map((cell) => String(cell).padStart(9)).join("");
  const rows = shown.map(({ name, runs, false_completions, unknown }) =>
    row(`  ${name}`, [false_completions, unknown, runs]),
  );
  return [palette.bold(row(title, ["false", "unknown", "runs"])), ...rows].join("\n");
}

function firstOf(lines: readonly string[], most: number, what: string): readonly string[] {
  return lines.length <= most
    ? lines
    : [...lines.slice(0, most), `and ${lines.length - most} more ${what}, which --json lists`];
}

function cut(text: string): string {
  return printable(clipped(text, LONGEST_LINE));
}
