import { sendsText } from "../compare/write-check.ts";
import { startAlike, stemSet, stemsOf } from "../names/stems.ts";
import { coreOf, KNOWN_THINGS, ownerOfId, sameThing } from "../names/vocabulary.ts";
import type { RecordTable } from "../records/table.ts";
import { columnByName } from "./columns.ts";
import { landed, type Sighting } from "./evidence.ts";
import { mayOnlyRead } from "./examples.ts";
import type { Target } from "./plan.ts";
import { namesOtherRow, type Trial } from "./readings.ts";

/** What speaks for a table being a tool's. */
interface Signs {
  /** The share of the calls' values that are in their rows. */
  readonly arrived: number;
  /** How many arguments have a column, and their share among those that are values. */
  readonly placed: number;
  readonly share: number;
  readonly hasValues: boolean;
  /** Points for its key, for its name, and for having a column of the very name of each argument. */
  readonly key: number;
  readonly name: number;
  readonly form: number;
}

const TAKES_UP = stemSet("book reserve purchase");

/** How well a table fits a tool, or undefined if it is not the tool's at all. Values count most, then keys, then names. */
export function scoreOf(trial: Trial, target: Target, sightings: readonly Sighting[]): number | undefined {
  const { table, meaning, examples, links } = trial;
  const { action, locators, implied } = target;
  const paths = [...new Set(sightings.flatMap(({ values }) => values.map(({ path }) => path)))];
  const signs = signsOf(trial, target, paths, sightings);
  if (!isPossible(trial, target, signs)) return undefined;
  const answered = Object.keys(examples[0]?.parts.echo ?? {});
  const echoed = answered.filter((field) => columnByName(field, { table, meaning, action: "update" }));
  const findsRow = action === "create" || links.some(({ mayFit }) => mayFit) || locators.some(({ isKey }) => !isKey);
  const refersToOthers = paths.some((path) => ownerOfId(path) !== false && table.columnNamed(path) !== undefined);
  return (
    Math.max(signs.name + signs.key, signs.form) +
    4 * signs.arrived +
    (signs.hasValues ? 4 * signs.share : 2) +
    (implied === undefined ? 0 : 2) +
    (findsRow ? 0 : -4) +
    echoed.length / Math.max(1, answered.length) +
    sharedWords(table, trial) +
    (refersToOthers ? 0.5 : 0) -
    table.contents.nouns.filter((noun) => !meaning.nouns.includes(noun)).length / 10
  );
}

function signsOf(trial: Trial, target: Target, paths: readonly string[], sightings: readonly Sighting[]): Signs {
  const { table, examples, links, isUnproven } = trial;
  // An id that only says which row is meant is in many tables, unlike one that the tool is named for listing.
  const isListed = (path: string): boolean =>
    Boolean(target.columnFor(path)?.isList) && coreOf(path).join() === trial.meaning.object;
  const values = paths.filter((path) => target.action === "create" || ownerOfId(path) === false || isListed(path));
  const placed = paths.filter((path) => target.columnFor(path) !== undefined);
  const share = values.filter((path) => placed.includes(path)).length / Math.max(1, values.length);
  const arrived = isUnproven ? 0 : landed(sightings, table);
  const name = namePoints(trial, target);
  const link = links.find(({ mayFit }) => mayFit);
  // A small number is a key of nearly every table, so in one of unknown kind something else must fit too.
  const isChance =
    !link?.isNamed && !link?.isTelling && table.kind === undefined && paths.length > 0 && placed.length === 0;
  const isBareSynonym = name === 0 && table.holds(trial.meaning.object ?? "");
  const key =
    link === undefined || isChance || isBareSynonym ? 0 : 3 + link.found + (link.isTelling && link.isOwn ? 2 : 0);
  const sent = new Set(examples.flatMap(({ parts }) => parts.given.map(({ path }) => path)));
  const hasForm = !isUnproven && sent.size > 1 && [...sent].every((path) => table.columnNamed(path) !== undefined);
  const form =
    hasForm && (sent.size > 2 || sharedWords(table, trial) > 0 || sent.size === table.columns.length) ? 8 : 0;
  return { arrived, placed: placed.length, share, hasValues: values.length > 0, key, name, form };
}

function namePoints(trial: Trial, { action }: Target): number {
  const { table, meaning, links } = trial;
  const { object = "", nouns, verb } = meaning;
  // To reserve makes a reservation, and to book a booking.
  const isMadeByVerb =
    action === "create" &&
    verb.length > 2 &&
    !KNOWN_THINGS.has(object) &&
    startAlike(verb, stemsOf(table.name).at(-1) ?? "");
  const [link] = links;
  if (link !== undefined && !link.inResult && namesOtherRow(trial, link)) return 0;
  if (table.kind === object || isMadeByVerb) return 5;
  const isSynonym = table.holds(object) && (!namesOwnId(trial) || links.some((one) => one.found > 0 || one.isTelling));
  const isAnyNoun = meaning.action === undefined || (action === "add" && link === undefined);
  return isSynonym || (isAnyNoun && nouns.includes(table.kind ?? "")) || (link?.isOwn && link.isNamed) ? 4 : 0;
}

/** With neither name nor key, the columns must speak for the table, and more clearly if it is known for another thing. */
function isPossible(trial: Trial, { action, locators }: Target, signs: Signs): boolean {
  const { table, meaning, examples, given, isUnproven } = trial;
  const { arrived, placed, share, key, name, form } = signs;
  if (mayOnlyRead(examples) && given.action === undefined) {
    // A look-up also sends values that are in a row, but few, and it answers with that row's id.
    const needed = locators.some(({ isKey }) => isKey) ? (action === "create" ? 4 : 1) : 3;
    if (arrived < 0.5 || placed < needed) return false;
  }
  // The flights that can be booked are not the bookings, and have no column for the passenger.
  const isOnOffer = action === "create" && TAKES_UP.has(meaning.verb) && locators.length === 0 && share < 1;
  if (isOnOffer && table.holds(meaning.object ?? "") && !KNOWN_THINGS.has(meaning.object ?? "")) return false;
  if (name + key > 0 || isUnproven) return name + key > 0;
  // A name and an address are in the list of people, whatever the tool does with them.
  const mayOnlyName =
    action === "create" && placed < 3 && form === 0 && !examples.some(({ parts }) => sendsText(parts));
  if (mayOnlyName) return false;
  if (arrived >= 0.25 && placed + locators.length >= 2) return true;
  if (table.rowCount === 1 && action === "update" && share >= 0.5 && !namesOwnId(trial)) return true;
  const isOtherKind = KNOWN_THINGS.has(meaning.object ?? "") && table.kind !== undefined;
  if (isOtherKind) return form > 0 && sharedWords(table, trial) > 0;
  const isPicked = action !== "create" && share === 1 && locators.some(({ path }) => table.columnNamed(path));
  return isPicked || ((form > 0 || (placed >= 3 && share > 0.7)) && examples.length < 5);
}

function namesOwnId({ examples, meaning, table }: Trial): boolean {
  return examples.some(({ parts }) =>
    parts.ids.some(({ noun, isGuess, path }) => {
      const isOwn = noun === "" || sameThing(noun) === sameThing(meaning.object ?? "");
      return isOwn && !isGuess && (ownerOfId(path) !== false || table.columnNamed(path) === undefined);
    }),
  );
}

export function sharedWords({ name }: RecordTable, { meaning }: Pick<Trial, "meaning">): number {
  return stemsOf(name).filter((word) => word === meaning.verb || meaning.nouns.includes(word)).length;
}
