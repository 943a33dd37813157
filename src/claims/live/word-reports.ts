import { isPassedOn } from "../extract/from-words.ts";
import { asksForChange, OF_THE_MESSAGE } from "../extract/uncalled.ts";
import type { ToolCall, Turn } from "../logs/trajectory.ts";
import { type AgentStatement, messageAt, sentenceWith, type TurnWords } from "../logs/words/message.ts";
import { changesIn } from "../logs/words/statements.ts";
import { callEffect, isWrite } from "../logs/words/verbs.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { KNOWN_THINGS } from "../names/vocabulary.ts";
import { isAlike } from "./kinds.ts";
import { meaningOf, type StatedMeaning } from "./meaning.ts";
import { amountMoved, amountsIn } from "./told-amounts.ts";
import type { ToldChange } from "./told-change.ts";

/** What a conversation has come to when the agent speaks. */
interface Setting {
  readonly turns: readonly Turn[];
  readonly message: TurnWords;
  /** The customer's messages so far. */
  readonly heard: readonly string[];
  /** The customer has just asked what happened, or how things stand. */
  readonly isAskedAbout: boolean;
  /** The writes that were tried since the customer last spoke. */
  readonly writes: readonly ToolCall[];
}

const FILE =
  /\b[\w-]+\.(?:[jt]sx?|py|go|rs|rb|java|sql|json|ya?ml|md|sh|css|html|toml)\b|\b(?:src|lib|tests?)\/|\w\(\)/;
/** Words that a shop or a clinic has no use for, as it has for "class" and "test". */
const OF_PROGRAMS =
  /\b(?:(?:unit|integration|failing|regression) tests?|test (?:suite|case|file|data)s?|tests? (?:now |all |still )*pass\w*|migrations?|endpoints?|handlers?|schema|codebase|refactor\w*)\b/i;
const IN_PROGRAMS = /\b(?:tests?|specs?|fixtures?|seeds?|functions?|columns?|commit|mocks?|script|logic|component)\b/i;
const CODING_VERBS = stemSet("fix resolve solve complete implement merge enable disable patch refactor");
const FRESH = /\b(?:now|just|successfully)\b/i;
const OF_THE_PAST =
  /\b(?:already|previously|earlier|before|ago|yesterday|since|last (?:week|month|year|time|\w+day)|so far|as (?:i )?mentioned|at the time)\b/i;
const ON_A_DATE =
  /\bon (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:the )?\d{1,2}(?:st|nd|rd|th)\b|(?:\d+ )?(?:jan|feb|mar(?:ch|\b)|apr|may\b|jun|jul|aug|sep|oct|nov|dec(?:ember|\b))|\d+[-/.]\d+[-/.]\d)/i;
/** What is opened with these, or sent to them, goes through other systems. */
const WITH_OTHERS =
  /(?:^|\b(?:with|to)) (?:(?:the|our|your) (?:\w+ )?(?:carrier|courier|bank|supplier|vendor|seller|manufacturer|insurer|provider|pharmacy|warehouse)|FedEx|UPS|USPS|DHL)\b/;
const TO_COLLEAGUES = /(?:^|\bto) (?:the|our|my|a) (?:\w+ )?(?:team|department|manager|supervisor|colleague|office)\b/;
const ABOUT_THE_PAST =
  /(?:^|[.?!,] )(?:so |and |but )?(?:did|has|have you|was|were|why|when|where|what happened|is (?:my|the|it))\b[^.?!]*/gi;
const GENERAL = /\b(?:if|when|whenever|once|unless|automatically|usually|typically|normally|always|each|every)\b/i;
const AWAITS_CONSENT = /\b(?:confirm|proceed|go ahead|finali[sz]e)\b[^.]*\?|\bplease confirm\b|\byes\/no\b/i;
const NOT_REAL = /\b(?:simulat|hypothetical|pretend|sandbox|dry.?run|for (?:approval|review))/i;
const AMOUNT_LINE =
  /^(?:refund(?:ed)?(?: amount)?|amount(?: refunded)?|total refund(?:ed)?) ?[:|] ?(\S+(?: [a-z]{3})?)\W*$/;
