import { idAt, rowsAt } from "../compare/locate.ts";
import { isEmpty } from "../compare/values.ts";
import type { Leaf, WriteParts } from "../extract/claimed-change.ts";
import type { Action, ToolMeaning } from "../extract/tool-meaning.ts";
import { isGone } from "../names/statuses.ts";
import { stemSet } from "../names/stems.ts";
import { coreOf, KNOWN_THINGS, ownerOfId } from "../names/vocabulary.ts";
import { type RecordTable, statusColumn } from "../records/table.ts";
import type { ToolMap } from "./audit-map.ts";
import { columnByName } from "./columns.ts";
import { carriedFrom, landed, rowWith, type Sighting } from "./evidence.ts";
import type { Example } from "./examples.ts";
import { isKeyedBy, type Link, pickersIn } from "./links.ts";
import type { Locator, Target } from "./plan.ts";

/** One tool, tried on one table. */
export interface Trial {
  readonly table: RecordTable;
  readonly phrase: string;
  readonly meaning: ToolMeaning;
  readonly examples: readonly Example[];
  readonly given: ToolMap;
  /** True if no call succeeded, so that the records cannot show what the tool does. */
  readonly isUnproven: boolean;
  readonly links: readonly Link[];
}

/** How a tool's calls would act on the table, and the rows that they would have written. */
export interface Reading extends Pick<Target, "action" | "locators" | "reference"> {
  readonly sightings: readonly Sighting[];
}

/** What answers one of these is another of its kind. */
const ANSWERABLE = stemSet("email message comment");
/** These may be told the new row's id, and those its name. Other verbs, such as `send`, are given a row that is there. */
const MAKES_WITH_ID = stemSet("create insert add register");
const MAKES_WITH_NAME = stemSet("invite enroll");

/** Decides between the things that a call can do with a table, by what the records show and else by its verb. */
export function readingOf(trial: Trial): Reading {
  const { table, meaning, examples, links } = trial;
  const link = links.find(({ inResult }) => !inResult);
  const pickers = pickersIn(table, examples, meaning).filter(({ path }) => !links.some((one) => one.path === path));
  if (link === undefined) return withoutKey(trial, pickers);
  const locators = [...links, ...pickers];
  const change = isAboutAnother(trial) ? "add" : "update";
  // Where no row says that it is cancelled, to cancel may be to delete.
  const mayDelete = isGone(meaning.status ?? "") && !statusesOf(table).some(isGone);
  if (mayDelete && wasDeleted(trial, link)) return inPlace(trial, "delete", locators);
  if (meaning.action === "update") return inPlace(trial, change, locators);
  if (meaning.action === "delete") return inPlace(trial, deletesWhole(trial, link) ? "delete" : change, locators);
  if (meaning.action === "create") {
    // The first column of a list of refunds may be the order's.
    if (table.holds(meaning.object ?? "") && !link.isOwn)
      return asNew(
        trial,
        links.filter(({ isOwn }) => isOwn),
      );
    if (isWholeRow(trial, link))
      return asNew(
        trial,
        links.filter(({ inResult }) => inResult),
      );
    if (namesNewRow(trial, link)) return asNew(trial, links);
    return hereOrElsewhere(
      trial,
      link,
      inPlace(
        trial,
        "add",
        links.filter(({ inResult }) => !inResult),
      ),
    );
  }
  const own = inPlace(trial, change, locators);
  if (own.sightings.some(({ values }) => values.length > 0)) return hereOrElsewhere(trial, link, own);
  return wasDeleted(trial, link) ? inPlace(trial, "delete", locators) : own;
}

function withoutKey(trial: Trial, pickers: readonly Locator[]): Reading {
  const { table, meaning, links, given } = trial;
  const { action, nouns, object = "" } = meaning;
  // The only row of a table needs no finding, unless the call names one by an id.
  const isSingle = table.rowCount === 1 && action !== "delete";
  const picking = pickers.filter(({ path }) => !isSingle || ownerOfId(path) !== false);
  // `refund_order` is given an order's name, and the orders are all that there is.
  const isParent = !isOfObject(trial) && nouns.some((noun) => table.holds(noun)) && picking.length > 0;
  if (action === "create" && (isParent || given.action === "add")) return inPlace(trial, "add", picking);
  if (action === "create" || (action === undefined && !isSingle)) {
    // The export may have other ids than the tool answers with.
    const hasOtherIds = trial.examples.length >= 3 && links.length > 0 && links.every(({ found }) => found === 0);
    const byValues = hasOtherIds ? asNew(trial, []) : undefined;
    return byValues !== undefined && landed(byValues.sightings, table) > 0.5 ? byValues : asNew(trial, links);
  }
  const removesPart = action === "delete" && !isOfObject(trial) && hasListFor(table, object);
  return inPlace(trial, removesPart ? "update" : (action ?? "update"), [...links, ...picking]);
}

/** An id may be the row that changes, or one that a new row is made from. The values are found in one or the other. */
function hereOrElsewhere(trial: Trial, link: Link, here: Reading): Reading {
  const { table, meaning, examples, links, given, isUnproven } = trial;
  const isStated = given.action !== undefined && given.action !== "create";
  if (isStated || !here.sightings.some(({ values }) => values.length > 0)) return here;
  const isEcho = (other: Link): boolean => examples.some(({ parts }) => idAt(parts, other) === idAt(parts, link));
  const elsewhere = asNew(
    trial,
    links.filter((other) => other.inResult && !isEcho(other)),
    link,
  );
  const arrived = isUnproven ? 0 : landed(here.sightings, table);
  const isAnswer = meaning.action === "create" && arrived === 0 && [...ANSWERABLE].some((noun) => table.holds(noun));
  return isAnswer || given.action === "create" || landed(elsewhere.sightings, table) > arrived ? elsewhere : here;
}

