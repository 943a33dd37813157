import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { RecordSelector, SqlSelector } from "../../contract/contract.ts";
import { doneSelectors, refersToRows } from "../../contract/mentions.ts";
import type { Source } from "../../contract/source.ts";
import type { Lookup } from "../../contract/template.ts";
import { messageOf } from "../../errors/donewhen-error.ts";
import { UnboundReference } from "../../judge/conditions.ts";
import type { Observation, QueryEvidence, QueryResult } from "../../judge/evidence.ts";
import type { Note } from "../../judge/judgement.ts";
import { rowTest } from "../../judge/selects.ts";
import { unboundLookup, World } from "../../judge/world.ts";
import type { Reading } from "../../snapshot/capture.ts";
import type { QueryReply, QuerySource } from "../../snapshot/query/protocol.ts";
import { SnapshotPair, type TablePair } from "../../snapshot/snapshot-pair.ts";
import { parseOwnJson, stringifyJson } from "../../values/json.ts";
import type { Fields } from "../../values/value.ts";
import { OpenStates } from "./open-states.ts";
import { TableRows } from "./table-rows.ts";

/** One source's two snapshots. At the seal they are the same file. */
export interface SourceStates {
  readonly source: Source;
  readonly beforeFile: string;
  readonly afterFile: string;
}

export interface Gathering {
  readonly states: readonly SourceStates[];
  readonly unreadable: readonly Note[];
  readonly scratch: string;
  /** Hears how each query fared, which at the seal tells a faulty query from one that has nothing to find yet. */
  onReply?(selector: SqlSelector, reply: QueryReply): void;
}

/** Draws from the snapshots every changed row, the rows that selectors take, and the results of queries. */
export async function gatherEvidence(reading: Reading, gathering: Gathering): Promise<Observation> {
  const { contract, run, params } = reading;
  const { states, unreadable } = gathering;
  const pairs: SnapshotPair[] = [];
  const tables = new Map<string, TableRows>();
  const queries: QueryEvidence[] = [];
  const observed = (): Observation => {
    return { run, params, tables: [...tables.values()].map((table) => table.evidence), queries, unreadable };
  };
  const tablesOf = (state: SourceStates): readonly TablePair[] => {
    if (state instanceof OpenStates) return state.tables;
    const pair = new SnapshotPair(state.beforeFile, state.afterFile);
    pairs.push(pair);
    return pair.tables;
  };
  try {
    for (const state of states) {
      const { source } = state;
      for (const table of tablesOf(state)) {
        const record = `${source.name}.${table.name}`;
        if (unreadable.some((note) => note.record === record)) continue;
        const rows = new TableRows(reading, source, table);
        tables.set(record, rows);
        rows.addChanges(reading);
      }
    }
    // In the contract's order, because a selector may refer to the rows that earlier ones bound.
    for (const role of ["done", "never"] as const) {
      for (const selector of role === "done" ? doneSelectors(contract) : contract.never) {
        if (selector.kind === "record" && !takesUnchangedRows(selector)) continue;
        const lookup = refersToRows(selector) ? new World(contract, observed()).lookup : unboundLookup(reading);
        const table = selector.kind === "record" ? tables.get(selector.record) : undefined;
        if (selector.kind === "sql") queries.push({ id: selector.id, ...(await query(selector, lookup, gathering)) });
        else table?.addSelected(rowTest(selector, role, table.watched, lookup));
      }
    }
    return observed();
  } finally {
    for (const pair of pairs) pair.close();
  }
}

function takesUnchangedRows({ change }: RecordSelector): boolean {
  return change === undefined || change.includes("unchanged");
}

async function query(
  selector: SqlSelector,
  lookup: Lookup,
  { states, unreadable, scratch, onReply }: Gathering,
): Promise<QueryResult | { error: string }> {
  const gone = unreadable.find(({ record }) => selector.sources.includes(record));
  if (gone !== undefined) return { error: `${gone.record} could not be read: ${gone.reason}` };
  if (selector.sources.some((name) => !states.some(({ source }) => source.name === name)))
    return { error: "a table that it reads was not produced" };
  let [values, unbound]: [string | null, string | undefined] = [null, undefined];
  try {
    values = stringifyJson(selector.query.references.map((reference) => lookup(reference, false)));
  } catch (error) {
    if (!(error instanceof UnboundReference)) throw error;
    unbound = error.message;
  }
  const folder = mkdtempSync(join(scratch, `${selector.id}-`));
  let sources: QuerySource[];
  try {
    sources = states.filter(({ source }) => selector.sources.includes(source.name)).map(asQuerySource);
  } catch (error) {
    return { error: `the state now could not be written for the query: ${messageOf(error)}` };
  }
  const { runQuery } = await import("../../snapshot/query/run-query.ts");
  const reply = await runQuery({ ...selector.query, sources, values, timeout: selector.timeout, scratch: folder });
  onReply?.(selector, reply);
  if ("error" in reply) return { error: reply.error };
  return unbound === undefined ? { ...reply, rows: parseOwnJson(reply.rows) as Fields[] } : { error: unbound };
}

function asQuerySource({ source, beforeFile, afterFile }: SourceStates): QuerySource {
  const redacted = (source.tables ?? []).flatMap(({ name, redact }) => redact.map((path) => [name, path] as const));
  return { name: source.name, beforeFile, afterFile, redacted };
}
