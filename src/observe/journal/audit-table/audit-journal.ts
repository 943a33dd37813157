import { type AuditTable, ContractProblem, type Source } from "../../../core/contract/index.ts";
import { suggest } from "../../../core/errors.ts";
import { asContainer, Decimal, type Fields, fieldOf, foldName, isFields } from "../../../core/values/index.ts";
import type { CatalogEntry, Journal, SourceReader, Write } from "../../../sources/index.ts";
import type { RunContext } from "../../context.ts";
import { openForLookups } from "../../snapshot/capture-source.ts";
import { CoveredTable } from "./covered-table.ts";
import { type AuditEntry, entriesSince, lastPosition } from "./entries.ts";
import { type RowStep, rowHistory } from "./row-history.ts";

/** What a seal keeps of an audit table. A stored format. */
interface Mark {
  /** The position of the last entry. */
  readonly last?: string;
  readonly isTime?: boolean;
  /** By covered table whose key is an integer: the highest. */
  readonly highest: Readonly<Record<string, string | undefined>>;
  /** Of an export: by table, the stamp of its file. */
  readonly stamps: Readonly<Record<string, string | undefined>>;
}

/** A covered row, with its entries since shortly before the mark. */
interface LoggedRow {
  readonly key: Fields;
  readonly entries: AuditEntry[];
}

interface Changes {
  readonly mark: Mark;
  readonly entries: readonly AuditEntry[];
  readonly rows: ReadonlyMap<CoveredTable, ReadonlyMap<string, LoggedRow>>;
  /** Entries of a covered table that name no row. */
  readonly keyless: readonly AuditEntry[];
  isNew(entry: AuditEntry): boolean;
}

const RUN_ID = /\brun-[0-9a-f]{12}\b/;

/** Reads a source, and an audit table in it as its journal, through the source's ordinary reader. */
export async function openAuditJournal(context: RunContext, source: Source, audit: AuditTable): Promise<Journal> {
  const opened = await openForLookups(context, source);
  try {
    const reader = withNames(opened, source, audit);
    const tables: CoveredTable[] = [];
    for (const name of audit.covers.keys()) tables.push(await CoveredTable.open(context, source, reader, name));
    const last = await lastPosition(reader, audit);
    const mark: Mark = {
      last: last?.value.text,
      isTime: last?.isTime,
      highest: Object.fromEntries(tables.map(({ name, highest }) => [name, highest?.text])),
      stamps: Object.fromEntries(reader.catalog.map(({ name, written }) => [name, written?.stamp])),
    };
    return new AuditJournal(reader, audit, tables, mark);
  } catch (error) {
    await opened.close();
    throw error;
  }
}

class AuditJournal implements Journal {
  readonly now: SourceReader;
  readonly mark: string;
  readonly tables: readonly CoveredTable[];
  private readonly reader: SourceReader;
  private readonly audit: AuditTable;
  private readonly stamps: Mark["stamps"];
  private readonly read = new Map<string, Promise<Changes>>();
  /** By transaction of the run: the position of its last entry. */
  private readonly ends = new Map<string, AuditEntry["position"]>();

  constructor(reader: SourceReader, audit: AuditTable, tables: readonly CoveredTable[], mark: Mark) {
    this.reader = reader;
    this.audit = audit;
    this.tables = tables;
    this.stamps = mark.stamps;
    this.mark = JSON.stringify(mark);
    this.now = {
      catalog: reader.catalog,
      slices: true,
      skipped: limitsOf(audit, reader.catalog),
      scan: async (name, slice) => {
        const table = this.covered(name);
        return table?.scanOf(table.rows(slice?.filter)) ?? reader.scan(name, slice);
      },
      close: () => reader.close(),
    };
  }

