import type { Contract } from "../contract/contract.ts";
import { isChangeList } from "../contract/rule.ts";
import { dialectOf } from "../contract/source.ts";
import { type Dialect, keywordOf, lexSql, unquoteSql } from "../contract/sql-lexer.ts";
import { isStructure } from "../contract/structure-table.ts";
import type { Lookup } from "../contract/template.ts";
import { Decimal } from "../values/decimal.ts";
import type { Difference } from "../values/differences.ts";
import { textOf } from "../values/json.ts";
import { covers } from "../values/path.ts";
import { isUndecided, negate, some, type Truth } from "../values/truth.ts";
import { fieldOf } from "../values/value.ts";
import { byKey, describeChange, keyOf } from "./describe.ts";
import type { Note, RowChange } from "./judgement.ts";
import { takes } from "./rule-rows.ts";
import { mayBeBy, type RowHistory, type WatchedTable } from "./watched-table.ts";
import { type RowTest, rowTest, tooManyRows, type World } from "./world.ts";

/** A check or an `allow` entry, as something that can account for a change. */
export interface Explainer {
  readonly test: Pick<RowTest, "selects" | "blindSpot">;
  /** Whether it accounts for the creation or deletion of the rows that it selects. */
  readonly wholeRows: boolean;
  /** The paths that it accounts for on updated rows. Absent means all. */
  readonly paths?: readonly string[];
}

type Selecting = Omit<Explainer, "test"> & { readonly truth: Truth };

const MAX_SHOWN = 100;
const WHOLES = ["table", "view"];
const PARTS = ["column", "constraint", "index", "grant", "sequence"];
const BOOLEANS: Partial<Record<string, string>> = { true: "1", false: "0" };
const KEY_REPEATS = { why: "two rows have the same key: set key to the fields that tell rows apart" };
const MAY_BE_NEW = { why: "a row may be new, or may have moved into the slice" };
const MAY_BE_UNCHANGED = { why: "a row has come into the slice's query, and what it held at the seal is not known" };

export interface OtherChanges {
  /** The first of the agent's changes, explained or not. */
  readonly all: RowChange[];
  readonly unexpected: RowChange[];
  readonly others: RowChange[];
  /** Tables that could not be read, and changes that could not be decided. */
  readonly unknowns: Note[];
}

/** Accounts for every change in every watched table. */
export function otherChanges(contract: Contract, world: World): OtherChanges {
  const found: OtherChanges = { all: [], unexpected: [], others: [], unknowns: [...world.unreadable] };
  for (const table of [...world.tables.values()].sort((a, b) => (a.record < b.record ? -1 : 1))) {
    const changed = table.evidence.derived ? [] : table.rows.filter((row) => row.change !== "unchanged");
    const others = changed.filter((row) => row.mineEver === false).map((row) => describeChange(table, row));
    for (const change of others.sort(byKey)) found.others.push(change);
    found.all.push(...firstChanges(table, changed, MAX_SHOWN - found.all.length));
    found.unknowns.push(...misspeltSettings(table, others.length > 0));
    const isFree = contract.otherChanges === "allow" || table.evidence.derived;
    const toExplain = isFree ? changed.filter((row) => row.duplicate) : changed;
    const isCut = table.evidence.truncated && !isFree;
    if (toExplain.length === 0 && !isCut) continue;

    const explainers = [...explainersOf(contract, table, world), ...migrationEffects(contract, table, world)];
    const verdicts = toExplain.map((row) => ({ row, ...unexplained(row, table, explainers, isFree) }));
    const definite = verdicts.filter(({ truth }) => truth === true);
    const unexpected = definite.map(({ row, left }) => noted(describeChange(table, row, left), row));
    for (const change of unexpected.sort(byKey)) found.unexpected.push(change);
    const [doubt] = verdicts.flatMap(({ truth }) => (isUndecided(truth) ? truth.why : [])).sort();
    const reason = isCut ? tooManyRows(table) : doubt && `a change may be unexplained, as ${doubt}`;
    if (reason !== undefined) found.unknowns.push({ record: table.record, reason });
  }
  found.unexpected.push(...(world.masked?.unexpected ?? []));
  found.unknowns.push(...(world.masked?.unknowns ?? []));
  return found;
}

export function explainersOf(contract: Contract, table: WatchedTable, { lookup }: World): Explainer[] {
  return [...checksOn(contract, table, lookup), ...allowancesOn(contract, table, lookup)];
}

