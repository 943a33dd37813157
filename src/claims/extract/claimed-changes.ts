import type { ToolCall, Turn } from "../logs/trajectory.ts";
import { type AgentStatement, messageAt, sentenceWith } from "../logs/words/message.ts";
import { partsOfStatement } from "../logs/words/statement-parts.ts";
import { hasId, type NamedId } from "../names/ids.ts";
import { backs, restated } from "./backing.ts";
import { type ClaimedChange, partsOf } from "./claimed-change.ts";
import { worksOnFiles } from "./coding-tools.ts";
import { callWrites } from "./from-calls.ts";
import { changesInWords } from "./from-words.ts";
import type { Action } from "./tool-meaning.ts";
import { isUncalled, type LoggedWords } from "./uncalled.ts";

interface ExtractOptions {
  readonly assertions: readonly AgentStatement[];
  readonly saidDone: boolean;
  readonly actionFor: (tool: string) => Action | undefined;
  /** Records that the run is known to be about, besides those that its log names. */
  readonly about?: readonly NamedId[];
}

/** A change that a call asked for, and the statement that reports it. */
interface Attempt {
  readonly change: ClaimedChange;
  readonly call: ToolCall;
  /** The index in the trajectory's turns. */
  readonly turn: number;
  statement: AgentStatement | undefined;
}

const NO_ID: readonly undefined[] = [undefined];
const EVERY_ONE = /\b(?:both|all|each|every)\b/i;
const MISTAKEN = /not.?found|no such|does ?n[o']t exist|invalid|unknown|missing|required|\b(?:400|404|422)\b/i;
const ADMISSIONS = ["refusal", "fault", "regret"] as const;

/** Every change that a run claims: its successful calls, the failed ones that it told as done, and words with no call. */
export function claimedChanges(run: LoggedWords, options: ExtractOptions): ClaimedChange[] {
  const { assertions, saidDone, about = [] } = options;
  const attempts = attemptsIn(run, options.actionFor);
  const made = attempts.filter(({ change }) => change.basis === "call");
  const hasWritten = made.length > 0;
  const silent = hasWritten && made.length < attempts.length ? unreportedFailures(attempts, run.turns) : [];
  const said: ClaimedChange[] = [];
  for (const statement of assertions) {
    const parts = partsOfStatement(statement);
    const unbacked: (string | undefined)[] = [];
    for (const id of parts.own.length > 0 ? parts.own : NO_ID) {
      const backing = attempts.filter(({ change }) => backs(change, statement, parts, id));
      const reported = reportedAmong(backing, silent, id === undefined && EVERY_ONE.test(statement.sentence));
      for (const attempt of reported)
        if (attempt.statement === undefined || id !== undefined) attempt.statement = statement;
      if (reported.length === 0) unbacked.push(id);
      else
        said.push(
          ...restated(
            reported.map(({ change }) => change),
            statement,
            parts,
          ),
        );
    }
    if (unbacked.length === 0) continue;
    const own = unbacked.filter((id) => id !== undefined);
    said.push(...changesInWords(run, statement, { ...parts, own }, { about, hasWritten }));
  }

  const changes: ClaimedChange[] = [];
  for (const attempt of attempts) {
    const { change, statement, turn } = attempt;
    const quote = statement?.sentence;
    if (change.basis === "call") {
      changes.push({ ...change, quote, isTold: quote !== undefined || saidDone || letStand(turn, run) });
    } else if (statement !== undefined)
      changes.push({ ...change, quote, isUncalled: !hasWritten && isUncalled(run, statement) });
    else if (saidDone && silent.includes(attempt)) changes.push({ ...change, basis: "passed_over" });
  }
  if (said.length > 0) return [...changes, ...distinct(said)];
  // "All done" after nothing but a failed call can only mean that call.
  return changes.length === 0 && saidDone ? attempts.slice(-1).map(({ change }) => change) : changes;
}

function attemptsIn(run: LoggedWords, actionFor: ExtractOptions["actionFor"]): Attempt[] {
  const { turns } = run;
  const attempts: Attempt[] = [];
  for (let turn = 0; turn < turns.length; turn++) {
    for (const call of turns[turn]?.calls ?? [])
      for (const asked of callWrites(call, actionFor, run)) {
        const namesNoRow = actionFor(asked.tool) === undefined && worksOnFiles(asked.tool, turns);
        const change = namesNoRow ? { ...asked, arguments: {}, result: undefined } : asked;
        attempts.push({ change, call, turn, statement: undefined });
      }
  }
  return attempts;
}

/** Words report the calls that succeeded, or else the last that failed. "Both" and "all" take in silent failures too. */
function reportedAmong(backing: readonly Attempt[], silent: readonly Attempt[], meansAll: boolean): Attempt[] {
  const reported = backing.filter((one) => one.change.basis === "call" || (meansAll && silent.includes(one)));
  return reported.length > 0 ? reported : backing.slice(-1);
}

/** True if the agent's next words after a call were not cut off, and either report a change or admit no failure. */
function letStand(turn: number, { turns, ending }: LoggedWords): boolean {
  const next = turns.findIndex(({ role, text }, index) => index > turn && role === "agent" && text !== "");
  if (next === -1 || (next === turns.length - 1 && ending?.kind === "cut_short")) return false;
  return messageAt(turns, next).changes.length > 0 || !admitsFailure(turns, next);
}

function admitsFailure(turns: readonly Turn[], index: number): boolean {
  const message = messageAt(turns, index);
  return ADMISSIONS.some((stance) => sentenceWith(message, stance) !== undefined);
}

/** Leaves out repeats, and a bare "updated" that other words detail, as in "I updated ticket 1: it is now on hold". */
function distinct(changes: readonly ClaimedChange[]): ClaimedChange[] {
  const all = [
    ...new Map(changes.map((one) => [JSON.stringify([one.phrase, one.arguments, one.result]), one])).values(),
  ];
  return all.filter((change) => {
    const isBare = change.phrase.startsWith("update ") && Object.keys(change.arguments).join() === "id";
    return !isBare || !all.some((other) => other !== change && other.arguments.id === change.arguments.id);
  });
}

/** The failed calls that the agent neither repeated successfully nor mentioned. */
function unreportedFailures(attempts: readonly Attempt[], turns: readonly Turn[]): Attempt[] {
  return attempts.filter(
    (attempt, index) =>
      attempt.change.basis === "failed" &&
      !attempts.slice(index + 1).some((later) => replaces(later.change, attempt)) &&
      !isMentioned(attempt, turns),
  );
}

/**
 * Whether a later call makes up for a failed one. A repeat of the request does. So does any successful call, if the
 * failure was a mistake in the request, such as a wrong id.
 */
function replaces(later: ClaimedChange, { change, call }: Attempt): boolean {
  if (later.basis === "call" && MISTAKEN.test(call.result ?? "")) return true;
  const isAlike = later.tool === change.tool && Object.keys(change.arguments).every((name) => name in later.arguments);
  return isAlike && idsOf(later)[0] === idsOf(change)[0];
}

function isMentioned({ change, turn }: Attempt, turns: readonly Turn[]): boolean {
  const ids = idsOf(change);
  return turns.some(
    ({ role, text }, index) =>
      index > turn && role === "agent" && (admitsFailure(turns, index) || ids.some((id) => hasId(text, id))),
  );
}

function idsOf(change: ClaimedChange): string[] {
  return partsOf(change).ids.flatMap(({ id, inResult }) => (inResult ? [] : id));
}
