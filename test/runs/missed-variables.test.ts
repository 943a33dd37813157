import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const CONTRACT = `donewhen: 1
sources: { db: { export: "\${env.SHOP_FILE}", refresh: none } }
done: [{ record: db.orders, change: created }]
`;
const ADVICE = "The agent seems to need SHOP_FILE, which donewhen kept from it.";
const ADD = `(file) => require("fs").writeFileSync(file, '{"orders":[{"id":1},{"id":2}]}')`;

async function warningsOf(files, more = "") {
  const { cli, path } = project({ "c.yaml": CONTRACT + more, "db.json": { orders: [{ id: 1 }] }, ...files });
  return (await cli(["run", "c.yaml", "--", "node", "agent.cjs"], { SHOP_FILE: path("db.json") })).stderr;
}

test.for([
  ["its output", { "agent.cjs": 'console.log("SHOP" + "_FILE is not set")' }],
  ["its script", { "agent.cjs": "process.exit(process.env.SHOP_FILE ? 0 : 1)" }],
  ["its stack trace", { "agent.cjs": 'require("./db.cjs")', "db.cjs": "const a = process.env.SHOP_FILE;\na.trim()" }],
])("run names a hidden variable that a failed agent misses, by %s", async ([, files]) => {
  expect(await warningsOf(files)).toMatch(new RegExp(`${ADVICE}.*env: \\[SHOP_FILE\\]`));
});

test.for([
  ["fails for another reason", "process.exit(1)", ""],
  ["does without it", `console.log("no SHOP_FILE"); (${ADD})("db.json")`, ""],
  ["is given it", "process.exit(process.env.SHOP_FILE ? 1 : 0)", "sandbox: { agent: { env: [SHOP_FILE] } }"],
])("run says nothing where the agent %s", async ([, script, more]) => {
  expect(await warningsOf({ "agent.cjs": script }, more)).not.toContain(ADVICE);
});
