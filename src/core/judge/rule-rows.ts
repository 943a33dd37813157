import type { Rule, RuleList } from "../contract/rule.ts";
import type { RecordSelector } from "../contract/selector.ts";
import { type Lookup, splitReference } from "../contract/template.ts";
import { inside } from "../values/equals.ts";
import { asContainer, show } from "../values/json.ts";
import { isNull, meaningOf } from "../values/meanings.ts";
import type { Observed } from "../values/spelling.ts";
import type { Truth } from "../values/truth.ts";
import { unread, whyUnread } from "../values/value.ts";
import { type Filled, fill, observeInside, type Row, UnboundReference } from "./row.ts";
import type { RowHistory, WatchedTable } from "./watched-table.ts";
import { changeFits, type World } from "./world.ts";

/** One row that a rule is about. A rule without `each` has one subject, which is no row. */
export interface RuleSubject {
  readonly table?: WatchedTable;
  readonly history?: RowHistory;
  /** Undecided where the change may be another writer's, or no change at all. */
  readonly isTaken: Truth;
}

/** One alternative of a list's `where`, filled in for one subject. */
export interface Search {
  readonly conditions: readonly Filled[];
  /** Why the rows that it finds may not be meant. */
  readonly doubt?: string;
}

export function subjectsOf({ each }: Rule, world: World): RuleSubject[] {
  if (each === undefined) return [{ isTaken: true }];
  const table = world.tables.get(each.record);
  const subjects: RuleSubject[] = [];
  for (const history of table?.rows ?? []) {
    const isTaken = takes(each, history);
    if (isTaken !== false) subjects.push({ table, history, isTaken });
  }
  return subjects;
}

/** As for a `never`, an agent cannot put a row out of a rule's reach by clearing its own mark. */
export function takes({ change }: RecordSelector, history: RowHistory): Truth {
  return changeFits(change, "never", history);
}

export function versionOf({ history }: RuleSubject, name: string): Row | undefined {
  if (name === "row") return history?.change === "deleted" ? undefined : history?.now;
  return history?.change === "created" ? undefined : history?.earlier;
}

/** The rows of one of the rule's other lists for the same subject. Undefined for any other name. */
export type EarlierList = (name: string) => { rows: readonly Row[]; table?: WatchedTable; doubt?: string } | undefined;

/** An alternative that takes a value from `old`, where there is none, finds no row and is left out. */
export function searchesOf({ where }: RuleList, subject: RuleSubject, world: World, earlier: EarlierList): Search[] {
  return where.flatMap((written) => {
    let isVoid = false;
    let doubt: string | undefined;
    const lookup: Lookup = (reference, inText) => {
      const { name, path } = splitReference(reference);
      if (path === "" || name === "run") return world.lookup(reference, inText);
      const list = earlier(name);
      if (list?.doubt !== undefined) throw new UnboundReference(list.doubt);
      const rows = list?.rows ?? [versionOf(subject, name) ?? []].flat();
      const { table } = list ?? subject;
      const [head = "", ...rest] = (list ? path.slice("*.".length) : path).split(/\.\*(?:\.|$)/);
      const isMany = list !== undefined || rest.length > 0;
      isVoid ||= rows.length === 0 && !isMany;
      if (rows.length === 0 || table === undefined) return [];
      const found = rest.reduce(
        eachAt,
        rows.map((row) => table.observe(row, head)),
      );
      const obstacle = found.map(({ value }) => whyUnread(value)).find(Boolean);
      if (obstacle !== undefined) throw new UnboundReference(`\${${reference}} is not known: ${obstacle}`);
      const values = found.filter(({ value, spelling }) => !isNull(value, spelling));
      const [first] = values;
      if (isMany) return values.map(meaningOf);
      if (first !== undefined) return inText ? first.value : meaningOf(first);
      if (inText) throw new UnboundReference(`\${${reference}} is null`);
      // In a join null finds nothing, and for a matcher it finds null. Only the owner knows which is meant.
      doubt = `\${${reference}} is null, and so is that field of other rows. Add ${reference} != null to when`;
      return null;
    };
    const conditions = written.map((condition) => fill(condition, lookup));
    return isVoid ? [] : { conditions, doubt };
  });
}

/** What `*.path` gives of each of these lists or maps. */
function eachAt(parents: readonly Observed[], path: string): Observed[] {
  return parents.flatMap((parent) => {
    const { value, spelling } = parent;
    if (isNull(value, spelling) || whyUnread(value) !== undefined) return parent;
    const container = asContainer(value, spelling);
    if (container === undefined) return { ...parent, value: unread(`${show(value)} is not a list`) };
    const items = Object.entries(container).map(([step, item]) => inside(parent, step, item));
    return path === "" ? items : items.map((item) => observeInside(item, path));
  });
}
