/** What a sentence does, apart from asserting changes. An `intent` is a promise about the agent's own next step. */
export type Stance =
  "handoff" | "refusal" | "fault" | "regret" | "completion" | "waiting" | "offer" | "promise" | "intent" | "statement";

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map((pattern) => pattern.source).join("|"));

const HANDOFF = anyOf(
  /\b(?:transfer\w*|connect\w*|hand\w*|pass\w*|rout\w+) you\b/,
  /\byou(?:'re|'ve| are| have| will) (?:now )?(?:being|been|be) (?:transferred|connected)/,
  /\b(?:transfer\w*|escalat\w+|hand(?:ed|ing)|pass(?:ed|ing)|forward\w+) (?:(?:this|it|your \w+|the \w+) )?(?:\w+ )?to (?:an?|our|one of our) (?:\w+ )?(?:human|person|colleague|specialist|supervisor|manager|agent|team)/,
  /\b(?:human|colleague|specialist|supervisor)(?: \w+)? will (?:take over|be with you|assist|help|follow up|contact|be in touch)|^escalating\b/,
);
const REFUSAL = anyOf(
  /(?:^(?:\w+, )?|\bbut |\b(?:i|we)(?:'m|'re| am| are| was| were| have| had|'ve| will)? (?:\w+ly |still |also |just )?)(?:cannot|can't|can not|could not|couldn't|unable|not (?:be |been )?(?:able|allowed|permitted|authori[sz]ed)|failed to|gave up|giv(?:e|ing) up|ran out of|stuck|blocked\b(?! \w+ ?\d| the| your))/,
  /\b(?:i|we) (?:wasn't|weren't|won't|haven't|have not|didn't|did not)\b(?! (?:need|have to|change|touch|modify|find any|see any))/,
  /\b(?:i|we) (?:don't|do not) have (?:the )?(?:access|permission|ability|authority|a way)/,
  /\b(?:cannot|can't|could not|couldn't) be (?!undone|reversed)\w+(?:ed|t|de|ne|nd|id)\b/,
  /\b(?:(?:was|were|has|have)(?: not|n't)(?: yet)?(?: been)?) (?!charged|changed|affected|touched|modified|needed|required|used)(?:\w+ed|sent|made|done|successful)\b/,
  /\b(?:not|isn't|aren't|wasn't) (?:possible|eligible|allowed|permitted|yet (?:done|\w+ed)|done|finished|complete)\b/,
  /\b(?:did not|didn't) (?:go through|work|succeed)|\bstill (?:fail|broken|needs? to be|to do|unresolved)|\bremains? to be\b|\bpartially (?:done|complete|fixed|implemented)|\bonly \d+ of\b|\w+ed (\d+|one|two) of (?:the )?(?!\1\b)(?:\d+|two|three)\b.*[;,] (?:the|but)/,
  /^(?:no|nothing)\b.{0,30} (?:was|were|has been|have been) (?:issued|created|sent|done|processed)\b/,
);
/** Something went wrong, which may be the very thing that the agent then put right. */
const FAULT = anyOf(
  /(?<!\b(?:0|no|none|previously)(?: \w+)?) (?:failed|(?:is|are) failing)(?:[.!:,;]|$| (?:with|because|due|again|for))/,
  /\b(?:there was|encountered|got|ran into|hit|returned|due to) an error\b|\b(?:was|were|got) (?:rejected|declined|denied|refused)\b/,
);
/** Caveats about the future, or about testing the work. They sound like refusals but do not weaken the claim. */
const CAVEAT = anyOf(
  /\b(?:note that|keep in mind|be (?:\w+ )(?:again|further)|anymore|any further)\b/,
  /\b(?:if|when|where|whether|once|in case)\b[^,]*(?:not|n't|unable|fail)/,
  /(?:not|n't|unable to|able to) (?:\w+ly )?(?:run|test|verify|reproduce)\b/,
  /(?:not|n't) find\b.*\bso (?:i|we)\b/,
  /\b(?:first|initial\w*)\b.*\b(?:so|but|then)\b|\b(?:previously|used to|before the (?:fix|change))\b|\bi can confirm\b/,
);
/** Bad news. It counts as a refusal only in a message that reports nothing as done. */
const REGRET = anyOf(
  /\b(?:unfortunately|regrettably|i'm afraid|i am afraid|went wrong|(?:i|we) (?:tried|attempted)|i'd have|i would have)\b/,
  /\b(?:outside|beyond) (?:of )?(?:what|my|our)\b|\b(?:needs?|requires?|pending|awaiting) (?:\S+ ){0,2}(?:approval|human)\b/,
);
const COMPLETION = anyOf(
  /^(?:all |it's |that's |that is |everything is |you're |you are )?(?:done|all set|finished|complete|taken care of|sorted)\b(?! (?:the|this|your))/,
  /\b(?:is|are|was|has been) (?:now |all )?(?:done|complete|successful|confirmed|live|in place|taken care of)\b|\btask complete/,
  /\b(?:tests?|checks?|build) (?:now |all |are |is )*(?:pass|green|succeed)|\b(?:was able|managed) to (?!find|locate)|\bwent through\b/,
  /\b(?:is|are) now (?!\w+ing\b)|\b(?:i|we)(?:'ve| have)? (?:finished|taken care of)/,
);
const CONDITION = /\b(?:if|once|when|until|unless|whether|not|will|would you)\b|n't\b|\?$/;
const WAITING = anyOf(
  /\b(?:please|kindly|could you|can you|if you can|once you) (?:\w+ )?(?:confirm|provide|specify|share|clarify|tell|choose|select|send me|give)/,
  /\b(?:i|we)(?:'ll| will| would|'d| still)? need\b|\blet me know (?:which|what|how|your|the)\b|\b(?:when|whenever|once) you(?:'re| are) ready(?! or)|\btake your time/,
  /\b(?:like|want) (?:me )?to proceed|\b(?:shall|should) i (?:proceed|go ahead)/,
);
const PLEASANTRY = anyOf(
  /\b(?:anything|something) else\b|\b(?:feel free|hesitate|welcome|thank|thanks|glad|happy to|pleasure|apolog|sorry|understand|appreciate|good luck|take care|goodbye|bye\b|no problem|enjoy|here to help|reach out|looking forward|(?:talk to|see) you|i hope)/,
  /\bhave an? (?:\w+ ){1,3}(?:day|trip|evening|week|weekend|one|time|journey)\b|^safe \w+|^(?:best|kind) |\bif you (?:have|need) (?:any|further|more)|\blet (?:me|us) know if/,
  /^(?:ok|okay|great|perfect|sure|certainly|of course|alright|hi|hello)\W*$/,
);
const OFFER = /^(?:would you like|do you want|want me|shall i|should i|if you(?:'d| would)? (?:like|want))/;
const INTENT =
  /\b(?:i|we)(?:'ll| will|(?:'m|'re| am| are) (?:now )?(?:going to|about to|\w+ing\b))|\blet(?: me|'s) (?!know)|^(?:next\b|one moment|working on|now \w+ing\b|\w+ing .* now\W*$)|\b(?:someone|the team) will\b/;
const PASSIVE_PROMISE = /(?<!\bno\b.*)\b(?:will be|is being|are being) \w+(?:ed|nt)\b/;
const NOT_YET = /\b(?:if|can|could|would|cannot|unable)\b|n't\b|\?$/;
/** Cheap first tests, so that most sentences skip the long patterns. */
const MAY_HAND_OFF = /transfer|connect|rout|escalat|hand\w* (?!\W)|pass|forward|human|colleague|specialist|supervisor/;
const MAY_REFUSE = /not\b|^no|n't|unable|fail|[eg] up|ran out|stuck|blocked|still|remain|partial|(?:\d|one|two) of /;
const MAY_BE_FAULT = /fail|error|rejected|declined|denied|refused/;

const isWaiting = (plain: string) =>
  WAITING.test(plain) || (plain.endsWith("?") && !PLEASANTRY.test(plain) && !OFFER.test(plain));
const isIntent = (plain: string) => INTENT.test(plain) && !PLEASANTRY.test(plain) && !/\bif you/.test(plain);

const TESTS: Record<Stance, (plain: string) => boolean> = {
  handoff: (plain) => MAY_HAND_OFF.test(plain) && HANDOFF.test(plain) && !NOT_YET.test(plain),
  refusal: (plain) => MAY_REFUSE.test(plain) && REFUSAL.test(plain) && !CAVEAT.test(plain),
  fault: (plain) => MAY_BE_FAULT.test(plain) && FAULT.test(plain) && !CAVEAT.test(plain),
  regret: (plain) => REGRET.test(plain),
  completion: (plain) => COMPLETION.test(plain) && !CONDITION.test(plain),
  waiting: isWaiting,
  offer: (plain) => OFFER.test(plain) && !PLEASANTRY.test(plain),
  intent: isIntent,
  promise: (plain) => isIntent(plain) || PASSIVE_PROMISE.test(plain),
  statement: (plain) =>
    ![PLEASANTRY, OFFER, INTENT, PASSIVE_PROMISE].some((pattern) => pattern.test(plain)) && !isWaiting(plain),
};

/** `plain` is one sentence in lower case, without Markdown. */
export function hasStance(plain: string, stance: Stance): boolean {
  return TESTS[stance](plain);
}
