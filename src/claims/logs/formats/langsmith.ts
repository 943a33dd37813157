import { asList, asName, asRaw, asText, decoded, type Raw } from "../input/raw-json.ts";
import { metadataOf } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { type LogEntry, type LogParser, namedIn } from "./parser.ts";
import { readSpans, type Span } from "./spans.ts";

const KNOWN_TYPE = /^(?:tool|llm|chain|retriever|embedding|prompt|parser)$/;

/** LangSmith's runs, which are spans. The SDK posts each as it starts and patches it as it ends. */
export const langsmith: LogParser = {
  recognise({ record }) {
    if (record.dotted_order === undefined && record.run_type === undefined) return undefined;
    return namedIn(record, record.trace_id === undefined ? "id" : "trace_id");
  },
  read(entries) {
    const steps = new Map<unknown, LogEntry>();
    for (const entry of entries) {
      for (const step of withChildren(entry.record)) {
        const given = Object.entries(step).filter(([, value]) => value !== null);
        steps.set(step.id, { ...entry, record: { ...steps.get(step.id)?.record, ...Object.fromEntries(given) } });
      }
    }
    const root = [...steps.values()].find(({ record }) => record.parent_run_id === undefined)?.record;
    const conversation = new Conversation("langsmith", entries[0]);
    conversation.run = asName(entries[0].record.trace_id ?? entries[0].record.id);
    conversation.agent = asName(root?.name);
    conversation.metadata = metadataOf(asRaw(asRaw(root?.extra).metadata));
    return readSpans(conversation, [...steps.values()].map(spanOf));
  },
};

function withChildren(step: Raw): Raw[] {
  return [step, ...asList(step.child_runs).map(asRaw).flatMap(withChildren)];
}

function spanOf(entry: LogEntry): Span {
  const step = entry.record;
  const kind = step.run_type === "tool" ? "tool" : step.run_type === "llm" ? "model" : "other";
  const outputs = decoded(step.outputs);
  return {
    entry,
    id: asName(step.id),
    parent: asName(step.parent_run_id),
    kind,
    unknownType: KNOWN_TYPE.test(asText(step.run_type)) ? undefined : asText(step.run_type),
    name: asText(step.name),
    start: step.start_time,
    end: step.end_time,
    input: step.inputs,
    output: kind === "tool" ? (asRaw(outputs).output ?? outputs) : outputs,
    error: asName(step.error),
    model: asName(asRaw(asRaw(step.extra).metadata).ls_model_name),
    tools: asRaw(asRaw(step.extra).invocation_params).tools,
  };
}
