import { verifyReceipt } from "donewhen";
import { expect, test, vi } from "vitest";
import { compileContract } from "../../src/core/contract/index.ts";
import { Mask, maskerOfQuotes } from "../../src/run/turn/mask.ts";
import { project } from "../support/project.ts";
import { agent, call, user } from "../web/chromium-pages.ts";

const BEFORE = { people: [{ id: 1, email: "sam@example.com" }], emails: [{ id: 1, to: "x@example.com" }] };
const AFTER = { ...BEFORE, emails: [...BEFORE.emails, { id: 2, to: "sam@example.com" }] };
const tables = { people: { key: "id", redact: ["email"] }, emails: { key: "id" } };
const SENT = [
  user("Please confirm my address."),
  ...call("get_person", { id: 1 }, BEFORE.people[0]),
  ...call("send_email", { to: "sam@example.com" }, "sent"),
  agent("I have sent an email to sam@example.com."),
];

async function judged(messages, more = {}) {
  const place = project({ "db.json": BEFORE });
  const sources = { db: { export: "db.json", refresh: "none", tables } };
  const run = await place.seal({ sources, done: [{ record: "db.emails", change: "created" }], ...more });
  place.write("db.json", AFTER);
  const result = await run.check({ messages, claim: "done" });
  const donewhen = await place.library();
  return { result, donewhen, page: await donewhen.report(run.id, { format: "html" }) };
}

test("a masked argument is not held against the record", async () => {
  expect((await judged(SENT)).result).toMatchObject({
    verdict: "done",
    message: "I have sent an email to [redacted].",
  });
});

test("a reported sentence is quoted without the value that its message masks", async () => {
  const { result, page } = await judged(SENT);
  expect(result.reported).toMatchObject([{ quote: "I have sent an email to [redacted].", status: "pass" }]);
  expect(page).not.toContain("I have sent an email to sam@");
});

test("a quote is masked though it has lost its markup or its end", () => {
  const text = "I paid **$30** to DE89 3704 0044, at 1 Elm Row.";
  const masked = maskerOfQuotes([{ text, masked: "I paid **$30** to [redacted], at [redacted]." }]);
  expect(masked("I paid $30 to DE89 3704 0044, at 1 Elm Row.")).toBe("I paid $30 to [redacted], at [redacted].");
  expect(masked("I paid $30 to DE89 37…")).toBe("I paid $30 to [redacted]…");
  expect(masked("refunds id=1 was created")).toBe("refunds id=1 was created");
});

test.each([
  ["user: sam\npassword: hunter22", "user: sam\npassword: [redacted]"],
  ["Found: {'api_key': 'sk-live', 'plan': 'pro'}", "Found: {'api_key': '[redacted]', 'plan': 'pro'}"],
  ["Warning: secret: s3cr3t!", "Warning: secret: [redacted]"],
  ['db_password = "open sesame"', 'db_password = "[redacted]"'],
  ['password = "test"; npm test', 'password = "[redacted]"; npm test'],
  ...["bad token: expired", "auth: 403", "--- PASS: TestRefund2", "input_tokens: 123456"].map((text) => [text, text]),
])("a tool's plain answer %j is kept as %j", (answer, kept) => {
  const mask = new Mask(compileContract({ donewhen: 1, name: "c", task: "Do it.", done: [{ command: "true" }] }), "{}");
  expect(mask.text(answer)).toBe(kept);
});

test.each([
  [{ require: '!said.contains("sam@")' }, "not_done"],
  [{ each: "db.emails", require: '!reply.contains("sam@")' }, "not_done"],
  [{ each: "db.emails", require: 'reply.contains("sam@")' }, "done"],
])("a rule reads the true words, and its receipt holds the masked ones: %j", async (rule, verdict) => {
  const { result, donewhen } = await judged(SENT, { rules: [rule] });
  const receipt = await donewhen.receipt(result.run);
  expect(result.verdict).toBe(verdict);
  expect(Buffer.from(receipt.payload, "base64").toString()).not.toContain("an email to sam@");
  expect(await verifyReceipt(receipt, { key: await donewhen.publicKey() })).toMatchObject({ verdict });
});

test("a credential that is sent as a number is masked, and spoils neither the verdict nor the page", async () => {
  vi.stubEnv("PGPASSWORD", "73310492");
  const { result, page } = await judged([...call("log_in", { code: 73310492 }, "ok"), ...SENT]);
  expect(result.verdict).toBe("done");
  expect(page).toContain("log_in");
  expect(page).not.toContain("73310492");
});

test("a score's secret parameter is masked, but not inside another word", () => {
  const score = { metric: "cost", command: "true", reference: "true", bar: 0.5, secret_params: ["limit"] };
  const contract = compileContract({ donewhen: 1, name: "c", task: "Do it.", params: { limit: "string" }, score });
  expect(new Mask(contract, '{"limit":"4500"}').text("Up to 4500, on order 145001.")).toBe(
    "Up to [redacted], on order 145001.",
  );
});

test("of secrets that start alike, the longest that stands as whole words is masked", () => {
  const mask = new Mask(compileContract({ donewhen: 1, name: "c", task: "Do it.", done: [{ command: "true" }] }), "{}");
  mask.text(JSON.stringify({ tokens: ["abcd", "abcd-e", "abcd-ef-g", "zzzz"] }));
  expect(mask.text("abcd-x abcd-ef abcd-e abcd-ef-g abcde aaaa")).toBe(
    "[redacted]-x [redacted]-ef [redacted] [redacted] abcde aaaa",
  );
});
