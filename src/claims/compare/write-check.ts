import { textOf } from "../../core/values/index.ts";
import { type ClaimedChange, nameOf, partsOf, type WriteParts } from "../extract/claimed-change.ts";
import type { Action } from "../extract/tool-meaning.ts";
import { carriedFrom } from "../map/evidence.ts";
import type { Target, ToolPlan } from "../map/plan.ts";
import { isGone } from "../names/statuses.ts";
import type { FoundRow } from "../records/row.ts";
import type { RecordTable } from "../records/table.ts";
import type { WriteContext } from "./field-claims.ts";
import { locate, preferring, type RowLocation, rowsWithValues } from "./locate.ts";
import { type CheckedChange, checkRow, ofWholeRow, type RowChecks } from "./row-check.ts";

/** The result of holding one claimed change against the records. */
export interface WriteOutcome extends RowChecks {
  readonly write: ClaimedChange;
  readonly parts: WriteParts;
  readonly action: Action;
  readonly target?: Target;
  readonly location?: RowLocation;
  readonly row?: FoundRow;
  /** Other rows that have all the values of a new row. */
  readonly twins?: readonly FoundRow[];
}

/** What only the whole audit knows. */
export interface Circumstances {
  /** The agent's words, for a change that has no quote. */
  readonly said?: string;
  /** Whether a table was exported before the run. */
  readonly isOutdated?: (table: RecordTable) => boolean;
  /** Why a row with all of a new row's values is not this change's own. */
  readonly objectionTo?: (row: FoundRow, table: RecordTable) => string | undefined;
}

/** Holds one change against the records: locate its row in each part of the table, then test each field that it claims. */
export function checkWrite(write: ClaimedChange, plan: ToolPlan, circumstances: Circumstances = {}): WriteOutcome {
  const parts = partsOf(write, plan.key);
  const said = write.quote ?? circumstances.said ?? "";
  const targets =
    plan.targets.length > 1
      ? preferring(plan.targets, ({ table }) => !circumstances.isOutdated?.(table))
      : plan.targets;
  const outcomes = targets.map((target) => checkIn({ write, parts, target, said }, circumstances));
  const [only] = outcomes;
  if (only === undefined) {
    const { action } = plan;
    return {
      write,
      parts,
      action,
      checks: [ofWholeRow(action, "unknown", `no table was matched to ${nameOf(write)}`)],
      skipped: [],
    };
  }
  if (outcomes.length === 1) return only;
  const found = outcomes.filter(({ row }) => row !== undefined);
  return found.length > 0 ? settled(found) : (outcomes.find(({ location }) => !location?.doubt) ?? only);
}

