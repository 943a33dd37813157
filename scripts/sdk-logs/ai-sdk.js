import { LegacyOpenTelemetry, OpenTelemetry } from "@ai-sdk/otel";
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import * as ai7 from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as ai6 from "ai6";
import { MockLanguageModelV3 } from "ai6/test";
import { z } from "zod";
import { replies, SCENARIO, save, TOOLS } from "./scenario.js";

const exporter = new InMemorySpanExporter();
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const ASK = { role: "user", content: SCENARIO.ask };

for (const [name, ai, Model, telemetry] of [
  ["ai6", ai6, MockLanguageModelV3, { experimental_telemetry: { isEnabled: true } }],
  ["ai7", ai7, MockLanguageModelV4, { telemetry: { integrations: [new OpenTelemetry()] } }],
]) {
  const { first, second, messages } = await generate(ai, Model, telemetry);
  saveSpans(`${name}-spans.json`);
  save(`${name}-messages.json`, { id: "run", messages });
  save(`${name}-results.jsonl`, { run_id: "run", ...first }, { run_id: "run", ...second });
  save(`${name}-steps.json`, first.steps);
  save(`${name}-ui-messages.json`, await chat(ai, Model));
}
await generate(ai7, MockLanguageModelV4, { telemetry: { integrations: [new LegacyOpenTelemetry()] } });
saveSpans("ai7-legacy-spans.json");

function generate(ai, Model, telemetry) {
  const agent = agentOf(ai, Model, telemetry);
  const added = (result) => result.responseMessages ?? result.response.messages;
  exporter.reset();
  return trace.getTracer("app").startActiveSpan("request", async (span) => {
    const first = await ai.generateText({ ...agent, messages: [ASK] });
    const { approvalId } = first.content.find(({ type }) => type === "tool-approval-request");
    const refusal = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false }] };
    const messages = [ASK, ...added(first), refusal];
    const second = await ai.generateText({ ...agent, messages });
    span.end();
    return { first, second, messages: [...messages, ...added(second)] };
  });
}

async function chat(ai, Model) {
  const agent = agentOf(ai, Model, {});
  let messages = [{ id: "m1", role: "user", parts: [{ type: "text", text: SCENARIO.ask }] }];
  async function turn() {
    const result = ai.streamText({ ...agent, messages: await ai.convertToModelMessages(messages) });
    const onFinish = (event) => ({ messages } = event);
    for await (const _ of result.toUIMessageStream({ originalMessages: messages, onFinish }));
  }
  await turn();
  const waiting = messages.at(-1).parts.find(({ state }) => state === "approval-requested");
  Object.assign(waiting, { state: "approval-responded", approval: { ...waiting.approval, approved: false } });
  await turn();
  return messages;
}

function agentOf(ai, Model, telemetry) {
  const next = replies({ name: "billing", input: { task: "Refund order 7." } }, { comesBack: true });
  function reply() {
    const { text, calls } = next();
    const content = calls.map(({ id, name, input }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(input),
    }));
    const finishReason = { unified: text ? "stop" : "tool-calls" };
    return { content: text ? [{ type: "text", text }] : content, finishReason, usage, warnings: [] };
  }
  function stream() {
    const { content, finishReason } = reply();
    const chunks = content.flatMap((part) =>
      part.text ? ["start", "delta", "end"].map((at) => ({ type: `text-${at}`, id: "t", delta: part.text })) : part,
    );
    return { stream: ai.simulateReadableStream({ chunks: [...chunks, { type: "finish", finishReason, usage }] }) };
  }
  const shared = {
    model: new Model({ doGenerate: reply, doStream: stream }),
    stopWhen: ai.stepCountIs(9),
    ...telemetry,
  };
  const { refund_order, ...own } = Object.fromEntries(
    Object.entries(TOOLS).map(([name, { schema, ...tool }]) => [name, ai.tool({ ...tool, inputSchema: schema })]),
  );
  const billing = ai.tool({
    inputSchema: z.object({ task: z.string() }),
    execute: async ({ task }) => (await ai.generateText({ ...shared, tools: { refund_order }, prompt: task })).text,
  });
  return { ...shared, tools: { ...own, billing } };
}

function saveSpans(name) {
  save(name, JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans()))));
}
