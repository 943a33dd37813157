import type { Term } from "../expression/term.ts";
import type { Place } from "./problem.ts";
import { type RecordSelector, referencesIn } from "./selector.ts";
import { splitReference } from "./template.ts";

/** What must be true of whatever a run touched. */
export interface Rule {
  /** "rules.2": how evidence names its answers. */
  readonly id: string;
  readonly name: string;
  readonly hint?: string;
  /** The changed rows for each of which it must hold. Without it, the rule is judged once. */
  readonly each?: RecordSelector;
  readonly with: readonly RuleList[];
  readonly when?: Expression;
  readonly require: Expression;
  /** All that its expressions, and the references in `with`, may read. */
  readonly reads: readonly RuleRead[];
  /** `due: end`: a turn does not judge it. */
  readonly isDueAtEnd: boolean;
  readonly at: Place;
}

/** An entry of `with`. Its `where` may refer to `row`, `old` and the lists above it. */
export interface RuleList extends RecordSelector {
  /** "rules.2.with.refunds": how evidence names its rows. */
  readonly id: string;
  readonly name: string;
  /** `at: seal` */
  readonly isAtSeal: boolean;
}

export interface Expression {
  readonly text: string;
  readonly term: Term;
  readonly at: Place;
}

export interface RuleRead {
  /** `row`, `old`, the name of a list, `params`, `run`, `now`, `reply` or `said`. */
  readonly name: string;
  /** Within the row, or within each row of the list. `*` is any item or key, and "" the row itself. */
  readonly path: string;
  /** False where only its presence, its length or its own parts are read. */
  readonly isWhole: boolean;
  readonly at: Place;
  /** The written text that it is compared with. */
  readonly words?: readonly string[];
  /** Absent for a reference. */
  readonly term?: Term;
}

interface HasRules {
  readonly rules: readonly Rule[];
}

/** Whether a list is taken from the run's changes, and not looked up. */
export function isChangeList({ change }: RuleList): boolean {
  return change !== undefined;
}

/** Which of the agent's words any rule reads. */
export function wordsRead({ rules }: HasRules): { reply: boolean; said: boolean } {
  return { reply: readsName(rules, "reply"), said: readsName(rules, "said") };
}

export function readsNow({ rules }: HasRules): boolean {
  return readsName(rules, "now");
}

function readsName(rules: readonly Rule[], name: string): boolean {
  return rules.some(({ reads }) => reads.some((read) => read.name === name));
}

/** The selector whose rows a name stands for. */
export function selectorNamed(rule: Rule, name: string): RecordSelector | undefined {
  return name === "row" || name === "old" ? rule.each : rule.with.find((list) => list.name === name);
}

/** How many other lists must be found, one after another, before this one can be. */
export function hopsTo(rule: Rule, list: RuleList): number {
  const hops = new Map<string, number>();
  for (const one of rule.with) {
    const earlier = referencesIn(one).flatMap((reference) => hops.get(splitReference(reference).name) ?? []);
    hops.set(one.name, Math.max(-1, ...earlier) + 1);
  }
  return hops.get(list.name) ?? 0;
}

/** The fields of one table that rules read, outside the conditions of a `where`. */
export function fieldsOfRules({ rules }: HasRules, record: string): RuleRead[] {
  return rules.flatMap((rule) =>
    rule.reads.filter(({ name, path }) => selectorNamed(rule, name)?.record === record && !/^(?:\*|$)/.test(path)),
  );
}

/**
 * The paths that must be kept of `row` and `old`, or of the rows of one list. Each is cut before its first `*`.
 * Undefined where the whole row is read.
 */
export function pathsRead(rule: Rule, list?: RuleList): string[] | undefined {
  const reads = rule.reads.filter(({ name }) => selectorNamed(rule, name) === (list ?? rule.each));
  if (reads.some(({ path, isWhole }) => path.startsWith("*") || (path === "" && isWhole))) return undefined;
  const paths = reads.flatMap(({ path }) => path.replace(/\.\*(?:\..*)?$/s, "") || []);
  return [...new Set([...paths, ...(list?.where.flat().map(({ field }) => field) ?? [])])];
}
