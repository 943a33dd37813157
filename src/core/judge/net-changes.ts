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

type Step = readonly [before: Value, after: Value];

// The difference of two ids is no amount.
const NAMES_AN_ID = /(?:^|_)id$|[a-z]Id$|ID$/;

/**
 * What a run's writes to a table with a key come to, row by row, without what others wrote in between. Undefined
 * if two rows have one id.
 */
export function netChanges(writes: readonly RowWrite[]): RowEdit[] | undefined {
  const changes: RowEdit[] = [];
  for (const ofRow of groupsOf(writes, ({ id }) => id)) {
    const steps: RowEdit[] = [];
    for (const together of groupsOf(ofRow, ({ transaction }) => transaction)) {
      const { gone, made } = uncancelled(together, (_, row) => stringifyJson(row));
      if (gone.length > 1 || made.length > 1) return undefined;
      const step = { id: ofRow[0].id, before: gone[0]?.row ?? null, after: made[0]?.row ?? null };
      if (step.before || step.after) steps.push(step);
    }
    changes.push(...joined(steps));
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

function joined(steps: readonly RowEdit[]): RowEdit[] {
  const first = steps[0];
  const last = steps.at(-1);
  if (first === undefined || last === undefined || (first.before === null && last.after === null)) return [];
  if (first === last || last.after === null) return [{ ...first, after: last.after }];
  // A row that was deleted and made again counts as updated.
  const updates = steps.flatMap(({ before, after }, index): Step[] =>
    after === null ? [] : [[before ?? steps[index - 1]?.before ?? steps[index - 1]?.after ?? after, after]],
  );
  const [before, after] = ownStep(updates, "", first.before === null) as readonly [Fields, Fields];
  return [{ id: first.id, before: first.before && before, after }];
}

/**
 * One field over the run's writes to its row. It ends as the run last set it. Where someone else changed it in between, an
 * amount starts from where the run's own steps would have led to that end, so that their difference is the run's.
 */
function ownStep(steps: readonly Step[], name: string, isNew: boolean): Step {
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
  const own = steps.filter(([before, after]) => !isSame(before, after));
  const first = own[0];
  const last = own.at(-1);
  if (first === undefined || last === undefined) {
    const value = (isNew ? values[0] : values.at(-1)) ?? null;
    return [value, value];
  }
  const end = last[1];
  if (own.every(([before], index) => index === 0 || isSame(before, own[index - 1]?.[1] ?? null)))
    return [first[0], end];
  if (isAmount(name, own.flat())) {
    const amounts = own as readonly (readonly [Decimal, Decimal])[];
    return [amounts.reduce((start, [before, after]) => start.minus(after).plus(before), end as Decimal), end];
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

/** The run's change, with those of these fields that it left alone as they were at the seal. */
export function asIfAlone(change: RowEdit, sealed: Fields | null, fields: readonly string[]): RowEdit {
  const { id, before, after } = change;
  if (before === null || after === null || sealed === null) return change;
  const untouched = fields.filter((name) => isSame(fieldOf(before, name), fieldOf(after, name)));
  const old = Object.fromEntries(untouched.map((name) => [name, fieldOf(sealed, name)]));
  return { id, before: { ...before, ...old }, after: { ...after, ...old } };
}

function isAmount(name: string, values: readonly Value[]): boolean {
  return !NAMES_AN_ID.test(name) && values.every((value) => value instanceof Decimal);
}

function isSame(one: Value, other: Value): boolean {
  return one === other || stringifyJson(one) === stringifyJson(other);
}
