import { doneSelectors, namesInQueries, rowChecks, type Source } from "../../core/contract/index.ts";
import {
  asIfAlone,
  asItStands,
  type FilledWhere,
  type MaskedTable,
  type RowEdit,
  type TableEvidence,
} from "../../core/judge/index.ts";
import { type Fields, groupBy, rootField, stringifyJson } from "../../core/values/index.ts";
import { type PastRuns, type Period, unreadable } from "../../sources/index.ts";
import type { RunContext } from "../context.ts";
import type { CapturedStates, FilePair } from "../gathering.ts";
import { editedCopy, type TableEdit } from "./edited-copy.ts";
import { JournalRead } from "./journal-read.ts";
import { listStates } from "./listed-rows.ts";
import type { OwnTable, Scanner } from "./own-table.ts";
import { refuseBlindChecks } from "./seal-journal.ts";
import { writesOrGap } from "./stale-tags.ts";
import { type Changes, reads, type Written, wantedRows } from "./wanted-rows.ts";

/** What is shared while a run's states are written. */
interface RunRead {
  readonly read: JournalRead;
  /** The mark of the seal. */
  readonly start: string;
  /** The rows now, or at the end of a past run. */
  readonly last: Scanner;
  readonly changes: Changes;
  readonly wanted: ReadonlyMap<string, FilledWhere>;
  /** A snapshot of the wanted rows as they are now. The other files are named after it. */
  readonly file: string;
  readonly sealedFile?: string;
}

/** The most states of a run that a `never` query is tried on, besides the last. */
const MOST_PASSING = 20;

/**
 * A run's states on a journaled source: two small snapshots that differ by exactly its own changes. Both also hold the
 * other rows that checks ask for, as those are now.
 */
export function captureRun(
  context: RunContext,
  source: Source,
  file: string,
  sealedFile: string,
  { keepsOpen = false } = {},
): Promise<CapturedStates> {
  return JournalRead.during(context, source, { run: context.run, keepsOpen }, async (read) => {
    const start = context.marks?.[source.name];
    if (start === undefined) throw unreadable("the seal has no mark in the journal.");
    const states = await statesOf(read, { start }, file, sealedFile);
    if (states.journal?.gap) await read.close();
    return { ...states, reader: keepsOpen ? { ...read.journal.now, close: () => read.close() } : undefined };
  });
}

/** The same for a run that nobody sealed, as things stood at its end. `period` holds the times of its log. */
export function capturePastRun(
  context: RunContext,
  source: Source,
  file: string,
  period: Period = {},
): Promise<CapturedStates> {
  return JournalRead.during(context, source, { run: context.run }, async (read) => {
    refuseBlindChecks(read);
    const [start, end] = await pastOf(read).marksOf(context.run, period);
    return statesOf(read, { start, end }, file);
  });
}

export function pastRuns(context: RunContext, source: Source, period: Period = {}): ReturnType<PastRuns["list"]> {
  return JournalRead.during(context, source, {}, (read) => pastOf(read).list(period));
}

function pastOf({ journal }: JournalRead): PastRuns {
  if (journal.past === undefined) throw unreadable("this kind of journal cannot show a run that was not sealed.");
  return journal.past;
}

async function statesOf(
  read: JournalRead,
  { start, end }: { readonly start: string; readonly end?: string },
  file: string,
  sealedFile?: string,
): Promise<CapturedStates> {
  const { context, source, journal, names, tables } = read;
  const last = end === undefined ? journal.now : journal.at(end);
  const { writes, gap } = await writesOrGap(context, journal, start, end);
  const written = new Map(tables.map((table) => [table, table.writesIn(writes)]));
  const changes = new Map([...written].map(([table, own]) => [table, table.netOf(own)]));
  const wanted = gap ? new Map() : await wantedRows(context, source, names, changes, last);
  for (const [table, own] of changes) if (own.length > 0 || wanted.has(table.name)) await read.samplePaths(table);
  const snapshot = await read.capture(file, read.scansOf(wanted, last), sealedFile);
  const run: RunRead = { read, start, last, changes, wanted, file, sealedFile };
  const transactions = [...new Set(writes.map(({ transaction }) => transaction).reverse())].reverse();
  const others = gap
    ? {}
    : {
        ...(await amongOthers(run)),
        lists: await listStates(read, written, { start, end, transactions }),
        passing: passingStates(run, transactions, written),
      };
  return {
    source,
    snapshot,
    ...pairOf(run, "own", changes),
    rowsAt: (table, at, where) => read.rowsAt(table, where, at === "seal" ? start : end),
    journal: { gap, writes: singleWrites(read, written, gap !== undefined), masked: maskedIn(changes), ...others },
  };
}

/** `original` holds rows that the run has changed as `held` says: as they were before it, or after. */
function pairOf(run: RunRead, name: string, changes: Changes, original = run.file, held: Side = "after"): FilePair {
  const edits = (side: Side): TableEdit[] =>
    [...changes].flatMap(([table, own]) =>
      own.length === 0
        ? []
        : { table, remove: rowsOf(own, table.key.length > 0 ? undefined : held), add: rowsOf(own, side) },
    );
  const after = edits("after");
  return {
    beforeFile: editedCopy(original, `${run.file}.${name}-before`, edits("before"), run.sealedFile),
    afterFile: after.length === 0 ? original : editedCopy(original, `${run.file}.${name}-after`, after),
  };
}

