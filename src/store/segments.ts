import { closeSync, constants, fstatSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { promisify } from "node:util";
import { deflateRaw, deflateRawSync, inflateRaw, inflateRawSync } from "node:zlib";
import { damageOf, hashOfBytes, listName, newestName, type Parts, partName, SnapshotDamaged } from "./parts.ts";

// A stored format: a large file as a list of segments. Each is one compressed part, its base, and at most one more,
// a patch with the pages that differ from the base. So restoring reads two parts a segment, whatever came before.
const FORMAT_VERSION = 1;
const PAGE_BYTES = 4096;
const PAGES = 64;
const SEGMENT_BYTES = PAGES * PAGE_BYTES;
// Each patch repeats the pages of the one before, so past this a new base is cheaper.
const MOST_PATCHED = PAGES / 4;
const SEGMENTS_AT_ONCE = 16;
const FAST = { level: 1, chunkSize: SEGMENT_BYTES };

/** Its own hash is the snapshot's digest, so the seal vouches for the list, and the list for every byte. */
export interface SegmentList {
  readonly version: number;
  readonly series: string;
  /** The day since which its bases may have been handed down. */
  readonly since: string;
  readonly bytes: number;
  readonly segments: readonly Segment[];
}

/** The hashes of its content and of its parts. */
type Segment = readonly [content: string, base: string, patch?: string];

/** Stores what `file` does not share with an earlier snapshot, and gives its digest. Its list is written last. */
export async function storeSegments(
  parts: Parts,
  file: string,
  series: string,
  earlier?: SegmentList,
): Promise<{ digest: string; list: SegmentList }> {
  // A new run must not inherit damage, so what it would share is read back.
  const found = await parts.hashes(earlier === undefined ? [] : partsOf(earlier));
  const isSound = (segment: Segment): boolean =>
    partsOfSegment(segment).every((name) => damageOf(parts, name, found.get(name)) === undefined);
  const shared = earlier?.segments.map((segment) => (isSound(segment) ? segment : undefined)) ?? [];
  const descriptor = openSync(file, "r");
  try {
    const bytes = fstatSync(descriptor).size;
    const segments: Segment[] = [];
    const buffer = Buffer.allocUnsafe(SEGMENT_BYTES);
    const changed: number[] = [];
    for (let index = 0; index * SEGMENT_BYTES < bytes; index++) {
      const old = shared[index];
      if (old !== undefined && old[0] === hashOfBytes(readSegment(descriptor, index, buffer))) segments[index] = old;
      else changed.push(index);
    }
    for (const batch of batchesOf(changed)) {
      const bases = await parts.read(batch.flatMap((index) => partsOfSegment(shared[index]).slice(0, 1)));
      const added = new Map<string, Buffer>();
      const encoding = batch.map(async (index) => {
        const [base = ""] = partsOfSegment(shared[index]);
        segments[index] = await encode(readSegment(descriptor, index), bases.get(base), added);
      });
      await Promise.all(encoding);
      await parts.write(added);
    }
    const since = earlier?.since ?? new Date().toISOString().slice(0, 10);
    const list = { version: FORMAT_VERSION, series, since, bytes, segments };
    const stored = deflateRawSync(JSON.stringify(list));
    const digest = hashOfBytes(stored);
    await parts.write(new Map([[listName(digest), stored]]));
    await parts.write(new Map([[newestName(series), Buffer.from(digest)]]));
    return { digest, list };
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Makes `file` the snapshot of this list, whatever it holds, and also if it does not exist. Every segment is hashed,
 * and only those that differ are fetched.
 */
export async function restoreSegments(parts: Parts, { bytes, segments }: SegmentList, file: string): Promise<void> {
  const descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600);
  try {
    ftruncateSync(descriptor, Math.min(bytes, fstatSync(descriptor).size));
    const buffer = Buffer.allocUnsafe(SEGMENT_BYTES);
    const differing = [...segments.entries()].filter(
      ([index, [content]]) => content !== hashOfBytes(readSegment(descriptor, index, buffer)),
    );
    for (const batch of batchesOf(differing)) {
      const stored = await parts.read(batch.flatMap(([, segment]) => partsOfSegment(segment)));
      const decoding = batch.map(async ([index, segment]) => {
        const length = Math.min(SEGMENT_BYTES, bytes - index * SEGMENT_BYTES);
        return { at: index * SEGMENT_BYTES, content: await decode(parts, segment, stored, length) };
      });
      for (const { at, content } of await Promise.all(decoding)) {
        for (let done = 0; done < content.length; ) {
          done += writeSync(descriptor, content, done, content.length - done, at + done);
        }
      }
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined where no list has this digest. */
export async function readList(parts: Parts, digest: string): Promise<SegmentList | undefined> {
  const name = listName(digest);
  const stored = (await parts.read([name])).get(name);
  if (stored === undefined) return undefined;
  if (hashOfBytes(stored) !== digest) throw new SnapshotDamaged("altered", parts.placeOf(name));
  const list: SegmentList = JSON.parse(inflateRawSync(stored).toString());
  if (list.version !== FORMAT_VERSION) throw new Error(`its list has format ${list.version}: upgrade donewhen`);
  return list;
}

export function partsOf({ segments }: SegmentList): string[] {
  return [...new Set(segments.flatMap(partsOfSegment))];
}

function partsOfSegment(segment: Segment | undefined): string[] {
  return segment?.slice(1).flatMap((part) => (part === undefined ? [] : partName(part))) ?? [];
}

/** Puts the new part in `added`: a patch where few pages differ from `storedBase`, and otherwise a base. */
async function encode(content: Buffer, storedBase: Buffer | undefined, added: Map<string, Buffer>): Promise<Segment> {
  const add = async (bytes: Buffer): Promise<string> => {
    const deflated = await promisify(deflateRaw)(bytes, FAST);
    const digest = hashOfBytes(deflated);
    added.set(partName(digest), deflated);
    return digest;
  };
  const patch = storedBase && patchOf(content, await inflate(storedBase));
  if (storedBase && patch) return [hashOfBytes(content), hashOfBytes(storedBase), await add(patch)];
  return [hashOfBytes(content), await add(content)];
}

/** A byte for each page, which is 1 if it differs, and then those pages. Undefined if there are too many. */
function patchOf(content: Buffer, base: Buffer): Buffer | undefined {
  const differs = Array.from({ length: PAGES }, (_, page) => !pageOf(content, page).equals(pageOf(base, page)));
  const pages = differs.flatMap((isChanged, page) => (isChanged ? [pageOf(content, page)] : []));
  return pages.length > MOST_PATCHED ? undefined : Buffer.concat([Buffer.from(differs.map(Number)), ...pages]);
}

async function decode(parts: Parts, segment: Segment, stored: Map<string, Buffer>, length: number): Promise<Buffer> {
  const names = partsOfSegment(segment);
  const inflating = names.map(async (name) => {
    const part = stored.get(name);
    const damage = damageOf(parts, name, part && hashOfBytes(part));
    return part === undefined || damage !== undefined ? Promise.reject(damage) : inflate(part);
  });
  const [base = Buffer.of(), patch] = await Promise.all(inflating);
  const content = Buffer.concat([base], length);
  let next = 0;
  for (const [page, differs] of patch?.subarray(0, PAGES).entries() ?? []) {
    if (differs && patch) pageOf(patch.subarray(PAGES), next++).copy(pageOf(content, page));
  }
  if (hashOfBytes(content) === segment[0]) return content;
  throw new SnapshotDamaged("altered", names.map((name) => parts.placeOf(name)).join(" or "));
}

function inflate(part: Buffer): Promise<Buffer> {
  return promisify(inflateRaw)(part, { chunkSize: SEGMENT_BYTES });
}

function pageOf(bytes: Buffer, page: number): Buffer {
  return bytes.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
}

function readSegment(descriptor: number, index: number, buffer = Buffer.allocUnsafe(SEGMENT_BYTES)): Buffer {
  return buffer.subarray(0, readSync(descriptor, buffer, 0, SEGMENT_BYTES, index * SEGMENT_BYTES));
}

function* batchesOf<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let from = 0; from < items.length; from += SEGMENTS_AT_ONCE) yield items.slice(from, from + SEGMENTS_AT_ONCE);
}
