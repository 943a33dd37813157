import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import type { Conversation } from "./conversation.ts";
import { readItem } from "./items.ts";
import { isToolPart, readContent } from "./parts.ts";
import { resultText } from "./tool-calls.ts";
import { isFilled } from "./unknown.ts";

const ROLES = new Map<unknown, "user" | "agent" | "tool" | "system">([
  ["user", "user"],
  ["human", "user"],
  ["customer", "user"],
  ["assistant", "agent"],
  ["ai", "agent"],
  ["bot", "agent"],
  ["model", "agent"],
  ["agent", "agent"],
  ["tool", "tool"],
  ["function", "tool"],
  ["system", "system"],
  ["developer", "system"],
]);
const CALL_FIELDS = new Set(["tool_calls", "toolCalls", "function_call", "toolInvocations"]);

/** The message inside what an SDK wraps around it, with its `role` or LangChain's `type`. */
export function unwrapped(value: unknown): Raw {
  const message = asRaw(value);
  if (message.role !== undefined) return message;
  if (message.lc !== undefined) {
    const type = asText(asList(message.id).at(-1)).replace(/Message.*/, "");
    return { ...asRaw(message.kwargs), role: type.toLowerCase() };
  }
  // Pydantic AI.
  if (message.kind === "request" || message.kind === "response")
    return { ...message, role: message.kind === "request" ? "user" : "assistant" };
  if (isEvent(message)) return messageOfEvent(message);
  // An item of the Agents SDK. One that waits for approval repeats its call.
  const item = message.rawItem ?? message.raw_item;
  if (isRaw(item)) return message.type === "tool_approval_item" ? { role: "system", content: "" } : item;
  return ROLES.has(message.type) && isRaw(message.data) ? { ...message.data, role: message.type } : message;
}

/** An event of Google's ADK, or a reply of a model as ADK records it. */
function isEvent({ author, invocationId, invocation_id, content }: Raw): boolean {
  return (
    (author !== undefined && (invocationId ?? invocation_id) !== undefined) ||
    (asRaw(content).role !== undefined && Array.isArray(asRaw(content).parts))
  );
}

function messageOfEvent(event: Raw): Raw {
  const { role, parts = [] } = asRaw(event.content);
  const reason =
    event.finishReason ?? event.finish_reason ?? ((event.errorCode ?? event.error_code) ? "error" : undefined);
  // The pieces of a streamed reply are followed by the whole. An event with no content only changes the state.
  if (event.partial === true || (!event.content && reason === undefined)) return { role: "system", content: "" };
  return {
    role: role ?? (event.author === "user" ? "user" : "model"),
    parts,
    timestamp: event.timestamp,
    finish_reason: reason,
  };
}

export function roleOf(message: Raw): "user" | "agent" | "tool" | "system" | undefined {
  const { role } = message;
  if (typeof role !== "string") return ROLES.get(message.type);
  return ROLES.get(role) ?? ROLES.get(role.normalize("NFKC").toLowerCase().replace(/\W/g, ""));
}

/** Adds one message in any provider's shape. Gateways and traces mix the shapes, so one reader knows them all. */
export function readMessage(conversation: Conversation, value: unknown): void {
  if (typeof value === "string" || Array.isArray(value)) {
    readOddMessage(conversation, decoded(value));
    return;
  }
  const message = unwrapped(value);
  const role = roleOf(message);
  if (role === "system") return;
  conversation.clock(message.timestamp ?? message.created_at ?? message.createdAt);
  const content = message.content ?? message.parts ?? message.refusal;
  if (role === undefined) readItem(conversation, message);
  else if (role === "tool") readToolMessage(conversation, message, content);
  else if (role === "agent") readAgentMessage(conversation, message, content);
  else readContent(conversation, role, content);
}

