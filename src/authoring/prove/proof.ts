import type { RowKey, Verdict } from "../../core/judge/index.ts";

export type MutantKind = "dropped" | "altered" | "doubled" | "moved" | "stray" | "deleted" | "put_back";

/** Why a survivor does not count against the contract. */
export type Freedom =
  | "generated_key"
  | "ignore"
  | "redact"
  | "allow"
  | "other_changes"
  | "matcher"
  | "deliver"
  | "produces"
  | "review"
  | "bar";

/** A wrong piece of work that the contract lets through. */
export interface Survivor {
  readonly kind: MutantKind;
  readonly description: string;
  readonly record?: string;
  readonly key?: RowKey;
  readonly field?: string;
  readonly file?: string;
  readonly variant?: string;
  /** The line of YAML that would catch it, and where that goes. */
  readonly fix: string;
  readonly at: string;
  readonly freed_by?: Freedom;
}

/** A wrong piece of work whose verdict is unknown. It opens no gate, and is not held against the agent either. */
export interface UndecidedMutant extends Pick<Survivor, "kind" | "description" | "variant"> {
  readonly reason: string;
}

/** A fault that is no survivor. */
export interface Problem {
  readonly kind: "untouched_passes" | "reference_fails" | "flaky" | "idle_rule" | "score" | "unknown";
  readonly description: string;
  readonly variant?: string;
}

/** What one solution scores, before any cost. */
export interface ScoreFigure {
  readonly solution: "untouched" | "reference" | "literal" | "shortcut" | "memorised";
  /** The shortcut, or the variant whose answer is memorised. */
  readonly name?: string;
  readonly variant?: string;
  /** Null where the system failed. */
  readonly value: number | null;
  readonly uplift: number | null;
  /** What the uplift must be, in words. */
  readonly limit: string;
  readonly ok: boolean;
}

export interface RuleFigure {
  readonly name: string;
  readonly at: string;
  /** The first wrong work that was found to break it. Null if none does. */
  readonly broken_by: string | null;
}

/** A change that `allow` permits and that no rule looks at. */
export interface UncoveredChange {
  readonly record: string;
  readonly change: "created" | "updated" | "deleted";
  readonly fields?: readonly string[];
  readonly description: string;
  readonly at: string;
}

/** What one kind of trial found. */
export interface Findings {
  readonly problems?: readonly Problem[];
  /** Every surviving mutant, including those that the contract allows on purpose. */
  readonly survivors?: readonly Survivor[];
  readonly undecided?: readonly UndecidedMutant[];
  readonly mutants?: number;
  readonly scores?: readonly ScoreFigure[];
  readonly rules?: readonly RuleFigure[];
  readonly uncovered?: readonly UncoveredChange[];
  /** What was left untried. */
  readonly warnings?: readonly string[];
}

export interface Proof {
  readonly contract: string;
  readonly sound: boolean;
  readonly survivors: readonly Survivor[];
  readonly freed: readonly Survivor[];
  readonly undecided: readonly UndecidedMutant[];
  readonly problems: readonly Problem[];
  /** How many were judged. */
  readonly mutants: number;
  /** Only for a contract with a score. */
  readonly scores?: readonly ScoreFigure[];
  /** These two only for a policy, or a contract with rules. */
  readonly rules?: readonly RuleFigure[];
  readonly uncovered?: readonly UncoveredChange[];
  /** The verdicts, for each set of parameters. */
  readonly runs: readonly { variant?: string; untouched: Verdict; reference: readonly Verdict[] }[];
  readonly warnings: readonly string[];
}

/** An open review is as far as work can get without a person. */
export function isGreen(verdict: Verdict): boolean {
  return verdict === "done" || verdict === "needs_review";
}

/** Whether all that stands against a contract is something that could not be read or run. */
export function isUndecided({ sound, survivors, problems }: Proof): boolean {
  return !sound && survivors.length === 0 && problems.every(({ kind }) => kind === "unknown");
}
