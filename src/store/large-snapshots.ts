import { rmSync } from "node:fs";
import { join } from "node:path";
import { DonewhenError, messageOf, systemCodeOf } from "../core/errors.ts";
import type { LedgerWriter } from "./ledger.ts";
import { isDiskFull } from "./local/ledger.ts";
import { damageOf, listName, newestName, type Parts, SnapshotDamaged } from "./parts.ts";
import { partsOf, readList, restoreSegments, type SegmentList, storeSegments } from "./segments.ts";
import type { WorkingCopies } from "./working-copies.ts";

// A base keeps the old values of the pages that were patched. Starting afresh lets `prune` delete those in the end.
const SHARED_FOR = 30 * 24 * 3_600_000;

/** A finished file that a seal wants kept. */
export interface NewSnapshot {
  readonly file: string;
  /** A SHA-256 that is the same for snapshots that are likely to be alike, such as those of one database. */
  series(): string;
  /**
   * Edits an earlier snapshot of the series to say what `file` says, so that the two share most of their pages. False
   * where `file` is better kept as it is.
   */
  rewrite?(earlierFile: string): boolean;
}

/** Ends the storing of a snapshot, under the ledger's lock, and gives its digest. */
export type KeepSnapshot = (ledger: LedgerWriter) => Promise<string>;

/** What one scratch folder has borrowed. */
interface Loan {
  /** By digest. */
  readonly restored: Map<string, Promise<string | undefined>>;
  /** By series, the file that becomes its working copy. */
  readonly copies: Map<string, string>;
}

/** Snapshots that are stored as what differs from the one before them in their series. */
export class LargeSnapshots {
  private readonly parts: Parts;
  private readonly copies: WorkingCopies;
  private readonly loans = new Map<string, Loan>();
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(parts: Parts, copies: WorkingCopies) {
    this.parts = parts;
    this.copies = copies;
  }

  async prepare(snapshot: NewSnapshot, scratch: string): Promise<KeepSnapshot> {
    const series = snapshot.series();
    const { file, digest, list } = await this.inTurn(series, async (parts) => {
      const earlier = await newestOf(parts, series).catch(unlessDamaged);
      const rewritten = earlier && (await this.rewritten(parts, earlier, snapshot).catch(unlessDamaged));
      const file = rewritten ?? snapshot.file;
      return { file, ...(await storeSegments(parts, file, series, earlier)) };
    }).catch(explainFullDisk);
    this.loanOf(scratch).copies.set(series, file);
    return async (ledger) => {
      const parts = this.parts.under(ledger);
      if (await parts.hasAll([listName(digest), ...partsOf(list)])) return digest;
      // `prune` has deleted some, since no entry referred to them yet.
      return (await storeSegments(parts, file, series)).digest;
    };
  }

  /** The snapshot as a verified file in `scratch`, or nothing where no list has this digest. */
  restore(digest: string, scratch: string): Promise<string | undefined> {
    const { restored, copies } = this.loanOf(scratch);
    const restoring = async (): Promise<string | undefined> => {
      const list = await readList(this.parts, digest);
      if (list === undefined) return undefined;
      const file = join(scratch, `${digest}.sqlite`);
      this.copies.take(list.series, file);
      copies.set(list.series, file);
      await restoreSegments(this.parts, list, file);
      return file;
    };
    const file = restored.get(digest) ?? restoring();
    restored.set(digest, file);
    return file;
  }

  release(scratch: string): void {
    for (const [series, file] of this.loans.get(scratch)?.copies ?? []) this.copies.putBack(series, file);
    this.loans.delete(scratch);
  }

  /** Undefined where no list has this digest. */
  async damage(digest: string, sound: Set<string>): Promise<SnapshotDamaged[] | undefined> {
    try {
      const list = await readList(this.parts, digest);
      if (list === undefined) return undefined;
      const unread = partsOf(list).filter((name) => !sound.has(name));
      const found = await this.parts.hashes(unread);
      return unread.flatMap((name) => {
        const damage = damageOf(this.parts, name, found.get(name));
        if (damage === undefined) sound.add(name);
        return damage ?? [];
      });
    } catch (error) {
      if (error instanceof SnapshotDamaged) return [error];
      throw error;
    }
  }

  async piecesOf(digest: string, ledger?: LedgerWriter): Promise<string[] | undefined> {
    const parts = ledger === undefined ? this.parts : this.parts.under(ledger);
    const names = (list?: SegmentList) => (list ? [newestName(list.series), ...partsOf(list)] : []);
    return readList(parts, digest).then(names, unlessDamaged);
  }

  private async rewritten(parts: Parts, earlier: SegmentList, snapshot: NewSnapshot): Promise<string | undefined> {
    if (snapshot.rewrite === undefined) return undefined;
    const file = `${snapshot.file}.rewritten`;
    this.copies.take(earlier.series, file);
    await restoreSegments(parts, earlier, file);
    if (snapshot.rewrite(file)) return file;
    rmSync(file);
    return undefined;
  }

  /** Seals of this process wait here first, where waiting holds no connection to the database. */
  private inTurn<T>(series: string, work: (parts: Parts) => Promise<T>): Promise<T> {
    const turn = this.lastTurn.then(() => this.parts.inTurn(series, work));
    this.lastTurn = turn.catch(() => undefined);
    return turn;
  }

  private loanOf(scratch: string): Loan {
    const loan = this.loans.get(scratch) ?? { restored: new Map(), copies: new Map() };
    this.loans.set(scratch, loan);
    return loan;
  }
}

async function newestOf(parts: Parts, series: string): Promise<SegmentList | undefined> {
  const digest = (await parts.read([newestName(series)])).get(newestName(series))?.toString() ?? "";
  const list = /^[0-9a-f]{64}$/.test(digest) ? await readList(parts, digest) : undefined;
  return list?.series === series && Date.now() - Date.parse(list.since) < SHARED_FOR ? list : undefined;
}

function explainFullDisk(error: unknown): never {
  if (systemCodeOf(error) !== "ENOSPC" && !isDiskFull(error)) throw error;
  const message = `A snapshot cannot be stored: ${messageOf(error)}. If the disk is full, \`donewhen prune\` makes room.`;
  throw new DonewhenError("home_unusable", message);
}

function unlessDamaged(error: unknown): undefined {
  if (error instanceof SnapshotDamaged) return undefined;
  throw error;
}
