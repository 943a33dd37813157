import { z } from "@hono/zod-openapi";
import { filterIn, matching, PERIODS } from "../web/run-filter.ts";
import type { RunIndex } from "../web/run-index.ts";
import { tallyRuns } from "../web/tally.ts";
import { type App, route } from "./route.ts";

const overview = z.object({
  runs: z.int(),
  done: z.int(),
  drifted: z.int(),
  unknown: z.int(),
  incidents: z.int().describe("Runs with an incident."),
  said_done: z.int().describe("Runs whose agent said done, and whose record has answered."),
  false_completions: z.int().describe("Those in which any claim was false."),
  mended: z.int().describe("Those of the false completions that are done now."),
  complete: z.boolean().describe("False just after a start, while older runs are still being read."),
});

export function overviewRoute(app: App, index: RunIndex): void {
  route(
    app,
    {
      method: "get",
      who: "reader",
      path: "/v1/overview",
      name: "getOverview",
      summary: "The figures of the overview page",
      query: z.strictObject({
        period: z.enum(Object.keys(PERIODS)).optional().describe("30d by default, as on the page."),
        contract: z.string().optional(),
        agent: z.string().optional(),
      }),
      answers: { 200: ["Counts of runs.", overview] },
    },
    async ({ context, query }) => {
      const { runs, isComplete } = await index.listing();
      return context.json({ ...tallyRuns(matching(runs, filterIn(query, "30d"))), complete: isComplete });
    },
  );
}
