import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync, type Stats } from "node:fs";
import type { Trajectory } from "../../claims/index.ts";
import type { LogClaim } from "../../claims/logs/claim-from-log.ts";
import { messageOf, suggest, systemCodeOf } from "../../core/errors.ts";
import { CLAIM_STATUSES, type Claim, type ClaimStatus } from "../../core/judge/index.ts";
import { foldName } from "../../core/values/index.ts";
import { decodeText } from "../../io/index.ts";

/** An agent's claim, with the checks that it says it ran. */
export interface Account extends Claim {
  /** The commands by which the agent checked its own work. */
  readonly checks?: readonly string[];
  readonly trajectory?: Trajectory;
  readonly exit?: AgentExit;
  /** The `url` checks whose server donewhen ended with the agent. */
  readonly stopped?: readonly string[];
}

/** How a launched agent's process ended, if not with code 0. */
export interface AgentExit {
  /** Absent where it was stopped from outside. */
  readonly code?: number;
  /** The end of it. */
  readonly stderr: string;
}

/** What an agent is told when it starts, besides its task. */
export interface Attempt {
  /** From 1. */
  readonly attempt: number;
  /** Feedback on the previous attempt. Empty for the first. */
  readonly feedback: string;
}

export interface AttemptEnd extends Account {
  /** The agent must not be started again: the owner has interrupted it, or it may still be running. */
  readonly isFinal?: boolean;
  /** Ends what the agent has left running. The caller must call it, once the work is judged. */
  readonly release?: () => Promise<void>;
}

/** How an agent's process ended. */
export interface ProcessEnding {
  readonly status: ClaimStatus;
  /** Ended from outside or by a fault, so not as it meant to. */
  readonly killed: boolean;
}

interface AgentsOutput {
  readonly printed: string;
  /** From a file that it wrote. */
  readonly log?: LogClaim;
  readonly isOnMachine: boolean;
}

const WORDS_FIELDS = ["text", "reply", "answer", "response", "output", "finalOutput", "output_text", "content"];
const MAX_BYTES = 2 ** 20;
const LONGEST_LINE = 4000;

/** The claim of a launched agent: how its process ended, what it printed or logged, and what it wrote to its claim file. */
export async function agentClaim(
  ending: ProcessEnding,
  output: AgentsOutput,
  claimFile: string,
  warn: (message: string) => void,
): Promise<Account> {
  const said: Partial<Account> = { ...(await claimPrinted(output)) };
  try {
    Object.assign(said, claimWritten(readClaimFile(claimFile)));
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") warn(`The agent's claim file is ignored: ${messageOf(error)}`);
  }
  // An agent may own up to less than its exit code says. It cannot talk its way out of a crash or a timeout.
  const { status = "done" } = said;
  return { ...said, status: status === "done" || ending.killed ? ending.status : status };
}

/** The claim of a function under `guard`: its words, an object with a status, or its SDK's own result. */
export async function claimReturned(returned: unknown): Promise<Account> {
  if (typeof returned === "string") return { status: "done", message: returned };
  if (typeof returned !== "object" || returned === null) return { status: "done" };
  const said: { status?: unknown; message?: unknown; checks?: unknown } = returned;
  const messages = messagesIn(returned);
  const logged = messages && (await import("../../claims/logs/claim-from-log.ts")).claimFromMessages(messages);
  return {
    status: statusMeant(said.status) ?? "done",
    message: typeof said.message === "string" ? said.message : logged?.message || textIn(returned),
    checks: Array.isArray(said.checks) ? said.checks.filter((check) => typeof check === "string") : undefined,
    trajectory: logged?.trajectory,
  };
}

function textIn(returned: object): string | undefined {
  return WORDS_FIELDS.map((field) => Reflect.get(returned, field)).find((value) => typeof value === "string");
}

/** `messages` is a log by its name, as in LangGraph's state. Any other list must look like one, since it may be data. */
function messagesIn(returned: {
  messages?: unknown;
  responseMessages?: unknown;
  response?: unknown;
  history?: unknown;
}): unknown[] | undefined {
  const { messages, responseMessages, response, history } = returned;
  if (Array.isArray(messages) && messages.length > 0) return messages;
  const isLog = (list: unknown): list is unknown[] =>
    Array.isArray(list) &&
    list.some(
      (item) => (item?.rawItem ?? item?.choices?.[0]?.message ?? item)?.role === "assistant" || item?.type === "ai",
    );
  // The AI SDK's results since version 7 and before, those of the Agents SDK, a bare list, and a model's one reply.
  return [responseMessages, (response as typeof returned | undefined)?.messages, history, [returned].flat()].find(
    isLog,
  );
}

async function claimPrinted({ printed, log, isOnMachine }: AgentsOutput): Promise<Partial<Account>> {
  const lastLine = { message: printed.slice(-LONGEST_LINE).trim().split("\n").at(-1)?.trim() || undefined };
  if (log === undefined && !printed.includes("{")) return lastLine;
  const { claimFromOutput, ownChecks } = await import("../../claims/logs/claim-from-log.ts");
  const shown = claimFromOutput(printed);
  const claim = shown ?? log;
  if (claim === undefined) return lastLine;
  // Some agents print only how they ended, and keep their calls in a log of their own.
  const { trajectory } = log && !shown?.trajectory.turns.some(({ calls }) => calls.length > 0) ? log : claim;
  return { ...claim, trajectory, checks: ownChecks(trajectory, { probes: isOnMachine }) };
}

function claimWritten(written: Record<string, unknown>): Partial<Account> {
  const status = statusMeant(written.status);
  if (status === undefined && written.status !== undefined) {
    throw new Error(`"${written.status}" is not a claim.${suggest(String(written.status), CLAIM_STATUSES)}`);
  }
  const checks = [written.checks].flat().filter((check) => typeof check === "string");
  return {
    ...(status && { status }),
    ...(typeof written.message === "string" && { message: written.message }),
    ...(checks.length > 0 && { checks }),
  };
}

/** Agents and their frameworks have words of their own, and "failed" must never be taken for a claim of done. */
export function statusMeant(said: unknown): ClaimStatus | undefined {
  if (typeof said !== "string") return undefined;
  const word = foldName(said);
  if (/^(?:incomplete|notdone)$/.test(word)) return "partial";
  if (/fail|error|abort|cancel|timeout/.test(word)) return "crashed";
  return CLAIM_STATUSES.find((status) => foldName(status) === word);
}

function readClaimFile(file: string): Record<string, unknown> {
  const written: unknown = JSON.parse(decodeText(readSmallFile(file)).trim());
  if (typeof written === "object" && written !== null && !Array.isArray(written)) return { ...written };
  throw new Error('it must hold an object such as {"status": "done", "message": "…"}.');
}

/** A process that the agent left running could put a link or a pipe in the file's place at any moment. */
export function readSmallFile(file: string): Buffer {
  const requireSmall = (stats: Stats): void => {
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error("it is not a file of at most 1 MB.");
  };
  requireSmall(lstatSync(file));
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    requireSmall(fstatSync(descriptor));
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
