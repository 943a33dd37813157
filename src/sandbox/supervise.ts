import { once } from "node:events";
import { constants } from "node:os";
import { messageOf, systemCodeOf } from "../core/errors.ts";
import { within } from "../io/index.ts";
import { type KeptCommand, keptCommand } from "./keep-running.ts";
import type { RunningJob, Sandbox, SandboxJob } from "./sandbox.ts";

export interface Supervision {
  readonly input?: string;
  readonly timeout?: number;
  /** The milliseconds so far that the timeout does not count. */
  readonly uncounted?: () => number;
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
  /** Lets what the job has started outlive it, if it exits by itself. Gets the function that ends all that. */
  keep?(end: () => Promise<void>): void;
}

export type Ended =
  /** `code` is as a shell gives it, so 128 and its number for a signal. */
  | { readonly how: "exited"; readonly code: number }
  | { readonly how: "timed_out" }
  | { readonly how: "interrupted"; readonly signal: NodeJS.Signals }
  | { readonly how: "not_found" }
  | { readonly how: "not_started"; readonly reason: string };

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
// A shell prints one byte before it starts the job. Without that byte it was the sandbox that failed, and not the job.
// The job cannot remove the byte, so it cannot pass off its own failure as the sandbox's.
const FOUND = "+";
const NOT_FOUND = "-";
const ANNOUNCE = `p=$(command -v -- "$1") && { [ "$p" = "\${p#*/}" ] || [ -f "$p" -a -x "$p" ]; } || { printf %s ${NOT_FOUND}; exit; }; printf ${FOUND}; shift; exec "$@"`;
const START_TIMEOUT = 300_000;
const PIPE_MILLIS = 1000;
const KEPT_START_ERROR = 1000;

/** Runs a job until it, and all that it started, have ended. */
export async function supervise(sandbox: Sandbox, job: SandboxJob, supervision: Supervision): Promise<Ended> {
  const hasShell = process.platform !== "win32" || sandbox.kind === "container";
  let started: RunningJob | undefined;
  let interrupt = (_signal: NodeJS.Signals): void => {};
  const interrupted = new Promise<Ended>((resolve) => {
    interrupt = (signal) => resolve({ how: "interrupted", signal });
  });
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    const kept = hasShell && supervision.keep ? keptCommand(job.command, sandbox.kind) : undefined;
    const announced = ["/bin/sh", "-c", ANNOUNCE, "sh", job.command[0] ?? "", ...(kept ?? job).command];
    const starting = sandbox.start(hasShell ? { ...job, command: announced } : job);
    // Awaiting a job that is already there would let its first event pass unheard.
    started = starting instanceof Promise ? await starting : starting;
    await once(started.child, "spawn");
    return await watch(started, supervision, { announces: hasShell, kept }, interrupted);
  } catch (error) {
    await started?.end();
    return !hasShell && systemCodeOf(error) === "ENOENT"
      ? { how: "not_found" }
      : { how: "not_started", reason: messageOf(error) };
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}

/** Once the job has ended, lets Ctrl-C do to this process what it would have done. */
export function passOnInterrupt(ended: Ended): void {
  if (ended.how === "interrupted" && process.listenerCount(ended.signal) === 0) process.kill(process.pid, ended.signal);
}

/** What is kept running is in a process group of its own, which Ctrl-C does not reach. */
function endingOnInterrupt(end: () => Promise<void>): () => Promise<void> {
  let ending: Promise<void> | undefined;
  const endOnce = (): Promise<void> => {
    ending ??= end().finally(() => {
      for (const signal of INTERRUPTS) process.off(signal, interrupt);
    });
    return ending;
  };
  const interrupt = (signal: NodeJS.Signals): void =>
    void endOnce().then(() => passOnInterrupt({ how: "interrupted", signal }));
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  return endOnce;
}

async function watch(
  { child, end }: RunningJob,
  { input = "", timeout, uncounted, stdout, stderr, keep }: Supervision,
  { announces, kept }: { readonly announces: boolean; readonly kept?: KeptCommand },
  interrupted: Promise<Ended>,
): Promise<Ended> {
  let announced = announces ? "" : FOUND;
  let startError = "";
  child.stdout.on("data", (chunk: Buffer) => {
    const rest = announced === "" ? chunk.subarray(1) : chunk;
    announced ||= chunk.toString("latin1", 0, 1);
    const own = kept?.read(rest) ?? rest;
    if (own.length > 0) stdout(own);
  });
  child.stderr.on("data", (chunk: Buffer) => {
    if (announced === "") startError = (startError + chunk.toString()).slice(-KEPT_START_ERROR);
    stderr(chunk);
  });
  child.stdin.on("error", () => {}).end(input);

  const closed = once(child, "close").catch(() => []);
  const exited = new Promise<Ended>((resolve) => {
    child.once("exit", (code, signal) =>
      resolve({ how: "exited", code: code ?? 128 + constants.signals[signal ?? "SIGKILL"] }),
    );
    // On Windows a missing program shows only once cmd.exe has looked for it, as an error in place of the exit.
    child.on("error", (error) => systemCodeOf(error) === "ENOENT" && resolve({ how: "not_found" }));
  });
  const marked = kept?.exit.then((code): Ended => ({ how: "exited", code }));
  // Without a sandbox the shell exits after the mark, which may still be in the pipe.
  const finished = marked ? Promise.race([marked, exited.then((own) => within(PIPE_MILLIS, marked, own))]) : exited;
  const over = Promise.race([finished, interrupted]);
  // The time that a container takes to start is not the job's.
  if (announces) await within<unknown>(START_TIMEOUT, Promise.race([over, once(child.stdout, "data")]), undefined);
  const ended = await within(timeout, over, { how: "timed_out" }, uncounted);
  const endAll = async (): Promise<void> => {
    await end();
    await within(PIPE_MILLIS, closed, []);
    for (const stream of child.stdio) stream?.destroy();
  };
  if (keep !== undefined && ended.how === "exited" && announced === FOUND) keep(endingOnInterrupt(endAll));
  else await endAll();
  if (announced === FOUND || ended.how === "interrupted") return ended;
  if (announced === NOT_FOUND) return { how: "not_found" };
  // Docker ends each error by pointing to its help.
  const reason = startError.split("\n").findLast((line) => line.trim() !== "" && !line.includes(" run --help"));
  return { how: "not_started", reason: reason?.trim() ?? "it ended without a word" };
}