  async writesOf(run: string, since: string): ReturnType<Journal["writesOf"]> {
    const changes = await this.changesSince(since);
    const isOwn = (entry: AuditEntry): boolean => isOf(run, entry);
    const gaps = [...this.faultsOfEntries(changes, isOwn), ...this.staleFiles(changes.mark)];
    const own: (readonly [CoveredTable, RowStep])[] = [];
    for (const [table, rows] of changes.rows) {
      const written = [...rows.values()].flatMap(({ key, entries }) => {
        const first = entries.findIndex(isOwn);
        return first < 0 ? [] : { key, entries: entries.slice(first) };
      });
      for (const [key, steps] of await historiesOf(table, written)) {
        for (const step of steps) {
          if (step.fault !== undefined)
            gaps.push(`${table.describe(key)} does not fit ${this.audit.table}: ${step.fault}.`);
          if (isOwn(step.entry)) own.push([table, step]);
        }
      }
      gaps.push(...(await this.unloggedRows(table, rows, changes.mark)));
    }
    own.sort(([, a], [, b]) => a.entry.position.value.compare(b.entry.position.value));
    const writes = writesIn(own);
    for (const [index, [, { entry }]] of own.entries()) this.ends.set(writes[index]?.transaction ?? "", entry.position);
    return { writes, gap: gaps[0] };
  }

  markAfter(since: string, transaction: string): string {
    const end = this.ends.get(transaction);
    return JSON.stringify({ ...JSON.parse(since), last: end?.value.text, isTime: end?.isTime });
  }

  async writtenByOthers(run: string, since: string, names: readonly string[]): Promise<string[]> {
    const { entries, isNew } = await this.changesSince(since);
    const records = new Set(entries.filter((entry) => isNew(entry) && !isOf(run, entry)).map(({ record }) => record));
    return names.filter((name) => records.has(this.audit.covers.get(name) ?? ""));
  }

  at(mark: string): ReturnType<Journal["at"]> {
    return {
      catalog: this.now.catalog,
      scan: async (name, slice) => {
        const table = this.covered(name);
        if (table === undefined) return this.now.scan(name, slice);
        const { rows, isNew } = await this.changesSince(mark);
        const written = [...(rows.get(table)?.values() ?? [])]
          .map(({ key, entries }) => ({ key, entries: entries.filter(isNew) }))
          .filter(({ entries }) => entries.length > 0);
        const histories = await historiesOf(table, written);
        const ids = new Set(written.map(({ key }) => table.idOf(key)));
        async function* asTheyWere(covered: CoveredTable): AsyncGenerator<Fields> {
          for await (const row of covered.rows(slice?.filter)) if (!ids.has(covered.idOf(row))) yield row;
          for (const [, [first]] of histories) if (first?.before) yield first.before;
        }
        return table.scanOf(asTheyWere(table));
      },
    };
  }

  async sample(name: string, rows: number): ReturnType<Journal["sample"]> {
    const table = this.covered(name);
    return table?.scanOf(table.examples.slice(0, rows)) ?? this.now.scan(name);
  }

  close(): Promise<void> {
    return this.reader.close();
  }

  private covered(name: string): CoveredTable | undefined {
    return this.tables.find((table) => table.name === name);
  }

  private changesSince(text: string): Promise<Changes> {
    const changes = this.read.get(text) ?? this.readChanges(JSON.parse(text));
    this.read.set(text, changes);
    return changes;
  }

  private async readChanges(mark: Mark): Promise<Changes> {
    const last = Decimal.parse(mark.last ?? "");
    const entries = await entriesSince(this.reader, this.audit, last && { value: last, isTime: mark.isTime ?? false });
    const rows = new Map(this.tables.map((table) => [table, new Map<string, LoggedRow>()]));
    const keyless: AuditEntry[] = [];
    for (const entry of entries) {
      const table = this.tables.find(({ name }) => this.audit.covers.get(name) === entry.record);
      if (table === undefined || entry.operation === "none") continue;
      const key = keyIn(entry, table);
      if (key === undefined) keyless.push(entry);
      else {
        const row = rows.get(table)?.get(table.idOf(key)) ?? { key, entries: [] };
        row.entries.push(entry);
        rows.get(table)?.set(table.idOf(key), row);
      }
    }
    const isNew = ({ position }: AuditEntry): boolean => last === undefined || position.value.compare(last) > 0;
    return { mark, entries, rows, keyless, isNew };
  }

