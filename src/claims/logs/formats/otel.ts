import { Decimal } from "../../../core/values/index.ts";
import { asList, asName, asRaw, asText, decoded, type Raw } from "../input/raw-json.ts";
import { Conversation } from "./conversation.ts";
import { type LogEntry, type LogParser, namedIn } from "./parser.ts";
import { readSpans, type Span } from "./spans.ts";

const BASE64_ID = /^[\w+/-]{22}==$/;
const MODEL_OPERATION = /^(?:chat|text_completion|generate_content|LLM|ai\.\w+\.do(?:Generate|Stream))$/;
const TOOL_OPERATION = /^(?:execute_tool|TOOL|ai\.toolCall|tool|tools\/call)$/;
const OTHER_OPERATION =
  /^(?:|\w+_(?:agent|workflow)|agent\w*|workflow|task|plan|embeddings?|retriev\w+|rerank\w*|handoff|guardrail|evaluator|chain|prompt|unknown|execute_event_loop_cycle|ai\.(?:generate|stream|embed|rerank)[\w.]*)$/i;
/** ADK adds a span of this tool for a set of parallel calls, beside the span of each. */
const MERGED_CALLS = "(merged tools)";
const OF_AN_AGENT = /^(?:gen_ai|openinference|llm|ai)\./;

/** OpenTelemetry spans, with the attributes of the GenAI conventions, of OpenInference or of the Vercel AI SDK. */
export const otel: LogParser = {
  recognise({ record }) {
    const ids = idsOf(record);
    if ((ids.spanId ?? ids.span_id) === undefined) return undefined;
    return namedIn(ids, ids.traceId === undefined ? "trace_id" : "traceId");
  },
  read(entries) {
    const attributes = entries.map(({ record }) => allAttributesOf(record));
    if (!attributes.some((all) => Object.keys(all).some((name) => OF_AN_AGENT.test(name)))) return undefined;
    const has = (name: string) => attributes.map((all) => asName(all[name])).find((value) => value !== undefined);
    const conversation = new Conversation(
      has("openinference.span.kind") ? "openinference" : has("ai.operationId") ? "vercel-ai" : "otel-genai",
      entries[0],
    );
    const ids = idsOf(entries[0].record);
    const id = asText(ids.traceId ?? ids.trace_id);
    conversation.run = BASE64_ID.test(id) ? Buffer.from(id, "base64").toString("hex") : id;
    const conversationId = has("gen_ai.conversation.id") ?? has("session.id");
    if (conversationId !== undefined) conversation.metadata.conversation_id = conversationId;
    // An exporter that retries writes a span twice.
    const spans = entries.map((entry, index) => spanOf(entry, attributes[index] ?? {}));
    return readSpans(conversation, [...new Map(spans.map((span) => [span.id, span])).values()]);
  },
};

/** Some instrumentations put the messages in an event of the span. */
function allAttributesOf(span: Raw): Raw {
  const events = asList(span.events ?? span.span_events).map((event) => attributesOf(asRaw(event).attributes));
  return events.length === 0
    ? attributesOf(span.attributes)
    : Object.assign({}, ...events, attributesOf(span.attributes));
}

function idsOf(record: Raw): Raw {
  return record.context === undefined ? record : { ...asRaw(record.context), ...record };
}

function spanOf(entry: LogEntry, all: Raw): Span {
  const { record } = entry;
  const operation = asText(
    all["openinference.span.kind"] ??
      all["gen_ai.operation.name"] ??
      all["ai.operationId"] ??
      all["traceloop.span.kind"],
  );
  const toolName =
    all["gen_ai.tool.name"] ?? all["tool.name"] ?? all["ai.toolCall.name"] ?? all["traceloop.entity.name"];
  const isModel = MODEL_OPERATION.test(operation) || (operation === "" && "gen_ai.request.model" in all);
  const isTool = TOOL_OPERATION.test(operation) || (operation === "" && !isModel && "gen_ai.tool.name" in all);
  const ids = idsOf(record);
  return {
    entry,
    id: asName(ids.spanId ?? ids.span_id),
    parent: asName(record.parentSpanId ?? record.parent_span_id ?? record.parent_id),
    kind: isTool && toolName !== MERGED_CALLS ? "tool" : isModel ? "model" : "other",
    unknownType: isTool || isModel || OTHER_OPERATION.test(operation) ? undefined : operation,
    name: asName(toolName) ?? asText(record.name).replace(/^execute_tool /, ""),
    start: record.startTimeUnixNano ?? record.start_time_unix_nano ?? record.start_time ?? record.startTime,
    end: record.endTimeUnixNano ?? record.end_time_unix_nano ?? record.end_time ?? record.endTime,
    input: inputOf(all),
    output: outputOf(all),
    error: errorOf(record, all),
    callId: asName(all["gen_ai.tool.call.id"] ?? all["ai.toolCall.id"]),
    agent: asName(all["gen_ai.agent.name"] ?? all["agent.name"] ?? all["graph.node.id"]),
    model: asName(all["gen_ai.response.model"] ?? all["gen_ai.request.model"] ?? all["llm.model_name"]),
    tools: all["gen_ai.tool.definitions"] ?? all["ai.prompt.tools"] ?? flattenedTools(all),
  };
}

