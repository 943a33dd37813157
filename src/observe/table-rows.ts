import { createHmac } from "node:crypto";
import { type Source, soughtPaths, tableOf } from "../core/contract/index.ts";
import {
  irrelevanceTest,
  observe,
  type RowHistory,
  type RowTest,
  type RowVersions,
  type TableEvidence,
  unboundLookup,
  WatchedTable,
} from "../core/judge/index.ts";
import { fieldsFingerprint, fingerprint, isCode, numbersOf, pathsBelow, timesOf } from "../core/values/index.ts";
import type { RunContext } from "./context.ts";
import type { PairedRow, TablePair } from "./snapshot/pair.ts";

// Up to the first limit every changed row is evidence. Past it, only those that a verdict can depend on.
const ALL_CHANGES_UP_TO = 10_000;
const MAX_ROWS = 100_000;

interface UnpairedRow {
  readonly row: PairedRow;
  readonly history: RowHistory;
}

/** Gathers the rows of one table that the judge needs, in bounded memory. */
export class TableRows {
  readonly watched: WatchedTable;
  /** A hash of all the changes, whatever their order. It ties a review to what was reviewed, and is 0 without one. */
  fingerprint = 0n;
  /** A row has appeared in the slice, and nothing tells whether it is new or was moved there. */
  hasRowOfUnknownOrigin = false;
  readonly pair: TablePair;
  private readonly rows = new Map<string, PairedRow>();
  private readonly repaired = new Map<string, PairedRow>();
  /** How many of `rows` exist now. Once that is all of the table, there is none left to select. */
  private existing = 0;
  private omitted = 0;
  private truncated = false;

  constructor(context: RunContext, source: Source, pair: TablePair) {
    this.pair = pair;
    this.watched = new WatchedTable(context.contract, shapeOf(context, source, pair), context);
  }

  get evidence(): TableEvidence {
    const rows = [...this.rows.values()].map(({ id: _id, rowids: _rowids, ...versions }) => versions);
    return { ...this.watched.evidence, rows, omitted: this.omitted, truncated: this.truncated };
  }

  addChanges(context: RunContext): void {
    const { pair, watched } = this;
    const { ignore } = watched.settings;
    let test: ReturnType<typeof irrelevanceTest> | undefined;
    const isBystander = (history: RowHistory): boolean => {
      test ??= irrelevanceTest(context.contract, watched, unboundLookup(context));
      return test(history);
    };
    const salt = context.contract.done.some(({ kind }) => kind === "review") ? context.salt() : undefined;
    const consider = (paired: PairedRow): void => {
      const row = paired.before === null ? { ...paired, ...this.originOf(paired) } : paired;
      const history = watched.historyOf(row);
      if (history.change === "unchanged") return;
      if (salt !== undefined && history.mineEver !== false) this.fingerprint += this.hashOf(history, salt);
      if (this.rows.size >= ALL_CHANGES_UP_TO && isBystander(history)) this.omitted++;
      else this.add(row);
    };
    const isSheet = [pair.before, pair.after].some((side) => side?.naming === "header");
    const unpaired: UnpairedRow[] = [];
    for (const row of pair.differing(ignore, watched.respelt.length > 0)) {
      const isUnpaired =
        isSheet && (row.before === null || row.after === null) && unpaired.length < MAX_ROWS && !pair.isDuplicate(row);
      if (isUnpaired) unpaired.push({ row, history: watched.historyOf(row) });
      else consider(row);
      if (this.truncated) break;
    }
    for (const row of pairRespelt(unpaired, watched.evidence.key, ignore)) {
      this.repaired.set(row.id, row);
      consider(row);
    }
  }

  /** Adds the unchanged rows that a selector takes or may take. */
  addSelected(test: Pick<RowTest, "where" | "selects">): void {
    if (this.existing === this.pair.after?.rows) return;
    for (const candidate of this.pair.candidates(test.where)) {
      const row = this.repaired.get(candidate.id) ?? candidate;
      if (!this.rows.has(row.id) && test.selects(this.watched.historyOf(row)) !== false) this.add(row);
      if (this.truncated) return;
    }
  }

