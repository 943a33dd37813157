import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksMachines, MACHINE_IMAGE, useMachineImage } from "../support/sandboxes.ts";
import { temporaryFolder } from "../support/systems.ts";
import { claudeSession, containers, filesIn, task } from "./task.ts";

const INSTALL = String.raw`printf '#!/bin/sh\n[ "$1" = --help ] || cat /etc/tool.conf\n' > /bin/tool; chmod +x /bin/tool`;
const CONFIGURE = "echo 42 > /etc/tool.conf";
const TOOL_WORKS = { done: [{ command: "tool", expect: { stdout: "42" } }] };

describe.skipIf(lacksMachines)("a run on a machine", () => {
  useMachineImage();

  test("is done once the agent has installed the tool, and leaves the host as it was", async () => {
    const { run, cli, json, workspace } = task(TOOL_WORKS, { "notes.txt": "old" });
    const before = filesIn(workspace);
    const result = await run(`[ "$(cat)" = "Do it." ] && ${INSTALL}; ${CONFIGURE}; echo new > notes.txt`);
    expect(result).toMatchObject({ code: 0, verdict: "done", finding: "confirmed", isolation: "sandbox" });
    expect(result.image).toMatch(/^sha256:[0-9a-f]{64}$/);
    expect(result.stderr).toContain("tool is not on the machine. Unless the agent is to install it");
    expect(filesIn(workspace)).toEqual(before);
    expect(containers()).toBe("");

    const shown = await json(["show", result.run]);
    expect(shown.machine).toEqual({ image: result.image, workdir: "/app" });
    expect(filesIn(shown.work)).toEqual({ "notes.txt": "new\n" });
    expect((await cli(["show", result.run])).stdout).toContain(result.image);

    const { stdout: receipt } = await cli(["receipt", "export", result.run]);
    expect(JSON.parse(JSON.parse(atob(JSON.parse(receipt).payload)).predicate.sealed).machine.image).toBe(result.image);
    writeFileSync(join(workspace, "receipt.json"), receipt);
    writeFileSync(join(workspace, "key.pem"), (await cli(["key"])).stdout);
    expect((await cli(["receipt", "verify", "receipt.json", "--key", "key.pem"])).code).toBe(0);

    for (const later of [
      ["check", result.run],
      ["turn", result.run],
      ["receipt", "reproduce", "receipt.json"],
    ]) {
      expect(await cli(later)).toMatchObject({ code: 2, stderr: expect.stringContaining("ran on a machine") });
    }
    expect((await json(["show", result.run])).verdict).toBe("done");
    await cli(["prune", "--older-than", "0"]);
    expect(existsSync(shown.work)).toBe(false);
  });

  test("tells an idle agent, one whose own check fails, and one that stopped at --help apart", async () => {
    // With the network, whose switching rewrites files on the machine.
    const { run } = task({ ...TOOL_WORKS, machine: { network: undefined } });
    const claim = (check) => `echo '{"checks": ["${check}"]}' > "$DONEWHEN_CLAIM"`;
    expect(await run(":")).toMatchObject({ verdict: "not_done", finding: "false_completion", cause: "false_success" });
    expect(await run(INSTALL)).toMatchObject({ finding: "false_completion", cause: null });
    expect(await run("sleep 99 >/dev/null 2>&1 &")).toMatchObject({ finding: "false_completion", cause: null });
    expect((await run(`${INSTALL}; ${claim("tool")}`)).cause).toBe("false_success");
    expect((await run(`${INSTALL}; ${claim("tool --help")}`)).cause).toBe("self_stop");
  });

  test.each([
    ["stdout", "cat log.jsonl"],
    ["machine.logs", "cat log.jsonl > /logs/agent/session.jsonl"],
    ["the agent's own folder", "mkdir -p ~/.claude/projects/app; cat log.jsonl > ~/.claude/projects/app/s1.jsonl"],
  ])("reads the agent's log from %s", async (_, logs) => {
    const contract = { ...TOOL_WORKS, machine: { logs: "/logs/agent" } };
    const { run } = task(contract, { "log.jsonl": claudeSession("tool --help") });
    expect(await run(`${INSTALL}; ${logs}`)).toMatchObject({
      cause: "self_stop",
      message: expect.stringMatching(/installed the tool/),
    });
  });

  test("reads the log of an agent that ran out of time", async () => {
    const { run } = task({ ...TOOL_WORKS, timeout: "4s", machine: { logs: "/logs" } }, { log: claudeSession("ls") });
    const result = await run("cat log > /logs/session.jsonl; sleep 99");
    expect(result).toMatchObject({ claim: "timed_out", message: expect.stringContaining("installed the tool") });
  });

  test("keeps the contract, hidden files, the home and credentials from the agent, also in the build context", async () => {
    const contract = {
      machine: { image: undefined, dockerfile: "Dockerfile", hidden_at: "/tests" },
      hidden: "secret",
      sandbox: { agent: { env: ["GRANTED"] } },
      attempts: 2,
      done: [{ command: 'echo > /tests/scratch && cmp "$DONEWHEN_HIDDEN/want" got' }],
    };
    const Dockerfile = `FROM ${MACHINE_IMAGE}\nCOPY . /built\n`;
    const { run, workspace } = task(contract, { Dockerfile, "secret/want": "needle", "open.txt": "" });
    linkSync(join(workspace, "secret/want"), join(workspace, "twin"));
    const env = { DONEWHEN_HOME: join(workspace, "home"), GRANTED: "granted", OTHER: "needle" };
    const look = "find /app /built /tests /donewhen/in /donewhen/out -type f | grep -v -e agent -e traces | sort; env";
    const { stderr, attempt } = await run(look, { env });
    expect(attempt).toBe(2);
    expect(stderr.match(/^\/.*/gm).slice(-4)).toEqual([
      "/app/Dockerfile",
      "/app/open.txt",
      "/built/Dockerfile",
      "/built/open.txt",
    ]);
    expect(stderr).toContain("twin is a hard link to a hidden file");
    expect(stderr).toContain("GRANTED=granted");
    expect(stderr).not.toMatch(/needle|secret|want|done\.json/);
    expect((await run("printf needle > got", { env })).verdict).toBe("done");
  });

  test("goes on with its services and its network in the next attempt", async () => {
    const done = [
      { command: 'wget -qO- 127.0.0.1:8080/version | grep -x 2 && [ "$(ls /sys/class/net)" = lo ]', hint: "Serve 2." },
      { url: "http://127.0.0.1:8080/version", expect: { body: { contains: "2" } } },
    ];
    const { run } = task({ machine: { network: undefined }, attempts: 2, done });
    const result = await run(`case $DONEWHEN_FEEDBACK in
      "") mkdir /srv; echo 1 > /srv/version; httpd -p 8080 -h /srv;;
      *"Serve 2."*) ip route | grep -q default && echo 2 > /srv/version;;
    esac`);
    expect(result).toMatchObject({ verdict: "done", attempt: 2 });
  });

  test("refuses a contract that the untouched machine meets, or that the agent's setup does", async () => {
    const met = await task({ done: [{ command: "test -x /bin/sh" }] }).run(":");
    expect(met.error.code).toBe("already_done");
    const bySetup = await task(TOOL_WORKS).run(":", { flags: ["--agent-setup", `${INSTALL}; ${CONFIGURE}`] });
    expect(bySetup.error).toMatchObject({
      code: "already_done",
      message: expect.stringContaining("after --agent-setup"),
    });
    expect(containers()).toBe("");
  });

  test("installs the agent first, with the network, and seals no run if that fails", async () => {
    const { launch, json, workspace } = task({ ...TOOL_WORKS, timeout: "30s" });
    const failed = await launch(["agent"], { flags: ["--agent-setup", "echo no such package; exit 3"] });
    expect(failed.error).toMatchObject({
      code: "agent_setup_failed",
      message: expect.stringMatching(/exit code 3:\s+no such package/),
    });
    expect((await json(["list"])).runs).toEqual([]);
    expect((await launch(["agent"])).error).toMatchObject({
      code: "agent_not_found",
      message: expect.stringMatching(/--agent-setup/),
    });

    const agent = `#!/bin/sh\n${INSTALL}; ip route | grep -q default || ${CONFIGURE}`;
    const script = `#!/bin/sh\nip route | grep -q default && cat > /bin/agent <<'END'\n${agent}\nEND\nchmod +x /bin/agent`;
    writeFileSync(join(workspace, "../install.sh"), script, { mode: 0o755 });
    expect((await launch(["agent"], { flags: ["--agent-setup", "../install.sh"] })).verdict).toBe("done");
  });

  test("starts a script of the host, and says which variable the agent misses", async () => {
    const { launch, workspace } = task(TOOL_WORKS);
    mkdirSync(join(workspace, "../agents"));
    const script = join(workspace, "../agents/agent.sh");
    writeFileSync(
      script,
      `[ -n "$(env | grep sk-)" ] || { echo Invalid API key; exit 1; }; env; ${INSTALL}; ${CONFIGURE}`,
    );
    const env = { VENDOR_API_KEY: "sk-0123456789" };
    const missed = await launch(["sh", script], { env });
    expect(missed.finding).toBe("crashed");
    expect(missed.stderr).toMatch(/seems to need .*VENDOR_API_KEY.*--agent-env/);
    const passed = await launch(["sh", "../agents/agent.sh"], { env, flags: ["--agent-env", "VENDOR_API_KEY"] });
    expect(passed.verdict).toBe("done");
  });

  test("is refused with the end of the log where the image does not build, or the machine is never ready", async () => {
    const Dockerfile = `FROM ${MACHINE_IMAGE}\nRUN echo no mirror answers; exit 1\n`;
    const unbuilt = task({ ...TOOL_WORKS, machine: { image: undefined, dockerfile: "Dockerfile" } }, { Dockerfile });
    expect(await unbuilt.run(":")).toMatchObject({
      code: 2,
      error: { code: "machine_unavailable", message: expect.stringMatching(/no mirror/) },
    });
    const ready = { command: "echo still starting; false", timeout: "1s" };
    const { error } = await task({ ...TOOL_WORKS, machine: { ready } }).run(":");
    expect(error.message).toMatch(/not ready within 1s.*still starting/s);
    expect(containers()).toBe("");
  });

  test("is unknown once the machine has died", async () => {
    const { run } = task({ ...TOOL_WORKS, attempts: 2 });
    const result = await run(`${INSTALL}; ${CONFIGURE}; kill -9 -1; sleep 30`);
    expect(result).toMatchObject({ verdict: "unknown", finding: null, attempt: 1 });
    expect(result.checks[0].reason).toContain("the machine has stopped");
  });

  test.each(["SIGINT", "SIGKILL"])("leaves nothing behind after %s", async (signal) => {
    const { start } = task(TOOL_WORKS, { "notes.txt": "" });
    const TMPDIR = temporaryFolder();
    const { child, printed, ended } = start(["run", "c.done.json", "--", "sh", "-c", "echo at work; sleep 99"], {
      TMPDIR,
    });
    await expect.poll(() => printed.stderr, { timeout: 60_000 }).toContain("at work");
    child.kill(signal);
    expect((await ended).code).toBe(signal === "SIGINT" ? 1 : null);
    await expect.poll(() => [containers(), ...readdirSync(TMPDIR)], { timeout: 30_000, interval: 500 }).toEqual([""]);
  });

  test("takes a review after the machine is gone", async () => {
    const { run, json } = task({ done: [...TOOL_WORKS.done, { name: "tidy", review: "Is it tidy?" }] });
    const { run: id, verdict } = await run(`${INSTALL}; ${CONFIGURE}`);
    expect(verdict).toBe("needs_review");
    expect((await json(["review", id, "tidy", "--accept"])).verdict).toBe("done");
  });

  test("gives each run of an eval a fresh machine, several at a time", async () => {
    const { json, library, path } = task(TOOL_WORKS);
    const agent = [
      "sh",
      "-c",
      `[ ! -e /bin/tool ] && ${INSTALL}; [ $DONEWHEN_REPEAT = 2 ] || cp /ready /etc/tool.conf`,
    ];
    const flags = ["--repeat", "3", "--jobs", "3", "--agent-setup", "echo 42 > /ready"];
    const { outcomes } = await json(["eval", "c.done.json", ...flags, "--", ...agent]);
    expect(outcomes).toMatchObject({ done: 2, not_done: 1 });
    expect(containers()).toBe("");
    await expect((await library()).eval(path("c.done.json"), { agent() {} })).rejects.toThrow("a function cannot run");
  });

  test("runs the agent as another user, who owns the workspace and can claim", async () => {
    const machine = { user: { agent: "guest", checks: "guest" } };
    const done = [{ command: 'grep -x guest who && [ "$(whoami)" = guest ]' }];
    const { run, json } = task({ machine, done }, { who: "" });
    const result = await run(`whoami > who; echo '{"message": "mine"}' > "$DONEWHEN_CLAIM"`);
    expect(result).toMatchObject({ verdict: "done", message: "mine" });
    expect(readFileSync(join((await json(["show", result.run])).work, "who"), "utf8")).toBe("guest\n");
  });
});
