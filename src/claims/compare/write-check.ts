import { isUndecided, stringifyJson, textOf, type Value } from "../../core/values/index.ts";
import { type ClaimedChange, nameOf, type WriteParts } from "../extract/claimed-change.ts";
import { locate, type RowLocation } from "../map/row-location.ts";
import type { ToolPlan } from "../map/tool-plan.ts";
import { hasId, idShape, isDistinctive } from "../names/ids.ts";
import { isFailure, isGone } from "../names/statuses.ts";
import type { FoundRow } from "../records/row-index.ts";
import { NOT_SHOWN, testClaim, type WriteContext } from "./field-check.ts";
import { type FieldClaim, fieldClaims } from "./field-claims.ts";
import { isEmpty } from "./values.ts";

/** One thing that a write claims, against the record. */
export interface CheckedChange {
  readonly status: "holds" | "absent" | "unknown";
  /** Absent where the claim is about the whole row. */
  readonly claim?: FieldClaim;
  readonly claimed: Value;
  readonly observed: Value;
  readonly reason?: string;
}

/** The result of holding one write against the records. */
export interface WriteOutcome {
  readonly write: ClaimedChange;
  readonly plan: ToolPlan;
  readonly parts: WriteParts;
  readonly location?: RowLocation;
  readonly row?: FoundRow;
  readonly checks: readonly CheckedChange[];
  /**
   * Why some arguments were not compared. They do not make the write `unknown`, as long as another one was compared.
   */
  readonly skipped: readonly string[];
}

type RowChecks = Pick<WriteOutcome, "checks" | "skipped">;

const NOTHING_SKIPPED: readonly string[] = [];
const SENDS = /\b(?:sen[dt]|notif)/i;
const PAST_TENSE = { create: "created", update: "updated", delete: "deleted", add: "added", ignore: "ignored" };

/**
 * Holds one write against the records: locate its row, then test each field that it claims. `said` is the agent's
 * words.
 */
export function checkWrite(write: ClaimedChange, plan: ToolPlan, said: string): WriteOutcome {
  const parts = plan.partsOf(write);
  const location = locate(plan, parts);
  const outcome = (checks: readonly CheckedChange[], row?: FoundRow, skipped = NOTHING_SKIPPED): WriteOutcome => ({
    write,
    plan,
    parts,
    location,
    row,
    checks,
    skipped,
  });
  if (location === undefined) return outcome([ofWholeRow(plan, "unknown", `no table was matched to ${nameOf(write)}`)]);
  const { table, rows, doubt } = location;
  if (doubt !== undefined) return outcome([ofWholeRow(plan, "unknown", `${nameOf(write)}: ${doubt}`)]);

  const context = { plan, table, write, parts, said };
  let best: WriteOutcome | undefined;
  for (const row of rows) {
    const { checks, skipped } = checkRow(row, location, context);
    const next = outcome(checks, row, skipped);
    if (best === undefined || faultsOf(next) < faultsOf(best)) best = next;
  }
  return (
    best ?? outcome([plan.action === "delete" ? ofWholeRow(plan, "holds") : ofWholeRow(plan, "absent", "no such row")])
  );
}

function checkRow(row: FoundRow, location: RowLocation, context: WriteContext): RowChecks {
  const { plan, table, write } = context;
  if (plan.action === "delete") return { checks: [checkDeleted(row, location, context)], skipped: NOTHING_SKIPPED };
  const fields = checkFields(row, location, context);
  const { checks, skipped } = fields;
  if (plan.action === "create" && (checks.length > 0 || !actsOnExisting(write, plan, location))) {
    const status = statusIn(row, context);
    const didFail = isFailure(status) && !checks.some(({ claim }) => claim?.column === plan.statusOf(table));
    if (didFail) return { checks: [ofWholeRow(plan, "absent", `its status is ${status}`, status), ...checks], skipped };
    return checks.length > 0 ? fields : { checks: [ofWholeRow(plan, "holds")], skipped };
  }
  if (checks.length > 0) return fields;
  const reason = `${nameOf(write)}: no column of ${table.place} shows what it changes`;
  return { checks: [ofWholeRow(plan, "unknown", reason)], skipped: NOTHING_SKIPPED };
}

