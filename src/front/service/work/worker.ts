import { DonewhenError, messageOf } from "../../../core/errors.ts";
import type { Job, QueueName } from "../queue/queue.ts";
import { readRun } from "../served-run.ts";
import type { Service } from "../service.ts";
import { nextEvent } from "../waiting.ts";
import { isDue } from "./jobs.ts";
import { checkHold, claimTimeout, judgeClaim, type Postponement, rereadForReview } from "./judging.ts";
import { deliverWebhook } from "./webhooks.ts";

// Workers also poll, because PostgreSQL sends no event when a delayed job comes due.
const POLL = 250;
// Caps the jobs that wait to commit, so that a slow ledger does not let evidence pile up in memory.
const RUNNING_FOR_EACH_SLOT = 5;

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 16_000;

/**
 * Works through one queue in batches, with up to `limit` jobs reading at once. A job frees its slot before it commits,
 * so the next batch is read while the last is committed. When the service stops, the jobs already taken are finished.
 */
export async function runWorker(service: Service, name: QueueName, limit: number): Promise<void> {
  const { queue, changes, stopping, log } = service;
  const running = new Set<Promise<void>>();
  const inSlots = new Set<Job>();
  const ended: { job: Job; next?: Job }[] = [];
  const freeSlots = (): number => Math.min(limit - inSlots.size, limit * RUNNING_FOR_EACH_SLOT - running.size);
  const wakeAtHalf = (): void => {
    if (freeSlots() === Math.ceil(limit / 2)) changes.emit(name);
  };
  const start = (job: Job): void => {
    const leaveSlot = (): void => {
      if (inSlots.delete(job)) wakeAtHalf();
    };
    inSlots.add(job);
    const work = doJob(service, job, leaveSlot).then((next) => {
      leaveSlot();
      running.delete(work);
      ended.push({ job, next });
      if (next !== undefined) changes.emit(name);
      else wakeAtHalf();
    });
    running.add(work);
  };
  const take = async (): Promise<void> => {
    if (freeSlots() > 0) for (const job of await queue.take(name, freeSlots())) start(job);
  };
  const settle = async (): Promise<void> => {
    const batch = [...ended];
    if (batch.length === 0) return;
    await queue.schedule(batch.flatMap(({ next }) => next ?? []));
    await queue.finish(
      name,
      batch.map(({ job }) => job),
    );
    ended.splice(0, batch.length);
  };
  const complain = (error: unknown): void =>
    log.error({ lane: name, reason: messageOf(error) }, "the queue cannot be reached");

  while (!stopping.aborted) {
    const wake = nextEvent(changes, name, POLL, stopping);
    await Promise.all([take().catch(complain), settle().catch(complain)]);
    await wake.happened;
    // Yield once before taking more: the rest of the batch often frees its slots in the same turn of the event loop.
    await new Promise(setImmediate);
  }
  await Promise.all(running);
  await settle().catch(complain);
}

/** Does a job if it is still due. Gives the job that takes its place, where it has to be put off. */
async function doJob(service: Service, job: Job, leaveSlot: () => void): Promise<Job | undefined> {
  const again = await attempt(service, job, leaveSlot).catch((error: unknown): Postponement | undefined => {
    // The seal that queued this job was rolled back, so there is nothing to do.
    if (error instanceof DonewhenError && error.code === "unknown_run") return undefined;
    service.metrics.jobFailures.inc({ task: job.task.kind });
    service.log.error(
      { run: job.run, task: job.task.kind, reason: messageOf(error) },
      "job failed, and will be tried again",
    );
    return { by: Infinity };
  });
  if (again === undefined) return undefined;
  const { by, notBefore = 0, failedReads = job.failedReads, followsRed = job.followsRed } = again;
  const delays = job.delays ?? 0;
  const pause = Math.min(FIRST_PAUSE * 2 ** delays, LONGEST_PAUSE);
  // Rounded to a multiple of the pause, so that two copies of a job get the same time and the queue merges them.
  const next = (Math.round(Date.now() / pause) + 1) * pause;
  const at = Math.max(job.at + 1, notBefore, Math.min(next, by));
  return { ...job, at, delays: delays + 1, failedReads, followsRed };
}

async function attempt(service: Service, job: Job, leaveSlot: () => void): Promise<Postponement | undefined> {
  // The queue may hand a job out early if the database's clock is ahead, and a read before `settle` must not count.
  if (Date.now() < job.at) return { by: job.at };
  const run = await readRun(service.home.ledger, job.run);
  const { task } = job;
  if (!isDue(run, job)) return undefined;
  if (task.kind === "judge") return judgeClaim(service, { run, job, leaveSlot });
  if (task.kind === "reread") return rereadForReview(service, { run, job, leaveSlot });
  if (task.kind === "deliver") await deliverWebhook(service, run, job, task);
  else await (task.kind === "hold" ? checkHold : claimTimeout)(service, { run, job, leaveSlot });
  return undefined;
}
