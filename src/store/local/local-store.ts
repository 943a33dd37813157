import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../core/errors.ts";
import { Snapshots } from "../snapshots.ts";
import type { Store } from "../store.ts";
import { WorkingCopies } from "../working-copies.ts";
import { createOnce, Keyring } from "./keyring.ts";
import { openSqliteLedger } from "./ledger.ts";
import { localParts, localWholeFiles } from "./snapshots.ts";

export const LEDGER_FILE = "ledger.sqlite";
/**
 * Marks that `prune` deleted snapshots and could not yet record so in the ledger. It is empty, so it fits on a full
 * disk.
 */
export const PRUNE_MARKER_FILE = "prune-unfinished";

/** Opens a home that keeps everything in `folder`. */
export async function openLocalStore(folder: string, signingKey: string | undefined): Promise<Store> {
  const snapshots = new Snapshots(localWholeFiles(folder), localParts(folder), new WorkingCopies(folder));
  const keys = new Keyring(join(folder, "keys"), signingKey);
  const ledger = await openSqliteLedger(join(folder, LEDGER_FILE), () => keys.signingKey());
  let known: Buffer | undefined;
  const secret = (): Buffer => {
    known ??= secretIn(join(folder, "secret"));
    return known;
  };
  return { ledger, snapshots, keys, secret };
}

function secretIn(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
    createOnce(file, randomBytes(32));
    return readFileSync(file);
  }
}
