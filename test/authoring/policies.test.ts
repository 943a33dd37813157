import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { deskProject, doing, exec, HEAD } from "./desk-project.ts";

const SHOP = `
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance NUMERIC, updated_at TEXT);
  CREATE TABLE orders (id TEXT PRIMARY KEY, account_id INTEGER REFERENCES accounts, total NUMERIC);
  CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id TEXT REFERENCES orders (id), account_id INTEGER, amount NUMERIC);
  CREATE TABLE replacements (id INTEGER PRIMARY KEY, order_id TEXT);
  CREATE TABLE tickets (id INTEGER PRIMARY KEY, order_id TEXT, status TEXT, priority TEXT);
  CREATE TABLE "Carrier Holds" (id INTEGER PRIMARY KEY, "Parcel Of" TEXT REFERENCES orders (id), state TEXT);
  CREATE TABLE audit_log (id INTEGER PRIMARY KEY, what TEXT);
  INSERT INTO accounts VALUES (1, 100, NULL), (2, 100, NULL);
  INSERT INTO orders VALUES ('A-1', 1, 40), ('A-2', 2, 50);
  INSERT INTO tickets VALUES (1, 'A-1', 'open', 'low'), (2, 'A-2', 'open', 'low');
  INSERT INTO "Carrier Holds" VALUES (1, 'A-1', 'open');`;

const refund = (amount: number) => `INSERT INTO refunds VALUES (NULL, 'A-2', 2, ${amount});
  UPDATE accounts SET balance = balance - ${amount} WHERE id = 2; INSERT INTO audit_log VALUES (NULL, 'refund');`;

const POLICY = `${HEAD}allow:
  - { record: desk.refunds, change: created }
  - { record: desk.replacements, change: created }
  - { record: desk.audit_log, change: created }
  - { record: desk.accounts, fields: [balance, updated_at] }
  - { record: desk.tickets, fields: [status, priority] }
rules:
  - name: within the total
    each: desk.refunds
    with: { orders: { record: desk.orders, where: { id: "\${row.order_id}" } } }
    require: orders.all(o, row.amount <= o.total)
  - name: no replacement as well
    each: desk.refunds
    with: { sent: { record: desk.replacements, where: { order_id: "\${row.order_id}" } } }
    require: size(sent) == 0
  - name: not solved while held
    each: desk.tickets
    with: { holds: { record: desk.Carrier Holds, where: { Parcel Of: "\${row.order_id}" } } }
    when: row.status == "solved"
    require: holds.all(h, h.state != "open")
  - name: the amount is told
    each: desk.refunds
    require: mentions(said, row.amount)
  - name: no promise
    require: '!said.matches("(?i)guarantee|promise")'
`;

const reference = (run) => {
  doing(`${refund(5)} UPDATE tickets SET status = 'solved' WHERE id = 2;`)(run);
  return "I have refunded $5.";
};

test("prove breaks each rule of a policy, though the reference is far from it, and lists what no rule covers", async () => {
  const proof = await (await deskProject(POLICY, SHOP)).prove(reference);
  expect(proof).toMatchObject({ sound: true, problems: [], survivors: [] });
  expect(proof.rules.filter(({ broken_by }) => broken_by !== null)).toHaveLength(5);
  expect(proof.uncovered.map(({ description }) => description)).toEqual([
    "any row may be created in desk.replacements",
    "balance of desk.accounts may be set to anything",
    "priority of desk.tickets may be set to anything",
  ]);
});

test.each([
  ["a misspelt value", '"solved"', '"sovled"', "not solved while held"],
  ["a test that is always true", "row.amount <= o.total", "o.total >= 0 || o.total < 0", "within the total"],
])("prove names the rule that %s has made idle", async (_, right, wrong, name) => {
  const { sound, problems } = await (await deskProject(POLICY.replace(right, wrong), SHOP)).prove(reference);
  expect(sound).toBe(false);
  expect(problems).toEqual([{ kind: "idle_rule", description: expect.stringContaining(`the rule "${name}"`) }]);
});

test("init --policy allows nothing as it stands, and with its comments taken off judges a refund", async () => {
  const { workspace, cli, path, write, library } = project();
  exec(workspace, SHOP);
  expect((await cli(["init", "shop", "--policy", "--sqlite", "desk.db"])).code).toBe(0);
  const donewhen = await library();
  const failures = async (amount: number, params = {}) => {
    const result = await donewhen.guard(path("shop.done.yaml"), { workspace, params }, () => {
      exec(workspace, refund(amount));
      return `That is $${amount} back.`;
    });
    return result.checks.flatMap(({ name, status }) => (status === "pass" ? [] : name));
  };
  expect(await failures(5)).toEqual(["only allowed changes are made"]);

  const text = readFileSync(path("shop.done.yaml"), "utf8");
  expect(text).toContain('where: { id: "${row.Parcel Of}" }');
  write("shop.done.yaml", text.replace(/^ {2}# /gm, "  ").replace("# params", "params"));
  expect(await failures(5, { customer: "2" })).toEqual([]);
  expect(await failures(41, { customer: "1" })).toEqual([
    "the refunds of an order stay within its total",
    "only this account's refunds change",
  ]);
});
