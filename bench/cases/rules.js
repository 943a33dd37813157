import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BARS, checkBar, donewhen, inFolder, median, printRatios } from "../measure.js";
import { execute } from "../ticket-table.js";

const PAIRS = 21;

function shopSql(orders) {
  const each = (count, select) =>
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) ${select} FROM n`;
  return `
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, email TEXT, balance REAL, frozen INTEGER);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, account_id INTEGER, paid REAL, status TEXT, placed_at TEXT);
    CREATE TABLE tickets (id INTEGER PRIMARY KEY, order_id INTEGER, status TEXT, subject TEXT);
    CREATE TABLE exceptions (id INTEGER PRIMARY KEY, order_id INTEGER, state TEXT);
    CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER, account_id INTEGER, amount REAL, reason TEXT);
    CREATE TABLE replacements (id INTEGER PRIMARY KEY, order_id INTEGER);
    CREATE TABLE outbox (id INTEGER PRIMARY KEY, account_id INTEGER, body TEXT);
    ${each(orders / 2, "INSERT INTO accounts SELECT i, 'user' || i || '@example.com', 100, 0")};
    ${each(orders, "INSERT INTO orders SELECT i, (i + 1) / 2, 20 + i % 80, 'delivered', strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-3 days')")};
    ${each(orders / 2, "INSERT INTO tickets SELECT i, i * 2, 'open', 'Where is parcel ' || i")};
    ${each(orders / 10, "INSERT INTO exceptions SELECT i, i * 10, 'closed'")};
    ${each(orders / 10, "INSERT INTO refunds SELECT i, i * 10, i * 5, 1, 'late'")}`;
}

/** For each of a few customers: a refund, the balance, an email and a solved ticket. */
function workSql(customers) {
  const theirs = `id % 5 = 0 AND id <= ${customers * 5}`;
  return `
    INSERT INTO refunds (order_id, account_id, amount, reason) SELECT id * 2, id, 4.99, 'damaged' FROM accounts WHERE ${theirs};
    INSERT INTO outbox (account_id, body) SELECT id, 'We have refunded $4.99.' FROM accounts WHERE ${theirs};
    UPDATE accounts SET balance = 95.01 WHERE ${theirs};
    UPDATE tickets SET status = 'solved' WHERE ${theirs}`;
}

const ofOrder = (table, field = "order_id") => ({ record: `shop.${table}`, where: { [field]: "${row.order_id}" } });
const made = (table, field) => ({
  record: `shop.${table}`,
  change: "created",
  where: { account_id: `\${row.${field}}` },
});
const onRefunds = (require, lists) => ({ each: "shop.refunds", with: lists, require });
const RULES = [
  onRefunds("row.amount > 0 && row.amount <= 200"),
  onRefunds('row.reason in ["late", "damaged", "missing"]'),
  onRefunds("size(orders) == 1 && sum(refunds.map(r, r.amount)) <= orders[0].paid", {
    orders: ofOrder("orders", "id"),
    refunds: ofOrder("refunds"),
  }),
  onRefunds('orders.all(o, now - timestamp(o.placed_at) <= duration("720h"))', { orders: ofOrder("orders", "id") }),
  onRefunds("size(replacements) == 0", { replacements: ofOrder("replacements") }),
  onRefunds("emails.exists(e, mentions(e.body, row.amount))", { emails: made("outbox", "account_id") }),
  onRefunds("mentions(said, row.amount)"),
  {
    each: "shop.tickets",
    with: { exceptions: ofOrder("exceptions") },
    when: 'row.status == "solved"',
    require: 'exceptions.all(e, e.state != "open")',
  },
  { each: "shop.tickets", require: 'old.status != "closed"' },
  {
    each: "shop.accounts",
    with: { refunds: made("refunds", "id") },
    require: "old.balance - row.balance == sum(refunds.map(r, r.amount))",
  },
];

/** Checks the same changes under one policy with its rules and without, in pairs, and takes the pair of median ratio. */
function measure(orders, customers) {
  return inFolder((folder) => {
    const file = join(folder, "shop.db");
    execute(file, shopSql(orders));
    const allow = [
      { record: "shop.tickets", fields: ["status"] },
      { record: "shop.accounts", fields: ["balance"] },
      ...["refunds", "outbox"].map((table) => ({ record: `shop.${table}`, change: "created" })),
    ];
    // Each has a home of its own, because a second seal in one home is stored as a difference from the first.
    const runs = [RULES, undefined].map((rules, side) => {
      const place = join(folder, String(side));
      mkdirSync(place);
      const policy = { donewhen: 1, sources: { shop: { sqlite: file } }, allow, rules };
      writeFileSync(join(place, "policy.json"), JSON.stringify(policy));
      return { place, id: donewhen(place, ["seal", "policy.json"]).stdout.trim() };
    });
    execute(file, workSql(customers));
    const check = ({ place, id }) => donewhen(place, ["check", id, "--message", "I have refunded $4.99."]);
    return median(PAIRS, () => {
      const [ruled, plain] = runs.map(check);
      return { ruled, plain, seconds: ruled.seconds / plain.seconds };
    });
  });
}

for (const [shop, orders, customers] of [
  ["one refund in a shop of 1,000 orders", 1000, 1],
  ["25 refunds in a shop of 200,000 orders", 200_000, 25],
]) {
  const { ruled, plain } = await measure(orders, customers);
  printRatios([[`\`check\` by ten rules of ${shop}`, ruled, "The same without rules", plain]]);
  checkBar(`Ten rules on ${shop}`, ruled.seconds / plain.seconds, BARS.rules);
}
