import { chmodSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pathKey from "path-key";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import {
  type Ended,
  guardAgainstShadowing,
  OutputTail,
  removeTree,
  type SandboxJob,
  type Supervision,
  supervise,
} from "../../sandbox/index.ts";
import { scrubOutput } from "../../sources/index.ts";
import type { Run } from "../seal/seal.ts";
import type { TurnAnswer, TurnOptions } from "../turn/turn.ts";
import type { Attempt, AttemptEnd } from "./account.ts";
import { agentClaim, type ProcessEnding } from "./account.ts";
import type { AgentsMachine, Confinement } from "./confine.ts";
import { CustomerLine, type LaunchedCustomer } from "./customer-line.ts";
import { serveCustomer } from "./customer-socket.ts";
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

// Enough for the log of a long session.
const KEPT_OUTPUT = 32 * 2 ** 20;
const KEPT_STDERR = 2 ** 13;
// Linux refuses to start a program with a variable above 128 kB. The task is on stdin in any case.
const MAX_VARIABLE_BYTES = 120_000;

type TakeTurn = (options: TurnOptions) => Promise<TurnAnswer>;

/** Runs an agent in the workspace until it has ended, and gives its claim. What it started is ended too, unless that is kept. */
export async function launchAgent(
  run: Run & Attempt,
  launch: Launch,
  confinement: Confinement,
  customer: LaunchedCustomer & { readonly turn: TakeTurn },
): Promise<AttemptEnd> {
  if (!launch.command[0]) throw new DonewhenError("agent_not_found", "The agent's command is empty.");
  const { machine } = confinement;
  const seen = machine?.pathOf ?? ((path: string) => path);
  const folder = mkdtempSync(join(machine?.inbox ?? realpathSync(tmpdir()), "donewhen-agent-"));
  const undoPlanted = guardAgainstShadowing(
    confinement.mounts.flatMap(({ path, access }) => (access === "read" ? path : [])),
  );
  const socket = process.platform === "win32" ? join("\\\\?\\pipe", folder) : join(folder, "socket");
  const line = new CustomerLine(customer.say);
  const reach = { hasPeople: customer.contact !== undefined, hasUser: customer.say !== undefined };
  let lastTurn: TurnAnswer | undefined;
  const turn: TakeTurn = async (request) => {
    lastTurn = await customer.turn(request);
    return lastTurn;
  };
  let shut: (() => Promise<void>) | undefined;
  let endLeftovers: (() => Promise<void>) | undefined;
  let isKept = false;
  const release = async (): Promise<void> => {
    await endLeftovers?.();
    for (const path of undoPlanted()) launch.warn(`The agent's ${path} would run as part of donewhen, and is undone.`);
    removeTree(folder);
  };
  const { services } = confinement;
  try {
    shut = await serveCustomer(socket, (request) => answer(request, customer, line, turn)).catch((error: unknown) => {
      // A run with no customer goes on without the socket, whose path may be too long.
      if (!(reach.hasPeople || reach.hasUser)) return undefined;
      throw new DonewhenError("usage", `Cannot open ${socket} for the customer: ${messageOf(error)}. Shorten TMPDIR.`);
    });
    // The agent's user on a machine may be any. The inbox lies in a private folder.
    if (machine) for (const path of shut ? [folder, socket] : [folder]) chmodSync(path, 0o777);
    const claimFile = machine?.claimFile(run.attempt) ?? join(folder, "claim.json");
    const printed = new OutputTail(KEPT_OUTPUT);
    const stderr = new OutputTail(KEPT_STDERR);
    const { id, task, attempt, attempts, feedback } = run;
    const brief = {
      run: id,
      task,
      attempt,
      attempts,
      feedback,
      claimFile: seen(claimFile),
      socket: seen(socket),
      ...reach,
    };
    const shim = writeShim(folder, confinement.sandbox.kind, brief, seen);
    // Windows spells it Path.
    const { [pathKey({ env: confinement.env })]: PATH = "", ...env } = {
      ...confinement.env,
      ...variablesFor(run, launch),
      ...(confinement.isJournaled && taggingVariables(id)),
      DONEWHEN_CLAIM: brief.claimFile,
      DONEWHEN_SOCKET: brief.socket,
    } as SandboxJob["env"];
    const job: SandboxJob = {
      command: machine?.command ?? launch.command,
      cwd: confinement.workspace,
      env,
      tools: [seen(shim.bin), ...PATH.split(delimiter).filter(Boolean)],
      view: "machine",
      network: true,
      mounts: [...confinement.mounts, ...shim.mounts, { path: folder, access: "write" }],
    };
    const supervision: Supervision = {
      input: run.task,
      timeout: run.timeout,
      uncounted: line.timeWaited,
      keep:
        services &&
        ((end) => {
          endLeftovers = end;
        }),
      stderr(chunk) {
        stderr.add(chunk);
        launch.output(chunk);
      },
      stdout(chunk) {
        printed.add(chunk);
        launch.output(chunk);
      },
    };
    const work = (): Promise<Ended> => supervise(confinement.sandbox, job, supervision);
    const { ended, log, hasDied } = machine ? await machine.during(work) : { ended: await work() };
    // A stray line of output must not pass for the reply that takes the place of a stopped one.
    const output = (lastTurn?.status ?? "pass") === "pass" ? printed.output.text : "";
    const claim = await agentClaim(
      endingOf(ended, job, machine),
      { printed: output, log, isOnMachine: machine !== undefined },
      claimFile,
      launch.warn,
    );
    const message = isEcho(claim.message, line.replies) ? undefined : claim.message;
    const exit = {
      code: ended.how === "exited" ? ended.code : undefined,
      stderr: scrubOutput(stderr.output.text, "", []),
    };
    const hasCrashed = exit.code !== 0;
    const stopped = endLeftovers && typeof services === "function" ? await services() : [];
    isKept = services === "kept";
    return {
      ...claim,
      message,
      ...(hasCrashed && { exit }),
      ...(stopped.length > 0 && { stopped }),
      ...(isKept && { release }),
      isFinal: ended.how === "interrupted" || hasDied,
    };
  } finally {
    await line.close();
    await shut?.();
    if (!isKept) await release();
  }
}

async function answer(
  request: unknown,
  { contact }: LaunchedCustomer,
  line: CustomerLine,
  turn: TakeTurn,
): Promise<unknown> {
  const { action, text, message, messages }: Record<string, unknown> =
    typeof request === "object" ? { ...request } : {};
  if (action === "say") return line.say(text);
  // Never `log`, which would be read outside the agent's sandbox.
  if (action === "turn") return turn({ message, messages } as TurnOptions);
  if (contact !== undefined) return contact(request);
  throw new DonewhenError("no_customer", "This run has no score, and so no people to ask.");
}

/** An agent's last line is often the customer's, as `donewhen customer say` printed it. Those are not its own words. */
function isEcho(message: string | undefined, replies: readonly string[]): boolean {
  return replies.some((reply) => message?.endsWith(reply.slice(reply.lastIndexOf("\n") + 1).trim()));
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
