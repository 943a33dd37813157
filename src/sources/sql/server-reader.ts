import { STRUCTURE_TABLE } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { Decimal, type Spelling, TYPED, type Value } from "../../core/values/index.ts";
import type { SqlValue } from "../../io/index.ts";
import type { Batch, Block, BoundQuery, CatalogEntry, Scan, Slice, SourceReader, Structure } from "../source.ts";
import { alreadyClosed, noSuchTable, unreadable } from "../unreadable.ts";
import type { FilterColumn } from "./comparisons.ts";
import { type BoundSql, type FilterDialect, pushFilter } from "./filter.ts";
import { highestKeysSql, tooLargeToSortSql } from "./statements.ts";

const PARSED_JSON: Spelling = { ...TYPED, isJson: true };

export interface ServerTable extends CatalogEntry {
  readonly primaryKey: readonly string[];
}

export interface ServerColumn extends FilterColumn {
  /** Turns a cell, as the driver gives it, into a value. It is not called for null. */
  decode(cell: never): Value;
  readonly isJson?: boolean;
}

/** What follows FROM, and the columns that it gives. */
export interface Relation {
  readonly from: string;
  readonly params: readonly SqlValue[];
  readonly columns: readonly ServerColumn[];
  /** The columns' types, which go into the digest of each block. */
  readonly layout?: string;
  /** The server's id of the table, if this is one and not a view or a query. */
  readonly tableId?: string;
}

/** A `Block` whose cells are as the driver gives them. */
export interface RawBlock {
  readonly digest?: string;
  rows(): unknown[][];
}

/** One open transaction on a database server. Its methods throw the driver's errors, which `explain` puts in words. */
export interface Server<Table extends ServerTable> extends FilterDialect {
  readonly tables: readonly Table[];
  readonly skipped?: readonly string[];
  describeTable(table: Table): Promise<Relation>;
  describeQuery(query: BoundQuery): Promise<Relation>;
  /** The columns of each index that keeps all of the table's rows in order. Null stands for an expression or a prefix. */
  sortedIndexes(table: Table): Promise<(string | null)[][]>;
  read(statement: BoundSql, relation: Relation): AsyncIterable<unknown[][]>;
  readBlocks?(select: string, relation: Relation): AsyncIterable<RawBlock>;
  structure(tables?: readonly string[]): Promise<Structure>;
  hides?(table: string): Promise<boolean>;
  explain(error: unknown, slice: Slice): string;
  close(): Promise<void>;
}

