import {
  type Contract,
  commandChecks,
  resolveParams,
  rowChecks,
  type ScoreCheck,
  scoreOf,
} from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type Graded, type Judgement, readGrade, type ScoreBounds, type Verdict } from "../../core/judge/index.ts";
import { distinctBy, type Fields, groupsOf } from "../../core/values/index.ts";
import { loadContract } from "../../io/load-contract.ts";
import type { Result } from "../../run/index.ts";
import type { Home } from "../../store/index.ts";
import { type DryRun, withDryRun } from "../dry-run.ts";
import { type DryRunPlan, type RehearsalOptions, repeatOf, type Worker } from "../dry-run-plan.ts";
import { judgeAsDone, whyNotGreen } from "../rejudge.ts";
import { type FileWatch, watchWorkspace } from "./changed-files.ts";
import { fileTrial } from "./file-trial.ts";
import { watchMachine } from "./machine-files.ts";
import { type Findings, isGreen, type Problem, type Proof, type RuleFigure } from "./proof.ts";
import { recordTrial } from "./record-trial.ts";
import { ruleTrial } from "./rule-trial.ts";
import {
  gradeStep,
  type Measured,
  measureShortfalls,
  referenceStep,
  scoreTrial,
  untriedSolutions,
} from "./score-trial.ts";

const USUAL_REPEATS = 3;

/** What the trials have found for one set of parameters. */
interface Tried {
  readonly variant: string | undefined;
  readonly findings: Findings[];
  readonly results: Result[];
  readonly measured: Measured[];
  /** How this variant's answer is graded on each other variant. */
  readonly elsewhere: Map<string, Graded>;
  untouched: Verdict;
  bounds?: ScoreBounds;
}

/** One run of the reference. */
interface Work {
  readonly result: Result;
  readonly changedFiles: FileWatch | undefined;
  /** When it worked, in seconds. */
  readonly span: { readonly from: number; readonly to: number };
}

interface Trying extends DryRunPlan {
  readonly tried: Tried;
  /** The parameters of the other variants. */
  readonly others: ReadonlyMap<string, Fields>;
}

/** Tests a contract against a reference that does the job well. Without parameters or a variant, each variant is tried. */
export async function proveContract(
  owner: Home,
  input: string | object,
  options: RehearsalOptions,
  given: Worker | undefined,
): Promise<Proof> {
  const loaded = await loadContract(input);
  const reference = given ?? loaded.reference?.command;
  const { contract } = loaded;
  const score = scoreOf(loaded.contract);
  if (reference === undefined && !(score && referenceStep(score))) {
    const advice = "Give a command after --, as in: donewhen prove CONTRACT -- node reference.js";
    throw new DonewhenError("usage", `prove needs a reference that does the job well. ${advice}`);
  }
  const isChosen = options.variant !== undefined || Object.keys(options.params ?? {}).length > 0;
  const variants = new Map(
    isChosen ? [] : [...contract.variants.keys()].map((variant) => [variant, resolveParams(contract, {}, variant)]),
  );
  const all: Tried[] = [];
  for (const variant of variants.size > 0 ? variants.keys() : [options.variant]) {
    const plan = { owner, loaded, options: { ...options, variant }, isRepeated: true, reference };
    all.push(await tryVariant(plan, new Map([...variants].filter(([other]) => other !== variant))));
  }
  const untried = score ? untriedSolutions(contract, score, all.length, reference !== undefined) : [];
  const found = all.flatMap((tried) =>
    [...tried.findings, ...(score ? scoreTrials(score, tried, all) : [])].map((findings) => ({
      ...findings,
      variant: tried.variant,
    })),
  );
  const runs = all.map(({ variant, untouched, results }) => ({
    variant,
    untouched,
    reference: results.map(({ verdict }) => verdict),
  }));
  return { contract: contract.name, ...summarise([...found, { warnings: untried }]), runs };
}

function scoreTrials(score: ScoreCheck, { variant = "", measured, bounds }: Tried, all: readonly Tried[]): Findings[] {
  const memorised = all.flatMap(({ variant: name, elsewhere }): Measured[] => {
    const graded = elsewhere.get(variant);
    return graded === undefined ? [] : [{ solution: "memorised", name, graded }];
  });
  return bounds === undefined ? [] : [...measured, ...memorised].map((one) => scoreTrial(score, bounds, one));
}

