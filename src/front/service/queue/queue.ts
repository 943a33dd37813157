import type { LedgerWriter } from "../../../store/index.ts";

/**
 * Jobs wait in two queues, so that a slow receiver of webhooks never holds up a verdict. Metrics and logs label them
 * `lane`.
 */
export const QUEUE_NAMES = ["verdicts", "webhooks"] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

export type JobTask =
  | { readonly kind: "judge" | "hold" | "reread"; readonly after: number }
  | { readonly kind: "timeout"; readonly deadline?: number }
  | { readonly kind: "deliver"; readonly verdict: number; readonly target: number; readonly failures: number };

/** A reminder that the ledger may have work. Doing one twice, or one that is no longer due, changes nothing. */
export interface Job {
  readonly run: string;
  readonly task: JobTask;
  /** When it is due, in milliseconds since 1970. */
  readonly at: number;
  /** How often it has been put off. */
  readonly delays?: number;
  /** How many reads found a source unreachable after `retry_for` had run out. */
  readonly failedReads?: number;
  /** Its last read was red or unknown, within `retry_for`. */
  readonly followsRed?: boolean;
}

export interface Queue {
  /** Adds jobs inside the ledger's transaction, so that an entry and its jobs are committed together. */
  add(ledger: LedgerWriter, jobs: readonly Job[]): Promise<void>;
  /** Tells those who wait in this process of a new verdict. Other processes find it in the ledger. */
  announce(run: string): void;
  /** Adds jobs outside any transaction. A job that is already there is not added twice. */
  schedule(jobs: readonly Job[]): Promise<void>;
  /** Takes jobs that are due. No other process gets them while this one lives. */
  take(name: QueueName, limit: number): Promise<Job[]>;
  finish(name: QueueName, jobs: readonly Job[]): Promise<void>;
  /** How many jobs are due and not yet taken. */
  backlog(name: QueueName): Promise<number>;
  close(): Promise<void>;
}

export function queueNameOf({ task }: Job): QueueName {
  return task.kind === "deliver" ? "webhooks" : "verdicts";
}

/** Identifies a job. Keys are sorted, because PostgreSQL's jsonb reorders them. */
export function jobKey({ run, task, at }: Job): string {
  return `${run} ${JSON.stringify(task, Object.keys(task).sort())} ${at}`;
}