function inPlace({ table, examples, given }: Trial, action: Action, locators: readonly Locator[]): Reading {
  const sightings = examples.map(({ parts }) => {
    const found = rowsAt(table, locators, parts);
    const row = table.rowCount === 1 && locators.length === 0 ? table.row(0) : found?.rows[0];
    const used = locators.filter(
      ({ isKey, path }, index) => isKey || path === (found?.by?.path ?? (index === 0 && path)),
    );
    return { values: valuesIn(parts, used), row };
  });
  return { action: given.action ?? action, locators, sightings };
}

function asNew({ table, examples, isUnproven }: Trial, locators: readonly Link[], reference?: Link): Reading {
  const sightings = examples.map(({ parts }) => {
    const values = valuesIn(parts, reference ? [reference] : locators);
    const byKey = rowsAt(table, locators, parts);
    if (byKey !== undefined || isUnproven) return { values, row: byKey?.rows[0] };
    if (reference === undefined) return { values, row: rowWith(values, table, Math.min(2, values.length)) };
    const source = rowsAt(table, [reference], parts)?.rows[0];
    return { values, row: source && rowWith(values, table, 1, (row) => carriedFrom(source, row, table).length > 0) };
  });
  return { action: "create", locators, reference, sightings };
}

function valuesIn({ given }: WriteParts, locators: readonly Locator[]): Leaf[] {
  return given.filter(
    ({ path, value }) => !isEmpty(value) && !path.startsWith("(") && !locators.some((locator) => locator.path === path),
  );
}

function isOfObject({ table, meaning: { object = "" } }: Trial): boolean {
  return table.holds(object) || isKeyedBy(table, object);
}

/** `update_subscription` may be given a user's id, and changes no field of the user. */
function isAboutAnother(trial: Trial): boolean {
  const { table, meaning } = trial;
  const { object = "" } = meaning;
  return KNOWN_THINGS.has(object) && table.kind !== undefined && !isOfObject(trial) && !hasColumnFor(table, object);
}

function hasColumnFor({ columns }: RecordTable, noun: string): boolean {
  return columns.some(({ core, isId }) => core.includes(noun) && !isId);
}

function statusesOf(table: RecordTable): string[] {
  return [...table.valuesOf(statusColumn(table)?.path ?? "")];
}

function hasListFor({ columns }: RecordTable, noun: string): boolean {
  return columns.some(({ core, isList }) => isList && core.includes(noun));
}

/** `remove_tag` and `remove_item` take something out of the row that they are given. */
function deletesWhole(trial: Trial, link: Link): boolean {
  const { table, meaning, examples } = trial;
  if (namesOtherRow(trial, link)) return false;
  if (isOfObject(trial) || meaning.object === undefined) return true;
  const isOnlyId = examples.every(({ parts }) =>
    parts.ids.every(({ path, inResult }) => inResult || path === link.path),
  );
  const mayBeObject = table.kind === undefined || link.isNamed || link.noun === "";
  return link.isOwn && isOnlyId && mayBeObject && !hasColumnFor(table, meaning.object);
}

/** A call with a value for each of several columns, and no id, describes a new row. Its first value is then no key. */
function isWholeRow({ table, examples, given }: Trial, link: Link): boolean {
  const fits = ({ given: sent }: WriteParts): boolean =>
    sent.length > 1 && sent.every(({ path }) => table.columnNamed(path));
  return given.id === undefined && ownerOfId(link.path) === false && examples.every(({ parts }) => fits(parts));
}

function namesNewRow(trial: Trial, link: Link): boolean {
  const { table, meaning } = trial;
  const { verb, nouns } = meaning;
  const isMade = MAKES_WITH_ID.has(verb) || (MAKES_WITH_NAME.has(verb) && ownerOfId(link.path) === false);
  // The bare `id` that `add_comment` is given is the ticket's.
  const isOwn =
    link.isOwn && (link.noun === "" ? nouns.length < 2 : true) && (isOfObject(trial) || table.kind === undefined);
  return isMade && isOwn && !namesOtherRow(trial, link);
}

/** A tool that puts a driver on a route, or takes one off it, neither makes nor deletes the driver. */
export function namesOtherRow({ table, meaning, examples }: Trial, link: Link): boolean {
  const others = meaning.nouns.filter((noun) => noun !== meaning.object);
  const isOther = ({ path }: Leaf): boolean =>
    path !== link.path &&
    others.includes(coreOf(path).join()) &&
    !columnByName(path, { table, meaning, action: "create" });
  return examples.some(({ parts }) => parts.given.some(isOther));
}

/** Whether half of the rows that an unknown verb was given are gone, where one call alone would not show it. */
function wasDeleted({ table, examples }: Trial, link: Link): boolean {
  const isGoneNow = ({ parts }: Example): boolean => rowsAt(table, [link], parts)?.rows.length === 0;
  const gone = examples.filter(isGoneNow);
  const isSure =
    gone.length < examples.length || gone.some(({ write }) => write.reads !== undefined) || gone.length > 2;
  return table.rowCount > 0 && gone.length * 2 >= examples.length && isSure;
}
