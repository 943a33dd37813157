import { writeFileSync } from "node:fs";
import { join } from "node:path";

const HINT = "Is the greeting really in the file?";
const TESTS = `const { test } = require("node:test"), assert = require("node:assert"), sum = require("./sum.js");
test("adds two numbers", () => assert.equal(sum(2, 3), 5));
`;

/** The agent first stops on a test that proves nothing. */
const contract = {
  task: "Write hello into greeting.txt.",
  wrong: "sh test.sh",
  feedback: HINT,
  right: "echo hello > greeting.txt",
  prepare(workspace) {
    const where = { path: "greeting.txt" };
    const done = [{ record: "work.files", where, expect: { text: { contains: "hello" } }, hint: HINT }];
    const document = { donewhen: 1, task: this.task, sources: { work: { files: "." } }, done };
    writeFileSync(join(workspace, "test.sh"), "echo passed\n");
    writeFileSync(join(workspace, "../greeting.done.yaml"), JSON.stringify(document));
    return ["../greeting.done.yaml"];
  },
};

/** The agent first breaks a test. Another fails already and is not committed, so only a start that was seen excuses it. */
const bare = {
  task: "Tidy sum.js.",
  wrong: "echo 'module.exports = (a, b) => a * b;' > sum.js",
  feedback: "adds two numbers",
  right: "echo 'module.exports = (a, b) => b + a;' > sum.js",
  async prepare(workspace, run) {
    writeFileSync(join(workspace, "package.json"), JSON.stringify({ scripts: { test: "node --test" } }));
    writeFileSync(join(workspace, "sum.js"), "module.exports = (a, b) => a + b;\n");
    writeFileSync(join(workspace, "sum.test.js"), TESTS);
    await run([
      "sh",
      "-c",
      "git init && git add . && git -c user.name=owner -c user.email=owner@example.com commit -m Start",
    ]);
    writeFileSync(join(workspace, "sum.test.js"), `${TESTS}test("adds three", () => assert.equal(sum(1, 2, 3), 6));\n`);
    return [];
  },
};

/** `prepare` fills the workspace, and gives the last arguments of `hook install`. */
export const SCENES = { contract, bare };
