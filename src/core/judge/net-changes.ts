import { groupsOf } from "../values/collections.ts";
import { Decimal } from "../values/decimal.ts";
import { stringifyJson } from "../values/json.ts";
import { type Fields, fieldOf, isFields, type Value } from "../values/value.ts";

/** What became of the row that `id` stands for. Null on the side where it does not exist. */
export interface RowEdit {
  readonly id: string;
  readonly before: Fields | null;
  readonly after: Fields | null;
}

export interface RowWrite extends RowEdit {
  readonly transaction: string;
}

/** What a run's writes to one row come to. */
export interface NetChange extends RowEdit {
  /** A row that the run created, without what others added to its amounts. */
  readonly unaided?: Fields;
  /** What the run had made of the row before another writer deleted it, or brought it back. */
  readonly earlier?: readonly NetChange[];
  /** The change with amounts that seem put back, although another writer changed them in between. */
  readonly uncancelled?: {
    /** Those that the other writer had put back already. */
    readonly surely: RowEdit;
    readonly perhaps: RowEdit;
  };
}

type Step = readonly [before: Value, after: Value];

/** Whether steps of an amount that add up to nothing are taken for no change. */
type Cancels = (stretches: readonly Step[]) => boolean;

// The difference of two ids is no amount.
const NAMES_AN_ID = /(?:^|_)id$|[a-z]Id$|ID$/;

/**
 * What a run's writes to a table with a key come to, row by row, without what others wrote in between. Undefined
 * if two rows have one id.
 */
export function netChanges(writes: readonly RowWrite[]): NetChange[] | undefined {
  const changes: NetChange[] = [];
  for (const ofRow of groupsOf(writes, ({ id }) => id)) {
    const steps: RowEdit[] = [];
    for (const together of groupsOf(ofRow, ({ transaction }) => transaction)) {
      const { gone, made } = uncancelled(together, (_, row) => stringifyJson(row));
      if (gone.length > 1 || made.length > 1) return undefined;
      const step = { id: ofRow[0].id, before: gone[0]?.row ?? null, after: made[0]?.row ?? null };
      if (step.before || step.after) steps.push(step);
    }
    const lives = splitWhere(steps, (last, next) => (last.after === null) !== (next.before === null)).flatMap(joined);
    const last = lives.pop();
    if (last !== undefined) changes.push({ ...last, earlier: lives });
  }
  return changes;
}

/** The same for a table without a key, where `id` is a hash of the row. */
export function netRows(writes: readonly RowWrite[]): RowEdit[] {
  const { gone, made } = uncancelled(writes, (id) => id);
  return [
    ...gone.map(({ id, row }) => ({ id, before: row, after: null })),
    ...made.map(({ id, row }) => ({ id, before: null, after: row })),
  ];
}

/** Order does not matter here, because a trigger that writes a row again may be recorded before the write that fired it. */
function uncancelled(writes: readonly RowEdit[], identity: (id: string, row: Fields) => string) {
  const sides = writes.flatMap(({ id, before, after }) => [
    ...(before ? [{ id, row: before, isMade: false }] : []),
    ...(after ? [{ id, row: after, isMade: true }] : []),
  ]);
  const left = groupsOf(sides, ({ id, row }) => identity(id, row)).flatMap((alike) => {
    const made = alike.filter(({ isMade }) => isMade);
    const gone = alike.filter(({ isMade }) => !isMade);
    return [...made.slice(gone.length), ...gone.slice(made.length)];
  });
  return { gone: left.filter(({ isMade }) => !isMade), made: left.filter(({ isMade }) => isMade) };
}

function splitWhere<T>(items: readonly T[], isBreak: (last: T, next: T) => boolean): [T, ...T[]][] {
  const parts: [T, ...T[]][] = [];
  for (const item of items) {
    const part = parts.at(-1);
    if (part === undefined || isBreak(part.at(-1) ?? item, item)) parts.push([item]);
    else part.push(item);
  }
  return parts;
}

function joined(steps: readonly RowEdit[]): NetChange[] {
  const first = steps[0];
  const last = steps.at(-1);
  if (first === undefined || last === undefined || (first.before === null && last.after === null)) return [];
  if (first === last || last.after === null) return [{ ...first, after: last.after }];
  // A row that was deleted and made again counts as updated.
  const updates = steps.flatMap(({ before, after }, index): Step[] =>
    after === null ? [] : [[before ?? steps[index - 1]?.before ?? steps[index - 1]?.after ?? after, after]],
  );
  const { id } = first;
  const edit = (cancels: Cancels) => {
    const [before, after] = ownStep(updates, "", first.before === null, cancels) as readonly [Fields, Fields];
    return { id, before, after };
  };
  const net = edit(() => true);
  if (first.before === null) {
    const [, unaided] = fromStart([net.before, net.after], first.after, "", false);
    return [{ ...net, before: null, unaided: unaided as Fields }];
  }
  const perhaps = edit(() => false);
  if (isSame(perhaps.before, net.before)) return [net];
  const surely = edit(([first, ...later]) => later.every(([before]) => !isSame(before, first?.[0] ?? null)));
  return [{ ...net, uncancelled: { surely, perhaps } }];
}

