import { createHash } from "node:crypto";
import { TextDecoder } from "node:util";
import { markedEncoding } from "../../values/marked-encoding.ts";
import { unread } from "../../values/unread.ts";
import type { Value } from "../../values/value.ts";

const LARGEST_TEXT = 16 * 1024 * 1024;

/** Takes a file's bytes piece by piece, so that its size, hash and text all describe the same read. */
export class FileContent {
  size = 0;
  private readonly hash = createHash("sha256");
  private encoding: string | undefined;
  private pieces: Buffer[] | "binary" = [];

  add(bytes: Buffer): void {
    this.encoding ??= markedEncoding(bytes) ?? "utf-8";
    this.size += bytes.length;
    this.hash.update(bytes);
    if (this.encoding === "utf-8" && bytes.includes(0)) this.pieces = "binary";
    if (this.pieces !== "binary" && this.size <= LARGEST_TEXT) this.pieces.push(Buffer.from(bytes));
  }

  end(): { sha256: string; text: Value } {
    return { sha256: this.hash.digest("hex"), text: this.text() };
  }

  private text(): Value {
    if (this.pieces === "binary") return null;
    if (this.size > LARGEST_TEXT) return unread("the file is larger than 16 MB");
    const bytes = Buffer.concat(this.pieces);
    try {
      return new TextDecoder(this.encoding, { fatal: true }).decode(bytes);
    } catch {
      // Text in an older encoding must still be searched: a stray accent cannot be a place to hide a word.
      return this.encoding === "utf-8" ? bytes.toString("latin1") : null;
    }
  }
}
