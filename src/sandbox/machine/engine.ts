import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { DonewhenError, messageOf, suggest } from "../../core/errors.ts";
import { OutputTail } from "../commands/output.ts";
import type { Engine } from "../container.ts";
import { findProgram } from "../host-tools.ts";

/** An engine that has answered, and what it said of itself. */
export interface MachineEngine extends Engine {
  readonly isRootless: boolean;
  /** True for a Podman on this host, whose containers' files and namespaces can be named by their paths. */
  readonly isLocal: boolean;
  /** The most processors that it lets a container ask for. */
  readonly cpus: number;
  readonly tools: readonly string[];
}

export interface EngineAnswer {
  readonly isOk: boolean;
  readonly isLate: boolean;
  readonly stdout: string;
  /** The end of both streams. */
  readonly log: string;
}

interface Description {
  /** Podman's, where it is reached through a service. The others are Docker's. */
  readonly Server?: object;
  readonly NCPU?: number;
  readonly SecurityOptions?: readonly string[] | null;
  readonly ServerErrors?: readonly string[];
}

type FoundEngine = { readonly engine: MachineEngine } | { readonly lack: string };

const ENGINES = ["podman", "docker"] as const;
const CALL_TIMEOUT = 120_000;
const KEPT_OUTPUT = 2 ** 22;
const SHOWN_LINES = 20;
export const KEPT_LOG = 4000;

const answered = new Map<string, MachineEngine>();

/** The first of Podman and Docker that answers. DONEWHEN_ENGINE names the only one to try. */
export async function findEngine(tools: readonly string[]): Promise<FoundEngine> {
  if (process.platform === "win32") return { lack: "a machine needs Linux or macOS. On Windows, use WSL" };
  const faults: string[] = [];
  for (const name of wantedEngines()) {
    const program = findProgram(name, tools);
    if (program === undefined) continue;
    try {
      const engine = answered.get(program) ?? (await describeEngine(name, program, tools));
      answered.set(program, engine);
      return { engine };
    } catch (error) {
      faults.push(`${name} cannot start: ${messageOf(error)}`);
    }
  }
  const named = process.env.DONEWHEN_ENGINE;
  return {
    lack: faults.join("; ") || (named ? `${named} is not installed` : "neither Podman nor Docker is installed"),
  };
}

/** The client gets a process group of its own, so that Ctrl-C reaches donewhen alone, which ends things in order. */
export function spawnEngine(
  { program, globalFlags }: Engine,
  args: readonly string[],
  { env, cwd }: { readonly env?: Readonly<Record<string, string>>; readonly cwd?: string } = {},
): ChildProcessWithoutNullStreams {
  const child = spawn(program, [...globalFlags, ...args], { env: { ...process.env, ...env }, cwd, detached: true });
  child.stdin.on("error", () => {});
  return child;
}

export function askEngine(engine: Engine, args: readonly string[], timeout = CALL_TIMEOUT): Promise<EngineAnswer> {
  const child = spawnEngine(engine, args);
  child.stdin.end();
  return answerOf(child, timeout);
}

/** The output of a call that must work. `doing` ends the sentence "Podman could not …". */
export async function callEngine(engine: Engine, doing: string, args: readonly string[], timeout?: number) {
  const answer = await askEngine(engine, args, timeout);
  if (answer.isOk) return answer.stdout;
  throw engineError(engine, answer.isLate ? `${doing} in time` : doing, answer.log);
}

export async function answerOf(child: ChildProcessWithoutNullStreams, timeout = CALL_TIMEOUT): Promise<EngineAnswer> {
  const stdout = new OutputTail(KEPT_OUTPUT);
  const log = new OutputTail(KEPT_LOG);
  child.stdout.on("data", stdout.add).on("data", log.add);
  child.stderr.on("data", log.add);
  const timer = setTimeout(() => child.kill("SIGKILL"), Math.min(timeout, 2 ** 31 - 1));
  const [code] = await once(child, "close").finally(() => clearTimeout(timer));
  return { isOk: code === 0, isLate: child.killed, stdout: stdout.output.text, log: log.output.text };
}

export function engineError({ name }: Engine, doing: string, log: string): DonewhenError {
  const lines = log.split(/[\r\n]+/).filter((line) => line.trim() !== "" && !line.includes(" run --help"));
  const end = lines.slice(-SHOWN_LINES).map((line) => `\n  ${line}`);
  const fault = `${name === "podman" ? "Podman" : "Docker"} could not ${doing}`;
  return new DonewhenError("isolation_unavailable", end.length > 0 ? `${fault}:${end.join("")}` : `${fault}.`);
}

function wantedEngines(): readonly Engine["name"][] {
  const named = process.env.DONEWHEN_ENGINE;
  const wanted = ENGINES.filter((name) => !named || name === named);
  if (wanted.length > 0) return wanted;
  throw new DonewhenError("usage", `DONEWHEN_ENGINE cannot be "${named}".${suggest(named ?? "", ENGINES)}`);
}

/** Podman's `info` takes as long as starting a container, so it is only asked for its version. */
async function describeEngine(name: Engine["name"], program: string, tools: readonly string[]): Promise<MachineEngine> {
  const engine = { name, program, globalFlags: [], runFlags: [], tools };
  const question = name === "podman" ? "version" : "info";
  const { isOk, stdout, log } = await askEngine(engine, [question, "--format", "{{json .}}"]);
  const answer: Description = stdout.startsWith("{") ? JSON.parse(stdout) : {};
  const fault = answer.ServerErrors?.[0] ?? log.split("\n").findLast((line) => /^\s*[^{\s]/.test(line));
  if (!isOk || answer.ServerErrors?.length) throw new Error(fault ?? "it does not answer");
  const isLocal = name === "podman" && answer.Server === undefined;
  const isRootless = name === "podman" ? process.getuid?.() !== 0 : !!answer.SecurityOptions?.includes("name=rootless");
  const runFlags = isLocal && !isRootless ? ownLimits() : [];
  return { ...engine, runFlags, isLocal, isRootless, cpus: answer.NCPU ?? Number.POSITIVE_INFINITY };
}

/** As root Podman asks for higher limits than it has, which fails inside a container or a small VM. */
function ownLimits(): string[] {
  const limits = readFileSync("/proc/self/limits", "utf8");
  const flag = (name: string, words: string, most: number): string[] => {
    const limit = Math.min(most, Number(RegExp(`^Max ${words} +\\S+ +(\\d+)`, "m").exec(limits)?.[1] ?? most));
    return ["--ulimit", `${name}=${limit}:${limit}`];
  };
  // Podman lowers its own limit to this.
  const mostProcesses = Number(readFileSync("/proc/sys/kernel/pid_max", "utf8"));
  return [...flag("nofile", "open files", 2 ** 20), ...flag("nproc", "processes", Math.min(mostProcesses, 2 ** 20))];
}
