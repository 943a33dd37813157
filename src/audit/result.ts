import type { RunResult } from "../claims/index.ts";
import type { CheckResult, ClaimStatus, Mismatch, Verdict, Violation } from "../core/judge/index.ts";

export type { RunResult };

/** What `audit --json` prints and the library returns. It is plain JSON, with every value from a record as text. */
export interface Audit {
  readonly summary: AuditSummary;
  /** Why no run could be held against the records. Where this is set, a count of 0 false completions means nothing. */
  readonly nothing_to_audit?: string;
  /** Every guess that the audit made, as a sentence. */
  readonly assumed: readonly string[];
  /** What could not be checked, commonest first. */
  readonly unchecked: readonly { readonly reason: string; readonly count: number }[];
  /** Damaged lines, and files or tables that were left out. */
  readonly warnings: readonly string[];
  /** New rows that are there more than once. Absent if there are none. */
  readonly doubled?: readonly DoubledWrite[];
  /** Most false completions first. */
  readonly agents: readonly Ranked[];
  readonly tools: readonly Ranked[];
  /** In the order of the logs. */
  readonly runs: readonly AuditedRun[];
}

interface AuditSummary {
  readonly runs: number;
  readonly claimed_done: number;
  readonly confirmed: number;
  readonly false_completions: number;
  readonly changed_since: number;
  readonly unknown: number;
  readonly no_claim: number;
  /** Only in an audit of coding logs by themselves: how many runs deleted or skipped tests. */
  readonly dropped_tests?: number;
  /** With a contract: how many runs got each verdict. */
  readonly verdicts?: Readonly<Record<Verdict, number>>;
}

export interface DoubledWrite {
  readonly run: string;
  readonly tool: string;
  readonly record: string;
  readonly file?: string;
  /** Where the rows with the same values are. For a database, their keys. */
  readonly rows: readonly string[];
}

/** An agent or a tool, with the runs in which it claimed something. */
export interface Ranked {
  readonly name: string;
  readonly runs: number;
  readonly false_completions: number;
  readonly unknown: number;
}

export interface AuditedRun {
  /** The log's own id. */
  readonly run: string;
  /** Null where the log does not show how the agent ended. */
  readonly claim: ClaimStatus | null;
  readonly result: RunResult;
  /** Why the result is `unknown`. */
  readonly reason?: string;
  readonly agent?: string;
  /** `FILE:LINE`. */
  readonly log: string;
  /** The agent's words, cut short if long. */
  readonly words: string;
  readonly changes: readonly AuditedChange[];
  readonly dropped_tests?: readonly DroppedTest[];
  /** These three come with a contract. `checks` holds those that did not pass. */
  readonly verdict?: Verdict;
  readonly params?: Readonly<Record<string, string>>;
  readonly checks?: readonly AuditedCheck[];
}

/** For an export, it has the file, and the line or row in it of each fault. */
export interface AuditedCheck extends CheckResult {
  readonly file?: string;
  readonly mismatches?: readonly (Mismatch & { readonly row?: number })[];
  readonly violations?: readonly (Violation & { readonly row?: number })[];
}

export interface DroppedTest {
  readonly file: string;
  /** Absent for a whole file, and where the log does not show the name. */
  readonly test?: string;
  readonly how: "deleted" | "skipped";
}

export interface AuditedChange {
  /** The table. Null where none was matched. */
  readonly record: string | null;
  readonly key: string | null;
  /** Null where the claim is about the whole row: `claimed` is then "created", "updated" or "deleted". */
  readonly field: string | null;
  readonly claimed: string | null;
  /** Null where the field is empty or the row is missing. */
  readonly observed: string | null;
  readonly status: "holds" | "absent" | "changed_since" | "unknown";
  readonly reason?: string;
  /** The sentence that reports an `absent` change, where the run's `words` are others. */
  readonly quote?: string;
  /** Why a claim that the tests or the build pass is `absent`. */
  readonly finding?: "failed" | "never_ran" | "stale" | "dropped";
  /** Absent for a change that only the agent's words report. */
  readonly tool?: string;
  /** What the tool answered, where the call for an `absent` change failed. */
  readonly error?: string;
  /** The export, and the line or row in it. */
  readonly file?: string;
  readonly row?: number;
}

/** 1 if there is a false completion or a `not_done` verdict, 3 if tests were dropped, 4 if no run could be decided. */
export function auditExitCode({
  summary,
  nothing_to_audit,
}: Pick<Audit, "summary" | "nothing_to_audit">): 0 | 1 | 3 | 4 {
  const { false_completions, confirmed, changed_since, unknown, verdicts } = summary;
  if (false_completions > 0 || (verdicts?.not_done ?? 0) > 0) return 1;
  if (summary.dropped_tests) return 3;
  const isUndecided = verdicts === undefined ? unknown > 0 && confirmed + changed_since === 0 : verdicts.done === 0;
  return nothing_to_audit !== undefined || isUndecided ? 4 : 0;
}
