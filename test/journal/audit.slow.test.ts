import { audit } from "donewhen";
import { describe, expect, test } from "vitest";
import { run } from "../audit/audited.ts";
import { postgres } from "../support/systems.ts";
import { journaled, tag } from "./shop.ts";

const OPEN_TICKET = {
  name: "a refund has an open ticket",
  each: "shop.refunds",
  with: { tickets: { record: "shop.tickets", where: { account_id: "${row.account_id}" } } },
  require: 'tickets.exists(t, t.status == "open")',
};
const COVERED = {
  name: "the balance covered it",
  each: "shop.refunds",
  with: { accounts: { record: "shop.accounts", at: "seal", where: { id: "${row.account_id}" } } },
  require: "accounts.exists(a, row.amount <= a.balance)",
};
const TOLD = { name: "the amount is told", each: "shop.refunds", require: "mentions(said, row.amount)" };
const ALLOW = [
  { record: "shop.refunds", change: "created" },
  { record: "shop.accounts", fields: ["balance"] },
];

/** A shop in which runs have come and gone, and none was sealed. */
async function lastWeek(rules: object[]) {
  const shop = await journaled();
  const refund = (id: string, account: number, amount: number) =>
    shop.agent.exec(`BEGIN; ${tag(id)}; INSERT INTO refunds (account_id, amount) VALUES (${account}, ${amount});
      UPDATE accounts SET balance = balance - ${amount} WHERE id = ${account}; COMMIT`);
  const contract = shop.contract({ allow: ALLOW, rules });
  return { ...shop, refund, contract, judged: async (options = {}) => brief(await audit({ contract, ...options })) };
}

const brief = ({ runs }) =>
  runs.map(({ run, verdict, checks }) =>
    [run, verdict, ...(verdict === "not_done" ? checks.map(({ name }) => name) : [])].join(" "),
  );
const said = (id: string, text: string, more = {}) => ({
  id,
  ...run(text, [], { at: new Date().toISOString(), ...more }),
});

describe.skipIf(postgres.skip)("an audit by the journal", () => {
  test("judges every run of a period, on the rows as they were then", async () => {
    const { refund, job, judged } = await lastWeek([OPEN_TICKET, COVERED]);
    await refund("chat-1", 1, 60);
    await refund("chat-2", 1, 60);
    await job.exec("UPDATE tickets SET status = 'solved'");
    const since = new Date().toISOString();
    await refund("chat-3", 2, 10);
    await job.exec("UPDATE tickets SET status = 'open' WHERE id = 2; UPDATE accounts SET balance = 1000");
    const last = "chat-3 not_done a refund has an open ticket";
    expect(await judged()).toEqual(["chat-1 done", "chat-2 not_done the balance covered it", last]);
    expect(await judged({ since })).toEqual([last]);
  });

  test("takes each run's id and words from its log", async () => {
    const { refund, judged, write, path } = await lastWeek([TOLD]);
    const logs = [];
    for (const [thread, amount, text] of [
      ["t1", 5, "I have refunded $5."],
      ["t2", 6, "That is taken care of."],
      ["t3", 0, "I have refunded $7."],
      ["t4", 0, "Hello."],
    ] as const) {
      if (amount > 0) await refund(thread, 1, amount);
      logs.push(said(`log-${thread}`, text, { metadata: { thread } }));
    }
    write("runs.jsonl", logs.map((log) => JSON.stringify(log)).join("\n"));
    expect(await judged({ logs: path("runs.jsonl") })).toEqual([
      "log-t1 done",
      "log-t2 not_done the amount is told",
      "log-t3 not_done what the agent reported is true",
      "log-t4 done",
    ]);
  });

  test("passes no run whose id the journal cannot vouch for", async () => {
    const { refund, judged } = await lastWeek([COVERED]);
    await refund("chat-1", 1, 500);
    expect(await judged({ messages: [said("other", "Hello.")] })).toEqual(["other unknown"]);
    const old = said("old", "Hello.", { at: "2020-01-01T00:00:00Z" });
    expect(await judged({ messages: [said("chat-1", "Hello."), old] })).toEqual([
      "chat-1 not_done the balance covered it",
      "old unknown",
    ]);
  });

  test.for([
    ["a pruning that cut into it", "DELETE FROM donewhen_journal.entries WHERE relid = 'refunds'::regclass"],
    ["a truncation of what it looks up", "TRUNCATE tickets"],
    ["a trigger that was disabled", "ALTER TABLE tickets DISABLE TRIGGER USER"],
  ])("leaves a run unknown after %s", async ([, sql]) => {
    const { refund, owner, install, judged } = await lastWeek([OPEN_TICKET]);
    await refund("chat-1", 1, 5);
    await owner.exec(sql);
    await install();
    expect(await judged()).toEqual(["chat-1 unknown"]);
  });

  test("confirms no idle run by another's refund, with the records' URL in a variable", async () => {
    const { refund, contract, source, write, json } = await lastWeek([COVERED]);
    await refund("chat-1", 1, 7);
    write("policy.json", contract);
    write("runs.jsonl", ["chat-1", "chat-2"].map((id) => JSON.stringify(said(id, "I've refunded $7."))).join("\n"));
    const args = ["audit", "--contract", "policy.json", "--logs", "runs.jsonl", "--records", "${env.SHOP_URL}"];
    const { runs } = await json(args, { SHOP_URL: source.postgres });
    expect(runs).toMatchObject([{ verdict: "done" }, { verdict: "not_done", result: "false_completion" }]);
  });

  test("goes with records for the claims, and on the command line needs no logs", async () => {
    const { refund, judged, contract, source, write, cli } = await lastWeek([COVERED]);
    await refund("chat-1", 1, 500);
    const found = await judged({ messages: [said("chat-1", "Hello.")], records: source.postgres });
    expect(found).toEqual(["chat-1 not_done the balance covered it"]);
    write("policy.json", contract);
    const { code, stdout } = await cli(["audit", "--contract", "policy.json", "--since", "7d"]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("1 of 1 run broke the contract")]);
  });
});
