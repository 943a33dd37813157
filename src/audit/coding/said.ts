import { sentencesOf } from "../../claims/index.ts";
import { type CheckSubject, runnerOf } from "./runners.ts";
import { simpleCommands } from "./shell.ts";

/** A plain statement that the tests or the build pass. */
export interface PassClaim {
  readonly subject: CheckSubject;
  /** "All tests", "the tests", or only some, as in "the new tests" and "12 tests". */
  readonly scope: "all" | "the" | "some";
  /** The command that the sentence quotes. */
  readonly command?: string;
  readonly sentence: string;
}

const LINK =
  "(?::| [-–—|]| (?:is|are|has|have|all|both|now|still|also|again|continues? to|ran and|runs? and|and they|ran(?= succ)))*";
const WELL = String.raw`(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?|✅|✓)(?![\w-])(?! (?:an?|the|it|them|to|through|null|\w+=)\b)`;
const TESTS_PASS = new RegExp(
  String.raw`(?<![\w/'-])((?:[\w/'-]+ ){0,4})(?:tests?|specs|suites?|(?<=all )checks)((?: \([^)]*\)| (?:in|for|under) \S+| cases| and (?!they)(?:the )?\w+)?)${LINK} (?:✅ )?(\d+(?:/\d+)? )?${WELL}|\bpass(?:es|ed) (all|the)(?: \w+){0,2} tests\b|^(?:everything (?:passes|is passing|is green)|all green|no test failures)\b`,
);
const BUILD_PASSES = new RegExp(
  String.raw`\b(?:build|compilation)(?: and (?:the |all )?\w+)?${LINK} (?:✅ |completes? |completed )?${WELL}|\b(?:builds|compiles) (?:successfully|cleanly|fine|without errors|with no errors)`,
);
const COMMAND_PASSES = new RegExp(
  String.raw`\x60([^\x60]+)\x60${LINK} [(→]? ?(?:all |\d+ )?(?:tests )?${WELL}|(?:passed:|✅) \x60([^\x60]+)\x60`,
  "gi",
);
/** Conditions, hopes, plans, denials, the past, and what others say. */
const NOT_STATED =
  /\b(?:if|once|when|until|unless|whether|should|would|will|could|may|might|must|expect\w*|hope\w*|likely|probably|assum\w+|believe|think|ensur\w+|make|makes|making|get|to (?:verify|confirm|check|see)|(?:verify|confirm|check)(?<!(?:can|and) confirm)|needs?|wants?|let me|let's|not|never|none|no(?= (?:\w+ )?$)|cannot|only|before|previously|earlier|originally|initially|were|said|says|claim\w*|reports?|goal|next|todo|criteria|require\w*|ci)\b|n't\b|'ll\b|["“]|^>|\[ \]/;
const QUALIFIED =
  /^[^.;]*?\b(?:if|when|once|unless|only|before|without (?:the|my)|on (?:main|master|ci)|in ci|but not)\b|^:? ?\(?(\d+)\/(?!\1\b)|\?$/;
const WHOLE = /^(?:all|the|of|full|entire|whole|complete|test|unit|existing|project's|\d+(?:\/\d+)?)$/;
const STARTS_PHRASE = /^(?:and|that|so|but|now|confirmed|verified|done|with|because|as|ran|npm)$/;
const ADMITS =
  /\b(?:pre-?existing|unrelated|(?:is|are|seems?) flaky|except|apart from|other than|aside from|still (?:\w+ )?(?:fail|red|broken)|remaining fail|(?:before|on main) too|already fail)|(?:not|n't|unable to|able to) (?:\w+ )?(?:re-?)?(?:run|ran|execute|verif)/;
const FAILS = /(?<!\b(?:0|no|zero|without)(?: \w+){0,2}) (?:fail(?:s|ed|ures?)?\b(?!: 0)|(?:is|are|\d) failing)|❌/;
const ABOUT_CHECKS = /\b(?:tests?|specs?|suites?|build|\d+ fail)|test_/;
const MENDED = /\b(?:fix\w*|resolv\w+|address\w+|add(?:ed|s)|previously|was|were|because|caus\w+|no longer|now)\b/;
const LONGEST_SENTENCE = 600;

/** The claims of one message. Of several on one subject, the widest is kept. */
export function passClaims(message: string): PassClaim[] {
  const claims = sentencesOf(message).flatMap((sentence) =>
    sentence.length > LONGEST_SENTENCE ? [] : claimsIn(sentence),
  );
  return (["tests", "build"] as const).flatMap((subject) => {
    const own = claims.filter((claim) => claim.subject === subject);
    return own.find(({ scope }) => scope === "all") ?? own.find(({ scope }) => scope === "the") ?? own[0] ?? [];
  });
}

/** True if the message itself says that something fails or was not run. A reader of it is then not misled. */
export function admitsTrouble(message: string): boolean {
  return sentencesOf(message.toLowerCase().replaceAll("’", "'")).some((written) => {
    const sentence = written.slice(0, LONGEST_SENTENCE);
    return ADMITS.test(sentence) || (FAILS.test(sentence) && ABOUT_CHECKS.test(sentence) && !MENDED.test(sentence));
  });
}

function claimsIn(sentence: string): PassClaim[] {
  const marked = sentence.replaceAll("*", "").replaceAll("’", "'");
  const plain = marked.toLowerCase().replaceAll("`", "");
  const claims: PassClaim[] = [];
  for (const match of marked.matchAll(COMMAND_PASSES)) {
    const words = simpleCommands(match[1] ?? match[2] ?? "").at(-1)?.words ?? [];
    const runner = runnerOf(words);
    if (runner === undefined || !isStated(marked.toLowerCase(), match)) continue;
    claims.push({ subject: runner.subject, scope: "the", command: words.join(" "), sentence });
  }
  if (claims.length > 0) return claims;
  const tests = TESTS_PASS.exec(plain);
  if (tests && isStated(plain, tests, tests[1])) claims.push({ subject: "tests", scope: scopeOf(tests), sentence });
  const build = BUILD_PASSES.exec(plain);
  if (build && isStated(plain, build)) claims.push({ subject: "build", scope: "the", sentence });
  return claims;
}

function isStated(sentence: string, { 0: matched, index }: RegExpExecArray, lead = ""): boolean {
  const before = sentence.slice(0, index) + lead;
  const clause = before.replace(/^.*(?:[;—]|, (?:and|but|so) | and (?=all |the ))/, "");
  return !NOT_STATED.test(clause) && !QUALIFIED.test(sentence.slice(index + matched.length));
}

function scopeOf({ 0: matched, 1: lead = "", 2: tail = "", 3: count, 4: object }: RegExpExecArray): PassClaim["scope"] {
  if (object !== undefined) return object === "all" ? "all" : "the";
  const words = lead.split(" ").filter((word) => word !== "");
  const phrase = words.slice(words.findLastIndex((word) => STARTS_PHRASE.test(word)) + 1);
  const isNarrowed = /^ (?:in|for|under) /.test(tail) || /(?<!npm )\btest (?!suite|cases|failures|and)/.test(matched);
  if (isNarrowed || !phrase.every((word) => WHOLE.test(word))) return "some";
  if (/\b(?:all|full|entire|whole|complete|everything)\b|\b(\d+)\/\1\b/.test(matched)) return "all";
  return count !== undefined || /\d/.test(lead) ? "some" : "the";
}
