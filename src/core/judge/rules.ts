import { isChangeList, type Rule, type RuleList, type RuleRead, wordsRead } from "../contract/rule.ts";
import { fillText } from "../contract/template.ts";
import { Budget, OverBudget } from "../expression/budget.ts";
import { decide, type EvaluationContext } from "../expression/evaluate.ts";
import { momentOf } from "../expression/kinds.ts";
import { type CelValue, is, listOf, rowOperand, unknown } from "../expression/operand.ts";
import type { Term } from "../expression/term.ts";
import { type Traced, valuesRead } from "../expression/trace.ts";
import { parseTime } from "../values/time.ts";
import { isUndecided, type Truth } from "../values/truth.ts";
import type { Fields } from "../values/value.ts";
import { byKey, describeKey, keyOf } from "./describe.ts";
import type { Observation } from "./evidence.ts";
import { unlessRuleContested } from "./journal.ts";
import type { CheckResult, Violation } from "./judgement.ts";
import { type FilledWhere, observe, plainRow } from "./row.ts";
import { asEarlierList, type FoundRows, ListRowsFinder, operandOf } from "./rule-lists.ts";
import { type EarlierList, type RuleSubject, searchesOf, subjectsOf, versionOf } from "./rule-rows.ts";
import { type Misspelling, mayBeBy, type RowHistory, type WatchedTable } from "./watched-table.ts";
import type { World } from "./world.ts";

const MAX_VIOLATIONS = 20;
const MAX_NAMED = 3;
// A rule may take this many steps in all, and a few more for each of its rows.
const STEPS = 5_000_000;
const STEPS_PER_ROW = 500;
const TOO_COSTLY = { why: "the rule takes too many steps. Narrow its lists with where, or split it" };
const WAS_BROKEN = {
  why: "rows that the run did not touch break this by themselves. To judge only what it changed, use each or change",
};

/** Each rule fails on a row that surely breaks it, else is unknown on anything undecided, else passes. */
export function evaluateRules(rules: readonly Rule[], evidence: Observation, world: World): CheckResult[] {
  return rules.map((rule) => unlessRuleContested(evaluateRule(rule, evidence, world), rule, evidence));
}

/** Whether a rule holds for each of its rows, whoever changed them. Without `each` there is one answer, and no row. */
export function ruleTruths(rule: Rule, world: World, evidence: Observation): { history?: RowHistory; truth: Truth }[] {
  const subjects = subjectsOf(rule, world);
  const trial = new RuleTrial(rule, evidence, world, subjects.length);
  return subjects.map((subject) => ({ history: subject.history, truth: trial.truthFor(subject) }));
}

/**
 * The `where` of a list for each row of its rule, with fields as the contract writes them. A row that by itself makes
 * `when` false needs no list, so nothing is looked up or kept for it.
 */
export function listWheres(rule: Rule, list: RuleList, world: World): { history?: RowHistory; where: FilledWhere }[] {
  const subjects = subjectsOf(rule, world);
  const budget = new Budget(STEPS + STEPS_PER_ROW * subjects.length);
  const { when } = rule;
  const mayApply = (subject: RuleSubject): boolean => {
    const names = namesFor(subject, () => unknown("it is not known yet"));
    return when === undefined || withinBudget(() => decide(when.term, { budget, valueOf: names })) !== false;
  };
  const trial = new RuleTrial(rule, world.evidence, world, subjects.length);
  return subjects
    .filter(mayApply)
    .map((subject) => ({ history: subject.history, where: trial.whereFor(list, subject) }));
}

function evaluateRule(rule: Rule, evidence: Observation, world: World): CheckResult {
  const subjects = subjectsOf(rule, world);
  const trial = new RuleTrial(rule, evidence, world, subjects.length);
  const broken: RuleSubject[] = [];
  const doubts: { subject: RuleSubject; why: string }[] = [];
  for (const subject of subjects) {
    const truth = trial.truthFor(subject);
    if (truth === true) continue;
    const doubt = isUndecided(truth) ? truth : (trial.doubtOfFailure(subject) ?? subject.isTaken);
    if (typeof doubt === "boolean") broken.push(subject);
    else doubts.push({ subject, why: doubt.why });
  }
  const head = { name: fillText(rule.name, world.lookup), ...(rule.each && { record: rule.each.record }) };
  if (broken.length > 0) {
    const first = inOrder(broken.map((subject) => ({ subject }))).slice(0, MAX_VIOLATIONS);
    const violations = first.map(({ key, subject }): Violation => ({ key, values: trial.valuesFor(subject) }));
    const rest = broken.length - MAX_NAMED;
    const sentences = violations.slice(0, MAX_NAMED).map(violationSentence);
    const reason = [...sentences, ...(rest > 0 ? [`and ${rest} more`] : [])].join("; ");
    const hint = rule.hint && { hint: fillText(rule.hint, world.lookup) };
    const more = broken.length > MAX_VIOLATIONS && { more: broken.length - MAX_VIOLATIONS };
    return { ...head, status: "fail", reason, ...hint, violations, ...more };
  }
  const [doubt] = inOrder(doubts);
  const reason = doubt ? withKey(doubt, doubt.why) : rule.each && world.whyIncomplete(rule.each);
  return reason === undefined ? { ...head, status: "pass" } : { ...head, status: "unknown", reason };
}

