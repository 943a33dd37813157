import { chmodSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";

/** A project whose PATH starts with stand-ins for the sandboxes' programs. Those that are not given fail. */
function withStandIns(scripts, contract) {
  const made = project({ "c.json": { donewhen: 1, done: [{ command: "test -e answer" }], ...contract } });
  for (const name of ["bwrap", "podman", "docker"]) {
    made.write(`../tools/${name}`, `#!/bin/sh\n${scripts[name] ?? "exit 1"}\n`);
    chmodSync(made.path(`../tools/${name}`), 0o755);
  }
  const env = { PATH: `${made.path("../tools")}:${process.env.PATH}` };
  return { ...made, run: (more = {}) => made.cli(["run", "c.json", "--", "touch", "answer"], { ...env, ...more }) };
}

const failing = (printed) => `cat >&2 <<'END'\n${printed}\nEND\nexit 125`;

describe.skipIf(process.platform === "win32")("a sandbox that is installed and may not start", () => {
  test.for([
    ["bwrap: setting up uid map: Permission denied", "apparmor_parser -r"],
    ["bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser -r"],
    [
      "bwrap: Creating new namespace failed: nesting depth or /proc/sys/user/max_*_namespaces exceeded (ENOSPC)",
      "user.max_user_namespaces=",
    ],
    [
      "bwrap: No permissions to create a new namespace, likely because the kernel does not allow non-privileged user namespaces.",
      "kernel.unprivileged_userns_clone=1",
    ],
  ])("%s", async ([printed, remedy]) => {
    const { stderr } = await withStandIns({ bwrap: failing(printed) }, {}).run();
    expect(stderr).toContain(printed);
    expect(stderr).toContain(remedy);
    expect(stderr).not.toContain("Install bubblewrap");
  });

  test.for([
    [
      "docker: permission denied while trying to connect to the docker API at unix:///var/run/docker.sock\n\nRun 'docker run --help' for more information",
      "usermod -aG docker",
    ],
    [
      "Error: potentially insufficient UIDs or GIDs available in user namespace (requested 0:42 for /etc/gshadow)",
      "podman system migrate",
    ],
  ])("%s", async ([printed, remedy]) => {
    const scripts = { [printed.startsWith("docker") ? "docker" : "podman"]: failing(printed) };
    const { code, stderr } = await withStandIns(scripts, { isolation: "required", sandbox: { image: "x" } }).run();
    expect(code).toBe(2);
    expect(stderr).toContain(remedy);
  });

  test.for([
    ["name=rootless", "--user 0:0 --interactive"],
    ["name=userns", "--userns host"],
  ])("Docker with %s is given the ids under which it can write to this user's files", async ([mode, flags]) => {
    const docker = `[ "$1" = info ] && echo '["name=seccomp,profile=builtin","${mode}"]' && exit
      echo "$@" | sed 's/--rm //' >> "$(dirname "$0")/calls"; exit 1`;
    const { run, path } = withStandIns({ docker }, { sandbox: { image: "x" } });
    await run({ DONEWHEN_SANDBOX: "container" });
    expect(readFileSync(path("../tools/calls"), "utf8")).toContain(flags);
  });
});
