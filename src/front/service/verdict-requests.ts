import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { Review } from "../../core/judge/index.ts";
import { sha256 } from "../../core/receipt/index.ts";
import {
  type Account,
  admitClaim,
  attemptsUsed,
  isJudged,
  openRequest,
  ownersClaim,
  type ReadClaim,
  record,
  recordReview,
  storableClaim,
} from "../../run/index.ts";
import type { LedgerWriter } from "../../store/index.ts";
import { appendEntry, ofKind } from "./entries.ts";
import { isolationOf, readRun, requireJudgeable, type ServedRun, servedTerms } from "./served-run.ts";
import type { Service } from "./service.ts";
import { awaitRun, type WaitLimit } from "./waiting.ts";
import { queueNewJobs } from "./work/jobs.ts";

/** Appends what asks for a verdict, or answers "busy" while the run cannot take it yet. */
type Ask = (ledger: LedgerWriter, run: ServedRun) => Promise<"busy" | "asked" | "repeated">;

const WAIT_FOR_TURN = 10_000;

/** The agent's claim. It is durable when this returns, with a verdict or without. */
export async function claimRun(
  service: Service,
  id: string,
  claim: Account,
  limit: WaitLimit,
  key?: string,
): Promise<ServedRun> {
  const { status, message, trajectory, exit } = claim;
  const said =
    (message ?? trajectory ?? exit) === undefined
      ? { status }
      : await storableClaim(service.home, ...(await openToWords(service, id)), { status, message, trajectory, exit });
  return askVerdict(service, id, limit, async (ledger, run) => {
    if (key !== undefined && ofKind(run.entries, "claim_key").some(({ body }) => body.key === sha256(key)))
      return "repeated";
    // A new Idempotency-Key means a new claim, which must not get the verdict of a read that began before it.
    const admission = await admitClaim(
      ledger,
      run,
      servedTerms(run),
      { ...said, isolation: isolationOf(run) },
      key !== undefined,
    );
    if (admission === "wait") return "busy";
    if (admission === "repeat") return "repeated";
    if (admission === "attempt") service.metrics.claims.inc({ contract: run.seal.body.name });
    if (key !== undefined) await appendEntry(ledger, id, "claim_key", { key: sha256(key) });
    return "asked";
  });
}

/** The owner's check, which uses no attempt. It judges the last claim, if there is one, unless it brings its own. */
export async function recheckRun(service: Service, id: string, said: ReadClaim, limit: WaitLimit): Promise<ServedRun> {
  const claim = await ownersClaim(service.home, ...(await openToWords(service, id)), { ...said, checks: undefined });
  return askVerdict(service, id, limit, async (ledger, run) => {
    // The read under way may have begun before what the owner wants checked.
    if (!isJudged(run)) return "busy";
    if (claim === undefined) await record(ledger, id, "recheck", { by: "owner" });
    else await record(ledger, id, "claim", { ...claim, isolation: isolationOf(run) });
    return "asked";
  });
}

/**
 * A person's answer to a `review` check. `attempt` is the one that they saw. The run is then judged again.
 * `isNew` runs under the ledger's lock, and may refuse the answer or find it recorded already.
 */
export function answerReview(
  service: Service,
  id: string,
  { attempt, ...review }: Review & { readonly attempt?: number },
  limit: WaitLimit,
  isNew: (run: ServedRun) => boolean = () => true,
): Promise<ServedRun> {
  return askVerdict(service, id, limit, async (ledger, run) => {
    if (!isNew(run)) return "repeated";
    // An answer must not come to cover an attempt that the person has not seen.
    if (openRequest(run)?.kind === "claim" || (attempt !== undefined && attempt !== Math.max(1, attemptsUsed(run))))
      throw new DonewhenError("claim_pending", `${id} has a newer claim. Look at its verdict first.`);
    await recordReview(ledger, run, review);
    return "asked";
  });
}

async function openToWords({ home, contracts }: Service, id: string): Promise<[Contract, ServedRun]> {
  const run = await readRun(home.ledger, id);
  requireJudgeable(run);
  return [(await contracts.load(run.seal.body.name, run.served?.version)).loaded.contract, run];
}

function askVerdict(service: Service, id: string, limit: WaitLimit, ask: Ask): Promise<ServedRun> {
  return awaitRun(service, id, limit, isJudged, () => askInTurn(service, id, limit, ask));
}

/** Records the request, first waiting for an earlier claim's verdict if need be. Returns the run as it then stands. */
async function askInTurn(service: Service, id: string, limit: WaitLimit, ask: Ask): Promise<ServedRun> {
  const deadline = Date.now() + Math.min(limit.millis, WAIT_FOR_TURN);
  for (;;) {
    const standing = await service.home.ledger.transaction(async (ledger) => {
      const run = await readRun(ledger, id);
      requireJudgeable(run);
      const asked = await ask(ledger, run);
      if (asked === "busy") return undefined;
      return asked === "asked" ? queueNewJobs(service, ledger, id, run) : run;
    }, id);
    if (standing !== undefined) return standing;
    if (!isJudged(await awaitRun(service, id, { ...limit, millis: deadline - Date.now() }, isJudged))) {
      throw new DonewhenError(
        "claim_pending",
        `${id} is still being judged on an earlier claim. Try again when it has its verdict.`,
      );
    }
  }
}
