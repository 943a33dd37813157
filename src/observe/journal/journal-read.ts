import { ContractProblem, type Source, soughtPaths } from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import type { FilledWhere } from "../../core/judge/index.ts";
import type { Fields } from "../../core/values/index.ts";
import {
  type Batch,
  type Journal,
  locationOf,
  openJournal,
  type Scan,
  type SourceReader,
  type Structure,
} from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import { captureSource, type Snapshot } from "../snapshot/capture-source.ts";
import { filterOf, showsPath } from "../snapshot/slices.ts";
import { OwnTable, type Scanner } from "./own-table.ts";

type Scans = ReadonlyMap<string, () => Promise<Scan>>;

const SAMPLE = 1000;

/** One open read of a journaled source. */
export class JournalRead {
  readonly context: RunContext;
  readonly source: Source;
  readonly journal: Journal;
  readonly tables: readonly OwnTable[];
  private structure: Promise<Structure> | undefined;
  private readonly sampledPaths = new Map<string, string[]>();
  private isClosed = false;

  private constructor(context: RunContext, source: Source, journal: Journal) {
    this.context = context;
    this.source = source;
    this.journal = journal;
    this.tables = journal.tables.map((table) => new OwnTable(context, source, table));
  }

  /** Closes the read afterwards, unless `work` succeeds and it is to stay open. */
  static async during<T>(
    context: RunContext,
    source: Source,
    { run, keepsOpen }: { readonly run?: string; readonly keepsOpen?: boolean },
    work: (read: JournalRead) => Promise<T>,
  ): Promise<T> {
    let journal: Journal | undefined;
    let scrub = (message: string): string => message;
    try {
      const location = locationOf(source, context, context.workspace);
      scrub = location.scrub;
      journal =
        source.journal && "table" in source.journal
          ? await (await import("./audit-table/audit-journal.ts")).openAuditJournal(context, source, source.journal)
          : await openJournal(source, location.target, run);
      const read = new JournalRead(context, source, journal);
      const result = await work(read);
      if (!keepsOpen) await read.close();
      return result;
    } catch (error) {
      await journal?.close();
      throw error instanceof ContractProblem ? error : new DonewhenError("source_unreadable", scrub(messageOf(error)));
    }
  }

  /** The names of its tables and views. */
  get names(): string[] {
    return this.journal.now.catalog.map(({ name }) => name);
  }

  /** A path that no row has may be misspelt. That the few rows of a run lack it says little, so others are looked at. */
  async samplePaths({ name, shape: { fields } }: OwnTable): Promise<void> {
    const sought = soughtPaths(this.context.contract, this.source, name).filter((path) => !fields.includes(path));
    if (sought.length === 0) return;
    const shown = new Set<string>();
    const scan = await this.journal.sample(name, SAMPLE);
    for await (const { rows } of scan.batches) {
      for (const values of shown.size < sought.length ? rows : []) {
        const row = Object.fromEntries(scan.fields.map((field, index) => [field, values[index] ?? null]));
        for (const path of sought) if (showsPath(row, path)) shown.add(path);
      }
    }
    this.sampledPaths.set(name, [...shown]);
  }

  /** A snapshot with every table and the structure, and with only the rows of `scans`. */
  capture(file: string, scans: Scans, sealedFile?: string): Promise<Snapshot> {
    const { now } = this.journal;
    const { structure } = now;
    const tables = new Map(this.journal.tables.map((table) => [table.name, table]));
    async function* none(): AsyncGenerator<Batch> {}
    const reader: SourceReader = {
      catalog: now.catalog.map((entry) => {
        const table = tables.get(entry.name);
        const sampledPaths = this.sampledPaths.get(entry.name);
        // Most tables stay empty, and with a digest the seal's serve again.
        const digest =
          table && !scans.has(entry.name) && !sampledPaths ? `no rows ${JSON.stringify(table.fields)}` : undefined;
        return { ...entry, isJournaled: table !== undefined, sampledPaths, digest };
      }),
      slices: true,
      skipped: now.skipped,
      async scan(name) {
        const scan = await scans.get(name)?.();
        const shape = scan ?? tables.get(name) ?? (await now.scan(name));
        return { naming: "schema", ...shape, blocks: undefined, select: undefined, batches: scan?.batches ?? none() };
      },
      structure: structure && (() => (this.structure ??= structure())),
      close: async () => {},
    };
    return captureSource({ ...this.context, given: reader }, this.source, file, sealedFile);
  }

  /** A view has no past, so it is always read as it is now. */
  scansOf(wanted: ReadonlyMap<string, FilledWhere>, state: Scanner): Scans {
    const stateOf = (name: string) => (this.tables.some((table) => table.name === name) ? state : this.journal.now);
    return new Map(
      [...wanted].map(([name, where]) => [name, () => stateOf(name).scan(name, { filter: filterOf(where) })]),
    );
  }

  /** Rows as this read saw them, or as they were at a mark. Once it is closed, another read winds back to it. */
  async *rowsAt(name: string, where: FilledWhere, mark?: string): AsyncGenerator<Fields> {
    const { context, source, journal } = this;
    const table = this.tables.find((candidate) => candidate.name === name);
    if (this.isClosed) {
      await context.guard?.(source, context);
      yield* await JournalRead.during(context, source, {}, async (again) => {
        const rows: Fields[] = [];
        for await (const row of again.rowsAt(name, where, mark ?? (table && journal.mark))) rows.push(row);
        return rows;
      });
      return;
    }
    const state = mark === undefined ? journal.now : journal.at(mark);
    yield* (table ?? new OwnTable(context, source, { ...(await state.scan(name)), name })).read(state, where);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.journal.close();
  }
}
