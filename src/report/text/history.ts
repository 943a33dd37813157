import type { Exchange, RunSummary, ShownRun } from "../../run/index.ts";
import { type Palette, plural, printable } from "../terminal.ts";
import { ISOLATIONS, TERMS } from "../terms.ts";
import { markLabels } from "../wording.ts";
import { resultText, verdictLabel } from "./result.ts";
import { contactFacts } from "./score.ts";
import { problemText } from "./turn.ts";

const VERDICT_WIDTH = 8;

export function listText(runs: readonly RunSummary[], palette: Palette): string {
  const findingWidth = runs.reduce((width, { finding }) => Math.max(width, finding?.length ?? 0), 0);
  const lines = runs.map((run) => {
    const verdict =
      run.verdict === null ? "OPEN".padEnd(VERDICT_WIDTH) : verdictLabel(run.verdict, palette, VERDICT_WIDTH);
    const finding = (run.finding ?? "").replace("_", " ").padEnd(findingWidth);
    const what = printable(`${run.contract} ${paramsText(run)}`.trim());
    const turns = run.turns && palette.dim(`${plural(run.turns.count, "turn")}, the last: ${run.turns.last}`);
    const marks = markLabels({ ...run, result: run }).map(({ label, tone }) =>
      palette[tone === "bad" ? "red" : "yellow"](`[${label.toLowerCase()}]`),
    );
    return [run.run, palette.dim(timeText(run.sealed_at)), verdict, finding, ...marks, what, turns]
      .filter(Boolean)
      .join("  ");
  });
  return lines.join("\n");
}

export function historyText(shown: ShownRun, palette: Palette): string {
  const { summary, task, workspace, machine, work, pruned, verdicts, turns, contacts = [], exchanges = [] } = shown;
  const id = summary.run;
  const latest = summary.verdict === null ? undefined : verdicts.at(-1)?.body;
  const checks = verdicts.map(({ at, body }) => ({
    at,
    facts: [["checked", `${timeText(at)}  claim ${body.claim ?? "none"}, verdict ${body.verdict}`]],
  }));
  const taken = turns.map(({ at, status, problems }) => ({
    at,
    facts: [["turn", `${timeText(at)}  ${status}`], ...problems.map((problem) => ["", `  ${problemText(problem)}`])],
  }));
  const next = machine
    ? "only the command that started its machine can judge it"
    : `judge it with: donewhen check ${id}`;
  const facts = [
    ["run", id],
    ["task", task.trim()],
    ["params", paramsText(summary)],
    ["workspace", workspace],
    ["machine", machine?.image],
    ["work", work && `${work}, a copy of ${machine?.workdir}`],
    ["isolation", latest ? `${latest.isolation}: ${ISOLATIONS[latest.isolation]}` : ""],
    ["mended", summary.mended ? TERMS.mended.short : ""],
    ["sealed", `${timeText(summary.sealed_at)}${pruned ? ", snapshots since pruned" : ""}`],
    ...contactFacts(contacts),
    ...exchanges.flatMap(exchangeFacts),
    ...[...checks, ...taken].sort((a, b) => a.at.localeCompare(b.at)).flatMap(({ facts }) => facts),
  ];
  return [
    latest ? resultText(latest, palette) : `OPEN  ${printable(summary.contract)}  ${next}`,
    "",
    ...facts.flatMap(([label = "", text]) => (text ? `  ${palette.dim(label.padEnd(10))} ${printable(text)}` : [])),
  ].join("\n");
}

function exchangeFacts({ attempt, text, answer }: Exchange, index: number, all: readonly Exchange[]): string[][] {
  const silence = answer === undefined ? "no reply" : answer.failure ? `failed: ${answer.failure}` : "the end";
  return [
    ["attempt", attempt === (all[index - 1]?.attempt ?? 1) ? "" : String(attempt)],
    ["agent", text],
    ["customer", answer?.reply ?? `(${silence})`],
  ];
}

function paramsText({ params }: RunSummary): string {
  return Object.entries(params)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");
}

function timeText(iso: string): string {
  return `${iso.slice(0, 19).replace("T", " ")}Z`;
}