function summarise(found: readonly (Findings & { readonly variant?: string })[]): Omit<Proof, "contract" | "runs"> {
  const gather = <Item>(listOf: (findings: Findings) => readonly Item[] | undefined): Item[] =>
    found.flatMap((findings) => (listOf(findings) ?? []).map((item) => ({ ...item, variant: findings.variant })));
  // It is enough that one variant's data can break a rule.
  const rules = groupsOf(
    found.flatMap((findings) => findings.rules ?? []),
    ({ at }) => at,
  ).map((figures) => figures.find(({ broken_by }) => broken_by !== null) ?? figures[0]);
  const idle = rules.filter(({ broken_by }) => broken_by === null).map(idleRule);
  // Each repeat of the reference that gives the same figure says the same. Two mutants that read alike are still two.
  const problems = [...distinct(gather((findings) => findings.problems)), ...idle];
  const uncovered = distinct(found.flatMap((findings) => findings.uncovered ?? []));
  const scores = distinct(gather((findings) => findings.scores));
  const through = gather((findings) => findings.survivors);
  const survivors = through.filter(({ freed_by }) => freed_by === undefined);
  return {
    sound: problems.length === 0 && survivors.length === 0,
    survivors,
    freed: through.filter(({ freed_by }) => freed_by !== undefined),
    undecided: gather((findings) => findings.undecided),
    problems,
    mutants: found.reduce((sum, { mutants = 0 }) => sum + mutants, 0),
    ...(scores.length > 0 && { scores }),
    ...(found.some((findings) => findings.rules) && { rules, uncovered }),
    warnings: [...new Set(found.flatMap(({ warnings = [] }) => warnings))],
  };
}

function idleRule({ name, at }: RuleFigure): Problem {
  const advice = "Check its values, or add a row or a variant to which it applies";
  return { kind: "idle_rule", description: `No mutant breaks the rule "${name}" (${at}). ${advice}.` };
}

function distinct<Item>(items: readonly Item[]): Item[] {
  return distinctBy(items, (item) => JSON.stringify(item));
}

/** Without a reference, the contract's score names a command for one. */
async function tryVariant(plan: DryRunPlan, others: Trying["others"]): Promise<Tried> {
  const { reference } = plan;
  const { variant } = plan.options;
  const tried: Tried = { variant, findings: [], results: [], measured: [], elsewhere: new Map(), untouched: "unknown" };
  const trying = { ...plan, tried, others };
  const repeats = repeatOf(plan.options, reference ? USUAL_REPEATS : 1);
  for (let repeat = 1; repeat <= repeats; repeat++) {
    await withDryRun(plan, repeat, async (dryRun) => {
      if (repeat === 1) await tryUntouched(dryRun, trying);
      await (reference ? tryReference(dryRun, reference, trying) : tryOwnReference(dryRun, trying));
      tried.findings.push({ warnings: dryRun.warnings });
    });
  }
  tried.findings.push(referenceTrial(tried.results));
  return tried;
}

async function tryUntouched(dryRun: DryRun, { loaded: { contract }, tried }: Trying): Promise<void> {
  const { observed } = await dryRun.observe();
  const score = scoreOf(contract);
  const idle = judgeAsDone(contract, observed);
  tried.untouched = idle.verdict;
  tried.bounds = observed.yardstick;
  tried.findings.push(untouchedTrial(contract, idle));
  if (score !== undefined) tried.measured.push(...(await measureShortfalls(dryRun, score, observed)));
}

async function tryOwnReference(dryRun: DryRun, { loaded, tried, others }: Trying): Promise<void> {
  const score = scoreOf(loaded.contract);
  const step = score && referenceStep(score);
  if (score === undefined || step === undefined) return;
  tried.measured.push({ solution: "reference", graded: await gradeStep(dryRun, score, step) });
  for (const [variant, params] of others) {
    if (!tried.elsewhere.has(variant)) tried.elsewhere.set(variant, await gradeStep(dryRun, score, step, params));
  }
}

/** Runs the reference once more. The first time that it passes, its work is mutated and measured on other variants. */
async function tryReference(dryRun: DryRun, reference: Worker, trying: Trying): Promise<void> {
  const { loaded, tried } = trying;
  const score = scoreOf(loaded.contract);
  const work = await runReference(dryRun, reference, !tried.results.some(passed));
  const { result } = work;
  const isFirstPass = passed(result) && !tried.results.some(passed);
  tried.results.push(result);
  if (score) tried.measured.push({ solution: "reference", graded: readGrade(score, await dryRun.evidence()) });
  if (!isFirstPass) return;
  await (dryRun.machine?.isCheckedInPlace() ? mutateOnCopies(reference, trying) : mutate(dryRun, work, trying));
}

async function runReference(dryRun: DryRun, reference: Worker, isWatched: boolean): Promise<Work> {
  const changedFiles = isWatched ? await watchFiles(dryRun) : undefined;
  const from = Date.now() / 1000;
  const result = await dryRun.check(await dryRun.work(reference));
  return { result, changedFiles, span: { from, to: Date.now() / 1000 } };
}

