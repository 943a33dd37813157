import { DonewhenError, suggest } from "../../core/errors.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** What a host says when its agent wants to stop. */
export interface StopEvent {
  readonly conversation?: string;
  /** The agent's final words. */
  readonly words?: string;
  /** True if `words` starts with everything that the agent said at its earlier stops. */
  readonly repeatsWords?: boolean;
  readonly transcript?: string;
  /** The user or a fault ended the turn, so the agent claims nothing. */
  readonly interrupted?: boolean;
  /** Where the conversation is working now. */
  readonly folder?: string;
  /** Work that goes on after the stop. A subagent is `ending` and then wakes the agent; a server may be `lasting`. */
  readonly background?: "ending" | "lasting";
}

/** When a host calls a hook: at the start of a conversation, or when its agent wants to stop. */
export type Moment = "start" | "stop";

interface Registration {
  readonly command: string;
  readonly timeoutSeconds: number;
  /** How many stops in a row the hook may block. Null leaves that to the hook. */
  readonly maxBlockedStops?: number | null;
}

/** The adapter for one coding agent that can run a stop hook. Every host lets its agent stop on the reply `{}`. */
export interface Host {
  readonly name: string;
  readonly title: string;
  /** Relative to the workspace. */
  readonly settingsFile: string;
  /** The settings that teams do not commit, where the host has such. */
  readonly privateSettingsFile?: string;
  /** Top-level settings without which the host reads no hooks. */
  readonly required?: JsonObject;
  /** On Windows. */
  readonly usesPowerShell?: boolean;
  /** Whether it shows the user a reply's `systemMessage`. */
  readonly showsMessages?: boolean;
  /** When it keeps the user's variables from hooks. */
  readonly variablesCaveat?: string;
  /** Where the list of hooks for that moment is, or belongs, in these settings. */
  listPath(moment: Moment, settings: JsonObject): readonly string[];
  entry(registration: Registration): JsonObject;
  read(payload: JsonObject): StopEvent;
  keepWorking(reason: string): JsonObject;
  /** What the user must do or know for the hook to work. */
  needs(settings: JsonObject, attempts: number): readonly string[];
}

const CLAUDE_CODE_MAX_BLOCKS = 8;
const HOOKS_ARE_OFF = "Remove disableAllHooks from the settings: it turns this hook off.";

const claudeCode: Host = {
  name: "claude-code",
  title: "Claude Code",
  settingsFile: ".claude/settings.json",
  privateSettingsFile: ".claude/settings.local.json",
  showsMessages: true,
  listPath: listedAs({ start: "SessionStart", stop: "Stop" }),
  entry: ({ command, timeoutSeconds }) => ({ hooks: [{ type: "command", command, timeout: timeoutSeconds }] }),
  read: (payload) => ({ ...commonFields(payload), background: backgroundIn(payload) }),
  keepWorking: (reason) => ({ decision: "block", reason }),
  needs(settings, attempts) {
    const needs = ["Start a new Claude Code session in the workspace, and trust the folder if it asks."];
    if (settings.disableAllHooks === true) needs.push(HOOKS_ARE_OFF);
    if (attempts > CLAUDE_CODE_MAX_BLOCKS + 1)
      needs.push(`Claude Code goes back to work at most ${CLAUDE_CODE_MAX_BLOCKS} times in a row.`);
    return needs;
  },
};

const codex: Host = {
  name: "codex",
  title: "Codex",
  settingsFile: ".codex/hooks.json",
  showsMessages: true,
  listPath: listedAs({ start: "SessionStart", stop: "Stop" }),
  entry: ({ command, timeoutSeconds }) => ({ hooks: [{ type: "command", command, timeout: timeoutSeconds }] }),
  read: commonFields,
  // Codex rejects a reply that has any other key.
  keepWorking: (reason) => ({ decision: "block", reason }),
  needs: () => [
    "Start Codex in the workspace, trust the project, then open /hooks and trust this hook. Until then Codex skips it.",
  ],
};

const copilot: Host = {
  name: "copilot",
  title: "Copilot CLI",
  settingsFile: ".github/copilot/settings.local.json",
  privateSettingsFile: ".github/copilot/settings.local.json",
  usesPowerShell: true,
  listPath: listedAs({ start: "sessionStart", stop: "agentStop" }),
  entry: ({ command, timeoutSeconds }) => ({ type: "command", command, timeoutSec: timeoutSeconds }),
  // Under Claude Code's names for events, it uses Claude Code's names for fields too.
  read: (payload) => ({ conversation: textIn(payload.sessionId ?? payload.session_id), folder: textIn(payload.cwd) }),
  keepWorking: (reason) => ({ decision: "block", reason }),
  needs: (settings) => [
    "Start Copilot CLI in the workspace, which must be the top of its repository, and trust the folder.",
    ...(settings.disableAllHooks === true ? [HOOKS_ARE_OFF] : []),
  ],
};

