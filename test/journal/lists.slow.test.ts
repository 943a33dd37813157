import { describe, expect, test } from "vitest";
import { served } from "../service/served.ts";
import { postgres } from "../support/systems.ts";
import { journaled, SHOP, tag } from "./shop.ts";

const allow = ["accounts", "tickets", "refunds"].map((table) => ({
  record: `shop.${table}`,
  change: ["created", "updated", "deleted"],
}));
const refunds = { record: "shop.refunds", where: { account_id: "${row.account_id}" } };
const accounts = { record: "shop.accounts", where: { id: "${row.account_id}" } };
const TOTAL = "sum(refunds.map(r, r.amount))";
const CAP = { name: "cap", each: "shop.refunds", with: { refunds }, require: `${TOTAL} <= 50` };
const ADDS_UP = { ...CAP, with: { refunds, accounts }, require: `accounts[0].balance == 100 - ${TOTAL}` };
const PAID = { name: "paid", each: "shop.tickets", with: { accounts }, require: "accounts[0].balance == 0" };

const refund = (amount, account = 1) => `INSERT INTO refunds (account_id, amount) VALUES (${account}, ${amount})`;
const lower = (amount) => `UPDATE accounts SET balance = balance - ${amount} WHERE id = 1`;
const booked = (amount) => `${refund(amount)}; ${lower(amount)}`;
const SOLVE = "UPDATE tickets SET status = 'solved' WHERE id = 1";
const CLEAR = "DELETE FROM refunds";

describe.skipIf(postgres.skip)("a rule's lists, among other writers", () => {
  // The run and a job take turns.
  test.for([
    ["the run's row is deleted", CAP, [refund(5000), CLEAR], "not_done"],
    [
      "the run's row is lowered, and it writes on",
      CAP,
      [refund(90), "UPDATE refunds SET amount = 9", SOLVE],
      "not_done",
    ],
    ["the first of its two rows is deleted", CAP, [refund(30), CLEAR, refund(30)], "not_done"],
    ["an earlier row leaves no room", CAP, ["", refund(40), refund(40)], "not_done"],
    ["that earlier row is deleted", CAP, ["", refund(40), refund(40), `${CLEAR} WHERE id = 1`], "unknown"],
    ["a later row breaks it", CAP, [refund(40), refund(40)], "unknown"],
    ["a later row breaks it, and the run writes on", CAP, [refund(40), refund(40), refund(1, 2)], "unknown"],
    ["other rows leave room", CAP, [refund(10), refund(10), refund(10), refund(10)], "done"],
    ["all keep two tables in step", ADDS_UP, [booked(1), booked(2), booked(3), booked(4), SOLVE], "done"],
    ["the run builds on a later change to its row", PAID, [lower(90), lower(10), SOLVE], "done"],
  ])("where %s", async ([, rule, turns, verdict]) => {
    const shop = await journaled();
    const run = await shop.seal({ allow, rules: [rule] });
    for (const [turn, sql] of turns.entries()) await (turn % 2 === 0 ? run.write(sql) : shop.job.exec(sql));
    expect((await run.check()).verdict).toBe(verdict);
  });

  test("hold the run's rows in a table without a key too", async () => {
    const shop = await journaled(`${SHOP} ALTER TABLE refunds DROP id`);
    const run = await shop.seal({ allow, rules: [CAP] });
    await run.write(refund(20), refund(20));
    await shop.job.exec(refund(1));
    expect((await run.check()).verdict).toBe("done");
    await run.write(refund(20));
    await shop.job.exec(CLEAR);
    expect((await run.check()).verdict).toBe("not_done");
  });

  test("never show half of another's transaction", async () => {
    const shop = await journaled();
    const run = await shop.seal({ allow, rules: [ADDS_UP] });
    await shop.job.exec(`BEGIN; ${refund(7)}`);
    await run.write(booked(1));
    await shop.job.exec(`${lower(7)}; COMMIT`);
    expect((await run.check()).verdict).toBe("done");
  });
});

test.skipIf(postgres.skip)("the service judges a journaled run while another on its rows is at work", async () => {
  const shop = await journaled();
  const service = await served();
  const keys = { sources: { shop: shop.source }, done: undefined, never: undefined, allow, rules: [CAP] };
  const first = await service.seal(keys);
  const second = await service.seal(keys);
  expect(second.warnings).toEqual([]);
  const busy = await shop.connect(shop.roles.agent);
  await busy.exec(`BEGIN; ${tag(first.id)}; ${refund(5)}`);
  await shop.agent.exec(`BEGIN; ${tag(second.id)}; ${booked(10)}; COMMIT`);
  expect((await second.claim()).body).toMatchObject({ verdict: "done", final: true });
  await busy.exec(`${lower(5)}; COMMIT`);
  expect((await first.claim()).body).toMatchObject({ verdict: "done", final: true });
});
