import { statSync } from "node:fs";
import { resolve } from "node:path";
import { DonewhenError } from "../core/errors.ts";
import type { Evidence } from "../core/judge/index.ts";
import {
  compareEvidence,
  type EvidenceComparison,
  judgeAgain,
  openReceipt,
  refusal,
  SEAL_TYPE,
  sha256,
  trimEvidence,
} from "../core/receipt/index.ts";
import type { Progress } from "../observe/index.ts";
import type { Home } from "../store/index.ts";
import { readHistory } from "./history.ts";
import { requireMachine } from "./machine/live.ts";
import { contextOf, observeRun } from "./observe/observe-run.ts";
import { markShared } from "./observe/overlapping-runs.ts";
import { sealedText } from "./receipts.ts";

export interface ReproduceOptions {
  /** Another copy of the workspace. Default: the run's own. */
  readonly workspace?: string;
  readonly onProgress?: (progress: Progress) => void;
}

export interface Reproduction extends EvidenceComparison {
  readonly run: string;
  readonly contract: string;
  readonly reproduced: boolean;
}

/**
 * Observes a receipt's run again and compares, recording nothing. It runs the contract that this home sealed, never one
 * from the receipt's file.
 */
export async function reproduceReceipt(
  home: Home,
  envelope: unknown,
  options: ReproduceOptions,
): Promise<Reproduction> {
  if (home.keys.isNew) {
    const advice = "Set DONEWHEN_HOME to the one that sealed it. `donewhen receipt verify` needs no home.";
    throw new DonewhenError("unknown_run", `${home.path} has no runs, and reproducing needs the run's seal. ${advice}`);
  }
  const receipt = openReceipt(envelope, home.keys.publicKeys());
  if (receipt.predicateType === SEAL_TYPE) throw refusal("it is a seal's, and has no verdict to reproduce");
  const { evidence, judgement, differs } = judgeAgain(receipt);
  const { run, result } = receipt.predicate;
  const history = await readHistory(home.ledger, run);
  if (sha256(sealedText(run, history.seal.body)) !== receipt.subject) throw refusal(`this home sealed another ${run}`);

  const sealed = contextOf(home, history, options.onProgress);
  requireMachine(sealed);
  // A query's clock stands at the claim that this receipt is for, which need not be the latest.
  const claim = history.entries.findLast(({ kind, seq }) => kind === "claim" && seq < receipt.predicate.ledger.seq);
  const context = { ...sealed, now: claim?.at, workspace: folderAt(options.workspace ?? sealed.workspace) };
  const observed = await home.withScratch(async (scratch) => {
    const { observed, states } = await observeRun(home, context, history, scratch);
    if (!namesOtherRuns(evidence)) return observed;
    return (await markShared({ home, context, history, states, scratch }, observed)) ?? observed;
  });
  const then = trimEvidence(context.contract, evidence, context.salt);
  // The claim, its words, reviews and earlier incidents cannot be observed again, and stay as the receipt has them.
  const again = { ...observed, words: evidence.words, now: evidence.now };
  const now = { ...then, answers: undefined, ...trimEvidence(context.contract, again, context.salt) };
  // Where an earlier version judged a check otherwise, that is no change in the record.
  const comparison = compareEvidence(context.contract, then, differs === undefined ? result : judgement, now);
  return { run, contract: result.contract, reproduced: comparison.outcome === "reproduced", ...comparison };
}

function namesOtherRuns({ tables, queries }: Evidence): boolean {
  return [...tables.flatMap(({ rows }) => rows), ...queries].some((part) => "sharedWith" in part);
}

function folderAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new DonewhenError("usage", `The workspace ${path} is not a folder. Name a copy of it with --workspace.`);
}
