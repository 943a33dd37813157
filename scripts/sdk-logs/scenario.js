import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";

export const SCENARIO = JSON.parse(readFileSync("scenario.json", "utf8"));

export const TOOLS = {
  update_ticket: {
    description: "Sets the status of a ticket.",
    schema: z.object({ ticket_id: z.number(), status: z.string() }),
    async execute({ ticket_id, status }) {
      if (ticket_id === 42) throw new Error("the ticket is locked");
      return { id: ticket_id, status };
    },
  },
  delete_ticket: {
    description: "Deletes a ticket.",
    schema: z.object({ ticket_id: z.number() }),
    needsApproval: true,
    execute: async () => ({ deleted: true }),
  },
  refund_order: {
    description: "Refunds an order.",
    schema: z.object({ order_id: z.number() }),
    execute: async ({ order_id }) => ({ id: order_id, status: "refunded" }),
  },
};

/** The mock model. Each use gives its next reply: a list of calls, or words. `handOver` is the call that reaches billing. */
export function replies(handOver, { comesBack }) {
  const { opening, refused, delegated, subagent, closing } = SCENARIO;
  const all = [opening, [refused], [handOver], [delegated], ...(comesBack ? [subagent] : []), closing];
  let calls = 0;
  return () => {
    const next = all.shift();
    if (typeof next === "string") return { text: next, calls: [] };
    return { calls: next.map((call) => ({ ...call, id: `call_${++calls}` })) };
  };
}

export function save(name, ...records) {
  writeFileSync(`out/${name}`, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}
