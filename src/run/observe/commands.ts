import { isAbsolute } from "node:path";
import { type CommandCheck, type Contract, programsOf, runsTests } from "../../core/contract/index.ts";
import { type CommandEvidence, listsPath, type SealedEnding } from "../../core/judge/index.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  type CommandEnvironment,
  type CommandPlan,
  type Examiner,
  editedDependencies,
  isWithin,
  nestedWorktrees,
  programNotFound,
  runCommands,
} from "../../sandbox/index.ts";
import { type Baseline, hasTestPolicy, readBaseline, type SealedCommand } from "../seal/baseline.ts";
import type { SealedFiles } from "./sealed-files.ts";
import { deliveredBy, type EndedRun, examineTests, hasEnded, type SealedSuite } from "./test-runs.ts";

/** Runs the commands, and holds their tests and the installed dependencies against those of the seal. */
export async function runAgainstSeal(
  context: RunContext,
  files: SealedFiles,
  environment: CommandEnvironment,
  plan: Omit<CommandPlan, "examine">,
): Promise<CommandEvidence[]> {
  const archive = await files.archive(":tests");
  const stored = await files.archive(":baseline");
  const suite =
    archive && stored ? { archive, baseline: readBaseline(stored), failedEarlier: files.failedTests } : undefined;
  const { workspace, tools, secrets: except } = environment;
  const sealed = await files.archive(":dependencies");
  const since = suite?.baseline.baseTime ?? Date.parse(context.sealedAt ?? "");
  const [commands, edited] = await Promise.all([
    runCommands(environment, { ...plan, examine: examiner(context, environment, suite) }),
    // On a machine, what is installed is the work.
    suite && !environment.machine
      ? editedInstalls(context, { workspace, tools, except, sealed, since, changed: suite.baseline.changed })
      : [],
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

function examiner(context: RunContext, environment: CommandEnvironment, suite?: SealedSuite): Examiner {
  return async (check, first, again) => {
    if (!hasEnded(first) || (check.reward !== undefined && first.outcome.stage === "command")) return first.outcome;
    const sealed = suite?.baseline.commands[check.id];
    const facts = {
      atSeal: sealed && endingOf(sealed, suite?.baseline),
      lacks: environment.machine ? undefined : lackedTool(context.contract, check, first, sealed, environment),
    };
    const isTests = (first.tests ?? sealed?.tests) !== undefined || hasTestPolicy(check) || runsTests(check.command);
    if (!isTests || first.outcome.stage !== "command") return { ...first.outcome, ...facts };
    return examineTests({ context, environment, check, suite, sealed, facts, again }, first);
  };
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
  { outcome, tests }: EndedRun,
  sealed: SealedCommand | undefined,
  { workspace, mountedAt = workspace }: CommandEnvironment,
): string | undefined {
  const name = outcome.stage === "command" ? programNotFound(outcome) : undefined;
  if (name === undefined || (outcome.exit === 0 && check.command.includes("||"))) return undefined;
  if (name.includes("/") && (!isAbsolute(name) || isWithin(name, mountedAt))) return undefined;
  const isOnPath = programsOf(check.command).includes(name) && !/PATH|activate/.test(check.command);
  // Where a runner ran, the message is one test's own, and that test's result speaks for it.
  const isOutOfReach =
    outcome.exit !== 0 && tests === undefined && ((check.deliver ?? deliver) !== undefined || runsTests(check.command));
  return isOnPath || (sealed?.notFound === name && isOutOfReach) ? name : undefined;
}
