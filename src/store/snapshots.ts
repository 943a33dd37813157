import { statSync } from "node:fs";
import type { KeepSnapshot, LargeSnapshots, NewSnapshot } from "./large-snapshots.ts";
import type { LedgerWriter } from "./ledger.ts";
import { listName, type Parts, SnapshotDamaged, type Stored } from "./parts.ts";
import type { WholeFiles } from "./whole-files.ts";
import type { WorkingCopies } from "./working-copies.ts";

/** Up to this size a file is kept whole, because sharing would cost more time than the room is worth. */
const WHOLE_UP_TO = 2 ** 19;

/**
 * The snapshots of seals, by their digests. They are kept and removed under the ledger's lock. Each `scratch` is a
 * folder that `Home.withScratch` gave.
 */
export class Snapshots {
  readonly whole: WholeFiles;
  readonly parts: Parts;
  readonly copies: WorkingCopies;
  private loaded: LargeSnapshots | undefined;

  constructor(whole: WholeFiles, parts: Parts, copies: WorkingCopies) {
    this.whole = whole;
    this.parts = parts;
    this.copies = copies;
  }

  /** Does the slow part of storing a file, which needs no lock on the ledger. */
  async prepare(snapshot: NewSnapshot, scratch: string): Promise<KeepSnapshot> {
    const { file } = snapshot;
    if (statSync(file).size > WHOLE_UP_TO) return (await this.large()).prepare(snapshot, scratch);
    const digest = await this.whole.prepare(file);
    return (ledger) => this.whole.keep(file, digest, ledger).then(() => digest);
  }

  /** The path of a snapshot, good for as long as `scratch`. Throws if it is missing or does not match its digest. */
  async verified(digest: string, scratch: string): Promise<string> {
    const file = (await this.whole.verified(digest)) ?? (await (await this.large()).restore(digest, scratch));
    if (file === undefined) throw this.missing(digest);
    return file;
  }

  /** Takes back the working copies in a scratch folder that is about to go. */
  release(scratch: string): void {
    this.loaded?.release(scratch);
  }

  /** What is wrong with a snapshot as it is stored. `sound` has the pieces that were read already, and gains these. */
  async damage(digest: string, sound: Set<string>): Promise<SnapshotDamaged[]> {
    const found = await this.whole.storedHash(digest);
    if (found !== undefined)
      return found === digest ? [] : [new SnapshotDamaged("altered", this.whole.placeOf(digest))];
    return (await (await this.large()).damage(digest, sound)) ?? [this.missing(digest)];
  }

  /** The names of the pieces that a snapshot needs. Undefined where its list is damaged, so that it may need any. */
  async piecesOf(digest: string, ledger?: LedgerWriter): Promise<string[] | undefined> {
    return (await this.large()).piecesOf(digest, ledger);
  }

  /** Snapshots come before the parts, so that removing in this order never leaves half of one. */
  async list(): Promise<Stored[]> {
    const pieces = await this.parts.list();
    const isList = ({ name }: Stored): number => Number(name.endsWith(listName("")));
    return [...(await this.whole.list()), ...pieces.sort((a, b) => isList(b) - isList(a))];
  }

  async remove(names: readonly string[], ledger: LedgerWriter): Promise<void> {
    const isPiece = (name: string): boolean => name.includes(".");
    await this.whole.remove(
      names.filter((name) => !isPiece(name)),
      ledger,
    );
    await this.parts.under(ledger).remove(names.filter(isPiece));
  }

  /** Nothing tells whether it was whole or a list. */
  private missing(digest: string): SnapshotDamaged {
    return new SnapshotDamaged("missing", `${this.whole.placeOf(digest)} or ${this.parts.placeOf(listName(digest))}`);
  }

  /** Loaded when first needed, so that a small check does not load zlib. */
  private async large(): Promise<LargeSnapshots> {
    const { LargeSnapshots } = await import("./large-snapshots.ts");
    this.loaded ??= new LargeSnapshots(this.parts, this.copies);
    return this.loaded;
  }
}
