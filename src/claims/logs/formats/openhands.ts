import { basename, dirname, resolve } from "node:path";
import { asName, asRaw, asText, type Raw } from "../input/raw-json.ts";
import type { Ending } from "../trajectory.ts";
import { Conversation, FINISHED, UNSTATED } from "./conversation.ts";
import { type LogParser, NEXT } from "./parser.ts";
import { readContent, wordsOf } from "./parts.ts";
import { resultText } from "./tool-calls.ts";

const EVENT_KIND = /(?:Event|Observation)$|^Condensation/;
const ONE_EVENT_FILE = /^event-\d+/;
const ENDINGS = new Map<unknown, Ending>([
  ["finished", FINISHED],
  ["error", { kind: "failed" }],
  ["stuck", { kind: "cut_short", reason: "stuck" }],
]);

/** The events of an OpenHands V1 conversation: a list, lines, or a folder with a file for each. */
export const openHands: LogParser = {
  recognise({ record, file }) {
    if (typeof record.kind !== "string" || !EVENT_KIND.test(record.kind)) return undefined;
    return ONE_EVENT_FILE.test(basename(file)) ? { kind: "folder", id: "events" } : NEXT;
  },
  read(entries) {
    const conversation = new Conversation("openhands", entries[0]);
    const callOfAction = new Map<unknown, string | undefined>();
    conversation.agent = "openhands";
    conversation.run = conversationFolder(entries[0].file);
    for (const entry of entries) {
      const { record } = entry;
      conversation.entry = entry;
      conversation.clock(record.timestamp);
      if (record.kind === "ActionEvent") callOfAction.set(record.id, asName(record.tool_call_id ?? record.id));
      readEvent(conversation, record, asName(record.tool_call_id) ?? callOfAction.get(record.action_id ?? record.id));
    }
    return conversation.finish();
  },
};

function conversationFolder(file: string): string | undefined {
  if (!/^event(?:-\d|s\.json)/.test(basename(file))) return undefined;
  const folder = dirname(resolve(file));
  return basename(basename(folder) === "events" ? dirname(folder) : folder);
}

function readEvent(conversation: Conversation, event: Raw, callId: string | undefined): void {
  switch (event.kind) {
    case "MessageEvent":
      if (event.source === "environment") break;
      readContent(conversation, event.source === "agent" ? "agent" : "user", asRaw(event.llm_message).content);
      if (event.source === "agent") conversation.ending = FINISHED;
      break;
    case "ActionEvent": {
      const { kind: _, ...action } = asRaw(event.action);
      const call = asRaw(event.tool_call);
      conversation.ending = UNSTATED;
      conversation.say("agent", wordsOf(event.thought));
      conversation.call(callId, asText(event.tool_name), asRaw(call.function ?? call).arguments ?? action);
      break;
    }
    case "ObservationEvent": {
      const observation = asRaw(event.observation);
      const exitCode = asName(observation.exit_code);
      const failed = observation.is_error === true || (exitCode === undefined ? undefined : exitCode !== "0");
      conversation.answer(callId, resultText(observation.content ?? observation.output ?? observation), failed);
      break;
    }
    case "AgentErrorEvent":
    case "UserRejectObservation":
      conversation.answer(callId, asText(event.error ?? event.rejection_reason), true);
      break;
    case "ConversationErrorEvent":
      conversation.ending = { kind: "failed", reason: asName(event.code ?? event.detail) };
      break;
    case "ConversationStateUpdateEvent":
      if (event.key === "execution_status") conversation.ending = ENDINGS.get(event.value) ?? conversation.ending;
      break;
    case "SystemPromptEvent":
      conversation.offer(event.tools);
      break;
    default:
      conversation.passOver("an event", asText(event.kind), event);
  }
}
