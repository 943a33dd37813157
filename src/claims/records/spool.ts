import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Packer, Unpacker } from "./packer.ts";

const HELD_BYTES = 6 * 1024 * 1024;
const READ_AHEAD = 64 * 1024;

/** A list of packed items that moves to a private temporary file as it grows, so that memory does not grow with it. */
export class Spool {
  /** Takes the parts of the next item, until `endItem`. */
  readonly packer = new Packer();
  length = 0;
  /** Where each item starts, and then where the last one ends. */
  private offsets = new Float64Array(1024);
  private flushed = 0;
  private file?: { readonly folder: string; readonly descriptor: number };
  private window = { start: 0, end: 0, bytes: Buffer.allocUnsafe(READ_AHEAD) };
  private lastRead = -1;

  /** Gives the item's index. */
  endItem(): number {
    this.endAt(this.packer.length);
    this.flushIfFull();
    return this.length - 1;
  }

  /** Adds items that were packed elsewhere. */
  append(bytes: Uint8Array, ends: readonly number[]): void {
    for (const end of ends) this.endAt(this.packer.length + end);
    this.packer.append(bytes);
    this.flushIfFull();
  }

  /** Reads one item. The unpacker shares a buffer, so it is valid only until the spool is next used. */
  open(index: number): Unpacker {
    const start = this.offsets[index] ?? 0;
    const end = this.offsets[index + 1] ?? 0;
    if (this.file === undefined || start >= this.flushed) {
      return new Unpacker(this.packer.bytes, start - this.flushed, end - this.flushed);
    }
    const { window } = this;
    if (start < window.start || end > window.end) {
      const size = Math.max(end - start, index === this.lastRead + 1 ? READ_AHEAD : 0);
      if (size > window.bytes.length) window.bytes = Buffer.allocUnsafe(size);
      window.start = start;
      window.end = start + readSync(this.file.descriptor, window.bytes, 0, size, start);
    }
    this.lastRead = index;
    return new Unpacker(window.bytes, start - window.start, end - window.start);
  }

  /** With `get`, for items that are one text each. */
  push(text: string): number {
    this.packer.text(text);
    return this.endItem();
  }

  get(index: number): string {
    return this.open(index).text() ?? "";
  }

  close(): void {
    if (this.file === undefined) return;
    closeSync(this.file.descriptor);
    rmSync(this.file.folder, { recursive: true, force: true });
    this.file = undefined;
  }

  private endAt(end: number): void {
    if (++this.length === this.offsets.length) {
      const larger = new Float64Array(this.length * 2);
      larger.set(this.offsets);
      this.offsets = larger;
    }
    this.offsets[this.length] = this.flushed + end;
  }

  private flushIfFull(): void {
    const { packer } = this;
    if (packer.length < HELD_BYTES) return;
    if (this.file === undefined) {
      const folder = mkdtempSync(join(tmpdir(), "donewhen-spool-"));
      this.file = { folder, descriptor: openSync(join(folder, "spool"), "a+", 0o600) };
      // Where an open file can be unlinked, not even a kill leaves customers' data behind.
      if (process.platform !== "win32") rmSync(folder, { recursive: true });
    }
    writeFileSync(this.file.descriptor, packer.bytes.subarray(0, packer.length));
    this.flushed += packer.length;
    packer.length = 0;
  }
}
