import { parseDuration } from "../../values/time.ts";
import type { Fields, Value } from "../../values/value.ts";
import { OUTPUTS } from "../command.ts";
import { type Contract, isRowCheck, type Prohibition } from "../contract.ts";
import { validateLookups } from "../lookups.ts";
import { checkVariants } from "../params.ts";
import { ContractProblem } from "../problem.ts";
import type { ContractDocument } from "../schema/contract.ts";
import {
  ANY_OUTPUTS,
  boundNames,
  compileAllowance,
  compileChecks,
  compileOutputs,
  compileProhibition,
} from "./checks.ts";
import { compileCommandSettings, withDeliveredTests } from "./commands.ts";
import { listOf } from "./conditions.ts";
import { compileMachine } from "./machine.ts";
import { checkReferences, RESERVED_NAMES } from "./references.ts";
import { compileRule } from "./rules.ts";
import { compileScore } from "./score.ts";
import { compileSource } from "./sources.ts";
import { isWebUrl } from "./url.ts";
import { compileUser } from "./user.ts";

/**
 * Turns a document of the right shape into a contract, and refuses one that makes no sense.
 * It needs neither the YAML parser nor the schema, so a check of a sealed contract loads neither.
 */
export function compileContract(document: Fields): Contract {
  // The schema was checked on a copy with floats. Here its numbers are Decimals.
  const written = document as unknown as ContractDocument;
  const params = Object.keys(written.params ?? {});
  const reserved = params.find((name) => RESERVED_NAMES.includes(name));
  if (reserved !== undefined) throw new ContractProblem(["params", reserved], `the name "${reserved}" is taken.`);
  checkReferences(written.task as Value, ["task"], { params });

  const sources = Object.entries(written.sources ?? {}).map(([name, spec]) => compileSource(name, spec, { params }));
  const isPolicy = written.done === undefined && written.score === undefined;
  if (isPolicy && [written.rules, written.never, written.allow].every((list) => !list?.length)) {
    const advice = "It takes a list or nothing. A policy has rules, never or allow in its place.";
    throw new ContractProblem(["done"], `done: this key is missing. ${advice}`);
  }
  const checks = Array.isArray(written.done) ? written.done : [];
  const hasOutputs =
    [...checks, written.score].some((step) => step?.produces) && !sources.some(({ name }) => name === OUTPUTS);
  const machine = compileMachine(written);
  const scope = {
    params,
    hasNetwork: machine?.network.checks,
    sources: hasOutputs ? [...sources, ANY_OUTPUTS] : sources,
    rows: boundNames(checks, params),
  };
  const score = compileScore(written, scope);
  const settings = compileCommandSettings(written, scope);
  const done = [
    ...compileChecks(checks, scope).map((check) =>
      check.kind === "command" ? withDeliveredTests(check, settings.deliver) : check,
    ),
    ...(score === undefined ? [] : [score]),
  ];
  const never = distinctlyNamed(
    (written.never ?? []).map((entry, index) => compileProhibition(entry, ["never", index], scope)),
  );
  const contract: Contract = {
    name: written.name ?? "contract",
    task: written.task ?? "",
    params: new Map(Object.entries(written.params ?? {})),
    variants: new Map(Object.entries((written.variants ?? {}) as Record<string, Fields>)),
    workspace: written.workspace,
    machine,
    sources,
    outputs: hasOutputs
      ? compileOutputs(done, [...done.filter(isRowCheck), ...never, ...(score?.query ? [score.query] : [])])
      : undefined,
    done,
    isPolicy,
    rules: (written.rules ?? []).map((rule, index) => compileRule(rule, ["rules", index], scope)),
    checksReported: written.reported !== "ignore",
    user: written.user && compileUser(written.user, { params }),
    never,
    allow: (written.allow ?? []).map((entry, index) => compileAllowance(entry, ["allow", index], scope)),
    otherChanges: written.other_changes ?? "forbid",
    settle: parseDuration(written.settle ?? "") ?? 0,
    retryFor: parseDuration(written.retry_for ?? "") ?? 0,
    holdsFor: parseDuration(written.holds_for ?? "") ?? 0,
    notify: compileNotify(written.notify),
    timeout: parseDuration(written.timeout ?? ""),
    keepsRunning: written.keep_running === true,
    attempts: written.attempts === undefined ? undefined : Number(written.attempts),
    feedback: written.feedback ?? "hints",
    ...settings,
  };
  checkVariants(contract);
  validateMeaning(contract);
  validateLookups(contract);
  return contract;
}

/** Numbers repeated names, because an incident is carried from one check to the next by its name. */
function distinctlyNamed(entries: readonly Prohibition[]): Prohibition[] {
  return entries.map((entry, index) =>
    entries.findIndex(({ name }) => name === entry.name) < index
      ? { ...entry, name: `${entry.name} (${index + 1})` }
      : entry,
  );
}

function validateMeaning({ done, isPolicy, rules, never, sources, otherChanges }: Contract): void {
  if (done.length === 0 && sources.length === 0) {
    throw new ContractProblem(["done"], "done: nothing needs a source to watch. Add one under sources.");
  }
  if (done.length === 0 && otherChanges === "allow" && never.length + rules.length === 0) {
    const lack = isPolicy ? "no rules and no never" : "done: nothing";
    throw new ContractProblem(["other_changes"], `with ${lack}, this would pass every run. Remove it.`);
  }
  const reviews = done.filter(({ kind }) => kind === "review");
  const twin = reviews.find(({ name }, index) => reviews.findIndex((other) => other.name === name) < index);
  if (twin !== undefined) throw new ContractProblem(twin.at, "a review is answered by its name. Give each its own.");
  const schemas = sources.flatMap(({ name }) => [name.toLowerCase(), `${name.toLowerCase()}_before`]);
  const clash = sources.find(({ name }) => schemas.filter((schema) => schema === name.toLowerCase()).length > 1);
  if (clash !== undefined) {
    throw new ContractProblem(clash.at, `queries could not tell "${clash.name}" from another source. Rename it.`);
  }
}

function compileNotify(written: string | string[] | undefined): readonly string[] {
  const urls = listOf(written);
  for (const [index, url] of urls.entries()) {
    if (url.includes("${"))
      throw new ContractProblem(["notify", index], "notify takes no references. Write the URL out.");
    if (!isWebUrl(url)) {
      throw new ContractProblem(["notify", index], "notify takes URLs such as https://example.com/hook.");
    }
  }
  return urls;
}
