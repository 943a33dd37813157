import { symlinkSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { fillText } from "../../src/core/contract/index.ts";
import { loadContract } from "../../src/io/load-contract.ts";
import { project } from "../support/project.ts";
import { COMPOSE, harborTask, olderTask } from "./folders.ts";

const load = (files) => loadContract(project(files).path("t"));
const withToml = (toml, files = {}) => load(harborTask("t", { "task.toml": toml, ...files }));

afterEach(() => void vi.unstubAllEnvs());

describe("a Harbor folder", () => {
  test("has Harbor's defaults", async () => {
    const { contract, warnings } = await withToml("");
    expect(contract).toMatchObject({ name: "t", timeout: undefined, done: [{ timeout: 600_000, network: true }] });
    expect(contract.machine).toMatchObject({
      dockerfile: "environment/Dockerfile",
      copiesWorkspace: false,
      memory: undefined,
      network: { agent: true },
      user: { agent: "image", checks: "image" },
    });
    expect(warnings).toEqual([]);
  });

  test("gives its settings to the machine and the check", async () => {
    const { contract } = await withToml(`
      task.name = "acme/hello"
      agent = { timeout_sec = 1.5, user = 1000 }
      verifier = { timeout_sec = 30, user = "root", network_mode = "public" }
      [environment]
      docker_image = "acme/hello:1"
      allow_internet = false
      cpus = 0.5
      memory = "2G"
      workdir = "/srv"
      healthcheck = { command = "test -f /up", retries = 2, interval_sec = 1, timeout_sec = 4 }`);
    expect(contract).toMatchObject({ name: "acme/hello", timeout: 1500, done: [{ timeout: 30_000, network: true }] });
    expect(contract.machine).toMatchObject({
      image: "acme/hello:1",
      dockerfile: "environment/Dockerfile",
      cpus: 0.5,
      memory: 2 ** 31,
      workdir: "/srv",
      network: { agent: false },
      user: { agent: "1000", checks: "root" },
      ready: { command: "test -f /up", timeout: 10_000, interval: 1000 },
    });
  });

  test("tells the agent its instruction as written, less the opening canary", async () => {
    const text = "# Title\nUse ${HOME}, $${x}, ${ and {{y}}.\n<!-- canary -->\n";
    const { contract } = await withToml("", { "instruction.md": `<!-- a CANARY -->\r\n# canary 1\n\n${text}` });
    expect(fillText(String(contract.task), () => "filled")).toBe(text);
  });

  test("names the owner's variables, and holds none of their values", async () => {
    vi.stubEnv("OWNERS", "s3cret");
    const { document, warnings, reference } = await withToml(
      'verifier.env = { A = "${OWNERS}", B = "${UNSET_HERE:-b}", C = "x${OWNERS}" }\nsolution.env.D = "${UNSET_HERE}"',
    );
    expect(document.sandbox).toEqual({ checks: { env: { A: "${env.OWNERS}", B: "b", C: "x${OWNERS}" } } });
    expect(warnings).toEqual([expect.stringContaining("the task is given your OWNERS")]);
    expect(() => reference?.env()).toThrow("task.toml:2:1: the task needs the variable UNSET_HERE");
  });

  test("is warned of a key that has no effect", async () => {
    const { warnings } = await withToml("[agent]\ntimeout_secs = 5");
    expect(warnings).toEqual([expect.stringMatching(/task.toml:2:1: agent.timeout_secs .* "timeout_sec"\?$/)]);
  });

  test.for([
    ["[agent]\ntimeout_sec = ", "task.toml:2:15: this is not TOML"],
    ["[agent]\n  timeout_sec = true", "task.toml:2:3: agent.timeout_sec: expected a number"],
    ['\n[environment]\nmemory = "lots"', "task.toml:3:1: write a size"],
    ['[environment]\nworkdir = "app"', "task.toml:2:1: workdir takes a folder"],
    ['[[steps]]\nname = "one"', "task.toml:1:1: donewhen does not support a task of several steps"],
    ['environment.os = "Windows"', "Windows tasks"],
    ['agent.network_mode = "allowlist"', "an allowlist"],
    ['verifier.environment_mode = "separate"', "a separate verifier"],
    ["[verifier.environment]", "a separate verifier"],
    ['[[verifier.collect]]\ncommand = "x"', "collect commands"],
    ['[environment.tpu]\ntype = "v4"', "TPUs"],
    ['[[environment.mcp_servers]]\nname = "x"', "MCP servers"],
  ])("with %j is refused", async ([toml, message]) => {
    await expect(withToml(toml)).rejects.toThrow(message);
  });

  test.for([
    [{ "tests/test.sh": null }, "needs tests/test.sh"],
    [{ "environment/Dockerfile": null }, "needs environment/Dockerfile, or a docker_image"],
    [{ "tests/.harborignore": "x" }, "not support .harborignore"],
    [{ "trajectory.json": "{}" }, "an earlier conversation"],
    [{ "environment/docker-compose.yaml": "services:\n  main: {}\n  db: {}" }, /yaml:3:3: .* such as db/],
    [{ "environment/docker-compose.yaml": "services:\n  main: { build: ../.. }" }, "outside the task"],
  ])("with the files %j is refused", async ([files, message]) => {
    await expect(load(harborTask("t", files))).rejects.toThrow(message);
  });

  test("with a link that leads out of it is refused", async () => {
    const { path } = project({ ...harborTask("t"), "notes.txt": "mine" });
    symlinkSync(path("notes.txt"), path("t/tests/data"));
    await expect(loadContract(path("t"))).rejects.toThrow("tests/data: this link leads out of the task");
  });
});

test("eval names every task that it cannot run, before it runs any", async () => {
  const refused = { "task.toml": 'environment.os = "windows"' };
  const { cli } = project({ ...harborTask("set/a", refused), ...harborTask("set/b"), ...harborTask("set/c", refused) });
  expect((await cli(["eval", "set", "--", "true"])).stderr).toMatch(
    /2 of these 3 tasks.*\n {2}set.a.task.toml.*\n {2}set.c.task.toml/,
  );
});

describe("a script that was saved with CRLF", () => {
  const script = "#!/bin/bash\r\ntrue\r\n";

  test.for([
    ["tests/test.sh", harborTask],
    ["solution/solve.sh", harborTask],
    ["run-tests.sh", olderTask],
    ["solution.sh", olderTask],
  ] as const)("is refused as %s", async ([name, task]) => {
    const { stderr } = await project(task("t", { [name]: script })).cli(["run", "t", "--solution"]);
    expect(stderr).toContain(`${name}:1: its lines end in CRLF`);
  });

  test("is no fault in Python, or in a solution that is not run", async () => {
    const files = { "tests/test.sh": "#!/usr/bin/python3\r\n", "solution/solve.sh": script };
    expect((await withToml("", files)).contract.name).toBe("t");
  });
});

describe("an older folder", () => {
  test("has Terminal-Bench's defaults", async () => {
    const { contract } = await load(olderTask("t"));
    expect(contract).toMatchObject({ timeout: 360_000, done: [{ reward: "pytest", timeout: 60_000, network: true }] });
    expect(contract.machine).toMatchObject({ dockerfile: "Dockerfile", image: undefined, user: { agent: "image" } });
  });

  test.for([
    [{ "task.yaml": "instruction: x\nparser_name: swebench" }, /task.yaml:2:1: .* the parser swebench/],
    [{ "task.yaml": "instruction: x\nrun_tests_in_same_shell: true" }, "the agent's own shell"],
    [{ "task.yaml": "difficulty: easy" }, "instruction: expected string"],
    [{ "docker-compose.yaml": `${COMPOSE}      - ./data:/data` }, /yaml:12:9: .* compose volumes/],
    [{ "docker-compose.yaml": `${COMPOSE}    privileged: true` }, "the compose key privileged"],
  ])("with the files %j is refused", async ([files, message]) => {
    await expect(load(olderTask("t", files))).rejects.toThrow(message);
  });
});