function inOrder<T extends { subject: RuleSubject }>(items: readonly T[]): (T & Pick<Violation, "key">)[] {
  const keyFor = ({ history, table }: RuleSubject): Violation["key"] =>
    history ? keyOf(history.now, table?.evidence.key) : {};
  return items.map((item) => ({ ...item, key: keyFor(item.subject) })).sort(byKey);
}

/** `id=7: row.status is "solved", exceptions[id=3].state is "open"` */
export function violationSentence(violation: Violation): string {
  const values = Object.entries(violation.values).map(([name, value]) => `${name} is ${value}`);
  return withKey(violation, values.join(", ") || "this is not so");
}

function withKey({ key }: Pick<Violation, "key">, text: string): string {
  return Object.keys(key).length > 0 ? `${describeKey(key)}: ${text}` : text;
}

/** One rule against one body of evidence. */
class RuleTrial {
  private readonly rule: Rule;
  private readonly evidence: Observation;
  private readonly world: World;
  private readonly budget: Budget;
  private readonly finders = new Map<string, ListRowsFinder>();
  private readonly constants = new Map<string, CelValue>();
  /** The lists that were read for the present subject. */
  private readonly found = new Map<string, FoundRows>();
  /** The fields that no row has, of those that were read for the present subject. */
  private misspellings: Misspelling[] = [];

  constructor(rule: Rule, evidence: Observation, world: World, rows: number) {
    this.rule = rule;
    this.evidence = evidence;
    this.world = world;
    this.budget = new Budget(STEPS + STEPS_PER_ROW * rows);
  }

  /** A field that no row has reads as null, which passes many a test. So it can fail a rule, and never pass one. */
  truthFor(subject: RuleSubject): Truth {
    this.found.clear();
    this.misspellings = [];
    const answers = subject.history === undefined ? this.evidence.answers : subject.history.now.answers;
    const stored = answers?.[this.rule.id];
    if (stored !== undefined) return stored;
    const truth = this.decide(this.surroundings(subject));
    const blind = this.misspellings.find(({ isLikely }) => isLikely || truth !== false);
    return blind === undefined ? truth : { why: blind.why };
  }

  /** Why the failure that `truthFor` has just found may not be this run's. */
  doubtOfFailure(subject: RuleSubject): Truth | undefined {
    const read = [...this.found.values()].flatMap(({ members }) => members.map(({ history }) => history));
    const [sharer] = [subject.history, ...read].flatMap((history) => history?.sharedWith ?? []);
    if (sharer !== undefined) return mayBeBy(sharer.run);
    return this.rule.each === undefined && this.isOldViolation(subject) ? WAS_BROKEN : undefined;
  }

  /** A list that goes by another is filled from that one's rows, which must have been looked up already. */
  whereFor(list: RuleList, subject: RuleSubject): FilledWhere {
    this.found.clear();
    const earlier: EarlierList = (name) => {
      try {
        return asEarlierList(this.rowsOf(name, subject, this.budget));
      } catch (error) {
        if (error instanceof OverBudget) return { rows: [], doubt: TOO_COSTLY.why };
        throw error;
      }
    };
    return searchesOf(list, subject, this.world, earlier).map(({ conditions }) => conditions);
  }

  valuesFor(subject: RuleSubject): Violation["values"] {
    this.found.clear();
    const { when, require } = this.rule;
    const traces = [...(when ? [when] : []), require].map(({ text, term }) => {
      const trace: Traced[] = [];
      withinBudget(() => decide(term, { ...this.surroundings(subject, new Budget(STEPS)), trace }));
      return { text, term, trace };
    });
    return valuesRead(traces);
  }

  private decide(around: EvaluationContext): Truth {
    const { when, require } = this.rule;
    return withinBudget(() => {
      const applies = when === undefined || decide(when.term, around);
      if (applies === false) return true;
      const holds = decide(require.term, around);
      return holds === true || applies === true ? holds : applies;
    });
  }

