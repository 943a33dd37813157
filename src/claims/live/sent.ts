import { textOf } from "../../core/values/index.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { isTrail, kindOf, MAIL, MESSAGES, OUTGOING, TEXTS } from "./kinds.ts";
import { type LiveRecord, nameTables } from "./live-record.ts";
import { ADDRESS } from "./meaning.ts";
import { describeChange, type SeenChange, type SeenTable, stemsIn } from "./seen.ts";
import { BEFORE_THE_RUN, isOfThisRun, lacking, type Match, shown, type ToldChange, unsure } from "./told-change.ts";

const MARKS_SENT = stemSet("sent resent notified");

/** Holds "I've emailed you a confirmation" against the tables that keep what is sent. `thing` is the channel, if told. */
export async function matchSent(told: ToldChange, record: LiveRecord): Promise<Match> {
  const homes = record.tables.filter((table) => carries(table, told.thing));
  const sent = record.changes.filter(({ table, how }) => how === "created" && homes.includes(table));
  const to = told.value;
  const addressed = sent.find((change) => to === undefined || addressesIn(change).includes(to));
  if (addressed !== undefined) return shown(describeChange(addressed));
  const isMisdirected = (change: SeenChange): boolean => sent.includes(change) && addressesIn(change).length > 0;
  const possible = record.changes.find((change) => !isMisdirected(change) && mayBeSending(change, homes));
  if (possible !== undefined) return unsure(`${describeChange(possible)}, which may be it`);

  const doubt = await record.doubt(told, homes, (name) => MESSAGES.has(kindOf(name)));
  if (doubt !== undefined) return doubt;
  // A confirmation that follows a change is of that change.
  const isNew = isOfThisRun(told) || (told.force === "news" && record.changes.length > 0);
  if (!isNew || (told.mayBeOld && (await record.everyRow(homes))?.length !== 0)) return BEFORE_THE_RUN;
  if (sent[0] !== undefined) return lacking(`${describeChange(sent[0])}, and is to another address`);
  return lacking(`nothing was added to ${nameTables(homes)}`);
}

/** Whether a message on this channel would have to show in the table. A table of chat messages need hold no email. */
function carries({ name, fields }: SeenTable, channel: string): boolean {
  if (!MESSAGES.has(kindOf(name))) return false;
  const names = stemsOf(name);
  const columns = fields.flatMap(stemsOf);
  const has = (words: readonly string[], kinds: ReadonlySet<string>): boolean => words.some((word) => kinds.has(word));
  const isForMail = has(names, MAIL) || has(columns, MAIL) || columns.includes("subject");
  const isForTexts = has(names, TEXTS) || columns.includes(stem("phone"));
  const isForAny = columns.includes("channel") || (has(names, OUTGOING) && !isForMail && !isForTexts);
  if (MAIL.has(channel)) return isForMail || isForAny;
  return TEXTS.has(channel) ? isForTexts || columns.includes("channel") : isForMail || isForAny;
}

function mayBeSending(change: SeenChange, homes: readonly SeenTable[]): boolean {
  const { table, how } = change;
  if (homes.includes(table) || (how === "created" && MESSAGES.has(kindOf(table.name)))) return true;
  return how === "updated" && !isTrail(table) && stemsIn(change).some((word) => MARKS_SENT.has(word));
}

function addressesIn({ cells }: SeenChange): string[] {
  const recipients = cells.filter(({ words }) => !words.some((word) => word === "from" || word === "sender"));
  return recipients.flatMap(({ after }) => textOf(after).toLowerCase().match(ADDRESS) ?? []);
}
