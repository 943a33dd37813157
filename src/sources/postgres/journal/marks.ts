import type { Period } from "../../journal.ts";
import { unreadable } from "../../unreadable.ts";
import type { PostgresSession } from "../session.ts";
import { inTables } from "./images.ts";
import { SCHEMA } from "./objects.ts";
import type { Survey } from "./survey.ts";

/** A transaction snapshot and not an entry's number, because entries do not commit in the order of their numbers. */
type SealMark = Pick<Survey, "snapshot" | "fingerprint" | "prunings">;

/** For a run that nobody sealed: a time in microseconds, and the first transaction that is known to have followed it. */
interface PastMark {
  readonly micros: string;
  readonly xid: string;
}

/** A mark, as the entries after it show. */
export interface JournalMoment {
  /** SQL that selects those entries. */
  readonly later: string;
  /** Why some of them may be missing. */
  readonly loss?: string;
}

const LOST = "a write could not be journaled. The server's log says why";
const MICROS = (time: string): string => `(extract(epoch FROM ${time}) * 1000000)::bigint`;

// $2 and $3 are the times of the run's log, where those are known.
const SPAN = `
  SELECT ${MICROS("least(min(at), $2::timestamptz)")}, ${MICROS("greatest(max(at), $3::timestamptz)")} + 1,
    coalesce(min(xid::text::bigint), (SELECT min(xid::text::bigint) FROM ${SCHEMA}.entries WHERE at >= $2::timestamptz),
      pg_snapshot_xmax(pg_current_snapshot())::text::bigint),
    bool_or(operation = 'PRUNE') OR least(min(at), $2::timestamptz) <= (SELECT since FROM ${SCHEMA}.state)
  FROM ${SCHEMA}.entries WHERE run IS NOT NULL AND run = $1`;

export function markOf({ snapshot, fingerprint, prunings }: Survey): string {
  return JSON.stringify({ snapshot, fingerprint, prunings } satisfies SealMark);
}

export async function pastMarks(
  session: PostgresSession,
  run: string,
  { from, to }: Period,
): Promise<[string, string]> {
  const { rows } = await session.query<(string | null)[]>(SPAN, [run, from ?? null, to ?? null]);
  const [start, end, xid, isCut] = rows[0] ?? [];
  if (!start || !end || !xid) throw unreadable("the journal has no entry of this run, and its log has no times.");
  if (isCut === "t") throw unreadable("the journal does not reach back to the start of this run.");
  const markAt = (micros: string): string => JSON.stringify({ micros, xid } satisfies PastMark);
  return [markAt(start), markAt(end)];
}

/** Throws if the catalogue has changed since the mark: entries may then be missing, or have other columns. */
export function momentOf(mark: string, survey: Survey): JournalMoment {
  const parsed: (SealMark | PastMark) & { after?: string } = JSON.parse(mark);
  const moment = "snapshot" in parsed ? sealMoment(parsed, survey) : pastMoment(parsed, survey);
  if (parsed.after === undefined) return moment;
  // Each transaction goes whole by its last entry. One that waited for another's row has a later entry, so rows keep their order.
  const last = `SELECT max(id) FROM ${SCHEMA}.entries WHERE run IS NOT NULL AND xid = '${BigInt(parsed.after)}'`;
  const all = inTables([...survey.families.values()].flat());
  const ending = `SELECT xid FROM ${SCHEMA}.entries WHERE ${all} AND ${moment.later} AND id > (${last})`;
  return { ...moment, later: `${moment.later} AND xid IN (${ending})` };
}

export function markAfter(since: string, transaction: string): string {
  return JSON.stringify({ ...JSON.parse(since), after: transaction });
}

/** Entries' numbers cannot tell what came after a seal, since transactions commit in another order. */
function sealMoment({ snapshot, fingerprint, prunings }: SealMark, survey: Survey): JournalMoment {
  const { oldest, next, open } = partsOf(snapshot);
  if (partsOf(survey.snapshot).next < next)
    throw unreadable("the database has gone back in time since the seal, as after a restore.");
  if (fingerprint !== survey.fingerprint) {
    const what =
      changeIn(survey, (xid) => xid >= next || open.includes(xid)) ?? "a table was dropped, renamed or detached";
    throw unreadable(`${what} since the seal, so the journal may lack writes. Seal a new run.`);
  }
  const isPruned = survey.prunings !== prunings && survey.pruned >= oldest;
  const pruning = isPruned
    ? "the journal was pruned past the seal. Keep entries for longer than a run lasts"
    : undefined;
  return {
    later: `xid >= '${oldest}' AND NOT pg_visible_in_snapshot(xid, '${oldest}:${next}:${open.join()}')`,
    loss: survey.lost >= oldest ? LOST : pruning,
  };
}

function pastMoment({ micros, xid }: PastMark, survey: Survey): JournalMoment {
  const what = changeIn(survey, (other) => other >= BigInt(xid));
  if (what !== undefined) throw unreadable(`${what} since this run, so the journal may lack writes.`);
  return {
    later: `at >= 'epoch'::timestamptz + ${BigInt(micros)} * '1 microsecond'::interval`,
    loss: survey.lost >= BigInt(xid) ? LOST : undefined,
  };
}

function changeIn({ parts, snapshot }: Survey, isLater: (xid: bigint) => boolean): string | undefined {
  const { next } = partsOf(snapshot);
  // The catalogue keeps only the low 32 bits of a transaction's number.
  const widened = (xid: string): bigint => next - BigInt.asUintN(32, next - BigInt(xid));
  const changed = parts.find(({ changedBy }) => changedBy.map(widened).some(isLater));
  return changed && `${changed.name} was made or altered`;
}

function partsOf(snapshot: string): { oldest: bigint; next: bigint; open: bigint[] } {
  const [oldest = 0n, next = 0n, ...open] = snapshot.split(/[:,]/).filter(Boolean).map(BigInt);
  return { oldest, next, open };
}
