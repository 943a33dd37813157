import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin } from "../../sandbox/index.ts";
import type { Result } from "../result.ts";
import type { Confinement } from "./confine.ts";

const LARGEST_FILE = 2 ** 20;
const MAX_FILES = 20;
// As a stack trace names them: `file:///app/db.js:3:9`, or `File "/app/db.py", line 3`.
const TRACED_FILE = /(?:file:\/\/|[\s("])(\/[^\s:"()]+)(?=:\d|", line)/g;
const ASKS_FOR_A_KEY = /api.?key|not logged in|\/login|unauthori[sz]ed|authenticat/i;
const MODELS_KEY = /_API_KEY$|^(?:ANTHROPIC|CLAUDE|OPENAI|GEMINI)_\w*TOKEN$/;

/**
 * A warning for each variable that was kept from an agent which then failed, where what it printed names the variable.
 * If it changed nothing, so may its command, its script or a file in its stack trace: most programs that miss a
 * variable only say that something is undefined.
 */
export function missedVariables(
  { withheld = [], workspace, machine }: Confinement,
  command: readonly string[],
  printed: string,
  { verdict, claim, changes }: Result,
): string[] {
  if (withheld.length === 0 || (verdict === "done" && claim === "done")) return [];
  const traced = [...printed.matchAll(TRACED_FILE)].flatMap(([, path = ""]) => (isWithin(path, workspace) ? path : []));
  const files = [...new Set([...command, ...traced])].slice(0, MAX_FILES).map((file) => resolve(workspace, file));
  const code = changes.length > 0 ? [] : [...command, ...files.map(textOfFile)];
  const words = new Set([printed, ...code].flatMap((text) => text.match(/\w+/g) ?? []));
  const missed = withheld.filter((name) => words.has(name));
  const grant = (names: readonly string[]): string => `sandbox: { agent: { env: [${names.join(", ")}] } }`;
  if (machine === undefined) {
    return missed.map(
      (name) =>
        `The agent seems to need ${name}, which donewhen kept from it. Give the agent a credential of its own under another name, or pass this one on in the contract: ${grant([name])}`,
    );
  }
  // The agents of model vendors ask for a login, and name no variable.
  const guessed = ASKS_FOR_A_KEY.test(printed) ? withheld.filter((name) => MODELS_KEY.test(name)) : [];
  const names = missed.length > 0 ? missed : guessed;
  if (names.length === 0) return [];
  const advice = `Pass it with --agent-env ${names[0]}, or in the contract: ${grant(names.slice(0, 1))}`;
  return [`The agent seems to need ${names.join(" or ")}, and a machine gets none of your variables. ${advice}`];
}

function textOfFile(file: string): string {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(file, "utf8") : "";
  } catch {
    // Most words of a command are no file.
    return "";
  }
}
