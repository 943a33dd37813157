import { describe, expect, test } from "vitest";
import { lacksMachines, useMachineImage, useTestImage } from "../support/sandboxes.ts";
import { containers, filesIn, harborTask, task } from "./task.ts";

const prove = ({ json }, script, repeat = "1") =>
  json(["prove", "c.done.json", "--repeat", repeat, "--", "sh", "-c", script]);
const described = (mutants) => mutants.map(({ description }) => description);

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

  test("is undecided, and not sound, while no check looks at a file that a running service may have read", async () => {
    const place = task({ done: [{ command: "wget -qO- 127.0.0.1:81/" }, { url: "http://127.0.0.1:81/" }] });
    const proof = await prove(
      place,
      "mkdir www; echo hi > www/index.html; echo H:/app/www > conf; httpd -p 81 -c /app/conf",
    );
    const doubt = { kind: "unknown", description: expect.stringMatching(/conf is not created.*test -e \.\/conf/) };
    expect(proof).toMatchObject({ code: 4, sound: false, problems: [doubt], mutants: 1, freed: [], survivors: [] });
  });

  test("says how many files it has not put back", async () => {
    // Files that are only written again need no check, which keeps this quick.
    const files = Object.fromEntries(Array.from({ length: 29 }, (_, index) => [`b${index}`, ""]));
    const { cli } = task({ done: [{ command: "test -e a" }] }, files);
    const { stderr } = await cli(["prove", "c.done.json", "--repeat", "1", "--", "sh", "-c", "touch a b* c d"]);
    expect(stderr).toContain("Of 3 changed files, only 1 were put back");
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
