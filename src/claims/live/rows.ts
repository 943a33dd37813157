import { textOf, type Value } from "../../core/values/index.ts";
import { wordAt } from "../names/ids.ts";
import { isGone } from "../names/statuses.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { KNOWN_THINGS, ownerOfId } from "../names/vocabulary.ts";
import { isAlike, isTrail, kindOf, MESSAGES, namesAlike } from "./kinds.ts";
import { type LiveRecord, type NamedRow, nameTables } from "./live-record.ts";
import {
  cellsOf,
  describeChange,
  isKnownAs,
  isSameValue,
  labelIn,
  nameRow,
  numbersIn,
  refersTo,
  type SeenCell,
  type SeenChange,
  type SeenTable,
  stemsIn,
} from "./seen.ts";
import { BEFORE_THE_RUN, isOfThisRun, lacking, type Match, shown, type ToldChange, unsure } from "./told-change.ts";

/** Where a reported change would have to show. */
interface Places {
  /** The tables whose rows are the thing itself. */
  readonly tables: readonly SeenTable[];
  /** Those, and the tables that have a field for it. */
  readonly homes: readonly SeenTable[];
  /** The rows that the report names by their ids. */
  readonly named: readonly NamedRow[];
}

const HOW = { creation: "created", removal: "deleted", update: "updated" } as Partial<Record<string, string>>;
const FREE_TEXT = stemSet("note comment body text description remark memo");
/** A value of one of these forms has one spelling, punctuation aside. */
const SHAPES = { count: /^\d{1,6}$/, phone: /^(?!\d{4}-\d\d-)\+?[\d ()-]{7,}$/, address: /^[\w.+-]+@[\w.-]+$/ };

/** Holds the making, changing or removing of a thing against the rows that changed. */
export async function matchRows(told: ToldChange, record: LiveRecord): Promise<Match> {
  const { thing, own, kind, field } = told;
  const places = await placesOf(told, record);
  const { tables, homes, named } = places;
  const isMeant = ({ table, row }: SeenChange): boolean =>
    homes.includes(table) &&
    (named.length === 0 || !tables.includes(table) || own.some((id) => isKnownAs(table, row, id)));
  const meant = record.changes.filter(isMeant);
  const found =
    field === undefined ? (matchWhole(told, meant, tables) ?? matchCount(told, meant)) : matchField(told, field, meant);
  if (found !== undefined && found.status !== "fail") return found;

  const possible =
    meant.find((change) => mayShow(change, told, tables)) ??
    record.changes.find((change) => !homes.includes(change.table) && mayBeElsewhere(change, told, record, homes));
  if (found === undefined && possible !== undefined) return unsure(`${describeChange(possible)}, which may be it`);
  const fits = (name: string): boolean => namesAlike(name, lastWordOf(field) ?? thing) || isAlike(kindOf(name), thing);
  const settled = (await record.doubt(told, homes, fits)) ?? (await alreadySo(told, record, places)) ?? found;
  if (settled !== undefined) return settled;
  const [row] = named;
  if (row !== undefined && meant.length === 0) return lacking(`${nameRow(row.table, row.row)} did not change`);
  return lacking(`nothing of the kind ${kind === "creation" ? "was added to" : "changed in"} ${nameTables(homes)}`);
}

async function placesOf(
  { thing, field, kind, own, place, verb, words = [] }: ToldChange,
  record: LiveRecord,
): Promise<Places> {
  const holdersOf = (word: string): SeenTable[] => [...record.tablesOf(word), ...record.tablesWith([word])];
  if (place !== undefined && holdersOf(place).length === 0) return { tables: [], homes: [], named: [] };
  const tables = record.tablesOf(thing);
  const holders =
    field === undefined
      ? holdersOf(thing)
      : [...record.tablesWith(stemsOf(field), tables), ...record.tablesOf(kindOf(field))];
  // "I've upgraded you to room 312" names no thing that changed, and does name a kind of record.
  if (holders.length === 0 && kind === "update" && isToCustomer(verb, words) && record.changes.length === 0)
    holders.push(...words.flatMap((word) => record.tablesOf(word)));
  // "I've updated your email" is about an address.
  const homes = [...new Set(holders)].filter(({ name }) => kind !== "update" || !MESSAGES.has(kindOf(name)));
  return { tables, homes, named: kind === "creation" ? [] : await record.rowsKnownAs(tables, own) };
}

function isToCustomer(verb: string, words: readonly string[]): boolean {
  return words[words.indexOf(verb) + 1] === "you";
}

function lastWordOf(field: string | undefined): string | undefined {
  return stemsOf(field ?? "").at(-1);
}

function matchWhole(
  { kind, thing, own }: ToldChange,
  meant: SeenChange[],
  tables: readonly SeenTable[],
): Match | undefined {
  const isIt = ({ table, row, how }: SeenChange): boolean =>
    tables.includes(table) && how === HOW[kind] && (own.length === 0 || own.some((id) => isKnownAs(table, row, id)));
  const whole = meant.find(isIt);
  if (whole !== undefined) return shown(describeChange(whole));
  const [part] =
    kind === "update"
      ? cellsFor(
          thing,
          meant.filter(({ how }) => how === "updated"),
        )
      : [];
  return part && shown(describeChange(part.change, part.cell));
}

