import type { CheckResult, Status } from "../../core/judge/index.ts";
import type { TableSample } from "../../observe/index.ts";
import type { Peek, RulePeek, SourcePeek } from "../../run/index.ts";
import { type Palette, plural, printable } from "../terminal.ts";
import { neverLabel } from "../wording.ts";

const OUTCOMES: Record<Status, [string, "green" | "red" | "yellow"]> = {
  pass: ["passes ", "green"],
  fail: ["fails  ", "red"],
  unknown: ["unknown", "yellow"],
  pending: ["not run", "yellow"],
};
const ORIGINS = { changes: "from the changes to", seal: "as at the seal in", now: "looked up in" };
const LONGEST_NAME = 32;
const CELLS_WIDTH = 90;
const NARROWEST_CELL = 12;

export function peekText({ sources, checks, never, rules, unwatched }: Peek, palette: Palette): string {
  const outcome = ({ name, status, reason }: CheckResult): string => {
    const [word, colour] = OUTCOMES[status];
    return `  ${palette[colour](word)}  ${printable(name)}${reason ? palette.dim(`  ${printable(reason)}`) : ""}`;
  };
  return [
    ...sources.flatMap((source) => sourceLines(source, palette)),
    ...(rules.length === 0 ? [] : [palette.bold("Rules read:"), ...rules.flatMap(ruleLines).map(printable), ""]),
    palette.bold("If the agent did nothing:"),
    ...checks.map(outcome),
    ...never.map((result) => outcome({ ...result, name: neverLabel(result) })),
    ...unwatched.map(({ record, reason }) => palette.dim(printable(`  not watched: ${record}: ${reason}`))),
  ].join("\n");
}

function ruleLines({ name, each, with: lists, reads }: RulePeek): string[] {
  const of = (fields: readonly string[]): string => (fields.length === 0 ? "" : `: ${fields.join(", ")}`);
  return [
    `  ${name}`,
    ...(each ? [`    each ${each.change.join(" or ")} row of ${each.record}${of(each.fields)}`] : []),
    ...lists.map((list) => `    ${list.name}, ${ORIGINS[list.from]} ${list.record}${of(list.fields)}`),
    ...(reads.length === 0 ? [] : [`    ${reads.join(", ")}`]),
  ];
}

function sourceLines({ name, tables, journal, error }: SourcePeek, palette: Palette): string[] {
  if (error !== undefined) return [`${palette.bold(printable(name))}  ${palette.red(printable(error))}`, ""];
  if (tables.length === 0) return [`${palette.bold(printable(name))}  no tables`, ""];
  const lines = tables.flatMap((table) => {
    const key = table.key.length > 0 ? `, by ${printable(table.key.join(", "))}` : "";
    return [
      `${palette.bold(printable(`${name}.${table.name}`))}  ${journal ? "rows not counted" : plural(table.count, "row")}${key}`,
      ...fieldLines(table),
      "",
    ];
  });
  return journal
    ? [
        `${palette.bold(printable(name))}  ${palette.green(journal === "whole" ? "the journal is whole" : "the audit table can be read")}`,
        "",
        ...lines,
      ]
    : lines;
}

/** A line for each field and a column for each row, because an API's rows have many fields. */
function fieldLines({ fields, rows }: TableSample): string[] {
  const nameWidth = Math.min(LONGEST_NAME, Math.max(0, ...fields.map((field) => printable(field).length)));
  const cellWidth = Math.max(NARROWEST_CELL, Math.floor(CELLS_WIDTH / Math.max(1, rows.length)));
  return fields.map((field) => {
    const cells = rows.map((row) => fitted(printable(row[field] ?? ""), cellWidth));
    return `  ${[printable(field).padEnd(nameWidth), ...cells].join("  ")}`.trimEnd();
  });
}

function fitted(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, width - 1).replace(/\p{Surrogate}$/u, "")}…` : text.padEnd(width);
}
