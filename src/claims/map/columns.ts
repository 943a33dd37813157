import { foldName, textOf } from "../../core/values/index.ts";
import { PARENT } from "../extract/from-words.ts";
import type { Action, ToolMeaning } from "../extract/tool-meaning.ts";
import { idShape } from "../names/ids.ts";
import { stemSet } from "../names/stems.ts";
import { coreOf, ownerOfId, sameField, sameThing } from "../names/vocabulary.ts";
import { type RecordColumn, type RecordTable, statusColumn } from "../records/table.ts";
import { columnsShowing, type Sighting } from "./evidence.ts";

export interface ColumnContext {
  readonly table: RecordTable;
  readonly meaning: ToolMeaning;
  readonly action: Action;
}

type Rule = (column: RecordColumn) => boolean;

/** Words that add nothing to a column's meaning: `StageName` is the stage, and `due_at` the due date. */
const GENERIC_WORDS = stemSet("name code value date day time at on");
const FILLS = stemSet("append write");
const ANY_VALUE = /^(?:new_?)?(?:value|reading|level|to|on|enabled?)$/i;
const STAGE = /^(?:deal|hs_pipeline_)?stage$|^transition/i;
/** These turn up in some column of a row by chance. */
const COMMONPLACE = /^(?:true|false|-?\d\d?)$/;

/**
 * The column of each argument, by where its values are found in the rows that the calls wrote. A column of the same name
 * is never overruled, since a tool that writes to the wrong one is what an audit is for.
 */
export function columnsByData(sightings: readonly Sighting[], context: ColumnContext): Map<string, RecordColumn> {
  const { table } = context;
  const paths = [...new Set(sightings.flatMap(({ values }) => values.map(({ path }) => path)))];
  const named = new Map(paths.map((path) => [path, columnByName(path, context)]));
  const found = new Map<string, RecordColumn>();
  const isTaken = (column: RecordColumn): boolean => [...named.values(), ...found.values()].includes(column);
  for (const path of paths) {
    const byName = named.get(path);
    if (byName !== undefined && foldName(byName.name) === foldName(path)) continue;
    const seen = sightings.flatMap(({ values, row }) => {
      const value = values.find((leaf) => leaf.path === path)?.value;
      return value === undefined || row === undefined ? [] : { value, columns: columnsShowing(value, row, table) };
    });
    const votes = (column: RecordColumn) => seen.filter(({ columns }) => columns.includes(column));
    const [best, rival] = table.columns
      .filter((column) => !isTaken(column) && (context.action === "create" || !isKey(column, table)))
      .filter((column) => ownerOfId(path) === false || column.isId)
      .sort((a, b) => votes(b).length - votes(a).length || b.path.length - a.path.length);
    if (best === undefined || (byName !== undefined && votes(byName).length > 0)) continue;
    const distinct = [...new Set(votes(best).map(({ value }) => textOf(value)))];
    const least = distinct.every((text) => COMMONPLACE.test(text)) ? 3 : byName === undefined ? 1 : 2;
    const isTied = rival !== undefined && votes(rival).length === votes(best).length && !best.path.includes(rival.path);
    if (distinct.length >= least && votes(best).length * 2 >= seen.length && !isTied) found.set(path, best);
  }
  const isAnyPlaced = found.size > 0 || [...named.values()].some(Boolean);
  return isAnyPlaced || context.action !== "update" ? found : columnsByLabel(sightings, table);
}

/** Where no write arrived, a label may still be one that other rows have in only one column. */
function columnsByLabel(sightings: readonly Sighting[], table: RecordTable): Map<string, RecordColumn> {
  const pairs = sightings
    .flatMap(({ values }) => values)
    .flatMap(({ path, value }) => {
      const [field, rival] = /^[^\d@]+$/.test(textOf(value)) ? table.fieldsWith(textOf(value)) : [];
      const column = table.columns.find((one) => one.path === field && !isKey(one, table));
      return column === undefined || rival !== undefined ? [] : [[path, column] as const];
    });
  return new Map(pairs);
}

/** An id that words give without a noun belongs in the only column whose ids have its prefix. */
export function parentColumn(sightings: readonly Sighting[], table: RecordTable): Map<string, RecordColumn> {
  const id = sightings.flatMap(({ values }) => values).find(({ path }) => path === PARENT)?.value;
  const shape = idShape(textOf(id ?? ""));
  const [column, rival] = table.columns.filter((one) => !isKey(one, table) && table.shapesOf(one.path).has(shape));
  return new Map(shape.startsWith("prefix") && column !== undefined && rival === undefined ? [[PARENT, column]] : []);
}

