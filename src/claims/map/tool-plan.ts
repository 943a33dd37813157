import { foldName } from "../../core/values/index.ts";
import { type ClaimedChange, nameOf, partsOf, type WriteParts } from "../extract/claimed-change.ts";
import { type Action, meaningOf, type ToolMeaning } from "../extract/tool-meaning.ts";
import { stemSet } from "../names/stems.ts";
import { coreOf, KNOWN_THINGS, ownerOfId, sameField, sameThing } from "../names/vocabulary.ts";
import { type RecordColumn, type RecordTable, statusColumn } from "../records/table.ts";
import type { Guesses } from "./guesses.ts";
import { chooseTables } from "./table-choice.ts";

const DOES: Record<Action, string> = {
  create: "creates rows of",
  update: "updates",
  delete: "deletes rows of",
  add: "adds to rows of",
  ignore: "is ignored for",
};

type Rule = (column: RecordColumn) => boolean;

/** Words that add nothing to a column's meaning: `StageName` is the stage, and `due_at` the due date. */
const GENERIC_WORDS = stemSet("name code value date at on");
const ANY_VALUE = /^(?:new_?)?(?:value|reading|level|to)$/i;
const STAGE = /^(?:deal|hs_pipeline_)?stage$|^transition/i;

/** How one tool's calls are held against the records: as the map says, and else as guessed. */
export class ToolPlan {
  readonly phrase: string;
  readonly meaning: ToolMeaning;
  readonly action: Action;
  readonly tables: readonly RecordTable[];
  /** This tool's entry in the map, which grows with each guess. */
  readonly entry: ReturnType<Guesses["tool"]>;
  /** The path of the row's key, where the owner has stated it or only the records show it. */
  readonly key?: string;
  /** The columns and values that the map says the tool sets without being given them. */
  readonly sets: readonly (readonly [path: string, value: string])[];
  readonly guesses: Guesses;
  /** True if the rows that the tool wrote commonly show the status that its name implies. */
  showsStatus = false;
  private readonly subject: string;
  private readonly columns = new Map<RecordTable, Map<string, RecordColumn | undefined>>();
  private readonly statuses = new Map<RecordTable, RecordColumn | undefined>();

  constructor(examples: readonly [ClaimedChange, ...ClaimedChange[]], all: readonly RecordTable[], guesses: Guesses) {
    const [{ tool, phrase }] = examples;
    const given = guesses.given.tools[tool];
    this.phrase = phrase;
    this.guesses = guesses;
    this.subject = nameOf(examples[0]);
    this.entry = guesses.tool(tool);
    this.sets = Object.entries(this.entry.sets);
    this.key = given?.id;
    const meaning = meaningOf(phrase);
    this.meaning =
      given?.action === undefined || given.action === "add" ? meaning : { ...meaning, action: given.action };
    const choice = chooseTables(
      this.meaning,
      examples.map((write) => this.partsOf(write)),
      all,
    );
    const stated = given?.table === undefined ? undefined : [given.table].flat();
    this.tables = stated === undefined ? choice.tables : all.filter(({ name }) => stated.includes(name));
    const keepsChoice = stated === undefined || choice.tables[0] === this.tables[0];
    if (keepsChoice) this.key ??= choice.key;
    this.action = given?.action ?? (keepsChoice ? choice.action : (meaning.action ?? "update"));
    // A table of unknown kind takes its kind from the first tool that is matched to it, which helps to match the
    // others.
    for (const { contents } of this.action === "add" ? [] : this.tables) {
      if (contents.nouns.length === 0 && KNOWN_THINGS.has(meaning.object ?? ""))
        contents.nouns.push(meaning.object ?? "");
    }
    const names = [...new Set(this.tables.map(({ name }) => name))];
    Object.assign(this.entry, { action: this.action, table: names.length > 1 ? names : (names[0] ?? null) });
    if (stated === undefined && names.length > 0) this.assume(`${DOES[this.action]} ${names.join(" or ")}`);
  }

  partsOf(write: ClaimedChange): WriteParts {
    return partsOf(write, this.key);
  }

  assume(guess: string): void {
    this.guesses.assume(this.subject, guess);
  }

  statusOf(table: RecordTable): RecordColumn | undefined {
    const known = this.statuses.get(table);
    if (known !== undefined || this.statuses.has(table)) return known;
    return this.statuses.set(table, statusColumn(table)).get(table);
  }

  columnFor(argument: string, table: RecordTable): RecordColumn | undefined {
    let known = this.columns.get(table);
    if (known === undefined) {
      known = new Map();
      this.columns.set(table, known);
    }
    const column = known.get(argument);
    if (column !== undefined || known.has(argument)) return column;
    return known.set(argument, this.findColumn(argument, table)).get(argument);
  }

  private findColumn(argument: string, table: RecordTable): RecordColumn | undefined {
    const stated = this.entry.fields[argument];
    const column = table.columns.find(({ path }) => path === stated);
    if (column !== undefined || stated === null) return column;
    const guessed = chooseColumn(argument, table, this.meaning, this.action);
    this.entry.fields[argument] ??= guessed?.path ?? null;
    if (guessed !== undefined && guessed.path !== argument) this.assume(`${argument} is ${guessed.path}`);
    return guessed;
  }
}

/**
 * The column that an argument is written to. Rules are tried from the strictest. The first that fits any column
 * decides, and it must fit exactly one.
 */
function chooseColumn(
  argument: string,
  table: RecordTable,
  meaning: ToolMeaning,
  action: Action,
): RecordColumn | undefined {
  if (coreOf(argument).length === 0) return undefined;
  const open = table.columns.filter(({ path, core }) => core.length > 0 && !table.contents.keys.includes(path));
  const rules = action === "add" ? rulesForAdding(argument, table, meaning) : rulesForSetting(argument, table, meaning);
  // The value that `set_priority` or `log_odometer` is given is the thing that the tool is named for.
  if (ANY_VALUE.test(argument))
    rules.push(({ core, isId }) => !isId && core[0] === meaning.object && !table.holds(core[0] ?? ""));
  const [column, rival] = rules.map((rule) => open.filter(rule)).find((found) => found.length > 0) ?? [];
  return rival === undefined ? column : undefined;
}

/** A refund's amount is not its payment's, so only columns that are named for the added thing will do. */
function rulesForAdding(argument: string, table: RecordTable, { verb, object = "" }: ToolMeaning): Rule[] {
  const isAction = (word: string): boolean => word === verb || sameThing(word) === sameThing(object);
  const subject = sameField(coreOf(argument).join());
  return [
    namedForAction(argument, isAction),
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
