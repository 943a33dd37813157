import type { LogProblem, Messages, Trajectory } from "../claims/index.ts";
import type { Contract } from "../core/contract/index.ts";
import { DonewhenError, suggest } from "../core/errors.ts";
import { CLAIM_STATUSES, type ClaimStatus } from "../core/judge/index.ts";
import type { Home, LedgerWriter } from "../store/index.ts";
import type { Account, AgentExit } from "./agent/account.ts";
import { withoutCredentials } from "./credentials.ts";
import { attemptsUsed, claimsSinceTurn, type RecordedClaim, type RunHistory, record } from "./history.ts";
import { keepForPage } from "./run-files.ts";
import { runState, type Terms } from "./state.ts";
import { maskFromSeal } from "./turn/run-mask.ts";
import { keepForClaim, type Spoken } from "./turn/transcript.ts";

export interface ClaimOptions {
  /** Default: the run's last claim, else `done`. */
  readonly claim?: ClaimStatus;
  /** The agent's own words. */
  readonly message?: string;
  /** The commands by which the agent checked its work. They are run again to tell a self-stop from a false success. */
  readonly checks?: readonly string[];
  /** The agent's log, which gives whichever of the claim, its words and its checks are left out here. */
  readonly log?: string;
  /** The same, held in memory: the list of messages that the agent's SDK keeps, or any other log in a known format. */
  readonly messages?: Messages;
}

/** The options of a claim, with its log read. */
export interface ReadClaim extends Omit<ClaimOptions, "log" | "messages"> {
  readonly trajectory?: Trajectory;
  readonly exit?: AgentExit;
}

type StorableClaim = Pick<RecordedClaim, "status" | "message" | "checks" | "transcript" | "exit">;

/** What became of an agent's claim. The caller must `wait` for the verdict that is on its way, and ask again. */
export type Admission = "attempt" | "reread" | "repeat" | "wait";

export const ASSUMED_CLAIM = { status: "done", by: "owner", assumed: true } as const;
export const MAX_MESSAGE = 20_000;
/** A little under the body that a service takes by default. */
const MAX_SENT = 1_000_000;
const ROOMS_FOR_A_CALL = [20_000, 2000, 200];
const MAX_STDERR = 4000;
const MAX_CHECKS = 50;
const MAX_COMMAND = 4000;

/**
 * Records an agent's claim as the run's state allows, or throws. It runs under the ledger's lock, so that claims made
 * at once cannot exceed the attempts. `isNew` says that it cannot be one sent again over a broken connection.
 */
export async function admitClaim(
  ledger: LedgerWriter,
  history: RunHistory,
  terms: Terms,
  claim: Omit<RecordedClaim, "by">,
  isNew = false,
): Promise<Admission> {
  const { onClaim, phase } = runState(history, terms, Date.now());
  const last = history.claims.findLast(({ body }) => body.by === "agent");
  const isSame =
    last?.body.status === claim.status &&
    last.body.message === claim.message &&
    last.body.transcript === claim.transcript;
  switch (onClaim) {
    case "attempt":
    case "late":
      await record(ledger, history.id, "claim", {
        ...claim,
        by: "agent",
        ...(onClaim === "late" && { status: "timed_out" }),
      });
      return "attempt";
    case "reread":
      // New words, and the time of a conversation that has gone on, can only come with a claim.
      if (hasGoneOn(history)) await record(ledger, history.id, "claim", { ...claim, by: "owner" });
      else await record(ledger, history.id, "recheck", { by: "agent" });
      return "reread";
    case "wait":
      return isSame && !isNew && last === history.claims.at(-1) ? "repeat" : "wait";
    case "repeat":
      if (isSame) return "repeat";
      if (phase !== "in_review") throw closed(history, terms);
      throw new DonewhenError("claim_pending", "The last claim is waiting for a person's review.");
    case "refuse":
      throw closed(history, terms);
  }
}

/**
 * The claim that an owner's check brings, which uses no attempt. Undefined where it brings none. An earlier claim does
 * not speak for the turns that followed it, so there `done` is assumed.
 */
export async function ownersClaim(
  home: Home,
  contract: Contract,
  history: RunHistory,
  said: ReadClaim,
): Promise<RecordedClaim | undefined> {
  const isBare = [said.claim, said.message, said.checks].every((given) => given === undefined);
  if (isBare) return hasGoneOn(history) ? ASSUMED_CLAIM : undefined;
  const status = said.claim ?? claimsSinceTurn(history).at(-1)?.status ?? "done";
  return { ...(await storableClaim(home, contract, history, { ...said, status })), by: "owner" };
}

