import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, mapChatMessagesToStoredMessages, ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { z } from "zod";
import { replies, SCENARIO, save, TOOLS } from "./scenario.js";

const next = replies({ name: "transfer_to_billing", input: {} }, { comesBack: false });
class Model extends BaseChatModel {
  _llmType() {
    return "mock";
  }
  bindTools = () => this;
  async _generate() {
    const { text = "", calls } = next();
    const tool_calls = calls.map(({ id, name, input }) => ({ id, name, args: input }));
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
  }
}

const tools = Object.entries(TOOLS).map(([name, { execute, needsApproval, ...rest }]) => {
  const refusal = ({ id }) => new ToolMessage({ tool_call_id: id, name, content: "Not approved.", status: "error" });
  const guarded = (input, { toolCall }) =>
    !needsApproval || interrupt(input).approved ? execute(input) : refusal(toolCall);
  return tool(guarded, { name, ...rest });
});
const transfer = tool(async () => "Billing has it.", { name: "transfer_to_billing", schema: z.object({}) });
const agent = createReactAgent({ llm: new Model({}), tools: [...tools, transfer], checkpointer: new MemorySaver() });
const config = { configurable: { thread_id: "run" } };
await agent.invoke({ messages: [{ role: "user", content: SCENARIO.ask }] }, config);
const result = await agent.invoke(new Command({ resume: { approved: false } }), config);
save("langgraph-js-result.json", result);
save("langgraph-js-stored.json", mapChatMessagesToStoredMessages(result.messages));
