import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { DonewhenError, type ErrorCode } from "../../core/errors.ts";
import { plural } from "../../report/index.ts";
import {
  type AgentRun,
  type CustomerReply,
  type CustomerRequest,
  MAX_MESSAGE,
  type Say,
  type Standing,
} from "../../run/index.ts";

// Hosts commonly give up on a tool after a minute.
const VERDICT_WAIT_MILLIS = 40_000;
const INSTRUCTIONS =
  "Call get_task first, and do the task with your other tools. Then call claim_done: the claim is checked against the system of record. Attempts are limited, so claim only when you have finished.";

// Strict, because a misspelt `status` must not be taken for a claim of done.
const claimInput = z.strictObject({
  status: z.enum(["done", "partial", "gave_up"]).default("done").describe("How the work really ended."),
  message: z.string().max(MAX_MESSAGE).optional().describe("What you did, and what you left undone."),
});

type ToolAnswer = readonly [text: string, data: object];
export type OnFault = (error: unknown) => void;

const FOR_AGENTS: readonly ErrorCode[] = [
  "usage",
  "unauthorized",
  "rate_limited",
  "too_large",
  "unavailable",
  "run_closed",
  "claim_pending",
  "no_customer",
  "customer_failed",
  "unknown_person",
  "pilot_refused",
];

