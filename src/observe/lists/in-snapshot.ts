import { type FilledWhere, valuesSought } from "../../core/judge/index.ts";
import { type Fields, fieldOf, textOf } from "../../core/values/index.ts";
import type { SourceStates } from "../gathering.ts";
import type { State } from "../snapshot/pair.ts";
import { MAX_TERMS } from "../snapshot/prefilter.ts";
import type { TableRows } from "../table-rows.ts";
import { inParts, merged } from "./merging.ts";
import type { ListShape, Origin } from "./search.ts";

const BATCH_ROWS = 2000;

/** Looks rows up in one of a table's two snapshots. */
export function snapshotOrigin(table: TableRows, at: State): Origin {
  const { pair, watched } = table;
  return {
    ...originIn(table, at),
    emptiness: watched.emptiness,
    reads(where) {
      const { rows, rest } = findByKey(where, table, at);
      const exact = merged(rest);
      const filter = exact.flat().length > MAX_TERMS ? merged(rest, true) : exact;
      return [batchesOf(rows), ...(rest.length > 0 ? [batchesOf(pair.rowsAt(at, filter))] : [])];
    },
  };
}

/**
 * Answers each alternative that asks only for keys which the snapshot has, since no other row can have them. `field` is
 * where the alternatives name the key, if not in the key's own field.
 */
export function findByKey(
  where: FilledWhere,
  { pair, watched }: TableRows,
  at: State,
  field?: string,
): { rows: Fields[]; rest: FilledWhere } {
  const [key, second] = watched.evidence.key;
  if (key === undefined || second !== undefined) return { rows: [], rest: where };
  const keys = where.map((conditions) => {
    const onKey = conditions.filter((condition) => watched.spell(condition.field) === (field ?? key));
    return onKey.map(valuesSought).find(Boolean)?.map(textOf);
  });
  const rows = [...pair.rowsByKey(at, [...new Set(keys.flatMap((some) => some ?? []))])];
  const held = new Set(rows.map((row) => textOf(fieldOf(row, key))));
  return { rows, rest: where.filter((_, index) => !keys[index]?.every((sought) => held.has(sought))) };
}

/** The snapshots of a journaled source give only a table's shape. */
export function journalOrigin(table: TableRows, at: State, rowsAt: NonNullable<SourceStates["rowsAt"]>): Origin {
  const read = (part: FilledWhere) => batchesOf(rowsAt(table.pair.name, at, part));
  return { ...originIn(table, at), reads: (where) => inParts(where).map(read) };
}

function originIn({ pair, watched }: TableRows, at: State): Pick<Origin, "record" | "unordered" | "shape"> {
  const { key, naming, absentPaths, spellings } = watched.evidence;
  const fields = (at === "seal" && naming !== "none" && pair.before?.fields) || watched.evidence.fields;
  const shape: ListShape = {
    key,
    fields,
    naming,
    absentPaths,
    spellings: spellings[at === "seal" ? "before" : "after"],
  };
  return { record: watched.record, unordered: watched.settings.unordered, shape: () => shape };
}

async function* batchesOf(rows: Iterable<Fields> | AsyncIterable<Fields>): AsyncGenerator<Fields[]> {
  let batch: Fields[] = [];
  for await (const row of rows) {
    if (batch.push(row) < BATCH_ROWS) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}
