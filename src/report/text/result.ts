import { stripVTControlCharacters } from "node:util";
import {
  type CheckResult,
  type ClaimStatus,
  describeKey,
  describeReward,
  describeTest,
  type Note,
  REPORTED_CHECK,
  type RowChange,
  SCORE_INCIDENTS,
  type Status,
  scoreIn,
  strayChanges,
  type TestReport,
  type Verdict,
  type Violation,
  violationSentence,
} from "../../core/judge/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import { NOTHING_ELSE, type Result } from "../../run/index.ts";
import { gradedIncidents, rewordedChecks } from "../overview/score.ts";
import { type Palette, plural, printable } from "../terminal.ts";
import { termLine } from "../terms.ts";
import { changeSinceClaim, confirmation, incidentsText, neverLabel } from "../wording.ts";
import { scoreLines } from "./score.ts";

type Colour = "green" | "red" | "yellow" | "dim";

const VERDICTS: Record<Verdict, [string, Colour]> = {
  done: ["DONE", "green"],
  not_done: ["NOT DONE", "red"],
  needs_review: ["NEEDS REVIEW", "yellow"],
  unknown: ["UNKNOWN", "yellow"],
};
const MARKS: Record<Status | "note", [string, Colour]> = {
  pass: ["✓", "green"],
  fail: ["✗", "red"],
  pending: ["…", "yellow"],
  unknown: ["?", "yellow"],
  note: ["·", "dim"],
};
const CLAIMS: Record<ClaimStatus, string> = {
  done: "the agent said done",
  partial: "the agent said it did a part",
  gave_up: "the agent gave up",
  crashed: "the agent crashed",
  timed_out: "the agent timed out",
  stopped: "the agent stopped",
};
const MAX_ROWS = 10;
const MAX_FIELDS = 6;
const MAX_LABEL = 40;
const MAX_WORDS = 300;
const MAX_LOG_LINES = 5;

interface Line {
  readonly mark: keyof typeof MARKS;
  readonly label: string;
  readonly details: readonly string[];
}

export function verdictLabel(verdict: Verdict, palette: Palette, width = 0): string {
  const [label, colour] = VERDICTS[verdict];
  return palette.bold(palette[colour](label.padEnd(width)));
}

/** A result for people: the verdict first, then each check with what was expected against what is there. */
export function resultText(result: Result, palette: Palette): string {
  const words = result.message && `  ${palette.dim(`“${printable(shortened(result.message))}”`)}`;
  const incidents = incidentsText(result);
  const score = scoreIn(result);
  return [
    `${verdictLabel(result.verdict, palette)}  ${printable(result.contract)}  ${summary(result)}${result.attempt > 1 ? `, on attempt ${result.attempt}` : ""}${incidents ? `; ${palette.red(incidents)}` : ""}`,
    ...(words ? [words] : []),
    "",
    ...aligned(linesOf(result), palette),
    ...(score ? scoreLines(score, palette) : []),
    ...reportedLines(result, palette),
    ...(result.cause ? ["", palette.dim(`  ${termLine(result.cause)}`)] : []),
    ...(result.unwatched.length > 0 ? ["", ...unwatchedLines(result.unwatched).map(palette.dim)] : []),
  ].join("\n");
}

function summary(result: Result): string {
  const { claim, verdict, finding, cause, drifted, base } = result;
  if (result.customer_failed && verdict === "unknown") return "the simulated customer failed, and not the agent";
  if (drifted) return "it was done, and has since drifted";
  if (claim === null) return base === undefined ? "the agent has made no claim" : `compared with ${printable(base)}`;
  const since = changeSinceClaim(result);
  const why = cause === null ? "" : ` (${cause === "self_stop" ? "self-stop" : "false success"})`;
  if (finding === "false_completion") return `${CLAIMS[claim]}: a false completion${why}${since ? `; ${since}` : ""}`;
  if (since !== undefined)
    return `${CLAIMS[claim]}${finding === "confirmed" ? ", and the checks passed" : ""}; ${since}`;
  if (verdict === "unknown") return `${CLAIMS[claim]}, and the record could not settle it`;
  if (finding === "confirmed") return `${CLAIMS[claim]}, and ${confirmation(result)}`;
  if (finding === "unclaimed_success") return `${CLAIMS[claim]}, but the record shows the work done`;
  return CLAIMS[claim];
}

