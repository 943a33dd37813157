import { dirname } from "node:path";
import type { LogEntry, LogParser, Membership } from "./formats/parser.ts";
import type { LogPosition } from "./input/last-mentions.ts";
import type { UnreadPart } from "./trajectory.ts";

export interface OpenRun {
  readonly format: LogParser;
  readonly entries: [LogEntry, ...LogEntry[]];
  /** The first record among its own that was damaged or not recognised, and may be a call. */
  unread?: UnreadPart;
}

interface SequenceRun extends OpenRun {
  readonly id: string | undefined;
}

interface LinkedRun extends OpenRun {
  offers: readonly string[];
  isIdle: boolean;
}

const MOST_EARLY = 100_000;

/** Gathers records into runs, and hands each run on once no more of it can come. */
export class OpenRuns {
  /** The fields in which records have named their runs. */
  readonly idFields = new Set<string>();
  private readonly close: (run: OpenRun) => void;
  private readonly named = new Map<string, OpenRun[]>();
  private readonly inFolder = new Map<string, OpenRun>();
  private readonly linked = new Set<LinkedRun>();
  private readonly links = new Map<string, LinkedRun>();
  private readonly current = new Map<LogParser, SequenceRun>();
  /** The run of the latest record, and an unread record since then, which may belong to the next run instead. */
  private latest: { readonly run: OpenRun; readonly kind: Membership["kind"] } | undefined;
  private stray: { readonly part: UnreadPart; readonly namesRun: boolean } | undefined;
  /** Unread records that name a run which is not open yet. */
  private readonly early = new Map<string, UnreadPart>();

  constructor(close: (run: OpenRun) => void) {
    this.close = close;
  }

  get namedCount(): number {
    return this.named.size;
  }

  isOpen = (format: LogParser): boolean => this.current.has(format);

  add(format: LogParser, entry: LogEntry, membership: Membership): void {
    const { kind } = membership;
    const { stray } = this;
    this.stray = undefined;
    this.latest = undefined;
    if (kind === "whole") {
      this.close({ format, entries: [entry] });
      return;
    }
    let run: OpenRun;
    if (kind === "next") run = this.addNext(format, entry, membership.starts);
    else if (kind === "linked") run = this.addLinked(format, entry, membership.continues, membership.offers);
    else if (kind === "named") run = this.addNamed(format, entry, membership.id, membership.field);
    else run = this.addInFolder(format, entry, membership.id);
    if (stray !== undefined && !(stray.namesRun && kind === "named")) run.unread ??= stray.part;
    this.latest = { run, kind };
  }

  /** Gives an unread record to the runs whose `ids` it holds. Where ids do not tell, the runs on either side get it. */
  addUnread(part: UnreadPart, ids: readonly string[]): void {
    for (const id of ids) {
      const runs = this.named.get(id);
      for (const run of runs ?? []) run.unread ??= part;
      if (runs === undefined && this.early.size < MOST_EARLY) this.early.set(id, part);
    }
    const namesRun = ids.length > 0;
    if (this.latest !== undefined && !(namesRun && this.latest.kind === "named")) this.latest.run.unread ??= part;
    this.stray ??= { part, namesRun };
  }

  endSequence(): void {
    this.stray = undefined;
    if (this.latest?.kind !== "folder") this.latest = undefined;
    for (const run of this.current.values()) this.close(run);
    this.current.clear();
  }

  /** `next` is the file that is read after this one. */
  endFile(next: string | undefined): void {
    this.endSequence();
    for (const [key, run] of this.inFolder) {
      if (next !== undefined && dirname(next) === dirname(run.entries[0].file)) continue;
      this.inFolder.delete(key);
      this.close(run);
    }
    if (next !== undefined) return;
    for (const run of this.linked) this.closeLinked(run);
    this.closeNamed(() => true);
  }

  closePassed(now: LogPosition, lastMention: (id: string) => LogPosition | undefined): void {
    this.closeNamed((id) => {
      const last = lastMention(id);
      return last !== undefined && (last.file < now.file || (last.file === now.file && last.offset <= now.offset));
    });
  }

  /** Closes the linked runs that got no record since the last time that this was called. */
  closeIdle(): void {
    for (const run of this.linked) {
      if (run.isIdle) this.closeLinked(run);
      run.isIdle = true;
    }
  }

  private addNamed(format: LogParser, entry: LogEntry, id: string, field: string): OpenRun {
    const runs = this.named.get(id) ?? [];
    const earlier = runs.find((open) => open.format === format);
    if (earlier !== undefined) return extended(earlier, entry);
    const run: OpenRun = { format, entries: [entry], unread: this.early.get(id) };
    this.early.delete(id);
    this.idFields.add(field);
    this.named.set(id, [...runs, run]);
    return run;
  }

  private addNext(format: LogParser, entry: LogEntry, id: string | undefined): OpenRun {
    const earlier = this.current.get(format);
    if (earlier !== undefined && (id === undefined || id === earlier.id)) return extended(earlier, entry);
    if (earlier !== undefined) this.close(earlier);
    const run: SequenceRun = { format, entries: [entry], id };
    this.current.set(format, run);
    return run;
  }

  private addInFolder(format: LogParser, entry: LogEntry, id: string): OpenRun {
    const key = `${dirname(entry.file)}\n${id}`;
    const earlier = this.inFolder.get(key);
    if (earlier !== undefined) return extended(earlier, entry);
    const run: OpenRun = { format, entries: [entry] };
    this.inFolder.set(key, run);
    return run;
  }

  private addLinked(
    format: LogParser,
    entry: LogEntry,
    continues: readonly string[],
    offers: readonly string[],
  ): OpenRun {
    const earlier = continues.map((link) => this.links.get(link)).find((run) => run !== undefined);
    earlier?.entries.push(entry);
    const run: LinkedRun = earlier ?? { format, entries: [entry], offers: [], isIdle: false };
    this.withdrawLinks(run);
    run.offers = offers;
    run.isIdle = false;
    this.linked.add(run);
    for (const link of offers) this.links.set(link, run);
    return run;
  }

  private closeNamed(isOver: (id: string) => boolean): void {
    for (const [id, runs] of this.named) {
      if (!isOver(id)) continue;
      this.named.delete(id);
      for (const run of runs) this.close(run);
    }
  }

  private closeLinked(run: LinkedRun): void {
    this.withdrawLinks(run);
    this.linked.delete(run);
    this.close(run);
  }

  private withdrawLinks(run: LinkedRun): void {
    for (const link of run.offers) if (this.links.get(link) === run) this.links.delete(link);
  }
}

function extended(run: OpenRun, entry: LogEntry): OpenRun {
  run.entries.push(entry);
  return run;
}
