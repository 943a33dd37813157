import { observe, type Row } from "../../core/judge/index.ts";
import { asContainer, foldName, isFields, textOf, type Value } from "../../core/values/index.ts";
import type { Leaf, WriteParts } from "../extract/claimed-change.ts";
import { COUNT, SEEN } from "../extract/from-words.ts";
import type { RowLocation } from "../map/row-location.ts";
import type { ToolPlan } from "../map/tool-plan.ts";
import { hasId } from "../names/ids.ts";
import { isUntouched, labelOf, looselySame } from "../names/statuses.ts";
import { startAlike, stem, stemSet, stemsOf } from "../names/stems.ts";
import { coreOf, REMOVING_VERBS, STATUS_WORDS } from "../names/vocabulary.ts";
import { isCreatedName, isModifiedName, type RecordColumn, type RecordTable } from "../records/table.ts";

/** What a write says that one column of its row now holds. */
export interface FieldClaim {
  readonly column: RecordColumn;
  readonly value: Value;
  readonly argument?: string;
  /**
   * `sent`: an argument. `echoed`: the tool's own account of the field. `implied`: a status that a verb names.
   * `added` and `removed`: the field holds other things too. `counted`: at least so many. `filled`: anything at all.
   */
  readonly kind: "sent" | "echoed" | "implied" | "added" | "removed" | "counted" | "filled";
  /** Set if this row can neither confirm nor contradict the claim, with the reason. */
  readonly doubt?: string;
}

const EARLIER = /^(?:old|from|current|previous|expected)[_A-Z]/;

const TAKES_EFFECT_LATER = /period_?end|cancel_?at|effective|schedul/i;
const SURE_STATUS_VERBS = stemSet("close solve resolve cancel reopen hold put place mark move set complete");
const SWITCH = /^(?:is.?)?(?:active|enabled)\W*$/i;
const MOST_LABELS = 40;

const OUTCOME_OF_CALL = /^(?:ok|success|successful|updated|done|true)$/i;
// A shorter value would turn up in other fields by chance.
const SHORTEST_ECHO = 5;

/** What a write says that its row now holds, and the arguments that have no column. */
export function fieldClaims(
  plan: ToolPlan,
  parts: WriteParts,
  location: RowLocation,
  row: Row,
): { claims: FieldClaim[]; unplaced: Leaf[] } {
  const { table, by } = location;
  const claims: FieldClaim[] = [];
  const unplaced: Leaf[] = [];
  for (const leaf of parts.given) {
    if (!isNewValue(leaf, parts, location)) continue;
    const { path, value } = leaf;
    const column = plan.columnFor(path, table);
    if (column === undefined || picksAmong(path, column, row)) unplaced.push(leaf);
    else claims.push({ column, value, argument: path, kind: kindOf(path, column, plan, table) });
  }
  const isClaimed = (column: RecordColumn): boolean => claims.some((claim) => isWithin(claim.column.path, column.path));
  const add = (claim: FieldClaim | undefined): void => {
    if (claim !== undefined && !isClaimed(claim.column)) claims.push(claim);
  };
  for (const [path, value] of plan.sets) {
    const column = table.columns.find((candidate) => candidate.path === path);
    add(column && { column, value, kind: "implied" });
  }
  const isAboutRow = plan.action !== "create" && parts.ids.some(({ inResult, id }) => inResult && id === by?.id);
  for (const name in isAboutRow ? parts.echo : undefined) {
    const column = table.columnNamed(name);
    if (column === undefined || column.isId || isClaimed(column)) continue;
    add(echoedClaim(plan, { path: name, value: parts.echo?.[name] ?? null }, column, unplaced, table));
  }
  add(impliedClaim(plan, parts, table));
  if (claims.length === 0) add(sideEffectClaim(plan, parts, location, row) ?? customStatusClaim(plan, table, row));
  return { claims, unplaced };
}

function isWithin(path: string, outer: string): boolean {
  return path === outer || (path.startsWith(outer) && path[outer.length] === ".");
}

/**
 * Whether an argument is a value to be written. The row's key and old values are not. Nor is null, which means an
 * omitted option as often as a cleared field.
 */
function isNewValue({ path, value }: Leaf, { given, ids }: WriteParts, { table, by }: RowLocation): boolean {
  if (path === by?.path || path === COUNT || path === SEEN || value === null || EARLIER.test(path)) return false;
  const isKey = ids.some((id) => id.path === path && (id.noun === "" || id.noun === by?.noun) && table.hasKey(id.id));
  const isReplaced = given.some(
    (other) => other.path.startsWith("new") && foldName(other.path) === `new${foldName(path)}`,
  );
  return !isKey && !isReplaced;
}

/** True for an argument such as `item_ids`, which selects entries of the row's list and is not its new value. */
function picksAmong(path: string, column: RecordColumn, row: Row): boolean {
  const list = /ids?$/i.test(path) && !column.isId ? asContainer(observe(row, column.path).value) : undefined;
  return Array.isArray(list) && list.some(isFields);
}

function kindOf(path: string, column: RecordColumn, plan: ToolPlan, table: RecordTable): FieldClaim["kind"] {
  const { verb, nouns } = plan.meaning;
  const isRemoved = REMOVING_VERBS.has(verb) && column.core.some((word) => nouns.includes(word) || verb.endsWith(word));
  if (isRemoved || /^remove/i.test(path)) return "removed";
  return plan.action === "add" && column !== plan.statusOf(table) ? "added" : "sent";
}

