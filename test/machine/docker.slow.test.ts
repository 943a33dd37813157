import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { lacks } from "../support/programs.ts";
import { fillMachine, MACHINE_IMAGE } from "../support/sandboxes.ts";
import { copyBehaviours, imageBehaviours, jobBehaviours } from "./behaviours.ts";
import { harborTask, SERVE, SERVES_NEW_FILE, task } from "./task.ts";

const PROGRAMS = ["bash", "dash", "perl"];
const WITH_VOLUME = `FROM ${MACHINE_IMAGE}\nWORKDIR /app\nVOLUME /app\n`;

describe.skipIf(process.getuid?.() !== 0 || lacks("docker", "dockerd", "busybox", ...PROGRAMS))(
  "a machine on Docker",
  () => {
    useOwnDaemon();
    imageBehaviours();
    jobBehaviours();
    copyBehaviours();

    test("a whole run is red when idle, and done with a service, hidden files, a setup and a produced file", async () => {
      const contract = {
        machine: { image: undefined, dockerfile: "Dockerfile" },
        hidden: "secret",
        setup: "touch set-up /tmp/set-up",
        attempts: 2,
        done: [
          { command: 'cat set-up /tmp/set-up && cmp "$DONEWHEN_HIDDEN/want" www/got && date > out', produces: "out" },
          { url: "http://127.0.0.1:8080/got", expect: { body: { contains: "needle" } } },
        ],
      };
      const { run } = task(contract, { Dockerfile: WITH_VOLUME, "secret/want": "needle" });
      const work = "mkdir www; printf needle > www/got; httpd -p 8080 -h www";
      const result = await run(`[ -z "$DONEWHEN_FEEDBACK" ] || { ${work}; }`);
      expect(result).toMatchObject({ code: 0, verdict: "done", attempt: 2 });
      expect(execFileSync("sh", ["-c", "docker ps -aq; docker volume ls -q"], { encoding: "utf8" })).toBe("");
    }, 180_000);

    test("a task's failed tests say that its service did not see their writes", async () => {
      const { checks } = await harborTask(SERVE, SERVES_NEW_FILE).json(["run", "t", "--solution"]);
      expect(checks).toMatchObject([{ status: "fail", reason: expect.stringContaining("services did not see") }]);
    });

    test("prove finds what a task's tests miss, where the work is in a volume", async () => {
      const proof = await harborTask("echo 1 > a; echo 2 > b", "grep -q 1 /app/a", WITH_VOLUME).json([
        "prove",
        "t",
        "--repeat",
        "1",
      ]);
      expect(proof).toMatchObject({
        runs: [{ untouched: "not_done", reference: ["done"] }],
        survivors: [{ file: "b" }],
      });
    }, 180_000);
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
