import { isAbsolute } from "node:path";
import { type CommandCheck, type Contract, programsOf, runsTests } from "../../core/contract/index.ts";
import {
  type CommandEvidence,
  type CommandResult,
  evaluateCommand,
  listsPath,
  type SealedEnding,
  type UneditedRun,
  unboundLookup,
} from "../../core/judge/index.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  type CommandEnvironment,
  type CommandPlan,
  type CommandRun,
  type Examiner,
  editedDependencies,
  hadTests,
  isSettingsFile,
  isWithin,
  mergeRuns,
  nestedWorktrees,
  patchOf,
  pathGlobs,
  programNotFound,
  projectFiles,
  runCommands,
  type SealedTests,
  type TestEdit,
  type TestRuns,
  testEdits,
  testEvidence,
} from "../../sandbox/index.ts";
import { type Baseline, filesOf, readBaseline, reportedFiles, type SealedCommand } from "../seal/baseline.ts";
import type { SealedFiles } from "./sealed-files.ts";

/** What the seal kept of the tests. */
interface SealedSuite {
  readonly baseline: Baseline;
  readonly archive: string;
}

type EndedRun = CommandRun & { readonly outcome: CommandResult };

interface CheckedEdits extends Pick<TestRuns, "moves"> {
  /** Those to undo, and those that the check allows or needs. */
  readonly edits: readonly TestEdit[];
  readonly kept: readonly TestEdit[];
}

const NO_EDITS: CheckedEdits = { edits: [], kept: [] };
const RERUNS = 2;
const LISTED_EDITS = 20;

/** Runs the commands, and holds their tests and the installed dependencies against those of the seal. */
export async function runAgainstSeal(
  context: RunContext,
  files: SealedFiles,
  environment: CommandEnvironment,
  plan: Omit<CommandPlan, "examine">,
): Promise<CommandEvidence[]> {
  const archive = await files.archive(":tests");
  const stored = await files.archive(":baseline");
  const suite = archive && stored ? { archive, baseline: readBaseline(stored) } : undefined;
  const { workspace, tools, secrets: except } = environment;
  const sealed = await files.archive(":dependencies");
  const since = suite?.baseline.baseTime ?? Date.parse(context.sealedAt ?? "");
  const [commands, edited] = await Promise.all([
    runCommands(environment, { ...plan, examine: testExaminer(context, environment, suite) }),
    suite ? editedInstalls(context, { workspace, tools, except, sealed, since, changed: suite.baseline.changed }) : [],
  ]);
  return commands.map((found) => {
    const check = plan.checks.find(({ id }) => id === found.id);
    const isDelivered = deliveredBy(context.contract, check);
    const counts = (path: string): boolean =>
      (isAbsolute(path) || isDelivered(path)) && !listsPath(check?.tests.mayChange ?? [], path);
    return "error" in found || !edited.some(counts) ? found : { ...found, editedDependencies: edited.filter(counts) };
  });
}

/** Edits are told by files' times, which a copy lacks. So for a worktree, both real folders are asked. */
async function editedInstalls(
  { worktree }: RunContext,
  baseline: Parameters<typeof editedDependencies>[0],
): Promise<string[]> {
  if (worktree === undefined) return editedDependencies(baseline);
  const borrowed = await editedDependencies({
    ...baseline,
    workspace: worktree.of,
    except: [...baseline.except, ...nestedWorktrees(worktree.of)],
  });
  const own = await editedDependencies({ ...baseline, workspace: worktree.path, sealed: undefined });
  return [...new Set([...borrowed, ...own])];
}

/**
 * Looks further than a command's first run. A failing test is run again. Where the tests were edited, the sealed ones
 * are run on the delivered code, which shows whether the pass rests on the edit.
 */
