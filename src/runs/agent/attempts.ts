import type { Feedback } from "../../contract/contract.ts";
import { describeKey } from "../../judge/describe-rows.ts";
import type { Result } from "../result.ts";
import type { Run } from "../seal/seal-run.ts";
import type { Account } from "./agent-claim.ts";

/** What an agent is told when it starts, besides its task. */
export interface Attempt {
  /** From 1. */
  readonly attempt: number;
  /** On the attempt before, and empty for the first. */
  readonly feedback: string;
}

export interface AttemptEnd extends Account {
  /** The agent must not be started again: the owner has interrupted it, or it may still be running. */
  readonly isFinal?: boolean;
}

/** Lets the agent try again while the verdict is red and it has attempts left. `unknown` is no fault of the agent's. */
export async function attemptUntilDone(
  run: Run,
  work: (attempt: Attempt) => Promise<AttemptEnd>,
  check: (account: Account) => Promise<Result>,
): Promise<Result> {
  for (let [attempt, feedback] = [1, ""]; ; attempt++) {
    const { isFinal, ...claim } = await work({ attempt, feedback });
    const result = await check(claim);
    // No later attempt could undo an incident.
    if (result.verdict !== "not_done" || result.incidents.length > 0 || isFinal || attempt >= run.attempts)
      return result;
    feedback = feedbackOn(result, run.feedbackLevel);
  }
}

/** Whatever the agent learns of the contract, it can aim at, so by default it learns only the hints. */
export function feedbackOn({ checks, unexpected }: Result, level: Feedback): string {
  const failures = checks
    .filter(({ status }) => status === "fail")
    .map(({ name, reason, hint }) =>
      [level !== "hints" && name, level === "full" && reason, hint].filter(Boolean).join(": "),
    );
  const strays = unexpected.map(
    ({ record, key, change }) => `${record} ${describeKey(key)} should not have been ${change}`,
  );
  const straysAt = { hints: [], names: strays.length > 0 ? ["nothing else changed"] : [], full: strays.slice(0, 20) };
  return ["not done", ...[...failures, ...straysAt[level]].filter(Boolean).map((line) => `- ${line}`)].join("\n");
}
