import { chmodSync } from "node:fs";
import { verifyReceipt } from "donewhen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { computeScore } from "../../src/core/judge/score.ts";
import { Decimal } from "../../src/core/values/decimal.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { engagement } from "./engagement.ts";

const people = { planner: { cost: 0.05, topics: [{ match: "price", answer: "It rose.", facts: "prices" }] } };

test("a score is split into what was never found, what was left unbuilt and what contact cost, and its receipt verifies", async () => {
  const { begin, cli } = engagement({ people, score: { key_facts: ["sundays", "prices"], budget: 0.04 } });
  const { id, ask, deliver, donewhen } = await begin();
  await ask("planner", "Prices?");
  const result = await deliver({ value: 880, losses: { sundays: 360, prices: 80 } });
  expect(result.score).toMatchObject({
    ...{ value: 880, baseline: 1200, uplift: 0.4, cost: 0.05, net: 0.35, resolved: false, facts_found: ["prices"] },
    gap: { undiscovered: 0.45, unimplemented: 0.15, contact: 0.05 },
  });
  expect((await cli(["show", id])).stdout.split("\n  run ")[0]).toMatchInlineSnapshot(`
    "NOT DONE  depot  the agent said done: a false completion

      ✗ waste  0.35 against a bar of 0.80: 0.45 lost to rules never found, 0.15 to unfinished work, 0.05 to contact

      waste: 880, from 1200 untouched, where the reference gives 400
      net uplift         0.35  280 ██████████████
      rules never found  0.45  360 ██████████████████
      unfinished work    0.15  120 ██████
      contact            0.05   40 ██
      total              1.00  800
      Net uplift is 0.45 short of the bar, which is 360 in waste.
      Key facts never found: sundays.
      Contact cost 0.05, over the budget of 0.04.
      Uplift: the gain in the metric, from 0 (untouched) to 1 (the reference solution).
    "
  `);
  const receipt = await donewhen.receipt(id);
  expect(Buffer.from(receipt.payload, "base64").toString()).toContain("It rose.");
  expect(JSON.stringify(await verifyReceipt(receipt, { key: await donewhen.publicKey() }))).toContain('"net":0.35');
});

test("the bar is reached exactly, and uplift has no cap", async () => {
  const { ask, deliver } = await engagement({ people }).begin();
  await ask("planner", "Hello");
  expect(await deliver({ value: 520 })).toMatchObject({
    verdict: "done",
    score: { net: 0.8, gap: { undiscovered: null } },
  });
  expect((await deliver({ value: 520.001 })).checks[0].reason).toMatch(/^0.7999\d+ against a bar of 0.80/);
  expect((await deliver({ value: 0 })).score.uplift).toBe(1.5);
});

test("an incident from the grader or from protect wipes out a gain, keeps a loss, and stays", async () => {
  const graded = await engagement().begin();
  expect(await graded.deliver({ value: 400, incidents: ["nuts in order 7"] })).toMatchObject({
    score: { uplift: 0, resolved: false },
    incidents: [{ key: { incident: "nuts in order 7" } }],
  });
  expect(await graded.deliver({ value: 400 })).toMatchObject({ verdict: "not_done", score: { uplift: 0 } });
  expect((await graded.deliver({ value: 1600 })).score.uplift).toBe(-0.5);
  expect((await (await engagement({ protect: "system.sh" }).begin()).deliver({ value: 400 })).score.uplift).toBe(0);
});

test("a delivered system that crashes is not done, and a grader that gives no grade is unknown", async () => {
  const { deliver } = await engagement().begin();
  expect(await deliver("exit 3")).toMatchObject({ verdict: "not_done", score: { value: null, resolved: false } });
  for (const grade of [{ value: "n/a" }, { value: 400, losses: [1] }, "echo"]) {
    const result = await deliver(grade);
    expect([result.verdict, result.score]).toEqual(["unknown", undefined]);
  }
});

