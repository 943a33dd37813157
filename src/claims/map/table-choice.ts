import type { WriteId, WriteParts } from "../extract/claimed-change.ts";
import type { Action, ToolMeaning } from "../extract/tool-meaning.ts";
import { idShape, isDistinctive } from "../names/ids.ts";
import { wordsOf } from "../names/stems.ts";
import { coreOf, KNOWN_THINGS, sameThing, subjectOf } from "../names/vocabulary.ts";
import type { RecordTable } from "../records/table.ts";

interface Choice {
  /** Several where an export comes in parts. */
  readonly tables: readonly RecordTable[];
  readonly action: Action;
  /** The argument that turned out to hold the key, though its name does not say so. */
  readonly key?: string;
}

interface Tool extends Required<Omit<ToolMeaning, "status">> {
  readonly examples: readonly WriteParts[];
  readonly ids: readonly WriteId[];
  /** The ids of the thing that it is named for. */
  readonly own: readonly WriteId[];
}

/** The table that a tool writes to, by the first rule that finds one. */
export function chooseTables(
  meaning: ToolMeaning,
  examples: readonly WriteParts[],
  all: readonly RecordTable[],
): Choice {
  const { object = "", action = "update" } = meaning;
  const ids = examples.flatMap((parts) => parts.ids).filter(({ isGuess }) => !isGuess);
  const isOwn = ({ noun, inResult }: WriteId): boolean =>
    (noun === "" || sameThing(noun) === sameThing(object)) && (action !== "create" || inResult);
  const tool: Tool = { ...meaning, object, action, examples, ids, own: ids.filter(isOwn) };
  // `update_order_items` is given an order and changes that, though there may be a table of items.
  // `remove_item` is given a product's code, and does not delete the product.
  const lacksOwn = tool.own.length === 0 || (action === "delete" && !all.some((table) => table.holds(object)));
  const changesPart = action !== "create" && lacksOwn && !KNOWN_THINGS.has(object);
  const found = byLeadingId(tool, all);
  for (const rule of [...(changesPart ? [byParent] : []), byName, bySynonym, byIds, byParent, byFoundIds, byPrefix]) {
    const choice = rule(tool, all);
    if (choice === undefined || choice.tables.length === 0) continue;
    return found?.tables.some((table) => choice.tables.includes(table)) ? { ...choice, key: found.key } : choice;
  }
  return found ?? { tables: [], action };
}

/**
 * The only table whose keys include at least half of the tool's first arguments. If those are small numbers, the
 * table's name must fit too.
 */
function byLeadingId(tool: Tool, all: readonly RecordTable[]): Choice | undefined {
  const { examples, nouns } = tool;
  const leading = examples.flatMap(({ ids }) => ids.find(({ inResult }) => !inResult) ?? []);
  const [first] = leading;
  if (first === undefined) return undefined;
  const [table, rival] = all.filter((candidate) => {
    const found = leading.filter(({ id, path }) => path === first.path && candidate.hasKey(id));
    if (found.length * 2 < examples.length) return false;
    if (!first.isGuess && KNOWN_THINGS.has(first.noun) && !isDistinctive(first.id)) return false;
    const initials = wordsOf(candidate.name).reduce((letters, word) => letters + word.charAt(0), "");
    const isField = candidate.columnNamed(first.path) !== undefined && !candidate.isKey(first.path);
    const isNamed =
      first.word === initials || (tool.action !== "create" && nouns.some((noun) => candidate.holds(noun)));
    return !isField && (isDistinctive(first.id) || isNamed);
  });
  if (table === undefined || rival !== undefined) return undefined;
  return { tables: [table], action: actionOn(table, tool), key: first.path };
}

/** Of `ticket_comments` and `order_comments`, the one that has most in common with the tool's name. */
function byName({ object, nouns, action }: Tool, all: readonly RecordTable[]): Choice {
  const named = all.filter((table) => table.kind === object);
  const score = ({ contents }: RecordTable): number =>
    contents.nouns.reduce((sum, noun) => sum + (nouns.includes(noun) ? 1 : -1), 0);
  const best = Math.max(...named.map(score));
  return { tables: named.filter((table) => score(table) === best), action };
}

