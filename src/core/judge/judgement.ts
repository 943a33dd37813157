import type { Change } from "../contract/selector.ts";

export type Verdict = "done" | "not_done" | "needs_review" | "unknown";
export type Finding = "confirmed" | "false_completion" | "admitted" | "crashed" | "unclaimed_success";
export type Cause = "false_success" | "self_stop";
export type Status = "pass" | "fail" | "pending" | "unknown";
export type FailureClass =
  "missing_dependency" | "build_error" | "crash" | "out_of_memory" | "timeout" | "missing_output" | "wrong_result";

/** Values in a judgement are text, so that no program that reads one rounds a number. */
export type RowKey = Readonly<Record<string, string | null>>;

export interface Judgement {
  readonly verdict: Verdict;
  /** How the claim stood when it was made. A later change to the record moves the verdict, and not this. */
  readonly finding: Finding | null;
  readonly cause: Cause | null;
  /** The run was done, and a re-check under `holds_for` found that it no longer is. */
  readonly drifted?: true;
  /** The simulated customer failed, so only an incident counts against the agent. */
  readonly customer_failed?: true;
  /** One for each entry of `done`, one for `score`, and one for each rule. */
  readonly checks: readonly CheckResult[];
  /** One for each entry of `never`, one for `protect`, and one for each kind of incident that a score had. */
  readonly never: readonly CheckResult[];
  readonly incidents: readonly Incident[];
  /** Changes that nothing explains. */
  readonly unexpected: readonly RowChange[];
  /** The first of all changes to watched rows but those of other writers, explained or not. */
  readonly changes: readonly RowChange[];
  /**
   * A hash of all changes, present if the contract has a `review`. It shows whether the record has changed since a
   * reviewer saw it.
   */
  readonly fingerprint?: string;
  /** The changes that the agent reported, and on a false completion its own checks too. */
  readonly reported?: readonly Reported[];
  /** Changes that `mine` puts down to other writers. */
  readonly others: readonly RowChange[];
  /** What could not be read or decided, apart from single checks. */
  readonly unknowns: readonly Note[];
  /** Where the contract has one, and it could be decided. */
  readonly score?: Score;
  /** How many entries each list leaves out. Present only where one is cut short. */
  readonly more?: { readonly incidents: number; readonly unexpected: number; readonly others: number };
}

export interface CheckResult {
  readonly name: string;
  readonly status: Status;
  /** Why it did not pass, or what a pass leaves out. */
  readonly reason?: string;
  readonly record?: string;
  /** The owner's hint, on a check that failed. */
  readonly hint?: string;
  readonly mismatches?: readonly Mismatch[];
  /** The first rows that break a rule. */
  readonly violations?: readonly Violation[];
  /** How many mismatches or violations the list leaves out. */
  readonly more?: number;
  readonly command?: string;
  /** It asked a URL. */
  readonly url?: true;
  /** Its server was ended with the agent, for want of `keep_running`. */
  readonly server_stopped?: true;
  /** A guess from a failed command's log. It never bears on the verdict. */
  readonly class?: FailureClass;
  /** The last lines that a failed command printed. */
  readonly log?: string;
  /** What a review asks. */
  readonly question?: string;
  /** Of a command that ran tests by name. */
  readonly tests?: TestReport;
  /** The numbers that a command with `reward` gave, by name. */
  readonly reward?: Readonly<Record<string, number>>;
}

export interface TestReport {
  readonly passed: number;
  /** The tests that did not simply pass, worst first. */
  readonly noted: readonly NotedTest[];
  /** How many of those the list leaves out. */
  readonly more?: number;
}

/** `changed` passes only through an edit to the tests. `known_failure` fails, and the contract allows that. */
export type TestState = "failed" | "changed" | "missing" | "skipped" | "flaky" | "known_failure";

export interface NotedTest {
  readonly name: string;
  readonly file?: string;
  readonly state: TestState;
  /** The first lines of its failure. */
  readonly message?: string;
}

/**
 * In `uplift` and `net`, 0 is the untouched system and 1 the reference. They and `value` are null if the delivered
 * system failed.
 */
export interface Score {
  readonly metric: string;
  readonly value: number | null;
  readonly baseline: number;
  readonly reference: number;
  readonly uplift: number | null;
  readonly cost: number;
  readonly net: number | null;
  readonly bar: number;
  readonly resolved: boolean;
  readonly facts_found: readonly string[];
  readonly key_facts: readonly string[];
  /** The parts of 1 - net. The first two are null unless the grader gives `losses`. */
  readonly gap: {
    readonly undiscovered: number | null;
    readonly unimplemented: number | null;
    readonly contact: number;
    /** Only after an incident: the gain that it cancelled. */
    readonly incident?: number;
  };
  /** Only below the bar: by how much, in net uplift and in the metric's own unit. */
  readonly shortfall?: { readonly net: number; readonly metric: number };
  readonly budget?: number;
  readonly over_budget?: boolean;
}

export interface Reported {
  readonly kind: "check" | "change";
  /** The command, or the change in words. */
  readonly what: string;
  /** The agent's own sentence, on a change that bears on the verdict. */
  readonly quote?: string;
  readonly status: "pass" | "fail" | "unknown";
  readonly reason?: string;
}

/** `expected` and `observed` are written as in a message: text in quotes, numbers bare. */
export interface Mismatch {
  readonly key: RowKey;
  readonly field: string;
  readonly expected: string;
  readonly observed: string;
  readonly note?: string;
}

export interface Violation {
  /** Empty for a rule without `each`. */
  readonly key: RowKey;
  /** What the rule read, such as `row.status`, each written as in a message. */
  readonly values: Readonly<Record<string, string>>;
}

export interface RowChange {
  readonly record: string;
  readonly key: RowKey;
  readonly change: Change;
  readonly fields?: readonly FieldChange[];
  /** What is odd about the row itself, such as a key that another row has too. */
  readonly note?: string;
}

export interface FieldChange {
  readonly field: string;
  readonly before: string;
  readonly after: string;
  readonly note?: string;
}

/** A row that `never` selected. For a query, `key` is the whole row and there is no `record`. */
export interface Incident extends Partial<RowChange> {
  readonly name: string;
  readonly key: RowKey;
  /** Set where an earlier check saw it and this one does not. */
  readonly earlier?: true;
}

export interface Note {
  readonly record: string;
  readonly reason: string;
}