/**
 * What follows from an explained change of structure needs no explaining of its own: the columns, keys and grants of a table that
 * may come or go, and the default that a new column gives the old rows.
 */
function migrationEffects(contract: Contract, table: WatchedTable, world: World): Explainer[] {
  const cell = ({ now }: RowHistory, field: string): string => textOf(fieldOf(now.fields, field));
  const following = (selects: (row: RowHistory) => boolean, paths?: readonly string[]): Explainer => ({
    test: { selects, blindSpot: () => undefined },
    wholeRows: paths === undefined,
    paths,
  });
  const structure = [...world.tables.values()].find(
    ({ evidence }) => evidence.source === table.evidence.source && isStructure(evidence.table, evidence.fields),
  );
  if (structure === undefined) return [];
  const explainers = explainersOf(contract, structure, world);
  const comeOrGone = structure.rows.filter(
    (row) =>
      (row.change === "created" || row.change === "deleted") && unexplained(row, structure, explainers).truth === false,
  );
  if (structure === table) {
    const identity = (row: RowHistory): string => `${row.change} ${cell(row, "table_name")}`;
    const explained = (kinds: readonly string[]): string[] =>
      comeOrGone.filter((row) => kinds.includes(cell(row, "kind"))).map(identity);
    // If the contract names some columns of a new table, it must name them all. Otherwise an extra column would pass.
    const spelledOut = new Set(explained(["column"]));
    const wholes = new Set(explained(WHOLES).filter((whole) => !spelledOut.has(whole)));
    return [following((row) => PARTS.includes(cell(row, "kind")) && wholes.has(identity(row)))];
  }
  return comeOrGone
    .filter(
      (row) =>
        row.change === "created" && cell(row, "kind") === "column" && cell(row, "table_name") === table.evidence.table,
    )
    .map((column) =>
      following(
        (row) => mayBeDefault(cell(row, cell(column, "name")), cell(column, "definition"), dialectOf(table.sourceKind)),
        [cell(column, "name")],
      ),
    );
}

