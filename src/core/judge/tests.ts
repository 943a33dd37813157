import type { CommandCheck, TestPolicy } from "../contract/command.ts";
import { stopsAfterTests } from "../contract/test-command.ts";
import { compileGlob } from "../values/pattern.ts";
import type { NotedTest, TestReport, TestState } from "./judgement.ts";

/** `skipped` includes a `todo` and an expected failure. `unreached` was registered, and the run ended before it did. */
export type TestStatus = "passed" | "failed" | "skipped" | "unreached";

/** One test, as its runner reported it. */
export interface TestCase {
  /** With its suites or class, joined by " > ". It holds no path or line number, so it survives a move. */
  readonly name: string;
  /** From the workspace. Where the runner names no file, the folder of the test's package. */
  readonly file?: string;
  readonly status: TestStatus;
  /** The first lines of a failure. */
  readonly message?: string;
  /** Stands for the tests of a file or package that did not load or compile. Its name is that of the file or package. */
  readonly isLoadFailure?: true;
  /** The runner itself tried it again, and it passed then. */
  readonly isFlaky?: true;
}

/** The tests of one command, by name. Those that passed each time are only counted. */
export interface TestEvidence {
  readonly passed: number;
  readonly failed: number;
  readonly histories: readonly TestHistory[];
  /** How many histories are left out, past a limit. */
  readonly omitted?: number;
}

/** One test across the runs of a command. A status is absent where that run had no such test. */
export interface TestHistory extends Omit<TestCase, "status"> {
  readonly atSeal?: TestStatus;
  readonly now?: TestStatus;
  /** With the delivered code, and the tests and their configuration as they were sealed. */
  readonly unedited?: TestStatus;
  /** It is gone, though it passes on the delivered code, and its file has as many tests as before. It may be renamed. */
  readonly isReplaced?: true;
  /** The agent wrote it, and an earlier verdict of this run named it as failed. */
  readonly failedEarlier?: true;
}

/** The run of the delivered code under the sealed tests. It is made only where those were edited. */
export interface UneditedRun {
  /** The first of the files that were put back. */
  readonly edited: readonly string[];
  /** Why it could not be made. */
  readonly error?: string;
  /** The edits only change what is imported, as when a function moves to another module, or a stand-in replaces it. */
  readonly isImportOnly?: true;
  /** It failed, and named no test. */
  readonly failsWhole?: true;
}

/** How the command ended at the seal. */
export interface SealedEnding {
  readonly stage: "setup" | "start" | "command";
  readonly exit: number | null;
  /** Absent where it named no test. */
  readonly tests?: Pick<TestEvidence, "passed" | "failed">;
  /** A lock file that differs from the base's. The tests of the base then ran on other dependencies than its own. */
  readonly otherLock?: string;
}

/** What a command's result holds of its tests. */
export interface TestFacts {
  readonly byName?: TestEvidence;
  readonly unedited?: UneditedRun;
  readonly atSeal?: SealedEnding;
  /** The first of the installed files that were edited by hand. */
  readonly editedDependencies?: readonly string[];
}

export interface TestFindings {
  readonly faults: readonly string[];
  /** What a person must accept. */
  readonly questions: readonly string[];
  readonly doubts: readonly string[];
  /** Every test that failed is allowed to, and the runner's exit code only says that. */
  readonly excusesExit: boolean;
  readonly report?: TestReport;
}

type Noted = TestHistory & { readonly state: TestState };

const NAMED = 10;
const LISTED = 100;
const LONGEST_NAME = 120;

/** In words, worst first. */
export const TEST_STATES: Readonly<Record<TestState, string>> = {
  failed: "failed",
  changed: "passes only as edited",
  missing: "did not run",
  skipped: "now skipped",
  flaky: "flaky",
  known_failure: "known to fail",
};

