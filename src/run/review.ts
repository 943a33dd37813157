import { existsSync } from "node:fs";
import { DonewhenError, suggest } from "../core/errors.ts";
import type { Review } from "../core/judge/index.ts";
import type { Home, LedgerWriter } from "../store/index.ts";
import { type CheckOptions, checkRun } from "./check.ts";
import { attemptsUsed, type RunHistory, readHistory, record } from "./history.ts";
import { outcomeOf } from "./outcome.ts";
import { latestEvidence, recordVerdict } from "./receipts.ts";
import type { Result } from "./result.ts";
import { restoreContract } from "./seal/stored-contract.ts";

export const MAX_REASON = 4000;

/** Records a person's answer to a `review` check of the latest attempt, and judges the run again. */
export async function reviewRun(
  home: Home,
  id: string,
  review: Review,
  onProgress?: CheckOptions["onProgress"],
): Promise<Result> {
  await home.ledger.transaction(async (ledger) => recordReview(ledger, await readHistory(ledger, id), review));
  return (await judgeKeptEvidence(home, id)) ?? checkRun(home, id, { onProgress });
}

/** A machine, or an eval's copy of the workspace, is gone after its run, and what the last check saw is all that is left. */
function judgeKeptEvidence(home: Home, id: string): Promise<Result | undefined> {
  return home.ledger.transaction(async (ledger) => {
    const history = await readHistory(ledger, id);
    const standing = history.standing?.body;
    const { machine, workspace } = history.seal.body;
    const isGone = history.pruned || machine !== undefined || !existsSync(workspace);
    const kept = isGone ? await latestEvidence(ledger, id) : undefined;
    if (kept === undefined || standing === undefined) return undefined;
    const contract = restoreContract(home, history.seal.body.contract);
    return recordVerdict(home, ledger, outcomeOf(contract, history, kept, standing.unwatched));
  });
}

export async function recordReview(
  ledger: LedgerWriter,
  history: RunHistory,
  { check, accepted, reason, by }: Review,
): Promise<void> {
  const answer = { check: reviewNamed(history, check), accepted, reason: reason?.slice(0, MAX_REASON), by };
  await record(ledger, history.id, "review", { ...answer, attempt: attemptsUsed(history) });
}

/** A review answers to its name, or to its place among the checks. */
function reviewNamed({ id, verdicts }: RunHistory, given: string): string {
  const checks = verdicts.at(-1)?.body.checks;
  if (checks === undefined) {
    throw new DonewhenError("usage", `${id} has no work to review yet. First: donewhen check ${id}`);
  }
  const reviews = checks.filter(({ question }) => question !== undefined);
  const found =
    reviews.find(({ name }) => name === given) ?? reviews.find((review) => review === checks[Number(given) - 1]);
  if (found !== undefined) return found.name;
  const choices =
    suggest(
      given,
      reviews.map(({ name }) => name),
    ) || " Its contract asks for none.";
  throw new DonewhenError("unknown_check", `${id} has no review "${given}".${choices}`);
}
