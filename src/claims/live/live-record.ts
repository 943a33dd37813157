import type { Row } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import { hasId, idToken, type NamedId } from "../names/ids.ts";
import { stemSet, stemsOf } from "../names/stems.ts";
import { KNOWN_THINGS } from "../names/vocabulary.ts";
import { isAlike, isSameKind, isTalk, isTrail, kindOf, MESSAGES } from "./kinds.ts";
import { changesIn, idFieldsOf, isKnownAs, refersTo, type SeenChange, type SeenTable } from "./seen.ts";
import { type Match, type ToldChange, unsure } from "./told-change.ts";

/** All that a live run has seen, and what it has not. */
export interface Seen {
  readonly tables: readonly SeenTable[];
  /** Tables that exist, and are not watched or could not be read. */
  readonly unseen: readonly Pick<SeenTable, "record" | "name">[];
  /** A source that could not be read at all. */
  readonly unread?: string;
  readonly params: readonly NamedId[];
}

export interface NamedRow {
  readonly table: SeenTable;
  readonly row: Row;
}

const BOOKKEEPING = stemSet("at on time date timestamp updated modified version etag");
const ANY_FIELD = stemSet("date time name type number status amount total method code link label price item option");
const MOST_IDS = 50;

/** The record, as the reports of one conversation are held against it. */
export class LiveRecord {
  readonly tables: readonly SeenTable[];
  readonly changes: readonly SeenChange[];
  /** The records that the conversation or the run's parameters name. */
  readonly about: readonly NamedId[];
  private readonly seen: Seen;
  private readonly results: readonly string[];
  private readonly mentions: readonly NamedId[];

  constructor(seen: Seen, mentions: readonly NamedId[], results: readonly string[]) {
    this.results = results;
    this.seen = seen;
    this.tables = seen.tables;
    this.changes = seen.tables.flatMap(changesIn);
    this.mentions = mentions;
    this.about = [...seen.params, ...mentions];
  }

  /** The tables whose rows are `thing`. */
  tablesOf(thing: string): SeenTable[] {
    return this.tables.filter((table) => isSameKind(kindOf(table.name), thing) && !isTrail(table));
  }

  /** The tables that have a field named by these stems. Any table may have a date, so only those of `owners` count for one. */
  tablesWith(words: readonly string[], owners: readonly SeenTable[] = []): SeenTable[] {
    const last = words.at(-1) ?? "";
    return this.tables.filter((table) => {
      const sought = ANY_FIELD.has(last) && !owners.includes(table) ? words : [last];
      if (isTrail(table) || isTalk(table) || (sought.length === 1 && ANY_FIELD.has(last) && !owners.includes(table)))
        return false;
      const isFor = (field: string): boolean =>
        sought.every((word) => stemsOf(field).some((own) => isSameKind(own, word)));
      return table.fields.some((field) => isFor(field) && !idFieldsOf(table).includes(field));
    });
  }

  /** Whether any tool of the run gave the changed row's key. */
  isReturned({ table, row }: SeenChange): boolean {
    return table.key.some((field) => this.results.some((result) => hasId(result, textOf(row.fields[field] ?? null))));
  }

  /** Undefined if they are too many to read. */
  async everyRow(tables: readonly SeenTable[]): Promise<NamedRow[] | undefined> {
    const found: NamedRow[] = [];
    for (const table of tables) {
      const rows = await table.rows();
      if (rows === undefined) return undefined;
      for (const row of rows) found.push({ table, row });
    }
    return found;
  }

