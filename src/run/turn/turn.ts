import type { LogProblem } from "../../claims/index.ts";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import {
  contractAtTurn,
  type Incident,
  problemsAtTurn,
  type TurnProblem,
  type TurnStatus,
  turnStatusOf,
} from "../../core/judge/index.ts";
import { waitUntil } from "../../io/index.ts";
import type { RunContext } from "../../observe/index.ts";
import type { Home, LedgerWriter } from "../../store/index.ts";
import { type ClaimOptions, withLog } from "../claim.ts";
import {
  historyOf,
  incidentsOf,
  isReopened,
  lastOf,
  type RunHistory,
  readHistory,
  record,
  type TurnEnd,
  type TurnStart,
} from "../history.ts";
import { judgeRead } from "../judge-read.ts";
import { requireMachine } from "../machine/live.ts";
import { contextOf } from "../observe/observe-run.ts";
import { turnFeedback } from "./feedback.ts";
import { keepForTurn, type Spoken } from "./transcript.ts";

/** The conversation so far or its new part, ending in the reply that is about to go out. Or that reply alone. */
export interface TurnOptions extends Pick<ClaimOptions, "messages" | "message" | "log"> {}

/** All that the agent may learn of a turn. */
export interface TurnAnswer {
  readonly status: TurnStatus;
  /** For the agent, as the contract's `feedback` allows. Empty on a pass. */
  readonly feedback: string;
}

export interface TurnResult extends TurnAnswer {
  readonly run: string;
  /** For the owner: they show the contract and the record. */
  readonly problems: readonly TurnProblem[];
}

export interface TurnRequest extends TurnOptions {
  readonly onLogProblem?: (problem: LogProblem) => void;
}

/** Who takes a turn, and what a service adds to one. */
export interface TurnTaker extends Pick<TurnStart, "by" | "via">, Pick<RunContext, "guard"> {
  /** Ends the waiting for a record that lags. */
  readonly signal?: AbortSignal;
  /** Runs a read of the sources when there is room for one. */
  inSlot?<T>(read: () => Promise<T>): Promise<T>;
  /** Ends each transaction that has added to the run, which `before` shows without that entry. */
  onRecorded?(ledger: LedgerWriter, before: RunHistory): Promise<unknown>;
  onIncidents?(count: number): void;
}

interface Found {
  readonly problems: readonly TurnProblem[];
  readonly incidents: readonly Incident[];
}

export const TURN_OPTIONS = ["messages", "message", "log"];

const MAX_TURNS = 1000;
// A customer is waiting, and proxies tend to give up after half a minute.
const LONGEST_WAIT = 20_000;
const FIRST_PAUSE = 50;
const LONGEST_PAUSE = 1000;
const LAG = "the record may still be catching up";

/** Judges a run in the middle of its conversation. It is no claim, and gives no verdict. */
export async function takeTurn(home: Home, id: string, request: TurnRequest, taker: TurnTaker): Promise<TurnResult> {
  const spoken = await spokenIn(request);
  const { history, contract } = await recordStart(home, id, spoken, taker);
  const found = await judgeTurn(home, history, taker).catch(brokeDown);
  const { status, problems, incidents } = await recordResult(home, history, found, taker);
  if (incidents !== undefined) taker.onIncidents?.(incidents.length);
  return { run: id, status, problems, feedback: turnFeedback(problems, contract.feedback) };
}

export function answerOf({ status, feedback }: TurnAnswer): TurnAnswer {
  return { status, feedback };
}

export function spokenIn({ message, messages, log, onLogProblem }: TurnRequest): Promise<Spoken> {
  if (message !== undefined && typeof message !== "string") {
    throw new DonewhenError("usage", "message takes the reply as text. For a list of messages, write messages.");
  }
  return withLog({ message, messages, log }, onLogProblem);
}

/** The start is recorded before anything is read, so a green verdict is withdrawn whatever becomes of the turn. */
async function recordStart(
  home: Home,
  id: string,
  spoken: Spoken,
  { by, via, onRecorded }: TurnTaker,
): Promise<{ history: RunHistory; contract: Contract }> {
  for (;;) {
    const seen = await readHistory(home.ledger, id);
    if (seen.pruned) throw new DonewhenError("run_closed", `The state before ${id} was pruned. Seal a new run.`);
    const context = contextOf(home, seen);
    const { contract } = context;
    requireMachine(context);
    if (seen.turns.length >= MAX_TURNS) {
      throw new DonewhenError("too_large", `${id} has had ${MAX_TURNS} turns. Check it, and seal a new run.`);
    }
    // An agent with a task to finish must not be able to put off its own timeout.
    const start = { by, via, ...((by === "owner" || contract.isPolicy) && { renews: true as const }) };
    const history = await keepForTurn(home, contract, seen, spoken, async (ledger, transcript) => {
      const before = await readHistory(ledger, id);
      // Words that came in meanwhile would be lost, so they are merged first.
      if (before.pruned || wordsHandedIn(before) !== wordsHandedIn(seen)) return undefined;
      await record(ledger, id, "turn", { ...start, transcript });
      await onRecorded?.(ledger, before);
      return readHistory(ledger, id);
    });
    if (history !== undefined) return { history, contract };
  }
}

