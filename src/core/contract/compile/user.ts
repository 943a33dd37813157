import { parseDuration } from "../../values/time.ts";
import { ContractProblem } from "../problem.ts";
import type { UserDocument } from "../schema/user.ts";
import type { PlayedUser, User } from "../user.ts";
import { checkReferences, type Scope } from "./references.ts";

const MAX_TURNS = 20;
// MCP hosts commonly give up on a tool after a minute.
const REPLY_TIMEOUT = 50_000;

export function compileUser(written: UserDocument, scope: Scope): User {
  const { says, persona, model, max_turns: maxTurns = MAX_TURNS, may_leave: mayLeave = false } = written;
  if (says !== undefined) {
    const stray = (["persona", "model", "max_turns"] as const).find((key) => written[key] !== undefined);
    if (stray !== undefined) {
      throw new ContractProblem(["user", stray], `${stray} is for a customer that a model plays. Remove it, or says.`);
    }
    for (const [index, line] of says.entries()) checkReferences(line, ["user", "says", index], scope);
    return { kind: "script", says, mayLeave };
  }
  if (persona === undefined || model === undefined) {
    throw new ContractProblem(["user"], "user takes says: [TEXT], or both persona and model: { name, url }.");
  }
  checkReferences(persona, ["user", "persona"], scope);
  return { kind: "model", persona, model: compileModel(model, scope), maxTurns: Number(maxTurns), mayLeave };
}

function compileModel({ name, url, timeout }: NonNullable<UserDocument["model"]>, scope: Scope): PlayedUser["model"] {
  checkReferences({ name, url }, ["user", "model"], { ...scope, env: true });
  const isUrl = url.includes("${") || (/^https?:\/\/[^/@]+(?:\/|$)/i.test(url) && URL.canParse(url));
  if (!isUrl) {
    const message = "url takes an address such as http://localhost:11434/v1. A key goes in DONEWHEN_MODEL_KEY.";
    throw new ContractProblem(["user", "model", "url"], message);
  }
  return { name, url, timeout: parseDuration(timeout ?? "") ?? REPLY_TIMEOUT };
}
