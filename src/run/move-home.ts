import { isDeepStrictEqual } from "node:util";
import { DonewhenError } from "../core/errors.ts";
import type { PublicKey } from "../core/receipt/index.ts";
import { allStoredTokens, SharedState } from "../sources/index.ts";
import {
  type Attached,
  BEGIN_LOCKED,
  entryReader,
  everyEntry,
  type Home,
  insertEntries,
  type LedgerConnection,
  LedgerDatabase,
  type LedgerReader,
  migratePostgres,
  postgresParts,
  postgresTokenStore,
  snapshotDownloader,
  snapshotNamed,
  uploadSnapshot,
  writeVault,
} from "../store/index.ts";
import { verifyLedger } from "./verify-ledger.ts";

export interface Moved {
  /** How many were copied now. None, where the database had them all. */
  readonly entries: number;
  readonly snapshots: number;
  readonly bytes: number;
  /** The database was given the private key, because the operator supplies none. */
  readonly stores_key: boolean;
}

/** Copies a local home into PostgreSQL: all of it and verified, or nothing. The folder stays as it is. */
export async function moveHome(home: Home, url: string, suppliesKey: boolean): Promise<Moved> {
  const database = await LedgerDatabase.open(url);
  try {
    await migratePostgres(database);
    // Under both locks, so that neither ledger grows meanwhile.
    return await home.ledger.transaction((source) =>
      database.transaction(`${BEGIN_LOCKED}; SET LOCAL idle_in_transaction_session_timeout = 0`, async (session) => {
        const from = await commonEnd(source, entryReader(session));
        const entries = ((await source.last())?.seq ?? 0) - from;
        if (entries === 0) return { entries, snapshots: 0, bytes: 0, stores_key: false };
        const key = home.keys.signingKey();
        const earlier = home.keys.publicKeys();
        await writeVault(session, { secret: home.secret(), key, earlier, isLocked: suppliesKey });
        await insertEntries(session, attachedAfter(source, from));
        await requireIntact(entryReader(session), earlier);
        await copyApiTokens(home, session);
        return { entries, ...(await copySnapshots(home, database, session)), stores_key: !suppliesKey };
      }),
    );
  } finally {
    await database.close();
  }
}

/** The last entry that both have. Each hash covers all before it, so one comparison shows that the rest agree. */
async function commonEnd(source: LedgerReader, target: LedgerReader): Promise<number> {
  const seq = Math.min((await source.last())?.seq ?? 0, (await target.last())?.seq ?? 0);
  const [ours] = await source.scan(seq - 1, 1);
  const [theirs] = await target.scan(seq - 1, 1);
  if (seq === 0 || ours?.hash === theirs?.hash) return seq;
  const message = `The database holds another history: its entry ${seq} is not this ledger's. Two cannot be merged, so nothing was moved. Use an empty database.`;
  throw new DonewhenError("ledger_conflict", message);
}

async function* attachedAfter(source: LedgerReader, seq: number): AsyncGenerator<Attached> {
  for await (const entry of everyEntry(source, seq === 0 ? -Infinity : seq)) {
    yield { entry, attachment: await source.attachment(entry.seq) };
  }
}

async function requireIntact(ledger: LedgerReader, keys: readonly PublicKey[]): Promise<void> {
  const [problem] = (await verifyLedger(ledger, keys)).problems;
  if (problem === undefined) return;
  const message = `Nothing was moved, because the ledger does not verify: ${problem.message}. Restore it from a backup.`;
  throw new DonewhenError("ledger_damaged", message);
}

/** The refresh token in the environment may long since have been used up. */
async function copyApiTokens(home: Home, session: LedgerConnection): Promise<void> {
  const state = new SharedState(home.path);
  try {
    for (const [client, sealed] of allStoredTokens(state)) await postgresTokenStore(session).put(client, sealed);
  } finally {
    state.close();
  }
}

/** Each is read back, and must still have its digest. */
async function copySnapshots(
  { snapshots }: Home,
  database: LedgerDatabase,
  session: LedgerConnection,
): Promise<Pick<Moved, "snapshots" | "bytes">> {
  const stored = await snapshots.list();
  const digests = stored.flatMap(({ name }) => snapshotNamed(name) ?? []);
  const sound = new Set<string>();
  for (const digest of digests) {
    const [damage] = await snapshots.damage(digest, sound);
    if (damage === undefined) continue;
    const message = `Nothing was moved. For one run, ${damage.message}. Restore that file, or prune the runs that \`donewhen ledger verify\` names.`;
    throw new DonewhenError("ledger_damaged", message);
  }
  const parts = postgresParts(database, session);
  async function copies(name: string): Promise<boolean> {
    if (snapshotNamed(name) === name) {
      await uploadSnapshot(session, snapshots.whole.placeOf(name), name);
      return (await snapshotDownloader(session)(name)) === name;
    }
    const piece = await snapshots.parts.read([name]);
    await parts.write(piece);
    return isDeepStrictEqual(await parts.read([name]), piece);
  }
  for (const { name } of stored) {
    if (await copies(name)) continue;
    throw new DonewhenError("ledger_damaged", `Nothing was moved: the database gives ${name} back altered.`);
  }
  return { snapshots: digests.length, bytes: stored.reduce((sum, { bytes }) => sum + bytes, 0) };
}