/**
 * The status that a tool's verb implies: `close_ticket` sets "closed". Verbs such as escalate and archive imply one
 * only if the table shows that status somewhere.
 */
function impliedClaim(plan: ToolPlan, { given }: WriteParts, table: RecordTable): FieldClaim | undefined {
  const { status, verb } = plan.meaning;
  if (status === undefined || plan.action !== "update") return undefined;
  if (given.some(({ path, value }) => TAKES_EFFECT_LATER.test(path) && value !== false)) return undefined;
  const isInUse = (path: string): boolean => [...table.valuesOf(path)].some((value) => looselySame(status, value));
  const switched = switchClaim(status, table);
  const column = plan.statusOf(table);
  if (switched !== undefined && (column === undefined || !isInUse(column.path))) return recordGuess(switched, plan);
  if (column === undefined) return undefined;
  const isElsewhere = /^(?:escalat|merg|archiv)/.test(verb) || table.columns.some(({ core }) => core.includes(verb));
  if (isElsewhere && !SURE_STATUS_VERBS.has(verb) && !isInUse(column.path)) return undefined;
  return recordGuess({ column, value: status, kind: "implied" }, plan);
}

/** To deactivate is to turn off a column such as "Active". */
function switchClaim(status: string, { columns }: RecordTable): FieldClaim | undefined {
  const isOn = labelOf(status) === labelOf("active");
  if (!isOn && labelOf(status) !== labelOf("inactive")) return undefined;
  const column = columns.find(({ name }) => SWITCH.test(name));
  return column && { column, value: isOn, kind: "implied" };
}

/**
 * A status outside our vocabulary that the tool is named for and other rows show: "No Show" for `mark_no_show`. We do
 * not know what may follow it, so the claim is decided only if the row has it or is still untouched.
 */
function customStatusClaim(plan: ToolPlan, table: RecordTable, row: Row): FieldClaim | undefined {
  const { verb, status } = plan.meaning;
  if (plan.action !== "update") return undefined;
  const words = stemsOf(plan.phrase);
  if (words.some((word) => /^(?:un|remov|clear|revok|revers)/.test(word))) return undefined;
  const matchesTool = (label: string): boolean => {
    if (status !== undefined) return looselySame(status, label);
    const parts = stemsOf(label);
    const isAction = parts[0] === verb || verb === stem("mark");
    return isAction && parts.length > 0 && parts.every((part) => words.includes(part));
  };
  for (const column of table.columns.filter(({ core, isId }) => !isId && STATUS_WORDS.has(core.at(-1) ?? ""))) {
    const labels = table.valuesOf(column.path);
    const label = labels.size > MOST_LABELS ? undefined : [...labels].find(matchesTool);
    if (label === undefined) continue;
    const shown = textOf(observe(row, column.path).value);
    const claim = recordGuess({ column, value: label, kind: "implied" }, plan);
    if (matchesTool(shown) || isUntouched(shown)) return claim;
    return { ...claim, doubt: `another status may have followed ${label}: if none can, set \`sets\` in the map` };
  }
  return undefined;
}

function recordGuess(claim: FieldClaim, plan: ToolPlan): FieldClaim {
  plan.assume(`sets ${claim.column.path} to ${textOf(claim.value)}`);
  return claim;
}

/**
 * A claim taken from the record that a tool returned. Only fields that the tool is named for, or that show one of its
 * arguments, count: the tool did not write the others.
 */
function echoedClaim(
  plan: ToolPlan,
  { path: name, value }: Leaf,
  column: RecordColumn,
  unplaced: readonly Leaf[],
  table: RecordTable,
): FieldClaim | undefined {
  if (isModifiedName(name) || isCreatedName(name)) return undefined;
  const { verb, nouns, status } = plan.meaning;
  const isSheet = table.contents.naming === "header";
  const isStatus = column === plan.statusOf(table);
  if (isStatus ? OUTCOME_OF_CALL.test(textOf(value)) : isSheet && (isFields(value) || Array.isArray(value)))
    return undefined;
  const isAction = isStatus && (status !== undefined || stemsOf(textOf(value)).includes(verb));
  const isNamed = coreOf(name).some((word) => nouns.includes(word) && !table.contents.nouns.includes(word));
  if (!isAction && !isNamed && !showsAny(value, unplaced)) return undefined;
  return { column, value, kind: isStatus && isSheet ? "implied" : "echoed" };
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
  { meaning, action }: ToolPlan,
  { given }: WriteParts,
  { table, by }: RowLocation,
  row: Row,
): FieldClaim | undefined {
  const actionWord = action === "add" ? meaning.object : meaning.status && meaning.verb;
  if (actionWord === undefined) return undefined;
  const [count, seen] = [COUNT, SEEN].map((name) => given.find(({ path }) => path === name)?.value);
  const isNamed = (word: string): boolean => (count === undefined ? word === actionWord : startAlike(word, actionWord));
  const size = ({ path }: RecordColumn): number => Number(textOf(observe(row, path).value)) || 0;
  const named = table.columns.filter(({ core, isNested }) => !isNested && core.some(isNamed));
  const [column] = named.sort((a, b) => size(b) - size(a));
  if (column === undefined || count === undefined) return column && { column, value: "filled in", kind: "filled" };
  // After any addition, the count must be higher than when the run first read the record.
  const before = [seen ?? []].flat().find((entry) => isFields(entry) && entry[""] === by?.id);
  const had = isFields(before) ? Number(textOf(before[column.path] ?? null)) || 0 : 0;
  return { column, value: `at least ${Math.max(Number(count), had + 1)}`, kind: "counted" };
}
