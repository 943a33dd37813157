import type { Source } from "../../core/contract/index.ts";
import {
  countWhile,
  fingerprint,
  numbersOf,
  pathsBelow,
  REDACTED,
  type Spelling,
  TYPED,
  textOf,
} from "../../core/values/index.ts";
import { Database, decodeCell } from "../../io/index.ts";
import { attachSnapshot, cellSql } from "./format.ts";
import { redactedHash } from "./row-preparer.ts";

/** One redacted field of one snapshot. */
interface Column {
  /** The start of each value's hash, sorted. Ten million take 80 MB. */
  readonly hashes: Float64Array;
  readonly spelling: Spelling;
}

const HASH = new RegExp(`${REDACTED}[0-9a-f]{32}`, "g");
const DIGITS_KEPT = 13;
/** No number or time is written longer. */
const LONGEST_FIGURE = 40;
const NUMBER = /^[-+$€£]?\d[\d,]*(?:\.\d+)?$/;
const ONE_WORD = /^\p{L}+$/u;
const PLACEHOLDER = /^(?:none|null|true|false|unknown|other|empty|default|not (?:set|given|provided|applicable))$/i;
const FEW_ROWS = 10;
const ALWAYS_TELLING = 10 ** 7;

/**
 * Tells whether a text is a value that these snapshots redact. They hold only salted hashes, so the text is hashed as a
 * cell would have been. A value that would turn up by chance, or says nothing of anyone, does not count.
 */
export function redactedValueTest(
  snapshots: readonly { readonly source: Source; readonly file: string }[],
  salt: Uint8Array,
): (text: string) => boolean {
  const columns = snapshots.flatMap(({ source, file }) => columnsIn(source, file));
  const spellings = [...new Map(columns.map(({ spelling }) => [JSON.stringify(spelling), spelling])).values()];
  return (text) =>
    columns.length > 0 &&
    [...fingerprintsOf(text, spellings)].some((print) => {
      const hash = startOf(redactedHash(print, salt));
      return columns.some(({ hashes }) => {
        const rows = countWhile(hashes, (other) => other <= hash) - countWhile(hashes, (other) => other < hash);
        return rows > 0 && isTelling(text, rows, hashes.length);
      });
    });
}

export function redacts({ tables = [] }: Source): boolean {
  return tables.some(({ redact }) => redact.length > 0);
}

function columnsIn({ tables = [] }: Source, file: string): Column[] {
  const database = Database.borrow();
  try {
    return attachSnapshot(database, file, "state").flatMap((stored) => {
      const table = tables.find(({ name }) => name === stored.name);
      return stored.fields.flatMap((field, index) => {
        if (table === undefined || pathsBelow(table.redact, field).length === 0) return [];
        const hashes: number[] = [];
        for (const [cell = null] of database
          .kept(`SELECT ${cellSql(stored, index)} FROM state.${stored.storage}`)
          .iterate()) {
          for (const hash of textOf(decodeCell(cell)).match(HASH) ?? []) hashes.push(startOf(hash));
        }
        const { decimal, dates } = table.settings;
        const spelling = { ...(new Map(stored.spellings).get(field) ?? TYPED), decimal, dates };
        return hashes.length === 0 ? [] : { hashes: Float64Array.from(hashes).sort(), spelling };
      });
    });
  } finally {
    database.close();
  }
}

/** Of the text as words, and as the number or time that it may spell. */
function fingerprintsOf(text: string, spellings: readonly Spelling[]): Set<string> {
  const prints = new Set([JSON.stringify(text.normalize())]);
  if (/^\S+@\S+$/.test(text)) prints.add(JSON.stringify(text.normalize().toLowerCase()));
  if (text.length > LONGEST_FIGURE || !/\d/.test(text)) return prints;
  for (const spelling of spellings) prints.add(fingerprint({ value: text, spelling, unordered: [] }, []));
  if (NUMBER.test(text)) for (const { value } of numbersOf(text, { kind: "cell" })) prints.add(value.text);
  return prints;
}

/** `rows` of a column's `all` hold the value. */
function isTelling(text: string, rows: number, all: number): boolean {
  if (ONE_WORD.test(text) && rows >= FEW_ROWS && rows > all / 2) return false;
  if (!NUMBER.test(text)) return !PLACEHOLDER.test(text);
  // In a column of many short numbers, any amount or id would be found.
  const possible = 10 ** text.replace(/\.0+$|\D/g, "").length;
  return possible > ALWAYS_TELLING || possible >= Math.max(10_000, 100 * all);
}

function startOf(hash: string): number {
  return Number.parseInt(hash.slice(REDACTED.length, REDACTED.length + DIGITS_KEPT), 16);
}
