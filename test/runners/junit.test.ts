import { expect, test } from "vitest";
import { withReported } from "../../src/sandbox/commands/test-reports.ts";
import { project } from "../support/project.ts";
import { runTests } from "./step.ts";

const reported = (xml) => runTests(project({ xml }).workspace, "cp xml r.xml", { junit: "r.xml" });

test("a failing todo is no failure, and a file that registers no test is no test", async () => {
  const { workspace } = project({
    "a.test.js": `const { test, describe } = require("node:test");
      test("index.js", () => {});
      describe("later", () => test("soon", { todo: true }, () => { throw new Error("no"); }));`,
    "empty.test.js": "process.exit(0)",
  });
  const command = "node --test --test-reporter junit --test-reporter-destination r.xml";
  const { tests, named } = await runTests(workspace, command, { junit: "r.xml" });
  expect(tests).toEqual({ total: 2, passed: 1, failed: 0, errors: 0, skipped: 1 });
  expect(named).toMatchObject([
    { name: "index.js", status: "passed" },
    { name: "later > soon", status: "skipped" },
  ]);
});

test("names each case with its class, its failure and its retries", async () => {
  const { named, tests } = await reported(`<testsuite name="a.CartTest" tests="3">
    <testcase classname="a.CartTest" name="adds"><flakyFailure message="late"/></testcase>
    <testcase classname="a.CartTest" name="sums"><failure message="1 is not 2">at Cart.java:3</failure>
      <rerunFailure message="again"/></testcase>
    <testcase classname="spec/cart.test.js" name="cart > empties"><skipped/></testcase></testsuite>`);
  expect(tests).toMatchObject({ total: 3, passed: 1, failed: 1 });
  expect(named).toEqual([
    { name: "a.CartTest > adds", status: "passed", message: "late", isFlaky: true },
    { name: "a.CartTest > sums", status: "failed", message: "1 is not 2\nat Cart.java:3" },
    { name: "cart > empties", file: "spec/cart.test.js", status: "skipped" },
  ]);
});

test("takes the module out of pytest's names", async () => {
  const { named } = await reported(`<testsuites><testsuite name="pytest">
    <testcase classname="tests.test_a.TestCart" name="test_sum[1.5]"/>
    <testcase classname="" name="tests.test_b"><error message="collection failure"/></testcase></testsuite></testsuites>`);
  expect(named).toMatchObject([
    { name: "TestCart > test_sum[1.5]", file: "tests/test_a.py" },
    { name: "tests/test_b.py", status: "failed", isLoadFailure: true },
  ]);
});

test("a failure that only a suite states is listed once", async () => {
  const { statuses } = await reported(
    '<testsuites errors="1"><testsuite name="cart" errors="1"><testcase name="adds"/></testsuite></testsuites>',
  );
  expect(statuses).toEqual({ "cart > adds": "passed", cart: "failed" });
});

test("a report adds nothing to a runner's list of the same run, and all of another run", () => {
  const watched = [{ name: "cart > adds", file: "a.js", status: "passed" }];
  const report = (name) => [{ name, classname: name, suites: ["cart"], status: "passed" }];
  const names = withReported(watched, [report("cart adds"), report("pays")], "/").map(({ name }) => name);
  expect(names).toEqual(["cart > adds", "pays"]);
});
