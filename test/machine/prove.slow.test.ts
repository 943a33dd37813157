import { describe, expect, test } from "vitest";
import { lacksMachines, MACHINE_IMAGE, useMachineImage, useTestImage } from "../support/sandboxes.ts";
import { containers, filesIn, task } from "./task.ts";

const prove = ({ json }, script, repeat = "1") =>
  json(["prove", "c.done.json", "--repeat", repeat, "--", "sh", "-c", script]);
const described = (mutants) => mutants.map(({ description }) => description);

/** A Harbor task whose reward is 1 if `passes` succeeds. */
function harborTask(solution, passes) {
  return task(
    {},
    {
      "t/task.toml": "[environment]\nallow_internet = false\n",
      "t/instruction.md": "Do it.",
      "t/environment/Dockerfile": `FROM ${MACHINE_IMAGE}\nWORKDIR /app\n`,
      "t/solution/solve.sh": `#!/bin/sh\n${solution}\n`,
      "t/tests/test.sh": `#!/bin/sh\nif ${passes}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`,
    },
  );
}

describe.skipIf(lacksMachines)("prove on a machine", { timeout: 300_000 }, () => {
  useMachineImage();

  test("puts back what was made, edited and deleted, in workdir and where the reference says", async () => {
    const files = { "mode.conf": "slow\n", "same.txt": "same\n", "stale.txt": "old\n", "unread.txt": "old\n" };
    const check = "grep -q fast mode.conf && test ! -e stale.txt && test -f /etc/tool.conf";
    const place = task({ done: [{ command: check }] }, files);
    const before = filesIn(place.workspace);
    const work = `echo fast > mode.conf; echo same > same.txt; rm stale.txt; echo new > unread.txt
      touch /etc/tool.conf /etc/unchecked.conf /tmp/scratch; cd /etc && touch side-effect`;
    const proof = await prove(place, work);
    expect(proof).toMatchObject({ code: 1, mutants: 5, problems: [], runs: [{ untouched: "not_done" }] });
    expect(proof.survivors).toMatchObject([
      { description: "unread.txt is left as it was", fix: "- { command: grep -qF -e new ./unread.txt }" },
      { description: "/etc/unchecked.conf is not created", fix: "- { command: test -e /etc/unchecked.conf }" },
    ]);
    expect([filesIn(place.workspace), containers()]).toEqual([before, ""]);
  });

  test("does not hold against the contract a file that a running service has read", async () => {
    const place = task({ done: [{ command: "wget -qO- 127.0.0.1:81/" }, { url: "http://127.0.0.1:81/" }] });
    const proof = await prove(
      place,
      "mkdir www; echo hi > www/index.html; echo H:/app/www > conf; httpd -p 81 -c /app/conf",
    );
    expect(proof).toMatchObject({ problems: [], mutants: 2, freed: [{ file: "conf", freed_by: "running" }] });
  });

  test("takes a task folder's own solution, and finds the part of it that the tests miss", async () => {
    const { json } = harborTask("echo 1 > a; echo 2 > b", "grep -q 1 /app/a");
    const proof = await json(["prove", "t", "--repeat", "2"]);
    expect(proof.runs).toEqual([{ untouched: "not_done", reference: ["done", "done"] }]);
    expect(described(proof.survivors)).toEqual(["b is not created"]);
  });

  test("finds a task that an idle agent passes, and one whose solution is flaky", async () => {
    const { json } = harborTask('[ "$DONEWHEN_REPEAT" = 1 ] || touch broken', "[ ! -e /app/broken ]");
    const { problems } = await json(["prove", "t", "--repeat", "2"]);
    expect(problems.map(({ kind }) => kind)).toEqual(["untouched_passes", "flaky"]);
  });
});

describe.skipIf(lacksMachines)("prove on an image without find", () => {
  const image = useTestImage();

  test("is undecided, and not sound", async () => {
    const proof = await prove(task({ machine: { image }, done: [{ command: "test -e a" }] }), ": > a");
    expect(proof).toMatchObject({ code: 4, problems: [{ kind: "unknown" }], runs: [{ reference: ["done"] }] });
  });
});
