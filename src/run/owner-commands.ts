import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Source } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { type Fields, textOf } from "../core/values/index.ts";
import { within } from "../io/index.ts";
import { captureSource, type RunContext, type Snapshot, sealJournal } from "../observe/index.ts";
import { endProcessTree } from "../sandbox/index.ts";
import { environment, scrubOutput, variablesOf } from "../sources/index.ts";
import { withoutOwnersKeys } from "./credentials.ts";

export interface OwnerCommand {
  /** How messages name it. */
  readonly called: string;
  readonly command: string;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** Variables whose values must not show in a message. */
  readonly secrets?: readonly string[];
  /** Whether its stdout is a log. That of an export may be the data. */
  readonly logsToStdout?: boolean;
  readonly output?: (chunk: Buffer) => void;
  readonly signal?: AbortSignal;
}

const TIMEOUT = 600_000;
const KEPT_OUTPUT = 20_000;
const LONGEST_QUOTE = 300;

/** Takes the first snapshot of a source. `sample` is how many rows of each table are to be shown. */
export async function readSource(context: RunContext, source: Source, file: string, sample = 0): Promise<Snapshot> {
  await readySource(context, source);
  return source.journal ? sealJournal(context, source, file, sample) : captureSource(context, source, file);
}

/** Throws if the source must not be read, and has an export made again where the contract says how. */
export async function readySource(context: RunContext, source: Source): Promise<void> {
  await context.guard?.(source, context);
  if (source.refresh !== undefined) await refresh(source.refresh, variablesOf(source), context);
}

async function refresh(
  command: string,
  secrets: readonly string[],
  { run, params, workspace }: RunContext,
): Promise<void> {
  const env = { ...withoutOwnersKeys(environment()), ...paramVariables(params), DONEWHEN_RUN: run };
  await runOwnerCommand({ called: "its refresh command", command, env, cwd: workspace, secrets });
}

/** Puts sources outside the workspace back. It runs in the current folder. */
export function runReset(command: string, options: Pick<OwnerCommand, "output" | "signal">): Promise<void> {
  return runOwnerCommand({ called: "The reset command", command, env: environment(), logsToStdout: true, ...options });
}

/** Runs `reset` or `refresh`, outside any sandbox. A server that it starts and leaves running is left alone. */
export async function runOwnerCommand(given: OwnerCommand): Promise<void> {
  const { called, command, env, cwd, secrets = [], logsToStdout, output, signal } = given;
  // With a signal to end it by, it gets a process group of its own. Otherwise Ctrl-C must reach it.
  const detached = signal !== undefined && process.platform !== "win32";
  const child = spawn(command, { shell: true, env, cwd, detached, stdio: ["ignore", "pipe", "pipe"] });
  let said = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk: Buffer) => {
      if (stream === child.stderr || logsToStdout) said = (said + chunk).slice(-KEPT_OUTPUT);
      output?.(chunk);
    });
    // Such a server keeps the pipes open, and must not keep this process alive.
    if ("unref" in stream && typeof stream.unref === "function") stream.unref();
  }
  const stop = (): void => void endProcessTree(child);
  signal?.addEventListener("abort", stop);
  const closed = once(child, "close").catch(() => []);
  const ended = new Promise<string | undefined>((resolve) => {
    child.on("error", (error) => resolve(`could not start (${error.message})`));
    child.on("exit", (code, killer) => resolve(code === 0 ? undefined : `ended with ${killer ?? `exit code ${code}`}`));
  });
  const failure = await within(TIMEOUT, ended, "did not end within ten minutes");
  signal?.removeEventListener("abort", stop);
  if (failure === undefined) return;
  await endProcessTree(child);
  await within(1000, closed, []);
  const lastWords = scrubOutput(said, command, secrets).trim().split("\n").at(-1)?.slice(-LONGEST_QUOTE);
  throw new DonewhenError("source_unreadable", `${called} ${failure}${lastWords ? `: ${lastWords}` : "."}`);
}

/** The parameters as the owner's own commands get them. */
export function paramVariables(params: Fields): Record<string, string> {
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [`DONEWHEN_PARAM_${name}`, textOf(value)]));
}
