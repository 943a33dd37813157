import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../sandbox/index.ts";
import {
  type Entry,
  everyEntry,
  Home,
  isDiskFull,
  type LedgerReader,
  type LedgerWriter,
  listName,
  PRUNE_MARKER_FILE,
  type Stored,
  snapshotNamed,
} from "../store/index.ts";
import { everyRun, type RunHistory, readHistory, record, type Seal } from "./history.ts";
import { keptWork } from "./machine/live.ts";

export interface PruneOptions {
  /** In milliseconds since the run's last entry. */
  readonly olderThan: number;
  /** Also runs that were sealed and have no definite verdict yet. */
  readonly open: boolean;
  readonly dryRun: boolean;
  /** Keeps an old run all the same. */
  readonly spares?: (ledger: LedgerReader, run: string) => Promise<boolean>;
}

export interface Pruned {
  readonly runs: number;
  readonly snapshots: number;
  readonly bytes: number;
}

const ABANDONED_AFTER = 24 * 3_600_000;
// The ledger's lock is held for one batch at a time, so that verdicts go on meanwhile.
const BATCH = 100;

/** Deletes the snapshots and conversations that only old runs need. The ledger keeps every entry, and notes the pruning. */
export async function prune(home: Home, { olderThan, open, dryRun, spares }: PruneOptions): Promise<Pruned> {
  if (!dryRun) removeAbandoned(home.scratch);
  const cutoff = Date.now() - olderThan;
  // Listed first, so that what a seal adds meanwhile is left alone.
  const stored = await home.snapshots.list();
  const needs = new Needs(home, stored);
  async function goes(ledger: LedgerReader, history: RunHistory): Promise<boolean> {
    const { id, entries, seal, claims, verdicts, turns, standing, pruned } = history;
    if (pruned) return false;
    const isOld = [seal, ...claims, ...verdicts, ...turns].every(({ at }) => Date.parse(at) <= cutoff);
    const verdict = standing?.body.verdict;
    if (isOld && (open || verdict === "done" || verdict === "not_done") && !(await spares?.(ledger, id))) return true;
    for (const entry of entries) needs.add(entry);
    return false;
  }

  let seen = (await home.ledger.last())?.seq ?? 0;
  const old: string[] = [];
  for await (const history of everyRun(home.ledger)) if (await goes(home.ledger, history)) old.push(history.id);
  // A working copy may hold the rows of a pruned run, and deleting it makes room on a full disk.
  if (!dryRun && old.length > 0) home.snapshots.copies.clear();
  if (!dryRun) for (const id of old) removeTree(keptWork(home, id));
  // The ledger notes the pruning before any file goes, unless the disk is too full for the note.
  const runs = dryRun ? old : await unlessDiskFull(notePruned(home, old, goes));

  /** A run that was sealed since may need a snapshot that no other does, and so may an old one that is in use again. */
  const oldRuns = new Set(old);
  async function catchUp(ledger: LedgerReader): Promise<void> {
    for await (const entry of everyEntry(ledger, seen)) {
      const { seq, run, kind } = entry;
      needs.add(entry);
      if (kind !== "prune" && oldRuns.has(run)) await goes(ledger, await readHistory(ledger, run));
      seen = seq;
    }
  }
  await catchUp(home.ledger);
  const unused = await needs.unusedAmong(stored);
  const removed = dryRun
    ? unused
    : await inBatches(home, unused, async (ledger, batch) => {
        await catchUp(ledger);
        const still = await needs.unusedAmong(batch, ledger);
        await home.snapshots.remove(
          still.map(({ name }) => name),
          ledger,
        );
        return still;
      });
  if (runs === undefined) {
    writeFileSync(join(home.path, PRUNE_MARKER_FILE), "", { mode: 0o600 });
    await finishPrune(home);
  }
  const bytes = removed.reduce((sum, { bytes }) => sum + bytes, 0);
  return { runs: (runs ?? old).length, snapshots: removed.filter(({ name }) => snapshotNamed(name)).length, bytes };
}