/** What one check wrote in place would reach the next, so mutants are made on a further machine, whose checks get copies. */
function mutateOnCopies(reference: Worker, trying: Trying): Promise<void> {
  const { loaded, tried } = trying;
  const machine = loaded.contract.machine && { ...loaded.contract.machine, checksInPlace: false };
  return withDryRun(
    { ...trying, loaded: { ...loaded, contract: { ...loaded.contract, machine } } },
    1,
    async (dryRun) => {
      const work = await runReference(dryRun, reference, true);
      if (passed(work.result)) return mutate(dryRun, work, trying);
      const why =
        "mutants need copies of the machine, and the reference passed only where services see what checks write";
      tried.findings.push({ problems: [{ kind: "unknown", description: `No mutant was tried: ${why}.` }] });
    },
  );
}

async function mutate(dryRun: DryRun, { changedFiles, span }: Work, { loaded, tried, others }: Trying): Promise<void> {
  const { contract } = loaded;
  const score = scoreOf(contract);
  const read = await dryRun.observe();
  const { words, now } = await dryRun.evidence();
  const seen = { ...read, observed: { ...read.observed, words, now } };
  // A mutant of work that is red would be red too, and prove nothing.
  const again = judgeAsDone(contract, seen.observed);
  if (!isGreen(again.verdict)) {
    tried.findings.push(secondLookTrial(again));
    return;
  }
  if (!score || rowChecks(contract).length > 0) tried.findings.push(await recordTrial(dryRun, seen, loaded, span));
  if (contract.isPolicy || contract.rules.length > 0) tried.findings.push(await ruleTrial(dryRun, seen, loaded));
  if (changedFiles) tried.findings.push(await fileTrial(dryRun, changedFiles, seen.observed, loaded));
  if (score === undefined) return;
  for (const [variant, params] of others) {
    tried.elsewhere.set(variant, readGrade(score, (await dryRun.observe(params)).observed));
  }
}

/** Undefined where no check could tell a file from its mutant. */
async function watchFiles(dryRun: DryRun): Promise<FileWatch | undefined> {
  if (commandChecks(dryRun.context.contract).length === 0) return undefined;
  return dryRun.machine ? watchMachine(dryRun.machine) : watchWorkspace(dryRun);
}

/** An agent that does nothing must fail, unless doing nothing is the job. */
function untouchedTrial(contract: Contract, untouched: Judgement): Findings {
  if (untouched.verdict === "not_done" || contract.done.length === 0) return {};
  if (untouched.verdict === "unknown") {
    const description = `The untouched state cannot be judged: ${whyNotGreen(untouched)}.`;
    return { problems: [{ kind: "unknown", description }] };
  }
  const fault = untouched.verdict === "done" ? "passes" : "is stopped by the review alone";
  const example = contract.sources.length > 0 ? ", such as one with change: created or updated" : "";
  const advice = `Add a check that only the work can meet${example}.`;
  return { problems: [{ kind: "untouched_passes", description: `An agent that does nothing ${fault}. ${advice}` }] };
}

function passed({ verdict, claim }: Result): boolean {
  return isGreen(verdict) && claim === "done";
}

/** The reference must be green every time. */
function referenceTrial(results: readonly Result[]): Findings {
  const failures = results.filter((result) => !passed(result));
  const failure = failures.find(({ verdict }) => verdict !== "unknown") ?? failures[0];
  if (failure === undefined) return {};
  const { claim, message, verdict } = failure;
  const why = claim === "done" ? whyNotGreen(failure) : `it ended as ${claim}${message ? ` (${message})` : ""}`;
  const isIdle = claim === "done" && failure.changes.length === 0 && failure.checks.some(({ record }) => record);
  const hint = isIdle ? " It changed nothing in its copy of the workspace: does it reach files by relative paths?" : "";
  const problem = (kind: Problem["kind"], head: string): Findings => {
    return { problems: [{ kind, description: `${head}: ${why}.${hint}` }] };
  };
  if (verdict === "unknown" && claim === "done") return problem("unknown", "The reference's work cannot be judged");
  if (failures.length === results.length) return problem("reference_fails", "The reference does not pass");
  return problem(
    "flaky",
    `The reference or the contract is flaky, and failed ${failures.length} of ${results.length} times`,
  );
}

/** For work that passed, and was not green when it was read again. */
export function secondLookTrial(again: Judgement): Findings {
  const why = whyNotGreen(again);
  const problem: Problem =
    again.verdict === "unknown"
      ? { kind: "unknown", description: `The reference's work passed, and could not be judged again: ${why}.` }
      : {
          kind: "flaky",
          description: `The contract is flaky: the same work passed, and when judged again failed: ${why}.`,
        };
  return { problems: [problem] };
}
