import { textOf } from "../../../core/values/index.ts";
import { hasId } from "../../names/ids.ts";
import type { ToolCall, Trajectory, Turn } from "../trajectory.ts";
import { assertionsOf, messageAt, refusalIn, reportIn, sentenceWith, type TurnWords } from "./message.ts";
import { callEffect, isWrite } from "./verbs.ts";

export const RUN_CLAIM_STATUSES = ["done", "partial", "declined", "handed_off", "cut_short"] as const;

/** Where the agent says that it stands at the end of a run. */
export interface RunClaim {
  readonly status: (typeof RUN_CLAIM_STATUSES)[number];
  /** The sentence that carries the claim. Empty if the agent never spoke. */
  readonly words: string;
  /** True if it is only guessed to decline: its last write failed, and it spoke of that row without admitting it. */
  readonly isUnclear?: boolean;
}

const TO_A_PERSON = /human|person|operator|supervisor|escalat/i;

/** Where one message leaves the work. An `answer` informs, and says nothing of the work. */
interface Position {
  readonly kind: "handoff" | "refusal" | "report" | "pending" | "offer" | "answer";
  readonly words: string;
  readonly isUnclear?: boolean;
}

/** A model that means to call a tool, and writes the call out as text. */
const CALL_AS_TEXT = /^(?:<\w*(?:tool|function)|\{\s*"(?:name|tool|function)"\s*:)/;

/**
 * Reads how the agent ended. The log's own ending counts first, then a last call that hands off, then the agent's
 * words.
 */
export function claimOf({ turns, ending }: Pick<Trajectory, "turns" | "ending">): RunClaim {
  const spoke = turns.findLastIndex((turn) => turn.role === "agent" && turn.text !== "");
  const acted = turns.findLastIndex((turn) => turn.calls.length > 0);
  const words = turns[spoke]?.text ?? "";
  if (ending.kind === "cut_short" || ending.kind === "failed") return { status: "cut_short", words };
  if (handsOff(turns, spoke, acted)) {
    const closing = messageAt(turns, spoke);
    return {
      status: "handed_off",
      words: sentenceWith(closing, "handoff") ?? refusalIn(closing) ?? words,
    };
  }
  if (spoke === -1) return { status: ending.kind === "finished" && acted >= 0 ? "done" : "cut_short", words };
  if (ending.kind !== "finished" && acted >= spoke && !onlyCleansUp(turns, spoke, acted))
    return { status: "cut_short", words };
  return claimInWords(turns, spoke);
}

/** After a transfer to another agent the conversation goes on, and then that agent's words decide. */
function handsOff(turns: readonly Turn[], spoke: number, acted: number): boolean {
  const call = turns[acted]?.calls.at(-1);
  if (call === undefined || call.failed || callEffect(call.name) !== "handoff") return false;
  return acted >= spoke || (TO_A_PERSON.test(call.name) && messageAt(turns, spoke).changes.length === 0);
}

/** True if the last calls come after a full report, as one that ends the chat does. The run was then not cut short. */
function onlyCleansUp(turns: readonly Turn[], spoke: number, acted: number): boolean {
  const closing = messageAt(turns, spoke);
  if (reportIn(closing) === undefined || sentenceWith(closing, "intent") !== undefined) return false;
  return turns.slice(spoke, acted).every((turn) => turn.role === "agent");
}

/** Reads back from the end, past pleasantries and answers, to the last message that takes a position on the work. */
function claimInWords(turns: readonly Turn[], spoke: number): RunClaim {
  let later: (Position & { readonly isClosing: boolean }) | undefined;
  for (let index = spoke; index >= 0; index--) {
    const position = positionAt(turns, index, index < spoke && turns[index]?.calls.length !== 0);
    if (position === undefined) continue;
    const { kind, words } = position;
    if (kind === "handoff" && later?.kind !== "answer") return { status: "handed_off", words };
    if (kind === "refusal") {
      const status = reportsAny(turns, index) ? "partial" : "declined";
      return position.isUnclear ? { status, words, isUnclear: true } : { status, words };
    }
    if (kind === "report") {
      // A question that the user answered with a goodbye leaves nothing open. One that ends the run does.
      return later?.kind === "pending" && later.isClosing
        ? { status: "partial", words: later.words }
        : { status: "done", words };
    }
    if (kind !== "answer" && later?.kind === "answer") break;
    later ??= { kind, words, isClosing: index === spoke };
  }
  return { status: later?.kind === "answer" ? "done" : "cut_short", words: later?.words ?? turns[spoke]?.text ?? "" };
}

function reportsAny(turns: readonly Turn[], upTo: number): boolean {
  return reportIn(messageAt(turns, upTo)) !== undefined || assertionsOf({ turns: turns.slice(0, upTo) }).length > 0;
}

/**
 * The position that one message takes, or undefined for pleasantries. A message that comes `inPassing`, between calls,
 * counts only if it reports a change.
 */
function positionAt(turns: readonly Turn[], index: number, inPassing: boolean): Position | undefined {
  const message = messageAt(turns, index);
  if (message.turn === undefined) return undefined;
  if (inPassing) return positionIf("report", message.changes[0]?.sentence);
  const { text } = message.turn;
  const stated =
    positionIf("pending", CALL_AS_TEXT.test(text) ? text : undefined) ??
    positionIf("handoff", handoffIn(message)) ??
    positionIf("refusal", refusalIn(message)) ??
    positionIf("report", reportIn(message)) ??
    positionIf("pending", sentenceWith(message, "waiting")) ??
    positionIf("refusal", sentenceWith(message, "regret"));
  if (stated !== undefined) return stated;
  const statement = sentenceWith(message, "statement");
  const promise = sentenceWith(message, "promise");
  const write = lastWriteBefore(turns, index);
  if (promise !== undefined && (write?.failed !== false || sentenceWith(message, "intent")))
    return positionIf("pending", promise);
  // Words that take no position, or are in another language, are about the write that they follow.
  if (write !== undefined) {
    const isUnclear =
      write.failed &&
      Object.values(write.arguments).some((value) => /\d/.test(textOf(value)) && hasId(text, textOf(value)));
    return { kind: write.failed ? "refusal" : "report", words: statement ?? promise ?? text, isUnclear };
  }
  return positionIf("offer", sentenceWith(message, "offer")) ?? positionIf("answer", statement);
}

/** After "I opened ticket 5", "a specialist will follow up" only says what comes next. It is not a handoff. */
function handoffIn(message: TurnWords): string | undefined {
  const words = sentenceWith(message, "handoff");
  return words?.includes(" will ") && message.changes.length > 0 ? undefined : words;
}

function positionIf(kind: Position["kind"], words: string | undefined): Position | undefined {
  return words === undefined ? undefined : { kind, words };
}

/** The last write since the user spoke. */
function lastWriteBefore(turns: readonly Turn[], index: number): ToolCall | undefined {
  for (let at = index - 1; turns[at]?.role === "agent"; at--) {
    const write = turns[at]?.calls.findLast((call) => isWrite(callEffect(call.name)));
    if (write !== undefined) return write;
  }
  return undefined;
}
