import { Decimal } from "./decimal.ts";
import type { Spelling } from "./spelling.ts";
import { type Fields, isFields, type Value } from "./value.ts";

// A double holds any 15 digits exactly. Text that matches neither pattern loses nothing in JSON.parse.
// They are two patterns without counted repeats, because V8 scans text much faster for those.
const MANY_DIGITS = new RegExp(String.raw`[\d.]`.repeat(16));
const LARGE_EXPONENT = /\d[eE][+-]?\d\d\d/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;
const OPENS_CONTAINER = /^\s*[[{]/;

const LONGEST_SHOWN = 200;

/** With nesting limited at the edge, all code that walks a value can recurse without overflowing the stack. */
export const DEEPEST_JSON = 200;
const MOST_VALUES = 5_000_000;
// Shorter text cannot hold too many values, and its depth is seen once it is parsed.
const ALWAYS_WITHIN_LIMITS = 2 ** 20;
const QUOTE = 34;
const COMMA = 44;
const BACKSLASH = 92;
const OPEN_LIST = 91;
const CLOSE_LIST = 93;
const OPEN_OBJECT = 123;
const CLOSE_OBJECT = 125;

/** Parses JSON without rounding a number. Throws JSON.parse's own SyntaxError, or a RangeError past a limit. */
export function parseJson(text: string): Value {
  refuseHugeJson(text);
  return parseExactly(text, 0);
}

/** For what donewhen wrote itself, around values that were within the limits when they were read. */
export function parseOwnJson(text: string): Value {
  return parseExactly(text, Number.NEGATIVE_INFINITY);
}

function parseExactly(text: string, depth: number): Value {
  const parsed: unknown = JSON.parse(text);
  if (!MANY_DIGITS.test(text) && !LARGE_EXPONENT.test(text)) return withDecimals(parsed, depth, Decimal.of);
  const spellings: string[] = [];
  const indexed = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? token : String(spellings.push(token) - 1),
  );
  return withDecimals(JSON.parse(indexed), depth, (index) => {
    const spelling = spellings[index] ?? "";
    return Decimal.parse(spelling) ?? spelling;
  });
}

function withDecimals(node: unknown, depth: number, convert: (number: number) => Value): Value {
  if (typeof node === "number") return convert(node);
  if (typeof node === "object" && node !== null) {
    const container = node as Record<string | number, unknown>;
    const inner = deeper(depth);
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      container[key] = withDecimals(container[key], inner, convert);
    }
  }
  return node as Value;
}

/** The list or object that a value is or spells: SQLite, MariaDB and CSV files keep JSON as text. A JSON column does not. */
export function asContainer(value: Value, spelling?: Spelling): Value[] | Fields | undefined {
  if (Array.isArray(value) || isFields(value)) return value;
  if (typeof value !== "string" || spelling?.isJson || !OPENS_CONTAINER.test(value)) return undefined;
  try {
    return parseJson(value) as Value[] | Fields;
  } catch {
    return undefined;
  }
}

/** Text that starts as JSON does, and is cut off or malformed. */
export function isBrokenJson(value: Value): boolean {
  return typeof value === "string" && OPENS_CONTAINER.test(value) && asContainer(value) === undefined;
}

/** Compact JSON with exact numbers, keys in their own order. */
export function stringifyJson(value: Value): string {
  if (typeof value === "string") return quoted(value);
  if (value instanceof Decimal) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value);
  let members = "";
  for (const key of Object.keys(value)) {
    members += `${members && ","}${quoted(key)}:${stringifyJson(value[key] as Value)}`;
  }
  return `{${members}}`;
}

function quoted(text: string): string {
  return NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : JSON.stringify(text);
}

/** A value as it reads inside a sentence or a key: text bare, anything else as JSON. */
export function textOf(value: Value): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

/** A value for a message: as JSON, so that 42 and "42" look different, and cut short if long. */
export function show(value: Value): string {
  return clipped(stringifyJson(typeof value === "string" ? value.slice(0, LONGEST_SHOWN + 1) : value), LONGEST_SHOWN);
}

/** The start of a long text, with no character cut in half. */
export function clipped(text: string, longest: number): string {
  return text.length <= longest ? text : `${text.slice(0, longest).replace(/\p{Surrogate}$/u, "")}…`;
}

/** The depth inside a list or an object that stands at `depth`. */
export function deeper(depth: number): number {
  if (depth >= DEEPEST_JSON) throw new RangeError(`this JSON nests more than ${DEEPEST_JSON} deep`);
  return depth + 1;
}

/** Counts the values in long text before it is parsed, because `{},` takes twenty times as much memory once parsed. */
export function refuseHugeJson(text: string): void {
  if (text.length <= ALWAYS_WITHIN_LIMITS) return;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) if (text.charCodeAt(at) === BACKSLASH) at++;
    } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      depth = deeper(depth);
      values++;
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA) values++;
    refuseTooManyValues(values);
  }
}

export function refuseTooManyValues(count: number): void {
  if (count > MOST_VALUES) throw new RangeError("this JSON holds more than five million values in one piece");
}
