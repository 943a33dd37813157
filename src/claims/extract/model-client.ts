import { messageOf } from "../../core/errors.ts";
import { retry } from "../../io/index.ts";
import { asList, asRaw, asText, decoded } from "../logs/input/raw-json.ts";

/** Any server that speaks OpenAI's chat completions. */
export interface ChatEndpoint {
  /** Such as `http://localhost:11434/v1`, with or without `/chat/completions`. */
  readonly url: string;
  readonly model: string;
  readonly apiKey?: string;
  /** For each attempt. */
  readonly timeoutMs?: number;
  /** The shortest pause before the second attempt. It doubles after that. */
  readonly retryMs?: number;
  /** Ends the attempts and the pauses between them. It then also keeps the time, in place of `timeoutMs`. */
  readonly signal?: AbortSignal;
}

export interface ChatMessage {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

/** The model gave no answer that can be used. The message is for people, and never holds the key. */
export class ChatFailure extends Error {
  override readonly name = "ChatFailure";
}

type Attempt =
  { readonly text: string } | { readonly problem: string; readonly isTransient: boolean; readonly waitMs?: number };

const RETRIES = 3;
const FIRST_PAUSE_MS = 500;
/** A server whose `Retry-After` asks for more than this is not tried again. */
const LONGEST_WAIT_MS = 60_000;
const LONGEST_DETAIL = 200;

/** The model's reply. Throttling, server errors and lost connections are tried again. */
export async function chat(endpoint: ChatEndpoint, messages: readonly ChatMessage[]): Promise<string> {
  const url = completionsUrl(endpoint);
  const outcome = await retry(() => post(url, endpoint, messages), {
    again: (attempt) => "problem" in attempt && attempt.isTransient && (attempt.waitMs ?? 0) <= LONGEST_WAIT_MS,
    askedWait: (attempt) => ("problem" in attempt ? attempt.waitMs : undefined),
    retries: RETRIES,
    signal: endpoint.signal,
    firstPause: endpoint.retryMs ?? FIRST_PAUSE_MS,
  });
  if ("text" in outcome) return outcome.text;
  const problem = endpoint.apiKey ? outcome.problem.replaceAll(endpoint.apiKey, "[key]") : outcome.problem;
  throw new ChatFailure(`${url.origin}${url.pathname} ${problem.slice(0, LONGEST_DETAIL)}`);
}

/** The JSON object in a reply, which models like to put in a fence or after some thinking. */
export function jsonIn(reply: string): unknown {
  const answer = reply.replace(/^.*<\/think>/s, "");
  return decoded(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
}

function completionsUrl({ url: given, apiKey = "" }: ChatEndpoint): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
    throw new ChatFailure("The model's URL must look like http://localhost:11434/v1, with no user or password in it.");
  }
  if (/[^\x21-\x7e]/.test(apiKey)) throw new ChatFailure("The model's key holds a space or a line end. Copy it again.");
  url.pathname = `${url.pathname.replace(/(?:\/chat\/completions)?\/*$/, "")}/chat/completions`;
  return url;
}

async function post(url: URL, endpoint: ChatEndpoint, messages: readonly ChatMessage[]): Promise<Attempt> {
  const { model, apiKey, timeoutMs = 120_000 } = endpoint;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(apiKey ? { authorization: `Bearer ${apiKey}` } : {}) },
      body: JSON.stringify({ model, messages }),
      // The conversation goes to the address that was given, and nowhere else.
      redirect: "manual",
      signal: endpoint.signal ?? AbortSignal.timeout(timeoutMs),
    });
    return attemptOf(response, await response.text());
  } catch (error) {
    const timedOut = error instanceof Error && error.name === "TimeoutError";
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    return {
      problem: timedOut ? `did not answer within ${timeoutMs / 1000} s.` : `cannot be reached: ${cause}.`,
      isTransient: true,
    };
  }
}

function attemptOf({ ok, status, headers }: Response, text: string): Attempt {
  const body = asRaw(decoded(text));
  if (!ok) {
    const detail = asText(asRaw(body.error).message ?? body.error);
    const problem = `answered ${status}${detail === "" ? "." : `: ${detail}`}`;
    return { problem, isTransient: status === 408 || status === 429 || status >= 500, waitMs: waitAskedIn(headers) };
  }
  const { content } = asRaw(asRaw(asList(body.choices)[0]).message);
  if (typeof content === "string") return { text: content };
  return { problem: "answered with something that is no chat completion. Check the URL.", isTransient: false };
}

function waitAskedIn(headers: Headers): number | undefined {
  const asked = headers.get("retry-after") ?? "";
  const waitMs = /^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
