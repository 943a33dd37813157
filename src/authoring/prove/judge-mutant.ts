import { constants, copyFileSync } from "node:fs";
import { join } from "node:path";
import { doneSelectors, isChangeList, refersToRows, rowChecks } from "../../core/contract/index.ts";
import { type Judgement, judge, type Observation, type TableEvidence } from "../../core/judge/index.ts";
import { type Fields, fieldOf, stringifyJson } from "../../core/values/index.ts";
import { Database, encodeCell, type SqlValue } from "../../io/index.ts";
import { attachSnapshot, cellSql, type SourceStates, type StoredTable, writeManifest } from "../../observe/index.ts";
import type { ObservedRun } from "../../run/index.ts";
import type { DryRun } from "../dry-run.ts";
import { gatherAgain, judgeAsDone } from "../rejudge.ts";
import type { Edit, Mutant } from "./mutant.ts";

export type TableEdits = Pick<Mutant, "table" | "edits">;

export interface Fate {
  readonly judgement: Judgement;
  readonly observed: Observation;
}

/**
 * Judges the reference's evidence with the mutant's rows in it. Queries, rules' lists and selectors that follow a bound row depend
 * on rows that the evidence lacks. Where they could tip the verdict, it is gathered again from a scratch snapshot.
 */
export async function judgeMutant(mutant: Mutant, dryRun: DryRun, seen: ObservedRun): Promise<Fate> {
  const { observed } = seen;
  const { contract } = dryRun.context;
  const { source, table } = mutant.table.evidence;
  const tables = observed.tables.map((evidence) =>
    evidence.source === source && evidence.table === table ? mutant.edits.reduce(withEdit, evidence) : evidence,
  );
  const mutated = { ...observed, tables };
  // Trimming takes time, and only an undecided mutant's reasons are printed.
  const quick = judge(contract, { ...mutated, claim: { status: "done" }, earlierIncidents: [] });
  const judgement = quick.verdict === "unknown" ? judgeAsDone(contract, mutated) : quick;
  const selectors = [...doneSelectors(contract), ...contract.never];
  const isQueried = selectors.some((selector) => selector.kind === "sql" && selector.sources.includes(source));
  const isBound = rowChecks(contract).some(
    (check) => check.as !== undefined && (check.kind === "sql" ? isQueried : check.record === mutant.table.record),
  );
  const isFollowed = isBound && selectors.some(refersToRows);
  const { record } = mutant.table;
  const isLookedUp = contract.rules.some((rule) =>
    rule.with.some((list) => !isChangeList(list) && [list.record, rule.each?.record].includes(record)),
  );
  const mayBeTipped = isFollowed || isLookedUp || (isQueried && judgement.verdict !== "not_done");
  if (!mayBeTipped) return { judgement, observed: mutated };

  const whole = await observeEdited([mutant], dryRun, seen);
  return { judgement: judgeAsDone(contract, whole), observed: whole };
}

/** The evidence that a check would gather if the reference had also made these edits. */
export function observeEdited(tables: readonly TableEdits[], dryRun: DryRun, seen: ObservedRun): Promise<Observation> {
  return dryRun.withScratch((scratch) => {
    const after = seen.states.map((state) => {
      let { afterFile } = state;
      for (const [index, { table, edits }] of tables.entries()) {
        if (table.evidence.source !== state.source.name) continue;
        afterFile = mutateSnapshot(
          { ...state, afterFile },
          table.evidence.table,
          edits,
          join(scratch, `${index}.sqlite`),
        );
      }
      return { ...state, afterFile };
    });
    return gatherAgain(dryRun.context, seen.observed, after, scratch);
  });
}

function withEdit(evidence: TableEvidence, { sealed, from, to }: Edit): TableEvidence {
  const identity = (fields: Fields | null): string =>
    stringifyJson(fields && (evidence.key.length > 0 ? evidence.key.map((field) => fieldOf(fields, field)) : fields));
  const was = identity(sealed);
  const is = identity(from);
  const index = evidence.rows.findIndex(({ before, after }) => identity(after) === is && identity(before) === was);
  const others = evidence.rows.filter((_, position) => position !== index);
  return { ...evidence, rows: sealed === null && to === null ? others : [...others, { before: sealed, after: to }] };
}

/** Writes to `file` a copy of donewhen's own snapshot of the state now, with these edits to one table. */
function mutateSnapshot(states: SourceStates, name: string, edits: readonly Edit[], file: string): string {
  copyFileSync(states.afterFile, file, constants.COPYFILE_FICLONE);
  const database = new Database(file);
  try {
    database.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    const sealed = attachSnapshot(database, states.beforeFile, "sealed").find((table) => table.name === name);
    const tables = attachSnapshot(database, states.afterFile, "now").map((table) => {
      if (table.name !== name) return table;
      for (const [index, edit] of edits.entries()) applyEdit(database, table, sealed, edit, `mutant ${index}`);
      return {
        ...table,
        inherited: undefined,
        digest: undefined,
        rows: Number(database.value(`SELECT count(*) FROM main.${table.storage}`)),
      };
    });
    writeManifest(database, tables);
  } finally {
    database.close();
  }
  return file;
}

/** Rows are paired by `k`, so a row that was at the seal keeps its own, and a new one takes any that is free. */
function applyEdit(
  database: Database,
  table: StoredTable,
  sealed: StoredTable | undefined,
  edit: Edit,
  spare: string,
): void {
  const { from, to } = edit;
  const own = from === null ? null : storedKey(database, "main", table, from);
  database.prepare(`DELETE FROM main.${table.storage} WHERE k = ?`).run([own]);
  if (to === null) return;
  const earlier = sealed && edit.sealed && storedKey(database, "sealed", sealed, edit.sealed);
  const cells = table.fields.map((field) => encodeCell(fieldOf(to, field)));
  const insert = `INSERT INTO main.${table.storage} VALUES (?${", ?".repeat(cells.length)})`;
  database.prepare(insert).run([own ?? earlier ?? spare, ...cells]);
}

function storedKey(database: Database, schema: string, table: StoredTable, row: Fields): SqlValue {
  const fields = table.key.length > 0 ? table.key : table.fields;
  const tests = fields.map((field) => `${cellSql(table, table.fields.indexOf(field))} IS ?`);
  const sql = `SELECT k FROM ${schema}.${table.storage} WHERE ${tests.join(" AND ") || "1"} ORDER BY k DESC LIMIT 1`;
  return database.value(
    sql,
    fields.map((field) => encodeCell(fieldOf(row, field))),
  );
}