/** Whether a new column with this definition could have given an old row this value by itself. */
function mayBeDefault(value: string, definition: string, dialect: Dialect): boolean {
  const tokens = lexSql(definition, dialect);
  const words = tokens.map(keywordOf);
  const isGenerated = words.some(
    (word, index) => word === "generated" || word === "auto_increment" || (word === "as" && words[index + 1] === "("),
  );
  if (isGenerated) return true;
  const first = words.includes("default") ? tokens[words.indexOf("default") + 1] : undefined;
  if (first === undefined) return false;
  const meaning = (spelt: string): string => Decimal.parse(BOOLEANS[spelt.toLowerCase()] ?? spelt)?.text ?? spelt;
  if (first.text.startsWith("'")) return meaning(unquoteSql(first.text)) === meaning(value);
  // A default such as -1 or now() is several tokens with no space between them.
  const [expression = ""] = definition.slice(first.at).split(/[\s,]/, 1);
  return /\(|^current_/i.test(expression) || meaning(expression) === meaning(value);
}

function firstChanges(table: WatchedTable, changed: readonly RowHistory[], limit: number): RowChange[] {
  const own = limit > 0 ? changed.filter((row) => row.mineEver !== false) : [];
  const keyed = own.map((row) => ({ row, key: keyOf(row.now, table.evidence.key) })).sort(byKey);
  return keyed.slice(0, limit).map(({ row }) => noted(describeChange(table, row), row));
}

function noted(change: RowChange, { duplicate, entered }: RowHistory): RowChange {
  if (duplicate) return { ...change, note: "another row has the same key" };
  return entered ? { ...change, note: `it ${entered === "surely" ? "has" : "may have"} moved into the slice` } : change;
}

/**
 * Notes a `where` or `mine` on a field that no row has. If it is misspelt, the slice watches nothing, or `mine` blames
 * every change on other writers.
 */
function misspeltSettings(table: WatchedTable, hasOthers: boolean): Note[] {
  const slices = table.settings.where?.map((conditions) => table.blindSpot([conditions])) ?? [];
  const spots = { where: slices.every(Boolean) && slices[0], mine: hasOthers && table.blindSpot(table.settings.mine) };
  return Object.entries(spots).flatMap(([key, spot]) =>
    spot ? { record: table.record, reason: `${key}: ${spot}` } : [],
  );
}

/** Whether the agent changed this row in a way that nothing accounts for, and which differences are left. */
export function unexplained(
  row: RowHistory,
  table: WatchedTable,
  explainers: readonly Explainer[],
  isFree = false,
): { truth: Truth; left: Difference[] } {
  if (row.mineEver === false || row.change === "unchanged") return { truth: false, left: [] };
  const selecting: Selecting[] = [
    ...explainers.map((explainer) => ({ ...explainer, truth: selectsForSure(explainer.test, row) })),
    ...(row.sharedWith ?? []).map(({ run, paths }) => ({ paths, wholeRows: !paths, truth: mayBeBy(run) })),
  ];
  const isLeft = (difference: Difference): Truth => {
    const explained = some(
      selecting,
      ({ paths, truth }) => (paths === undefined || table.accountsFor(paths, difference)) && truth,
    );
    return explained === false && difference.doubt !== undefined ? { why: difference.doubt } : negate(explained);
  };
  const isStray = (): Truth => {
    if (row.entered) return strayEntry(row, table, selecting);
    if (row.change === "updated") return some(row.differences, isLeft);
    return negate(some(selecting, ({ wholeRows, truth }) => wholeRows && truth));
  };
  // In a file a second row under one key is damage. In a database that allows it, the contract's key may be wrong.
  const truth = row.duplicate
    ? table.sourceKind === "export" || (!isFree && isStray() === true) || KEY_REPEATS
    : isStray();
  const left = row.differences.filter((difference) => isLeft(difference) === true);
  return { truth: truth === true ? row.mineEver : truth, left };
}

function selectsForSure(test: Explainer["test"], row: RowHistory): Truth {
  const truth = test.selects(row);
  const why = truth === true ? test.blindSpot(row) : undefined;
  return why === undefined ? truth : { why };
}

/**
 * Whether a row's move into the slice is unexplained. Its earlier values were never read, so all that is known is that
 * a field in the slice's `where` changed.
 */
function strayEntry(row: RowHistory, table: WatchedTable, selecting: readonly Selecting[]): Truth {
  const fields = table.sliceFields(row);
  const explained = some(selecting, ({ paths, wholeRows, truth }) => {
    const namesIt = (field: string): boolean => paths === undefined || covers(paths, field.split("."));
    if (fields.length > 0 ? fields.some(namesIt) : paths?.length !== 0) return truth;
    return row.entered === "perhaps" && wholeRows && truth !== false && MAY_BE_NEW;
  });
  // A query's slice also takes in rows that have not changed themselves.
  return explained === false && table.settings.query !== undefined ? MAY_BE_UNCHANGED : negate(explained);
}

export function checksOn(contract: Contract, table: WatchedTable, lookup: Lookup): Explainer[] {
  return contract.done.flatMap((check) =>
    check.kind === "record" && check.record === table.record
      ? {
          test: rowTest(check, "done", table, lookup),
          wholeRows: true,
          paths: check.expect.map(({ field }) => table.spell(field)),
        }
      : [],
  );
}

export function allowancesOn(contract: Contract, table: WatchedTable, lookup: Lookup): Explainer[] {
  return contract.allow
    .filter((allowance) => allowance.record === table.record)
    .map((allowance) => ({
      test: rowTest(allowance, "allow", table, lookup),
      // `fields` limits updates. A row may also come or go if `change` says so.
      wholeRows: allowance.fields === undefined || allowance.change !== undefined,
      paths: allowance.fields?.map((path) => table.spell(path)),
    }));
}

/**
 * Tells the changed rows that no verdict can depend on: no check could select them, and they need no explaining.
 * `lookup` must leave every row reference unbound, so that the answer holds however rows are bound later.
 */
export function irrelevanceTest(contract: Contract, table: WatchedTable, lookup: Lookup): (row: RowHistory) => boolean {
  const tests = (["done", "never"] as const).flatMap((role) =>
    contract[role].flatMap((selector) =>
      selector.kind === "record" && selector.record === table.record ? rowTest(selector, role, table, lookup) : [],
    ),
  );
  const ofRules = contract.rules
    .flatMap((rule) => [...(rule.each ? [rule.each] : []), ...rule.with.filter(isChangeList)])
    .filter(({ record }) => record === table.record);
  const allowances = allowancesOn(contract, table, lookup);
  const isFree = contract.otherChanges === "allow" || table.evidence.derived;
  return (row) =>
    !row.duplicate &&
    tests.every((test) => test.selects(row) === false) &&
    ofRules.every((selector) => takes(selector, row) === false) &&
    (isFree || unexplained(row, table, allowances).truth === false);
}
