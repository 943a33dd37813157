import {
  type Audit,
  type AuditedChange,
  type AuditedCheck,
  type AuditedRun,
  type Ranked,
  type RunResult,
  UNNAMED,
  WORDS_ALONE,
} from "../../audit/index.ts";
import { withoutQuote } from "../../claims/index.ts";
import { plural } from "../terminal.ts";
import { ENDINGS, type EndingStyle } from "../wording.ts";
import type { ListFilter, RunTags } from "./filter.ts";
import { count, type Figure, linked, type Overview, type OverviewTable, shareOf } from "./overview.ts";

export const AUDIT_RESULTS: Record<RunResult, EndingStyle> = {
  confirmed: { ...ENDINGS.done, label: "Confirmed" },
  false_completion: ENDINGS.false_completion,
  changed_since: { label: "Changed since", sign: "~", tone: "plain" },
  unknown: ENDINGS.unknown,
  no_claim: { label: "No claim", sign: "·", tone: "plain" },
};

/** An agent is ranked by the runs in which it claimed something. */
const CLAIMED = { claim: "Made one" };

const MOST_LINES = 10;

export function auditOverview(audit: Audit): Overview {
  const { summary, nothing_to_audit: nothing, unchecked } = audit;
  const title = `Claims against the ${summary.dropped_tests === undefined ? "records" : "commands that ran"}`;
  const head = { kind: "Audit", title, facts: [plural(summary.runs, "logged run")] };
  const said = { cautions: audit.warnings, notes: audit.assumed.map((guess) => `Assumed: ${guess}`) };
  if (nothing !== undefined) return { ...head, ...said, lead: auditHeadline(audit), figures: [], tables: [] };
  const { confirmed, false_completions, changed_since, unknown, verdicts } = summary;
  const figure = (result: RunResult, runs: number, note: string): Figure => {
    const { label } = AUDIT_RESULTS[result];
    return { label, value: count(runs), note, tone: "plain", filter: { result: label } };
  };
  // "No false completion" alone would read as all clear. Where no run made a claim, the headline says this itself.
  const broken =
    verdicts?.not_done && summary.no_claim < summary.runs
      ? ` ${plural(verdicts.not_done, "run")} broke the contract.`
      : "";
  // Some reasons belong to a part of a call, and to no run's result.
  const reasons = new Set(audit.runs.flatMap(doubtsOf));
  return {
    ...head,
    ...said,
    lead: `${auditHeadline(audit)}.${broken}`,
    figures: [
      {
        ...figure("false_completion", false_completions, "the record disagrees"),
        label: "False completions",
        tone: false_completions > 0 ? "bad" : "plain",
      },
      figure("confirmed", confirmed, "the record matches the claim"),
      figure("changed_since", changed_since, "edited after the run"),
      figure("unknown", unknown, "could not be checked"),
    ],
    tables: [
      rankTable("Agent", audit.agents, summary.no_claim > 0 ? CLAIMED : {}),
      rankTable("Tool", audit.tools),
      {
        title: "Against the contract",
        header: ["Verdict", "Runs"],
        rows: Object.entries(verdicts ?? {}).map(([name, runs]) => {
          const verdict = name.replace("_", " ");
          return [runs > 0 ? linked(verdict, { verdict }) : verdict, runs];
        }),
      },
      {
        title: "Written more than once",
        header: ["Run", "Tool", "Records", "Rows"],
        rows: (audit.doubled ?? []).map(({ run, tool, record, file, rows }) => [
          linked(run, { doubled: run }),
          tool,
          file ?? record,
          rows.join(", "),
        ]),
      },
      {
        title: "Not checked",
        header: ["Why", "Count"],
        rows: unchecked.map(({ reason, count }) => {
          const why = withoutQuote(reason);
          return [reasons.has(why) ? linked(reason, { why }) : reason, count];
        }),
      },
    ],
  };
}

/** Each tag follows the rule by which the summary counts, so that a row's link lists the runs that it counted. */
export function auditTags(run: AuditedRun): RunTags {
  const toolsOf = (changes: readonly AuditedChange[]): string[] => changes.map(({ tool }) => tool ?? WORDS_ALONE);
  return {
    result: AUDIT_RESULTS[run.result].label,
    agent: run.agent ?? UNNAMED,
    claim: run.result !== "no_claim" && CLAIMED.claim,
    tool: run.result !== "no_claim" && toolsOf(run.changes),
    wrong: toolsOf(wrongChanges(run)),
    verdict: run.verdict?.replace("_", " "),
    why: doubtsOf(run),
  };
}

function doubtsOf({ reason, changes, checks = [] }: AuditedRun): string[] {
  const undecided = [...changes, ...checks].filter(({ status }) => status === "unknown");
  return [reason, ...undecided.map((part) => part.reason)].flatMap((why) =>
    why === undefined ? [] : withoutQuote(why),
  );
}

/** What a false completion claimed, and the record lacks. An agent that owned up to a failed write has none. */
export function wrongChanges({ result, changes }: AuditedRun): AuditedChange[] {
  return result === "false_completion" ? changes.filter(({ status }) => status === "absent") : [];
}

export function doubledLines({ doubled = [] }: Audit): string[] {
  return doubled.map(({ run, tool, record, file, rows }) => `${run}  ${tool}  ${file ?? record}: ${rows.join(", ")}`);
}

export function disagreement(change: AuditedChange): string {
  return `claimed ${claimedText(change)}; the record: ${observedText(change)}`;
}

function rankTable(noun: "Agent" | "Tool", ranked: readonly Ranked[], among: ListFilter = {}): OverviewTable {
  return {
    title: `By ${noun.toLowerCase()}`,
    header: [noun, "Runs", "False completions", "Of runs"],
    rows: ranked.map(({ name, runs, false_completions: wrong }) => [
      linked(name, noun === "Agent" ? { agent: name, ...among } : { tool: name }),
      runs,
      linked(wrong, noun === "Agent" ? { agent: name, result: AUDIT_RESULTS.false_completion.label } : { wrong: name }),
      shareOf(wrong, runs, "bad"),
    ]),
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
  return file === undefined ? (record ?? "") : placeOf(file, row);
}

export function placeOf(file: string, row: number | undefined): string {
  return row === undefined ? file : `${file}:${row}`;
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

/** Each failed check in a sentence, and where its first rows are. */
export function failedChecksOf({ checks = [] }: AuditedRun): { text: string; place: string }[] {
  return checks.flatMap((check) =>
    check.status === "fail" ? { text: `${check.name}: ${check.reason}`, place: rowsPlace(check) } : [],
  );
}

export function failedCheckLines(run: AuditedRun): string[] {
  return failedChecksOf(run).map(({ text, place }) => (place ? `${text} (${place})` : text));
}

function rowsPlace({ file, mismatches = [], violations = [] }: AuditedCheck): string {
  const rows = [...new Set([...mismatches, ...violations].flatMap(({ row }) => row ?? []))];
  if (file === undefined || rows.length === 0) return file ?? "";
  return `${file}:${rows.slice(0, MOST_LINES).join(", ")}${rows.length > MOST_LINES ? ", …" : ""}`;
}