function inputOf(all: Raw): unknown {
  return (
    all["gen_ai.tool.call.arguments"] ??
    all["gen_ai.input.messages"] ??
    all["ai.toolCall.args"] ??
    all["ai.toolCall.input"] ??
    all.tool_arguments ??
    all["traceloop.entity.input"] ??
    adkContent(all, "tool_call_args") ??
    adkContent(all, "llm_request") ??
    all["ai.prompt.messages"] ??
    all["ai.prompt"] ??
    flattenedMessages(all, "llm.input_messages.", "user") ??
    flattenedMessages(all, "gen_ai.prompt.", "user") ??
    all["input.value"]
  );
}

function outputOf(all: Raw): unknown {
  if ("ai.response.text" in all || "ai.response.toolCalls" in all) {
    return {
      role: "assistant",
      content: all["ai.response.text"],
      toolCalls: asList(decoded(all["ai.response.toolCalls"])),
      finish_reason: all["ai.response.finishReason"],
    };
  }
  return (
    all["gen_ai.tool.call.result"] ??
    all["gen_ai.output.messages"] ??
    all["ai.toolCall.result"] ??
    all["ai.toolCall.output"] ??
    all.tool_response ??
    all["traceloop.entity.output"] ??
    adkContent(all, "tool_response") ??
    adkContent(all, "llm_response") ??
    flattenedMessages(all, "llm.output_messages.", "assistant") ??
    flattenedMessages(all, "gen_ai.completion.", "assistant") ??
    all["output.value"]
  );
}

/** ADK writes `{}` for what it is told not to record, and for what does not apply to the span. */
function adkContent(all: Raw, name: string): unknown {
  const content = all[`gcp.vertex.agent.${name}`];
  return content === "{}" ? undefined : content;
}

function flattenedTools(all: Raw): unknown[] | undefined {
  const names = Object.keys(all).filter((name) => name.startsWith("llm.tools.") && name.endsWith(".json_schema"));
  return names.length === 0 ? undefined : names.map((name) => all[name]);
}

function errorOf(record: Raw, all: Raw): string | undefined {
  const status = asRaw(record.status);
  const failed = /^2$|ERROR$/i.test(asText(status.code ?? status.status_code ?? record.status_code));
  if (!failed && all["error.type"] === undefined) return undefined;
  return asText(status.message ?? status.description ?? record.status_message ?? all["error.type"]);
}

/** Attributes by name, from OTLP's list of typed values or from a plain object. */
function attributesOf(attributes: unknown): Raw {
  if (!Array.isArray(attributes)) return asRaw(attributes);
  return Object.fromEntries(attributes.map(asRaw).map(({ key, value }) => [asText(key), plainValue(asRaw(value))]));
}

function plainValue(value: Raw): unknown {
  if (value.arrayValue) return asList(asRaw(value.arrayValue).values).map((item) => plainValue(asRaw(item)));
  if (value.kvlistValue) return attributesOf(asList(asRaw(value.kvlistValue).values));
  if (typeof value.intValue === "string") return Decimal.parse(value.intValue);
  return Object.values(value)[0];
}

const MESSAGE_FIELD = /^(\d+)\.(?:message\.)?(.+)$/;
const CALL_FIELD = /^tool_calls\.(\d+)\.(?:.*\.)?(id|name|arguments)$/;

interface FlatMessage {
  role?: unknown;
  tool_call_id?: unknown;
  content: unknown[];
  tool_calls: Record<string, unknown>[];
}

/** Messages that were flattened into attributes such as `llm.output_messages.0.message.role`. */
function flattenedMessages(attributes: Raw, prefix: string, role: string): unknown[] | undefined {
  const messages = new Map<number, FlatMessage>();
  for (const key of Object.keys(attributes).filter((name) => name.startsWith(prefix))) {
    const [, index, field = ""] = MESSAGE_FIELD.exec(key.slice(prefix.length)) ?? [];
    if (index === undefined) continue;
    const message = messages.get(Number(index)) ?? { role, content: [], tool_calls: [] };
    messages.set(Number(index), message);
    const [, position, part] = CALL_FIELD.exec(field) ?? [];
    if (part !== undefined) {
      const at = Math.min(Number(position), Object.keys(attributes).length);
      message.tool_calls[at] = { ...message.tool_calls[at], [part]: attributes[key] };
    } else if (field === "role" || field === "tool_call_id") message[field] = attributes[key];
    else if (field === "content" || field.endsWith("message_content.text")) message.content.push(attributes[key]);
  }
  if (messages.size === 0) return undefined;
  const ordered = [...messages].sort(([a], [b]) => a - b);
  return ordered.map(([, message]) => ({ ...message, content: message.content.map(asText).join("\n") }));
}
