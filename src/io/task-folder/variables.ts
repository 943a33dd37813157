import { ownersVariable } from "../../core/contract/index.ts";
import { taskFault } from "./settings.ts";
import type { Locate, Variables } from "./task.ts";

// Harbor fills in a variable only where it is the whole value.
const VARIABLE = /^\$\{([^}:]+)(?::-(.*))?\}$/;

/** Variables as a contract gives them. One that is taken from the owner stays a name, so that no seal holds its value. */
export function namedVariables(written: Variables, locate: Locate): Record<string, string> {
  return substitute(written, locate, (name) => `\${env.${name}}`);
}

export function filledVariables(written: Variables, locate: Locate): Record<string, string> {
  return substitute(written, locate, (_, value) => value);
}

/** The names of the owner's variables that `namedVariables` has taken. */
export function ownersVariables(lists: readonly Variables[]): string[] {
  const grants = lists.flatMap((variables) => Object.entries(variables));
  return [...new Set(grants.flatMap(([name, written]) => ownersVariable(name, written) ?? []))];
}

function substitute(
  written: Variables,
  locate: Locate,
  take: (name: string, value: string) => string,
): Record<string, string> {
  const entries = Object.entries(written).map(([key, text]) => {
    const [, name, fallback] = VARIABLE.exec(text) ?? [];
    if (name === undefined) return [key, text];
    const value = process.env[name];
    if (value !== undefined) return [key, take(name, value)];
    if (fallback !== undefined) return [key, fallback];
    throw taskFault(locate([key]), `the task needs the variable ${name}. Set it, and run again.`);
  });
  return Object.fromEntries(entries);
}
