import type { CommandCheck, Contract } from "../../core/contract/index.ts";
import {
  type CheckResult,
  type CommandResult,
  evaluateCommand,
  listsPath,
  type NotedTest,
  type UneditedRun,
  unboundLookup,
} from "../../core/judge/index.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  type CommandEnvironment,
  type CommandRun,
  type Examiner,
  hadTests,
  isSettingsFile,
  mergeRuns,
  patchOf,
  pathGlobs,
  projectFiles,
  type SealedTests,
  type TestEdit,
  type TestRuns,
  testEdits,
  testEvidence,
} from "../../sandbox/index.ts";
import { type Baseline, filesOf, reportedFiles, type SealedCommand } from "../seal/baseline.ts";

/** What the seal kept of the tests. */
export interface SealedSuite {
  readonly baseline: Baseline;
  readonly archive: string;
  readonly failedEarlier: TestRuns["failedEarlier"];
}

/** One check whose command runs tests, with what the seal knows of it. */
export interface TestTrial {
  readonly context: RunContext;
  readonly environment: CommandEnvironment;
  readonly check: CommandCheck;
  /** Absent for a run that an earlier release sealed. */
  readonly suite?: SealedSuite;
  readonly sealed?: SealedCommand;
  readonly facts: Pick<CommandResult, "atSeal" | "lacks">;
  readonly again: Parameters<Examiner>[2];
}

export type EndedRun = CommandRun & { readonly outcome: CommandResult };

interface CheckedEdits extends Pick<TestRuns, "moves"> {
  /** Those to undo, and those that the check allows or needs. */
  readonly edits: readonly TestEdit[];
  readonly kept: readonly TestEdit[];
}

const NO_EDITS: CheckedEdits = { edits: [], kept: [] };
const RERUNS = 2;
const LISTED_EDITS = 20;

/**
 * Looks further than a command's first run. A failing test is run again. Where the tests were edited, the sealed ones
 * are run on the delivered code, which shows whether the pass rests on the edit.
 */
export async function examineTests(trial: TestTrial, first: EndedRun): Promise<CommandResult> {
  const changes = editsFor(trial, first);
  const last = await untilSteady(first, trial.again, (run, count) =>
    isWorthRerun(trial, resultOf(trial, run, changes), count),
  );
  const delivered = resultOf(trial, last, changes);
  if (changes.edits.length === 0) return delivered;
  // A test that is missing is no failure yet: only the sealed tests can show that it was renamed.
  const lenient = { ...trial, check: { ...trial.check, tests: { ...trial.check.tests, reviewsChanges: true } } };
  if (judged(lenient, delivered).status === "fail") return delivered;

  const patch = patchOf(changes.edits, trial.environment.scratch);
  const runUnedited = (): Promise<CommandRun> => trial.again(patch);
  const isDoubted = (run: CommandRun, count: number): boolean =>
    count < RERUNS && namesIn(trial, resultOf(trial, last, changes, run), "changed").length > 0;
  const unedited = await runUnedited();
  return resultOf(
    trial,
    last,
    changes,
    hasEnded(unedited) ? await untilSteady(unedited, runUnedited, isDoubted) : unedited,
  );
}

function resultOf(
  { sealed, suite, facts }: TestTrial,
  last: EndedRun,
  changes: CheckedEdits,
  unedited?: CommandRun,
): CommandResult {
  const { edits, kept, moves } = changes;
  // A run that ended before any runner did has none of the tests.
  const listed = unedited?.tests ?? (unedited && last.tests && hasEnded(unedited) ? [] : undefined);
  const runs = {
    atSeal: sealed?.tests,
    unedited: listed?.filter(({ file }) => !kept.some(({ path, isNew }) => isNew && path === file)),
    moves,
    failedEarlier: suite?.failedEarlier,
    isEdited: edits.some(({ isNew }) => !isNew),
  };
  const hasNames = (last.tests ?? runs.atSeal ?? runs.unedited) !== undefined;
  return {
    ...last.outcome,
    ...facts,
    byName: hasNames ? testEvidence({ ...runs, now: last.tests ?? [] }) : undefined,
    unedited: unedited && uneditedRun(unedited, last, edits),
  };
}

