import { dirname } from "node:path";
import type { LogEntry, LogParser, Membership } from "./formats/parser.ts";
import type { LogPosition } from "./input/last-mentions.ts";

export interface OpenRun {
  readonly format: LogParser;
  readonly entries: [LogEntry, ...LogEntry[]];
}

interface LinkedRun extends OpenRun {
  offers: readonly string[];
  isIdle: boolean;
}

/** Gathers records into runs, and hands each run on once no more of it can come. */
export class OpenRuns {
  /** The fields in which records have named their runs. */
  readonly idFields = new Set<string>();
  private readonly close: (run: OpenRun) => void;
  private readonly named = new Map<string, OpenRun[]>();
  private readonly inFolder = new Map<string, OpenRun>();
  private readonly linked = new Set<LinkedRun>();
  private readonly links = new Map<string, LinkedRun>();
  private readonly current = new Map<LogParser, OpenRun & { readonly id: string | undefined }>();

  constructor(close: (run: OpenRun) => void) {
    this.close = close;
  }

  get namedCount(): number {
    return this.named.size;
  }

  add(format: LogParser, entry: LogEntry, membership: Membership): void {
    if (membership.kind === "whole") this.close({ format, entries: [entry] });
    else if (membership.kind === "next") this.addNext(format, entry, membership.starts);
    else if (membership.kind === "linked") this.addLinked(format, entry, membership.continues, membership.offers);
    else if (membership.kind === "named") this.addNamed(format, entry, membership.id, membership.field);
    else {
      const key = `${dirname(entry.file)}\n${membership.id}`;
      const run = this.inFolder.get(key);
      if (run === undefined) this.inFolder.set(key, { format, entries: [entry] });
      else run.entries.push(entry);
    }
  }

  endSequence(): void {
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

  private addNamed(format: LogParser, entry: LogEntry, id: string, field: string): void {
    const runs = this.named.get(id) ?? [];
    const run = runs.find((open) => open.format === format);
    if (run !== undefined) run.entries.push(entry);
    else {
      this.idFields.add(field);
      this.named.set(id, [...runs, { format, entries: [entry] }]);
    }
  }

  private addNext(format: LogParser, entry: LogEntry, id: string | undefined): void {
    const run = this.current.get(format);
    if (run !== undefined && (id === undefined || id === run.id)) run.entries.push(entry);
    else {
      if (run !== undefined) this.close(run);
      this.current.set(format, { format, entries: [entry], id });
    }
  }

  private addLinked(format: LogParser, entry: LogEntry, continues: readonly string[], offers: readonly string[]): void {
    const earlier = continues.map((link) => this.links.get(link)).find((run) => run !== undefined);
    earlier?.entries.push(entry);
    const run: LinkedRun = earlier ?? { format, entries: [entry], offers: [], isIdle: false };
    this.withdrawLinks(run);
    run.offers = offers;
    run.isIdle = false;
    this.linked.add(run);
    for (const link of offers) this.links.set(link, run);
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
