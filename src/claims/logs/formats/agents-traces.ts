import { asName, asRaw, asText, isRaw } from "../input/raw-json.ts";
import { metadataOf } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { type LogEntry, type LogParser, namedIn } from "./parser.ts";
import { readSpans, type Span } from "./spans.ts";

const KINDS = new Map<unknown, Span["kind"]>([
  ["function", "tool"],
  ["generation", "model"],
  ["response", "model"],
]);
const OTHER_TYPE = /^(?:agent|task|turn|handoff|custom|guardrail|mcp_tools|speech\w*|transcription)$/;

/** The traces of the OpenAI Agents SDK, as a processor of one's own saves them. */
export const agentsTraces: LogParser = {
  recognise({ record }) {
    if (record.object === "trace.span") return namedIn(record, "trace_id");
    return record.object === "trace" ? namedIn({ trace_id: record.id }, "trace_id") : undefined;
  },
  read(entries) {
    const conversation = new Conversation("openai-agents", entries[0]);
    const { record } = entries[0];
    conversation.run = asName(record.trace_id ?? record.id);
    const trace = entries.find((entry) => entry.record.object === "trace")?.record;
    conversation.metadata = metadataOf({ metadata: trace?.metadata, group_id: trace?.group_id });
    return readSpans(conversation, entries.filter((entry) => entry.record.object !== "trace").map(spanOf));
  },
};

function spanOf(entry: LogEntry): Span {
  const { id, parent_id, started_at, ended_at, span_data, error } = entry.record;
  const data = asRaw(span_data);
  const type = asText(data.type);
  return {
    entry,
    id: asName(id),
    parent: asName(parent_id),
    kind: KINDS.get(type) ?? "other",
    unknownType: KINDS.has(type) || OTHER_TYPE.test(type) ? undefined : type,
    name: asText(data.name),
    start: started_at,
    end: ended_at,
    input: data.input ?? data._input,
    output: data.output ?? data._response ?? data.response,
    error: isRaw(error) ? asText(error.message) : undefined,
    agent: type === "agent" ? asName(data.name) : undefined,
    model: asName(data.model),
  };
}
