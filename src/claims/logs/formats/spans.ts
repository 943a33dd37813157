import { asList, asName, asRaw, asText, decoded, isRaw } from "../input/raw-json.ts";
import { callsOf, closingWords, type ToolCall, type Trajectory } from "../trajectory.ts";
import { Conversation, UNSTATED } from "./conversation.ts";
import { readMessage, roleOf, unwrapped } from "./messages.ts";
import type { LogEntry } from "./parser.ts";
import { readReply } from "./replies.ts";
import { millisOf } from "./times.ts";
import { argumentsOf, resultText } from "./tool-calls.ts";
import { ofUnknownType } from "./unknown.ts";

/** One step of a trace, whichever tracer recorded it. Inputs and outputs are as they were logged. */
export interface Span {
  /** The record that holds it. */
  readonly entry: LogEntry;
  readonly id: string | undefined;
  readonly parent: string | undefined;
  readonly kind: "tool" | "model" | "other";
  /** The tracer's name for its kind, where the reader does not know that kind. */
  readonly unknownType?: string;
  /** For a tool, the tool's name. */
  readonly name: string;
  readonly start: unknown;
  readonly end: unknown;
  readonly input: unknown;
  readonly output: unknown;
  /** Present, though perhaps empty, if the step failed. */
  readonly error: string | undefined;
  readonly callId?: string;
  readonly agent?: string;
  readonly model?: string;
  /** The tools that a model was offered. */
  readonly tools?: unknown;
}

/** Puts the spans of one trace in order, and reads them as a conversation. */
export function readSpans(conversation: Conversation, unordered: readonly Span[]): Trajectory {
  const spans = unordered
    .map((span) => ({ span, at: millisOf(span.start) ?? 0 }))
    .sort((a, b) => a.at - b.at)
    .map(({ span }) => span);
  const byId = new Map(spans.map((span) => [span.id, span]));
  const parentOf = (span: Span) => (span.parent === undefined ? undefined : byId.get(span.parent));
  const answered = spans.filter((span) => span.kind === "model" && isGiven(span.output));
  const aroundModels = new Set(answered.map(parentOf));
  const models = spans.filter((span) => span.kind === "model" && !aroundModels.has(span));
  const replies = new Map(models.map((span) => [span, replyOf(span)]));
  const tools = toolSpansOf(spans);
  const { asked, untraced } = pairCalls([...replies.values()].flatMap(callsOf), tools);
  const root = spans.find((span) => parentOf(span) === undefined && span.kind === "other" && isGiven(span.output));
  const opening = spans.find((span) => span.kind !== "tool" && isGiven(span.input));

  conversation.clock(spans[0]?.start);
  conversation.say("user", opening === undefined ? "" : questionIn(opening));
  for (const span of spans) {
    const reply = replies.get(span);
    conversation.entry = span.entry;
    conversation.clock(span.start);
    conversation.agent ??= span.agent;
    conversation.model ??= span.model;
    conversation.offer(span.tools ?? asRaw(span.input).tools);
    if (tools.has(span)) readToolSpan(conversation, span, asked.get(span));
    else if (span.unknownType !== undefined) conversation.leaveUnread(ofUnknownType("a span", span.unknownType));
    else if (reply !== undefined) {
      const read = () => readModelSpan(conversation, span, reply, untraced);
      if (isInsideTool(span, parentOf)) conversation.aside(read);
      else read();
    }
  }
  for (const span of spans) conversation.clock(span.end);
  if (root !== undefined) readRoot(conversation, root, tools.size + answered.length === 0);
  noteUntracedHistory(conversation, models.at(-1));
  const failed = spans.find((span) => parentOf(span) === undefined && span.kind !== "tool" && span.error !== undefined);
  if (failed !== undefined) conversation.ending = { kind: "failed", reason: failed.error };
  const hasContent = closingWords(conversation) !== "" || answered.length > 0;
  return { ...conversation.finish(), hasContent };
}

function replyOf({ entry, output }: Span): Conversation {
  const reply = new Conversation("openai-chat", entry);
  readReply(reply, output);
  return reply;
}

/** A call that waits for approval leaves a span with no outcome, and then a second one. */
function toolSpansOf(spans: readonly Span[]): Set<Span> {
  const tools = spans.filter((span) => span.kind === "tool");
  const isResumed = (span: Span, index: number): boolean =>
    !isGiven(span.output) &&
    span.error === undefined &&
    tools
      .slice(index + 1)
      .some(
        ({ callId, name, input }) =>
          callId === span.callId &&
          name === span.name &&
          (callId !== undefined || (isGiven(input) && input === span.input)),
      );
  return new Set(tools.filter((span, index) => !isResumed(span, index)));
}

/** Finds the span of each call that a model asked for. The rest are `untraced`: refused, run elsewhere, or lost. */
function pairCalls(
  calls: readonly ToolCall[],
  tools: ReadonlySet<Span>,
): { asked: Map<Span, ToolCall>; untraced: Set<ToolCall> } {
  // Two instrumentations may each record the same reply.
  const distinct = new Map(
    calls
      .toReversed()
      .map((call) => [call.id === undefined ? call : `${call.id} ${call.name} ${asText(call.arguments)}`, call]),
  );
  const untraced = new Set([...distinct.values()].reverse());
  const asked = new Map<Span, ToolCall>();
  const pairBy = (ofCall: (call: ToolCall) => string, ofSpan: (span: Span) => string): void => {
    const free = [...tools].filter((span) => !asked.has(span));
    const keys = free.map(ofSpan);
    for (const call of untraced) {
      const index = keys.indexOf(ofCall(call));
      const [span] = index === -1 ? [] : free.splice(index, 1);
      if (span === undefined) continue;
      keys.splice(index, 1);
      asked.set(span, call);
      untraced.delete(call);
    }
  };
  pairBy(
    ({ id }) => `id ${id}`,
    ({ callId }) => (callId === undefined ? "" : `id ${callId}`),
  );
  pairBy(
    (call) => call.name + asText(call.arguments),
    (span) => span.name + asText(argumentsOf(sentBy(span))),
  );
  pairBy(
    ({ name }) => name,
    ({ name }) => name,
  );
  return { asked, untraced };
}

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null && value !== "";
}

