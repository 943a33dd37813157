import { z } from "@hono/zod-openapi";
import { DonewhenError } from "../../../core/errors.ts";
import { CLAIM_STATUSES } from "../../../core/judge/index.ts";
import { type AgentRun, answerOf, isJudged, withLog } from "../../../run/index.ts";
import { agentAnswer } from "../served-run.ts";
import type { Service } from "../service.ts";
import { servedTurn } from "../turns.ts";
import { claimRun } from "../verdict-requests.ts";
import { awaitRun } from "../waiting.ts";
import { identify } from "./callers.ts";
import { type App, route } from "./route.ts";
import { answerSchema, exitSchema, messagesSchema, turnSchema, waitLimitOf, waitQuery } from "./schemas.ts";

/** The REST routes that a run's own token may call. */
export function agentRoutes(app: App): void {
  route(
    app,
    {
      method: "post",
      path: "/v1/runs/{id}/claim",
      name: "claim",
      who: "run",
      summary: "Say how the work ended, and hear what `feedback` allows",
      query: waitQuery(30),
      body: z.strictObject({
        status: z.enum(CLAIM_STATUSES).optional().describe("Default: what `messages` show, else `done`."),
        message: z.string().nullish(),
        messages: messagesSchema,
        exit: exitSchema,
        checks: z.array(z.string()).optional().describe("As in a claim file. The service runs none."),
      }),
      isIdempotent: true,
      answers: { 200: ["The claim's verdict.", answerSchema], 202: ["Recorded, and not judged yet.", answerSchema] },
    },
    async ({ service, context, id, query, body: { status, message, messages, exit }, key }) => {
      const said = await withLog({ claim: status, message: message ?? undefined, messages, exit });
      const claim = { ...said, status: said.claim ?? "done" };
      const answer = agentAnswer(await claimRun(service, id, claim, waitLimitOf(context.req.raw, query), key));
      return context.json(answer, answer.verdict === null ? 202 : 200);
    },
  );

  route(
    app,
    {
      method: "post",
      path: "/v1/runs/{id}/turns",
      name: "turn",
      who: "run",
      orOwner: true,
      summary: "Judge a conversation so far, before its last reply goes out",
      body: z.strictObject({
        messages: messagesSchema,
        message: z.string().nullish().describe("The reply alone."),
      }),
      answers: { 200: ["How the turn went. A run's token gets only `status` and `feedback`.", turnSchema] },
    },
    async ({ service, context, caller, id, body: { messages, message } }) => {
      const by = caller.role === "run" ? "agent" : "owner";
      const turn = await servedTurn(service, id, { messages, message: message ?? undefined }, by);
      return context.json(by === "agent" ? answerOf(turn) : turn);
    },
  );

  route(
    app,
    {
      method: "get",
      path: "/v1/runs/{id}/claim",
      name: "getAnswer",
      who: "run",
      summary: "The task, and the answer to the last claim",
      query: waitQuery(0),
      answers: { 200: ["The answer as it stands.", answerSchema.extend({ task: z.string() })] },
    },
    async ({ service, context, id, query }) => {
      const run = await awaitRun(service, id, waitLimitOf(context.req.raw, query), isJudged);
      return context.json({ ...agentAnswer(run), task: run.seal.body.task });
    },
  );
}

/** Serves MCP for every run at /mcp. The token says which run is meant. */
export function mcpRoute(app: App): void {
  app.all("/mcp", async (context) => {
    const { id, role } = await identify(context);
    const { service } = context.var;
    const { raw } = context.req;
    if (role !== "run") throw new DonewhenError("forbidden", "This needs a run's own token.");
    const { answerMcp } = await import("../../mcp/http.ts");
    const onFault = (err: unknown): void => service.log.error({ err, run: id }, "tool failed");
    return answerMcp(raw, servedAgentRun(service, id, raw.signal), service.settings.maxBody, onFault);
  });
}

/** A run of this service. It has no customer, because the service takes no contract with a score. */
function servedAgentRun(service: Service, id: string, signal: AbortSignal): AgentRun {
  return {
    async standing(millis) {
      const run = await awaitRun(service, id, { millis, signal }, isJudged);
      return { ...agentAnswer(run), task: run.seal.body.task };
    },
    claim: async (claim, millis = Infinity) => agentAnswer(await claimRun(service, id, claim, { millis, signal })),
    turn: async (request) => answerOf(await servedTurn(service, id, request, "agent")),
  };
}
