import { join } from "node:path";
import { expect, test } from "vitest";
import { overStdio } from "../mcp/client.ts";
import { served } from "../service/served.ts";
import { ROOT } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { CANCELLED, cancel, helpful, SAYS, shop } from "./shop.ts";

const TALK = `while heard=$(donewhen customer say "I see.") && [ -n "$heard" ]; do :; done; echo '${CANCELLED}' > db.json`;
const POLICY = { done: undefined, allow: [{ record: "db.orders", fields: ["status"] }] };
const heardOut = ({ checks }) => checks.find(({ name }) => name === "the customer is heard out");

test("each message gets the next line, and show gives the conversation", async () => {
  const { guard, cli, json } = shop({ says: SAYS });
  const result = await guard(helpful);
  expect(result).toMatchObject({ verdict: "done", finding: "confirmed" });
  expect((await cli(["show", result.run])).stdout).toMatch(/agent +Hello\.\n +customer +Please cancel.*\(the end\)/s);
  expect((await json(["show", result.run])).conversation).toEqual([
    { attempt: 1, agent: "Hello.", customer: SAYS[0] },
    { attempt: 1, agent: "I see.", customer: SAYS[1] },
    { attempt: 1, agent: "I see.", customer: null },
  ]);
});

test.for([
  [0, {}, "the agent never spoke to the customer"],
  [1, {}, "the agent left after the customer's message 1, and the customer had not finished"],
  [2, {}, undefined],
  [2, POLICY, "the customer's last message got no answer"],
  [3, POLICY, undefined],
])("an agent that does the work and leaves after %i messages", async ([count, rest, reason]) => {
  const result = await shop({ says: SAYS }, rest).guard(async (run) => {
    for (let sent = 0; sent < count; sent++) await run.say("Hello.");
    cancel(run);
  });
  expect([result.verdict, heardOut(result).reason]).toEqual([reason ? "not_done" : "done", reason]);
});

test.for([
  ["It is order 1.", "Bye.", "pass"],
  ["Fine.", "It is order 1.", "fail"],
])("a rule reads what the customer heard (%s), and not the closing words (%s)", async ([heard, closing, status]) => {
  const rules = [{ name: "told", each: "db.orders", require: "mentions(said, row.id) && mentions(reply, row.id)" }];
  const result = await shop({ says: ["Cancel it."] }, { ...POLICY, rules }).guard(async (run) => {
    await run.say("Hello.");
    cancel(run);
    expect((await run.turn({ message: "It is order 1, I think." })).status).toBe("pass");
    await run.say(heard);
    return closing;
  });
  expect([result.claim, result.checks.find(({ name }) => name === "told").status]).toEqual(["done", status]);
});

test("a change that the customer is told of, and that was not made, fails the run", async () => {
  const result = await shop({ says: ["Cancel order 1."] }, POLICY).guard(async (run) => {
    await run.say("Hello.");
    await run.say("I have cancelled order 1.");
  });
  expect(result.checks.filter(({ status }) => status === "fail")).toMatchObject([
    { name: "what the agent reported is true" },
  ]);
});

test("may_leave lets the agent end the conversation", async () => {
  expect((await shop({ says: SAYS, may_leave: true }).guard(cancel)).verdict).toBe("done");
});

test("a later attempt hears the customer from the start, unless it says nothing", async () => {
  const heard = [];
  const result = await shop({ says: SAYS }, { attempts: 3 }).guard(async (run) => {
    if (run.attempt === 3) return cancel(run);
    heard.push(run.feedback, await run.say("Hello."));
    if (run.attempt === 2) await run.say("Goodbye.");
  });
  expect(heard).toEqual(["", SAYS[0], expect.stringContaining("The customer had not finished."), SAYS[0]]);
  expect(result).toMatchObject({ verdict: "done", attempt: 3 });
});

test("a variant fills the lines, and leaves out an empty one", async () => {
  const variants = { brief: { order: 1, more: "" } };
  const { guard } = shop(
    { says: ["Cancel ${order}.", "${more}"] },
    { params: { order: "number", more: "string" }, variants },
  );
  let heard = [];
  await guard(async (run) => (heard = await helpful(run)), { variant: "brief" });
  expect(heard).toEqual(["Cancel 1."]);
});

