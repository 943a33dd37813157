import { compileContract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type Fields, isFields, type Value } from "../../core/values/index.ts";
import type { LoadedContract } from "../../io/load-contract.ts";

/**
 * Adds variables to a contract's `sandbox.agent.env`, for one that the owner cannot edit. They are sealed with it, so
 * their values are masked in what is kept.
 */
export function withAgentEnv(loaded: LoadedContract, names: readonly string[] = []): LoadedContract {
  if (names.length === 0) return loaded;
  for (const name of names) requireVariable(name);
  const { document, contract } = loaded;
  const sandbox = fieldsOf(document.sandbox);
  const env = Object.fromEntries([...contract.sandbox.agent.env, ...names.map((name) => [name, null])]);
  const granted = { ...document, sandbox: { ...sandbox, agent: { ...fieldsOf(sandbox.agent), env } } };
  return { ...loaded, document: granted, contract: { ...contract, sandbox: compileContract(granted).sandbox } };
}

function requireVariable(name: string): void {
  // What was given is not repeated, since it may be NAME=KEY.
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new DonewhenError("usage", "--agent-env takes only the name of a variable.");
  if (process.env[name] === undefined)
    throw new DonewhenError("usage", `--agent-env ${name}: that variable is not set.`);
}

function fieldsOf(value: Value | undefined): Fields {
  return value !== undefined && isFields(value) ? value : {};
}
