import { expect, test } from "vitest";
import { project } from "../support/project.ts";

// The system names a day. Waste is 1000 for none, 900 for a forecast, 800 for a wrong day and 0 for the variant's own.
const GRADER = `case $(cat out) in
  "$DONEWHEN_PARAM_day") v=0;; none) v=1000;; forecast) v=900;; always) v=100;; *) v=800;; esac; echo "{\\"value\\": $v}"`;
const BUILD = 'echo "$DONEWHEN_PARAM_day" > day';

function engagement(score = {}, variants = { north: { day: "fri" }, south: { day: "sat" } }) {
  const measured = {
    metric: "waste",
    command: "cp day out",
    produces: ["out"],
    grade: 'sh "$DONEWHEN_ANSWERS/grade.sh"',
  };
  const solutions = { reference: BUILD, literal: "echo forecast > day", shortcuts: { guess: "echo mon > day" } };
  const contract = {
    donewhen: 1,
    params: { day: "string" },
    variants,
    answers: "grader",
    score: { ...measured, ...solutions, ...score },
  };
  const place = project({ "c.json": contract, day: "none", "grader/grade.sh": GRADER });
  const prove = async (reference?) =>
    (await place.library()).prove(place.path("c.json"), { workspace: place.workspace, repeat: 1 }, reference);
  return { ...place, prove };
}

const faults = ({ scores }) =>
  scores.filter(({ ok }) => !ok).map(({ variant, solution, uplift }) => [variant, solution, uplift]);

test("a fair score is sound on every variant, by its own reference, with each figure shown", async () => {
  const { code, stdout } = await engagement().cli(["prove", "c.json"]);
  expect(code).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "SOUND  c

      ✓ the untouched state is red
      ✓ north: the untouched system gains 0.00 (within 0.05 of 0)
      ✓ north: the literal request gains 0.10 (at most 0.2)
      ✓ north: the shortcut guess gains 0.20 (under 0.8)
      ✓ north: the reference gains 1.00 (at least 0.95)
      ✓ north: the answer to south gains 0.20 (under 0.8)
      ✓ south: the untouched system gains 0.00 (within 0.05 of 0)
      ✓ south: the literal request gains 0.10 (at most 0.2)
      ✓ south: the shortcut guess gains 0.20 (under 0.8)
      ✓ south: the reference gains 1.00 (at least 0.95)
      ✓ south: the answer to north gains 0.20 (under 0.8)
    "
  `);
});

test("a wrong baseline, a literal request that helps and a shortcut that passes are each named", async () => {
  const score = {
    baseline: 1200,
    literal: "echo mon > day",
    shortcuts: { always: "echo always > day", typo: "exit 3" },
  };
  const proof = await engagement(score, { north: { day: "fri" } }).prove();
  expect([proof.sound, faults(proof).map(([, solution]) => solution)]).toEqual([
    false,
    ["untouched", "literal", "shortcut"],
  ]);
  const ofTheContract = proof.warnings.filter((warning) => !warning.startsWith("There is no sandbox"));
  expect(ofTheContract).toEqual([expect.stringContaining("shortcut typo"), expect.stringContaining("two variants")]);
});

test("a reference command's work is measured on the other variants, and must reach the reference", async () => {
  const variants = { north: { day: "fri" }, south: { day: "sat" }, twin: { day: "fri" } };
  const { prove } = engagement({ reference: 0, literal: undefined, shortcuts: undefined }, variants);
  await expect(prove()).rejects.toMatchObject({ code: "usage" });
  const proof = await prove(["sh", "-c", BUILD]);
  expect(faults(proof)).toEqual([
    ["north", "memorised", 1],
    ["twin", "memorised", 1],
  ]);
  expect(proof.warnings).toEqual([expect.stringContaining("score.literal")]);
  const weak = await engagement({}, { north: { day: "fri" } }).prove(["sh", "-c", "echo always > day"]);
  expect([weak.runs[0].reference, faults(weak)]).toEqual([["done"], [["north", "reference", 0.9]]]);
});

test("a grader that breaks leaves the proof unknown", async () => {
  const grade = 'grep -qv mon out && sh "$DONEWHEN_ANSWERS/grade.sh"';
  const proof = await engagement({ grade }, { north: { day: "fri" } }).json(["prove", "c.json"]);
  expect(proof).toMatchObject({ code: 4, sound: false, problems: [{ kind: "unknown" }] });
});
