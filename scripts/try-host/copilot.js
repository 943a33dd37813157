import { events as anthropicEvents } from "./claude-code.js";

export function prepare({ url, task }) {
  const env = {
    // Offline mode turns off sign-in, telemetry and updates.
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    // This also trusts the folder, and so its hooks.
    COPILOT_ALLOW_ALL: "true",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: "none",
    COPILOT_MODEL: "claude-sonnet-4.5",
  };
  return { command: ["copilot", "--prompt", task], env };
}

export const isTurn = (path, body) => path.startsWith("/v1/messages") && body.includes('"name":"bash"');

export const events = (turn, count) => anthropicEvents(turn, count, "bash");
