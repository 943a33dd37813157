import { foldName, textOf } from "../../core/values/index.ts";
import { idAt } from "../compare/locate.ts";
import { isScalar } from "../extract/answers.ts";
import type { ToolMeaning } from "../extract/tool-meaning.ts";
import { idShape, isDistinctive } from "../names/ids.ts";
import { stem } from "../names/stems.ts";
import { isMoney, KNOWN_THINGS, ownerOfId, sameThing } from "../names/vocabulary.ts";
import type { RecordTable } from "../records/table.ts";
import { columnByName } from "./columns.ts";
import type { Example } from "./examples.ts";
import type { Locator } from "./plan.ts";

/** A value of a tool's calls or answers that is a table's key. */
export interface Link extends Locator {
  readonly inResult: boolean;
  /** True if it is the id of what the tool is named for, and not of something that this belongs to. */
  readonly isOwn: boolean;
  /** The share of its values that the table has. */
  readonly found: number;
  /** True if its values could hardly be in the table by chance, or have the prefix of its keys. */
  readonly isTelling: boolean;
  /** False if its values look unlike the keys. */
  readonly mayFit: boolean;
  /** True if it has the very name of the key. */
  readonly isNamed: boolean;
}

interface Candidate {
  readonly path: string;
  /** What its name says that it is the id of: empty for a bare `id`, and absent if it is not named as an id. */
  readonly noun?: string;
  readonly isFirst: boolean;
}

const ANOTHER_ROW = /parent|related|linked|duplicate|original|source|master/i;

/** The arguments and parts of answers that hold a key of this table, best first. */
export function linksTo(table: RecordTable, examples: readonly Example[], meaning: ToolMeaning): Link[] {
  const links = candidatesIn(examples).flatMap((one) => linkOf(one, table, examples, meaning) ?? []);
  const rank = ({ inResult, isOwn, found }: Link): number =>
    (inResult === (meaning.action === "create") ? 0 : 4) + (isOwn ? 0 : 1) + (found > 0 ? 0 : 2);
  return links.sort((a, b) => rank(a) - rank(b));
}

function candidatesIn(examples: readonly Example[]): Candidate[] {
  const all = new Map<string, Candidate>();
  for (const { parts } of examples) {
    const first = parts.given[0]?.path;
    const named = parts.ids.filter(({ isGuess }) => !isGuess);
    for (const { path, noun } of named) all.set(`${path} ${noun}`, { path, noun, isFirst: path === first });
    const answered = Object.entries(parts.echo ?? {}).map(([name, value]) => ({ path: `result.${name}`, value }));
    for (const { path, value } of [...parts.given, ...answered]) {
      if (isScalar(value) && !isMoney(path) && !named.some((id) => id.path === path))
        all.set(path, { path, isFirst: path === first });
    }
  }
  return [...all.values()];
}

function linkOf(
  { path, noun, isFirst }: Candidate,
  table: RecordTable,
  examples: readonly Example[],
  { object = "", nouns, action }: ToolMeaning,
): Link | undefined {
  const { keys } = table.contents;
  const locator = { path, noun, columns: keys, isKey: true };
  const inResult = path.startsWith("result.");
  const ids = examples.flatMap(({ parts }) => idAt(parts, locator) ?? []);
  const [first] = ids;
  if (first === undefined || ANOTHER_ROW.test(path)) return undefined;
  const name = foldName(inResult ? path.slice("result.".length) : path);
  const isNamed = noun !== "" && keys.some((key) => foldName(key) === name);
  const mayFit = (id: string): boolean => keys.some((key) => table.couldHold(key, id));
  const hits = ids.filter((id) => mayFit(id) && keys.some((key) => table.find(key, id).length > 0));
  const found = hits.length / ids.length;
  const isOwn = noun === undefined ? isFirst || inResult : noun === "" || sameThing(noun) === sameThing(object);
  const hasPrefix =
    /^(?:prefix|salesforce) /.test(idShape(first)) && keys.some((key) => table.shapesOf(key).has(idShape(first)));
  const isTelling = (found >= 0.5 && hits.every(isDistinctive)) || (noun !== undefined && hasPrefix);
  const isToolsTable = nouns.some((word) => table.holds(word));
  const isField =
    !isNamed && table.columnNamed(name) !== undefined && !keys.includes(table.columnNamed(name)?.path ?? "");
  const isLinked = (): boolean => {
    if (isNamed) return true;
    if (noun !== undefined && noun !== "" && table.holds(noun)) return noun === table.kind || found > 0 || hasPrefix;
    if (isField) return false;
    if (noun === "" && isToolsTable) return true;
    if (isTelling) return !inResult || isOwn;
    // Small numbers are keys of nearly every table, so the table must not be known for another thing.
    const isOther = noun !== undefined && KNOWN_THINGS.has(noun) && table.kind !== undefined;
    const isUnnamed = table.kind === undefined || (action !== "create" && isToolsTable);
    return (
      found >= 0.5 &&
      !isOther &&
      (isUnnamed || (isToolsTable && inResult) || hasInitials(path, table)) &&
      (isOwn || isFirst)
    );
  };
  return isLinked() ? { ...locator, inResult, isOwn, found, isTelling, isNamed, mayFit: ids.some(mayFit) } : undefined;
}

/** `wo` for work orders. */
function hasInitials(path: string, { name }: RecordTable): boolean {
  return path.length > 1 && path === name.replace(/(\p{L})\p{L}*\P{L}*/gu, "$1").toLowerCase();
}

/** Whether the table's key is named for this thing, as `customer_id` is for a customer. */
export function isKeyedBy({ contents }: RecordTable, noun: string): boolean {
  return noun !== "" && contents.keys.some((key) => stem(ownerOfId(key) || "") === noun);
}

/** Arguments that pick rows without being their key: an email, a name, or the id of what the row belongs to. */
export function pickersIn(table: RecordTable, examples: readonly Example[], meaning: ToolMeaning): Locator[] {
  return candidatesIn(examples).flatMap(({ path, noun, isFirst }) => {
    if (path.startsWith("result.") || (noun === undefined && !isFirst)) return [];
    const values = examples.flatMap(({ parts }) => parts.given.find((leaf) => leaf.path === path)?.value ?? []);
    const sighted = values.flatMap((value) => table.fieldsWith(textOf(value)));
    const [only, rival] = new Set(sighted);
    const isSure = rival === undefined && sighted.length * 2 >= values.length;
    const column = columnByName(path, { table, meaning, action: "create" })?.path;
    const chosen = column !== undefined && (sighted.includes(column) || !isSure) ? column : isSure ? only : undefined;
    if (chosen === undefined || (noun === undefined && table.varietyOf(chosen) < 0.2)) return [];
    const isChance = chosen !== column && values.every((value) => /^\d{1,3}$/.test(textOf(value)));
    return isChance ? [] : { path, columns: [chosen], isKey: false };
  });
}
