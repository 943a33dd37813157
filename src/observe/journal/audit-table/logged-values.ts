import { isAlias, isMap, isScalar, isSeq, parseDocument } from "yaml";
import {
  asContainer,
  Decimal,
  equals,
  type Fields,
  fieldOf,
  gapBetween,
  isFields,
  isNull,
  type Spelling,
  textOf,
  timesOf,
  type Value,
} from "../../../core/values/index.ts";

const BOOLEANS: Partial<Record<string, boolean>> = { true: true, t: true, 1: true, false: false, f: false, 0: false };
const MOST_NODES = 100_000;
const DEEPEST = 50;

/** The fields that a cell of an audit table holds, as JSON or as Rails writes YAML. Undefined if it is neither. */
export function fieldsIn(cell: Value): Fields | undefined {
  const value = typeof cell === "string" && cell.startsWith("---") ? fromYaml(cell) : asContainer(cell);
  return isFields(value) ? value : undefined;
}

/** Every scalar stays text, so that no number is rounded. The column's own values then say what it is. */
function fromYaml(text: string): Value | undefined {
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
  let nodes = 0;
  const read = (node: unknown, depth: number): Value => {
    if (++nodes > MOST_NODES || depth > DEEPEST) throw new RangeError("an entry's YAML is too large or too deep");
    if (isAlias(node)) return read(node.resolve(document), depth + 1);
    if (isSeq(node)) return node.items.map((item) => read(item, depth + 1));
    if (isMap(node)) {
      const pairs = node.items.map(({ key, value }) => [textOf(read(key, depth + 1)), read(value, depth + 1)]);
      const fields: Fields = Object.fromEntries(pairs);
      return node.tag?.endsWith("TimeWithZone") ? fieldOf(fields, "utc") : fields;
    }
    if (!isScalar(node) || (node.type === "PLAIN" && /^(?:~|null|)$/.test(String(node.value ?? "")))) return null;
    return node.tag?.endsWith("BigDecimal") ? String(node.value).replace(/^\d+:/, "") : String(node.value);
  };
  return document.errors.length > 0 ? undefined : read(document.contents, 0);
}

/** Libraries log numbers and truth values as text, and Python's null as "None". `example` is a value of the column. */
export function asStored(value: Value, example: Value | undefined, spelling: Spelling): Value {
  if (value === null || (value === "None" && example !== "None")) return null;
  const text = textOf(value);
  const truth = BOOLEANS[text.toLowerCase()];
  if (spelling.kind === "cell") return spelling.decimal === "," && Decimal.parse(text) ? text.replace(".", ",") : text;
  if (typeof example === "boolean") return truth ?? value;
  if (example instanceof Decimal) return Decimal.parse(text) ?? (truth === undefined ? value : Decimal.of(+truth));
  if (typeof example === "string") return spelling.isJson ? value : text;
  return example === undefined ? value : (asContainer(value) ?? value);
}

/** Whether a logged value may be the stored one. A library often cuts a time's fraction short. */
export function agrees(logged: Value, stored: Value, spelling: Spelling): boolean {
  if (isNull(logged, spelling) || isNull(stored, spelling))
    return isNull(logged, spelling) === isNull(stored, spelling);
  if (textOf(logged) === textOf(stored)) return true;
  const [loggedTime] = timesOf(logged, { kind: "typed" });
  const isNear = (time: NonNullable<typeof loggedTime>): boolean =>
    loggedTime !== undefined && Math.abs(Number(gapBetween(loggedTime, time).gap.text)) < 1;
  if (timesOf(stored, spelling).some(isNear)) return true;
  const inside = asContainer(logged);
  if (inside !== undefined) return agreesInside(inside, asContainer(stored) ?? stored);
  const number = spelling.kind === "cell" ? Decimal.parse(textOf(logged).replace(",", ".")) : undefined;
  return equals(number ?? logged, { value: stored, spelling, unordered: [] }) === true;
}

function agreesInside(logged: Value[] | Fields, stored: Value): boolean {
  if (typeof stored !== "object" || stored === null || stored instanceof Decimal) return false;
  const one: Fields = Object.fromEntries(Object.entries(logged));
  const other: Fields = Object.fromEntries(Object.entries(stored));
  return Object.keys({ ...one, ...other }).every((name) => {
    const part = fieldOf(other, name);
    return agrees(asStored(fieldOf(one, name), part ?? undefined, { kind: "typed" }), part, { kind: "typed" });
  });
}
