import { createHash, hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import type { LedgerWriter } from "./ledger.ts";
import type { Stored } from "./parts.ts";

/** Files that are kept as they are, by their hash: small snapshots, all that version 0.1.0 sealed, and conversations. */
export interface WholeFiles {
  /** For a message: where this one is kept. */
  placeOf(digest: string): string;
  /** Does the slow part of storing a finished file, and gives the digest to keep it under. */
  prepare(file: string): Promise<string>;
  /** Moves a prepared file into the store. */
  keep(file: string, digest: string, ledger: LedgerWriter): Promise<void>;
  /** The path of a snapshot on this machine, or nothing if it is missing. Throws if it does not match its digest. */
  verified(digest: string): Promise<string | undefined>;
  /** The hash of the stored snapshot as it is now, whatever a cache holds. Undefined if it is missing. */
  storedHash(digest: string): Promise<string | undefined>;
  list(): Promise<Stored[]>;
  remove(digests: readonly string[], ledger: LedgerWriter): Promise<void>;
}

/** Up to this size, a trip through the thread pool costs more than the work. */
export const SMALL_BYTES = 2 ** 17;

export async function digestOf(file: string): Promise<string> {
  if (statSync(file).size <= SMALL_BYTES) return hash("sha256", readFileSync(file));
  const sum = createHash("sha256");
  const buffer = Buffer.allocUnsafe(2 ** 20);
  const handle = await open(file);
  try {
    for (;;) {
      const { bytesRead } = await handle.read(buffer);
      if (bytesRead === 0) return sum.digest("hex");
      sum.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await handle.close();
  }
}
