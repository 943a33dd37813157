import {
  ContractProblem,
  fieldsOfRules,
  hasStructure,
  type RuleList,
  respellTable,
  type Source,
  soughtPaths,
  type Table,
  tableOf,
} from "../../core/contract/index.ts";
import { DonewhenError, messageOf, suggest } from "../../core/errors.ts";
import type { FilledWhere } from "../../core/judge/index.ts";
import { type Fields, foldName, rootField, spelledAs, unread } from "../../core/values/index.ts";
import { locationOf, type Scan, type SourceReader, unreadable } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { SourceStates } from "../gathering.ts";
import { openForLookups } from "../snapshot/capture-source.ts";
import { fieldNames, ownKey, requireFields, spellingOf } from "../snapshot/capture-table.ts";
import { redactorOf } from "../snapshot/row-preparer.ts";
import { filterOf, showsPath } from "../snapshot/slices.ts";
import type { TableRows } from "../table-rows.ts";
import { inParts } from "./merging.ts";
import type { ListShape, Origin } from "./search.ts";

const COMPUTED = unread("only the slice's query computes it");
const ALL_AS_STORED = /^\s*select\s+(?:\w+\.)?\*\s+from\b/i;

/** Looks rows up in the sources themselves: those of a table that is not watched, or only in a slice. */
export class SourceLookups {
  private readonly context: RunContext;
  private readonly opened = new Map<Source, SourceReader>();

  constructor(context: RunContext) {
    this.context = context;
  }

  async originOf(list: RuleList, source: Source, states: SourceStates, watched?: TableRows): Promise<Origin> {
    const { context } = this;
    const { scrub } = locationOf(source, context, context.workspace);
    const fault = (error: unknown): Error =>
      error instanceof ContractProblem
        ? error
        : new DonewhenError("source_unreadable", `${list.record} could not be read: ${scrub(messageOf(error))}`);
    try {
      const reader = states.reader ?? this.opened.get(source) ?? (await openForLookups(context, source));
      if (reader !== states.reader) this.opened.set(source, reader);
      return await new TableLookup({ context, source, reader, list, watched, fault }).open();
    } catch (error) {
      throw fault(error);
    }
  }

  async close(): Promise<void> {
    // Each scan has made sure of its own rows, so a failure to close takes nothing from them.
    await Promise.allSettled([...this.opened.values()].map((reader) => reader.close()));
  }
}

interface Place {
  readonly context: RunContext;
  readonly source: Source;
  readonly reader: SourceReader;
  readonly list: RuleList;
  /** The table's slice, if it has one. */
  readonly watched?: TableRows;
  fault(error: unknown): Error;
}

class TableLookup implements Origin {
  readonly record: string;
  emptiness: string | undefined;
  private readonly place: Place;
  private readonly name: string;
  private table: Table;
  /** The paths that no row has shown so far. Undefined before the first row. */
  private unseen: readonly string[] | undefined;
  private known: ListShape = { key: [], fields: [], naming: "none", absentPaths: [], spellings: [] };
  /** A sheet's spellings are known only once all of it has been read. */
  private learnt: Scan | undefined;

  constructor(place: Place) {
    this.place = place;
    this.record = place.list.record;
    this.table = tableOf(place.source, place.list.table);
    this.name = nameInSource(place);
  }

  get unordered(): readonly string[] {
    return this.table.unordered;
  }

  shape(): ListShape {
    return this.known;
  }

  /** Learns the table's fields. An API is asked nothing yet. */
  async open(): Promise<this> {
    const { context, source, reader, watched } = this.place;
    if (source.kind === "http") return this;
    const scan = await reader.scan(this.name);
    if (scan.naming === "header") {
      for await (const _ of scan.batches);
      this.learnt = scan;
    }
    this.describe(scan, []);
    if (scan.naming === "header") this.table = respellTable(this.table, this.known.fields);
    const isNew = context.sealedAt === undefined && watched === undefined;
    if (isNew && scan.naming !== "none")
      requireFields({ contract: context.contract, source }, this.table, this.known, []);
    return this;
  }

  reads(where: FilledWhere): AsyncIterable<Fields[]>[] {
    return (hasStructure(this.place.source) ? inParts(where) : [where]).map((part) => this.read(part));
  }

