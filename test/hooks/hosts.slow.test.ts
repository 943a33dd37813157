import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { hookCommand } from "../../src/front/hooks/command.ts";
import { hostNamed } from "../../src/front/hooks/hosts.ts";
import { hooked } from "./hooked.ts";

const reason = "not done\n- Is the problem over?";
const nested = (command, timeout) => [{ type: "command", command, timeout }];

const PROTOCOLS = {
  "claude-code": {
    settings: (command) => ({ hooks: { Stop: [{ hooks: nested(command, 120) }] } }),
    event: { session_id: "A", last_assistant_message: "Finished." },
    back: { decision: "block", reason },
  },
  codex: {
    settings: (command) => ({ hooks: { Stop: [{ hooks: nested(command, 120) }] } }),
    event: { session_id: "A", last_assistant_message: null, transcript_path: null },
    back: { decision: "block", reason },
  },
  copilot: {
    settings: (command) => ({ hooks: { agentStop: [{ type: "command", command, timeoutSec: 120 }] } }),
    event: { sessionId: "A", timestamp: 1, stopReason: "end_turn" },
    back: { decision: "block", reason },
  },
  cursor: {
    settings: (command) => ({ version: 1, hooks: { stop: [{ command, timeout: 120, loop_limit: 8 }] } }),
    event: { conversation_id: "A", status: "completed" },
    back: { followup_message: reason },
  },
  gemini: {
    settings: (command) => ({
      hooks: { AfterAgent: [{ hooks: [{ name: "donewhen", type: "command", command, timeout: 120_000 }] }] },
    }),
    event: { session_id: "A", prompt_response: "Finished." },
    back: { decision: "deny", reason },
  },
  openhands: {
    settings: (command) => ({ stop: [{ matcher: "*", hooks: nested(command, 120) }] }),
    event: { session_id: "A" },
    back: { decision: "deny", reason },
  },
};

/** Runs a hook as a host does: in a shell, from any folder, with next to no environment. */
function fire(command, event) {
  const input = typeof event === "string" ? event : JSON.stringify(event);
  const { status, stdout } = spawnSync(command, { shell: true, cwd: "/", env: {}, input, encoding: "utf8" });
  expect(status).toBe(0);
  return JSON.parse(stdout);
}

test.for(Object.entries(PROTOCOLS))("%s is installed, answered and restored", async ([host, protocol]) => {
  const { cli, settings, setStatus, standing, workspace } = await hooked(host);
  const { run, command, task } = JSON.parse((await cli(["hook", "install", host, "c.json", "--json"])).stdout);
  expect([task, JSON.parse(settings())]).toEqual(["Put the ticket on hold.", protocol.settings(command)]);
  expect(await standing(run)).toBeUndefined();

  expect(fire(command, protocol.event)).toEqual(protocol.back);
  setStatus("hold");
  expect(fire(command, protocol.event)).toEqual({});
  expect(await standing(run)).toMatchObject({ verdict: "done", attempt: 2, isolation: "none" });

  expect((await cli(["hook", "uninstall", host])).stdout).toContain(run);
  expect(readdirSync(workspace)).toEqual(["c.json", "desk.json"]);
});

test("install says what the host needs", async () => {
  const sources = { desk: { export: "desk.json", refresh: 'test -n "$DESK_TOKEN" || true' } };
  const { cli } = await hooked("codex", { sources });
  const { stdout } = await cli(["hook", "install", "codex", "c.json"]);
  expect(stdout).toMatch(/\/hooks and trust.*DESK_TOKEN.*Put the ticket on hold/s);
});

test.for([false, true])("the ledger ends the loop when stop_hook_active is always %s", async (stop_hook_active) => {
  const { command } = await (await hooked()).install();
  const decisions = [1, 2, 3].map(() => fire(command, { session_id: "A", stop_hook_active }).decision);
  expect(decisions).toEqual(["block", "block", undefined]);
});

test("Cursor's input may start with a byte order mark and never close", async () => {
  const { sealed, start } = await hooked("cursor");
  const { child, ended } = start(["hook", "stop", "cursor", "--run", await sealed()]);
  child.stdin.write(`\ufeff${JSON.stringify(PROTOCOLS.cursor.event)}\r\n`);
  expect(JSON.parse((await ended).stdout)).toEqual(PROTOCOLS.cursor.back);
});

test.for(["aborted", "error"])("a Cursor turn that ended as %s is no claim", async (status) => {
  const { install, standing } = await hooked("cursor");
  const { run, command } = await install();
  expect([fire(command, { conversation_id: "A", status }), await standing(run)]).toEqual([{}, undefined]);
});

test("a Cursor turn that reaches Claude Code's hook is read and answered as Cursor's", async () => {
  const { command } = await (await hooked()).install();
  expect(fire(command, { conversation_id: "A", status: "aborted" })).toEqual({});
  expect(fire(command, PROTOCOLS.cursor.event)).toEqual(PROTOCOLS.cursor.back);
});

test("on Windows, a host that runs hooks in PowerShell gets a command that PowerShell calls", () => {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  const command = hookCommand(hostNamed("gemini"), "run-0", "C:\\it's $x");
  platform.mockRestore();
  expect(command).toMatch(/^& '.*' hook stop gemini --run run-0 --home 'C:\\it''s \$x'$/);
});

test("input that is not JSON is judged, and takes no run", async () => {
  const { command } = await (await hooked()).install();
  expect([fire(command, "oops").decision, fire(command, { session_id: "B" }).decision]).toEqual(["block", "block"]);
});

test.for([
  ["an unknown run", ["codex", "--run", "run-0"], "There is no run"],
  ["no run", ["codex", "--run"], "--run"],
  ["a misspelt host", ["codx", "--run", "run-0", "--new-flag"], 'Did you mean "codex"'],
  ["a home that cannot be used", ["codex", "--run", "run-0", "--home", "c.json"], "Cannot keep state"],
])("%s lets the agent stop, and says why", async ([, args, why]) => {
  const { child, ended } = (await hooked()).start(["hook", "stop", ...args]);
  child.stdin.on("error", () => {}).end("{}");
  expect(await ended).toEqual({ code: 0, stdout: "{}\n", stderr: expect.stringContaining(why) });
});

test("the hook lets the agent stop once Node has moved", async () => {
  const { command } = await (await hooked()).install();
  expect(fire(command.replace(process.execPath, "/moved/node"), "")).toEqual({});
});

test("the home's path stays text in the command", async () => {
  const { path, workspace } = await hooked();
  const name = "it's $HOME `id` & more";
  const command = hookCommand(hostNamed("gemini"), "run-0", path(name));
  fire(command, {});
  expect(command).not.toContain("$HOME");
  expect(readdirSync(join(workspace, name))).toContain("ledger.sqlite");
});
