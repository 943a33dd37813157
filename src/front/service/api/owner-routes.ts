import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { refuseCutText } from "../../../core/contract/index.ts";
import { DonewhenError } from "../../../core/errors.ts";
import { CLAIM_STATUSES } from "../../../core/judge/index.ts";
import { type Fields, fieldOf, isFields, parseJson, textOf } from "../../../core/values/index.ts";
import { withLog } from "../../../run/index.ts";
import { validateAccess } from "../access-rules.ts";
import { parseContract } from "../contract-store.ts";
import { everyOfKind } from "../entries.ts";
import { openRun } from "../seal.ts";
import { gateOf, type ServedRun } from "../served-run.ts";
import { runToken } from "../tokens.ts";
import { answerReview, recheckRun } from "../verdict-requests.ts";
import { type App, route } from "./route.ts";
import {
  exitSchema,
  gateSchema,
  messagesSchema,
  next,
  pageQuery,
  resultSchema,
  waitLimitOf,
  waitQuery,
} from "./schemas.ts";

const sealRequest = z.strictObject({
  contract: z
    .string()
    .min(1)
    .max(100)
    .regex(/^[^\0]*$/),
  version: z.int().min(1).optional().describe("Default: the latest."),
  params: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()], { error: "give text, a number, true or false" }))
    .optional(),
  variant: z.string().optional(),
  level: z.string().optional(),
  agent: z.string().min(1).max(200).optional().describe("Your name for the agent, to group its runs by."),
  workspace: z
    .string()
    .min(1)
    .optional()
    .describe("Where the sources' paths start, on the service's machine. Default: its folder."),
  isolation: z.enum(["remote", "none"]).optional().describe("Say none if the agent could get at an owner's token."),
  default_attempts: z.int().min(1).max(100).optional().describe("Where the contract sets no `attempts`. Default: 1."),
  grace_ms: z
    .int()
    .min(0)
    .max(600_000)
    .optional()
    .describe("How much longer than `timeout` to wait for each claim, where you stop the agent and claim for it."),
  allow_already_done: z.boolean().optional(),
});
const sealed = z.object({
  run: z.string(),
  task: z.string(),
  token: z.string().describe("For the agent. It can only take this run's turns and claim it."),
  version: z.int(),
  attempts: z.int(),
  feedback: z.enum(["hints", "names", "full"]),
  timeout_ms: z.int().nullable(),
  warnings: z.array(z.string()),
});

const NAME = /^\P{C}{1,100}$/u;
const stored = z.object({ name: z.string(), version: z.int() });

const judged = { 200: ["The new verdict.", resultSchema], 202: ["Recorded, and not judged yet.", gateSchema] } as const;

