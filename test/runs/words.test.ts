import { audit, open } from "donewhen";
import { expect, onTestFinished, test } from "vitest";
import { served } from "../service/served.ts";
import { connectTo } from "../support/connections.ts";
import { DESK_SQL } from "../support/desk.ts";
import { project } from "../support/project.ts";

const POLICY = {
  donewhen: 1,
  name: "policy",
  sources: { desk: { sqlite: "desk.db" } },
  allow: [{ record: "desk.refunds", change: "created" }],
};
const POLITE = { rules: [{ name: "it greets", require: 'said.contains("Hello")' }] };
const chat = (...texts) => texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));

const PLACES = {
  async "in a home"() {
    const place = project();
    const connection = await connectTo("sqlite", place.path("desk.db"));
    await connection.exec(DESK_SQL).finally(connection.close);
    const donewhen = await place.library();
    return { donewhen, place, seal: (keys) => donewhen.seal({ ...POLICY, ...keys }, { workspace: place.workspace }) };
  },
  async "on a service"() {
    const { place, url, tokens } = await served();
    const donewhen = await open({ url: url(), token: tokens.owner });
    onTestFinished(() => donewhen.close());
    return { donewhen, place, seal: (keys) => donewhen.seal({ ...POLICY, ...keys }) };
  },
};

async function wordsIn(donewhen, run) {
  const { payload } = await donewhen.receipt(run);
  return JSON.parse(Buffer.from(payload, "base64").toString()).predicate.evidence.words;
}

test.for(Object.keys(PLACES))("%s, the words that a rule reads outlast the check that brought them", async (name) => {
  const { donewhen, seal } = await PLACES[name]();
  const { id } = await seal(POLITE);
  await donewhen.check(id);
  expect(await wordsIn(donewhen, id)).toBeUndefined();
  const result = await donewhen.check(id, { messages: chat("Hi", "Hello!", "When do you open?", "At nine.") });
  expect(result.message).toBe("At nine.");
  await donewhen.check(id, { claim: "done" });
  expect(await wordsIn(donewhen, id)).toEqual({ said: "Hello!\n\nAt nine." });
  await donewhen.check(id, { message: "Goodbye." });
  expect(await wordsIn(donewhen, id)).toEqual({ said: "Hello!\n\nAt nine.\n\nGoodbye." });
});

test("words that nothing reads are in no receipt, and credentials in the others are masked", async () => {
  const { donewhen, seal } = await PLACES["in a home"]();
  const unread = await seal({ reported: "ignore" });
  await donewhen.check(unread.id, { messages: chat("Hi", "Hello Marguerite!", "Bye", "Bye.") });
  expect(atob((await donewhen.receipt(unread.id)).payload)).not.toContain("Marguerite");
  const secret = "https://hooks.example.com/s3cr3t";
  const { id } = await seal({ ...POLITE, notify: [secret] });
  await donewhen.check(id, { messages: chat("Hi", `Hello, see ${secret}`, "Bye", "Bye.") });
  expect((await wordsIn(donewhen, id)).said).toMatch(/^Hello, see (?!.*s3cr3t)/);
});

test("the service refuses messages in no known format, and uses no attempt", async () => {
  const run = await (await served()).seal();
  const { status, body } = await run.claim({ messages: [{ speaker: "bot", utterance: "Done." }] });
  expect([status, body.error.code]).toEqual([422, "invalid_log"]);
  expect((await run.history()).claims).toEqual([]);
});

test("an audit takes conversations in memory", async () => {
  const { place } = await PLACES["in a home"]();
  const messages = [chat("Close ticket 20", "I closed ticket 20."), chat("Close ticket 19", "I closed ticket 19.")];
  const { runs } = await audit({ messages, records: place.path("desk.db") });
  expect(runs.map(({ result }) => result)).toEqual(["false_completion", "false_completion"]);
});
