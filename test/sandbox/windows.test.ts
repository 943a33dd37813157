import { chmodSync } from "node:fs";
import { createRequire } from "node:module";
import { afterEach, describe, expect, test, vi } from "vitest";

const { platform } = process;
const pretend = (value) => Object.defineProperty(process, "platform", { value });

// cross-spawn looks at the platform as it loads.
pretend("win32");
createRequire(import.meta.url)("cross-spawn");
pretend(platform);
const { launchAgent } = await import("../../src/run/agent/launch.ts");
const { UNSANDBOXED } = await import("../../src/sandbox/index.ts");
const { project } = await import("../support/project.ts");

describe.skipIf(platform === "win32")("an agent on Windows, with a shell script in the place of cmd.exe", () => {
  afterEach(() => {
    pretend(platform);
    vi.unstubAllEnvs();
  });

  async function launch(command) {
    const { workspace, path } = project({
      "cmd.exe":
        '#!/bin/sh\nfor line; do :; done\ncase "$line" in *absent*) exit 1;; esac\necho "cmd $line $Path$PATH"\n',
      "bin/agent.CMD": "@echo off\r\n",
    });
    chmodSync(path("cmd.exe"), 0o755);
    vi.stubEnv("comspec", path("cmd.exe"));
    vi.stubEnv("PATHEXT", ".EXE;.CMD");
    const confinement = { sandbox: UNSANDBOXED, workspace, mounts: [], env: { Path: `;${path("bin")}` } };
    const run = { id: "run", task: "", attempt: 1, attempts: 1, feedback: "" };
    pretend("win32");
    return launchAgent(run, { command, output() {}, warn() {} }, confinement, async () => ({}));
  }

  test("a launcher on Path is started through cmd.exe, with its arguments quoted", async () => {
    const { status, message } = await launch(["agent", "a&b"]);
    expect(status).toBe("done");
    // One variable is left, which has the shim and then what Path had.
    expect(message).toMatch(/^cmd .*bin\/agent\.CMD" "a&b"" [^;]*donewhen-agent-[^;]*;[^;]*\/bin$/);
  });

  test("a program that is not on Path is not taken for a crash", async () => {
    await expect(launch(["absent"])).rejects.toMatchObject({ code: "agent_not_found" });
  });
});