/**
 * A table named by a synonym: a case may be a ticket. If the tool has ids, the table must hold one or share their
 * prefix.
 */
function bySynonym({ object, own, action }: Tool, all: readonly RecordTable[]): Choice {
  const isProven = (table: RecordTable): boolean =>
    own.length === 0 || own.some(({ id }) => table.hasKey(id) || hasPrefixOf(table, id));
  return { tables: all.filter((table) => table.holds(object) && isProven(table)), action };
}

function byIds({ own, action, ids }: Tool, all: readonly RecordTable[]): Choice {
  // A tool that adds to a row may answer with that row, which is not the thing that it made.
  const isGiven = (id: string): boolean =>
    action === "create" && ids.some((other) => !other.inResult && other.id === id);
  const telling = own.filter(({ id }) => isDistinctive(id) && !isGiven(id));
  return { tables: all.filter((table) => telling.some(({ id }) => table.hasKey(id))), action };
}

/** The table of the row whose id the tool is given. What the tool creates then counts as added to that row. */
function byParent(tool: Tool, all: readonly RecordTable[]): Choice | undefined {
  const { ids, nouns, object } = tool;
  const isNamed = (table: RecordTable): boolean => nouns.some((noun) => noun !== object && table.holds(noun));
  const given = ids.filter(({ inResult }) => !inResult);
  const keyed = all.filter(({ contents }) => contents.keys.length > 0);
  const parents = given.flatMap(({ noun }) =>
    keyed.filter((table) => (noun === "" ? isNamed(table) : table.holds(noun))),
  );
  const parent =
    parents.find(isNamed) ?? parents.find((table) => given.some(({ noun }) => noun === table.kind)) ?? parents[0];
  if (parent === undefined) return undefined;
  return { tables: keyed.filter((table) => table.kind === parent.kind), action: actionOn(parent, tool) };
}

function actionOn(parent: RecordTable, { object, action }: Tool): Action {
  const isField = parent.columns.some(({ core, isId }) => core.includes(object) && !isId);
  const isOtherThing = KNOWN_THINGS.has(object) && !isField && !parent.holds(object);
  if (action === "create" || isOtherThing) return "add";
  return action === "delete" && !parent.holds(object) ? "update" : action;
}

/** Picks a table of unknown kind, such as `export.csv`, if it holds at least half of the tool's ids. */
function byFoundIds({ examples, own, action }: Tool, all: readonly RecordTable[]): Choice | undefined {
  const subjects = new Set(examples.flatMap(({ given }) => given.map(({ path }) => subjectOf(path))));
  const unnamed = all.filter(({ kind }) => kind === undefined);
  for (const table of unnamed) {
    const found = examples.flatMap(({ ids }) => ids.find(({ id, isGuess }) => !isGuess && table.hasKey(id)) ?? []);
    if (found[0] === undefined || found.length * 2 < examples.length) continue;
    const sharesField = table.columns.some(({ name }) => coreOf(name).length > 0 && subjects.has(subjectOf(name)));
    if (!isDistinctive(found[0].id) && !sharesField && all.length > 1) continue;
    const tables = unnamed.filter(({ contents }) => contents.fields.join() === table.contents.fields.join());
    return { tables, action: own.includes(found[0]) ? action : action === "create" ? "add" : "update" };
  }
  return undefined;
}

/** "Created OPS-812" is about the table whose keys are like it. */
function byPrefix({ own, action }: Tool, all: readonly RecordTable[]): Choice {
  return { tables: all.filter((table) => own.some(({ id }) => hasPrefixOf(table, id))), action };
}

function hasPrefixOf(table: RecordTable, id: string): boolean {
  const isKeyed = (key: string): boolean => table.valuesOf(key).size > 0 && table.couldHold(key, id);
  return /^(?:prefix|salesforce) /.test(idShape(id)) && table.contents.keys.some(isKeyed);
}
