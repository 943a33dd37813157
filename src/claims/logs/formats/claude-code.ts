import { asList, asName, asRaw, asText, isRaw, type Raw } from "../input/raw-json.ts";
import { callsOf, type Ending } from "../trajectory.ts";
import { Conversation, FINISHED, UNSTATED } from "./conversation.ts";
import { readMessage } from "./messages.ts";
import type { LogEntry, LogParser } from "./parser.ts";
import { readContent, wordsOf } from "./parts.ts";
import { inTimeOrder } from "./times.ts";

const INTERRUPTED = "[Request interrupted by user";
/** Messages that the agent's program inserts with the user's role. The user did not write them. */
const NOT_THE_USER = /^<(?:local-command-|system-reminder|task-notification)/;

/** Claude Code's transcripts, and what it prints with `--output-format json` or `stream-json`. */
export const claudeCode: LogParser = {
  recognise({ record }) {
    const field = record.sessionId === undefined ? "session_id" : "sessionId";
    const id = record[field];
    if (typeof id !== "string" || !isLine(record)) return undefined;
    return { kind: "named", id, field };
  },
  read(entries) {
    const ordered = inTimeOrder(entries, ({ record }) => record.timestamp);
    const conversation = new Conversation("claude-code", ordered[0] ?? entries[0]);
    const seen = new Set<unknown>();
    conversation.agent = "claude-code";
    for (const entry of ordered) {
      const { record } = entry;
      conversation.entry = entry;
      // The file of a resumed session repeats the lines that it started from.
      if (record.uuid !== undefined && ordered !== entries) {
        if (seen.has(record.uuid)) continue;
        seen.add(record.uuid);
      }
      conversation.run ??= asName(record.sessionId ?? record.session_id);
      readLine(conversation, record);
    }
    noteMissingSubagents(conversation, entries);
    return conversation.turns.length === 0 && conversation.ending === UNSTATED ? undefined : conversation.finish();
  },
};

function isLine(record: Raw): boolean {
  const { type } = record;
  if (type === "user" || type === "assistant") return isRaw(record.message);
  return (type === "result" || type === "system") && typeof record.subtype === "string";
}

function readLine(conversation: Conversation, record: Raw): void {
  const message = asRaw(record.message);
  conversation.clock(record.timestamp);
  if (typeof record.cwd === "string") conversation.metadata.cwd ??= record.cwd;
  if (record.type === "system") conversation.model ??= asName(record.model);
  else if (record.type === "result") {
    if (record.is_error !== true) conversation.sayOnce("agent", asText(record.result));
    conversation.ending = endingOf(record);
  } else if (record.isApiErrorMessage === true) {
    if (record.isSidechain !== true) conversation.ending = { kind: "failed", reason: wordsOf(message.content) };
  } else if (isAside(record, message)) {
    conversation.aside(() => readContent(conversation, "agent", message.content));
  } else if (record.type === "user" && wordsOf(message.content).startsWith(INTERRUPTED)) {
    conversation.aside(() => readContent(conversation, "user", message.content));
    conversation.ending = { kind: "cut_short", reason: "interrupted" };
  } else {
    if (record.type === "assistant") conversation.model = asName(message.model) ?? conversation.model;
    readMessage(conversation, message.role === undefined ? { ...message, role: record.type } : message);
  }
}

function isAside(record: Raw, message: Raw): boolean {
  if (isOfSubagent(record)) return true;
  if (record.isMeta === true || record.isCompactSummary === true || message.model === "<synthetic>") {
    return !wordsOf(message.content).startsWith("Stop hook feedback");
  }
  return typeof message.content === "string" && NOT_THE_USER.test(message.content);
}

function isOfSubagent(record: Raw): boolean {
  return record.isSidechain === true || typeof record.parent_tool_use_id === "string";
}

/** A subagent's lines are in a file of their own, which the user may not have given. */
function noteMissingSubagents(conversation: Conversation, entries: readonly LogEntry[]): void {
  if (!callsOf(conversation).some(({ name, failed }) => (name === "Task" || name === "Agent") && !failed)) return;
  const present = new Set(entries.filter(({ record }) => isOfSubagent(record)).map(({ record }) => record.agentId));
  const missing = entries.find(({ record }) => {
    const { agentId } = asRaw(record.toolUseResult);
    return agentId !== undefined && !present.has(agentId);
  });
  if (missing !== undefined || present.size === 0)
    conversation.leaveUnread("a subagent's transcript in another file", missing ?? entries[0]);
}

function endingOf(result: Raw): Ending {
  const subtype = asText(result.subtype);
  if (subtype.startsWith("error_max")) return { kind: "cut_short", reason: subtype };
  // A run whose call waits for approval also ends as a success.
  if (result.terminal_reason === "tool_deferred" || result.stop_reason === "tool_deferred")
    return { kind: "cut_short", reason: "tool_deferred" };
  if (result.is_error !== true && subtype === "success") return FINISHED;
  return { kind: "failed", reason: asName(asList(result.errors)[0]) ?? asName(result.result) ?? subtype };
}