export function serverReader<Table extends ServerTable>(server: Server<Table>): SourceReader {
  let closed = false;

  function failure(name: string, slice: Slice, error: unknown): DonewhenError {
    if (closed) return alreadyClosed();
    if (error instanceof DonewhenError) return error;
    const subject = slice.query ? "the query failed" : `table "${name}" cannot be read`;
    return unreadable(`${subject}: ${server.explain(error, slice)}`);
  }

  async function* batches(name: string, slice: Slice, select: BoundSql, relation: Relation): AsyncGenerator<Batch> {
    const decoders = relation.columns.map((column) => column.decode);
    try {
      for await (const rows of server.read(select, relation)) yield { rows: decodeInPlace(rows, decoders) };
    } catch (error) {
      throw failure(name, slice, error);
    }
  }

  async function* blocks(name: string, raw: AsyncIterable<RawBlock>, { columns }: Relation): AsyncGenerator<Block> {
    const decoders = columns.map((column) => column.decode);
    try {
      for await (const { digest, rows } of raw) yield { digest, rows: () => decodeInPlace(rows(), decoders) };
    } catch (error) {
      throw failure(name, {}, error);
    }
  }

  async function plan(name: string, slice: Slice): Promise<Scan> {
    const table = server.tables.find((candidate) => candidate.name === name);
    const relation = await (slice.query ? server.describeQuery(slice.query) : table && server.describeTable(table));
    if (relation === undefined) throw noSuchTable(name);
    const { from, params, columns } = relation;
    const all = { sql: `SELECT ${columns.map((column) => column.sql).join(", ")} FROM ${from}`, params };
    const raw = slice.query || slice.filter ? undefined : server.readBlocks?.(all.sql, relation);
    return {
      blocks: raw && blocks(name, raw, relation),
      fields: columns.map((column) => column.field),
      naming: "schema",
      primaryKey: table?.primaryKey ?? [],
      batches: batches(name, slice, await pushFilter(all, slice.filter, columns, server), relation),
      spelling: (index) => spellingOf(columns[index]),
    };
  }

  async function rowsOf(sql: string, relation: Relation): Promise<unknown[][]> {
    const rows: unknown[][] = [];
    for await (const batch of server.read({ sql, params: [] }, relation)) rows.push(...batch);
    return rows;
  }

  async function highestKeys(name: string, key: readonly string[], limit: number): Promise<Value[][] | undefined> {
    const table = server.tables.find((candidate) => candidate.name === name);
    if (table === undefined || table.view || key.length === 0) return undefined;
    // A slice's query may be granted where the whole table is not.
    const relation = await server.describeTable(table).catch(() => undefined);
    if (relation === undefined) return undefined;
    const { from, columns } = relation;
    const keyColumns = key.flatMap((field) => columns.find((column) => column.field === field) ?? []);
    // A type that cannot be compared, such as JSON, has no order either.
    if (keyColumns.length < key.length || keyColumns.some(({ comparison }) => !comparison)) return undefined;
    const leadsWithKey = (fields: readonly (string | null)[]) => key.every((field, index) => fields[index] === field);
    const isIndexed = leadsWithKey(table.primaryKey) || (await server.sortedIndexes(table)).some(leadsWithKey);
    if (!isIndexed && (await rowsOf(tooLargeToSortSql(from), relation)).length > 0) return undefined;
    const sql = keyColumns.map((column) => column.sql);
    const decoders = keyColumns.map((column) => column.decode);
    return decodeInPlace(await rowsOf(highestKeysSql(from, sql, limit), relation), decoders);
  }

  return {
    catalog: server.tables.map(({ name, view }) => ({ name, view })),
    slices: true,
    skipped: server.skipped,
    scan: (name, slice = {}) => plan(name, slice).catch((error) => Promise.reject(failure(name, slice, error))),
    highestKeys: (name, key, limit) =>
      highestKeys(name, key, limit).catch((error) => Promise.reject(failure(name, {}, error))),
    structure: (tables) =>
      server.structure(tables).catch((error) => Promise.reject(failure(STRUCTURE_TABLE, {}, error))),
    hides: server.hides,
    async close() {
      if (closed) return;
      closed = true;
      await server.close();
    },
  };
}

export function spellingOf(column: Pick<ServerColumn, "isJson"> | undefined): Spelling {
  return column?.isJson ? PARSED_JSON : TYPED;
}

function decodeInPlace(rows: unknown[][], decoders: readonly ServerColumn["decode"][]): Value[][] {
  for (const row of rows) {
    for (let index = 0; index < decoders.length; index++) {
      if (row[index] !== null) row[index] = decoders[index]?.(row[index] as never);
    }
  }
  return rows as Value[][];
}

export function asWritten(text: string): string {
  return text;
}

/** Servers print a space between the date and the time. */
export function asIso(text: string): string {
  return text.replace(" ", "T");
}

/** A number as a server prints it. NaN and the infinities stay text. */
export function serverNumber(text: string): Decimal | string {
  return Decimal.parse(withoutSpareZeros(text)) ?? text;
}

/** Most amounts of money end in a zero, which would send each of them down the slow path of `Decimal.parse`. */
function withoutSpareZeros(text: string): string {
  let end = text.length;
  if (text[end - 1] !== "0" || !text.includes(".") || text.includes("e")) return text;
  while (text[end - 1] === "0") end--;
  return text.slice(0, text[end - 1] === "." ? end - 1 : end);
}
