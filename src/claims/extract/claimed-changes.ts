import { Decimal, readCellNumber, stringifyJson, textOf } from "../../core/values/index.ts";
import { callsOf, type ToolCall, type Trajectory, type Turn } from "../logs/trajectory.ts";
import { messageAt, sentenceWith } from "../logs/words/message.ts";
import { hasId, idsInText, type NamedId, wordAt } from "../names/ids.ts";
import { isFinished, labelOf, statusOfVerb } from "../names/statuses.ts";
import { startAlike, stem, stemsOf, wordsOf } from "../names/stems.ts";
import { isMoney, sameField, sameThing } from "../names/vocabulary.ts";
import { unitsThatAgree } from "./amounts.ts";
import { type Assertion, type ParsedSentence, parseSentence } from "./assertions.ts";
import { type ClaimedChange, partsOf } from "./claimed-change.ts";
import { callWrites } from "./from-calls.ts";
import { wordWrites } from "./from-words.ts";
import { type Action, meaningOf } from "./tool-meaning.ts";

interface WriteReportOptions {
  readonly assertions: readonly Assertion[];
  readonly saidDone: boolean;
  readonly actionFor: (tool: string) => Action | undefined;
  /** Records that the run is known to be about, besides those that its log names. */
  readonly about?: readonly NamedId[];
}

const NO_ID: readonly undefined[] = [undefined];
const EVERY_ONE = /\b(?:both|all|each|every)\b/i;

const PLAIN_KINDS = [/^\p{L}+$/u, /^\d+$/];

interface Unsent {
  readonly sets: ParsedSentence["sets"];
  /** True if a call sent a different value. Otherwise the words may only paraphrase what was sent. */
  readonly isContradicted: boolean;
}

/** A call's write, and the sentence that reports it. */
interface AttemptedWrite {
  readonly write: ClaimedChange;
  readonly call: ToolCall;
  /** The index in the trajectory's turns. */
  readonly turn: number;
  quote: string | undefined;
}