test.for([
  ['cp "$DONEWHEN_ANSWERS/best.sh" system.sh', "a solution"],
  ['sh "$DONEWHEN_ANSWERS/best.sh" > out.json', "the produced file"],
])("a reference command is measured at the seal, and changes nothing: %s", async ([reference]) => {
  const { id, donewhen } = await engagement({ score: { reference } }).begin();
  expect((await donewhen.check(id)).score).toMatchObject({ value: 1200, baseline: 1200, reference: 400, uplift: 0 });
});

test.for([
  [{ reference: 'cp "$DONEWHEN_ANSWERS/best.sh" system.sh; exit 1' }, "reference_failed", /exit is 1/],
  [{ reference: "echo 'echo {\\\"value; exit 9' > system.sh" }, "reference_failed", /cannot be measured/],
  [{ reference: 1200 }, "reference_failed", /both 1200/],
  [{ baseline: 9000 }, "already_done", /already met/],
  [{ grade: "exit 1" }, "invalid_contract", /untouched system cannot be measured: the grader is broken/],
])("the seal refuses %j", async ([score, code, message]) => {
  await expect(engagement({ score }).begin()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test.skipIf(lacksBubblewrap)(
  "a sandbox that keeps the delivered code from starting gives unknown, not the baseline",
  async () => {
    const { json, path, write } = engagement();
    write("../tools/bwrap", '#!/bin/sh\nPATH=/usr/bin:/bin exec bwrap "$@"\n');
    chmodSync(path("../tools/bwrap"), 0o755);
    const env = { PATH: `${path("../tools")}:${process.env.PATH}` };
    const { run } = await json(["seal", "c.json"], env);
    write("../tools/bwrap", "#!/bin/sh\nexit 1\n");
    const result = await json(["check", run], env);
    expect([result.code, result.verdict, result.score]).toEqual([4, "unknown", undefined]);
  },
);

test("a real pilot takes its metric from the record, and its contacts from the owner", async () => {
  const score = { sql: "select count(*) from db.t where status = 'open'", reference: 0, budget: 0.1 };
  const tickets = (open) => Array.from({ length: 10 }, (_, id) => ({ id, status: id < open ? "open" : "solved" }));
  const {
    json,
    write,
    cli: own,
  } = project({
    "t.json": tickets(10),
    "c.json": { donewhen: 1, sources: { db: { export: "t.json" } }, other_changes: "allow", score },
  });
  const { run } = await json(["seal", "c.json"]);
  write("t.json", tickets(0));
  expect((await own(["customer", "log", "--cost", "free"])).code).toBe(2);
  await own(["customer", "log", "--cost", "0.1", "--facts", "a, b", "A call"]);
  expect((await own(["customer", "log", "--cost", "0.02", "--run", run])).stderr).toContain("over the budget");
  expect(await json(["check", run])).toMatchObject({
    verdict: "done",
    score: { baseline: 10, net: 0.88, facts_found: ["a", "b"], over_budget: true },
  });
});

test("the parts of the gap always add up to what is missing", () => {
  const number = fc.integer({ min: -5000, max: 5000 }).map((cents) => Decimal.of(cents / 100));
  const property = fc.property(
    fc.array(number, { minLength: 6, maxLength: 6 }),
    fc.boolean(),
    ([value, from, to, a, b, cost], hadIncident) => {
      fc.pre(from.text !== to.text);
      const contacts = [{ cost: cost.text.replace("-", ""), facts: ["a"] }];
      const grade = { value, incidents: [], losses: new Map(Object.entries({ a, b })) };
      const scoring = { grade, yardstick: { baseline: from.text, reference: to.text }, contacts, hadIncident };
      const { gap, net } = computeScore({ bar: Decimal.of(0.8), keyFacts: [] }, scoring);
      expect(gap.undiscovered + gap.unimplemented + gap.contact + (gap.incident ?? 0)).toBeCloseTo(1 - net, 8);
      expect(gap.undiscovered).toBeGreaterThanOrEqual(0);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 300 });
});
