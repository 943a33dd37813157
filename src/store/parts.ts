import { hash } from "node:crypto";
import type { LedgerWriter } from "./ledger.ts";

/**
 * Where the pieces of large snapshots are kept. `HASH.list` and `HASH.part` are named by the SHA-256 of their bytes and
 * never change. `SERIES.newest` holds the digest of a series' last snapshot, and is only a hint.
 */
export interface Parts {
  /** For a message: where this one is kept. */
  placeOf(name: string): string;
  /** Leaves out those that are missing. */
  read(names: readonly string[]): Promise<Map<string, Buffer>>;
  /** The SHA-256 of each one's bytes as they are now. Leaves out those that are missing. */
  hashes(names: readonly string[]): Promise<Map<string, string>>;
  hasAll(names: readonly string[]): Promise<boolean>;
  /** Each is written whole or not at all, and replaces a damaged one. */
  write(parts: ReadonlyMap<string, Buffer>): Promise<void>;
  list(): Promise<Stored[]>;
  remove(names: readonly string[]): Promise<void>;
  /** The same parts, for work under the ledger's lock. */
  under(ledger: LedgerWriter): Parts;
  /** Runs `work` while no other process adds to the series. That saves room, and nothing else depends on it. */
  inTurn<T>(series: string, work: (parts: Parts) => Promise<T>): Promise<T>;
}

/** A whole snapshot, whose name is its digest, or a piece. */
export interface Stored {
  readonly name: string;
  readonly bytes: number;
}

/** A stored snapshot, or a piece of one, is missing or is not as it was written. */
export class SnapshotDamaged extends Error {
  constructor(how: "missing" | "altered", place: string) {
    super(`its snapshot from the seal ${how === "missing" ? "is missing" : "has been altered"}: ${place}`);
  }
}

export function listName(digest: string): string {
  return `${digest}.list`;
}

export function partName(digest: string): string {
  return `${digest}.part`;
}

export function newestName(series: string): string {
  return `${series}.newest`;
}

/** The digest of the snapshot that has this name, whole or as a list. Undefined for any other piece. */
export function snapshotNamed(name: string): string | undefined {
  return /^([0-9a-f]{64})(?:\.list)?$/.exec(name)?.[1];
}

/** What is wrong with a piece whose bytes have the hash `found`, if anything is. */
export function damageOf(parts: Parts, name: string, found: string | undefined): SnapshotDamaged | undefined {
  if (found === name.split(".")[0]) return undefined;
  return new SnapshotDamaged(found === undefined ? "missing" : "altered", parts.placeOf(name));
}

export function hashOfBytes(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}
