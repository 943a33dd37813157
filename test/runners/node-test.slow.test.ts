import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { listTests } from "./listed.ts";

const HEAD = 'const { test, describe, it, before, after } = require("node:test");\n';
const MIXED = `${HEAD}
test("passes", () => {});
test("passes", () => {});
describe("money", () => {
  it("rounds", () => { throw new Error("\\x1b[31moff by one\\x1b[0m"); });
  it.skip("waits", () => {});
});
test("later", { todo: true }, () => { throw new Error("not yet"); });
test("parent", async (t) => { await t.test("child", () => { throw new Error("no"); }); });`;
const MIXED_LINES = [
  "a.test.js: later: skipped",
  "a.test.js: money > rounds: failed",
  "a.test.js: money > waits: skipped",
  "a.test.js: parent > child: failed",
  "a.test.js: parent: passed",
  "a.test.js: passes (2): passed",
  "a.test.js: passes: passed",
];
const ONE = `${HEAD}test("one", () => {});`;

describe("node:test", () => {
  test.for(["node --test", "node a.test.js", "npm test | cat"])("names each test under %s", async (command) => {
    const files = { "a.test.js": MIXED, "package.json": { scripts: { test: "node --test" } } };
    const { lines, messageOf } = await listTests(files, command);
    expect(lines).toEqual(MIXED_LINES);
    expect(messageOf("money > rounds")).toBe("Error: off by one");
  });

  test("leaves the user's reporters, output and exit code alone", async () => {
    const run = "node --test --test-reporter junit --test-reporter-destination report.xml; echo $?; cat report.xml";
    const same = `${run} | sed -E 's/time="[0-9.]+"|duration_ms [0-9.]+//'`;
    const command = `(${same}) >ours; (unset NODE_OPTIONS; export DONEWHEN_RUNNER=; ${same}) >plain; diff ours plain && head -1 ours`;
    const { lines, stdout } = await listTests({ "a.test.js": MIXED }, command);
    expect(stdout.text).toBe("1\n");
    expect(lines).toEqual(MIXED_LINES);
  });

  test("a file without tests is no test, and a failure outside any test shows", async () => {
    const files = {
      "empty.test.js": "process.exit(0);",
      "syntax.test.js": "let let;",
      "import.test.mjs": 'import "node:test"; import "./gone.js";',
      "before.test.js": `${HEAD}describe("db", () => { before(() => { throw new Error("down"); }); it("reads", () => {}); });`,
      "after.test.js": `${ONE} after(() => { throw new Error("leak"); });`,
      "late.test.js": `${HEAD}test("early", () => { setTimeout(() => { throw new Error("late"); }, 20); });`,
    };
    const { lines, messageOf } = await listTests(files, "node --test");
    expect(lines).toEqual([
      "after.test.js: after.test.js: broken",
      "after.test.js: one: passed",
      "before.test.js: db > reads: unreached",
      "before.test.js: db: broken",
      "import.test.mjs: import.test.mjs: broken",
      "late.test.js: early: passed",
      "late.test.js: late.test.js: broken",
      "syntax.test.js: syntax.test.js: broken",
    ]);
    expect(messageOf("syntax.test.js")).toMatch(/^SyntaxError/);
    expect(messageOf("import.test.mjs")).toContain("Cannot find module 'gone.js'");
    expect(messageOf("db")).toBe("Error: down");
    expect((await listTests(files, "node --test empty.test.js")).lines).toEqual([]);
  });

  test.for(["process.exit(0)", 'process.kill(process.pid, "SIGKILL")'])("keeps what ran before %s", async (end) => {
    const files = { "a.test.js": `${ONE} test("two", () => { ${end}; }); test("three", () => {});` };
    const { statuses } = await listTests(files, "node --test");
    expect(statuses).toMatchObject({ one: "passed", two: "unreached", three: "unreached" });
  });

  test("a file whose import ends the process before its tests are registered has failed", async () => {
    const files = { "a.test.js": `require("./lib.js"); ${ONE}`, "lib.js": "process.exit(0);", "b.test.js": ONE };
    expect((await listTests(files, "node --test")).lines).toEqual([
      "a.test.js: a.test.js: broken",
      "b.test.js: one: passed",
    ]);
  });

  test("counts neither other Node processes nor a runner that a test starts", async () => {
    const spawns = `const { NODE_TEST_CONTEXT, ...env } = process.env;
      require("child_process").execSync("node --test inner.js && node inner.js", { env });`;
    const files = { "a.test.js": `${HEAD}test("outer", () => { ${spawns} });`, "inner.js": ONE };
    expect((await listTests(files, "node --test")).lines).toEqual(["a.test.js: outer: passed"]);
    expect((await listTests({}, "node -e 'throw 1'")).lines).toBeUndefined();
  });

  test("a test that passes when the same command is repeated is flaky, but not under other settings", async () => {
    const body = 'if (!fs.existsSync("seen")) { fs.writeFileSync("seen", ""); throw new Error("first"); }';
    const files = { "a.test.js": `${HEAD}const fs = require("fs"); test("one", () => { ${body} });` };
    expect((await listTests(files, "node --test || node --test")).lines).toEqual(["a.test.js: one: passed, flaky"]);
    expect((await listTests(files, "TZ=A node --test; TZ=B node --test")).lines).toEqual(["a.test.js: one: failed"]);
  });

  test.for([false, !lacksBubblewrap])(
    "gives lasting paths to hidden tests and sub-folders (%#)",
    async (isSandboxed) => {
      const hidden = project({ "h.test.js": ONE }).workspace;
      const files = { "app/a.test.js": `${HEAD}test(__filename, () => {});` };
      const command = 'node --test "$DONEWHEN_HIDDEN"/*.js && cd app && node --test';
      expect((await listTests(files, command, { hidden, isSandboxed })).lines).toEqual([
        "/donewhen/hidden/h.test.js: one: passed",
        "app/a.test.js: app/a.test.js: passed",
      ]);
    },
  );
});
