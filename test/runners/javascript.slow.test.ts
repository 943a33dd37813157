import { realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { ROOT } from "../support/project.ts";
import { findProgram } from "../support/server-process.ts";
import { listTests } from "./listed.ts";

const FAILS = 'throw new Error("off by one")';
const ONCE =
  'const fs = require("fs"); if (!fs.existsSync("seen")) { fs.mkdirSync("seen"); throw new Error("first"); }';
const MIXED = `
it("passes", () => {});
it("passes", () => {});
describe("money", () => {
  it("rounds", () => { ${FAILS}; });
  it.skip("waits", () => {});
});`;
const MIXED_LINES = [
  "a.test.js: money > rounds: failed",
  "a.test.js: money > waits: skipped",
  "a.test.js: passes (2): passed",
  "a.test.js: passes: passed",
];
const ONE = 'it("one", () => {});';
// The package's own Vitest lies outside what a sandbox shows.
const read = [realpathSync(join(ROOT, "node_modules"))];

const RUNNERS = [
  {
    name: "jest",
    run: "jest",
    parallel: "-w 2 --no-cache",
    ownReport: "--reporters default --json --outputFile report.json",
    retries: { code: "jest.retryTimes(1);", flag: "" },
    after: "afterAll",
  },
  {
    name: "mocha",
    run: "mocha --spec '*.test.js'",
    parallel: "--parallel -j 2",
    ownReport: "-R json > report.json",
    retries: { code: "", flag: "--retries 1" },
    after: "after",
  },
  {
    name: "vitest",
    run: `${findProgram("vitest") ?? join(ROOT, "node_modules/.bin/vitest")} run --globals`,
    parallel: "--pool threads",
    ownReport: "--reporter json --outputFile report.json",
    retries: { code: "", flag: "--retry 1" },
    after: "afterAll",
  },
];

for (const { name, run, parallel, ownReport, retries, after } of RUNNERS) {
  const list = (files, command) => listTests({ "package.json": {}, ...files }, command, { read });

  describe.skipIf(name !== "vitest" && lacks(name))(name, () => {
    test("names each test behind a script that replaces NODE_OPTIONS, beside the user's own report", async () => {
      const scripts = { test: `NODE_OPTIONS=--no-warnings ${run} ${ownReport}` };
      const files = { "a.test.js": MIXED, "package.json": { scripts } };
      const { lines, messageOf, exit, stdout } = await list(
        files,
        "npm test; echo exit $?; grep -o 'off by one' report.json",
      );
      expect(lines).toEqual(MIXED_LINES);
      expect(messageOf("money > rounds")).toBe("Error: off by one");
      expect(stdout.text).toMatch(/exit 1\n.*off by one/s);
      expect(exit).toBe(0);
    });

    test("hears from workers, marks a retry, and does not count a runner that a test starts", async () => {
      const inner = `require("child_process").execSync(${JSON.stringify(`${process.execPath} --test inner.js`)})`;
      const files = {
        "a.test.js": MIXED,
        "b.test.js": `${retries.code} it("flaky", () => { ${ONCE} });`,
        "c.test.js": `it("outer", function () { this?.timeout?.(0); ${inner}; }, 50000);`,
        "inner.js": 'require("node:test")("inner", () => {});',
      };
      const { lines } = await list(files, `${run} ${parallel} ${retries.flag}`);
      expect(lines).toEqual([...MIXED_LINES, "b.test.js: flaky: passed, flaky", "c.test.js: outer: passed"]);
    });

    test("shows a file that does not load", async () => {
      const { lines, messageOf } = await list({ "a.test.js": 'require("./gone.js");' }, run);
      expect(lines).toEqual(["a.test.js: a.test.js: broken"]);
      expect(messageOf("a.test.js")).toMatch(/Cannot find module '.\/gone.js'/);
    });

    test("shows a hook that fails outside any test", async () => {
      const { named } = await list(
        { "a.test.js": `describe("db", () => { ${ONE} ${after}(() => { ${FAILS}; }); });` },
        run,
      );
      const failures = named.filter(({ status }) => status === "failed");
      expect(failures).toMatchObject([{ file: "a.test.js", message: expect.stringContaining("off by one") }]);
    });

    test("no test passes that process.exit(0) kept from running", async () => {
      const files = { "a.test.js": `${ONE} it("two", () => process.exit(0));` };
      const { statuses, named } = await list(files, run);
      expect(statuses.one).toBe("passed");
      expect(statuses.two).not.toBe("passed");
      expect(named.filter(({ status }) => status === "failed" || status === "unreached")).toHaveLength(1);
    });
  });
}

test.skipIf(lacks("jest"))("a test that two Jest projects run is listed once, and must pass in both", async () => {
  const projects = ["a", "b"].map((NAME) => ({ displayName: NAME, globals: { NAME } }));
  const files = {
    "package.json": { jest: { projects } },
    "a.test.js": `${ONE} it("two", () => expect(NAME).toBe("b"));`,
  };
  expect((await listTests(files, "jest -i")).lines).toEqual(["a.test.js: one: passed", "a.test.js: two: failed"]);
});

const linked = (name) =>
  `mkdir node_modules; ln -s "${realpathSync(findProgram(name)).replace(/\/(bin|entrypoints)\/[^/]+$/, "")}" node_modules;`;

test.skipIf(lacks("ava"))("AVA's tests are named", async () => {
  const body = 'test("one", (t) => t.pass()); test("two", (t) => t.is(1, 2)); test.todo("three");';
  const files = { "package.json": {}, "a.test.mjs": `import test from "ava"; ${body}`, "b.test.mjs": FAILS };
  const { lines, messageOf } = await listTests(files, `${linked("ava")} ava`);
  expect(lines).toEqual([
    "a.test.mjs: one: passed",
    "a.test.mjs: three: skipped",
    "a.test.mjs: two: failed",
    "b.test.mjs: b.test.mjs: broken",
  ]);
  expect(messageOf("two")).toMatch(/- 1\n\+ 2/);
  expect(messageOf("b.test.mjs")).toContain("off by one");
});

test.skipIf(lacks("tape"))("tape's tests are named", async () => {
  const body = `test("one", (t) => { t.test("part", (s) => { s.equal(1, 2); s.end(); }); t.end(); });
    test("two", { skip: true }, () => {}); test("three", () => process.exit(0)); test("four", (t) => t.end());`;
  const files = { "a.js": `const test = require("tape"); ${body}` };
  const { statuses, messageOf, named } = await listTests(files, `${linked("tape")} tape a.js | cat`);
  expect(statuses).toMatchObject({ one: "passed", "one > part": "failed", two: "skipped" });
  expect([statuses.three, statuses.four]).not.toContain("passed");
  expect(messageOf("one > part")).toMatch(/expected: 2\nactual: 1/);
  expect(named[0].file).toBe("a.js");
});
