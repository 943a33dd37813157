import { describe, expect, test, vi } from "vitest";
import { run } from "../audit/audited.ts";
import { sqlite } from "../support/systems.ts";
import { ruleOf, shopOn, WITHIN_PAID } from "./shop.ts";

const NEVER = { never: [{ record: "shop.orders", change: "deleted" }] };

describe("two conversations under one policy, on one database", () => {
  async function verdicts(rules: object[], sql: string) {
    const { policy, seal, database } = await shopOn(sqlite);
    const first = await seal(policy(rules, undefined, NEVER));
    const second = await seal(policy(rules, undefined, NEVER));
    await database.exec(sql);
    return [(await first.check()).verdict, (await second.check()).verdict];
  }

  test("are both done where every change keeps the rules", async () => {
    const sql = "INSERT INTO refunds VALUES (2, 1, NULL, 30), (3, 3, NULL, 70)";
    expect(await verdicts([WITHIN_PAID], sql)).toEqual(["done", "done"]);
  });

  test.for([
    ["breaks a rule", "INSERT INTO refunds VALUES (2, 1, NULL, 31)"],
    ["is not allowed", "UPDATE orders SET paid = 0 WHERE id = 1"],
    ["is forbidden", "DELETE FROM orders WHERE id = 1"],
  ])("are neither blamed nor passed for a change that %s", async ([, sql]) => {
    expect(await verdicts([WITHIN_PAID], sql)).toEqual(["unknown", "unknown"]);
  });

  test("do not pass on a change that may be the other's", async () => {
    const rule = { with: { made: { record: "shop.refunds", change: "created" } }, require: "size(made) > 0" };
    expect(await verdicts([rule], "INSERT INTO refunds VALUES (2, 1, NULL, 1)")).toEqual(["unknown", "unknown"]);
  });

  test.for(["shop.refunds", "shop.orders"])(
    "pass a limit on the changes to %s that all of them keep",
    async (record) => {
      const rule = { with: { made: { record, change: "created" } }, require: "size(made) <= 1" };
      expect(await verdicts([rule, WITHIN_PAID], "INSERT INTO refunds VALUES (2, 1, NULL, 1)")).toEqual([
        "done",
        "done",
      ]);
    },
  );

  const TOO_MUCH = "INSERT INTO refunds VALUES (2, 1, NULL, 31), (3, 3, NULL, 5)";
  const refunded = (given: object, result?: object, say = "Done.") => ({
    messages: run(say, [["create_refund", given, result]]).messages,
  });

  test.for([
    ["returned its id", refunded({ order_id: 1, amount: 31 }, { id: 2 }), "not_done"],
    ["sent its values", refunded({ order_id: 1, amount: 31 }), "not_done"],
    ["told its amount", { message: "I have refunded $31." }, "not_done"],
    ["made the other", refunded({ order_id: 3, amount: 5 }, { id: 3 }, "I have refunded $5."), "unknown"],
    [
      "was refused it",
      refunded({ order_id: 1, amount: 31 }, { error: "not allowed" }, "Sorry, I could not."),
      "unknown",
    ],
  ])("of a wrong refund, one that %s", async ([, told, verdict]) => {
    const { policy, seal, database } = await shopOn(sqlite);
    await seal(policy([WITHIN_PAID]));
    const ours = await seal(policy([WITHIN_PAID]));
    await database.exec(TOO_MUCH);
    expect((await ours.check(told)).verdict).toBe(verdict);
  });

  test("one that has had its check accounts for no later change", async () => {
    const { policy, seal, database } = await shopOn(sqlite);
    const ours = await seal(policy([WITHIN_PAID]));
    await (await seal(policy([WITHIN_PAID]))).check();
    await database.exec(TOO_MUCH);
    expect((await ours.check()).verdict).toBe("not_done");
  });

  test.for([
    [14, "unknown"],
    [16, "not_done"],
  ])("beside one that has been silent for %i minutes, a wrong refund is %s", async ([minutes, verdict]) => {
    const { policy, seal, database } = await shopOn(sqlite);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - minutes * 60_000, shouldAdvanceTime: true });
    const other = await seal(policy([WITHIN_PAID])).finally(() => vi.useRealTimers());
    const ours = await seal(policy([WITHIN_PAID]));
    await database.exec(TOO_MUCH);
    const result = await ours.check();
    expect([result.verdict, ruleOf(result).reason.includes(`donewhen check ${other.id}`)]).toEqual([
      verdict,
      minutes === 14,
    ]);
  });

  test("are told apart by slices", async () => {
    const { policy, seal, database } = await shopOn(sqlite);
    const contract = policy(
      [WITHIN_PAID],
      { refunds: { where: { order_id: "${order}" } } },
      { params: { order: "number" } },
    );
    const first = await seal(contract, { params: { order: 1 } });
    const second = await seal(contract, { params: { order: 3 } });
    await database.exec("INSERT INTO refunds VALUES (2, 1, NULL, 31), (3, 3, NULL, 70)");
    expect([(await first.check()).verdict, (await second.check()).verdict]).toEqual(["not_done", "done"]);
  });
});

test("peek shows what each rule will read", async () => {
  const { policy, write, cli } = await shopOn(sqlite);
  write("policy.json", { donewhen: 1, ...policy([WITHIN_PAID], { refunds: {} }) });
  const { stdout } = await cli(["peek", "policy.json"]);
  expect(stdout).toContain("each created or updated row of shop.refunds: order_id, amount");
  expect(stdout).toContain("orders, looked up in shop.orders: paid, id");
  expect(stdout).toContain("not watched: shop.orders: only looked up by rules");
});
