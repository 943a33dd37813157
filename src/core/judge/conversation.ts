import type { Contract } from "../contract/contract.ts";
import type { Evidence } from "./evidence.ts";
import type { CheckResult } from "./judgement.ts";

const NAME = "the customer is heard out";
const HINT = "The customer had not finished. Keep answering until you are told that the conversation has ended.";

/** One check, where a simulated customer took part. */
export function evaluateConversation({ user, isPolicy }: Contract, evidence: Evidence): CheckResult[] {
  const { conversation, claim } = evidence;
  if (user === undefined || conversation === undefined) return [];
  const failure = customersFailure(evidence);
  if (failure !== undefined) return [{ name: NAME, status: "unknown", reason: failure }];
  if (user.mayLeave) return [];
  const fail = (reason: string): CheckResult[] => [{ name: NAME, status: "fail", reason, hint: HINT }];
  const { state, messages } = conversation;
  if (state === "open") {
    return fail(
      messages === 0
        ? "the agent never spoke to the customer"
        : `the agent left after the customer's message ${messages}, and the customer had not finished`,
    );
  }
  // A policy passes an agent that does nothing, so only an answer shows that the last request was taken up.
  if (state === "said_all" && isPolicy && !claim?.message) return fail("the customer's last message got no answer");
  return [{ name: NAME, status: "pass" }];
}

/** Why the customer gave the agent no fair run, if so. */
export function customersFailure({ conversation }: Evidence): string | undefined {
  if (conversation?.state === "waiting") return "the simulated customer had not replied when the agent ended";
  return conversation?.state === "failed" ? `the simulated customer failed: ${conversation.reason}` : undefined;
}

/** Work that the customer's failure cut short shows nothing against the agent. */
export function excused({ hint, ...check }: CheckResult): CheckResult {
  if (check.status !== "fail") return check;
  return { ...check, status: "unknown", reason: `cut short by the customer${check.reason ? `: ${check.reason}` : ""}` };
}
