import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import type { Ending } from "../trajectory.ts";
import { type Conversation, FINISHED, UNSTATED } from "./conversation.ts";
import { readCall, readMessage, roleOf, unwrapped } from "./messages.ts";
import { isToolPart, readContent } from "./parts.ts";

/** Where tracers and apps put a reply that they wrap. */
const WRAPPING_FIELDS = ["output", "final_output", "answer", "response", "result", "text", "message", "body"];

/** Adds what a model or an agent answered, in whatever envelope its API or its tracer puts it. */
export function readReply(conversation: Conversation, value: unknown): void {
  const reply = decoded(value);
  if (typeof reply === "string") conversation.sayOnce("agent", reply);
  else if (Array.isArray(reply)) for (const item of reply) readReplyItem(conversation, item);
  else if (isRaw(reply)) readEnvelope(conversation, reply);
}

/** A result of the Vercel AI SDK's `generateText`, or one of its steps. */
export function isGeneratedText(body: Raw): boolean {
  if ("finishReason" in body && ("steps" in body || "response" in body || "text" in body)) return true;
  const step = asRaw(asList(body.steps)[0]);
  return "finishReason" in step || asList(step.content).some((part) => isToolPart(part) || asRaw(part).type === "text");
}

function readReplyItem(conversation: Conversation, value: unknown): void {
  const item = asRaw(value);
  if (Array.isArray(item.choices) || Array.isArray(item.output)) readEnvelope(conversation, item);
  else if (item.type === undefined && item.toolName !== undefined) readCall(conversation, item);
  else if (typeof value === "string" || item.type === "text" || isToolPart(item))
    readContent(conversation, "agent", [value]);
  else readMessage(conversation, item);
}

function readEnvelope(conversation: Conversation, reply: Raw): void {
  conversation.model ??= asName(reply.model ?? reply.modelVersion ?? asRaw(reply.response).modelId);
  conversation.offer(reply.tools);
  if (roleOf(unwrapped(reply)) !== undefined) readMessage(conversation, reply);
  else if (Array.isArray(reply.choices)) {
    const choice = asRaw(reply.choices[0]);
    if (choice.delta) conversation.leaveUnread("a piece of a streamed reply");
    readMessage(conversation, { role: "assistant", ...asRaw(choice.message), finish_reason: choice.finish_reason });
  } else if (Array.isArray(reply.candidates)) {
    const { content, finishReason, finish_reason = finishReason } = asRaw(reply.candidates[0]);
    // Gemini's SDKs can run the tools themselves, and then list the exchange beside the last reply.
    const history = asList(reply.automaticFunctionCallingHistory ?? reply.automatic_function_calling_history);
    if (history.length > 0) conversation.retell(() => history.forEach((one) => void readMessage(conversation, one)));
    conversation.narrowFormat("gemini");
    readMessage(conversation, { ...asRaw(content), role: "model", finish_reason });
  } else if (reply.stopReason !== undefined && isRaw(asRaw(reply.output).message)) {
    conversation.narrowFormat("bedrock");
    readMessage(conversation, { ...asRaw(asRaw(reply.output).message), stop_reason: reply.stopReason });
  } else if (Array.isArray(reply.output)) readResponse(conversation, reply);
  else if (Array.isArray(reply.generations)) {
    const generation = asRaw(reply.generations.flat()[0]);
    readReply(conversation, generation.message ?? generation.text);
  } else if ("finishReason" in reply || "steps" in reply) readGeneratedText(conversation, reply);
  else if (Array.isArray(reply.messages)) {
    // LangGraph answers with the whole conversation. Only what follows the last user message is new.
    const messages = reply.messages.map(unwrapped);
    const asked = messages.findLastIndex((message) => roleOf(message) === "user");
    for (const message of messages.slice(asked + 1)) readMessage(conversation, message);
  } else if (reply.content !== undefined || reply.tool_calls !== undefined)
    readMessage(conversation, { ...reply, role: "assistant" });
  else if (isRaw(reply.error)) conversation.ending = { kind: "failed", reason: asText(reply.error.message) };
  else {
    const field = WRAPPING_FIELDS.find((name) => (reply[name] ?? undefined) !== undefined);
    if (field === undefined) conversation.passOver("a reply", "", reply);
    else {
      conversation.passOverFields(reply);
      readReply(conversation, reply[field]);
    }
  }
}

function readResponse(conversation: Conversation, response: Raw): void {
  conversation.narrowFormat("openai-responses");
  const items = asList(response.output).map(asRaw);
  const final = items.findLastIndex((item) => item.phase === "final_answer");
  for (const [index, item] of items.entries()) {
    const isAfterword = final !== -1 && index > final && item.phase === "commentary" && item.type === "message";
    if (!isAfterword) readMessage(conversation, item);
  }
  conversation.ending = responseEnding(response, items.at(-1)?.type === "message");
}

function responseEnding({ status, error, incomplete_details }: Raw, endsInWords: boolean): Ending {
  if (status === "failed") return { kind: "failed", reason: asName(asRaw(error).message) };
  if (status === "completed" || status === undefined) return endsInWords ? FINISHED : UNSTATED;
  return { kind: "cut_short", reason: asName(asRaw(incomplete_details).reason) ?? asText(status) };
}

/** A result holds the same calls as steps and as messages. Steps come first: from version 7 only they hold them all. */
function readGeneratedText(conversation: Conversation, result: Raw): void {
  conversation.narrowFormat("vercel-ai");
  const steps = asList(result.steps).map(asRaw);
  const messages = asList(result.responseMessages ?? asRaw(result.response).messages).map(asRaw);
  const isStep = result.stepNumber !== undefined || messages.length === 0;
  const hasSteps = steps.some((step) => (step.content ?? step.toolCalls) !== undefined);
  const lacksCalls =
    asList(result.toolCalls).length > 0 && !messages.some(({ content }) => asList(content).some(isToolPart));
  if (hasSteps || isStep || lacksCalls) {
    for (const message of approvedBefore(result, steps[0])) readMessage(conversation, message);
    for (const step of hasSteps ? steps : [result]) readContent(conversation, "agent", contentOf(step));
  } else for (const message of messages) readMessage(conversation, message);
  conversation.sayOnce("agent", asText(result.text));
  conversation.endWith(result.finishReason ?? steps.at(-1)?.finishReason);
}

/** The results of the calls that waited for approval, which run before the first step. */
function approvedBefore(result: Raw, first: Raw | undefined): readonly unknown[] {
  const [opening] = asList(asRaw(first?.response).messages);
  return asList(result.initialResponseMessages ?? (asRaw(opening).role === "tool" ? [opening] : []));
}

function contentOf(step: Raw): unknown {
  const calls = asList(step.toolCalls).map((call) => ({ ...asRaw(call), type: "tool-call" }));
  const answers = asList(step.toolResults).map((answer) => ({ ...asRaw(answer), type: "tool-result" }));
  return (
    step.content ??
    (step.finishReason === "stop" ? [...calls, ...answers, step.text] : [step.text, ...calls, ...answers])
  );
}
