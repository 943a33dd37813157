import type { Contract, Feedback } from "../core/contract/index.ts";
import { describeKey, describeTest, isWrong, type NotedTest, type Verdict } from "../core/judge/index.ts";
import type { Entry } from "../store/index.ts";
import { attemptsUsed, goesOn, isGreen, isReopened, type RecordedClaim, type RunHistory } from "./history.ts";
import type { Result } from "./result.ts";

export const PHASES = ["working", "judging", "in_review", "unreadable", "holding", "closed"] as const;

/** What a run waits for: the agent, a verdict, a person, its sources, the end of `holds_for`, or nothing. */
export type Phase = (typeof PHASES)[number];

/** What the agent of a run is granted, which differs between front ends. Times are in milliseconds. */
export interface Terms {
  readonly attempts: number;
  readonly feedback: Feedback;
  /** Absent where there is none, or where whoever started the agent stops it in time. */
  readonly timeout?: number;
  readonly holdsFor?: number;
  /** The agent may go on after a green verdict. Its next claim is then judged anew, and only red ones use an attempt. */
  readonly reopens?: boolean;
}

export interface RunState {
  readonly phase: Phase;
  readonly attemptsLeft: number;
  /**
   * What a claim by the agent does now. It uses an `attempt`, or does so as one that came too `late`. After an unknown
   * verdict it has the record `reread`, and after a green one it hears that `repeat`ed. It must `wait` while an earlier
   * one is judged. Otherwise it is `refuse`d.
   */
  readonly onClaim: "attempt" | "late" | "reread" | "repeat" | "wait" | "refuse";
}

/** All that the agent may learn of its run. */
export interface Standing {
  readonly run: string;
  /** Null while there is none, and while a newer one is on its way. */
  readonly verdict: Verdict | null;
  /** Only the owner or a reviewer can change the verdict now. */
  readonly final: boolean;
  /** How many claims the agent has made. */
  readonly attempt: number;
  readonly attempts_left: number;
  /** Empty unless the verdict is `not_done`. */
  readonly feedback: string;
  /** A turn has followed a green verdict, so there is none until the next claim. That claim costs no attempt. */
  readonly reopened?: true;
}

export const ATTEMPTS_UNDER_A_HOOK = 3;

const ASKS_FOR_A_VERDICT = ["claim", "review", "recheck"];
const MAX_STRAYS_TOLD = 20;
const MAX_TESTS_TOLD = 10;

/** The terms of a run in a home, by the way that its agent claims. Without one, donewhen started the agent. */
export function termsOf({ attempts, feedback, timeout }: Contract, via?: RecordedClaim["via"]): Terms {
  if (via === "hook") return { attempts: attempts ?? ATTEMPTS_UNDER_A_HOOK, feedback, timeout, reopens: true };
  return { attempts: attempts ?? 1, feedback, timeout: via && timeout };
}

/** The one place that decides whether an agent may claim, for every front end. */
export function runState(history: RunHistory, terms: Terms, now: number): RunState {
  const hasClaimed = attemptsUsed(history) > 0;
  const isLate = now > deadlineOf(history, terms);
  // A first claim is taken however late it is, so that the run gets a verdict.
  const attemptsLeft = isLate && history.claims.length > 0 ? 0 : unspentAttempts(history, terms);
  const phase = phaseOf(history, terms, attemptsLeft);
  const state = (onClaim: RunState["onClaim"]): RunState => ({ phase, attemptsLeft, onClaim });

  if (phase === "judging") return state("wait");
  if (history.pruned) return state("refuse");
  if (hasClaimed && phase === "unreadable") return state("reread");
  if (hasClaimed && isGreen(history.standing?.body) && !terms.reopens) return state("repeat");
  if (attemptsLeft <= 0) return state("refuse");
  return state(isLate ? "late" : "attempt");
}

export function standingOf(history: RunHistory, terms: Terms, now: number): Standing {
  const { phase, attemptsLeft } = runState(history, terms, now);
  const result = phase === "judging" ? undefined : history.standing?.body;
  return {
    run: history.id,
    verdict: result?.verdict ?? null,
    final: phase === "closed",
    attempt: attemptsUsed(history),
    attempts_left: attemptsLeft,
    feedback: result?.verdict === "not_done" ? feedbackOn(result, terms.feedback) : "",
    ...(phase === "working" && isReopened(history) && { reopened: true }),
  };
}

/** The entry that no verdict has answered yet. A run has at most one, which is why no claim gets two verdicts. */
export function openRequest({ entries }: RunHistory): Entry | undefined {
  const last = entries.findLast(({ kind }) => kind === "verdict" || ASKS_FOR_A_VERDICT.includes(kind));
  return last?.kind === "verdict" ? undefined : last;
}

export function isJudged(history: RunHistory): boolean {
  return openRequest(history) === undefined;
}

