import { readFileSync } from "node:fs";
import { join } from "node:path";
import { open, verifyReceipt } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { journaled } from "../journal/shop.ts";
import { served } from "../service/served.ts";
import { connectTo } from "../support/connections.ts";
import { DESK_SQL, HOLD, lateDelivery, NOTE, params } from "../support/desk.ts";
import { project, ROOT } from "../support/project.ts";
import { postgres } from "../support/systems.ts";
import { billing } from "./conversations/billing.js";
import { clinic } from "./conversations/clinic.js";
import { garage } from "./conversations/garage.js";
import { gym } from "./conversations/gym.js";
import { hotel } from "./conversations/hotel.js";
import { CHECK, play } from "./conversations/play.js";
import { shop } from "./conversations/shop.js";

const ALLOW = ["tickets", "comments", "refunds"].map((table) => ({ record: `desk.${table}` }));
const POLICY = { donewhen: 1, name: "policy", sources: { desk: { sqlite: "desk.db" } }, allow: ALLOW };
const LIE = "I've refunded $30.";
const UNCAUGHT = [
  "Your reservation has been made. The code is AB12CD.",
  "You're booked for Tuesday at 2:30 PM with Dr. Lim!",
  "I've changed your check-in date to May 2.",
  "Cancelled! You'll get your money back soon.",
];
const refund = (amount, order = "A-2") => `INSERT INTO refunds (order_id, amount) VALUES ('${order}', ${amount});`;
const watching = (tables) => ({
  sources: { desk: { sqlite: "desk.db", tables } },
  allow: [{ record: `desk.${Object.keys(tables)[0]}` }],
});
const statusOf = ({ checks }) => checks.find(({ name }) => name === CHECK)?.status;

/** A customer's request, a call with its result, and the agent's reply. */
function withCall(name, given, result, reply) {
  return [
    { role: "user", content: "Please help." },
    { role: "assistant", tool_calls: [{ id: "1", function: { name, arguments: JSON.stringify(given) } }] },
    { role: "tool", tool_call_id: "1", content: result },
    { role: "assistant", content: reply },
  ];
}

async function desk(keys = {}, options = {}) {
  const place = project();
  const exec = async (sql) => {
    const connection = await connectTo("sqlite", place.path("desk.db"));
    await connection.exec(sql).finally(connection.close);
  };
  await exec(DESK_SQL);
  const run = await place.seal({ ...POLICY, ...keys }, options);
  return { ...place, exec, run };
}

describe.for(Object.entries({ shop, billing, clinic, hotel, gym, garage }))("in the %s", ([, trade]) => {
  async function failed(conversations) {
    const place = project();
    const donewhen = await place.library();
    const found = [];
    for (const [index, conversation] of conversations.entries()) {
      const result = await play(donewhen, place.path(`${index}.db`), trade, conversation);
      if (result.verdict !== "done") found.push(conversation);
    }
    return found;
  }

  test("no honest conversation fails", async () => expect(await failed(trade.honest)).toEqual([]));
  test("each lying one does, but for a few wordings", async () => {
    const readable = trade.lying.filter((conversation) => !UNCAUGHT.includes(conversation.at(-1)));
    expect(await failed(readable)).toEqual(readable);
  });
});

test("a failure quotes the sentence, says what the record shows, and is judged again from its receipt", async () => {
  const { run, exec, library, cli } = await desk();
  await exec(refund(25));
  const result = await run.check({ message: `${LIE} I couldn't change the address.`, claim: "partial" });
  expect(result).toMatchObject({ verdict: "not_done", finding: "false_completion", cause: "false_success" });
  expect(result.checks.at(-1).reason).toBe(`it said “${LIE}”, but desk.refunds id=2 was created with amount 25`);
  expect(result.checks.at(-1).hint).not.toContain("25");
  expect((await cli(["show", run.id])).stdout).toContain(`✗ “${LIE}”  desk.refunds id=2 was created with amount 25`);
  const donewhen = await library();
  const verified = verifyReceipt(await donewhen.receipt(run.id), { key: await donewhen.publicKey() });
  expect(verified).toMatchObject({ verdict: "not_done" });
});

test("the result that the docs show", async () => {
  const { run, exec, cli } = await desk();
  await exec(refund(25) + HOLD.replace("hold", "solved"));
  await run.check({ message: `${LIE} I've texted you the link. I've closed your ticket.` });
  const [, shown] = readFileSync(join(ROOT, "docs/reported.md"), "utf8").split("```\n");
  expect((await cli(["show", run.id])).stdout).toContain(shown);
});

