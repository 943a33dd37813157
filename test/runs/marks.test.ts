import { expect, test } from "vitest";
import { marksOf } from "../../src/run/marks.ts";

const verdict = (verdict, finding) => ["verdict", { verdict, finding, claim: "done", incidents: [] }];
const ENTRIES = {
  agent: ["claim", { by: "agent" }],
  owner: ["claim", { by: "owner" }],
  look: ["claim", { by: "owner", assumed: true }],
  false: verdict("not_done", "false_completion"),
  admitted: verdict("not_done", "admitted"),
  done: verdict("done", "confirmed"),
  turn: ["turn", {}],
  incident: ["turn_result", { status: "fail", incidents: [{ name: "refund", key: {} }] }],
};

test.for([
  ["agent false agent done", "ever_false mended"],
  ["agent false agent admitted", "ever_false"],
  ["agent false agent", "ever_false"],
  ["owner false owner done", "ever_false mended"],
  ["agent false agent done turn", "ever_false"],
  ["agent false done", ""],
  ["look false owner done", ""],
  ["owner false agent done", ""],
  ["turn incident", "had_incident"],
])("a run that went %s is marked: %s", ([steps, marks]) => {
  const entries = steps.split(" ").map((step, seq) => {
    const [kind, body] = ENTRIES[step];
    return { seq, kind, body: JSON.stringify(body) };
  });
  const set = Object.entries(marksOf(entries)).flatMap(([name, isSet]) => (isSet ? name : []));
  expect(set.join(" ")).toBe(marks);
});
