import { chmodSync, constants, copyFileSync, writeFileSync } from "node:fs";
import { DonewhenError } from "../../core/errors.ts";
import type { Value } from "../../core/values/index.ts";
import { type Database, encodeCell, quoteName, type SqlValue, type Statement } from "../../io/index.ts";
import type { Scan } from "../../sources/index.ts";
import { DUPLICATE, keyColumnOf, NOW, SEALED, type StoredTable } from "./format.ts";
import { mergeRows } from "./merge.ts";

const MAX_FIELDS = 1998;
const ROWS_PER_INSERT = 50;
const MAX_VARIABLES = 30_000;
const ROWS_PER_TICK = 2 ** 16;
// SQLite refuses an expression that is 1,000 deep.
const MAX_COMPARED = 500;

export interface KeyedRow {
  readonly key: SqlValue;
  readonly values: readonly Value[];
  /** Where it stands in its file. This becomes the rowid, so that a message can point at it. */
  readonly position?: number;
}

/**
 * Attaches a new snapshot as `NOW`. At a check it starts as a copy of the seal's, so that only what has changed need be
 * written. Sealed tables that its manifest does not name are never read.
 */
export function beginSnapshot(database: Database, file: string, sealedFile?: string): void {
  if (sealedFile === undefined) {
    writeFileSync(file, "", { mode: 0o600 });
  } else {
    copyFileSync(sealedFile, file, constants.COPYFILE_FICLONE);
    chmodSync(file, 0o600);
  }
  attachForWriting(database, file);
}

/** A snapshot is of no use unless it is finished, so it needs no journal. */
export function attachForWriting(database: Database, file: string): void {
  database.attachWritable(file, NOW);
  database.exec(`PRAGMA ${NOW}.synchronous = OFF; PRAGMA ${NOW}.journal_mode = OFF`);
}

type Shape = Pick<StoredTable, "fields" | "key" | "native">;

/** Whether equal rows of the two are stored alike. */
export function hasSameShape(a: Shape, b: Shape): boolean {
  return JSON.stringify([a.fields, a.key, a.native]) === JSON.stringify([b.fields, b.key, b.native]);
}

/** Fills one storage table. Rows go in unsorted and are indexed once at the end, which keeps memory flat. */
export class TableWriter {
  rows = 0;
  storage: string;
  /** The rows up to this rowid came from the seal, indexed and with sound keys. */
  inherited: number | undefined;
  private readonly database: Database;
  private readonly inserts = new Map<number, Pick<Statement, "run">>();
  private width = 0;
  private exists = false;
  /** The number of the field that `k` is generated from, or -1. */
  private keyField: number;

  constructor(database: Database, storage: string, { fields, key }: Omit<Shape, "native">) {
    this.keyField = key.length === 1 ? fields.indexOf(key.join()) : -1;
    this.database = database;
    this.storage = storage;
    this.width = refuseTooWide(fields.length);
  }

  /** Altering a table is slow, so it is made only once its first rows have shown their fields. */
  widenTo(width: number): void {
    if (!this.exists) {
      this.width = Math.max(this.width, refuseTooWide(width));
      // A key of one field is a generated column, so that it is not stored twice.
      const key = this.keyField < 0 ? "k" : `own_k, k AS (coalesce(own_k, c${this.keyField}))`;
      this.database.exec(`CREATE TABLE ${NOW}.${this.storage} (${key}${this.columns})`);
      this.exists = true;
    }
    for (; this.width < refuseTooWide(width); this.width++) {
      this.database.exec(`ALTER TABLE ${NOW}.${this.storage} ADD COLUMN c${this.width}`);
      this.inserts.clear();
    }
  }

  /** Goes on from the snapshot's copy of the sealed table, in place of a new one. */
  inherit({ storage, rows }: StoredTable): void {
    this.storage = storage;
    if (keyColumnOf(this.database, SEALED, storage) === "k") this.keyField = -1;
    this.exists = true;
    this.rows = rows;
    this.inherited = Number(this.database.value(`SELECT max(rowid) FROM ${SEALED}.${storage}`));
  }

  remove(firstRowid: number, lastRowid: number): void {
    this.rows -= this.database
      .prepare(`DELETE FROM ${NOW}.${this.storage} WHERE rowid BETWEEN ? AND ?`)
      .run([firstRowid, lastRowid]);
  }

  insert(rows: readonly KeyedRow[]): void {
    const chunk = Math.min(ROWS_PER_INSERT, Math.floor(MAX_VARIABLES / (this.width + 2)));
    for (let start = 0; start < rows.length; ) {
      const count = rows.length - start >= chunk ? chunk : 1;
      const cells: SqlValue[] = [];
      for (const { key, values, position } of rows.slice(start, start + count)) {
        const keyAt = cells.push(position ?? null, key) - 1;
        for (let index = 0; index < this.width; index++) cells.push(encodeCell(values[index] ?? null));
        if (this.keyField >= 0 && cells[keyAt + 1 + this.keyField] === key) cells[keyAt] = null;
      }
      this.insertStatement(count).run(cells);
      start += count;
    }
    this.rows += rows.length;
  }