/** While a `done` verdict is being checked again under `holds_for`: when that ends, and the entry of the last check. */
export function holdOf(
  { entries, verdicts, standing }: RunHistory,
  { holdsFor }: Terms,
): { ends: number; last: Entry } | undefined {
  if (!holdsFor || standing?.body.verdict !== "done") return undefined;
  const streakStart = verdicts.findLastIndex(({ body }) => body.verdict !== "done") + 1;
  const lastTurn = entries.findLast(goesOn)?.seq ?? 0;
  const streak = entries.filter(({ kind }) => kind === "verdict").slice(streakStart);
  const first = streak.find(({ seq }) => seq > lastTurn);
  const checks = entries.filter(({ kind, seq }) => kind === "held" && seq > (first?.seq ?? 0));
  if (first === undefined || checks.some(({ body }) => JSON.parse(body).over)) return undefined;
  return { ends: Date.parse(first.at) + holdsFor, last: checks.at(-1) ?? first };
}

function phaseOf(history: RunHistory, terms: Terms, attemptsLeft: number): Phase {
  if (history.pruned) return "closed";
  if (!isJudged(history)) return "judging";
  switch (history.standing?.body.verdict) {
    case undefined:
      return "working";
    case "needs_review":
      return "in_review";
    case "unknown":
      return "unreadable";
    case "done":
      return holdOf(history, terms) === undefined ? "closed" : "holding";
    case "not_done":
      return attemptsLeft > 0 ? "working" : "closed";
  }
}

/** Each attempt has the whole `timeout`: from the seal, from the verdict that sent the agent back, or from a turn. */
export function deadlineOf(history: RunHistory, { timeout = Infinity, reopens }: Terms): number {
  const verdict = attemptsUsed(history) > 0 || isReopened(history) ? history.verdicts.at(-1) : undefined;
  if (!isJudged(history) || (reopens && isGreen(verdict?.body))) return Infinity;
  const since = (verdict ?? history.seal).at;
  const turns = history.turns.filter(({ at }) => at >= since);
  const start = isReopened(history) ? (turns[0]?.at ?? since) : since;
  // A turn that itself comes too late renews nothing.
  return turns.reduce(
    (deadline, { at, renews }) => (renews && Date.parse(at) <= deadline ? Date.parse(at) + timeout : deadline),
    Date.parse(start) + timeout,
  );
}

function unspentAttempts(history: RunHistory, { attempts, reopens }: Terms): number {
  const used = attemptsUsed(history);
  const result = used > 0 ? history.standing?.body : undefined;
  // No later attempt could undo an incident, and work that drifted was not the agent's failure.
  const isOver = result && (result.incidents.length > 0 || result.drifted || (result.verdict === "done" && !reopens));
  if (history.pruned || isOver) return 0;
  const { entries } = history;
  return attempts - used + greenAttempts(entries, reopens ? entries.length : entries.findLastIndex(goesOn));
}

/** How many attempts were green at the first read that could decide them, before the entry at `end`. */
function greenAttempts(entries: readonly Entry[], end: number): number {
  let count = 0;
  let isUndecided = false;
  for (const { kind, body } of entries.slice(0, Math.max(0, end))) {
    if (kind === "claim") isUndecided ||= JSON.parse(body).by === "agent";
    const result: Result | undefined = kind === "verdict" && isUndecided ? JSON.parse(body) : undefined;
    if (result === undefined || result.verdict === "unknown") continue;
    if (isGreen(result)) count++;
    isUndecided = false;
  }
  return count;
}

/** Whatever the agent learns of the contract, it can aim at, so by default it learns only the hints. */
function feedbackOn({ checks, unexpected }: Result, level: Feedback): string {
  const failures = checks
    .filter(({ status }) => status === "fail")
    .map(({ name, reason, hint, tests }) => {
      const line = [level !== "hints" && name, level === "full" && reason, hint].filter(Boolean).join(": ");
      return [line, ...testFeedback(tests?.noted ?? [], level)].join("\n");
    });
  const strays = {
    hints: [],
    names: unexpected.length > 0 ? ["nothing else changed"] : [],
    full: unexpected
      .slice(0, MAX_STRAYS_TOLD)
      .map(({ record, key, change }) => `${record} ${describeKey(key)} should not have been ${change}`),
  };
  return ["not done", ...[...failures, ...strays[level]].filter(Boolean).map((line) => `- ${line}`)].join("\n");
}

function testFeedback(noted: readonly NotedTest[], level: Feedback): string[] {
  const wrong = noted.filter(isWrong).slice(0, MAX_TESTS_TOLD);
  return (level === "hints" ? [] : wrong).flatMap((test) => [
    `  ${describeTest(test)}`,
    ...((level === "full" && test.message?.split("\n").map((line) => `    ${line}`)) || []),
  ]);
}
