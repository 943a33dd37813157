import {
  type CommandCheck,
  type Contract,
  ContractProblem,
  commandChecks,
  isStructure,
  OUTPUTS,
  runsCommands,
  scoreOf,
  scoreWarnings,
  urlChecks,
} from "../../core/contract/index.ts";
import {
  type CommandEvidence,
  evaluateCommand,
  judge,
  type Observation,
  type ScoreBounds,
  unboundLookup,
  type Verdict,
} from "../../core/judge/index.ts";
import { trimEvidence } from "../../core/receipt/index.ts";
import { type Gathering, gatherEvidence, type RunContext } from "../../observe/index.ts";
import type { SealPlan } from "../observe/delivery.ts";
import { observeWork } from "../observe/observe-run.ts";
import type { SealedFiles } from "../observe/sealed-files.ts";
import type { Base } from "./base.ts";
import { type Baseline, baselineRecorder, isTestCheck, type SealedCommand } from "./baseline.ts";
import { warnOfMisspeltValues } from "./misspelt-values.ts";
import { validateQuery, validateTable, type Warning, warnOfCommands, warnOfIdleRun } from "./validate.ts";

/** Tests the contract itself, by judging an agent that does nothing and says done. */
export async function dryRun(
  context: RunContext,
  files: SealedFiles,
  gathering: Gathering,
  { allowAlreadyDone, base }: { allowAlreadyDone: boolean; base?: Base },
): Promise<{ doubts: Warning[]; bounds?: ScoreBounds; commands: Baseline["commands"] }> {
  const { contract } = context;
  const warnings: Warning[] = [];
  const onReply: Gathering["onReply"] = (selector, reply) => warnings.push(...validateQuery(contract, selector, reply));
  const observed = await gatherEvidence(context, { ...gathering, onReply, onListProblem: refuse });
  warnings.push(...observed.tables.flatMap((table) => validateTable(contract, table)));
  warnings.push(...warnOfMisspeltValues(contract, gathering.states));
  for (const { name, at } of contract.sources) {
    const isEmpty = !observed.tables.some(
      ({ source, table, fields }) => source === name && !isStructure(table, fields),
    );
    if (isEmpty) warnings.push({ at, message: `${name} has no tables yet. Is this the right place?` });
  }
  warnings.push(
    ...warnOfIdleRun(contract, trimEvidence(contract, observed, context.salt)).filter(
      ({ message }) => !contract.outputs || !message.includes(`${OUTPUTS}.`),
    ),
  );
  const score = scoreOf(contract);
  const bounds = score && (await (await import("./score-bounds.ts")).measureBounds(context, score, files, gathering));
  if (score) warnings.push(...scoreWarnings(contract, score));
  // Against a measured baseline an idle agent scores 0.
  const cannotBeMet = score !== undefined && score.baseline === undefined;
  const onlyGuards = contract.done.every((check) => check.kind === "command" && check.tests.allowsOldFailures);
  const mustBeRed = !(allowAlreadyDone || onlyGuards || cannotBeMet);

  // Commands take time. Tests are run for their names, and the others only until one thing is seen to be red.
  const needsRed = mustBeRed && idleVerdict(contract, observed) !== "not_done";
  const checks = commandChecks(contract);
  const isRed = (check: CommandCheck, evidence: readonly CommandEvidence[]): boolean =>
    evaluateCommand(check, contract, { commands: evidence }, unboundLookup(context)).status === "fail";
  const commands: Record<string, SealedCommand> = {};
  const plan: SealPlan = {
    patch: base?.patch,
    examine: baselineRecorder(commands),
    skips: (check, evidence) => !isTestCheck(check) && (!needsRed || checks.some((other) => isRed(other, evidence))),
  };
  const hasBaseline = checks.some(isTestCheck) || (checks.length > 0 && contract.setup !== undefined);
  const needsCommands = (needsRed && runsCommands(contract)) || hasBaseline;
  const whole =
    needsCommands || urlChecks(contract).length > 0 ? await observeWork(context, files, gathering, plan) : observed;
  if (mustBeRed && idleVerdict(contract, { ...whole, yardstick: bounds }) === "done") {
    if (checks.length === contract.done.length && checks.every(({ reward }) => reward !== undefined)) {
      const message = "the untouched task gets full reward, so an agent that does nothing would pass.";
      throw new ContractProblem(["done"], `${message} Mend its tests, or pass --allow-already-done.`, "already_done");
    }
    const tighten =
      runsCommands(contract) || whole.urls
        ? "Add a check that fails now"
        : "Tighten a check (change: created or updated)";
    const advice = `${tighten}, write done: nothing, or pass --allow-already-done.`;
    const message = `this contract is already met, so an agent that does nothing would pass. ${advice}`;
    throw new ContractProblem(["done"], message, "already_done");
  }
  return { doubts: [...warnings, ...warnOfCommands(contract, whole.commands ?? [])], bounds, commands };
}

function refuse(problem: ContractProblem): never {
  throw problem;
}

function idleVerdict(contract: Contract, observed: Observation): Verdict {
  const idle = { ...observed, protection: { changes: [] }, claim: { status: "done" }, earlierIncidents: [] } as const;
  return judge(contract, idle).verdict;
}
