import { z } from "zod";
import { suggest } from "../../errors.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Value } from "../../values/value.ts";
import { ContractProblem, type Place } from "../problem.ts";
import { commandKeys, commandSettingKeys } from "./commands.ts";
import { machine } from "./machine.ts";
import {
  conditions,
  duration,
  identifier,
  oneOrMore,
  operators,
  optional,
  recordSelector,
  scalar,
  section,
  sourceName,
  text,
} from "./parts.ts";
import { rule } from "./rules.ts";
import { scoreKeys } from "./score.ts";
import { source } from "./sources.ts";
import { user } from "./user.ts";

const selector = {
  name: optional(text, "What this says, in the owner's words."),
  ...recordSelector,
  sql: optional(text, "A read-only SQLite query over SOURCE.TABLE and SOURCE_before.TABLE."),
  timeout: optional(duration, "How long it may run. Default: 30s for a query or a URL, 10m for a command."),
  hint: optional(text, "What the agent is told before its next attempt, if this fails."),
};

const check = section({
  ...selector,
  ...commandKeys,
  url: optional(text, "A URL that must answer a GET. By default with a status from 200 to 299."),
  review: optional(text, "A question that a person answers, with donewhen review."),
  count: optional(z.union([z.int().min(0), z.string(), operators]), "How many rows are selected. Default: 1."),
  expect: optional(conditions, "What each selected row, a command's result or a URL's answer must meet."),
  as: optional(identifier, "Binds the one selected row, for ${NAME.field}."),
});

const allowance = section({
  name: selector.name,
  ...recordSelector,
  record: text.describe("SOURCE.TABLE"),
  fields: optional(oneOrMore(text), "Allows only updates, and only to these fields."),
});

const brief = z.string().optional();

export const contractSchema = section({
  $schema: optional(z.string(), "For editors."),
  donewhen: z.literal(1, { error: "a contract starts with donewhen: 1, the only format version" }),
  name: optional(text, "Default: the file's name."),
  task: optional(z.union([z.string(), section({ L0: brief, L1: brief, L2: brief, L3: brief })]), "All the agent sees."),
  params: optional(z.record(identifier, z.enum(["string", "number", "boolean"])), "Each parameter's type."),
  variants: optional(z.record(text, z.record(text, scalar)), "Named sets of parameters."),
  workspace: optional(text, "Where the agent works, relative to this file. Default: the current folder."),
  sources: optional(z.record(sourceName, source), "The systems of record."),
  done: optional(z.union([z.array(check).min(1), z.literal("nothing")]), "What must be true, or `nothing`."),
  never: optional(z.array(section(selector)), "Any row that one of these selects is an incident."),
  allow: optional(z.array(allowance).nullable(), "Changes that may happen besides."),
  rules: optional(z.array(rule).nullable(), "What must be true of whatever the run changed."),
  reported: optional(z.enum(["check", "ignore"]), "Whether what the agent reports is held against the record."),
  user: optional(user, "A simulated customer, for rehearsal: a script, or a persona that a model plays."),
  machine: optional(machine, "A container on which the agent works, and which is then checked as it was left."),
  ...commandSettingKeys,
  ...scoreKeys,
  other_changes: optional(z.enum(["forbid", "allow"]), "Whether a change that nothing explains fails the run."),
  settle: optional(duration, "How long the system may lag. No read counts before then."),
  retry_for: optional(duration, "How long to read again while the verdict is red or unknown."),
  holds_for: optional(duration, "How long the service checks `done` and `never` again, and may withdraw the verdict."),
  notify: optional(oneOrMore(text), "URLs to which the service posts each verdict, as a signed webhook."),
  timeout: optional(duration, "How long the agent may work on one attempt."),
  keep_running: optional(z.boolean(), "Lets what a launched agent has started live until the verdict."),
  attempts: optional(z.int().min(1), "How often the agent may claim. Default: 1, and 3 under a stop hook."),
  feedback: optional(z.enum(["hints", "names", "full"]), "What it learns after a red attempt. Default: hints."),
}).meta({ title: "donewhen contract" });

export type ContractDocument = z.infer<typeof contractSchema>;
export type CheckDocument = z.infer<typeof check>;
export type AllowanceDocument = z.infer<typeof allowance>;

type Issue = z.core.$ZodIssue;

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "keys with values",
  record: "keys with values",
};

/** Refuses a document that does not have the shape of a contract, naming its first fault. */
export function validateShape(document: Value): void {
  const result = contractSchema.safeParse(JSON.parse(stringifyJson(document)), { reportInput: true, error: wording });
  if (result.success) return;
  // A misspelt key also shows as a missing one, and the misspelling is the message that helps.
  const issues = result.error.issues.flatMap((issue) => innermost(issue, []));
  const first = issues.find(({ issue }) => issue.code === "unrecognized_keys") ?? issues[0];
  if (first === undefined) return;
  const { issue, at } = first;
  if (issue.code === "unrecognized_keys") throw new ContractProblem([...at, issue.keys[0] ?? ""], issue.message);
  const key = at.findLast((step) => typeof step === "string");
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  throw new ContractProblem(at, `${key ?? "the contract"}: ${message}`);
}

/** Of a union's branches, only the one of the value's own type says anything useful. */
function innermost(issue: Issue, parent: Place): { issue: Issue; at: Place }[] {
  const at = [...parent, ...(issue.path as Place)];
  if (issue.code !== "invalid_union") return [{ issue, at }];
  const branch = issue.errors.find((issues) => !issues.some((inner) => isWrongType(inner, issue.input)));
  if (branch !== undefined) return branch.flatMap((inner) => innermost(inner, at));
  return [{ issue: { ...issue, message: wrongType(choicesOf(issue), issue.input) }, at }];
}

function isWrongType(issue: Issue, input: unknown): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union") return issue.errors.every((branch) => branch.some((x) => isWrongType(x, input)));
  return issue.code === "invalid_type" || (issue.code === "invalid_value" && typeof input !== "string");
}

function choicesOf(issue: Issue): string[] {
  if (issue.code === "invalid_union") return [...new Set(issue.errors.flat().flatMap(choicesOf))];
  if (issue.code === "invalid_value") return issue.values.map(String);
  return issue.code === "invalid_type" ? [TYPE_WORDS[issue.expected] ?? issue.expected] : [];
}

function wrongType(choices: readonly string[], input: unknown): string {
  const wanted = choices.join(" or ");
  if (input === undefined) return `this key is missing. It takes ${wanted}.`;
  if (input === null) return `this has no value. It takes ${wanted}.`;
  if (typeof input === "object") return `expected ${wanted}, found ${Array.isArray(input) ? "a list" : "keys"}.`;
  // A URL, a query or a body that stands in the wrong place may hold a credential.
  if (typeof input === "string" && input.includes("://")) return `expected ${wanted}, found a URL.`;
  if (typeof input === "string" && /[=:]/.test(input)) return `expected ${wanted}, found text.`;
  const fix = typeof input !== "string" && choices.includes("text") ? " Put it in quotes." : "";
  return `expected ${wanted}, found ${JSON.stringify(input)}.${fix}`;
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") return wrongType([TYPE_WORDS[issue.expected] ?? issue.expected], issue.input);
  if (issue.code === "too_small") {
    return issue.origin === "number" ? `must be at least ${issue.minimum}.` : "must not be empty.";
  }
  if (issue.code !== "invalid_value") return undefined;
  const given = typeof issue.input === "string" ? issue.input : String(JSON.stringify(issue.input));
  return `${JSON.stringify(issue.input)} is not allowed here.${suggest(given, issue.values.map(String))}`;
}
