import { compileMatcher, fillMatcher, type Lookup } from "../../core/contract/index.ts";
import { holds, type RowHistory } from "../../core/judge/index.ts";
import { distinctBy, groupsOf, isFields, stringifyJson, type Value } from "../../core/values/index.ts";
import { nameCheck, nameGroup } from "./check-names.ts";
import { anyValue, type DraftCheck, type Expectation, type Subject } from "./subject.ts";

/** What the references in drafted text stand for. */
export interface DraftScope {
  readonly params: readonly string[];
  readonly rows: readonly string[];
  readonly lookup: Lookup;
}

type Twins = readonly [Described, ...Described[]];

export interface Described {
  readonly subject: Subject;
  readonly expect: readonly Expectation[];
}

const MAX_CHOICES = 20;

/**
 * A check for each new row. Its `where` holds just enough to tell it from the other new rows of its table, and may use
 * only rows that are bound by then. All else goes under `expect`, where rows may point at each other in a cycle.
 */
export function createdChecks(
  rows: readonly Described[],
  boundBefore: readonly string[],
  scope: DraftScope,
): DraftCheck[] {
  const bound = new Set(boundBefore);
  const spelt = ({ expect }: Described): string => stringifyJson(expect.map(({ field, matcher }) => [field, matcher]));
  const waiting = new Set<Twins>(groupsOf(rows, (row) => `${row.subject.table.record} ${spelt(row)}`));
  const checks: DraftCheck[] = [];
  // Round after round, since a row that is bound may tell others apart.
  for (let before = -1; before < checks.length; ) {
    before = checks.length;
    for (const twins of waiting) {
      const { where, rivals } = tellApart(twins, bound, scope);
      if (rivals.length > 0) continue;
      waiting.delete(twins);
      checks.push(twins.length > 1 ? groupCheck(twins, where) : singleCheck(twins[0], where));
      if (twins.length === 1) bound.add(twins[0].subject.name);
    }
  }
  // What is left differs only in what cannot select it, so one check takes all the new rows of such a table.
  const tangled = new Set([...waiting].map(([{ subject }]) => subject.table));
  if (tangled.size === 0) return checks;
  const mixed = rows.filter(({ subject }) => tangled.has(subject.table));
  const clear = rows.filter(({ subject }) => !tangled.has(subject.table));
  const groups = groupsOf(mixed, ({ subject }) => subject.table.record);
  return [...createdChecks(clear, boundBefore, scope), ...groups.map(checkOfAll)];
}

/** Counts every new row of the table, also those that the contract explained before. */
export function checkOfAll(rows: Twins): DraftCheck {
  const { table } = rows[0].subject;
  const count = table.rows.filter(({ change, mineNow }) => change === "created" && mineNow !== false).length;
  const check = groupCheck(rows, []);
  return count === rows.length ? check : { ...check, count, expect: [] };
}

function singleCheck({ subject, expect: all }: Described, where: readonly Expectation[]): DraftCheck {
  const expect = all.filter((expectation) => !where.includes(expectation));
  return {
    name: nameCheck(subject, where, expect),
    record: subject.table.record,
    change: "created",
    where,
    expect,
    subject,
  };
}

function tellApart(
  twins: Twins,
  bound: ReadonlySet<string>,
  scope: DraftScope,
): { where: Expectation[]; rivals: RowHistory[] } {
  const [{ subject, expect }] = twins;
  const { key } = subject.table.evidence;
  const usable = expect.filter(({ needs }) => needs.every((name) => bound.has(name))).sort(byFitness);
  const others = (rivals: readonly RowHistory[], { field, matcher }: Expectation): RowHistory[] => {
    const condition = { field, matcher: fillMatcher(compileMatcher(matcher, [], scope), scope.lookup) };
    return rivals.filter(({ now, sealed }) => holds(condition, now, sealed) !== false);
  };
  const where = subject.generated === undefined ? usable.filter(({ field }) => key.includes(field)) : [];
  let rivals = subject.table.rows.filter(
    (row) =>
      row.change === "created" && row.mineNow !== false && !twins.some((twin) => twin.subject.row.now === row.now),
  );
  rivals = where.reduce(others, rivals);
  while (rivals.length > 0) {
    const [best] = usable
      .map((condition) => ({ condition, left: others(rivals, condition) }))
      .sort((a, b) => a.left.length - b.left.length);
    if (best === undefined || best.left.length === rivals.length) break;
    where.push(best.condition);
    rivals = best.left;
  }
  return { where, rivals };
}

/** A short, sure value selects better than prose, a guess or an empty field. */
function byFitness(a: Expectation, b: Expectation): number {
  const cost = ({ matcher, isExact, guess, isPersonal }: Expectation): number =>
    (isExact ? 0 : 4) +
    (isPersonal ? 2 : 0) +
    (matcher === null ? 3 : 0) +
    (guess === undefined ? 0 : 1) +
    (stringifyJson(matcher).length > 40 ? 2 : 0);
  return cost(a) - cost(b);
}

/** One check with a count, for rows of one table that changed in the same fields and are not told apart. */
export function groupCheck(rows: readonly [Described, ...Described[]], where: readonly Expectation[]): DraftCheck {
  const [{ subject, expect: first }] = rows;
  const expect = first
    .filter(({ field }) => !where.some((condition) => condition.field === field))
    .flatMap(({ field }) => {
      const all = rows.map((row) => row.expect.find((expectation) => expectation.field === field));
      return all.every((expectation) => expectation !== undefined) ? whatAllMeet(field, all) : [];
    });
  const change = subject.row.change === "unchanged" ? undefined : subject.row.change;
  const guess = `exactly ${rows.length}, as in the good run`;
  const { record } = subject.table;
  return { name: nameGroup(subject, rows.length), record, change, where, count: rows.length, expect, guess };
}

export function whatAllMeet(field: string, all: readonly Expectation[]): Expectation {
  const distinct = distinctBy(all, ({ matcher }) => stringifyJson(matcher));
  if (distinct[0] !== undefined && distinct.length === 1) return distinct[0];
  const guess = "differs from row to row";
  if (distinct.length <= MAX_CHOICES && distinct.every(({ isExact }) => isExact))
    return { ...oneOf(field, distinct), guess };
  const mayBeEmpty = distinct.some(({ matcher }) => matcher === null || matcher === "");
  // A field of an updated row must be named to be explained, and no value is in an empty list.
  return mayBeEmpty ? { ...anyValue(field, guess), matcher: { not: { in: [] } } } : anyValue(field, guess);
}

export function oneOf(field: string, choices: readonly Expectation[]): Expectation {
  const literals = choices.map(({ matcher }): Value => (isFields(matcher) ? (matcher.is ?? null) : matcher));
  const isPersonal = choices.some((choice) => choice.isPersonal);
  return { field, matcher: { in: literals }, isExact: false, needs: choices.flatMap(({ needs }) => needs), isPersonal };
}