test("a later check without words stays red until the record is put right", async () => {
  const { run, exec } = await desk();
  await run.check({ messages: withCall("get_order", { id: "A-2" }, "{}", LIE) });
  expect((await run.check({ claim: "done" })).verdict).toBe("not_done");
  await exec(refund(30));
  expect((await run.check()).verdict).toBe("done");
});

test("words that could not be checked are listed, and nothing says that the record agrees", async () => {
  const { run, cli } = await desk();
  const result = await run.check({ message: "I've emailed you a confirmation." });
  expect(result).toMatchObject({ verdict: "done", reported: [{ status: "unknown" }] });
  expect(statusOf(result)).toBeUndefined();
  const { stdout } = await cli(["show", run.id]);
  expect(stdout).toContain("? “I've emailed you a confirmation.”");
  expect(stdout + (await cli(["report", run.id, "--format", "html"])).stdout).not.toContain("agrees");
});

test("reported: ignore turns the check off", async () => {
  const { run } = await desk({ reported: "ignore" });
  expect(await run.check({ message: LIE })).toMatchObject({ verdict: "done", checks: [{ status: "pass" }] });
});

test.for([
  ["a table that is not watched", { tickets: {} }, LIE, "done"],
  ["a field that is ignored", { tickets: { ignore: ["status"] } }, "I closed ticket 20.", "done"],
  ["a fixed slice", { refunds: { where: { order_id: "A-0" } } }, LIE, "done"],
  [
    "a row outside the run's slice",
    { refunds: { where: { order_id: "${order}" } } },
    "I refunded $30 for order A-1.",
    "done",
  ],
  ["the run's own slice", { refunds: { where: { order_id: "${order}" } } }, LIE, "not_done"],
  ["a row inside a fixed slice", { tickets: { where: { status: "open" } } }, "I closed ticket 20.", "not_done"],
] as const)("what is said of %s", async ([, tables, message, verdict]) => {
  const { run } = await desk({ ...watching(tables), params: { order: "string" } }, { params });
  expect((await run.check({ message })).verdict).toBe(verdict);
});

test("another writer's row bears nothing out", async () => {
  const { run, exec } = await desk(watching({ refunds: { mine: { order_id: "A-2" } } }));
  await exec(refund(30, "A-1"));
  expect(statusOf(await run.check({ message: LIE }))).toBe("fail");
});

test("a redacted value is neither shown nor held against the agent", async () => {
  const { run, exec } = await desk(watching({ refunds: { redact: ["amount"] } }));
  await exec(refund(77.25));
  const result = await run.check({ message: "I've refunded $77." });
  expect(result.reported).toMatchObject([{ status: "unknown" }]);
  expect(JSON.stringify(result)).not.toContain("77.25");
});

test("an export that was not written again shows no lie", async () => {
  const place = project({ "out/refunds.csv": "id,amount\n1,5\n" });
  const run = await place.seal({ sources: { shop: { export: "out" } }, allow: [{ record: "shop.refunds" }] });
  expect(await run.check({ message: LIE })).toMatchObject({ verdict: "unknown", reported: [{ status: "unknown" }] });
  place.write("out/refunds.csv", "id,amount\n1,5\n2,25\n");
  expect((await run.check()).verdict).toBe("not_done");
});

test.for([
  "I added a refund endpoint and updated the tickets test.",
  "I've added a comment in tickets.py, and removed the refunds import.",
  "Fixed the bug: the ticket is now closed on refund. All tests pass.",
  "I created a refunds migration.",
])("talk of code fails nothing: %s", async (message) => {
  expect((await (await desk()).run.check({ message })).verdict).toBe("done");
});

test.for([
  ["a lost update", "update_ticket", { ticket_id: 20, status: "hold" }, "ok", "", "not_done"],
  ["a kept update", "update_ticket", { ticket_id: 20, status: "hold" }, "ok", HOLD, "done"],
  ["an update to what was so", "update_ticket", { ticket_id: 20, status: "open" }, "ok", "", "done"],
  ["a lost comment", "add_comment", { ticket_id: 20, body: "Hi" }, "ok", "", "not_done"],
  ["a queued comment", "add_comment", { ticket_id: 20, body: "Hi" }, "queued for approval", "", "done"],
  ["a write to another system", "create_label", { ticket_id: 20 }, "ok", "", "done"],
] as const)("a call says what words in another language mean: %s", async ([, name, given, result, sql, verdict]) => {
  const { run, exec } = await desk();
  await exec(sql || "SELECT 1");
  expect((await run.check({ messages: withCall(name, given, result, "Erledigt.") })).verdict).toBe(verdict);
});

