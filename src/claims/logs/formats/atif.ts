import { basename, dirname, join } from "node:path";
import { asList, asName, asRaw, asText, decoded, type Raw } from "../input/raw-json.ts";
import { metadataOf } from "./chat.ts";
import { Conversation, FINISHED, UNSTATED } from "./conversation.ts";
import { type LogEntry, type LogParser, WHOLE } from "./parser.ts";
import { readContent } from "./parts.ts";
import { resultText } from "./tool-calls.ts";

const CONTINUATION = /[.-]cont-(\d+)/;

/** Harbor's Agent Trajectory Interchange Format. A long run goes on in further files of the same folder. */
export const atif: LogParser = {
  recognise(entry) {
    const { schema_version, session_id, agent, continued_trajectory_ref } = entry.record;
    if (typeof schema_version !== "string" || !schema_version.startsWith("ATIF")) return undefined;
    const next = asName(continued_trajectory_ref);
    if (next === undefined && segmentOf(entry) === 0) return WHOLE;
    const id = `${asText(asRaw(agent).name)} ${asText(session_id).replace(CONTINUATION, "")}`;
    return { kind: "folder", id, continuedIn: next === undefined ? [] : placesOf(basename(next), entry.file) };
  },
  read(entries) {
    const segments = entries.toSorted((a, b) => segmentOf(a) - segmentOf(b));
    const [first = entries[0]] = segments;
    const conversation = new Conversation("atif", first);
    conversation.run = asName(first.record.trajectory_id ?? first.record.session_id);
    conversation.agent = asName(asRaw(first.record.agent).name);
    conversation.model = asName(asRaw(first.record.agent).model_name);
    conversation.metadata = metadataOf(asRaw(first.record.extra));
    for (const segment of segments) {
      conversation.entry = segment;
      readSteps(conversation, segment.record);
    }
    if (segmentOf(first) > 0) conversation.leaveUnread("the file in which this run starts", first);
    const missing = asName(segments.at(-1)?.record.continued_trajectory_ref);
    if (missing !== undefined)
      conversation.ending = { kind: "cut_short", reason: `it goes on in ${missing}, which is missing` };
    return conversation.finish();
  },
};

function segmentOf({ record, file }: LogEntry): number {
  const index = asName(asRaw(asRaw(record.agent).extra).continuation_index) ?? CONTINUATION.exec(basename(file))?.[1];
  if (index !== undefined) return Number(index);
  if (!asList(record.steps).some((step) => asRaw(step).is_copied_context === true)) return 0;
  return record.continued_trajectory_ref ? 1 : 2;
}

/** Where the continuation `name` should be. Files gathered into one folder often share a prefix, which it gets too. */
function placesOf(name: string, from: string): string[] {
  const prefix = basename(from).slice(0, Math.max(0, basename(from).lastIndexOf(name.split(".")[0] ?? "")));
  return [join(dirname(from), prefix + name)];
}

/** Reads a trajectory, with each subagent's where a step refers to it. Any others come before the last step. */
function readSteps(conversation: Conversation, trajectory: Raw): void {
  conversation.offer(asRaw(trajectory.agent).tool_definitions);
  const embedded = asList(trajectory.subagent_trajectories).map(asRaw);
  const waiting = new Set(embedded);
  const readSubagent = (subagent: Raw): void => {
    if (waiting.delete(subagent)) conversation.aside(() => readSteps(conversation, subagent));
  };
  const steps = asList(trajectory.steps)
    .map(asRaw)
    .filter((step) => step.is_copied_context !== true);
  for (const step of steps) {
    if (step === steps.at(-1)) embedded.forEach(readSubagent);
    readStep(conversation, step);
    const results = asList(asRaw(step.observation).results).map(asRaw);
    for (const { trajectory_id } of results.flatMap((result) => asList(result.subagent_trajectory_ref)).map(asRaw)) {
      const subagent = embedded.find((one) => one.trajectory_id === trajectory_id);
      if (subagent !== undefined) readSubagent(subagent);
      // The subagents of a system step only summarise the context.
      else if (step.source !== "system") conversation.leaveUnread("a subagent's trajectory in another file");
    }
  }
}

function readStep(conversation: Conversation, step: Raw): void {
  conversation.clock(step.timestamp);
  if (step.source === "user") {
    readContent(conversation, "user", step.message);
    return;
  }
  if (step.source === "system") return;
  if (step.source !== "agent") {
    conversation.passOver("a step", asText(step.source), step);
    return;
  }
  conversation.model ??= asName(step.model_name);
  readContent(conversation, "agent", step.message);
  // Some agents answer in JSON, and say in it whether they are through.
  const isComplete = asRaw(decoded(step.message)).task_complete;
  conversation.ending = isComplete === false ? { kind: "cut_short" } : isComplete === true ? FINISHED : UNSTATED;
  for (const call of asList(step.tool_calls).map(asRaw)) {
    conversation.call(asName(call.tool_call_id), asText(call.function_name), call.arguments, call);
  }
  for (const result of asList(asRaw(step.observation).results).map(asRaw)) {
    conversation.answer(asName(result.source_call_id), resultText(result.content));
  }
}
