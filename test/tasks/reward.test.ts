import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { blockWith } from "../docs/pages.ts";
import { project } from "../support/project.ts";

async function judged(check) {
  const contract = { done: [{ reward: "/logs/verifier", ...check }] };
  const run = await project().seal(contract, { allowAlreadyDone: true });
  return (await run.check()).checks[0];
}
const writes = (name, text) => `printf %s '${text}' > "$DONEWHEN_REWARD/${name}"`;
const txt = (text) => writes("reward.txt", text);
const json = (text) => writes("reward.json", text);
const summary = (...lines) =>
  `printf '%s\\n' '=== short test summary info ===' ${lines.map((line) => `'${line}'`).join(" ")} '=== over in 0.1s ==='`;

describe("a reward in a file", () => {
  test.for([
    [`${txt("1.000\n")}; exit 3`, { reward: 1 }],
    [txt("0.9999999999999999"), { reward: 0.9999999999999999 }],
    [json('{"a": 1, "b": true}'), { a: 1, b: 1 }],
    [json('{"reward": 1, "seconds": 12, "errors": 0}'), { reward: 1, seconds: 12, errors: 0 }],
    [`${txt("1")}; ${json('{"a": 1}')}`, { a: 1 }],
  ])("is full after %s", async ([command, reward]) => {
    expect(await judged({ command })).toMatchObject({ status: "pass", reward });
  });

  test.for([
    [txt("0.999"), "reward is 0.999, expected 1"],
    [json('{"a": 1, "b": 0.5}'), "b is 0.5, expected 1"],
    [json('{"reward": -1, "a": 1}'), "reward is -1, expected 1"],
    [`echo 'solver: command not found'; ${txt("0")}`, "reward is 0, expected 1"],
    [`echo 'E: Failed to fetch x'; echo '1 failed in 0.1s'; ${txt("0")}`, "reward is 0, expected 1"],
  ])("falls short after %s", async ([command, reason]) => {
    expect(await judged({ command })).toMatchObject({ status: "fail", reason });
  });

  test.for([
    ["true", "neither reward.txt nor reward.json"],
    [txt(" \n"), "is empty"],
    [txt("1 of 2"), "is not one number"],
    [txt("1e999"), "is not one number"],
    [txt("87"), "above 1"],
    [json('{"passed": 5, "failed": 0}'), "above 1"],
    [`${json('{"reward": 1}')}; ${txt("0")}`, "and reward.txt gives 0"],
    [json("{}"), "not an object of numbers"],
    [json('{"reward": "1"}'), "not an object of numbers"],
    [`${txt("1")}; ${json("[1]")}`, "not an object of numbers"],
    [`echo 1 > one; ln -s "$PWD/one" "$DONEWHEN_REWARD/reward.txt"`, "not a readable file"],
    ['mkfifo "$DONEWHEN_REWARD/reward.txt"', "not a readable file"],
    [`echo 'test.sh: line 9: uvx: command not found' >&2; ${txt("0")}`, "for want of their tools"],
  ])("decides nothing after %s", async ([command, reason]) => {
    expect(await judged({ command })).toMatchObject({ status: "unknown", reason: expect.stringContaining(reason) });
  });

  test("does not count if the command then runs out of time", async () => {
    expect((await judged({ command: `${txt("1")}; sleep 30`, timeout: "500ms" })).status).toBe("unknown");
  });

  test("is held to the check's own bar, where it sets one", async () => {
    const command = json('{"reward": 87, "speed": 0.5}');
    expect((await judged({ command, expect: { reward: { gte: 80 } } })).status).toBe("pass");
    expect((await judged({ command, expect: { "reward.speed": { gte: 0.6 } } })).status).toBe("fail");
    expect((await judged({ command, expect: { "reward.other": { lte: 1 } } })).status).not.toBe("pass");
  });

  test("names the tests that a ctrf report says failed", async () => {
    const tests = [
      { name: "test_a.py::test_one", status: "passed" },
      { name: "test_a.py::test_two", status: "failed", message: "It failed", trace: "x\nE   assert 1 == 2\n" },
    ];
    const check = await judged({
      command: `${txt("0")}; ${writes("ctrf.json", JSON.stringify({ results: { tests } }))}`,
    });
    expect(check.reason).toBe("reward is 0, expected 1; 1 test failed: test_two");
    const noted = [{ name: "test_two", file: "test_a.py", state: "failed", message: "assert 1 == 2" }];
    expect(check.tests).toEqual({ passed: 1, noted });
  });
});

