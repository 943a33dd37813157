import { z } from "@hono/zod-openapi";
import { CLAIM_STATUSES, PROBLEM_KINDS, TURN_STATUSES } from "../../../core/judge/index.ts";
import { PHASES } from "../../../run/index.ts";

export const VERDICTS = ["done", "not_done", "needs_review", "unknown"] as const;
export const FINDINGS = ["confirmed", "false_completion", "admitted", "crashed", "unclaimed_success"] as const;
const MAX_WAIT = 300;

const run = z.string();
const verdict = z.enum(VERDICTS).nullable();
const finding = z.enum(FINDINGS).nullable();
const claim = z.enum(CLAIM_STATUSES).nullable();
const state = z.enum(PHASES);
const final = z.boolean().describe("Only the owner or a reviewer can change the verdict now.");
const reopened = z
  .literal(true)
  .optional()
  .describe("A turn has followed a green verdict, so there is none until the next claim or check.");
const change = z.looseObject({
  record: z.string().optional(),
  key: z.record(z.string(), z.string().nullable()),
  change: z.string().optional(),
});

export function waitQuery(seconds: number) {
  const wait = z.coerce
    .number({ error: "give a number of seconds, as in wait=30" })
    .min(0)
    .default(seconds)
    .describe(`Seconds to wait, of which ${MAX_WAIT} count.`);
  return z.strictObject({ wait });
}

export function waitLimitOf(request: Request, { wait }: { wait: number }): { millis: number; signal: AbortSignal } {
  return { millis: Math.min(wait, MAX_WAIT) * 1000, signal: request.signal };
}

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z.coerce.number().int().min(1).optional().describe("The `next` of the page before."),
});
export const next = z.string().nullable().describe("The cursor of the next page, and null after the last.");

export const exitSchema = z
  .strictObject({ code: z.int().optional(), stderr: z.string().default("") })
  .optional()
  .describe("How the agent's process ended, for the run's page.");

export const messagesSchema = z
  .union([z.array(z.unknown()), z.looseObject({}), z.string()], { error: "give a list of messages" })
  .optional()
  .describe("The conversation so far, in any known log format.");

export const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) }).openapi("Error");

export const resultSchema = z
  .looseObject({
    run,
    contract: z.string(),
    verdict: verdict.describe("Null before the first, when the fields after `finding` are absent too."),
    claim,
    finding,
    cause: z.enum(["false_success", "self_stop"]).nullable().optional(),
    attempt: z.int().optional(),
    isolation: z.enum(["sandbox", "remote", "none"]).optional(),
    drifted: z.literal(true).optional(),
    fingerprint: z.string().optional().describe("Where there is a review: a hash of all the changes."),
    checks: z
      .array(
        z.looseObject({
          name: z.string(),
          status: z.enum(["pass", "fail", "pending", "unknown"]),
          reason: z.string().optional(),
        }),
      )
      .optional(),
    unexpected: z.array(change).optional(),
    incidents: z.array(change).optional(),
    unwatched: z.array(z.object({ record: z.string(), reason: z.string() })).optional(),
  })
  .openapi("Result");

export const gateSchema = z.object({ run, verdict, final, state, reopened }).openapi("Gate");

export const answerSchema = z
  .object({ run, verdict, final, attempt: z.int(), attempts_left: z.int(), feedback: z.string(), reopened })
  .openapi("Answer");

export const turnStatus = z.enum(TURN_STATUSES);

export const problemSchema = z
  .object({
    kind: z.enum(PROBLEM_KINDS),
    name: z.string(),
    status: z.enum(["fail", "unknown"]),
    reason: z.string(),
    hint: z.string().optional(),
    quote: z.string().optional().describe("The agent's own sentence, for a change that it reported."),
  })
  .openapi("Problem");

export const turnSchema = z
  .object({
    run: run.optional().describe("For an owner."),
    status: turnStatus,
    problems: z.array(problemSchema).optional().describe("For an owner."),
    feedback: z.string().describe("For the agent. Empty on a pass."),
  })
  .openapi("Turn");

export const listedSchema = z
  .object({
    run,
    contract: z.string(),
    sealed_at: z.iso.datetime(),
    params: z.record(z.string(), z.string()),
    agent: z.string().nullable(),
    verdict,
    claim,
    finding,
    had_incident: z.boolean(),
    ever_false: z.boolean().describe("One of its claims was a false completion."),
    mended: z.boolean().describe("One was, and the run is done now."),
    state,
    turns: z.object({ count: z.int(), last: turnStatus }).optional(),
    reviews: z.array(z.object({ check: z.string(), question: z.string() })),
  })
  .openapi("ListedRun");
