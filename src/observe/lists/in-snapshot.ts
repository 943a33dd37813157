import type { FilledWhere } from "../../core/judge/index.ts";
import type { Fields } from "../../core/values/index.ts";
import type { SourceStates } from "../gathering.ts";
import { MAX_TERMS } from "../snapshot/prefilter.ts";
import type { TableRows } from "../table-rows.ts";
import { inParts, merged } from "./merging.ts";
import type { ListShape, Origin } from "./search.ts";

type At = "now" | "seal";

const BATCH_ROWS = 2000;

/** Looks rows up in one of a table's two snapshots. */
export function snapshotOrigin(table: TableRows, at: At): Origin {
  const { pair, watched } = table;
  return {
    ...originIn(table, at),
    emptiness: watched.emptiness,
    reads(where) {
      const exact = merged(where);
      return [batchesOf(pair.rowsAt(at, exact.flat().length > MAX_TERMS ? merged(where, true) : exact))];
    },
  };
}

/** The snapshots of a journaled source give only a table's shape. */
export function journalOrigin(table: TableRows, at: At, rowsAt: NonNullable<SourceStates["rowsAt"]>): Origin {
  const read = (part: FilledWhere) => batchesOf(rowsAt(table.pair.name, at, part));
  return { ...originIn(table, at), reads: (where) => inParts(where).map(read) };
}

function originIn({ pair, watched }: TableRows, at: At): Pick<Origin, "record" | "unordered" | "shape"> {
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
