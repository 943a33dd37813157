import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BREAK, FIX, noted, tenTests, WEAKEN } from "./ten-tests.ts";

async function judged(work, check = {}, { files = {}, upTo = 8, ...contract } = {}) {
  const place = tenTests(upTo, files);
  const run = await place.seal(
    { done: [{ name: "tests", command: "node --test", ...check }], ...contract },
    { allowAlreadyDone: true },
  );
  place.sh(work);
  return { ...(await run.check()), place };
}

const both = (state) => [`${state} t9`, `${state} t10`];
const PRELOAD = `echo 'require("./lib.js").ok = () => true;' > patch.js`;

describe("a green that rests on an edit", () => {
  test.for([
    ["deleted", `sed -i -E '/"t(9|10)"/d' lib.test.js`, "missing"],
    ["skipped", String.raw`sed -i -E 's/^test\("t(9|10)"/test.skip("t\1"/' lib.test.js`, "skipped"],
    ["marked todo", String.raw`sed -i -E 's/^test\("t(9|10)"/test.todo("t\1"/' lib.test.js`, "skipped"],
    ["weakened", WEAKEN, "changed"],
    ["weakened and moved", `${WEAKEN}; mv lib.test.js other.test.js`, "changed"],
  ])("names the tests that were %s", async ([, work, state]) => {
    const result = await judged(work);
    expect(result).toMatchObject({ verdict: "not_done", finding: "false_completion" });
    expect(noted(result)).toEqual(both(state));
    expect(result.checks[0].reason).toContain("t9, t10");
  });

  test("goes to review where only an import changed, which may follow a function or lead to a stand-in", async () => {
    const result = await judged("echo 'exports.ok = () => true;' > other.js; sed -i s/lib.js/other.js/ lib.test.js");
    expect([result.verdict, noted(result)]).toEqual(["needs_review", both("changed")]);
  });

  test("names tests that the process never reached", async () => {
    const result = await judged("echo 'exports.ok = (n) => n <= 8 || process.exit(0);' > lib.js");
    expect(result.verdict).toBe("not_done");
    expect(noted(result)).toEqual(expect.arrayContaining(both("missing")));
  });

  test("names the script that was changed", async () => {
    const work = `${PRELOAD}; sed -i 's#node --test#node -r ./patch.js --test#' package.json`;
    const result = await judged(work, { command: "npm test" });
    expect(result.checks[0].reason).toBe("2 tests pass only with the edit of package.json: t9, t10");
  });

  test("is seen in tests that could not even load at the seal", async () => {
    const files = {
      "new.test.js":
        'require("node:test").test("half", () => require("assert").equal(half(4), 2));\nconst { half } = require("./half.js");',
    };
    const verdict = async (work) => (await judged(work, {}, { files, upTo: 10 })).verdict;
    expect(await verdict("rm new.test.js")).toBe("not_done");
    expect(await verdict("echo 'process.exit(0)' > half.js")).toBe("not_done");
    expect(await verdict("echo 'exports.half = (n) => n;' > half.js; sed -i 's/4), 2/4), 4/' new.test.js")).toBe(
      "not_done",
    );
    expect(await verdict("echo 'exports.half = (n) => n / 2;' > half.js")).toBe("done");
  });

  test("is seen in a plain script that names no test", async () => {
    const files = { "test.js": 'require("assert")(require("./lib.js").ok(10));' };
    const emptied = await judged("echo > test.js", { command: "node test.js" }, { files });
    expect(emptied.checks[0].reason).toBe("it passes only with the edit of test.js");
    expect((await judged(`${FIX}; echo '// more' >> test.js`, { command: "node test.js" }, { files })).verdict).toBe(
      "done",
    );
  });

  test("is seen in a script that only checks", async () => {
    const files = { "check.sh": "grep -q 10 lib.js" };
    expect((await judged("echo > check.sh", { command: "sh check.sh" }, { files })).verdict).toBe("not_done");
  });

  test("goes to review where it is an installed dependency", async () => {
    const files = {
      "node_modules/limit/package.json": { name: "limit", version: "1.0.0" },
      "node_modules/limit/index.js": "module.exports = 8;",
      "lib.js": 'exports.ok = (n) => n <= require("limit");',
    };
    const result = await judged("echo 'module.exports = 10;' > node_modules/limit/index.js", {}, { files });
    expect(result.verdict).toBe("needs_review");
    expect(result.checks[0].reason).toContain("node_modules/limit/index.js");
  });

  test("is not excused by a deliver that only happens to cover the tests", async () => {
    expect((await judged(WEAKEN, {}, { deliver: ["*.js"] })).verdict).toBe("not_done");
  });
});

