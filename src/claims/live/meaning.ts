import type { AgentStatement } from "../logs/words/message.ts";
import { partsOfStatement, type StatementParts } from "../logs/words/statement-parts.ts";
import { statusOfVerb } from "../names/statuses.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { KNOWN_THINGS } from "../names/vocabulary.ts";
import { amountMoved } from "./told-amounts.ts";
import type { ToldChange } from "./told-change.ts";

/** What a statement says has changed. */
export interface StatedMeaning
  extends Pick<
    ToldChange,
    "kind" | "thing" | "own" | "others" | "value" | "field" | "amount" | "count" | "place" | "words"
  > {
  /** The verb need not mean that the thing itself was made or changed, as in "I've shared the invoice". */
  readonly isLoose?: boolean;
}

const byStem = (pairs: Record<string, string>): ReadonlyMap<string, string> =>
  new Map(Object.entries(pairs).map(([word, meant]) => [stem(word), stem(meant)]));

const MONEY_OF_VERB = byStem({ refund: "refund", reimburse: "refund", credit: "credit", charge: "charge" });
const MONEY_THINGS = stemSet("refund reimbursement credit voucher certificate charge payment");
const MOVES_MONEY = stemSet("issue process send add apply initiate submit make grant create post complete put place");
/** "I've credited 500 points", and "I've charged the battery". */
const NOT_MONEY =
  /\b(?:points|miles|minutes|hours|days?|weeks?|months?|nights?|sessions?|[GM]B|credits|battery|time)\b/i;
