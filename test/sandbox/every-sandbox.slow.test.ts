import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { openSandbox } from "../../src/sandbox/choose.ts";
import { trustedTools } from "../../src/sandbox/host-tools.ts";
import { supervise } from "../../src/sandbox/supervise.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap, lacksPodman, longSleep, useTestImage } from "../support/sandboxes.ts";

const SUBJECTS = [
  { kind: "bubblewrap", skip: lacksBubblewrap, confines: true },
  { kind: "container", skip: lacksPodman, confines: true },
  { kind: "none", skip: false, confines: false },
];

for (const { kind, skip, confines } of SUBJECTS) {
  describe.skipIf(skip)(kind, () => {
    const image = kind === "container" ? useTestImage() : undefined;
    const tools = trustedTools();

    function place(files = {}) {
      const root = realpathSync(project({ "work/a": "original", "copy/a": "copied", ...files }).workspace);
      const run = async (script, { mounts = [], input = undefined, timeout = undefined, ...job } = {}) => {
        const found = await openSandbox(kind, { tools, image });
        if ("lack" in found) throw new Error(found.lack);
        const cwd = `${root}/work`;
        const printed = { stdout: "", stderr: "" };
        const ended = await supervise(
          found.sandbox,
          {
            command: ["sh", "-c", script],
            cwd,
            env: {},
            tools,
            view: "system",
            network: false,
            mounts: [{ path: cwd, access: "write" }, ...mounts],
            ...job,
          },
          {
            input,
            timeout,
            stdout: (chunk) => (printed.stdout += chunk),
            stderr: (chunk) => (printed.stderr += chunk),
          },
        );
        return { ...ended, ...printed };
      };
      return { root, run };
    }

    test("a job gets its input and its variables alone, and gives its output and exit code", async () => {
      const env = { SAID: "a b\n$(c)" };
      const ended = await place().run('cat; echo "$SAID|$VITEST"; echo oops >&2; exit 7', { input: "in ", env });
      expect(ended).toMatchObject({
        how: "exited",
        code: 7,
        stdout: "in a b\n$(c)|\n",
        stderr: expect.stringContaining("oops\n"),
      });
    });

    test("a job works on the copy, and finds a folder through its variable", async () => {
      const { root, run } = place({ "odd, name/b": " extra" });
      const mounts = [
        { path: `${root}/work`, access: "write", from: `${root}/copy` },
        { path: "/donewhen/extra", access: "read", from: `${root}/odd, name`, variable: "EXTRA" },
      ];
      expect((await run('cat a "$EXTRA/b"; echo new > a', { mounts })).stdout).toBe("copied extra");
      expect(["work", "copy"].map((name) => readFileSync(`${root}/${name}/a`, "utf8"))).toEqual(["original", "new\n"]);
    });

    test("a program that is missing is told from one that exits 127", async () => {
      const { run } = place();
      expect((await run("", { command: ["./a"] })).how).toBe("not_found");
      expect(await run("no-such-program")).toMatchObject({ how: "exited", code: 127 });
    });

    test.runIf(process.platform === "linux")("nothing outlives a job, detached or deaf to SIGTERM", async () => {
      const { run } = place();
      const { command, isRunning } = longSleep();
      const detach = `setsid sh -c "trap '' TERM; echo > up; ${command}" & until [ -e up ]; do sleep 0.05; done`;
      expect((await run(detach)).code).toBe(0);
      expect(isRunning()).toBe(false);
      expect((await run(`trap '' TERM; ${command}`, { timeout: 300 })).how).toBe("timed_out");
      expect(isRunning()).toBe(false);
    });

    test.runIf(confines)("what is hidden or read-only stays so, and cannot be moved aside", async () => {
      const { root, run } = place({ "work/up/secret/key": "SECRET", "work/note": "SECRET", "work/tool": "kept" });
      const mounts = [
        { path: `${root}/work/up/secret`, access: "hidden" },
        { path: `${root}/work/note`, access: "hidden" },
        { path: `${root}/work/tool`, access: "read" },
      ];
      const script =
        "umount up/secret note tool; cat up/secret/key note; echo x > tool; rm tool; mv up aside; echo x > up/secret/key; cat a";
      expect((await run(script, { mounts })).stdout).toBe("original");
      expect(readFileSync(`${root}/work/tool`, "utf8")).toBe("kept");
      expect(readFileSync(`${root}/work/up/secret/key`, "utf8")).toBe("SECRET");
      expect(existsSync(`${root}/work/aside`)).toBe(false);
    });

    test.runIf(confines)("writes to an overlay never reach the host", async () => {
      const { root, run } = place({ "odd:, cache/b": "cached" });
      const mount = { path: "/donewhen/cache", access: "overlay", from: `${root}/odd:, cache` };
      const { sandbox } = await openSandbox(kind, { tools, image });
      const { stdout } = await run("cd /donewhen/cache; echo ' more' >> b; cat b", { mounts: [mount] });
      expect(stdout).toBe(sandbox.runInOverlay?.(mount, ":") ? "cached more\n" : "cached");
      expect(readFileSync(`${mount.from}/b`, "utf8")).toBe("cached");
    });

    test.runIf(confines)("the rest of the machine is out of sight", async () => {
      const { root, run } = place();
      expect((await run(`cat ${root}/copy/a; ls /proc/${process.pid}/environ`)).stdout).toBe("");
    });

    test.runIf(confines)("a sandbox that cannot start is not a job that failed", async () => {
      const { root, run } = place();
      const ended = await run("exit 0", { mounts: [{ path: "/gone", access: "read", from: `${root}/gone` }] });
      expect(ended).toMatchObject({ how: "not_started", reason: expect.stringContaining("gone") });
    });

    test.runIf(confines)("the host's network is there only when asked for", async () => {
      const server = createServer().listen(0, "127.0.0.1");
      onTestFinished(() => server.close());
      await once(server, "listening");
      const listening = `0100007F:${server.address().port.toString(16).toUpperCase().padStart(4, "0")}`;
      const { run } = place();
      expect((await run("cat /proc/net/tcp")).stdout).not.toContain(listening);
      expect((await run("cat /proc/net/tcp", { network: true })).stdout).toContain(listening);
    });

    test.runIf(kind === "container")(
      "a contract's commands, and with no bubblewrap its agent, run in its image",
      async () => {
        const done = [
          { command: 'cat /in-the-image answer "$DONEWHEN_HIDDEN/h"', expect: { stdout: "yes\n42\nSECRET" } },
        ];
        const contract = { donewhen: 1, hidden: "hidden", sandbox: { image }, done };
        const { cli } = project({ "c.json": contract, "hidden/h": "SECRET" });
        const agent = "cat /in-the-image hidden/h c.json; echo 42 > answer";
        const { stdout, stderr } = await cli(["run", "c.json", "--json", "--", "sh", "-c", agent], {
          DONEWHEN_SANDBOX: kind,
        });
        expect(JSON.parse(stdout)).toMatchObject({ verdict: "done", isolation: "sandbox", message: "yes" });
        expect(stderr).not.toContain("SECRET");
      },
    );
  });
}
