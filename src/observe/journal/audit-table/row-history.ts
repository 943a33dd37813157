import { type Fields, fieldOf, textOf, unread, type Value, whyUnread } from "../../../core/values/index.ts";
import type { CoveredTable } from "./covered-table.ts";
import type { AuditEntry } from "./entries.ts";
import { agrees } from "./logged-values.ts";

/** One entry, with the whole row as it was before and after. */
export interface RowStep {
  readonly entry: AuditEntry;
  readonly before: Fields | null;
  readonly after: Fields | null;
  /** How the entry does not fit what came after it. */
  readonly fault?: string;
}

const NOT_LOGGED = unread("the audit table does not hold this value");
const UNLOGGED_WRITE = "so something has written to it without an entry";

/**
 * Walks back from a row as it is now through its entries, whoever made them, since an entry may hold only the changed
 * fields. What no entry holds stays unread, so that nothing can be decided on it. The steps come oldest first.
 */
export function rowHistory(
  table: CoveredTable,
  key: Fields,
  now: Fields | null,
  entries: readonly AuditEntry[],
): RowStep[] {
  const blank = { ...Object.fromEntries(table.fields.map((field) => [field, NOT_LOGGED])), ...key };
  const steps: RowStep[] = [];
  let later = now;
  for (const entry of entries.toReversed()) {
    const step = undo(table, entry, later, blank);
    steps.push(step);
    later = step.before;
  }
  return steps.reverse();
}

function undo(table: CoveredTable, entry: AuditEntry, later: Fields | null, blank: Fields): RowStep {
  const { operation } = entry;
  const faults: string[] = [];
  if (operation === undefined) faults.push("an entry's change is not understood. Name it under operations");
  if ((operation === "deleted") !== (later === null))
    faults.push(`it is ${later ? "still there" : "gone"}, ${UNLOGGED_WRITE}`);
  const sides = entry.sides();
  const read = (side: Fields | undefined): Map<string, Value> => {
    const values = new Map<string, Value>();
    for (const [name, value] of Object.entries(side ?? {})) {
      const field = table.fieldNamed(name);
      if (field !== undefined) values.set(field, table.stored(field, value, later));
      // With a new or a deleted row, an ORM also lists its relations.
      else if (operation === "updated" && !table.isIgnored(name))
        faults.push(`an entry changes "${name}", which is no column`);
    }
    return values;
  };
  const old = read(sides.old);
  const next = read(sides.new);
  if (operation === "deleted")
    return { entry, before: { ...blank, ...Object.fromEntries(old) }, after: null, fault: faults[0] };

  const after: Record<string, Value> = { ...(later ?? blank) };
  const fits = (field: string, value: Value): boolean => agrees(value, fieldOf(after, field), table.spellingOf(field));
  for (const [field, value] of next) {
    const isKnown = whyUnread(fieldOf(after, field)) === undefined;
    if (isKnown && fits(field, value)) continue;
    if (isKnown && !table.isIgnored(field)) {
      faults.push(misfit(field));
    }
    after[field] = value;
  }
  if (operation === "created") return { entry, before: null, after, fault: faults[0] };

  const before = sides.old === undefined && sides.new === undefined ? { ...blank } : { ...after };
  for (const field of next.keys()) if (!old.has(field) && !table.key.includes(field)) before[field] = NOT_LOGGED;
  for (const [field, value] of old) {
    const logged = next.get(field);
    // A field that kept its value must not seem changed because the entry spells it otherwise.
    if (logged === undefined ? fits(field, value) : isSame(value, logged)) continue;
    const isLeftOut = logged === undefined && sides.new !== undefined && fieldOf(after, field) !== null;
    if (isLeftOut && !table.isIgnored(field) && whyUnread(fieldOf(after, field)) === undefined)
      faults.push(misfit(field));
    before[field] = value;
  }
  if (table.idOf(before) !== table.idOf(after)) faults.push("its key was changed, which cannot be followed");
  return { entry, before, after, fault: faults[0] };
}

function misfit(field: string): string {
  return `its ${field} is not what its entry says, ${UNLOGGED_WRITE}. If it is logged in another form, ignore that field`;
}

function isSame(one: Value, other: Value): boolean {
  return (one === null) === (other === null) && textOf(one) === textOf(other);
}
