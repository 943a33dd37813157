import { observe, type Row } from "../judge/row.ts";
import { asContainer, stringifyJson } from "../values/json.ts";
import { prefixesOf, rootField, stepsOf } from "../values/path.ts";
import { type Fields, fieldOf, type Value, whyUnread } from "../values/value.ts";

export type Steps = readonly string[];

/** A path is undecided, and not null, where it starts in text that is not JSON or in a value that was not read. */
export function stepsTo(row: Row, path: string): Steps[] {
  const { fields, spellings } = row;
  const found = stepsOf(fields, path, (field) => spellings.get(field));
  if (found !== undefined) return [found.steps];
  const root = rootField(path, Object.keys(fields));
  return root !== undefined && observe(row, path).value !== null ? [[root]] : [];
}

export function onlyFields(fields: Fields, kept: readonly Steps[]): Fields {
  const below = byFirstStep(kept);
  return Object.fromEntries(
    Object.keys(fields).flatMap((name) => {
      const steps = below.get(name);
      return steps === undefined ? [] : [[name, only(fieldOf(fields, name), steps)]];
    }),
  );
}

/** An item that is left out of a list becomes null, so that the others keep their places. */
function only(value: Value, kept: readonly Steps[]): Value {
  const container = kept.some((steps) => steps.length === 0) ? undefined : asContainer(value);
  if (container === undefined || whyUnread(value) !== undefined) return value;
  const below = byFirstStep(kept);
  const part = Array.isArray(container)
    ? container.map((item, index) => {
        const steps = below.get(String(index));
        return steps === undefined ? null : only(item, steps);
      })
    : onlyFields(container, kept);
  return typeof value === "string" ? stringifyJson(part) : part;
}

function byFirstStep(paths: readonly Steps[]): Map<string, Steps[]> {
  const below = new Map<string, Steps[]>();
  for (const [first = "", ...rest] of paths) {
    const known = below.get(first);
    if (known === undefined) below.set(first, [rest]);
    else known.push(rest);
  }
  return below;
}

/** Like `stepsTo`. An expression can tell a missing member from a missing object, so the way to it is kept too. */
export function stepsTowards(row: Row, path: string): Steps[] {
  const whole = stepsTo(row, path);
  if (whole.length > 0) return whole;
  const [way] = prefixesOf(path).flatMap((prefix) => stepsTo(row, prefix));
  return way === undefined ? [] : [[...way, path.slice(way.join(".").length + 1)]];
}

export function isSameAt(path: string, whole: Row, left: Row): boolean {
  const was = observe(whole, path).value;
  const is = observe(left, path).value;
  return was === is || stringifyJson(was) === stringifyJson(is);
}