/** `expectsFailures` is for a check whose own `expect` says how many tests may fail. */
export function judgeTests(check: CommandCheck, facts: TestFacts, expectsFailures: boolean): TestFindings {
  const { byName, unedited, atSeal, editedDependencies = [] } = facts;
  const policy = check.tests;
  const all = (byName?.histories ?? []).flatMap((test): Noted[] => {
    const state = stateOf(test, policy, unedited);
    return state === undefined
      ? []
      : [{ ...test, state: expectsFailures && state === "failed" ? "known_failure" : state }];
  });
  // The tests of a file that does not load are all missing, and the failure says why.
  const isUnloaded = all.some(({ isLoadFailure, state }) => isLoadFailure && state === "failed");
  const isNamed = (file: string | undefined): boolean =>
    all.some((test) => !test.isLoadFailure && test.state === "changed" && test.file === file);
  const noted = all.filter(({ state, isLoadFailure, file }) =>
    state === "missing" ? !isUnloaded : !(state === "changed" && isLoadFailure && isNamed(file)),
  );
  const inState = (state: TestState): Noted[] => noted.filter((test) => test.state === state);
  const tolerated = noted.filter(({ now, state, isFlaky }) => state !== "failed" && (now === "failed" || isFlaky));
  const excusesExit = tolerated.length > 0 && inState("failed").length === 0;

  const edits = [
    sentence(
      inState("missing").filter((test) => !test.isReplaced),
      "did not run",
    ),
    sentence(
      inState("skipped").filter((test) => !test.failedEarlier),
      "is now skipped",
      "are now skipped",
    ),
    sentence(inState("changed"), `passes ${onlyWith(unedited)}`, `pass ${onlyWith(unedited)}`),
    unedited?.failsWhole && inState("changed").length === 0 && `it passes ${onlyWith(unedited)}`,
  ];
  const reviewsEdits = policy.reviewsChanges || unedited?.isImportOnly;
  const unproven = inState("flaky").filter((test) => test.atSeal === "failed" && !policy.allowsOldFailures);
  const old = policy.allowsOldFailures && atSeal?.otherLock ? inState("known_failure") : [];
  const stopped = noted.filter(isStopped);
  return {
    faults: present([failureSentence(inState("failed"), byName), ...(reviewsEdits ? [] : edits)]),
    questions: present([
      ...(reviewsEdits ? edits : []),
      sentence(
        inState("missing").filter((test) => test.isReplaced),
        "was renamed or replaced",
        "were renamed or replaced",
      ),
      sentence(
        noted.filter((test) => test.failedEarlier),
        "that failed is now skipped",
        "that failed are now skipped",
      ),
      // Only a question, because no copy is kept with which to try the tests without the edit.
      editedDependencies.length > 0 && `installed dependencies were edited: ${someOf(editedDependencies)}`,
      sentence(
        unproven,
        "failed at the seal, and passes only sometimes",
        "failed at the seal, and pass only sometimes",
      ),
      sentence(
        old.filter((test) => !isListed(test, policy.mayFail)),
        `failed before too, which may be due to the change of ${atSeal?.otherLock}`,
      ),
    ]),
    doubts: present([
      unedited?.error && `the sealed tests could not be run: ${unedited.error}`,
      byName?.omitted !== undefined && "too many tests have failed or changed to judge each",
      sentence(stopped, "did not run, because the runner stops at a failure"),
      excusesExit && !expectsFailures && byName?.passed === 0 && "no test passes, so nothing is shown to work",
      excusesExit &&
        tolerated.some(({ now }) => now === "failed") &&
        !expectsFailures &&
        stopsAfterTests(check.command) &&
        "a known failure keeps the rest of the command from running. Give that part a check of its own",
    ]),
    excusesExit,
    report:
      byName &&
      reportOf(
        byName,
        noted.map((test) => (isStopped(test) ? { ...test, state: "missing" } : test)),
      ),
  };
}

/** A test, its file and what became of it, on one line. */
export function describeTest({ name, file, state }: NotedTest): string {
  return `${TEST_STATES[state]}: ${name}${file === undefined || file === name ? "" : ` (${file})`}`;
}

/** Whether a test in this state counts against the work. */
export function isWrong({ state }: Pick<NotedTest, "state">): boolean {
  return state !== "flaky" && state !== "known_failure";
}

/** Whether the test must run now, because the sealed tests have it and do not skip it. */
export function isDue({ atSeal, unedited }: TestHistory): boolean {
  return [atSeal, unedited].some((status) => status !== undefined && status !== "skipped");
}

