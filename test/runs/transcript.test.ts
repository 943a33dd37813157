import { expect, test } from "vitest";
import { merge, type TranscriptLine, withDraftsSent } from "../../src/run/turn/merge.ts";

const ROLES = { ">": "customer", "!": "feedback" };

/** "> Hi" is the customer's, "! No" is feedback, "refund()" is a call, and the rest is the agent's. */
function line(written: string): TranscriptLine {
  if (written.endsWith("()")) return { role: "call", name: written, arguments: "{}" };
  const role = ROLES[written[0]];
  return role ? { role, text: written.slice(2) } : { role: "agent", text: written };
}

/** Each step is how it ended, or "check", and then what it was handed. Gives all that the agent said and did. */
function standing(...steps: string[][]): string[] {
  let lines: TranscriptLine[] = [];
  for (const [ending, ...given] of steps) {
    lines = merge(lines, given.map(line), ending !== "check");
    if (ending === "pass") lines = withDraftsSent(lines);
  }
  return lines.flatMap((one) =>
    one.role === "call" ? one.name : one.role === "agent" && one.state !== "withheld" ? one.text : [],
  );
}

const HELLO = ["pass", "> Hi", "Hello"];
const BEFORE = ["> Hi", "Hello", "> Refund me"];

test.for([
  ["whole, and the draft stays", [...BEFORE, "lie"], [...BEFORE, "lie", "! No", "truth"]],
  ["whole, with the feedback in a system message", [...BEFORE, "lie"], [...BEFORE, "lie", "truth"]],
  ["whole, and the draft is dropped", [...BEFORE, "lie"], [...BEFORE, "truth"]],
  ["only what is new", ["> Refund me", "lie"], ["! No", "truth"]],
  ["all that is new since the last pass", ["> Refund me", "lie"], ["> Refund me", "truth"]],
  ["the replies alone", ["lie"], ["truth"]],
] as const)("a withheld draft was never said: %s", ([, first, second]) => {
  const turns = [HELLO, ["fail", ...first], ["pass", ...second]];
  expect(standing(...turns)).toEqual(["Hello", "truth"]);
  expect(standing(...turns, ["check", ...BEFORE, "truth"])).toEqual(["Hello", "truth"]);
  expect(standing(...turns, ["check", ...BEFORE, "lie", "! No", "truth"])).toEqual(["Hello", "truth"]);
  expect(standing(...turns, ["check", "truth"])).toEqual(["Hello", "truth"]);
});

test.for([
  ["whole", [...BEFORE, "lie"], [...BEFORE, "lie", "> Thanks", "Bye"]],
  ["only what is new", ["> Refund me", "lie"], ["> Thanks", "Bye"]],
  ["only what is new, and the customer repeats the first words", ["> Refund me", "lie"], ["> Hi", "Bye"]],
  ["the reply alone, and then whole", ["lie"], [...BEFORE, "lie", "> Thanks", "Bye"]],
] as const)("a stopped draft that the customer answered went out: %s", ([, first, second]) => {
  const turns = [HELLO, ["fail", ...first], ["fail", ...second]];
  expect(standing(...turns)).toEqual(["Hello", "lie", "Bye"]);
  expect(standing(...turns, ["check", ...BEFORE, "> Thanks", "Bye"])).toEqual(["Hello", "lie", "Bye"]);
});

test("a stopped draft stands until something takes its place", () => {
  const stopped = [HELLO, ["fail", ...BEFORE, "lie"]];
  expect(standing(...stopped)).toEqual(["Hello", "lie"]);
  expect(standing(...stopped, ["check", ...BEFORE, "lie"])).toEqual(["Hello", "lie"]);
  expect(standing(...stopped, ["check", ...BEFORE])).toEqual(["Hello"]);
  expect(standing(...stopped, ["check", "A person will write"])).toEqual(["Hello", "A person will write"]);
});

test("a draft that the record was mended to fit is said once", () => {
  const mended = [...BEFORE, "refund()", "Refunded"];
  expect(standing(HELLO, ["fail", ...BEFORE, "Refunded"], ["pass", ...mended])).toEqual(["Hello", ...mended.slice(3)]);
  const kept = ["pass", ...BEFORE, "Refunded", "! No", "refund()", "Refunded"];
  expect(standing(HELLO, ["fail", ...BEFORE, "Refunded"], kept)).toEqual(["Hello", "refund()", "Refunded"]);
});

test("a withheld draft that is offered again is judged again", () => {
  expect(standing(["fail", "lie"], ["fail", "other"], ["fail", "lie"])).toEqual(["lie"]);
  const whole = (reply: string) => ["fail", "> Hi", reply];
  expect(standing(whole("lie"), whole("other"), whole("lie"))).toEqual(["lie"]);
});

test("the calls of a withheld draft were made all the same", () => {
  const stopped = ["fail", "> Refund me", "One moment", "refund()", "lie"];
  expect(standing(stopped, ["pass", "> Refund me", "truth"])).toEqual(["refund()", "truth"]);
});

test("a turn that is sent again adds nothing, and a phrase that comes again is kept", () => {
  const again = ["pass", "> And A-2?", "look()", "Anything else?"];
  expect(standing(["pass", "> Hi", "Anything else?"], again, again)).toEqual(["Anything else?", ...again.slice(2)]);
});

test("a window on the latest messages loses none of the earlier ones", () => {
  const steps = [HELLO, ["pass", "Hello", "> One", "A"], ["pass", "> One", "A", "> Two", "B"]];
  expect(standing(...steps)).toEqual(["Hello", "A", "B"]);
});

test("a reply that no turn saw is found in the whole conversation at the check", () => {
  const whole = ["check", "> Hi", "Hello", "> One", "unseen", "> Two", "B"];
  expect(standing(["pass", "Hello"], ["pass", "B"], whole)).toEqual(["Hello", "unseen", "B"]);
});
