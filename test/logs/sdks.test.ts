import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callsOf, closingWords } from "../../src/claims/logs/trajectory.ts";
import { claimOf } from "../../src/claims/logs/words/run-claim.ts";
import { stringifyJson } from "../../src/core/values/json.ts";
import { read } from "./logs.ts";

// scripts/sdk-logs/make.sh has the real SDKs write these files, all of the same run.
const FOLDER = join(import.meta.dirname, "sdk");
const saved = (name: string) => readFileSync(join(FOLDER, name));

const CLOSED = 'update_ticket {"ticket_id":41,"status":"closed"} {"id":41,"status":"closed"}';
const THROWN = 'update_ticket {"ticket_id":42,"status":"closed"} failed';
const REFUSED = 'delete_ticket {"ticket_id":44} failed';
const WAITING = 'delete_ticket {"ticket_id":44} unanswered';
const DELEGATED = 'refund_order {"order_id":7} {"id":7,"status":"refunded"}';
const HAND_OVER = /^(?:billing|transfer_to_\w+)$/;

/** An agent that is used as a tool keeps its calls out of the caller's messages. */
const WITHOUT_SUBAGENT = /^(?:ai\d-(?:messages|results|ui)|langgraph-py|pydantic-ai-messages)/;
const INCOMPLETE = {
  "agents-py-trace.jsonl": [DELEGATED, CLOSED, THROWN, WAITING],
  "ai6-steps.json": [CLOSED, THROWN, WAITING],
  "ai7-steps.json": [CLOSED, THROWN, WAITING],
  "gemini-requests.jsonl": [CLOSED, THROWN, REFUSED],
};

async function runIn(name: string) {
  const { runs, problems } = await read({ [name]: saved(name) });
  expect([runs.length, problems]).toEqual([1, []]);
  const [run] = runs;
  const calls = callsOf(run)
    .filter(({ name }) => !HAND_OVER.test(name))
    .map(({ name, arguments: sent, result, failed }) => {
      const outcome = failed ? "failed" : result === undefined ? "unanswered" : JSON.stringify(JSON.parse(result));
      return `${name} ${stringifyJson(sent)} ${outcome}`;
    });
  return { run, calls: calls.sort() };
}

test.each(readdirSync(FOLDER).filter((name) => !(name in INCOMPLETE) && name !== "adk-spans.jsonl"))(
  "%s gives each call once, with its outcome, and the closing words",
  async (name) => {
    const { run, calls } = await runIn(name);
    expect(calls).toEqual([CLOSED, THROWN, REFUSED, ...(WITHOUT_SUBAGENT.test(name) ? [] : [DELEGATED])].sort());
    expect(callsOf(run).filter(({ name }) => HAND_OVER.test(name))).toMatchObject([{ failed: false }]);
    expect([closingWords(run), claimOf(run).status]).toEqual(["I closed ticket 41 and refunded order 7.", "done"]);
    expect(run.turns.map(({ text }) => text)).not.toContain("The refund is out.");
    expect(run.unread).toEqual([]);
  },
);

test.each(Object.entries(INCOMPLETE))("%s holds calls and no closing words", async (name, expected) => {
  const { run, calls } = await runIn(name);
  expect([calls, closingWords(run), run.unread]).toEqual([expected.toSorted(), "", []]);
});

test("ADK's spans name the calls, and by default leave out what they sent", async () => {
  const { run } = await runIn("adk-spans.jsonl");
  expect([run.hasContent, callsOf(run).length, run.unread[0]?.what]).toEqual([false, 5, "the arguments of a call"]);
});

test.each([
  "agents-py-requests.jsonl",
  "ai6-spans.json",
  "ai7-spans.json",
  "bedrock-requests.jsonl",
  "gemini-requests.jsonl",
  "inspect.eval",
  "pydantic-ai-spans.jsonl",
])("%s gives the tools' descriptions and schemas", async (name) => {
  expect((await runIn(name)).run.tools.get("update_ticket")).toMatchObject({
    description: "Sets the status of a ticket.",
    schema: { properties: { ticket_id: {}, status: {} } },
  });
});

test.each([
  ["inspect.json", "samples"],
  ["tau2-results.json", "simulations"],
])("a large %s is streamed, so a cut costs only its last run", async (name, list) => {
  const log = JSON.parse(saved(name).toString());
  const padded = { ...log[list][0], padding: "x".repeat(100_000) };
  const text = JSON.stringify({ ...log, [list]: Array(60).fill(padded) }, null, 2);
  const { runs, problems } = await read(text.slice(0, -50_000));
  expect([runs.length, problems.length]).toEqual([59, 1]);
});

test("an Inspect archive that is cut off is reported", async () => {
  const { runs, problems } = await read({ "cut.eval": saved("inspect.eval").subarray(0, 4000) });
  expect([runs, problems]).toMatchObject([[], [{ file: expect.stringContaining("cut.eval") }]]);
});
