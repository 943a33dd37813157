import { type Contract, mayGainField, sourceNamed } from "../contract/contract.ts";
import type { Change, Condition, Where } from "../contract/selector.ts";
import { respellTable, type SourceKind, type Table, tableOf } from "../contract/source.ts";
import { isStructure } from "../contract/structure-table.ts";
import { type Lookup, type RunValues, runLookup } from "../contract/template.ts";
import { nearest } from "../errors.ts";
import { memoize } from "../values/collections.ts";
import { type Difference, differences } from "../values/differences.ts";
import { covers, pathsBelow, rootField, spelledAs } from "../values/path.ts";
import { contradicts, type Observed, TYPED } from "../values/spelling.ts";
import { some, type Truth, type Undecided } from "../values/truth.ts";
import { type Fields, fieldOf, mapFields, unread } from "../values/value.ts";
import { type Filled, type FilledWhere, fill, meets, NO_ROW, observe, type Row } from "./row.ts";
import type { Answers, RowVersions, Sharer, Spellings, TableEvidence } from "./table-evidence.ts";

/** What became of one row between the seal and now. */
export interface RowHistory extends Pick<RowVersions, "entered" | "duplicate" | "sharedWith"> {
  /** The row as it is, or for a deleted row as it was. */
  readonly now: Row;
  /** The row as it was, or for a created row as it is. */
  readonly earlier: Row;
  /** The row that `was` tests. It is empty for a created row. */
  readonly sealed: Row;
  readonly change: Change;
  readonly differences: readonly Difference[];
  /** Why this update may be only another spelling of the same value. */
  readonly doubt?: string;
  /** Whether the row meets the table's `mine` now. Only then can its change earn a pass. */
  readonly mineNow: Truth;
  /** Whether it meets `mine` now or did at the seal, so that an agent cannot hide a change by clearing its own mark. */
  readonly mineEver: Truth;
}

export interface Misspelling extends Undecided {
  /** The table has a field of nearly that name. */
  readonly isLikely: boolean;
}

// A file's size and hash follow from its content: to name one of the three is to account for all.
const FILE_CONTENT = ["text", "size", "sha256"];
const MOST_PATHS = 1000;
export const WHOSE_MIGRATION = { why: "the structure has changed, and the journal does not say by whom" };
const OUTSIDE_THE_SLICE = unread("the row was outside the slice at the seal, so what it held is not known");

/** A table's evidence, read by the contract's settings for it. */
export class WatchedTable {
  readonly record: string;
  readonly evidence: TableEvidence;
  readonly settings: Table;
  /** Fields in which the same text may mean something else now. */
  readonly respelt: readonly string[];
  readonly sourceKind: SourceKind;
  private readonly contract: Contract;
  private readonly isFiles: boolean;
  private readonly lookup: Lookup;
  private readonly mine: FilledWhere | undefined;
  private readonly unattributed: Undecided | undefined;
  private readonly rowBefore: (fields: Fields, answers?: Answers) => Row;
  readonly rowAfter: (fields: Fields, answers?: Answers) => Row;
  private histories: readonly RowHistory[] | undefined;

  constructor(contract: Contract, evidence: TableEvidence, values: RunValues) {
    const source = sourceNamed(contract, evidence.source);
    if (source === undefined) throw new RangeError(`The contract has no source ${evidence.source}`);
    this.record = `${evidence.source}.${evidence.table}`;
    this.contract = contract;
    this.evidence = evidence;
    const written = tableOf(source, evidence.table);
    this.settings = evidence.naming === "header" ? respellTable(written, evidence.fields) : written;
    this.respelt = respeltFields(evidence.spellings);
    this.sourceKind = source.kind;
    this.isFiles = source.kind === "files";
    this.lookup = runLookup(values);
    this.mine = this.settings.mine?.map((conditions) => this.fill(conditions, this.lookup));
    this.unattributed = source.journal && isStructure(evidence.table, evidence.fields) ? WHOSE_MIGRATION : undefined;
    this.rowBefore = rowMaker(evidence.spellings.before, this.settings);
    this.rowAfter = rowMaker(evidence.spellings.after, this.settings);
  }

