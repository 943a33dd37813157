import { doneSelectors, type RecordSelector, readsNow, refersToRows } from "../core/contract/index.ts";
import { type Observation, type QueryEvidence, rowTest, unboundLookup, World } from "../core/judge/index.ts";
import type { RunContext } from "./context.ts";
import type { Gathering } from "./gathering.ts";
import { SnapshotPair } from "./snapshot/pair.ts";
import { TableRows } from "./table-rows.ts";

const NEW_OR_MOVED = "whether the rows that are new to its slice were created, or moved there from outside";

/** Draws from the snapshots every changed row, the rows that selectors take, and the results of queries. */
export async function gatherEvidence(context: RunContext, gathering: Gathering): Promise<Observation> {
  const { contract, run, params } = context;
  const { states, unreadable } = gathering;
  const pairs: SnapshotPair[] = [];
  const tables = new Map<string, TableRows>();
  const queries: QueryEvidence[] = [];
  const observed = (): Observation => {
    const evidence = [...tables.values()].map((table) => table.evidence);
    return { run, params, tables: evidence, queries, unreadable, ...(gathering.hasNoBefore && { hasNoBefore: true }) };
  };
  try {
    for (const { source, beforeFile, afterFile } of states) {
      const pair = new SnapshotPair(beforeFile, afterFile);
      pairs.push(pair);
      for (const table of pair.tables) {
        const record = `${source.name}.${table.name}`;
        if (unreadable.some((note) => note.record === record)) continue;
        const rows = new TableRows(context, source, table);
        tables.set(record, rows);
        rows.addChanges(context);
        if (rows.hasRowOfUnknownOrigin) gathering.onUnwatched?.({ record, reason: NEW_OR_MOVED });
      }
    }
    // In the contract's order, because a selector may refer to the rows that earlier ones bound.
    for (const role of ["done", "never"] as const) {
      for (const selector of role === "done" ? doneSelectors(contract) : contract.never) {
        if (selector.kind === "record" && !takesUnchangedRows(selector)) continue;
        const lookup = refersToRows(selector) ? new World(contract, observed()).lookup : unboundLookup(context);
        const table = selector.kind === "record" ? tables.get(selector.record) : undefined;
        if (selector.kind === "record") table?.addSelected(rowTest(selector, role, table.watched, lookup));
        else {
          const { answer, withoutOldRows } = await import("./sql-checks.ts");
          const query = { selector, lookup, context, gathering };
          const result = await answer(query);
          const hasOld = role === "never" && new World(contract, observed()).excusesOldRows(selector);
          queries.push({ id: selector.id, ...(hasOld ? await withoutOldRows(query, result) : result) });
        }
      }
    }
    const lookups = contract.rules.some((rule) => rule.with.length > 0) && (await import("./lists/find-lists.ts"));
    if (lookups) lookups.addUnchangedRows(context, tables, observed());
    const own = gathering.ownChanges?.(observed()) ?? observed();
    const found = {
      ...own,
      ...(lookups && { lists: await lookups.findLists(context, gathering, tables, own) }),
      ...(readsNow(contract) && { now: context.now ?? new Date().toISOString() }),
    };
    if (!contract.done.some(({ kind }) => kind === "review")) return found;
    const sum = [...tables.values()].reduce((all, { fingerprint }) => all + fingerprint, 0n);
    return { ...found, fingerprint: BigInt.asUintN(256, sum).toString(16).padStart(64, "0") };
  } finally {
    for (const pair of pairs) pair.close();
  }
}

function takesUnchangedRows({ change }: RecordSelector): boolean {
  return change === undefined || change.includes("unchanged");
}
