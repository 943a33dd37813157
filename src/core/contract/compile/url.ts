import { suggest } from "../../errors.ts";
import { parseDuration } from "../../values/time.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { CheckDocument } from "../schema/contract.ts";
import { readsJson, type UrlCheck } from "../url.ts";
import { compileConditions, usesWas } from "./conditions.ts";
import { checkReferences, type Scope } from "./references.ts";

const URL_TIMEOUT = 30_000;
const ANSWER_FIELDS = ["status", "body", "json"];

export function compileUrlCheck(written: CheckDocument, at: Place, scope: Scope): UrlCheck {
  const { url: location = "", hint } = written;
  checkReferences(location, [...at, "url"], { params: scope.params, env: true });
  const isWhole = location.includes("${") ? /^(?:https?:\/\/|\$\{)/i.test(location) : isWebUrl(location);
  if (!isWhole)
    throw new ContractProblem([...at, "url"], "url takes a whole URL, such as http://127.0.0.1:8080/health.");
  const expect = compileConditions(written.expect, [...at, "expect"], scope);
  for (const condition of expect) {
    const { field, matcher } = condition;
    if (usesWas(matcher)) throw new ContractProblem(condition.at, "an answer has no before, so it takes no was.");
    if (ANSWER_FIELDS.includes(field) || readsJson(condition)) continue;
    const advice = suggest(field, ANSWER_FIELDS);
    throw new ContractProblem(condition.at, `an answer has no "${field}".${advice}`, "unknown_field");
  }
  const name = written.name ?? nameOf(location);
  const server = { name, kind: "http", location, settings: {}, exclude: [], at: [...at, "url"] } as const;
  const timeout = parseDuration(written.timeout ?? "") ?? URL_TIMEOUT;
  return { kind: "url", id: at.join("."), name, hint, server, expect, timeout, at };
}

export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** Without the login and the query, which may hold a credential. A variable is shown by its name. */
function nameOf(url: string): string {
  return url
    .replace(/[?#].*/s, "")
    .replace(/\/\/[^/]*@/, "//")
    .replace(/\$\{(?=\s*env\.)/g, () => "$${");
}