export function readCall(conversation: Conversation, call: Raw): void {
  const inner = asRaw([call.function, call.custom].find(isRaw) ?? call);
  const name = asText(inner.name ?? inner.toolName ?? inner.function);
  const sent = inner.arguments ?? inner.args ?? inner.input ?? inner.parameters;
  conversation.call(asName(call.id ?? call.toolCallId), name, sent, inner);
}

/** In a message's place, programs put a pair of a role and words, a reply's whole list, or whatever an object printed. */
function readOddMessage(conversation: Conversation, value: unknown): void {
  if (typeof value === "string") conversation.leaveUnread("a message that was saved as text");
  else if (!Array.isArray(value)) readMessage(conversation, value);
  else if (ROLES.has(value[0])) readMessage(conversation, { role: value[0], content: value[1] });
  else for (const message of value) readMessage(conversation, message);
}

function readAgentMessage(conversation: Conversation, message: Raw, given: unknown): void {
  const more = asRaw(message.response_metadata);
  conversation.model ??= asName(message.model_name ?? more.model_name);
  conversation.endWith(message.stop_reason ?? message.finish_reason ?? more.finish_reason ?? more.stop_reason);
  // Version 4 of the AI SDK gives a UI message its words as `content`, and all that it did as `parts`.
  const content = typeof given === "string" && isFilled(message.parts) ? message.parts : given;
  const inParts = Array.isArray(content) ? content.filter(isToolPart).map(asRaw) : [];
  if (inParts.length === 0 && message.toolInvocations) {
    const invocations = asList(message.toolInvocations);
    readContent(
      conversation,
      "agent",
      invocations.map((toolInvocation) => ({ type: "tool-invocation", toolInvocation })),
    );
  }
  readContent(conversation, "agent", content);
  for (const call of listedCalls(message)) {
    // LangChain lists a provider's calls again beside the parts that hold them.
    const id = call.id ?? call.toolCallId;
    const isRepeat = inParts.some(
      (part) => id === undefined || [undefined, id].includes(part.call_id ?? part.toolCallId ?? part.id),
    );
    if (!isRepeat) readCall(conversation, call);
  }
  // LangChain sets aside the calls whose arguments are no JSON. They never run.
  for (const call of asList(message.invalid_tool_calls).map(asRaw)) {
    readCall(conversation, call);
    conversation.answer(asName(call.id), asText(call.error), true);
  }
  conversation.passOverFields(message, CALL_FIELDS);
}

function listedCalls(message: Raw): Raw[] {
  const more = asRaw(message.additional_kwargs);
  const unparsed = isFilled(message.invalid_tool_calls) ? undefined : (more.tool_calls ?? more.function_call);
  // A table's export keeps the list as text, and what is no list is taken as one call, so that it is not lost.
  const calls = decoded(message.tool_calls || message.toolCalls);
  const listed = isFilled(calls) ? calls : message.function_call || unparsed;
  return Array.isArray(listed) ? listed.map(asRaw) : listed ? [asRaw(listed)] : [];
}

function readToolMessage(conversation: Conversation, message: Raw, content: unknown): void {
  // In τ²-bench the simulated customer has tools too, and a result has the id of its call.
  if (message.requestor === "user") return;
  const id = asName(message.tool_call_id ?? message.toolCallId ?? (message.requestor && message.id));
  if (Array.isArray(message.tool_messages)) for (const one of message.tool_messages) readMessage(conversation, one);
  else if (id === undefined && asList(content).some(isAboutCall))
    conversation.aside(() => readContent(conversation, "user", content));
  else {
    const { status, is_error, error } = message;
    const failed = status === "error" || is_error === true || isFilled(error) || asRaw(content).isError === true;
    const result = resultText(content) || (failed ? asText(asRaw(error).message ?? error) : "");
    conversation.answer(id, result, failed || undefined, asName(message.name));
  }
}

function isAboutCall(part: unknown): boolean {
  return isToolPart(part) || /^tool.approval/.test(asText(asRaw(part).type));
}
