import type { TurnProblem } from "../../core/judge/index.ts";
import type { TurnResult } from "../../run/index.ts";
import { type Palette, printable } from "../terminal.ts";

const COLOURS = { pass: "green", fail: "red", unknown: "yellow" } as const;

export function turnText({ run, status, problems, feedback }: TurnResult, palette: Palette): string {
  const lines = problems.map((problem) => {
    const mark = palette[COLOURS[problem.status]](problem.status === "fail" ? "✗" : "?");
    return `  ${mark} ${printable(problemText(problem))}`;
  });
  const told =
    feedback === "" ? [] : ["", "Tell the agent:", ...feedback.split("\n").map((line) => `  ${printable(line)}`)];
  const headline = `${palette.bold(palette[COLOURS[status]](status.toUpperCase()))}  ${palette.dim(run)}`;
  return [headline, ...lines, ...told].join("\n");
}

export function problemText({ kind, name, reason, quote }: TurnProblem): string {
  return `${kind === "never" ? "never: " : ""}${quote === undefined ? name : `"${quote}"`}: ${reason}`;
}
