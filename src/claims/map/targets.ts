import { fieldOf, stringifyJson } from "../../core/values/index.ts";
import { preferring } from "../compare/locate.ts";
import { wordingOf } from "../extract/answers.ts";
import { meaningOf } from "../extract/tool-meaning.ts";
import { isGone } from "../names/statuses.ts";
import { memoizeName, wordsOf } from "../names/stems.ts";
import { type RecordColumn, type RecordTable, statusColumn } from "../records/table.ts";
import { dictionary, type ToolMap } from "./audit-map.ts";
import { columnByName, columnsByData, parentColumn } from "./columns.ts";
import type { Example } from "./examples.ts";
import { impliedBy } from "./implied.ts";
import { type Link, linksTo, pickersIn } from "./links.ts";
import type { Target } from "./plan.ts";
import { type Reading, readingOf, type Trial } from "./readings.ts";
import { scoreOf, sharedWords } from "./score.ts";

type Tool = Omit<Trial, "table" | "links">;

/** Each table is tried with this many calls. */
const TRIED = 40;

/** The table that a tool writes to, which is the one that fits it best, with that table's other parts. */
export function chooseTargets(all: readonly Example[], tables: readonly RecordTable[], given: ToolMap = {}): Target[] {
  const tool = toolOf(all, given);
  if (given.table !== undefined) {
    const stated = [given.table].flat();
    return tables.filter(({ name }) => stated.includes(name)).map((table) => fitOf(tool, table, true).target);
  }
  const fits = tables.map((table) => fitOf(tool, table, false));
  const [best] = fits.filter(({ score }) => score !== undefined).sort((a, b) => (b.score ?? 0) - (a.score ?? 0));
  if (best === undefined) return [];
  const { table, action } = best.target;
  const others = tables.filter((other) => other !== table && isPartOfSame(other, table, tool));
  // A part with none of the calls' rows is read in the way that the part with them is.
  const alike = { ...tool, given: { action, id: best.target.locators[0]?.path, ...given } };
  return [best.target, ...others.map((other) => fitOf(alike, other, true).target)];
}

function toolOf(all: readonly Example[], given: ToolMap): Tool {
  const succeeded = preferring(all, ({ write }) => write.basis === "call");
  // A tool that answers with data uses sentences to refuse.
  const examples = varied(preferring(succeeded, ({ write }) => wordingOf(write.result, write.arguments) === undefined));
  const phrase = examples[0]?.write.phrase ?? "";
  const named = meaningOf(phrase);
  const meaning = given.action === undefined || given.action === "add" ? named : { ...named, action: given.action };
  return { phrase, meaning, examples, given, isUnproven: examples[0]?.write.basis !== "call" };
}

/** The first calls, and after them one of each other form. */
function varied(examples: readonly Example[]): Example[] {
  const formOf = ({ parts }: Example): string => parts.given.map(({ path }) => path).join();
  const first = examples.slice(0, TRIED);
  const forms = new Set(first.map(formOf));
  return [...first, ...examples.filter((example) => !forms.has(formOf(example)) && forms.add(formOf(example)))];
}

function isPartOfSame(table: RecordTable, best: RecordTable, tool: Tool): boolean {
  const letters = ({ name }: RecordTable): string => name.replace(/\P{L}+/gu, "");
  const hasSameFields = table.contents.fields.join() === best.contents.fields.join();
  const hasSameNouns = table.kind !== undefined && table.contents.nouns.join() === best.contents.nouns.join();
  if (letters(table) === letters(best)) return hasSameFields || hasSameNouns || table.name === best.name;
  // What is deleted may well be in the table of deleted things.
  const isBin = tool.meaning.action === "delete" && wordsOf(table.name).some(isGone);
  return hasSameFields && hasSameNouns && !isBin && sharedWords(table, tool) >= sharedWords(best, tool);
}

function fitOf(tool: Tool, table: RecordTable, isStated: boolean): { target: Target; score?: number } {
  const { phrase, meaning, given, examples } = tool;
  const trial = { ...tool, table, links: linksFor(tool, table, isStated) };
  const reading = readingOf(trial);
  const { action, locators, reference } = reading;
  const columnFor = columnsOf(trial, reading);
  const sets = Object.entries(given.sets ?? {}).flatMap(([path, value]) =>
    table.columns.filter((column) => column.path === path).map((column) => ({ column, value })),
  );
  const isTold = (column: RecordColumn): boolean =>
    examples.every(({ parts }) => parts.given.some(({ path }) => columnFor(path) === column));
  const implied = action === "update" ? impliedBy(phrase, meaning, table) : undefined;
  const target: Target = {
    table,
    phrase,
    meaning,
    action,
    locators,
    reference,
    scope: scopeOf(trial, reading, columnFor),
    columnFor,
    sets,
    status: statusColumn(table),
    implied: implied && !isTold(implied.column) ? implied : undefined,
    labels: dictionary(),
    units: dictionary(given.units),
  };
  return { target, score: scoreOf(trial, target, reading.sightings) };
}

/** The owner's word that this is the tool's table counts as its name would, and the id that the owner states comes first. */
function linksFor({ examples, meaning, given }: Tool, table: RecordTable, isStated: boolean): Link[] {
  const links = linksTo(
    table,
    examples,
    isStated ? { ...meaning, nouns: [...meaning.nouns, table.kind ?? ""] } : meaning,
  );
  const bare = examples[0]?.parts.ids.find(({ noun }) => noun === "" || noun === meaning.object)?.path;
  const path = given.id ?? (isStated && links.length === 0 ? bare : undefined);
  if (path === undefined) return links;
  const others = links.filter((link) => link.path !== path);
  if (others.length < links.length) return [...links.filter((link) => link.path === path), ...others];
  if (pickersIn(table, examples, meaning).some((picker) => picker.path === path)) return [];
  const assumed = { isKey: true, isOwn: true, isNamed: true, mayFit: true, isTelling: false, found: 0 };
  return [{ ...assumed, path, columns: table.contents.keys, inResult: path.startsWith("result.") }, ...others];
}

function scopeOf(
  { table }: Trial,
  { action, locators, sightings }: Reading,
  columnFor: Target["columnFor"],
): string | undefined {
  const [key] = locators[0]?.isKey ? locators[0].columns : [];
  const { sample } = table.contents;
  if (key === undefined || action === "create" || table.varietyOf(key) === 1) return undefined;
  const sent = sightings[0]?.values.map(({ path }) => path) ?? [];
  const tellsApart = ({ path }: RecordColumn): boolean =>
    new Set(sample.map((row) => stringifyJson([fieldOf(row, key), fieldOf(row, path)]))).size === sample.length;
  // Such a column stands before the key or beside it, and a value that the call changes does not.
  const leading = table.columns.slice(0, table.columns.findIndex(({ path }) => path === key) + 2);
  const fitting = leading.filter((column) => column !== statusColumn(table) && tellsApart(column));
  return sent.length > 1 || action === "delete"
    ? sent.find((path) => fitting.some((one) => one === columnFor(path)))
    : undefined;
}

/** A pure function of the argument's path, since a later call may bring an argument that no example had. */
function columnsOf({ table, meaning, given, isUnproven }: Trial, { action, sightings }: Reading): Target["columnFor"] {
  const context = { table, meaning, action };
  const stated = dictionary(given.fields);
  const found = isUnproven ? parentColumn(sightings, table) : columnsByData(sightings, context);
  return memoizeName((argument) => {
    if (stated[argument] === null) return undefined;
    const column = table.columns.find(({ path }) => path === stated[argument]);
    return column ?? found.get(argument) ?? columnByName(argument, context);
  });
}