  get rows(): readonly RowHistory[] {
    this.histories ??= this.evidence.rows.map((row) => this.historyOf(row));
    return this.histories;
  }

  /** A path from the contract, as this table's rows spell it. */
  spell(path: string): string {
    return this.evidence.naming === "header" ? spelledAs(path, this.evidence.fields) : path;
  }

  /** Like `spell`, but undefined if no row of this table can have the path. */
  find(written: string): string | undefined {
    const path = this.spell(written);
    const { fields, absentPaths } = this.evidence;
    return rootField(path, fields) === undefined || absentPaths.includes(written) ? undefined : path;
  }

  fill(conditions: readonly Condition[], lookup: Lookup): Filled[] {
    return conditions.map((condition) => this.respell(fill(condition, lookup)));
  }

  respell(condition: Filled): Filled {
    const { field, why } = this.column(condition.field);
    return why === undefined ? { ...condition, field } : { field, why };
  }

  /** A row's value at a path from the contract. */
  observe(row: Row, path: string): Observed {
    const { field, why } = this.column(path);
    return why === undefined ? observe(row, field) : { value: unread(why), spelling: TYPED, unordered: [] };
  }

  /** A column that has gone since the seal is not null: nothing can be said about it. */
  private readonly column = memoize(MOST_PATHS, (written): { field: string; why?: string } => {
    const field = this.spell(written);
    const isGone = this.evidence.naming !== "none" && rootField(field, this.evidence.fields) === undefined;
    return isGone ? { field, why: `${this.record} no longer has the field "${field}"` } : { field };
  });

  /** For a path that a rule reads and no row has: why it may be misspelt, and the field that may be meant. */
  misspelling(path: string): Misspelling | undefined {
    const { absentPaths, fields } = this.evidence;
    if (!absentPaths.includes(path)) return undefined;
    const meant = rootField(path, fields) === undefined ? nearest(path, fields) : undefined;
    if (meant === undefined && mayGainField(this.contract, this.record, path)) return undefined;
    const advice = meant ? `Did you mean "${meant}"?` : "If only the agent sets it, name it in the fields of an allow";
    return { why: `${noRowHas(this.record, path)}. ${advice}`, isLikely: meant !== undefined };
  }

  /** A field that no row has may be misspelt, so a search on it that finds nothing proves nothing. */
  blindSpot(where: Where | undefined): string | undefined {
    const blind = where?.flat().find(({ field }) => this.evidence.absentPaths.includes(field));
    return blind && noRowHas(this.record, blind.field);
  }

  /** Why no check can pass on this table's being empty. */
  get emptiness(): string | undefined {
    const advice = `Give ${this.evidence.source} a probe to show that its credentials still see data`;
    return this.evidence.unproven && `${this.record} is empty, which alone proves nothing. ${advice}`;
  }

  /** Why no check can pass on finding nothing in this table. */
  get staleness(): string | undefined {
    const { stale, source } = this.evidence;
    return stale && whyStale(stale, source);
  }

  /** Whether naming these paths accounts for a difference. */
  accountsFor(paths: readonly string[], { steps }: Difference): boolean {
    const namesContent = this.isFiles && paths.some((path) => FILE_CONTENT.includes(path));
    return covers(namesContent ? [...paths, ...FILE_CONTENT] : paths, steps);
  }

  historyOf({ before, after, answers, ...marks }: RowVersions): RowHistory {
    const current = after && this.rowAfter(after, answers?.after);
    const known = marks.entered && after ? this.keyAlone(after) : before;
    const old = known && this.rowBefore(known, answers?.before);
    const now = current ?? old ?? NO_ROW;
    const earlier = old ?? current ?? NO_ROW;
    const sealed = old ?? NO_ROW;
    const found =
      old === null || current === null || marks.entered
        ? []
        : (answers?.differences ?? this.differencesOf(old, current));
    const differs = found.length > 0 || marks.entered !== undefined;
    const change = old === null ? "created" : current === null ? "deleted" : differs ? "updated" : "unchanged";
    const isMine = (row: Row): Truth => this.unattributed ?? (this.mine === undefined || meets(this.mine, row, sealed));
    const doubt = found.every((difference) => difference.doubt !== undefined) ? found[0]?.doubt : undefined;
    const sharer = this.soleSharer(marks.sharedWith ?? [], found);
    const unlessShared = (mine: Truth): Truth => (mine === true && sharer ? mayBeBy(sharer.run) : mine);
    const mineNow = unlessShared(isMine(now));
    const mineEver = unlessShared(some([now, earlier], isMine));
    return { ...marks, now, earlier, sealed, change, differences: found, doubt, mineNow, mineEver };
  }

