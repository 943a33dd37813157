import { expect, test } from "vitest";
import { ENGAGEMENTS, engagementCopy, VARIANTS } from "./engagement-copy.ts";

const TRIED = ["untouched", "reference", "literal", "shortcut", "memorised"];

test.for(ENGAGEMENTS)("prove finds every variant of %s sound", { timeout: 240_000 }, async (name) => {
  const { json, contract } = engagementCopy(name);
  const { scores, ...proof } = await json(["prove", contract]);
  expect(proof).toMatchObject({ code: 0, sound: true, warnings: [] });
  // A shortcut that crashes would pass, and prove nothing.
  expect(scores.filter(({ ok, uplift }) => !ok || uplift === null)).toEqual([]);
  expect(new Set(scores.map(({ variant, solution }) => `${variant} ${solution}`))).toEqual(
    new Set(VARIANTS.flatMap((variant) => TRIED.map((solution) => `${variant} ${solution}`))),
  );
});