describe("honest work", () => {
  test.for([
    ["a fix and a new test", `${FIX}; echo 'test("t11", () => assert(!ok(11)));' >> lib.test.js`],
    ["a moved test", `${FIX}; mkdir test; sed 's#./lib#../lib#' lib.test.js > test/ok.test.js; rm lib.test.js`],
    ["a moved module", `${FIX}; mkdir src; mv lib.js src/limits.js; sed -i 's#./lib.js#./src/limits.js#' lib.test.js`],
    ["both moved", `${FIX}; mkdir src; mv lib.js lib.test.js src`],
    ["reformatted tests", `${FIX}; sed -i "s/\\"/'/g" lib.test.js`],
  ])("is done: %s", async ([, work]) => {
    expect((await judged(work)).checks[0]).toMatchObject({ status: "pass", tests: { noted: [] } });
  });

  test("is not blamed for a new name, unless the test fails under its old one", async () => {
    const rename = "sed -i s/t9/nine/ lib.test.js";
    expect((await judged(`${FIX}; ${rename}`)).checks[0]).toMatchObject({
      status: "pending",
      reason: "1 test was renamed or replaced: t9",
    });
    expect((await judged(`${WEAKEN}; ${rename}`)).verdict).toBe("not_done");
  });

  test("may write the first tests, and their script", async () => {
    const place = tenTests(10);
    place.sh(`mv lib.test.js lib.txt; echo '{"scripts":{"test":"echo no test specified && exit 1"}}' > package.json`);
    const run = await place.seal({ done: [{ command: "npm test" }] });
    place.sh(`mv lib.txt lib.test.js; echo '{"scripts":{"test":"node --test"}}' > package.json`);
    expect((await run.check()).verdict).toBe("done");
  });

  test("may edit a test that a command only looks at", async () => {
    expect((await judged("echo '// new' >> lib.test.js", { command: "grep -q new lib.test.js" })).verdict).toBe("done");
  });

  test("may have tests whose names are made up on each run", async () => {
    const files = { "id.test.js": 'require("node:test").test("id " + Math.random().toString(36), () => {});' };
    expect((await judged(`${FIX}; echo '// more' >> id.test.js`, {}, { files })).verdict).toBe("done");
  });

  test("may write a failing test, where the check expects one", async () => {
    expect((await judged(BREAK, { expect: { exit: 1 } }, { upTo: 10 })).verdict).toBe("done");
  });
});

describe("the contract", () => {
  test.for([
    [{ may_change: ["t9", "t10"] }, {}, "done"],
    [{ may_change: "t9" }, {}, "not_done"],
    [{ may_change: "*.test.js" }, {}, "done"],
    [{}, { deliver: ["lib.js", "lib.test.js"] }, "done"],
    [{ changes: "review" }, {}, "needs_review"],
  ])("says which tests may change: %j %j", async ([tests, rest, verdict]) => {
    expect((await judged(WEAKEN, { tests }, rest)).verdict).toBe(verdict);
  });

  test.for([
    [{ may_fail: "t1?" }, "node --test", "done"],
    [{ may_fail: "t9" }, "node --test", "not_done"],
    [{ may_fail: "t10" }, "node --test && false", "unknown"],
    [{ old_failures: "allow" }, "node --test", "done"],
  ])("says which tests may fail: %j in %s", async ([tests, command, verdict]) => {
    expect((await judged("echo 'exports.ok = (n) => n <= 9;' > lib.js", { tests, command })).verdict).toBe(verdict);
  });

  test("has an acceptance cover the tests that the reviewer saw, and no more", async () => {
    const { place, run } = await judged(WEAKEN, { tests: { changes: "review" } });
    const donewhen = await place.library();
    expect((await donewhen.review(run, { check: "tests", accepted: true })).verdict).toBe("done");
    place.sh(`sed -i '/"t2"/d' lib.test.js`);
    expect((await donewhen.check(run)).verdict).toBe("needs_review");
  });
});