/** What the runs that stay need of all that is stored. Large snapshots share parts, which their lists name. */
class Needs {
  private readonly home: Home;
  private readonly stored: ReadonlySet<string>;
  private readonly needed = new Set<string>();
  private readonly unread: string[] = [];
  /** A damaged list may be restored from a backup, and would then need its parts. */
  private mayNeedAnyPart = false;

  constructor(home: Home, stored: readonly Stored[]) {
    this.home = home;
    this.stored = new Set(stored.map(({ name }) => name));
  }

  add(entry: Entry): void {
    for (const digest of filesOf(entry)) {
      if (!this.needed.has(digest) && !this.stored.has(digest)) this.unread.push(digest);
      this.needed.add(digest).add(listName(digest));
    }
  }

  async unusedAmong(items: readonly Stored[], ledger?: LedgerWriter): Promise<Stored[]> {
    for (const digest of this.unread.splice(0)) {
      const pieces = await this.home.snapshots.piecesOf(digest, ledger);
      this.mayNeedAnyPart ||= pieces === undefined;
      for (const name of pieces ?? []) this.needed.add(name);
    }
    return items.filter(({ name }) => !this.needed.has(name) && (!this.mayNeedAnyPart || snapshotNamed(name)));
  }
}

/** The digests of the snapshots, or of the run's own file, that an entry needs. */
export function filesOf({ kind, body }: Entry): string[] {
  if (kind === "seal") return Object.values((JSON.parse(body) as Seal).snapshots);
  if (kind === "file") return [JSON.parse(body).file];
  return kind === "turn" || kind === "transcript" ? [JSON.parse(body).transcript ?? []].flat() : [];
}

/** Opens a home, and ends a `prune` that a full disk cut short. */
export async function openHome(...settings: Parameters<typeof Home.open>): Promise<Home> {
  const home = await Home.open(...settings);
  if (home.databaseUrl === undefined && existsSync(join(home.path, PRUNE_MARKER_FILE))) await finishPrune(home);
  return home;
}

/** Notes the runs that lost their snapshots on a full disk. If the disk is still full, the next command does it. */
async function finishPrune(home: Home): Promise<void> {
  const sealed: [id: string, digests: string[]][] = [];
  for await (const { id, seal, pruned } of everyRun(home.ledger)) {
    if (!pruned) sealed.push([id, Object.values(seal.body.snapshots)]);
  }
  const kept = new Set((await home.snapshots.list()).map(({ name }) => snapshotNamed(name)));
  const ids = sealed.flatMap(([id, digests]) => (digests.every((digest) => kept.has(digest)) ? [] : id));
  const noted = await unlessDiskFull(notePruned(home, ids, async (_, { pruned }) => !pruned));
  if (noted !== undefined) rmSync(join(home.path, PRUNE_MARKER_FILE), { force: true });
}

/** Gives the runs that it noted: those for which `goes` still holds under the ledger's lock. */
function notePruned(
  home: Home,
  ids: readonly string[],
  goes: (ledger: LedgerReader, history: RunHistory) => Promise<boolean>,
): Promise<string[]> {
  return inBatches(home, ids, async (ledger, batch) => {
    const still: string[] = [];
    for (const id of batch) if (await goes(ledger, await readHistory(ledger, id))) still.push(id);
    for (const id of still) await record(ledger, id, "prune", {});
    return still;
  });
}

function unlessDiskFull<T>(writing: Promise<T>): Promise<T | undefined> {
  return writing.catch((error: unknown) => (isDiskFull(error) ? undefined : Promise.reject(error)));
}

/** Gives the items that `work` dealt with. */
async function inBatches<Item>(
  { ledger }: Home,
  items: readonly Item[],
  work: (ledger: LedgerWriter, batch: readonly Item[]) => Promise<Item[]>,
): Promise<Item[]> {
  const done: Item[] = [];
  for (let from = 0; from < items.length; from += BATCH) {
    done.push(...(await ledger.transaction((writer) => work(writer, items.slice(from, from + BATCH)))));
  }
  return done;
}

/** A process that was killed leaves its working folder behind. */
function removeAbandoned(scratch: string): void {
  for (const name of readdirSync(scratch).filter((entry) => entry.startsWith("work-"))) {
    const modified = statSync(join(scratch, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - modified > ABANDONED_AFTER) removeTree(join(scratch, name));
  }
}