describe("a reward from pytest's summary", () => {
  const flood = "head -c 3000000 /dev/zero | tr '\\0' x; echo";
  test.for([
    [summary("PASSED t.py::a", "SKIPPED [1] t.py:3: later", "XFAIL t.py::b"), "pass"],
    [`${summary("PASSED t.py::a")}; echo 'ERROR of some other program'`, "pass"],
    [summary("FAILED t.py::a - assert 0", "PASSED u.py::a"), "fail"],
    [summary("PASSED t.py::a", "ERROR u.py"), "fail"],
    [`${summary("FAILED t.py::a")}; ${flood}; ${summary("PASSED u.py::b")}`, "fail"],
    [summary("SKIPPED [1] t.py:3: later"), "unknown"],
    [summary("PASSED t.py::a", "!!! KeyboardInterrupt !!!"), "unknown"],
    ["echo 'PASSED t.py::a'", "unknown"],
  ])("after %s is %s", async ([command, status]) => {
    expect((await judged({ command, reward: "pytest" })).status).toBe(status);
  });
});

test("the number is printed, kept in the receipt, and averaged by eval", async () => {
  const check = { command: 'cat score > "$DONEWHEN_REWARD/reward.txt"', reward: "/logs/verifier" };
  const { cli, json: run } = project({ score: "0", "c.done.yaml": { donewhen: 1, done: [check] } });
  const agent = ["--", "sh", "-c", "echo $DONEWHEN_REPEAT | sed s/2/0.5/ > score"];
  const summary = await run(["eval", "c.done.yaml", "--repeat", "2", ...agent]);
  expect(summary).toMatchObject({ mean_reward: { reward: 0.75 }, tasks: [{ mean_reward: { reward: 0.75 }, done: 1 }] });
  expect((await cli(["report", summary.eval])).stdout).toMatch(/0\.75 +Mean reward|Mean reward +0\.75/i);
  const [{ run: id }] = (await run(["list", "--verdict", "done"])).runs;
  expect((await cli(["show", id])).stdout).toContain("reward 1");
  const { payload } = JSON.parse((await cli(["receipt", "export", id])).stdout);
  expect(Buffer.from(payload, "base64").toString()).toContain('"reward":{"values":{"reward":1}}');
});

test("a run that gives no reward is left out of the mean, and is 0 in the least mean", async () => {
  const check = { command: 'cat score > "$DONEWHEN_REWARD/reward.txt"', reward: "/logs/verifier" };
  const { cli, json: run } = project({ score: "0", "c.done.yaml": { donewhen: 1, done: [check] } });
  const agent = ["--", "sh", "-c", "echo $DONEWHEN_REPEAT | sed s/2// > score"];
  const summary = await run(["eval", "c.done.yaml", "--repeat", "2", ...agent]);
  expect(summary).toMatchObject({ mean_reward: { reward: 1 }, least_mean_reward: { reward: 0.5 } });
  expect((await cli(["report", summary.eval])).stdout).toContain("0.50 with 0 for the unknown ones");
});

test("the seal warns of a script that gives no reward", async () => {
  const { warnings } = await project().seal({ done: [{ command: "true", reward: "/logs/verifier" }] });
  expect(warnings).toContainEqual(expect.stringContaining("on the state before, it wrote neither"));
});

test("the check in the docs is decided by its script's reward", async () => {
  const { seal, write, path } = project({ "grade.sh": `[ -f work ] && ${txt("1")} || ${txt("0")}` });
  chmodSync(path("grade.sh"), 0o755);
  const run = await seal(blockWith("docs/tasks.md", "grade.sh"));
  write("work", "");
  expect((await run.check()).verdict).toBe("done");
});

test.for([
  [{ reward: "logs" }, "by its whole path"],
  [{ reward: "/logs/../etc" }, "by its whole path"],
  [{ reward: "/logs", junit: "r.xml" }, "Remove junit"],
])("%j is refused", async ([keys, message]) => {
  await expect(project().seal({ done: [{ command: "true", ...keys }] })).rejects.toThrow(message);
});
