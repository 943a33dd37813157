import { suggest } from "../../errors.ts";
import { Decimal } from "../../values/decimal.ts";
import { foldName } from "../../values/path.ts";
import { parseDuration } from "../../values/time.ts";
import type { Value } from "../../values/value.ts";
import { OUTPUTS } from "../command.ts";
import { type Allowance, type Check, type Prohibition, type RowCheck, stepsOf } from "../contract.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { AllowanceDocument, CheckDocument } from "../schema/contract.ts";
import type { RecordSelector, Selector, SqlSelector } from "../selector.ts";
import { type Source, tableOf } from "../source.ts";
import { usesName } from "../sql-text.ts";
import { hasStructure, mayNameStructure } from "../structure-table.ts";
import { referencesOf, splitReference } from "../template.ts";
import { compileCommandCheck } from "./commands.ts";
import { compileConditions, compileMatcher, compileWhere, listOf, usesWas } from "./conditions.ts";
import { checkReferences, compileSql, RESERVED_NAMES, type Scope } from "./references.ts";
import { compileUrlCheck } from "./url.ts";

// SQLite attaches ten files, and each source takes two.
const MAX_SQL_SOURCES = 5;
const QUERY_TIMEOUT = 30_000;

type Kind = Exclude<Check["kind"], "score">;

const ROW_KEYS = ["where", "change", "count", "expect", "as", "timeout"];
const KEYS: Record<Kind, readonly string[]> = {
  record: ROW_KEYS,
  sql: ROW_KEYS,
  command: ["expect", "timeout", "network", "start", "ready", "produces", "junit", "reward", "tests", "deliver"],
  url: ["expect", "timeout"],
  review: [],
};

export interface CheckScope extends Scope {
  readonly sources: readonly Source[];
  /** The selector is an entry of `with`, which can look up a table that is not watched. */
  readonly mayLookUp?: boolean;
}

const TABLE_FILE = /([^/]+?)\.(csv|tsv|xlsx|json|jsonl|ndjson)(?:\.gz)?$/i;

/** What selectors may name while it is not yet known which produced tables they read. */
export const ANY_OUTPUTS: Source = {
  name: OUTPUTS,
  kind: "export",
  location: ".",
  settings: {},
  exclude: [],
  at: ["done"],
};

export function boundNames(checks: readonly CheckDocument[], params: readonly string[]): string[] {
  const names: string[] = [];
  for (const [index, { as }] of checks.entries()) {
    if (as === undefined) continue;
    if ([...names, ...params, ...RESERVED_NAMES].includes(as)) {
      throw new ContractProblem(["done", index, "as"], `the name "${as}" is taken. Choose another.`);
    }
    names.push(as);
  }
  return names;
}

export function compileChecks(checks: readonly CheckDocument[], scope: CheckScope): Check[] {
  return checks.map((written, index) => {
    const at = ["done", index];
    const kind = kindOf(written, at);
    if (kind === "record" || kind === "sql") {
      const earlier = checks.slice(0, index).flatMap(({ as }) => as ?? []);
      return compileRowCheck(written, at, scope, earlier);
    }
    for (const key of ["name", "hint", "review"] as const) {
      checkReferences(written[key], [...at, key], { params: scope.params });
    }
    if (kind === "command") return compileCommandCheck(written, at, scope);
    if (kind === "url") return compileUrlCheck(written, at, scope);
    const { name, review: question = "", hint } = written;
    return { kind, name: name ?? question.trim(), question, hint, at };
  });
}

function kindOf(written: CheckDocument, at: Place): Kind {
  const kinds = Object.keys(KEYS) as Kind[];
  const [kind, other] = kinds.filter((key) => written[key] !== undefined);
  if (kind === undefined || other !== undefined) {
    throw new ContractProblem(at, "this needs exactly one of record, sql, command, url and review.");
  }
  const stray = Object.keys(written).find((key) => ![kind, "name", "hint", ...KEYS[kind]].includes(key));
  if (stray === undefined) return kind;
  const owners = kinds.filter((owner) => KEYS[owner].includes(stray)).join(" and ");
  throw new ContractProblem([...at, stray], `${stray} is for ${owners} checks, and this is a ${kind} check.`);
}

function compileRowCheck(written: CheckDocument, at: Place, scope: CheckScope, earlier: string[]): RowCheck {
  const selector = compileProhibition(written, at, { ...scope, rows: earlier, laterRows: scope.rows });
  const expect = compileConditions(written.expect, [...at, "expect"], scope);
  const count = compileCount((written.count ?? Decimal.of(1)) as Value, [...at, "count"], scope);
  if (written.as !== undefined && String(written.count ?? 1) !== "1") {
    throw new ContractProblem([...at, "as"], "as binds the one selected row, so count must be 1.");
  }
  if (String(written.count) === "0" && expect.length > 0) {
    throw new ContractProblem([...at, "expect"], "with count: 0 no row is left to meet this. Move it to where.");
  }
  const timeBound = selector.kind === "sql" ? expect.find(({ matcher }) => usesWas(matcher)) : undefined;
  if (timeBound !== undefined) {
    throw new ContractProblem(timeBound.at, "a query's rows have no before. Join SOURCE_before.TABLE instead of was.");
  }
  return { ...selector, count, expect, as: written.as };
}

function compileCount(written: Value, at: Place, scope: Scope): RowCheck["count"] {
  const count = compileMatcher(written, at, scope);
  if (typeof written === "string" && !/^\d+$/.test(written) && referencesOf(count).length === 0) {
    throw new ContractProblem(at, `count takes a number or a matcher such as { gte: 1 }, not "${written}".`);
  }
  return count;
}