const cursor: Host = {
  name: "cursor",
  title: "Cursor",
  settingsFile: ".cursor/hooks.json",
  required: { version: 1 },
  listPath: listedAs({ start: "sessionStart", stop: "stop" }),
  entry: ({ command, timeoutSeconds, maxBlockedStops }) => ({
    command,
    timeout: timeoutSeconds,
    loop_limit: maxBlockedStops,
  }),
  read: (payload) => ({
    ...commonFields(payload),
    conversation: textIn(payload.conversation_id ?? payload.session_id),
    folder: textIn([payload.workspace_roots].flat()[0]),
    interrupted: payload.status === "aborted" || payload.status === "error",
  }),
  keepWorking: (reason) => ({ followup_message: reason }),
  needs: () => [
    "Open the workspace in Cursor, trust it, and start a new chat.",
    "Cursor's command line is reported to skip stop hooks with -p. For that, use donewhen run.",
  ],
};

const gemini: Host = {
  name: "gemini",
  title: "Gemini CLI",
  settingsFile: ".gemini/settings.json",
  usesPowerShell: true,
  showsMessages: true,
  variablesCaveat: "With GITHUB_SHA set, as in GitHub Actions, Gemini CLI keeps most variables from hooks.",
  listPath: listedAs({ start: "SessionStart", stop: "AfterAgent" }),
  entry: ({ command, timeoutSeconds }) => ({
    hooks: [{ name: "donewhen", type: "command", command, timeout: timeoutSeconds * 1000 }],
  }),
  read: (payload) => ({ ...commonFields(payload), words: textIn(payload.prompt_response), repeatsWords: true }),
  keepWorking: (reason) => ({ decision: "deny", reason }),
  needs({ hooksConfig }) {
    const needs = ["Start Gemini CLI in the workspace, and trust the folder: it skips the hooks of any other."];
    const isOff = isObject(hooksConfig) && hooksConfig.enabled === false;
    return isOff ? [...needs, "Remove hooksConfig.enabled from the settings: it turns this hook off."] : needs;
  },
};

const openhands: Host = {
  name: "openhands",
  title: "OpenHands",
  settingsFile: ".openhands/hooks.json",
  // OpenHands also reads Claude Code's layout. It then ignores all outside `hooks`, and refuses `stop` beside `Stop`.
  listPath(moment, settings) {
    const isWrapped = "hooks" in settings;
    const events = isWrapped ? settings.hooks : settings;
    const [borrowed, own] =
      moment === "start" ? (["SessionStart", "session_start"] as const) : (["Stop", "stop"] as const);
    const event = isObject(events) && borrowed in events ? borrowed : own;
    return isWrapped ? ["hooks", event] : [event];
  },
  entry: ({ command, timeoutSeconds }) => ({
    matcher: "*",
    hooks: [{ type: "command", command, timeout: timeoutSeconds }],
  }),
  read: (payload) => ({ conversation: textIn(payload.session_id), folder: textIn(payload.working_dir) }),
  keepWorking: (reason) => ({ decision: "deny", reason }),
  needs: () => [
    "Start a new OpenHands conversation in the workspace, on this machine: a container has neither donewhen nor its home.",
    "With this file in place, OpenHands may no longer read ~/.openhands/hooks.json.",
  ],
};

const HOSTS = [claudeCode, codex, copilot, cursor, gemini, openhands];

export function hostNamed(name: string): Host {
  const host = HOSTS.find((candidate) => candidate.name === name);
  if (host !== undefined) return host;
  const names = HOSTS.map((candidate) => candidate.name);
  throw new DonewhenError("usage", `"${name}" is not a host.${suggest(name, names)}`);
}

/** Cursor and Copilot CLI also run the hooks in Claude Code's settings, with events of their own. */
export function senderOf(payload: JsonObject, installedFor: Host): Host {
  if (installedFor !== claudeCode) return installedFor;
  if ("conversation_id" in payload) return cursor;
  return "timestamp" in payload && !("last_assistant_message" in payload) ? copilot : claudeCode;
}

export function settingsFilesOf({ settingsFile, privateSettingsFile = settingsFile }: Host): string[] {
  return [...new Set([settingsFile, privateSettingsFile])];
}

function listedAs(events: Record<Moment, string>): Host["listPath"] {
  return (moment) => ["hooks", events[moment]];
}

function commonFields(payload: JsonObject): StopEvent {
  return {
    conversation: textIn(payload.session_id),
    words: textIn(payload.last_assistant_message),
    transcript: textIn(payload.transcript_path),
    folder: textIn(payload.cwd),
  };
}

/** Claude Code lists only the tasks that are still in flight. */
function backgroundIn({ background_tasks, session_crons }: JsonObject): StopEvent["background"] {
  const work = [background_tasks, session_crons].flat().filter(isObject);
  if (work.length === 0) return undefined;
  const ends = work.some(({ type, recurring }) => type === "subagent" || type === "workflow" || recurring === false);
  return ends ? "ending" : "lasting";
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textIn(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value : undefined;
}
