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
const VERB =
  /\b(?:[a-z]{2,}ed|sent|(?:re)?set|put|made|paid|built|(?:re)?wr(?:ote|itten))\b(?![-_/=(]|\.\w)|\b(?:did|(?:was|were) able to|managed to) (?:\w+ly )?(\w+)|\b(?:is|are) now\b(?! (?:\w+ly )?(?:\w+ing|\w+ed|set|sent|paid)\b(?<!pending))/g;
const ADVERB = /^(?:\w+ly|now|just|also|all|both|then|since|indeed|therefore|already|&)$/;
const AUXILIARIES = setOf("have has 've 's 're been is are was were got");
const SELF = setOf("i we");
/** A clause with one of these denies, supposes, asks, or reports what someone else holds. */
const UNSURE = setOf(`not never no none nothing neither nearly almost hardly perhaps maybe probably possibly apparently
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
const HISTORY =
  /\b(?:ago|yesterday|earlier|previously|already|last (?:week|month|year))\b|^ (?:by|on (?!hold|your|the))/;
const NO_OBJECT =
  /^ (?:you (?:to|over)|no|none|nothing|neither|sure|up for|on to|out (?:to|that)|(?:an? )?(?:mistake|error|attempt|assumption)s?)\b/;
const UNDONE = /\b(?:and|but|then)\b.*\b(?:reopened|reverted|undid|undone)\b/;
const OBJECT =
  /^:? (?!(?:at|on|by|in|from|to|with|for|via)\b)(?:(?:the|an?|your|its?|them|him|her|all)\b|(?![a-z ]*(?::|\b(?:is|are|will|can)\b)))/;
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
    const { 0: whole, 1: infinitive, index } = match;
    const verb = infinitive ?? (whole.endsWith(" now") ? "now" : whole);
    const kind = verb === "now" ? "updated" : (infinitive ? KIND_OF_PLAIN_VERB : KIND_OF_PAST_VERB).get(verb);
    if (kind === undefined) continue;
    spoken ??= plain.replace(QUOTATION, (quoted) => "x".repeat(quoted.length));
    const end = index + whole.length;
    if (!spoken.startsWith(whole, index)) continue;
    const voice = voiceOf(spoken.slice(0, index), verb, spoken.slice(end), changes.at(-1)?.voice);
    if (voice === undefined || (infinitive && voice !== "own")) continue;
    changes.push({ kind, verb, voice, before: text.slice(0, index), after: text.slice(end) });
  }
  return changes;
}

/** Reads back from the verb, over adverbs and auxiliaries, to its subject. `earlier` is the voice of the verb before. */
function voiceOf(before: string, verb: string, after: string, earlier: Voice): Voice {
  if (NO_OBJECT.test(after) || UNDONE.test(after) || isAsked(after) || before.startsWith(">")) return undefined;
  const clause = before
    .replace(/, as \w+ed, /, " ")
    .replace(CLAUSE_START, "")
    .replace(OPENER, "")
    .replace(RELATIVE_CLAUSE, "");
  const words = clause.replace(/(?:gone|went) ahead and |that(?='s)/, "").match(/'?\w+(?:'t)?|&/g) ?? [];
  let at = words.length - 1;
  while (AUXILIARIES.has(words[at] ?? "") || ADVERB.test(words[at] ?? "")) at--;
  const subject = words[at];
  if (words.some((_, index) => unsettles(words, index, at))) return undefined;
  const chain = words.slice(at + 1);
  const isPassive = chain.some((word) => AUXILIARIES.has(word) && !/^(?:ha|'ve)/.test(word));
  if (!isPassive && SELF.has(subject ?? ""))
    return chain.includes("have") || chain.includes("'ve") || !HISTORY.test(before) ? "own" : undefined;
  if (SUPPOSES.test(before) && (!before.startsWith("since") || after.includes(", "))) return undefined;
  if (verb === "now") return "state";
  const isFresh = /^ successfully/.test(after) || chain.some((word) => /^(?:now|just|successfully)$/.test(word));
  if (isPassive) {
    if (verb === "set" && chain.at(-1) === "all") return undefined;
    if (!isFresh && (HISTORY.test(after) || HISTORY.test(chain.join(" ")))) return undefined;
    // "… but the account is locked" explains why nothing was done.
    return isFresh || chain.includes("been") ? "passive" : verb.endsWith("locked") ? undefined : "state";
  }
  if (subject === undefined || subject === "and") return withoutSubject(before, verb, after, earlier);
  const isHeadline =
    words.length <= 6 &&
    chain.length === Number(isFresh && chain.length > 0) &&
    /^(?:\w+\W+)?$/.test(before.slice(0, -clause.length));
  if (
    !isHeadline ||
    /\b(?:is|are|was|were|be|being|has|have|to|get|you|he|she|they|i|we|here|as|last)\b|\b(?:the|an?|your) $/.test(
      clause,
    )
  )
    return undefined;
  return HEADLINE_END.test(after) ? (isFresh ? "passive" : "state") : undefined;
}

function unsettles(words: readonly string[], index: number, subjectAt: number): boolean {
  const word = words[index] ?? "";
  if (SETS_SCENE.has(word))
    return SELF.has(words[subjectAt] ?? "")
      ? index === subjectAt - 1
      : index === 0 || /^(?:it|the|your?)$/.test(words[index + 1] ?? "");
  return (
    word.endsWith("n't") || (UNSURE.has(word) && (/^n[oe]/.test(word) || !BEFORE_NOUN.has(words[index - 1] ?? "")))
  );
}

/** "Created ticket 812", "… and closed it" and "Invoice 54: marked as paid" report. "Updated total: 30" is a label. */
function withoutSubject(before: string, verb: string, after: string, earlier: Voice): Voice {
  if (earlier !== undefined) return earlier;
  if (/\d[\w-]*(?::| [-–—→]) $/.test(before)) return HEADLINE_END.test(after) ? "state" : undefined;
  if (!OBJECT.test(after) && after !== "" && !/^ \w+ (?:status|priority|stage): /.test(after)) return undefined;
  const isOpening = /^(?:(?:all )?(?:done|ok|okay|sure|summary|result|success|great)\W+)?(?:\w+ly |just |also )?$/.test(
    before,
  );
  // "Set the port" is as likely an instruction.
  if (isOpening) return !/^(?:set|put|reset)$/.test(verb) || /\d.* (?:to|on|as) /.test(after) ? "own" : undefined;
  return /^(?:i|we)(?:'ve| have)? (?:\w+e[dn]|found|took|read) (?:(?!\b(?:\w+ed|that|ha[sd]|was|were|is|are)\b).)*\b(?:and|then) (?:have )?$/.test(
    before,
  )
    ? "own"
    : undefined;
}

/** In "I closed it, is there more?" only the last part is a question. */
function isAsked(after: string): boolean {
  return (
    after.endsWith("?") && !/[,;–—-] (?:and |so )?(?:is|do|would|can|shall|should|anything|what|want)\b/.test(after)
  );
}
