import { Decimal, type Fields, type Value } from "../../core/values/index.ts";

// Each value starts with a count: its size times the number of kinds, plus its kind.
const KIND_BITS = 3;
const KINDS = 1 << KIND_BITS;
const NOTHING = 0;
const LATIN_TEXT = 1;
const WIDE_TEXT = 2;
const DECIMAL = 3;
const LIST = 4;
const FIELDS = 5;
const BOOLEAN = 6;
const TEXTS = 7;
/** Up to this length, a loop copies a text faster than a call into Node. */
const SHORT_TEXT = 32;
const NOT_LATIN = /[\u0100-\uffff]/;

/** Writes values as bytes, for an `Unpacker` to read in the same order. JSON takes several times as long. */
export class Packer {
  bytes = Buffer.allocUnsafeSlow(64 * 1024);
  length = 0;

  /** A whole number from 0 to 2³² - 1, seven bits to a byte. */
  count(count: number): void {
    this.reserve(5);
    let rest = count;
    for (; rest > 127; rest >>>= 7) this.bytes[this.length++] = (rest & 127) | 128;
    this.bytes[this.length++] = rest;
  }

  number(number: number | undefined): void {
    this.value(number !== undefined);
    if (number === undefined) return;
    this.reserve(8);
    this.length = this.bytes.writeDoubleLE(number, this.length);
  }

  text(text: string | undefined): void {
    if (text === undefined) this.count(NOTHING);
    else if (!this.latinText(text, LATIN_TEXT)) {
      // UTF-16, because UTF-8 cannot hold a lone surrogate and JSON can.
      this.count(text.length * KINDS + WIDE_TEXT);
      this.reserve(text.length * 2);
      this.length += this.bytes.write(text, this.length, "utf16le");
    }
  }

  value(value: Value): void {
    if (typeof value === "string") this.text(value);
    else if (value === null) this.count(NOTHING);
    else if (typeof value === "boolean") this.count(Number(value) * KINDS + BOOLEAN);
    else if (value instanceof Decimal) this.latinText(value.text, DECIMAL);
    else if (Array.isArray(value)) this.list(value);
    else {
      const names = Object.keys(value);
      this.count(names.length * KINDS + FIELDS);
      for (const name of names) {
        this.text(name);
        this.value(value[name] ?? null);
      }
    }
  }

  /** Writes a list. One of only texts and nulls, as most rows are, is copied in one piece. */
  list(values: readonly Value[]): void {
    if (values.every((value) => value === null || typeof value === "string")) {
      this.count(values.length * KINDS + TEXTS);
      this.text(values.join(""));
      for (const text of values) this.count(text === null ? NOTHING : text.length + 1);
    } else {
      this.count(values.length * KINDS + LIST);
      for (const value of values) this.value(value);
    }
  }

  /** Adds what another packer wrote. */
  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** False, with nothing written, where a character needs more than a byte. */
  private latinText(text: string, kind: number): boolean {
    const size = text.length;
    if (size > SHORT_TEXT && NOT_LATIN.test(text)) return false;
    const before = this.length;
    this.count(size * KINDS + kind);
    this.reserve(size);
    const { bytes, length } = this;
    let bits = 0;
    if (size > SHORT_TEXT) bytes.write(text, length, "latin1");
    else {
      for (let at = 0; at < size; at++) {
        const code = text.charCodeAt(at);
        bytes[length + at] = code;
        bits |= code;
      }
    }
    this.length = bits > 255 ? before : length + size;
    return bits <= 255;
  }

  private reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.bytes.length * 2, this.length + more));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }
}

export class Unpacker {
  private readonly bytes: Buffer;
  private readonly start: number;
  /** All the bytes as one text, from which each Latin one is cut. */
  private readonly latin: string;
  private at: number;

  constructor(bytes: Buffer, start: number, end: number) {
    this.bytes = bytes;
    this.start = this.at = start;
    this.latin = bytes.toString("latin1", start, end);
  }

  count(): number {
    const byte = this.bytes[this.at++] ?? 0;
    return byte < 128 ? byte : byte - 128 + this.count() * 128;
  }

  number(): number | undefined {
    if (!this.value()) return undefined;
    this.at += 8;
    return this.bytes.readDoubleLE(this.at - 8);
  }

  text(): string | undefined {
    const head = this.count();
    return head === NOTHING ? undefined : this.textAfter(head);
  }

  value(): Value {
    const head = this.count();
    const size = head >>> KIND_BITS;
    switch (head & (KINDS - 1)) {
      case LATIN_TEXT:
      case WIDE_TEXT:
        return this.textAfter(head);
      case DECIMAL:
        return Decimal.parse(this.latinText(size)) ?? null;
      case LIST:
        return this.list(size);
      case TEXTS:
        return this.texts(size);
      case FIELDS:
        return this.fields(size);
      default:
        return head === NOTHING ? null : size === 1;
    }
  }

  private textAfter(head: number): string {
    const size = head >>> KIND_BITS;
    if ((head & (KINDS - 1)) === LATIN_TEXT) return this.latinText(size);
    this.at += size * 2;
    return this.bytes.toString("utf16le", this.at - size * 2, this.at);
  }

  private latinText(size: number): string {
    const from = this.at - this.start;
    this.at += size;
    return this.latin.slice(from, from + size);
  }

  private list(size: number): Value[] {
    const values = new Array<Value>(size);
    for (let index = 0; index < size; index++) values[index] = this.value();
    return values;
  }

  private texts(size: number): Value[] {
    const joined = this.text() ?? "";
    const texts = new Array<Value>(size);
    for (let index = 0, from = 0; index < size; index++) {
      const length = this.count() - 1;
      texts[index] = length < 0 ? null : joined.slice(from, from + length);
      from += Math.max(length, 0);
    }
    return texts;
  }

  private fields(size: number): Fields {
    let fields: Fields = {};
    for (let index = 0; index < size; index++) {
      const name = this.text() ?? "";
      // Assigning to this name would set the prototype.
      if (name === "__proto__") fields = { ...fields, [name]: this.value() };
      else fields[name] = this.value();
    }
    return fields;
  }
}
