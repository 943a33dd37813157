import { describe, expect, test } from "vitest";
import { ruleOf, shopOn, WITHIN_PAID } from "../runs/shop.ts";
import { sqlite } from "../support/systems.ts";
import { signedRun, statementIn } from "./signed-run.ts";

const REFUND = "INSERT INTO refunds VALUES (2, 1, NULL, 30)";

async function signed(rules: object[], sql = REFUND, tables?: object) {
  const { policy, database } = await shopOn(sqlite);
  const run = await signedRun(policy(rules, tables, { other_changes: "allow" }), () => database.exec(sql));
  const verify = () => run.json(["receipt", "verify", "r.json", "--key", "key.pem"]);
  return { ...run, database, verify, evidence: statementIn(run.receipt).predicate.evidence };
}

describe("a receipt with rules", () => {
  test("holds of a list only its own rows, with their keys and what the rule reads", async () => {
    const { evidence, verify } = await signed([WITHIN_PAID]);
    expect(evidence.lists).toMatchObject([{ id: "rules.0.with.orders" }]);
    expect(evidence.lists[0].rows).toEqual([{ id: { $n: "1" }, paid: { $n: "30" } }]);
    expect(evidence.now).toBeUndefined();
    expect(await verify()).toMatchObject({ code: 0, verdict: "done" });
  });

  test("is refused once a list's row is changed, even when signed again", async () => {
    const { resigned, write, cli } = await signed([WITHIN_PAID]);
    write(
      "r.json",
      resigned(({ evidence }) => {
        evidence.lists[0].rows[0].paid = { $n: "29" };
      }),
    );
    const { code, stdout } = await cli(["receipt", "verify", "r.json", "--key", "key.pem"]);
    expect([code, stdout]).toEqual([2, expect.stringContaining("does not follow from its evidence")]);
  });

  test("reproduces until a row that was looked up changes", async () => {
    const rule = { ...WITHIN_PAID, require: `${WITHIN_PAID.require} && now > timestamp("2020-01-01T00:00:00Z")` };
    const { json, database, evidence } = await signed([rule], REFUND, { refunds: {} });
    expect(Date.parse(evidence.now)).toBeLessThanOrEqual(Date.now());
    await database.exec("UPDATE orders SET note = 'moved'");
    expect(await json(["receipt", "reproduce", "r.json"])).toMatchObject({ reproduced: true });
    await database.exec("UPDATE orders SET paid = 31");
    const { divergences } = await json(["receipt", "reproduce", "r.json"]);
    expect(divergences).toMatchObject([{ where: `${WITHIN_PAID.name}, the list orders` }]);
  });

  test("keeps the unchanged fields of an updated row that a rule reads, and no others", async () => {
    const rule = { each: "shop.orders", require: 'row.paid > 10 && old.ref == "A-1"' };
    const { evidence, result } = await signed([rule], "UPDATE orders SET ref = 'B-1' WHERE id = 1");
    const [row] = evidence.tables.find(({ table }) => table === "orders").rows;
    expect([result.verdict, Object.keys(row.after)]).toEqual(["done", ["id", "ref", "paid"]]);
  });
});

describe("a rule that reads a secret", () => {
  const starts = (text: string) => `orders.all(o, o.api_token.startsWith("${text}"))`;
  const everyOrder = { orders: { record: "shop.orders", where: { id: 1 } } };

  test.for([
    ["in a list", { ...WITHIN_PAID, require: starts("tok-") }, "done"],
    ["in a list", { ...WITHIN_PAID, require: starts("key-") }, "not_done"],
    ["without each", { name: WITHIN_PAID.name, with: everyOrder, require: starts("tok-") }, "done"],
    ["in its row", { name: WITHIN_PAID.name, each: "shop.orders", require: "size(row.api_token) == 16" }, "done"],
    ["in its row", { name: WITHIN_PAID.name, each: "shop.orders", require: "size(old.api_token) > 20" }, "not_done"],
  ])("%s is judged on its value, which nothing shows", async ([, rule, verdict]) => {
    const { result, receipt, verify } = await signed([rule], `${REFUND}; UPDATE orders SET paid = 40 WHERE id = 1`);
    expect([result.verdict, (await verify()).verdict]).toEqual([verdict, verdict]);
    expect(JSON.stringify([result, statementIn(receipt)])).not.toContain("first-secret");
  });

  test("is refused where the field is redacted, and a lookup stores no redacted value", async () => {
    const { policy, seal, judged, stored } = await shopOn(sqlite);
    const tables = { refunds: {}, orders: { where: { id: 3 }, redact: "note" } };
    const reading = { ...WITHIN_PAID, require: 'orders.all(o, o.note != "")' };
    await expect(seal(policy([reading], tables))).rejects.toThrow("is redacted");
    const whole = { ...WITHIN_PAID, require: "orders.all(o, o == o)" };
    expect(ruleOf(await judged(policy([whole], tables), REFUND))).toBeDefined();
    expect(stored()).not.toContain("leave at the door");
  });
});

test("no row that a rule needs is left out of a very large change", async () => {
  const many = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10100)
    INSERT INTO refunds SELECT i, 1, NULL, iif(i = 10090, 31, 1) FROM n`;
  const { policy, judged } = await shopOn(sqlite);
  expect(ruleOf(await judged(policy([WITHIN_PAID]), many)).violations).toMatchObject([{ key: { id: "10090" } }]);
});
