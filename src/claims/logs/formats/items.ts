import { asName, asRaw, asText, isRaw, type Raw } from "../input/raw-json.ts";
import type { Conversation } from "./conversation.ts";
import { resultText } from "./tool-calls.ts";

const CALL_OR_OUTPUT = /_call(?:_output|_result)?$/;

/** Adds an item of the Responses API or of the Agents SDK that is a call, its output, both, or a list of tools. */
export function readItem(conversation: Conversation, item: Raw): void {
  const type = asText(item.type ?? item.role);
  // The Agents SDK for JavaScript keeps the API's own item for a tool that the provider ran.
  if (type === "hosted_tool_call" && isRaw(item.providerData) && item.providerData.type !== undefined) {
    readItem(conversation, { ...item, ...item.providerData, providerData: undefined });
    return;
  }
  conversation.offer(item.tools);
  if (item.type === undefined || !CALL_OR_OUTPUT.test(type)) {
    conversation.passOver("an item", type, item);
    return;
  }
  conversation.narrowFormat("openai-responses");
  const id = asName(item.call_id ?? item.callId ?? item.id);
  const failed = Boolean(item.error) || item.status === "failed" || undefined;
  if (type.endsWith("_call")) {
    const { name, arguments: given, args, input, action, operation, queries, code } = asRaw(item.function ?? item);
    const sent = given ?? args ?? input ?? action ?? operation ?? queries ?? code;
    conversation.call(id, asName(name) ?? type.replace(CALL_OR_OUTPUT, ""), sent, item);
    if (!failed && (item.output ?? undefined) === undefined) return;
  }
  conversation.answer(id, item.error ? asText(item.error) : resultText(item.output), failed);
}

export function isItem(record: Raw): boolean {
  const { type } = record;
  if (typeof type !== "string") return false;
  if (type === "mcp_call" || type === "mcp_list_tools" || type === "hosted_tool_call") return true;
  return CALL_OR_OUTPUT.test(type) && ("call_id" in record || "callId" in record || type.endsWith("search_call"));
}
