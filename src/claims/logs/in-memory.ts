import { DonewhenError, messageOf } from "../../core/errors.ts";
import { stringifyJson } from "../../core/values/index.ts";
import { isMessage } from "./formats/chat.ts";
import { roleOf, unwrapped } from "./formats/messages.ts";
import { asName, asRaw } from "./input/raw-json.ts";
import { describeProblem, type LogProblem } from "./log-problem.ts";
import { LogReader } from "./log-reader.ts";
import type { Trajectory } from "./trajectory.ts";

/** A log in any known format: a list of messages as an SDK gives it, an object that holds one, or their JSON text. */
export type Messages = readonly unknown[] | object | string;

const NAME = "messages";
const MAX_CHARACTERS = 32 * 2 ** 20;
const ROOM_FOR_AN_ERROR = 100;
const EXAMPLE = 'Give the list that your SDK keeps, such as [{ role: "assistant", content: "…" }].';

/** The runs of a log that is held in memory. Unlike a file it cannot be damaged, so whatever is unreadable is an error. */
export function runsInMessages(messages: unknown): Trajectory[] {
  const problems: LogProblem[] = [];
  const reader = new LogReader({ onProblem: (problem) => problems.push(problem) });
  const splitter = reader.startFile(NAME);
  splitter.push(typeof messages === "string" ? withinLimit(messages) : logOf(JSON.parse(jsonOf(messages))));
  splitter.end();
  reader.reportFile();
  reader.runs.endFile(undefined);
  const runs = reader.take();
  if (runs.length > 0 && problems.length === 0) return runs;
  const message = problems[0]?.message.replace(/ It is left out.*|, and is left out/, "");
  throw refusal(message ?? "these hold no run of an agent.");
}

/** JSON is what the parsers know, and the SDKs' classes say through `toJSON` how they are logged. */
function jsonOf(messages: unknown): string {
  try {
    return withinLimit(JSON.stringify(messages, withoutBytes) ?? "null");
  } catch (error) {
    if (error instanceof DonewhenError) throw error;
    throw refusal(`these cannot be written as JSON (${messageOf(error).split("\n")[0]}).`);
  }
}

function withoutBytes(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return ArrayBuffer.isView(this[key]) || this[key] instanceof ArrayBuffer ? undefined : value;
}

function withinLimit(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  throw new DonewhenError("too_large", `${NAME}: these are over 32 MB as JSON. Write them to a file, and give that.`);
}

/** A list of messages is one conversation, whatever ids they carry. Any other list is read as a file would be. */
function logOf(data: unknown): string {
  if (typeof data !== "object" || data === null) throw refusal("this is no log in a known format.");
  if (!Array.isArray(data)) return JSON.stringify(data);
  if (data.length === 0) throw refusal("the list is empty.");
  const isConversation = data.every((item) => asRaw(item).message === undefined) && data.some(isBareMessage);
  if (!isConversation) return JSON.stringify(data);
  const stray = data.findIndex((item) => !isBareMessage(item) && !isOtherItem(item));
  if (stray !== -1) throw refusal(`item ${stray + 1} is no message in a known format.`);
  // The parsers recognise a list by a message that is an object.
  return JSON.stringify({ messages: data.map((item) => (isPair(item) ? { role: item[0], content: item[1] } : item)) });
}

function isBareMessage(item: unknown): boolean {
  return isMessage(item) || isPair(item);
}

/** LangChain takes `["human", "Hello"]` for a message. */
function isPair(item: unknown): item is [role: string, content: unknown] {
  return Array.isArray(item) && item.length === 2 && roleOf({ role: item[0] }) !== undefined;
}

/** Such as the reasoning that the Responses API lists among its messages. */
function isOtherItem(item: unknown): boolean {
  const inner = unwrapped(item);
  return roleOf(inner) === undefined ? asName(inner.type) !== undefined : Object.keys(inner).length === 1;
}

function refusal(message: string): DonewhenError {
  return new DonewhenError("invalid_log", `${describeProblem({ file: NAME, message })} ${EXAMPLE}`);
}

/** A run as OpenAI's chat messages, for a service. Each call keeps `room` characters of its arguments and its result. */
export function asMessages({ turns }: Pick<Trajectory, "turns">, room: number): object[] {
  return turns.flatMap(({ role, text, calls, at }, turn) => {
    const numbered = calls.map((call, index) => ({ ...call, id: `${turn}.${index}` }));
    const tool_calls = numbered.map(({ id, name, arguments: given }) => {
      const short = Object.entries(given).filter(([, value]) => stringifyJson(value).length <= room / 4);
      const sent = [given, Object.fromEntries(short)].map(stringifyJson).find(({ length }) => length <= room);
      return { id, function: { name, arguments: sent ?? "{}" } };
    });
    const results = numbered.flatMap(({ id, result, failed }) => {
      if (result === undefined) return [];
      const kept = failed ? Math.max(room, ROOM_FOR_AN_ERROR) : room;
      const content = result.length <= kept ? result : `${result.slice(0, kept)}…`;
      return { role: "tool", tool_call_id: id, content, is_error: failed };
    });
    const timestamp = at === undefined ? undefined : new Date(at).toISOString();
    return [{ role, content: text, timestamp, ...(calls.length > 0 && { tool_calls }) }, ...results];
  });
}
