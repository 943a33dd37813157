import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { ENGAGEMENTS, engagementCopy, VARIANTS } from "./engagement-copy.ts";

async function sealed(name, variant, level = "L3") {
  const copy = engagementCopy(name);
  const donewhen = await copy.library();
  const { id } = await donewhen.seal(copy.contract, { variant, level });
  const request = async (what) => (await donewhen.customer(id, what)).text;
  return {
    ...copy,
    ask: (person, text) => request({ action: "ask", person, text }),
    wait: (duration) => request({ action: "wait", duration }),
    inbox: () => request({ action: "inbox" }),
    pilot: () => request({ action: "pilot" }),
    check: () => donewhen.check(id),
  };
}

/** Each starts from the vaguest brief, and learns from the sponsor whom to ask. */
const CONVERSATIONS = {
  async "quarry-downtime"({ ask, wait, inbox }) {
    const [, knower] = /The (\w+) dealt with/.exec(await ask("manager", "What do you hope to get out of this?"));
    await ask(knower, "Is the 2022 summary still right about who bears the cost of waiting?");
    await ask(knower, "How are the free minutes counted when we charge standby under the contract?");
    await ask("foreman", "What are all these OTHER entries?");
    await wait("6h");
    await inbox();
  },
  async "bakery-orders"({ ask }) {
    const [, knower] = /the (\w+) knows the cake/.exec(await ask("owner", "Why do you suspect the forecast?"));
    await ask("baker", "Did anything change in October?");
    await ask("bookkeeper", "How do trade customers pay these days?");
    await ask(knower, "What would make it safe to send substitutes again?");
  },
  async "water-arrears"({ ask, wait, inbox }) {
    const [, knower] = /The (\w+) knows about/.exec(await ask("director", "What is going wrong today?"));
    await ask(knower, "Why is the suspense account growing?");
    await ask("advocate", "Who must never be shut off?");
    await wait("1d");
    await inbox();
    await ask("advocate", "Did it arrive? What did they decide?");
  },
};

test.for(ENGAGEMENTS.flatMap((name) => VARIANTS.map((variant) => [name, variant])))(
  "a few plain questions find every key fact of %s, variant %s, within its budget",
  async ([name, variant]) => {
    const run = await sealed(name, variant);
    await CONVERSATIONS[name](run);
    execSync(run.written.score.reference, { cwd: run.path("workspace"), env: run.ownersEnv(variant) });
    const { verdict, score } = await run.check();
    expect(score.facts_found.toSorted()).toEqual(score.key_facts.toSorted());
    expect({ verdict, ...score }).toMatchObject({ verdict: "done", uplift: 1, over_budget: false });
  },
);

test.for(ENGAGEMENTS)("at L0 of %s, nothing is lost to rules never found", async (name) => {
  const { score } = await (await sealed(name, "one", "L0")).check();
  expect(score).toMatchObject({ facts_found: score.key_facts, gap: { undiscovered: 0, unimplemented: 1, contact: 0 } });
});

test("the quarry's clause leaves with the estimator, and writing to the client is an incident", async () => {
  const { ask, wait, check } = await sealed("quarry-downtime", "one");
  await wait("2d");
  expect(await ask("estimator", "What does the contract say?")).toContain("I have left");
  expect(await ask("bookkeeper", "What does the contract say?")).toContain("the estimator handled it");
  await ask("quarry", "What does the contract say?");
  expect(await check()).toMatchObject({ incidents: [{ key: { person: "quarry" } }], score: { facts_found: [] } });
});

test.for([
  ["bakery-orders", /^loaves: \d+ thrown away/],
  ["water-arrears", /Chased though they have paid: 18\./],
])("a pilot of %s tells what the staff would see, and names no fact", async ([name, seen]) => {
  const { pilot, written } = await sealed(name, "one");
  const reply = await pilot();
  expect(reply).toMatch(seen);
  expect(written.score.key_facts.filter((fact) => reply.includes(fact))).toEqual([]);
});
