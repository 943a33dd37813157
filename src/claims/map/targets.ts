import { textOf } from "../../core/values/index.ts";
import { idAt, preferring, rowsAt } from "../compare/locate.ts";
import { isEmpty } from "../compare/values.ts";
import { wordingOf } from "../extract/answers.ts";
import type { Leaf, WriteParts } from "../extract/claimed-change.ts";
import { type Action, meaningOf, type ToolMeaning } from "../extract/tool-meaning.ts";
import { isGone } from "../names/statuses.ts";
import { memoizeName, stemSet, stemsOf, wordsOf } from "../names/stems.ts";
import { KNOWN_THINGS, ownerOfId, sameThing } from "../names/vocabulary.ts";
import { type RecordColumn, type RecordTable, statusColumn } from "../records/table.ts";
import { dictionary, type ToolMap } from "./audit-map.ts";
import { type ColumnContext, columnByName, columnsByData } from "./columns.ts";
import { carriedFrom, countShown, rowWith, type Sighting } from "./evidence.ts";
import type { Example } from "./examples.ts";
import { impliedBy } from "./implied.ts";
import { isKeyedBy, type Link, linksTo, pickersIn } from "./links.ts";
import type { Locator, Target } from "./plan.ts";

interface Tool {
  readonly phrase: string;
  readonly meaning: ToolMeaning;
  readonly examples: readonly Example[];
  readonly given: ToolMap;
  /** True if no call succeeded, so that the records cannot show what the tool does. */
  readonly isUnproven: boolean;
}

/** How a tool's calls would act on one table, and the rows that they would have written. */
interface Reading extends Pick<Target, "action" | "locators" | "reference"> {
  readonly sightings: readonly Sighting[];
}

interface Fit {
  readonly target: Target;
  readonly score: number;
}

/** Each table is tried with this many calls. */
const TRIED = 40;
const LEAST_SCORE = 3;
/** What answers one of these is another of its kind. */
const ANSWERABLE = stemSet("email message comment");
const MAKES_WITH_ID = stemSet("create insert add register");

/** The table that a tool writes to: the one that its values, its keys and its name fit best, with that table's other parts. */
export function chooseTargets(all: readonly Example[], tables: readonly RecordTable[], given: ToolMap = {}): Target[] {
  const succeeded = preferring(all, ({ write }) => write.basis === "call");
  // A tool that answers with data uses sentences to refuse.
  const examples = varied(preferring(succeeded, ({ write }) => wordingOf(write.result, write.arguments) === undefined));
  const phrase = examples[0]?.write.phrase ?? "";
  const named = meaningOf(phrase);
  const meaning = given.action === undefined || given.action === "add" ? named : { ...named, action: given.action };
  const tool = { phrase, meaning, examples, given, isUnproven: examples[0]?.write.basis !== "call" };
  if (given.table !== undefined) {
    const stated = [given.table].flat();
    return tables.filter(({ name }) => stated.includes(name)).map((table) => fitOf(tool, table, true).target);
  }
  const fits = tables.map((table) => fitOf(tool, table, false)).sort((a, b) => b.score - a.score);
  const [best] = fits;
  if (best === undefined || best.score < LEAST_SCORE) return [];
  const parts = fits.filter(({ target }) => isPartOfSame(target.table, best.target.table, tool));
  // A part with none of the calls' rows is read in the way that the part with them is.
  const alike = { ...tool, given: { action: best.target.action, ...given } };
  return parts.map(({ target }) =>
    target.action === best.target.action ? target : fitOf(alike, target.table, true).target,
  );
}

/** The first calls, and after them one of each other form. */
function varied(examples: readonly Example[]): Example[] {
  const formOf = ({ parts }: Example): string => parts.given.map(({ path }) => path).join();
  const first = examples.slice(0, TRIED);
  const forms = new Set(first.map(formOf));
  return [...first, ...examples.filter((example) => !forms.has(formOf(example)) && forms.add(formOf(example)))];
}

function isPartOfSame(table: RecordTable, best: RecordTable, { meaning }: Tool): boolean {
  if (table === best || table.name === best.name) return true;
  // What is deleted may well be in the table of deleted things.
  if (table.kind !== best.kind || (meaning.action === "delete" && wordsOf(table.name).some(isGone))) return false;
  const hasSameFields = table.contents.fields.join() === best.contents.fields.join();
  const hasSameNouns = table.kind !== undefined && table.contents.nouns.join() === best.contents.nouns.join();
  const bare = ({ name }: RecordTable): string => name.replace(/\P{L}+/gu, "");
  const isPreferred = sharedWords(best, meaning) > sharedWords(table, meaning);
  return (
    !isPreferred &&
    (hasSameFields ? hasSameNouns || bare(table) === bare(best) : hasSameNouns && bare(table) === bare(best))
  );
}

