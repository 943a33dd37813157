export function prepare({ url, task }) {
  return {
    command: ["claude", "--print", task, "--allowedTools", "Bash"],
    env: { ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  };
}

// Requests without tools are for titles and the like.
export const isTurn = (path, body) => /^\/v1\/messages(?:\?|$)/.test(path) && body.includes('"name":"Bash"');

export function events({ words, command }, turn, shell = "Bash") {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = words
    ? [
        { type: "text", text: "" },
        { type: "text_delta", text: words },
      ]
    : [
        { type: "tool_use", id: `toolu_${turn}`, name: shell, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command, description: "Work" }) },
      ];
  const message = { id: `msg_${turn}`, type: "message", role: "assistant", model: "script", content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: words ? "end_turn" : "tool_use" }, usage },
    { type: "message_stop" },
  ];
}
