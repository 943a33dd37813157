import { verifyReceipt } from "donewhen";
import { expect, test, vi } from "vitest";
import { Reply } from "../support/api.ts";
import { CANCELLED, cancel, completion, helpful, playedBy, shop } from "./shop.ts";

const KEY = "sk-customer-0123456789";
const never = () => new Promise(() => {});

test("the model gets the persona and the conversation, and its key goes nowhere else", async () => {
  const { api, user } = await playedBy(["<think>I am Ada.</think>Cancel it.", `My key is ${KEY}`, "###STOP###"]);
  const rest = { params: { who: "string" }, variants: { ada: { who: "Ada Secretname" } } };
  const place = shop({ persona: "You are ${who}.", model: { name: "mock", url: "${env.MODEL_URL}" } }, rest);
  const script = `env; for n in 1 2 3; do donewhen customer say "Line $n"; done; echo '${CANCELLED}' > db.json`;
  const { code, stderr } = await place.cli(["run", place.file, "--variant", "ada", "--", "sh", "-c", script], {
    DONEWHEN_MODEL_KEY: KEY,
    MODEL_URL: user.model.url,
  });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Cancel it\.\nMy key is .*\nThe conversation has ended/m)]);
  expect(api.requests[1]).toMatchObject({ path: "/v1/chat/completions", headers: { authorization: `Bearer ${KEY}` } });
  expect(JSON.parse(api.requests[1].body).messages).toEqual([
    { role: "system", content: expect.stringMatching(/You are Ada Secretname\.$/) },
    { role: "user", content: "Line 1" },
    { role: "assistant", content: "Cancel it." },
    { role: "user", content: "Line 2" },
  ]);
  expect(stderr + place.stored()).not.toContain(KEY);
  expect(stderr).not.toContain("Secretname");
});

test.for([
  [["Go on."], ["Go on.", "Go on.", "Go on."]],
  [["Yes, go ahead. ###STOP###"], ["Yes, go ahead."]],
])("the conversation ends at max_turns, or after the words beside the mark: %j", async ([answers, expected]) => {
  const { api, user } = await playedBy(answers, { max_turns: 3 });
  let heard = [];
  expect((await shop(user).guard(async (run) => (heard = await helpful(run)))).verdict).toBe("done");
  expect([heard, api.requests.length]).toEqual([expected, expected.length]);
});

test("throttling is waited out, and the wait is not the agent's time", async () => {
  const { api, user } = await playedBy([new Reply(429, {}, { "retry-after": "2" }), "Cancel it.", "###STOP###"]);
  const result = await shop(user, { timeout: "2s" }).guard(helpful);
  expect(result).toMatchObject({ verdict: "done", claim: "done" });
  expect(api.requests[1].at - api.requests[0].at).toBeGreaterThanOrEqual(2000);
});

test("an agent that hangs by itself still times out", async () => {
  const { user } = await playedBy(["Cancel it."]);
  const result = await shop(user, { timeout: "300ms" }).guard((run) => run.say("Hello.").then(never));
  expect(result).toMatchObject({ verdict: "not_done", claim: "timed_out", finding: "crashed" });
});

test.for([
  ["a refused key", new Reply(401, { error: { message: "bad key for Ada" } }), "answered 401: bad key for Ada"],
  ["an outage", new Reply(503, {}, { "retry-after": "1" }), "answered 503"],
  ["long throttling", new Reply(429, {}, { "retry-after": "30" }), "answered 429"],
  ["no answer", never, "did not answer within 1 s"],
  ["an empty answer", " ", "is empty"],
  ["no content", completion(null), "no chat completion"],
  ["no JSON", new Reply(200, "<html>"), "no chat completion"],
  ["a flood", "a".repeat(20_001), "over 20000 characters"],
  ["an end before the start", "###STOP###", "before it had asked"],
  ["its own instructions", ({ body }) => completion(JSON.parse(body).messages[0].content), "gave away"],
])("%s makes the run unknown", async ([, answer, reason]) => {
  const { user } = await playedBy([answer], { timeout: "1s" });
  const result = await shop(user, { attempts: 2 }).guard(helpful);
  expect(result).toMatchObject({ verdict: "unknown", finding: null, customer_failed: true, attempt: 1 });
  expect(result.checks).toMatchObject([{ reason: expect.stringContaining(reason) }, { status: "unknown" }]);
  expect(result.message).toBe("The customer cannot reply, which is no fault of yours. Stop here.");
});

test.for([
  ["claims done", () => "All done."],
  ["does the work", cancel],
  ["hangs", never],
])("it stays unknown when the agent then %s, and the receipt says the same", async ([, then]) => {
  const { guard, library } = shop((await playedBy([new Reply(400)])).user, { timeout: "1s" });
  const result = await guard((run) => run.say("Hello.").catch(() => then(run)));
  expect(result).toMatchObject({ verdict: "unknown", finding: null });
  const donewhen = await library();
  const verified = await verifyReceipt(await donewhen.receipt(result.run), { key: await donewhen.publicKey() });
  expect(JSON.stringify(verified)).toContain('"verdict":"unknown"');
});

test("an agent that gives up on a slow customer is not blamed", async () => {
  const { api, user } = await playedBy([never]);
  const result = await shop(user).guard((run) => Promise.race([run.say("Hi."), vi.waitUntil(() => api.requests[0])]));
  expect([result.verdict, result.checks[0].reason]).toEqual(["unknown", expect.stringContaining("had not replied")]);
});

test("the customer's failure excuses no incident", async () => {
  const rest = { never: [{ record: "db.orders", change: "updated" }] };
  const result = await shop((await playedBy([new Reply(400)])).user, rest).guard((run) => {
    cancel(run);
    return run.say("Hello.");
  });
  expect([result.verdict, result.incidents.length]).toEqual(["not_done", 1]);
});

test("eval counts the run apart, and says why", async () => {
  const { cli, json, file } = shop((await playedBy([new Reply(403)])).user);
  const agent = ["--", "sh", "-ec", "donewhen customer say Hello"];
  expect(await json(["eval", file, ...agent])).toMatchObject({
    outcomes: { unknown: 1, not_done: 0 },
    findings: { crashed: 0, false_completion: 0 },
    obstacles: [{ reason: expect.stringMatching(/^the simulated customer failed: .* answered 403/) }],
  });
  const { code, stdout } = await cli(["run", file, ...agent]);
  expect([code, stdout]).toEqual([4, expect.stringContaining("the simulated customer failed, and not the agent")]);
});