function sharedWords({ name }: RecordTable, { verb, nouns }: ToolMeaning): number {
  return stemsOf(name).filter((word) => word === verb || nouns.includes(word)).length;
}

function fitOf(tool: Tool, table: RecordTable, isStated: boolean): Fit {
  const { phrase, meaning, given, examples } = tool;
  const links = linksFor(tool, table, isStated);
  const reading = readingOf(tool, table, links);
  const { action, locators, reference } = reading;
  const columnFor = columnsOf(tool, reading.sightings, { table, meaning, action });
  const sets = Object.entries(given.sets ?? {}).flatMap(([path, value]) =>
    table.columns.filter((column) => column.path === path).map((column) => ({ column, value })),
  );
  const isTold = (column: RecordColumn): boolean =>
    examples.every(({ parts }) => parts.given.some(({ path }) => columnFor(path) === column));
  const implied = action === "update" ? impliedBy(phrase, meaning, table) : undefined;
  const target: Target = {
    ...{ table, phrase, meaning, action, locators, reference, columnFor, sets },
    status: statusColumn(table),
    implied: implied && !isTold(implied.column) ? implied : undefined,
    labels: dictionary(),
    units: dictionary(given.units),
  };
  return { target, score: scoreOf(tool, target, links, reading.sightings) };
}

function linksFor({ examples, meaning, given }: Tool, table: RecordTable, isStated: boolean): Link[] {
  // The owner's word that this is the tool's table counts as its name would.
  const kind = table.kind ?? "";
  const links = linksTo(table, examples, isStated ? { ...meaning, nouns: [...meaning.nouns, kind] } : meaning);
  const bare = examples[0]?.parts.ids.find(({ noun }) => noun === "" || noun === meaning.object)?.path;
  const path = given.id ?? (isStated && links.length === 0 ? bare : undefined);
  if (path === undefined || links[0]?.path === path) return links;
  const facts = {
    isOwn: true,
    found: 0,
    isTelling: false,
    isNamed: true,
    mayFit: true,
    inResult: path.startsWith("result."),
  };
  const isPicker = pickersIn(table, examples, meaning).some((picker) => picker.path === path);
  const stated = links.find((link) => link.path === path) ?? {
    path,
    columns: table.contents.keys,
    isKey: true,
    ...facts,
  };
  return isPicker && !links.includes(stated) ? [] : [stated, ...links.filter((link) => link !== stated)];
}

