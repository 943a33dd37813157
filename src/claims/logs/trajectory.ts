import type { Fields } from "../../core/values/index.ts";

export type LogFormat =
  | "openai-chat"
  | "openai-responses"
  | "anthropic"
  | "claude-code"
  | "codex-rollout"
  | "codex-exec"
  | "gemini-cli"
  | "openhands"
  | "atif"
  | "otel-genai"
  | "openinference"
  | "langfuse"
  | "langsmith"
  | "vercel-ai"
  | "openai-agents"
  | "pydantic-ai"
  | "gemini"
  | "bedrock"
  | "inspect";

/** One run of an agent, whatever wrote the log. Times are milliseconds since 1970 UTC. */
export interface Trajectory {
  /** The log's own id, else `FILE:LINE`. */
  readonly run: string;
  readonly format: LogFormat;
  /** Where the run starts. Lines count from 1. */
  readonly file: string;
  readonly line: number;
  readonly agent?: string;
  readonly model?: string;
  readonly startedAt?: number;
  readonly endedAt?: number;
  /** The log's times name no zone, and were read as UTC. */
  readonly zoneless?: boolean;
  /** What the log says about the run besides the conversation, such as a task id or parameters. */
  readonly metadata: Fields;
  readonly turns: readonly Turn[];
  readonly ending: Ending;
  /** False for a trace that was recorded without the agent's words or its calls' arguments. */
  readonly hasContent: boolean;
  /** The parts that could not be read and may be calls. With any, `turns` may lack calls that the agent made. */
  readonly unread: readonly UnreadPart[];
  /** The tools that the agent was offered, by name, where the log lists them. */
  readonly tools: ReadonlyMap<string, ToolDefinition>;
}

export interface UnreadPart {
  readonly file: string;
  readonly line: number;
  /** Such as `a message part of the unknown type "step"`. */
  readonly what: string;
}

export interface ToolDefinition {
  readonly description?: string;
  /** The JSON Schema of its arguments as it was logged, so unchecked. */
  readonly schema?: Readonly<Record<string, unknown>>;
  /** MCP's `readOnlyHint`, `destructiveHint` and `idempotentHint`, where the log has them. */
  readonly readOnly?: boolean;
  readonly destructive?: boolean;
  readonly idempotent?: boolean;
}

/** An agent's words come before the calls of the same turn. Either may be empty. */
export interface Turn {
  readonly role: "user" | "agent";
  readonly text: string;
  readonly calls: readonly ToolCall[];
  readonly at?: number;
}

export interface ToolCall {
  readonly id?: string;
  readonly name: string;
  /** Arguments that are no object, such as a patch, are under `input`. */
  readonly arguments: Fields;
  /** As text, so a structured result is JSON. Absent where the log shows no answer. */
  readonly result?: string;
  /** The log flags an error, or the result reads as one. */
  readonly failed: boolean;
  readonly at?: number;
}

/** What the log itself records of the end. Many record nothing, which is `unstated`. */
export interface Ending {
  readonly kind: "finished" | "cut_short" | "failed" | "unstated";
  readonly reason?: string;
}

export function callsOf(trajectory: Pick<Trajectory, "turns">): ToolCall[] {
  const all: ToolCall[] = [];
  for (const { calls } of trajectory.turns) for (const call of calls) all.push(call);
  return all;
}

export function closingWords(trajectory: Pick<Trajectory, "turns">): string {
  return trajectory.turns.findLast((turn) => turn.role === "agent" && turn.text !== "")?.text ?? "";
}
