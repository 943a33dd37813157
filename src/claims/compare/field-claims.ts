import { observe, type Row } from "../../core/judge/index.ts";
import { asContainer, type Fields, foldName, isFields, textOf, type Value } from "../../core/values/index.ts";
import type { ClaimedChange, Leaf, WriteParts } from "../extract/claimed-change.ts";
import { COUNT, SEEN } from "../extract/from-words.ts";
import { columnByName } from "../map/columns.ts";
import type { Target } from "../map/plan.ts";
import { hasId, idToken } from "../names/ids.ts";
import { isUntouched, looselySame } from "../names/statuses.ts";
import { startAlike, stemSet, stemsOf } from "../names/stems.ts";
import { coreOf, ownerOfId, REMOVING_VERBS } from "../names/vocabulary.ts";
import type { FoundRow } from "../records/row.ts";
import { isCreatedName, isModifiedName, type RecordColumn } from "../records/table.ts";
import type { RowLocation } from "./locate.ts";
import { isPlainly } from "./values.ts";

/** The write whose claims are being tested, and its table. `said` is the agent's words about it. */
export interface WriteContext {
  readonly target: Target;
  readonly write: ClaimedChange;
  readonly parts: WriteParts;
  readonly said: string;
}

/** What a write says that one column of its row now holds. */
export interface FieldClaim {
  readonly column: RecordColumn;
  readonly value: Value;
  readonly argument?: string;
  /**
   * `sent`: an argument. `cleared`: a null one. `echoed`: the tool's own account of the field. `implied`: what a verb
   * names. `added` and `removed`: the field holds other things too. `counted`: at least so many. `filled`: anything at
   * all. `moved`: anything but what the run read before the call.
   */
  readonly kind: "sent" | "cleared" | "echoed" | "implied" | "added" | "removed" | "counted" | "filled" | "moved";
  /** What the run read in this column before the call. */
  readonly before?: Value;
  /** True for a value that may only say which row is meant, and so confirms nothing by being there. */
  readonly onlyLocates?: boolean;
  /** Set if this row can neither confirm nor contradict the claim, with the reason. */
  readonly doubt?: string;
}

const EARLIER = /^(?:old|from|current|previous|expected)[_A-Z]/;
const TAKES_EFFECT_LATER = /period_?end|cancel_?at|effective|schedul/i;
/** What these verbs are given is the change itself. Any other verb does something more. */
const SETTERS = stemSet(
  "update set change edit modify patch put save upsert assign reassign move transfer transition link",
);
const OUTCOME_OF_CALL = /^(?:ok|success|successful|updated|done|true)$/i;
// A shorter value would turn up in other fields by chance.
const SHORTEST_ECHO = 5;

/**
 * What a write says that its row now holds, and the arguments that have no column. Its arguments speak first, then the
 * map, the tool's answer and its name. If none of those names a change, what the run read around the call may.
 */
export function fieldClaims(
  context: WriteContext,
  location: RowLocation,
  row: FoundRow,
): { claims: FieldClaim[]; unplaced: Leaf[] } {
  const { target, parts, write } = context;
  const before = viewOf(write.reads?.before, row, target);
  const claims: FieldClaim[] = [];
  const unplaced: Leaf[] = [];
  for (const leaf of parts.given) {
    if (!isNewValue(leaf, parts, location, target)) continue;
    const column = target.columnFor(leaf.path);
    if (column !== undefined && !picksAmong(leaf.path, column, row))
      claims.push(sentClaim(leaf, column, before.get(column), target));
    else if (leaf.value !== null) unplaced.push(leaf);
  }
  const add = (claim: FieldClaim | undefined): void => {
    if (claim !== undefined && !claims.some(({ column }) => isWithin(column.path, claim.column.path)))
      claims.push(claim);
  };
  for (const setting of target.sets) add({ ...setting, kind: "implied" });
  for (const leaf of answerAbout(parts, location, target)) add(echoedClaim(leaf, unplaced, target));
  const namesChange = (): boolean => claims.some(({ onlyLocates, kind }) => !onlyLocates && kind !== "cleared");
  if (!target.implied?.isOwnWord) add(impliedClaim(context, row));
  if (!namesChange()) add(sideEffectClaim(target, parts, location, row) ?? impliedClaim(context, row));
  if (!namesChange() && target.action !== "create") movedClaims(context, before, row).forEach(add);
  return { claims, unplaced };
}