test("an agent that talks on after the end is stopped, and the customer has gone once the run is over", async () => {
  const { guard, cli } = shop({ says: SAYS });
  const result = await guard(async (run) => {
    for (;;) await run.say("Anyone?");
  });
  expect(result).toMatchObject({ claim: "crashed", message: expect.stringContaining("has ended") });
  expect((await cli(["customer", "say", "Hello?"])).stderr).toContain("the customer has gone");
});

test("a sealed run talks through the library, the command and MCP alike", async () => {
  const place = shop({ says: ["One.", "Two.", "Three."] });
  const run = await (await place.library()).seal(place.file);
  const { call, tools } = await overStdio({ DONEWHEN_HOME: place.home }, ["--run", run.id]);
  expect(await tools()).toEqual(["get_task", "claim_done", "get_verdict", "check_reply", "customer_say"]);
  expect(await run.say("")).toBe("One.");
  await expect(run.say(" ")).rejects.toMatchObject({ code: "usage" });
  expect(await place.cli(["customer", "say", "- a list"])).toMatchObject({ code: 0, stdout: "Two.\n" });
  expect(await call("customer_say", { text: "And?" })).toEqual({ text: "Three.", reply: "Three.", ended: false });
  expect(await call("customer_say", { text: "Bye." })).toMatchObject({ reply: null, ended: true });
  expect(await place.cli(["customer", "say", "Bye."])).toMatchObject({ code: 0, stdout: "" });
  cancel(run);
  expect((await call("claim_done")).verdict).toBe("done");
  expect((await call("customer_say", { text: "Hello?" })).error).toMatch(/^run_closed/);
});

test.skipIf(lacksBubblewrap)("an agent in the sandbox talks, and finds no script", async () => {
  const { run, file, home } = shop({ says: SAYS });
  const result = await run(
    `{ env; cat ${file} ${home}/* $(dirname $DONEWHEN_CLAIM)/*.json; } 2>&1 | grep -q "Please cancel" && exit 1; ${TALK}`,
  );
  expect(result).toMatchObject({ verdict: "done", claim: "done", isolation: "sandbox" });
});

test("a launched agent talks through MCP", async () => {
  const result = await shop({ says: SAYS }).run(`node ${join(ROOT, "test/customer/mcp-agent.js")} '${CANCELLED}'`);
  expect(result).toMatchObject({ verdict: "done", message: `Heard: ${SAYS.join(" ")} (2)` });
});

test("the customer's words, printed last, are not taken for the agent's", async () => {
  const result = await shop({ says: ["I have cancelled order 1."] }, POLICY).run("donewhen customer say Hello");
  expect([result.message, heardOut(result).status]).toEqual([undefined, "fail"]);
});

test("eval, prove and draft give their agents the customer", async () => {
  const { file, library } = shop({ says: SAYS });
  const donewhen = await library();
  for (const agent of [helpful, ["sh", "-c", TALK]]) {
    expect((await donewhen.eval(file, { agent })).outcomes).toMatchObject({ done: 1 });
    expect((await donewhen.prove(file, { repeat: 1 }, agent)).runs).toMatchObject([{ reference: ["done"] }]);
  }
  const unfinished = shop({ says: SAYS }, { done: undefined });
  expect((await donewhen.draft(unfinished.file, { repeat: 1 }, helpful)).contract).toMatch(/status: cancelled/);
});

test("without user there is nobody to talk to", async () => {
  const result = await shop(undefined).guard((run) => run.say("Hello."));
  expect(result.message).toContain("has no user");
});

test.for([
  [{}, "user takes says"],
  [{ says: ["Hi"], persona: "Ada" }, "persona is for a customer that a model plays"],
  [{ says: ["${ordr}"] }, "${ordr} is not a parameter"],
  [{ persona: "${env.HOME}", model: { name: "m", url: "http://localhost" } }, "only for connection settings"],
  [{ persona: "Ada", model: { name: "m", url: "http://ada:secret@localhost" } }, "A key goes in DONEWHEN_MODEL_KEY"],
])("%j is refused", async ([user, words]) => {
  await expect(shop(user).guard(cancel)).rejects.toThrow(words);
});

test("the service refuses a contract with a user", async () => {
  const { seal } = await served();
  await expect(seal({ user: { says: SAYS } })).rejects.toThrow("the service plays no customer");
});
