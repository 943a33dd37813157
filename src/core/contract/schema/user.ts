import { z } from "zod";
import { duration, optional, section, text } from "./parts.ts";

const model = section({
  name: text.describe("The model's name at that endpoint."),
  url: text.describe("An OpenAI-compatible endpoint. The key is $DONEWHEN_MODEL_KEY."),
  timeout: optional(duration, "How long one reply may take, with its retries. Default: 50s."),
});

export const user = section({
  says: optional(z.array(text).min(1), "The customer's messages, one for each that the agent sends."),
  persona: optional(text, "Who the customer is and what they want, for the model that plays them."),
  model: optional(model, "The model that plays the persona."),
  max_turns: optional(z.int().min(1), "How many messages the model sends at most. Default: 20."),
  may_leave: optional(z.boolean(), "Whether the agent may leave before the customer has finished. Default: false."),
});

export type UserDocument = z.infer<typeof user>;
