import { type OpenedReceipt, openReceipt, type PublicKey } from "../core/receipt/index.ts";
import {
  type Chain,
  type Entry,
  type LedgerProblem,
  type LedgerReader,
  type Snapshots,
  verifyChain,
} from "../store/index.ts";
import { filesOf } from "./prune.ts";
import { keptIn, RECEIPT, storedEnvelope } from "./receipts.ts";

export interface LedgerReport extends Chain {
  readonly intact: boolean;
  /** How many problems the list leaves out. */
  readonly more: number;
}

/** The stored files that an entry refers to. */
interface Need {
  readonly seq: number;
  readonly run: string;
  readonly digests: readonly string[];
}

const MAX_LISTED = 100;

/**
 * A ledger cannot show that its end was cut off. Receipts that were exported earlier can. With
 * `snapshots`, all that the runs still need of those is read too.
 */
export async function verifyLedger(
  ledger: LedgerReader,
  keys: readonly PublicKey[],
  earlierReceipts: readonly unknown[] = [],
  snapshots?: Snapshots,
): Promise<LedgerReport> {
  const witnesses = earlierReceipts.map((envelope) => openReceipt(envelope, keys));
  const needs: Need[] = [];
  const chain = await verifyChain(ledger, keys, (entry) => {
    const digests = snapshots === undefined ? [] : filesOf(entry);
    if (digests.length > 0) needs.push({ seq: entry.seq, run: entry.run, digests });
    return attachmentFault(ledger, entry);
  });
  const damaged = snapshots === undefined ? [] : await snapshotFaults(ledger, snapshots, needs);
  const lost = await Promise.all(witnesses.map((receipt) => lostSince(ledger, receipt)));
  const problems = [...chain.problems, ...lost.filter((problem) => problem !== undefined), ...damaged];
  const more = Math.max(0, problems.length - MAX_LISTED);
  return { intact: problems.length === 0, ...chain, problems: problems.slice(0, MAX_LISTED), more };
}

async function attachmentFault(ledger: LedgerReader, entry: Entry): Promise<LedgerProblem | undefined> {
  if (entry.kind !== RECEIPT || (await storedEnvelope(ledger, keptIn(entry))) !== undefined) return undefined;
  const message = `the receipt in entry ${entry.seq} (of ${entry.run}) is missing or was edited`;
  return { seq: entry.seq, problem: "edited", message };
}

async function snapshotFaults(
  ledger: LedgerReader,
  snapshots: Snapshots,
  needs: readonly Need[],
): Promise<LedgerProblem[]> {
  const problems: LedgerProblem[] = [];
  const sound = new Set<string>();
  for (const { seq, run, digests } of needs) {
    for (const digest of digests.filter((one) => !sound.has(one))) {
      const damage = await snapshots.damage(digest, sound);
      if (damage.length === 0) sound.add(digest);
      // Asked only now, because `prune` may be at work, and it notes a run before it deletes.
      else if (await isPruned(ledger, run)) break;
      for (const { message } of damage) problems.push({ seq, problem: "snapshot", message: `for ${run}, ${message}` });
    }
  }
  return problems;
}

/** A history that cannot be read has been reported already. */
function isPruned(ledger: LedgerReader, run: string): Promise<boolean> {
  return ledger.history(run).then(
    (entries) => entries.some(({ kind }) => kind === "prune"),
    () => false,
  );
}

/** The entry that a receipt is for must still be there, and after it the receipt's own. */
async function lostSince(
  ledger: LedgerReader,
  { predicate, digest }: OpenedReceipt,
): Promise<LedgerProblem | undefined> {
  const { seq, hash } = predicate.ledger;
  const [entry, next] = await ledger.scan(seq - 1, 2);
  const isThere = entry?.seq === seq && entry.hash === hash;
  if (isThere && next?.kind === RECEIPT && next.body.includes(digest)) return undefined;
  const [missing, instead] = isThere ? [seq + 1, next] : [seq, entry];
  const what = instead === undefined ? "the ledger ends before it" : "the ledger has another history there";
  const message = `the receipt of ${predicate.run} shows an entry ${missing}, and ${what}`;
  return { seq: missing, problem: "truncated", message };
}
