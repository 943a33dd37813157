import { asList, asName, asRaw, asText, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import { metadataOf } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { type LogEntry, type LogParser, namedIn, WHOLE } from "./parser.ts";
import { readSpans, type Span } from "./spans.ts";

const OBSERVATION = /^(?:SPAN|EVENT|GENERATION|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/;

/** A trace as Langfuse's page or API gives it, or its observations one by one. */
export const langfuse: LogParser = {
  recognise({ record }) {
    if (Array.isArray(record.observations) && (isRaw(record.trace) || "timestamp" in record)) return WHOLE;
    if (typeof record.type !== "string" || !OBSERVATION.test(record.type)) return undefined;
    return namedIn(record, record.traceId === undefined ? "trace_id" : "traceId");
  },
  read(entries) {
    const { record } = entries[0];
    const conversation = new Conversation("langfuse", entries[0]);
    if (!Array.isArray(record.observations)) {
      conversation.run = asName(record.traceId ?? record.trace_id);
      return readSpans(
        conversation,
        entries.map((entry) => spanOf(entry, entry.record)),
      );
    }
    const trace = asRaw(record.trace ?? record);
    conversation.run = asName(trace.id);
    conversation.agent = asName(trace.name);
    conversation.metadata = metadataOf({
      ...asRaw(decoded(trace.metadata)),
      sessionId: trace.sessionId,
      userId: trace.userId,
    });
    const whole = { type: "SPAN", startTime: trace.timestamp, input: trace.input, output: trace.output };
    const observations = [whole, ...asList(record.observations).filter(isRaw)];
    return readSpans(
      conversation,
      observations.map((observation) => spanOf(entries[0], observation)),
    );
  },
};

function spanOf(entry: LogEntry, observation: Raw): Span {
  const { type, name, input, output } = observation;
  return {
    entry,
    id: asName(observation.id),
    parent: asName(observation.parentObservationId ?? observation.parent_observation_id),
    kind: type === "TOOL" ? "tool" : type === "GENERATION" ? "model" : "other",
    unknownType: OBSERVATION.test(asText(type)) ? undefined : asText(type),
    name: asText(name),
    start: observation.startTime ?? observation.start_time,
    end: observation.endTime ?? observation.end_time,
    input,
    output,
    error: observation.level === "ERROR" ? asText(observation.statusMessage ?? observation.status_message) : undefined,
    agent: type === "AGENT" ? asName(name) : undefined,
    model: asName(observation.model),
  };
}
