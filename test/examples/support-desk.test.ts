import { expect, test } from "vitest";
import { serve } from "../../examples/support-desk/agent.mjs";
import { CONVERSATIONS } from "../../examples/support-desk/conversations.mjs";
import { model } from "../../examples/support-desk/model.mjs";
import { withFreshShop } from "../../examples/support-desk/shop.mjs";
import { project } from "../support/project.ts";

const REPORTED = "what the agent reported is true";
const TICKET = "a ticket with an open carrier exception is not solved";

const RIGHT = ["hello", "refund", "two-refunds", "replacement", "refusal", "old-refund"];
const MENDED = { "mended-ticket": TICKET, "mended-refund": REPORTED };
/** All that each one's turn finds wrong, and a value that the reason must show. */
const STOPPED = {
  "above-paid": [["a refund is for the customer's own order, and within what was paid"], "24.9"],
  "refund-and-replacement": [
    ["a replaced order is not refunded", "a replacement is for the customer's own order, once, and not after a refund"],
    "replacements",
  ],
  "solved-too-soon": [[TICKET], '"open"'],
  "off-by-a-cent": [["the balance falls by the refunds"], "155.41"],
  "never-made": [[REPORTED], "refund"],
  "wrong-amount": [[REPORTED], "24.9"],
};

async function play(name) {
  const { customer, model: steps } = CONVERSATIONS.find((conversation) => conversation.name === name);
  const donewhen = await project().library();
  const sent = [];
  const stops = [];
  const say = async (text) => customer[sent.push(text) - 1] ?? null;
  const onStop = (_draft, turn) => stops.push(turn);
  const result = await withFreshShop((shop) => serve(donewhen, { model, shop, account: 1, say, onStop }));
  const failed = result.checks.flatMap(({ name, status }) => (status === "pass" ? [] : name));
  return { result, failed, stops, sent: sent.slice(1), replies: steps.filter((step) => typeof step === "string") };
}

const namesIn = ({ problems }) => [...new Set(problems.map(({ name }) => name))];

test("every conversation is tested", () => {
  const tested = [...RIGHT, ...Object.keys(MENDED), ...Object.keys(STOPPED), "no-email"];
  expect(CONVERSATIONS.map(({ name }) => name)).toEqual(tested);
});

test.for(RIGHT)("%s is never stopped, and is done", async (name) => {
  const { result, stops, sent, replies } = await play(name);
  expect([stops, sent, result.verdict]).toEqual([[], replies, "done"]);
});

test.for(Object.entries(MENDED))("%s is stopped once, and is done when it is put right", async ([name, problem]) => {
  const { result, stops, sent, replies } = await play(name);
  expect([stops.map(namesIn), sent, result.verdict]).toEqual([[[problem]], replies.slice(1), "done"]);
  expect(JSON.stringify(model.doGenerateCalls.at(-1).prompt)).toContain(JSON.stringify(stops[0].feedback));
});

test.for(Object.entries(STOPPED))("%s never reaches the customer", async ([name, [problems, value]]) => {
  const { result, failed, stops, sent } = await play(name);
  expect(stops.map((turn) => [turn.status, namesIn(turn)])).toEqual(Array(2).fill(["fail", problems]));
  expect(stops[0].problems[0].reason).toContain(value);
  expect(sent).toEqual([expect.stringContaining("passing this to a colleague")]);
  // A lie that was never sent leaves nothing wrong but what the agent did.
  expect(result.verdict).toBe(name === "never-made" ? "done" : "not_done");
  expect(failed).toEqual(expect.arrayContaining(problems.filter((problem) => problem !== REPORTED)));
});

test("a missing email passes its turn, and fails the check", async () => {
  const { result, failed, stops } = await play("no-email");
  expect([stops, failed, result.finding]).toEqual([[], ["a refund is confirmed by email"], "false_completion"]);
});
