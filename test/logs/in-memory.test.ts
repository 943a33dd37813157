import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { asMessages, runsInMessages } from "../../src/claims/logs/in-memory.ts";
import { readLogs } from "../../src/claims/logs/read-logs.ts";
import { ROOT } from "../support/project.ts";

const SDK = join(ROOT, "test/logs/sdk");
const outline = ({ turns }) =>
  turns.map(({ role, text, calls }) => [role, text, calls.map(({ name, failed }) => [name, failed])]);

test.for(readdirSync(SDK).filter((name) => /\.jsonl?$/.test(name)))(
  "%s reads in memory as its file does",
  async (name) => {
    const text = readFileSync(join(SDK, name), "utf8");
    const parsed = name.endsWith(".json") ? JSON.parse(text) : text;
    const fromFile = [];
    for await (const run of readLogs([join(SDK, name)])) fromFile.push(outline(run));
    const runs = runsInMessages(parsed);
    expect(runs.map(outline)).toEqual(fromFile);
    expect(runs.map((run) => runsInMessages(asMessages(run, 1000)).map(outline)[0])).toEqual(fromFile);
  },
);

test("instances, pairs, big integers and bytes are read, and the caller's objects are left alone", () => {
  class Reply {
    toJSON() {
      return { lc: 1, id: ["langchain_core", "messages", "AIMessage"], kwargs: { content: "Done." } };
    }
  }
  const input = { amount: 30, id: 2n ** 70n };
  const [run] = runsInMessages([
    ["human", "Refund me"],
    { role: "user", content: [{ type: "image", image: Buffer.alloc(2 ** 25) }] },
    { type: "reasoning", summary: [] },
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "1", toolName: "refund", input }] },
    new Reply(),
  ]);
  expect(outline(run)).toEqual([
    ["user", "Refund me", []],
    ["agent", "", [["refund", false]]],
    ["agent", "Done.", []],
  ]);
  expect(input).toEqual({ amount: 30, id: 2n ** 70n });
});

const circle = { role: "assistant", content: "Done." };
Object.assign(circle, { circle });

test.for([
  [[], "the list is empty"],
  [null, "known format"],
  ["I refunded $30.", "not JSON"],
  [[{ speaker: "bot", utterance: "I refunded $30." }], "known format"],
  [
    [
      { role: "user", content: "Hi" },
      { role: "assistant", text: "I refunded $30." },
    ],
    "item 2 is no message",
  ],
  [[circle], "cannot be written as JSON"],
  [[{ role: "assistant", content: "x".repeat(2 ** 25) }], "over 32 MB"],
] as const)("what cannot be read is an error: %#", ([messages, problem]) => {
  expect(() => runsInMessages(messages)).toThrow(problem);
});
