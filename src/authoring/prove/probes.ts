import { type Rule, referencesOf, splitReference } from "../../core/contract/index.ts";
import type { RowHistory, WatchedTable, World } from "../../core/judge/index.ts";
import {
  covers,
  Decimal,
  distinctBy,
  type Fields,
  fieldOf,
  stringifyJson,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import type { RowFinder } from "../rejudge.ts";
import type { TableEdits } from "./judge-mutant.ts";
import { type Edit, editOf, leavesOf, otherValue, valueAt, withNewKey, withValue } from "./mutant.ts";

/** Wrong work that is aimed at one rule. It changes many rows at once, since one that breaks the rule is enough. */
interface Probe {
  readonly description: string;
  readonly tables: readonly TableEdits[];
}

/** A table, and the rows of it that probes start from: the reference's own, and then some that it left alone. */
interface Material {
  readonly table: WatchedTable;
  readonly rows: readonly RowHistory[];
  readonly finder: RowFinder;
}

type Change = "created" | "updated" | "deleted";

const MOST_ROWS = 100;
const MOST_VALUES = 8;
const MOST_PATHS = 20;
const HUGE = Decimal.of(1_000_000);

/** The probes of one rule, the plainest first. */
export function* probesOf(rule: Rule, world: World, finder: RowFinder): Generator<Probe> {
  const materialOf = (record: string): Material | undefined => {
    const table = world.tables.get(record);
    if (table === undefined || table.evidence.derived) return undefined;
    const own = table.rows.filter(({ change }) => change === "created" || change === "updated").slice(0, MOST_ROWS);
    return {
      table,
      finder,
      rows: [...own, ...finder.find(table, [{}], MOST_ROWS, ({ change }) => change === "unchanged")],
    };
  };
  const subject = rule.each && materialOf(rule.each.record);
  const changes = (rule.each?.change ?? []).filter((change) => change !== "unchanged");
  if (subject !== undefined) yield* probesOn(subject, changes, pathsOf(rule, ["row", "old"]));
  for (const list of rule.with) {
    const listed = materialOf(list.record);
    const links = list.where.flat().flatMap(({ field, matcher }) =>
      referencesOf(matcher)
        .map(splitReference)
        .flatMap(({ name, path }) => (name === "row" ? { field, path } : [])),
    );
    if (listed !== undefined && subject !== undefined && links.length > 0)
      yield* joined(subject, changes, listed, links);
    // A list at the seal is history, which no work changes.
    if (listed === undefined || list.isAtSeal) continue;
    const own = (list.change ?? ["created", "updated", "deleted"]).filter((change) => change !== "unchanged");
    yield* probesOn(listed, own, pathsOf(rule, [list.name]));
  }
}

function pathsOf({ reads }: Rule, names: readonly string[]): string[] {
  return [...new Set(reads.flatMap(({ name, path }) => (names.includes(name) && path !== "" ? path : [])))];
}

/** Each kind of change to all the rows: as they are, and with each other value in each field that the rule reads. */
function* probesOn(material: Material, changes: readonly Change[], paths: readonly string[]): Generator<Probe> {
  const { table, rows } = material;
  const { record, evidence } = table;
  const probe = (description: string, edits: readonly Edit[]): Probe => ({ description, tables: [{ table, edits }] });
  if (rows.length === 0) return;
  const loose = evidence.fields.find((field) => !evidence.key.includes(field) && !paths.includes(field));
  const steps = [...paths.flatMap((path) => pathsIn(rows, path)), ...(loose === undefined ? [] : [[loose]])];
  for (const change of changes) {
    if (change !== "updated")
      yield probe(
        `rows of ${record} are ${change}`,
        editsOf(material, change, (fields) => fields),
      );
    if (change === "deleted") continue;
    for (const path of steps.filter((one) => !evidence.key.includes(one.join("."))).slice(0, MOST_PATHS)) {
      for (const wrong of wrongValues(rows, path)) {
        const edits = editsOf(material, change, (fields) => withValue(fields, path, wrong(valueAt(fields, path))));
        yield probe(`rows of ${record} are ${change} with another ${path.join(".")}`, edits);
      }
    }
  }
}

/** Rows that meet in a `with`: the rule's rows point at those of the list, and new rows of the list at them. */
function* joined(
  subject: Material,
  changes: readonly Change[],
  listed: Material,
  links: readonly { field: string; path: string }[],
): Generator<Probe> {
  const pointing =
    (from: Material, to: Material, isSubject: boolean) =>
    (fields: Fields, index: number): Fields => {
      const target = to.rows[index % to.rows.length]?.now.fields ?? {};
      return links.reduce((row, { field, path }) => {
        const own = isSubject ? path : field;
        const value = valueAt(target, (isSubject ? field : path).split("."));
        return from.table.evidence.key.includes(own) ? row : withValue(row, own.split("."), value);
      }, fields);
    };
  // An empty table has no row to copy, so its new rows hold only their key and the link.
  const { key } = listed.table.evidence;
  const blank = listed.table.historyOf({
    before: null,
    after: Object.fromEntries(key.map((field) => [field, Decimal.of(0)])),
  });
  const spread = (material: Material, count: number): Material => ({
    ...material,
    rows: Array.from({ length: count }, (_, index) => material.rows[index % material.rows.length] ?? blank),
  });
  const added = {
    table: listed.table,
    edits: editsOf(spread(listed, subject.rows.length), "created", pointing(listed, subject, false)),
  };
  const description = `rows of ${subject.table.record} and ${listed.table.record} meet`;
  yield { description, tables: [added] };
  for (const change of subject.rows.length > 0 ? changes.filter((one) => one !== "deleted") : []) {
    const movers = change === "created" ? spread(subject, listed.rows.length) : subject;
    if (listed.rows.length > 0)
      yield {
        description,
        tables: [{ table: subject.table, edits: editsOf(movers, change, pointing(subject, listed, true)) }],
      };
    if (change === "created" && subject.table !== listed.table) {
      yield {
        description,
        tables: [added, { table: subject.table, edits: editsOf(subject, change, (fields) => fields) }],
      };
    }
  }
}

function editsOf(
  { table, rows, finder }: Material,
  change: Change,
  alter: (fields: Fields, index: number) => Fields,
): Edit[] {
  if (change !== "created")
    return rows.map((row, index) => editOf(row, change === "deleted" ? null : alter(row.now.fields, index)));
  const field = table.evidence.key.at(-1);
  let last: Fields | undefined;
  return rows.map(({ now }, index) => {
    const model = alter(now.fields, index);
    // Each new key is sought from the one before, so that no two are the same.
    last = withNewKey(table, last && field !== undefined ? { ...model, [field]: fieldOf(last, field) } : model, field, {
      finder,
    });
    return { sealed: null, from: null, to: last };
  });
}

/** A path with `*`, or to a list or an object, stands for the plain values in it. */
function pathsIn(rows: readonly RowHistory[], path: string): (readonly string[])[] {
  const [field = ""] = path.split(".");
  const leaves = rows.slice(0, MOST_VALUES).flatMap(({ now }) => leavesOf(fieldOf(now.fields, field), [field]));
  return distinctBy(
    leaves.filter((steps) => covers([path], steps)),
    (steps) => steps.join("."),
  );
}

/** Only values that the table has, and no text from the rule: a misspelt status must not break its own rule. */
function wrongValues(rows: readonly RowHistory[], steps: readonly string[]): ((value: Value) => Value)[] {
  const held = rows.flatMap(({ now, earlier }) => [now, earlier].map(({ fields }) => valueAt(fields, steps)));
  const isNumber = held.some((value) => Decimal.parse(textOf(value)) !== undefined);
  const numbers = isNumber ? [HUGE, Decimal.of(0), Decimal.of(0).minus(HUGE)] : [];
  const values = [...numbers, ...distinctBy(held, stringifyJson).slice(0, MOST_VALUES), null];
  return [otherValue, ...values.map((value) => (): Value => value)];
}
