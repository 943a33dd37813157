import { createRequire } from "node:module";
import type * as Encodings from "@exodus/bytes/encoding.js";

/** Bytes that are not text in their encoding. The caller adds the place, and the setting if it has one. */
export class EncodingFault extends Error {
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

/** Takes the chunks of a text in order, then `undefined` for its end. */
export type Decoder = (bytes: Uint8Array | undefined) => string;

// UTF-16 and UTF-32 would otherwise pass for UTF-8 with zeros between the letters.
const ZEROS_IN_FIRST_LINE = /^\0*[^\0\n]{1,64}\n?\0/;

/** Bytes as text: by their byte order mark, else in the stated encoding, else as UTF-8. Throws an `EncodingFault`. */
export function decodeText(bytes: Uint8Array, stated?: string): string {
  const decode = textDecoder(stated);
  return decode(bytes) + decode(undefined);
}

/** The same for text that comes in chunks. */
export function textDecoder(stated = "utf-8"): Decoder {
  let decoder: ReturnType<typeof decoderOf> | undefined;
  let line = 1;
  return (bytes) => {
    const isFirst = decoder === undefined;
    decoder ??= decoderOf((bytes && markedEncoding(bytes)) ?? stated, true);
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // A later chunk may begin inside a character, which is not the fault.
      const fault = isFirst ? "\ufffd" : /(?<=[^\ufffd])\ufffd/;
      const [before = ""] = decoderOf(decoder.encoding, false).decode(bytes).split(fault, 1);
      throw new EncodingFault(`this is not ${decoder.encoding.toUpperCase()} text`, line + linesIn(before));
    }
    if (isFirst && ZEROS_IN_FIRST_LINE.test(text)) {
      throw new EncodingFault("this text has zero bytes, as UTF-16 without a byte order mark does", 1);
    }
    line += linesIn(text);
    return text;
  };
}

export function markedEncoding([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : undefined;
}

/** Whether a name is one of the Encoding Standard's, which are those that browsers know. */
export function isEncoding(name: string): boolean {
  try {
    decoderOf(name, true);
    return true;
  } catch {
    return false;
  }
}

/** Node's own decoder misreads windows-1252, EUC-KR and Big5. For Unicode it is right. */
function decoderOf(name: string, fatal: boolean): InstanceType<typeof TextDecoder> {
  try {
    return new (name.startsWith("utf-") ? TextDecoder : olderEncodings().TextDecoder)(name, { fatal });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new EncodingFault(`the encoding "${name}" is not known`, 1);
  }
}

/**
 * Node's own decoder misreads several older encodings. Loading this package takes longer than starting Node, so text in
 * Unicode does without it.
 */
function olderEncodings(): typeof Encodings {
  return createRequire(import.meta.url)("@exodus/bytes/encoding.js");
}

function linesIn(text: string): number {
  return countLineEnds(text) || countLineEnds(text.slice(0, -1), "\r");
}

export function countLineEnds(text: string, end = "\n"): number {
  let count = 0;
  for (let at = text.indexOf(end); at !== -1; at = text.indexOf(end, at + 1)) count++;
  return count;
}