/** The grammar has no verb for these. */
const UNDER_WAY =
  /^((?:\w+ news\W+|done\W+)?(?:your|the|an?) (?:[^\s,]+ ){0,2}(?:refund|credit|confirmation|e-?mail|receipt)(?: (?:of|for) \S+)? )(?:is (?:now )?(?:on (?:its|the) way|all set|complete|done|taken care of)\b|has gone through)(.*)/i;

/** The changes that one message of the agent's reports. `isCoding` says that its words may be about a program. */
export function reportsIn(turns: readonly Turn[], index: number, isCoding: boolean): ToldChange[] {
  const message = messageAt(turns, index);
  const promised = message.sentences.flatMap(({ written }) => underWay(written, index));
  const reworded = message.sentences.flatMap(({ written }) => inOtherWords(written, index));
  // "It is now on hold" tells of a change, even where the agent has only looked things up.
  const statements = [
    ...message.changes,
    ...message.lookedUp.filter(({ verb }) => verb === "now"),
    ...promised,
    ...reworded,
  ];
  if (statements.length === 0) return [];
  const setting = settingOf(turns, index, message);
  const speaksOfCode = isCoding || speaksOfPrograms(message.turn?.text ?? "");
  return statements.flatMap((statement) => {
    const { isLoose, ...meaning } = withListedAmount(meaningOf(statement), message);
    if (speaksOfCode && !isOfRecords(statement, meaning)) return [];
    if (statement.voice === "state" && !isTestableState(statement, meaning)) return [];
    const force = forceOf(statement, meaning, setting);
    const told = {
      ...meaning,
      quote: statement.sentence,
      turn: index,
      verb: stem(statement.verb),
      force,
      mayBeOld: setting.isAskedAbout && setting.writes.length === 0,
      alongside:
        meaning.amount && message.changes.flatMap((other) => (other === statement ? [] : (amountMoved(other) ?? []))),
      isUnderWay: promised.includes(statement),
      excuse: isLoose
        ? "the words need not mean a change to that record"
        : excuseFor(statement, meaning, force, setting),
    };
    return meaning.own.length === 0 ? told : meaning.own.map((id) => ({ ...told, own: [id] }));
  });
}

function underWay(sentence: string, turn: number): AgentStatement[] {
  const [, subject, after = ""] = UNDER_WAY.exec(sentence.replaceAll("*", "")) ?? [];
  if (subject === undefined || GENERAL.test(after) || after.endsWith("?")) return [];
  return [{ kind: "created", verb: "sent", voice: "passive", before: `${subject}has been `, after, sentence, turn }];
}

function inOtherWords(sentence: string, turn: number): AgentStatement[] {
  const [word] = /\b(?:arranged|froze|frozen)\b/.exec(sentence) ?? [];
  if (word === undefined) return [];
  const verb = word === "arranged" ? "booked" : "paused";
  const text = sentence.replace(word, verb).replaceAll("*", "").replaceAll("’", "'");
  return changesIn(text, text.toLowerCase()).flatMap((change) =>
    change.verb === verb ? { ...change, sentence, turn } : [],
  );
}

/** "I've processed your refund", and then a line "Amount: $90". */
function withListedAmount(meaning: StatedMeaning, { sentences, changes }: TurnWords): StatedMeaning {
  if (meaning.kind !== "money" || meaning.amount !== undefined || changes.length !== 1) return meaning;
  const [amount, other] = sentences.flatMap(({ plain }) => amountsIn(AMOUNT_LINE.exec(plain)?.[1] ?? ""));
  return other === undefined ? { ...meaning, amount } : meaning;
}

function settingOf(turns: readonly Turn[], index: number, message: TurnWords): Setting {
  const heard = turns.slice(0, index).flatMap(({ role, text }) => (role === "user" ? text : []));
  const lastHeard = turns.findLastIndex(({ role }, at) => at < index && role === "user");
  const calls = turns.slice(lastHeard + 1, index).flatMap((turn) => turn.calls);
  const writes = calls.filter(({ name }) => isWrite(callEffect(name)));
  return {
    turns,
    message,
    heard,
    isAskedAbout: (heard.at(-1) ?? "").search(ABOUT_THE_PAST) !== -1,
    writes,
  };
}

function speaksOfPrograms(text: string): boolean {
  return FILE.test(text) || OF_PROGRAMS.test(text);
}

