import type { ConversationEvidence } from "../../core/judge/index.ts";
import type { CustomersAnswer, RunHistory } from "../history.ts";

/** One message of the agent's, and what the simulated customer made of it. */
export interface Exchange {
  readonly attempt: number;
  readonly text: string;
  /** Absent until the customer has answered. */
  readonly answer?: CustomersAnswer;
}

/** One message, in the form of a chat log. The agent is the assistant. */
export interface SpokenMessage {
  readonly role: "assistant" | "user";
  readonly content: string;
}

/** Of every attempt, oldest first. */
export function exchangesOf({ entries }: Pick<RunHistory, "entries">): Exchange[] {
  const bodies = (wanted: string) => entries.flatMap(({ kind, body }) => (kind === wanted ? JSON.parse(body) : []));
  const answers = new Map<number, CustomersAnswer>(bodies("answer").map(({ to, ...answer }) => [to, answer]));
  return bodies("say").map((said, index) => ({ ...said, answer: answers.get(index) }));
}

export function messagesOf(exchanges: readonly Exchange[]): SpokenMessage[] {
  return exchanges.flatMap(({ text, answer }): SpokenMessage[] => [
    ...(text === "" ? [] : [{ role: "assistant", content: text } as const]),
    ...(answer?.reply === undefined ? [] : [{ role: "user", content: answer.reply } as const]),
  ]);
}

/** Each attempt has a conversation of its own. One in which the agent says nothing leaves the one before standing. */
export function latestConversation(history: Pick<RunHistory, "entries">): ConversationEvidence {
  const all = exchangesOf(history);
  return standingAfter(all.filter(({ attempt }) => attempt === all.at(-1)?.attempt));
}

/** Where one attempt's conversation stands. */
export function standingAfter(exchanges: readonly Exchange[]): ConversationEvidence {
  const answers = exchanges.map(({ answer }) => answer);
  const messages = answers.filter((answer) => answer?.reply !== undefined).length;
  const reason = answers.find((answer) => answer?.failure !== undefined)?.failure;
  if (reason !== undefined) return { messages, state: "failed", reason };
  if (answers.some((answer) => answer?.isLast && answer.reply === undefined)) return { messages, state: "ended" };
  if (answers.some((answer) => answer?.isLast)) return { messages, state: "said_all" };
  return { messages, state: answers.length > 0 && answers.at(-1) === undefined ? "waiting" : "open" };
}
