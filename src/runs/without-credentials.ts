import type { Contract } from "../contract/contract.ts";
import { environment } from "../sources/environment.ts";
import { decoded, namesCredential, Secrets } from "../sources/secrets.ts";
import { variablesOf } from "../sources/variables.ts";
import { isFields, mapFields, type Value } from "../values/value.ts";
import { OWNERS_VARIABLES } from "./agent/source-credentials.ts";

const URL_PASSWORD = /:\/\/[^:/\s]*:(\S+)@/;
// Anything shorter, such as "1" or "true", would garble text that a check may compare.
const SHORTEST = 6;

/**
 * Masks known credentials in what an agent said or a command printed, before it is judged and kept for ever. These are
 * the values of variables whose names say so, and the passwords in URLs, among the variables that the contract names.
 */
export function withoutCredentials<Data>({ sources, sandbox }: Contract, data: Data): Data {
  const own = environment();
  const named = [...OWNERS_VARIABLES, "PGPASSWORD", "MYSQL_PWD", ...sources.flatMap(variablesOf)];
  const granted = [...sandbox.agent.env, ...sandbox.checks.env];
  const secrets = new Secrets();
  for (const [name, written] of [...named.map((name) => [name, null] as const), ...granted]) {
    const value = written ?? own[name] ?? "";
    const password = URL_PASSWORD.exec(value)?.[1] ?? "";
    const isSecret = namesCredential(name) || /_(?:KEY|PAT)$/i.test(name);
    for (const secret of [isSecret ? value : "", password, decoded(password)]) {
      if (secret.length >= SHORTEST) secrets.add(secret);
    }
  }
  return scrubbed(data as Value, secrets) as Data;
}

/** Names are left alone: here they are donewhen's own. */
function scrubbed(value: Value, secrets: Secrets): Value {
  if (typeof value === "string") return secrets.scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubbed(item, secrets));
  return isFields(value) ? mapFields(value, (field) => scrubbed(field, secrets)) : value;
}