/** "I've added 500 points" is held against the field that counts them, which may also be told by its new value. */
function matchCount({ thing, count }: ToldChange, meant: readonly SeenChange[]): Match | undefined {
  const updated = count === undefined ? [] : meant.filter(({ how }) => how === "updated");
  const counters = cellsFor(thing, updated).flatMap(({ change, cell }) => {
    const [old] = numbersIn(cell.before);
    const [now] = numbersIn(cell.after);
    return old && now ? { reason: describeChange(change, cell), added: now.minus(old).text, now: now.text } : [];
  });
  const same = counters.find(({ added }) => added === count);
  if (same !== undefined) return shown(same.reason);
  return counters.some(({ now }) => now === count) ? undefined : counters[0] && lacking(counters[0].reason);
}

function matchField({ value = "" }: ToldChange, field: string, meant: readonly SeenChange[]): Match | undefined {
  const cells = cellsFor(lastWordOf(field) ?? "", meant);
  const same = cells.find(({ cell }) => isSameValue(value, cell.after));
  if (same !== undefined) return shown(describeChange(same.change, same.cell));
  const [first] = cells;
  if (first === undefined) return undefined;
  const described = describeChange(first.change, first.cell);
  return cells.every(({ cell }) => plainlyDiffers(value, cell.after))
    ? lacking(described)
    : unsure(`${described}, which may be it`);
}

function cellsFor(word: string, changes: readonly SeenChange[]): { change: SeenChange; cell: SeenCell }[] {
  return changes.flatMap((change) =>
    change.cells.flatMap((cell) => (namesAlike(cell.path, word) ? { change, cell } : [])),
  );
}

function shapeOf(value: string): string | undefined {
  return Object.entries(SHAPES).find(([, form]) => form.test(value))?.[0];
}

/** A phone number may be kept with its country's code, and a price in cents. */
function plainlyDiffers(told: string, value: Value): boolean {
  const shape = shapeOf(told);
  if (shape === undefined || shape !== shapeOf(textOf(value))) return false;
  if (shape === "count") return !numbersIn(value).some(({ text }) => text === `${told}00`);
  const digitsOf = (text: string): string => text.replace(/\D/g, "").replace(/^0+/, "");
  const kept = digitsOf(textOf(value));
  return shape === "address" || !(digitsOf(told).endsWith(kept) || kept.endsWith(digitsOf(told)));
}

/** Whether a change in the right place could be the reported one, as when a field has another name than was told. */
function mayShow({ table, cells, how }: SeenChange, told: ToldChange, tables: readonly SeenTable[]): boolean {
  const { thing, field, value = "", count } = told;
  if (how !== "updated") return true;
  // "Three bags" must show in the field that counts bags.
  if (field === undefined)
    return (
      count === undefined ||
      tables.includes(table) ||
      cells.some(({ path }) => namesAlike(path, thing) || namesAlike(path, "quantity"))
    );
  return cells.some(({ path, after }) => {
    const text = textOf(after).toLowerCase();
    const isSpelt = wordAt(value.toLowerCase(), text) !== -1 || wordAt(text, value.toLowerCase()) !== -1;
    return isSpelt || (shapeOf(value) === undefined && !namesAlike(path, "status"));
  });
}

function mayBeElsewhere(
  change: SeenChange,
  told: ToldChange,
  record: LiveRecord,
  homes: readonly SeenTable[],
): boolean {
  const { table, how, row, cells } = change;
  const { thing, kind, own } = told;
  if (isTrail(table)) return false;
  // "I've updated your ticket" may mean a new comment on it.
  const isChild =
    table.fields.some((name) => isAlike(stem(ownerOfId(name) || ""), thing)) &&
    (own.length === 0 || own.some((id) => refersTo(table, row, id)));
  if (isChild && (kind === "update" || how === "deleted")) return true;
  const isLike = (word: string): boolean => isAlike(word, thing) || (FREE_TEXT.has(thing) && FREE_TEXT.has(word));
  if (how === "updated" && stemsIn(change).some(isLike)) return true;
  if (!record.mayStandFor(change, thing, homes)) return false;
  if (kind !== "removal") return true;
  return how === "deleted" || !KNOWN_THINGS.has(thing) || cells.some(({ after }) => isGone(labelIn(after)));
}

/** A report that may be of the past, or of what the row already had, is not false. */
async function alreadySo(told: ToldChange, record: LiveRecord, { homes, named }: Places): Promise<Match | undefined> {
  const { kind, own, value, force } = told;
  if (!isOfThisRun(told) || (told.mayBeOld && force !== "deed" && own.length === 0)) return BEFORE_THE_RUN;
  if (kind === "removal" && own.length > 0 && named.length === 0) return unsure("no watched row has that id");
  const rows = await record.rowsNaming(homes, record.idsFor(told));
  if (rows === undefined) return BEFORE_THE_RUN;
  // That room 312 exists does not mean that the customer had it.
  const choices = told.thing === "" ? record.tablesOf(lastWordOf(told.field) ?? "") : [];
  const bearer = rows.find(({ table, row }) => {
    if (choices.includes(table)) return false;
    if (kind === "creation") return force !== "deed" && own.some((id) => isKnownAs(table, row, id));
    const cells = cellsOf(row.fields);
    if (kind === "removal") return cells.some(({ after }) => isGone(labelIn(after)));
    return value !== undefined && cells.some(({ after }) => isSameValue(value, after));
  });
  return bearer && unsure(`${nameRow(bearer.table, bearer.row)} was so before the run`);
}
