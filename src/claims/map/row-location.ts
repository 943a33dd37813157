import type { WriteId, WriteParts } from "../extract/claimed-change.ts";
import { subjectOf } from "../names/vocabulary.ts";
import { type FoundRow, MOST_ROWS_PER_ID } from "../records/row-index.ts";
import type { RecordTable } from "../records/table.ts";
import type { ToolPlan } from "./tool-plan.ts";

export interface RowLocation {
  readonly table: RecordTable;
  readonly by?: WriteId;
  /** Whether `by` is the row's key, and not a value that other rows may share. */
  readonly isKey: boolean;
  readonly rows: readonly FoundRow[];
  /** Why finding no row proves nothing. */
  readonly doubt?: string;
}

const ANOTHER_ROW = /parent|related|linked|duplicate|original|source|master/i;

/** The rows that a write may be about. An export in several parts is searched in all. */
export function locate(plan: ToolPlan, { ids }: WriteParts): RowLocation | undefined {
  if (plan.tables.length === 1) return plan.tables[0] && locateIn(plan.tables[0], plan, ids);
  const places = plan.tables.map((table) => locateIn(table, plan, ids));
  return places.find(({ rows }) => rows.length > 0) ?? places.find(({ doubt }) => doubt === undefined) ?? places[0];
}

function locateIn(table: RecordTable, plan: ToolPlan, ids: readonly WriteId[]): RowLocation {
  const own = ownIds(table, plan, ids);
  return byKey(table, plan, own) ?? bySearch(table, plan, ids, own);
}

function byKey(table: RecordTable, plan: ToolPlan, own: readonly WriteId[]): RowLocation | undefined {
  const { keys } = table.contents;
  for (const by of own) {
    for (const key of keys) {
      const rows = table.find(key, by.id);
      if (rows.length === 0) continue;
      if (plan.entry.id === undefined) plan.assume(`${by.path} is the key`);
      plan.entry.id ??= by.path;
      return { table, by, isKey: true, rows };
    }
  }
  const missing = own.find(({ id }) => keys.some((key) => table.couldHold(key, id)));
  return missing && { table, by: missing, isKey: true, rows: [] };
}

/**
 * Finds rows without a key, by another value that the write names: the order of a refund, or the subject of a ticket.
 */
function bySearch(
  table: RecordTable,
  { action }: ToolPlan,
  ids: readonly WriteId[],
  own: readonly WriteId[],
): RowLocation {
  const { keys, indexes, rowCount, fields } = table.contents;
  const usable =
    action === "add" ? [] : ids.filter((id) => !id.inResult && !id.isGuess && id.noun !== "" && !own.includes(id));
  const searches = usable.flatMap((by) => {
    const columns = [...indexes.keys()].filter(
      (field) => !keys.includes(field) && subjectOf(field) === subjectOf(by.path),
    );
    const rows = columns.flatMap((field) => table.find(field, by.id));
    return rows.length > 0 || columns.some((field) => table.couldHold(field, by.id)) ? [{ by, rows }] : [];
  });
  const [narrowest] = searches
    .filter(({ rows }) => rows.length < MOST_ROWS_PER_ID && (rows.length > 0 || action === "create"))
    .sort((a, b) => a.rows.length - b.rows.length);
  if (narrowest !== undefined) return { table, isKey: false, ...narrowest };
  const nowhere = { table, by: own[0] ?? searches[0]?.by, isKey: false, rows: [] };
  // An empty JSON array names no fields, and lacks every row all the same.
  if (rowCount === 0 && fields.length === 0) return nowhere;
  if (own.length > 0) return { ...nowhere, doubt: `no column of ${table.place} holds ids like these` };
  return { ...nowhere, doubt: `nothing says which row of ${table.place} is meant` };
}

/** The ids that may be the row's key, likeliest first. */
function ownIds(table: RecordTable, plan: ToolPlan, ids: readonly WriteId[]): WriteId[] {
  const own = ids.filter((id) => id.path !== plan.key && !id.isGuess && isOwn(id, table, plan, ids));
  const rank = ({ inResult, noun }: WriteId): number =>
    (inResult === (plan.action === "create") ? 0 : 2) + (noun === "" || noun === table.kind ? 0 : 1);
  // Sorting allocates, and the ids are nearly always in order.
  if (own.some((id, index) => index > 0 && rank(id) < rank(own[index - 1] ?? id)))
    own.sort((a, b) => rank(a) - rank(b));
  return plan.key === undefined ? own : [...ids.filter(({ path }) => path === plan.key), ...own];
}

function isOwn(id: WriteId, table: RecordTable, { action, meaning }: ToolPlan, ids: readonly WriteId[]): boolean {
  const { noun, inResult, path } = id;
  if (noun === "" && inResult) return action !== "add";
  // The bare `id` that `add_comment` is given is the ticket's.
  if (noun === "") return action !== "create" || (/^(?:creat|insert)$/.test(meaning.verb) && meaning.nouns.length < 2);
  if (ANOTHER_ROW.test(path)) return false;
  if (noun === table.kind) return true;
  if (ids.some((other) => other.noun === table.kind)) return false;
  if (table.holds(noun)) return action !== "create" || inResult;
  if (action !== "add" && noun === meaning.object) return true;
  return table.kind === undefined && action !== "create" && id === ids[0];
}