/** By column, what the run's reads of this row last showed. */
function viewOf(reads: readonly Fields[] = [], row: FoundRow, { table }: Target): Map<RecordColumn, Value> {
  const view = new Map<RecordColumn, Value>();
  for (const read of reads) {
    const cells = Object.entries(read).flatMap(([name, value]) => {
      const column = table.columnNamed(name);
      return column === undefined ? [] : { column, value };
    });
    const keys = cells.filter(({ column }) => table.contents.keys.includes(column.path));
    const isRow = keys.some(
      ({ column, value }) => idToken(textOf(value)) === idToken(textOf(row.at(column.path).value)),
    );
    if (isRow) for (const { column, value } of cells) view.set(column, value);
  }
  return view;
}

function isWithin(path: string, outer: string): boolean {
  return path === outer || (path.startsWith(outer) && path[outer.length] === ".");
}

/** Whether an argument is a value to be written. The row's key and old values are not, nor is a null that means "left out". */
function isNewValue({ path, value }: Leaf, { given }: WriteParts, { by, isKey }: RowLocation, target: Target): boolean {
  const { action, locators, reference } = target;
  if (path === COUNT || path === SEEN || path === reference?.path || path === target.scope) return false;
  if (path === by?.path && (isKey || action !== "create")) return false;
  if (value === null && (action !== "update" || target.ignoresNull)) return false;
  if (locators.some((locator) => locator.isKey && locator.path === path)) return false;
  const isReplaced = given.some(
    (other) => other.path.startsWith("new") && foldName(other.path) === `new${foldName(path)}`,
  );
  return !isReplaced && (action === "create" || !EARLIER.test(path));
}

/** True for an argument such as `item_ids`, which selects entries of the row's list and is not its new value. */
function picksAmong(path: string, column: RecordColumn, row: Row): boolean {
  const list = /ids?$/i.test(path) && !column.isId ? asContainer(observe(row, column.path).value) : undefined;
  return Array.isArray(list) && list.some(isFields);
}

function sentClaim({ path, value }: Leaf, column: RecordColumn, before: Value | undefined, target: Target): FieldClaim {
  const { action, meaning, status, table } = target;
  const { verb, nouns } = meaning;
  const isNamed = column.core.some((word) => verb.endsWith(word) || (nouns.includes(word) && !table.holds(word)));
  const isRemoved = (REMOVING_VERBS.has(verb) && action !== "delete" && isNamed) || /^remove/i.test(path);
  const isAdded = action === "add" && column !== status;
  const kind = value === null ? "cleared" : isRemoved ? "removed" : isAdded ? "added" : "sent";
  const mayLocate = action !== "create" && !SETTERS.has(verb) && !isNamed;
  // `reset_password` is about something that the row does not show.
  const isAside =
    kind === "sent" &&
    typeof value === "string" &&
    !path.startsWith("new") &&
    meaning.action !== undefined &&
    table.kind !== undefined &&
    !table.holds(meaning.object ?? table.kind);
  const wasThere = before !== undefined && textOf(before) === textOf(value);
  return {
    column,
    value,
    argument: path,
    kind,
    before,
    onlyLocates: mayLocate && (wasThere || isAside || ownerOfId(path) !== false),
  };
}

/** The fields of an answer that is about this row, and not about something that the call made beside it. */
function answerAbout({ echo, ids }: WriteParts, { by }: RowLocation, { action }: Target): Leaf[] {
  if (echo === undefined || action === "create") return [];
  const answered = ids.filter(({ inResult }) => inResult);
  const fields = Object.entries(echo).map(([path, value]) => ({ path, value }));
  if (answered.some(({ id }) => id === by?.id)) return fields;
  // In an answer that names no row, a status is that of the call.
  return answered.length === 0 && action === "update" ? fields.filter(({ path }) => path !== "status") : [];
}

