import { MockLanguageModelV3 } from "ai/test";
import { CONVERSATIONS } from "./conversations.mjs";

/** A scripted model, which knows a conversation by the customer's first message. Put a real one in its place. */
export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const opening = prompt.find(({ role }) => role === "user").content[0].text;
    const steps = CONVERSATIONS.find(({ customer }) => customer[0] === opening)?.model;
    if (steps === undefined) throw new Error(`The scripted model has no answer to "${opening}". Use a real one.`);
    // The greeting is no step. A model that has run out of steps stands by its last reply.
    const taken = prompt.filter(({ role }) => role === "assistant").length - 1;
    const step = steps[taken] ?? steps.at(-1);
    const isReply = typeof step === "string";
    return {
      content: isReply
        ? [{ type: "text", text: step }]
        : step.map((call, index) => toolCall(call, `${taken}-${index}`)),
      finishReason: { unified: isReply ? "stop" : "tool-calls" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

function toolCall([toolName, input], id) {
  return { type: "tool-call", toolCallId: `call-${id}`, toolName, input: JSON.stringify(input) };
}
