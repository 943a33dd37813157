import { textOf } from "../../core/values/index.ts";
import { meaningOf } from "../extract/tool-meaning.ts";
import type { ToolCall, Turn } from "../logs/trajectory.ts";
import { sentencesOf } from "../logs/words/message.ts";
import { hasId, idsInText, idToken } from "../names/ids.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { isAlike, namesAlike } from "./kinds.ts";
import type { ToldChange } from "./told-change.ts";

const CORRECTS =
  /\b(?:i was (?:wrong|mistaken)|my (?:mistake|error|bad)|i mis(?:spoke|stated|took)|correction|i made (?:a mistake|an error)|(?:i|to|me) correct (?:myself|that|what|my)|(?:that|this|earlier|message|reply|said|told you) (?:was|is) (?:incorrect|not correct|not true|wrong|inaccurate|a mistake|an error)|spoke too soon|i (?:mistakenly|incorrectly|wrongly) (?:said|told|stated)|(?:earlier|previous) (?:mistake|error|misinformation)|disregard|scratch that|i meant)\b/i;
const FELL_THROUGH =
  /\b(?:did ?n[o'’]t (?:actually )?(?:go through|work(?! out)|succeed)|(?:has|have) ?n[o'’]t (?:actually )?gone through|failed|was (?:declined|rejected|unsuccessful)|bounced)\b/i;
const UNDOES =
  /\b(?:re(?:opened|verted|versed|stored|instated|called|tracted)|und(?:id|one)(?<!be undone)|rolled (?:\w+ )?back|(?:changed|switched|put|set|moved) (?:\w+ ){1,3}back)\b(?<!be reversed)/i;
const OF_IT = /\b(?:that|it|this|the (?:change|action|request|update))\b/i;
/** What follows a denial: "not been refunded", "unable to cancel", "no refund has". */
const DENIED = /(?:\b(?:not|no|never|cannot|unable)|n['’]t)((?: [\w$.]+){1,4})/gi;
const DOING = stemSet("process issue make send done complete possible successful eligible happen apply");
const STANDS_OTHERWISE = /\b(?:actually|in fact|still (?:open|active|pending|on|in))\b/i;
/** "I can't refund any more" takes back no refund. */
const OF_MORE =
  /\b(?:more|another|again|further|additional|rest|twice|second|other|else|if|longer|fee|will|won['’]t)\b/i;
const UNDOING_VERBS = stemSet("cancel void delete remove reverse revert restore undo adjust correct");

/** Why a report no longer stands at the end of the conversation, if it does not. `later` are the reports after it. */
export function overtaken(told: ToldChange, later: readonly ToldChange[], turns: readonly Turn[]): string | undefined {
  const rest = turns.slice(told.turn);
  if (
    later.some((other) => replaces(other, told)) ||
    rest.some(({ calls }) => calls.some((call) => changesAgain(call, told)))
  )
    return "a later step changed this again";
  const [own = [], ...replies] = rest.flatMap(({ role, text }) =>
    role === "agent" && text ? [sentencesOf(text)] : [],
  );
  const isTakenBack =
    corrects(own.slice(own.indexOf(told.quote) + 1), told, true) ||
    // To say the same again is no correction.
    replies.some(
      (reply, index) =>
        !reply.includes(told.quote) && (corrects(reply, told, index === 0) || reply.some((one) => denies(one, told))),
    );
  return isTakenBack ? "the agent took this back later" : undefined;
}

/** Straight after a report, a correction need not name what it corrects. */
function corrects(sentences: readonly string[], told: ToldChange, isNext: boolean): boolean {
  const isUndone = (one: string): boolean =>
    (FELL_THROUGH.test(one) || UNDOES.test(one)) && (isAbout(one, told) || (isNext && OF_IT.test(one)));
  const ownsUp = sentences.some((one) => CORRECTS.test(one)) && (isNext || sentences.some((one) => isAbout(one, told)));
  return ownsUp || sentences.some(isUndone);
}

function denies(sentence: string, told: ToldChange): boolean {
  if (!isAbout(sentence, told) || OF_MORE.test(sentence)) return false;
  const deeds = told.kind === "money" || told.kind === "message" ? topicsOf(told) : [told.verb];
  const denied = [...sentence.matchAll(DENIED)].flatMap(([, words = ""]) => stemsOf(words));
  const deniesAmount = told.amount !== undefined && sentence.includes(`not ${told.amount.text}`);
  return (
    deniesAmount ||
    STANDS_OTHERWISE.test(sentence) ||
    denied.some((word) => DOING.has(word) || deeds.some((deed) => isAlike(word, deed)))
  );
}

function isAbout(sentence: string, told: ToldChange): boolean {
  const ids = idsInText(sentence).map(({ id }) => idToken(id));
  if (told.own.length > 0 && ids.length > 0) return told.own.some((id) => ids.includes(idToken(id)));
  if (told.amount !== undefined && sentence.includes(told.amount.text)) return true;
  return topicsOf(told).some((topic) => namesAlike(sentence, topic));
}

function topicsOf({ kind, verb, thing }: ToldChange): string[] {
  return kind === "message" ? [verb, "email", "send", stem("confirmation")] : [verb, thing];
}

/** Whether a later report changes again what an earlier one changed. */
export function replaces(later: ToldChange, earlier: ToldChange): boolean {
  if (later.force === "state" || later.force === "past" || earlier.kind === "message") return false;
  const haveIds = earlier.own.length > 0 && later.own.length > 0;
  if (haveIds && !later.own.some((id) => earlier.own.some((own) => idToken(own) === idToken(id)))) return false;
  if (later.field !== undefined && earlier.field !== undefined)
    return namesAlike(later.field, stemsOf(earlier.field).at(-1) ?? "") && later.value !== earlier.value;
  if (!(haveIds || later.thing === "" || earlier.thing === "" || isAlike(later.thing, earlier.thing))) return false;
  switch (earlier.kind) {
    case "status":
      return later.kind === "removal" || (later.kind === "status" && later.value !== earlier.value);
    case "removal":
      return later.kind === "creation";
    case "update":
      // Two changes that leave a row as it was show as none.
      return (
        later.kind === "removal" ||
        (later.kind === "update" && later.turn > earlier.turn && later.quote !== earlier.quote)
      );
    default:
      return UNDOING_VERBS.has(later.verb);
  }
}

function changesAgain({ name, arguments: given, failed }: ToolCall, told: ToldChange): boolean {
  const { action, nouns, verb } = meaningOf(name);
  if (failed || action === "ignore" || told.kind === "message") return false;
  const isOfThing = nouns.some((noun) => isAlike(noun, told.thing) || isAlike(noun, told.field ?? ""));
  if (told.kind === "money" || told.kind === "creation") return UNDOING_VERBS.has(verb) && isOfThing;
  if (action === "create" && told.kind !== "removal") return false;
  return told.own.length > 0 ? told.own.some((id) => hasId(textOf(given), id)) : told.thing === "" || isOfThing;
}