/** Undefined for a test that needs no mention. */
function stateOf(test: TestHistory, policy: TestPolicy, unedited: UneditedRun | undefined): TestState | undefined {
  const { atSeal, now } = test;
  const isOld = policy.allowsOldFailures && atSeal === now;
  if (now === "failed") return isOld || isListed(test, policy.mayFail) ? "known_failure" : "failed";
  if (now === "unreached" && isOld) return "known_failure";
  if (test.failedEarlier && !isListed(test, policy.mayChange)) return "skipped";
  if ((isDue(test) || now === "unreached") && !isListed(test, policy.mayChange)) {
    if (now !== "passed") return now === "skipped" ? "skipped" : "missing";
    const wasTried = unedited !== undefined && unedited.error === undefined;
    if (wasTried && test.unedited !== "passed") return "changed";
  }
  return test.isFlaky ? "flaky" : undefined;
}

/** An old failure ends the run before this test, as it did at the seal. That is nobody's fault, and shows nothing. */
function isStopped({ now, state }: Noted): boolean {
  return now === "unreached" && state === "known_failure";
}

/** A glob lists a test by its name, with or without its suites, by a suite, or by its file. */
function isListed({ name, file }: Pick<TestCase, "name" | "file">, globs: readonly string[]): boolean {
  const parts = name.split(" > ");
  const names = parts.flatMap((_, index) => [parts.slice(index), parts.slice(0, index + 1)]);
  // Rust, Java and unittest print a test with the modules or packages that its file stands for.
  const steps = file?.replace(/(?:\/(?:mod|lib|main))?\.\w+$/, "").split("/") ?? [];
  const modules = steps.at(-1) === parts[0] ? steps.slice(0, -1) : steps;
  names.push(...modules.map((_, index) => [...modules.slice(index), ...parts]));
  const spellings = names.flatMap((some) => [
    ...[" > ", " ", ".", "::", "/", "#"].map((joint) => some.join(joint)),
    ...(file === undefined ? [] : [" > ", "::"].map((joint) => [file, ...some].join(joint))),
  ]);
  // In a name, a slash is no folder.
  const fitsName = (glob: string): boolean =>
    spellings.includes(glob) || spellings.some(globTest(glob.replace(/\*+/g, "**")));
  return globs.some(fitsName) || (file !== undefined && listsPath(globs, file));
}

/** A glob takes a path and all below it. */
export function listsPath(globs: readonly string[], path: string): boolean {
  return globs.some((glob) => glob === path || globTest(`${glob.replace(/^\.\/|\/$/g, "")}{,/**}`)(path));
}

/** A test's own name, such as `parses [a`, need not be a valid glob. */
function globTest(glob: string): (text: string) => boolean {
  try {
    return compileGlob(glob);
  } catch {
    return () => false;
  }
}

function failureSentence(failed: readonly Noted[], evidence: TestEvidence | undefined): string | undefined {
  const tests = failed.filter(({ isLoadFailure }) => !isLoadFailure);
  const outside = failed.filter(({ isLoadFailure }) => isLoadFailure);
  const total = (evidence?.passed ?? 0) + (evidence?.failed ?? 0);
  return present([
    tests.length > 0 && `${tests.length} of ${total} tests failed${namesOf(tests)}`,
    outside.length > 0 && `it failed outside any test${namesOf(outside)}`,
  ]).join("; ");
}

function sentence(tests: readonly Noted[], ofOne: string, ofMany = ofOne): string | undefined {
  if (tests.length === 0) return undefined;
  return `${tests.length === 1 ? `1 test ${ofOne}` : `${tests.length} tests ${ofMany}`}${namesOf(tests)}`;
}

function onlyWith(unedited: UneditedRun | undefined): string {
  return `only with the edit of ${someOf(unedited?.edited ?? [], 3)}`;
}

function namesOf(tests: readonly Noted[]): string {
  const names = tests.flatMap(({ name }) => name.slice(0, LONGEST_NAME) || []);
  return names.length === 0 ? "" : `: ${someOf(names)}`;
}

function someOf(items: readonly string[], most = NAMED): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

function present(sentences: readonly (string | false | undefined)[]): string[] {
  return sentences.filter((text): text is string => Boolean(text));
}

function reportOf({ passed }: TestEvidence, noted: readonly Noted[]): TestReport {
  const ordered = Object.keys(TEST_STATES).flatMap((wanted) => noted.filter(({ state }) => state === wanted));
  return {
    passed,
    noted: ordered.slice(0, LISTED).map(({ name, file, state, message }) => ({ name, file, state, message })),
    ...(ordered.length > LISTED && { more: ordered.length - LISTED }),
  };
}
