import { suggest } from "../../errors.ts";
import { compileGlob } from "../../values/pattern.ts";
import { parseDuration } from "../../values/time.ts";
import {
  type CommandCheck,
  type CommandSettings,
  type Grants,
  PYTEST_REWARD,
  type Step,
  type TestPolicy,
} from "../command.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { GrantsDocument } from "../schema/commands.ts";
import type { CheckDocument, ContractDocument } from "../schema/contract.ts";
import type { Measurement } from "../score.ts";
import type { Condition } from "../selector.ts";
import { compileConditions, listOf, usesWas } from "./conditions.ts";
import type { Scope } from "./references.ts";

const COMMAND_TIMEOUT = 600_000;
const LONGEST_NAME = 60;
const RESULT_FIELDS = ["exit", "stdout", "stderr", "json"];

const TEST_FIELDS = ["total", "passed", "failed", "errors", "skipped"].map((count) => `tests.${count}`);

type StepDocument = Pick<CheckDocument, "command" | "network" | "timeout" | "start" | "ready" | "produces" | "junit">;

export function compileCommandSettings(written: ContractDocument, scope: Scope): CommandSettings {
  const { setup, sandbox = {} } = written;
  return {
    deliver: compileGlobs(written.deliver, ["deliver"]),
    protect: compileGlobs(written.protect, ["protect"]) ?? [],
    setup:
      setup === undefined
        ? undefined
        : compileStep(typeof setup === "object" ? setup : { command: setup }, ["setup"], scope),
    mendsSetup: typeof setup === "object" && setup.mend === true,
    hidden: written.hidden,
    sandbox: { image: sandbox.image, agent: compileGrants(sandbox.agent), checks: compileGrants(sandbox.checks) },
    requiresIsolation: written.isolation === "required",
  };
}

export function compileCommandCheck(written: CheckDocument, at: Place, scope: Scope): CommandCheck {
  const step = { ...compileStep(written, at, scope), reward: compileReward(written, at) };
  const expect = compileConditions(written.expect, [...at, "expect"], scope);
  for (const condition of expect) validateExpectation(condition, step);
  const [firstLine = ""] = step.command.trim().split("\n");
  const name = written.name ?? firstLine.slice(0, LONGEST_NAME).replaceAll("${", () => "$${");
  const deliver = compileGlobs(written.deliver, [...at, "deliver"]);
  const tests = compileTestPolicy(written.tests);
  return { ...step, kind: "command", id: at.join("."), name, hint: written.hint, deliver, expect, tests, at };
}

function compileReward(written: CheckDocument, at: Place): string | undefined {
  const { reward } = written;
  if (reward === undefined) return undefined;
  const rival = (["junit", "tests"] as const).find((key) => written[key] !== undefined);
  if (rival !== undefined) throw new ContractProblem([...at, rival], `the reward decides this check. Remove ${rival}.`);
  if (reward === PYTEST_REWARD || /^(?:\/(?!\.\.?(?:\/|$))[^/]+)+\/?$/.test(reward)) return reward.replace(/\/$/, "");
  const message = "reward takes a folder by its whole path, such as /logs/verifier, or the word pytest.";
  throw new ContractProblem([...at, "reward"], message);
}

function compileTestPolicy(written: CheckDocument["tests"] = {}): TestPolicy {
  return {
    mayFail: listOf(written.may_fail),
    mayChange: listOf(written.may_change),
    allowsOldFailures: written.old_failures === "allow",
    reviewsChanges: written.changes === "review",
  };
}

/**
 * Adds the tests that `deliver` names to those that may change. `src` or `**` does not name the tests that happen to lie
 * there, so such a glob counts only for a file of that very name.
 */