  private *faultsOfEntries({ mark, entries, keyless, isNew }: Changes, isOwn: (entry: AuditEntry) => boolean) {
    const { table, covers, ignore, untagged, columns } = this.audit;
    // A table that was empty at the seal has no entry to lose, so emptying it again hides a run's changes.
    if (mark.last !== undefined && !entries.some(({ position }) => position.value.text === mark.last)) {
      yield `${table} has lost the entry that was its last at the seal, so it was pruned or is not listed whole.`;
    }
    const covered = new Set(covers.values());
    const writes = entries.filter(({ record, operation }) => operation !== "none" && !ignore.includes(record));
    const stray = writes.find((entry) => isOwn(entry) && !covered.has(entry.record));
    if (stray) yield `the run wrote to "${stray.record}". Add it to covers under journal, or to ignore.`;
    if (keyless.some((entry) => isNew(entry) || isOwn(entry))) yield `an entry of ${table} names no row.`;
    const isUntagged = (entry: AuditEntry): boolean =>
      isNew(entry) && entry.mayBeAgents && !isOwn(entry) && !RUN_ID.test(entry.tag);
    if (writes.some((entry) => isUntagged(entry) && (untagged !== "any" || covered.has(entry.record)))) {
      const advice = untagged === "any" ? " If others write here too, set untagged under journal." : "";
      yield `an entry of ${table} that may be the agent's has no run's id in ${columns.run}.${advice}`;
    }
  }

  private staleFiles({ stamps }: Mark): string[] {
    const isRewritten = (name: string): boolean => stamps[name] !== this.stamps[name];
    const ahead = isRewritten(this.audit.table) ? undefined : this.tables.find(({ name }) => isRewritten(name));
    return ahead ? [`${ahead.name} was written since the seal, and ${this.audit.table} was not. Export both.`] : [];
  }

  /** Rising keys show a new row that the application did not log, which no other kind of write would give away. */
  private async unloggedRows(
    table: CoveredTable,
    logged: ReadonlyMap<string, LoggedRow>,
    mark: Mark,
  ): Promise<string[]> {
    const highest = Decimal.parse(mark.highest[table.name] ?? "");
    if (highest === undefined || table.highest === undefined || table.highest.compare(highest) <= 0) return [];
    let unlogged: Fields | undefined;
    for await (const row of table.rows([[{ field: table.key[0] ?? "", operator: ">=", value: highest }]])) {
      if ((table.numberOf(row)?.compare(highest) ?? 0) <= 0) continue;
      if (!logged.get(table.idOf(row))?.entries.some(({ operation }) => operation === "created")) unlogged ??= row;
    }
    return unlogged
      ? [`${table.describe(unlogged)} is new, and ${this.audit.table} has no entry of its creation.`]
      : [];
  }
}

function isOf(run: string, { tag }: AuditEntry): boolean {
  return tag === run || RUN_ID.exec(tag)?.[0] === run;
}

/** From the key's columns, from an object in one column, or from the entry's own fields. */
function keyIn(entry: AuditEntry, table: CoveredTable): Fields | undefined {
  const [first = null] = entry.key;
  const sides = entry.key.length === 0 ? entry.sides() : undefined;
  const inside = sides ? { ...sides.old, ...sides.new } : asContainer(first);
  const named = Object.entries(isFields(inside) ? inside : {}).map(([name, value]) => [table.fieldNamed(name), value]);
  const values = table.key.map(
    (field, at) => (inside ? fieldOf(Object.fromEntries(named), field) : entry.key[at]) ?? null,
  );
  if (values.includes(null)) return undefined;
  return Object.fromEntries(table.key.map((field, at) => [field, table.stored(field, values[at] ?? null)]));
}

