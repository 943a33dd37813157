import { rowChecks } from "../contract/contract.ts";
import { usesName } from "../contract/sql-text.ts";
import { fill, observe, plainRow, type Row } from "../judge/row.ts";
import type { QueryEvidence } from "../judge/table-evidence.ts";
import { columnSpelledAs } from "../values/path.ts";
import { maskSecrets } from "../values/secret-fields.ts";
import type { Fields } from "../values/value.ts";
import { answers, isFiles, isRead, readsOf, type Trimming, tablesReadBy, withClear } from "./reads.ts";
import { withoutContent, withoutSecrets } from "./redaction.ts";

/**
 * Trims the rows of a `done` or `never` query. A score's query is left whole: it gives one figure, which the result
 * shows anyway.
 */
export function trimQuery(result: QueryEvidence, trimming: Trimming): QueryEvidence {
  const { contract, world, hideAt } = trimming;
  const isIts = (selector: { kind: string; id?: string }): boolean =>
    selector.kind === "sql" && selector.id === result.id;
  const check = rowChecks(contract).find(isIts);
  const selector = check ?? contract.never.find(isIts);
  if ("error" in result || selector?.kind !== "sql") return result;

  const spell = (path: string): string => columnSpelledAs(path, result.fields) ?? path;
  const conditions = check?.expect ?? [];
  const filled = conditions.map((condition) => fill({ ...condition, field: spell(condition.field) }, world.lookup));
  const reads = readsOf(check ? [check] : [], conditions, filled, spell, result.fields, trimming);
  const tables = tablesReadBy(selector, trimming);
  // `select *` names no column. A row keeps its key, and the columns that the query's text or a check names.
  const isUnnamed = (name: string): boolean =>
    !isRead(reads, name) &&
    !usesName(selector.query, name) &&
    tables.some(({ fields }) => fields.includes(name)) &&
    !tables.some(({ key }) => key.includes(name));
  const unnamed = result.fields.filter(isUnnamed);
  const readsFiles = tables.some((table) => isFiles(contract, table));
  const tableNames = tables.map(({ table }) => table);
  const hide = hideAt(result.id);
  const spellings = new Map(result.spellings);
  const rowOf = (fields: Fields): Row => ({ ...plainRow(fields), spellings });
  // A check that looks inside a file's JSON must still find its path there.
  const keepsShape = reads.paths.some((path) => path.startsWith("text."));

  const trim = (fields: Fields): Fields => {
    const row = rowOf(fields);
    const named = Object.fromEntries(Object.entries(fields).filter(([name]) => !unnamed.includes(name)));
    const masked = withoutSecrets(named, row, tableNames, hide);
    const text = readsFiles && keepsShape && { text: maskSecrets(observe(row, "text"), ["text"], true, hide) };
    const shown = withClear(readsFiles ? { ...withoutContent(masked, hide), ...text } : masked, fields, reads);
    // Without a key, only all of its columns tell a row from another.
    const needsRest = unnamed.length > 0 && tables.some(({ key }) => key.length === 0);
    return needsRest ? { ...shown, "*": hide(observe(plainRow({ all: fields }), "all"), ["*"]) } : shown;
  };
  const rows = result.rows.map(trim);
  const found = result.rows.map((fields, index) => {
    const whole = rowOf(fields);
    const left = rowOf(rows[index] ?? {});
    return answers(reads, [whole, whole], [left, left]) ?? {};
  });
  return { ...result, rows, ...(found.some((each) => Object.keys(each).length > 0) && { answers: found }) };
}
