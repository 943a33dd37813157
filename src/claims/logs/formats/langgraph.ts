import { asList, asName, asRaw, type Raw } from "../input/raw-json.ts";
import { isMessage } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { readMessage, roleOf, unwrapped } from "./messages.ts";
import { type LogParser, NEXT } from "./parser.ts";

/** What LangGraph streams in the mode `updates`: the messages that one node added, under the node's name. */
export const langGraphUpdates: LogParser = {
  recognise({ record, line, ordinal }) {
    const [first] = messagesOf(record);
    if (first === undefined || !isMessage(first)) return undefined;
    return roleOf(first) === "user" ? { kind: "next", starts: asName(first.id) ?? `${line}#${ordinal}` } : NEXT;
  },
  read(entries) {
    const conversation = new Conversation("openai-chat", entries[0]);
    const all = entries.flatMap((entry) => messagesOf(entry.record).map((message) => ({ entry, message })));
    // A message replaces an earlier one with its id, as it does in the graph's state.
    for (const { entry, message } of new Map(all.map((one) => [one.message.id ?? one, one])).values()) {
      conversation.entry = entry;
      readMessage(conversation, message);
    }
    return conversation.finish();
  },
};

function messagesOf(record: Raw): Raw[] {
  const updates = Object.values(record);
  const { messages } = asRaw(updates[0]);
  return updates.length !== 1 || messages === undefined ? [] : asList([messages].flat()).map(unwrapped);
}
