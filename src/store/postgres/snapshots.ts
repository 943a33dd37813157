import { createHash, randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deflateRaw, deflateRawSync, inflateRawSync } from "node:zlib";
import { SnapshotDamaged } from "../parts.ts";
import { digestOf, SMALL_BYTES, type WholeFiles } from "../whole-files.ts";
import { cachedFiles, LONGEST_CACHED } from "../working-copies.ts";
import type { LedgerConnection, LedgerDatabase } from "./database.ts";
import { readTogether } from "./entry-table.ts";
import { sessionOf } from "./parts.ts";

const PART_BYTES = 2 ** 20;

const FAST = { level: 1 };
const FIRST_PART = `WITH added AS (INSERT INTO donewhen.snapshots VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING digest)
  INSERT INTO donewhen.snapshot_parts SELECT digest, 0, $3 FROM added RETURNING part`;
// The LIMIT keeps this one look-up for each digest, whatever PostgreSQL's statistics say.
const PARTS = `SELECT found.* FROM unnest($1::text[]) AS wanted,
  LATERAL (SELECT digest, deflated FROM donewhen.snapshot_parts WHERE digest = wanted AND part = $2 LIMIT 1) AS found`;

// A check may open its snapshot long after it got the path, since it runs its commands first. So a recent file is kept.
const IN_USE_MILLIS = 3_600_000;
const TRIM_EVERY = 60_000;

/** Whole snapshots in the ledger's database, read through a cache on this machine's disk. */
export function postgresWholeFiles(database: LedgerDatabase, cache: SnapshotCache): WholeFiles {
  const download = snapshotDownloader(database);
  const placeOf = (digest: string): string => `${digest} in the table donewhen.snapshots`;
  return {
    placeOf,
    storedHash: (digest) => download(digest),
    async prepare(file) {
      const digest = await digestOf(file);
      if (statSync(file).size <= PART_BYTES) await uploadSnapshot(database, file, digest);
      else await database.transaction("BEGIN", (session) => uploadSnapshot(session, file, digest));
      return digest;
    },
    async keep(file, digest, ledger) {
      // `prune` may have deleted the upload, since no entry referred to it yet.
      const session = sessionOf(database, ledger);
      if (!(await hasSnapshot(session, digest))) await uploadSnapshot(session, file, digest);
      cache.add(file, digest);
    },
    async verified(digest) {
      const cached = await cache.find(digest);
      if (cached !== undefined) return cached;
      const temporary = cache.temporaryFile();
      try {
        const received = await download(digest, temporary);
        if (received === digest) return cache.add(temporary, digest);
        if (received === undefined) return undefined;
        throw new SnapshotDamaged("altered", placeOf(digest));
      } catch (error) {
        rmSync(temporary, { force: true });
        throw error;
      }
    },
    async list() {
      const { rows } = await database.query<{ digest: string; bytes: string }>("SELECT * FROM donewhen.snapshots");
      return rows.map(({ digest, bytes }) => ({ name: digest, bytes: Number(bytes) }));
    },
    async remove(digests, ledger) {
      await sessionOf(database, ledger).query("DELETE FROM donewhen.snapshots WHERE digest = ANY($1)", [digests]);
      for (const digest of digests) cache.remove(digest);
    },
  };
}

async function hasSnapshot(session: LedgerConnection, digest: string): Promise<boolean> {
  return (await session.query("SELECT FROM donewhen.snapshots WHERE digest = $1", [digest])).rows.length > 0;
}

/**
 * Uploads a file in parts, unless the database has it already. For more than one part, `session` must be a transaction.
 */
export async function uploadSnapshot(session: LedgerConnection, file: string, digest: string): Promise<void> {
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.allocUnsafe(Math.min(size, PART_BYTES));
    const deflated = async (part: number): Promise<Buffer> => {
      const bytes = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, part * PART_BYTES));
      return size <= SMALL_BYTES ? deflateRawSync(bytes, FAST) : promisify(deflateRaw)(bytes, FAST);
    };
    if ((await session.query(FIRST_PART, [digest, size, await deflated(0)])).rows.length === 0) return;
    for (let part = 1; part * PART_BYTES < size; part++) {
      await session.query("INSERT INTO donewhen.snapshot_parts VALUES ($1, $2, $3)", [
        digest,
        part,
        await deflated(part),
      ]);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Gives the digest of what came, or nothing where the database has no such snapshot. Writes it to `file`, if given. */
type Download = (digest: string, file?: string) => Promise<string | undefined>;

export function snapshotDownloader(session: LedgerConnection): Download {
  const partsOf = async (digests: readonly string[], part: number): Promise<Map<string, Buffer>> => {
    const { rows } = await session.query<{ digest: string; deflated: Buffer }>(PARTS, [digests, part]);
    return new Map(rows.map(({ digest, deflated }) => [digest, deflated]));
  };
  // Most snapshots fit in one part, so first parts are fetched in batches.
  const firstPartOf = readTogether((digests) => partsOf(digests, 0));

  return async (digest, file) => {
    let deflated = await firstPartOf(digest);
    if (deflated === undefined) return undefined;
    const hash = createHash("sha256");
    const descriptor = file === undefined ? undefined : openSync(file, "wx", 0o600);
    try {
      // A damaged part ends the download early, and the digest then does not match.
      for (let part = 1; deflated !== undefined; part++) {
        const bytes = inflated(deflated);
        hash.update(bytes);
        if (descriptor !== undefined) writeFileSync(descriptor, bytes);
        deflated = bytes.length < PART_BYTES ? undefined : (await partsOf([digest], part)).get(digest);
      }
      return hash.digest("hex");
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  };
}

function inflated(part: Buffer): Buffer {
  try {
    return inflateRawSync(part, { maxOutputLength: PART_BYTES });
  } catch {
    return Buffer.of();
  }
}

/** Copies of snapshots that are kept elsewhere. Any of them may be deleted or damaged at no loss. */
export class SnapshotCache {
  private readonly folder: string;
  private readonly maxBytes: number;
  private trimAt = 0;

  constructor(folder: string, maxBytes: number) {
    this.folder = folder;
    this.maxBytes = maxBytes;
  }

  async find(digest: string): Promise<string | undefined> {
    const file = this.pathOf(digest);
    if (!existsSync(file)) return undefined;
    try {
      utimesSync(file, new Date(), new Date());
      return (await digestOf(file)) === digest ? file : undefined;
    } catch {
      return undefined;
    }
  }

  /** A path in the cache's folder, for a download that is then passed to `add`. */
  temporaryFile(): string {
    this.makeFolder();
    return join(this.folder, `${randomUUID()}.draft`);
  }

  add(file: string, digest: string): string {
    if (dirname(file) !== this.folder) this.makeFolder();
    renameSync(file, this.pathOf(digest));
    if (Date.now() >= this.trimAt) this.trim();
    return this.pathOf(digest);
  }

  remove(digest: string): void {
    rmSync(this.pathOf(digest), { force: true });
  }

  /** Deletes those used longest ago. */
  private trim(): void {
    this.trimAt = Date.now() + TRIM_EVERY;
    let bytes = 0;
    for (const { file, size, age } of cachedFiles(this.folder)) {
      bytes += size;
      const isSurplus = bytes > this.maxBytes && age > IN_USE_MILLIS;
      if (isSurplus || age > LONGEST_CACHED) rmSync(file, { force: true });
    }
  }

  private makeFolder(): void {
    if (!existsSync(this.folder)) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  private pathOf(digest: string): string {
    return join(this.folder, `${encodeURIComponent(digest)}.sqlite`);
  }
}