type Side = "before" | "after";

function rowsOf(edits: readonly RowEdit[], side?: Side): Fields[] {
  return edits.map((edit) => (side ? edit[side] : (edit.after ?? edit.before))).filter((row) => row !== null);
}

/** Where others have written to the tables that `done` reads: the states with their later writes, and without any. */
async function amongOthers(run: RunRead): Promise<{ standing?: FilePair; alone?: FilePair }> {
  const { read, start, last, changes, wanted, file, sealedFile } = run;
  const { context, source, journal, tables } = read;
  // At a turn, checks only explain changes.
  const checks = context.contract.isPolicy ? [] : doneSelectors(context.contract);
  const checked = tables.filter(({ name }) => checks.some((check) => reads(check, source, name)));
  const shared = await journal.writtenByOthers(
    context.run,
    start,
    checked.map(({ name }) => name),
  );
  const atSeal = journal.at(start);
  const standing = new Map(changes);
  const alone = new Map(changes);
  for (const [table, own] of changes) {
    const isShared = shared.includes(table.name);
    // Reading the rows again also shows where the contract's key is another row's too.
    if (own.length === 0 || (!isShared && table.hasSureKey)) continue;
    const now = await table.find(last, own);
    if (!isShared) continue;
    const isKeyed = table.key.length > 0;
    standing.set(
      table,
      own.map((edit) => (isKeyed || edit.after ? asItStands(edit, now.get(edit.id)?.pop() ?? null) : edit)),
    );
    const sealed = await table.find(
      atSeal,
      own.filter(({ before, after }) => before && after),
    );
    const expected = expectedFields(read, table);
    alone.set(
      table,
      own.map((edit) => asIfAlone(edit, sealed.get(edit.id)?.[0] ?? null, expected)),
    );
  }
  const readsShared = shared.some((name) => wanted.has(name));
  const old = readsShared ? await read.capture(`${file}.old`, read.scansOf(wanted, atSeal), sealedFile) : undefined;
  const differs = (other: Changes) => [...changes].some(([table, own]) => textOf(own) !== textOf(other.get(table)));
  return {
    standing: differs(standing) ? pairOf(run, "standing", standing) : undefined,
    alone: old || differs(alone) ? pairOf(run, "alone", alone, old?.file, old && "before") : undefined,
  };
}

function textOf(edits: readonly RowEdit[] = []): string {
  return stringifyJson(edits.map(({ before, after }) => [before, after]));
}

function expectedFields(
  { context: { contract }, source }: JournalRead,
  { name, shape: { fields } }: OwnTable,
): string[] {
  const checks = doneSelectors(contract).filter((check) => reads(check, source, name));
  const queried = checks.some(({ kind }) => kind === "sql") ? namesInQueries(contract, source) : [];
  const expected = rowChecks(contract).flatMap((check) => (checks.includes(check) ? check.expect : []));
  const paths = [...expected.map(({ field }) => field), ...queried];
  return fields.filter((field) => paths.some((path) => rootField(path.toLowerCase(), [field.toLowerCase()])));
}

function maskedIn(changes: Changes): MaskedTable[] {
  return [...changes].flatMap(([{ shape }, own]) => {
    const earlier = own.flatMap((change) => change.earlier ?? []);
    const uncancelled = [...own, ...earlier].flatMap((change) => change.uncancelled ?? []);
    return earlier.length + uncancelled.length === 0 ? [] : { shape, earlier, uncancelled };
  });
}

/** For `never`: each write to a row that was written again. Across a gap the net change is unknown, so then all of them. */
function singleWrites({ context, source }: JournalRead, written: Written, all: boolean): TableEvidence[] {
  return [...written].flatMap(([table, writes]) => {
    const isBanned = context.contract.never.some(
      (never) => never.kind === "record" && reads(never, source, table.name),
    );
    const kept = [...groupBy(isBanned ? writes : [], ({ id }) => id).values()].filter(
      ({ length }) => all || length > 1,
    );
    return kept.length === 0
      ? []
      : { ...table.shape, rows: kept.flat().map(({ before, after }) => ({ before, after })) };
  });
}

/** For `never` queries: the run's state just before each transaction that wrote one of its rows again. */
function passingStates(run: RunRead, order: readonly string[], written: Written): FilePair[] | "too many" {
  const { context, source } = run.read;
  const queries = context.contract.never.filter(({ kind }) => kind === "sql");
  const watched = [...written].filter(([{ name }]) => queries.some((never) => reads(never, source, name)));
  const rewriting = new Set(
    watched.flatMap(([, own]) =>
      [...groupBy(own, ({ id }) => id).values()].flatMap(([first, ...later]) =>
        later.flatMap(({ transaction }) => (transaction === first.transaction ? [] : transaction)),
      ),
    ),
  );
  if (rewriting.size > MOST_PASSING) return "too many";
  return [...rewriting].map((transaction) => {
    const done = new Set(order.slice(0, order.indexOf(transaction)));
    const soFar = watched.map(
      ([table, own]) => [table, table.netOf(own.filter((write) => done.has(write.transaction)))] as const,
    );
    const start = pairOf(run, `${transaction}-start`, run.changes).beforeFile;
    return pairOf(run, transaction, new Map(soFar), start, "before");
  });
}
