import { fileURLToPath } from "node:url";
import { generateText, stepCountIs } from "ai";
import { shopTools } from "./shop.mjs";

export const POLICY = fileURLToPath(new URL("support.done.yaml", import.meta.url));

const INSTRUCTIONS = `You are the support agent of a shop. Look the account up before you answer about it.
An order may be refunded, up to what was paid, or replaced, but never both.
After a refund, lower the balance by it, and email the customer the amount and the order's number.
A ticket stays on hold while the carrier has an open exception.`;

const GREETING = "Hello! How can I help?";
const HANDOVER = "I am passing this to a colleague, who will write to you.";
const DRAFTS = 2;

/** One conversation, from the seal to the check. `say` sends a message, and gives the customer's next one or null. */
export async function serve(donewhen, { model, shop, account, say, onStop }) {
  const run = await donewhen.seal(POLICY, { workspace: shop, params: { account } });
  return donewhen.check(run.id, await talk(donewhen, run, { model, say, onStop }));
}

/** Talks until the customer has finished, or until a reply cannot be sent. */
export async function talk(donewhen, run, { model, say, onStop }) {
  const messages = [{ role: "assistant", content: GREETING }];
  let heard = await say(GREETING);
  while (heard !== null) {
    messages.push({ role: "user", content: heard });
    const reply = await checkedReply(donewhen, run, { model, messages, onStop });
    if (reply === undefined) {
      messages.push({ role: "assistant", content: HANDOVER });
      await say(HANDOVER);
      return { claim: "gave_up", messages };
    }
    heard = await say(reply);
  }
  return { claim: "done", messages };
}

/** Lets the model work, and gives its reply only once a turn has passed it. */
async function checkedReply(donewhen, run, { model, messages, onStop }) {
  for (let draft = 1; draft <= DRAFTS; draft++) {
    const { text, response } = await generateText({
      model,
      system: `${INSTRUCTIONS}\n${run.task}`,
      tools: shopTools(run.workspace),
      stopWhen: stepCountIs(10),
      messages,
    });
    messages.push(...response.messages);

    const turn = await donewhen.turn(run.id, { messages });
    if (turn.status === "pass") return text;
    onStop?.(text, turn);
    messages.push({ role: "user", content: turn.feedback });
  }
  return undefined;
}