export function compileProhibition(written: CheckDocument, at: Place, scope: CheckScope): Prohibition {
  if ((written.record === undefined) === (written.sql === undefined)) {
    throw new ContractProblem(at, "this needs exactly one of record and sql.");
  }
  for (const key of ["name", "hint"] as const) checkReferences(written[key], [...at, key], { params: scope.params });
  const selector =
    written.record === undefined
      ? compileSqlSelector(written, at, scope)
      : compileRecordSelector({ ...written, record: written.record }, at, scope);
  const plain = selector.kind === "sql" ? `query ${Number(at[1]) + 1}` : selector.record;
  const name = written.name ?? [plain, listOf(written.change).join(" or ")].join(" ").trim();
  return { ...selector, name, hint: written.hint };
}

export function compileAllowance(written: AllowanceDocument, at: Place, scope: CheckScope): Allowance {
  const selector = compileRecordSelector(written, at, scope);
  if (written.fields === undefined) return selector;
  if (selector.change?.includes("updated") === false) {
    throw new ContractProblem([...at, "fields"], "fields allows only updates, and change leaves them out. Drop one.");
  }
  return { ...selector, fields: listOf(written.fields) };
}

export function compileRecordSelector(written: AllowanceDocument, at: Place, scope: CheckScope): RecordSelector {
  const { record } = written;
  const { name, path: table } = splitReference(record);
  const refuse = (message: string): ContractProblem => new ContractProblem([...at, "record"], message, "unknown_table");
  const names = scope.sources.map((source) => source.name);
  const source = scope.sources.find((candidate) => candidate.name === name);
  if (table === "") {
    const example =
      source === undefined ? `${names[0] ?? "desk"}.${name}` : `${name}.${source.kind === "files" ? "files" : "TABLE"}`;
    throw refuse(`record takes SOURCE.TABLE, as in ${example}.`);
  }
  if (source === undefined) throw refuse(`there is no source "${name}".${suggest(name, names)}`);
  const takesAny = scope.mayLookUp && written.change === undefined && source.kind !== "http";
  const listed = takesAny ? undefined : source.tables?.map((candidate) => candidate.name);
  if (listed !== undefined && !listed.includes(table) && !(hasStructure(source) && mayNameStructure(table))) {
    throw refuse(`"${table}" is not among the tables listed for ${name}.${suggest(table, listed)}`);
  }
  const where = compileWhere(written.where, [...at, "where"], scope);
  const change = written.change === undefined ? undefined : listOf(written.change);
  if (source !== ANY_OUTPUTS) return { kind: "record", record, source: name, table, where, change, at };
  if (change?.includes("created") === false) {
    throw new ContractProblem([...at, "change"], "every row of a produced table is new. Leave change out.");
  }
  return { kind: "record", record, source: name, table, where, at };
}

export function compileSqlSelector(written: CheckDocument, at: Place, scope: CheckScope): SqlSelector {
  const stray = (["where", "change"] as const).find((key) => written[key] !== undefined);
  if (stray !== undefined) throw new ContractProblem([...at, stray], `${stray} is for record. Put it in the query.`);
  const query = compileSql(written.sql ?? "", "sqlite", [...at, "sql"], scope);
  const sources = scope.sources
    .map((source) => source.name)
    .filter((name) => usesName(query, name) || usesName(query, `${name}_before`));
  if (sources.length > MAX_SQL_SOURCES) {
    throw new ContractProblem([...at, "sql"], `a query reads at most ${MAX_SQL_SOURCES} sources. Split it.`);
  }
  const timeout = parseDuration(written.timeout ?? "") ?? QUERY_TIMEOUT;
  return { kind: "sql", id: at.join("."), query, sources, timeout, at };
}

export function isTableFile(path: string): boolean {
  return TABLE_FILE.test(path);
}

/** The produced tables that selectors read. They have no key, because a delivery may well repeat an id. */
export function compileOutputs(done: readonly Check[], selectors: readonly Selector[]): Source | undefined {
  const files = [...new Set(stepsOf({ done }).flatMap(({ produces }) => produces))];
  const tables = files.flatMap((path) => {
    const [, name, extension = ""] = TABLE_FILE.exec(path) ?? [];
    return name === undefined ? [] : { path, name, holdsMany: /^(?:json|xlsx)$/i.test(extension) };
  });
  const read = selectors.flatMap((selector) => {
    if (selector.kind === "sql") {
      const words = selector.sources.includes(OUTPUTS) ? selector.query.names.map(foldName) : [];
      return tables.flatMap(({ name }) => (words.includes(foldName(name)) ? name : []));
    }
    if (selector.source !== OUTPUTS) return [];
    const at = [...selector.at, "record"];
    const [file, twin] = tables.filter(({ name }) => foldName(name) === foldName(selector.table));
    if (twin !== undefined)
      throw new ContractProblem(at, `${file?.path} and ${twin.path} would be one table. Rename one.`);
    if (file !== undefined || tables.some(({ holdsMany }) => holdsMany)) return selector.table;
    const choices = suggest(
      selector.table,
      tables.map(({ name }) => name),
    );
    throw new ContractProblem(at, `no command produces a table "${selector.table}".${choices}`, "unknown_table");
  });
  if (read.length === 0) return undefined;
  return { ...ANY_OUTPUTS, tables: [...new Set(read)].map((name) => ({ ...tableOf(ANY_OUTPUTS, name), key: [] })) };
}
