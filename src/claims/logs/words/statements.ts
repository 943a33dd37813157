import { type ChangeKind, KIND_OF_PAST_VERB, KIND_OF_PLAIN_VERB } from "./verbs.ts";

/** One verb by which a sentence plainly says that a change is made. */
export interface StatedChange {
  readonly kind: ChangeKind;
  /** In lower case, in the form in which it was said. */
  readonly verb: string;
  /** `own` is "I closed it", and `passive` "it has been closed". "It is closed" is a `state`, which may only describe. */
  readonly voice: "own" | "passive" | "state";
  /** The sentence on either side of the verb, without Markdown. */
  readonly before: string;
  readonly after: string;
}

type Voice = StatedChange["voice"] | undefined;

const setOf = (words: string) => new Set(words.split(/\s+/));
/** A past form, "did close", or "is now". It looks for the ending `ed` first, since that is twice as quick. */
const VERB =
  /ed\b(?<=\b([a-z]+))|\b(?:((?:re)?sent|(?:re)?set|put|made|paid|built|(?:re)?wr(?:ote|itten))\b|(?:did|(?:was|were) able to|managed to) (?:\w+ly )?(\w+)|(?:is|are) now\b)/g;
const IN_A_NAME = /^(?:[-_/=(]|\.\w)/;
const BEFORE_VERB = /^ (?:\w+ly )?(?:\w+ing|\w+ed|set|sent|paid)\b(?<!pending)/;
const ADVERB = /^(?:\w+ly|now|just|also|all|both|then|since|indeed|therefore|already|&)$/;
const AUXILIARIES = setOf("have has 've 's 're been is are was were got");
const SELF = setOf("i we");
const DENIALS = setOf("not never no none nothing neither");
/** A clause with one of these supposes, asks, or reports what someone else holds. */
const UNSURE = setOf(`nearly almost hardly perhaps maybe probably possibly apparently
  supposedly hopefully if once when whenever unless whether had will would should could can cannot might must 'll 'd please
  say says said states tell told wrote mentioned claim claims think thought believe hope assume assuming wish suppose
  understand hear sorry seem seems appear appears looks show shows showed indicates see found noticed ensure sure verify
  confirm check where why how which who that originally previously`);
/** These open a clause that only sets the scene, or else are prepositions, as in "all meetings before noon". */
const SETS_SCENE = setOf("after before until since because although while");
const BEFORE_NOUN = setOf("the a an your my with for");
const CLAUSE_START = /^.*(?:[,;:–—] ?| - |\b(?:but|however|so|and(?= (?:i|we|the|your|it)\b)) )/;
/** Courtesies that lead up to a statement, and leave it one. */
export const OPENER =
  /^(?:that (?=\w+ )|as (?:you can see|\w+ed)|no (?:worries|problem)|(?:after|before) \w+ing|please (?:note|be \w+)|i can confirm|(?:i wanted|just) to let you know|(?:i'm|i am|we're|we are) (?!sorry)\w+ to (?:let you know|\w+(?: you)?))(?: that)?/i;
const RELATIVE_CLAUSE = / (?:that|which|who|you) (?:(?! ha(?:s|ve) been ).)+(?= ha(?:s|ve) )/;
const SUPPOSES = /^(?:if|once|when|unless|had|since|now that|according to|in your)\b/;
const HISTORY = /\b(?:ago|yesterday|earlier|previously|already|last (?:week|month|year))\b/;
/** "The email from last week" dates the email, and not the deed. */
const LONG_AGO =
  /^(?:(?!\b(?:from|of|for|since|sent|who|that)\b).){0,80}\b(?:ago|back in|yesterday|last (?:week|month|year))\b(?!')/;
const DATED =
  /\b(?:ago|yesterday|last \w+|(?:on|in) (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:\d\w* (?:of )?)?(?:jan|feb|mar(?:ch|\b)|apr|may\b|jun|jul|aug|sep|oct|nov|dec(?:ember|\b))|\d{4}-)|at the (?:start|end) of)/;
const ASIDE = /, as \w+ed, | (?:gone|went) ahead and |that(?='s)/;
const WORD = /'?\w+(?:'t)?|&/g;
const PLAINLY_OWN = /^(?:i|we)(?:'ve| have)? (?:successfully )?$/;
const PASSIVE = /\b(?:been|is|are|was|were|got)\b|'s|'re/;
const FRESH = /\b(?:now|just|successfully)\b/;
const NO_OBJECT =
  /^ (?:no|none|nothing|neither|sure|up for|on to|out (?:to|that)|(?:an? )?(?:mistake|error|attempt|assumption)s?)\b/;
/** With its particle, each of these verbs is reckoning or explaining. */
const IN_THE_HEAD = /^(?:added (?:up|together|(?:it|them|these|those|everything) (?:all )?(?:up|together))|set out)\b/;
/** "I've transferred you to a colleague" changes no record, and "I've upgraded you to Pro" does. */
const HANDS_OVER = /^(?!(?:add|upgrad|downgrad|switch|subscrib|enroll|invit)ed)\w+ you (?:to|over)\b/;
const UNDONE = /\b(?:and|but|then)\b.*\b(?:reopened|reverted|undid|undone)\b/;
const OBJECT =
  /^$|^ \w+ (?:status|priority|stage): |^:? (?!(?:at|on|by|in|from|to|with|for|via)\b)(?:(?:the|an?|your|its?|them|him|her|all)\b|(?![a-z ]*(?::|\b(?:is|are|will|can)\b)))/;
const OPENING = /^(?:(?:all )?(?:done|ok|okay|sure|summary|result|success|great)\W+)?(?:\w+ly |just |also )?$/;
const LISTED = /\d[\w-]*(?::| [-–—→]) $/;
/** "I checked your order and …", where no other subject comes between "I" and the verb. */
const OWN_ACTION_AND =
  /^(?:i|we)(?:'ve| have)? (?:\w+e[dn]|found|took|read) (?:(?!\b(?:\w+ed|that|ha[sd]|was|were|is|are)\b).)*\b(?:and|then) (?:have )?$/;
/** "Ticket 812 created." */
const HEADLINE = /^(?:\w+[,:!—] ?)?(?:[^\s,:]+ ){1,6}$/;
const NOT_IN_HEADLINE =
  /\b(?:is|are|was|were|be|being|has|have|to|get|you|he|she|they|i|we|here|as|last)\b|\b(?:the|an?|your) $/;
const HEADLINE_END = /^(?:[.!,;]|$| (?:successfully|to|for|as|and|with|on hold)\b| [-–—(✓✅])/;
const QUOTATION = /"[^"]*"?|“[^”]*”?|(?<![\w'])'(?:[^']|'(?=\w))+(?:'|$)/g;

/**
 * The changes that one sentence plainly states. `text` is the sentence without Markdown, and `plain` the same in lower
 * case. Words in quotation marks are someone else's, or not yet said.
 */
export function changesIn(text: string, plain: string): StatedChange[] {
  const changes: StatedChange[] = [];
  let spoken: string | undefined;
  VERB.lastIndex = 0;
  for (let match = VERB.exec(plain); match !== null; match = VERB.exec(plain)) {
    const [whole, regular, irregular, infinitive] = match;
    const verb = regular ?? irregular ?? infinitive ?? "now";
    const kind = verb === "now" ? "updated" : (infinitive ? KIND_OF_PLAIN_VERB : KIND_OF_PAST_VERB).get(verb);
    if (kind === undefined) continue;
    const end = VERB.lastIndex;
    const index = end - (regular ?? whole).length;
    spoken ??= plain.replace(QUOTATION, (quoted) => "_".repeat(quoted.length));
    const after = spoken.slice(end);
    if (spoken[index] === "_" || IN_A_NAME.test(after) || (verb === "now" && BEFORE_VERB.test(after))) continue;
    const voice = voiceOf(spoken.slice(0, index), verb, after, changes.at(-1)?.voice);
    if (voice === undefined || (infinitive && voice !== "own")) continue;
    changes.push({ kind, verb, voice, before: text.slice(0, index), after: text.slice(end) });
  }
  return changes;
}

/** Reads back from the verb, over adverbs and auxiliaries, to its subject. `earlier` is the voice of the verb before. */
function voiceOf(before: string, verb: string, after: string, earlier: Voice): Voice {
  if (
    NO_OBJECT.test(after) ||
    HANDS_OVER.test(verb + after) ||
    IN_THE_HEAD.test(verb + after) ||
    UNDONE.test(after) ||
    isAsked(after) ||
    before.startsWith(">")
  )
    return undefined;
  if (isDated(before, after)) return undefined;
  if (PLAINLY_OWN.test(before)) return "own";
  const clause = before.replace(ASIDE, " ").replace(CLAUSE_START, "").replace(OPENER, "").replace(RELATIVE_CLAUSE, "");
  const words = clause.match(WORD) ?? [];
  const at = words.findLastIndex((word) => !AUXILIARIES.has(word) && !ADVERB.test(word));
  if (words.some((_, index) => unsettles(words, index, at))) return undefined;
  const subject = words[at] ?? "";
  const chain = words.slice(at + 1).join(" ");
  const isPassive = PASSIVE.test(chain);
  if (!isPassive && SELF.has(subject))
    return chain.includes("ve") || !HISTORY.test(before.replace(/^(?:since|as|because) .*?, /, "")) ? "own" : undefined;
  if (SUPPOSES.test(before) && (!before.startsWith("since") || after.includes(", "))) return undefined;
  if (verb === "now") return "state";
  const isFresh = after.startsWith(" successfully") || FRESH.test(chain);
  if (isPassive)
    return verb === "set" && chain.endsWith("all") ? undefined : isFresh ? "passive" : ageOf(chain, verb, after);
  if (subject === "" || subject === "and") return earlier ?? withoutSubject(before, verb, after);
  const isHeadline = HEADLINE.test(before) && !NOT_IN_HEADLINE.test(before) && HEADLINE_END.test(after);
  return isHeadline ? (isFresh ? "passive" : "state") : undefined;
}

/** "We refunded it on Monday" is the firm's history. "I booked it on Monday" may give the day of the booking. */
function isDated(before: string, after: string): boolean {
  if (before.endsWith("we ")) return DATED.test(after);
  return before.endsWith("i ") && LONG_AGO.test(after);
}

function unsettles(words: readonly string[], index: number, subjectAt: number): boolean {
  const word = words[index] ?? "";
  if (word.endsWith("n't") || DENIALS.has(word)) return true;
  // "The check has been sent" holds a noun, and no request.
  if (!SETS_SCENE.has(word)) return UNSURE.has(word) && !BEFORE_NOUN.has(words[index - 1] ?? "");
  if (SELF.has(words[subjectAt] ?? "")) return index === subjectAt - 1;
  return index === 0 || /^(?:it|the|your?)$/.test(words[index + 1] ?? "");
}

/** A passive with no "now" or "successfully" may tell of another time or doer, or of why nothing was done. */
function ageOf(chain: string, verb: string, after: string): Voice {
  if (HISTORY.test(chain + after) || after.startsWith(" by ")) return undefined;
  if (chain.includes("been")) return "passive";
  return verb.endsWith("locked") || /^ on (?!hold|your|the)/.test(after) ? undefined : "state";
}

/** "Created ticket 812", "… and closed it" and "Invoice 54: marked as paid" report. "Updated total: 30" is a label. */
function withoutSubject(before: string, verb: string, after: string): Voice {
  if (LISTED.test(before)) return HEADLINE_END.test(after) ? "state" : undefined;
  if (!OBJECT.test(after)) return undefined;
  // "Set the port" is as likely an instruction.
  if (OPENING.test(before))
    return !/^(?:set|put|reset)$/.test(verb) || /\d.* (?:to|on|as) /.test(after) ? "own" : undefined;
  return OWN_ACTION_AND.test(before) ? "own" : undefined;
}

/** In "I closed it, is there more?" only the last part is a question. */
function isAsked(after: string): boolean {
  return (
    after.endsWith("?") && !/[,;–—-] (?:and |so )?(?:is|do|would|can|shall|should|anything|what|want)\b/.test(after)
  );
}