/** Only fields that the tool is named for, or that show one of its arguments, count: the tool did not write the others. */
function echoedClaim({ path: name, value }: Leaf, unplaced: readonly Leaf[], target: Target): FieldClaim | undefined {
  const { table, meaning } = target;
  const column =
    table.columnNamed(name) ??
    (/^new[_A-Z]/.test(name) ? columnByName(name, { ...target, action: "update" }) : undefined);
  if (column === undefined || column.isId || isModifiedName(name) || isCreatedName(name)) return undefined;
  const { verb, nouns, status } = meaning;
  const isSheet = table.contents.naming === "header";
  const isStatus = column === target.status;
  if (isStatus ? OUTCOME_OF_CALL.test(textOf(value)) : isSheet && (isFields(value) || Array.isArray(value)))
    return undefined;
  const isAction = isStatus && (status !== undefined || stemsOf(textOf(value)).includes(verb));
  const isNamed =
    /^new[_A-Z]/.test(name) ||
    coreOf(name).some((word) => nouns.includes(word) && !table.contents.nouns.includes(word));
  if (!isAction && !isNamed && !showsAny(value, unplaced)) return undefined;
  return { column, value, kind: isStatus && isSheet ? "implied" : "echoed" };
}

/** Nothing says what may follow a status in a trade's own words, so a row decides only if it has it or is untouched. */
function impliedClaim({ target: { implied }, parts }: WriteContext, row: FoundRow): FieldClaim | undefined {
  if (implied === undefined || parts.given.some(({ path, value }) => TAKES_EFFECT_LATER.test(path) && value !== false))
    return undefined;
  const { column, value, isOwnWord, isKept } = implied;
  const shown = textOf(row.at(column.path).value);
  const isDecided = !isOwnWord || isKept || looselySame(textOf(value), shown) || isUntouched(shown);
  const doubt = `another status may have followed ${textOf(value)}: if none can, set \`sets\` in the map`;
  return { column, value, kind: "implied", doubt: isDecided ? undefined : doubt };
}

/**
 * For a tool that is told no value: the columns that it is known to change. The run's own reads before and after the
 * call show them, or the tool's other calls, or a new status that has a word of the tool's name.
 */
function movedClaims(
  { target, write }: WriteContext,
  before: ReadonlyMap<RecordColumn, Value>,
  row: FoundRow,
): FieldClaim[] {
  const after = viewOf(write.reads?.after.toReversed(), row, target);
  const words = stemsOf(target.phrase).filter((word) => !target.table.holds(word));
  const isNamed = (text: string): boolean => stemsOf(text).some((word) => words.some((own) => startAlike(own, word)));
  return [...before].flatMap(([column, was]) => {
    const now = row.at(column.path);
    const isSeen = after.has(column) && textOf(after.get(column) ?? null) !== textOf(was);
    const isOwn = column === target.status || isNamed(column.name);
    const isShown = !isPlainly(was, now) && isNamed(column === target.status ? textOf(now.value) : column.name);
    if (!isOwn || isModifiedName(column.name) || !(isSeen || isShown || target.moves?.has(column))) return [];
    return { column, value: `no longer ${textOf(was)}`, kind: "moved", before: was };
  });
}

function showsAny(echoed: Value, sent: readonly Leaf[]): boolean {
  if (sent.length === 0) return false;
  const shown = textOf(echoed);
  const isShown = (text: string): boolean => text.length >= SHORTEST_ECHO && hasId(shown, text);
  return sent.some(({ value }) => (Array.isArray(value) ? value : [value]).map(textOf).some(isShown));
}

/**
 * A claim on a column that is named for the action, such as `cancelled_at` or "Amount Refunded", or that counts what
 * was added.
 */
function sideEffectClaim(
  { meaning, action, table }: Target,
  { given }: WriteParts,
  { by }: RowLocation,
  row: Row,
): FieldClaim | undefined {
  const actionWord = action === "add" ? meaning.object : meaning.status && meaning.verb;
  if (actionWord === undefined || table.holds(actionWord)) return undefined;
  const [count, seen] = [COUNT, SEEN].map((name) => given.find(({ path }) => path === name)?.value);
  const isNamed = (word: string): boolean => (count === undefined ? word === actionWord : startAlike(word, actionWord));
  const size = ({ path }: RecordColumn): number => Number(textOf(observe(row, path).value)) || 0;
  const named = table.columns.filter(({ core, isNested, isId }) => !isNested && !isId && core.some(isNamed));
  const [column] = named.sort((a, b) => size(b) - size(a));
  if (column === undefined || count === undefined) return column && { column, value: "filled in", kind: "filled" };
  // After any addition, the count must be higher than when the run first read the record.
  const before = [seen ?? []].flat().find((entry) => isFields(entry) && entry[""] === by?.id);
  const had = isFields(before) ? Number(textOf(before[column.path] ?? null)) || 0 : 0;
  return { column, value: `at least ${Math.max(Number(count), had + 1)}`, kind: "counted" };
}