  /** The fields by which a row is in the slice, one of which must have changed if it moved in. */
  sliceFields({ now }: RowHistory): string[] {
    const { where = [], query, ignore } = this.settings;
    const met = where.filter((conditions) => meets([this.fill(conditions, this.lookup)], now) !== false);
    const fields = met.flat().map(({ field }) => this.spell(field));
    const isWatched = (field: string): boolean => !covers(ignore, field.split("."));
    return query === undefined && fields.every(isWatched) ? fields : [];
  }

  /** One of the overlapping runs, if their contracts together account for the whole change. */
  private soleSharer(sharers: readonly Sharer[], found: readonly Difference[]): Sharer | undefined {
    const paths = sharers.flatMap((sharer) => sharer.paths ?? []);
    const coversAll = found.length > 0 && found.every((difference) => this.accountsFor(paths, difference));
    return sharers.find((sharer) => coversAll || sharer.paths === undefined);
  }

  private keyAlone(fields: Fields): Fields {
    return mapFields(fields, (value, name) => (this.evidence.key.includes(name) ? value : OUTSIDE_THE_SLICE));
  }

  private differencesOf(old: Row, current: Row): Difference[] {
    // The same bytes are no change, however they were decoded at the seal.
    const hasSameBytes = this.isFiles && old.fields.sha256 !== undefined && old.fields.sha256 === current.fields.sha256;
    const all = new Set([...Object.keys(old.fields), ...Object.keys(current.fields)]);
    const names = [...all].filter((name) => !(hasSameBytes && name === "text"));
    const found = names
      .filter((name) => fieldOf(old.fields, name) !== fieldOf(current.fields, name) || this.respelt.includes(name))
      .flatMap((name) =>
        differences(observe(old, name), observe(current, name), pathsBelow(this.settings.ignore, name)).map(
          (difference) => ({ ...difference, steps: [name, ...difference.steps] }),
        ),
      );
    const textTellsAll = this.isFiles && found.some(({ steps, doubt }) => steps[0] === "text" && doubt === undefined);
    return textTellsAll ? found.filter(({ steps }) => steps[0] !== "size" && steps[0] !== "sha256") : found;
  }
}

export function noRowHas(place: string, field: string): string {
  return `no row of ${place} has the field "${field}", so it may be misspelt or hidden from this reader`;
}

export function whyStale(file: string, source: string): string {
  const advice = `Export it again, or write refresh: none on ${source} if the file itself is the record`;
  return `${file} was not written since the seal, so it cannot show what the agent did. ${advice}`;
}

export function mayBeBy(run: string): Undecided {
  const ending = `If it is over, end it with \`donewhen check ${run}\` before the next seal`;
  const advice = `${ending}. To tell open runs apart, use a journal, or give each its own rows with where or mine`;
  return { why: `${run} was open on the same system, and the change may be its agent's. ${advice}` };
}

function respeltFields({ before, after }: TableEvidence["spellings"]): string[] {
  if (before === after) return [];
  const earlier = new Map(before);
  return after.filter(([field, now]) => contradicts(earlier.get(field) ?? now, now)).map(([field]) => field);
}

function rowMaker(byField: Spellings, { unordered }: Table): (fields: Fields, answers?: Answers) => Row {
  let spellings: Row["spellings"] | undefined;
  return (fields, answers) => {
    spellings ??= new Map(byField);
    return { fields, spellings, unordered, answers };
  };
}
