import { asRaw } from "../input/raw-json.ts";
import { agentsTraces } from "./agents-traces.ts";
import { atif } from "./atif.ts";
import { looseMessages, wrappedChat } from "./chat.ts";
import { claudeCode } from "./claude-code.ts";
import { codexExec } from "./codex-exec.ts";
import { codexRollout } from "./codex-rollout.ts";
import { exchanges } from "./exchanges.ts";
import { geminiCli } from "./gemini-cli.ts";
import { inspect } from "./inspect.ts";
import { langfuse } from "./langfuse.ts";
import { langGraphUpdates } from "./langgraph.ts";
import { langsmith } from "./langsmith.ts";
import { openHands } from "./openhands.ts";
import { otel } from "./otel.ts";
import { type LogEntry, type LogParser, type Membership, NEXT } from "./parser.ts";

/** Each record goes to the first format that recognises it, so those with the surest signs come first. */
const FORMATS: readonly LogParser[] = [
  claudeCode,
  codexRollout,
  codexExec,
  geminiCli,
  openHands,
  atif,
  inspect,
  agentsTraces,
  langsmith,
  langfuse,
  otel,
  exchanges,
  wrappedChat,
  looseMessages,
  langGraphUpdates,
];

/** Fields under which exports and APIs wrap a list of records. */
const ENVELOPES = [
  "runs",
  "events",
  "data",
  "traces",
  "spans",
  "results",
  "conversations",
  "trajectories",
  "records",
  "items",
  "resourceSpans",
  "scopeSpans",
  "resource_spans",
  "scope_spans",
  "batches",
  "simulations",
  "samples",
];

/** `isOpen` says whether the records just before this one are a run of a format, which may go on. */
export function recognised(
  entry: LogEntry,
  isOpen: (format: LogParser) => boolean,
): { format: LogParser; membership: Membership } | undefined {
  // Programs add Anthropic's whole reply to their list of messages, since it is a message too.
  if (entry.record.role === "assistant" && entry.record.type === "message" && isOpen(looseMessages))
    return { format: looseMessages, membership: NEXT };
  for (const format of FORMATS) {
    const membership = format.recognise(entry);
    if (membership !== undefined) return { format, membership };
  }
  return undefined;
}

/** The records inside a list or an envelope. */
export function itemsOf(value: unknown): readonly unknown[] | undefined {
  return [value, ...ENVELOPES.map((field) => asRaw(value)[field])].find(Array.isArray);
}
