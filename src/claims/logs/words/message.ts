import type { Trajectory, Turn } from "../trajectory.ts";
import { hasStance, type Stance } from "./stance.ts";
import { changesIn, type StatedChange } from "./statements.ts";
import { callEffect } from "./verbs.ts";

/** A change that the agent says it made. A sentence with several verbs gives one for each. */
export interface AgentStatement extends StatedChange {
  /** As the agent wrote it. */
  readonly sentence: string;
  /** The index in the trajectory's turns. */
  readonly turn: number;
  /** Its parts, where a model has named them. */
  readonly proposed?: {
    readonly record?: string;
    readonly key?: string;
    readonly field?: string;
    readonly value?: string;
  };
}

/** One turn of the agent's, split into sentences, with the changes that they assert. */
export interface TurnWords {
  readonly turn: Turn | undefined;
  readonly sentences: readonly { readonly written: string; readonly plain: string }[];
  readonly changes: readonly AgentStatement[];
  /** The states that it tells of after nothing but look-ups, which it may only have read. */
  readonly lookedUp: readonly AgentStatement[];
}

const CONTRAST =
  /\b(?:but|however|although|though|except|instead|so|while|and (?:i|the|one))\b|;|\b(?:i|we) (?:could|can)(?: ?not|n?'t)/;
const NO_WORDS: TurnWords = { turn: undefined, sentences: [], changes: [], lookedUp: [] };
/**
 * A cache of one message. A run's claim and its changes are asked for back to back, and both parse its last message.
 */
let latest = NO_WORDS;

const CODE_BLOCK = /```.*?(?:```|$)/gs;
/** A mark after a digit stands for inches. */
const QUOTE_MARK = /[“”]|(?<! \d{1,2})"/g;
const ONE_FIELD = /^\{\s*"\w+":\s*"((?:[^"\\]|\\.)*)"\s*\}$/;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const SENTENCE_END = /\n| (?<=[.!?]["”')*]{0,2} )(?<!(?:\b(?:Mrs?|Ms|Dr|St|No|Inc|Ltd|vs|e\.g|i\.e)|^[ \t]*\d+)\. )/m;
/** A longer sentence is pasted data, on which the patterns would be slow. Only its start is read. */
const LONGEST_SENTENCE = 1000;
/** What follows is a draft, an example or someone else's words, to the end of the message. */
const LEADS_INTO_QUOTE =
  /\b(?:draft|template|example|sample|suggest\w*|propos\w+|would|could (?:say|send|write)|says|said|wrote|reads|history)\b[^:]{0,60}:(?!\d)/;
const NO_WORD_FIRST = /^[^\p{L}>"“']/u;
const LIST_MARK = /^(?:[^\p{L}\d>"“']+|\d+[.)] )+/u;

/** What the agent says it has changed: no denial, promise, question or condition. */
export function assertionsOf({ turns }: Pick<Trajectory, "turns">): AgentStatement[] {
  const changes: AgentStatement[] = [];
  for (let index = 0; index < turns.length; index++) {
    for (const change of messageAt(turns, index).changes) changes.push(change);
  }
  return changes;
}

export function messageAt(turns: readonly Turn[], index: number): TurnWords {
  const turn = turns[index];
  if (turn?.role !== "agent" || turn.text === "") return NO_WORDS;
  if (latest.turn === turn) return latest;
  const sentences: TurnWords["sentences"][number][] = [];
  const changes: AgentStatement[] = [];
  const lookedUp: AgentStatement[] = [];
  const hasQuotes = turn.text.includes('"') || turn.text.includes("“");
  let isQuoting = false;
  let isInQuotes = false;
  for (const written of sentencesOf(unwrapped(turn.text))) {
    const text = undecorated(written);
    const plain = text.toLowerCase();
    const quotedFrom: number = isQuoting ? 0 : plain.includes(":") ? plain.search(LEADS_INTO_QUOTE) : -1;
    isQuoting = quotedFrom !== -1;
    sentences.push({ written, plain });
    for (const { kind, verb, voice, before, after } of isInQuotes ? [] : changesIn(text, plain)) {
      if (isQuoting && before.length >= quotedFrom) continue;
      const list = voice === "state" && onlyLookedUp(turns, index) ? lookedUp : changes;
      list.push({ kind, verb, voice, before, after, sentence: written, turn: index });
    }
    if (hasQuotes && (plain.match(QUOTE_MARK)?.length ?? 0) % 2 === 1) isInQuotes = !isInQuotes;
  }
  latest = { turn, sentences, changes, lookedUp };
  return latest;
}

export function sentenceWith({ sentences }: TurnWords, stance: Stance): string | undefined {
  return sentences.find(({ plain }) => hasStance(plain, stance))?.written;
}

/** The sentence that says that something, or everything, is done. */
export function reportIn(message: TurnWords): string | undefined {
  return message.changes[0]?.sentence ?? sentenceWith(message, "completion");
}

/**
 * The sentence that admits to something left undone. A fault mentioned before a reported change does not count: it is
 * the problem that the agent then fixed.
 */
export function refusalIn({ sentences, changes }: TurnWords): string | undefined {
  const lastReport = sentences.findLastIndex(({ written }) => written === changes.at(-1)?.sentence);
  return sentences.find(({ written, plain }, index) => {
    if (!hasStance(plain, "refusal") && !(index >= lastReport && hasStance(plain, "fault"))) return false;
    return CONTRAST.test(plain) || !changes.some(({ sentence }) => sentence === written);
  })?.written;
}

/** True if the agent has made only reading calls. "It is closed" then repeats what it saw, and claims no change. */
function onlyLookedUp(turns: readonly Turn[], index: number): boolean {
  let looked = false;
  for (let at = index - 1; at >= 0; at--) {
    for (const call of turns[at]?.calls ?? []) {
      if (callEffect(call.name) !== "read") return false;
      looked = true;
    }
  }
  return looked;
}

/** The sentences and list items of a message, as written. Code is no statement, and is left out. */
export function sentencesOf(text: string): string[] {
  const prose = text.includes("```") ? text.replace(CODE_BLOCK, "\n") : text;
  return prose
    .split(SENTENCE_END)
    .map((sentence) => sentence.trim())
    .filter((sentence) => sentence !== "");
}

/** An agent that must answer in JSON puts its words in a field. */
function unwrapped(text: string): string {
  const field = text.startsWith("{") && ONE_FIELD.exec(text)?.[1];
  return field ? field.replace(ESCAPE, (escaped) => JSON.parse(`"${escaped}"`)) : text;
}

/** A sentence without Markdown and list marks. */
function undecorated(sentence: string): string {
  const text = sentence.slice(0, LONGEST_SENTENCE);
  const isDecorated = NO_WORD_FIRST.test(text) || text.includes("*") || text.includes("`") || text.includes("’");
  return isDecorated ? text.replace(/[*`]/g, "").replaceAll("’", "'").replace(LIST_MARK, "") : text;
}
