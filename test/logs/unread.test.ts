import { expect, test } from "vitest";
import { callsOf } from "../../src/claims/logs/trajectory.ts";
import { lines, read } from "./logs.ts";
import { ONE_RUN } from "./one-run.ts";

const HIDDEN = { quill: { op: "update_ticket", with: { id: 41 } } };
const ASK = { role: "user", content: "Close it." };
const DONE = { role: "assistant", content: "Closed." };
const calling = (id: string, name = "close") => ({ role: "assistant", tool_calls: [{ id, function: { name } }] });
const chat = (...between: object[]) => ({ id: "r", messages: [ASK, ...between, DONE] });
const inMessage = (part: object) => chat({ role: "assistant", content: [part] });
const claude = (sessionId: string, content: unknown = "Closed.") => ({
  type: "assistant",
  sessionId,
  message: { role: "assistant", content },
});
const span = (spanId: string, operation: string, more = {}) => ({
  traceId: "t",
  spanId,
  attributes: { "gen_ai.operation.name": operation, ...more },
});
const atif = (step: object) => ({ schema_version: "ATIF-v1.7", steps: [step] });

async function unreadIn(text: string) {
  return (await read(text)).runs.map((run) => run.unread.map(({ line }) => line));
}

test.each(ONE_RUN)("all of a run in %s is read", async (_, __, log) => {
  expect(await unreadIn(log)).toEqual([[]]);
});

test.each<[string, number, ...object[]]>([
  ["a part", 1, inMessage({ type: "quill_step", ...HIDDEN })],
  ["a part with no type", 1, inMessage(HIDDEN)],
  ["a part beside words", 1, inMessage({ text: "One moment.", ...HIDDEN })],
  ["a part named like a harmless one", 1, inMessage({ type: "file_write", path: "a.txt" })],
  ["a part named half like one", 1, inMessage({ type: "document_sign", document: 41, signer: "desk" })],
  ["a part as Python prints it", 1, chat({ role: "assistant", content: ["ToolUseBlock(id='c', name='close')"] })],
  ["a message as Python prints it", 1, { messages: [ASK, "ChatCompletionMessage(content=None)", DONE] }],
  ["a line with a vague name", 2, ASK, { type: "agent_event", ...HIDDEN }, DONE],
  ["a line with a list", 2, ASK, { type: "quill_step", results: [HIDDEN] }, DONE],
  ["a part that holds code", 1, inMessage({ type: "quill", source: "close(41)" })],
  ["a message's field", 1, chat({ ...DONE, tool_uses: [HIDDEN] })],
  ["a message's role", 1, chat({ role: "action", content: "close 41" })],
  ["a wrapper's field", 1, { ...chat(), tool_calls: [HIDDEN] }],
  ["a call with no name", 1, chat({ role: "assistant", tool_calls: [{ id: "c" }] })],
  ["a call's arguments", 1, chat({ role: "assistant", tool_calls: [{ name: "close", ...HIDDEN }] })],
  ["a part's arguments", 1, inMessage({ type: "tool_use", name: "close", ...HIDDEN })],
  ["a request", 1, { request: HIDDEN, response: { choices: [{ message: DONE }] } }],
  ["a result with no call", 1, chat({ role: "tool", tool_call_id: "c", content: "ok" })],
  ["an item of a response", 1, { input: [ASK], object: "response", output: [{ type: "quill_step", ...HIDDEN }] }],
  ["a response's missing start", 1, { input: [ASK], object: "response", previous_response_id: "a", output: [DONE] }],
  ["a line among messages", 2, ASK, { type: "quill_step", ...HIDDEN }, DONE],
  ["a line before them", 1, { type: "quill_step", ...HIDDEN }, ASK, DONE],
  ["a line of Claude Code", 2, claude("s"), { type: "quill_step", sessionId: "s", ...HIDDEN }],
  ["a subagent of Claude Code", 1, claude("s", [{ type: "tool_use", id: "c", name: "Task" }])],
  ["an item of Codex", 2, { type: "turn.started" }, { type: "item.completed", item: { type: "quill", ...HIDDEN } }],
  [
    "an event of Codex",
    2,
    { type: "response_item", payload: { type: "message", ...DONE } },
    { type: "event_msg", payload: { type: "quill", ...HIDDEN } },
  ],
  ["an event of OpenHands", 1, { kind: "QuillEvent", ...HIDDEN }],
  ["a message of Gemini CLI", 1, { projectHash: "p", messages: [{ type: "gemini", content: "Closed." }, HIDDEN] }],
  ["a step of ATIF", 1, atif({ source: "quill", ...HIDDEN })],
  [
    "a subagent of ATIF",
    1,
    atif({
      source: "agent",
      tool_calls: [{ function_name: "delegate" }],
      observation: { results: [{ subagent_trajectory_ref: [{ trajectory_path: "other.json" }] }] },
    }),
  ],
  ["an event of Inspect", 1, { ...chat(), epoch: 1, target: "", events: [{ event: "quill", ...HIDDEN }] }],
  ["a span", 2, span("a", "chat"), span("b", "quill")],
  ["a missing span", 1, span("a", "chat", { "gen_ai.input.messages": [ASK, calling("c")] })],
  ["a span of the Agents SDK", 1, { object: "trace.span", trace_id: "t", span_data: { type: "quill" } }],
  ["a run of LangSmith", 1, { id: "a", run_type: "quill" }],
  ["an observation of Langfuse", 1, { trace: {}, observations: [{ type: "QUILL" }] }],
])("%s that may hide a call is noted with its line", async (_, line, ...records) => {
  expect(await unreadIn(lines(...records))).toEqual([[line]]);
});

