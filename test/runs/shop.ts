import { project } from "../support/project.ts";
import type { System } from "../support/systems.ts";

const SHOP = `
CREATE TABLE orders (id INTEGER PRIMARY KEY, ref VARCHAR(20), paid DECIMAL(10,2), note VARCHAR(50), api_token VARCHAR(50));
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER, ref VARCHAR(20), amount DECIMAL(10,2));
INSERT INTO orders VALUES (1, 'A-1', 30, 'leave at the door', 'tok-first-secret'), (2, '2', 50, 'rings twice', NULL),
  (3, NULL, 70, 'has a dog', NULL);
INSERT INTO refunds VALUES (1, 2, '2', 45)`;

/** It holds for an empty list too, so a row that is not found would give a false green. */
export const WITHIN_PAID = {
  name: "a refund is within what was paid",
  each: "shop.refunds",
  with: { orders: { record: "shop.orders", where: { id: "${row.order_id}" } } },
  require: "orders.all(o, row.amount <= o.paid)",
};

export const withOrders = (list: object) => ({ ...WITHIN_PAID, with: { orders: { record: "shop.orders", ...list } } });

/** A small shop, and a policy that lets refunds be made. */
export async function shopOn(system: System) {
  const database = await system.create();
  await database.exec(SHOP);
  const work = project();
  const policy = (rules: object[], tables?: object, rest = {}) => ({
    sources: { shop: { ...database.source, tables } },
    allow: [{ record: "shop.refunds", change: "created" }],
    rules,
    ...rest,
  });
  /** Seals, does what the SQL says, and checks. */
  const judged = async (contract: object, sql: string) => {
    const run = await work.seal(contract);
    await database.exec(sql);
    return run.check();
  };
  return { ...work, database, policy, judged };
}

export const ruleOf = (result) => result.checks.find(({ name }) => name === WITHIN_PAID.name);