/** The column that an argument is named for. The strictest rule that fits any column decides, and must fit only one. */
export function columnByName(argument: string, { table, meaning, action }: ColumnContext): RecordColumn | undefined {
  const open = table.columns.filter((column) => action === "create" || !isKey(column, table));
  if (coreOf(argument).length === 0) {
    const names = argument === "to" ? ["to", "recipient", "recipients"] : [foldName(argument)];
    return action === "add" ? undefined : open.find((one) => names.includes(foldName(one.name)) && !isKey(one, table));
  }
  const rules = action === "add" ? rulesForAdding(argument, table, meaning) : rulesForSetting(argument, table, meaning);
  // The value that `set_priority` or `log_odometer` is given is the thing that the tool is named for.
  if (ANY_VALUE.test(argument))
    rules.push(
      ({ core, isId }) => !isId && core[0] === meaning.object && !table.holds(core[0] ?? ""),
      ({ core, isId }) => !isId && core.every((word) => meaning.nouns.includes(word) && !table.holds(word)),
    );
  const fitting = rules.map((rule) => open.filter((column) => column.core.length > 0 && rule(column)));
  const [column, rival] = fitting.find((found) => found.length > 0) ?? [];
  return rival === undefined ? column : undefined;
}

function isKey({ path }: RecordColumn, { contents }: RecordTable): boolean {
  return contents.keys.includes(path);
}

/** A refund's amount is not its payment's, so only columns that are named for the added thing will do. */
function rulesForAdding(argument: string, table: RecordTable, { verb, object = "" }: ToolMeaning): Rule[] {
  const isAction = (word: string): boolean => word === verb || sameThing(word) === sameThing(object);
  const subject = sameField(coreOf(argument).join());
  return [
    namedForAction(argument, isAction),
    ({ core, isList }) => isList && core.join() === coreOf(argument).join(),
    // What is added to the thing that the tool is named for goes into that thing's own column.
    ({ name, isId }) => !isId && table.holds(object) && FILLS.has(verb) && foldName(name) === foldName(argument),
    ({ core }) => subject === sameField("body") && isAction(core.at(-1) ?? ""),
    (column) => subject === "status" && sameThing(object) === "comment" && column === statusColumn(table),
  ];
}

function rulesForSetting(argument: string, table: RecordTable, meaning: ToolMeaning): Rule[] {
  const core = coreOf(argument);
  const bare = (words: readonly string[]): string =>
    sortedWords(words, (word) => table.contents.nouns.includes(word) || GENERIC_WORDS.has(word)) || words.join();
  const loose = (words: readonly string[]): string => sortedWords([...new Set(bare(words).split(",").map(sameField))]);
  const lastOf = (path: string): string => foldName(path.split(".").at(-1) ?? "");
  const isOfTool = (word: string): boolean => meaning.nouns.includes(word);
  const isStatus = loose(core) === "status" || STAGE.test(argument);
  return [
    ...(meaning.status === undefined ? [] : [namedForAction(argument, (word) => word === meaning.verb)]),
    ({ name }) => foldName(name) === foldName(argument),
    (column) => column.core.join("") === core.join("") && column.isId === (ownerOfId(argument) !== false),
    (column) => column.core.join("") === core.join(""),
    (column) => bare(column.core) === bare(core),
    ({ name }) => name.includes("/") && name.split("/").some((part) => coreOf(part).join() === core.join()),
    // `update_billing_address` with `city`, for `address.city` or "Billing City".
    (column) => sortedWords(column.core, isOfTool) === sortedWords(core, isOfTool) && !core.every(isOfTool),
    ({ isNested, isId, name }) => isNested && !isId && lastOf(name) === foldName(argument) && !isStatus,
    ({ isNested, name }) => !isNested && /address\./i.test(argument) && foldName(name) === lastOf(argument),
    (column) => (isStatus ? column === statusColumn(table) : loose(column.core) === loose(core)),
  ];
}

/** "Amount Refunded" for the amount of a refund, and `cancellation_reason` for the reason to cancel. */
function namedForAction(argument: string, isAction: (word: string) => boolean): Rule {
  return ({ core }) => core.some(isAction) && sortedWords(core, isAction) === sortedWords(coreOf(argument), isAction);
}

/** A key for comparing words regardless of their order, leaving out those that `isDropped` picks. */
function sortedWords(words: readonly string[], isDropped: (word: string) => boolean = () => false): string {
  return words
    .filter((word) => !isDropped(word))
    .sort()
    .join();
}
