import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import { metadataOf } from "./chat.ts";
import { Conversation, FINISHED } from "./conversation.ts";
import { readMessage } from "./messages.ts";
import { type LogParser, WHOLE } from "./parser.ts";
import { resultText } from "./tool-calls.ts";

const KNOWN_EVENT =
  /^(?:tool|model|span_\w+|sample_\w+|score\w*|step|subtask|state|store|approval|review|sentinel|sandbox|input|info|logger|interrupt|checkpoint|branch|anchor|swarm|communication)$/;
const ATTACHMENT = /"attachment:\/\/(\w+)"/g;

/** A sample of an Inspect log. Its messages are the conversation, and its events also hold the calls of subagents. */
export const inspect: LogParser = {
  recognise: ({ record }) =>
    record.epoch !== undefined && record.target !== undefined && Array.isArray(record.messages) ? WHOLE : undefined,
  read([entry]) {
    const sample = entry.record;
    const conversation = new Conversation("inspect", entry);
    conversation.run = `${asText(sample.id)}/${asText(sample.epoch)}`;
    conversation.model = asName(asRaw(sample.output).model);
    conversation.metadata = metadataOf({ metadata: sample.metadata, id: sample.id, epoch: sample.epoch });
    conversation.clock(sample.started_at);
    const events = solverEvents(sample);
    readConversation(conversation, sample, events);
    for (const event of events) {
      if (event.event === "model") conversation.offer(withAttachments(event.tools, sample));
      else if (!KNOWN_EVENT.test(asText(event.event))) conversation.passOver("an event", asText(event.event), event);
    }
    conversation.clock(sample.completed_at);
    if (isRaw(sample.error)) conversation.ending = { kind: "failed", reason: asName(sample.error.message) };
    if (isRaw(sample.limit))
      conversation.ending = { kind: "cut_short", reason: `the ${asText(sample.limit.type)} budget` };
    return conversation.finish();
  },
};

/** What a scorer calls is not the agent's doing. */
function solverEvents(sample: Raw): Raw[] {
  const events = asList(sample.events).map(asRaw);
  const scoring = events.findIndex(({ event, type }) => event === "span_begin" && type === "scorers");
  return scoring === -1 ? events : events.slice(0, scoring);
}

/** Reads the messages, and puts each call that only the events hold before the next message that calls or closes. */
function readConversation(conversation: Conversation, sample: Raw, events: readonly Raw[]): void {
  const messages = asList(sample.messages).map(asRaw);
  const inMessages = new Set(messages.flatMap(callIdsOf));
  const waiting = events.filter(({ event }) => event === "tool");
  const known = new Set([...inMessages, ...waiting.map(({ id }) => id)]);
  let hasSubmitted = false;
  for (const message of messages) {
    const ids = callIdsOf(message);
    const upTo = message === messages.at(-1) ? waiting.length : waiting.findIndex(({ id }) => ids.includes(id)) + 1;
    for (const event of waiting.splice(0, upTo)) {
      conversation.clock(event.timestamp);
      // The answer that an agent submits is moved into its last message.
      if (event.function === "submit") hasSubmitted = true;
      else if (!inMessages.has(event.id)) readToolEvent(conversation, asRaw(withAttachments(event, sample)));
    }
    readMessage(conversation, message);
  }
  const last = asRaw(asList(asRaw(sample.output).choices)[0]);
  if (hasSubmitted) conversation.ending = FINISHED;
  else conversation.endWith(last.stop_reason);
  const asked = events.flatMap(({ output }) => callIdsOf(asRaw(asRaw(asList(asRaw(output).choices)[0]).message)));
  if (asked.some((id) => !known.has(id))) conversation.leaveUnread("a call that only a model's reply shows");
}

function callIdsOf(message: Raw): unknown[] {
  return asList(message.tool_calls).map((call) => asRaw(call).id);
}

function readToolEvent(conversation: Conversation, event: Raw): void {
  const error = asName(asRaw(event.error).message);
  conversation.call(asName(event.id), asText(event.function), event.arguments);
  conversation.answer(asName(event.id), error ?? resultText(event.result), isRaw(event.error) || undefined);
}

/** Events keep their long texts apart, under a hash. */
function withAttachments(value: unknown, { attachments }: Raw): unknown {
  return decoded(asText(value).replace(ATTACHMENT, (whole, hash) => JSON.stringify(asRaw(attachments)[hash]) ?? whole));
}