function hasGoneOn(history: RunHistory): boolean {
  return history.claims.length > 0 && claimsSinceTurn(history).length === 0;
}

/**
 * A claim as the ledger stores it: validated, cut to its limits, and with known credentials masked. Its log is stored
 * here, so this must not run under the ledger's lock.
 */
export async function storableClaim(
  home: Home,
  contract: Contract,
  history: RunHistory,
  { status, message: given, checks, trajectory, exit }: Pick<Account, "status" | "checks" | "exit"> & Spoken,
): Promise<StorableClaim> {
  const message = given === undefined || given === null ? undefined : String(given);
  const masked = withoutCredentials(contract, { message, checks, stderr: exit?.stderr });
  const claim = { status: claimStatus(status), checks: masked.checks && commandsIn(masked.checks) };
  const fitsClaim = trajectory === undefined && (masked.message ?? "").length <= MAX_MESSAGE;
  if (fitsClaim && exit === undefined) return { ...claim, message: masked.message };
  const mask = await maskFromSeal(home, contract, history);
  const transcript = fitsClaim ? undefined : await keepForClaim(home, contract, history, { message, trajectory }, mask);
  const ending = exit && { code: exit.code, stderr: mask.text(masked.stderr ?? "").slice(-MAX_STDERR) };
  // Where there is a transcript the judge reads that, so the message that is kept for ever can lose its secrets.
  const shown = transcript === undefined ? masked.message : masked.message && mask.text(masked.message);
  return {
    ...claim,
    message: shown?.slice(0, MAX_MESSAGE),
    transcript,
    exit: ending && (await keepForPage(home, history, "exit", ending)),
  };
}

/** Fills in from the agent's log, in a file or in memory, whatever the options leave out. */
export async function withLog(
  options: ClaimOptions & Pick<ReadClaim, "exit">,
  onProblem?: (problem: LogProblem) => void,
): Promise<ReadClaim> {
  const { log, messages } = options;
  if (log === undefined && messages === undefined) return options;
  if (log !== undefined && messages !== undefined) throw new DonewhenError("usage", "Give log or messages, not both.");
  const { claimFromLog, claimFromMessages } = await import("../claims/logs/claim-from-log.ts");
  const logged = log === undefined ? claimFromMessages(messages) : await claimFromLog(log, { onProblem });
  const { claim = logged.status, message = logged.message, checks = logged.checks } = options;
  return { claim, message, checks, trajectory: logged.trajectory, exit: options.exit };
}

/**
 * The agent's words as a request to a service carries them. A log is read here and sent in one plain form, without the
 * bulk of its calls if it would not fit otherwise.
 */
export async function wordsToSend({ message, trajectory }: Spoken): Promise<{ message?: string; messages?: object[] }> {
  const text = message === undefined || message === null ? undefined : String(message).slice(0, MAX_SENT / 4);
  if (trajectory === undefined) return { message: text };
  const { asMessages } = await import("../claims/logs/claim-from-log.ts");
  for (const room of ROOMS_FOR_A_CALL) {
    const messages = asMessages(trajectory, room);
    if (Buffer.byteLength(JSON.stringify([text, messages])) <= MAX_SENT) return { message: text, messages };
  }
  return { message: text, messages: asMessages(trajectory, 0) };
}

function claimStatus(status: unknown): ClaimStatus {
  const known = CLAIM_STATUSES.find((candidate) => candidate === status);
  if (known !== undefined) return known;
  throw new DonewhenError("usage", `"${status}" is not a claim.${suggest(String(status), CLAIM_STATUSES)}`);
}

function commandsIn(checks: readonly string[]): string[] {
  if (!Array.isArray(checks) || checks.some((check) => typeof check !== "string")) {
    throw new DonewhenError("usage", 'checks takes a list of commands, as in ["make test"].');
  }
  const runnable = checks.filter(
    (check) => check.trim() !== "" && check.length <= MAX_COMMAND && !check.includes("\0"),
  );
  return [...new Set(runnable)].slice(-MAX_CHECKS);
}

function closed(history: RunHistory, { attempts }: Terms): DonewhenError {
  const why = (): string => {
    if (history.claims.at(-1)?.body.status === "timed_out") return "its timeout has passed";
    if (history.standing?.body.verdict === "done") return "it is done";
    return attemptsUsed(history) >= attempts ? "its attempts are used up" : "it is over";
  };
  return new DonewhenError("run_closed", `${history.id} takes no more claims: ${why()}.`);
}
