import { basename } from "node:path";
import { observe } from "../../core/judge/index.ts";
import { type Fields, foldName, isFields, type Spelling, textOf, type Value } from "../../core/values/index.ts";
import type { Batch, Scan } from "../../sources/index.ts";
import type { TableMap } from "../map/audit-map.ts";
import { idShape } from "../names/ids.ts";
import { memoizeName, stemsOf } from "../names/stems.ts";
import { coreOf, ownerOfId, STATUS_WORDS, sameThing, subjectOf, WRAPPERS } from "../names/vocabulary.ts";
import { type Identity, identityOf } from "./identity.ts";
import { FoundRow, fieldsOf, RowIndex } from "./row-index.ts";
import type { Survey } from "./survey.ts";

const SAMPLE_ROWS = 1000;

interface TableLoadOptions {
  readonly name: string;
  readonly survey: Survey;
  readonly given?: TableMap;
  readonly file?: string;
  readonly savedAt?: number;
}

interface TableContents extends Identity {
  readonly name: string;
  readonly file?: string;
  readonly fields: readonly string[];
  readonly naming: Scan["naming"];
  readonly spellings: Map<string, Spelling>;
  /** The first rows. */
  readonly sample: readonly Fields[];
  readonly rowCount: number;
  /** By field, the rows that hold an id which the logs ask for. */
  readonly indexes: ReadonlyMap<string, RowIndex>;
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
}

const DEEPEST = 3;
// An object with more members than this is keyed by data, such as dates or ids, and not by names.
const MOST_MEMBERS = 200;

const MODIFIED =
  /^(?:hs|sys)?(?:date|time)?(?:last|latest)?(?:updated?|modified|changed|edited)(?:at|on)?(?:date|time|datetime|timestamp)?(?:utc)?$|^systemmodstamp$/;
const CREATED = /^(?:hs|sys)?(?:date)?(?:created?)(?:at|on)?(?:date|time|datetime|timestamp)?(?:utc)?$/;

/** Streams a table once, and keeps its first rows and those that hold an id from the logs. */
export async function loadTable(
  scan: Scan,
  { name, survey, given, file, savedAt }: TableLoadOptions,
): Promise<RecordTable> {
  const head: Batch[] = [];
  const sampleOf = () =>
    head
      .flatMap(({ rows }) => rows)
      .slice(0, SAMPLE_ROWS)
      .map((row) => fieldsOf(scan.fields, row));
  const indexes = new Map<string, RowIndex>();
  const keep = (batch: Batch): void => {
    for (const index of indexes.values()) index.keepWanted(batch);
  };
  const identify = (): Identity => {
    const guessed = identityOf({ name, ...scan }, sampleOf(), survey.nouns);
    const keys = given?.key ?? guessed.keys;
    const sought = keys.length === 0 ? survey.references : survey.searches;
    for (const field of scan.fields) {
      if (keys.includes(field) || sought.has(subjectOf(field)))
        indexes.set(field, new RowIndex(survey, scan.fields.indexOf(field)));
    }
    head.forEach(keep);
    return { ...guessed, keys };
  };

  let identity: Identity | undefined;
  let rowCount = 0;
  for await (const batch of scan.batches) {
    rowCount += batch.rows.length;
    if (identity !== undefined) keep(batch);
    else {
      head.push(batch);
      if (rowCount >= SAMPLE_ROWS) identity = identify();
    }
  }
  identity ??= identify();
  const { fields, naming } = scan;
  const spellings = new Map(fields.map((field, index) => [field, spellingOf(scan, index, given)]));
  return new RecordTable({
    ...identity,
    name,
    file,
    savedAt,
    fields,
    naming,
    spellings,
    sample: sampleOf(),
    rowCount,
    indexes,
  });
}

function spellingOf(scan: Scan, index: number, given: TableMap | undefined): Spelling {
  const timezone = /\b(?:UTC|GMT)\b/.test(scan.fields[index] ?? "") ? "UTC" : given?.timezone;
  return { isExport: true, dates: given?.dates, ...scan.spelling(index), timezone };
}

/** The rows of a table that the logs name, and a sample of the rest. */
export class RecordTable {
  readonly contents: TableContents;
  readonly name: string;
  readonly columns: readonly RecordColumn[];
  private readonly seen = new Map<string, ReadonlySet<string>>();
  private readonly shapes = new Map<string, ReadonlySet<string>>();

  constructor(contents: TableContents) {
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

  isKey(name: string): boolean {
    return this.contents.keys.includes(this.columnNamed(name)?.path ?? "");
  }

  hasKey(id: string): boolean {
    return this.contents.keys.some((key) => this.contents.indexes.get(key)?.has(id));
  }

  find(field: string, id: string): FoundRow[] {
    const kept = this.contents.indexes.get(field)?.find(id) ?? [];
    return kept.map((row) => new FoundRow(this.contents, row));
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

  /** Whether an id like this one could be in the field at all. */
  couldHold(field: string, id: string): boolean {
    let shapes = this.shapes.get(field);
    if (shapes === undefined) {
      shapes = new Set([...this.valuesOf(field)].map(idShape));
      this.shapes.set(field, shapes);
    }
    if (shapes.has("rounded")) return false;
    return (
      shapes.size === 0 ||
      shapes.has(idShape(id)) ||
      (shapes.has("code") && idShape(id) !== "digits" && shapes.size > 1)
    );
  }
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
