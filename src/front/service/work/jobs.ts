import { isDeepStrictEqual } from "node:util";
import { deadlineOf, holdOf, isReopened, openRequest, type TurnEnd } from "../../../run/index.ts";
import type { LedgerWriter } from "../../../store/index.ts";
import { ofKind, type Served } from "../entries.ts";
import type { Job } from "../queue/queue.ts";
import { askedAt, awaitsSource, readRun, type ServedRun, servedTerms } from "../served-run.ts";
import type { Service } from "../service.ts";

const SECOND = 1000;
const MINUTE = 60_000;
const HOUR = 3_600_000;
/** The pause after each failed delivery. Together they come to over three days. */
export const REDELIVERY = [
  ...[1, 2, 5, 10, 30].map((count) => count * SECOND),
  ...[1, 5, 30].map((count) => count * MINUTE),
  ...[2, 5, 10, 14, 20, 24].map((count) => count * HOUR),
];
const READS_IN_A_HOLD = 24;
const SHORTEST_GAP = 250;
const LONGEST_GAP = HOUR;

/** All the work that a run's entries call for. The queue only remembers when to ask again. */
export function jobsOf(run: ServedRun): Job[] {
  if (run.served === undefined) return [];
  return [...(run.pruned ? [] : verdictJobs(run, run.served)), ...webhookJobs(run, run.served)];
}

export function isDue(run: ServedRun, job: Job): boolean {
  return jobsOf(run).some((due) => isSameTask(due, job));
}

/** Ends a transaction that has added to a run, by queueing what is newly due. Gives the run as it now stands. */
export async function queueNewJobs(
  { queue }: Service,
  ledger: LedgerWriter,
  id: string,
  before?: ServedRun,
): Promise<ServedRun> {
  const run = await readRun(ledger, id);
  const known = before === undefined ? [] : jobsOf(before);
  await queue.add(
    ledger,
    jobsOf(run).filter((job) => !known.some((old) => isSameTask(old, job))),
  );
  return run;
}

function isSameTask(one: Job, other: Job): boolean {
  return isDeepStrictEqual(one.task, other.task);
}

function verdictJobs(run: ServedRun, { settle, holdsFor }: Served): Job[] {
  const { timeout } = servedTerms(run);
  const request = openRequest(run);
  if (request !== undefined) {
    return [{ run: run.id, task: { kind: "judge", after: request.seq }, at: Date.parse(askedAt(run)) + settle }];
  }
  const unread = awaitsSource(run) && run.entries.findLast(({ kind }) => kind === "verdict");
  if (unread) return [{ run: run.id, task: { kind: "reread", after: unread.seq }, at: Date.parse(unread.at) + SECOND }];
  const awaitsClaim = run.claims.length === 0 && run.verdicts.every(({ body }) => body.verdict !== "done");
  if ((awaitsClaim || isReopened(run)) && timeout !== undefined) {
    const at = deadlineOf(run, servedTerms(run));
    // Each turn that moves the deadline makes a new job, and the earlier one is then no longer due.
    return [{ run: run.id, task: { kind: "timeout", ...(run.turns.length > 0 && { deadline: at }) }, at }];
  }
  const hold = holdOf(run, servedTerms(run));
  if (hold === undefined) return [];
  const lastRead = Date.parse(hold.last.at);
  const next = lastRead + Math.round(Math.min(Math.max(holdsFor / READS_IN_A_HOLD, SHORTEST_GAP), LONGEST_GAP));
  return [
    {
      run: run.id,
      task: { kind: "hold", after: hold.last.seq },
      at: lastRead < hold.ends ? Math.min(next, hold.ends) : next,
    },
  ];
}

/** The outbox is the ledger itself: each verdict, and each turn that is news, is owed to each URL until an entry says otherwise. */
function webhookJobs({ id, entries }: ServedRun, { targets }: Served): Job[] {
  const verdicts = entries.filter(
    ({ kind, body }) => kind === "verdict" || (kind === "turn_result" && isNews(JSON.parse(body))),
  );
  const tried = ofKind(entries, "delivery");
  return verdicts.flatMap(({ seq: verdict, at }) =>
    Array.from({ length: targets }).flatMap((_, target): Job[] => {
      const tries = tried.filter(({ body }) => body.verdict === verdict && body.target === target);
      const last = tries.at(-1);
      if (last !== undefined && last.body.outcome !== "failed") return [];
      const due = Date.parse(last?.at ?? at) + (REDELIVERY[tries.length - 1] ?? 0);
      return [{ run: id, task: { kind: "deliver", verdict, target, failures: tries.length }, at: due }];
    }),
  );
}

/** A draft that is stopped and put right is the everyday work of turns, and nobody needs to hear of it. */
function isNews({ incidents, withdraws }: TurnEnd): boolean {
  return (incidents ?? withdraws) !== undefined;
}