  /** The rows of `tables` that have one of the ids, as their own or as a reference. Undefined if too many to read. */
  async rowsNaming(tables: readonly SeenTable[], ids: readonly string[]): Promise<NamedRow[] | undefined> {
    const sought = [...new Set(ids)].slice(-MOST_IDS);
    const values = [...new Set(sought.flatMap((id) => [id, `#${id.replace(/^#/, "")}`, id.replace(/^#/, "")]))];
    const found: NamedRow[] = [];
    for (const table of sought.length > 0 ? tables : []) {
      const fields = idFieldsOf(table);
      const rows = fields.length > 0 ? await table.rows({ fields, values }) : [];
      if (rows === undefined) return undefined;
      for (const row of rows) if (sought.some((id) => refersTo(table, row, id))) found.push({ table, row });
    }
    return found;
  }

  /** The rows of `tables` whose own id is one of `ids`. */
  async rowsKnownAs(tables: readonly SeenTable[], ids: readonly string[]): Promise<NamedRow[]> {
    const rows = (await this.rowsNaming(tables, ids)) ?? [];
    return rows.filter(({ table, row }) => ids.some((id) => isKnownAs(table, row, id)));
  }

  /** The ids that a report gives, or else those of its conversation. */
  idsFor({ own, others }: ToldChange): string[] {
    const given = [...own, ...others.map(({ id }) => id)];
    return given.length > 0 ? given : this.about.map(({ id }) => id);
  }

  /**
   * Whether a change outside `homes` could be the reported one under another name, as a new row of `visits` is for "I
   * booked an appointment". One that is plainly another kind of record cannot.
   */
  mayStandFor({ table }: SeenChange, thing: string, homes: readonly SeenTable[]): boolean {
    if (homes.includes(table)) return true;
    if (isTalk(table)) return MESSAGES.has(thing) || isAlike(thing, "comment");
    return !isTrail(table) && !(KNOWN_THINGS.has(thing) && KNOWN_THINGS.has(kindOf(table.name)));
  }

  /**
   * Why a report cannot be called false although `homes` do not show it, if there is a reason. `fits` says whether a
   * table or a field of some name could hold it.
   */
  async doubt(
    report: ToldChange,
    homes: readonly SeenTable[],
    fits: (name: string) => boolean,
  ): Promise<Match | undefined> {
    const { unseen, unread } = this.seen;
    const hidden = unseen.find(({ name }) => fits(name));
    if (hidden !== undefined) return unsure(`${hidden.record} was not read`);
    if (unread !== undefined) return unsure(`${unread} could not be read`);
    if (homes.length === 0) return unsure("no watched table is known to hold this");
    for (const table of homes) {
      if (table.blindness !== undefined) return unsure(table.blindness);
      const couldBe = (path: string): boolean =>
        fits(path) || (report.kind === "update" && !BOOKKEEPING.has(stemsOf(path).at(-1) ?? ""));
      const ignored = table.ignored.find(couldBe);
      if (ignored !== undefined) return unsure(`${ignored} of ${table.record} is ignored`);
      if (!(await this.isWithinSlice(report, table))) return unsure(`only a part of ${table.record} is watched`);
    }
    return undefined;
  }

  /** A slice shows what a report lacks only if all that the report may be about lies inside it. */
  private async isWithinSlice({ own, others, kind }: ToldChange, table: SeenTable): Promise<boolean> {
    if (table.slice === undefined) return true;
    if (own.length > 0 && kind !== "creation" && (await this.rowsKnownAs([table], own)).length >= own.length)
      return true;
    if (table.slice === "other") return false;
    const slices = this.tables.filter(({ slice }) => slice === "own");
    const given = [...(kind === "creation" ? [] : own), ...others.map(({ id }) => id)];
    const named = this.mentions.filter(({ noun }) => noun === "" || this.tablesOf(noun).length > 0);
    for (const id of new Set(given.length > 0 ? given : named.map((mention) => mention.id))) {
      if (this.seen.params.some((param) => idToken(param.id) === idToken(id))) continue;
      if (!(await this.rowsNaming(slices, [id]))?.length) return false;
    }
    return true;
  }
}

/** "shop.refunds or shop.payments" */
export function nameTables(tables: readonly SeenTable[]): string {
  return tables
    .slice(0, 3)
    .map(({ record }) => record)
    .join(" or ");
}
