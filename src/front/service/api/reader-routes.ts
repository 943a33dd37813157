import { z } from "@hono/zod-openapi";
import { exportReceipt, PHASES, sealedText } from "../../../run/index.ts";
import { gateOf, historyJson, isDecided, listedRun, listRuns, readRun } from "../served-run.ts";
import { awaitRun } from "../waiting.ts";
import { type App, route } from "./route.ts";
import {
  FINDINGS,
  gateSchema,
  listedSchema,
  next,
  pageQuery,
  problemSchema,
  resultSchema,
  turnStatus,
  VERDICTS,
  waitLimitOf,
  waitQuery,
} from "./schemas.ts";

const page = {
  200: ["One page, which may be short and still have a next.", z.object({ runs: z.array(listedSchema), next })],
} as const;
const filters = pageQuery.extend({ contract: z.string().optional(), agent: z.string().optional() });
const flag = z
  .enum(["true", "false"])
  .transform((text) => text === "true")
  .optional();
const dated = z.array(z.looseObject({ at: z.iso.datetime() }));
const history = listedSchema.extend({
  task: z.string(),
  pruned: z.boolean(),
  version: z.int().nullable(),
  warnings: z.array(z.string()),
  claims: dated,
  turns: z.array(z.object({ at: z.iso.datetime(), status: turnStatus, problems: z.array(problemSchema) })),
  answers: dated,
  verdicts: dated,
  webhooks: dated,
});

const envelope = z.object({
  payloadType: z.string(),
  payload: z.string(),
  signatures: z.array(z.object({ keyid: z.string(), sig: z.string() })),
});

export function readerRoutes(app: App): void {
  const readerGet = { method: "get", who: "reader" } as const;

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs",
      name: "listRuns",
      summary: "Runs, newest first",
      query: filters.extend({
        verdict: z.enum([...VERDICTS, "open"]).optional(),
        finding: z.enum(FINDINGS).optional().describe("The latest. With false_completion, that of any claim."),
        incident: flag,
        mended: flag,
        state: z.enum(PHASES).optional(),
      }),
      answers: page,
    },
    async ({ service, context, query }) => context.json(await listRuns(service.home.ledger, query)),
  );

  route(
    app,
    {
      ...readerGet,
      path: "/v1/reviews",
      name: "listReviews",
      summary: "The runs that wait for a person",
      query: filters,
      answers: page,
    },
    async ({ service, context, query }) =>
      context.json(await listRuns(service.home.ledger, { ...query, state: "in_review" })),
  );

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs/{id}",
      name: "getRun",
      summary: "A run's latest result",
      answers: { 200: ["The result.", resultSchema] },
    },
    async ({ service, context, id }) => {
      const run = await readRun(service.home.ledger, id);
      const { contract, verdict, claim, finding } = listedRun(run);
      return context.json(run.standing?.body ?? { run: id, contract, verdict, claim, finding });
    },
  );

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs/{id}/gate",
      name: "gate",
      summary: "Wait until the run is done, or will not be",
      query: waitQuery(0),
      answers: { 200: ["The verdict is done.", gateSchema], 409: ["It is not, or not yet.", gateSchema] },
    },
    async ({ service, context, id, query }) => {
      const gate = gateOf(await awaitRun(service, id, waitLimitOf(context.req.raw, query), isDecided));
      return context.json(gate, gate.verdict === "done" ? 200 : 409);
    },
  );

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs/{id}/history",
      name: "getHistory",
      summary: "A run's turns, claims, reviews, verdicts and webhooks",
      answers: { 200: ["Each list is oldest first.", history] },
    },
    async ({ service, context, id }) => context.json(historyJson(await readRun(service.home.ledger, id))),
  );
}

export function receiptRoutes(app: App): void {
  const readerGet = { method: "get", who: "reader" } as const;

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs/{id}/receipt",
      name: "getReceipt",
      summary: "The signed receipt of the latest verdict, of an earlier one, or of the seal",
      query: z.strictObject({
        seal: z.enum(["true", "false"]).optional(),
        verdict: z.coerce.number().int().min(1).optional(),
      }),
      answers: { 200: ["A DSSE envelope.", envelope] },
    },
    async ({ service: { home }, context, id, query: { seal, verdict } }) => {
      const run = await readRun(home.ledger, id);
      return context.json(await exportReceipt(home.ledger, run.id, { seal: seal === "true", verdict }));
    },
  );

  route(
    app,
    {
      ...readerGet,
      path: "/v1/runs/{id}/subject",
      name: "getSubject",
      summary: "What the run's receipts are about: the salted contract",
      answers: { 200: ["The exact bytes that are hashed.", "text"] },
    },
    async ({ service, context, id }) =>
      context.text(sealedText(id, (await readRun(service.home.ledger, id)).seal.body)),
  );
}