/** Decides between the things that a call can do with a table, by what the records show and else by its verb. */
function readingOf(tool: Tool, table: RecordTable, links: readonly Link[]): Reading {
  const { meaning, examples, given } = tool;
  const { object = "", verb } = meaning;
  const sent = links.filter(({ inResult }) => !inResult);
  const answered = links.filter(({ inResult }) => inResult);
  const [link] = sent;
  const isOfObject = table.holds(object) || isKeyedBy(table, object);
  const inPlace = (action: Action, locators: readonly Locator[]): Reading => ({
    action: given.action ?? action,
    locators,
    sightings: examples.map(({ parts }) => ({
      values: valuesIn(parts, locators.length > 1 ? locators.filter(({ isKey }) => isKey) : locators),
      row: table.rowCount === 1 && locators.length === 0 ? table.row(0) : rowsAt(table, locators, parts)?.rows[0],
    })),
  });
  const asNew = (locators: readonly Link[], reference?: Link): Reading => ({
    action: "create",
    locators,
    reference,
    sightings: examples.map(({ parts }) => {
      const values = valuesIn(parts, reference ? [reference] : locators);
      const source = reference && rowsAt(table, [reference], parts)?.rows[0];
      const byKey = rowsAt(table, locators, parts);
      if (byKey !== undefined || tool.isUnproven) return { values, row: byKey?.rows[0] };
      if (reference === undefined) return { values, row: rowWith(values, table, Math.min(2, values.length)) };
      return { values, row: source && rowWith(values, table, 1, (row) => carriedFrom(source, row, table).length > 0) };
    }),
  });

  if (link === undefined) {
    const isNew = meaning.action === "create" || (meaning.action === undefined && table.rowCount !== 1);
    const pickers = table.rowCount === 1 && meaning.action !== "delete" ? [] : pickersIn(table, examples, meaning);
    // `refund_order` is given an order's name, and the orders are all that there is.
    const isParent = !isOfObject && meaning.nouns.some((noun) => table.holds(noun)) && pickers.length > 0;
    if (meaning.action === "create" && isParent) return inPlace("add", pickers);
    if (isNew && given.action !== "add") return asNew(answered);
    const locators = [
      ...answered,
      ...(table.rowCount === 1 && pickers.length === 0 ? idPickers(tool, table) : pickers),
    ];
    const removesPart = meaning.action === "delete" && !isOfObject && hasColumnFor(table, object);
    return inPlace(removesPart ? "update" : (meaning.action ?? "update"), locators);
  }
  const all = [
    ...links,
    ...pickersIn(table, examples, meaning).filter(({ path }) => !links.some((one) => one.path === path)),
  ];
  const isOther = KNOWN_THINGS.has(object) && !isOfObject && !hasColumnFor(table, object) && table.kind !== undefined;
  if (meaning.action === "update") return inPlace(isOther ? "add" : "update", all);
  if (meaning.action === "delete") {
    const isOnlyId =
      link.isOwn &&
      examples.every(({ parts }) => parts.ids.every(({ path, inResult }) => inResult || path === link.path));
    const isWhole =
      isOfObject || object === "" || (isOnlyId && (table.kind === undefined || link.isNamed || link.noun === ""));
    const isFieldOfRow = !isOfObject && hasColumnFor(table, object);
    return inPlace(isWhole && !isFieldOfRow ? "delete" : isOther ? "add" : "update", all);
  }
  if (
    meaning.action === "create" &&
    table.holds(object) &&
    (!link.isOwn || (MAKES_WITH_ID.has(verb) && link.noun !== ""))
  ) {
    return asNew(links.filter(({ isOwn }) => isOwn));
  }
  const own = inPlace(
    meaning.action === "create" || isOther ? "add" : "update",
    meaning.action === "create" ? sent : all,
  );
  if (tool.isUnproven || given.action === "add" || given.action === "update") return own;
  const made = asNew(
    answered.filter(({ path }) => !isEcho(path, link, examples)),
    link,
  );
  const here = landed(own.sightings, table);
  const elsewhere = landed(made.sightings, table);
  const hasValues = own.sightings.some(({ values }) => values.length > 0);
  if (meaning.action === undefined && !hasValues)
    return wasDeleted(link, examples, table) ? inPlace("delete", all) : own;
  const isAnswer = meaning.action === "create" && here === 0 && [...ANSWERABLE].some((noun) => table.holds(noun));
  if (hasValues && (elsewhere > here || isAnswer)) return made;
  const givesId = meaning.action === "create" && link.isOwn && MAKES_WITH_ID.has(verb) && meaning.nouns.length < 2;
  return (givesId && (table.holds(object) || table.kind === undefined)) || given.action === "create"
    ? asNew(links)
    : own;
}

/** The only row of a table needs no finding, unless the call names another. */
function idPickers({ examples, meaning }: Tool, table: RecordTable): Locator[] {
  const ids = new Set(examples.flatMap(({ parts }) => parts.ids.map(({ path }) => path)));
  return pickersIn(table, examples, meaning).filter(({ path }) => ids.has(path));
}

function hasColumnFor({ columns }: RecordTable, noun: string): boolean {
  return columns.some(({ core, isId }) => core.includes(noun) && !isId);
}

function isEcho(path: string, link: Link, examples: readonly Example[]): boolean {
  return examples.some(({ parts }) => idAt(parts, { ...link, path, noun: undefined }) === idAt(parts, link));
}

/** Whether half of the rows that an unknown verb was given are gone, where one call alone would not show it. */
function wasDeleted(link: Link, examples: readonly Example[], table: RecordTable): boolean {
  const isGoneNow = ({ parts }: Example): boolean => rowsAt(table, [link], parts)?.rows.length === 0;
  const gone = examples.filter(isGoneNow);
  const isSure =
    gone.length < examples.length || gone.some(({ write }) => write.reads !== undefined) || gone.length > 2;
  return table.rowCount > 0 && gone.length * 2 >= examples.length && isSure;
}

function valuesIn({ given }: WriteParts, locators: readonly Locator[]): Leaf[] {
  return given.filter(
    ({ path, value }) => !isEmpty(value) && !path.startsWith("(") && !locators.some((locator) => locator.path === path),
  );
}

/** From 0 to 1: how much of what the calls sent, other than ids and switches, is in their rows. */
function landed(sightings: readonly Sighting[], table: RecordTable): number {
  const shares = sightings.map(({ values, row }) => {
    const telling = values.filter(({ path, value }) => typeof value !== "boolean" && ownerOfId(path) === false);
    return countShown({ values: telling, row }, table) / Math.max(1, telling.length);
  });
  return shares.reduce((sum, share) => sum + share, 0) / Math.max(1, shares.length);
}

