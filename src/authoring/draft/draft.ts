import { setTimeout as sleep } from "node:timers/promises";
import { commandChecks, readYaml, rowChecks } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { Claim } from "../../core/judge/index.ts";
import { type Fields, isFields } from "../../core/values/index.ts";
import { contractFromYaml, type LoadedContract, readContractText, readObject } from "../../io/load-contract.ts";
import type { ObservedRun } from "../../run/index.ts";
import type { Home } from "../../store/index.ts";
import { type DryRun, withDryRun } from "../dry-run.ts";
import { type RehearsalOptions, repeatOf, type Worker } from "../dry-run-plan.ts";
import { isGreen } from "../prove/proof.ts";
import { gatherAgain, judgeAsDone, RowFinder, whyNotGreen } from "../rejudge.ts";
import { type Writes, writesOf } from "./checks.ts";
import { ContractText } from "./contract-text.ts";
import { type GoodRun, studyGoodRun } from "./good-run.ts";
import { writeDraft } from "./write.ts";

export interface Draft {
  /** The whole contract, as YAML. */
  readonly contract: string;
  readonly warnings: readonly string[];
}

interface Unfinished {
  /** Ready to seal. Under it, every change that no check of the owner's explains is unexpected. */
  readonly loaded: LoadedContract;
  /** Absent for a contract given as an object. */
  readonly text?: string;
  readonly document: Fields;
}

const NO_CHANGE =
  "The good run changed nothing new that a check can name. It ran on a copy of the workspace: if it should have, have it reach files by relative paths.";

/** Lets a good run work on a copy of the workspace, and adds to the contract the checks that say what it did. */
export async function draftContract(
  owner: Home,
  input: string | object,
  options: RehearsalOptions,
  worker: Worker,
): Promise<Draft> {
  const { loaded, text, document } = await loadUnfinished(input);
  const repeats = repeatOf(options, 1);
  const plan = { owner, loaded, options, isRepeated: repeats > 1, reference: worker };
  const earlier: Writes[] = [];
  for (let repeat = 1; repeat < repeats; repeat++) {
    earlier.push(await withDryRun(plan, repeat, (dryRun) => withGoodRun(dryRun, worker, writesOf)));
  }
  return withDryRun(plan, repeats, (dryRun) =>
    withGoodRun(dryRun, worker, async (good, observed) => {
      const draft = new ContractText(text, document);
      const added = writeDraft(draft, good, earlier, loaded.contract.done.length > 0);
      const contract = draft.toString();
      const doubt = await tryOut(contract, dryRun, observed);
      return { contract, warnings: [...dryRun.warnings, ...(added === 0 ? [NO_CHANGE] : []), ...doubt] };
    }),
  );
}

async function withGoodRun<T>(
  dryRun: DryRun,
  worker: Worker,
  use: (good: GoodRun, observed: ObservedRun) => T | Promise<T>,
): Promise<T> {
  const { contract } = dryRun.context;
  const from = Date.now() / 1000;
  refuseUnfinished(await dryRun.work(worker));
  await sleep(contract.settle);
  const span = { from, to: Date.now() / 1000 };
  const seen = await dryRun.observe();
  refuseUnfit(dryRun, seen);
  const finder = new RowFinder(seen.states);
  try {
    return await use(studyGoodRun(dryRun, seen.observed, finder, span), seen);
  } finally {
    finder.close();
  }
}

function refuseUnfinished({ status, message }: Claim): void {
  if (status === "done") return;
  const ending = `The good run ended as ${status}${message ? ` (${message})` : ""}`;
  throw new DonewhenError("reference_failed", `${ending}. draft needs one that does the whole job and exits 0.`);
}

/** A draft could not be green on a run that was not read in full, or that breaks what the owner wrote. */
function refuseUnfit({ context: { contract } }: DryRun, { observed }: ObservedRun): void {
  const [unread] = observed.unreadable;
  if (unread !== undefined) {
    throw new DonewhenError("source_unreadable", `Cannot read ${unread.record} after the good run: ${unread.reason}`);
  }
  const huge = observed.tables.find(({ truncated }) => truncated);
  if (huge !== undefined) {
    const fault = `The good run changed too many rows of ${huge.source}.${huge.table} to list`;
    throw new DonewhenError("usage", `${fault}. Judge them with a sql check, allow them, and draft the rest.`);
  }
  const { checks, never } = judgeAsDone(contract, observed);
  const failed = [...(contract.done.length > 0 ? checks : []), ...never].find(({ status }) => status === "fail");
  if (failed === undefined) return;
  const fault = `The good run fails "${failed.name}" (${failed.reason})`;
  throw new DonewhenError("reference_failed", `${fault}. Mend the run, or take that out of the contract.`);
}

/** Reads the draft as a seal would, and judges by it the good run and the untouched state. */
async function tryOut(text: string, dryRun: DryRun, { observed, states }: ObservedRun): Promise<string[]> {
  const { contract } = contractFromYaml(readYaml(text, "the draft"));
  const judged = (side: "beforeFile" | "afterFile") =>
    dryRun.withScratch(async (scratch) => {
      const chosen = states.map((state) => ({ ...state, afterFile: state[side] }));
      const gathered = await gatherAgain({ ...dryRun.context, contract }, observed, chosen, scratch);
      return judgeAsDone(contract, gathered);
    });
  const good = await judged("afterFile");
  const untouched = await judged("beforeFile");
  // The commands' results are those of the good run, so they say nothing of the untouched state.
  const isVacuous =
    isGreen(untouched.verdict) && rowChecks(contract).length > 0 && commandChecks(contract).length === 0;
  return [
    ...(isGreen(good.verdict) ? [] : [`The draft does not pass the good run as it stands: ${whyNotGreen(good)}.`]),
    ...(isVacuous ? ["The draft also passes a run that does nothing."] : []),
  ];
}

/** Loads a contract that may have no `done` yet. */
async function loadUnfinished(input: string | object): Promise<Unfinished> {
  const file = typeof input === "string" ? input : undefined;
  const text = file === undefined ? undefined : await readContractText(file);
  const { document, locate } = text === undefined ? readObject(input) : readYaml(text, file ?? "");
  if (!isFields(document)) return { loaded: contractFromYaml({ document, locate }, file), document: {} };
  if (!isFields(document.sources) || Object.keys(document.sources).length === 0) {
    const message = "draft learns from what changes in a source, and this contract has none. Add one under sources.";
    throw new DonewhenError("invalid_contract", `${locate(["sources"])}: ${message}`);
  }
  const isEmpty = (document.done ?? null) === null || (Array.isArray(document.done) && document.done.length === 0);
  const sealable = { ...document, ...(isEmpty && { done: "nothing" }), other_changes: "forbid" };
  return { loaded: contractFromYaml({ document: sealable, locate }, file), text, document };
}
