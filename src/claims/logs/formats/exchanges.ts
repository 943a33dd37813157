import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import { callsOf, type Turn } from "../trajectory.ts";
import { isMessage, metadataOf, namedRun, runIdOf, runNamedIn, toolsIn } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { isItem } from "./items.ts";
import { readMessage, roleOf, unwrapped } from "./messages.ts";
import type { LogEntry, LogParser, Membership } from "./parser.ts";
import { isGeneratedText, readReply } from "./replies.ts";
import { inTimeOrder } from "./times.ts";

interface Exchange {
  readonly request: Raw | undefined;
  readonly reply: Raw | undefined;
}

/** Requests to a model and its replies, as a gateway logs them. Those that carry on from each other are one run. */
export const exchanges: LogParser = {
  recognise(entry) {
    const { record, line, ordinal } = entry;
    const { request, reply } = exchangeOf(record);
    if (request === undefined && reply === undefined) return undefined;
    const step = asName(reply?.stepNumber);
    if (step !== undefined)
      return runNamedIn(record) ?? { kind: "next", starts: step === "0" ? `${line}#${ordinal}` : undefined };
    return runNamedIn(record) ?? linksOf({ request, reply }, entry);
  },
  read(entries) {
    const conversation = new Conversation("openai-chat", entries[0]);
    const ordered = inTimeOrder(entries, (entry) => timeOf(entry.record));
    for (const entry of ordered) {
      const { record } = entry;
      conversation.entry = entry;
      const { request, reply } = exchangeOf(record);
      const {
        request: _request,
        input: _input,
        output: _output,
        content: _content,
        steps: _steps,
        ...wrapper
      } = record;
      conversation.run ??= namedRun(record) ?? runIdOf(record) ?? asName(reply?.id ?? asRaw(reply?.response).id);
      conversation.agent ??= asName(record.agent ?? record.agent_name);
      conversation.metadata = { ...metadataOf({ metadata: request?.metadata, ...wrapper }), ...conversation.metadata };
      conversation.clock(timeOf(record));
      readRequest(conversation, request);
      if (reply?.type === "message") conversation.format = "anthropic";
      readReply(conversation, reply);
    }
    const [first = entries[0]] = ordered;
    if (startsMidway(exchangeOf(first.record), conversation))
      conversation.leaveUnread("what came before this reply", first);
    return conversation.finish();
  },
};

/** A reply that is logged without its request may close a conversation whose calls lie elsewhere. */
function startsMidway({ request, reply }: Exchange, conversation: Conversation): boolean {
  if (request?.previous_response_id ?? reply?.previous_response_id) return true;
  const isWhole = promptOf(request) !== undefined || reply?.steps !== undefined || asName(reply?.stepNumber) === "0";
  return !isWhole && callsOf(conversation).length === 0;
}

function timeOf(record: Raw): unknown {
  const { reply } = exchangeOf(record);
  return (
    reply?.created_at ?? reply?.created ?? record.timestamp ?? record.created_at ?? asRaw(reply?.response).timestamp
  );
}

function linksOf({ request, reply }: Exchange, entry: LogEntry): Membership {
  const awaitsReply = `a request in ${entry.file}`;
  const conversation = new Conversation("openai-chat", entry);
  readRequest(conversation, request);
  const previous = asName(request?.previous_response_id ?? reply?.previous_response_id);
  const continues = [previous, ...(request === undefined ? [awaitsReply] : linksTo(conversation.turns))];
  readReply(conversation, reply);
  const offers = reply === undefined ? [awaitsReply] : [asName(reply.id), linksTo(conversation.turns)[0]];
  return { kind: "linked", continues: continues.filter(isLink), offers: offers.filter(isLink) };
}

function exchangeOf(record: Raw): Exchange {
  if (isReply(record)) return { request: promptOf(record) === undefined ? undefined : record, reply: record };
  const reply = bodyOf(record.response ?? record.output ?? record.result);
  const request = bodyOf(record.request ?? record.input);
  const hasRequest = isRaw(record.request) ? isRequest(request) : false;
  if (hasRequest || (isReply(reply) && record.messages === undefined)) {
    return { request: isRequest(request) ? request : record, reply };
  }
  if (Array.isArray(record.output) && record.output.some(isMessage)) return { request: record, reply: record };
  const isBare = Array.isArray(record.input) || (record.model !== undefined && runIdOf(record) === undefined);
  return { request: isBare && isRequest(record) && !endsInReply(record) ? record : undefined, reply: undefined };
}

function bodyOf(value: unknown): Raw {
  // Bedrock's log of invocations keeps each side under a name of its own.
  const { body, inputBodyJson, outputBodyJson } = asRaw(value);
  return asRaw(decoded(body ?? inputBodyJson ?? outputBodyJson ?? value));
}

function isReply(body: Raw): boolean {
  if (body.object === "response" || Array.isArray(body.choices)) return true;
  if (body.type === "message") return "stop_reason" in body;
  if (Array.isArray(body.candidates)) return isRaw(asRaw(body.candidates[0]).content);
  if (body.stopReason !== undefined) return isRaw(asRaw(body.output).message);
  // Messages that end in the agent's words already hold what the steps beside them do.
  return isGeneratedText(body) && !endsInAgent(body);
}

function isRequest(body: Raw): boolean {
  const prompt = promptOf(body);
  return typeof prompt === "string" ? body.model !== undefined : asList(prompt).some(isMessage);
}

function promptOf(request: Raw | undefined): unknown {
  return request?.messages ?? request?.input ?? request?.prompt ?? request?.contents;
}

function endsInReply(record: Raw): boolean {
  return record.response !== undefined || endsInAgent(record);
}

function endsInAgent({ messages, contents }: Raw): boolean {
  return roleOf(unwrapped(asList(messages ?? contents).at(-1))) === "agent";
}

function readRequest(conversation: Conversation, request: Raw | undefined): void {
  if (request === undefined) return;
  const prompt = promptOf(request);
  conversation.model ??= asName(request.model ?? request.modelId);
  conversation.offer(toolsIn(request));
  if (typeof prompt === "string") conversation.say("user", prompt);
  const messages = asList(prompt).map(unwrapped);
  const read = (): void => {
    for (const message of messages) readMessage(conversation, message);
  };
  const isAgents = (message: Raw) =>
    roleOf(message) === "agent" || (isItem(message) && /_call$/.test(`${message.type}`));
  if (messages.some(isAgents)) conversation.retell(read);
  else read();
}

/**
 * The keys that link a request to the reply before it: the first user message plus the last reply. The second key omits
 * the user message, to match a reply that was logged without its request.
 */
function linksTo(turns: readonly Turn[]): string[] {
  const last = turns.findLast((turn) => turn.role === "agent");
  if (last === undefined) return [];
  const call = last.calls.at(-1);
  // Gemini's calls have no ids.
  const reply = call === undefined ? last.text : (call.id ?? `${call.name} ${asText(call.arguments)}`);
  const opening = turns[0]?.role === "user" ? turns[0].text : "";
  return [`${opening}\n${reply}`, `\n${reply}`];
}

function isLink(link: string | undefined): link is string {
  return link !== undefined;
}