function wordsHandedIn({ turns, claims }: RunHistory): number {
  return turns.length + claims.length;
}

/** Reads as a check does, after `settle` and again while `retry_for` lasts, but only for as long as a customer waits. */
async function judgeTurn(home: Home, history: RunHistory, taker: TurnTaker): Promise<Found> {
  const { guard, signal, inSlot = (read) => read() } = taker;
  const sealed = contextOf(home, history);
  // Looking up every other run that has written is left to the check, since a customer is waiting.
  const context = { ...sealed, contract: contractAtTurn(sealed.contract), guard, hadEnded: undefined };
  const { settle, retryFor } = context.contract;
  const lastChance = waitingSince(history) + settle + retryFor;
  const giveUp = Date.now() + LONGEST_WAIT;
  let settled = waitingSince(history) + settle;
  let followsRed = false;
  for (let pause = FIRST_PAUSE, next = settled; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    await waitUntil(Math.min(next, giveUp), signal);
    const readAt = Date.now();
    const { result } = await inSlot(() => judgeRead(home, context, history, { isLastRead: false }));
    const found = { problems: problemsAtTurn(result), incidents: result.incidents };
    const passes = found.problems.length === 0;
    if (passes && followsRed && settle > 0) settled = Date.now() + settle;
    if (found.incidents.length > 0 || readAt >= (passes ? settled : lastChance)) return found;
    if (readAt >= giveUp || signal?.aborted) return undecided(found);
    followsRed = !passes;
    next = passes ? settled : Math.min(Date.now() + pause, lastChance);
  }
}

/** A turn that repeats an unknown one, with nothing new, goes on with its wait. */
function waitingSince({ turns }: RunHistory): number {
  const { transcript } = turns.at(-1) ?? {};
  const other = turns.slice(0, -1).findLastIndex((turn) => turn.transcript !== transcript || !isLagging(turn));
  return Date.parse(turns[other + 1]?.at ?? "");
}

function isLagging({ result }: RunHistory["turns"][number]): boolean {
  return result?.problems.some(({ reason }) => reason.startsWith(LAG)) ?? false;
}

/** Before `settle` and `retry_for` are over, the record neither clears nor accuses. */
function undecided({ problems }: Found): Found {
  const open = problems.map(({ hint: _, ...problem }): TurnProblem => {
    return { ...problem, status: "unknown", reason: `${LAG}: ${problem.reason}` };
  });
  return { problems: open.length > 0 ? open : [doubt("settle", LAG)], incidents: [] };
}

function brokeDown(fault: unknown): Found {
  return { problems: [doubt("donewhen", `the turn broke down: ${messageOf(fault)}`)], incidents: [] };
}

function doubt(name: string, reason: string): TurnProblem {
  return { kind: "unreadable", name, status: "unknown", reason };
}

/** Under the ledger's lock, so that an incident which another turn or a check has found meanwhile fails this one too. */
function recordResult(home: Home, started: RunHistory, found: Found, taker: TurnTaker): Promise<TurnEnd> {
  const { id, entries, turns } = started;
  const commit = async (ledger: LedgerWriter): Promise<TurnEnd> => {
    const before = historyOf(id, await ledger.history(id));
    const known = incidentsOf(before);
    const isListed = (name: string): boolean =>
      found.problems.some((problem) => problem.kind === "never" && problem.name === name && problem.status === "fail");
    const missed = [...new Set(known.map(({ name }) => name))].filter((name) => !isListed(name));
    const problems = [
      ...missed.map((name): TurnProblem => ({ kind: "never", name, status: "fail", reason: "at an earlier check" })),
      ...found.problems,
    ];
    const status = turnStatusOf(problems);
    const incidents = found.incidents.filter(({ earlier, name, key }) => {
      return !earlier && !known.some((old) => old.name === name && JSON.stringify(old.key) === JSON.stringify(key));
    });
    const withdraws = status !== "pass" && isReopened(before) && !hasWithdrawn(before);
    const end = await record(ledger, id, "turn_result", {
      turn: turns.length,
      status,
      problems,
      ...(incidents.length > 0 && { incidents }),
      ...(withdraws && { withdraws }),
    });
    await taker.onRecorded?.(ledger, before);
    return end;
  };
  return home.ledger.transaction(commit, id, entries);
}

function hasWithdrawn({ entries }: RunHistory): boolean {
  const since = entries.slice(lastOf(entries, "verdict"));
  return since.some(({ kind, body }) => kind === "turn_result" && JSON.parse(body).withdraws);
}