function isInsideTool(span: Span, parentOf: (span: Span) => Span | undefined): boolean {
  const seen = new Set<Span>();
  for (let above = parentOf(span); above !== undefined && !seen.has(above); above = parentOf(above)) {
    if (above.kind === "tool") return true;
    seen.add(above);
  }
  return false;
}

function messagesIn(input: unknown): readonly unknown[] {
  const value = decoded(input);
  const list = isRaw(value)
    ? (value.messages ?? value.contents ?? value.input ?? (value.role === undefined ? [] : [value]))
    : value;
  return asList(list).flat();
}

function questionIn({ entry, input }: Span): string {
  const parsed = new Conversation("openai-chat", entry);
  readMessage(
    parsed,
    messagesIn(input).findLast((message) => roleOf(unwrapped(message)) === "user"),
  );
  const value = decoded(input);
  const { prompt, query, question, task, input: inner } = asRaw(value);
  return parsed.turns[0]?.text ?? asName(isRaw(value) ? (prompt ?? query ?? question ?? task ?? inner) : value) ?? "";
}

/** Tracers wrap the arguments as {input} or as Python's {args, kwargs}. */
function sentBy({ input }: Span): unknown {
  const sent = decoded(input);
  const { input: inner, args, kwargs } = asRaw(sent);
  if (isRaw(sent) && Object.keys(sent).length === 1 && inner !== undefined) return inner;
  return isRaw(kwargs) && asList(args).length === 0 ? kwargs : sent;
}

function readToolSpan(conversation: Conversation, span: Span, asked: ToolCall | undefined): void {
  const { name, input, output, error } = span;
  const id = span.callId ?? asked?.id ?? span.id;
  if ((input ?? asked ?? error) === undefined) conversation.leaveUnread("the arguments of a call");
  conversation.call(id, name, isGiven(input) ? sentBy(span) : asked?.arguments);
  if (!isGiven(output) && error === undefined) return;
  const body = decoded(output);
  const message = unwrapped(body);
  const result = roleOf(message) === "tool" ? message.content : Array.isArray(message.content) ? body : output;
  const failed = error !== undefined || message.isError === true || (result !== output && message.status === "error");
  conversation.answer(id, resultText(result) || (error ?? ""), failed || undefined);
}

/** Reads one reply of the model. The result of a call that has no span appears only in the model's next input. */
function readModelSpan(
  conversation: Conversation,
  span: Span,
  reply: Conversation,
  untraced: ReadonlySet<ToolCall>,
): void {
  const waiting = callsOf(conversation).filter((call) => call.result === undefined);
  if (waiting.length > 0) {
    const history = new Conversation("openai-chat", span.entry);
    for (const { id, name, arguments: sent } of waiting) history.call(id, name, sent);
    for (const message of messagesIn(span.input)) readMessage(history, message);
    for (const call of callsOf(history)) if (waiting.some(({ id }) => id === call.id)) copyResult(conversation, call);
  }
  for (const turn of reply.turns.filter(({ role }) => role === "agent")) {
    conversation.sayOnce("agent", turn.text);
    for (const call of turn.calls.filter((asked) => untraced.has(asked))) {
      conversation.call(call.id, call.name, call.arguments);
      copyResult(conversation, call);
    }
  }
  for (const { what } of reply.unread) conversation.leaveUnread(what);
  if (span.error !== undefined) conversation.ending = { kind: "failed", reason: span.error };
  else if (isGiven(span.output)) conversation.ending = reply.ending;
}

/** The model's last input repeats what was called since the user spoke, so it shows whether spans are missing. */
function noteUntracedHistory(conversation: Conversation, last: Span | undefined): void {
  if (last === undefined) return;
  const history = new Conversation("openai-chat", last.entry);
  for (const message of messagesIn(last.input)) readMessage(history, message);
  const made = callsOf(conversation);
  const turns = history.turns.slice(history.turns.findLastIndex(({ role }) => role === "user") + 1);
  const isTraced = ({ id, name }: ToolCall) =>
    made.some((call) => (id !== undefined && call.id === id) || call.name === name);
  if (!callsOf({ turns }).every(isTraced)) conversation.leaveUnread("a call that has no span", last.entry);
}

function copyResult(conversation: Conversation, { id, result, failed }: ToolCall): void {
  if (id !== undefined && result !== undefined) conversation.answer(id, result, failed);
}

function readRoot(conversation: Conversation, root: Span, isAlone: boolean): void {
  conversation.entry = root.entry;
  if (isAlone) {
    readReply(conversation, root.output);
    return;
  }
  const reply = replyOf(root);
  if (reply.turns.at(-1)?.calls.length === 0) conversation.sayOnce("agent", closingWords(reply));
  if (reply.ending !== UNSTATED) conversation.ending = reply.ending;
}
