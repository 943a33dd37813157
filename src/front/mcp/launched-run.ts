import { readFileSync, writeFileSync } from "node:fs";
import { DonewhenError } from "../../core/errors.ts";
import {
  type AgentRun,
  askThroughSocket,
  type Brief,
  type Standing,
  sayThroughSocket,
  turnThroughSocket,
} from "../../run/index.ts";

/**
 * The run of an agent that donewhen launched. A claim goes to the claim file and is judged when the agent has ended:
 * until then it could still change the record, and a verdict given earlier would be a free attempt.
 */
export async function launchedAgentRun(briefFile: string, wanted?: string): Promise<AgentRun> {
  const { run, task, attempt, attempts, feedback, claimFile, socket, hasPeople, hasUser } = readBrief(briefFile);
  if (wanted !== undefined && wanted !== run)
    throw new DonewhenError("usage", `This agent was launched for ${run}, and cannot serve ${wanted}.`);
  const verdict = attempt > 1 ? "not_done" : null;
  const before = { run, verdict, final: false, attempt: attempt - 1, attempts_left: attempts - attempt + 1 } as const;
  let answer: Standing = { ...before, feedback };
  return {
    judgesOnExit: true,
    standing: async () => ({ ...answer, task }),
    async claim(claim) {
      writeFileSync(claimFile, JSON.stringify(claim));
      answer = { ...before, verdict: null, attempt, attempts_left: attempts - attempt, feedback: "" };
      return answer;
    },
    turn: (request) => turnThroughSocket(socket, request),
    customer: hasPeople ? (request) => askThroughSocket(socket, request) : undefined,
    say: hasUser ? (text) => sayThroughSocket(socket, text) : undefined,
  };
}

function readBrief(file: string): Brief {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    throw new DonewhenError("run_closed", "The attempt that this agent was launched for has ended.");
  }
}
