import { expect, test } from "vitest";
import { WITHIN_PAID } from "../runs/shop.ts";
import { auditProject, run } from "./audited.ts";

const TOLD = { name: "the amount is told", each: "shop.refunds", require: "mentions(said, row.amount)" };
const IN_TIME = {
  ...WITHIN_PAID,
  name: "in time",
  require: 'orders.all(o, now - timestamp(o.placed_at) < duration("240h"))',
};
const BALANCE = {
  name: "the balance falls",
  each: "shop.accounts",
  with: { refunds: { record: "shop.refunds", change: "created", where: { account_id: "${row.id}" } } },
  require: "old.balance - row.balance == sum(refunds.map(r, r.amount))",
};
const policy = (...rules: object[]) => ({
  donewhen: 1,
  sources: { shop: { postgres: "${env.NEVER_SET}" } },
  allow: [
    { record: "shop.refunds", change: "created" },
    { record: "shop.accounts", fields: ["balance"] },
  ],
  rules,
});

type Refund = [order: number, amount: number, said?: string, at?: string];
const orders = (paid = 50) =>
  `id,paid,placed_at\n${[1, 2, 3].map((id) => `${100 + id},${id === 3 ? paid : 50},2026-03-10T00:00:00Z`).join("\n")}`;
const accounts = (...balances: number[]) => `id,balance\n${balances.map((one, at) => `${201 + at},${one}`).join("\n")}`;

/** Each refund is a run of its own. Order 101 is of account 201, and so on. */
function week(refunds: Refund[], after: object = {}, more: object[] = []) {
  const runs = refunds.map(([order_id, amount, said = `I have refunded $${amount}.`, at], index) =>
    run(said, [["create_refund", { order_id, amount }, { id: 11 + index }]], at ? { at } : {}),
  );
  const header = "id,order_id,account_id,amount\n1,103,203,1\n";
  const rows = refunds.map(([order, amount], index) => `${11 + index},${order},${order + 100},${amount}\n`);
  const state = { "orders.csv": orders(), "accounts.csv": accounts(100, 100, 100) };
  const { audit, write, path } = auditProject([...runs, ...more], {
    ...state,
    "refunds.csv": header + rows.join(""),
    ...after,
  });
  for (const [name, text] of Object.entries({ ...state, "refunds.csv": header })) write(`old/${name}`, text);
  const judged = async (contract: object) => (await audit({ contract, before: path("old") })).runs;
  return { audit, judged };
}

const failed = (runs) => runs.map(({ verdict, checks }) => [verdict, ...checks.map(({ name }) => name)].join(": "));

test("each run is judged by the rules with its own rows, words and time", async () => {
  const { judged } = week([
    [101, 50],
    [102, 51],
    [103, 20, "I have refunded it."],
    [101, 5, undefined, "2026-03-25T10:00:00Z"],
  ]);
  expect(failed(await judged(policy(WITHIN_PAID, TOLD, IN_TIME)))).toEqual([
    "done",
    `not_done: ${WITHIN_PAID.name}`,
    "not_done: the amount is told",
    "not_done: in time",
  ]);
});

test("without a state before, a rule about changes is unknown", async () => {
  const { runs } = await week([[101, 99]]).audit({ contract: { ...policy(WITHIN_PAID), other_changes: "allow" } });
  expect(runs).toMatchObject([{ verdict: "unknown", checks: [{ reason: expect.stringContaining("--before") }] }]);
});

test("a row that a rule ties to a run's change is judged with it, unless another run has a share in it", async () => {
  const refunds: Refund[] = [
    [101, 10],
    [102, 10],
    [103, 10],
    [103, 5],
  ];
  const { judged } = week(refunds, { "accounts.csv": accounts(90, 89.99, 85) });
  expect((await judged(policy(BALANCE))).map(({ verdict }) => verdict)).toEqual([
    "done",
    "not_done",
    "unknown",
    "unknown",
  ]);
});

test("a list whose row somebody changed in the meantime neither fails a run nor passes it", async () => {
  const { judged } = week(
    [
      [101, 10],
      [103, 40],
    ],
    { "orders.csv": orders(30) },
  );
  expect((await judged(policy(WITHIN_PAID))).map(({ verdict }) => verdict)).toEqual(["done", "unknown"]);
});

test("a run whose write cannot be placed is not passed by a policy", async () => {
  const { judged } = week([[101, 10]], {}, [run("Done.", [["update_parcel", { parcel: "ZZ-9", state: "lost" }]])]);
  expect(failed(await judged(policy(WITHIN_PAID)))).toEqual(["done", "unknown: its changes"]);
});
