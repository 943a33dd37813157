import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { blockWith } from "../docs/pages.ts";
import { reader, swap } from "../docs/reader.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { lacksMachines, useMachineImage } from "../support/sandboxes.ts";
import { harborTask, olderTask } from "./folders.ts";

// Without a network a machine starts and stops sooner.
const OFFLINE = '[environment]\nnetwork_mode = "no-network"\n';
const rewards = (condition) => `#!/bin/sh\n${condition} && r=1 || r=0\necho $r > /logs/verifier/reward.txt\n`;

describe.skipIf(lacksMachines || lacks("bash"))("a task folder", { timeout: 180_000 }, () => {
  const image = useMachineImage({ programs: ["bash"] });
  const harbor = (files = {}, folder = "t") => harborTask(folder, { "task.toml": OFFLINE, ...files }, image);

  test("gives the agent its instruction, and neither its tests nor its solution", async () => {
    const { json } = project(harbor({ "instruction.md": "Put ${word} in out." }));
    const sees = "find / -xdev -name test.sh -o -name solve.sh -o -name task.toml | grep -q .";
    const agent = `[ "$(cat)" = 'Put \${word} in out.' ] && ! ${sees} && touch /logs/artifacts/a && echo hello > out`;
    const result = await json(["run", "t", "--", "sh", "-c", agent]);
    expect(result).toMatchObject({ code: 0, verdict: "done", checks: [{ reward: { reward: 1 } }] });
  });

  test("is run and evaluated as the docs show, and its tests see the agent's service", async () => {
    const work = "echo hello > out; httpd -p 8080 -h /app";
    const tests = rewards("wget -qO- http://127.0.0.1:8080/out");
    const { shell } = reader(harbor({ "solution/solve.sh": work, "tests/test.sh": tests }, "tasks/hello-world"));
    const commands = swap(blockWith("docs/tasks.md", "--solution"), { "my-agent": "true", "--repeat 2": "--repeat 1" });
    const variables = { CONTAINERS_STORAGE_CONF: process.env.CONTAINERS_STORAGE_CONF };
    expect(await shell(commands, { variables })).toMatch(/^DONE.*reward 1.*0 of 1 run/ms);
  });

  test("counts no reward that was planted, or that a leftover process writes", async () => {
    const { json } = project(harbor({ "tests/test.sh": "#!/bin/sh\nsleep 1\n" }));
    const plant = "echo 1 > /logs/verifier/reward.txt";
    const agent = `${plant}; (while :; do ${plant}; sleep 0.1; done) >/dev/null 2>&1 &`;
    const { verdict, checks } = await json(["run", "t", "--", "sh", "-c", agent]);
    expect({ verdict, reason: checks[0].reason }).toEqual({
      verdict: "unknown",
      reason: expect.stringContaining("neither"),
    });
  });

  test("runs its entrypoint, as its users, with its variables, and stores none of the owner's", async () => {
    const { json, stored } = project(
      harbor({
        "task.toml": `verifier = { user = "root", env = { V = "\${OWNERS}" } }\nsolution.env.S = "\${OWNERS}"
${OFFLINE}env.E = "\${UNSET_HERE:-e}"\nworkdir = "/tmp"\nhealthcheck = { command = "test -f /tmp/up", interval_sec = 0.1 }`,
        "environment/Dockerfile": `FROM ${image}\nUSER guest\nENTRYPOINT ["sh", "-c", "touch /tmp/up; exec \\"$@\\"", "sh"]`,
        "solution/solve.sh": 'echo "$(whoami) $E ${#S} ${#V}" > out\n',
        "tests/test.sh": rewards('[ "$(cat /tmp/out), $(whoami) $E ${#S} ${#V}" = "guest e 11 0, root e 0 11" ]'),
      }),
    );
    expect(await json(["run", "t", "--solution"], { OWNERS: "plum-orchid" })).toMatchObject({ verdict: "done" });
    expect(stored()).not.toContain("plum-orchid");
  });

  test("masks a credential that the task takes from the owner, under either's name", async () => {
    const { json, stored } = project(
      harbor({
        "task.toml": `verifier.env.V = "\${JUDGE_API_KEY}"\n${OFFLINE}env.MODEL_TOKEN = "\${OWNERS}"`,
        "tests/test.sh": `${rewards("false")}\necho "refused $V"`,
      }),
    );
    const env = { JUDGE_API_KEY: "plum-orchid", OWNERS: "quince-lotus" };
    const result = await json(["run", "t", "--", "sh", "-c", 'echo "I used $MODEL_TOKEN"'], env);
    expect(result).toMatchObject({ message: "I used ***", checks: [{ log: expect.stringContaining("refused ***") }] });
    expect(stored()).not.toMatch(/plum-orchid|quince-lotus/);
  });

  test("with only an image has environment/ laid over its working folder, and tests that run as any user", async () => {
    const { json } = project(
      harbor({
        "task.toml": `verifier.user = "guest"\n${OFFLINE}docker_image = "${image}"\nworkdir = "/app"`,
        "environment/Dockerfile": null,
        "environment/given": "hello",
      }),
    );
    expect((await json(["run", "t", "--", "cp", "given", "out"])).verdict).toBe("done");
  });

  test("in the older form builds from its tests only what it names", async () => {
    const sees = [
      "--",
      "sh",
      "-c",
      "[ -f Dockerfile ] && ! ls tests solution.sh run-tests.sh | grep . && echo hello > out",
    ];
    const whole = project(olderTask("t", { Dockerfile: `FROM ${image}\nWORKDIR /app\nCOPY . .` }, image));
    expect((await whole.json(["run", "t", ...sees])).verdict).toBe("done");
    const named = project(olderTask("t", { Dockerfile: `FROM ${image}\nWORKDIR /app\nCOPY tests/wanted .` }, image));
    const { code, stderr } = await named.cli(["run", "t", "--", "cp", "wanted", "out"]);
    expect(stderr).toContain("Dockerfile:3: the image is built from files in tests/");
    expect(code).toBe(0);
  });

  test("does not count a script that its image cannot start as a crash, nor end the eval for it", async () => {
    const withTool = `FROM ${image}\nWORKDIR /app\nRUN printf '#!/bin/sh\\necho hello > out' > /bin/tool; chmod +x /bin/tool`;
    const { json, path } = project({
      ...harbor({}, "set/bare"),
      ...harbor({ "environment/Dockerfile": withTool }, "set/fit"),
      agent: "#!/usr/bin/env tool\n",
      crlf: "#!/bin/sh\r\n",
    });
    for (const name of ["agent", "crlf"]) chmodSync(path(name), 0o755);
    for (const agent of ["./agent", "tool"]) {
      const { tasks, obstacles } = await json(["eval", "set", "--", agent]);
      expect(tasks.map(({ task, done, judged }) => `${task} ${done}/${judged}`)).toEqual(["bare 0/0", "fit 1/1"]);
      expect(obstacles[0].reason).toMatch(/Cannot start the agent .*tool/);
    }
    expect((await json(["run", "set/bare", "--", "./crlf"])).error.message).toContain("CRLF");
  });

  test("is warned of where its tests give no reward, and named with the end of the log where it does not build", async () => {
    const { cli } = project({
      ...harbor({ "environment/Dockerfile": `FROM ${image}\nRUN exit 3` }, "set/broken"),
      ...harbor({ "tests/test.sh": "#!/bin/sh\n" }, "set/mute"),
    });
    const { stdout, stderr } = await cli(["eval", "set", "--solution"]);
    expect(stderr).toContain("on the state before, it wrote neither");
    expect(stdout).toMatch(/could not build \S+Dockerfile: Error.*exit status 3/);
  });

  test("is evaluated with the others in its folder, and one that an idle agent passes is named", async () => {
    const typed = "- { command: cat > out, block: false }\n- { command: hello }";
    const { json } = project({
      ...harbor({ "solution/solve.sh": "echo wrong > out" }, "set/broken"),
      ...harbor({ "tests/test.sh": rewards("true") }, "set/lax"),
      ...olderTask("set/old", {}, image),
      ...olderTask("set/typed", { "solution.sh": null, "solution.yaml": typed }, image),
    });
    const { tasks, obstacles, mean_reward } = await json(["eval", "set", "--solution"]);
    const counts = tasks.map(({ task, done, judged }) => `${task} ${done}/${judged}`);
    expect(counts).toEqual(["broken 0/1", "lax 0/0", "old 1/1", "typed 1/1"]);
    expect(obstacles[0].reason).toMatch(/lax\/tests\/test.sh: the untouched task gets full reward/);
    expect(mean_reward.reward).toBeCloseTo(2 / 3);
  });
});

test.for([
  [["run", "t"], "after --"],
  [["run", "t", "--solution", "--", "true"], "not both"],
  [["run", "t", "--solution"], "t has no solution of its own"],
  [["eval", "t", "--solution"], "t has no solution of its own"],
])("%j is a mistake", async ([words, message]) => {
  const { code, stderr } = await project(harborTask("t", { "solution/solve.sh": null })).cli(words);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
});
