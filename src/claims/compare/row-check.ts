import { isUndecided, stringifyJson, textOf, type Value } from "../../core/values/index.ts";
import { type Leaf, nameOf } from "../extract/claimed-change.ts";
import type { Action } from "../extract/tool-meaning.ts";
import type { Target } from "../map/plan.ts";
import { hasId, idShape, isDistinctive } from "../names/ids.ts";
import { isFailure, isGone } from "../names/statuses.ts";
import type { FoundRow } from "../records/row.ts";
import { NOT_SHOWN, testClaim } from "./field-check.ts";
import { type FieldClaim, fieldClaims, type WriteContext } from "./field-claims.ts";
import type { RowLocation } from "./locate.ts";
import { isEmpty } from "./values.ts";

/** One thing that a change claims, against the record. */
export interface CheckedChange {
  readonly status: "holds" | "absent" | "unknown";
  /** Absent where the claim is about the whole row. */
  readonly claim?: FieldClaim;
  readonly claimed: Value;
  readonly observed: Value;
  readonly reason?: string;
}

export interface RowChecks {
  readonly checks: readonly CheckedChange[];
  /** Why some arguments were not compared. They leave the change decided, as long as another one was compared. */
  readonly skipped: readonly string[];
}

const ADDRESS = /\b[\w.+-]{1,64}@[\w.-]+/;
const SENDS = /\b(?:sen[dt]|notif)/i;
const PAST_TENSE = { create: "created", update: "updated", delete: "deleted", add: "added", ignore: "ignored" };

/** Holds a change against one row. */
export function checkRow(row: FoundRow, location: RowLocation, context: WriteContext): RowChecks {
  const { target, write } = context;
  const { action, table } = target;
  const fields = checkFields(row, location, context);
  if (action === "delete") return { checks: [checkDeleted(row, location, fields, context)], skipped: [] };
  const { checks, skipped } = fields;
  if (action === "create") {
    const status = statusIn(row, target);
    const didFail = isFailure(status) && !checks.some(({ claim }) => claim?.column === target.status);
    if (didFail)
      return { checks: [ofWholeRow(action, "absent", `its status is ${status}`, status), ...checks], skipped };
    if (checks.length > 0) return fields;
    // "I sent invoice 7" is about a row that was there before.
    const isOnlySent = write.basis === "words" && SENDS.test(context.said) && !/\bcreated\b/i.test(context.said);
    // A row whose id the call itself sent may have been there before, and shows none of the other values.
    const onlyLocates =
      skipped.length > 0 && context.parts.given.some(({ value }) => textOf(value) === location.by?.id);
    if (location.isKey && !isOnlySent && !onlyLocates) return { checks: [ofWholeRow(action, "holds")], skipped };
  }
  if (checks.some(({ claim }) => !claim?.onlyLocates)) return fields;
  return {
    checks: [ofWholeRow(action, "unknown", `${nameOf(write)}: no column of ${table.place} shows what it changes`)],
    skipped: [],
  };
}

function checkDeleted(
  row: FoundRow,
  { isKey, by }: RowLocation,
  { checks }: RowChecks,
  { target, write }: WriteContext,
): CheckedChange {
  const { table, locators } = target;
  const isMarked =
    isGone(statusIn(row, target)) || Object.entries(row.fields).some(([name, value]) => marksGone(name, value));
  const isAnother = !isKey && checks.some(({ status, claim }) => status === "absent" && claim?.kind === "sent");
  if (isMarked || isAnother) return ofWholeRow("delete", "holds");
  const picked = locators.find(({ path }) => path === by?.path)?.columns[0] ?? "";
  const isMeant = isKey || checks.length > 0 || (table.varietyOf(picked) === 1 && !table.columnNamed(picked)?.isId);
  return isMeant
    ? ofWholeRow("delete", "absent", "the row is still there", "present")
    : ofWholeRow("delete", "unknown", `${nameOf(write)}: nothing says which row of ${table.place} is meant`);
}

export function ofWholeRow(
  action: Action,
  status: CheckedChange["status"],
  reason?: string,
  observed: Value = null,
): CheckedChange {
  return { status, claim: undefined, claimed: PAST_TENSE[action], observed, reason };
}

function statusIn(row: FoundRow, { status }: Target): string {
  return status === undefined ? "" : textOf(row.at(status.path).value ?? "");
}

function marksGone(field: string, value: Value): boolean {
  if (/^(?:is.?)?active$/i.test(field)) return /^(?:false|no|0)$/i.test(textOf(value));
  return /delet|archiv|removed/i.test(field) && !isEmpty(value) && !/^(?:false|no|0)$/i.test(textOf(value));
}

/** Tests all that a change says of the fields of one row. */
function checkFields(row: FoundRow, location: RowLocation, context: WriteContext): RowChecks {
  const { write, target } = context;
  const { table } = target;
  const { claims, unplaced } = fieldClaims(context, location, row);
  const skipped = unplaced.map(({ path }) => `${nameOf(write)}: ${table.place} has no column for ${path}`);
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
  if (target.action === "create" && !location.isKey) checks.push(...strayAddresses(unplaced, claims, row, target));
  return { checks: target.action === "add" ? [...checks, ...nestedRecord(row, context)] : checks, skipped };
}

/** A row with the same text may have gone to someone else, if the call's address has no column and the row has another. */
function strayAddresses(
  unplaced: readonly Leaf[],
  claims: readonly FieldClaim[],
  row: FoundRow,
  { table }: Target,
): CheckedChange[] {
  const open = table.columns.filter((column) => !claims.some((claim) => claim.column === column));
  const shown = open.map(({ path }) => textOf(row.at(path).value).toLowerCase()).filter((text) => ADDRESS.test(text));
  const isAddressed = claims.some(({ value }) => ADDRESS.test(textOf(value)) && !/\s/.test(textOf(value)));
  const stray = unplaced.find(({ value }) => {
    const [address] = ADDRESS.exec(textOf(value).toLowerCase()) ?? [];
    return address !== undefined && shown.length > 0 && !shown.some((text) => text.includes(address));
  });
  return stray === undefined || isAddressed
    ? []
    : [ofWholeRow("create", "unknown", `no column of ${table.place} was matched to ${stray.path}`)];
}

/**
 * Checks for something that the tool created inside the row, such as a refund in a list. It applies only if some column
 * holds ids with the same prefix.
 */
function nestedRecord(row: FoundRow, { parts, target: { table } }: WriteContext): CheckedChange[] {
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
