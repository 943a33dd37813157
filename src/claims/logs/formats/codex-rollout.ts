import { asName, asRaw, asText, isRaw, type Raw } from "../input/raw-json.ts";
import { Conversation, FINISHED } from "./conversation.ts";
import { readItem } from "./items.ts";
import { type LogParser, NEXT } from "./parser.ts";
import { readContent, wordsOf } from "./parts.ts";
import { resultText } from "./tool-calls.ts";

const LINE_TYPES = new Set<unknown>(["response_item", "event_msg", "turn_context", "compacted"]);
/** Messages that the agent's program inserts with the user's role. The user did not write them. */
const NOT_THE_USER = /^(?:<(?:environment_context|user_instructions|turn_aborted)>|# AGENTS\.md)/;

/** The session files that Codex keeps. Words and results appear twice: as events, and as items for the model. */
export const codexRollout: LogParser = {
  recognise({ record }) {
    if (!isRaw(record.payload)) return undefined;
    if (record.type === "session_meta") return { kind: "next", starts: asText(record.payload.id) };
    return LINE_TYPES.has(record.type) ? NEXT : undefined;
  },
  read(entries) {
    const conversation = new Conversation("codex-rollout", entries[0]);
    const called = new Set<unknown>();
    conversation.agent = "codex";
    for (const entry of entries) {
      const { record } = entry;
      conversation.entry = entry;
      const payload = asRaw(record.payload);
      conversation.clock(record.timestamp);
      if (record.type === "session_meta") {
        conversation.run = asName(payload.id);
        conversation.offer(payload.dynamic_tools);
        if (typeof payload.cwd === "string") conversation.metadata.cwd = payload.cwd;
      } else if (record.type === "turn_context") conversation.model = asName(payload.model) ?? conversation.model;
      else if (record.type === "event_msg") readEvent(conversation, payload, called);
      else if (record.type === "response_item") {
        called.add(payload.call_id);
        readResponseItem(conversation, payload);
      }
    }
    return conversation.turns.length === 0 ? undefined : conversation.finish();
  },
};

function readResponseItem(conversation: Conversation, item: Raw): void {
  if (item.name === "spawn_agent") conversation.leaveUnread("a subagent's session in another file");
  if (item.type !== "message") {
    readItem(conversation, item);
    return;
  }
  say(conversation, item.role, wordsOf(item.content));
  conversation.aside(() => readContent(conversation, "agent", item.content));
}

function say(conversation: Conversation, role: unknown, text: string): void {
  if (role === "assistant") conversation.sayOnce("agent", text);
  else if (role === "user" && !NOT_THE_USER.test(text)) conversation.sayOnce("user", text);
}

function readEvent(conversation: Conversation, event: Raw, called: Set<unknown>): void {
  const id = asName(event.call_id);
  switch (event.type) {
    case "user_message":
    case "agent_message":
      say(conversation, event.type === "user_message" ? "user" : "assistant", asText(event.message));
      break;
    case "exec_command_end":
      if (called.has(id)) conversation.answer(id, asText(event.aggregated_output), asName(event.exit_code) !== "0");
      else conversation.leaveUnread("a command whose call is not in the log");
      break;
    case "mcp_tool_call_end": {
      const { tool, arguments: input } = asRaw(event.invocation);
      const { Ok: answer, Err: error } = asRaw(event.result);
      if (typeof event.read_only_hint === "boolean") conversation.offer([{ name: tool, annotations: event }]);
      if (!called.has(id)) conversation.call(id, asText(tool), input);
      called.add(id);
      conversation.answer(
        id,
        resultText(error ?? answer),
        error !== undefined || asRaw(answer).isError === true || undefined,
      );
      break;
    }
    case "item_completed":
      readCompletedItem(conversation, asRaw(event.item), called);
      break;
    case "task_started":
      conversation.ending = { kind: "cut_short", reason: "the last turn never ends" };
      break;
    case "turn_aborted":
      conversation.ending = { kind: "cut_short", reason: asName(event.reason) };
      break;
    case "task_complete":
      conversation.sayOnce("agent", asText(event.last_agent_message));
      conversation.ending = isRaw(event.error) ? { kind: "failed", reason: asName(event.error.message) } : FINISHED;
      break;
    default:
      // Most events tell of the progress of a call that is an item too.
      if (!called.has(id ?? event.callId ?? "")) conversation.passOver("an event", asText(event.type), event);
  }
}

/** A call made from a script that the model wrote appears only as a completed item, with no call event. */
function readCompletedItem(conversation: Conversation, item: Raw, called: Set<unknown>): void {
  if (called.has(item.id ?? "") || item.type === "AgentMessage" || item.type === "UserMessage") return;
  if (item.type !== "McpToolCall" && item.type !== "FileChange") {
    conversation.passOver("an item", asText(item.type), item);
    return;
  }
  called.add(item.id);
  conversation.call(asName(item.id), asName(item.tool) ?? "file_change", item.arguments ?? { changes: item.changes });
  const failed = item.status === "failed" || item.status === "declined" || asRaw(item.result).isError === true;
  conversation.answer(
    asName(item.id),
    resultText(item.result ?? asRaw(item.error).message ?? item.stdout),
    failed || undefined,
  );
}