test.each([
  { type: "reasoning", summary: [{ text: "Hm." }] },
  { type: "redacted_thinking", data: "abc" },
  { type: "image_url", image_url: { url: "data:" } },
  { type: "source-url", url: "https://example.com", title: "A page" },
  { type: "data-weather", data: { city: "Oslo" } },
  { type: "token_usage", counts: { input: 1 } },
  { reasoningContent: { reasoningText: { text: "Hm." } } },
  { inlineData: { mimeType: "image/png", data: "abc" } },
  { text: "Hm.", thought: true, thoughtSignature: "abc" },
])("%j hides no call", async (part) => {
  expect(await unreadIn(lines(inMessage(part)))).toEqual([[]]);
});

test("a damaged line counts against the run that it names, or else against those around it", async () => {
  const damaged = (text: string) => `${lines(claude("a"), claude("b"))}${text}\n${lines(claude("c"), claude("d"))}`;
  expect(await unreadIn(damaged('{"sessionId":"d","message":{"con'))).toEqual([[], [], [], [3]]);
  expect(await unreadIn(damaged('{"type":"assistant","message":{"con'))).toEqual([[], [3], [3], []]);
  expect(await unreadIn(damaged("npm warn: something"))).toEqual([[], [], [], []]);
});

test("an unknown record between whole runs is reported, and counts against neither", async () => {
  const { runs, problems } = await read(lines(chat(), HIDDEN, chat()));
  expect([runs.flatMap(({ unread }) => unread), problems]).toMatchObject([[], [{ line: 2 }]]);
});

test("a call that a later request has trimmed away is kept", async () => {
  const exchange = (messages: object[], message: object) => ({
    run_id: "r",
    request: { messages },
    response: { choices: [{ message }] },
  });
  const answer = (id: string) => ({ role: "tool", tool_call_id: id, content: "ok" });
  const { runs } = await read(
    lines(
      exchange([ASK], calling("a", "first")),
      exchange([ASK, calling("a", "first"), answer("a")], calling("b", "second")),
      exchange([ASK, calling("b", "second"), answer("b")], DONE),
    ),
  );
  expect(runs.flatMap(callsOf).map(({ name, result }) => `${name} ${result}`)).toEqual(["first ok", "second ok"]);
});

test("a call with no span is kept, though another call of its tool has one", async () => {
  const reply = { role: "assistant", tool_calls: [41, 42].map((id) => ({ name: "close", args: { id } })) };
  const tool = { "gen_ai.tool.name": "close", "gen_ai.tool.call.arguments": '{"id":42}' };
  const { runs } = await read(
    lines(span("a", "chat", { "gen_ai.output.messages": [reply] }), span("b", "execute_tool", tool)),
  );
  expect(runs.flatMap(callsOf).map((call) => String(call.arguments.id))).toEqual(["41", "42"]);
});

test("Anthropic's whole replies in a list of messages stay in that run", async () => {
  const reply = (content: object[]) => ({ type: "message", role: "assistant", stop_reason: null, content });
  const answer = { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: "ok" }] };
  const { runs } = await read(lines([ASK, reply([{ type: "tool_use", id: "c", name: "close" }]), answer, reply([])]));
  expect(runs.map(callsOf)).toMatchObject([[{ name: "close", result: "ok" }]]);
});

test.each([
  ["a list among the messages", [{ type: "function_call", call_id: "c", name: "close" }]],
  ["a message as JSON text", JSON.stringify(calling("c"))],
  ["parts as JSON text", { role: "assistant", content: JSON.stringify([{ type: "tool_use", name: "close" }]) }],
  [
    "LangChain's unparsed calls",
    { type: "ai", content: "", additional_kwargs: { tool_calls: calling("c").tool_calls } },
  ],
  ["a UI message of the AI SDK 4", { ...DONE, toolInvocations: [{ toolCallId: "c", toolName: "close", args: {} }] }],
])("the call in %s is read", async (_, message) => {
  const { runs } = await read(lines({ messages: [["user", "Close it."], message, DONE] }));
  expect(runs).toMatchObject([{ unread: [] }]);
  expect(runs.flatMap(callsOf)).toMatchObject([{ name: "close" }]);
});

test("a result in Python's spelling is read as JSON, and one that is cut off stays as it is", async () => {
  const cutOff = `{'note': '${"\\'".repeat(200_000)}`;
  const answers = ["{'id': 7, 'open': False}", cutOff].map((content) => ({ role: "tool", content }));
  const { runs } = await read(lines(chat(...answers.flatMap((answer) => [calling("c"), answer]))));
  expect(runs.flatMap(callsOf).map(({ result }) => result)).toEqual(['{"id": 7, "open": false}', cutOff]);
});

test("MCP's annotations are kept", async () => {
  const tools = [{ name: "peek", input_schema: { type: "object" }, annotations: { readOnlyHint: true } }];
  const { runs } = await read(lines(chat({ type: "mcp_list_tools", tools })));
  expect(runs[0].tools.get("peek")).toEqual({ schema: { type: "object" }, readOnly: true });
});