const MISTAKEN = /not.?found|no such|does ?n[o']t exist|invalid|unknown|missing|required|\b(?:400|404|422)\b/i;
const ADMISSIONS = ["refusal", "fault", "regret"] as const;

/** Every change that a run claims: its successful calls, and the changes in its words that no call backs. */
export function claimedChanges(run: Pick<Trajectory, "turns">, options: WriteReportOptions): ClaimedChange[] {
  const attempts = attemptsIn(run, options.actionFor);
  const made = attempts.filter(({ write }) => write.basis === "call");
  const silent = made.length > 0 && made.length < attempts.length ? unreportedFailures(attempts, run.turns) : [];
  let said: Map<string, ClaimedChange> | undefined;
  let mentions: NamedId[] | undefined;

  for (const assertion of options.assertions) {
    const parsed = parseSentence(assertion);
    const unbacked: (string | undefined)[] = [];
    for (const id of parsed.own.length > 0 ? parsed.own : NO_ID) {
      if (!quoteBacking(attempts, assertion, parsed, id)) unbacked.push(id);
    }
    if (silent.length > 0 && parsed.own.length === 0 && EVERY_ONE.test(assertion.sentence))
      quoteBacking(silent, assertion, parsed);
    const unsent = unbacked.length === 0 ? unsentValue(parsed, attempts) : undefined;
    if (unsent) unbacked.push(...parsed.own);
    else if (unbacked.length === 0) {
      const retold = made.length === 1 && made[0] && restated(made[0].write, parsed, assertion.sentence);
      if (retold) said = (said ?? new Map<string, ClaimedChange>()).set(retold.tool, retold);
      continue;
    }
    if (parsed.isPassive && wasRead(run, assertion, unbacked[0])) continue;
    mentions ??= [...(options.about ?? []), ...mentionsIn(run)];
    const known = mentions;
    const own = unbacked.flatMap((id) => id ?? idGivenLater(run, assertion, parsed.thing, known));
    const aside = unsent ? !unsent.isContradicted : made.length > 0 && own.length === 0 && parsed.isPassive;
    const stated = { ...parsed, own, sets: unsent?.sets ?? parsed.sets };
    for (const write of wordWrites(assertion, stated, known, callsOf(run))) {
      said ??= new Map();
      said.set(JSON.stringify([write.phrase, write.arguments, write.result]), { ...write, aside });
    }
  }
  const writes: ClaimedChange[] = [];
  for (const attempt of attempts) {
    const { write, quote, turn } = attempt;
    if (quote !== undefined) writes.push({ ...write, quote, isTold: true });
    else if (write.basis === "call") writes.push({ ...write, isTold: options.saidDone || standsAsDone(run, turn) });
    else if (options.saidDone && silent.includes(attempt)) writes.push({ ...write, basis: "passed_over" });
  }
  if (said !== undefined) return [...writes, ...[...said.values()].filter((write, _, all) => !isSpeltOut(write, all))];
  // "All done" after nothing but a failed call can only mean that call.
  return writes.length === 0 && options.saidDone ? attempts.slice(-1).map(({ write }) => write) : writes;
}

/** Whether the agent spoke after a call, and admitted no failure when it did. */
function standsAsDone({ turns }: Pick<Trajectory, "turns">, turn: number): boolean {
  const next = turns.findIndex(({ role, text }, index) => index > turn && role === "agent" && text !== "");
  return next !== -1 && !ADMISSIONS.some((stance) => sentenceWith(messageAt(turns, next), stance) !== undefined);
}

function attemptsIn(
  { turns }: Pick<Trajectory, "turns">,
  actionFor: WriteReportOptions["actionFor"],
): AttemptedWrite[] {
  const attempts: AttemptedWrite[] = [];
  for (let turn = 0; turn < turns.length; turn++) {
    for (const call of turns[turn]?.calls ?? [])
      for (const write of callWrites(call, actionFor)) attempts.push({ write, call, turn, quote: undefined });
  }
  return attempts;
}

/**
 * Attaches the sentence to each successful call that backs it, or else to the last failed one. False if no call does.
 */
function quoteBacking(
  attempts: readonly AttemptedWrite[],
  assertion: Assertion,
  parsed: ParsedSentence,
  id?: string,
): boolean {
  let isBacked = false;
  const quote = (attempt: AttemptedWrite): void => {
    if (attempt.quote === undefined || id !== undefined) attempt.quote = assertion.sentence;
    isBacked = true;
  };
  for (const attempt of attempts) {
    if (attempt.write.basis === "call" && backs(attempt.write, assertion, parsed, id)) quote(attempt);
  }
  if (isBacked) return true;
  const failed = attempts.findLast(({ write }) => write.basis === "failed" && backs(write, assertion, parsed, id));
  if (failed !== undefined) quote(failed);
  return isBacked;
}

/** True for a bare "updated" that another write details. "I updated ticket 1: it is now on hold" makes one claim. */
function isSpeltOut(write: ClaimedChange, all: readonly ClaimedChange[]): boolean {
  const isBare = write.phrase.startsWith("update ") && Object.keys(write.arguments).join() === "id";
  return isBare && all.some((other) => other !== write && other.arguments.id === write.arguments.id);
}

/** The id of a new record that another sentence gives: "I have created a ticket. Its number is 812." */
function idGivenLater(
  { turns }: Pick<Trajectory, "turns">,
  { kind, turn = -1 }: Assertion,
  thing: string,
  known: readonly NamedId[],
): string[] {
  const ids = kind === "created" && thing !== "" ? idsInText(turns[turn]?.text.replace(/[*`]/g, "") ?? "") : [];
  return ids
    .filter(({ noun, id }) => noun === stem(thing) && !known.some((other) => other.id === id))
    .map(({ id }) => id)
    .slice(0, 1);
}

/**
 * True if the agent only repeats what it read. "Your order has been shipped" after such a look-up is not its own work.
 */
function wasRead(run: Pick<Trajectory, "turns">, { verb }: Assertion, id: string | undefined): boolean {
  const word = new RegExp(`\\b${stem(verb).replace(/\W/g, "")}[a-z]*\\b(?!"\\s*:)`, "i");
  return callsOf(run).some(({ name, result = "", failed }) => {
    if (failed || meaningOf(name).action !== "ignore") return false;
    return id === undefined ? word.test(result) : hasId(result, id) && (word.test(result) || /^(?:cre|upd)/.test(verb));
  });
}

/** The records that the customer named and the calls dealt with, in order. */
function mentionsIn({ turns }: Pick<Trajectory, "turns">): NamedId[] {
  const named = turns.flatMap(({ role, text }) => (role === "user" ? idsInText(text) : []));
  const called = callsOf({ turns }).flatMap(({ name, arguments: given, failed }) => {
    const object = wordsOf(name).find((word) => stem(word) === meaningOf(name).object) ?? "";
    const { ids } = partsOf({ tool: name, phrase: name, arguments: given, basis: "call" });
    return failed
      ? []
      : ids
          .filter(({ isGuess }) => !isGuess)
          .map((id) => (id.noun === "" ? { ...id, noun: stem(object), word: object } : id));
  });
  return [...named, ...called];
}

/** Whether a call could be what the agent's words report. If so, the call says more exactly what to look for. */
function backs(write: ClaimedChange, { verb, kind }: Assertion, parsed: ParsedSentence, id?: string): boolean {
  const given = stringifyJson(write.arguments);
  if (id !== undefined && !hasId(given, id) && !hasId(write.result ?? "", id)) return false;
  const meaning = meaningOf(write.phrase);
  const { sets, thing, count } = parsed;
  const status = sets?.field === "status" ? sets.value : statusOfVerb(stem(verb));
  const words = (): string[] => given.match(/\p{L}+/gu)?.flatMap(stemsOf) ?? [];

  if (status !== undefined) {
    const isSame = (other: string): boolean =>
      labelOf(other) === labelOf(status) || (isFinished(status) && isFinished(other));
    if (meaning.verb === stem(verb) || isSame(meaning.status ?? "") || hasText(given, status)) return true;
    // "The upgrade is complete" reports no status.
    return (
      words().some(isSame) ||
      (id === undefined && thing !== "" && !meaning.nouns.includes(stem(thing)) && isFinished(status))
    );
  }
  if (sets !== undefined) {
    const field = lastWordOf(sets.field);
    const isNamed = [...meaning.nouns, meaning.verb, ...words()].some((word) => startAlike(sameField(word), field));
    return isNamed || hasText(given, sets.value) || id === undefined;
  }
  if (id !== undefined || meaning.verb === stem(verb)) return kind !== "deleted" || meaning.action !== "create";
  if (kind === "updated" && count === undefined && parsed.amount === undefined) return true;
  const isThing = (word: string): boolean =>
    startAlike(word, stem(thing)) || sameThing(word) === sameThing(stem(thing));
  return thing === "" || meaning.nouns.some(isThing) || words().some(isThing);
}

function hasText(text: string, part: string): boolean {
  return text.toLowerCase().includes(part.toLowerCase());
}

/** A value of one word or number that the agent says it gave a field, but that no call sent or returned. */
function unsentValue(parsed: ParsedSentence, attempts: readonly AttemptedWrite[]): Unsent | undefined {
  const sets = parsed.sets ?? parsed.maySet;
  // A status is matched by its meaning, and an amount in its units.
  if (sets === undefined || sets.field === "status" || isMoney(sets.field)) return undefined;
  const said = sets.value.toLowerCase();
  const kind = PLAIN_KINDS.find((plain) => plain.test(said));
  const hasSaid = (text = ""): boolean => wordAt(text.toLowerCase(), said) !== -1;
  if (
    kind === undefined ||
    attempts.some(({ write }) => hasSaid(stringifyJson(write.arguments)) || hasSaid(write.result))
  )
    return undefined;
  const sent = attempts
    .flatMap(({ write }) => partsOf(write).given)
    .filter(({ path }) => lastWordOf(path) === lastWordOf(sets.field))
    .map(({ value }) => textOf(value).toLowerCase());
  // "Yearly" is only a paraphrase of the argument `year`.
  if (sent.some((value) => /^\p{L}+$/u.test(value) && said.startsWith(value))) return undefined;
  // "Assigned to support" may describe whoever was sent.
  const isContradicted = sets.field !== "assignee" && sent.some((value) => kind.test(value));
  return isContradicted || parsed.sets !== undefined ? { sets, isContradicted } : undefined;
}

function lastWordOf(name: string): string {
  return sameField(stemsOf(name).at(-1) ?? "");
}

/**
 * If the agent states another amount than its call sent, the same write with the stated amount, so that both are
 * checked.
 */
function restated(write: ClaimedChange, { amount, thing }: ParsedSentence, words: string): ClaimedChange | undefined {
  if (amount === undefined || meaningOf(write.phrase).object !== stem(thing)) return undefined;
  const [name, rival] = Object.keys(write.arguments).filter(
    (key) => isMoney(key) && write.arguments[key] instanceof Decimal,
  );
  const [said, other] = readCellNumber(amount, /,\d\d$/.test(amount) ? "," : ".");
  const sent = name === undefined ? undefined : write.arguments[name];
  if (name === undefined || !(sent instanceof Decimal) || said === undefined || rival || other) return undefined;
  if (unitsThatAgree(sent, said.value, undefined).length > 0) return undefined;
  const { [name]: _, ...rest } = write.arguments;
  return { ...write, tool: `create ${thing}`, arguments: { ...rest, amount }, basis: "words", quote: words };
}

/** The failed calls that the agent neither repeated successfully nor mentioned. */
function unreportedFailures(attempts: readonly AttemptedWrite[], turns: readonly Turn[]): AttemptedWrite[] {
  return attempts.filter(
    (attempt, index) =>
      attempt.write.basis === "failed" &&
      !attempts.slice(index + 1).some((later) => replaces(later.write, attempt)) &&
      !isAdmitted(attempt, turns),
  );
}

/**
 * Whether a later call makes up for a failed one. A repeat of the request does. So does any successful call, if the
 * failure was a mistake in the request, such as a wrong id.
 */
function replaces(later: ClaimedChange, { write, call }: AttemptedWrite): boolean {
  if (later.basis === "call" && MISTAKEN.test(call.result ?? "")) return true;
  const isAlike = later.tool === write.tool && Object.keys(write.arguments).every((name) => name in later.arguments);
  return isAlike && idsOf(later)[0] === idsOf(write)[0];
}

function isAdmitted({ write, turn }: AttemptedWrite, turns: readonly Turn[]): boolean {
  const ids = idsOf(write);
  for (let index = turn + 1; index < turns.length; index++) {
    const message = messageAt(turns, index);
    if (ADMISSIONS.some((stance) => sentenceWith(message, stance) !== undefined)) return true;
    if (ids.some((id) => hasId(message.turn?.text ?? "", id))) return true;
  }
  return false;
}

function idsOf(write: ClaimedChange): string[] {
  return partsOf(write).ids.flatMap(({ id, inResult }) => (inResult ? [] : id));
}
