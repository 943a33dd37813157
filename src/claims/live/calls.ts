import { observe } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import { type ClaimedChange, partsOf } from "../extract/claimed-change.ts";
import { worksOnFiles } from "../extract/coding-tools.ts";
import { callWrites } from "../extract/from-calls.ts";
import { meaningOf } from "../extract/tool-meaning.ts";
import type { Turn } from "../logs/trajectory.ts";
import { messageAt, reportIn, sentenceWith } from "../logs/words/message.ts";
import { hasId } from "../names/ids.ts";
import { isGone, looselySame } from "../names/statuses.ts";
import { coreOf } from "../names/vocabulary.ts";
import { isAlike, isSameKind, isTalk, isTrail, kindOf, namesAlike } from "./kinds.ts";
import { type LiveRecord, type NamedRow, nameTables } from "./live-record.ts";
import { cellsOf, isKnownAs, isSameValue, labelIn, nameRow, refersTo, type SeenChange } from "./seen.ts";
import { lacking, type Match, type ToldChange, unsure } from "./told-change.ts";

/** A write that its tool accepted, and that the agent's next words let stand as done. */
export interface ToldCall {
  readonly write: ClaimedChange;
  /** The call as a change that those words told of. */
  readonly told: ToldChange;
}

const KINDS = { create: "creation", add: "creation", delete: "removal", update: "update", ignore: "update" } as const;
const ENGLISH = /\b(?:I|the|is|are|to|of|and|you|your|not|it|this|that|for|with|found|sorry)\b/i;
const NOT_YET =
  /\b(?:queued|approval|review|preview|draft|confirm\w* (?:is )?(?:required|needed)|would|already|no change)/i;
const OF_TIME = /(?:_at|At|time|date|stamp|version|etag)$/i;
const ALREADY_SO = unsure("its call asked for what was already so");

/** Calls say what "All done" means, in any language, and more exactly than a sentence does. */
export function toldCalls(turns: readonly Turn[]): ToldCall[] {
  return turns.flatMap(({ calls }, at) => {
    const answered = calls.filter(({ failed, result }) => !failed && result !== undefined);
    const writes = answered
      .flatMap((call) => callWrites(call, () => undefined))
      .filter((write) => isMade(write, turns));
    if (writes.length === 0) return [];
    const turn = turns.findIndex(({ role, text }, index) => index > at && role === "agent" && text !== "");
    const quote = sentenceOfSuccess(turns, turn, turn === at + 1);
    return quote === undefined ? [] : writes.map((write) => ({ write, told: asTold(write, quote, turn) }));
  });
}

function isMade(write: ClaimedChange, turns: readonly Turn[]): boolean {
  if (write.basis !== "call" || meaningOf(write.phrase).action === undefined || worksOnFiles(write.tool, turns))
    return false;
  const { echo } = partsOf(write);
  return !NOT_YET.test(echo === undefined ? (write.result ?? "") : textOf([echo.status ?? null, echo.message ?? null]));
}

/** Words that the grammar cannot read are taken to be about the write that they follow. */
function sentenceOfSuccess(turns: readonly Turn[], turn: number, followsAtOnce: boolean): string | undefined {
  const message = messageAt(turns, turn);
  if (sentenceWith(message, "fault") !== undefined) return undefined;
  const isForeign = followsAtOnce && !ENGLISH.test(message.turn?.text ?? "") && !sentenceWith(message, "waiting");
  return reportIn(message) ?? (isForeign ? message.sentences[0]?.written : undefined);
}

function asTold(write: ClaimedChange, quote: string, turn: number): ToldChange {
  const { action = "update", verb, object = "", status } = meaningOf(write.phrase);
  const kind = status === undefined ? KINDS[action] : "status";
  const ids = partsOf(write).ids.filter(({ inResult }) => !inResult);
  const own = kind === "creation" ? [] : ids.slice(0, 1).map(({ id }) => id);
  return {
    quote,
    turn,
    kind,
    verb,
    thing: object,
    own,
    others: own.length > 0 ? [] : ids,
    value: status,
    force: "deed",
  };
}

/** Whether two calls may cancel each other out. */
export function mayUndo({ told: one, write }: ToldCall, { told: other, write: otherWrite }: ToldCall): boolean {
  if (one.kind === "removal" && other.kind === "creation") return isAlike(one.thing, other.thing);
  const isSameRow = one.own.length > 0 && one.own[0] === other.own[0];
  const isSameField = write.tool === otherWrite.tool || (one.kind === "status" && other.kind === "status");
  return (
    isSameRow &&
    isSameField &&
    textOf([write.tool, write.arguments]) !== textOf([otherWrite.tool, otherWrite.arguments])
  );
}