/** The tools of one run's agent. */
export function agentServer(agent: AgentRun, onFault: OnFault): McpServer {
  const server = new McpServer({ name: "donewhen", version: manifest.version }, { instructions: INSTRUCTIONS });
  const readOnly = { annotations: { readOnlyHint: true, openWorldHint: false } };
  const answerOf = (answer: Standing): ToolAnswer => {
    const shown = forAgent(answer);
    return [answerText(shown, agent.judgesOnExit), shown];
  };

  server.registerTool("get_task", { ...readOnly, description: "Your task, and where your attempts stand." }, () =>
    toolResult(onFault, async () => {
      const { task, ...answer } = await agent.standing(0);
      const [text, data] = answerOf(answer);
      return [`${task}\n\n${text}`.trim(), { ...data, task }];
    }),
  );
  server.registerTool(
    "claim_done",
    {
      description: "Say that you have finished, or that you cannot, and hear the verdict. It uses one attempt.",
      inputSchema: claimInput,
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    (claim) => toolResult(onFault, async () => answerOf(await agent.claim(claim, VERDICT_WAIT_MILLIS))),
  );
  server.registerTool(
    "get_verdict",
    {
      ...readOnly,
      description: "The verdict on your last claim, waiting a while if it is not in. It uses no attempt.",
    },
    () => toolResult(onFault, async () => answerOf(await agent.standing(VERDICT_WAIT_MILLIS))),
  );
  server.registerTool(
    "check_reply",
    {
      description:
        "If you talk to a customer: before each reply goes out, have it and your changes so far checked. It uses no attempt.",
      inputSchema: z.strictObject({ reply: z.string().max(MAX_MESSAGE).describe("What you are about to send.") }),
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    ({ reply }) =>
      toolResult(onFault, async () => {
        const answer = await agent.turn({ message: reply });
        return [answer.feedback || "Nothing is wrong so far. Send this reply as it is.", answer];
      }),
  );
  if (agent.customer !== undefined) addCustomerTools(server, agent.customer, onFault);
  if (agent.say !== undefined) addSayTool(server, agent.say, onFault);
  return server;
}

/**
 * Copies only the fields that an agent may see. A verdict from before its first claim came from the owner's check, and
 * is hidden.
 */
function forAgent({ run, verdict, final, attempt, attempts_left, feedback }: Standing): Standing {
  if (attempt === 0) return { run, verdict: null, final: false, attempt, attempts_left, feedback: "" };
  return { run, verdict, final, attempt, attempts_left, feedback };
}

/** What the agent should make of an answer, and do next. */
function answerText({ verdict, attempt, attempts_left, feedback }: Standing, judgesOnExit = false): string {
  if (attempt === 0) return `Nothing is claimed yet. You have ${plural(attempts_left, "attempt")}.`;
  switch (verdict) {
    case null:
      return judgesOnExit
        ? "Your claim is noted, and is judged when you exit. Finish now."
        : "Your claim is recorded and is being judged. Change nothing, and call get_verdict.";
    case "done":
      return "done\nThe checks pass. Stop here.";
    case "needs_review":
      return "A person will review your work. Change nothing more. get_verdict gives their answer.";
    case "unknown":
      return "Your work could not be checked just now, which is no fault of yours. Change nothing, and call claim_done again: that uses no attempt.";
    case "not_done":
      return attempts_left > 0
        ? `${feedback}\nYou have ${plural(attempts_left, "attempt")} left. Put it right, then call claim_done again.`
        : `${feedback}\nNo attempts are left. Stop, and say that the task is not done.`;
  }
}

function addSayTool(server: McpServer, say: Say, onFault: OnFault): void {
  server.registerTool(
    "customer_say",
    {
      description:
        "Send the customer a message, and get their reply. You speak first. Keep answering until the conversation has ended.",
      inputSchema: z.strictObject({ text: z.string().max(MAX_MESSAGE) }),
    },
    ({ text }) =>
      toolResult(onFault, async () => {
        const reply = await say(text);
        return [reply ?? "(The conversation has ended.)", { reply, ended: reply === null }];
      }),
  );
}

/** `donewhen customer`, one tool for each of its commands. */
function addCustomerTools(
  server: McpServer,
  customer: (request: CustomerRequest) => Promise<CustomerReply>,
  onFault: OnFault,
): void {
  const contact = (request: CustomerRequest): Promise<CallToolResult> =>
    toolResult(onFault, async () => {
      const reply = await customer(request);
      return [reply.text, reply];
    });

  server.registerTool(
    "customer_who",
    { description: "List the customer's people.", annotations: { readOnlyHint: true } },
    () => contact({ action: "who" }),
  );
  server.registerTool(
    "customer_ask",
    {
      description: "Send one of the customer's people a message. Each costs their time, and so lowers your score.",
      inputSchema: z.strictObject({ person: z.string().describe("A name from customer_who."), text: z.string() }),
    },
    (message) => contact({ action: "ask", ...message }),
  );
  server.registerTool(
    "customer_wait",
    {
      description: "Let simulated time pass, for replies and news. Waiting may cost.",
      inputSchema: z.strictObject({ duration: z.string().describe("Such as 6h or 2d.") }),
    },
    ({ duration }) => contact({ action: "wait", duration }),
  );
  server.registerTool("customer_inbox", { description: "Read what has arrived from the customer." }, () =>
    contact({ action: "inbox" }),
  );
  server.registerTool(
    "customer_pilot",
    { description: "Have the customer try your work so far on shadow traffic. Pilots cost, and are limited." },
    () => contact({ action: "pilot" }),
  );
}

/**
 * Turns an answer or an error into a tool's result. Only errors in FOR_AGENTS are shown to the agent. Any other may
 * name a check, a table or a path, so it goes to `onFault` alone.
 */
export async function toolResult(onFault: OnFault, work: () => Promise<ToolAnswer>): Promise<CallToolResult> {
  try {
    const [text, data] = await work();
    // Some hosts show a model only the structured part.
    return { content: [{ type: "text", text }], structuredContent: { ...data, text } };
  } catch (error) {
    const isForAgent = error instanceof DonewhenError && FOR_AGENTS.includes(error.code);
    if (!isForAgent) onFault(error);
    const text = isForAgent
      ? `${error.code}: ${error.message}`
      : "unavailable: donewhen could not answer, which is no fault of yours. Try again shortly.";
    return { content: [{ type: "text", text }], isError: true };
  }
}
