import { observe, type RowHistory, type WatchedTable } from "../core/judge/index.ts";
import { equals, mentions, textOf } from "../core/values/index.ts";
import { withRefusals } from "./extract/answers.ts";
import { type ClaimedChange, partsOf } from "./extract/claimed-change.ts";
import { callWrites } from "./extract/from-calls.ts";
import { meaningOf } from "./extract/tool-meaning.ts";
import type { ToolCall, Turn } from "./logs/trajectory.ts";
import { assertionsOf } from "./logs/words/message.ts";
import { idsInText, idToken, isSameId } from "./names/ids.ts";
import { stemsOf } from "./names/stems.ts";
import { isMoney } from "./names/vocabulary.ts";

/** A row that a call is about, and those of its fields for which the call sent a value. */
export interface WrittenRow {
  readonly table: WatchedTable;
  readonly row: RowHistory;
  readonly sent: readonly string[];
}

/** Of a table's changed rows, those that a conversation shows its own agent to have written, by a call or in its words. */
export function rowsShownIn(said: readonly Turn[]): (table: WatchedTable) => RowHistory[] {
  const run = withRefusals({ turns: said });
  const calls = run.turns.flatMap(({ calls }) => calls).filter(({ failed, result }) => !failed && result !== undefined);
  const writes = calls
    .flatMap((call) => callWrites(call, () => undefined))
    .filter(({ basis, mayRead }) => basis === "call" && !mayRead);
  const sentences = assertionsOf(run).map(({ sentence }) => sentence);
  return (table) => {
    const changed = table.rows.filter(({ change }) => change !== "unchanged");
    const tests = [
      ...writes.map((write) => callTest(write, table)),
      ...sentences.map((text) => wordsTest(text, table)),
    ];
    // What fits two rows tells neither from another run's.
    return tests.map((test) => changed.filter(test)).flatMap((rows) => (rows.length === 1 ? rows : []));
  };
}

/**
 * The rows that a call set out to write, whatever became of them, or undefined for a call that may only read. It is for
 * showing, so it takes looser evidence than a verdict may.
 */
export function rowsWrittenBy(call: ToolCall, tables: readonly WatchedTable[]): WrittenRow[] | undefined {
  const writes = callWrites(call, () => undefined).filter(({ mayRead }) => !mayRead);
  if (writes.length === 0) return undefined;
  return writes.flatMap((write) => {
    const { given, ids } = partsOf(write);
    const { action, nouns } = meaningOf(write.phrase);
    const found = (tests: (table: WatchedTable) => (row: RowHistory) => boolean): WrittenRow[] =>
      tables.flatMap((table) => {
        const sent = given.flatMap(({ path }) => table.find(path) ?? []);
        return table.rows.filter(tests(table)).map((row) => ({ table, row, sent }));
      });
    const makesRow = action === "create" || action === "add";
    const sharesAnId = (table: WatchedTable) => (row: RowHistory) =>
      row.change === "created" &&
      nouns.includes(nounOf(table)) &&
      ids.some(({ path, id }) => isSameId(textOf(observe(row.now, table.spell(path)).value), id));
    const namesIt = (table: WatchedTable) => (row: RowHistory) =>
      table.sourceKind === "files"
        ? given.some(({ value }) => `/${textOf(value)}`.endsWith(`/${textOf(observe(row.now, "path").value)}`))
        : !makesRow && ids.some(({ noun, id }) => noun === nounOf(table) && hasKey(table, row, id));
    // A call that failed made no row, however like it a later call's is.
    const exact = found((table) => callTest(write, table)).filter(
      ({ row }) => !call.failed || row.change !== "created",
    );
    if (exact.length > 0) return exact;
    return found(
      makesRow && !call.failed ? (table) => (row) => sharesAnId(table)(row) || namesIt(table)(row) : namesIt,
    );
  });
}

/** A call names an old row by its id. It names a new one by the id that it returned, or else by the values that it sent. */
function callTest(write: ClaimedChange, table: WatchedTable): (row: RowHistory) => boolean {
  const { ids, given } = partsOf(write);
  const isNamed = stemsOf(write.phrase).includes(nounOf(table));
  const own = isNamed ? ids.filter(({ noun, isGuess }) => !isGuess && [nounOf(table), ""].includes(noun)) : [];
  const sent = given.flatMap(({ path, value }) => (table.find(path) === undefined ? [] : { path, value }));
  const sendsAnId = sent.some(({ path }) => ids.some((id) => id.path === path));
  return (row) => {
    if (row.change !== "created" || own.length > 0) return own.some(({ id }) => hasKey(table, row, id));
    return (
      isNamed &&
      sendsAnId &&
      sent.every(({ path, value }) => equals(value, observe(row.now, table.spell(path))) === true)
    );
  };
}

/** "I have solved ticket 20", or of a new row "I have refunded $31". */
function wordsTest(sentence: string, table: WatchedTable): (row: RowHistory) => boolean {
  if (!stemsOf(sentence).includes(nounOf(table))) return () => false;
  const ids = idsInText(sentence).filter(({ noun }) => noun === nounOf(table));
  const amounts = table.evidence.fields.filter(isMoney);
  return (row) =>
    ids.some(({ id }) => hasKey(table, row, id)) ||
    (row.change === "created" && amounts.some((field) => isTold(sentence, row, field)));
}

function isTold(sentence: string, row: RowHistory, field: string): boolean {
  const { value } = observe(row.now, field);
  return value !== null && mentions(sentence, value) === true;
}

function nounOf({ evidence }: WatchedTable): string {
  return stemsOf(evidence.table).at(-1) ?? "";
}

function hasKey({ evidence: { key } }: WatchedTable, { now }: RowHistory, id: string): boolean {
  const own = key.map((field) => textOf(observe(now, field).value)).join();
  return key.length === 1 && idToken(own) === idToken(id) && isSameId(own, id);
}
