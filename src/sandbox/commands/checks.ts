import { existsSync } from "node:fs";
import type { CommandCheck, Step } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { CommandEvidence, StepOutcome, TestCase } from "../../core/judge/index.ts";
import type { CommandEnvironment, FilePatch, SandboxCopy } from "./copy.ts";
import { openCopy } from "./machine-copy.ts";
import { keepProduced } from "./produced-files.ts";
import { runStep } from "./step.ts";

export interface CommandPlan {
  readonly checks: readonly CommandCheck[];
  readonly setup?: Step;
  readonly deliver?: readonly string[];
  /** Applies to every copy. */
  readonly patch?: FilePatch;
  /** The folder that gathers what the commands produce. Each command finds there what earlier ones did. */
  readonly produced: string;
  readonly examine: Examiner;
  /** Lets a caller pass over a check once it knows enough. */
  skips?(check: CommandCheck, evidence: readonly CommandEvidence[]): boolean;
}

export interface CommandRun {
  readonly outcome: StepOutcome;
  /** Absent where no known runner ran and there is no report. */
  readonly tests?: readonly TestCase[];
}

/** Makes a check's evidence of its first run. `again` runs it on a new copy, and with a patch keeps none of its files. */
export type Examiner = (
  check: CommandCheck,
  first: CommandRun,
  again: (patch?: FilePatch) => Promise<CommandRun>,
) => Promise<StepOutcome>;

/**
 * Runs the command checks in order. Each gets the copy as `setup` left it, so that none passes on files that another
 * left.
 */
export async function runCommands(environment: CommandEnvironment, plan: CommandPlan): Promise<CommandEvidence[]> {
  const evidence: CommandEvidence[] = [];
  const isDue = (check: CommandCheck): boolean => !plan.skips?.(check, evidence);
  for (const checks of groupByDelivery(plan)) {
    if (plan.setup === undefined && !checks.some(isDue)) continue;
    const copy = openCopy(environment);
    try {
      const failure = await prepare(environment, copy, plan, checks[0]?.deliver);
      if (failure === undefined && checks.length > 1) copy.save();
      for (const [index, check] of checks.entries()) {
        if (failure === undefined && !isDue(check)) continue;
        if (failure === undefined && index > 0) copy.restore(index === checks.length - 1);
        const first = failure ? { outcome: failure } : await runCheck(environment, copy, check, plan, true);
        const outcome = await plan.examine(check, first, (patch) => runAlone(environment, check, plan, patch));
        evidence.push({ id: check.id, ...outcome });
      }
    } catch (error) {
      const copied = environment.machine ? "machine" : "workspace";
      const cause =
        error instanceof RangeError ? error.message : `the ${copied} could not be copied: ${messageOf(error)}`;
      const left = checks.filter(({ id }) => !evidence.some((found) => found.id === id));
      evidence.push(...left.map(({ id }) => ({ id, error: cause })));
    } finally {
      copy.remove();
    }
  }
  return evidence;
}

function prepare(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  plan: CommandPlan,
  deliver = plan.deliver,
): Promise<StepOutcome | undefined> {
  copy.populate(environment, deliver, plan.patch);
  return runSetup(environment, copy, plan.setup);
}

async function runAlone(
  environment: CommandEnvironment,
  check: CommandCheck,
  plan: CommandPlan,
  patch: FilePatch | undefined,
): Promise<CommandRun> {
  const copy = openCopy(environment);
  try {
    const failure = await prepare(environment, copy, { ...plan, patch: patch ?? plan.patch }, check.deliver);
    return failure ? { outcome: failure } : await runCheck(environment, copy, check, plan, patch === undefined);
  } finally {
    copy.remove();
  }
}

/** Gives how `setup` failed, if it did. */
export async function runSetup(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  setup: Step | undefined,
): Promise<StepOutcome | undefined> {
  if (setup === undefined) return undefined;
  const outcome = await runStep(environment, copy, setup);
  if ("error" in outcome) return outcome;
  return outcome.exit === 0 ? undefined : { ...outcome, stage: "setup" };
}

async function runCheck(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  check: CommandCheck,
  plan: CommandPlan,
  keepsFiles: boolean,
): Promise<CommandRun> {
  if (existsSync(plan.produced)) copy.add(plan.produced);
  let tests: TestCase[] | undefined;
  const outcome = await runStep(environment, copy, check, {
    hidden: environment.folders.hidden,
    isLast: true,
    isCheck: true,
    tested: check.expect.map(({ field }) => field),
    onTests(named) {
      tests = named;
    },
  });
  if (keepsFiles && !("error" in outcome)) keepProduced(copy.workspace, outcome.files, plan.produced);
  return { outcome, tests };
}

/** Neighbouring checks with the same `deliver` get the same files, so they share one copy and one run of `setup`. */
function groupByDelivery({ checks, deliver }: CommandPlan): CommandCheck[][] {
  const globsOf = (check: CommandCheck | undefined): string => JSON.stringify(check?.deliver ?? deliver);
  const groups: CommandCheck[][] = [];
  for (const check of checks) {
    const last = groups.at(-1);
    if (last !== undefined && globsOf(last[0]) === globsOf(check)) last.push(check);
    else groups.push([check]);
  }
  return groups;
}
