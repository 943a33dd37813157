import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, vi } from "vitest";
import { lacks } from "../support/programs.ts";
import { fillMachine, MACHINE_IMAGE } from "../support/sandboxes.ts";
import { copyBehaviours, imageBehaviours, jobBehaviours } from "./behaviours.ts";

const PROGRAMS = ["bash", "dash", "perl"];

describe.skipIf(process.getuid?.() !== 0 || lacks("docker", "dockerd", "busybox", ...PROGRAMS))(
  "a machine on Docker",
  () => {
    useOwnDaemon();
    imageBehaviours();
    jobBehaviours();
    copyBehaviours();
  },
);

/** A daemon with the test image, in namespaces of its own, so that its bridge, mounts and processes go with it. */
function useOwnDaemon() {
  let folder = "";
  let daemon: ChildProcess;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "donewhen-docker-"));
    const host = `unix://${folder}/socket`;
    const settings = { hosts: [host], "data-root": join(folder, "data"), iptables: false };
    writeFileSync(join(folder, "daemon.json"), JSON.stringify(settings));
    const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const script = 'mount -t tmpfs tmpfs /run && dockerd --config-file "$0"';
    daemon = spawn("unshare", [...namespaces, "sh", "-c", script, join(folder, "daemon.json")], { stdio: "ignore" });
    vi.stubEnv("DOCKER_HOST", host);
    vi.stubEnv("DOCKER_CONFIG", folder);
    vi.stubEnv("DONEWHEN_ENGINE", "docker");
    await vi.waitFor(() => execFileSync("docker", ["ps"], { stdio: "pipe" }), { timeout: 60_000, interval: 500 });
    fillMachine(join(folder, "root"), PROGRAMS);
    execFileSync("tar", ["-C", join(folder, "root"), "-cf", join(folder, "root.tar"), "."]);
    execFileSync("docker", ["import", join(folder, "root.tar"), MACHINE_IMAGE]);
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    if (daemon.kill("SIGKILL")) await once(daemon, "exit");
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  });
}