function testExaminer(context: RunContext, environment: CommandEnvironment, suite?: SealedSuite): Examiner {
  const { contract } = context;
  return async (check, first, again) => {
    if (!hasEnded(first)) return first.outcome;
    const sealed = suite?.baseline.commands[check.id];
    const facts = {
      atSeal: sealed && endingOf(sealed, suite?.baseline),
      lacks: lackedTool(contract, check, first, sealed, environment),
    };
    const isTests = first.tests !== undefined || sealed?.tests !== undefined || runsTests(check.command);
    if (!isTests || first.outcome.stage !== "command") return { ...first.outcome, ...facts };

    const { edits, kept, moves } = suite ? editsFor(contract, check, first, suite, environment) : NO_EDITS;
    const resultOf = (
      { outcome, tests }: EndedRun,
      unedited?: TestRuns["unedited"],
      isEdited = edits.some(({ isNew }) => !isNew),
    ): CommandResult => {
      const runs = { atSeal: sealed?.tests, unedited, moves, isEdited };
      const hasNames = (tests ?? sealed?.tests ?? unedited) !== undefined;
      return { ...outcome, ...facts, byName: hasNames ? testEvidence({ ...runs, now: tests ?? [] }) : undefined };
    };
    const judged = (result: CommandResult) =>
      evaluateCommand(check, contract, { commands: [{ id: check.id, ...result }] }, unboundLookup(context));
    const blamed = (result: CommandResult, state: string): string[] =>
      judged(result).tests?.noted.flatMap((test) => (test.state === state ? test.name : [])) ?? [];

    const last = await untilSteady(first, again, (run, count) =>
      isWorthRerun(resultOf(run), blamed(resultOf(run), "failed"), count),
    );
    // Only the sealed tests can show that a name varies by itself, so a new name is no failure yet.
    if (edits.length === 0 || judged(resultOf(last, undefined, false)).status === "fail") return resultOf(last);

    const patch = patchOf(edits, environment.scratch);
    const withUnedited = (run: CommandRun): CommandResult => {
      const unedited = uneditedRun(run, last, edits);
      const tests = run.tests ?? (last.tests && hasEnded(run) ? [] : undefined);
      const old = tests?.filter(({ file }) => !kept.some(({ path, isNew }) => isNew && path === file));
      return { ...resultOf(last, old), unedited };
    };
    const original = await again(patch);
    if (!hasEnded(original)) return withUnedited(original);
    const isDoubted = (run: EndedRun, count: number): boolean =>
      count < RERUNS && blamed(withUnedited(run), "changed").length > 0;
    return withUnedited(await untilSteady(original, () => again(patch), isDoubted));
  };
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
function isWorthRerun({ byName }: CommandResult, blamed: readonly string[], count: number): boolean {
  const failing = byName?.histories.filter((test) => !test.isLoadFailure && blamed.includes(test.name)) ?? [];
  return failing.some(({ atSeal }) => count <= (atSeal === "passed" ? RERUNS : 1));
}

function editsFor(
  contract: Contract,
  check: CommandCheck,
  { tests }: CommandRun,
  { baseline, archive }: SealedSuite,
  { workspace, secrets }: CommandEnvironment,
): CheckedEdits {
  const sealed: SealedTests = { archive, paths: baseline.paths, reported: reportedFiles(baseline) };
  // The work was to write the first tests.
  if (tests !== undefined && !hadTests(sealed)) return NO_EDITS;
  const isDelivered = deliveredBy(contract, check);
  const found = testEdits(sealed, projectFiles(workspace, secrets), tests && filesOf(tests));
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
  return { edited, ...(failsWhole && { failsWhole }) };
}

function endingOf({ stage, exit, tests }: SealedCommand, baseline: Baseline | undefined): SealedEnding {
  const count = (status: string): number => tests?.filter((test) => test.status === status).length ?? 0;
  return {
    stage,
    exit,
    tests: tests && { passed: count("passed"), failed: count("failed") },
    otherLock: baseline?.otherLock,
  };
}

/**
 * A program that no delivery could bring: one that the contract's own command looks for on the PATH or outside the
 * workspace, or a test runner that was not there at the seal either.
 */
function lackedTool(
  { deliver }: Contract,
  check: CommandCheck,
  { outcome }: EndedRun,
  sealed: SealedCommand | undefined,
  { workspace, mountedAt = workspace }: CommandEnvironment,
): string | undefined {
  const name = outcome.stage === "command" ? programNotFound(outcome) : undefined;
  if (name === undefined || (outcome.exit === 0 && check.command.includes("||"))) return undefined;
  if (name.includes("/") && (!isAbsolute(name) || isWithin(name, mountedAt))) return undefined;
  const isOnPath = programsOf(check.command).includes(name) && !/PATH|activate/.test(check.command);
  const isOutOfReach = outcome.exit !== 0 && ((check.deliver ?? deliver) !== undefined || runsTests(check.command));
  return isOnPath || (sealed?.notFound === name && isOutOfReach) ? name : undefined;
}

function deliveredBy(contract: Contract, check: CommandCheck | undefined): (path: string) => boolean {
  const deliver = check?.deliver ?? contract.deliver;
  return deliver === undefined ? () => true : pathGlobs(deliver);
}

function hasEnded(run: CommandRun): run is EndedRun {
  return !("error" in run.outcome);
}
