import { type Contract, type RowCheck, rowChecks, sourceNamed } from "../contract/contract.ts";
import { fieldsReferredTo } from "../contract/mentions.ts";
import { type Condition, queryReads, type SqlSelector } from "../contract/selector.ts";
import { referencesOf, splitReference } from "../contract/template.ts";
import { type Filled, holds, NO_ROW, type Row } from "../judge/row.ts";
import type { Answers, TableEvidence } from "../judge/table-evidence.ts";
import type { World } from "../judge/world.ts";
import { rootField } from "../values/path.ts";
import { isUndecided } from "../values/truth.ts";
import { type Fields, fieldOf, mapFields } from "../values/value.ts";
import { isSameAt } from "./kept-paths.ts";
import { HIDDEN_DOUBT, type HideAt, shownRow } from "./redaction.ts";

export interface Trimming {
  readonly contract: Contract;
  /** The whole evidence, which answers what the trimmed evidence cannot. */
  readonly world: World;
  readonly hideAt: HideAt;
}

/** What the contract reads from the rows of one table or query. */
export interface RowReads {
  readonly conditions: readonly Question[];
  /** Every path that a condition or a reference reads. */
  readonly paths: readonly string[];
  /** Those of them that rules read. */
  readonly ofRules?: readonly string[];
  /**
   * Fields that must stay unhashed, because a command's `expect` or a `count` refers to them, and no row can store that
   * answer.
   */
  readonly inClear: readonly string[];
}

interface Question {
  readonly filled: Filled;
  /** It compares with a value of another row that is hidden. */
  readonly refersToHidden: boolean;
}

export const CONTENT = /^(?:text|sha256)(?:\.|$)/;

export function readsOf(
  checks: readonly RowCheck[],
  conditions: readonly Condition[],
  filled: readonly Filled[],
  spell: (path: string) => string,
  fields: readonly string[],
  trimming: Trimming,
): RowReads {
  const { contract } = trimming;
  const referred = checks.flatMap(({ as }) => (as === undefined ? [] : fieldsReferredTo(contract, as)));
  const outside = contract.done.flatMap((check) =>
    check.kind === "command" || check.kind === "url"
      ? check.expect.map(({ matcher }) => matcher)
      : "count" in check
        ? [check.count]
        : [],
  );
  const inClear = outside
    .flatMap(referencesOf)
    .map(splitReference)
    .flatMap(({ name, path }) => (checks.some(({ as }) => as === name) && rootField(spell(path), fields)) || []);
  return {
    conditions: filled.map((one, index) => ({
      filled: one,
      refersToHidden: referencesOf(conditions[index]?.matcher ?? []).some((name) => mayBeHidden(name, trimming)),
    })),
    paths: [...new Set([...filled.map(({ field }) => field), ...referred.map(({ path }) => spell(path))])],
    inClear,
  };
}

/** Whether a reference to a bound row may stand for something else once that row is trimmed. */
function mayBeHidden(reference: string, trimming: Trimming): boolean {
  const { contract, world } = trimming;
  const { name, path } = splitReference(reference);
  const check = rowChecks(contract).find(({ as }) => as === name);
  if (check === undefined) return false;
  const { rows, find } = world.select(check, "done");
  const [{ now = NO_ROW } = {}] = rows;
  const spelt = find(path) ?? path;
  const tables = check.kind === "sql" ? tablesReadBy(check, trimming) : [world.tables.get(check.record)?.evidence];
  return tables.some((table) => {
    if (table === undefined) return false;
    const shown = { ...now, fields: shownRow(now, table.table, false) };
    const isContent = isFiles(contract, table) && CONTENT.test(spelt);
    return isContent || !isSameAt(spelt, now, shown);
  });
}

export function isRead({ paths }: RowReads, field: string): boolean {
  return paths.some((path) => rootField(path, [field]) !== undefined);
}

export function withClear(masked: Fields, whole: Fields, { inClear }: RowReads): Fields {
  if (inClear.length === 0) return masked;
  return mapFields(masked, (value, name) => (inClear.includes(name) ? fieldOf(whole, name) : value));
}

export function isFiles(contract: Contract, { source }: TableEvidence): boolean {
  return sourceNamed(contract, source)?.kind === "files";
}

/** Each pair is a version of a row, and that row at the seal. */
export function answers(
  { conditions }: RowReads,
  whole: readonly [Row, Row],
  left: readonly [Row, Row],
): Answers | undefined {
  const isIntact = (path: string): boolean => isSameAt(path, whole[0], left[0]) && isSameAt(path, whole[1], left[1]);
  const entries = conditions.flatMap(({ filled, refersToHidden }) => {
    if (!("matcher" in filled) || filled.id === undefined) return [];
    if (!refersToHidden && isIntact(filled.field)) return [];
    const truth = holds(filled, ...whole);
    return [[filled.id, isUndecided(truth) ? { why: `${filled.field}: ${HIDDEN_DOUBT}` } : truth] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function tablesReadBy(selector: SqlSelector, { world }: Trimming): TableEvidence[] {
  return [...world.tables.values()].map(({ evidence }) => evidence).filter((table) => queryReads(selector, table));
}
