import type { EventEmitter } from "node:events";
import type { LimitFunction } from "p-limit";
import type { Logger } from "pino";
import type { SourceGuard } from "../../observe/index.ts";
import type { Home } from "../../store/index.ts";
import type { ContractStore } from "./contract-store.ts";
import type { Metrics } from "./metrics.ts";
import type { Queue } from "./queue/queue.ts";
import type { SliceIndex } from "./slice-index.ts";

/** What routes and workers share. Only the ledger is state: all the rest can be rebuilt from it. */
export interface Service {
  readonly home: Home;
  readonly settings: Settings;
  readonly queue: Queue;
  readonly contracts: ContractStore;
  readonly slices: SliceIndex;
  readonly guard: SourceGuard;
  /** Holds the reads for turns to `concurrency` at once. */
  readonly turnSlots: LimitFunction;
  /** Emits a run's id when it may have a new verdict. */
  readonly changes: EventEmitter;
  readonly log: Logger;
  readonly metrics: Metrics;
  /** Aborts when the process begins to shut down. */
  readonly stopping: AbortSignal;
}

/** What the operator lets contracts reach. */
export interface AccessRules {
  /** Where relative paths start. */
  readonly workspace: string;
  readonly allowEnv: readonly string[];
  readonly allowPaths: readonly string[];
  readonly allowHosts: readonly string[];
}

export interface Settings extends AccessRules {
  /** How many runs one process reads at once. */
  readonly concurrency: number;
  /** Requests a second, for each token. */
  readonly rate: number;
  /** In bytes. */
  readonly maxBody: number;
  /** How long snapshots are kept, in milliseconds. Undefined keeps them for ever. */
  readonly retain?: number;
  readonly logLevel: string;
}

export function defaultSettings(): Settings {
  return {
    workspace: process.cwd(),
    allowEnv: [],
    allowPaths: [],
    allowHosts: [],
    concurrency: 16,
    rate: 500,
    maxBody: 2 ** 20,
    retain: 30 * 86_400_000,
    logLevel: "info",
  };
}