/**
 * One field over the run's writes to its row. It ends as the run last set it. Where someone else changed it in between, an
 * amount starts from where the run's own steps would have led to that end, so that their difference is the run's.
 */
function ownStep(steps: readonly Step[], name: string, isNew: boolean, cancels: Cancels): Step {
  const values = steps.flat();
  if (values.every(isFields)) {
    const names = [...new Set(values.flatMap((value) => Object.keys(value)))];
    const inner = names.map((field) => {
      const part = (value: Value): Value => fieldOf(value as Fields, field);
      return [
        field,
        ownStep(
          steps.map(([before, after]) => [part(before), part(after)]),
          field,
          isNew,
          cancels,
        ),
      ] as const;
    });
    const side = (index: 0 | 1, like: Fields = {}): Fields =>
      Object.fromEntries(
        inner.flatMap(([field, step]) => (step[index] !== null || field in like ? [[field, step[index]]] : [])),
      );
    const isTouched = (field: string): boolean =>
      steps.some((step) => field in (step[0] as Fields) !== field in (step[1] as Fields));
    const start = names.some(isTouched) ? values[0] : values.at(-1);
    return [side(0, start), side(1, values.at(-1))];
  }
  const isChange = ([before, after]: Step): boolean => !isSame(before, after);
  // Within a stretch nobody else has changed the field, so one that ends where it began was put right.
  const stretches = splitWhere(steps.filter(isChange), (last, next) => !isSame(last[1], next[0]))
    .map((stretch): Step => [stretch[0][0], stretch.at(-1)?.[1] ?? null])
    .filter(isChange);
  const first = stretches[0];
  const last = stretches.at(-1);
  if (first === undefined || last === undefined) {
    const value = (isNew ? values[0] : values.at(-1)) ?? null;
    return [value, value];
  }
  const end = last[1];
  if (stretches.length > 1 && isAmount(name, stretches.flat())) {
    const amounts = stretches as readonly (readonly [Decimal, Decimal])[];
    const start = amounts.reduce((sum, [before, after]) => sum.minus(after).plus(before), end as Decimal);
    if (!isSame(start, end) || cancels(stretches)) return [start, end];
  }
  return [isSame(first[0], end) ? last[0] : first[0], end];
}

/** The run's change, on top of what others have since made of the row. An amount keeps the run's difference. */
export function asItStands({ id, before, after }: RowEdit, now: Fields | null): RowEdit {
  if (before === null || after === null || now === null)
    return { id, before: after && !now ? null : before, after: now };
  const start = Object.entries(now).map(([name, value]): [string, Value] => {
    const old = fieldOf(before, name);
    const left = fieldOf(after, name);
    if (isSame(old, left)) return [name, value];
    const isShifted = !isSame(value, old) && isAmount(name, [old, left, value]);
    return [name, isShifted ? (value as Decimal).minus(left as Decimal).plus(old as Decimal) : old];
  });
  return { id, before: Object.fromEntries(start), after: now };
}

/**
 * The run's change with no other writer: an amount moves by the run's difference from what it was at the seal, and those
 * of these fields that the run left alone are as they were then.
 */
export function asIfAlone(change: NetChange, sealed: Fields | null, fields: readonly string[]): RowEdit {
  const { id, before, after, unaided } = change;
  if (before === null || after === null || sealed === null) return { id, before, after: unaided ?? after };
  const steps = Object.keys(after).map((name) => {
    const step: Step = [fieldOf(before, name), fieldOf(after, name)];
    return [name, fromStart(step, fieldOf(sealed, name), name, fields.includes(name))] as const;
  });
  const side = (index: 0 | 1): Fields => Object.fromEntries(steps.map(([name, step]) => [name, step[index]]));
  return { id, before: side(0), after: side(1) };
}

/** A step as it would have gone from `start`. If `resets`, what it did not change is taken from there too. */
function fromStart(step: Step, start: Value, name: string, resets: boolean): Step {
  const [before, after] = step;
  if (isSame(before, start)) return step;
  if (isSame(before, after)) return resets ? [start, start] : step;
  if (isAmount(name, [before, after, start]))
    return [start, (start as Decimal).plus(after as Decimal).minus(before as Decimal)];
  if (!isFields(before) || !isFields(after) || !isFields(start)) return step;
  const inner = Object.keys({ ...start, ...before, ...after }).map((field) => {
    const part: Step = [fieldOf(before, field), fieldOf(after, field)];
    return [field, fromStart(part, fieldOf(start, field), field, resets)] as const;
  });
  const side = (index: 0 | 1, like: Fields): Fields =>
    Object.fromEntries(
      inner.flatMap(([field, part]) => (part[index] !== null || like[field] === null ? [[field, part[index]]] : [])),
    );
  return [side(0, before), side(1, after)];
}

function isAmount(name: string, values: readonly Value[]): boolean {
  return !NAMES_AN_ID.test(name) && values.every((value) => value instanceof Decimal);
}

function isSame(one: Value, other: Value): boolean {
  return one === other || stringifyJson(one) === stringifyJson(other);
}