  /** Copies a SQLite table without its rows passing through JavaScript, and only those that `sealed` lacks. */
  copy(select: Select, shape: Shape, sealed: StoredTable | undefined, tick: Tick): void {
    const cellOf = (field: string): string => `a.${quoteName(field)}`;
    const cells = shape.fields.map(cellOf);
    const keyCells = shape.key.map(cellOf);
    const key = keyCells.length === 1 ? keyCells.join() : keyCells.map((cell) => `quote(${cell})`).join(" || ',' || ");
    // Calling out for every row would cost more than the copy, so a sample of rows moves the progress bar.
    const sampled = (number: string): string => `((${number} & ${ROWS_PER_TICK - 1}) <> 0 OR _dw_tick())`;
    let ticks = 0;
    this.database.defineFunction("_dw_tick", () => {
      tick(++ticks * ROWS_PER_TICK);
      return 1;
    });
    const { whole } = select;
    const hasOwnKey = whole?.key.toSorted().join("\0") === shape.key.toSorted().join("\0");
    if (whole && hasOwnKey && sealed && hasSameShape(sealed, shape)) {
      const lookup = shape.key.map((field) => [cellOf(field), `c${shape.fields.indexOf(field)}`] as const);
      const wanted = { table: whole.table, key, cells, lookup, affinities: whole.affinities };
      const rows = mergeRows(this.database, sealed, wanted, "move", sampled("b.rowid"));
      if (rows !== undefined) this.inherit({ ...sealed, rows });
    }
    if (this.inherited === undefined) {
      ticks = 0;
      this.widenTo(this.width);
      const ownKey = this.keyField < 0 ? key : "NULL";
      const rows = `SELECT ${ownKey}, ${cells.join(", ")} FROM (${select.sql}) a WHERE ${sampled("random()")}`;
      this.rows = this.database.kept(`INSERT INTO ${NOW}.${this.storage} ${rows}`).run(select.params);
    }
    // The connection is reused, and must not keep this run's progress callback alive.
    this.database.defineFunction("_dw_tick", () => 1);
  }

  /** Tells equal rows of a table without a key apart, by counting them. */
  numberRepeats(): void {
    this.database.exec(
      `UPDATE ${NOW}.${this.storage} SET k = k || '#' || repeats.n
       FROM (SELECT rowid AS id, row_number() OVER (PARTITION BY k ORDER BY rowid) AS n FROM ${NOW}.${this.storage}) repeats
       WHERE repeats.id = ${this.storage}.rowid AND repeats.n > 1`,
    );
  }

  /** Indexes the keys. Gives the rowids of a row without a key, or of two rows that share one. */
  index(): number[] | undefined {
    const { database, storage, inherited } = this;
    if (inherited === undefined) database.exec(`CREATE INDEX ${NOW}.${storage}_key ON ${storage} (k)`);
    if (this.rows === 0) return undefined;
    const countKeys = `SELECT count(DISTINCT k) FROM ${NOW}.${storage}`;
    if (inherited === undefined && Number(database.value(countKeys)) === this.rows) return undefined;
    const fresh =
      inherited === undefined ? "" : `WHERE k IN (SELECT k FROM ${NOW}.${storage} WHERE rowid > ${inherited})`;
    const faulty = `SELECT k FROM ${NOW}.${storage} ${fresh} GROUP BY k HAVING count(*) > 1`;
    const find = database.kept(
      `SELECT rowid, k FROM ${NOW}.${storage} WHERE k IS NULL OR k = (${faulty}) ORDER BY k, rowid LIMIT 2`,
    );
    const found = find.all();
    const rowids = found.map(([rowid]) => Number(rowid));
    return found.length === 0 ? undefined : found[0]?.[1] === null ? rowids.slice(0, 1) : rowids;
  }

  /**
   * Where rows share a key, the one most like the sealed row keeps it, or else the first. The others get a key of their
   * own and so count as created. Gives the rowid of a row without a key, if there is one.
   */
  setDuplicatesApart(fields: readonly string[], sealed: StoredTable | undefined): number[] | undefined {
    const table = `${NOW}.${this.storage}`;
    const alike = (sealed?.fields ?? []).flatMap((field, index) =>
      fields.includes(field) ? `(old.c${index} IS now.c${fields.indexOf(field)})` : [],
    );
    const likeness =
      sealed &&
      `(SELECT ${alike.slice(0, MAX_COMPARED).join(" + ") || 0} FROM ${SEALED}.${sealed.storage} old WHERE old.k = now.k) DESC,`;
    this.database.exec(
      `UPDATE ${table} SET ${this.keyColumn} = '${DUPLICATE}' || rowid WHERE rowid IN (SELECT id FROM (
         SELECT rowid AS id, row_number() OVER (PARTITION BY k ORDER BY ${likeness ?? ""} rowid) AS n FROM ${table} now
         WHERE k IN (SELECT k FROM ${table} GROUP BY k HAVING count(*) > 1)) WHERE n > 1)`,
    );
    const keyless = this.database.value(`SELECT rowid FROM ${table} WHERE k IS NULL`);
    return keyless === null ? undefined : [Number(keyless)];
  }

  private get keyColumn(): string {
    return this.keyField < 0 ? "k" : "own_k";
  }

  private get columns(): string {
    return Array.from({ length: this.width }, (_, index) => `, c${index}`).join("");
  }

  private insertStatement(count: number): Pick<Statement, "run"> {
    let statement = this.inserts.get(count);
    if (statement === undefined) {
      const row = `(?, ?${", ?".repeat(this.width)})`;
      const values = Array.from({ length: count }, () => row).join(", ");
      statement = this.database.kept(
        `INSERT INTO ${NOW}.${this.storage} (rowid, ${this.keyColumn}${this.columns}) VALUES ${values}`,
      );
      this.inserts.set(count, statement);
    }
    return statement;
  }
}

type Select = NonNullable<Scan["select"]>;
type Tick = (rows: number) => void;

function refuseTooWide(width: number): number {
  if (width <= MAX_FIELDS) return width;
  throw new DonewhenError("source_unreadable", `a table has more than ${MAX_FIELDS} fields. Nest some, or split it.`);
}
