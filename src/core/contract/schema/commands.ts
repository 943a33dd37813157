import { z } from "zod";
import { duration, identifier, oneOrMore, optional, scalar, section, text } from "./parts.ts";

// YAML reads the shell's `true` and `false` as booleans.
export const shellCommand = z.union([text, z.boolean()]);

const deliver = optional(oneOrMore(text), "Globs for the agent's files that count. The rest is as it was sealed.");

export const stepKeys = {
  network: optional(z.boolean(), "Lets the command use the network."),
  start: optional(text, "A command that brings up a server first."),
  ready: optional(text, "A command that succeeds, or a URL that answers, once that server is up."),
  produces: optional(oneOrMore(text), "Files that are deleted first, and must exist afterwards."),
};

const tests = section({
  may_fail: optional(oneOrMore(text), "Globs for tests, or their files, that may fail."),
  may_change: optional(oneOrMore(text), "Globs for tests, or files, that may be edited, skipped or removed."),
  old_failures: optional(z.enum(["fail", "allow"]), "Whether a test that failed at the seal may go on failing."),
  changes: optional(z.enum(["fail", "review"]), "What a dropped or changed test gives. Default: fail."),
});

export const commandKeys = {
  command: optional(shellCommand, "Runs in a sandbox, on a throw-away copy of the workspace."),
  ...stepKeys,
  junit: optional(text, "The JUnit report that the command writes. Zero tests never pass."),
  reward: optional(text, "The folder for its reward.txt or reward.json, or `pytest`. A reward of 1 passes."),
  tests: optional(tests, "What may become of the command's tests. By default each must still run, and pass unedited."),
  deliver,
};

const setup = section({
  command: shellCommand,
  network: stepKeys.network,
  timeout: optional(duration, "Default: 10m."),
  mend: optional(z.boolean(), "It fails at first, and mending that is the task."),
});

export const variables = z.union([z.array(identifier), z.record(identifier, scalar.nullable())]);

const grants = section({
  read: optional(oneOrMore(text), "More paths to read."),
  write: optional(oneOrMore(text), "More paths to read and write."),
  env: optional(variables, "Variables to pass or set."),
});

const sandbox = section({
  image: optional(text, "A container image for the checks, run by Podman or Docker."),
  agent: optional(grants, "What the agent gets besides the defaults."),
  checks: optional(grants, "What commands get besides the defaults."),
});

export const commandSettingKeys = {
  hidden: optional(text, "A folder that only checks see, at $DONEWHEN_HIDDEN. Relative to this file."),
  deliver,
  protect: optional(oneOrMore(text), "Globs for workspace files that must never be created, changed or deleted."),
  setup: optional(z.union([shellCommand, setup]), "Runs before the commands, which get the files that it makes."),
  sandbox: optional(sandbox, "Where the agent and the commands run."),
  isolation: optional(z.enum(["required", "preferred"]), "Whether to refuse to run without a sandbox."),
};

export type GrantsDocument = z.infer<typeof grants>;