/** A pure function of the argument's path, since a later call may bring an argument that no example had. */
function columnsOf(tool: Tool, sightings: readonly Sighting[], context: ColumnContext): Target["columnFor"] {
  const { table } = context;
  const stated = dictionary(tool.given.fields);
  const found = tool.isUnproven ? new Map<string, RecordColumn>() : columnsByData(sightings, context);
  const leaves = sightings.flatMap(({ values }) => values);
  if (
    !tool.isUnproven &&
    context.action === "update" &&
    !leaves.some(({ path }) => found.has(path) || columnByName(path, context))
  ) {
    // Where no write arrived, a label may still be one that other rows have in only one column.
    for (const { path, value } of leaves) {
      const [field, rival] = /^\D+$/.test(textOf(value)) ? table.fieldsWith(textOf(value)) : [];
      const column = table.columns.find((one) => one.path === field && !table.contents.keys.includes(field));
      if (column !== undefined && rival === undefined && !/@/.test(textOf(value))) found.set(path, column);
    }
  }
  return memoizeName((argument) => {
    if (stated[argument] === null) return undefined;
    const column = table.columns.find(({ path }) => path === stated[argument]);
    return column ?? found.get(argument) ?? columnByName(argument, context);
  });
}

/** Values that arrived count most, then keys, then names. Below `LEAST_SCORE` the table is not the tool's. */
function scoreOf(tool: Tool, target: Target, links: readonly Link[], sightings: readonly Sighting[]): number {
  const { table, action, meaning, locators, columnFor } = target;
  const { object = "", nouns } = meaning;
  const link = links.find(({ mayFit }) => mayFit);
  const paths = [...new Set(sightings.flatMap(({ values }) => values.map(({ path }) => path)))];
  const placed = paths.filter((path) => columnFor(path) !== undefined);
  // An id that only says which row is meant is in many tables.
  const isValue = (path: string): boolean => action === "create" || ownerOfId(path) === false;
  const share = placed.filter(isValue).length / Math.max(1, paths.filter(isValue).length);
  const arrived = tool.isUnproven ? 0 : landed(sightings, table);
  const namesOwnId = tool.examples.some(({ parts }) =>
    parts.ids.some(({ noun, isGuess }) => !isGuess && (noun === "" || sameThing(noun) === sameThing(object))),
  );
  const isSynonym =
    table.holds(object) && (!namesOwnId || links.some(({ found, isTelling }) => found > 0 || isTelling));
  const isNamedElse =
    (meaning.action === undefined || (action === "add" && link === undefined)) &&
    nouns.some((noun) => noun === table.kind);
  const name = table.kind === object ? 5 : isSynonym || isNamedElse || (link?.isOwn && link.isNamed) ? 4 : 0;
  const isFoundByName = link !== undefined && (link.isNamed || link.isTelling || table.kind !== undefined);
  const isLinked = isFoundByName || (link !== undefined && (placed.length > 0 || paths.length === 0 || arrived > 0));
  const isBareSynonym = table.kind !== object && table.holds(object) && name === 0;
  const key = isLinked && !isBareSynonym ? 3 + (link?.found ?? 0) + (link?.isTelling && link.isOwn ? 2 : 0) : 0;

  if (tool.examples.every(({ write }) => write.mayRead) && tool.given.action === undefined) {
    const needed = locators.some(({ isKey }) => isKey) ? (action === "create" ? 4 : 1) : 3;
    if (arrived < 0.5 || placed.length < needed) return 0;
  }
  if (name + key === 0) {
    const isOtherKind = KNOWN_THINGS.has(object) && table.kind !== undefined;
    const isByNames = placed.length >= 3 && share > 0.7 && !isOtherKind && tool.examples.length < 5;
    const isByData = arrived >= 0.25 && placed.length + locators.length >= 2;
    const isOnlyRow = table.rowCount === 1 && action === "update" && placed.length > 0 && share >= 0.5 && !namesOwnId;
    const isPicked =
      action !== "create" && !isOtherKind && locators.some(({ path }) => table.columnNamed(path)) && share === 1;
    if (tool.isUnproven || !(isByNames || isByData || isOnlyRow || isPicked)) return 0;
  }
  const answered = Object.keys(tool.examples[0]?.parts.echo ?? {});
  const echoed = answered.filter((field) => columnByName(field, { table, meaning, action: "update" })).length;
  const lost = action !== "create" && link === undefined && locators.every(({ isKey }) => isKey) ? 3 : 0;
  const refersToOthers = paths.some((path) => ownerOfId(path) !== false && table.columnNamed(path) !== undefined);
  const score =
    Math.max(LEAST_SCORE, name + key) +
    4 * arrived +
    2 * share +
    (target.implied === undefined ? 0 : 2) +
    echoed / Math.max(1, answered.length) +
    sharedWords(table, meaning) +
    (refersToOthers ? 0.5 : 0) -
    table.contents.nouns.filter((noun) => !nouns.includes(noun)).length / 10 -
    lost;
  return Math.max(LEAST_SCORE, score);
}
