import { createHash, createHmac } from "node:crypto";
import type { Table } from "../../core/contract/index.ts";
import {
  asContainer,
  fieldsFingerprint,
  fingerprint,
  inside,
  itemsOf,
  mapFields,
  type Observed,
  pathsBelow,
  REDACTED,
  type Spelling,
  TYPED,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import type { SqlValue } from "../../io/index.ts";
import type { TableLoad } from "./capture-state.ts";
import type { KeyedRow } from "./writer.ts";

type KeyMaker = (values: readonly Value[]) => SqlValue;

const SMALL_INTEGER = /^(?:0|[1-9]\d{0,14})$/;
const NEEDS_QUOTING = /^["[]|[\0\p{Surrogate}]/u;

/** Redacts a row and gives it its key. */
export function rowPreparer(
  load: TableLoad,
  isCells: boolean,
): (values: readonly Value[], position?: number) => KeyedRow {
  const { capture, table, fields } = load;
  const keyOf = keyMakerOf(load, isCells);
  const redacted = redactorOf(table, fields, load.spellingAt, capture.salt);
  return (plain, position) => {
    const values = redacted(plain);
    return { key: keyOf(values), values, position };
  };
}

export function keyMakerOf(
  { table, fields, key, spellingAt }: Pick<TableLoad, "table" | "fields" | "key" | "spellingAt">,
  isCells: boolean,
): KeyMaker {
  if (key.length > 0)
    return keyByFields(
      key.map((field) => fields.indexOf(field)),
      isCells,
    );
  return keyByContent(
    table,
    fields,
    fields.map((_, index) => spellingAt(index)),
  );
}

/** Replaces in a row what its table's `redact` names. */
export function redactorOf(
  table: Table,
  fields: readonly string[],
  spellingAt: TableLoad["spellingAt"],
  saltOf: () => Uint8Array,
): (values: readonly Value[]) => readonly Value[] {
  if (table.redact.length === 0) return (values) => values;
  const salt = saltOf();
  const redactors = fields.map((field, index) => {
    // What is learnt of a column's spelling must stay out of the hash, or one cell could hash two ways.
    const spelling = { ...spellingAt(index), decimal: table.settings.decimal, dates: table.settings.dates };
    const paths = pathsBelow(table.redact, field);
    const unordered = pathsBelow(table.unordered, field);
    return (value: Value): Value => redact({ value, spelling, unordered }, paths, salt);
  });
  return (values) => values.map((value, index) => redactors[index]?.(value) ?? null);
}

/** The same row has the same key in every read: 12, "12" and a spreadsheet's "12.0" are one key, "012" another. */
export function keyByFields(indexes: readonly number[], isCells: boolean): KeyMaker {
  const part = (value: Value): string | null => {
    const text = value === null ? null : textOf(value).normalize();
    return isCells && text !== null ? text.replace(/^(\d+)\.0+$/, "$1") : text;
  };
  const [only, second] = indexes;
  if (only === undefined || second !== undefined) {
    return (values) => {
      const parts = indexes.map((index) => part(values[index] ?? null));
      return parts.every((text) => text === null) ? null : JSON.stringify(parts);
    };
  }
  return (values) => {
    const text = part(values[only] ?? null);
    if (text === null) return null;
    return SMALL_INTEGER.test(text) ? Number(text) : NEEDS_QUOTING.test(text) ? JSON.stringify(text) : text;
  };
}

/** A row of a table without a key is identified by a hash of its values, leaving out the ignored fields. */
function keyByContent(table: Table, fields: readonly string[], spellings: readonly Spelling[]): KeyMaker {
  return (values) => {
    const observed = fields.map((field, index) => {
      const unordered = pathsBelow(table.unordered, field);
      return [field, { value: values[index] ?? null, spelling: spellings[index] ?? TYPED, unordered }] as const;
    });
    return createHash("sha256").update(fieldsFingerprint(observed, table.ignore)).digest("base64").slice(0, 27);
  };
}

/** Replaces what `paths` name by salted hashes of their meaning, which show a change and nothing else. */
function redact(observed: Observed, paths: readonly string[], salt: Uint8Array): Value {
  if (paths.length === 0 || observed.value === null) return observed.value;
  const container = paths.includes("") ? undefined : asContainer(observed.value, observed.spelling);
  // Text that should have been JSON may still hold the secret, so all of it goes.
  if (container === undefined) return redactedHash(fingerprint(observed, []), salt);
  return Array.isArray(container)
    ? itemsOf(container, observed).map((item, index) => redact(item, pathsBelow(paths, String(index)), salt))
    : mapFields(container, (field, name) => redact(inside(observed, name, field), pathsBelow(paths, name), salt));
}

/** What stands in a snapshot for the value with this fingerprint. */
export function redactedHash(print: string, salt: Uint8Array): string {
  return REDACTED + createHmac("sha256", salt).update(print).digest("hex").slice(0, 32);
}
