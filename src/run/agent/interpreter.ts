import { DonewhenError } from "../../core/errors.ts";
import { firstLineOf } from "../../io/index.ts";
import type { Ended } from "../../sandbox/index.ts";

/** Where an agent is about to start. */
interface AgentsPlace {
  /** Runs a command there, with the agent's PATH. */
  run(command: readonly string[]): Promise<Ended>;
  /** Follows the name of a program that is missing there. */
  readonly lack: string;
}

// The program of a #! line, or the one that its env is to look for. To Linux a carriage return is part of the name.
const NAMED_PROGRAM = /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?(?=\w[\w.-]*(?:\s|$)))?([^ \t]+)/;
const NOT_FOUND = 127;

/** A script whose interpreter is missing would end at once, and count as an agent that crashed. */
export async function requireInterpreter(script: string, { run, lack }: AgentsPlace): Promise<void> {
  const refusal = (why: string) => new DonewhenError("agent_not_found", `Cannot start the agent ${script}: ${why}.`);
  // A program may be executable and not readable.
  const line = await firstLineOf(script).catch(() => "");
  // Behind the mark the #! line is not seen, and the script is given to a shell.
  if (/^\uFEFF#!(?!.*sh\b)/.test(line)) throw refusal("it starts with a byte order mark. Save it without");
  const interpreter = NAMED_PROGRAM.exec(line)?.[1];
  if (interpreter === undefined || interpreter === "/bin/sh") return;
  const ended = await run(["/bin/sh", "-c", `command -v -- "$0" || exit ${NOT_FOUND}`, interpreter]);
  if (ended.how !== "exited" || ended.code !== NOT_FOUND) return;
  throw refusal(
    interpreter.endsWith("\r")
      ? "its lines end in CRLF. Save it with LF"
      : `its first line names ${interpreter}, ${lack}`,
  );
}
