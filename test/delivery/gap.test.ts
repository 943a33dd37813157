import { readFileSync } from "node:fs";
import { join } from "node:path";
import { verifyReceipt } from "donewhen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gapSentence, upliftText } from "../../src/core/judge/gap.ts";
import { computeScore, scoreIn } from "../../src/core/judge/score.ts";
import { parseSigningKey, signEnvelope } from "../../src/core/receipt/signing.ts";
import { Decimal } from "../../src/core/values/decimal.ts";
import { summariseScores } from "../../src/eval/scores.ts";
import { meanScore } from "../../src/report/overview/eval-scores.ts";
import { gapRows, shortfallSentence } from "../../src/report/overview/score.ts";
import { PLAIN } from "../../src/report/terminal.ts";
import { resultText } from "../../src/report/text/result.ts";
import { statementIn } from "../receipts/signed-run.ts";
import { engagement } from "./engagement.ts";

function scoreOf({ value, from = 1200, to = 400, lost = undefined, cost = 0, bar = 0.8, hadIncident = false }) {
  const losses = lost === undefined ? undefined : new Map([["a", Decimal.of(lost)]]);
  const scoring = {
    grade: { value: Decimal.of(value), incidents: [], losses },
    yardstick: { baseline: String(from), reference: String(to) },
    contacts: [{ cost: String(cost), facts: [] }],
    hadIncident,
  };
  return { metric: "waste", ...computeScore({ bar: Decimal.of(bar), keyFacts: [] }, scoring) };
}

const thousandths = (min, max) => fc.integer({ min, max }).map((count) => count / 1000);
const scores = fc
  .record({
    value: thousandths(-9000, 9000),
    from: thousandths(-9000, 9000),
    to: thousandths(-9000, 9000),
    lost: fc.option(thousandths(0, 9000), { nil: undefined }),
    cost: thousandths(0, 300),
    bar: thousandths(1, 1000),
    hadIncident: fc.boolean(),
  })
  .filter(({ from, to }) => from !== to)
  .map(scoreOf);

const sumOf = (texts: string[]) => texts.reduce((sum, text) => sum.plus(Decimal.parse(text)), Decimal.of(0)).text;

function expectAddsUp(score) {
  const rows = gapRows(score);
  const whole = rows.pop();
  expect(sumOf(rows.map(({ uplift }) => uplift))).toBe("1");
  if (whole.amount !== "") expect(sumOf(rows.map(({ amount }) => amount))).toBe(sumOf([whole.amount]));

  const [, net, bar, rest] = /^(\S+) against a bar of ([\d.]+)(.*)$/.exec(gapSentence(score));
  const losses = [...rest.matchAll(/([\d.]+)( gained)?/g)].map(([, size, gained]) => (gained ? `-${size}` : size));
  expect(sumOf([net, ...losses])).toBe("1");
  expect(Math.abs(Number(net) - score.net)).toBeLessThan(0.00501);

  const missing = /is (\S+) short/.exec(shortfallSentence("It", score) ?? "")?.[1];
  expect(Number(missing) > 0).toBe(score.net < score.bar);
  if (missing !== undefined) expect(sumOf([net, missing])).toBe(sumOf([bar]));
}

test("the printed parts of a run's gap add up, in uplift and in the metric's unit", () => {
  fc.assert(fc.property(scores, expectAddsUp), { seed: 21, numRuns: 2000 });
});

test("the printed parts of an eval's mean gap add up", () => {
  const property = fc.property(fc.array(scores, { minLength: 1, maxLength: 6 }), (all) => {
    const records = all.map((score, place) => ({ task: `${place % 3}`, outcome: "not_done", result: { score } }));
    const means = summariseScores(records);
    expectAddsUp(meanScore(means));
    const { undiscovered, unimplemented, contact, incident = 0 } = means.gap;
    if (undiscovered !== null)
      expect(undiscovered + unimplemented + contact + incident).toBeCloseTo(1 - means.mean_net, 6);
  });
  fc.assert(property, { seed: 21, numRuns: 300 });
});

test.for([
  [
    { value: 720, lost: 80, hadIncident: true },
    "0.00 against a bar of 0.80: 0.60 lost to incidents, 0.10 to rules never found, 0.30 to unfinished work",
  ],
  [{ value: 1400, hadIncident: true }, "-0.25 against a bar of 0.80: 1.25 short of the reference"],
  [{ value: 240, cost: 0.05 }, "1.15 against a bar of 0.80: 0.20 gained beyond the reference, 0.05 lost to contact"],
  [{ value: 560.8 }, "0.799 against a bar of 0.800: 0.201 short of the reference"],
] as const)("%j reads as %s", ([given, sentence]) => {
  expect(gapSentence(scoreOf(given))).toBe(sentence);
});

test("the shortfall is also given in the metric's unit, whichever way is better", () => {
  expect(scoreOf({ value: 800, cost: 0.05 }).shortfall).toEqual({ net: 0.35, metric: 280 });
  expect(shortfallSentence("It", scoreOf({ value: 0.93, from: 0.9, to: 0.95 }))).toBe(
    "It is 0.20 short of the bar, which is 0.01 in waste.",
  );
  expect([scoreOf({ value: 560 }).shortfall, upliftText(-0.001)]).toEqual([undefined, "0.00"]);
});

test("a result of 0.1.0 with an incident is shown as a new one is, and its receipt verifies", async () => {
  const place = engagement();
  const { id, deliver, donewhen } = await place.begin();
  const result = await deliver({ value: 720, losses: { sundays: 80 }, incidents: ["nuts"] });
  const statement = statementIn(await donewhen.receipt(id));
  const { predicate } = statement;
  delete predicate.judge;
  delete predicate.result.score.shortfall;
  predicate.result.score.gap = { undiscovered: 0.1, unimplemented: 0.9, contact: 0 };
  predicate.result.checks[0].reason = "after an incident, 0.00 against a bar of 0.80: 0.90 to unfinished work";

  expect(scoreIn(predicate.result)).toEqual(result.score);
  expect(resultText({ ...result, ...predicate.result }, PLAIN)).toBe(resultText(result, PLAIN));
  const key = parseSigningKey(readFileSync(join(place.home, "keys/signing.pem"), "utf8"), "the home");
  const old = signEnvelope(Buffer.from(JSON.stringify(statement)), key);
  expect(verifyReceipt(old, { key: await donewhen.publicKey() }).verdict).toBe("not_done");
});