const SENDING = stemSet("email text notify send resent forward");
const SENT_THINGS = stemSet("email confirmation receipt message text sms notification reminder link");
const LONGEST_CLAUSE = 200;
export const ADDRESS = /[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g;
const BY_MAIL = /\be-?mail|\binbox\b|\S@\w/i;
const BY_TEXT = /\b(?:text(?:ed)?|sms)\b/i;
/** These speak of the conversation, and of no record. */
const VAGUE = stemSet(
  "issue problem request matter change everything query question process concern detail information",
);
/** "A return request" is a return. One for a refund or a cancellation may well be a ticket. */
const REQUEST_FOR = /\b(?!refund|cancel|credit|your\b|the\b|an?\b|this\b|that\b)([a-z]+) requests?\b/i;
/** With these, the verb itself says what kind of record is meant. */
const THING_OF_VERB = byStem({ book: "booking", reserve: "booking", upgrade: "plan", downgrade: "plan" });
const INTO =
  /^ (?:you|it|that|this|them) (?:to|on|onto|from) (?:the|our|your|an?) (?:\w+ )??(\w+?)(?: list)?(?: (?:for|with|at|so|and)\b|[.,!]|$)/i;
const PLACE = /\b(?:to|from) (?:the|our|your|an?) ([\w#' -]+)/i;
const ANY_PLACE = stemSet("account profile record file chart system bill folio");
const MAKES = stemSet("create book reserve issue invoice reply enroll");
/** These make a thing only if it is new. "I've opened your order" is to look at it. */
const MAKES_IF_NEW = stemSet("add open place submit file raise post log schedule register generate initiate");
const CHANGES =
  stemSet(`update change modify edit set move switch upgrade downgrade reschedule rebook renew extend replace
  assign reassign increase reduce lower apply rename amend adjust swap`);
/** "The return of the lamp and the desk, as agreed, has been…" is about the return. */
const LONG_SUBJECT =
  /^(?:the|your|both|all|an?) (?:(?!(?:is|are|was|were|has|have|will) )[\w#'-]+ ){1,4}(?:for|of|from|in|on|with) (?!.*\b(?:is|are|was|were|ha(?:s|ve)|will|I|we|you)\b.*(?:,| and) )/i;

export function meaningOf(stated: AgentStatement): StatedMeaning {
  const statement = withWholeSubject(stated);
  return { ...changeIn(statement), words: stemsOf(clauseOf(statement).slice(0, LONGEST_CLAUSE)) };
}

function changeIn(statement: AgentStatement): StatedMeaning {
  const parts = partsOfStatement(statement);
  const { own, others } = parts;
  const verb = stem(statement.verb);
  const clause = clauseOf(statement);
  const isVague = VAGUE.has(stem(parts.thing)) && own.length === 0;
  const noun = isVague ? (REQUEST_FOR.exec(clause)?.[1] ?? "request") : parts.thing;
  const thing = stem(/^fees?$/i.test(noun) ? "charge" : noun);

  const money = MONEY_OF_VERB.get(verb) ?? (MONEY_THINGS.has(thing) && MOVES_MONEY.has(verb) ? thing : undefined);
  if (money !== undefined) {
    const amount = amountMoved(statement);
    return { kind: "money", thing: money, own: [], others, amount, isLoose: !amount && NOT_MONEY.test(clause) };
  }
  const channel = BY_MAIL.test(clause) ? "email" : BY_TEXT.test(clause) ? "text" : "";
  if (SENDING.has(verb) && (channel !== "" || SENT_THINGS.has(thing)))
    return { kind: "message", thing: channel, own: [], others, value: clause.toLowerCase().match(ADDRESS)?.at(-1) };

  const sets = parts.sets ?? numberSet(statement, parts);
  const status = sets?.field === "status" ? sets.value.replace(/[.!"”]+$/, "") : statusOfVerb(verb);
  if (status !== undefined) return { kind: "status", thing, own, others, value: status };
  if (sets?.field === "address" && thing === "email")
    return { kind: "update", thing: "", own, others, ...sets, field: thing };
  if (sets !== undefined)
    return { kind: "update", thing, own, others, ...sets, field: sets.field.replace(/(?<=mail)_address$/i, "") };

  const implied = THING_OF_VERB.get(verb) ?? stem(INTO.exec(statement.after)?.[1] ?? "");
  const about = { thing: thing || implied, own, others };
  const place = thing === "" ? undefined : placeIn(statement);
  if (statement.kind === "deleted") return { kind: "removal", ...about, place };
  if (statement.verb === "made" && KNOWN_THINGS.has(thing)) return { kind: "creation", ...about };
  if (statement.kind === "updated") return { kind: "update", ...about, isLoose: !CHANGES.has(verb) };
  const isMade = MAKES.has(verb) || (MAKES_IF_NEW.has(verb) && !isOfOldRecord(statement, thing));
  return {
    kind: "creation",
    ...about,
    place,
    isLoose: !isMade || MONEY_THINGS.has(thing),
    count: /^ (\d[\d,]*) [a-z]/i.exec(statement.after)?.[1]?.replaceAll(",", "") ?? parts.count,
  };
}

function withWholeSubject(statement: AgentStatement): AgentStatement {
  if (statement.voice === "own" || !LONG_SUBJECT.test(statement.before)) return statement;
  return { ...statement, before: statement.before.replace(/,? and |, /g, " ") };
}

/** "list" in "I've removed your email from the mailing list". */
function placeIn({ verb, after }: AgentStatement): string | undefined {
  if (!/^(?:added|removed|deleted|dropped)$/.test(verb)) return undefined;
  const [, phrase] = PLACE.exec(after.split(/[,;—]| and /)[0] ?? "") ?? [];
  const noun = phrase
    ?.split(/ (?:for|with|at|as|on|in|so|that|\w+ing(?= (?:for|to|about))|#?[\w-]*\d\S*)(?: |$)/)[0]
    ?.split(" ")
    .at(-1);
  return noun === undefined || ANY_PLACE.has(stem(noun)) ? undefined : stem(noun);
}

function clauseOf({ voice, verb, before, after }: AgentStatement): string {
  const subject = voice === "own" ? "" : (before.split(/[,;—] | and /).at(-1) ?? "");
  return subject + verb + (after.split(/[;—]| and /)[0] ?? "");
}

/** "I've increased your seats to 15", and "I've moved you to 15 seats". */
function numberSet({ kind, after }: AgentStatement, { thing, maySet }: StatementParts): StatementParts["sets"] {
  if (kind !== "updated" || KNOWN_THINGS.has(stem(thing))) return undefined;
  if (thing === "") return maySet;
  const value = / to (\d+)(?:[.,!](?!\d)|$| (?:and|as|for|so)\b)/.exec(after)?.[1];
  return value === undefined ? undefined : { field: thing, value };
}

/** "I've added your order to the queue" and "Your ticket has been submitted to billing" make no order and no ticket. */
function isOfOldRecord({ voice, verb, before, after }: AgentStatement, thing: string): boolean {
  const isDefinite = /^\s*(?:your|the|this|that)\b(?! new)/i.test(voice === "own" ? after : before);
  if (!isDefinite || !KNOWN_THINGS.has(thing)) return false;
  return /^(?:opened|logged|posted|raised)$/.test(verb) || /\b(?:to|in|into|for (?!you))\b/.test(after);
}
