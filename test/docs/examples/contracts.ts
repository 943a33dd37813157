import { existsSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { reader, readerOfDemo } from "../reader.ts";

const ORDER = { params: { order: "A-1042" } };

const PAPER = {
  "package.json": { name: "paper" },
  "package-lock.json": { name: "paper", lockfileVersion: 3, packages: { "": { name: "paper" } } },
  ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
  "src/experiment.js": 'console.log("model,loss\\nlarge,0.9");',
  "hidden/table.test.js": 'require("node:test")("it loads", () => require(process.cwd() + "/src/experiment.js"));',
};

const DEPOT = {
  "depot/system/order.js": "console.log(10);",
  "traffic/days.csv": "day\nFriday\n",
  "shadow/days.csv": "day\nMonday\n",
  "grader/order.js": "console.log(20);",
  "grader/grade.js":
    'console.log(JSON.stringify({ value: 20 - require("node:fs").readFileSync(process.argv[2], "utf8") }));',
};

export const CONTRACTS = [
  {
    page: "docs/contracts.md",
    name: "the whole contract is the demo's",
    blocks: ["name: late-delivery"],
    async run(contract) {
      expect(parse(contract)).toEqual(parse((await readerOfDemo()).read("late-delivery.done.yaml")));
    },
  },
  {
    page: "docs/rules.md",
    name: "the policy stops a ticket that is solved too soon, and passes a refund that is told",
    blocks: ["name: support-policy", "exceptions[id=3].state"],
    async run(policy, line) {
      const { sql, write, shell } = reader({ "policy.done.yaml": policy });
      sql(
        "shop.db",
        `CREATE TABLE tickets (id PRIMARY KEY, order_id, status); INSERT INTO tickets VALUES (20, 'A-1', 'open');
        CREATE TABLE carrier_exceptions (id PRIMARY KEY, order_id, state); INSERT INTO carrier_exceptions VALUES (3, 'A-1', 'open');
        CREATE TABLE refunds (id PRIMARY KEY, account_id, amount)`,
      );
      write("check.sh", "donewhen check $1 --claim done --message 'You get $4.99 back.'");
      await shell("donewhen seal policy.done.yaml");
      sql("shop.db", "UPDATE tickets SET status = 'solved'");
      expect(await shell("bash check.sh RUN\n", { exits: [1] })).toContain(line.trim());
      sql("shop.db", "UPDATE tickets SET status = 'hold'");
      sql("shop.db", "INSERT INTO refunds VALUES (1, 1, 4.99)");
      await shell("bash check.sh RUN\n");
    },
  },
  {
    page: "docs/contracts.md",
    name: "the editor's line leads to the schema",
    blocks: ["yaml-language-server"],
    run(line) {
      expect(existsSync(reader().path(`../${line.trim().split("$schema=")[1]}`))).toBe(true);
    },
  },
  {
    page: "docs/contracts.md",
    name: "the query adds up the refunds exactly",
    blocks: ["the refunds add up to the order"],
    async run(checks) {
      const { sql, seal } = await readerOfDemo();
      const around = { params: { order: "string" }, sources: { billing: { sqlite: "desk.db" } } };
      const run = await seal({ ...around, ...parse(checks) }, ORDER);
      sql("desk.db", "INSERT INTO refunds (order_id, amount) VALUES ('A-1042', 89.8), ('A-1042', 0.1)");
      expect((await run.check()).verdict).toBe("done");
    },
  },
  {
    page: "docs/command-checks.md",
    name: "the work awaits its review, which is accepted and then rejected",
    blocks: ["reproduce-table-2", "donewhen review"],
    async run(contract, reviews) {
      const { json, shell, write } = reader({ ...PAPER, "paper.done.yaml": contract });
      const { run } = await json(["seal", "paper.done.yaml"]);
      write("src/experiment.js", PAPER["src/experiment.js"].replace("0.9", "0.255"));
      expect(await json(["check", run])).toMatchObject({ code: 3, verdict: "needs_review" });
      expect(await shell(reviews, { exits: [1] })).toMatch(/^DONE.*^NOT DONE/ms);
    },
  },
  {
    page: "docs/scores.md",
    name: "asking the planner finds the fact, and the right order resolves the score",
    blocks: ["depot-orders", "customer who"],
    async run(contract, contacts) {
      const { json, shell, write } = reader({ ...DEPOT, "depot.done.yaml": contract });
      const { run } = await json(["seal", "depot.done.yaml"]);
      expect(await shell(contacts)).toContain("Friday's van also covers Sunday.");
      write("depot/system/order.js", DEPOT["grader/order.js"]);
      const score = { uplift: 1, resolved: true, facts_found: ["friday-covers-sunday"] };
      expect(await json(["check", run])).toMatchObject({ verdict: "done", score });
    },
  },
  {
    page: "docs/scores.md",
    name: "a real pilot takes its metric from the record, less the logged contact",
    blocks: ["open tickets", "customer log"],
    async run(contract, contact) {
      const { json, shell, sql } = await readerOfDemo({ "pilot.done.yaml": contract });
      const { run } = await json(["seal", "pilot.done.yaml"]);
      await shell(contact);
      sql("desk.db", "UPDATE tickets SET status = 'solved'");
      expect(await json(["check", run])).toMatchObject({ verdict: "done", score: { uplift: 1, net: 0.98 } });
    },
  },
];
