import type { Duplex } from "node:stream";
import type { Contract, RunValues, Source } from "../core/contract/index.ts";
import type { TokenStore } from "../sources/index.ts";

export interface Progress {
  readonly record: string;
  readonly rows: number;
  /** From 0 to 1, where it can be estimated. */
  readonly share?: number;
}

/** What every read of a run's sources needs. */
export interface RunContext extends RunValues {
  readonly contract: Contract;
  readonly workspace: string;
  /** Where commands see the workspace, if not at its own path. */
  readonly mountedAt?: string;
  /** Set where a git worktree is judged in place `of` the sealed workspace. `workspace` is then a join of the two. */
  readonly worktree?: { readonly path: string; readonly of: string };
  readonly home: string;
  readonly tokenStore?: TokenStore;
  /** Absent while sealing. */
  readonly sealedAt?: string;
  /** By source: where its journal stood at the seal. */
  readonly marks?: Readonly<Record<string, string>>;
  /** Whether another run of the home was over at a time. */
  readonly hadEnded?: (run: string, time: number) => Promise<boolean>;
  /** What a query's clock shows: the time of the claim. Default: the time of the read. */
  readonly now?: string;
  /** The salt of redacted fields. */
  salt(): Uint8Array;
  readonly onProgress?: (progress: Progress) => void;
  readonly guard?: SourceGuard;
  /** Makes a connection from inside the run's machine. */
  readonly connect?: (host: string, port: number) => Promise<Duplex>;
}

/** Runs before each read and throws to refuse it. A service uses it to limit what a contract may reach. */
export type SourceGuard = (source: Source, context: RunContext) => Promise<void>;
