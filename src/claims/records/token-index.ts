const FIELDS = 4;
const LOW = 0;
const HIGH = 1;
const NUMBER = 2;
const PREVIOUS = 3;

/**
 * The numbers of the items that hold each token. It keeps a 64-bit hash in place of the token, so an entry takes about
 * 20 bytes, where a `Map` takes over 100 and a look-up in SQLite costs more than comparing the row.
 */
export class TokenIndex {
  private entries = new Int32Array(1024 * FIELDS);
  private size = 0;
  /** For each bucket, 1 more than the position of its last entry. Built when the index is first asked. */
  private buckets: Int32Array | undefined;

  add(token: string, number: number): void {
    if (this.size === this.entries.length) {
      const larger = new Int32Array(this.size * 2);
      larger.set(this.entries);
      this.entries = larger;
    }
    this.entries[this.size + LOW] = hashOf(token, LOW);
    this.entries[this.size + HIGH] = hashOf(token, HIGH);
    this.entries[this.size + NUMBER] = number;
    this.size += FIELDS;
    this.buckets = undefined;
  }

  /** The last `most` numbers that were added with the token, in the order in which they were added. */
  find(token: string, most: number): number[] {
    this.buckets ??= this.chained();
    const { entries, buckets } = this;
    const low = hashOf(token, LOW);
    const high = hashOf(token, HIGH);
    const numbers: number[] = [];
    let at = (buckets[(low >>> 0) % buckets.length] ?? 0) - 1;
    for (; at >= 0 && numbers.length < most; at = (entries[at + PREVIOUS] ?? 0) - 1) {
      if (entries[at + LOW] === low && entries[at + HIGH] === high) numbers.push(entries[at + NUMBER] ?? 0);
    }
    return numbers.reverse();
  }

  private chained(): Int32Array {
    const buckets = new Int32Array(this.size / FIELDS + 1);
    for (let at = 0; at < this.size; at += FIELDS) {
      const bucket = ((this.entries[at + LOW] ?? 0) >>> 0) % buckets.length;
      this.entries[at + PREVIOUS] = buckets[bucket] ?? 0;
      buckets[bucket] = at + 1;
    }
    return buckets;
  }
}

/** One half of the hash. The halves differ in their multiplier. */
function hashOf(token: string, half: number): number {
  const factor = half === LOW ? 0x9e3779b1 : 0x85ebca6b;
  let hash = token.length;
  for (let at = 0; at < token.length; at++) {
    hash = Math.imul(hash ^ token.charCodeAt(at), factor);
    hash ^= hash >>> 15;
  }
  return hash;
}
