import { isDue, type TestCase, type TestEvidence, type TestHistory } from "../../core/judge/index.ts";
import { groupBy } from "../../core/values/index.ts";
import { isNamedLikeTest } from "./test-files.ts";

/** The lists of one command's tests. The first two are absent where no such run was made. */
export interface TestRuns {
  readonly atSeal?: readonly TestCase[];
  readonly unedited?: readonly TestCase[];
  readonly now: readonly TestCase[];
  /** The new place of each file of tests that has moved. */
  readonly moves?: ReadonlyMap<string, string>;
  /** The tests that earlier verdicts of the run named as failed. */
  readonly failedEarlier?: readonly Pick<TestCase, "name" | "file">[];
  /** False if every sealed test is as it was. */
  readonly isEdited?: boolean;
}

type Pair<Left> = readonly [Left | undefined, TestCase | undefined];

const MOST_HISTORIES = 10_000;
const MOST_MESSAGES = 50;

// Times, addresses and random ids.
const GENERATED = /\d{4}-\d\d-\d\d[T \d:.]*|\b0x[\da-f]+|\d\.\d{4,}|(?=[a-f]*\d)[\da-f]{8,}(?:-[\da-f]{4,})*/gi;

/** Follows each test through the runs, and keeps those that did not simply pass in all of them. */
export function testEvidence(runs: TestRuns): TestEvidence {
  const { unedited = [], now, moves, isEdited = false } = runs;
  const atSeal = (runs.atSeal ?? []).map((test) => afterMove(test, moves));
  const sealed = paired(atSeal, unedited, () => true).map(([first, second]) => ({
    ...((first ?? second) as TestCase),
    atSeal: first?.status,
    unedited: second?.status,
    variesItsName: !isEdited || (first !== undefined && second !== undefined && first.name !== second.name),
  }));
  const passing = (tests: readonly TestCase[]) =>
    groupBy(
      tests.filter(({ status }) => status === "passed"),
      ({ file = "" }) => file,
    );
  const passedUnedited = passing(unedited);
  const passesNow = passing(now);
  const hasAsMany = (file = ""): boolean =>
    (passesNow.get(file)?.length ?? 0) >= (passedUnedited.get(file)?.length ?? 0);
  const histories = paired(sealed, now, ({ variesItsName }) => variesItsName).flatMap(
    ([before, present]): TestHistory[] => {
      const { name, file, isLoadFailure } = (present ?? before) as TestCase;
      const earlier = { name, file, isLoadFailure, atSeal: before?.atSeal, unedited: before?.unedited };
      if (present === undefined && isLoadFailure) return formerLoadFailure(earlier, runs);
      const isNewlySkipped = before === undefined && present?.status === "skipped";
      if (isNewlySkipped && runs.failedEarlier?.some((test) => test.name === name && test.file === file))
        return [{ name, file, now: "skipped", failedEarlier: true }];
      const history = { ...earlier, now: present?.status, message: present?.message, isFlaky: present?.isFlaky };
      if (present === undefined && before?.unedited === "passed" && hasAsMany(file))
        return [{ ...history, isReplaced: true }];
      return isPlain(history, runs) ? [] : [history];
    },
  );
  const count = (status: string): number => now.filter((test) => test.status === status && !test.isLoadFailure).length;
  return { passed: count("passed"), failed: count("failed"), ...bounded(histories) };
}

/** One list for two runs of the same code. A test that passed in one and failed in the other passed, and is flaky. */
export function mergeRuns(earlier: readonly TestCase[], last: readonly TestCase[]): TestCase[] {
  return paired(earlier, last, () => true).flatMap(([first, second]): TestCase | TestCase[] => {
    if (second === undefined) return first === undefined || first.isLoadFailure ? [] : first;
    if (first === undefined) return second;
    const failure = [second, first].find(({ status, isFlaky }) => status === "failed" || isFlaky);
    if (first.status !== "passed" && second.status !== "passed") return failure ?? second;
    return { ...second, status: "passed", ...(failure && { isFlaky: true, message: failure.message }) };
  });
}

function afterMove(test: TestCase, moves: TestRuns["moves"]): TestCase {
  const file = moves?.get(test.file ?? "");
  return file === undefined ? test : { ...test, file, name: test.name === test.file ? file : test.name };
}

function isPlain(history: TestHistory, runs: TestRuns): boolean {
  const { unedited, now, isFlaky } = history;
  const wasDue = isDue(history);
  if (now === undefined || now === "skipped") return !wasDue;
  return now === "passed" && !isFlaky && (!wasDue || runs.unedited === undefined || unedited === "passed");
}

/** A file that did not load had tests whose names nobody knows. It must have some now, and load without its edits. */
function formerLoadFailure(history: TestHistory, { now, unedited = [], moves }: TestRuns): TestHistory[] {
  const { file = "" } = history;
  const isIn = (test: TestCase): boolean => `${test.file}/`.startsWith(`${file}/`);
  const holdsTests = isNamedLikeTest(file) || [...(moves?.values() ?? [])].includes(file);
  const isEmpty = holdsTests && !now.some(isIn);
  if (history.unedited === "failed") return [{ ...history, now: isEmpty ? undefined : "passed" }];
  return isEmpty && !unedited.some(isIn) ? [history] : [];
}

function bounded(histories: readonly TestHistory[]): Pick<TestEvidence, "histories" | "omitted"> {
  const isNews = ({ now, atSeal }: TestHistory): number => Number(now === "failed") * (atSeal === "failed" ? 1 : 2);
  const kept = histories.toSorted((a, b) => isNews(b) - isNews(a)).slice(0, MOST_HISTORIES);
  let messages = 0;
  return {
    histories: kept.map((test) =>
      test.message && ++messages > MOST_MESSAGES ? { ...test, message: undefined } : test,
    ),
    ...(histories.length > kept.length && { omitted: histories.length - kept.length }),
  };
}

/**
 * Pairs tests by file and name, then by name alone, as after a move, then without the parts of a name that a run makes
 * up. Last, a passing test whose name may vary pairs with any other that passes in its file.
 */
function paired<Left extends TestCase>(
  left: readonly Left[],
  right: readonly TestCase[],
  variesItsName: (test: Left) => boolean,
): Pair<Left>[] {
  const partners = new Map<Left, TestCase>();
  const taken = new Set<TestCase>();
  const pairBy = (keyOf: (test: TestCase) => string, takes: (test: Left) => boolean = () => true): void => {
    const free = groupBy(right.filter((test) => !taken.has(test)).reverse(), keyOf);
    for (const test of left.filter((one) => !partners.has(one) && takes(one))) {
      const partner = free.get(keyOf(test))?.pop();
      if (partner === undefined) continue;
      partners.set(test, partner);
      taken.add(partner);
    }
  };
  // Tests that share a name may end in any order.
  pairBy(({ file, name, status }) => `${file}\0${name}\0${status}`);
  pairBy(({ file, name }) => `${file}\0${name}`);
  pairBy(({ name }) => name);
  pairBy(({ file, name }) => `${file}\0${name.replace(GENERATED, "")}`);
  pairBy(
    ({ file, status }) => `${file}\0${status}`,
    (test) => test.status === "passed" && test.file !== undefined && variesItsName(test),
  );
  return [
    ...left.map((test): Pair<Left> => [test, partners.get(test)]),
    ...right.filter((test) => !taken.has(test)).map((test): Pair<Left> => [undefined, test]),
  ];
}
