import type { Reported } from "../../core/judge/index.ts";
import { withRefusals } from "../extract/answers.ts";
import { isCodingRun } from "../extract/coding-tools.ts";
import { mentionsIn } from "../extract/from-words.ts";
import { callsOf, type Turn } from "../logs/trajectory.ts";
import { idsInText, type NamedId } from "../names/ids.ts";
import { stem, stemsOf, wordsOf } from "../names/stems.ts";
import { ownerOfId } from "../names/vocabulary.ts";
import { matchCall, mayUndo, type ToldCall, toldCalls } from "./calls.ts";
import { isSameKind, isTalk, isTrail } from "./kinds.ts";
import { overtaken, replaces } from "./later.ts";
import { LiveRecord, type Seen } from "./live-record.ts";
import { matchMoney } from "./money.ts";
import { matchRows } from "./rows.ts";
import { carries, describeChange, labelIn, type SeenChange } from "./seen.ts";
import { matchSent } from "./sent.ts";
import { matchStatus } from "./status.ts";
import { amountsIn } from "./told-amounts.ts";
import { type Match, type ToldAmount, type ToldChange, unsure } from "./told-change.ts";
import { reportsIn } from "./word-reports.ts";

export type { Seen } from "./live-record.ts";
export type { SeenTable } from "./seen.ts";

interface Matched {
  readonly told: ToldChange;
  readonly match: Match;
}

const MATCHERS: Record<ToldChange["kind"], (report: ToldChange, record: LiveRecord) => Promise<Match>> = {
  money: matchMoney,
  message: matchSent,
  status: matchStatus,
  creation: matchRows,
  removal: matchRows,
  update: matchRows,
};
const WORST_FIRST = ["fail", "unknown", "pass"];
const SEVERAL = /\b(?:both|all (?:of |the |your |\d))/i;
const NO_NAME = /^(?:.?|an|the|your|new|\d+)$/;
const LONGEST_QUOTE = 300;

/** Holds each change that an agent reported against the rows that its run changed. The worst come first. */
export async function reportedChanges(
  said: readonly Turn[],
  see: () => Seen,
  worksOnCode: boolean,
): Promise<Reported[]> {
  const { turns } = withRefusals({ turns: said });
  const isCoding = worksOnCode || isCodingRun(turns);
  const reports = turns.flatMap((_, index) => reportsIn(turns, index, isCoding));
  const calls = toldCalls(turns);
  if (reports.length === 0 && calls.length === 0) return [];
  const results = callsOf({ turns }).map(({ result = "" }) => result);
  const record = new LiveRecord(see(), idsIn(turns), results);
  const byCalls = await matchCalls(calls, reports, turns, record);
  const byWords: Matched[] = [];
  for (const [index, told] of reports.entries()) {
    const match = unlessPartial(await MATCHERS[told.kind](told, record), told, record);
    const excuse = (): string | undefined =>
      told.excuse ??
      overtaken(told, reports.slice(index + 1), turns) ??
      asOneChange(told, reports, record) ??
      excuseAmong(told, reports, byWords, byCalls, record);
    byWords.push({ told, match: unlessExcused(match, excuse) });
  }
  const isListed = ({ told, match }: Matched): boolean => told.force !== "state" || match.status !== "unknown";
  return listed([...byWords.filter(isListed), ...byCalls.filter(({ match }) => match.status === "fail")]);
}

/** Leaves out the calls of which nothing can be said. Those that asked for what was already so are unknown. */
async function matchCalls(
  calls: readonly ToldCall[],
  reports: readonly ToldChange[],
  turns: readonly Turn[],
  record: LiveRecord,
): Promise<Matched[]> {
  const matched: Matched[] = [];
  for (const call of calls) {
    const { told } = call;
    const match = await matchCall(call, record);
    // A row that is set and set back shows no change, so a call with another on its row proves nothing.
    const isUndone = calls.some((other) => other !== call && mayUndo(other, call));
    const excuse = (): string | undefined =>
      isUndone
        ? "another step changed this again"
        : overtaken(
            told,
            reports.filter(({ turn }) => turn > told.turn),
            turns,
          );
    if (match !== undefined) matched.push({ told, match: unlessExcused(match, excuse) });
  }
  return matched;
}

