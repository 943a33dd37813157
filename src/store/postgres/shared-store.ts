import { join } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import type { SigningKey } from "../../core/receipt/index.ts";
import { Snapshots } from "../snapshots.ts";
import type { Keys, Store } from "../store.ts";
import { suppliedKey } from "../supplied-key.ts";
import { cacheBytes, WorkingCopies } from "../working-copies.ts";
import { BEGIN_LOCKED, LedgerDatabase } from "./database.ts";
import { entryReader } from "./entry-table.ts";
import { postgresLedger } from "./ledger.ts";
import { migratePostgres } from "./migrations.ts";
import { postgresParts } from "./parts.ts";
import { postgresWholeFiles, SnapshotCache } from "./snapshots.ts";
import { postgresTokenStore } from "./token-store.ts";
import { newVault, openVault, publicKeysIn, readVault, type Vault, type VaultRow, writeVault } from "./vault.ts";

/** Everything is in PostgreSQL. `folder` holds only a cache. */
export async function openSharedStore(folder: string, signingKey: string | undefined, url: string): Promise<Store> {
  const supplied = suppliedKey(signingKey)?.read();
  const cache = new SnapshotCache(join(folder, "cache"), cacheBytes());
  const database = await LedgerDatabase.open(url);
  try {
    await migratePostgres(database);
    const row = await agreedVault(database, supplied);
    const { keys, secret } = sharedKeys(database, row, supplied);
    const ledger = postgresLedger(database, keys.signingKey, row.identity);
    return {
      ledger,
      snapshots: new Snapshots(postgresWholeFiles(database, cache), postgresParts(database), new WorkingCopies(folder)),
      tokenStore: postgresTokenStore(database),
      keys,
      secret,
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}

/**
 * Reads the vault, which the first process creates. While the ledger is empty, a process with a supplied key may
 * replace a vault that was made without one.
 */
async function agreedVault(database: LedgerDatabase, supplied: SigningKey | undefined): Promise<VaultRow> {
  const fits = (row: VaultRow): boolean => row.is_locked || supplied === undefined;
  const found = await readVault(database);
  if (found !== undefined && fits(found)) return found;
  return database.transaction(BEGIN_LOCKED, async (session) => {
    const row = await readVault(session);
    const isEmpty = (await entryReader(session).scan(-Infinity, 1)).length === 0;
    if (row !== undefined && (fits(row) || !isEmpty)) return row;
    if (isEmpty) return writeVault(session, newVault(supplied));
    throw new DonewhenError("ledger_damaged", "The table donewhen.vault has lost its row. Restore it from a backup.");
  });
}

/** Without the operator's key, the ledger can still be read and verified. */
function sharedKeys(
  database: LedgerDatabase,
  row: VaultRow,
  supplied: SigningKey | undefined,
): Pick<Store, "keys" | "secret"> {
  let opened = row.is_locked && supplied === undefined ? undefined : openVault(row, supplied);
  const vault = (): Vault => opened ?? openVault(row, supplied);
  const keys: Keys = {
    isNew: false,
    signingKey: () => vault().key,
    currentKey: () => keys.publicKeys()[0] ?? vault().key.publicKey,
    publicKeys: () => (opened === undefined ? publicKeysIn(row) : [opened.key.publicKey, ...opened.earlier]),
    async rotate(to) {
      if (to === undefined && row.is_locked) {
        throw new DonewhenError("usage", "This database's key is yours to supply. Name the new one with --to FILE.");
      }
      opened = await database.transaction(BEGIN_LOCKED, async (session) => {
        const { secret, key, earlier } = openVault((await readVault(session)) ?? row, supplied);
        const rotated = { ...newVault(to), secret, earlier: [key.publicKey, ...earlier] };
        return openVault(await writeVault(session, rotated), to);
      });
    },
  };
  return { keys, secret: () => vault().secret };
}