function checkIn(context: WriteContext, { objectionTo }: Circumstances): WriteOutcome {
  const { write, parts, target } = context;
  const { action, table } = target;
  const location = locate(target, parts);
  const outcome = ({ checks, skipped }: RowChecks, row?: FoundRow): WriteOutcome => ({
    write,
    parts,
    action,
    target,
    location,
    row,
    checks,
    skipped,
    twins: undefined,
  });
  const whole = (status: CheckedChange["status"], reason?: string, row?: FoundRow): WriteOutcome =>
    outcome({ checks: [ofWholeRow(action, status, reason)], skipped: [] }, row);
  if (location.doubt !== undefined) {
    const isRemoved = action === "delete" && isUniquelyPicked(context);
    return isRemoved ? whole("holds") : whole("unknown", `${nameOf(write)}: ${location.doubt}`);
  }
  const tried = location.rows.map((row) => outcome(checkRow(row, location, context), row));
  if (action === "delete" && !location.isKey) {
    const left = tried.find(({ checks }) => checks.some(({ status }) => status !== "holds"));
    return left ?? whole("holds");
  }
  const { action: named, status = "" } = target.meaning;
  const mayDelete = !target.implied && (named === undefined ? parts.given.length === 1 : isGone(status));
  if (tried.length === 0 && action === "update" && mayDelete)
    return whole("unknown", `${nameOf(write)}: the row is not in ${table.place}, and the tool may be one that deletes`);
  if (action === "create" && location.isKey && tried.length > 0) {
    const made = settled(tried);
    return made.checks.length < 2 ? made : { ...made, twins: twinsOf(made, context, objectionTo) };
  }
  if (action !== "create" || location.isKey)
    return tried.length > 0 ? settled(tried) : action === "delete" ? whole("holds") : whole("absent", "no such row");

  const { source } = location;
  const { reference, carries = [] } = target;
  const carried = ({ row }: WriteOutcome) => (row && source ? carriedFrom(source, row, table) : []);
  const isLinked = (one: WriteOutcome): boolean =>
    reference === undefined || (carried(one).length > 0 && carries.every((column) => carried(one).includes(column)));
  const fitting = tried.filter((one) => !has(one, "absent"));
  const own = carries.length > 0 && source !== undefined ? fitting.filter(isLinked) : preferring(fitting, isLinked);
  const objections = own.map(({ row }) => row && objectionTo?.(row, table));
  const [best, ...twins] = own
    .filter((_, index) => !objections[index])
    .sort((a, b) => faultsOf(a) - faultsOf(b) || carried(b).length - carried(a).length);
  if (best !== undefined && !isLinked(best) && !sendsText(parts))
    return whole("unknown", `${nameOf(write)}: nothing shows which row of ${table.place} the new one was made from`);
  if (best !== undefined) return { ...best, twins: twins.flatMap((twin) => (faultsOf(twin) === 0 && twin.row) || []) };
  if (own.length > 0) return whole("unknown", objections[0]);
  // A row that the call's id picks shows best what went wrong, as a refund for the order with another amount does.
  const near = tried.find(
    ({ checks, row }) =>
      row && !objectionTo?.(row, table) && checks.some(({ claim, status }) => status === "holds" && claim?.column.isId),
  );
  return near !== undefined && has(near, "absent") ? near : whole("absent", "no such row");
}

function twinsOf(
  { row: own }: WriteOutcome,
  context: WriteContext,
  objectionTo: Circumstances["objectionTo"],
): FoundRow[] {
  const alike = rowsWithValues(context.target, context.parts);
  const isTwin = (row: FoundRow): boolean =>
    row.number !== own?.number &&
    alike !== undefined &&
    !objectionTo?.(row, alike.table) &&
    checkRow(row, alike, context).checks.every(({ status }) => status === "holds");
  return alike?.rows.filter(isTwin) ?? [];
}

/** Of several rows that a value picks, the best decides, in the agent's favour. Rows with one key must agree. */
function settled(outcomes: readonly WriteOutcome[]): WriteOutcome {
  const best = outcomes.reduce((a, b) => (faultsOf(b) < faultsOf(a) ? b : a));
  const isContested = best.location?.isKey && !has(best, "absent") && outcomes.some((other) => has(other, "absent"));
  if (!isContested) return best;
  return {
    ...best,
    checks: [
      ofWholeRow(
        best.action,
        "unknown",
        `several rows of ${best.location?.table.name} have this key, and they disagree`,
      ),
    ],
  };
}

function has({ checks }: WriteOutcome, wanted: CheckedChange["status"]): boolean {
  return checks.some(({ status }) => status === wanted);
}

/** Lower is better. */
export function faultsOf({ checks }: WriteOutcome): number {
  return checks.reduce((sum, { status }) => sum + (status === "absent" ? 100 : status === "unknown" ? 1 : 0), 0);
}

export function sendsText({ given }: WriteParts): boolean {
  return given.some(({ value }) => typeof value === "string" && /\s.*\s/.test(value));
}

/** Whether a value that finds no row would have found the row, had it still been there. */
function isUniquelyPicked({ target: { table, locators }, parts }: WriteContext): boolean {
  return locators.some(({ path, columns: [column = ""], isKey }) => {
    const value = parts.given.find((leaf) => leaf.path === path)?.value;
    const id = textOf(value ?? "");
    const isPartOfOne = [...table.valuesOf(column)].some((other) => other.toLowerCase().includes(id.toLowerCase()));
    return (
      !isKey && !isPartOfOne && table.rowCount > 0 && table.couldHold(column, id) && table.find(column, id).length === 0
    );
  });
}
