import {
  ContractProblem,
  isLookup,
  mayNameStructure,
  queryReads,
  recordSelectors,
  type Source,
  sqlSelectors,
} from "../../core/contract/index.ts";
import type { RunContext } from "../context.ts";
import type { Snapshot } from "../snapshot/capture-source.ts";
import { JournalRead } from "./journal-read.ts";
import { wantedRows } from "./wanted-rows.ts";

/**
 * The state before on a journaled source: a mark, and a snapshot of the structure that holds no row. Checks are tried on
 * a second snapshot, of the rows that `done` asks for, which is not kept. `sample` asks for a third, for `peek`.
 */
export function sealJournal(context: RunContext, source: Source, file: string, sample = 0): Promise<Snapshot> {
  return JournalRead.during(context, source, {}, async (read) => {
    const { journal, names, tables } = read;
    refuseBlindChecks(read);
    const empty = await read.capture(file, new Map());
    const idle = { ...context, contract: { ...context.contract, never: [] } };
    const wanted = await wantedRows(idle, source, names, new Map(tables.map((table) => [table, []])), journal.now);
    const tried = wanted.size === 0 ? empty : await read.capture(`${file}.tried`, read.scansOf(wanted, journal.now));
    const firstRows = new Map(tables.map(({ name }) => [name, () => journal.sample(name, sample)]));
    const shown = sample === 0 ? empty : await read.capture(`${file}.sample`, firstRows);
    return {
      ...tried,
      rowsAt: (table, _, where) => read.rowsAt(table, where),
      sealed: { mark: journal.mark, file: shown.file },
    };
  });
}

/** No entry tells how a view changed, so a check that goes by that would never see anything. */
export function refuseBlindChecks({ context: { contract }, source, names, tables }: JournalRead): void {
  for (const table of names.filter((name) => !mayNameStructure(name) && !tables.some((one) => one.name === name))) {
    const place = { source: source.name, table };
    const onPresent = new Set<unknown>(contract.done);
    const blind = [
      ...recordSelectors(contract).filter(
        (one) =>
          one.record === `${source.name}.${table}` &&
          (isLookup(one) ? one.isAtSeal : one.change || !onPresent.has(one)),
      ),
      ...sqlSelectors(contract).filter((one) =>
        queryReads(one, place, contract.never.some((never) => never === one) ? undefined : "_before"),
      ),
    ];
    if (blind[0] === undefined) continue;
    const message = `the journal has no entries of ${source.name}.${table}, so it can be read only as it is now. Name the tables behind it.`;
    throw new ContractProblem(blind[0].at, message);
  }
}
