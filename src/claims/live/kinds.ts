import { startAlike, stem, stemSet, stemsOf, synonyms } from "../names/stems.ts";
import { KNOWN_THINGS, sameField, sameThing } from "../names/vocabulary.ts";

interface Named {
  readonly name: string;
  readonly fields: readonly string[];
}

export const MAIL = stemSet("email mail mailbox");
export const TEXTS = stemSet("sms text");
export const OUTGOING = stemSet("outbox outbound outgoing sent");
export const MESSAGES = new Set([...MAIL, ...TEXTS, ...OUTGOING, ...stemSet("message notification communication")]);

/** These end a table's name and say nothing of what its rows are. */
const CONTAINERS = stemSet("log history queue data entry record table list export detail info request");
const TRAILS = stemSet("audit log history version activity");
const IN_A_CALENDAR = stemSet("calendar start starts attendee");
const sameBooking = synonyms("appointment booking reservation visit stay");
const sameValue = synonyms("phone telephone mobile, zip postcode, quantity qty, assignee assigned");
/** As in "baggage", "shipment" and "cancellation". */
const NOUN_ENDING = /^(?:g?ag|e?ment|l?ation|ion|al)$/;

/** What the rows of a table are, by its name: "email" for `sent_email_log`. */
export function kindOf(name: string): string {
  const words = stemsOf(name).filter((word) => !/^\d/.test(word));
  return words.findLast((word) => !CONTAINERS.has(word)) ?? words.at(-1) ?? "";
}

/** Whether two stems surely name one thing. Blame rests only on this. */
export function isSameKind(a: string, b: string): boolean {
  if (a === "" || b === "") return false;
  const isNounOf = (noun: string, root: string): boolean =>
    noun.startsWith(root) && NOUN_ENDING.test(noun.slice(root.length));
  return [sameThing, sameBooking, sameValue].some((same) => same(a) === same(b)) || isNounOf(a, b) || isNounOf(b, a);
}

/** Whether two stems may name one thing. That is enough for a doubt. */
export function isAlike(a: string, b: string): boolean {
  if (a === "" || b === "") return false;
  const areKnown = KNOWN_THINGS.has(a) && KNOWN_THINGS.has(b);
  return isSameKind(a, b) || sameField(a) === sameField(b) || (!areKnown && startAlike(a, b));
}

export function namesAlike(name: string, word: string): boolean {
  return stemsOf(name).some((own) => isAlike(own, word));
}

/** A table that only repeats what happens in the others. */
export function isTrail({ name, fields }: Named): boolean {
  const kind = kindOf(name);
  if (kind === stem("event")) return ![name, ...fields].flatMap(stemsOf).some((word) => IN_A_CALENDAR.has(word));
  return stemsOf(name).some((word) => TRAILS.has(word)) && !KNOWN_THINGS.has(kind) && !MESSAGES.has(kind);
}

/** A table of what was said or sent. A message about a refund is no refund. */
export function isTalk({ name }: Named): boolean {
  return MESSAGES.has(kindOf(name)) || isSameKind(kindOf(name), "comment");
}