/** A call fails only if it left no trace at all. Undefined where it may have left one, or nothing can be said. */
export function matchCall(call: ToldCall, record: LiveRecord): Promise<Match | undefined> {
  return call.told.kind === "creation" ? matchNewRow(call, record) : matchOldRow(call, record);
}

async function matchNewRow({ write, told }: ToldCall, record: LiveRecord): Promise<Match | undefined> {
  const { thing } = told;
  const homes = record.tablesOf(thing);
  const { ids, echo } = partsOf(write);
  const made = ids.flatMap(({ id, inResult, noun }) => (inResult && (noun === "" || isAlike(noun, thing)) ? id : []));
  const mayBeIt = (change: SeenChange): boolean => {
    const { table, row, how } = change;
    if (!homes.includes(table))
      return how === "created"
        ? record.mayStandFor(change, thing, homes)
        : change.cells.some(({ path }) => namesAlike(path, thing));
    // Of several new rows, one whose id the tool did not give is another call's, if the run has such a call.
    const isAnothers =
      echo !== undefined &&
      made.length > 0 &&
      table.key.length > 0 &&
      !table.key.some((field) => hasId(write.result ?? "", textOf(observe(row, field).value)));
    return how !== "created" || !isAnothers || !record.isReturned(change);
  };
  if (record.changes.some(mayBeIt) || (await record.doubt(told, homes, (name) => isAlike(kindOf(name), thing))))
    return undefined;
  if ((await record.rowsKnownAs(homes, made)).length > 0) return ALREADY_SO;
  return lacking(`${write.tool} was called, and no such row was added to ${nameTables(homes)}`);
}

async function matchOldRow({ write, told }: ToldCall, record: LiveRecord): Promise<Match | undefined> {
  const { nouns } = meaningOf(write.phrase);
  const tables = nouns.flatMap((noun) => record.tablesOf(noun));
  const isOfTable = (noun: string): boolean => noun === "" || tables.some(({ name }) => isSameKind(kindOf(name), noun));
  const ids = partsOf(write).ids.flatMap(({ id, inResult, noun, isGuess }) =>
    !inResult && (isGuess || isOfTable(noun)) ? id : [],
  );
  const [target, other] = await record.rowsKnownAs([...new Set(tables)], ids);
  const id = target && ids.find((one) => isKnownAs(target.table, target.row, one));
  if (target === undefined || other !== undefined || id === undefined) return undefined;

  const isTrace = ({ table, row, how }: SeenChange): boolean =>
    table === target.table
      ? isKnownAs(table, row, id)
      : how !== "updated" && !isTrail(table) && (told.kind === "update" || !isTalk(table)) && refersTo(table, row, id);
  const fits = (name: string): boolean => isAlike(kindOf(name), told.thing);
  if (record.changes.some(isTrace) || (await record.doubt({ ...told, own: [id] }, [target.table], fits)))
    return undefined;
  if (!asksForMore(write, told, target)) return ALREADY_SO;
  return lacking(`${write.tool} was called, and ${nameRow(target.table, target.row)} did not change`);
}

/** Whether the call, or the record that it returned, has a value for one of the row's fields that the row lacks. */
function asksForMore(write: ClaimedChange, { kind, value }: ToldChange, { row }: NamedRow): boolean {
  const held = cellsOf(row.fields);
  if (kind === "removal")
    return !held.some(({ path, after }) => isGone(labelIn(after)) || (after !== null && /delet|archiv/i.test(path)));
  if (value !== undefined)
    return !held.some(({ after }) => labelIn(after) !== "" && looselySame(value, labelIn(after)));
  const { given, echo = {} } = partsOf(write);
  const columns = new Set(
    held.flatMap(({ path }) => path.split(".").map((step) => coreOf(step).join())).filter(Boolean),
  );
  const asked = cellsOf(Object.fromEntries(given.map((leaf) => [leaf.path, leaf.value])));
  return [...asked, ...cellsOf(echo).filter(({ path }) => !OF_TIME.test(path))]
    .filter(({ path, after }) => after !== null && columns.has(coreOf(path.split(".")[0] ?? "").join()))
    .some(({ path, after }) => {
      const same = held.filter((cell) => cell.path === path);
      return !(same.length > 0 ? same : held).some((cell) => isSameValue(after, cell.after));
    });
}
