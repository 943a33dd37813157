import { Agent, OpenAIChatCompletionsModel, run, setTraceProcessors, tool, withTrace } from "@openai/agents";
import OpenAI from "openai";
import { replies, SCENARIO, save, TOOLS } from "./scenario.js";

// This replaces the processor that uploads traces.
const spans = [];
const keep = async (item) => spans.push(item.toJSON());
const pass = async () => {};
setTraceProcessors([
  { onTraceStart: keep, onTraceEnd: pass, onSpanStart: pass, onSpanEnd: keep, shutdown: pass, forceFlush: pass },
]);

const next = replies({ name: "transfer_to_billing", input: {} }, { comesBack: false });
async function fetch() {
  const { text = null, calls } = next();
  const tool_calls = calls.map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text, ...(text ? {} : { tool_calls }) };
  const choices = [{ index: 0, message, finish_reason: text ? "stop" : "tool_calls" }];
  return Response.json({ id: "reply", object: "chat.completion", model: "mock", choices });
}
const model = new OpenAIChatCompletionsModel(
  new OpenAI({ apiKey: "none", baseURL: "http://127.0.0.1", fetch }),
  "mock",
);
const [update, remove, refund] = Object.entries(TOOLS).map(([name, { schema, ...rest }]) =>
  tool({ name, parameters: schema, ...rest }),
);
const billing = new Agent({ name: "billing", model, tools: [refund] });
const desk = new Agent({ name: "desk", model, tools: [update, remove], handoffs: [billing] });

const result = await withTrace("desk", async () => {
  const { state, interruptions } = await run(desk, SCENARIO.ask);
  state.reject(interruptions[0]);
  return run(desk, state);
});
save("agents-js-history.json", result.history);
save("agents-js-items.json", result.newItems);
save("agents-js-state.json", result.state);
save("agents-js-trace.jsonl", ...spans);
