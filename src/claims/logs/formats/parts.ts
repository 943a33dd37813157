import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import type { Turn } from "../trajectory.ts";
import { type Conversation, UNSTATED } from "./conversation.ts";
import { isItem, readItem } from "./items.ts";
import { resultText } from "./tool-calls.ts";
import { couldBeCall, ofUnknownType, payloadOf } from "./unknown.ts";

const TEXT_PARTS = new Set<unknown>(["text", "output_text", "input_text", "refusal", "user-prompt", undefined]);
const VERCEL_FAILURE = /^(?:error-|execution-denied|output-error|output-denied)/;
/** What Python prints for an SDK's object, such as `ToolUseBlock(id='a', …)`, where it was not made JSON first. */
const PRINTED_CALL = /(?:Tool|Function)[A-Za-z]{0,20}\(\w{1,30}=|'type': '\w{0,20}(?:tool|call)/;
/** ADK asks for an approval through a call of its own, which the model never made. */
const ADK_REQUEST = /^adk_request_/;

/** Adds the content of a message: its words, calls and results, in their order. */
export function readContent(conversation: Conversation, role: Turn["role"], content: unknown): void {
  if (typeof content === "string") {
    readText(conversation, role, content);
    return;
  }
  let words = "";
  for (const part of isRaw(content) ? [content] : asList(content)) {
    const text = textOfPart(part);
    if (typeof part === "string") notePrintedCall(conversation, part);
    if (text !== "") words = words === "" ? text : `${words}\n${text}`;
    if (!isRaw(part) || (text !== "" && (part.type ?? part.part_kind) !== undefined)) continue;
    const read = readerOf(part);
    if (read === undefined) passOver(conversation, part);
    else {
      conversation.say(role, words);
      words = "";
      read(conversation, part);
    }
  }
  conversation.say(role, words);
}

export function wordsOf(content: unknown): string {
  if (typeof content === "string") return content;
  return asList(content)
    .map(textOfPart)
    .filter((text) => text !== "")
    .join("\n");
}

/** Whether a part is a call or a result. */
export function isToolPart(part: unknown): boolean {
  return isRaw(part) && readerOf(part) !== undefined;
}

/** A table's export keeps a message's parts as text. */
function readText(conversation: Conversation, role: Turn["role"], text: string): void {
  const parts = text.startsWith("[{") ? asList(decoded(text)) : [];
  if (parts.some((part) => isToolPart(part) || asRaw(part).type === "text")) readContent(conversation, role, parts);
  else {
    if (text.startsWith("[")) notePrintedCall(conversation, text);
    conversation.say(role, text);
  }
}

function notePrintedCall(conversation: Conversation, text: string): void {
  if (PRINTED_CALL.test(text)) conversation.leaveUnread("a call that was saved as Python prints it");
}

function textOfPart(value: unknown): string {
  if (typeof value === "string") return value;
  const part = asRaw(value);
  if (!TEXT_PARTS.has(part.type ?? part.part_kind) || part.thought === true) return "";
  return wordsOf(part.text ?? part.content ?? part.refusal);
}

function readerOf(part: Raw): ((conversation: Conversation, part: Raw) => void) | undefined {
  const { type, part_kind: kind } = part;
  if (typeof kind === "string") return /tool-(?:call|return)$|^retry-prompt$/.test(kind) ? readPydanticPart : undefined;
  if (typeof type !== "string") {
    if (part.toolUse || part.toolResult) return readBedrockPart;
    const isGemini = part.functionCall || part.function_call || part.functionResponse || part.function_response;
    return isGemini ? readGeminiPart : undefined;
  }
  if (type.endsWith("tool_use") || type === "tool_call" || type === "server_tool_call") return readUse;
  if (type.endsWith("tool_result") || type.endsWith("tool_call_response")) return readResult;
  if (type === "dynamic-tool" || (type.startsWith("tool-") && !type.startsWith("tool-approval-")))
    return readVercelPart;
  return isItem(part) ? readItem : undefined;
}

/** Bedrock's and Gemini's parts have no type, and are named by their fields. */
function passOver(conversation: Conversation, part: Raw): void {
  const type = asName(part.type ?? part.part_kind);
  if (type !== undefined) conversation.passOver("a message part", type, part);
  else {
    const field = payloadOf(part).find((name) => couldBeCall(name, { value: part[name] }));
    if (field !== undefined) conversation.leaveUnread(ofUnknownType("a message part", field));
  }
}

function readUse(conversation: Conversation, part: Raw): void {
  if (part.type !== "tool_call") conversation.narrowFormat("anthropic");
  const id = asName(part.id);
  conversation.call(id, asText(part.name), part.input ?? part.arguments ?? part.args, part);
  // Inspect keeps the result of a provider's own tool in the same part.
  if (part.result !== undefined) conversation.answer(id, asText(part.error || part.result), !!part.error || undefined);
}

function readResult(conversation: Conversation, part: Raw): void {
  if (part.tool_use_id !== undefined) conversation.narrowFormat("anthropic");
  conversation.answer(
    asName(part.tool_use_id ?? part.tool_call_id ?? part.id),
    resultText(part.content ?? part.response ?? part.result ?? part.output),
    part.is_error === true || part.status === "error" || undefined,
  );
}

/** The SDK's UI messages hold a call and its result in one part, whose type is named after the tool. */
function readVercelPart(conversation: Conversation, outer: Raw): void {
  conversation.narrowFormat("vercel-ai");
  const type = asText(outer.type);
  const part = asRaw(outer.toolInvocation ?? outer);
  const id = asName(part.toolCallId);
  const isAnswer = type === "tool-result" || type === "tool-error" || type === "tool-output-denied";
  if (!isAnswer)
    conversation.call(id, asName(part.toolName) ?? type.slice("tool-".length), part.input ?? part.args, part);
  const output = part.output ?? part.result ?? part.error ?? part.errorText;
  const tag = asText(asRaw(output).type);
  const isFlagged = part.isError === true || asRaw(part.approval).approved === false;
  const failed = isFlagged || (isAnswer && type !== "tool-result") || [tag, asText(part.state)].some(isFailure);
  if (!isAnswer && !failed && output === undefined) return;
  const isTagged = isFailure(tag) || tag === "text" || tag === "json" || tag === "content";
  conversation.answer(id, resultText((isTagged ? asRaw(output).value : undefined) ?? output), failed || undefined);
}

function isFailure(state: string): boolean {
  return VERCEL_FAILURE.test(state);
}

function readBedrockPart(conversation: Conversation, { toolUse, toolResult }: Raw): void {
  conversation.narrowFormat("bedrock");
  const { toolUseId, name, input, content, status } = asRaw(toolUse ?? toolResult);
  if (toolUse) {
    conversation.call(asName(toolUseId), asText(name), input, asRaw(toolUse));
    return;
  }
  const blocks = asList(content).map((block) => asText(asRaw(block).json ?? asRaw(block).text));
  conversation.answer(asName(toolUseId), blocks.join("\n"), status === "error" || undefined);
}

function readGeminiPart(conversation: Conversation, part: Raw): void {
  conversation.narrowFormat("gemini");
  const call = part.functionCall ?? part.function_call;
  const { id, name, args, response } = asRaw(call ?? part.functionResponse ?? part.function_response);
  if (ADK_REQUEST.test(asText(name))) return;
  if (call) {
    // Gemini gives STOP as the reason even when it stops for a call.
    if (conversation.ending.kind === "finished") conversation.ending = UNSTATED;
    conversation.call(asName(id), asText(name), args, asRaw(call));
    return;
  }
  // A call that waits for approval, or runs long, is answered again when it is over.
  conversation.reopen(asName(id));
  const { result, output, ...rest } = asRaw(response);
  const body = Object.keys(rest).length === 0 ? (result ?? output) : undefined;
  conversation.answer(asName(id), resultText(body ?? response), undefined, asName(name));
}

function readPydanticPart(conversation: Conversation, part: Raw): void {
  conversation.narrowFormat("pydantic-ai");
  const id = asName(part.tool_call_id);
  const name = asName(part.tool_name);
  // A retry that names no tool is about the model's words.
  if (name === undefined && part.part_kind === "retry-prompt") return;
  if (asText(part.part_kind).endsWith("call")) {
    conversation.call(id, name ?? "", part.args, part);
    return;
  }
  const failed = part.part_kind === "retry-prompt" || (part.outcome ?? "success") !== "success";
  conversation.answer(id, resultText(part.content), failed || undefined, name);
}
