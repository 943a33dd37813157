import { chmodSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import pathKey from "path-key";
import { DonewhenError } from "../../core/errors.ts";
import {
  type Ended,
  findProgram,
  guardAgainstShadowing,
  OutputTail,
  passOnInterrupt,
  removeTree,
  type SandboxJob,
  type Supervision,
  supervise,
} from "../../sandbox/index.ts";
import { scrubOutput } from "../../sources/index.ts";
import type { Run } from "../seal/seal.ts";
import { type Attempt, type AttemptEnd, agentClaim, type ProcessEnding } from "./account.ts";
import { AgentChannel, type AgentRequests } from "./agent-channel.ts";
import type { AgentsMachine, Confinement } from "./confine.ts";
import { requireInterpreter } from "./interpreter.ts";
import { writeShim } from "./shim.ts";
import { taggingVariables } from "./tagging.ts";

export interface Launch {
  readonly command: readonly string[];
  /** A shell command that installs the agent's own program on the contract's machine. */
  readonly setup?: string;
  /** The names of the owner's variables to add to the contract's `sandbox.agent.env`. */
  readonly passes?: readonly string[];
  /** A file or folder of the host that is copied onto the machine once the run is sealed. */
  readonly files?: { readonly from: string; readonly to: string };
  /** More variables for the agent. */
  readonly env?: Readonly<Record<string, string>>;
  /** More paths to keep from it, such as other contracts. */
  readonly hide?: readonly string[];
  /** Called before the agent is started again after a red verdict. */
  onRetry?(attempt: number, attempts: number): void;
  /** Gets what the agent prints, on either stream. */
  output(chunk: Buffer): void;
  warn(message: string): void;
}

/** All that one start of an agent is made from. */
interface Start {
  readonly run: Run & Attempt;
  readonly launch: Launch;
  readonly confinement: Confinement;
  /** The attempt's own, for the shim and the socket. */
  readonly folder: string;
  readonly claimFile: string;
  readonly channel: AgentChannel;
}

// Enough for the log of a long session.
const KEPT_OUTPUT = 32 * 2 ** 20;
const KEPT_STDERR = 2 ** 13;
// Linux refuses to start a program with a variable above 128 kB. The task is on stdin in any case.
const MAX_VARIABLE_BYTES = 120_000;

/** Runs an agent in the workspace until it has ended, and gives its claim. What it started is ended too, unless that is kept. */
export async function launchAgent(
  run: Run & Attempt,
  launch: Launch,
  confinement: Confinement,
  requests: AgentRequests,
): Promise<AttemptEnd> {
  if (!launch.command[0]) throw new DonewhenError("agent_not_found", "The agent's command is empty.");
  const { machine, mounts, services } = confinement;
  const folder = mkdtempSync(join(machine?.inbox ?? realpathSync(tmpdir()), "donewhen-agent-"));
  const claimFile = machine?.claimFile(run.attempt) ?? join(folder, "claim.json");
  const channel = new AgentChannel(folder, requests);
  const undoPlanted = guardAgainstShadowing(mounts.flatMap(({ path, access }) => (access === "read" ? path : [])));
  let endLeftovers: (() => Promise<void>) | undefined;
  const keep: Supervision["keep"] = (end) => {
    endLeftovers = end;
  };
  const release = async (): Promise<void> => {
    await endLeftovers?.();
    for (const path of undoPlanted()) launch.warn(`The agent's ${path} would run as part of donewhen, and is undone.`);
    removeTree(folder);
  };
  let isKept = false;
  try {
    const hasSocket = await channel.open();
    // The agent's user on a machine may be any. The inbox lies in a private folder.
    if (machine) for (const path of hasSocket ? [folder, channel.socket] : [folder]) chmodSync(path, 0o777);
    const end = await superviseAgent({ run, launch, confinement, folder, claimFile, channel }, services && keep);
    const stopped = endLeftovers && typeof services === "function" ? await services() : [];
    isKept = services === "kept";
    return { ...end, ...(stopped.length > 0 && { stopped }), ...(isKept && { release }) };
  } finally {
    await channel.close();
    if (!isKept) await release();
  }
}

async function superviseAgent(start: Start, keep: Supervision["keep"]): Promise<AttemptEnd> {
  const { run, launch, confinement, claimFile, channel } = start;
  const { sandbox, machine } = confinement;
  const job = jobOf(start);
  // Later, a script that cannot start is the agent's own doing.
  if (run.attempt === 1 && machine === undefined) await requireStartable(job, confinement);

  const stdout = new OutputTail(KEPT_OUTPUT);
  const stderr = new OutputTail(KEPT_STDERR);
  const into = (tail: OutputTail) => (chunk: Buffer) => {
    tail.add(chunk);
    launch.output(chunk);
  };
  const timing = { timeout: run.timeout, uncounted: channel.line.timeWaited };
  const work = (): Promise<Ended> =>
    supervise(sandbox, job, { input: run.task, ...timing, keep, stdout: into(stdout), stderr: into(stderr) });
  const { ended, log, hasDied } = machine ? await machine.during(work) : { ended: await work() };

  // A stray line of output must not pass for the reply that takes the place of a stopped one.
  const printed = channel.isLastReplyStopped ? "" : stdout.output.text;
  const output = { printed, log, isOnMachine: machine !== undefined };
  const claim = await agentClaim(endingOf(ended, job, machine), output, claimFile, launch.warn);
  const code = ended.how === "exited" ? ended.code : undefined;
  return {
    ...claim,
    message: channel.isEcho(claim.message) ? undefined : claim.message,
    ...(code !== 0 && { exit: { code, stderr: scrubOutput(stderr.output.text, "", []) } }),
    isFinal: ended.how === "interrupted" || hasDied,
  };
}

function jobOf({ run, launch, confinement, folder, claimFile, channel }: Start): SandboxJob {
  const { machine } = confinement;
  const seen = machine?.pathOf ?? ((path: string) => path);
  const { id, task, attempt, attempts, feedback } = run;
  const files = { claimFile: seen(claimFile), socket: seen(channel.socket) };
  const brief = { run: id, task, attempt, attempts, feedback, ...files, ...channel.reach };
  const shim = writeShim(folder, confinement.sandbox.kind, brief, seen);
  // Windows spells it Path.
  const { [pathKey({ env: confinement.env })]: PATH = "", ...env } = {
    ...confinement.env,
    ...variablesFor(run, launch),
    ...(confinement.isJournaled && taggingVariables(id)),
    DONEWHEN_CLAIM: files.claimFile,
    DONEWHEN_SOCKET: files.socket,
  } as SandboxJob["env"];
  return {
    command: machine?.command ?? launch.command,
    cwd: confinement.workspace,
    env,
    tools: [seen(shim.bin), ...PATH.split(delimiter).filter(Boolean)],
    view: "machine",
    network: true,
    mounts: [...confinement.mounts, ...shim.mounts, { path: folder, access: "write" }],
  };
}

async function requireStartable(job: SandboxJob, { sandbox }: Confinement): Promise<void> {
  if (process.platform === "win32") return;
  const [program = ""] = job.command;
  // A container has programs of its own under the host's names.
  const onPath = sandbox.kind === "container" ? undefined : findProgram(program, job.tools);
  const script = program.includes("/") ? resolve(job.cwd, program) : onPath;
  if (script === undefined) return;
  const run = async (command: readonly string[]): Promise<Ended> => {
    const ended = await supervise(sandbox, { ...job, command }, { stdout() {}, stderr() {} });
    passOnInterrupt(ended);
    return ended;
  };
  await requireInterpreter(script, { run, lack: "which is not installed, or not on PATH" });
}

function variablesFor(run: Run & Attempt, launch: Launch): Record<string, string> {
  const fits = Buffer.byteLength(run.task) < MAX_VARIABLE_BYTES && !run.task.includes("\0");
  if (!fits) launch.warn("The task does not fit in DONEWHEN_TASK, so the agent gets it on stdin only.");
  return {
    ...(fits && { DONEWHEN_TASK: run.task }),
    DONEWHEN_RUN: run.id,
    DONEWHEN_ATTEMPT: String(run.attempt),
    DONEWHEN_REPEAT: "1",
    DONEWHEN_FEEDBACK: run.feedback.replaceAll("\0", "").slice(0, MAX_VARIABLE_BYTES / 4),
    ...launch.env,
  };
}

function endingOf(ended: Ended, { command, cwd }: SandboxJob, machine?: AgentsMachine): ProcessEnding {
  switch (ended.how) {
    case "exited":
      return { status: ended.code === 0 ? "done" : "crashed", killed: ended.code > 128 };
    case "timed_out":
      return { status: "timed_out", killed: true };
    case "interrupted":
      return { status: "crashed", killed: true };
    case "not_found": {
      const why = machine
        ? "it is not on the machine's PATH, or is not executable. Install it with --agent-setup COMMAND, or in the image"
        : `it is not on PATH or in ${cwd}, or is not executable`;
      throw new DonewhenError("agent_not_found", `Cannot start the agent "${command[0]}": ${why}.`);
    }
    case "not_started":
      throw new DonewhenError("isolation_unavailable", `The agent's sandbox could not start: ${ended.reason}`);
  }
}
