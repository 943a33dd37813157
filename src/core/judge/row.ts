import type { Condition, Where } from "../contract/selector.ts";
import { fillMatcher, type Lookup } from "../contract/template.ts";
import { isBrokenJson, show } from "../values/json.ts";
import { type Matcher, matches } from "../values/matcher.ts";
import { pathsBelow, rootField, spellingInside, stepsOf } from "../values/path.ts";
import { type Observed, type Spelling, TYPED } from "../values/spelling.ts";
import { every, isUndecided, some, type Truth } from "../values/truth.ts";
import { type Fields, fieldOf, unread, type Value, whyUnread } from "../values/value.ts";
import { withHeaderZone } from "../values/zones.ts";

/** One version of one row, with what is needed to read its fields. */
export interface Row {
  readonly fields: Fields;
  readonly spellings: ReadonlyMap<string, Spelling>;
  readonly unordered: readonly string[];
  /** How conditions on hidden values came out, by each condition's place in the contract. */
  readonly answers?: Readonly<Record<string, Truth>>;
}

export const NO_ROW: Row = plainRow({});

export function plainRow(fields: Fields): Row {
  return { fields, spellings: new Map(), unordered: [] };
}

/** The value at a field or dotted path. What is missing is null. */
export function observe({ fields, spellings, unordered }: Row, path: string): Observed {
  const found = stepsOf(fields, path, (field) => spellings.get(field));
  const steps = found?.steps ?? [rootField(path, [...spellings.keys(), ...Object.keys(fields)]) ?? path];
  const root = steps[0] ?? path;
  const spelling = withHeaderZone(root, spellings.get(root) ?? TYPED);
  return {
    value: found === undefined ? missingInside(fieldOf(fields, root), spelling) : found.value,
    spelling: root === path ? spelling : spellingInside(fieldOf(fields, root), spelling),
    unordered: steps.reduce(pathsBelow, unordered),
  };
}

export function observeInside({ value, spelling }: Observed, path: string): Observed {
  return observe({ fields: { item: value }, spellings: new Map([["item", spelling]]), unordered: [] }, `item.${path}`);
}

/**
 * A missing path is null, unless the field that should hold it was not read or is broken JSON. Then nothing is known
 * about it.
 */
function missingInside(outer: Value, { isJson }: Spelling): Value {
  if (whyUnread(outer) !== undefined) return outer;
  return !isJson && isBrokenJson(outer) ? unread(`${show(outer)} is not valid JSON`) : null;
}

/** Thrown by a lookup for a reference that stands for nothing in this evidence. */
export class UnboundReference extends Error {}

/** A condition with its references filled in, or with the reason that it cannot be tested on any row. */
export type Filled = { readonly field: string } & (Testable | { readonly why: string });

interface Testable {
  readonly matcher: Matcher;
  /** The condition's place in the contract. A trimmed row stores the condition's answer under this id. */
  readonly id?: string;
}

export type FilledWhere = readonly (readonly Filled[])[];

export function fill({ field, matcher, at }: Omit<Condition, "at"> & Partial<Condition>, lookup: Lookup): Filled {
  try {
    return { field, matcher: fillMatcher(matcher, lookup), id: at?.join(".") };
  } catch (error) {
    if (error instanceof UnboundReference) return { field, why: error.message };
    throw error;
  }
}

export function fillWhere(where: Where, lookup: Lookup): FilledWhere {
  return where.map((conditions) => conditions.map((condition) => fill(condition, lookup)));
}

/** `before` is the row at the seal, for `was`. */
export function holds(condition: Filled, row: Row, before: Row): Truth {
  if ("why" in condition) return { why: condition.why };
  const answer = condition.id === undefined ? undefined : row.answers?.[condition.id];
  if (answer !== undefined) return answer;
  const truth = matches(condition.matcher, observe(row, condition.field), observe(before, condition.field));
  return isUndecided(truth) ? { why: `${condition.field}: ${truth.why}` } : truth;
}

export function meets(where: FilledWhere, row: Row, before: Row = row): Truth {
  return some(where, (conditions) => every(conditions, (condition) => holds(condition, row, before)));
}

export function firstObstacle(conditions: readonly Filled[]): string | undefined {
  return conditions.find((condition) => "why" in condition)?.why;
}
