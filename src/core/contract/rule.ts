import type { Place } from "./problem.ts";
import type { RecordSelector } from "./selector.ts";

/** What must be true of whatever a run touched. */
export interface Rule {
  readonly name: string;
  readonly hint?: string;
  /** The changed rows for each of which it must hold. Without it, the rule is judged once. */
  readonly each?: RecordSelector;
  readonly with: readonly RuleList[];
  readonly when?: Expression;
  readonly require: Expression;
  /** `due: end`: a turn does not judge it. */
  readonly isDueAtEnd: boolean;
  readonly at: Place;
}

/** An entry of `with`. Its `where` may refer to `row` and `old`. */
export interface RuleList extends RecordSelector {
  /** "rules.2.with.refunds": how evidence names its rows. */
  readonly id: string;
  readonly name: string;
  /** `at: seal` */
  readonly isAtSeal: boolean;
}

export interface Expression {
  readonly text: string;
  readonly at: Place;
}
