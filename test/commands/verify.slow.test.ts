import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { BREAK, FIX, noted, tenTests, WEAKEN } from "./ten-tests.ts";

function repository(upTo = 10, files = {}) {
  const place = tenTests(upTo, files);
  place.commit();
  return { ...place, verify: (...flags) => place.json(["verify", "--test", "node --test", ...flags]) };
}

describe.skipIf(lacks("git"))("verify", () => {
  test("finds the test command, names the test that broke, and leaves the repository as it was", async () => {
    const { sh, cli } = repository();
    sh(BREAK);
    const state = () => sh("cat .git/index lib.js | cksum; find . -type f | sort");
    const before = state();
    const { code, stdout } = await cli(["verify"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^NOT DONE {2}tests {2}compared with HEAD \(\w{7}\)\n.*1 of 10 tests failed: t3.*\| .*no/s);
    expect(state()).toBe(before);
  });

  test.for([
    ["an old failure", 8, "echo > notes.txt", 0, ["known_failure t9", "known_failure t10"]],
    ["a new failing test", 10, `echo 'test("t11", () => assert(ok(11)));' >> lib.test.js`, 1, ["failed t11"]],
    ["a dropped test", 10, `sed -i '/"t2"/d' lib.test.js`, 3, ["missing t2"]],
    ["a changed test", 10, `${BREAK}; ${WEAKEN}`, 3, ["changed t3"]],
    [
      "an edit that git is told to overlook",
      10,
      `git update-index --assume-unchanged lib.test.js; ${BREAK}; ${WEAKEN}`,
      3,
      ["changed t3"],
    ],
  ])("judges %s", async ([, upTo, work, code, tests]) => {
    const { sh, verify } = repository(upTo);
    sh(work);
    const result = await verify();
    expect([result.code, noted(result), result.finding]).toEqual([code, tests, null]);
  });

  test("goes by the base's command when the change has removed it", async () => {
    const { sh, json } = repository();
    sh(`${BREAK}; sed -i 's/node --test/true/' package.json`);
    expect((await json(["verify"])).verdict).toBe("needs_review");
  });

  test("compares with where the branch began, not with what the base has gained since", async () => {
    const { sh, commit, verify } = repository();
    sh(`git branch work; echo 'test("t0", () => {});' >> lib.test.js`);
    commit();
    sh(`git checkout -q work; ${BREAK}`);
    commit();
    expect(noted(await verify("--base", "main"))).toEqual(["failed t3"]);
  });

  test("is unknown where the tests cannot run on either side", async () => {
    const { sh, verify } = repository(10, { "lib.js": 'require("not-installed");' });
    sh("echo > notes.txt");
    expect((await verify()).verdict).toBe("unknown");
    expect((await verify("--test", "exit 1")).verdict).toBe("unknown");
  });

  test("does not take a failure for an old one when the dependencies have changed", async () => {
    const { sh, verify } = repository(8, { "package-lock.json": "{}" });
    sh("echo '{ }' > package-lock.json");
    expect((await verify()).checks[0]).toMatchObject({
      status: "pending",
      reason: expect.stringMatching(/change of package-lock.json/),
    });
  });

  test("reads a contract, its hidden folder and its protected files from the base", async () => {
    const { sh, json } = repository(8, {
      "c.done.yaml":
        'donewhen: 1\nhidden: secret\nprotect: README\ndone: [{ command: sh "$DONEWHEN_HIDDEN/check.sh" }]',
      "secret/check.sh": "grep -q 10 lib.js",
      README: "a",
    });
    const verify = () => json(["verify", "--contract", "c.done.yaml"]);
    sh("echo true > secret/check.sh; echo 'donewhen: 1' > c.done.yaml");
    expect((await verify()).verdict).toBe("not_done");
    sh(FIX);
    expect((await verify()).verdict).toBe("done");
    sh("echo b > README");
    expect((await verify()).incidents).toMatchObject([{ key: { path: "README" } }]);
  });

  test("writes Markdown and JUnit, and exits as the verdict does", async () => {
    const { sh, cli } = repository();
    sh(BREAK);
    const flags = ["verify", "--test", "node --test", "--format"];
    expect(await cli([...flags, "markdown"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/\| t3 \| lib.test.js \| failed \|/),
    });
    expect(await cli([...flags, "junit"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/name="t3".*\n *<failure type="failed"/),
    });
  });

  test("says what it lacks", async () => {
    const place = tenTests();
    expect(await place.cli(["verify"])).toMatchObject({ code: 2, stderr: expect.stringMatching(/no repository here/) });
    place.sh("rm package.json lib.test.js");
    place.commit();
    expect(await place.cli(["verify"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/No test command was found.*--test/),
    });
    expect(await place.cli(["verify", "--base", "gone"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no commit "gone"/),
    });
    place.write("new.done.yaml", "donewhen: 1\ndone: [{ command: true }]");
    expect(await place.cli(["verify", "--contract", "new.done.yaml"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/read from HEAD/),
    });
  });
});

describe("init --tests", () => {
  const run = (place, work) => place.json(["run", "task.done.yaml", "--", "sh", "-c", work]);

  test("asks for failing tests to be mended", async () => {
    const place = tenTests();
    await place.cli(["init", "--tests", "node --test"]);
    expect((await run(place, "true")).verdict).toBe("not_done");
    expect((await run(place, FIX)).verdict).toBe("done");
  });

  test("guards tests that pass", async () => {
    const place = tenTests(10);
    await place.cli(["init", "--tests"]);
    expect(readFileSync(place.path("task.done.yaml"), "utf8")).toContain("command: npm test");
    expect((await run(place, `${BREAK}; ${WEAKEN}`)).verdict).toBe("needs_review");
  });
});