/** The judge is asked which runs are needed, so that the two cannot disagree. */
function judged({ context, check }: TestTrial, result: CommandResult): CheckResult {
  return evaluateCommand(check, context.contract, { commands: [{ id: check.id, ...result }] }, unboundLookup(context));
}

function namesIn(trial: TestTrial, result: CommandResult, state: NotedTest["state"]): string[] {
  return judged(trial, result).tests?.noted.flatMap((test) => (test.state === state ? test.name : [])) ?? [];
}

async function untilSteady(
  first: EndedRun,
  again: () => Promise<CommandRun>,
  isDoubted: (run: EndedRun, count: number) => boolean,
): Promise<EndedRun> {
  let last = first;
  for (let count = 1; last.tests !== undefined && last.outcome.exit !== null && isDoubted(last, count); count++) {
    const next = await again();
    if (!hasEnded(next) || next.tests === undefined) break;
    last = { ...next, tests: mergeRuns(last.tests, next.tests) };
  }
  return last;
}

/** One rerun for a test that has never passed, and two for one that did. What does not compile is not flaky. */
function isWorthRerun(trial: TestTrial, result: CommandResult, count: number): boolean {
  const blamed = namesIn(trial, result, "failed");
  const failing = result.byName?.histories.filter((test) => !test.isLoadFailure && blamed.includes(test.name)) ?? [];
  return failing.some(({ atSeal }) => count <= (atSeal === "passed" ? RERUNS : 1));
}

function editsFor(
  { context: { contract }, environment, check, suite }: TestTrial,
  { tests }: CommandRun,
): CheckedEdits {
  if (suite === undefined) return NO_EDITS;
  const { baseline, archive } = suite;
  const sealed: SealedTests = { archive, paths: baseline.paths, reported: reportedFiles(baseline) };
  // The work was to write the first tests.
  if (tests !== undefined && !hadTests(sealed)) return NO_EDITS;
  const isDelivered = deliveredBy(contract, check);
  const found = testEdits(sealed, projectFiles(environment.workspace, environment.secrets), tests && filesOf(tests));
  const isKept = ({ path, isNew }: TestEdit): boolean =>
    !isDelivered(path) || listsPath(check.tests.mayChange, path) || (isNew && check.command.includes(path));
  const edits = found.edits.filter((edit) => !isKept(edit));
  // Without names, a failure for want of the new files could not be told from that of a sealed test.
  if (tests === undefined && edits.every(({ isNew }) => isNew)) return NO_EDITS;
  return { edits, kept: found.edits.filter(isKept), moves: found.moves };
}

function uneditedRun({ outcome, tests }: CommandRun, last: EndedRun, edits: readonly TestEdit[]): UneditedRun {
  const ordered = edits.toSorted((a, b) => Number(a.isNew) - Number(b.isNew));
  const edited = ordered.slice(0, LISTED_EDITS).map(({ path }) => path);
  if ("error" in outcome) return { edited, error: outcome.error };
  const isExplained = tests?.some(({ status }) => status === "failed") ?? false;
  // A limit on coverage fails without the new tests, so beside named tests only an edit of the settings counts.
  const counts = last.tests === undefined || edits.some(({ path, isNew }) => !isNew && isSettingsFile(path));
  const failsWhole = outcome.exit !== 0 && last.outcome.exit === 0 && !isExplained && counts;
  const old = edits.filter(({ path, isNew }) => !isNew || isSettingsFile(path));
  const isImportOnly = old.length > 0 && old.every((edit) => edit.isImportOnly);
  return { edited, ...(failsWhole && { failsWhole }), ...(isImportOnly && { isImportOnly }) };
}

export function deliveredBy(contract: Contract, check: CommandCheck | undefined): (path: string) => boolean {
  const deliver = check?.deliver ?? contract.deliver;
  return deliver === undefined ? () => true : pathGlobs(deliver);
}

export function hasEnded(run: CommandRun): run is EndedRun {
  return !("error" in run.outcome);
}
