import { randomBytes } from "node:crypto";
import { type Contract, OUTPUTS, rowChecks } from "../core/contract/index.ts";
import {
  describeKey,
  type FilledWhere,
  type Judgement,
  judge,
  meets,
  type Observation,
  type RowHistory,
  type WatchedTable,
} from "../core/judge/index.ts";
import { trimEvidence } from "../core/receipt/index.ts";
import type { Fields } from "../core/values/index.ts";
import { gatherEvidence, type RunContext, SnapshotPair, type SourceStates } from "../observe/index.ts";

/** Judges a state as if an agent had left it and said done. */
export function judgeAsDone(contract: Contract, observed: Observation): Judgement {
  // Its reasons get printed, so they come from trimmed evidence as a check's do.
  const evidence = trimEvidence(contract, observed, () => randomBytes(32));
  return judge(contract, { ...evidence, claim: { status: "done" }, earlierIncidents: [] });
}

/** Draws rows and query results from other snapshots. What the commands did and produced stays as it was observed. */
export async function gatherAgain(
  context: RunContext,
  observed: Observation,
  states: readonly SourceStates[],
  scratch: string,
): Promise<Observation> {
  const { contract } = context;
  const gathered = await gatherEvidence(context, { states, unreadable: [], scratch });
  const onOutputs = [...rowChecks(contract), ...contract.never].flatMap((selector) =>
    selector.kind === "sql" && selector.sources.includes(OUTPUTS) ? selector.id : [],
  );
  const produced = contract.outputs === undefined ? [] : observed.tables.filter(({ source }) => source === OUTPUTS);
  const queries = gathered.queries.map(
    (query) =>
      (contract.outputs && onOutputs.includes(query.id) && observed.queries.find(({ id }) => id === query.id)) || query,
  );
  return { ...observed, tables: [...gathered.tables, ...produced], queries, lists: gathered.lists };
}

/** Looks up rows that the evidence leaves out, because they neither changed nor were selected. */
export class RowFinder {
  private readonly pairs = new Map<string, SnapshotPair>();

  constructor(states: readonly SourceStates[]) {
    for (const { source, beforeFile, afterFile } of states) {
      this.pairs.set(source.name, new SnapshotPair(beforeFile, afterFile));
    }
  }

  /** The first rows that exist now, may have all the values of one of the alternatives, and pass the test. */
  find(
    table: WatchedTable,
    alternatives: readonly Fields[],
    limit: number,
    test: (row: RowHistory) => boolean = () => true,
  ): RowHistory[] {
    const where: FilledWhere = alternatives.map((values) =>
      Object.entries(values).map(([field, operand]) => ({ field, matcher: [{ operator: "is", operand }] })),
    );
    const pair = this.pairs.get(table.evidence.source)?.tables.find(({ name }) => name === table.evidence.table);
    const found: RowHistory[] = [];
    for (const candidate of pair?.candidates(where) ?? []) {
      const row = table.historyOf(candidate);
      if (meets(where, row.now) !== false && test(row)) found.push(row);
      if (found.length === limit) break;
    }
    return found;
  }

  close(): void {
    for (const pair of this.pairs.values()) pair.close();
  }
}

/** The first thing that keeps a judgement from being done, a definite failure before a doubt. */
export function whyNotGreen({ checks, never, unexpected, unknowns }: Judgement): string {
  const first = (wanted: string): string | undefined => {
    const check = [...checks, ...never].find(({ status }) => status === wanted);
    return check && `"${check.name}": ${check.reason}`;
  };
  const [stray] = unexpected.map(({ record, key, change, fields = [] }) => {
    const names = change === "updated" ? ` in ${fields.map(({ field }) => field).join(", ")}` : "";
    return `nothing explains that ${record} ${describeKey(key)} is ${change}${names}`;
  });
  const [unread] = unknowns.map(({ record, reason }) => `${record}: ${reason}`);
  return (first("fail") ?? stray ?? unread ?? first("unknown") ?? "a review is open").replace(/\.$/, "");
}