export function ownerRoutes(app: App): void {
  route(
    app,
    {
      method: "post",
      path: "/v1/runs",
      name: "seal",
      who: "owner",
      summary: "Seal a stored contract, and so open a run",
      body: sealRequest,
      isIdempotent: true,
      answers: { 201: ["The run.", sealed] },
    },
    async ({ service, context, body, text, key }) => {
      const {
        allow_already_done: allowAlreadyDone,
        default_attempts: defaultAttempts,
        grace_ms: grace,
        ...request
      } = body;
      const { id, seal, served } = await openRun(
        service,
        { ...request, params: exactParams(text), allowAlreadyDone, defaultAttempts, grace },
        key,
      );
      const { version, attempts, feedback, timeout = null, warnings } = served ?? {};
      const token = runToken(service.home, id);
      return context.json(
        { run: id, task: seal.body.task, token, version, attempts, feedback, timeout_ms: timeout, warnings },
        201,
      );
    },
  );

  route(
    app,
    {
      method: "post",
      path: "/v1/runs/{id}/check",
      name: "check",
      who: "owner",
      summary: "Judge a run now, without using an attempt",
      query: waitQuery(30),
      body: z.strictObject({
        claim: z
          .enum(CLAIM_STATUSES)
          .optional()
          .describe("Default: the last claim. Without one, the result has no finding."),
        message: z.string().optional(),
        messages: messagesSchema,
        exit: exitSchema,
      }),
      answers: judged,
    },
    async ({ service, context, id, query, body }) =>
      verdictOrGate(context, await recheckRun(service, id, await withLog(body), waitLimitOf(context.req.raw, query))),
  );

  route(
    app,
    {
      method: "post",
      path: "/v1/runs/{id}/reviews",
      name: "review",
      who: "reviewer",
      summary: "Answer a review check, and judge the run again",
      query: waitQuery(30),
      body: z.strictObject({
        check: z.string().describe("Its name, or its place among the checks from 1."),
        accepted: z.boolean(),
        reason: z.string().optional(),
        attempt: z
          .int()
          .min(1)
          .optional()
          .describe("The attempt that you saw. The answer is refused after a later one."),
      }),
      answers: judged,
    },
    async ({ service, context, caller, id, query, body }) =>
      verdictOrGate(
        context,
        await answerReview(service, id, { ...body, by: caller.name ?? caller.id }, waitLimitOf(context.req.raw, query)),
      ),
  );
}

function verdictOrGate(context: Context, run: ServedRun): Response {
  const gate = gateOf(run);
  return gate.verdict === null ? context.json(gate, 202) : context.json(run.verdicts.at(-1)?.body);
}

/** Reads `params` again from the body's text, because `JSON.parse` rounds long numbers. */
function exactParams(body: string): Record<string, string> {
  const params = fieldOf(parseJson(body) as Fields, "params");
  return Object.fromEntries(
    Object.entries(isFields(params) ? params : {}).map(([name, value]) => [name, textOf(value)]),
  );
}

export function contractRoutes(app: App): void {
  route(
    app,
    {
      method: "put",
      path: "/v1/contracts/{name}",
      name: "storeContract",
      who: "owner",
      summary: "Store a version of a contract",
      body: "contract",
      answers: { 200: ["The latest version has this text already.", stored], 201: ["A new version.", stored] },
    },
    async ({ service, context, caller, id: name, text }) => {
      if (!NAME.test(name)) throw new DonewhenError("usage", "A contract's name is up to 100 printable characters.");
      refuseCutText(text, name);
      await validateAccess(service, parseContract(name, text));
      const { version, created } = await service.contracts.save(name, text, caller.id);
      return context.json({ name, version }, created ? 201 : 200);
    },
  );

  route(
    app,
    {
      method: "get",
      path: "/v1/contracts/{name}",
      name: "getContract",
      who: "owner",
      summary: "A contract's text, as it was stored",
      query: z.strictObject({ version: z.coerce.number().int().min(1).optional().describe("Default: the latest.") }),
      answers: { 200: ["The contract.", stored.extend({ text: z.string() })] },
    },
    async ({ service, context, id, query }) => {
      const { name, version, text } = await service.contracts.load(id, query.version);
      return context.json({ name, version, text });
    },
  );

  route(
    app,
    {
      method: "get",
      path: "/v1/contracts",
      name: "listContracts",
      who: "reader",
      summary: "Every stored version, newest first",
      query: pageQuery,
      answers: {
        200: [
          "One page.",
          z.object({ contracts: z.array(stored.extend({ stored_at: z.iso.datetime(), by: z.string() })), next }),
        ],
      },
    },
    async ({ service, context, query: { limit, cursor } }) => {
      const contracts: object[] = [];
      for await (const { seq, at, body } of everyOfKind(service.home.ledger, "contract", cursor)) {
        if (contracts.length === limit) return context.json({ contracts, next: String(seq + 1) });
        contracts.push({ name: body.name, version: body.version, stored_at: at, by: body.by });
      }
      return context.json({ contracts, next: null });
    },
  );
}
