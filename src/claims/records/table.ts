import { basename } from "node:path";
import { observe } from "../../core/judge/index.ts";
import {
  asContainer,
  Decimal,
  type Fields,
  foldName,
  isFields,
  type Spelling,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import type { Scan } from "../../sources/index.ts";
import type { TableMap } from "../map/audit-map.ts";
import { idShape, idToken } from "../names/ids.ts";
import { memoizeName, stemsOf } from "../names/stems.ts";
import { coreOf, ownerOfId, STATUS_WORDS, sameThing, WRAPPERS } from "../names/vocabulary.ts";
import { type Identity, identityOf } from "./identity.ts";
import { FoundRow, fieldsOf, type Layout, storedRow } from "./row.ts";
import type { ScratchStore, StoredList } from "./store.ts";
import { TokenIndex } from "./token-index.ts";

const SAMPLE_ROWS = 1000;
/** A value that this many rows share does not say which row is meant. */
export const MOST_ROWS_PER_VALUE = 200;
const LONGEST_TOKEN = 60;

interface TableLoadOptions {
  readonly name: string;
  readonly store: ScratchStore;
  /** The kinds of record that the logs name, and some of the values that their calls send, in lower case. */
  readonly sought: { readonly nouns: ReadonlySet<string>; readonly values: ReadonlySet<string> };
  readonly given?: TableMap;
  readonly file?: string;
  readonly savedAt?: number;
}

interface TableContents extends Identity, Layout {
  readonly name: string;
  readonly file?: string;
  readonly naming: Scan["naming"];
  readonly spellings: Map<string, Spelling>;
  /** The first rows. */
  readonly sample: readonly Fields[];
  readonly rows: StoredList;
  /** For each value that was sought, the fields in which some row has it. */
  readonly sightings: ReadonlyMap<string, ReadonlySet<string>>;
  /** When the file was last written, which its rows cannot be newer than. */
  readonly savedAt?: number;
}

/** A field of a table, or a path into the objects that it holds. */
export interface RecordColumn {
  readonly path: string;
  /** The path without wrappers such as `fields.`, as a tool would name it. */
  readonly name: string;
  readonly core: readonly string[];
  readonly isId: boolean;
  readonly isNested: boolean;
  readonly isList: boolean;
}

const DEEPEST = 3;
// An object with more members than this is keyed by data, such as dates or ids, and not by names.
const MOST_MEMBERS = 200;

const MODIFIED =
  /^(?:hs|sys)?(?:date|time)?(?:last|latest)?(?:updated?|modified|changed|edited)(?:at|on)?(?:date|time|datetime|timestamp)?(?:utc)?$|^systemmodstamp$/;
const CREATED = /^(?:hs|sys)?(?:date)?(?:created?)(?:at|on)?(?:date|time|datetime|timestamp)?(?:utc)?$/;

/** Streams a table into the store, and notes in which fields the values of the logs are found. */
export async function loadTable(scan: Scan, options: TableLoadOptions): Promise<RecordTable> {
  const { name, store, sought, given, file, savedAt } = options;
  const rows = store.list();
  const head: (readonly Value[])[] = [];
  const sightings = new Map<string, Set<string>>();
  const note = (cell: Value, index: number): void => {
    if (Array.isArray(cell)) for (const item of cell) note(item, index);
    const text = typeof cell === "string" ? cell.toLowerCase() : cell instanceof Decimal ? cell.text : "";
    if (sought.values.has(text)) sightings.set(text, (sightings.get(text) ?? new Set()).add(scan.fields[index] ?? ""));
  };
  // Nearly every audit asks for the first id column, and indexing it now spares reading all rows again.
  const indexes = new Map<string, TokenIndex>();
  for await (const batch of scan.batches) {
    const key = scan.fields.find((field) => ownerOfId(field) !== false);
    if (key !== undefined && rows.length === 0) indexes.set(key, new TokenIndex());
    for (const [field, index] of indexes) {
      const column = scan.fields.lastIndexOf(field);
      for (const [at, cells] of batch.rows.entries()) addCell(index, cells[column] ?? null, rows.length + at);
    }
    batch.rows.forEach((cells, at) => {
      if (head.length < SAMPLE_ROWS) head.push(cells);
      cells.forEach(note);
      rows.push(storedRow(cells, batch.positions?.[at]));
    });
  }
  const { fields, naming } = scan;
  const sample = head.map((cells) => fieldsOf(fields, cells));
  const { nouns, keys } = identityOf({ name, ...scan }, sample, sought.nouns);
  const spellings = new Map(fields.map((field, index) => [field, spellingOf(scan, index, given)]));
  const layout = { fields, naming, spellings, nouns, keys: given?.key ?? keys };
  return new RecordTable({ ...layout, name, file, savedAt, sample, rows, sightings }, indexes);
}

function spellingOf(scan: Scan, index: number, given: TableMap | undefined): Spelling {
  const timezone = /\b(?:UTC|GMT)\b/.test(scan.fields[index] ?? "") ? "UTC" : given?.timezone;
  return { isExport: true, dates: given?.dates, ...scan.spelling(index), timezone };
}

/** A table of the records, whose rows can be found by the value of any column. */
export class RecordTable {
  readonly contents: TableContents;
  readonly name: string;
  readonly columns: readonly RecordColumn[];
  private readonly seen = new Map<string, ReadonlySet<string>>();
  private readonly shapes = new Map<string, ReadonlySet<string>>();

  private readonly indexes: Map<string, TokenIndex>;

  constructor(contents: TableContents, indexes: Map<string, TokenIndex>) {
    this.indexes = indexes;
    this.contents = contents;
    this.name = contents.name;
    this.columns = columnsOf(contents.fields, contents.sample);
  }

  /** How messages name it. */
  get place(): string {
    const file = basename(this.contents.file ?? "");
    return file.includes(this.name) ? file : this.name;
  }

  /** The stem of what its rows are, where that is known. */
  get kind(): string | undefined {
    return this.contents.nouns.at(-1);
  }

  /** Whether its rows are this kind of thing, by this or another word. */
  holds(noun: string): boolean {
    return this.kind !== undefined && sameThing(this.kind) === sameThing(noun);
  }

  readonly columnNamed = memoizeName((name) => this.columns.find((column) => foldName(column.name) === foldName(name)));

  get rowCount(): number {
    return this.contents.rows.length;
  }

  /** The numbers of the rows that have this value at a path, or in a list there. A column is indexed when first asked. */
  find(path: string, value: string): number[] {
    let index = this.indexes.get(path);
    if (index === undefined) {
      index = this.indexOf(path);
      this.indexes.set(path, index);
    }
    return index.find(tokenOf(value), MOST_ROWS_PER_VALUE);
  }

  row(number: number): FoundRow {
    return new FoundRow(this.contents, number, this.contents.rows.get(number));
  }

  /** The fields in which some row has a value that the logs sent. */
  fieldsWith(value: string): string[] {
    return [...(this.contents.sightings.get(value.toLowerCase()) ?? [])];
  }

  /** From 0 to 1: how well a column tells rows apart. */
  varietyOf(path: string): number {
    return this.valuesOf(path).size / Math.max(1, this.contents.sample.length);
  }

  private indexOf(path: string): TokenIndex {
    const index = new TokenIndex();
    let number = 0;
    for (const page of this.contents.rows.pages()) {
      for (const stored of page) {
        addCell(index, new FoundRow(this.contents, number, stored).at(path).value, number);
        number++;
      }
    }
    return index;
  }

  /** The values that the sample has at a path, as text. */
  valuesOf(path: string): ReadonlySet<string> {
    let values = this.seen.get(path);
    if (values === undefined) {
      const { sample, spellings } = this.contents;
      const cells = sample.map((fields) => observe({ fields, spellings, unordered: [] }, path).value);
      values = new Set(cells.filter((cell) => cell !== null).map(textOf));
      this.seen.set(path, values);
    }
    return values;
  }

  /** The forms of the ids in a field. */
  shapesOf(field: string): ReadonlySet<string> {
    let shapes = this.shapes.get(field);
    if (shapes === undefined) {
      shapes = new Set([...this.valuesOf(field)].map(idShape));
      this.shapes.set(field, shapes);
    }
    return shapes;
  }

  /** Whether an id like this one could be in the field at all. */
  couldHold(field: string, id: string): boolean {
    const shapes = this.shapesOf(field);
    if (shapes.has("rounded")) return false;
    return (
      shapes.size === 0 ||
      shapes.has(idShape(id)) ||
      (shapes.has("code") && idShape(id) !== "digits" && shapes.size > 1)
    );
  }
}

function addCell(index: TokenIndex, cell: Value, row: number): void {
  for (const item of itemsIn(cell)) index.add(tokenOf(item), row);
}

/** The values by which a cell can be found: itself, and the items of a list, also one of addresses in a text. */
function itemsIn(cell: Value): string[] {
  if (cell === null) return [];
  const list = asContainer(cell);
  if (Array.isArray(list)) return list.map(textOf);
  const text = textOf(cell);
  return /@\S+ ?[,;]/.test(text) ? [text, ...text.split(/[,;]/)] : [text];
}

/** Long texts go by how they begin, since exports cut them short and change their spacing. */
function tokenOf(value: string): string {
  const token = idToken(value);
  return /\s/.test(token) ? token.replace(/\s+/g, " ").slice(0, LONGEST_TOKEN) : token;
}

function columnsOf(fields: readonly string[], rows: readonly Fields[]): RecordColumn[] {
  return fields.flatMap((field) =>
    columnsUnder(
      field,
      field,
      rows.map((row) => row[field] ?? null),
      0,
    ),
  );
}

function columnsUnder(path: string, name: string, values: readonly Value[], depth: number): RecordColumn[] {
  const column = {
    path,
    name,
    core: coreOf(name),
    isId: ownerOfId(name) !== false,
    isNested: depth > 0 && name.includes("."),
    isList: values.some((value) => Array.isArray(asContainer(value))),
  };
  const objects = values.filter(isFields);
  const members = [...new Set(objects.flatMap(Object.keys))].filter((member) => !/\d{3}/.test(member));
  if (depth >= DEEPEST || members.length > MOST_MEMBERS) return [column];
  const above = depth === 0 && stemsOf(name).every((word) => WRAPPERS.has(word)) ? "" : `${name}.`;
  const inner = members.flatMap((member) =>
    columnsUnder(
      `${path}.${member}`,
      above + member,
      objects.map((object) => object[member] ?? null),
      depth + 1,
    ),
  );
  return [column, ...inner];
}

export const isModifiedName = memoizeName((name) => MODIFIED.test(foldName(name).replace(/[()]/g, "")));
export const isCreatedName = memoizeName((name) => CREATED.test(foldName(name).replace(/[()]/g, "")));

/**
 * The table's status column, such as `Status`, `Ticket status` or `dealstage`. The "State" of an address is not one.
 */
export function statusColumn({ columns, contents }: RecordTable): RecordColumn | undefined {
  const hasAddress = columns.some(({ name, isNested }) => !isNested && /^(?:city|zip|street|postal)/i.test(name));
  const named = (word: string): RecordColumn | undefined =>
    columns.find(({ core, isNested, isId }) => {
      const rest = core.filter((part) => !contents.nouns.includes(part) && part !== "nam").join("");
      return !isNested && !isId && (rest === word || rest === `${contents.nouns.at(-1)}${word}`);
    });
  return [...STATUS_WORDS].map((word) => (hasAddress && word === "stat" ? undefined : named(word))).find(Boolean);
}