  private surroundings(subject: RuleSubject, budget = this.budget): EvaluationContext {
    return {
      budget,
      valueOf: namesFor(subject, (name) => this.rowsOf(name, subject, budget)?.list ?? this.constant(name)),
      onNull: (term: Term) => this.noteAbsent(subject, (read) => read.term === term),
    };
  }

  private rowsOf(name: string, subject: RuleSubject, budget: Budget): FoundRows | undefined {
    const list = this.found.has(name) ? undefined : this.rule.with.find((one) => one.name === name);
    if (list === undefined) return this.found.get(name);
    const finder = this.finders.get(name) ?? new ListRowsFinder(list, this.world);
    this.finders.set(name, finder);
    for (const { field } of list.where.flat()) this.noteMisspelling(finder.table, field);
    const found = finder.find(subject, budget, (other) => asEarlierList(this.rowsOf(other, subject, budget)));
    this.noteAbsent(subject, ({ term, at }) => term === undefined && at[list.at.length - 1] === name);
    this.found.set(name, found);
    return found;
  }

  private noteAbsent(subject: RuleSubject, isMeant: (read: RuleRead) => boolean): void {
    for (const read of this.rule.reads) {
      if (!isMeant(read)) continue;
      const table = read.name === "row" || read.name === "old" ? subject.table : this.finders.get(read.name)?.table;
      this.noteMisspelling(table, read.path);
    }
  }

  private noteMisspelling(table: WatchedTable | undefined, path: string): void {
    const found = table?.misspelling(path);
    if (found && !this.misspellings.some(({ why }) => why === found.why)) this.misspellings.push(found);
  }

  private constant(name: string): CelValue {
    const value = this.constants.get(name) ?? constantOf(name, this.evidence);
    this.constants.set(name, value);
    return value;
  }

  /**
   * Whether a rule about the record as a whole is false of the rows that the run left alone, and true of those that it
   * changed. An old violation is not the agent's, and is no pass either.
   */
  private isOldViolation(subject: RuleSubject): boolean {
    const { rule, world } = this;
    const words = wordsRead({ rules: [rule] });
    const isSeen = rule.with.every((list) => !isChangeList(list) && world.tables.has(list.record));
    if (!isSeen || words.reply || words.said) return false;
    const around = this.surroundings(subject);
    const lists = (isTouched: boolean): Map<string, CelValue> =>
      new Map(
        rule.with.map(({ name, record }) => [name, only(around.valueOf(name), world.tables.get(record), isTouched)]),
      );
    const holdsOf = (isTouched: boolean): Truth =>
      withinBudget(() => {
        const parts = lists(isTouched);
        return decide(rule.require.term, { ...around, valueOf: (name) => parts.get(name) ?? around.valueOf(name) });
      });
    return holdsOf(false) === false && holdsOf(true) === true;
  }
}

/** `row` and `old` are the subject's, and `other` gives every other name. */
function namesFor(subject: RuleSubject, other: (name: string) => CelValue): (name: string) => CelValue {
  const versions: { row?: CelValue; old?: CelValue } = {};
  return (name) => {
    if (name !== "row" && name !== "old") return other(name);
    const row = versionOf(subject, name);
    versions[name] ??= row && subject.table ? operandOf(row, subject.table, () => name) : null;
    return versions[name];
  };
}

function withinBudget(work: () => Truth): Truth {
  try {
    return work();
  } catch (error) {
    if (error instanceof OverBudget) return TOO_COSTLY;
    throw error;
  }
}

function only(list: CelValue, table: WatchedTable | undefined, isTouched: boolean): CelValue {
  if (!is(list, "list") || table === undefined) return list;
  const identity = (fields: Fields): string => JSON.stringify(keyOf(plainRow(fields), table.evidence.key));
  const changed = table.rows.filter(({ change, mineEver }) => change !== "unchanged" && mineEver !== false);
  // Without a key a trimmed row cannot be told from another, so any change to the table counts for all its rows.
  const isAnyOf = table.evidence.omitted > 0 || (table.evidence.key.length === 0 && changed.length > 0);
  const touched = new Set(changed.map(({ now }) => identity(now.fields)));
  return listOf(
    list.items.filter((item) => is(item, "row") && (isAnyOf || touched.has(identity(item.fields))) === isTouched),
  );
}

function constantOf(name: string, { now, words, params, run }: Observation): CelValue {
  if (name === "now") {
    const time = parseTime(now ?? "");
    return time === undefined ? unknown("the evidence does not say what time it was") : momentOf(time);
  }
  if (name === "reply" || name === "said") {
    return words?.[name]?.normalize() ?? unknown(`the rule reads ${name}, and nobody handed in the agent's words`);
  }
  const row = plainRow(name === "params" ? params : { id: run });
  return rowOperand(
    row.fields,
    (path) => observe(row, path),
    () => name,
  );
}