  /**
   * Marks a row that the sealed snapshot lacks but that may not be new: its key is a duplicate, or it moved into the
   * slice.
   */
  private originOf(row: PairedRow): Pick<RowVersions, "duplicate" | "entered"> {
    if (this.pair.isDuplicate(row)) return { duplicate: true };
    // An old timestamp or a low id is only a hint, since either can be set. Only the seal's list of keys is proof.
    if (this.pair.seemsOlder(row)) return { entered: this.pair.entryOf(row) === "surely" ? "surely" : "perhaps" };
    const { settings, evidence } = this.watched;
    const goesByKey = settings.where?.flat().every(({ field }) => evidence.key.includes(this.watched.spell(field)));
    // If the slice filters on the key alone, a row cannot move into it: another key would make it another row.
    if (settings.query === undefined && goesByKey !== false) return {};
    const entered = this.pair.entryOf(row);
    this.hasRowOfUnknownOrigin ||= entered === "unknown";
    return entered === undefined || entered === "unknown" ? {} : { entered };
  }

  private hashOf({ change, now }: RowHistory, salt: Uint8Array): bigint {
    const fields = Object.keys(now.fields).map((name) => [name, observe(now, name)] as const);
    const text = [this.watched.record, change, fieldsFingerprint(fields, this.watched.settings.ignore)].join("\n");
    return BigInt(`0x${createHmac("sha256", salt).update(text).digest("hex")}`);
  }

  private add(row: PairedRow): void {
    this.truncated ||= this.rows.size >= MAX_ROWS;
    if (this.truncated) return;
    if (row.after !== null && !this.rows.has(row.id)) this.existing++;
    this.rows.set(row.id, row);
  }
}

function shapeOf({ contract }: RunContext, source: Source, pair: TablePair): TableEvidence {
  const { name, before, after } = pair;
  const latest = after ?? before;
  const hasSchema = latest?.naming !== "none";
  const fields =
    hasSchema || before === after
      ? (latest?.fields ?? [])
      : [...new Set([before, after].flatMap((side) => side?.fields ?? []))];
  return {
    source: source.name,
    table: name,
    key: (after?.rows ? after : before)?.key ?? tableOf(source, name).key ?? [],
    fields,
    naming: latest?.naming ?? "none",
    derived: source.tables === undefined && latest?.view === true,
    spellings: { before: before?.spellings ?? [], after: after?.spellings ?? [] },
    absentPaths: soughtPaths(contract, source, name).filter((path) => pair.lacksPath(path)),
    ...(after?.unproven && { unproven: true }),
    rows: [],
    omitted: 0,
    truncated: false,
  };
}

/**
 * Saving a sheet again can respell what identifies a row: 2026-01-15 as 1/15/2026, or $12.50 as 12.5. Such a row looks
 * deleted and created. This joins the two, under the created one's id, and leaves it to the judge whether they differ.
 */
function pairRespelt(
  unpaired: readonly UnpairedRow[],
  key: readonly string[],
  ignored: readonly string[],
): PairedRow[] {
  const paired: PairedRow[] = [];
  const left = new Set(unpaired);
  const created = unpaired.filter(({ row }) => row.before === null);
  const deleted = unpaired.filter(({ row }) => row.after === null);
  // An ambiguous cell, such as 1/2/2026, has two meanings. A file uses one of them throughout, so each is tried in
  // turn.
  for (const meaning of created.length > 0 && deleted.length > 0 ? [0, 1] : []) {
    const waiting = new Map<string, UnpairedRow[]>();
    for (const old of deleted.filter((item) => left.has(item))) {
      const identity = identityOf(old.history, key, ignored, meaning);
      const others = waiting.get(identity);
      if (others === undefined) waiting.set(identity, [old]);
      else others.push(old);
    }
    for (const now of created.filter((item) => left.has(item))) {
      const old = waiting.get(identityOf(now.history, key, ignored, meaning))?.pop();
      if (old === undefined) continue;
      paired.push({ ...now.row, before: old.row.before, rowids: { ...now.row.rowids, before: old.row.rowids.before } });
      left.delete(old);
      left.delete(now);
    }
  }
  return [...paired, ...[...left].map(({ row }) => row)];
}

function identityOf({ now }: RowHistory, key: readonly string[], ignored: readonly string[], meaning: number): string {
  const fields = key.length > 0 ? key : Object.keys(now.fields).filter((field) => !ignored.includes(field));
  const parts = fields.toSorted().map((field) => {
    const observed = observe(now, field);
    const times = timesOf(observed.value, observed.spelling).map(({ seconds }) => `@${seconds.text}`);
    const numbers = isCode(observed.value) ? [] : numbersOf(observed.value, observed.spelling);
    const meanings = times.length > 0 ? times : numbers.map(({ value }) => value.text);
    return meanings[meaning] ?? meanings[0] ?? fingerprint(observed, pathsBelow(ignored, field));
  });
  return JSON.stringify(parts);
}