  private async *read(where: FilledWhere): AsyncGenerator<Fields[]> {
    const { context, source, reader, fault } = this.place;
    try {
      const computed = this.computedFields(where);
      const scan = await reader.scan(this.name, { filter: filterOf(where) });
      // Rows that a source has picked cannot show that a field of the search does not exist. But a field that a rule
      // reads and none of them has may be misspelt, and must not pass as null.
      const isPicked = reader.slices || this.table.endpoint?.takes;
      const read = fieldsOfRules(context.contract, this.record).map(({ path }) => path);
      const sought = isPicked ? read : soughtPaths(context.contract, source, this.table.name);
      for await (const batch of scan.batches) {
        const names = this.namesOf(scan);
        const spellingAt = spellingOf(source, this.table, this.learnt ?? scan, names);
        const redact = redactorOf(this.table, names, spellingAt, context.salt);
        const rows = batch.rows.map(redact).map((values) => {
          const cells = names.map((field, index) => [field, values[index] ?? null] as const);
          return Object.fromEntries([...cells, ...computed.map((field) => [field, COMPUTED] as const)]);
        });
        const shows = (path: string): boolean =>
          rows.some((row) => showsPath(row, scan.naming === "header" ? spelledAs(path, names) : path));
        if (rows.length > 0) this.unseen = (this.unseen ?? sought).filter((path) => !shows(path));
        this.describe(scan, this.unseen ?? []);
        yield rows;
      }
      const advice = `Give ${source.name} a probe to show that its credentials still see data`;
      if (scan.unproven) this.emptiness = `${this.record} gave no row, which alone proves nothing. ${advice}`;
    } catch (error) {
      throw fault(error);
    }
  }

  private namesOf(scan: Scan): readonly string[] {
    const { context, source, watched } = this.place;
    return fieldNames({ contract: context.contract, source }, this.table, scan, watched?.pair.after);
  }

  private describe(scan: Scan, absentPaths: readonly string[]): void {
    const { source, watched } = this.place;
    const names = this.namesOf(scan);
    const spellingAt = spellingOf(source, this.table, this.learnt ?? scan, names);
    const ofQuery = this.table.query === undefined ? [] : (watched?.pair.after?.fields ?? []);
    this.known = {
      key: watched?.watched.evidence.key ?? this.table.key ?? ownKey(source, { ...scan, fields: names }),
      fields: [...new Set([...names, ...ofQuery])],
      naming: scan.naming,
      absentPaths,
      spellings: names.map((field, index) => [field, spellingAt(index)]),
    };
  }

  /** The fields that mean something else in the slice's query than in the table. No search can go by them. */
  private computedFields(where: FilledWhere): string[] {
    const { query } = this.table;
    const sides = [this.place.watched?.pair.before, this.place.watched?.pair.after];
    if (query === undefined) return [];
    const stored = this.known.spellings.map(([field]) => field);
    const computed = [
      ...sides.flatMap((side) => side?.computed ?? []),
      ...this.known.fields.filter((field) => !stored.includes(field)),
    ];
    const advice = "Slice it with where, or give the query's table another name";
    if (!sides.some((side) => side?.rows && side.key.length > 0) && !ALL_AS_STORED.test(query.text[0] ?? "")) {
      throw unreadable(`no row shows which of its fields the slice's query computes. ${advice}`);
    }
    const sought = where.flat().find(({ field }) => rootField(field, computed) !== undefined);
    if (sought !== undefined) throw unreadable(`only the slice's query computes "${sought.field}". ${advice}`);
    return computed;
  }
}

/** People retype the names of files and sheets. */
function nameInSource({ source, reader: { catalog }, list }: Place): string {
  const isRetyped = (name?: string): boolean =>
    source.kind === "export" && foldName(name ?? "") === foldName(list.table);
  const entry =
    catalog.find(({ name }) => name === list.table) ??
    catalog.find(({ name }) => isRetyped(name)) ??
    catalog.find(({ alias }) => isRetyped(alias));
  if (entry !== undefined) return entry.name;
  const names = catalog.map(({ name }) => name);
  const message = `${source.name} has no table "${list.table}".${suggest(list.table, names)}`;
  throw new ContractProblem([...list.at, "record"], message, "unknown_table");
}