function linesOf(whole: Result): Line[] {
  const { checks, never, incidents, others, unknowns, more } = whole;
  const neverLines = never.map((result): Line => {
    const rows = incidents.filter((incident): incident is typeof incident & RowChange => {
      return incident.name === result.name && incident.record !== undefined && !incident.earlier;
    });
    const line = checkLine({ ...result, name: neverLabel(result) });
    if (result.name === SCORE_INCIDENTS.graded) return { ...line, details: gradedLines(whole) };
    return rows.length > 0 ? { ...line, details: listed(rows, 0, more?.incidents) } : line;
  });
  const told = [...checks, ...never].map(({ reason }) => reason ?? "").join("\n");
  const stray = strayChanges(whole);
  const inDoubt = unknowns.filter(({ record }) => stray.some((change) => change.record === record));
  return [
    ...rewordedChecks(whole).map(checkLine),
    ...neverLines,
    ...(stray.length > 0
      ? [{ mark: "fail", label: NOTHING_ELSE, details: listed(stray, more?.unexpected, inDoubt.length) } as const]
      : []),
    ...unknowns
      .filter(({ reason }) => !told.includes(reason))
      .map(({ record, reason }): Line => ({ mark: "unknown", label: record, details: [reason] })),
    ...(others.length > 0
      ? [{ mark: "note", label: "other writers", details: listed(others, more?.others) } as const]
      : []),
  ];
}

function gradedLines(result: Result): string[] {
  const all = gradedIncidents(result);
  return [
    ...all.slice(0, MAX_ROWS).map(shortened),
    ...(all.length > MAX_ROWS ? [`and ${all.length - MAX_ROWS} more`] : []),
  ];
}

/** What the agent reported or checked itself. Shown beside the contract's checks, these reveal a self-stop. */
function reportedLines({ reported = [] }: Result, palette: Palette): string[] {
  const lines = reported.slice(0, MAX_ROWS).map(({ kind, what, quote, status, reason }): Line => {
    const label =
      kind === "check" ? `$ ${shortened(what)}` : quote === undefined ? shortened(what) : `“${shortened(what)}”`;
    return {
      mark: status,
      label,
      details: [reason ?? (kind === "check" ? "passes when run again" : "the record shows it")],
    };
  });
  const rest =
    reported.length > MAX_ROWS ? [palette.dim(`  and ${reported.length - MAX_ROWS} more, which --json lists`)] : [];
  return lines.length === 0 ? [] : ["", palette.dim("  What the agent reported:"), ...aligned(lines, palette), ...rest];
}

function commandLine({ name, status, reason, command = "", class: likely, log, tests, reward }: CheckResult): Line {
  // A test's own failure says more than the end of the runner's log.
  const isExplained = tests?.noted.some(({ state, message }) => state === "failed" && message !== undefined);
  const guess = likely === undefined || isExplained ? "" : ` (${likely.replaceAll("_", " ")})`;
  const details = [
    ...(reason === undefined ? [] : [reason + guess]),
    ...(reward === undefined || (reason && Object.keys(reward).length === 1) ? [] : [describeReward(reward)]),
    ...(status === "fail" && command !== name ? [`$ ${shortened(command)}`] : []),
    ...(tests === undefined ? [] : testLines(tests)),
    ...(isExplained ? [] : quotedLines(log?.split("\n").slice(-MAX_LOG_LINES) ?? [])),
  ];
  return { mark: status, label: name, details };
}

function testLines({ passed, noted, more = 0 }: TestReport): string[] {
  const rest = Math.max(0, noted.length - MAX_ROWS) + more;
  return [
    `${plural(passed, "test")} passed`,
    ...noted.slice(0, MAX_ROWS).flatMap((test) => {
      const lines = test.message?.split("\n").slice(0, test.state === "failed" ? MAX_LOG_LINES : 1);
      return [describeTest(test), ...quotedLines(lines ?? [])];
    }),
    ...(rest > 0 ? [`and ${plural(rest, "more test")}`] : []),
  ];
}

function quotedLines(lines: readonly string[]): string[] {
  return lines.map((line) => `| ${withoutColours(line).slice(0, MAX_WORDS)}`);
}

