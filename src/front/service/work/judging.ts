import {
  ASSUMED_CLAIM,
  contextOf,
  holdOf,
  isGreen,
  isReopened,
  type JudgedRead,
  judgeRead,
  type Keep,
  openRequest,
  type Read,
  type Result,
  record,
  recordRead,
  recordVerdict,
} from "../../../run/index.ts";
import { appendEntry } from "../entries.ts";
import type { Job } from "../queue/queue.ts";
import { askedAt, asServed, isolationOf, readRun, type ServedRun, servedTerms } from "../served-run.ts";
import type { Service } from "../service.ts";
import { isDue, queueNewJobs } from "./jobs.ts";

/** A job that is due, with its run as it was just read. */
export interface DueJob {
  readonly run: ServedRun;
  readonly job: Job;
  /** Frees the job's concurrency slot. Called once the sources are read and only the commit is left. */
  leaveSlot(): void;
}

export interface Postponement extends Pick<Job, "failedReads" | "followsRed"> {
  readonly by: number;
  readonly notBefore?: number;
}

// An unreachable source is read a few more times before the verdict is unknown, since it may only be restarting.
const READS_BEFORE_UNKNOWN = 4;
const REREAD_MILLIS = 1000;
const LONGEST_REREAD = 60_000;
const SHORTEST_GRACE = 60_000;

/** Gives the open claim its verdict, or says by when to read again. */
export async function judgeClaim(service: Service, due: DueJob): Promise<Postponement | undefined> {
  const { run, job } = due;
  const { settle = 0, retryFor = 0 } = run.served ?? {};
  const lastChance = Date.parse(askedAt(run)) + settle + retryFor;
  const isLastRead = Date.now() >= lastChance;
  const failedReads = (job.failedReads ?? 0) + 1;
  const read = { isLastRead, followsRed: job.followsRed, held: keptFinding(run) };
  const { judged, result } = await readOnce(service, due, read, async (ledger, outcome) => {
    return isOutOfReach(outcome) && failedReads < READS_BEFORE_UNKNOWN
      ? undefined
      : recordVerdict(service.home, ledger, outcome);
  });
  if (result !== undefined) {
    service.metrics.latency.observe((Date.now() - Date.parse(openRequest(run)?.at ?? "")) / 1000);
    return undefined;
  }
  if (isGreen(judged.result)) return { by: Date.now() + settle, notBefore: Date.now() + settle, followsRed: false };
  return isLastRead ? { by: Date.now() + REREAD_MILLIS, failedReads } : { by: lastChance, followsRed: true };
}

/** Reads until the source is back, so that nobody has to answer a review twice. Reads grow rarer as an outage lasts. */
export async function rereadForReview(service: Service, due: DueJob): Promise<Postponement | undefined> {
  const { run } = due;
  const { result } = await readOnce(
    service,
    due,
    { isLastRead: true, held: keptFinding(run) },
    async (ledger, outcome) => (isOutOfReach(outcome) ? undefined : recordVerdict(service.home, ledger, outcome)),
  );
  if (result !== undefined) return undefined;
  const lasted = Date.now() - Date.parse(run.standing?.at ?? "");
  const next = Date.now() + Math.round(Math.min(Math.max(lasted / 10, REREAD_MILLIS), LONGEST_REREAD));
  return { by: next, notBefore: next };
}

function isOutOfReach({ result, evidence }: Parameters<Keep>[1]): boolean {
  return result.verdict === "unknown" && evidence.unreadable.length > 0;
}

/** Reading a drifted run again must not make a false completion of a claim that was true when it was made. */
function keptFinding({ entries, verdicts }: ServedRun): Read["held"] {
  const untilClaim = entries.slice(
    0,
    entries.findLastIndex(({ kind }) => kind === "claim"),
  );
  const sinceClaim = verdicts.slice(untilClaim.filter(({ kind }) => kind === "verdict").length);
  const drift = sinceClaim.find(({ body }) => body.drifted);
  return drift && { finding: drift.body.finding };
}

/** Checks `done` and `never` again, and withdraws the verdict if they no longer hold. */
export async function checkHold(service: Service, due: DueJob): Promise<void> {
  const { run } = due;
  const overdue = Date.now() - (holdOf(run, servedTerms(run))?.ends ?? 0);
  const held = { finding: run.verdicts.at(-1)?.body.finding ?? null };
  await readOnce(service, due, { isLastRead: true, held }, async (ledger, outcome) => {
    const { verdict } = outcome.result;
    // An unknown read neither withdraws the verdict nor ends the hold. If reads stay unknown long past the hold's end,
    // the verdict becomes unknown.
    const isLost = verdict === "unknown" && overdue > Math.max(run.served?.holdsFor ?? 0, SHORTEST_GRACE);
    if (verdict === "not_done" || isLost) return recordVerdict(service.home, ledger, outcome);
    await appendEntry(ledger, run.id, "held", {
      readable: verdict === "done",
      over: verdict === "done" && overdue >= 0,
    });
    return undefined;
  });
}

/**
 * Claims for an agent that never did. The verdict follows as for any claim. A conversation that went on after a green
 * verdict and then fell silent has not timed out, and is only checked again.
 */
export function claimTimeout(service: Service, { run: { id }, job }: DueJob): Promise<void> {
  return service.home.ledger.transaction(async (ledger) => {
    const run = await readRun(ledger, id);
    if (!isDue(run, job)) return;
    const claim = isReopened(run) ? ASSUMED_CLAIM : ({ status: "timed_out", by: "agent" } as const);
    await record(ledger, id, "claim", { ...claim, isolation: isolationOf(run) });
    await queueNewJobs(service, ledger, id, run);
  }, id);
}

async function readOnce(
  service: Service,
  { run, job, leaveSlot }: DueJob,
  read: Omit<Read, "recorded">,
  keep: Keep,
): Promise<{ judged: JudgedRead; result?: Result }> {
  const { home, guard, log, metrics } = service;
  const recorded = run.claims.at(-1)?.body;
  const keepOnce: Keep = async (ledger, outcome) => {
    // This runs under the ledger's lock, so if two workers have the same job, the second finds it done.
    const latest = outcome.history === run ? run : asServed(outcome.history);
    if (latest !== run && !isDue(latest, job)) return undefined;
    const kept = await keep(ledger, outcome);
    await queueNewJobs(service, ledger, run.id, latest);
    return kept;
  };
  // An agent's own checks are commands, and the service runs none.
  const claim = recorded && { ...recorded, checks: undefined };
  const context = { ...contextOf(home, run), guard };
  const judged = await judgeRead(home, context, run, { ...read, recorded: claim });
  leaveSlot();
  const result = await recordRead(home, judged, keepOnce);
  if (result === undefined) return { judged };
  service.queue.announce(run.id);
  const { contract, verdict, finding, attempt } = result;
  if (result.drifted) metrics.drifts.inc({ contract });
  else metrics.verdicts.inc({ contract, verdict, finding: finding ?? "none" });
  log.info({ run: run.id, contract, verdict, finding, attempt }, result.drifted ? "drifted" : "verdict");
  return { judged, result };
}
