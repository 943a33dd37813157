import { type AuditTable, OPERATIONS } from "../audit-table.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { JournalDocument } from "../schema/journal.ts";
import type { JournalSettings, SourceKind, Table } from "../source.ts";
import { listOf } from "./conditions.ts";

export function compileJournal(
  written: JournalDocument,
  kind: SourceKind,
  tables: readonly Table[],
  at: Place,
): JournalSettings {
  refuseSlices(tables);
  const { role, table, ...mapping } = written;
  if (role === undefined && table !== undefined) return compileAuditTable(table, written, at);
  if (role === undefined) throw new ContractProblem(at, "give role for donewhen's own journal, or an audit table.");
  const [other] = Object.keys(table === undefined ? mapping : { table });
  if (other !== undefined) throw new ContractProblem([...at, other], `${other} is for an audit table. Leave role out.`);
  if (kind === "postgres") return { role };
  throw new ContractProblem(at, `a role is for postgres sources, and this one is ${kind}. Map an audit table instead.`);
}

function refuseSlices(tables: readonly Table[]): void {
  for (const table of tables) {
    const key = (["where", "query", "mine"] as const).find((name) => table[name] !== undefined);
    if (key === undefined) continue;
    throw new ContractProblem([...table.at, key], `the journal tells which changes are the run's. Leave ${key} out.`);
  }
}

function compileAuditTable(table: string, written: JournalDocument, at: Place): AuditTable {
  const { covers: given, ignore = [], operations = {}, untagged = "any", order = "id", run, key, ...more } = written;
  const { record, change, old, new: next, changes, field, transaction } = more;
  const needs = (what: string, why: string) => new ContractProblem(at, `this needs ${what}: ${why}.`);
  if (run === undefined) throw needs("run", "the column in which the agent's tools put the run's id");
  const pairs = Array.isArray(given) ? given.map((name) => [name, name] as const) : Object.entries(given ?? {});
  const covers = new Map(pairs.map(([name, value]) => [name, String(value)]));
  if (covers.size === 0) throw needs("covers", "the tables that the application audits");
  if (covers.has(table)) throw new ContractProblem([...at, "covers"], "an audit table cannot cover itself.");
  if (new Set(covers.values()).size < covers.size) {
    throw new ContractProblem([...at, "covers"], "two tables have one name in the audit table. Tell them apart.");
  }
  if (record === undefined && covers.size > 1) throw needs("record", "the column that names the table");
  const hasRows = field === undefined && old !== undefined && next !== undefined;
  if (change === undefined && !hasRows) throw needs("change", "the column that tells what happened to the row");
  if (key === undefined && (field !== undefined || (old ?? next) === undefined)) {
    throw needs("key", "the column with the row's key");
  }
  if (field !== undefined && changes !== undefined) {
    throw new ContractProblem([...at, "changes"], "with field, the values are in old and new. Leave changes out.");
  }
  return {
    table,
    covers,
    ignore: textsOf(ignore),
    columns: { order, run, record, key: listOf(key), change, old, new: next, changes, field, transaction },
    operations: new Map(OPERATIONS.flatMap((name) => textsOf(operations[name] ?? []).map((value) => [value, name]))),
    untagged:
      typeof untagged === "string"
        ? untagged
        : new Map(Object.entries(untagged).map(([column, values]) => [column, textsOf(values)])),
    at,
  };
}

function textsOf(values: string | number | readonly (string | number)[]): string[] {
  return [values].flat().map(String);
}
