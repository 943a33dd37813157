import type { Readable } from "node:stream";
import { type Host, isObject, type JsonObject, type StopEvent, senderOf, textIn } from "./hosts.ts";

/** What a hook was called for. */
export interface HookEvent extends StopEvent {
  /** The host that called, which may be running another's hooks. */
  readonly sender: Host;
  /** Set where a conversation starts or goes on, and nothing stops. */
  readonly start?: "new" | "resumed";
}

export interface HookAnswer {
  readonly reply: JsonObject;
  /** A line for the owner, on stderr. The agent may see it too, so it says nothing of the contract. */
  readonly note: string;
}

/** The conversation id with which `hook install` tests the hook. A stop with this id claims nothing. */
export const PROBE = "donewhen-install-probe";

const STDIN_WAIT_MILLIS = 5000;
const LONGEST_EVENT = 16 * 1024 * 1024;
const WAITS =
  /(?:^|[.!:;,\n] *|(?:['’]m|['’]ll|\b(?:am|will|me|and|now|still|just)) )wait(?:ing)?\b|\b(?:report|check) back\b/i;
const WAITS_FOR_THE_USER = /\bwait(?:ing)? (?:for|on) (?:you|further|any|more|the next)/i;

/** Reads the host's JSON from stdin. Unreadable input gives an empty stop, so that the run is still checked. */
export async function readEvent(host: Host, input: Readable): Promise<HookEvent> {
  const payload = await firstObject(input);
  const sender = senderOf(payload, host);
  return { sender, start: startIn(payload), ...sender.read(payload) };
}

/** Copilot CLI's events have no name, and only its start has a `source`. */
function startIn({ hook_event_name, event_type, source }: JsonObject): HookEvent["start"] {
  const name = textIn(hook_event_name ?? event_type);
  if (name === undefined ? source === undefined : !/^session_?start$/i.test(name)) return undefined;
  return source === "resume" || source === "compact" ? "resumed" : "new";
}

export function letGo(note: string): HookAnswer {
  return { reply: {}, note };
}

/** Lets the agent stop, with a note that the user must see. */
export function letGoTelling({ showsMessages }: Host, note: string): HookAnswer {
  return { reply: showsMessages ? { systemMessage: `donewhen: ${note}` } : {}, note };
}

/** Whether a stop only waits for background work, which will wake the agent again. */
export function isPause({ background, words = "" }: StopEvent): boolean {
  // A server may run for good, so beside one only the agent's words tell a pause from the end.
  return background === "ending" || (background === "lasting" && WAITS.test(words) && !WAITS_FOR_THE_USER.test(words));
}

/** Cursor may never close the stream, so reading ends as soon as what has come is one whole object. */
async function firstObject(input: Readable): Promise<JsonObject> {
  const timer = setTimeout(() => input.destroy(), STDIN_WAIT_MILLIS);
  let text = "";
  try {
    for await (const chunk of input.setEncoding("utf8")) {
      text += chunk;
      if (text.length > LONGEST_EVENT) break;
      const payload = chunk.trimEnd().endsWith("}") ? objectIn(text) : undefined;
      if (payload !== undefined) return payload;
    }
  } catch {
    // The stream was cut off, by the timer or by the host.
  } finally {
    clearTimeout(timer);
  }
  return {};
}

function objectIn(text: string): JsonObject | undefined {
  try {
    // `trim` takes a byte order mark too.
    const value: unknown = JSON.parse(text.trim());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
