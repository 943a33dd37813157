import { z } from "zod";
import { identifier, oneOrMore, optional, recordSelector, section, text } from "./parts.ts";

const list = section({
  ...recordSelector,
  record: text.describe("SOURCE.TABLE"),
  at: optional(z.enum(["seal", "now"]), "Which state the rows are read from. Default: now."),
});

export const rule = section({
  name: optional(text, "What this says, in the owner's words."),
  each: optional(text, "SOURCE.TABLE. The rule holds for each row of it that the run changed."),
  change: optional(oneOrMore(z.enum(["created", "updated", "deleted"])), "Which of them. Default: created or updated."),
  with: optional(z.record(identifier, list), "Names for lists of rows. A where may use ${row.FIELD} and ${old.FIELD}."),
  when: optional(text, "A CEL expression: the rule applies only where this is true."),
  require: text.describe("A CEL expression that must be true."),
  due: optional(z.enum(["turn", "end"]), "With end, only the check judges it. Default: every turn too."),
  hint: optional(text, "What the agent is told, if this fails."),
});

export type RuleDocument = z.infer<typeof rule>;
