import type { Fields } from "../../../core/values/index.ts";
import { asList, asName, asRaw, decoded, isRaw, type Raw, toValue } from "../input/raw-json.ts";
import { callsOf } from "../trajectory.ts";
import { Conversation } from "./conversation.ts";
import { isItem } from "./items.ts";
import { readMessage, roleOf, unwrapped } from "./messages.ts";
import { type LogParser, type Membership, NEXT, namedIn, WHOLE } from "./parser.ts";
import { readReply } from "./replies.ts";
import { inTimeOrder } from "./times.ts";
import { isFilled, quoted } from "./unknown.ts";

const LIST_FIELDS = [
  "messages",
  "traj",
  "trajectory",
  "conversation",
  "history",
  "transcript",
  "items",
  "contents",
  "all_messages",
];
/** Where a wrapper may keep calls apart from its messages. */
const STEP_FIELDS = ["steps", "intermediate_steps", "events", "spans"];
const RUN_FIELDS = [
  "run_id",
  "runId",
  "conversation_id",
  "conversationId",
  "session_id",
  "sessionId",
  "thread_id",
  "trace_id",
];
const NOT_METADATA = new Set([
  ...LIST_FIELDS,
  "events",
  "values",
  "checkpoint",
  "tools",
  "toolConfig",
  "system",
  "choices",
  "response",
  "usage",
]);

/** A whole conversation in a wrapper that names the run. */
export const wrappedChat: LogParser = {
  recognise: ({ record }) => (messagesOf(record) === undefined ? undefined : WHOLE),
  read([entry]) {
    const { record } = entry;
    const conversation = new Conversation("openai-chat", entry);
    describeRun(conversation, record);
    conversation.run = runIdOf(record) ?? asName(asRaw(asRaw(record.config).configurable).thread_id);
    // The rest of a saved state of the Agents SDK is the SDK's own bookkeeping.
    conversation.metadata = record.$schemaVersion === undefined ? metadataOf(record) : {};
    conversation.offer(toolsIn(record));
    conversation.clock(
      record.started_at ??
        record.start_time ??
        record.timestamp ??
        record.created_at ??
        record.createdAt ??
        record.created ??
        record.time,
    );
    for (const message of messagesOf(record) ?? []) readMessage(conversation, message);
    if (record.response !== undefined || record.choices !== undefined)
      readReply(conversation, record.response ?? record);
    const reason = record.stop_reason ?? record.finish_reason ?? record.finishReason ?? record.termination_reason;
    if (reason !== undefined) conversation.endWith(reason);
    if (callsOf(conversation).length === 0) noteCallsBeside(conversation, record);
    conversation.clock(record.ended_at ?? record.end_time ?? record.finished_at ?? record.completed_at);
    return conversation.finish();
  },
};

/** One message to a record: a bare list of them, or lines that each name their run. */
export const looseMessages: LogParser = {
  recognise({ record }) {
    if (!isMessage(record) && !holdsMessage(record)) return undefined;
    // Pydantic AI gives each turn of one history its own `run_id`.
    if (record.kind !== undefined && record.parts !== undefined)
      return { kind: "next", starts: asName(record.conversation_id) };
    return runNamedIn(record) ?? NEXT;
  },
  read(entries) {
    const conversation = new Conversation("openai-chat", entries[0]);
    for (const entry of inTimeOrder(entries, ({ record }) => record.timestamp ?? record.created_at)) {
      const { record } = entry;
      conversation.entry = entry;
      describeRun(conversation, record);
      conversation.run ??= (record.kind === undefined ? undefined : asName(record.conversation_id)) ?? namedRun(record);
      if (isRaw(record.message)) conversation.clock(record.timestamp ?? record.created_at);
      readMessage(conversation, isRaw(record.message) ? record.message : record);
    }
    return conversation.finish();
  },
};

/** A wrapper whose messages hold no calls may list them in a field of its own. */
function noteCallsBeside(conversation: Conversation, record: Raw): void {
  conversation.passOverFields(record);
  const isList = (field: string) =>
    record[field] !== messagesOf(record) &&
    asList(record[field]).some((item) => typeof item === "object" && isFilled(item));
  for (const field of STEP_FIELDS.filter((name) => record[name] !== undefined && isList(name)))
    conversation.leaveUnread(`the field ${quoted(field)}`);
}

export function toolsIn(request: Raw): unknown {
  return request.tools ?? request.functions ?? asRaw(request.toolConfig).tools ?? asRaw(request.config).tools;
}

/** A line of some other type may quote a message, as Claude Code's copies of its requests do. */
function holdsMessage({ type, message }: Raw): boolean {
  return isMessage(message) && (type === undefined || type === "message" || roleOf({ type }) !== undefined);
}

export function runIdOf(record: Raw): string | undefined {
  const id = asName(record.run_id ?? record.runId ?? record.id) ?? namedRun(record) ?? asName(record.run);
  if (id !== undefined) return id;
  const task = asName(record.task_id);
  const trial = asName(record.trial);
  return task === undefined || trial === undefined ? task : `${task}/${trial}`;
}

export function isMessage(value: unknown): boolean {
  const message = unwrapped(value);
  if (roleOf(message) === undefined) return isItem(message);
  return "content" in message || "parts" in message || "tool_calls" in message || "function_call" in message;
}

export function runNamedIn(record: Raw): Membership | undefined {
  const field = RUN_FIELDS.find((name) => asName(record[name]) !== undefined);
  return field === undefined ? undefined : namedIn(record, field);
}

export function namedRun(record: Raw): string | undefined {
  return RUN_FIELDS.map((field) => asName(record[field])).find((id) => id !== undefined);
}

function messagesOf(record: Raw): readonly unknown[] | undefined {
  for (const field of LIST_FIELDS) {
    // A table's export keeps the list as text.
    const list = asList(decoded(record[field]));
    if (list.some(isMessage)) return list;
  }
  // A session of Google's ADK.
  if ((record.appName ?? record.app_name) !== undefined && Array.isArray(record.events)) return record.events;
  if (record.$schemaVersion !== undefined) return itemsOfState(record);
  // LangGraph's state, and its checkpoint.
  const state = record.values ?? record.channel_values ?? asRaw(record.checkpoint).channel_values;
  return isRaw(state) ? messagesOf(state) : undefined;
}

/** The saved state of a run of the Agents SDK. After a hand-off, only the session's items may still hold every call. */
function itemsOfState(state: Raw): readonly unknown[] | undefined {
  const input = state.originalInput ?? state.original_input;
  const items = [state.sessionItems, state.session_items, state.generatedItems, state.generated_items].find(isFilled);
  return input === undefined
    ? undefined
    : [...(Array.isArray(input) ? input : [{ role: "user", content: input }]), ...asList(items)];
}

function describeRun(conversation: Conversation, record: Raw): void {
  const metadata = asRaw(record.metadata);
  conversation.agent ??=
    asName(record.agent ?? record.agent_name ?? record.appName ?? record.app_name ?? metadata.agent) ??
    asName(asRaw(record.agent).name);
  conversation.model ??= asName(record.model ?? metadata.model);
}

/** The wrapper's own fields, with those of its `metadata` beside them. */
export function metadataOf(record: Raw): Fields {
  const fields = (isRaw(record.metadata) ? { ...(toValue(record.metadata) as Fields) } : {}) as Fields;
  for (const name of Object.keys(record)) {
    if (!NOT_METADATA.has(name) && name !== "__proto__") fields[name] = toValue(record[name]);
  }
  return fields;
}
