import { type Contract, sourceNamed } from "../contract/contract.ts";
import { isLookup } from "../contract/lookups.ts";
import { pathsRead, type Rule, type RuleList, wordsRead } from "../contract/rule.ts";
import type { RecordSelector } from "../contract/selector.ts";
import { tableOf } from "../contract/source.ts";
import type { Observation } from "../judge/evidence.ts";
import { observe, type Row } from "../judge/row.ts";
import { ruleTruths } from "../judge/rules.ts";
import type { Answers, ListEvidence, ListRows, RowVersions } from "../judge/table-evidence.ts";
import type { RowHistory, WatchedTable } from "../judge/watched-table.ts";
import { World } from "../judge/world.ts";
import { fingerprint } from "../values/differences.ts";
import { spelledAs } from "../values/path.ts";
import { isUndecided } from "../values/truth.ts";
import type { Fields } from "../values/value.ts";
import { isSameAt, onlyFields, stepsTowards } from "./kept-paths.ts";
import { HIDDEN_DOUBT, type HideAt, namedFile, withoutSecrets } from "./redaction.ts";

/** The paths that rules read from a table's changed rows, as the table spells them. */
export function pathsReadByRules({ rules }: Contract, { record, evidence }: WatchedTable): string[] {
  const paths = rules.flatMap((rule) =>
    selectorsOf(rule).flatMap((one) => (one.record === record && !isLookup(one) ? pathsOf(rule, one, evidence) : [])),
  );
  return [...new Set(paths)];
}

function selectorsOf(rule: Rule): RecordSelector[] {
  return rule.each === undefined ? [...rule.with] : [rule.each, ...rule.with];
}

function pathsOf(rule: Rule, selector: RecordSelector, shape: Pick<ListRows, "fields" | "naming">): readonly string[] {
  const list = rule.with.find((one) => one === selector);
  const paths = pathsRead(rule, list);
  if (paths === undefined) return shape.fields;
  return shape.naming === "header" ? paths.map((path) => spelledAs(path, shape.fields)) : paths;
}

/** Leaves of each row that was looked up its key and what its rule reads, with secrets as hashes. */
export function trimLists(contract: Contract, lists: readonly ListEvidence[], hideAt: HideAt): ListEvidence[] {
  return contract.rules.flatMap((rule) =>
    rule.with.flatMap((list) => {
      const found = lists.find(({ id }) => id === list.id);
      if (found === undefined || "error" in found) return found ?? [];
      const paths = [...found.key, ...pathsOf(rule, list, found)];
      const isFiles = sourceNamed(contract, list.source)?.kind === "files";
      const trim = (row: Row): Fields => {
        const kept = paths.flatMap((path) => stepsTowards(row, path));
        const hide: ReturnType<HideAt> = (secret, names) => {
          const key = found.key.includes(names[0] ?? "") ? [] : found.key;
          return hideAt(`${list.record} ${key.map((name) => fingerprint(observe(row, name), []))}`)(secret, names);
        };
        // Secrets are hidden before anything inside a field is left out, since a member beside one may be what names it.
        const fields = onlyFields(
          row.fields,
          kept.map((steps) => steps.slice(0, 1)),
        );
        const shown = isFiles ? namedFile(fields, row, hide) : withoutSecrets(fields, row, [list.table], hide);
        return kept.some(({ length }) => length > 1) ? onlyFields(shown, kept) : shown;
      };
      return { ...found, rows: rowsOf(contract, list, found).map(trim) };
    }),
  );
}

function rowsOf(contract: Contract, list: RuleList, found: ListEvidence | undefined): Row[] {
  const source = sourceNamed(contract, list.source);
  if (found === undefined || "error" in found || source === undefined) return [];
  const spellings = new Map(found.spellings);
  const { unordered } = tableOf(source, list.table);
  return found.rows.map((fields) => ({ fields, spellings, unordered }));
}

/** Records how each rule came out that reads a value which is now hidden, since the judge could no longer tell. */
export function withRuleAnswers<Found extends Observation>(
  contract: Contract,
  trimmed: Found,
  whole: Observation,
  world: World,
): Found {
  const left = new World(contract, trimmed);
  const readsHidden = (rule: Rule, selector: RecordSelector): boolean => {
    const [was, is] = isLookup(selector)
      ? [whole, trimmed].map((one) => listRows(contract, selector, one))
      : [world, left].map((one) => tableRows(selector, one));
    if (was === undefined || is === undefined) return false;
    const paths = pathsOf(rule, selector, was.shape);
    return was.rows.some((row, index) => paths.some((path) => !isSameAt(path, row, is.rows[index] ?? row)));
  };
  const byRow = new Map<RowHistory | undefined, Answers>();
  for (const rule of contract.rules) {
    const { reply, said } = wordsRead({ rules: [rule] });
    const readsMasked = whole.maskedWords !== undefined && (reply || said);
    if (!readsMasked && !selectorsOf(rule).some((selector) => readsHidden(rule, selector))) continue;
    for (const { history, truth } of ruleTruths(rule, world, whole)) {
      const answer = isUndecided(truth) ? { why: `it reads a secret: ${HIDDEN_DOUBT}` } : truth;
      byRow.set(history, { ...byRow.get(history), [rule.id]: answer });
    }
  }
  if (byRow.size === 0) return trimmed;
  const tables = trimmed.tables.map((table) => {
    const histories = world.tables.get(`${table.source}.${table.table}`)?.rows ?? [];
    const answered = (row: RowVersions, index: number): RowVersions => {
      const answers = histories[index] && byRow.get(histories[index]);
      const side = row.after === null ? "before" : "after";
      return answers ? { ...row, answers: { ...row.answers, [side]: { ...row.answers?.[side], ...answers } } } : row;
    };
    return { ...table, rows: table.rows.map(answered) };
  });
  return { ...trimmed, tables, answers: byRow.get(undefined) };
}

interface RowsRead {
  readonly shape: Pick<ListRows, "fields" | "naming">;
  readonly rows: readonly Row[];
}

function listRows(contract: Contract, list: RuleList, { lists }: Observation): RowsRead | undefined {
  const found = lists?.find(({ id }) => id === list.id);
  return found && "rows" in found ? { shape: found, rows: rowsOf(contract, list, found) } : undefined;
}

function tableRows({ record }: RecordSelector, world: World): RowsRead | undefined {
  const table = world.tables.get(record);
  return table && { shape: table.evidence, rows: table.rows.flatMap(({ now, earlier }) => [now, earlier]) };
}
