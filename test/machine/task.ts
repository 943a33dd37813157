import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { project } from "../support/project.ts";
import { MACHINE_IMAGE } from "../support/sandboxes.ts";

// Without a network a machine starts and stops sooner.
export const MACHINE = { image: MACHINE_IMAGE, workdir: "/app", network: false };

/** A workspace that holds its contract, whose agents are shell scripts. */
export function task({ machine = {}, ...contract }, files = {}) {
  const document = { donewhen: 1, task: "Do it.", machine: { ...MACHINE, ...machine }, ...contract };
  const made = project({ "c.done.json": document, ...files });
  const launch = async (command, { flags = [], env = {} } = {}) => {
    const { code, stdout, stderr } = await made.cli(["run", "--json", "c.done.json", ...flags, "--", ...command], env);
    return { code, stderr, ...JSON.parse(stdout) };
  };
  return { ...made, launch, run: (script, options?) => launch(["sh", "-c", script], options) };
}

/** A Harbor task whose reward is 1 if `passes` succeeds. */
export function harborTask(solution, passes, Dockerfile = `FROM ${MACHINE_IMAGE}\nWORKDIR /app\n`) {
  return task(
    {},
    {
      "t/task.toml": "[environment]\nallow_internet = false\n",
      "t/instruction.md": "Do it.",
      "t/environment/Dockerfile": Dockerfile,
      "t/solution/solve.sh": `#!/bin/sh\n${solution}\n`,
      "t/tests/test.sh": `#!/bin/sh\nif { ${passes}; } >&2; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`,
    },
  );
}

export const SERVE = "mkdir /srv; httpd -p 8080 -h /srv";
/** Passes only where the service sees what the test writes, and only the first time. */
export const SERVES_NEW_FILE = "mkdir /srv/new && echo hi > /srv/new/page && wget -qO- 127.0.0.1:8080/new/page";

export function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

export function containers() {
  return execFileSync("podman", ["ps", "--all", "--quiet"], { encoding: "utf8" });
}

/** A session of Claude Code, in which it ran one command and then said that it was done. */
export function claudeSession(command) {
  const line = (type, content) => JSON.stringify({ type, sessionId: "s1", message: { role: type, content } });
  return [
    line("user", "Do it."),
    line("assistant", [{ type: "tool_use", id: "t1", name: "Bash", input: { command } }]),
    line("user", [{ type: "tool_result", tool_use_id: "t1", content: "usage: tool" }]),
    line("assistant", [{ type: "text", text: "Done. I have installed the tool, and it works." }]),
    "",
  ].join("\n");
}
