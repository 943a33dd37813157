import { asName, asRaw, asText, type Raw } from "../input/raw-json.ts";
import { Conversation, FINISHED } from "./conversation.ts";
import { type LogParser, NEXT } from "./parser.ts";
import { resultText } from "./tool-calls.ts";

const EVENT = /^(?:item\.(?:started|updated|completed)|turn\.(?:started|completed|failed))$/;

/** What `codex exec --json` prints. An item recurs as started, updated and completed. */
export const codexExec: LogParser = {
  recognise({ record: { type, thread_id } }) {
    if (type === "thread.started") return { kind: "next", starts: asText(thread_id) };
    return typeof type === "string" && EVENT.test(type) ? NEXT : undefined;
  },
  read(entries) {
    const conversation = new Conversation("codex-exec", entries[0]);
    const running = new Set<unknown>();
    conversation.agent = "codex";
    for (const entry of entries) {
      const { record } = entry;
      conversation.entry = entry;
      const item = asRaw(record.item);
      if (record.type === "thread.started") conversation.run = asName(record.thread_id);
      else if (record.type === "turn.started")
        conversation.ending = { kind: "cut_short", reason: "the last turn never ends" };
      else if (record.type === "turn.completed") conversation.ending = FINISHED;
      else if (record.type === "turn.failed")
        conversation.ending = { kind: "failed", reason: asName(asRaw(record.error).message) };
      else {
        if (!running.has(item.id)) startItem(conversation, item);
        running.add(item.id);
        if (record.type !== "item.completed") continue;
        running.delete(item.id);
        completeItem(conversation, item);
      }
    }
    return conversation.finish();
  },
};

function startItem(conversation: Conversation, item: Raw): void {
  const id = asName(item.id);
  if (item.type === "command_execution") conversation.call(id, item.type, { command: item.command });
  else if (item.type === "file_change") conversation.call(id, item.type, { changes: item.changes });
  else if (item.type === "web_search") conversation.call(id, item.type, { query: item.query });
  else if (item.type === "mcp_tool_call") conversation.call(id, asText(item.tool), item.arguments, item);
  else conversation.passOver("an item", asText(item.type), item);
}

function completeItem(conversation: Conversation, item: Raw): void {
  const id = asName(item.id);
  const failed = item.status === "failed" || item.status === "declined";
  if (item.type === "agent_message") conversation.say("agent", asText(item.text));
  else if (item.type === "command_execution") {
    conversation.answer(id, asText(item.aggregated_output), failed || asName(item.exit_code) !== "0");
  } else if (item.type === "file_change" || item.type === "web_search" || item.type === "mcp_tool_call") {
    const result = asRaw(item.error).message ?? item.result;
    conversation.answer(id, resultText(result), failed || Boolean(item.error) || undefined);
  }
}