function checkDeleted(row: FoundRow, { isKey }: RowLocation, context: WriteContext): CheckedChange {
  const { plan, table, write } = context;
  const isMarked =
    isGone(statusIn(row, context)) || Object.entries(row.fields).some(([name, value]) => marksGone(name, value));
  if (isMarked) return ofWholeRow(plan, "holds");
  if (isKey) return ofWholeRow(plan, "absent", "the row is still there", "present");
  return ofWholeRow(plan, "unknown", `${nameOf(write)}: nothing says which row of ${table.place} is meant`);
}

export function ofWholeRow(
  { action }: ToolPlan,
  status: CheckedChange["status"],
  reason?: string,
  observed: Value = null,
): CheckedChange {
  return { status, claim: undefined, claimed: PAST_TENSE[action], observed, reason };
}

/**
 * True for a tool such as `send_invoice`, which sounds like a creation but is given an existing row. That the row
 * exists then proves nothing.
 */
function actsOnExisting(
  { basis, quote: words = "", arguments: given }: ClaimedChange,
  { meaning }: ToolPlan,
  { by, isKey }: RowLocation,
): boolean {
  if (basis === "words") return isKey && SENDS.test(words) && !/\bcreated\b/i.test(words);
  return isKey && by !== undefined && hasId(stringifyJson(given), by.id) && !/^(?:creat|insert|add)/.test(meaning.verb);
}

/**
 * Scores an outcome, lower being better. Where several rows may be meant, the best one is used, in the agent's favour.
 */
export function faultsOf({ checks }: WriteOutcome): number {
  return checks.reduce((sum, { status }) => sum + (status === "absent" ? 100 : status === "unknown" ? 1 : 0), 0);
}

function statusIn(row: FoundRow, { plan, table }: WriteContext): string {
  const column = plan.statusOf(table);
  return column === undefined ? "" : textOf(row.at(column.path).value ?? "");
}

function marksGone(field: string, value: Value): boolean {
  if (/^(?:is.?)?active$/i.test(field)) return /^(?:false|no|0)$/i.test(textOf(value));
  return /delet|archiv|removed/i.test(field) && !isEmpty(value) && !/^(?:false|no|0)$/i.test(textOf(value));
}

/** Tests all that a write says of the fields of one row. */
function checkFields(row: FoundRow, location: RowLocation, context: WriteContext): RowChecks {
  const { plan, parts, table, write } = context;
  const { claims, unplaced } = fieldClaims(plan, parts, location, row);
  const skipped = unplaced.map(({ path }) => `${write.tool}: ${table.place} has no column for ${path}`);
  const checks: CheckedChange[] = [];
  for (const claim of claims) {
    const observed = row.at(claim.column.path);
    const truth = testClaim(claim, observed, row, context);
    const { value } = observed;
    const reason = isUndecided(truth) ? `${table.name}.${claim.column.path}: ${truth.why}` : undefined;
    const status = isUndecided(truth) ? "unknown" : truth ? "holds" : "absent";
    if (truth === NOT_SHOWN) skipped.push(reason ?? "");
    else
      checks.push({ status, claim, claimed: claim.value, observed: !truth && isEmpty(value) ? null : value, reason });
  }
  return { checks: plan.action === "add" ? [...checks, ...nestedRecord(row, context)] : checks, skipped };
}

/**
 * Checks for something that the tool created inside the row, such as a refund in a list. It applies only if some column
 * holds ids with the same prefix.
 */
function nestedRecord(row: FoundRow, { parts, table }: WriteContext): CheckedChange[] {
  const given = new Set(parts.ids.filter(({ inResult }) => !inResult).map(({ id }) => id));
  const made = parts.ids.find(({ id, inResult }) => inResult && !given.has(id) && isDistinctive(id));
  const prefix = made && idShape(made.id).startsWith("prefix") ? /^[a-z]+[-_]?/i.exec(made.id)?.[0] : undefined;
  if (made === undefined || prefix === undefined) return [];
  const pattern = new RegExp(`"${prefix}\\w*\\d`);
  const column = table.columns.find(({ path }) => [...table.valuesOf(path)].some((text) => pattern.test(text)));
  if (column === undefined) return [];
  const { value } = row.at(column.path);
  const status = hasId(stringifyJson(value), made.id) ? "holds" : "absent";
  return [{ status, claim: { column, value: made.id, kind: "added" }, claimed: made.id, observed: value }];
}