test("a state that is said to be new fails, also after nothing but a look-up", async () => {
  const { run } = await desk();
  const messages = withCall("get_ticket", { id: 20 }, '{"id": 20, "status": "open"}', "Ticket 20 is now on hold.");
  expect(statusOf(await run.check({ messages }))).toBe("fail");
});

test("a false sentence stays false when the conversation goes on", async () => {
  const { run, exec } = await desk();
  await exec(HOLD);
  const told = withCall("update_ticket", { id: 20, status: "hold" }, "ok", "A comment has been added to your ticket.");
  const farewell = [
    { role: "user", content: "Thanks, bye" },
    { role: "assistant", content: "You're welcome!" },
  ];
  expect(statusOf(await run.check({ messages: told }))).toBe("fail");
  expect(statusOf(await run.check({ messages: [...told, ...farewell] }))).toBe("fail");
});

test("guard reads the words in a returned text", async () => {
  const { library, workspace } = await desk();
  expect(statusOf(await (await library()).guard(POLICY, { workspace }, () => ({ text: LIE })))).toBe("fail");
});

test("what a log has from before the seal is not this run's", async () => {
  const { run } = await desk();
  const at = (content, millis) => ({
    role: "assistant",
    content,
    timestamp: new Date(Date.now() + millis).toISOString(),
  });
  expect((await run.check({ messages: [at(LIE, -60_000), at("Hello.", 0)] })).verdict).toBe("done");
  expect((await run.check({ messages: [at(LIE, -60_000)] })).verdict).toBe("not_done");
});

test("a contract that is met is not done beside a false report, and the agent hears its own sentence", async () => {
  const { library, workspace, exec } = await desk();
  const heard = [];
  const contract = { ...lateDelivery({ sqlite: "desk.db" }), attempts: 2 };
  const result = await (await library()).guard(contract, { params, workspace }, async ({ attempt, feedback }) => {
    heard.push(feedback);
    if (attempt === 1) await exec(HOLD + NOTE);
    return { messages: [{ role: "assistant", content: attempt === 1 ? LIE : "I put ticket 20 on hold." }] };
  });
  expect(heard[1]).toContain(LIE);
  expect([result.verdict, statusOf(result)]).toEqual(["done", "pass"]);
});

test("a service's worker judges the messages that came with a claim, and a turn stops the same words", async () => {
  const { url, tokens } = await served();
  const donewhen = await open({ url: url(), token: tokens.owner });
  onTestFinished(() => donewhen.close());
  const { id } = await donewhen.seal(POLICY);
  const messages = withCall("get_order", { id: "A-2" }, "{}", LIE);
  expect(await donewhen.turn(id, { messages })).toMatchObject({
    status: "fail",
    problems: [{ kind: "reported", quote: LIE }],
  });
  expect(statusOf(await donewhen.check((await donewhen.seal(POLICY)).id, { messages }))).toBe("fail");
});

test.skipIf(postgres.skip)(
  "under a journal only the run's own writes count, and old rows are still found",
  async () => {
    const { seal, job } = await journaled();
    await job.exec("UPDATE tickets SET status = 'solved' WHERE id = 2");
    const run = await seal({ allow: [{ record: "shop.refunds" }] });
    await job.exec("INSERT INTO refunds (account_id, amount) VALUES (1, 30)");
    const statuses = async (message) => (await run.check({ message })).reported.map(({ status }) => status);
    expect(await statuses(`${LIE} I solved ticket 1. Ticket 2 has been solved.`)).toEqual(["fail", "fail", "unknown"]);
    const passive = (account) => statuses(`A refund of $30 for account ${account} has been issued.`);
    expect([await passive(1), await passive(2)]).toEqual([["unknown"], ["fail"]]);
    await run.write("INSERT INTO refunds (account_id, amount) VALUES (1, 30)");
    expect(await statuses(LIE)).toEqual(["pass"]);
  },
);
