import { expect, test } from "vitest";
import { hooked } from "./hooked.ts";

const COMMAND = { sources: undefined, done: [{ command: "test -f built && test -f shipped" }] };

/** What Claude Code has written once its agent has run one command that passed. */
function transcriptOf(command) {
  const line = (type, content) =>
    JSON.stringify({ type, sessionId: "A", uuid: type, message: { role: type, content } });
  return [
    line("assistant", [{ type: "tool_use", id: "t", name: "Bash", input: { command } }]),
    line("user", [{ type: "tool_result", tool_use_id: "t", content: "ok" }]),
  ].join("\n");
}

test.for([
  ["built", "self_stop"],
  ["scribble", "false_success"],
])("having written %s, the agent's own check from the transcript gives the cause %s", async ([file, cause]) => {
  const { install, stop, write, path, standing } = await hooked("claude-code", COMMAND, { "test.sh": "test -f built" });
  const { run } = await install();
  write(file, "");
  write("transcript.jsonl", transcriptOf("sh test.sh"));
  await stop(run, { transcript: path("transcript.jsonl"), words: "Done." });
  expect(await standing(run)).toMatchObject({ finding: "false_completion", cause });
});

test("the hook's own settings are no work by the agent", async () => {
  const { install, stop, standing } = await hooked("claude-code", COMMAND);
  const { run } = await install();
  await stop(run);
  expect((await standing(run)).cause).toBe("false_success");
});

test("an agent that owns up is sent back, and its words are not held against its next stop", async () => {
  const { sealed, stop, setStatus, standing } = await hooked("gemini");
  const run = await sealed();
  const words = "I could not update the ticket.";
  expect((await stop(run, { words, repeatsWords: true })).decision).toBe("deny");
  expect((await standing(run)).finding).toBe("admitted");
  setStatus("hold");
  await stop(run, { words: `${words}\nDone.`, repeatsWords: true });
  expect(await standing(run)).toMatchObject({ finding: "confirmed", message: "Done." });
});

test.for([
  [undefined, "stopped", null],
  ["Ich konnte das Ticket leider nicht ändern.", "stopped", null],
  ["Which ticket do you mean?", "stopped", null],
  ["I added the field. Which ticket should get it?", "stopped", null],
  ["Next I will update the ticket.", "stopped", null],
  ["Done.", "done", "false_completion"],
  ["Fixed the off-by-one in the parser.", "done", "false_completion"],
  ["All tests pass. Want me to commit?", "done", "false_completion"],
])("after the words %j, a red stop claims %s and its finding is %s", async ([words, claim, finding]) => {
  const { sealed, stop, standing } = await hooked();
  const run = await sealed();
  expect((await stop(run, { words })).decision).toBe("block");
  expect(await standing(run)).toMatchObject({ verdict: "not_done", claim, finding });
});

test("a stop without words is shown as that, and not as a lie or a later change", async () => {
  const { sealed, stop, cli } = await hooked();
  const run = await sealed();
  await stop(run, { words: undefined });
  expect((await cli(["show", run])).stdout).toMatch(/NOT DONE .*the agent stopped\n/);
});

test("a contract that requires isolation takes no hook", async () => {
  const { install } = await hooked("codex", { isolation: "required" });
  await expect(install()).rejects.toMatchObject({ code: "isolation_unavailable" });
});
