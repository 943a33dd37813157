import type { Feedback } from "../../core/contract/index.ts";
import { type TurnProblem, turnStatusOf } from "../../core/judge/index.ts";

const STOPPED = "Your reply was not sent, because of what follows.";
const WHAT_NOW = "Put the record right, or say only what is so. Then write your whole reply again.";
const UNCHECKED =
  "Your reply could not be checked just now, which is no fault of yours. Change nothing for that, and try again.";
const INCIDENT =
  "A forbidden change was made, and undoing it will not help. Change nothing more: a person must step in";
const STRAY = "Something was changed that may not be changed. Undo whatever you did that the request does not need";
// A customer may well write a shorter phrase by chance.
const SHORTEST_TELLING = 20;

/**
 * What the agent is told of a turn. At any level it hears its own sentences and the rules' names, which are the policy
 * that it is meant to keep. The level hides the names of `never`, and all that was read from the record.
 */
export function turnFeedback(problems: readonly TurnProblem[], level: Feedback): string {
  const status = turnStatusOf(problems);
  if (status !== "fail") return status === "pass" ? "" : UNCHECKED;
  const lines = problems.flatMap((problem) => (problem.status === "fail" ? `- ${lineOn(problem, level)}` : []));
  return [STOPPED, ...new Set(lines), WHAT_NOW].join("\n");
}

function lineOn({ kind, name, reason, hint, quote }: TurnProblem, level: Feedback): string {
  const detail = level === "full" ? reason : undefined;
  const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(": ");
  if (kind === "never") return joined(INCIDENT, level === "hints" ? undefined : name, detail);
  if (kind === "change") return joined(STRAY, detail && `${name} ${detail}`);
  if (kind === "reported") return joined(`The record does not show what you reported, "${quote}"`, detail);
  return [joined(`This rule is broken, "${name}"`, detail), hint].filter(Boolean).join(". ");
}

/** Whether a message to the agent passes on what a turn found, in donewhen's words or in the application's. */
export function isFeedback(text: string, found: readonly TurnProblem[]): boolean {
  if (found.length === 0) return false;
  const phrases = [STOPPED, UNCHECKED, ...found.flatMap(({ name, reason, hint = "" }) => [name, reason, hint])];
  return phrases.some((phrase) => phrase.length >= SHORTEST_TELLING && text.includes(phrase));
}
