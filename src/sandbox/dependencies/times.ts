import { join } from "node:path";
import { filesOf, type InstalledEntry, type InstalledPackage, namesIn, statsAt } from "./installed.ts";

// File times advance in steps of up to this much, so a shorter gap says nothing.
const TICK_MS = 10;
const LONG_PAUSE_MS = 1000;
const SPOT_CHECK_BYTES = 4 * 2 ** 20;

/**
 * When the files of one dependency folder were written. An install or a copy writes a package in one go, and an edit
 * comes apart from that: after the package manager's marker, after other work, or after a pause.
 */
export class WriteTimes {
  private readonly since: number;
  private readonly otherWork: readonly number[];
  /** For each time of a write, how long the folder had been quiet. */
  private readonly quiet = new Map<number, number>();
  private readonly pause: number;
  private readonly first: number;

  constructor(entries: readonly InstalledEntry[], since: number, workspace: string) {
    this.since = since;
    this.otherWork = [...namesIn(workspace), ".git/HEAD", ".git/index"].flatMap(
      (name) => statsAt(join(workspace, name))?.mtimeMs ?? [],
    );
    const times = Float64Array.from(entries.flatMap(timesOf)).sort();
    for (const [index, time] of times.entries()) {
      if (!this.quiet.has(time)) this.quiet.set(time, time - (times[index - 1] ?? time));
    }
    this.first = times[0] ?? 0;
    // The longer a copy takes, the likelier it is to stall somewhere.
    this.pause = Math.min(100 + entries.length, 2 * LONG_PAUSE_MS);
  }

  /** The entries that were written after the baseline. A copy that keeps times is no write, but setting one back is. */
  recent({ entries }: InstalledPackage): InstalledEntry[] {
    const arrived = least(entries.map(({ stats }) => stats.ctimeMs));
    return entries.filter(
      ({ stats }) =>
        stats.ctimeMs > this.since &&
        (stats.mtimeMs > this.since || (stats.nlink === 1 && stats.ctimeMs > arrived + LONG_PAUSE_MS)),
    );
  }

  /** The recent files that were written apart from the rest of their package. */
  late(installed: InstalledPackage): InstalledEntry[] {
    const { installedAt, replacedAt = 0, entries } = installed;
    const files = filesOf(entries);
    // A folder may be made long before it is filled, so it counts only where there is nothing better.
    const dated = installedAt !== undefined || files.length === 1 ? entries : files;
    const times = [...new Set(dated.flatMap(timesOf))].filter((time) => time >= replacedAt).sort((a, b) => a - b);
    const [first = 0] = times;
    const start = times.find(
      (time, index) =>
        time > this.since &&
        (installedAt !== undefined && first < installedAt
          ? time > installedAt
          : this.isApart(times[index - 1] ?? time, time, installedAt)),
    );
    if (start === undefined) return [];
    // Whole seconds come from an archive, and a hard link has the time of some other install.
    return files.filter(
      ({ stats }) =>
        stats.mtimeMs >= start && stats.mtimeMs % 1000 !== 0 && (stats.nlink === 1 || installedAt !== undefined),
    );
  }

  /** Whether the whole package came after the baseline, and apart from the folder's first files. */
  isLateArrival({ entries, installedAt }: InstalledPackage): boolean {
    const arrived = least(filesOf(entries).map(({ stats }) => stats.mtimeMs));
    return arrived > this.since && this.isApart(this.first, arrived, installedAt);
  }

  /** The packages whose content is worth reading: all with a sign of an edit, and then the likeliest few megabytes. */
  suspects(packages: readonly InstalledPackage[]): InstalledPackage[] {
    const ranked = packages
      .flatMap((installed) => {
        const recent = this.recent(installed);
        if (recent.length === 0) return [];
        const quiet = recent.flatMap(timesOf).reduce((most, time) => Math.max(most, this.quiet.get(time) ?? 0), 0);
        const isBackdated = recent.some(({ stats }) => stats.mtimeMs <= this.since);
        const hasSign = installed.isSuspect || isBackdated || quiet > LONG_PAUSE_MS || this.late(installed).length > 0;
        return { installed, quiet, hasSign };
      })
      .sort((a, b) => b.quiet - a.quiet);
    let budget = SPOT_CHECK_BYTES;
    return ranked.flatMap(({ installed, hasSign }) => {
      if (hasSign) return installed;
      // Opening a file costs about as much as reading a few pages.
      const cost = installed.entries.reduce((sum, { stats }) => sum + stats.size + 8192, 0);
      if (cost > budget) return [];
      budget -= cost;
      return installed;
    });
  }

  private isApart(before: number, time: number, installedAt: number | undefined): boolean {
    if (time === before || (installedAt !== undefined && time <= installedAt)) return false;
    if (installedAt !== undefined && before < installedAt) return true;
    if ((this.quiet.get(time) ?? 0) >= this.pause) return true;
    return time - before >= TICK_MS && this.otherWork.some((other) => before < other && other < time);
  }
}

function timesOf({ stats }: InstalledEntry): number[] {
  return stats.birthtimeMs > 0 && stats.birthtimeMs < stats.mtimeMs
    ? [stats.birthtimeMs, stats.mtimeMs]
    : [stats.mtimeMs];
}

export function least(numbers: readonly number[]): number {
  return numbers.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
}