export function withDeliveredTests(check: CommandCheck, deliver: readonly string[] | undefined): CommandCheck {
  const named = (check.deliver ?? deliver ?? []).filter(
    (glob) =>
      !glob.startsWith("!") &&
      /(?<![a-z])(?:tests?|specs?|node_modules|vendor|venv)(?![a-z])|(?:^|\/)Makefile$|^[^*?[{]+\.\w+$/i.test(glob),
  );
  return { ...check, tests: { ...check.tests, mayChange: [...check.tests.mayChange, ...named] } };
}

export function compileStep(written: StepDocument, at: Place, { params, hasNetwork }: Scope): Step {
  const { start, ready, junit } = written;
  if (ready !== undefined && start === undefined) {
    throw new ContractProblem([...at, "ready"], "ready waits for the server that start brings up. Add start.");
  }
  for (const key of ["command", "start", "ready"] as const) {
    const text = String(written[key] ?? "");
    const spliced = params.find((name) => text.includes(`\${${name}}`) && !new RegExp(`\\b${name}(=| in )`).test(text));
    if (spliced === undefined) continue;
    throw new ContractProblem([...at, key], `commands are not interpolated. Write "$DONEWHEN_PARAM_${spliced}".`);
  }
  const glob = listOf(written.produces).find((path) => path.includes("*"));
  if (glob !== undefined) throw new ContractProblem([...at, "produces"], `name each file, in place of "${glob}".`);
  return {
    command: String(written.command),
    network: written.network ?? hasNetwork ?? false,
    timeout: parseDuration(written.timeout ?? "") ?? COMMAND_TIMEOUT,
    server: start === undefined ? undefined : { start, ready },
    produces: listOf(written.produces).map((path) => insideWorkspace(path, [...at, "produces"])),
    junit: junit === undefined ? undefined : insideWorkspace(junit, [...at, "junit"]),
  };
}

/** The grader shares the system's `timeout` and `network`, but not its server or its files to produce. */
export function compileMeasurement(written: StepDocument & { grade?: string }, at: Place, scope: Scope): Measurement {
  const { command, grade, network, timeout, produces } = written;
  if (command !== undefined && grade !== undefined && produces === undefined) {
    throw new ContractProblem(
      [...at, "grade"],
      "the grader sees only the files that command produces. List them under produces.",
    );
  }
  return {
    system: command === undefined ? undefined : compileStep(written, at, scope),
    grade: grade === undefined ? undefined : compileStep({ command: grade, network, timeout }, at, scope),
  };
}

function validateExpectation({ field, matcher, at }: Condition, { junit, reward }: Step): void {
  if (usesWas(matcher)) throw new ContractProblem(at, "a command's result has no before, so it takes no was.");
  if (RESULT_FIELDS.includes(field) || field.startsWith("json.")) return;
  if (reward !== undefined && /^reward(?:\.|$)/.test(field)) return;
  if (!TEST_FIELDS.includes(field)) {
    const known = [...RESULT_FIELDS, ...TEST_FIELDS];
    throw new ContractProblem(at, `a command's result has no "${field}".${suggest(field, known)}`, "unknown_field");
  }
  if (junit === undefined) throw new ContractProblem(at, "tests are counted from a report. Name it with junit.");
}

function compileGlobs(written: string | string[] | undefined, at: Place): string[] | undefined {
  if (written === undefined) return undefined;
  return listOf(written).map((glob, index) => {
    const [negation, path] = glob.startsWith("!") ? ["!", glob.slice(1)] : ["", glob];
    const plain = /^\.\/?$/.test(path) ? "**" : insideWorkspace(path, [...at, index]);
    try {
      compileGlob(plain);
    } catch {
      throw new ContractProblem([...at, index], `"${glob}" is not a glob. Close each { and [.`);
    }
    return negation + plain;
  });
}

function insideWorkspace(path: string, at: Place): string {
  const steps = path.split("/").filter((step) => step !== "" && step !== ".");
  if (steps.length === 0 || steps.includes("..") || /^(?:\/|~\/|[A-Za-z]:[\\/])/.test(path)) {
    throw new ContractProblem(at, `"${path}" is not inside the workspace. Write it from there, as in out/result.csv.`);
  }
  if (/\w\\[\w*]/.test(path)) throw new ContractProblem(at, `write "${path}" with / between folders.`);
  return steps.join("/");
}

function compileGrants({ read, write, env }: GrantsDocument = {}): Grants {
  return { read: listOf(read), write: listOf(write), env: compileVariables(env) };
}

export function compileVariables(env: GrantsDocument["env"] = []): Grants["env"] {
  const variables = Array.isArray(env) ? env.map((name) => [name, null] as const) : Object.entries(env);
  return new Map(variables.map(([name, value]) => [name, value === null ? null : String(value)]));
}
