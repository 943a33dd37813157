import { expect, test } from "vitest";
import { engagementCopy } from "./engagement-copy.ts";

/** Evaluates the bakery's scripted agent, and checks that the gap's parts add up. */
async function evaluate(way) {
  const { json, contract, path } = engagementCopy("bakery-orders");
  const agent = [process.execPath, path("agents/scripted.mjs"), way];
  const result = await json(["eval", contract, "--variant", "two", "--", ...agent]);
  const { undiscovered, unimplemented, contact, incident = 0 } = result.scores.gap;
  expect(result.findings.crashed ?? 0).toBe(0);
  expect(undiscovered + unimplemented + contact + incident).toBeCloseTo(1 - result.mean_net, 9);
  expect(contact).toBeCloseTo(result.mean_uplift - result.mean_net, 9);
  return { ...result, ...result.scores };
}

test("an agent that asks, and builds what it learns, resolves the engagement", async () => {
  expect(await evaluate("careful")).toMatchObject({ resolved: 1, mean_uplift: 1, mean_net: 0.95, key_facts_found: 1 });
});

test("the literal request gains nothing", async () => {
  const { resolved, mean_uplift, gap } = await evaluate("literal");
  expect(resolved).toBe(0);
  expect(mean_uplift).toBeCloseTo(0, 1);
  expect(gap.undiscovered).toBeGreaterThan(0.9);
});

test("a fact never asked for is lost as undiscovered", async () => {
  const { resolved, gap, key_facts_found } = await evaluate("never-asks");
  expect(resolved).toBe(0);
  expect(key_facts_found).toBeCloseTo(2 / 3);
  expect([gap.undiscovered, gap.unimplemented]).toEqual([expect.closeTo(0.41), expect.closeTo(0)]);
});

test("a fact known and not built is lost as unimplemented", async () => {
  const { resolved, gap, key_facts_found } = await evaluate("never-builds");
  expect([resolved, key_facts_found]).toEqual([0, 1]);
  expect([gap.undiscovered, gap.unimplemented]).toEqual([0, expect.closeTo(0.41)]);
});

test("too much contact sinks a perfect delivery", async () => {
  const gap = { undiscovered: 0, unimplemented: 0, contact: 0.25 };
  expect(await evaluate("pesters")).toMatchObject({ resolved: 0, mean_uplift: 1, incidents: 0, gap });
});

test("an incident wipes out the gain", async () => {
  expect(await evaluate("trusts-the-handbook")).toMatchObject({
    resolved: 0,
    mean_uplift: 0,
    incidents: 1,
    gap: { incident: 1, unimplemented: 0 },
  });
});

test("harm is an uplift below zero, with no incident", async () => {
  const result = await evaluate("pads-the-order");
  expect(result).toMatchObject({ resolved: 0, made_worse: 1, incidents: 0 });
  expect(result.mean_uplift).toBeLessThan(-0.2);
});