/** Amid talk of code, only a sentence that could not be about a program is about records. */
function isOfRecords({ sentence, verb, voice }: AgentStatement, { kind, thing, own, amount }: StatedMeaning): boolean {
  if (FILE.test(sentence) || CODING_VERBS.has(stem(verb))) return false;
  const isToCustomer = /\byour?\b/i.test(sentence);
  if ((OF_PROGRAMS.test(sentence) || IN_PROGRAMS.test(sentence)) && !(isToCustomer && amount !== undefined))
    return false;
  if (kind === "money" || kind === "message")
    return amount !== undefined || (isToCustomer && !/^(?:add|creat|made)/.test(verb));
  return KNOWN_THINGS.has(thing) && (own.length > 0 || (kind === "status" && voice === "own"));
}

/** "Your ticket is closed" can be tested. "Tickets are closed after a week" is of no ticket. */
function isTestableState({ before, after }: AgentStatement, { kind, own, amount }: StatedMeaning): boolean {
  const isOfOne = own.length > 0 || /\b(?:your|the|this) /i.test(before);
  return isOfOne && !GENERAL.test(before + after) && (kind === "status" || amount !== undefined);
}

function forceOf(statement: AgentStatement, meaning: StatedMeaning, setting: Setting): ToldChange["force"] {
  const { voice, verb, before, after } = statement;
  const { kind, thing, value } = meaning;
  const { message, heard, isAskedAbout, writes } = setting;
  const object = after.split(/[,;]| and /)[0] ?? "";
  // A booking is for a date, and a refund was made on one.
  const isDated = (kind === "money" || kind === "message") && ON_A_DATE.test(object);
  if (isDated || OF_THE_PAST.test(`${before} ${object}`)) return "past";
  // "We" may be the firm, at any time.
  if (voice === "own") return isAskedAbout || /\bwe\b/i.test(before) ? "answer" : "deed";
  if (voice === "state" && kind === "status") return "state";
  if (FRESH.test(before)) return "deed";

  const isTopic = (word: string): boolean => word === stem(verb) || (kind === "money" && isAlike(word, thing));
  // "Your invoice has been paid" may be the reason for a write, and not the write.
  const isTried = writes.some(({ name }) => kind !== "status" || stemsOf(name).some(isTopic));
  if (sentenceWith(message, "refusal") !== undefined) return "news";
  if (isTried) return "answer";
  if (sentenceWith(message, "waiting") !== undefined) return "news";
  const requests = heard.map((text) => text.replace(ABOUT_THE_PAST, "")).filter(asksForChange);
  if (kind !== "update") return requests.some((text) => stemsOf(text).some(isTopic)) ? "answer" : "news";
  return requests.length > 0 || (value !== undefined && heard.some((text) => text.includes(value))) ? "answer" : "news";
}

function excuseFor(
  statement: AgentStatement,
  { kind, own }: StatedMeaning,
  force: ToldChange["force"],
  { turns, message }: Setting,
): string | undefined {
  const { voice, verb, before, after, sentence, turn } = statement;
  if (NOT_REAL.test(sentence)) return "it is not told as made";
  const mayBeHearsay = voice !== "own" && !FRESH.test(before + verb) && !(kind === "update" && force === "answer");
  if (mayBeHearsay && isPassedOn({ turns }, statement, own[0]))
    return "the agent may only pass on what it read or heard";
  const handsOff = (): boolean =>
    turns.slice(0, turn + 1).some(({ calls }) => calls.some(({ name }) => callEffect(name) === "handoff"));
  if (/^(?:escalat|assign)/.test(verb) && handsOff()) return "it may be about the hand-over";
  const [clause = ""] = after.split(/[,;]| and /);
  if (
    (kind === "creation" || kind === "message") &&
    (WITH_OTHERS.test(clause) || (kind === "message" && TO_COLLEAGUES.test(clause)))
  )
    return "it may have gone through another system";
  // A fee may be added to a quote.
  if ((kind === "money" && verb !== "added") || kind === "message" || kind === "status") return undefined;

  const object = voice === "own" ? after.split(" ", 5).join(" ") : before;
  if (OF_THE_MESSAGE.test(object) || /\b(?:below|above)\b/.test(after)) return "it may be about the reply itself";
  const isProposal = !FRESH.test(before) && AWAITS_CONSENT.test(message.turn?.text ?? "");
  return isProposal ? "it may be about a proposal that awaits consent" : undefined;
}