async function historiesOf(table: CoveredTable, rows: readonly LoggedRow[]): Promise<[Fields, RowStep[]][]> {
  const present = new Map<string, Fields>();
  for await (const row of table.find(rows.map(({ key }) => key))) present.set(table.idOf(row), row);
  return rows.map(({ key, entries }) => [
    key,
    rowHistory(table, key, present.get(table.idOf(key)) ?? null, withFieldsJoined(entries)),
  ]);
}

/** Where each field has an entry, those that follow each other are one write, so that no half-written row is judged. */
function withFieldsJoined(entries: readonly AuditEntry[]): AuditEntry[] {
  const joined: AuditEntry[] = [];
  for (const entry of entries) {
    const last = joined.at(-1);
    const isAlike = (["tag", "operation", "transaction"] as const).every((part) => last?.[part] === entry[part]);
    const one = entry.field !== undefined && isAlike ? last?.sides() : undefined;
    if (last === undefined || one === undefined || (entry.field ?? "") in { ...one.old, ...one.new })
      joined.push(entry);
    else {
      const other = entry.sides();
      const both = (side: "old" | "new") => (one[side] ?? other[side]) && { ...one[side], ...other[side] };
      const sides = { old: both("old"), new: both("new") };
      joined[joined.length - 1] = { ...last, sides: () => sides };
    }
  }
  return joined;
}

function writesIn(steps: readonly (readonly [CoveredTable, RowStep])[]): Write[] {
  const numbers = new Map<string | AuditEntry, number>();
  return steps.map(([{ name, fields }, { entry, before, after }]) => {
    const transaction = entry.transaction ?? entry;
    numbers.set(transaction, numbers.get(transaction) ?? numbers.size);
    const values = (row: Fields | null) => row && fields.map((field) => fieldOf(row, field));
    return { table: name, transaction: String(numbers.get(transaction)), before: values(before), after: values(after) };
  });
}

/** The reader, with the audit table and the covered ones under the contract's names, however an export spells them. */
function withNames(reader: SourceReader, source: Source, audit: AuditTable): SourceReader {
  const isExport = source.kind === "export";
  const names = new Map<CatalogEntry, string>();
  for (const name of [audit.table, ...audit.covers.keys()]) {
    const isAlike = (other = ""): boolean => isExport && foldName(other) === foldName(name);
    const entry =
      reader.catalog.find((one) => one.name === name) ??
      reader.catalog.find((one) => isAlike(one.name) || isAlike(one.alias));
    if (entry === undefined) {
      const known = reader.catalog.map((one) => one.name);
      const at = [...audit.at, name === audit.table ? "table" : "covers"];
      throw new ContractProblem(at, `${source.name} has no table "${name}".${suggest(name, known)}`, "unknown_table");
    }
    names.set(entry, name);
  }
  const original = (name: string): string => [...names].find(([, given]) => given === name)?.[0].name ?? name;
  return {
    ...reader,
    // A digest would let a check take the seal's table for this one, and that holds no rows.
    catalog: reader.catalog.map((entry) => ({ ...entry, name: names.get(entry) ?? entry.name, digest: undefined })),
    scan: (name, slice) => reader.scan(original(name), slice),
  };
}

/** For the result's `unwatched`. */
function limitsOf({ table, covers, untagged, ignore }: AuditTable, catalog: readonly CatalogEntry[]): string[] {
  const others = catalog.some(({ name }) => name !== table && !covers.has(name));
  return [
    `writes and fields that the application leaves out of ${table}, entries that were forged or erased, open transactions, and the structure`,
    ...(others ? [`changes to any table but ${[...covers.keys()].join(", ")}`] : []),
    ...(untagged === "others" ? [`entries of ${table} without a run's id, which are taken for other writers'`] : []),
    ...(ignore.length > 0 ? [`entries of ${table} for ${ignore.join(", ")}`] : []),
  ];
}
