import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type CommandCheck, ContractProblem, mayRunTests } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { SealedEnding, TestCase } from "../../core/judge/index.ts";
import {
  archiveByContent,
  type CommandRun,
  type Examiner,
  mergeRuns,
  programNotFound,
  projectFiles,
  readArchive,
  sealDependencies,
  sealTests,
  testEvidence,
  walkTree,
} from "../../sandbox/index.ts";
import { walkBase } from "./base.ts";
import type { ArchiveName, SealedPlace } from "./workspace.ts";

/** A stored format: what the commands did at the seal, as `baseline.json` in a pack. */
export interface Baseline {
  /** The project's files, less what tools generate. */
  readonly paths: readonly string[];
  /** By the check's id. A command that was not run, or could not be, is absent. */
  readonly commands: Readonly<Record<string, SealedCommand>>;
  /** Of a seal from a base, which saw no dependencies of its own: edits from then on are the work's. */
  readonly baseTime?: number;
  /** Of a seal from a commit: the files that differ from it. In a fresh clone, their times do not tell. */
  readonly changed?: readonly string[];
  /** A lock file that the workspace has changed since its base. */
  readonly otherLock?: string;
}

export interface SealedCommand extends Pick<SealedEnding, "stage" | "exit"> {
  readonly tests?: readonly TestCase[];
  /** The program that it did not find. */
  readonly notFound?: string;
}

// Go, Cargo and Maven take the versions that the base itself names.
const LOCK_FILE =
  /(?:^|\/)(?:package-lock\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|(?:poetry|uv|pdm|Pipfile)\.lock|requirements[^/]*\.txt)$/;

export function isTestCheck(check: CommandCheck): boolean {
  if (check.reward !== undefined) return false;
  return check.junit !== undefined || hasTestPolicy(check) || mayRunTests(check.command);
}

/** `mayChange` is left out, since `deliver` fills it too. */
export function hasTestPolicy({ tests }: CommandCheck): boolean {
  return tests.mayFail.length > 0 || tests.allowsOldFailures || tests.reviewsChanges;
}

/** Notes in `commands` how each command ends at the seal. */
export function baselineRecorder(commands: Record<string, SealedCommand>): Examiner {
  return async (check, first, again) => {
    const { outcome } = first;
    if ("error" in outcome) return outcome;
    const tests = await steadyTests(check, first, again);
    commands[check.id] = {
      stage: outcome.stage,
      exit: outcome.exit,
      notFound: programNotFound(outcome),
      tests: tests?.map(({ name, file, status, isLoadFailure }) => ({ name, file, status, isLoadFailure })),
    };
    return { ...outcome, byName: tests && testEvidence({ atSeal: tests, now: tests }) };
  };
}

/** A test that failed here by chance must not be free to fail afterwards. */
async function steadyTests(
  check: CommandCheck,
  { tests }: CommandRun,
  again: () => Promise<CommandRun>,
): Promise<readonly TestCase[] | undefined> {
  const hasFailure = tests?.some(({ status, isLoadFailure }) => status === "failed" && !isLoadFailure);
  if (tests === undefined || !hasFailure || !check.tests.allowsOldFailures) return tests;
  return mergeRuns(tests, (await again()).tests ?? tests);
}

/** Keeps what a check needs to tell whether the tests were edited, and what became of each. */
export function sealBaseline(
  { workspace, tools, except, base, isMachine }: SealedPlace,
  commands: Baseline["commands"],
  scratch: string,
): Partial<Record<ArchiveName, string>> {
  const folder = mkdtempSync(join(scratch, "baseline-"));
  const tests = `${folder}-tests.pack`;
  const stored = `${folder}.pack`;
  const dependencies = `${folder}-dependencies.pack`;
  const files = projectFiles(workspace, except, walkBase(workspace, base));
  try {
    sealTests(tests, files, reportedFiles({ commands }));
  } catch (error) {
    throw new ContractProblem(["done"], `cannot seal the tests: ${messageOf(error)}`, "source_unreadable");
  }
  const baseline: Baseline = {
    paths: files.map(({ path }) => path),
    commands,
    baseTime: base?.at,
    changed: base?.isCommit ? base.patch.remove : undefined,
    otherLock: base?.patch.remove.find((path) => LOCK_FILE.test(path)),
  };
  writeFileSync(join(folder, "baseline.json"), JSON.stringify(baseline));
  archiveByContent(stored, walkTree(folder));
  const hasDependencies =
    base === undefined && !isMachine && sealDependencies(dependencies, { workspace, tools, except });
  return { ":tests": tests, ":baseline": stored, ...(hasDependencies && { ":dependencies": dependencies }) };
}

export function readBaseline(archive: string): Baseline {
  const chunks: Buffer[] = [];
  for (const entry of readArchive(archive)) chunks.push(...entry.chunks());
  return JSON.parse(Buffer.concat(chunks).toString());
}

export function reportedFiles({ commands }: Pick<Baseline, "commands">): string[] {
  return filesOf(Object.values(commands).flatMap(({ tests = [] }) => tests));
}

export function filesOf(tests: readonly TestCase[]): string[] {
  return [...new Set(tests.flatMap(({ file }) => file ?? []))];
}
