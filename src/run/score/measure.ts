import { join } from "node:path";
import { type CommandSettings, GRADE_ID, type Measurement, type Step, SYSTEM_ID } from "../../core/contract/index.ts";
import { type CommandEvidence, type StepOutcome, stepFaults } from "../../core/judge/index.ts";
import {
  type CommandEnvironment,
  clearPath,
  keepProduced,
  openCopy,
  producedFile,
  runSetup,
  runStep,
  SandboxCopy,
  workspaceFingerprint,
} from "../../sandbox/index.ts";

interface Measuring extends Measurement, Pick<CommandSettings, "deliver" | "setup"> {
  /** The hidden folder, which holds the traffic. */
  readonly hidden: string | undefined;
  /** Gathers what the system produces. */
  readonly produced?: string;
  /** The owner's own solution, to measure in place of the agent's. */
  readonly solution?: Solution;
}

export interface Solution {
  readonly step: Step;
  /** Where it is written for another variant than it is measured on. */
  readonly params?: CommandEnvironment["params"];
}

/** Runs the delivered system on the traffic, then the grader in a sandbox that holds only the system's output. */
export async function measure(environment: CommandEnvironment, measuring: Measuring): Promise<CommandEvidence[]> {
  const { system, grade, hidden } = measuring;
  const systemCopy = openCopy(environment);
  const gradeCopy = new SandboxCopy(environment);
  const evidence: CommandEvidence[] = [];
  try {
    if (system !== undefined) {
      const outcome = await runSystem(environment, systemCopy, system, measuring);
      evidence.push({ id: SYSTEM_ID, ...outcome });
      if ("error" in outcome || stepFaults(outcome, system).length > 0) return evidence;
      for (const folder of [gradeCopy.workspace, measuring.produced]) {
        if (folder !== undefined) keepProduced(systemCopy.workspace, outcome.files, folder);
      }
    }
    if (grade !== undefined) {
      const apart = (await environment.untouched?.()) ?? environment;
      evidence.push({ id: GRADE_ID, ...(await runStep(apart, gradeCopy, grade, { hidden, isOwnerCode: true })) });
    }
    return evidence;
  } finally {
    for (const copy of [systemCopy, gradeCopy]) copy.remove();
  }
}

async function runSystem(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  system: Step,
  measuring: Measuring,
): Promise<StepOutcome> {
  const { solution, hidden } = measuring;
  copy.populate(environment, solution === undefined ? measuring.deliver : undefined);
  const early = solution && (await applySolution(environment, copy, system, solution));
  const failure = early ?? (await runSetup(environment, copy, measuring.setup));
  return failure ?? runStep(environment, copy, system, { hidden, isLast: true });
}

/** Gives an outcome where the system need not run: the solution failed, or wrote the produced files and nothing else. */
async function applySolution(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  { produces }: Step,
  { step, params }: Solution,
): Promise<StepOutcome | undefined> {
  const fingerprint = (): string =>
    workspaceFingerprint(
      copy.workspace,
      produces.map((path) => join(copy.workspace, path)),
    );
  for (const path of produces) clearPath(copy.workspace, path);
  const before = fingerprint();
  const options = { hidden: environment.folders.hidden, isOwnerCode: true };
  const outcome = await runStep({ ...environment, params: params ?? environment.params }, copy, step, options);
  if ("error" in outcome || outcome.exit !== 0) return outcome;
  const files = produces.map((path) => producedFile(copy.workspace, path));
  const isResult = files.length > 0 && files.every((file) => "sha256" in file) && fingerprint() === before;
  return isResult ? { ...outcome, files } : undefined;
}