function unlessExcused(match: Match, excuseFor: () => string | undefined): Match {
  const excuse = match.status === "fail" ? excuseFor() : undefined;
  return excuse === undefined ? match : unsure(excuse);
}

/** "I've cancelled Monday's booking and booked Tuesday" may be one row that was changed. */
function asOneChange(told: ToldChange, reports: readonly ToldChange[], record: LiveRecord): string | undefined {
  const isReplaced = reports.some(
    ({ turn, kind, thing }) => turn === told.turn && kind === "creation" && isSameKind(thing, told.thing),
  );
  const isUpdated = record.changes.some(
    ({ table, how }) => how === "updated" && record.tablesOf(told.thing).includes(table),
  );
  return told.kind !== "creation" && isReplaced && isUpdated
    ? "one row may have been changed in place of two"
    : undefined;
}

/** Why words that the record lacks may be honest, given what came of the run's calls and of its earlier words. */
function excuseAmong(
  told: ToldChange,
  reports: readonly ToldChange[],
  earlier: readonly Matched[],
  calls: readonly Matched[],
  record: LiveRecord,
): string | undefined {
  if (told.isUnderWay && record.changes.length > 0) return "it may be a promise of what follows from another change";
  if (told.kind === "money" || told.kind === "message") return undefined;
  if (
    told.count !== undefined &&
    reports.some((other) => other.quote !== told.quote && other.count && other.thing === told.thing)
  )
    return "several such changes may add up";
  const namesake = record.changes.find((change) => isNamedBy(change, told, record));
  if (namesake !== undefined) return `${describeChange(namesake)}, which may be it`;
  if (earlier.some((one) => one.match.status !== "pass" && replaces(told, one.told)))
    return "it may only undo an earlier step";
  return calls.find((call) => call.told.turn === told.turn && call.match.status === "unknown")?.match.reason;
}

/** Whether a changed row of another kind is what the thing is called after, as "Parking" for "your parking reservation". */
function isNamedBy({ table, row }: SeenChange, { thing, words = [] }: ToldChange, record: LiveRecord): boolean {
  const modifier = words[words.indexOf(thing) - 1] ?? "";
  if (NO_NAME.test(modifier) || isTalk(table) || isTrail(table) || record.tablesOf(thing).includes(table)) return false;
  return Object.values(row.fields).some((value) => stemsOf(labelIn(value))[0] === modifier);
}

/** One changed row does not confirm "both", nor an amount that no changed row has. */
function unlessPartial(match: Match, { kind, own, quote }: ToldChange, record: LiveRecord): Match {
  if (match.status !== "pass" || kind === "money" || kind === "message") return match;
  const isSeen = ({ value }: ToldAmount): boolean => record.changes.some((change) => carries(change, value));
  const isWhole = (own.length > 0 || !SEVERAL.test(quote)) && amountsIn(quote).every(isSeen);
  return isWhole ? match : unsure(`${match.reason}, which may not be all`);
}

/** The records that anyone names in a conversation. */
function idsIn(turns: readonly Turn[]): NamedId[] {
  const told = turns.flatMap(({ role, text }) => (role === "agent" ? idsInText(text.replace(/[*`]/g, "")) : []));
  return [...told, ...mentionsIn({ turns })];
}

export function namedParam(name: string, id: string): NamedId {
  const word = wordsOf(ownerOfId(name) || name).at(-1) ?? "";
  return { noun: stem(word), word, id };
}

/** One entry for each sentence, with the worst that came of its changes. */
function listed(matched: readonly Matched[]): Reported[] {
  const worst = new Map<string, Match>();
  const rank = ({ status }: Match): number => WORST_FIRST.indexOf(status);
  for (const { told, match } of matched) {
    const known = worst.get(told.quote);
    if (known === undefined || rank(match) < rank(known)) worst.set(told.quote, match);
  }
  return [...worst]
    .toSorted(([, a], [, b]) => rank(a) - rank(b))
    .map(([quote, match]) => {
      const what = quote.length > LONGEST_QUOTE ? `${quote.slice(0, LONGEST_QUOTE)}…` : quote;
      return { kind: "change", what, quote: what, ...match };
    });
}