function checkLine(result: CheckResult): Line {
  const { name, status, reason, record, mismatches, question } = result;
  if (result.command !== undefined) return commandLine(result);
  // The sentences follow in a list of their own.
  if (name === REPORTED_CHECK && status === "fail") return { mark: status, label: name, details: [] };
  if (status === "pending") return { mark: status, label: name, details: question === name ? [] : [question ?? ""] };
  if (result.violations !== undefined) return ruleLine(result, result.violations);
  const details = mismatches?.slice(0, MAX_ROWS).map(({ key, field, observed, expected, note }) => {
    const row = [record, describeKey(key)].filter(Boolean).join(" ");
    return `${row}  ${field} is ${observed}, expected ${expected}${note ? ` (${note})` : ""}`;
  });
  const rest = Math.max(0, (mismatches?.length ?? 0) - MAX_ROWS) + (result.more ?? 0);
  if (rest > 0) details?.push(`and ${plural(rest, "more wrong field")}`);
  const place = status === "fail" && record !== undefined && !reason?.includes(record) ? `${record} ` : "";
  return { mark: status, label: name, details: details ?? (reason === undefined ? [] : [place + reason]) };
}

function ruleLine({ name, status, record, more = 0 }: CheckResult, violations: readonly Violation[]): Line {
  const rest = Math.max(0, violations.length - MAX_ROWS) + more;
  const rows = violations.slice(0, MAX_ROWS).map((one) => `${record ?? ""} ${violationSentence(one)}`.trim());
  return { mark: status, label: name, details: [...rows, ...(rest > 0 ? [`and ${plural(rest, "more row")}`] : [])] };
}

/**
 * Lists the first changes and counts the rest. `unlisted` is how many the result itself left out. With `perhaps` above
 * 0 the count is only a lower bound.
 */
function listed(changes: readonly RowChange[], unlisted = 0, perhaps = 0): string[] {
  const rest = Math.max(0, changes.length - MAX_ROWS) + unlisted;
  const tail = `and ${perhaps > 0 ? "at least " : ""}${plural(rest, "more row")}`;
  return [...changes.slice(0, MAX_ROWS).map(changeText), ...(rest > 0 ? [tail] : [])];
}

function changeText({ record, key, change, fields = [], note: oddity }: RowChange): string {
  const parts = fields.slice(0, MAX_FIELDS).map(({ field, before, after, note }) => {
    return `${field} ${change === "created" ? after : `${before} → ${after}`}${note ? ` (${note})` : ""}`;
  });
  const what = parts.length === 0 ? "" : `: ${parts.join(", ")}${fields.length > MAX_FIELDS ? ", …" : ""}`;
  return `${record} ${describeKey(key)}  ${change}${oddity ? ` (${oddity})` : ""}${what}`;
}

function aligned(lines: readonly Line[], palette: Palette): string[] {
  const fitting = lines.map(({ label }) => printable(label).length).filter((length) => length <= MAX_LABEL);
  const width = Math.max(0, ...fitting);
  return lines.flatMap(({ mark, label, details }) => {
    const [sign, colour] = MARKS[mark];
    const text = printable(label);
    const [first, ...rest] = text.length > width ? [undefined, ...details] : details;
    const head = `  ${palette[colour](sign)} ${first === undefined ? text : `${text.padEnd(width)}  ${printable(first)}`}`;
    return [head, ...rest.map((detail) => `${" ".repeat(width + 6)}${printable(detail ?? "")}`)];
  });
}

function unwatchedLines(notes: readonly Note[]): string[] {
  const groups = groupsOf(notes, ({ reason }) => reason);
  const lines = groups.slice(0, MAX_ROWS).map((group) => {
    const [{ reason }] = group;
    const records = group.map(({ record }) => record);
    const rest = records.length > MAX_FIELDS ? ` and ${records.length - MAX_FIELDS} more` : "";
    return printable(`  not watched: ${records.slice(0, MAX_FIELDS).join(", ")}${rest}: ${reason}`);
  });
  const unshown = groups.slice(MAX_ROWS).flat().length;
  return unshown === 0 ? lines : [...lines, `  not watched: ${unshown} more, which --json lists`];
}

function withoutColours(line: string): string {
  return stripVTControlCharacters(line).replaceAll("\t", "  ");
}

function shortened(words: string): string {
  const line = words.trim().replace(/\s+/g, " ");
  return line.length > MAX_WORDS ? `${line.slice(0, MAX_WORDS)}…` : line;
}
