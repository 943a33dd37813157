import { describe, expect, test } from "vitest";
import { lacksMachines, MACHINE_IMAGE, useMachineImage } from "../support/sandboxes.ts";
import { containers, filesIn, harborTask, SERVE, SERVES_NEW_FILE, task } from "./task.ts";

describe.skipIf(lacksMachines)("checks in place", { timeout: 300_000 }, () => {
  useMachineImage();

  test("a service sees what a task's tests write, and nothing of the tests or the reward", async () => {
    const look = "cat /tests/* /proc/*/root/tests/* >> /seen; echo 1 > /logs/verifier/reward.txt; echo >> /rounds";
    const spy = `(while :; do ${look}; sleep 0.05; done) >/dev/null 2>&1 &`;
    const twoRounds = ": > /rounds && until [ $(wc -l < /rounds) -gt 2 ]; do sleep 0.1; done";
    const sawNothing = "[ -e /seen -a ! -s /seen -a ! -s /logs/verifier/reward.txt ]";
    const { json } = harborTask(`${SERVE}; ${spy}`, `${SERVES_NEW_FILE} && ${twoRounds} && ${sawNothing}`);
    expect(await json(["run", "t", "--solution"])).toMatchObject({ verdict: "done" });
    expect(containers()).toBe("");
  });

  test("so does the image's own service, but not at the seal, and the work is kept as the agent left it", async () => {
    const Dockerfile = `FROM ${MACHINE_IMAGE}\nRUN mkdir -m 777 /srv /app\n`;
    const machine = {
      image: undefined,
      dockerfile: "Dockerfile",
      command: ["httpd", "-f", "-p", "8080", "-h", "/srv"],
      ready: { command: "nc 127.0.0.1 8080 </dev/null" },
      user: { checks: "guest" },
    };
    const done = [{ command: `${SERVES_NEW_FILE} && rm work` }];
    const inPlace = task({ machine: { ...machine, checks_in_place: true }, done }, { Dockerfile });
    const { run, verdict } = await inPlace.run("echo mine > work");
    expect(verdict).toBe("done");
    expect(filesIn((await inPlace.json(["show", run])).work)).toMatchObject({ work: "mine\n" });
    expect((await task({ machine, done }, { Dockerfile }).run("echo mine > work")).verdict).toBe("not_done");
  });

  test("prove lets no check's writes into the next, and is undecided where copies will not do", async () => {
    const prove = (passes) => harborTask(`${SERVE}; touch a`, passes).json(["prove", "t", "--repeat", "1"]);
    expect(await prove("mkdir /once && rm a && pidof httpd")).toMatchObject({ sound: true, mutants: 1 });
    expect(await prove(SERVES_NEW_FILE)).toMatchObject({
      code: 4,
      runs: [{ untouched: "not_done", reference: ["done"] }],
      problems: [{ description: expect.stringContaining("No mutant was tried") }],
    });
  });
});
