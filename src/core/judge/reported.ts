import type { Contract } from "../contract/contract.ts";
import type { Evidence } from "./evidence.ts";
import type { CheckResult, Reported } from "./judgement.ts";

export const REPORTED_CHECK = "what the agent reported is true";

const MOST_QUOTED = 5;

/**
 * The check on the changes that the agent reported. It is left out where none could be matched, since it would then pass
 * words that nobody has checked.
 */
export function evaluateReported({ checksReported }: Contract, { statements = [] }: Evidence): CheckResult[] {
  const having = (status: Reported["status"]): Reported[] => statements.filter((one) => one.status === status);
  const untrue = having("fail").slice(0, MOST_QUOTED);
  const unmatched = having("unknown").length;
  if (!checksReported || unmatched === statements.length) return [];
  if (untrue.length === 0) {
    const reason = `but for ${unmatched} of its ${statements.length} sentences, which could not be checked`;
    return [{ name: REPORTED_CHECK, status: "pass", ...(unmatched > 0 && { reason }) }];
  }
  // The agent may read the hint, so it holds nothing of the record.
  const quotes = untrue.map(({ quote }) => `“${quote}”`).join(", ");
  const hint = `The record does not show this: ${quotes} Make it so, or say what really happened.`;
  const reason = untrue.map(({ quote, reason: why }) => `it said “${quote}”, but ${why}`).join("; ");
  return [{ name: REPORTED_CHECK, status: "fail", reason, hint }];
}

export function reportsFalsely(checks: readonly CheckResult[]): boolean {
  return checks.some(({ name, status }) => name === REPORTED_CHECK && status === "fail");
}
