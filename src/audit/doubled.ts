import { type FoundRow, makesRow, type RecordTable, type RunComparer, type WriteOutcome } from "../claims/index.ts";
import { groupsOf, stringifyJson, textOf } from "../core/values/index.ts";
import type { DoubledWrite } from "./result.ts";

interface Suspect {
  readonly run: string;
  readonly tool: string;
  readonly table: RecordTable;
  readonly own: readonly FoundRow[];
  /** Rows with the same values, which a later run may still turn out to have made. */
  readonly twins: readonly FoundRow[];
}

const MOST_SUSPECTS = 1000;

/** Finds new rows that are there twice: a run made the same one again, or no call accounts for its twin. */
export class DoubledWrites {
  private readonly suspects: Suspect[] = [];

  add(run: string, outcomes: readonly WriteOutcome[]): void {
    const made = outcomes.filter(makesRow);
    for (const alike of groupsOf(made, ({ write }) => write.tool + stringifyJson(write.arguments))) {
      const [{ write, target, twins = [] }] = alike;
      const own = [...new Map(alike.flatMap(({ row }) => (row ? [[row.number, row] as const] : []))).values()];
      if (target !== undefined && own.length + twins.length > 1 && this.suspects.length < MOST_SUSPECTS)
        this.suspects.push({ run, tool: write.tool, table: target.table, own, twins });
    }
  }

  /** For when all runs have been compared. */
  list(comparer: RunComparer): DoubledWrite[] {
    return this.suspects.flatMap(({ run, tool, table, own, twins }) => {
      const rows = [...own, ...twins.filter(({ number }) => !comparer.hasMaker(table, number))];
      const { file, keys } = table.contents;
      const placeOf = (row: FoundRow): string => String(row.position ?? textOf(row.at(keys[0] ?? "").value));
      const places = rows.sort((a, b) => a.number - b.number).map(placeOf);
      return rows.length > 1 ? { run, tool, record: table.name, file, rows: places } : [];
    });
  }
}
