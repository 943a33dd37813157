import { asList, asName, asRaw, asText, type Raw } from "../input/raw-json.ts";
import { Conversation } from "./conversation.ts";
import { type LogParser, NEXT } from "./parser.ts";
import { isToolPart, readContent, wordsOf } from "./parts.ts";

const READ_FIELDS = new Set(["toolCalls"]);

/** Gemini CLI's transcripts: a heading, then messages as lines or in the heading's own list. */
export const geminiCli: LogParser = {
  recognise({ record }) {
    if (record.projectHash !== undefined) return { kind: "next", starts: asText(record.sessionId) };
    const { type, id, timestamp, content, sessionId } = record;
    if (type !== "gemini" && (type !== "user" || record.role !== undefined || sessionId !== undefined))
      return undefined;
    return id !== undefined && timestamp !== undefined && content !== undefined ? NEXT : undefined;
  },
  read(entries) {
    const conversation = new Conversation("gemini-cli", entries[0]);
    conversation.agent = "gemini-cli";
    conversation.run = asName(entries[0].record.sessionId);
    const lines = entries.flatMap((entry) =>
      asList(entry.record.messages ?? [entry.record]).map((line) => ({ entry, message: asRaw(line) })),
    );
    // A message is written again as it progresses.
    for (const { entry, message } of new Map(lines.map((line) => [line.message.id ?? line, line])).values()) {
      conversation.entry = entry;
      conversation.clock(message.timestamp);
      if (message.type === "user") conversation.say("user", wordsOf(message.content));
      else if (message.type === "gemini") readReplyOfModel(conversation, message);
      else if (message.projectHash === undefined) conversation.passOver("a message", asText(message.type), message);
    }
    return conversation.turns.some((turn) => turn.role === "agent") ? conversation.finish() : undefined;
  },
};

function readReplyOfModel(conversation: Conversation, message: Raw): void {
  conversation.model = asName(message.model) ?? conversation.model;
  const isListed = (part: unknown) => message.toolCalls !== undefined && isToolPart(part);
  readContent(
    conversation,
    "agent",
    [message.content].flat().filter((part) => !isListed(part)),
  );
  conversation.passOverFields(message, READ_FIELDS);
  for (const call of asList(message.toolCalls).map(asRaw)) {
    const { id, name, args, status, result } = call;
    conversation.call(asName(id), asText(name), args, call);
    const { output, error } = asRaw(asRaw(asRaw(asList(result)[0]).functionResponse).response);
    // A shell command that fails is still a call that succeeded, with the exit code at the end of its output.
    const failed = status === "error" || status === "cancelled" || /^Exit Code: -?[1-9]/m.test(asText(output));
    if (failed || status === "success") conversation.answer(asName(id), asText(error ?? output), failed || undefined);
  }
}