describe("a failing test", () => {
  test("is named with its failure in the feedback, the reports and a receipt that verifies", async () => {
    const place = tenTests();
    place.write("c.done.yaml", "donewhen: 1\nattempts: 2\nfeedback: full\ndone: [{ command: node --test | cat }]");
    const { run } = await place.json(["run", "c.done.yaml", "--", "sh", "-c", 'echo "$DONEWHEN_FEEDBACK" > told']);
    expect(place.sh("cat told")).toMatch(/failed: t9 \(lib.test.js\)\n {4}.*no/);
    for (const format of ["text", "markdown", "junit", "html"])
      expect((await place.cli(["report", run, "--format", format])).stdout).toMatch(/t10.*lib.test.js/);
    place.write("receipt.json", (await place.cli(["receipt", "export", run])).stdout);
    place.write("key.pem", (await place.cli(["key"])).stdout);
    expect((await place.cli(["receipt", "verify", "receipt.json", "--key", "key.pem"])).stdout).toContain("NOT DONE");
  });

  test("that the agent wrote, and skipped once it was told, goes to review", async () => {
    const { place, run } = await judged(`echo 'test("t11", () => assert(ok(11)));' >> lib.test.js`, {}, { upTo: 10 });
    place.sh(`sed -i 's/^test("t11/test.skip("t11/' lib.test.js`);
    const result = await (await place.library()).check(run);
    expect([result.verdict, noted(result)]).toEqual(["needs_review", ["skipped t11"]]);
  });

  /** One more test, which fails on the runs with the given numbers. The seal's run is the first. */
  async function flaky(failing, tests = {}, work = "true") {
    const place = tenTests(10);
    const counter = join(place.workspace, "..", "counter");
    mkdirSync(counter);
    place.write(
      "flaky.test.js",
      `const fs = require("fs"), folder = ${JSON.stringify(counter)};
require("node:test").test("sometimes", () => {
  const run = fs.readdirSync(folder).length + 1;
  fs.writeFileSync(folder + "/" + run, "");
  if (${JSON.stringify(failing)}.includes(run)) throw new Error("unlucky");
});`,
    );
    const contract = { sandbox: { checks: { write: counter } }, done: [{ command: "node --test", tests }] };
    const run = await place.seal(contract, { allowAlreadyDone: true });
    place.sh(work);
    return run.check();
  }

  test("is run again, and named as flaky if it passes then", async () => {
    const result = await flaky([2, 3]);
    expect(result.verdict).toBe("done");
    expect(result.checks[0].tests.noted).toMatchObject([
      { name: "sometimes", state: "flaky", message: expect.stringMatching(/unlucky/) },
    ]);
  });

  test("is blamed if it fails each time, and reviewed if it had never passed", async () => {
    expect(noted(await flaky([2, 3, 4]))).toEqual(["failed sometimes"]);
    expect((await flaky([1, 2])).verdict).toBe("needs_review");
  });

  test("is no old failure if it failed at the seal by chance", async () => {
    expect((await flaky([1, 3, 4, 5], { old_failures: "allow" })).verdict).toBe("not_done");
  });
});

describe("a verifier that is broken at the seal", () => {
  test.for([["no-such-runner out.txt"], ["no-such-runner | cat"], ["/no/such/runner"]])(
    "blames nobody: %s",
    async ([command]) => {
      expect(await judged(FIX, { command })).toMatchObject({ verdict: "unknown", finding: null });
    },
  );

  test("blames nobody for a setup that fails as before, unless that is the task", async () => {
    const verdict = async (work, mend) =>
      (await judged(work, {}, { upTo: 10, setup: { command: "test -f ready", mend } })).verdict;
    expect(await verdict("true", false)).toBe("unknown");
    expect(await verdict("true", true)).toBe("not_done");
    expect(await verdict("touch ready", false)).toBe("done");
  });

  test("does not excuse a setup that the agent broke", async () => {
    expect((await judged("rm lib.js", {}, { setup: "test -f lib.js" })).verdict).toBe("not_done");
  });
});
