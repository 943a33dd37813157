import type { RowEdit } from "../../core/judge/index.ts";
import { type Fields, groupBy } from "../../core/values/index.ts";
import type { ListStates } from "../gathering.ts";
import type { RowsAt } from "../snapshot/capture-source.ts";
import type { JournalRead } from "./journal-read.ts";
import type { OwnTable } from "./own-table.ts";
import type { Written } from "./wanted-rows.ts";

/** The marks of a run, whose `transactions` are in the order in which they ended. It has no `end` while it may go on. */
interface Span {
  readonly start: string;
  readonly end?: string;
  readonly transactions: readonly string[];
}

/** The states in which rules' lists are looked up. Undefined where no other writer can have made them differ. */
export async function listStates(read: JournalRead, written: Written, span: Span): Promise<ListStates | undefined> {
  const { context, source, journal, tables } = read;
  const { start, end, transactions } = span;
  const listed = context.contract.rules
    .flatMap((rule) => rule.with)
    .filter((list) => list.source === source.name && !list.change && !list.isAtSeal)
    .map(({ table }) => table);
  if (listed.length === 0 || transactions.length === 0) return undefined;
  const shared = await journal.writtenByOthers(context.run, start, listed);
  if (shared.length === 0) return undefined;

  const places = new Map(transactions.map((transaction, place) => [transaction, place]));
  const placeOf = (transaction: string): number => places.get(transaction) ?? 0;
  const lastWrites = new Map(
    [...written].map(([table, writes]) => [table, new Map(writes.map((one) => [one.id, placeOf(one.transaction)]))]),
  );
  const rowsIn = (mark: string | undefined, place: number, from: number): RowsAt =>
    async function* (name, at, where) {
      const table = tables.find((one) => one.name === name);
      if (at === "seal" || table === undefined || !shared.includes(name))
        return yield* read.rowsAt(name, where, at === "seal" ? start : end);
      const writes = written.get(table) ?? [];
      const own = table.netOf(writes).filter(({ id }) => (lastWrites.get(table)?.get(id) ?? 0) >= from);
      const later = table.netOf(writes.filter(({ transaction }) => placeOf(transaction) > place));
      const rows = read.rowsAt(name, where, mark);
      yield* table.key.length > 0
        ? withOwnRows(table, rows, [...own, ...later])
        : withOwnCopies(table, rows, own, later);
    };
  const markAfter = journal.markAfter?.bind(journal);
  return {
    now: rowsIn(end, transactions.length, 0),
    transactions: transactions.length,
    lastWriteOf(name, row) {
      const table = tables.find((one) => one.name === name);
      return table && lastWrites.get(table)?.get(table.idOf(row));
    },
    after: markAfter && ((place, from) => rowsIn(markAfter(start, transactions[place] ?? ""), place, from)),
  };
}

/** Of two edits to one row, the first counts. */
async function* withOwnRows(table: OwnTable, rows: AsyncIterable<Fields>, edits: readonly RowEdit[]) {
  const own = groupBy(edits, ({ id }) => id);
  for await (const row of rows) if (!own.has(table.idOf(row))) yield row;
  for (const [{ after }] of own.values()) if (after) yield after;
}

/** Without a key, equal rows can only be counted. `later` are the edits that `rows` do not show yet. */
async function* withOwnCopies(
  table: OwnTable,
  rows: AsyncIterable<Fields>,
  own: readonly RowEdit[],
  later: readonly RowEdit[],
) {
  const byId = (edits: readonly RowEdit[], side: "before" | "after") =>
    groupBy(
      edits.filter((edit) => edit[side]),
      ({ id }) => id,
    );
  const gone = byId(later, "before");
  const made = byId(own, "after");
  for await (const row of rows) {
    const id = table.idOf(row);
    if (gone.get(id)?.pop()) continue;
    made.get(id)?.pop();
    yield row;
  }
  for (const { after } of [...made.values()].flat()) if (after) yield after;
}
