import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DonewhenError, systemCodeOf } from "../core/errors.ts";

const DEFAULT_CACHE_MB = 1024;
// An age limit, so that a snapshot that was pruned on another machine does not live on here.
export const LONGEST_CACHED = 24 * 3_600_000;

/**
 * One restored file for each series of large snapshots. Those of a series differ in few segments, so the file becomes
 * any of them at little cost. A reader takes it away and brings it back, so nobody changes it under another. It is
 * verified at each use, and may be deleted or damaged at no loss.
 */
export class WorkingCopies {
  private readonly folder: string;
  private readonly maxBytes = cacheBytes();

  constructor(home: string) {
    this.folder = join(home, "cache", "copies");
  }

  /** Moves the series' copy to `file`, unless there is none or another reader has it. */
  take(series: string, file: string): void {
    try {
      renameSync(join(this.folder, series), file);
    } catch (error) {
      if (systemCodeOf(error) !== "ENOENT") throw error;
    }
  }

  putBack(series: string, file: string): void {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      utimesSync(file, new Date(), new Date());
      renameSync(file, join(this.folder, series));
      this.trim();
    } catch {
      // The work is done, and must not fail for the sake of a cache.
    }
  }

  clear(): void {
    for (const { file } of this.copies()) rmSync(file, { force: true });
  }

  /** Deletes those used longest ago. The last one stays whatever its size, or each check would have to restore it. */
  private trim(): void {
    let bytes = 0;
    for (const [index, { file, size, age }] of this.copies().entries()) {
      bytes += size;
      if (index > 0 && (bytes > this.maxBytes || age > LONGEST_CACHED)) rmSync(file, { force: true });
    }
  }

  private copies(): CachedFile[] {
    return existsSync(this.folder) ? cachedFiles(this.folder) : [];
  }
}

interface CachedFile {
  readonly file: string;
  readonly size: number;
  readonly age: number;
}

/** The one used last comes first. */
export function cachedFiles(folder: string): CachedFile[] {
  const files = readdirSync(folder).flatMap((name) => {
    const file = join(folder, name);
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? { file, size: stats.size, age: Date.now() - stats.mtimeMs } : [];
  });
  return files.sort((a, b) => a.age - b.age);
}

export function cacheBytes(): number {
  const megabytes = Number(process.env.DONEWHEN_CACHE_MB || DEFAULT_CACHE_MB);
  if (megabytes >= 0) return megabytes * 2 ** 20;
  throw new DonewhenError("usage", "DONEWHEN_CACHE_MB must be a number of megabytes, such as 1024.");
}
