import { memoize } from "../values/collections.ts";
import { type Contract, commandChecks, recordSelectors, rowChecks, sqlSelectors, urlChecks } from "./contract.ts";
import type { Place } from "./problem.ts";
import { fieldsOfRules } from "./rule.ts";
import type { Condition } from "./selector.ts";
import { type Source, tableOf } from "./source.ts";
import { referencesOf, splitReference } from "./template.ts";

/** One spot where a contract names a field of a table. */
export interface Mention {
  readonly path: string;
  readonly at: Place;
  /** `check`: the judge reads its value. `slice`: the source is filtered by it. `name`: only its name is used. */
  readonly use: "check" | "slice" | "name";
}

const MOST_TABLES = 1000;
// Cached, because each read of a table asks several times and many runs share a contract.
const knownMentions = new WeakMap<Source, { contract: Contract; of(table: string): readonly Mention[] }>();

/** Every field of one table that the contract names, outside of queries. */
export function mentionsOf(contract: Contract, source: Source, tableName: string): readonly Mention[] {
  let known = knownMentions.get(source);
  if (known?.contract !== contract) {
    known = { contract, of: memoize(MOST_TABLES, (table) => findMentions(contract, source, table)) };
    knownMentions.set(source, known);
  }
  return known.of(tableName);
}

function findMentions(contract: Contract, source: Source, tableName: string): Mention[] {
  const table = tableOf(source, tableName);
  const record = `${source.name}.${tableName}`;
  const named = (paths: readonly string[] | undefined, at: Place): Mention[] =>
    (paths ?? []).map((path, index) => ({ path, at: [...at, index], use: "name" }));
  const compared = (conditions: readonly Condition[], use: Mention["use"] = "check"): Mention[] =>
    conditions.map(({ field, at }) => ({ path: field, at, use }));
  const selectors = recordSelectors(contract).filter((selector) => selector.record === record);
  // Most tables of a large system are only watched.
  if (selectors.length === 0 && !source.tables?.includes(table)) return [];
  const checks = rowChecks(contract).filter((check) => check.kind === "record" && check.record === record);
  const allowances = contract.allow.filter((allowance) => allowance.record === record);
  return [
    ...(["key", "ignore", "unordered", "redact", "text"] as const).flatMap((key) =>
      named(table[key], [...table.at, key]),
    ),
    ...compared(table.where?.flat() ?? [], "slice"),
    ...compared(table.mine?.flat() ?? []),
    ...selectors.flatMap((selector) => compared(selector.where.flat())),
    ...checks.flatMap((check) => compared(check.expect)),
    ...allowances.flatMap((allowance) => named(allowance.fields, [...allowance.at, "fields"])),
    ...checks.flatMap(({ as }) => (as === undefined ? [] : fieldsReferredTo(contract, as))),
    ...fieldsOfRules(contract, record).map(({ path, at }): Mention => ({ path, at, use: "check" })),
  ];
}

/** The paths whose absence from every row would matter: those that are compared, and those that should be hidden. */
export function soughtPaths(contract: Contract, source: Source, tableName: string): string[] {
  const compared = mentionsOf(contract, source, tableName).flatMap(({ path, use }) => (use === "name" ? [] : path));
  return [...new Set([...compared, ...tableOf(source, tableName).redact.filter((path) => !path.includes("*"))])];
}

/** The fields that references read from the row bound as `name`. */
export function fieldsReferredTo(contract: Contract, name: string): Mention[] {
  const conditions = [
    // In a rule, `row` and `old` are its own.
    ...recordSelectors({ ...contract, rules: [] }).flatMap((selector) => selector.where.flat()),
    ...[...commandChecks(contract), ...urlChecks(contract)].flatMap((check) => check.expect),
    ...rowChecks(contract).flatMap((check) => [...check.expect, { matcher: check.count, at: [...check.at, "count"] }]),
  ];
  const uses = [
    ...conditions.map(({ matcher, at }) => ({ references: referencesOf(matcher), at })),
    ...sqlSelectors(contract).map(({ query, at }) => ({ references: query.references, at: [...at, "sql"] })),
  ];
  return uses.flatMap(({ references, at }) =>
    references
      .map(splitReference)
      .filter((reference) => reference.name === name)
      .map(({ path }): Mention => ({ path, at, use: "check" })),
  );
}

/** The words of every query that reads this source. Among them are the tables and fields that it uses. */
export function namesInQueries(contract: Contract, source: Source): string[] {
  return sqlSelectors(contract).flatMap(({ sources, query }) => (sources.includes(source.name) ? query.names : []));
}

/** The names that queries write as `SOURCE.TABLE` or `SOURCE_before.TABLE`. */
export function tablesInQueries(contract: Contract, source: Source): string[] {
  const schemas = [source.name, `${source.name}_before`].map((schema) => schema.toLowerCase());
  return sqlSelectors(contract).flatMap(({ query }) =>
    query.qualified.flatMap(([schema, table]) => (schemas.includes(schema.toLowerCase()) ? table : [])),
  );
}
